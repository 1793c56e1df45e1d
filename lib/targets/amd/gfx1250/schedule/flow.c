#include "targets/amd/gfx1250/schedule/flow.h"

#include "targets/amd/gfx1250/worklist.h"

enum { CHUNK = 1 << CHUNK_BITS, IDLE = INT8_MIN };

// No wait tells operations apart that have more followers than MAX_WAIT.
static int32_t distance_of(const Machine *machine, int track, int reg) {
  Queue queue = queue_of_track(track);
  int32_t place = machine->marks[track][reg];
  return place > machine->done[queue] ? MAX(place - machine->issued[queue], 1 - INHERITED) : IDLE;
}

static uint64_t busy_chunks(const Machine *machine, int track) {
  return machine->highest[track] > machine->done[queue_of_track(track)] ? machine->dirty[track] : 0;
}

static void add_marked(Arena *arena, Snapshot *snapshot, int track, int reg, int32_t distance) {
  if (snapshot->marked.count > 0) {
    Marked *last = &VEC_LAST(&snapshot->marked);
    if (last->track == track && last->distance == distance && last->first + last->count == reg) {
      last->count++;
      return;
    }
  }
  VEC_PUSH(arena, &snapshot->marked, (Marked){(uint16_t)reg, 1, (uint8_t)track, (int8_t)distance});
}

static void save_track(Arena *arena, const Machine *machine, int track, Snapshot *snapshot) {
  FOR_EACH_BIT(chunk, busy_chunks(machine, track)) {
    for (int reg = (int)chunk * CHUNK; reg < ((int)chunk + 1) * CHUNK; reg++) {
      int32_t distance = distance_of(machine, track, reg);
      if (distance != IDLE) {
        add_marked(arena, snapshot, track, reg, distance);
      }
    }
  }
}

void take_snapshot(Arena *arena, const Machine *machine, Snapshot *snapshot) {
  for (int queue = 0; queue < QUEUE_SLOTS; queue++) {
    snapshot->depth[queue] = (uint8_t)MIN(machine->issued[queue] - machine->done[queue], INHERITED);
  }
  for (int queue = 0; queue < DATA_QUEUE_COUNT; queue++) {
    int32_t place = machine->last_write[queue];
    int32_t age = MIN(machine->issued[queue] - place, INHERITED - 1);
    snapshot->write_age[queue] = (uint8_t)(place > machine->done[queue] ? age : INHERITED);
  }
  snapshot->after_cmpx = machine->after_cmpx;
  snapshot->reached = true;
  snapshot->marked.count = 0;
  for (int track = 0; track < TRACK_RESULT; track++) {
    save_track(arena, machine, track, snapshot);
  }
}

// Adds to a machine that has run nothing yet. Returns whether that changed it.
static bool join(Machine *machine, const Snapshot *snapshot) {
  bool changed = snapshot->after_cmpx && !machine->after_cmpx;
  machine->after_cmpx |= snapshot->after_cmpx;
  for (int queue = 0; queue < QUEUE_SLOTS; queue++) {
    if (INHERITED - snapshot->depth[queue] < machine->done[queue]) {
      machine_inherit(machine, (Queue)queue, snapshot->depth[queue]);
      changed = true;
    }
  }
  for (int queue = 0; queue < DATA_QUEUE_COUNT; queue++) {
    int32_t place = INHERITED - snapshot->write_age[queue];
    changed |= place > machine->last_write[queue];
    machine->last_write[queue] = MAX(machine->last_write[queue], place);
  }
  for (int32_t i = 0; i < snapshot->marked.count; i++) {
    Marked marked = snapshot->marked.items[i];
    int32_t place = INHERITED + marked.distance;
    for (int reg = marked.first; reg < marked.first + marked.count && !changed; reg++) {
      changed = place > machine->marks[marked.track][reg];
    }
    machine_mark(machine, marked.track, marked.first, marked.count, place);
  }
  return changed;
}

void restore_snapshot(Machine *machine, const Snapshot *snapshot) {
  machine_reset(machine);
  if (snapshot->reached) {
    join(machine, snapshot);
  }
}

typedef struct Flow {
  Arena *arena;
  Machine *machine;
  Snapshot *entries;
  Snapshot exit;
  Worklist work;
} Flow;

// A queue that grows round a loop would take many rounds to fill.
static void widen(Snapshot *exit, const Snapshot *entry) {
  for (int queue = 0; queue < QUEUE_SLOTS; queue++) {
    if (entry->depth[queue] > 0 && exit->depth[queue] > entry->depth[queue]) {
      exit->depth[queue] = INHERITED;
    }
  }
}

static bool join_into(Flow *flow, Snapshot *entry, const Snapshot *exit) {
  restore_snapshot(flow->machine, entry);
  bool grew = join(flow->machine, exit) || !entry->reached;
  if (grew) {
    take_snapshot(flow->arena, flow->machine, entry);
  }
  return grew;
}

// By the convention, a callee starts by waiting for its caller's loads.
static void flow_along(Flow *flow, const FlowEdge *edge) {
  if (edge->kind >= BY_CONVENTION) {
    restore_snapshot(flow->machine, &flow->exit);
    FOR_EACH_BIT(queue, LOAD_QUEUES) { flow->machine->done[queue] = INHERITED; }
    take_snapshot(flow->arena, flow->machine, &flow->exit);
  }
  Snapshot *entry = &flow->entries[edge->to];
  Snapshot exit = flow->exit;
  if (edge->to <= edge->from) {
    widen(&exit, entry);
  }
  if (join_into(flow, entry, &exit)) {
    revisit(&flow->work, edge);
  }
}

static void flow_through(Flow *flow, int32_t node) {
  const Listing *listing = flow->machine->listing;
  const Block *block = block_of(listing, node);
  if (listing->graph.nodes.items[node].first_edge == listing->graph.nodes.items[node].end_edge) {
    return;
  }
  restore_snapshot(flow->machine, &flow->entries[node]);
  for (int32_t i = block->first; i < block->first + block->count; i++) {
    machine_run(flow->machine, &listing->instructions.items[i]);
  }
  take_snapshot(flow->arena, flow->machine, &flow->exit);
  EACH_EDGE_OUT(edge, &listing->graph, node) { flow_along(flow, edge); }
}

const Snapshot *find_block_entries(Arena *arena, Machine *machine) {
  const FlowGraph *graph = &machine->listing->graph;
  Flow flow = {.arena = arena,
               .machine = machine,
               .entries = ZERO_ARRAY(arena, Snapshot, graph->nodes.count),
               .work = start_work(arena, graph, EVERYWHERE)};
  for (int32_t node = 0; (node = next_node(&flow.work)) != SPS_NONE;) {
    flow_through(&flow, node);
  }
  Snapshot *entries = ZERO_ARRAY(arena, Snapshot, machine->listing->blocks.count);
  for (int32_t node = 0; node < graph->nodes.count; node++) {
    Snapshot *entry = &entries[graph->nodes.items[node].block];
    if (!entry->reached) {
      *entry = flow.entries[node];
    } else if (flow.entries[node].reached) {
      join_into(&flow, entry, &flow.entries[node]);
    }
  }
  return entries;
}

static int32_t turns_since_write(const Machine *machine, int reg) {
  return MIN(machine->turn - machine->marks[TRACK_WRITE_TURN][reg], MAX_VA_VDST_WAIT + 1);
}

static bool is_fresher(const Machine *machine, const Machine *model, int track, int reg) {
  return (VALU_QUEUES >> track & 1) &&
         turns_since_write(machine, reg) < turns_since_write(model, reg);
}

static void demand_track(const Machine *machine, const Machine *model, int track, Demand *demand) {
  Queue queue = queue_of_track(track);
  FOR_EACH_BIT(chunk, busy_chunks(machine, track)) {
    for (int reg = (int)chunk * CHUNK; reg < ((int)chunk + 1) * CHUNK; reg++) {
      int32_t allowed = distance_of(model, track, reg);
      if (distance_of(machine, track, reg) > allowed || is_fresher(machine, model, track, reg)) {
        int32_t excused = queue == QUEUE_SLOTS ? MAX(allowed, 0) : 0;
        demand_place(demand, machine, queue, machine->marks[track][reg] - excused);
      }
    }
  }
}

void demand_no_worse(const Machine *machine, const Machine *model, Demand *demand) {
  for (int track = 0; track < TRACK_RESULT; track++) {
    demand_track(machine, model, track, demand);
  }
}
