// One schedule of the warps, with vector clocks, for kernels that steer by shared memory. It only
// decides who runs next and which stores a load may see; the verdict is the checker's.
#include "targets/nvidia/ptx/machine.h"

typedef struct Gate {
  int64_t expected;
  int64_t pending; // for the other kinds than mbarriers, how many have arrived
  int64_t bytes;
  int32_t phase;
  uint32_t *gathered; // the clocks of all arrivals
  uint32_t *released; // as they were when the last phase ended
} Gate;

struct Order {
  Table numbers;
  VEC(Gate) gates;
  uint32_t *clocks;
  IntVec *phases;          // by warp and event: the phase that it arrived in
  int32_t *cluster_phases; // by warp: likewise, of its last arrival on the cluster barrier
};

Order *order_create(Machine *machine) {
  Arena *arena = machine->arena;
  int32_t count = machine->warp_count;
  Order *order = NEW_ARRAY(arena, Order, 1);
  *order = (Order){.numbers = {arena, NULL},
                   .clocks = ZERO_ARRAY(arena, uint32_t, count *count),
                   .phases = ZERO_ARRAY(arena, IntVec, count),
                   .cluster_phases = ZERO_ARRAY(arena, int32_t, count)};
  for (int32_t warp = 0; warp < count; warp++) {
    order->clocks[(warp * count) + warp] = 1;
  }
  return order;
}

static uint32_t *clock_of(const Machine *machine, const Warp *warp) {
  return &machine->order->clocks[warp->index * machine->warp_count];
}

const uint32_t *order_clock(const Machine *machine, const Warp *warp) {
  return clock_of(machine, warp);
}

static void merge(const Machine *machine, uint32_t *into, const uint32_t *from) {
  for (int32_t warp = 0; warp < machine->warp_count; warp++) {
    into[warp] = MAX(into[warp], from[warp]);
  }
}

static Gate *gate_of(Machine *machine, const Warp *warp, const WarpEvent *event) {
  Order *order = machine->order;
  uint32_t key[] = {event->kind > EVENT_WAIT_TOKEN, event->object};
  key[0] += is_on_named_barrier(event) ? 1 + warp->log->rank : 0;
  int32_t *slot = table_slot(&order->numbers, KEY_OF(key));
  if (*slot == SPS_NONE) {
    *slot = order->gates.count;
    Gate gate = {.gathered = ZERO_ARRAY(machine->arena, uint32_t, machine->warp_count),
                 .released = ZERO_ARRAY(machine->arena, uint32_t, machine->warp_count)};
    VEC_PUSH(machine->arena, &order->gates, gate);
  }
  return &order->gates.items[*slot];
}

static void end_phase(const Machine *machine, Gate *gate) {
  gate->phase++;
  gate->pending = gate->expected;
  merge(machine, gate->released, gate->gathered);
}

static int64_t threads_awaited(const Machine *machine, const Warp *warp, const WarpEvent *event) {
  if (is_on_named_barrier(event) && event->value != 0) {
    return event->value;
  }
  int64_t threads = 0;
  for (const Warp *other = machine->warps; other < machine->warps + machine->warp_count; other++) {
    if (!is_on_named_barrier(event)) {
      threads += __builtin_popcount(other->live);
    } else if (other->log->rank == warp->log->rank && other->live != 0) {
      threads += 32;
    }
  }
  return threads;
}

// An exit can end a phase too, so waiters ask again.
static void settle(const Machine *machine, const Warp *warp, const WarpEvent *event, Gate *gate) {
  if (gate->pending > 0 && gate->pending >= threads_awaited(machine, warp, event)) {
    end_phase(machine, gate);
  }
}

static void arrive_on_mbarrier(const Machine *machine, const WarpEvent *event, Gate *gate) {
  int64_t lanes = __builtin_popcount(event->lanes);
  gate->expected -= (event->flags & EVENT_DROP) ? event->value * lanes : 0;
  gate->pending -= event->value * lanes;
  gate->bytes += event->bytes * lanes;
  if (gate->pending == 0 && gate->bytes == 0) {
    end_phase(machine, gate);
  }
}

void order_apply(Machine *machine, const Warp *warp, int32_t number) {
  const WarpEvent *event = &warp->log->events.items[number];
  Order *order = machine->order;
  Gate *gate = event->kind < EVENT_JOIN ? gate_of(machine, warp, event) : NULL;
  VEC_PUSH(machine->arena, &order->phases[warp->index], gate ? gate->phase : 0);
  if (gate && event->kind == EVENT_INIT) {
    *gate = (Gate){event->value, event->value, 0, 0, gate->gathered, gate->released};
  }
  if (!gate || (event->kind != EVENT_ARRIVE && event->kind != EVENT_CLUSTER_ARRIVE &&
                !is_on_named_barrier(event))) {
    return;
  }
  merge(machine, gate->gathered, clock_of(machine, warp));
  clock_of(machine, warp)[warp->index]++;
  if (event->kind == EVENT_ARRIVE) {
    arrive_on_mbarrier(machine, event, gate);
    return;
  }
  if (event->kind == EVENT_CLUSTER_ARRIVE) {
    order->cluster_phases[warp->index] = gate->phase;
  }
  gate->pending += is_on_named_barrier(event) ? 32 : __builtin_popcount(event->lanes);
  settle(machine, warp, event, gate);
}

bool order_passes(Machine *machine, const Warp *warp, int32_t number) {
  const WarpEvent *event = &warp->log->events.items[number];
  const int32_t *phases = machine->order->phases[warp->index].items;
  EventKind kind = event->kind;
  if (kind != EVENT_WAIT_PARITY && kind != EVENT_WAIT_TOKEN && kind != EVENT_BAR_SYNC &&
      kind != EVENT_CLUSTER_WAIT) {
    return true;
  }
  Gate *gate = gate_of(machine, warp, event);
  int32_t phase = kind == EVENT_CLUSTER_WAIT
                      ? machine->order->cluster_phases[warp->index]
                      : phases[kind == EVENT_WAIT_TOKEN ? event->value : number];
  if (kind >= EVENT_BAR_SYNC && gate->phase == phase) {
    settle(machine, warp, event, gate);
  }
  if (kind == EVENT_WAIT_PARITY ? (gate->phase & 1) == event->value : gate->phase == phase) {
    return false;
  }
  merge(machine, clock_of(machine, warp), gate->released);
  return true;
}
