// Instructions that could go now stand in lanes, one heap for each unit and setting of the banks.
// Those of one lane cost much the same to start, so a pick weighs only the head of each. The others
// stand in two heaps, by the cycle or the VALU slot that they wait for.
#include "targets/amd/gfx1250/schedule/picker.h"

#include "support/heap.h"

typedef enum Group {
  GROUP_SCALAR,
  GROUP_VALU,
  GROUP_TRANS,
  GROUP_MATRIX,
  GROUP_SMEM,
  GROUP_DS,
  GROUP_VMEM,
  GROUP_SIGNAL,
  GROUP_BARRIER_WAIT,
  GROUP_COUNT
} Group;

enum { LANE_COUNT = 64, EARLY = LANE_COUNT, IN_GAP = EARLY + 1, HEAP_COUNT = EARLY + 2 };

typedef struct Item {
  const Instruction *instruction;
  int32_t height;
  int32_t ready;
  uint8_t lane;
  uint8_t group;
  bool closes_region; // a barrier wait that holds nothing back
  Demand demand;
} Item;

struct Picker {
  Arena *arena;
  Draft *draft;
  const Region *region;
  const Taste *taste;
  VEC(Item) items;
  VEC(uint64_t) keys;
  Heap heaps[HEAP_COUNT];
  uint64_t occupied; // a bit for each lane
  Group last_group;
};

Picker *create_picker(Arena *arena, Draft *draft) {
  Picker *picker = ZERO_ARRAY(arena, Picker, 1);
  picker->arena = arena;
  picker->draft = draft;
  return picker;
}

static Group group_of(Kind kind) {
  static const uint8_t GROUPS[] = {GROUP_SCALAR, GROUP_VALU,   GROUP_VALU,        GROUP_TRANS,
                                   GROUP_MATRIX, GROUP_MATRIX, GROUP_SMEM,        GROUP_DS,
                                   GROUP_VMEM,   GROUP_VMEM,   GROUP_VMEM,        GROUP_VMEM,
                                   GROUP_VMEM,   GROUP_SIGNAL, GROUP_BARRIER_WAIT};
  return (Group)GROUPS[kind];
}

// When the lanes run out, the rest share the first lane of their group.
static void assign_lanes(Picker *picker) {
  uint32_t names[LANE_COUNT];
  int32_t sizes[LANE_COUNT] = {0};
  int count = GROUP_COUNT;
  for (int32_t node = 0; node < picker->items.count; node++) {
    Item *item = &picker->items.items[node];
    item->instruction = picker->region->nodes.items[node].instruction;
    item->group = (uint8_t)group_of(item->instruction->kind);
    uint32_t used = item->instruction->banks_used;
    uint32_t name = (uint32_t)item->group << 16 | used << 8 | (item->instruction->banks & used);
    int lane = GROUP_COUNT;
    while (used && lane < count && names[lane] != name) {
      lane++;
    }
    if (!picker->taste) {
      lane = 0;
    } else if (!used || lane == LANE_COUNT) {
      lane = item->group;
    } else if (lane == count) {
      names[count++] = name;
    }
    item->lane = (uint8_t)lane;
    sizes[lane]++;
  }
  uint64_t *keys = picker->keys.items;
  for (int heap = 0; heap < HEAP_COUNT; heap++) {
    picker->heaps[heap] = (Heap){keys, 0};
    keys += 1 + (heap < LANE_COUNT ? sizes[heap] : picker->items.count);
  }
}

// The longest way to the end, where the WMMAs written later count as lying on the way. That ranks
// the loads in the order in which their users need them.
static void find_heights(Picker *picker, const sps_region *graph) {
  Item *items = picker->items.items;
  int32_t later_matrix = 0;

  for (int32_t node = graph->count; node-- > 0;) {
    Item *item = &items[node];
    int32_t latency = latency_of(item->instruction);
    int32_t height = latency;
    for (uint32_t at = graph->succ_start[node]; at < graph->succ_start[node + 1]; at++) {
      sps_link link = graph->succs[at];
      height = MAX(height, items[link.node].height + MAX((int32_t)link.delay, 1));
    }
    if (item->group == GROUP_MATRIX) {
      later_matrix = height = MAX(height, later_matrix + latency);
    }
    item->height = height;
    item->closes_region =
        item->group == GROUP_BARRIER_WAIT && graph->succ_start[node] == graph->succ_start[node + 1];
  }
}

static void begin(void *state, const sps_region *graph) {
  Picker *picker = state;
  VEC_RESERVE(picker->arena, &picker->items, graph->count);
  VEC_RESERVE(picker->arena, &picker->keys, 3 * (int64_t)graph->count + HEAP_COUNT);
  picker->items.count = graph->count;
  picker->occupied = 0;
  picker->last_group = GROUP_COUNT;
  assign_lanes(picker);
  find_heights(picker, graph);
  draft_begin(picker->draft, picker->region);
}

static int32_t slots_short(const Machine *machine, const Demand *demand) {
  return demand->queues >> QUEUE_SLOTS & 1
             ? demand->place[QUEUE_SLOTS] - machine->issued[QUEUE_SLOTS]
             : 0;
}

static bool is_early(const Machine *machine, int32_t ready) { return ready > machine->clock; }

static void file_item(Picker *picker, int32_t node) {
  const Machine *machine = picker->draft->machine;
  const Item *item = &picker->items.items[node];
  if (!picker->taste) {
    heap_push(&picker->heaps[0], heap_key(0, node));
  } else if (is_early(machine, item->ready)) {
    heap_push(&picker->heaps[EARLY], heap_key((uint32_t)item->ready, node));
  } else if (slots_short(machine, &item->demand) > 0) {
    heap_push(&picker->heaps[IN_GAP], heap_key((uint32_t)item->demand.place[QUEUE_SLOTS], node));
  } else {
    heap_push(&picker->heaps[item->lane], heap_key((uint32_t)(INT32_MAX - item->height), node));
    picker->occupied |= 1ULL << item->lane;
  }
}

static void offer(void *state, int32_t node, uint32_t cycle) {
  (void)cycle; // the library's clock knows nothing of the bookkeeping
  Picker *picker = state;
  Item *item = &picker->items.items[node];
  draft_demand(picker->draft, node, &item->demand);
  item->ready = item->demand.result;
  FOR_EACH_BIT(queue, item->demand.queues & ~(1U << QUEUE_SLOTS)) {
    int32_t finish = finish_of(picker->draft->machine, (int)queue, item->demand.place[queue]);
    item->ready = MAX(item->ready, finish);
  }
  const Node *member = &picker->region->nodes.items[node];
  if (member->leader != node && !member->is_misled) {
    item->ready = 0; // its run has begun
  }
  file_item(picker, node);
}

static void file_matured(Picker *picker) {
  const Machine *machine = picker->draft->machine;
  Heap *early = &picker->heaps[EARLY];
  while (early->count > 0 && !is_early(machine, (int32_t)key_rank(early->keys[0]))) {
    file_item(picker, key_item(heap_pop(early)));
  }
  Heap *in_gap = &picker->heaps[IN_GAP];
  while (in_gap->count > 0 && (int32_t)key_rank(in_gap->keys[0]) <= machine->issued[QUEUE_SLOTS]) {
    file_item(picker, key_item(heap_pop(in_gap)));
  }
}

typedef struct Candidate {
  const Item *item;
  int heap;
  int32_t extra; // instructions of bookkeeping
  int32_t start;
  int64_t cost;
} Candidate;

static int32_t count_bookkeeping(const Draft *draft, const Item *item) {
  const Machine *machine = draft->machine;
  int32_t count = needs_switch(draft, item->instruction);
  FOR_EACH_BIT(queue, item->demand.queues & ~(1U << QUEUE_SLOTS)) {
    count += item->demand.place[queue] > machine->done[queue];
  }
  return count + MAX(slots_short(machine, &item->demand), 0);
}

static Candidate weigh(const Picker *picker, int heap) {
  const Machine *machine = picker->draft->machine;
  const Taste *taste = picker->taste;
  const Item *item = &picker->items.items[key_item(picker->heaps[heap].keys[0])];
  int32_t extra = count_bookkeeping(picker->draft, item);
  int32_t start = start_of(machine, item->instruction, MAX(machine->clock + extra, item->ready));
  int64_t cost = (int64_t)taste->lost_cycle * (start - machine->clock + extra) - item->height;
  if (item->group != picker->last_group) {
    cost += taste->unit_change;
  }
  if (item->group >= GROUP_SMEM && item->group <= GROUP_SIGNAL) {
    cost -= taste->memory_lead;
  }
  return (Candidate){item, heap, extra, start, cost};
}

// Whether `filler` fits into the cycles that `leader` would idle away. A barrier wait is never used
// so: the later it comes, the less it waits for the other waves. Nor is what would need padding.
static bool fits_before(const Candidate *filler, const Candidate *leader) {
  const Instruction *first = filler->item->instruction;
  const Instruction *second = leader->item->instruction;
  bool holds_up = is_valu_slot(first->kind) &&
                  (is_memory(second->kind) || (is_matrix(first->kind) && is_matrix(second->kind)));
  bool switches = (first->banks ^ second->banks) & first->banks_used & second->banks_used;
  int32_t free = filler->start + (holds_up ? latency_of(first) : 1);
  return filler != leader && first->kind != KIND_BARRIER_WAIT && filler->heap != IN_GAP &&
         free + MAX(leader->extra, switches) <= leader->start;
}

static bool continues_run(const Picker *picker, const Candidate *candidate) {
  Group group = candidate->item->group;
  return group == picker->last_group && group >= GROUP_SMEM && group <= GROUP_VMEM &&
         candidate->heap < LANE_COUNT;
}

// A signal that can go without a stall takes the same slot now as later.
static bool frees_other_waves(const Candidate *candidate) {
  return candidate->item->group == GROUP_SIGNAL && candidate->heap < LANE_COUNT;
}

static bool is_better(const Picker *picker, const Candidate *a, const Candidate *b) {
  if (!b) {
    return true;
  }
  if (a->item->closes_region != b->item->closes_region) {
    return b->item->closes_region;
  }
  if (continues_run(picker, a) != continues_run(picker, b)) {
    return continues_run(picker, a);
  }
  if (frees_other_waves(a) != frees_other_waves(b)) {
    return frees_other_waves(a);
  }
  if (continues_run(picker, a) && a->extra != b->extra) {
    return a->extra < b->extra;
  }
  return a->cost != b->cost ? a->cost < b->cost : a->item < b->item;
}

static const Candidate *choose(const Picker *picker, const Candidate *candidates, int count) {
  const Candidate *leader = candidates;
  for (int i = 1; i < count; i++) {
    leader = is_better(picker, &candidates[i], leader) ? &candidates[i] : leader;
  }
  if (leader->start <= picker->draft->machine->clock + leader->extra ||
      continues_run(picker, leader)) {
    return leader;
  }
  const Candidate *filler = NULL;
  for (int i = 0; i < count; i++) {
    if (fits_before(&candidates[i], leader) && is_better(picker, &candidates[i], filler)) {
      filler = &candidates[i];
    }
  }
  return filler ? filler : leader;
}

static int32_t pick(void *state) {
  Picker *picker = state;
  if (!picker->taste) {
    return picker->heaps[0].count ? key_item(heap_pop(&picker->heaps[0])) : SPS_NONE;
  }
  file_matured(picker);
  Candidate candidates[HEAP_COUNT];
  int count = 0;
  FOR_EACH_BIT(lane, picker->occupied) { candidates[count++] = weigh(picker, (int)lane); }
  for (int heap = EARLY; heap < HEAP_COUNT; heap++) {
    if (picker->heaps[heap].count > 0) {
      candidates[count++] = weigh(picker, heap);
    }
  }
  if (count == 0) {
    return SPS_NONE;
  }
  int heap = choose(picker, candidates, count)->heap;
  int32_t node = key_item(heap_pop(&picker->heaps[heap]));
  if (heap < LANE_COUNT && picker->heaps[heap].count == 0) {
    picker->occupied &= ~(1ULL << heap);
  }
  return node;
}

static void emitted(void *state, int32_t node, uint32_t cycle) {
  (void)cycle;
  Picker *picker = state;
  const Item *item = &picker->items.items[node];
  draft_add(picker->draft, node, &item->demand);
  picker->last_group = item->group;
}

sps_picker use_picker(Picker *picker, const Region *region, const Taste *taste) {
  picker->region = region;
  picker->taste = taste;
  return (sps_picker){SPS_ABI_VERSION, picker, begin, offer, pick, emitted};
}
