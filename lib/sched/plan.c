// Choosing the order of the pairs on each id, without ever running into a dead end.
//
// The witness, a legal order, gives each lane a queue of pairs. With an edge from each wait to the
// next signal in its queue the graph is still acyclic, and any order of that graph is legal. A
// sweep takes the signals by urgency, and lets one jump to the front of a free lane's queue if that
// keeps the graph acyclic: if the signal now at the front does not lead to the jumper's wait. The
// front pair of a free lane is always allowed, so the sweep always finishes.
//
// Urgency is the wait's earliest start less the signal's tail. Of two pairs on one id, putting the
// more urgent first gives the shorter longest path through both.
#include "sched/task.h"

// These keep the sweep linear: past them a signal waits for its turn.
enum { MOST_REFUSALS = 3, MOST_VISITS_PER_JUMP = 4096, VISITS_PER_NODE = 16, SPARE_VISITS = 50000 };

typedef struct Turn {
  int32_t previous; // in its lane's queue
  int32_t next;
  int32_t next_refused;
  uint8_t refusals;
  bool ready;
  bool gone;
  bool queued;
  bool parked;
  bool refused;
} Turn;

typedef struct LaneQueue {
  int32_t front; // stays there while it is open
  uint32_t free_at;
} LaneQueue;

typedef struct GroupQueue {
  Heap parked;     // signals that found no free lane
  int32_t refused; // a list of those that may try again at the next release
  int32_t free_lanes;
} GroupQueue;

typedef struct Sweep {
  Task *task;
  const sps_region *graph;
  const Pairs *pairs;
  int32_t *lanes;
  Turn *turns;
  LaneQueue *lane_queues;
  GroupQueue *groups;
  Heap signals;

  int32_t *preds_left;
  uint32_t *start;
  // By node: never less than a predecessor's, so a search can skip all below its goal. SPS_NONE
  // once the node has gone.
  int32_t *level;
  int32_t *order; // also the queue of nodes that have gone but not yet freed their successors
  int32_t gone_count;

  int32_t *visited;
  bool *is_visited;
  int64_t visits_left;
} Sweep;

static uint64_t urgency_key(const Task *task, int32_t pair) {
  const Pair *ends = &task->pairs.items[pair];
  if (ends->wait == SPS_NONE) {
    return batched_key(UINT32_MAX - task->tail[ends->signal], pair, task->fine_bits);
  }
  return batched_key((1U << 31) + task->head[ends->wait] - task->tail[ends->signal], pair,
                     task->fine_bits);
}

static bool is_free(const Sweep *sweep, int32_t lane) {
  int32_t front = sweep->lane_queues[lane].front;
  return front == SPS_NONE || !sweep->turns[front].gone;
}

static void enqueue(Sweep *sweep, int32_t pair) {
  Turn *turn = &sweep->turns[pair];
  if (turn->ready && !turn->gone && !turn->queued) {
    turn->queued = true;
    heap_push(&sweep->signals, urgency_key(sweep->task, pair));
  }
}

static void enqueue_front(Sweep *sweep, int32_t lane) {
  if (sweep->lane_queues[lane].front != SPS_NONE) {
    enqueue(sweep, sweep->lane_queues[lane].front);
  }
}

static void park_signal(Sweep *sweep, GroupQueue *group, int32_t pair) {
  if (!sweep->turns[pair].parked) {
    sweep->turns[pair].parked = true;
    heap_push(&group->parked, urgency_key(sweep->task, pair));
  }
}

static void wake_parked(Sweep *sweep, GroupQueue *group) {
  while (group->free_lanes > 0 && group->parked.count > 0) {
    int32_t pair = batched_item(heap_pop(&group->parked), sweep->task->fine_bits);
    sweep->turns[pair].parked = false;
    if (!sweep->turns[pair].gone) {
      enqueue(sweep, pair);
      return;
    }
  }
}

static void set_neighbours(Sweep *sweep, int32_t pair, int32_t next_of_previous,
                           int32_t previous_of_next) {
  const Turn *turn = &sweep->turns[pair];
  *(turn->previous == SPS_NONE ? &sweep->lane_queues[sweep->lanes[pair]].front
                               : &sweep->turns[turn->previous].next) = next_of_previous;
  if (turn->next != SPS_NONE) {
    sweep->turns[turn->next].previous = previous_of_next;
  }
}

static void unlink_turn(Sweep *sweep, int32_t pair) {
  set_neighbours(sweep, pair, sweep->turns[pair].next, sweep->turns[pair].previous);
}

static void link_turn(Sweep *sweep, int32_t pair) { set_neighbours(sweep, pair, pair, pair); }

static void close_pair(Sweep *sweep, int32_t pair, uint32_t cycle) {
  GroupQueue *group = &sweep->groups[sweep->pairs->items[pair].group];
  unlink_turn(sweep, pair);
  sweep->lane_queues[sweep->lanes[pair]].free_at = cycle;
  group->free_lanes++;
  for (; group->refused != SPS_NONE; group->refused = sweep->turns[group->refused].next_refused) {
    sweep->turns[group->refused].refused = false;
    park_signal(sweep, group, group->refused);
  }
  enqueue_front(sweep, sweep->lanes[pair]);
  wake_parked(sweep, group);
}

static void let_go(Sweep *sweep, int32_t node) {
  sweep->level[node] = SPS_NONE;
  sweep->order[sweep->gone_count++] = node;
}

// Only a signal can block anything, so every other node goes as soon as it is ready.
static void make_ready(Sweep *sweep, int32_t node) {
  int32_t pair = pair_of(sweep->pairs, node);
  if (pair != SPS_NONE && sweep->pairs->items[pair].signal == node) {
    sweep->turns[pair].ready = true;
    enqueue(sweep, pair);
    return;
  }
  let_go(sweep, node);
  if (pair != SPS_NONE) {
    close_pair(sweep, pair, sweep->start[node]);
  }
}

static bool visit(Sweep *sweep, int32_t *count, int32_t node, int32_t goal) {
  if (sweep->level[node] >= sweep->level[goal] && !sweep->is_visited[node]) {
    sweep->is_visited[node] = true;
    sweep->visited[(*count)++] = node;
  }
  sweep->visits_left--;
  return node != goal && *count < MOST_VISITS_PER_JUMP && sweep->visits_left > 0;
}

static bool visit_preds(Sweep *sweep, int32_t *count, int32_t node, int32_t goal) {
  FOR_LINKS(pred, preds_of(sweep->graph, node)) {
    if (!visit(sweep, count, pred->node, goal)) {
      return false;
    }
  }
  int32_t pair = pair_of(sweep->pairs, node);
  if (pair == SPS_NONE || sweep->pairs->items[pair].signal != node ||
      sweep->turns[pair].previous == SPS_NONE) {
    return true;
  }
  return visit(sweep, count, sweep->pairs->items[sweep->turns[pair].previous].wait, goal);
}

// Whether `wait` can come before `signal`. If so its ancestors sink to that signal's level.
static bool sink_before(Sweep *sweep, int32_t wait, int32_t signal) {
  int32_t count = 0;
  bool possible = visit(sweep, &count, wait, signal);
  for (int32_t at = 0; possible && at < count; at++) {
    possible = visit_preds(sweep, &count, sweep->visited[at], signal);
  }
  for (int32_t at = 0; at < count; at++) {
    sweep->is_visited[sweep->visited[at]] = false;
    if (possible) {
      sweep->level[sweep->visited[at]] = sweep->level[signal];
    }
  }
  return possible;
}

static bool move_to_front(Sweep *sweep, int32_t pair, int32_t lane) {
  const Pair *jumper = &sweep->pairs->items[pair];
  int32_t front = sweep->lane_queues[lane].front;
  if (front == pair) {
    return true;
  }
  int32_t old_lane = sweep->lanes[pair];
  int32_t old_level = sweep->level[jumper->signal];
  unlink_turn(sweep, pair);
  sweep->level[jumper->signal] = SPS_NONE;
  bool possible =
      front == SPS_NONE || (jumper->wait != SPS_NONE &&
                            sink_before(sweep, jumper->wait, sweep->pairs->items[front].signal));
  if (possible) {
    sweep->lanes[pair] = lane;
    sweep->turns[pair].previous = SPS_NONE;
    sweep->turns[pair].next = front;
  }
  link_turn(sweep, pair);
  sweep->level[jumper->signal] = old_level;
  if (possible && old_lane != lane) {
    enqueue_front(sweep, old_lane);
  }
  return possible;
}

// Taking the lane that has been free the longest leaves the most slack for the passes that follow.
static int32_t longest_free(const Sweep *sweep, int32_t pair) {
  const Pair *asker = &sweep->pairs->items[pair];
  int32_t best = is_free(sweep, sweep->lanes[pair]) ? sweep->lanes[pair] : SPS_NONE;
  const Group *group = &sweep->pairs->groups[asker->group];
  for (int32_t lane = group->first_lane;
       asker->lane == SPS_NONE && lane < group->first_lane + group->lane_count; lane++) {
    if (is_free(sweep, lane) &&
        (best == SPS_NONE || sweep->lane_queues[lane].free_at < sweep->lane_queues[best].free_at)) {
      best = lane;
    }
  }
  return best;
}

static void try_signal(Sweep *sweep, int32_t pair) {
  Turn *turn = &sweep->turns[pair];
  int32_t signal = sweep->pairs->items[pair].signal;
  GroupQueue *group = &sweep->groups[sweep->pairs->items[pair].group];
  turn->queued = false;
  if (group->free_lanes == 0) {
    park_signal(sweep, group, pair);
    return;
  }
  int32_t lane = longest_free(sweep, pair);
  if ((lane != SPS_NONE && move_to_front(sweep, pair, lane)) || turn->previous == SPS_NONE) {
    turn->gone = true;
    group->free_lanes--;
    sweep->start[signal] =
        MAX(sweep->start[signal], sweep->lane_queues[sweep->lanes[pair]].free_at + 1);
    let_go(sweep, signal);
  } else if (!turn->refused && turn->refusals < MOST_REFUSALS) {
    turn->refusals++;
    turn->refused = true;
    turn->next_refused = group->refused;
    group->refused = pair;
  }
  wake_parked(sweep, group);
}

static void queue_in_witness_order(Sweep *sweep, const int32_t *order) {
  const Pairs *pairs = sweep->pairs;
  for (int32_t entering = 0; entering <= 1; entering++) {
    for (int32_t at = sweep->graph->count - 1; at >= 0; at--) {
      int32_t pair = pair_of(pairs, order[at]);
      sweep->level[order[at]] = at;
      if (pair != SPS_NONE && first_node(&pairs->items[pair]) == order[at] &&
          (pairs->items[pair].signal == SPS_NONE) == entering) {
        sweep->turns[pair] = (Turn){.previous = SPS_NONE,
                                    .next = sweep->lane_queues[sweep->lanes[pair]].front,
                                    .gone = entering};
        link_turn(sweep, pair);
        sweep->groups[pairs->items[pair].group].free_lanes -= entering;
      }
    }
  }
}

static void create_queues(Sweep *sweep) {
  const Pairs *pairs = sweep->pairs;
  Arena *arena = sweep->task->region.arena;
  sweep->turns = NEW_ARRAY(arena, Turn, pairs->count);
  sweep->signals = heap_create(arena, pairs->count);
  sweep->lane_queues = NEW_ARRAY(arena, LaneQueue, pairs->lane_count);
  sweep->groups = ZERO_ARRAY(arena, GroupQueue, pairs->group_count);
  for (int32_t lane = 0; lane < pairs->lane_count; lane++) {
    sweep->lane_queues[lane] = (LaneQueue){SPS_NONE, 0};
  }
  for (int32_t pair = 0; pair < pairs->count; pair++) {
    sweep->groups[pairs->items[pair].group].parked.count++;
  }
  for (int32_t group = 0; group < pairs->group_count; group++) {
    sweep->groups[group] = (GroupQueue){heap_create(arena, sweep->groups[group].parked.count),
                                        SPS_NONE, pairs->groups[group].lane_count};
  }
}

static void sweep_signals(Task *task, Schedule *witness) {
  const sps_region *graph = &task->region.graph;
  Arena *arena = task->region.arena;
  Sweep sweep = {.task = task,
                 .graph = graph,
                 .pairs = &task->pairs,
                 .lanes = witness->lanes,
                 .preds_left = NEW_ARRAY(arena, int32_t, graph->count),
                 .start = ZERO_ARRAY(arena, uint32_t, graph->count),
                 .level = NEW_ARRAY(arena, int32_t, graph->count),
                 .order = witness->order,
                 .visited = NEW_ARRAY(arena, int32_t, MIN(graph->count, MOST_VISITS_PER_JUMP)),
                 .is_visited = ZERO_ARRAY(arena, bool, graph->count),
                 .visits_left = SPARE_VISITS + (VISITS_PER_NODE * (int64_t)graph->count)};
  create_queues(&sweep);
  queue_in_witness_order(&sweep, witness->order);
  for (int32_t node = 0; node < graph->count; node++) {
    sweep.preds_left[node] = pred_count(graph, node);
    if (sweep.preds_left[node] == 0) {
      make_ready(&sweep, node);
    }
  }
  for (int32_t done = 0; done < graph->count; done++) {
    while (done == sweep.gone_count) {
      try_signal(&sweep, batched_item(heap_pop(&sweep.signals), task->fine_bits));
    }
    uint32_t start = sweep.start[sweep.order[done]];
    FOR_LINKS(succ, succs_of(graph, sweep.order[done])) {
      sweep.start[succ->node] = MAX(sweep.start[succ->node], start + succ->delay);
      if (--sweep.preds_left[succ->node] == 0) {
        make_ready(&sweep, succ->node);
      }
    }
  }
}

// Returns whether a sweep could change anything: some signal has a choice of lanes, or is more
// urgent than the one before it.
static bool set_gates(const Task *task, const Schedule *witness, int32_t *gate) {
  const Pairs *pairs = &task->pairs;
  int32_t *last = NONE_ARRAY(task->region.arena, int32_t, pairs->lane_count);
  bool could_change = false;
  for (int32_t at = 0; at < task->region.graph.count; at++) {
    int32_t node = witness->order[at];
    int32_t pair = pair_of(pairs, node);
    gate[node] = SPS_NONE;
    if (pair == SPS_NONE || first_node(&pairs->items[pair]) != node) {
      continue;
    }
    int32_t before = last[witness->lanes[pair]];
    if (before != SPS_NONE) {
      gate[pairs->items[before].wait] = node;
      could_change |= pairs->items[pair].lane == SPS_NONE ||
                      (pairs->items[before].signal != SPS_NONE &&
                       urgency_key(task, pair) < urgency_key(task, before));
    }
    last[witness->lanes[pair]] = pair;
  }
  return could_change;
}

void make_plan(Task *task, Schedule *witness) {
  Region *region = &task->region;
  task->plan = (Plan){witness->lanes, NULL};
  if (task->pairs.count < 2) {
    return;
  }
  int32_t *gate = NEW_ARRAY(region->arena, int32_t, region->graph.count);
  uint32_t *height = NEW_ARRAY(region->arena, uint32_t, region->graph.count);
  ArenaMark mark = arena_mark(region->arena);
  if (set_gates(task, witness, gate)) {
    sweep_signals(task, witness);
    set_gates(task, witness, gate);
  }
  arena_release(region->arena, mark);
  // Through the gates, a wait and its ancestors inherit the urgency of the signal behind them.
  find_heights(region, gate, witness->order, height);
  task->plan.gate = gate;
  region->graph.height = height;
}
