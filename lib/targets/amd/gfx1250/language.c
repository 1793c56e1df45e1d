// The commands for gfx1250 assembly. A schedule is read again and proved before anyone gets it.
#include "targets/amd/gfx1250/check/check.h"
#include "targets/amd/gfx1250/schedule/mend.h"
#include "targets/amd/gfx1250/schedule/schedule.h"

static const Rule UNPROVED_SCHEDULE = {
    "unproved-schedule", "the output is safe to use; please report this input as a fault of ours"};
static const Rule FIXED_SIZE = {"fixed-code-size", "use labels, and mnemonics that are known"};

enum { MOST_MENDINGS = 4 };

typedef struct Attempt {
  Job *job;
  const Listing *original;
  Totals totals;
  Comparison comparison;
  bool may_mend;
  bool has_mended;
} Attempt;

static sps_status prove_output(void *argument) {
  Attempt *attempt = argument;
  Job *job = attempt->job;
  Arena *arena = &job->context->scratch;
  Source output = {"(the schedule)", text_span(&job->output)};
  const Listing *result = read_listing(arena, &output, attempt->original);
  attempt->comparison = (Comparison){BLAME_ORIGINAL, attempt->may_mend, .errors = {0}};
  sps_status status = check_against(job->context, result, attempt->original, &attempt->comparison);
  if (attempt->comparison.errors.count) {
    Text mended = {.arena = job->arena};
    Mending mending = mend_listing(arena, result, &attempt->comparison.errors, &mended);
    attempt->has_mended = mending.places > 0;
    attempt->totals.supplied_waits += mending.places;
    attempt->totals.bookkeeping_after += mending.growth;
    job->output = mended;
  }
  return status;
}

static sps_status try_schedule(Attempt *attempt, Aim aim) {
  Job *job = attempt->job;
  size_t first = sps_diagnostic_count(job->context);
  job->output.count = 0;
  attempt->totals = schedule_listing(job, attempt->original, aim);
  job->explain = NULL;
  for (int32_t mendings = 0;; mendings++) {
    attempt->may_mend = mendings < MOST_MENDINGS;
    attempt->has_mended = false;
    sps_status status = protect(job->context, prove_output, attempt);
    if (status == SPS_NO_MEMORY) {
      unwind(job->context, status);
    }
    if (!attempt->has_mended) {
      return status;
    }
    sps_drop_diagnostics(job->context, first);
  }
}

static const char *first_error(const Job *job, size_t first) {
  const sps_diagnostic *error = NULL;
  for (size_t at = first; !error || error->severity != SPS_ERROR; at++) {
    error = sps_get_diagnostic(job->context, at);
  }
  return arena_format(job->arena, "line %u: %s", error->place.line, error->message);
}

// A result that fails its proof is withheld, and only the repairs are made. Should those fail too,
// the input has a fault that nothing here repairs, or is fit to be its own schedule.
static void fall_back(Attempt *attempt, size_t first) {
  Job *job = attempt->job;
  const Listing *listing = attempt->original;
  sps_context *context = job->context;
  const char *reason = first_error(job, first);
  bool was_out_of_reach = attempt->comparison.is_out_of_reach;
  sps_drop_diagnostics(context, first);
  if (try_schedule(attempt, AIM_REPAIR) != SPS_OK) {
    sps_drop_diagnostics(context, first);
    must(context,
         check_against(context, listing, listing, &(Comparison){BLAME_RESULT, .errors = {0}}));
    job->output.count = 0;
    text_add_span(&job->output, listing->text);
    attempt->totals = (Totals){0};
  }
  report_warning(context, was_out_of_reach ? &FIXED_SIZE : &UNPROVED_SCHEDULE,
                 (sps_place){job->input.path, 0, 0},
                 "the order is kept but for repairs, because the schedule failed the proof (%s)",
                 reason);
}

static void summarise(Job *job, const Listing *listing, const Totals *totals) {
  add_figure(job, "regions", totals->regions);
  add_figure(job, "regions_rewritten", totals->rewritten);
  add_figure(job, "cycles_before", totals->cycles_before);
  add_figure(job, "cycles_after", totals->cycles_after);
  add_figure(job, "bookkeeping_before", totals->bookkeeping_before);
  add_figure(job, "bookkeeping_after", totals->bookkeeping_after);
  add_figure(job, "nested_pairs_repaired", totals->lifted);
  add_figure(job, "missing_waits_added", totals->supplied_waits);
  add_figure(job, "unknown_fences", listing->unknown_count);
  text_format(&job->summary,
              "%lld -> %lld modelled cycles; regions rewritten: %lld of %lld; nested pairs "
              "repaired: %d; unknown instructions kept as fences: %d",
              (long long)totals->cycles_before, (long long)totals->cycles_after,
              (long long)totals->rewritten, (long long)totals->regions, totals->lifted,
              listing->unknown_count);
  if (totals->supplied_waits) {
    text_format(&job->summary, "; missing waits added: %lld", (long long)totals->supplied_waits);
  }
}

static sps_status schedule(Job *job) {
  const Listing *listing = read_listing(job->arena, &job->input, NULL);
  const Freeze *freeze = &listing->freeze;
  if (freeze->reason) {
    report_warning(job->context, &FIXED_SIZE,
                   (sps_place){job->input.path, freeze->line, freeze->column},
                   "nothing is scheduled: %s, so no code may change its size", freeze->reason);
  }
  size_t first = sps_diagnostic_count(job->context);
  Attempt attempt = {.job = job, .original = listing};
  sps_status status = try_schedule(&attempt, AIM_SPEED);
  if (attempt.comparison.is_out_of_reach) {
    sps_drop_diagnostics(job->context, first);
    status = try_schedule(&attempt, AIM_SPEED_IN_PLACE);
  }
  if (status != SPS_OK) {
    fall_back(&attempt, first);
  }
  summarise(job, listing, &attempt.totals);
  restore_spelling(listing, &job->output);
  return SPS_OK;
}

static sps_status check(Job *job) {
  const Listing *original = job->original ? read_listing(job->arena, job->original, NULL) : NULL;
  const Listing *listing = read_listing(job->arena, &job->input, original);
  Comparison comparison = {.blame = BLAME_RESULT};
  sps_status status = original ? check_against(job->context, listing, original, &comparison)
                               : check_listing(job->context, listing);
  int64_t count = 0;
  int64_t signals = 0;
  for (int32_t index = 0; index < listing->instructions.count; index++) {
    count += listing->instructions.items[index].kind != KIND_DIRECTIVE;
    signals += listing->instructions.items[index].kind == KIND_SIGNAL;
  }
  add_figure(job, "instructions", count);
  add_figure(job, "signals", signals);
  add_figure(job, "unknown_fences", listing->unknown_count);
  if (status == SPS_OK) {
    const char *verdict = original ? "legal, and computes what the original does" : "legal";
    text_format(&job->summary, "%s; instructions: %lld; signals: %lld; unknown: %d",
                comparison.is_undecided
                    ? "computes what the original does, but whether that is legal is undecided"
                    : verdict,
                (long long)count, (long long)signals, listing->unknown_count);
  }
  return status;
}

static sps_status draw(Job *job, sps_program **program) {
  return draw_listing(job, read_listing(job->arena, &job->input, NULL), program);
}

static const char *const EXTENSIONS[] = {".s", NULL};

const Language GFX1250_LANGUAGE = {.name = "gfx1250",
                                   .extensions = EXTENSIONS,
                                   .schedule = schedule,
                                   .check = check,
                                   .draw = draw};
