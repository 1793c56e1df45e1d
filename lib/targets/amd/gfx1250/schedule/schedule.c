// Repairs nested pairs, then takes each region in turn: lowers it, has the library schedule it to a
// few tastes, and writes the best draft if that beats the region as it is written.
#include "targets/amd/gfx1250/schedule/schedule.h"

#include "targets/amd/gfx1250/check/check.h"
#include "targets/amd/gfx1250/schedule/lower.h"
#include "targets/amd/gfx1250/schedule/picker.h"
#include "targets/amd/gfx1250/schedule/repair.h"
#include "targets/amd/gfx1250/schedule/replay.h"
#include "targets/amd/gfx1250/schedule/writer.h"

// Alone, the first does best. On the kernels in bench/, the second gains 0.7% of the modelled
// cycles.
static const Taste TASTES[] = {{10, 10, 0}, {4, 6, 10}, {2, 4, 0},  {24, 8, 0},
                               {8, 0, 0},   {1, 2, 4},  {8, 8, 60}, {3, 0, 24}};

enum { LARGE_FILE = 1 << 14 }; // in instructions

static size_t count_tastes(sps_effort effort, const Listing *listing) {
  if (effort == SPS_BEST) {
    return COUNT_OF(TASTES);
  }
  return effort == SPS_NORMAL && listing->instructions.count < LARGE_FILE ? 2 : 1;
}

typedef struct Scheduler {
  Job *job;
  Aim aim;
  const Listing *listing;
  Traits traits;
  const bool *pinned;
  sps_program *program; // of the region in hand
  Lowering *lowering;
  Picker *picker;
  Region region;
  Draft draft;
  Steps best;
  Writer writer;
  Replay *replay; // NULL unless someone wants to look
  Totals totals;
} Scheduler;

static sps_program *create_program(const Job *job) {
  sps_program *program = NULL;
  must(job->context, sps_program_create(job->context, &program));
  must(job->context, sps_use_target(program, "gfx1250"));
  must(job->context, sps_set_file(program, job->input.path));
  return program;
}

static Replay start_replay(const Job *job, const Listing *listing) {
  return (Replay){.arena = job->arena, .listing = listing, .program = create_program(job)};
}

static Machine *create_machine(const Scheduler *scheduler) {
  Machine *machine = ZERO_ARRAY(scheduler->job->arena, Machine, 1);
  machine->listing = scheduler->listing;
  machine->has_prefetch = scheduler->traits.has_prefetch;
  return machine;
}

static Timing make_draft(Scheduler *scheduler, const Taste *taste) {
  sps_picker picker = use_picker(scheduler->picker, &scheduler->region, taste);
  sps_options options;
  sps_options_init(&options);
  options.effort = SPS_FAST;
  options.picker = &picker;
  must(scheduler->job->context, sps_schedule(scheduler->program, &options));
  return draft_end(&scheduler->draft);
}

// What is still in flight at the end is the next region's delay, so neither figure may grow.
static bool is_no_slower(Timing draft, Timing written) {
  return draft.end <= written.end && draft.finish <= written.finish;
}

static int32_t total_of(Timing timing) { return timing.end + timing.finish; }

static void keep_draft(Scheduler *scheduler) {
  Steps spare = scheduler->best;
  scheduler->best = scheduler->draft.steps;
  scheduler->draft.steps = spare;
}

// How many more instructions the draft has than the region as it is written, hints aside.
static int32_t growth_of(const Draft *draft) {
  int32_t growth = draft->steps.count;
  for (const Instruction *at = draft->region->first; at < draft->region->end; at++) {
    growth -= at->kind != KIND_DELAY && at->kind != KIND_CLAUSE;
  }
  return growth;
}

// The model sees one trip of a loop, so a gain below 2% there is within its error. It does not see
// what a longer clause gains.
static bool is_marginal(const Draft *draft, Timing timing, Timing written) {
  return draft->region->in_loop &&
         50 * (total_of(written) - total_of(timing)) < total_of(written) &&
         !joins_clauses(draft->region, &draft->steps);
}

// Each added instruction takes an issue slot from the other waves, so it has to save a cycle.
static bool pays(const Draft *draft, Timing timing, Timing written) {
  return is_no_slower(timing, written) &&
         total_of(written) - total_of(timing) > 2 * MAX(growth_of(draft), 0) &&
         !is_marginal(draft, timing, written);
}

static bool must_change(const Region *region) {
  return region->is_nested || region->supplied_waits > 0;
}

static void add_hints(const Scheduler *scheduler, Steps *steps) {
  if (scheduler->traits.has_delays) {
    add_delays(&scheduler->region, steps);
  }
  add_clauses(&scheduler->region, steps);
}

// In words: each bookkeeping instruction has one.
static int32_t growth_with_hints(const Region *region, const Steps *steps) {
  int32_t growth = steps->count - (int32_t)(region->end - region->first);
  for (int32_t i = 0; i < steps->count; i++) {
    growth += steps->items[i].delay || steps->items[i].clause;
  }
  return growth;
}

static bool fits(Scheduler *scheduler) {
  if (scheduler->aim != AIM_SPEED_IN_PLACE || must_change(&scheduler->region)) {
    return true;
  }
  add_hints(scheduler, &scheduler->draft.steps);
  return growth_with_hints(&scheduler->region, &scheduler->draft.steps) <= 0;
}

// Leaves the best draft in `best`, unless none beats the written order.
static bool find_best(Scheduler *scheduler, Timing *timing) {
  size_t taste_count = count_tastes(scheduler->job->effort, scheduler->listing);
  Timing written = *timing;
  bool found = false;
  for (size_t i = 0; i < taste_count; i++) {
    Timing draft = make_draft(scheduler, &TASTES[i]);
    if ((!found || total_of(draft) < total_of(*timing)) &&
        (must_change(&scheduler->region) || pays(&scheduler->draft, draft, written)) &&
        fits(scheduler)) {
      keep_draft(scheduler);
      *timing = draft;
      found = true;
    }
  }
  return found;
}

// The written order may still do with less bookkeeping.
static bool trim_bookkeeping(Scheduler *scheduler, Timing *timing) {
  const Region *region = &scheduler->region;
  if (region->end - region->first == region->nodes.count) {
    return false;
  }
  Timing draft = make_draft(scheduler, NULL);
  bool is_shorter = is_no_slower(draft, *timing) && growth_of(&scheduler->draft) < 0 &&
                    !is_marginal(&scheduler->draft, draft, *timing);
  if ((!is_shorter && !pays(&scheduler->draft, draft, *timing)) || !fits(scheduler)) {
    return false;
  }
  keep_draft(scheduler);
  *timing = draft;
  return true;
}

static void write_best(Scheduler *scheduler) {
  const Region *region = &scheduler->region;
  Steps *steps = &scheduler->best;
  add_hints(scheduler, steps);
  write_region(&scheduler->writer, region, steps);
  scheduler->totals.rewritten++;
  scheduler->totals.bookkeeping_after += growth_with_hints(region, steps);
}

static void schedule_region(Scheduler *scheduler) {
  Region *region = &scheduler->region;
  Totals *totals = &scheduler->totals;
  totals->cycles_before += machine_timing(region->written).end;
  take_snapshot(scheduler->job->arena, region->written, &region->entry);
  restore_snapshot(region->written, &region->entry);
  lower_region(scheduler->lowering, region);
  Timing written = machine_timing(region->written);
  Timing timing = written;
  bool rewrites = (scheduler->aim != AIM_REPAIR || must_change(region)) &&
                  (find_best(scheduler, &timing) || trim_bookkeeping(scheduler, &timing));
  if (rewrites) {
    write_best(scheduler);
  }
  if (scheduler->replay) {
    replay_region(scheduler->replay, region, scheduler->program,
                  rewrites ? &scheduler->best : NULL);
  }
  totals->regions++;
  totals->supplied_waits += region->supplied_waits;
  totals->cycles_after += timing.end - written.end;
}

// The waits that these lack are left to mend.c.
static void keep(Scheduler *scheduler, const Instruction *first, const Instruction *end) {
  for (const Instruction *at = first; at < end; at++) {
    machine_run(scheduler->region.written, at);
  }
  if (scheduler->replay) {
    replay_fixed(scheduler->replay, first, end);
  }
}

// A permlane needs the slot that now parts it from a v_cmpx.
static bool can_change(const Region *region) {
  int32_t count = 0;
  for (const Instruction *at = region->first; at < region->end; at++) {
    if ((at->flags & IS_PERMLANE) && region->written->after_cmpx) {
      return false;
    }
    count += at->kind < KIND_WAIT;
  }
  return count > 0 && region->end - region->first > 1;
}

static bool only_ends(const Instruction *at, const Instruction *end) {
  while (at < end && (at->special == OP_SENDMSG || at->special == OP_NOP)) {
    at++;
  }
  return at < end && at->kind == KIND_END;
}

static bool follows_mode_write(const Listing *listing, const Instruction *at) {
  while (at > listing->instructions.items && at[-1].kind == KIND_DIRECTIVE) {
    at--;
  }
  return at > listing->instructions.items &&
         (at[-1].kind == KIND_UNKNOWN || writes_hwreg(at - 1, HWREG_MODE));
}

static void schedule_block(Scheduler *scheduler, const Block *block) {
  const Instruction *instructions = scheduler->listing->instructions.items;
  const bool *pinned = scheduler->pinned;
  Region *region = &scheduler->region;
  int32_t block_end = block->first + block->count;
  for (int32_t first = block->first, end = first; first < block_end; first = end) {
    while (end < block_end && pinned[end] == pinned[first]) {
      end++;
    }
    region->first = instructions + first;
    region->end = instructions + end;
    if (!pinned[first] && can_change(region)) {
      region->ends_wave = only_ends(region->end, instructions + block_end);
      region->after_mode_write = follows_mode_write(scheduler->listing, region->first);
      schedule_region(scheduler);
    } else {
      keep(scheduler, region->first, region->end);
    }
  }
}

static void schedule_blocks(Scheduler *scheduler) {
  const Listing *listing = scheduler->listing;
  Arena *arena = scheduler->job->arena;
  Region *region = &scheduler->region;
  const Snapshot *entries = find_block_entries(arena, region->written);
  const bool *looping = find_looping_blocks(arena, listing);
  const bool *common = find_common_blocks(arena, listing);
  for (int32_t i = 0; i < listing->blocks.count; i++) {
    const Block *block = &listing->blocks.items[i];
    report_progress(arena->context, "scheduling", (uint64_t)block->first,
                    (uint64_t)listing->instructions.count);
    if (scheduler->replay) {
      replay_block(scheduler->replay);
    }
    restore_snapshot(region->written, &entries[i]);
    region->pairs_may_swap = common[i];
    region->in_loop = looping[i];
    schedule_block(scheduler, block);
    scheduler->totals.cycles_before += machine_timing(region->written).end;
  }
  finish_writing(&scheduler->writer);
}

static Totals run(Job *job, const Listing *input, Aim aim, Text *output, Replay *replay) {
  Arena *arena = job->arena;
  Scheduler *scheduler = ZERO_ARRAY(arena, Scheduler, 1);
  Totals *totals = &scheduler->totals;
  const Listing *listing = lift_outer_waits(arena, input, &totals->lifted);
  scheduler->job = job;
  scheduler->aim = aim;
  scheduler->listing = listing;
  scheduler->traits = find_traits(listing);
  scheduler->pinned = find_pinned(arena, listing, scheduler->traits);
  scheduler->program = create_program(job);
  scheduler->lowering = create_lowering(arena, scheduler->program, scheduler->traits);
  scheduler->region = (Region){.listing = listing, .written = create_machine(scheduler)};
  scheduler->draft = (Draft){.arena = arena, .machine = create_machine(scheduler)};
  scheduler->picker = create_picker(arena, &scheduler->draft);
  scheduler->writer =
      (Writer){.listing = listing, .output = output, .next = listing->instructions.items};
  scheduler->replay = replay;
  if (replay) {
    *replay = start_replay(job, listing);
  }
  VEC_RESERVE(output->arena, output, listing->text.length * 9 / 8);
  schedule_blocks(scheduler);
  sps_program_destroy(scheduler->program);
  for (int32_t i = 0; i < listing->instructions.count; i++) {
    totals->bookkeeping_before += listing->instructions.items[i].kind >= KIND_WAIT;
  }
  totals->bookkeeping_after += totals->bookkeeping_before;
  totals->cycles_after += totals->cycles_before;
  return *totals;
}

Totals schedule_listing(Job *job, const Listing *listing, Aim aim) {
  Replay replay;
  Totals totals = run(job, listing, aim, &job->output, job->explain ? &replay : NULL);
  if (job->explain) {
    must(job->context, finish_replay(&replay));
    job->explain(job, replay.program);
  }
  return totals;
}

typedef struct Drawing {
  Job *job;
  const Listing *listing;
  Replay replay;
} Drawing;

static sps_status draw_scheduled(void *argument) {
  Drawing *drawing = argument;
  Text unused = {.arena = drawing->job->arena};
  run(drawing->job, drawing->listing, AIM_SPEED, &unused, &drawing->replay);
  return SPS_OK;
}

static void draw_as_written(Drawing *drawing) {
  const Listing *listing = drawing->listing;
  drawing->replay = start_replay(drawing->job, listing);
  for (int32_t i = 0; i < listing->blocks.count; i++) {
    const Block *block = &listing->blocks.items[i];
    replay_block(&drawing->replay);
    replay_fixed(&drawing->replay, listing->instructions.items + block->first,
                 last_of(listing, block) + 1);
  }
}

// The checker's verdict is the picture's: it knows the waits, and which wave signals the cluster.
sps_status draw_listing(Job *job, const Listing *listing, sps_program **program) {
  sps_status verdict = check_listing(job->context, listing);
  size_t known = sps_diagnostic_count(job->context);
  Drawing drawing = {.job = job, .listing = listing};
  sps_status status = protect(job->context, draw_scheduled, &drawing);
  if (status != SPS_OK) {
    draw_as_written(&drawing);
  }
  status = worse_status(status, finish_replay(&drawing.replay));
  *program = drawing.replay.program;
  if (status == SPS_OK || (status != SPS_NO_MEMORY && verdict != SPS_OK)) {
    sps_drop_diagnostics(job->context, known);
  }
  return worse_status(verdict, status);
}
