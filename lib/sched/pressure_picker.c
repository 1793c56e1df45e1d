// A node on offer waits for its operands, then queues at its unit. The most urgent one whose unit
// is free goes, unless the budget refuses it. It is then parked, until it is the most urgent of the
// parked and fits, or would free a value, or heads the guide. A unit whose runs cost
// something keeps going for as long as it can.
#include "sched/pressure_picker.h"

enum {
  MOST_UNPARKED = 2, // for each pick, so that many that fit singly cost no quadratic time
  PATIENCE = 8,      // the cycles of stall that a run may be worth
  RUN_GAP = 8,       // places in the guide between two nodes that count as one run
  RUN_SHARE = 4,     // a run may start late by its cost over this, and have that many nodes
  FAR_TIMES = 32     // how many times its size must be free for a node beyond the horizon
};

typedef struct Picker {
  const Clock *clock;
  const Pressure *pressure;
  const sps_region *graph;
  const Node *nodes;
  const Guide *guide;
  Policy policy;
  Budget budget;
  int32_t *run_length;
  uint32_t *due; // by node: its rank
  Heap waiting;
  Heap parked;
  bool *is_parked;
  bool *has_parked_entry;
  Heap *queues; // by unit, after one for the nodes that have none
  int32_t *used_queues;
  int32_t used_count;
  int32_t running; // the queue of the last node
} Picker;

static void make_queues(Picker *picker, const Task *task) {
  Arena *arena = task->region.arena;
  picker->queues = ZERO_ARRAY(arena, Heap, task->clock.unit_count + 1);
  picker->used_queues = NEW_ARRAY(arena, int32_t, task->clock.unit_count + 1);
  for (int32_t node = 0; node < task->region.graph.count; node++) {
    picker->queues[picker->nodes[node].unit + 1].count++;
  }
  for (int32_t queue = 0; queue <= task->clock.unit_count; queue++) {
    if (picker->queues[queue].count) {
      picker->queues[queue] = heap_create(arena, picker->queues[queue].count);
      picker->used_queues[picker->used_count++] = queue;
    }
  }
}

// When each node would have to start for the guide to run without waiting for any result.
static void find_due_cycles(Picker *picker, Task *task) {
  const sps_region *graph = &task->region.graph;
  clock_reset(&task->clock);
  for (int32_t place = 0; place < graph->count; place++) {
    int32_t node = picker->guide->order[place];
    picker->due[node] = INT32_MAX + clock_issue(&task->clock, &picker->nodes[node], node, 0);
  }
  for (int32_t node = graph->count - 1; node >= 0; node--) {
    FOR_LINKS(succ, succs_of(graph, node)) {
      picker->due[node] = MIN(picker->due[node], picker->due[succ->node] - succ->delay);
    }
  }
}

static uint64_t key_of(const Picker *picker, int32_t node) {
  return heap_key(picker->due[node], picker->budget.place[node]);
}

static int32_t node_of(const Picker *picker, uint64_t key) {
  return picker->guide->order[key_item(key)];
}

static void enqueue(Picker *picker, int32_t node) {
  heap_push(&picker->queues[picker->nodes[node].unit + 1], key_of(picker, node));
}

static void offer(void *state, int32_t node, uint32_t cycle) {
  Picker *picker = state;
  if (cycle <= picker->clock->now) {
    enqueue(picker, node);
  } else {
    heap_push(&picker->waiting, heap_key(cycle, node));
  }
}

static void park(Picker *picker, int32_t node) {
  picker->is_parked[node] = true;
  if (!picker->has_parked_entry[node]) {
    picker->has_parked_entry[node] = true;
    heap_push(&picker->parked, key_of(picker, node));
  }
}

static void unpark(void *state, int32_t node) {
  Picker *picker = state;
  if (picker->is_parked[node]) {
    picker->is_parked[node] = false;
    enqueue(picker, node);
  }
}

static int32_t first_parked(Picker *picker) {
  while (picker->parked.count) {
    int32_t node = node_of(picker, picker->parked.keys[0]);
    if (picker->is_parked[node]) {
      return node;
    }
    picker->has_parked_entry[node] = false;
    heap_pop(&picker->parked);
  }
  return SPS_NONE;
}

// A run is not started early unless there is room to finish it.
static bool fits(const Picker *picker, int32_t node) {
  const Budget *budget = &picker->budget;
  sps_unit unit = picker->nodes[node].unit;
  bool is_running = unit + 1 == picker->running;
  int64_t horizon = picker->policy.horizon +
                    (is_running ? RUN_SHARE * (int64_t)run_cost_of(picker->pressure, unit) : 0);
  if ((int64_t)picker->due[node] - picker->due[budget->order[budget->front]] > horizon) {
    return budget_allows(budget, node, FAR_TIMES);
  }
  return budget_allows(budget, node, is_running ? 1 : picker->run_length[node]);
}

// By node: how many of its unit lie close behind it in the guide, itself included.
static void find_run_lengths(Picker *picker, const Task *task) {
  int32_t *next_place = NONE_ARRAY(task->region.arena, int32_t, task->clock.unit_count + 1);
  for (int32_t place = task->region.graph.count - 1; place >= 0; place--) {
    int32_t node = picker->guide->order[place];
    int32_t *next = &next_place[picker->nodes[node].unit + 1];
    int32_t most = 1 + (int32_t)run_cost_of(picker->pressure, picker->nodes[node].unit) / RUN_SHARE;
    bool is_near = *next != SPS_NONE && *next - place <= RUN_GAP;
    picker->run_length[node] =
        is_near ? MIN(picker->run_length[picker->guide->order[*next]] + 1, most) : 1;
    *next = place;
  }
}

static void unpark_fitting(Picker *picker) {
  unpark(picker, picker->budget.order[picker->budget.front]);
  for (int32_t count = 0; count < MOST_UNPARKED; count++) {
    int32_t node = first_parked(picker);
    if (node == SPS_NONE || !fits(picker, node)) {
      break;
    }
    unpark(picker, node);
  }
}

static uint32_t free_at(const Picker *picker, int32_t queue) {
  return queue ? picker->clock->units[queue - 1].free_at : 0;
}

// A run starts a little after its first node is due, so that the others can get ready to join it.
static uint64_t urgency_of(const Picker *picker, int32_t queue) {
  uint32_t cost = run_cost_of(picker->pressure, queue - 1);
  if (cost && queue == picker->running) {
    return 0;
  }
  uint64_t key = picker->queues[queue].keys[0];
  return ((uint64_t)key_rank(key) + cost / RUN_SHARE) * SPS_MAX_NODES + (uint64_t)key_item(key);
}

// When a result arrives or a busy unit comes free, after `cycle`; or UINT32_MAX.
static uint32_t next_change(const Picker *picker, uint32_t cycle) {
  uint32_t next = picker->waiting.count ? key_rank(picker->waiting.keys[0]) : UINT32_MAX;
  for (int32_t index = 0; index < picker->used_count; index++) {
    int32_t queue = picker->used_queues[index];
    if (picker->queues[queue].count && free_at(picker, queue) > cycle) {
      next = MIN(next, free_at(picker, queue));
    }
  }
  return next;
}

// The queue with the most urgent node that can start at `*cycle`. Without one, moves `*cycle` on to
// when something changes, or to UINT32_MAX.
static int32_t best_queue(Picker *picker, uint32_t *cycle) {
  while (picker->waiting.count && key_rank(picker->waiting.keys[0]) <= *cycle) {
    enqueue(picker, key_item(heap_pop(&picker->waiting)));
  }
  int32_t best = SPS_NONE;
  for (int32_t index = 0; index < picker->used_count; index++) {
    int32_t queue = picker->used_queues[index];
    if (picker->queues[queue].count && free_at(picker, queue) <= *cycle &&
        (best == SPS_NONE || urgency_of(picker, queue) < urgency_of(picker, best))) {
      best = queue;
    }
  }
  *cycle = best == SPS_NONE ? next_change(picker, *cycle) : *cycle;
  return best;
}

// A run that nothing waits for gains nothing from a stall, so it sits out a longer one.
static bool can_sit_out(const Picker *picker, int32_t queue, uint32_t stall) {
  Links users = succs_of(picker->graph, node_of(picker, picker->queues[queue].keys[0]));
  return users.begin == users.end && stall <= run_cost_of(picker->pressure, queue - 1) / RUN_SHARE;
}

// A short stall is better than a run that starts before it has to, or ends before it has to.
static int32_t patient_queue(Picker *picker, uint32_t *cycle) {
  int32_t queue = best_queue(picker, cycle);
  if (queue == SPS_NONE || queue == picker->running) {
    return queue;
  }
  uint32_t cost = MAX(run_cost_of(picker->pressure, queue - 1),
                      run_cost_of(picker->pressure, picker->running - 1));
  uint32_t later = *cycle + MIN(cost, PATIENCE);
  if (cost == 0) {
    return queue;
  }
  uint32_t next = next_change(picker, *cycle);
  later = can_sit_out(picker, queue, next - *cycle) ? MAX(later, next) : later;
  int32_t other = best_queue(picker, &later);
  return other == picker->running || run_cost_of(picker->pressure, queue - 1) ? other : queue;
}

static int32_t pick(void *state) {
  Picker *picker = state;
  unpark_fitting(picker);
  for (uint32_t cycle = picker->clock->now; cycle != UINT32_MAX;) {
    int32_t queue = patient_queue(picker, &cycle);
    if (queue != SPS_NONE) {
      int32_t node = node_of(picker, heap_pop(&picker->queues[queue]));
      if (fits(picker, node)) {
        return node;
      }
      park(picker, node);
    }
  }
  // The oracle holds up the guide, so something has to go that does not fit.
  int32_t node = first_parked(picker);
  picker->is_parked[node] = false;
  return node;
}

static void emitted(void *state, int32_t node, uint32_t cycle) {
  Picker *picker = state;
  (void)cycle;
  picker->running = picker->nodes[node].unit + 1;
  spend_budget(&picker->budget, node, unpark, picker);
}

sps_picker pressure_picker(Task *task, const Values *values, const Guide *guide, Policy policy) {
  Arena *arena = task->region.arena;
  int32_t count = values->node_count;
  Picker *picker = NEW_ARRAY(arena, Picker, 1);
  *picker = (Picker){.clock = &task->clock,
                     .pressure = task->region.program->pressure,
                     .graph = &task->region.graph,
                     .nodes = task->region.nodes,
                     .guide = guide,
                     .policy = policy,
                     .due = NEW_ARRAY(arena, uint32_t, count),
                     .waiting = heap_create(arena, count),
                     .parked = heap_create(arena, count),
                     .is_parked = ZERO_ARRAY(arena, bool, count),
                     .has_parked_entry = ZERO_ARRAY(arena, bool, count)};
  start_budget(arena, &picker->budget, values, guide);
  make_queues(picker, task);
  picker->run_length = NEW_ARRAY(arena, int32_t, count);
  find_run_lengths(picker, task);
  if (!policy.by_height) {
    find_due_cycles(picker, task);
  }
  for (int32_t node = 0; policy.by_height && node < count; node++) {
    picker->due[node] = ~task->region.graph.height[node];
  }
  return (sps_picker){SPS_ABI_VERSION, picker, NULL, offer, pick, emitted};
}
