// Shared memory, where it steers control. A byte is known to a load only if barriers order the
// store before the load, and the load before the next different store. Then every schedule reads
// the same value.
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
    if (!ordered && cell->was_read && !is_racy(machine->watch, address)) {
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
  if (!cell || !machine->order) {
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
    *cause = cell->written_at != 0 ? cell->cause : (Cause){CAUSE_RESULT, step->pc, 0};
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

void clobber_all_shared(const Step *step, Cause cause) {
  for (int32_t rank = 0; rank < step->machine->rank_count; rank++) {
    clobber_shared(step, shared_address(rank, 0), SHARED_BYTES, cause);
  }
}

// A generic address that is not known is taken to be outside shared memory.
void clobber_argument(const Step *step, int index, uint32_t size, Cause cause) {
  if (!step->machine->order) {
    return;
  }
  Value room;
  const Value *addresses = read_argument(step, index, &room);
  if ((step->lanes & ~addresses->known) && (step->instruction->flags & FLAG_SHARED)) {
    clobber_all_shared(step, addresses->cause);
  }
  FOR_EACH_BIT(lane, step->lanes & addresses->known) {
    uint32_t address = 0;
    if (to_shared(step->instruction, lane_bits(addresses, lane), &address)) {
      clobber_shared(step, address, size, cause);
    }
  }
}

static uint32_t element_bytes(const Instruction *instruction) {
  return MAX(instruction->types[0].bits / 8U, 1U);
}

static void store(const Step *step) {
  const Instruction *instruction = step->instruction;
  uint32_t width = element_bytes(instruction);
  Value rooms[2];
  const Value *addresses = read_argument(step, 0, &rooms[0]);
  if (step->lanes & ~addresses->known) {
    clobber_argument(step, 0, instruction->size, addresses->cause);
    return;
  }
  for (int index = 0; index < argument_size(instruction, 1); index++) {
    const Value *data = read_ptx_operand(step, argument(instruction, 1) + index, &rooms[1]);
    FOR_EACH_BIT(lane, step->lanes) {
      uint32_t address = 0;
      bool is_shared = to_shared(instruction, lane_bits(addresses, lane), &address);
      for (uint32_t i = 0; is_shared && i < width; i++) {
        store_byte(step, address + (index * width) + i, (uint8_t)(lane_bits(data, lane) >> (8 * i)),
                   (data->known >> lane & 1) ? NULL : &data->cause);
      }
    }
  }
}

static void load_lane(const Step *step, uint64_t generic, uint32_t lane, Value *loaded) {
  const Instruction *instruction = step->instruction;
  uint32_t address = 0;
  uint64_t bits = 0;
  bool known = to_shared(instruction, generic, &address);
  for (uint32_t i = 0; known && i < element_bytes(instruction); i++) {
    uint8_t byte = 0;
    known = load_byte(step, address + i, &byte, &loaded->cause);
    bits |= (uint64_t)byte << (8 * i);
  }
  set_lane(loaded, lane, known ? extend(bits, instruction->types[0]) : ++step->machine->names_made,
           known);
}

static void load(const Step *step) {
  const Instruction *instruction = step->instruction;
  Value room;
  Value addresses = *read_argument(step, 1, &room);
  if (step->lanes & ~addresses.known) {
    bool is_shared = instruction->flags & FLAG_SHARED;
    forget_results(step, is_shared ? addresses.cause : (Cause){CAUSE_RESULT, step->pc, 0});
    return;
  }
  for (int index = 0; index < instruction->result_count; index++) {
    Value loaded;
    set_varied(&loaded);
    loaded.cause = (Cause){CAUSE_RESULT, step->pc, 0};
    FOR_EACH_BIT(lane, step->lanes) {
      uint64_t address = lane_bits(&addresses, lane) + (index * element_bytes(instruction));
      load_lane(step, address, lane, &loaded);
    }
    write_ptx_result(step, index, &loaded);
  }
}

void run_memory(const Step *step) {
  const Instruction *instruction = step->instruction;
  Cause cause = {CAUSE_RESULT, step->pc, 0};
  if (instruction->op == OP_LOAD) {
    load(step);
  } else if (instruction->op == OP_CLOBBER) {
    clobber_argument(step, !is_address(instruction, 0), instruction->size, cause);
    forget_results(step, cause);
  } else if (step->machine->order) {
    store(step);
  }
}
