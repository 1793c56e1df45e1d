// A node on offer waits for its operands, then queues at its unit. The most urgent one whose unit
// is free goes, unless the budget refuses it. It is then parked, until it is the most urgent of the
// parked and fits, or would free a value, or heads the guide.
#include "sched/pressure_picker.h"

enum { MOST_UNPARKED = 2 }; // for each pick, so that many that fit singly cost no quadratic time

typedef struct Picker {
  const Clock *clock;
  const Node *nodes;
  const Guide *guide;
  Policy policy;
  Budget budget;
  uint32_t *due; // by node: its rank
  Heap waiting;
  Heap parked;
  bool *is_parked;
  bool *has_parked_entry;
  Heap *queues; // by unit, after one for the nodes that have none
  int32_t *used_queues;
  int32_t used_count;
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

static bool fits(const Picker *picker, int32_t node) {
  const Budget *budget = &picker->budget;
  int64_t lead = (int64_t)picker->due[node] - picker->due[budget->order[budget->front]];
  return budget_allows(budget, node, lead > picker->policy.horizon);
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

// The queue with the most urgent node that can start at `*cycle`. Without one, moves `*cycle` on to
// when something changes, or to UINT32_MAX.
static Heap *best_queue(Picker *picker, uint32_t *cycle) {
  while (picker->waiting.count && key_rank(picker->waiting.keys[0]) <= *cycle) {
    enqueue(picker, key_item(heap_pop(&picker->waiting)));
  }
  uint32_t next = picker->waiting.count ? key_rank(picker->waiting.keys[0]) : UINT32_MAX;
  Heap *best = NULL;
  for (int32_t index = 0; index < picker->used_count; index++) {
    int32_t used = picker->used_queues[index];
    Heap *queue = &picker->queues[used];
    uint32_t free_at = used ? picker->clock->units[used - 1].free_at : 0;
    if (queue->count && free_at > *cycle) {
      next = MIN(next, free_at);
    } else if (queue->count && (!best || queue->keys[0] < best->keys[0])) {
      best = queue;
    }
  }
  *cycle = best ? *cycle : next;
  return best;
}

static int32_t pick(void *state) {
  Picker *picker = state;
  unpark_fitting(picker);
  for (uint32_t cycle = picker->clock->now; cycle != UINT32_MAX;) {
    Heap *queue = best_queue(picker, &cycle);
    if (queue) {
      int32_t node = node_of(picker, heap_pop(queue));
      if (fits(picker, node)) {
        return node;
      }
      park(picker, node);
    }
  }
  // A client's oracle holds up the guide, so something has to go that does not fit.
  int32_t node = first_parked(picker);
  picker->is_parked[node] = false;
  return node;
}

static void emitted(void *state, int32_t node, uint32_t cycle) {
  Picker *picker = state;
  (void)cycle;
  spend_budget(&picker->budget, node, unpark, picker);
}

sps_picker pressure_picker(Task *task, const Values *values, const Guide *guide, Policy policy) {
  Arena *arena = task->region.arena;
  int32_t count = values->node_count;
  Picker *picker = NEW_ARRAY(arena, Picker, 1);
  *picker = (Picker){.clock = &task->clock,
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
  if (!policy.by_height) {
    find_due_cycles(picker, task);
  }
  for (int32_t node = 0; policy.by_height && node < count; node++) {
    picker->due[node] = ~task->region.graph.height[node];
  }
  return (sps_picker){SPS_ABI_VERSION, picker, NULL, offer, pick, emitted};
}
