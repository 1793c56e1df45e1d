// A client's oracle can lead a pass into a dead end that the plan knows nothing of. The ways out,
// in turn: keep the barriers in written order; keep everything so; try every order.
#include "sched/task.h"

enum { DEFAULT_STEPS = 5 * 1000 * 1000 };

// Only signals and waits, and what the oracle refused in the pass that failed, are held in order.
static Plan written_barrier_plan(Task *task, const Schedule *failed) {
  const Region *region = &task->region;
  int32_t count = region->graph.count;
  bool *gone = ZERO_ARRAY(region->arena, bool, count);
  int32_t *gate = NONE_ARRAY(region->arena, int32_t, count);
  for (int32_t at = 0; failed->order[at] != SPS_NONE; at++) {
    gone[failed->order[at]] = true;
  }
  for (int32_t node = 0, last = SPS_NONE; node < count; node++) {
    bool ready = !gone[node];
    FOR_LINKS(pred, preds_of(&region->graph, node)) {
      ready &= gone[pred->node];
    }
    if (ready || region->nodes[node].barrier != SPS_NONE) {
      if (last != SPS_NONE) {
        gate[last] = node;
      }
      last = node;
    }
  }
  return (Plan){task->best.lanes, gate};
}

static void retry_in_written_barrier_order(Task *task, Schedule *attempt) {
  Region *region = &task->region;
  Plan plan = written_barrier_plan(task, attempt);
  const uint32_t *planned_height = region->graph.height;
  uint32_t *height = NEW_ARRAY(region->arena, uint32_t, region->graph.count);
  find_heights(region, plan.gate, NULL, height);
  region->graph.height = height;
  sps_picker picker = task->options->picker ? *task->options->picker : critical_path_picker(task);
  if (run_pass(task, &picker, &plan, attempt) &&
      (task->options->picker || attempt->length < task->best.length)) {
    adopt(task, attempt);
  }
  region->graph.height = planned_height;
}

typedef struct Exhaustive {
  Task *task;
  Schedule *schedule;
  int32_t *preds_left; // SPS_NONE once placed
  int32_t depth;
  int64_t steps;
} Exhaustive;

static void set_placed(Exhaustive *search, int32_t node, bool placed) {
  search->preds_left[node] = placed ? SPS_NONE : 0;
  FOR_LINKS(succ, succs_of(&search->task->region.graph, node)) {
    search->preds_left[succ->node] += placed ? -1 : 1;
  }
}

// An oracle cannot undo, so going back means starting again.
static int32_t take_back(Exhaustive *search) {
  Oracle *oracle = &search->task->oracle;
  int32_t node = search->schedule->order[--search->depth];
  set_placed(search, node, false);
  oracle_reset(oracle, NULL, search->schedule->lanes);
  for (int32_t at = 0; at < search->depth; at++) {
    oracle_commit(oracle, search->schedule->order[at], NULL);
  }
  search->steps -= search->depth;
  return node;
}

static sps_status try_every_order(Task *task, Schedule *schedule) {
  const sps_region *graph = &task->region.graph;
  uint64_t given = task->options->search_steps;
  Exhaustive search = {task, schedule, NEW_ARRAY(task->region.arena, int32_t, graph->count), 0,
                       given ? (int64_t)MIN(given, (uint64_t)INT64_MAX)
                             : DEFAULT_STEPS + (int64_t)graph->count};
  for (int32_t node = 0; node < graph->count; node++) {
    search.preds_left[node] = pred_count(graph, node);
  }
  oracle_reset(&task->oracle, NULL, schedule->lanes);
  for (int32_t node = 0; search.depth < graph->count; node++) {
    if (search.steps-- < 0) {
      return SPS_UNDECIDED;
    }
    if (node == graph->count) {
      if (search.depth == 0) {
        return SPS_ILLEGAL;
      }
      node = take_back(&search);
    } else if (search.preds_left[node] == 0 && oracle_query(&task->oracle, node) == SPS_NONE) {
      oracle_commit(&task->oracle, node, NULL);
      set_placed(&search, node, true);
      schedule->order[search.depth++] = node;
      node = -1;
    }
  }
  return replay(task, schedule) ? SPS_OK : SPS_UNDECIDED;
}

// The built-in oracle's own choice of a lane is not searched, so then a failure proves nothing.
static bool has_mixed_group(const Pairs *pairs) {
  for (int32_t group = 0; group < pairs->group_count; group++) {
    if (pairs->groups[group].mixed) {
      return true;
    }
  }
  return false;
}

static sps_status search_for_any_order(Task *task, Schedule *attempt) {
  sps_picker picker = order_picker(task, NULL);
  sps_status status = run_pass(task, &picker, &task->plan, attempt) ||
                              run_pass(task, &picker, &(Plan){NULL, NULL}, attempt)
                          ? SPS_OK
                          : try_every_order(task, attempt);
  if (status == SPS_OK) {
    adopt(task, attempt);
    return SPS_OK;
  }
  bool proved = status == SPS_ILLEGAL && !has_mixed_group(&task->pairs);
  report_blocked(task, proved);
  return proved ? SPS_ILLEGAL : SPS_UNDECIDED;
}

sps_status escape_dead_end(Task *task, Schedule *failed) {
  if (!task->written_is_legal) {
    return search_for_any_order(task, failed);
  }
  retry_in_written_barrier_order(task, failed);
  return SPS_OK;
}
