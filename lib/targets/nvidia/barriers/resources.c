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

  // Of the thread block.
  int64_t columns;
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
  ledger->columns += frees ? -columns : columns;
  ledger->last_traders[frees] = ledger->warp;
  ledger->last_trades[frees] = event;
  return NULL;
}

static sps_status check_warp(Ledger *ledger) {
  const WarpLog *warp = ledger->warp;
  ledger->registers = (int32_t)ledger->log->registers;
  ledger->most_columns = ALL_COLUMNS;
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

sps_status check_resource_use(sps_context *context, const ClusterLog *log) {
  const WarpLog *end = log->warps + log->warp_count;
  Ledger ledger = {context, log, .warp = log->warps};
  sps_status status = SPS_OK;
  for (bool is_whole = true; ledger.warp < end && status == SPS_OK; ledger.warp++) {
    is_whole &= !ledger.warp->stopped;
    status = check_warp(&ledger);
    status = status == SPS_OK && log->registers != 0 ? check_warpgroup(&ledger) : status;
    if (status == SPS_OK && (ledger.warp + 1 == end || ledger.warp[1].rank != ledger.warp->rank)) {
      status = is_whole ? check_balance(&ledger) : SPS_OK;
      ledger.columns = 0;
      is_whole = true;
    }
  }
  return status;
}
