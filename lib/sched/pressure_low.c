// Orders that need few registers. The least is NP-hard to find (Sethi, 1975), so these are greedy.
// They work up from the block's end, where a load is placed just above its first reader without
// anything having to look ahead. A node that makes nothing more live goes at once; the rules differ
// in what they do when there is none.
#include "sched/pressure_values.h"
#include "support/heap.h"

enum { CROWDED_WEIGHT = 16, MOST_GROWTH = 1 << 30 };

typedef struct Climb {
  const Values *values;
  const sps_region *region;
  LowRule rule;
  Load weights;
  int32_t *succs_left;
  int64_t *growth; // by node: what it would make live, less what it writes
  uint32_t *rank;  // by node: its place in the heap; entries with another rank are stale
  uint32_t clock;
  bool *is_live;
  int32_t *reader_starts;
  int32_t *readers;
  Heap ready;
} Climb;

static int64_t weight_of(const Climb *climb, int32_t value) {
  const Value *found = &climb->values->items[value];
  return (int64_t)found->size * climb->weights.of[found->register_class];
}

static void list_readers(Arena *arena, Climb *climb) {
  const Values *values = climb->values;
  climb->reader_starts = NEW_ARRAY(arena, int32_t, values->count + 1);
  int32_t end = 0;
  for (int32_t value = 0; value < values->count; value++) {
    climb->reader_starts[value] = end += values->items[value].reader_count;
    climb->is_live[value] = values->items[value].is_live_out;
  }
  climb->reader_starts[values->count] = end;
  climb->readers = NEW_ARRAY(arena, int32_t, end);
  for (int32_t node = 0; node < values->node_count; node++) {
    FOR_READS(values, node, at) {
      climb->readers[--climb->reader_starts[*at]] = node;
      climb->growth[node] += climb->is_live[*at] ? 0 : weight_of(climb, *at);
    }
    FOR_WRITES(values, node, at) {
      climb->growth[node] -= is_dead(&values->items[*at]) ? 0 : weight_of(climb, *at);
    }
  }
}

static uint32_t rank_of(const Climb *climb, int32_t node) {
  if (climb->growth[node] <= 0) {
    return 1;
  }
  switch (climb->rule) {
  case LOW_DEPTH_FIRST:
    return MOST_GROWTH - climb->clock;
  case LOW_LEAST_GROWTH:
    return 1 + (uint32_t)MIN(climb->growth[node], MOST_GROWTH);
  default:
    return 2;
  }
}

// Of equal ranks, the node that is written last goes first.
static void offer(Climb *climb, int32_t node) {
  uint32_t rank = rank_of(climb, node);
  if (rank != climb->rank[node]) {
    climb->rank[node] = rank;
    heap_push(&climb->ready, heap_key(rank, INT32_MAX - node));
  }
}

static void make_live(Climb *climb, int32_t value) {
  climb->is_live[value] = true;
  for (int32_t at = climb->reader_starts[value]; at < climb->reader_starts[value + 1]; at++) {
    int32_t reader = climb->readers[at];
    climb->growth[reader] -= weight_of(climb, value);
    if (climb->succs_left[reader] == 0) {
      offer(climb, reader);
    }
  }
}

static void place(Climb *climb, int32_t node) {
  const sps_region *region = climb->region;
  climb->succs_left[node] = SPS_NONE;
  climb->rank[node] = 0;
  climb->clock++;
  FOR_READS(climb->values, node, at) {
    if (!climb->is_live[*at]) {
      make_live(climb, *at);
    }
  }
  for (uint32_t at = region->pred_start[node]; at < region->pred_start[node + 1]; at++) {
    if (--climb->succs_left[region->preds[at].node] == 0) {
      offer(climb, region->preds[at].node);
    }
  }
}

static int32_t take(Climb *climb) {
  for (;;) {
    uint64_t key = heap_pop(&climb->ready);
    int32_t node = INT32_MAX - key_item(key);
    if (climb->rank[node] == key_rank(key)) {
      return node;
    }
  }
}

int32_t *find_low_order(Arena *arena, const Values *values, const sps_region *region, LowRule rule,
                        const Load *written_peaks) {
  int32_t count = values->node_count;
  int32_t *order = NEW_ARRAY(arena, int32_t, count);
  ArenaMark mark = arena_mark(arena);
  Climb climb = {.values = values,
                 .region = region,
                 .rule = rule,
                 .succs_left = NEW_ARRAY(arena, int32_t, count),
                 .growth = ZERO_ARRAY(arena, int64_t, count),
                 .rank = ZERO_ARRAY(arena, uint32_t, count),
                 .is_live = NEW_ARRAY(arena, bool, values->count),
                 .ready = heap_create(arena, count + values->starts[2 * count])};
  for (sps_class index = 0; index < values->class_count; index++) {
    climb.weights.of[index] =
        written_peaks->of[index] > values->limits.of[index] ? CROWDED_WEIGHT : 1;
  }
  list_readers(arena, &climb);
  for (int32_t node = 0; node < count; node++) {
    climb.succs_left[node] = (int32_t)(region->succ_start[node + 1] - region->succ_start[node]);
    if (climb.succs_left[node] == 0) {
      offer(&climb, node);
    }
  }
  for (int32_t at = count - 1; at >= 0; at--) {
    order[at] = take(&climb);
    place(&climb, order[at]);
  }
  arena_release(arena, mark);
  return order;
}
