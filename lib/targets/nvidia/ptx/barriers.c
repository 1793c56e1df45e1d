// Turns barrier instructions into events. Lanes with the same operands share one.
#include "targets/nvidia/ptx/machine.h"

// The name of an arrival's token: this mark, the warp's index and the event's number.
static const uint64_t TOKEN_PREFIX = 0x70ce11;
static uint64_t token_name(const Warp *warp, int32_t event) {
  return TOKEN_PREFIX << 40 | (uint64_t)warp->index << 24 | (uint64_t)event;
}

int32_t log_event(const Step *step, WarpEvent event) {
  Machine *machine = step->machine;
  WarpLog *log = step->warp->log;
  if (machine->event_count++ >= MAX_CLUSTER_EVENTS) {
    stop_unmodelled(step, "comes after 8388608 barrier operations in one cluster, the limit");
  }
  step->warp->idle_trips = 0;
  event.lanes = event.lanes ? event.lanes : step->lanes;
  event.site = step->pc;
  event.line = step->instruction->line;
  VEC_PUSH(machine->arena, &log->events, event);
  if (machine->waits) {
    order_apply(machine, step->warp, log->events.count - 1);
  }
  return log->events.count - 1;
}

bool require_cluster(const Step *step) {
  if (step->machine->launch->cluster[0] == 0) {
    stop_warp(step, (Doubt){DOUBT_VALUE,
                            .what = "who takes part in this",
                            {CAUSE_CLUSTER, step->pc, 0},
                            SPS_NONE});
  }
  return step->machine->launch->cluster[0] != 0;
}

static const Value *read_known(const Step *step, int index, const char *what, Value *room) {
  return require_known(step, read_argument(step, index, room), what);
}

// Named barriers ----------------------------------------------------------------------------------

bool read_named_barrier(const Step *step, WarpEvent *event) {
  const Instruction *instruction = step->instruction;
  int first = instruction->result_count > 0; // a reduction also ends with its predicate
  bool has_count = instruction->argument_count - (2 * first) > 1;
  Value rooms[2];
  const Value *id = read_known(step, first, "the id of this barrier", &rooms[0]);
  const Value *count = has_count ? read_known(step, first + 1, "this barrier's count", &rooms[1])
                                 : set_known(&rooms[1], 0);
  if (!id || !count) {
    return false;
  }
  if (alike_lanes(count, alike_lanes(id, step->lanes)) != step->lanes) {
    stop_warp(step, (Doubt){DOUBT_DIVERGED, .other = step->pc});
    return false;
  }
  event->kind = instruction->op == OP_BAR_SYNC ? EVENT_BAR_SYNC : EVENT_BAR_ARRIVE;
  event->flags = first ? EVENT_REDUCES : 0;
  event->object = (uint32_t)lane_bits(id, first_lane(step->lanes));
  event->value = (int32_t)lane_bits(count, first_lane(step->lanes));
  return true;
}

static void run_named_barrier(const Step *step) {
  WarpEvent event = {0};
  if (read_named_barrier(step, &event)) {
    log_event(step, event);
    forget_results(step, own_result(step));
  }
}

// mbarriers ---------------------------------------------------------------------------------------

typedef struct Operands {
  const Value *address;
  const Value *count;
  const Value *bytes;
  const Value *ranks; // of a multicast
  Value rooms[4];
} Operands;

static bool read_copy_bytes(const Step *step, Operands *operands) {
  const Instruction *instruction = step->instruction;
  Value *room = &operands->rooms[2];
  if (instruction->flags & FLAG_TENSOR) {
    return read_tensor_bytes(step, room);
  }
  operands->bytes = instruction->size ? set_known(room, instruction->size)
                                      : read_known(step, 2, "the size of this copy", room);
  return operands->bytes != NULL;
}

static bool read_operands(const Step *step, Operands *operands) {
  const Instruction *instruction = step->instruction;
  Op op = instruction->op;
  int at = mbarrier_argument(instruction);
  Value *rooms = operands->rooms;
  operands->address = read_known(step, at, "the address of this mbarrier", &rooms[0]);
  operands->count = set_known(&rooms[1], op == OP_ARRIVE || op == OP_ARRIVE_LATER);
  operands->bytes = set_known(&rooms[2], 0);
  uint32_t all_ranks = (1U << step->machine->rank_count) - 1;
  operands->ranks = set_known(&rooms[3], (instruction->flags & FLAG_ALL_RANKS) ? all_ranks : 0);
  if (instruction->flags & FLAG_MULTICAST) {
    int mask = at + 1 + (span_find(instruction->name, "im2col") != NULL);
    operands->ranks = read_known(step, MIN(mask, instruction->argument_count - 1),
                                 "the mask of this multicast", &rooms[3]);
  }
  if (op == OP_COMPLETE_TX || op == OP_EXPECT_TX ||
      (op == OP_ARRIVE && (instruction->flags & FLAG_EXPECT_TX))) {
    operands->bytes = read_known(step, at + 1, "this count of bytes", &rooms[2]);
  } else if ((op == OP_ARRIVE || op == OP_INIT) && at + 1 < instruction->argument_count) {
    operands->count = read_known(step, at + 1, "this count", &rooms[1]);
  }
  return operands->address && operands->count && operands->bytes && operands->ranks &&
         (op != OP_COPY || read_copy_bytes(step, operands));
}

// ptxas keeps only the low word of a generic address, so one that is merely widened serves too.
static bool read_mbarrier(const Step *step, uint64_t bits, uint32_t *address) {
  if (!to_shared(step->instruction, bits, address) && !is_in_window(bits, 0)) {
    stop_unmodelled(step, "has an address outside shared memory");
    return false;
  }
  return address_rank(*address) == 0 || require_cluster(step);
}

// With .cta_group::2, a copy signals the block of each pair that its mbarrier's address names.
static void log_for_each_rank(const Step *step, WarpEvent event, uint32_t ranks) {
  const Instruction *instruction = step->instruction;
  uint32_t paired = instruction->op == OP_COPY && (instruction->flags & FLAG_PAIR);
  uint32_t within_pair = address_rank(event.object) & paired;
  if (!(instruction->flags & (FLAG_MULTICAST | FLAG_ALL_RANKS))) {
    log_event(step, event);
  } else if (require_cluster(step)) {
    FOR_EACH_BIT(rank, ranks & 0xffff) {
      event.object = shared_address((rank & ~paired) | within_pair, event.object);
      log_event(step, event);
    }
  }
}

static void log_copy(const Step *step, WarpEvent event, uint32_t ranks) {
  Cause cause = own_result(step);
  Value room;
  const Value *destination = read_argument(step, 0, &room);
  clobber_argument(step, 0, (uint32_t)event.bytes, cause);
  FOR_EACH_BIT(rank, destination->known & step->lanes ? ranks & 0xffff : 0) {
    uint32_t address = (uint32_t)lane_bits(destination, first_lane(step->lanes));
    clobber_shared(step, shared_address(rank, address), (uint32_t)event.bytes, cause);
  }
  if (step->machine->slice->suspects[step->pc]) {
    watch_overwrites(step, (uint32_t)event.bytes, NULL);
  }
  event.flags = EVENT_LATER;
  event.bytes = -event.bytes;
  log_for_each_rank(step, event, ranks);
}

static void log_arrival(const Step *step, WarpEvent event) {
  const Instruction *instruction = step->instruction;
  bool has_token = instruction->operands[0].kind == OPERAND_REGISTER;
  event.flags = (uint16_t)(EVENT_NEEDS_COUNT | ((instruction->flags & FLAG_DROP) ? EVENT_DROP : 0) |
                           ((instruction->flags & FLAG_NO_COMPLETE) ? EVENT_NOT_LAST : 0) |
                           (has_token ? EVENT_HAS_TOKEN : 0));
  Value token;
  write_ptx_result(step, 0,
                   set_unknown(&token, token_name(step->warp, log_event(step, event)),
                               (Cause){CAUSE_TOKEN, step->pc, 0}));
}

// Without .noinc the hardware holds the phase open with one byte, which the copies then deliver.
static void log_later_arrival(const Step *step, WarpEvent event, uint32_t ranks) {
  if (!(step->instruction->flags & FLAG_NO_INCREMENT)) {
    event.value = 0;
    event.bytes = 1;
    log_event(step, event);
    event.bytes = -1;
  }
  if (span_starts(step->instruction->name, "tcgen05")) {
    bool has_new_work = step->lanes & ~step->warp->committed;
    event.flags = EVENT_LATER | EVENT_COMMITS | (has_new_work ? 0 : EVENT_NOTHING_NEW);
    step->warp->committed |= step->lanes;
  } else {
    event.flags = EVENT_LATER | EVENT_FOLLOWS_COPIES;
    commit_copies(step, false);
  }
  log_for_each_rank(step, event, ranks);
}

static void log_alike(const Step *step, const Operands *operands) {
  uint32_t lane = first_lane(step->lanes);
  uint32_t ranks = (uint32_t)lane_bits(operands->ranks, lane);
  WarpEvent event = {.kind = EVENT_ARRIVE,
                     .value = (int32_t)lane_bits(operands->count, lane),
                     .bytes = (int32_t)MIN((uint32_t)lane_bits(operands->bytes, lane), INT32_MAX)};
  if (!read_mbarrier(step, lane_bits(operands->address, lane), &event.object)) {
    return;
  }
  Op op = step->instruction->op;
  if (op == OP_COPY) {
    log_copy(step, event, ranks);
  } else if (op == OP_ARRIVE) {
    log_arrival(step, event);
  } else if (op == OP_ARRIVE_LATER) {
    log_later_arrival(step, event, ranks);
  } else {
    event.kind = op == OP_INIT ? EVENT_INIT : event.kind;
    event.kind = op == OP_INVAL ? EVENT_INVAL : event.kind;
    event.bytes *= op == OP_COMPLETE_TX ? -1 : 1;
    log_event(step, event);
  }
}

static void run_mbarrier(const Step *step) {
  Operands operands;
  Step alike = *step;
  for (uint32_t left = step->lanes; left != 0; left &= ~alike.lanes) {
    alike.lanes = left;
    if (!read_operands(&alike, &operands)) {
      return;
    }
    alike.lanes = alike_lanes(operands.count, alike_lanes(operands.address, left));
    alike.lanes = alike_lanes(operands.ranks, alike_lanes(operands.bytes, alike.lanes));
    log_alike(&alike, &operands);
  }
}

Poll *poll_record(const Step *step, int32_t pc) {
  return &step->warp->polls[step->machine->poll_numbers[pc]];
}

// A token counts only in the thread that arrived, and on the mbarrier that it arrived on.
static bool read_token(const Step *step, const Value *tokens, uint32_t lane, Poll *record) {
  const WarpLog *log = step->warp->log;
  uint64_t number = lane_bits(tokens, lane) - token_name(step->warp, 0);
  const WarpEvent *arrival =
      number < (uint64_t)log->events.count ? &log->events.items[number] : NULL;
  if (arrival && !(tokens->known >> lane & 1) && (arrival->flags & EVENT_HAS_TOKEN) &&
      arrival->lanes >> lane & 1 && arrival->object == record->addresses[lane]) {
    record->phases[lane] = (int32_t)number;
    return true;
  }
  stop_unmodelled(step, "waits on a state that this thread's own arrival there did not return");
  return false;
}

static void fill_poll(Poll *record, uint32_t address, int32_t phase, int32_t time) {
  for (int lane = 0; lane < 32; lane++) {
    record->addresses[lane] = address;
    record->phases[lane] = phase;
    record->times[lane] = time;
  }
}

static void run_poll(const Step *step) {
  bool by_parity = step->instruction->flags & FLAG_PARITY;
  Value rooms[2];
  const Value *addresses = read_known(step, 1, "the address of this mbarrier", &rooms[0]);
  const Value *phases = read_argument(step, 2, &rooms[1]);
  if (!addresses || (by_parity && !require_known(step, phases, "the parity of this wait"))) {
    return;
  }
  Poll *record = poll_record(step, step->pc);
  uint32_t left = step->lanes;
  if (by_parity && addresses->uniform && phases->uniform && step->lanes == ALL_LANES) {
    uint32_t address = 0;
    if (!read_mbarrier(step, addresses->bits[0], &address)) {
      return;
    }
    fill_poll(record, address, (int32_t)(phases->bits[0] & 1), step->warp->log->events.count);
    left = 0;
  }
  FOR_EACH_BIT(lane, left) {
    record->phases[lane] = (int32_t)(lane_bits(phases, lane) & 1);
    record->times[lane] = step->warp->log->events.count;
    if (!read_mbarrier(step, lane_bits(addresses, lane), &record->addresses[lane]) ||
        (!by_parity && !read_token(step, phases, lane, record))) {
      return;
    }
  }
  Value outcome;
  set_unknown(&outcome, polled_bits(step->pc, 0, 1), (Cause){CAUSE_POLL, step->pc, 0});
  outcome.polled = ALL_LANES;
  write_ptx_result(step, 0, &outcome);
}

// A look by token cannot succeed on an earlier phase, so it needs no event of its own.
void log_poll_as_wait(const Step *step, const Poll *look) {
  int32_t now = step->warp->log->events.count;
  const Poll *record = poll_record(step, step->pc);
  bool by_parity = step->instruction->flags & FLAG_PARITY;
  for (uint32_t left = step->lanes; left != 0;) {
    WarpEvent event = {.kind = by_parity ? EVENT_WAIT_PARITY : EVENT_WAIT_TOKEN,
                       .object = record->addresses[first_lane(left)],
                       .value = record->phases[first_lane(left)]};
    int32_t time = look->times[first_lane(left)];
    FOR_EACH_BIT(lane, left) {
      bool alike = record->addresses[lane] == event.object && record->phases[lane] == event.value &&
                   look->times[lane] == time;
      event.lanes |= (uint32_t)alike << lane;
    }
    event.look_distance = by_parity && time < now ? step->warp->log->events.count - time : 0;
    left &= ~event.lanes;
    log_event(step, event);
  }
}

// Commit groups -----------------------------------------------------------------------------------

void commit_copies(const Step *step, bool bulk) {
  step->warp->uncommitted[bulk] &= ~step->lanes;
  step->warp->waited[bulk] &= ~step->lanes;
}

void track_groups(const Step *step) {
  Warp *warp = step->warp;
  bool bulk = step->instruction->flags & FLAG_BULK;
  if (step->instruction->op == OP_GROUP_ISSUE) {
    warp->uncommitted[bulk] |= step->lanes;
    if (!bulk) {
      clobber_argument(step, 0, step->instruction->size, own_result(step));
    }
  } else if (step->instruction->op == OP_GROUP_COMMIT) {
    commit_copies(step, bulk);
  } else if (warp->uncommitted[bulk] & step->lanes) {
    warp->waited[bulk] |= warp->uncommitted[bulk] & step->lanes;
    warp->wait_pc[bulk] = step->pc;
  }
}

static void run_gmma(const Step *step) {
  Warp *warp = step->warp;
  Value room;
  if (step->instruction->op == OP_GMMA) {
    warp->gmma_open = true;
    forget_results(step, own_result(step));
  } else if (step->instruction->op == OP_GMMA_COMMIT) {
    log_event(step, (WarpEvent){EVENT_GMMA_COMMIT, .value = warp->gmma_open});
    warp->gmma_open = false;
  } else if (read_known(step, 0, "this count of groups", &room)) {
    const Value *count = read_argument(step, 0, &room);
    log_event(step, (WarpEvent){EVENT_GMMA_WAIT,
                                .value = (int32_t)lane_bits(count, first_lane(step->lanes))});
  }
}

void run_barrier(const Step *step) {
  Op op = step->instruction->op;
  if (op <= OP_GMMA_WAIT) {
    run_gmma(step);
  } else if (uses_resource(op)) {
    run_resource(step);
  } else if (op <= OP_BAR_ARRIVE) {
    run_named_barrier(step);
  } else if (op <= OP_CLUSTER_WAIT) {
    if (require_cluster(step)) {
      log_event(step, (WarpEvent){.kind = op == OP_CLUSTER_WAIT ? EVENT_CLUSTER_WAIT
                                                                : EVENT_CLUSTER_ARRIVE});
    }
  } else if (op == OP_POLL) {
    run_poll(step);
  } else if (op != OP_UNMODELLED) {
    run_mbarrier(step);
  } else if (span_starts(step->instruction->name, "call")) {
    stop_unmodelled(
        step, "cannot be followed: it is indirect, recursive, to another file or past the limits");
  } else {
    stop_unmodelled(step, "is not an instruction that splitsched knows");
  }
}
