#include "sched/layout.h"

#include "support/sort.h"

enum {
  CELLS_PER_NODE = 256, // bytes of timetable
  SPARE_CELLS = 1 << 18,
  LOOK_BACK = 1024, // how far behind the latest start a gap is looked for
  HELD = INT32_MAX
};

static size_t table_size(uint32_t copies, size_t cycles) {
  return (cycles / 8) + (copies > 1 ? cycles * sizeof(uint16_t) : 0);
}

static uint32_t copies_of(const Task *task, int32_t table) {
  return table ? (uint32_t)task->clock.units[table - 1].copies : task->clock.width;
}

bool placer_create(const Task *task, uint32_t length, Placer *placer) {
  const Region *region = &task->region;
  int32_t table_count = task->clock.unit_count + 1;
  bool *used = ZERO_ARRAY(region->arena, bool, table_count);
  *placer = (Placer){.task = task, .graph = &region->graph};
  for (int32_t node = 0; node < region->graph.count; node++) {
    used[region->nodes[node].unit + 1] = true;
    placer->lead_in = MAX(placer->lead_in, region->nodes[node].busy);
  }
  used[0] = task->clock.width < (uint32_t)MIN(region->graph.count, UINT16_MAX);
  placer->horizon = length + (length / 4) + 16;
  size_t cycles = ((size_t)placer->horizon + (2 * (size_t)placer->lead_in) + 384) & ~(size_t)63;
  for (int32_t table = 0; table < table_count; table++) {
    placer->table_size += used[table] ? table_size(copies_of(task, table), cycles) : 0;
    placer->has_shared_unit |= table > 0 && used[table] && copies_of(task, table) > 1;
  }
  if (placer->table_size > SPARE_CELLS + ((size_t)region->graph.count * CELLS_PER_NODE)) {
    return false;
  }
  char *bytes = placer->table_bytes = arena_alloc(region->arena, placer->table_size, 1);
  placer->tables = ZERO_ARRAY(region->arena, Timetable, table_count);
  for (int32_t table = 0; table < table_count; table++) {
    uint32_t copies = copies_of(task, table);
    if (used[table]) {
      placer->tables[table] =
          (Timetable){(void *)bytes, copies > 1 ? (void *)(bytes + (cycles / 8)) : NULL, copies};
      bytes += table_size(copies, cycles);
    }
  }
  placer->lane_free_at = NEW_ARRAY(region->arena, uint32_t, task->pairs.lane_count);
  placer->sort_keys = NEW_ARRAY(region->arena, uint32_t, region->graph.count);
  return true;
}

// Takes the first cycle from `ready` on with an issue slot and the unit free; past the horizon,
// nothing. The unit is held from `unit_offset` cycles later, counted from the table's start.
static inline uint32_t take_first_fit(Placer *placer, const Node *facts, uint32_t ready,
                                      uint32_t unit_offset) {
  Timetable *issue = &placer->tables[0];
  Timetable *unit = &placer->tables[facts->unit + 1];
  uint32_t busy = facts->unit == SPS_NONE ? 0 : facts->busy;
  for (; ready <= placer->horizon; ready += 64) {
    uint64_t blocked = issue->full ? full_from(issue, ready) : 0;
    blocked |= blocked_from(unit, ready + unit_offset, busy);
    placer->steps -= 1 + (busy / 16);
    if (blocked != UINT64_MAX) {
      ready += (uint32_t)__builtin_ctzll(~blocked);
      take_cycles(issue, ready, issue->full ? 1 : 0);
      take_cycles(unit, ready + unit_offset, busy);
      break;
    }
  }
  return ready;
}

static void begin_placing(Placer *placer) {
  memset(placer->table_bytes, 0, placer->table_size);
  memset(placer->lane_free_at, 0, (size_t)placer->task->pairs.lane_count * sizeof(uint32_t));
  placer->steps -= 4 + (int64_t)(placer->table_size / 512) +
                   (placer->graph->pred_start[placer->graph->count] / 16);
}

// The lane freed last among those free by `ready`, else the one freed first.
static int32_t best_lane(const Placer *placer, const Group *group, uint32_t ready) {
  const uint32_t *free_at = placer->lane_free_at;
  int32_t best = group->first_lane;
  for (int32_t lane = best + 1; lane < group->first_lane + group->lane_count; lane++) {
    if (free_at[best] > ready ? free_at[lane] < free_at[best]
                              : free_at[lane] <= ready && free_at[lane] > free_at[best]) {
      best = lane;
    }
  }
  return best;
}

// Returns when the signal can start; HELD if its lane is still open.
static uint32_t open_lane(Placer *placer, Schedule *layout, int32_t pair, uint32_t ready) {
  const Pairs *pairs = &placer->task->pairs;
  const Group *group = &pairs->groups[pairs->items[pair].group];
  if (pairs->items[pair].lane == SPS_NONE && !group->mixed) {
    layout->lanes[pair] = best_lane(placer, group, ready);
    placer->steps -= group->lane_count / 16;
  }
  uint32_t *free_at = &placer->lane_free_at[layout->lanes[pair]];
  ready = MAX(ready, *free_at);
  *free_at = HELD;
  return ready;
}

bool place_forward(Placer *placer, Schedule *layout) {
  const Pairs *pairs = &placer->task->pairs;
  const Node *nodes = placer->task->region.nodes;
  begin_placing(placer);
  for (int32_t pair = 0; pair < pairs->count; pair++) {
    if (pairs->items[pair].signal == SPS_NONE) {
      placer->lane_free_at[pairs->items[pair].lane] = HELD;
    }
  }
  uint32_t floor = 0;
  layout->length = 0;
  for (int32_t at = 0; at < placer->graph->count; at++) {
    int32_t node = layout->order[at];
    int32_t pair = pair_of(pairs, node);
    uint32_t ready = MAX(ready_cycle(placer->graph, layout->cycles, node), floor);
    if (pair != SPS_NONE && nodes[node].kind == SPS_SIGNAL) {
      ready = open_lane(placer, layout, pair, ready);
    }
    uint32_t start = layout->cycles[node] = take_first_fit(placer, &nodes[node], ready, 0);
    if (start > placer->horizon) {
      return false;
    }
    if (pair != SPS_NONE && nodes[node].kind == SPS_WAIT) {
      placer->lane_free_at[layout->lanes[pair]] = start;
    }
    floor = MAX(floor + LOOK_BACK, start) - LOOK_BACK;
    layout->length = MAX(layout->length, start + nodes[node].latency);
  }
  sort_by_key(placer->task->region.arena, layout->order, placer->graph->count, layout->cycles);
  return true;
}

// Copies of a unit can swap nodes, so there it is the end of the hold that says who is last.
static void sort_by_release(Placer *placer, Schedule *layout) {
  const Node *nodes = placer->task->region.nodes;
  for (int32_t node = 0; node < placer->graph->count; node++) {
    const Node *facts = &nodes[node];
    bool shared = facts->unit != SPS_NONE && placer->tables[facts->unit + 1].copies > 1;
    uint32_t hold = shared && facts->barrier == SPS_NONE ? facts->busy : 0;
    FOR_LINKS(succ, succs_of(placer->graph, node)) {
      hold = MIN(hold, succ->delay);
    }
    placer->sort_keys[node] = layout->cycles[node] + hold;
  }
  sort_by_key(placer->task->region.arena, layout->order, placer->graph->count, placer->sort_keys);
}

// The mirror image, on the same lanes: `cycles` count back from the end, and waits open the lanes.
static bool place_backward(Placer *placer, Schedule *layout) {
  const Pairs *pairs = &placer->task->pairs;
  const Node *nodes = placer->task->region.nodes;
  begin_placing(placer);
  uint32_t floor = 0;
  for (int32_t at = placer->graph->count - 1; at >= 0; at--) {
    int32_t node = layout->order[at];
    int32_t pair = pair_of(pairs, node);
    uint32_t ready = MAX(nodes[node].latency, floor);
    FOR_LINKS(succ, succs_of(placer->graph, node)) {
      ready = MAX(ready, layout->cycles[succ->node] + succ->delay);
    }
    if (pair != SPS_NONE && nodes[node].kind == SPS_WAIT) {
      ready = MAX(ready, placer->lane_free_at[layout->lanes[pair]]);
    }
    uint32_t start = layout->cycles[node] =
        take_first_fit(placer, &nodes[node], ready, placer->lead_in - nodes[node].busy);
    if (start > placer->horizon) {
      return false;
    }
    if (pair != SPS_NONE && nodes[node].kind == SPS_SIGNAL) {
      placer->lane_free_at[layout->lanes[pair]] = start;
    }
    floor = MAX(floor + LOOK_BACK, start) - LOOK_BACK;
    placer->sort_keys[node] = placer->horizon - start;
  }
  sort_by_key(placer->task->region.arena, layout->order, placer->graph->count, placer->sort_keys);
  return true;
}

bool justify(Placer *placer, Schedule *layout) {
  if (placer->has_shared_unit) {
    sort_by_release(placer, layout);
  }
  return place_backward(placer, layout) && place_forward(placer, layout);
}
