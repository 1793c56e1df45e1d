// The built-in pickers.
#include "sched/task.h"

// Nodes whose inputs are still on their way wait in `pending`. The rest queue by unit, so a pick
// looks at one node for each unit however many are ready.
typedef struct CriticalPath {
  const Clock *clock;
  const Node *nodes;
  const uint32_t *height;
  int fine_bits;
  Heap pending;
  Heap *queues; // by unit, after one for the nodes that have none
  int32_t *used_queues;
  int32_t used_count;
} CriticalPath;

static inline void enqueue(CriticalPath *picker, int32_t node) {
  heap_push(&picker->queues[picker->nodes[node].unit + 1],
            batched_key(~picker->height[node], node, picker->fine_bits));
}

static void critical_path_offer(void *state, int32_t node, uint32_t cycle) {
  CriticalPath *picker = state;
  if (cycle <= picker->clock->now) {
    enqueue(picker, node);
  } else {
    heap_push(&picker->pending, heap_key(cycle, node));
  }
}

static int32_t critical_path_pick(void *state) {
  CriticalPath *picker = state;
  for (uint32_t now = picker->clock->now;;) {
    while (picker->pending.count && key_rank(picker->pending.keys[0]) <= now) {
      enqueue(picker, key_item(heap_pop(&picker->pending)));
    }
    uint32_t next_change = picker->pending.count ? key_rank(picker->pending.keys[0]) : UINT32_MAX;
    Heap *best = NULL;
    for (int32_t index = 0; index < picker->used_count; index++) {
      int32_t used = picker->used_queues[index];
      Heap *queue = &picker->queues[used];
      uint32_t free_at = used ? picker->clock->units[used - 1].free_at : 0;
      if (queue->count && free_at > now) {
        next_change = MIN(next_change, free_at);
      } else if (queue->count && (!best || queue->keys[0] < best->keys[0])) {
        best = queue;
      }
    }
    if (best) {
      return batched_item(heap_pop(best), picker->fine_bits);
    }
    now = next_change;
  }
}

static void critical_path_begin(void *state, const sps_region *region) {
  CriticalPath *picker = state;
  picker->height = region->height;
}

sps_picker critical_path_picker(Task *task) {
  Arena *arena = task->region.arena;
  int32_t count = task->region.graph.count;
  int32_t queue_count = task->clock.unit_count + 1;
  CriticalPath *picker = NEW_ARRAY(arena, CriticalPath, 1);
  *picker = (CriticalPath){.clock = &task->clock,
                           .nodes = task->region.nodes,
                           .fine_bits = task->fine_bits,
                           .pending = heap_create(arena, count),
                           .queues = ZERO_ARRAY(arena, Heap, queue_count),
                           .used_queues = NEW_ARRAY(arena, int32_t, queue_count)};
  for (int32_t node = 0; node < count; node++) {
    picker->queues[picker->nodes[node].unit + 1].count++;
  }
  for (int32_t queue = 0; queue < queue_count; queue++) {
    if (picker->queues[queue].count) {
      picker->queues[queue] = heap_create(arena, picker->queues[queue].count);
      picker->used_queues[picker->used_count++] = queue;
    }
  }
  return (sps_picker){SPS_ABI_VERSION,    picker, critical_path_begin, critical_path_offer,
                      critical_path_pick, NULL};
}

typedef struct ByOrder {
  uint32_t *rank;
  Heap offered;
} ByOrder;

static void order_offer(void *state, int32_t node, uint32_t cycle) {
  (void)cycle;
  ByOrder *picker = state;
  heap_push(&picker->offered, heap_key(picker->rank[node], node));
}

static int32_t order_pick(void *state) { return key_item(heap_pop(&((ByOrder *)state)->offered)); }

sps_picker order_picker(Task *task, const int32_t *order) {
  Arena *arena = task->region.arena;
  int32_t count = task->region.graph.count;
  ByOrder *picker = NEW_ARRAY(arena, ByOrder, 1);
  *picker = (ByOrder){NEW_ARRAY(arena, uint32_t, count), heap_create(arena, count)};
  for (int32_t at = 0; at < count; at++) {
    picker->rank[order ? order[at] : at] = (uint32_t)at;
  }
  return (sps_picker){SPS_ABI_VERSION, picker, NULL, order_offer, order_pick, NULL};
}
