// Finding a first legal order: the written one if it is legal, else one from the search.
#include "sched/search.h"
#include "sched/task.h"

enum { BASE_STEPS = 200 * 1000 * 1000, STEPS_PER_LINK = 64 };

static int64_t search_budget(const Task *task) {
  const sps_region *graph = &task->region.graph;
  if (task->options->search_steps) {
    return (int64_t)MIN(task->options->search_steps, (uint64_t)INT64_MAX);
  }
  return BASE_STEPS + (STEPS_PER_LINK * ((int64_t)graph->count + graph->pred_start[graph->count]));
}

typedef struct WrittenLane {
  int32_t held_until; // the wait that frees it
  int32_t next_named; // the next signal that names it
} WrittenLane;

static int32_t end_of(const Task *task, const Pair *pair) {
  return pair->wait == SPS_NONE ? task->region.graph.count : pair->wait;
}

// Of the lanes that stay free long enough, the one that is needed again soonest.
static int32_t tightest_lane(const Task *task, const WrittenLane *state, const Pair *pair) {
  const Group *group = &task->pairs.groups[pair->group];
  int32_t best = SPS_NONE;
  for (int32_t lane = group->first_lane; lane < group->first_lane + group->lane_count; lane++) {
    if (state[lane].held_until < pair->signal && state[lane].next_named > end_of(task, pair) &&
        (best == SPS_NONE || state[lane].next_named < state[best].next_named)) {
      best = lane;
    }
  }
  return best;
}

// Returns the first pair left without a lane, or SPS_NONE. Exact unless that one's group is mixed.
static int32_t assign_greedily(const Task *task, int32_t *lanes) {
  const Pairs *pairs = &task->pairs;
  WrittenLane *state = NEW_ARRAY(task->region.arena, WrittenLane, pairs->lane_count);
  int32_t *named_after = NEW_ARRAY(task->region.arena, int32_t, pairs->count);
  for (int32_t lane = 0; lane < pairs->lane_count; lane++) {
    state[lane] = (WrittenLane){SPS_NONE, INT32_MAX};
  }
  for (int32_t index = pairs->count - 1; index >= 0; index--) {
    const Pair *pair = &pairs->items[index];
    if (pair->signal == SPS_NONE) {
      state[pair->lane].held_until = pair->wait;
    } else if (pair->lane != SPS_NONE) {
      named_after[index] = state[pair->lane].next_named;
      state[pair->lane].next_named = pair->signal;
    }
  }
  for (int32_t index = 0; index < pairs->count; index++) {
    const Pair *pair = &pairs->items[index];
    int32_t lane = lanes[index] =
        pair->lane != SPS_NONE ? pair->lane : tightest_lane(task, state, pair);
    if (pair->signal != SPS_NONE) {
      if (lane == SPS_NONE || state[lane].held_until > pair->signal) {
        return index;
      }
      state[lane].held_until = end_of(task, pair);
      state[lane].next_named = pair->lane != SPS_NONE ? named_after[index] : state[lane].next_named;
    }
  }
  return SPS_NONE;
}

// With each node tied to the one before, the search has only lanes to choose.
static bool assign_by_search(const Task *task, int32_t *lanes) {
  Region chain = task->region;
  uint32_t *starts = NEW_ARRAY(chain.arena, uint32_t, chain.graph.count + 1);
  sps_link *links = NEW_ARRAY(chain.arena, sps_link, chain.graph.count);
  starts[0] = 0;
  for (int32_t node = 0; node < chain.graph.count; node++) {
    starts[node + 1] = (uint32_t)node;
    links[node] = (sps_link){node, 0};
  }
  chain.graph.pred_start = starts;
  chain.graph.preds = links;
  derive_successors(chain.arena, &chain.graph);
  int64_t steps = search_budget(task);
  SearchOutcome outcome = search_order(&chain, &task->pairs, &steps);
  if (outcome.status == SPS_OK) {
    memcpy(lanes, outcome.lanes, (size_t)task->pairs.count * sizeof(int32_t));
  }
  return outcome.status == SPS_OK;
}

bool lanes_as_written(Task *task, int32_t *lanes) {
  ArenaMark mark = arena_mark(task->region.arena);
  int32_t stuck = task->pairs.count ? assign_greedily(task, lanes) : SPS_NONE;
  const Pair *pair = stuck == SPS_NONE ? NULL : &task->pairs.items[stuck];
  bool legal = !pair || (pair->lane == SPS_NONE && task->pairs.groups[pair->group].mixed &&
                         assign_by_search(task, lanes));
  arena_release(task->region.arena, mark);
  return legal;
}

// A short proof may settle a large block that the search could not.
static sps_status report_failure(Task *task, const SearchOutcome *outcome) {
  const Region *region = &task->region;
  sps_context *context = region->program->context;
  size_t earlier_reports = sps_diagnostic_count(context);
  report_blocked(task, true);
  if (note_short_proof(region, &task->pairs, &outcome->suspects)) {
    return SPS_ILLEGAL;
  }
  if (outcome->status == SPS_ILLEGAL) {
    note_search_proof(region, &task->pairs, &outcome->suspects);
    return SPS_ILLEGAL;
  }
  sps_drop_diagnostics(context, earlier_reports);
  report_blocked(task, false);
  return SPS_UNDECIDED;
}

// A spent search may have missed what simply holding signals back finds.
static bool hold_signals_back(Task *task, Schedule *witness) {
  Schedule attempt = schedule_create(task);
  sps_picker picker = order_picker(task, NULL);
  bool finished = run_pass(task, &picker, &(Plan){NULL, NULL}, &attempt);
  if (finished) {
    schedule_copy(task, witness, &attempt);
  }
  return finished;
}

sps_status find_witness(Task *task, Schedule *witness) {
  ArenaMark mark = arena_mark(task->region.arena);
  int64_t steps = search_budget(task);
  SearchOutcome outcome = search_order(&task->region, &task->pairs, &steps);
  if (outcome.status == SPS_OK) {
    memcpy(witness->order, outcome.order, (size_t)task->region.graph.count * sizeof(int32_t));
    memcpy(witness->lanes, outcome.lanes, (size_t)task->pairs.count * sizeof(int32_t));
  } else if (outcome.status == SPS_UNDECIDED && hold_signals_back(task, witness)) {
    outcome.status = SPS_OK;
  } else {
    outcome.status = report_failure(task, &outcome);
  }
  arena_release(task->region.arena, mark);
  return outcome.status;
}
