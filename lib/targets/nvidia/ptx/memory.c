// Loads and stores, where they steer control. A byte of shared memory is known to a load only if
// barriers order the store before the load, and the load before the next different store. Then
// every schedule reads the same value.
#include "targets/nvidia/ptx/machine.h"

struct Cell {
  uint8_t byte;
  bool known;
  bool was_read;
  int16_t writer;
  uint32_t written_at; // on the writer's clock; 0 before the first store
  Cause cause;
  uint32_t *accesses; // each warp's clock at its last one
};

// NULL if the address is not watched.
static Cell *cell_at(Machine *machine, uint32_t address) {
  uint32_t offset = address_offset(address);
  if (!machine->pages || offset >= SHARED_BYTES || !machine->watch->pages[offset / PAGE_BYTES] ||
      address_rank(address) >= (uint32_t)machine->rank_count) {
    return NULL;
  }
  Cell **page = &machine->pages[(address_rank(address) * SHARED_PAGES) + (offset / PAGE_BYTES)];
  if (!*page) {
    *page = ZERO_ARRAY(machine->arena, Cell, PAGE_BYTES);
  }
  Cell *cell = &(*page)[offset % PAGE_BYTES];
  if (!cell->accesses) {
    cell->accesses = ZERO_ARRAY(machine->arena, uint32_t, machine->warp_count);
  }
  return cell;
}

static bool is_racy(const Watch *watch, uint32_t address) {
  return watch->racy[address_offset(address) / 8] >> (address % 8) & 1;
}

static bool follows_all_accesses(const Step *step, const Cell *cell) {
  const uint32_t *clock = order_clock(step->machine, step->warp);
  for (int32_t warp = 0; warp < step->machine->warp_count; warp++) {
    if (cell->accesses[warp] > clock[warp]) {
      return false;
    }
  }
  return true;
}

// A `cause` makes the byte unknown.
static void store_byte(const Step *step, uint32_t address, uint8_t byte, const Cause *cause) {
  Machine *machine = step->machine;
  Cell *cell = cell_at(machine, address);
  if (!cell) {
    return;
  }
  uint32_t now = order_clock(machine, step->warp)[step->warp->index];
  if (cause || !cell->known || cell->byte != byte) {
    bool ordered = follows_all_accesses(step, cell);
    if (!machine->waits && cell->was_read) {
      machine->watch->changes_after_standstill = machine->found_race = true;
    } else if (!ordered && cell->was_read && !is_racy(machine->watch, address)) {
      machine->watch->racy[address_offset(address) / 8] |= (uint8_t)(1U << (address % 8));
      machine->found_race = true;
    }
    cell->byte = byte;
    cell->known = !cause && ordered;
    cell->was_read &= !ordered;
    cell->writer = (int16_t)step->warp->index;
    cell->written_at = now;
    cell->cause = cause ? *cause : (Cause){CAUSE_RACE, SPS_NONE, 0};
  }
  cell->accesses[step->warp->index] = now;
}

// False, with the cause, if the byte is not known.
static bool load_byte(const Step *step, uint32_t address, uint8_t *byte, Cause *cause) {
  Machine *machine = step->machine;
  Cell *cell = cell_at(machine, address);
  if (!cell || !machine->order || machine->steps_left < machine->forgets_at) {
    bool can_watch = !cell && address_offset(address) < SHARED_BYTES &&
                     !machine->watch->pages[address_offset(address) / PAGE_BYTES];
    *cause = (Cause){can_watch ? CAUSE_UNWATCHED : CAUSE_RESULT, step->pc, address};
    return false;
  }
  const uint32_t *clock = order_clock(machine, step->warp);
  if (is_racy(machine->watch, address) || cell->written_at > clock[cell->writer] ||
      (!cell->known && cell->cause.kind == CAUSE_RACE)) {
    *cause = (Cause){CAUSE_RACE, step->pc, address};
    return false;
  }
  if (!cell->known) {
    *cause = blame_for_load(step, cell->cause);
    return false;
  }
  cell->was_read = true;
  cell->accesses[step->warp->index] = clock[step->warp->index];
  *byte = cell->byte;
  return true;
}

void clobber_shared(const Step *step, uint32_t address, uint32_t size, Cause cause) {
  Machine *machine = step->machine;
  uint32_t end = (uint32_t)MIN((uint64_t)address_offset(address) + size, SHARED_BYTES);
  for (uint32_t offset = address_offset(address); machine->order && offset < end; offset++) {
    if (machine->watch->pages[offset / PAGE_BYTES]) {
      store_byte(step, shared_address(address_rank(address), offset), 0, &cause);
      machine->steps_left -= machine->steps_left > 0;
    } else {
      offset |= PAGE_BYTES - 1;
    }
  }
}

static void clobber_anywhere(const Step *step, Pointer pointer, uint32_t size, Cause cause) {
  for (int32_t rank = 0; (pointer.spaces & FLAG_SHARED) && rank < step->machine->rank_count;
       rank++) {
    clobber_shared(step, shared_address(rank, 0), SHARED_BYTES, cause);
  }
  if (pointer.spaces & FLAG_LOCAL) {
    clobber_stack(step, pointer.varies ? 0 : pointer.offset, pointer.varies ? UINT32_MAX : size,
                  cause);
  }
}

void clobber_skipped(const Step *step, const Instruction *store, Cause cause) {
  Pointer pointer = pointer_of(step->machine->flow, store, memory_argument(store));
  clobber_anywhere(step, pointer, store->size, cause);
}

static bool is_on_stack(const Instruction *instruction, uint64_t address) {
  return (instruction->flags & FLAG_LOCAL) || is_in_window(address, LOCAL_WINDOW);
}

static Step in_lanes(const Step *step, uint32_t lanes) {
  Step part = *step;
  part.lanes &= lanes;
  return part;
}

void clobber_argument(const Step *step, int index, uint32_t size, Cause cause) {
  const Instruction *instruction = step->instruction;
  Pointer pointer = pointer_of(step->machine->flow, instruction, index);
  if (!step->machine->order && !(pointer.spaces & FLAG_LOCAL)) {
    return;
  }
  Value room;
  const Value *addresses = read_argument(step, index, &room);
  Step part = in_lanes(step, ~addresses->known);
  if (part.lanes != 0) {
    clobber_anywhere(&part, pointer, size, addresses->cause);
  }
  FOR_EACH_BIT(lane, step->lanes & addresses->known) {
    uint32_t address = 0;
    if (to_shared(instruction, lane_bits(addresses, lane), &address)) {
      clobber_shared(step, address, size, cause);
    } else if (is_on_stack(instruction, lane_bits(addresses, lane))) {
      part = in_lanes(step, 1U << lane);
      clobber_stack(&part, address, size, cause);
    }
  }
}

static void store_lane(const Step *step, uint64_t generic, uint32_t lane, const Value *data) {
  uint32_t address = 0;
  if (to_shared(step->instruction, generic, &address)) {
    for (uint32_t i = 0; step->machine->order && i < element_bytes(step->instruction); i++) {
      store_byte(step, address + i, (uint8_t)(lane_bits(data, lane) >> (8 * i)),
                 (data->known >> lane & 1) ? NULL : &data->cause);
    }
  } else if (is_on_stack(step->instruction, generic)) {
    store_on_stack(step, lane, address, data);
  }
}

static void store(const Step *step) {
  const Instruction *instruction = step->instruction;
  Value rooms[2];
  const Value *addresses = read_argument(step, 0, &rooms[0]);
  if (step->lanes & ~addresses->known) {
    clobber_argument(step, 0, instruction->size, addresses->cause);
    return;
  }
  for (int index = 0; index < argument_size(instruction, 1); index++) {
    const Value *data = read_ptx_operand(step, argument(instruction, 1) + index, &rooms[1]);
    FOR_EACH_BIT(lane, step->lanes) {
      store_lane(step, lane_bits(addresses, lane) + (index * element_bytes(instruction)), lane,
                 data);
    }
  }
}

static void load_lane(const Step *step, uint64_t generic, uint32_t lane, Value *loaded) {
  const Instruction *instruction = step->instruction;
  uint32_t address = 0;
  uint64_t bits = 0;
  bool known = to_shared(instruction, generic, &address);
  if (!known && is_on_stack(instruction, generic)) {
    load_from_stack(step, lane, address, loaded);
    return;
  }
  for (uint32_t i = 0; known && i < element_bytes(instruction); i++) {
    uint8_t byte = 0;
    known = load_byte(step, address + i, &byte, &loaded->cause);
    bits |= (uint64_t)byte << (8 * i);
  }
  set_lane(loaded, lane,
           known ? extend(bits, instruction->types[0]) : new_value_name(step->machine), known);
}

static void load(const Step *step) {
  const Instruction *instruction = step->instruction;
  Value room;
  Value addresses = *read_argument(step, 1, &room);
  if (step->lanes & ~addresses.known) {
    bool is_followed = pointer_of(step->machine->flow, instruction, 1).spaces != 0;
    forget_results(step, blame_for_load(step, is_followed ? addresses.cause : (Cause){0}));
    return;
  }
  if (is_in_window(lane_bits(&addresses, first_lane(step->lanes)), PARAM_WINDOW)) {
    load_param(step);
    return;
  }
  uint32_t shared = 0;
  bool is_broadcast = addresses.uniform && to_shared(instruction, addresses.bits[0], &shared);
  for (int index = 0; index < instruction->result_count; index++) {
    Value loaded;
    set_varied(&loaded);
    loaded.cause = own_result(step);
    FOR_EACH_BIT(lane, is_broadcast ? 1 : step->lanes) {
      uint64_t address = lane_bits(&addresses, lane) + (index * element_bytes(instruction));
      load_lane(step, address, lane, &loaded);
    }
    loaded.uniform = is_broadcast;
    loaded.known = is_broadcast ? -loaded.known : loaded.known;
    write_ptx_result(step, index, &loaded);
  }
}

// A pointer that the host has passed, plus or minus a number, is into global memory.
static bool is_from_host(const Value *addresses, uint32_t lane) {
  uint64_t distance = lane_bits(addresses, lane) - param_name(addresses->cause.detail);
  return !(addresses->known >> lane & 1) && addresses->cause.kind == CAUSE_PARAM &&
         distance + UINT32_MAX <= 2ULL * UINT32_MAX;
}

// False if it is not known whether the address lies in the space that the instruction names.
static bool test_lane(const Step *step, const Value *addresses, uint32_t lane, bool *lies_in) {
  const Instruction *instruction = step->instruction;
  uint64_t address = lane_bits(addresses, lane);
  uint32_t asked = instruction->flags & (FLAG_SHARED | FLAG_LOCAL);
  if (is_from_host(addresses, lane)) {
    *lies_in = span_ends(instruction->name, ".global");
    return true;
  }
  *lies_in = false;
  if (!(addresses->known >> lane & 1)) {
    return asked != 0 &&
           !(pointer_in(step->machine->flow, argument(instruction, 1)).spaces & asked);
  }
  if (is_in_window(address, SHARED_WINDOW)) {
    *lies_in = asked == FLAG_SHARED && ((instruction->flags & FLAG_CLUSTER) ||
                                        address_rank((uint32_t)address) == step->warp->log->rank);
    return true;
  }
  *lies_in = asked == FLAG_LOCAL && is_in_window(address, LOCAL_WINDOW);
  return asked != 0 || is_in_window(address, LOCAL_WINDOW);
}

static void test_space(const Step *step) {
  Value room;
  const Value *addresses = read_argument(step, 1, &room);
  Value result;
  set_varied(&result);
  result.cause = own_result(step);
  FOR_EACH_BIT(lane, step->lanes) {
    bool lies_in = false;
    bool known = test_lane(step, addresses, lane, &lies_in);
    set_lane(&result, lane, lies_in, known);
  }
  write_ptx_result(step, 0, &result);
}

void run_memory(const Step *step) {
  const Instruction *instruction = step->instruction;
  Cause cause = own_result(step);
  if (instruction->op == OP_IN_SPACE) {
    test_space(step);
  } else if (instruction->op == OP_LOAD) {
    load(step);
  } else if (instruction->op == OP_STORE) {
    store(step);
  } else {
    clobber_argument(step, memory_argument(instruction), instruction->size, cause);
    forget_results(step, cause);
  }
}
