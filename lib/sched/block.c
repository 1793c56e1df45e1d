// The steps that schedule one block.
#include "sched/task.h"
#include "support/sort.h"

Schedule schedule_create(const Task *task) {
  Arena *arena = task->region.arena;
  return (Schedule){.order = NEW_ARRAY(arena, int32_t, task->region.graph.count),
                    .lanes = NEW_ARRAY(arena, int32_t, task->pairs.count),
                    .cycles = NEW_ARRAY(arena, uint32_t, task->region.graph.count)};
}

void schedule_copy(const Task *task, Schedule *to, const Schedule *from) {
  size_t count = (size_t)task->region.graph.count;
  memcpy(to->order, from->order, count * sizeof(int32_t));
  memcpy(to->lanes, from->lanes, (size_t)task->pairs.count * sizeof(int32_t));
  memcpy(to->cycles, from->cycles, count * sizeof(uint32_t));
  to->length = from->length;
}

void adopt(Task *task, const Schedule *candidate) {
  schedule_copy(task, &task->best, candidate);
  task->has_best = true;
}

void time_as_written(Task *task) {
  const Region *region = &task->region;
  clock_reset(&task->clock);
  for (int32_t node = 0; node < region->graph.count; node++) {
    task->best.order[node] = node;
    task->best.cycles[node] = clock_issue(&task->clock, &region->nodes[node], node,
                                          ready_cycle(&region->graph, task->best.cycles, node));
  }
  task->written_length = task->best.length = task->clock.length;
}

// Returns whether the ids allow the written order; the oracle may still refuse it.
static bool try_written_order(Task *task) {
  bool ids_allow = lanes_as_written(task, task->best.lanes);
  count_up(task->best.order, task->region.graph.count);
  task->has_best = task->written_is_legal = ids_allow && replay(task, &task->best);
  task->written_length = task->best.length;
  if (!task->written_is_legal) {
    time_as_written(task);
  }
  return ids_allow;
}

static bool at_bound(const Task *task) {
  return task->has_best && task->best.length <= task->lower_bound;
}

static sps_status pick_once(Task *task, Schedule *attempt) {
  const sps_picker *own = task->options->picker;
  ArenaMark mark = arena_mark(task->region.arena);
  sps_picker picker = own ? *own : critical_path_picker(task);
  sps_status status = SPS_OK;
  if (!run_pass(task, &picker, &task->plan, attempt)) {
    status = escape_dead_end(task, attempt);
  } else if (own || !task->has_best || attempt->length < task->best.length) {
    adopt(task, attempt);
  }
  arena_release(task->region.arena, mark);
  return status;
}

static sps_status plan_and_pick(Task *task, bool ids_allow_written) {
  Schedule witness = schedule_create(task);
  sps_status status = SPS_OK;
  if (ids_allow_written) {
    schedule_copy(task, &witness, &task->best);
  } else {
    status = find_witness(task, &witness);
  }
  if (status != SPS_OK) {
    return status;
  }
  make_plan(task, &witness);
  // The plan keeps the witness's lanes; the rest of it is free to hold the pass.
  witness.lanes = NEW_ARRAY(task->region.arena, int32_t, task->pairs.count);
  return pick_once(task, &witness);
}

sps_status schedule_block(Task *task) {
  const sps_options *options = task->options;
  bool has_pressure = task->region.program->pressure && !options->picker;
  find_bounds(task);
  task->region.graph.height = task->tail;
  bool ids_allow_written = try_written_order(task);
  if (at_bound(task) && !options->picker && !has_pressure) {
    return SPS_OK;
  }
  sps_status status = plan_and_pick(task, ids_allow_written);
  if (status != SPS_OK || options->picker) {
    return status;
  }
  if (options->effort != SPS_FAST && !at_bound(task)) {
    tighten_bound(task);
  }
  if (options->effort != SPS_FAST && !at_bound(task)) {
    improve(task);
  }
  if (has_pressure) {
    respect_pressure(task);
  }
  return SPS_OK;
}
