// Scheduling a whole program: each block with the ids that are open at its start, then the checker.
#include "check/analyses.h"
#include "sched/task.h"

static const Rule RESULT_REFUSED = {"result-refused", "please report this, with the input"};
static const Rule DENSE_RANGES = {"dense-ranges", "write the block in a legal order"};

enum { PROGRESS_EVERY = 1 << 12 };

typedef struct Run {
  sps_program *program;
  sps_options options;
  Freezer freezer;
  PairFinder finder;
  Clock clock;
  sps_status status;
} Run;

void sps_options_init(sps_options *options) {
  *options = (sps_options){.version = SPS_ABI_VERSION, .effort = SPS_NORMAL};
}

static void store_result(Result *result, const Task *task) {
  const sps_region *graph = &task->region.graph;
  const Pairs *pairs = &task->pairs;
  for (int32_t at = 0; graph->first > 0 && at < graph->count; at++) {
    task->best.order[at] += graph->first;
  }
  for (int32_t barrier = 0; task->has_best && barrier < pairs->barrier_count; barrier++) {
    int32_t lane = task->best.lanes[pairs->pair_of_barrier[barrier]];
    result->slots.items[pairs->first_barrier + barrier] = pairs->slot_of_lane[lane];
  }
  result->lengths.items[graph->block] =
      (sps_lengths){task->written_length, task->best.length,
                    task->region.is_narrowed ? bound_without_edges(task) : task->lower_bound};
}

static sps_status withdraw_proof(const sps_program *program, sps_block block, size_t reports) {
  sps_drop_diagnostics(program->context, reports);
  report_error(program->context, &DENSE_RANGES, block_place(program, block),
               "no legal order of %s was found, but its byte ranges overlap too much to try all",
               block_title(program, block))
      ->block = block;
  return SPS_UNDECIDED;
}

static void run_block(Run *run, sps_block block, const bool *open_slots) {
  Result *result = &run->program->result;
  Arena *scratch = &run->program->context->scratch;
  ArenaMark mark = arena_mark(scratch);
  Task task = {
      .region = freeze_block(&run->freezer, block), .clock = run->clock, .options = &run->options};
  bool pairs_up = find_pairs(&run->finder, &task.region, open_slots, &task.pairs);
  task.oracle = oracle_create(&task.region, &task.pairs);
  task.best = (Schedule){.order = result->order.items + task.region.graph.first,
                         .lanes = NEW_ARRAY(scratch, int32_t, task.pairs.count),
                         .cycles = result->cycles.items + task.region.graph.first};
  sps_status status = SPS_OK;
  if (pairs_up && task.region.graph.count > 0) {
    size_t reports = sps_diagnostic_count(run->program->context);
    status = schedule_block(&task);
    if (status == SPS_ILLEGAL && task.region.is_narrowed) {
      status = withdraw_proof(run->program, block, reports);
    }
  } else {
    time_as_written(&task); // no order can help; the checker will show the fault, with its path
  }
  if (status == SPS_OK) {
    store_result(result, &task);
  }
  run->status = worse_status(run->status, status);
  arena_release(scratch, mark);
}

// No order of a block changes which ids it leaves open, so one path to each block tells.
typedef struct Walk {
  bool *open_slots;
  bool *seen;
  IntVec flipped; // the slots changed along the current path
  VEC(struct Visit) stack;
  int32_t seen_count;
} Walk;

typedef struct Visit {
  sps_block block;
  int32_t flipped_before;
} Visit;

static void set_open(Walk *walk, Arena *arena, int32_t slot, bool open) {
  if (walk->open_slots[slot] != open) {
    walk->open_slots[slot] = open;
    VEC_PUSH(arena, &walk->flipped, slot);
  }
}

static void pass_through(Walk *walk, const sps_program *program, const Block *block) {
  for (sps_kind kind = SPS_WAIT; kind >= SPS_SIGNAL; kind--) {
    for (sps_node node = block->first; node < block->end; node++) {
      const Barrier *end =
          program->nodes.items[node].kind == kind ? barrier_of(program, node) : NULL;
      if (end && end->partner == SPS_NONE && end->slot != SPS_NONE) {
        set_open(walk, &program->context->scratch, end->slot, kind == SPS_SIGNAL);
      }
    }
  }
}

static void walk_from(Run *run, Walk *walk, sps_block entry) {
  const sps_program *program = run->program;
  VEC_PUSH(&program->context->scratch, &walk->stack, (Visit){entry, 0});
  while (walk->stack.count > 0) {
    Visit visit = VEC_POP(&walk->stack);
    if (walk->seen[visit.block]) {
      continue;
    }
    walk->seen[visit.block] = true;
    while (walk->flipped.count > visit.flipped_before) {
      walk->open_slots[VEC_POP(&walk->flipped)] ^= true;
    }
    run_block(run, visit.block, walk->open_slots);
    const Block *block = &program->blocks.items[visit.block];
    pass_through(walk, program, block);
    for (int32_t index = block->successors.count - 1; index >= 0; index--) {
      VEC_PUSH(&program->context->scratch, &walk->stack,
               (Visit){block->successors.items[index], walk->flipped.count});
    }
    if (++walk->seen_count % PROGRESS_EVERY == 0) {
      report_progress(program->context, "scheduling", (uint64_t)walk->seen_count,
                      (uint64_t)program->blocks.count);
    }
  }
}

static void run_kernel(Run *run) {
  const sps_program *program = run->program;
  Arena *scratch = &program->context->scratch;
  Walk walk = {.open_slots = ZERO_ARRAY(scratch, bool, program->slots.count),
               .seen = ZERO_ARRAY(scratch, bool, program->blocks.count)};
  for (sps_block block = 0; block < program->blocks.count; block++) {
    if (program->blocks.items[block].is_entry) {
      walk_from(run, &walk, block);
    }
  }
  for (sps_block block = 0; block < program->blocks.count; block++) {
    if (!walk.seen[block]) {
      run_block(run, block, NULL);
    }
  }
}

static void reserve_result(sps_program *program) {
  Result *result = &program->result;
  VEC_RESERVE(&program->storage, &result->order, program->nodes.count + 1);
  VEC_RESERVE(&program->storage, &result->cycles, program->nodes.count + 1);
  VEC_RESERVE(&program->storage, &result->slots, program->barriers.count);
  VEC_RESERVE(&program->storage, &result->lengths, program->blocks.count);
  for (int32_t barrier = 0; barrier < program->barriers.count; barrier++) {
    result->slots.items[barrier] = program->barriers.items[barrier].slot;
  }
}

// A fault that the input has too is one that no order within the blocks can mend.
static sps_status check_result(const sps_program *program) {
  sps_context *context = program->context;
  const Result *result = &program->result;
  sps_status status = check_dependences(program, result->order.items);
  if (status == SPS_OK) {
    status = check_arrangement(program, &(Arrangement){result->order.items, result->slots.items});
    if (status != SPS_ILLEGAL) {
      return status;
    }
    size_t reports = sps_diagnostic_count(context);
    status = sps_check(program);
    sps_drop_diagnostics(context, reports);
    if (status != SPS_OK) {
      report_note(context, NOWHERE, "reordering within blocks cannot mend this");
      return worse_status(status, SPS_ILLEGAL);
    }
  }
  report_error(context, &RESULT_REFUSED, NOWHERE, "the checker refused the scheduler's own result");
  return SPS_INTERNAL;
}

static sps_status schedule_program(void *argument) {
  Run *run = argument;
  sps_program *program = run->program;
  reserve_result(program);
  ArenaMark mark = arena_mark(&program->context->scratch);
  run->freezer = freezer_create(program);
  run->finder = pair_finder_create(program);
  run->clock = clock_create(program);
  if (program->is_kernel) {
    run_kernel(run);
  } else {
    run_block(run, 0, NULL);
  }
  arena_release(&program->context->scratch, mark);
  return run->status == SPS_OK ? check_result(program) : run->status;
}

static bool options_are_sound(const sps_options *options) {
  if (options->version != SPS_ABI_VERSION || (uint32_t)options->effort > SPS_BEST) {
    return false;
  }
  const sps_picker *picker = options->picker;
  return !picker || (picker->version == SPS_ABI_VERSION && picker->offer && picker->pick);
}

sps_status sps_schedule(sps_program *program, const sps_options *options) {
  Run run = {.program = program};
  sps_options_init(&run.options);
  if (options && !options_are_sound(options)) {
    return refuse(program->context, &BAD_ARGUMENT, NOWHERE,
                  "the options or their picker have a wrong version, effort or callback");
  }
  run.options = options ? *options : run.options;
  program->result.valid = false;
  sps_status status = protect(program->context, schedule_program, &run);
  program->result.valid = status == SPS_OK;
  return status;
}
