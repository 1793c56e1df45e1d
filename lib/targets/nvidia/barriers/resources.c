// What a warp can block on besides barriers: the thread block's pool of registers, and its tensor
// memory. A warp that exits gives back neither.
#include "targets/nvidia/barriers/lowering.h"

static const Rule BAD_SETMAXNREG = {"bad-setmaxnreg", NULL};
static const Rule BAD_TENSOR_MEMORY = {"bad-tensor-memory", NULL};

enum { ALL_COLUMNS = 512, LEAST_COLUMNS = 32 };

// Lowering ----------------------------------------------------------------------------------------

void survey_resources(Lowering *lowering) {
  const ClusterLog *log = lowering->log;
  for (const WarpLog *warp = log->warps; warp < log->warps + log->warp_count; warp++) {
    for (int32_t i = 0; i < warp->events.count; i++) {
      if (warp->events.items[i].kind == EVENT_ALLOCATE) {
        lowering->ctas[warp->rank].column_counts |= (uint32_t)warp->events.items[i].value;
      }
    }
  }
}

static sps_object own_counter(Lowering *lowering, ObjectKind kind, uint32_t id) {
  return lowered_object(lowering, (ObjectKey){kind, lowering->warp->rank, id, 0},
                        kind == FREE_COLUMNS ? ALL_COLUMNS : 0);
}

static void trade_registers(Lowering *lowering, const Group *leader, const WarpEvent *event) {
  int32_t more = 32 * (event->value - lowering->registers);
  lowering->registers = event->value;
  if (more != 0) {
    add_group_step(lowering, leader, more > 0 ? SPS_TAKE : SPS_ADD,
                   own_counter(lowering, FREE_REGISTERS, 0), MAX(more, -more));
  }
}

static void ban_allocations_above(Lowering *lowering, const Group *leader, int32_t columns) {
  FOR_EACH_BIT(bit, lowering->ctas[lowering->warp->rank].column_counts) {
    if (1 << bit > columns) {
      add_group_step(lowering, leader, SPS_ADD, own_counter(lowering, ALLOCATION_BANS, 1U << bit),
                     1);
    }
  }
}

static void trade_columns(Lowering *lowering, const Group *leader, const WarpEvent *event) {
  bool allocates = event->kind == EVENT_ALLOCATE;
  if ((event->flags & EVENT_PAIR) && lowering->variant.pairs_block) {
    ObjectKey key = {PAIR_MEETING, lowering->warp->rank & ~1U, event->value + allocates, 0};
    sps_object meeting = lowered_object(lowering, key, 2);
    add_group_step(lowering, leader, SPS_ARRIVE, meeting, 1);
    add_group_step(lowering, leader, SPS_AWAIT_ARRIVAL, meeting, 0);
  }
  if (allocates) {
    add_group_step(lowering, leader, SPS_EXPECT,
                   own_counter(lowering, ALLOCATION_BANS, event->value), 0);
    ban_allocations_above(lowering, leader, event->value);
  }
  add_group_step(lowering, leader, allocates ? SPS_TAKE : SPS_ADD,
                 own_counter(lowering, FREE_COLUMNS, 0), event->value);
}

void lower_resource(Lowering *lowering, const WarpEvent *event) {
  const Group *leader = gather_warp(lowering, event->lanes);
  if (event->kind == EVENT_RELINQUISH) {
    ban_allocations_above(lowering, leader, 0);
  } else if (is_on_registers(event)) {
    trade_registers(lowering, leader, event);
  } else {
    trade_columns(lowering, leader, event);
  }
  release_warp(lowering, event->lanes);
}

// Faults on every schedule ------------------------------------------------------------------------

typedef struct Ledger {
  sps_context *context;
  const ClusterLog *log;
  const WarpLog *warp;
  int32_t registers;
  int32_t most_columns; // that the warp may still ask for
  int64_t freeable;     // the most that the block can hold by now

  // Of the thread block.
  int64_t columns;
  int64_t allocated;              // by all its warps, from start to end
  bool is_cut_short;              // not all of some warp's events are known
  const WarpLog *last_traders[2]; // that allocated, and that freed
  const WarpEvent *last_trades[2];
} Ledger;

static const char *register_fault(Ledger *ledger, const WarpEvent *event) {
  Arena *arena = &ledger->context->scratch;
  int32_t before = ledger->registers;
  bool raises = event->kind == EVENT_RAISE_REGISTERS;
  ledger->registers = event->value;
  if (event->value < 24 || event->value > 256 || event->value % 8 != 0) {
    return arena_format(arena, "asks for %d registers, not a multiple of 8 from 24 to 256",
                        event->value);
  }
  if (raises ? event->value < before : event->value > before) {
    return arena_format(arena, "%s its %d registers to %d", raises ? "increases" : "decreases",
                        before, event->value);
  }
  return NULL;
}

static const char *column_fault(Ledger *ledger, const WarpEvent *event) {
  Arena *arena = &ledger->context->scratch;
  int32_t columns = event->value;
  int32_t most = ledger->most_columns;
  bool frees = event->kind == EVENT_DEALLOCATE;
  if (event->lanes != ledger->warp->lanes) {
    return "manages tensor memory after some of its lanes have exited";
  }
  if ((event->flags & EVENT_PAIR) && !ledger->log->cta_names[ledger->warp->rank ^ 1]) {
    return "acts for a pair of thread blocks, but has no peer in its cluster";
  }
  ledger->most_columns = frees ? most : columns;
  if (event->kind == EVENT_RELINQUISH) {
    return NULL;
  }
  if (columns < LEAST_COLUMNS || columns > ALL_COLUMNS || (columns & (columns - 1)) != 0) {
    return arena_format(arena, "names %d columns, not a power of 2 from 32 to 512", columns);
  }
  if (!frees && columns > most) {
    return most == 0 ? "allocates after it has relinquished the permit"
                     : arena_format(arena, "allocates %d columns after only %d", columns, most);
  }
  ledger->freeable += frees ? -columns : columns;
  if (ledger->freeable < 0 && !ledger->is_cut_short) {
    return arena_format(arena, "frees %d columns that its block does not hold by then", columns);
  }
  ledger->columns += frees ? -columns : columns;
  ledger->last_traders[frees] = ledger->warp;
  ledger->last_trades[frees] = event;
  return NULL;
}

static int64_t allocated_by(const WarpLog *warp) {
  int64_t columns = 0;
  for (int32_t i = 0; i < warp->events.count; i++) {
    columns += warp->events.items[i].kind == EVENT_ALLOCATE ? warp->events.items[i].value : 0;
  }
  return columns;
}

static sps_status check_warp(Ledger *ledger) {
  const WarpLog *warp = ledger->warp;
  ledger->registers = (int32_t)ledger->log->registers;
  ledger->most_columns = ALL_COLUMNS;
  ledger->freeable = ledger->allocated == 0 ? 0 : ledger->allocated - allocated_by(warp);
  for (int32_t i = 0; i < warp->events.count; i++) {
    const WarpEvent *event = &warp->events.items[i];
    bool on_registers = is_on_registers(event);
    const char *fault = !is_on_resource(event)
                            ? NULL
                            : (on_registers ? register_fault : column_fault)(ledger, event);
    if (fault) {
      return report_warp_fault(ledger->context, ledger->log, warp, event,
                               on_registers ? &BAD_SETMAXNREG : &BAD_TENSOR_MEMORY, fault);
    }
  }
  return SPS_OK;
}

static const WarpEvent *first_setmaxnreg(const WarpLog *warp) {
  for (int32_t i = 0; i < warp->events.count; i++) {
    if (is_on_registers(&warp->events.items[i])) {
      return &warp->events.items[i];
    }
  }
  return NULL;
}

// Stock kernels let the warps of a warpgroup ask at different places, and for different counts.
static sps_status check_warpgroup(const Ledger *ledger) {
  const WarpLog *warp = ledger->warp;
  if (warp->number % 4 == 0) {
    return SPS_OK;
  }
  const WarpEvent *own = first_setmaxnreg(warp);
  const WarpEvent *other = first_setmaxnreg(warp - 1);
  const WarpLog *idle = own ? warp - 1 : warp;
  if (!own == !other || idle->stopped) {
    return SPS_OK;
  }
  return report_warp_fault(
      ledger->context, ledger->log, own ? warp : warp - 1, own ? own : other, &BAD_SETMAXNREG,
      arena_format(&ledger->context->scratch, "sets its registers without warp %u of its warpgroup",
                   idle->number));
}

static sps_status check_balance(const Ledger *ledger) {
  bool overdrawn = ledger->columns < 0;
  if (ledger->columns == 0) {
    return SPS_OK;
  }
  const char *fault = arena_format(&ledger->context->scratch,
                                   overdrawn ? "frees %lld columns more than its block allocates"
                                             : "allocates %lld columns that its block never frees",
                                   (long long)MAX(ledger->columns, -ledger->columns));
  return report_warp_fault(ledger->context, ledger->log, ledger->last_traders[overdrawn],
                           ledger->last_trades[overdrawn], &BAD_TENSOR_MEMORY, fault);
}

// Of the warps from `first` on and before `end`.
static sps_status check_block(sps_context *context, const ClusterLog *log, const WarpLog *first,
                              const WarpLog *end) {
  Ledger ledger = {context, log, .warp = first};
  for (const WarpLog *warp = first; warp < end; warp++) {
    ledger.allocated += allocated_by(warp);
    ledger.is_cut_short |= warp->stopped != 0;
  }
  sps_status status = SPS_OK;
  for (; ledger.warp < end && status == SPS_OK; ledger.warp++) {
    status = check_warp(&ledger);
    status = status == SPS_OK && log->registers != 0 ? check_warpgroup(&ledger) : status;
  }
  return status == SPS_OK && !ledger.is_cut_short ? check_balance(&ledger) : status;
}

sps_status check_resource_use(sps_context *context, const ClusterLog *log) {
  const WarpLog *end = log->warps + log->warp_count;
  sps_status status = SPS_OK;
  for (const WarpLog *first = log->warps, *next = first; first < end && status == SPS_OK;
       first = next) {
    while (next < end && next->rank == first->rank) {
      next++;
    }
    status = check_block(context, log, first, next);
  }
  return status;
}
