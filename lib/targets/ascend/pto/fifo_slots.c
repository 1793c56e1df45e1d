// Where the slots of each FIFO lie in the core that pops, and what else lies there.
#include "targets/ascend/pto/fifo.h"

typedef struct Ring {
  const PtoOp *opener;
  Area area;
  int64_t pitch;
  int64_t tile_bytes;    // of the largest that it pops; 0 if one's are not known
  int64_t pops;          // at most; INT32_MAX if that is not known
  const PtoOp *last_pop; // or the end of the loops round it
  Intruder intruder;
} Ring;

typedef VEC(Ring) Rings;

static bool pops_tile(const Module *module, const PtoOp *op) {
  return op->code == PTO_POP && pto_space(module, op, 0) != SPACE_GM;
}

// The addresses come last: that of the ring on the vector core, then that on the cube core.
static PtoNumber ring_address(const Module *module, const PtoOp *opener, Space space) {
  if (opener->code != PTO_OPEN_FIFO) {
    return ANY_NUMBER;
  }
  int32_t first = span_is(opener->name, "pto.initialize_l2g2l_pipe");
  int32_t operand = space == SPACE_VEC ? first : MAX(first, opener->operand_count - 1);
  return operand < opener->operand_count ? operand_number(module, opener, operand) : pto_exactly(0);
}

// There is one for each FIFO and space.
static Ring *ring_of(const Module *module, Rings *rings, const PtoOp *pop) {
  const PtoOp *opener = pto_fifo_opener(module->file, pop);
  Space space = pto_space(module, pop, 0);
  for (int32_t i = 0; i < rings->count; i++) {
    if (rings->items[i].opener == opener && rings->items[i].area.space == space) {
      return &rings->items[i];
    }
  }
  VEC_PUSH(module->arena, rings,
           (Ring){.opener = opener, .area = {.space = space, .owner = SPS_NONE}});
  return &VEC_LAST(rings);
}

static void add_pop(const Module *module, Ring *ring, const PtoOp *pop) {
  TileType type;
  pto_operand_type(module, pop, 0, &type);
  int64_t bytes = tile_bytes(&type);
  bool is_known = bytes && (ring->tile_bytes || !ring->last_pop);
  ring->tile_bytes = is_known ? MAX(ring->tile_bytes, bytes) : 0;
  ring->last_pop = pop;
  int64_t times = 1;
  for (const PtoOp *op = pop; op->code != PTO_FUNCTION; op = pto_op(module, op->parent)) {
    if (op->code == PTO_FOR || op->code == PTO_WHILE) {
      int64_t trips = op->code == PTO_FOR ? pto_count_trips(module, op) : -1;
      times = trips < 0 || trips > INT32_MAX ? INT32_MAX : MIN(times * trips, INT32_MAX);
      ring->last_pop =
          pto_op(module, pto_end(module->file, (int32_t)(op - module->file->ops.items)));
    }
  }
  ring->pops = MIN(ring->pops + times, INT32_MAX);
}

// A local FIFO fills one slot for each pop, from the first slot on.
static int64_t slots_filled(AscendChip chip, const Ring *ring) {
  int64_t slots = pto_fifo_local_slots(chip, ring->opener);
  return pto_fifo_is_local(chip, ring->opener) ? MAX(1, MIN(slots, ring->pops)) : slots;
}

static void measure(const Module *module, AscendChip chip, Ring *ring) {
  int64_t pitch = chip == ASCEND_A5 && !pto_fifo_is_local(chip, ring->opener)
                      ? ring->tile_bytes
                      : pto_integer_attribute(ring->opener, "slot_size", 0);
  PtoNumber address = ring_address(module, ring->opener, ring->area.space);
  if (ring->tile_bytes && pitch > 0 && pitch <= INT32_MAX && address.low >= 0 &&
      address.high <= UINT32_MAX) {
    ring->area.address = address;
    ring->area.size = (slots_filled(chip, ring) - 1) * pitch + ring->tile_bytes;
    ring->pitch = pitch;
  }
  if (ring->tile_bytes > pitch && slots_filled(chip, ring) > 1) {
    ring->intruder.op = ring->opener;
  }
}

// Whether they share a byte of a slot's tile, and not just one between two tiles.
static bool surely_meets(const Ring *ring, const Area *area) {
  if (!area->size || !ring->area.size || area->pitch || !pto_is_constant(area->address) ||
      !pto_is_constant(ring->area.address)) {
    return false;
  }
  int64_t offset = MAX(area->address.low - ring->area.address.low, 0) % ring->pitch;
  return offset < ring->tile_bytes || offset + area->size > ring->pitch;
}

// Through global memory, a tile whose address is not known covers its space, and so conflicts with
// the pops as it is.
static void note_user(AscendChip chip, Ring *ring, const PtoOp *user, const Area *area) {
  if (ring->intruder.is_sure || area->owner != SPS_NONE || !pto_areas_meet(area, &ring->area) ||
      (!area->size && !pto_fifo_is_local(chip, ring->opener))) {
    return;
  }
  bool is_sure = user < ring->last_pop && surely_meets(ring, area);
  if (is_sure || !ring->intruder.op) {
    ring->intruder = (Intruder){user, is_sure};
  }
}

static void find_intruder(const Module *module, const Kernel *kernel, const Rings *rings,
                          Ring *ring) {
  AscendChip chip = kernel->function->chip;
  for (int32_t i = 0; i < rings->count; i++) {
    if (&rings->items[i] != ring) {
      note_user(chip, ring, rings->items[i].opener, &rings->items[i].area);
    }
  }
  bool signals = false;
  for (const PtoOp *op = pto_op(module, kernel->first); op < pto_op(module, kernel->end); op++) {
    signals |= op->code == PTO_PUSH || op->code == PTO_CALL || pto_is_crossing(op);
    for (int32_t at = 0; pto_runs_on_pipe(op) && at < op->operand_count; at++) {
      Areas areas = operand_areas(module, op, at);
      for (int32_t i = 0; i < areas.count && !pto_ignores(module, chip, op, at); i++) {
        note_user(chip, ring, op, &areas.items[i]);
      }
    }
  }
  ring->intruder.is_sure &= !signals; // the other core may be waiting for one before it pushes
}

bool pto_place_rings(Module *module, const Kernel *kernel) {
  AscendChip chip = kernel->function->chip;
  Rings rings = {0};
  for (const PtoOp *op = pto_op(module, kernel->first); op < pto_op(module, kernel->end); op++) {
    if (pops_tile(module, op)) {
      add_pop(module, ring_of(module, &rings, op), op);
    }
  }
  for (int32_t i = 0; i < rings.count; i++) {
    measure(module, chip, &rings.items[i]);
  }
  for (int32_t i = 0; i < rings.count; i++) {
    find_intruder(module, kernel, &rings, &rings.items[i]);
  }
  bool has_changed = false;
  for (int32_t index = kernel->first; rings.count && index < kernel->end; index++) {
    const PtoOp *op = pto_op(module, index);
    if (!pops_tile(module, op)) {
      continue;
    }
    const Ring *ring = ring_of(module, &rings, op);
    int32_t tile = pto_operand(module->file, op, 0);
    if (pto_fifo_is_local(chip, ring->opener)) {
      module->traits[tile] |= IS_LENT;
      module->intruders[index] = ring->intruder;
    } else if (ring->intruder.op || !ring->area.size) {
      module->rings[tile] = pto_joined(module, module->rings[tile], (Areas){&ring->area, 1});
      has_changed = true;
    }
  }
  return has_changed;
}
