// Ordinary stores and copies that land on an mbarrier, and so end its life. Only those whose bounds
// do not rule that out are followed. A store is taken to stay within the variable that it names.
#include "targets/nvidia/ptx/machine.h"

const char OVERWRITE_DOUBT[] = "whether an mbarrier is overwritten";

static bool is_mbarrier(const Watch *watch, uint32_t offset) {
  return offset < SHARED_BYTES && watch->mbarriers[offset / 512] >> (offset / 8 % 64) & 1;
}

static bool add_mbarrier(Watch *watch, uint32_t offset) {
  bool is_new = offset < SHARED_BYTES && !is_mbarrier(watch, offset);
  if (is_new) {
    watch->mbarriers[offset / 512] |= 1ULL << (offset / 8 % 64);
  }
  return is_new;
}

// The first mbarrier that has bytes from `offset` on and before `end`; `end` if there is none.
static uint32_t next_mbarrier(const Watch *watch, uint32_t offset, uint32_t end) {
  for (offset &= ~7U; offset < MIN(end, SHARED_BYTES);) {
    if (is_mbarrier(watch, offset)) {
      return offset;
    }
    offset = watch->mbarriers[offset / 512] ? offset + 8 : (offset | 511) + 1;
  }
  return end;
}

// The argument with the address in shared memory that it may write to, or SPS_NONE.
static int written_argument(const Flow *flow, const Instruction *instruction) {
  Op op = instruction->op;
  if (op == OP_COPY || op == OP_ALLOCATE) {
    return 0;
  }
  int index = memory_argument(instruction);
  return stores(instruction) && (pointer_of(flow, instruction, index).spaces & FLAG_SHARED)
             ? index
             : SPS_NONE;
}

static uint32_t end_of(const Variable *variable) {
  return variable && variable->size != 0 ? variable->offset + variable->size : SHARED_BYTES;
}

static bool may_overwrite(Facts *facts, const Watch *watch, const Instruction *instruction,
                          int index) {
  Bounds address = bounds_of(facts, instruction, argument(instruction, index));
  const Variable *variable =
      address.variable == SPS_NONE ? NULL : &facts->flow->kernel->shared.items[address.variable];
  int64_t start = variable ? variable->offset : 0;
  int64_t end = end_of(variable);
  if (variable && address.least >= 0 && address.least < SHARED_BYTES) {
    start = MAX(start, address.least);
    end = MIN(end, MIN(address.most, SHARED_BYTES) +
                       (instruction->size ? instruction->size : SHARED_BYTES));
  }
  return next_mbarrier(watch, (uint32_t)start, (uint32_t)end) < end;
}

static bool find_suspects(Facts *facts, const Watch *watch, bool *suspects) {
  const Flow *flow = facts->flow;
  bool found = false;
  for (int32_t pc = 0; pc < flow->end; pc++) {
    const Instruction *instruction = &flow->kernel->code.items[pc];
    int index = suspects[pc] ? SPS_NONE : written_argument(flow, instruction);
    if (index != SPS_NONE && may_overwrite(facts, watch, instruction, index)) {
      found = suspects[pc] = true;
    }
  }
  return found;
}

void foresee_mbarriers(Facts *facts, Watch *watch, bool *suspects) {
  const Flow *flow = facts->flow;
  bool found = false;
  for (int32_t pc = 0; pc < flow->end; pc++) {
    const Instruction *instruction = &flow->kernel->code.items[pc];
    if (instruction->op == OP_INIT) {
      Bounds address = bounds_of(facts, instruction, instruction->operands);
      found |= is_constant(address) && add_mbarrier(watch, (uint32_t)address.least);
    }
  }
  if (found) {
    find_suspects(facts, watch, suspects);
  }
}

bool learn_mbarriers(const Machine *machine, bool *suspects) {
  bool found = false;
  for (const WarpLog *log = machine->logs; log < machine->logs + machine->warp_count; log++) {
    for (int32_t i = 0; i < log->events.count; i++) {
      const WarpEvent *event = &log->events.items[i];
      found |=
          event->kind == EVENT_INIT && add_mbarrier(machine->watch, address_offset(event->object));
    }
  }
  if (found) {
    find_suspects(machine->facts, machine->watch, suspects);
  }
  return found && memchr(suspects, true, (size_t)machine->flow->end);
}

void doubt_overwrite(const Step *step, int32_t store, Cause cause) {
  if (!step->machine->launch->trusts_stores) {
    stop_warp(step, (Doubt){DOUBT_VALUE, .what = OVERWRITE_DOUBT, cause, store});
  }
}

static void overwrite(const Step *step, uint32_t address, uint32_t size, const Cause *unsure) {
  const Machine *machine = step->machine;
  uint32_t offset = address_offset(address);
  uint32_t end = (uint32_t)MIN((uint64_t)offset + size, SHARED_BYTES);
  if (next_mbarrier(machine->watch, offset, end) == end ||
      address_rank(address) >= (uint32_t)machine->rank_count) {
    return;
  }
  if (unsure) {
    doubt_overwrite(step, step->pc, *unsure);
    return;
  }
  end = MIN(end, end_of(variable_at(&machine->flow->kernel->shared, offset)));
  for (; (offset = next_mbarrier(machine->watch, offset, end)) < end; offset += 8) {
    log_event(step, (WarpEvent){EVENT_OVERWRITE,
                                .object = shared_address(address_rank(address), offset)});
  }
}

// The bytes of those whose size is in an operand, or is not known, are at most their `size`.
static bool read_exact_size(const Step *step, uint32_t *size) {
  const Instruction *instruction = step->instruction;
  bool is_copy = instruction->op == OP_GROUP_ISSUE;
  if (!is_copy && !(instruction->op == OP_CLOBBER && (instruction->flags & FLAG_BULK))) {
    return *size != UINT32_MAX;
  }
  Bounds bytes = bounds_of(step->machine->facts, instruction, argument(instruction, 1 + is_copy));
  *size = is_constant(bytes) ? (uint32_t)bytes.least : *size;
  return is_constant(bytes);
}

void watch_overwrites(const Step *step, uint32_t size, const Cause *unsure) {
  const Instruction *instruction = step->instruction;
  Value room;
  const Value *addresses = read_argument(step, memory_argument(instruction), &room);
  Cause inexact = own_result(step);
  if (step->lanes & ~addresses->known) {
    doubt_overwrite(step, step->pc, addresses->cause);
    return;
  }
  unsure = read_exact_size(step, &size) || unsure ? unsure : &inexact;
  Step alike = *step;
  for (uint32_t left = step->lanes; left != 0; left &= ~alike.lanes) {
    uint32_t address = 0;
    alike.lanes = addresses->uniform ? left : left & -left;
    if (to_shared(instruction, lane_bits(addresses, first_lane(left)), &address)) {
      overwrite(&alike, address, size, unsure);
    }
  }
}
