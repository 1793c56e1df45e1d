// Shortening a legal schedule by local search: move, place again, and keep what is no worse. The
// budget counts steps (about one for each node placed), so results are the same on every machine.
#include "sched/layout.h"

enum {
  // At `normal`, a program has steps for each node and a fixed allowance, which small ones need.
  NORMAL_STEPS_PER_NODE = 16,
  NORMAL_STEPS_PER_PROGRAM = 50 * 1000,
  NORMAL_STEPS_PER_NODE_SQUARED = 6, // a tiny block has few orders to try
  BEST_STEPS_PER_NODE = 200,
  BEST_STEPS_PER_BLOCK = 10 * 1000 * 1000,
  BEST_STEPS_PER_PROGRAM = 10 * BEST_STEPS_PER_BLOCK,
  BEST_STEPS_PER_NODE_SQUARED = 4000,

  // A move costs a pass over the block and gains a few cycles; in a larger one that is waste.
  MOST_NODES_FOR_MOVES = 20 * 1000,
  JUSTIFY_PERCENT = 33,
  ACCEPT_PERCENT_PER_CYCLE_LOST = 15,
  // After so many moves with no new best, a few are taken whatever they cost.
  MOVES_BEFORE_KICK = 200,
  MOVES_PER_KICK = 10
};

typedef struct Improver {
  const Task *task;
  Placer placer;
  Mover mover;
  Schedule current;
  Schedule trial;
  Schedule best;
  int64_t moves_since_best;
} Improver;

static int64_t budget(const Task *task) {
  int64_t nodes = task->region.graph.count;
  int64_t all_nodes = task->region.program->nodes.count;
  if (task->options->effort == SPS_NORMAL) {
    return (NORMAL_STEPS_PER_NODE * nodes) + MIN(NORMAL_STEPS_PER_PROGRAM * nodes / all_nodes,
                                                 NORMAL_STEPS_PER_NODE_SQUARED * nodes * nodes);
  }
  int64_t share = MIN(BEST_STEPS_PER_PROGRAM * nodes / all_nodes, BEST_STEPS_PER_BLOCK);
  return (BEST_STEPS_PER_NODE * nodes) + MIN(share, BEST_STEPS_PER_NODE_SQUARED * nodes * nodes);
}

static bool accepts(Improver *improver) {
  if (++improver->moves_since_best % (MOVES_BEFORE_KICK + MOVES_PER_KICK) >= MOVES_BEFORE_KICK) {
    return true;
  }
  for (uint32_t length = improver->current.length; length < improver->trial.length; length++) {
    if (!random_percent(&improver->mover.random, ACCEPT_PERCENT_PER_CYCLE_LOST)) {
      return false;
    }
  }
  return true;
}

// Returns whether the trial is a new best.
static bool consider_trial(Improver *improver) {
  if (!accepts(improver)) {
    return false;
  }
  Schedule spare = improver->current;
  improver->current = improver->trial;
  improver->trial = spare;
  if (improver->current.length >= improver->best.length) {
    return false;
  }
  schedule_copy(improver->task, &improver->best, &improver->current);
  improver->moves_since_best = 0;
  return true;
}

static bool begin_trial(Improver *improver) {
  const Task *task = improver->task;
  if (improver->placer.steps <= 0 || improver->best.length <= task->lower_bound) {
    return false;
  }
  schedule_copy(task, &improver->trial, &improver->current);
  improver->placer.steps -= task->region.graph.count / 2;
  return true;
}

static void search(Improver *improver) {
  Placer *placer = &improver->placer;
  int64_t all_steps = placer->steps;
  for (bool gained = true; gained && begin_trial(improver);) {
    gained = justify(placer, &improver->trial) && consider_trial(improver);
  }
  while (placer->graph->count <= MOST_NODES_FOR_MOVES && begin_trial(improver)) {
    if (make_move(&improver->mover, &improver->trial) && place_forward(placer, &improver->trial) &&
        (!random_percent(&improver->mover.random, JUSTIFY_PERCENT) ||
         justify(placer, &improver->trial))) {
      consider_trial(improver);
    }
    if (all_steps > BEST_STEPS_PER_BLOCK / 2) {
      report_progress(improver->task->region.program->context, "shortening",
                      (uint64_t)(all_steps - MAX(placer->steps, 0)), (uint64_t)all_steps);
    }
  }
}

// The search knows only the pairs. Where the oracle refuses its order, keep as near as it
// allows.
static void offer_to_oracle(Task *task, Schedule *found, Schedule *spare) {
  if (!replay(task, found)) {
    sps_picker picker = order_picker(task, found->order);
    if (!run_pass(task, &picker, &(Plan){found->lanes, NULL}, spare)) {
      return;
    }
    found = spare;
  }
  if (found->length < task->best.length) {
    adopt(task, found);
  }
}

// The search may put other nodes between the parts of an operation. Those can go after all the
// parts, as the oracle has it, or before.
static void offer_with_late_parts(Task *task, const Schedule *found, Schedule *late,
                                  Schedule *spare) {
  const Region *region = &task->region;
  schedule_copy(task, late, found);
  for (int32_t at = 0, count = 0; at < region->graph.count; at++) {
    int32_t last = found->order[at];
    int32_t part = last;
    if (continues(region, last + 1)) {
      continue;
    }
    while (continues(region, part)) {
      part--;
    }
    while (part <= last) {
      late->order[count++] = part++;
    }
  }
  offer_to_oracle(task, late, spare);
}

void improve(Task *task) {
  ArenaMark mark = arena_mark(task->region.arena);
  Improver improver = {.task = task};
  if (placer_create(task, task->best.length, &improver.placer)) {
    improver.placer.steps = budget(task);
    improver.mover = mover_create(task);
    improver.current = schedule_create(task);
    improver.trial = schedule_create(task);
    improver.best = schedule_create(task);
    schedule_copy(task, &improver.current, &task->best);
    schedule_copy(task, &improver.best, &task->best);
    search(&improver);
    if (improver.best.length < task->best.length && task->region.has_parts) {
      offer_with_late_parts(task, &improver.best, &improver.current, &improver.trial);
    }
    if (improver.best.length < task->best.length) {
      offer_to_oracle(task, &improver.best, &improver.trial);
    }
  }
  arena_release(task->region.arena, mark);
}
