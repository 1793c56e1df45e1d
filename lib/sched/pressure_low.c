// Orders that need fewer registers. The least is NP-hard to find (Sethi, 1975), so a sweep keeps to
// a given order, except that a node that makes no more live than it frees goes as soon as it can.
// Sweeping down lifts the last readers of values; sweeping up sinks loads to their first readers.
// A greedy sweep up takes the node that adds least, for blocks that are written along the wrong
// axis, such as a matrix product with one sum after another.
#include "sched/pressure_values.h"
#include "support/heap.h"

enum { CROWDED_WEIGHT = 16, HAS_GONE = -1 };

typedef struct Sweep {
  const Values *values;
  const sps_region *graph;
  bool is_up;
  bool is_greedy;
  Load weights;
  int32_t *blockers; // by node: how many must go first
  int64_t *growth;   // by node: what it would add to the pressure
  // By value: how many more of its readers must go before the others' growth changes. Going up,
  // the first one makes it live; going down, the last one left would free it.
  int32_t *countdown;
  int32_t *reader_starts;
  int32_t *readers;
  int32_t *order; // also the queue of nodes that have gone, but not yet been followed up
  int32_t gone_count;
  Heap costly; // when greedy: ready nodes by growth, once for each growth that they have had
} Sweep;

static int64_t weight_of(const Sweep *sweep, int32_t value) {
  const Value *found = &sweep->values->items[value];
  return (int64_t)found->size * sweep->weights.of[found->register_class];
}

static void count_readers(Arena *arena, Sweep *sweep) {
  const Values *values = sweep->values;
  int32_t end = 0;
  for (int32_t index = 0; index < values->count; index++) {
    const Value *value = &values->items[index];
    sweep->reader_starts[index] = end += value->reader_count;
    sweep->countdown[index] = sweep->is_up ? 1 : value->reader_count - 1;
    sweep->countdown[index] = value->is_live_out ? INT32_MAX : sweep->countdown[index];
  }
  sweep->reader_starts[values->count] = end;
  sweep->readers = NEW_ARRAY(arena, int32_t, end);
}

static void add_node(Sweep *sweep, int32_t node) {
  const Values *values = sweep->values;
  int64_t growth = 0;
  FOR_READS(values, node, at) {
    sweep->readers[--sweep->reader_starts[*at]] = node;
    growth -= sweep->countdown[*at] == sweep->is_up ? weight_of(sweep, *at) : 0;
  }
  FOR_WRITES(values, node, at) {
    growth += is_dead(&values->items[*at]) ? 0 : weight_of(sweep, *at);
  }
  Links blockers = sweep->is_up ? succs_of(sweep->graph, node) : preds_of(sweep->graph, node);
  sweep->blockers[node] = (int32_t)(blockers.end - blockers.begin);
  sweep->growth[node] = sweep->is_up ? -growth : growth;
}

static void go(Sweep *sweep, int32_t node) {
  sweep->blockers[node] = HAS_GONE;
  sweep->order[sweep->gone_count++] = node;
}

static void go_if_free(Sweep *sweep, int32_t node) {
  if (sweep->blockers[node] != 0) {
    return;
  }
  if (sweep->growth[node] <= 0) {
    go(sweep, node);
  } else if (sweep->is_greedy) {
    uint32_t growth = (uint32_t)MIN(sweep->growth[node], UINT32_MAX);
    heap_push(&sweep->costly, heap_key(growth, SPS_MAX_NODES - node));
  }
}

static void follow_up(Sweep *sweep, int32_t node) {
  FOR_READS(sweep->values, node, value) {
    if (--sweep->countdown[*value] != 0) {
      continue;
    }
    for (int32_t at = sweep->reader_starts[*value]; at < sweep->reader_starts[*value + 1]; at++) {
      sweep->growth[sweep->readers[at]] -= weight_of(sweep, *value);
      go_if_free(sweep, sweep->readers[at]);
    }
  }
  Links freed = sweep->is_up ? preds_of(sweep->graph, node) : succs_of(sweep->graph, node);
  FOR_LINKS(link, freed) {
    sweep->blockers[link->node]--;
    go_if_free(sweep, link->node);
  }
}

static void run_sweep(Sweep *sweep, const int32_t *given) {
  int32_t count = sweep->graph->count;
  int32_t step = sweep->is_up ? -1 : 1;
  int32_t next = sweep->is_up ? count - 1 : 0;
  for (int32_t node = count - 1; sweep->is_greedy && node >= 0; node--) {
    go_if_free(sweep, node);
  }
  for (int32_t done = 0; done < count; done++) {
    for (; done == sweep->gone_count; next += step) {
      int32_t node =
          sweep->is_greedy ? SPS_MAX_NODES - key_item(heap_pop(&sweep->costly)) : given[next];
      if (sweep->blockers[node] != HAS_GONE) {
        go(sweep, node);
      }
    }
    follow_up(sweep, sweep->order[done]);
  }
  for (int32_t low = 0, high = count - 1; sweep->is_up && low < high; low++, high--) {
    int32_t node = sweep->order[low];
    sweep->order[low] = sweep->order[high];
    sweep->order[high] = node;
  }
}

Guide lower_pressure(const Region *region, const Values *values, const Guide *given,
                     SweepKind kind) {
  Arena *arena = region->arena;
  int32_t count = values->node_count;
  Sweep sweep = {.values = values,
                 .graph = &region->graph,
                 .is_up = kind != SWEEP_DOWN,
                 .is_greedy = kind == SWEEP_GREEDY,
                 .order = NEW_ARRAY(arena, int32_t, count)};
  ArenaMark mark = arena_mark(arena);
  sweep.blockers = NEW_ARRAY(arena, int32_t, count);
  sweep.growth = NEW_ARRAY(arena, int64_t, count);
  sweep.countdown = NEW_ARRAY(arena, int32_t, values->count);
  sweep.reader_starts = NEW_ARRAY(arena, int32_t, values->count + 1);
  sweep.costly = heap_create(arena, sweep.is_greedy ? count + values->starts[2 * count] : 0);
  for (sps_class index = 0; index < values->class_count; index++) {
    sweep.weights.of[index] =
        given->peaks.of[index] > values->limits.of[index] ? CROWDED_WEIGHT : 1;
  }
  count_readers(arena, &sweep);
  for (int32_t node = 0; node < count; node++) {
    add_node(&sweep, node);
  }
  run_sweep(&sweep, given->order);
  arena_release(arena, mark);
  return (Guide){sweep.order, measure_pressure(arena, values, sweep.order)};
}
