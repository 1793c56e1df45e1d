// The commands for gfx1250 assembly. A schedule is read again and proved before anyone gets it.
#include "targets/amd/gfx1250/check/check.h"
#include "targets/amd/gfx1250/schedule/schedule.h"

static const Rule UNPROVED_SCHEDULE = {
    "unproved-schedule", "the output is safe to use; please report this input as a fault of ours"};

typedef struct Attempt {
  Job *job;
  const Listing *original;
} Attempt;

static sps_status prove_output(void *argument) {
  const Attempt *attempt = argument;
  sps_context *context = attempt->job->context;
  Source output = {"(the schedule)", text_span(&attempt->job->output)};
  const Listing *result = read_listing(&context->scratch, &output, attempt->original);
  return check_against(context, result, attempt->original, BLAME_ORIGINAL);
}

static sps_status try_schedule(Job *job, const Listing *listing, Aim aim) {
  job->output.count = job->summary.count = job->figures.count = 0;
  must(job->context, schedule_listing(job, listing, aim));
  return protect(job->context, prove_output, &(Attempt){job, listing});
}

static const char *first_error(const Job *job, size_t first) {
  const sps_diagnostic *error = NULL;
  for (size_t at = first; !error || error->severity != SPS_ERROR; at++) {
    error = sps_get_diagnostic(job->context, at);
  }
  return arena_format(job->arena, "line %u: %s", error->place.line, error->message);
}

// A result that fails its proof is withheld, and only the repairs are made. Should those fail too,
// the input has a fault that no order repairs, or is fit to be its own schedule.
static void fall_back(Job *job, const Listing *listing, size_t first) {
  sps_context *context = job->context;
  const char *reason = first_error(job, first);
  sps_drop_diagnostics(context, first);
  job->explain = NULL;
  sps_status status = try_schedule(job, listing, AIM_REPAIR);
  if (status == SPS_NO_MEMORY) {
    unwind(context, status);
  }
  if (status != SPS_OK) {
    sps_drop_diagnostics(context, first);
    must(context, check_against(context, listing, listing, BLAME_RESULT));
    job->output.count = job->summary.count = job->figures.count = 0;
    text_add_span(&job->output, listing->text);
    text_add(&job->summary, "kept as written");
  }
  report_warning(context, &UNPROVED_SCHEDULE, (sps_place){job->input.path, 0, 0},
                 "the order is kept but for repairs, because the schedule failed the proof (%s)",
                 reason);
}

static sps_status schedule(Job *job) {
  const Listing *listing = read_listing(job->arena, &job->input, NULL);
  size_t first = sps_diagnostic_count(job->context);
  sps_status status = try_schedule(job, listing, AIM_SPEED);
  if (status == SPS_NO_MEMORY) {
    return status;
  }
  if (status != SPS_OK) {
    fall_back(job, listing, first);
  }
  restore_spelling(listing, &job->output);
  return SPS_OK;
}

static sps_status check(Job *job) {
  const Listing *original = job->original ? read_listing(job->arena, job->original, NULL) : NULL;
  const Listing *listing = read_listing(job->arena, &job->input, original);
  sps_status status = original ? check_against(job->context, listing, original, BLAME_RESULT)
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
    text_format(&job->summary, "legal%s; instructions: %lld; signals: %lld; unknown: %d",
                original ? ", and computes what the original does" : "", (long long)count,
                (long long)signals, listing->unknown_count);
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
