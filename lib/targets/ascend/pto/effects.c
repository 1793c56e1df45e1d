// What an operation does on the machine: its pipes, what it writes, and the ids that it hides.
#include "targets/ascend/pto/fifo.h"
#include "targets/ascend/pto/lower.h"
#include "targets/ascend/pto/operations.h"

static bool is_tile(const Module *module, const PtoOp *op, int32_t operand) {
  return pto_space(module, op, operand) != SPACE_GM;
}

static int32_t count_tiles(const Module *module, const PtoOp *op, int32_t first, int32_t end) {
  int32_t count = 0;
  for (int32_t i = first; i < end; i++) {
    count += is_tile(module, op, i);
  }
  return count;
}

static Span last_element(const PtoOp *op) {
  TileType type;
  read_tile_type(last_pto_type(op->text), &type);
  return type.element;
}

static const Phases UNKNOWN_PIPES = {.count = 0};

static Phases on(AscendPipe pipe) { return (Phases){{pipe}, 1}; }
static Phases on_both(AscendPipe a, AscendPipe b) { return (Phases){{a, b}, 2}; }
static Phases on_vector(bool with_scalar) {
  return with_scalar ? on_both(PIPE_V, PIPE_S) : on(PIPE_V);
}

static bool has_integers(const PtoOp *op) { return !span_find(last_element(op), "f"); }

// The pipe is that of the instruction which the library picks for the two spaces. Its own list in
// common/event.hpp has FIX from vec to mat, but the instruction is that of a tinsert, on MTE3.
static Phases copy_phases(AscendChip chip, const PtoOp *op, Space from, Space to) {
  if (from == SPACE_VEC && to == SPACE_VEC) {
    return on(PIPE_V);
  }
  if (from == SPACE_VEC && to == SPACE_MAT && chip == ASCEND_A5) {
    return on(PIPE_MTE3);
  }
  if (from == SPACE_ACC && (to == SPACE_MAT || (to == SPACE_VEC && chip == ASCEND_A5))) {
    return on(PIPE_FIX);
  }
  if (from != SPACE_MAT || op->spec->route == AS_INSERT) {
    return UNKNOWN_PIPES;
  }
  if (to == SPACE_SCALING) {
    bool is_for_matmul = op->spec->route == AS_EXTRACT || span_find(last_element(op), "f8E8M0");
    return on(is_for_matmul ? PIPE_MTE1 : PIPE_FIX);
  }
  return to == SPACE_LEFT || to == SPACE_RIGHT || to == SPACE_BIAS ? on(PIPE_MTE1) : UNKNOWN_PIPES;
}

// A free of a tile does nothing unless the FIFO is local; there it goes with its pops.
static Phases fifo_phases(const Module *module, AscendChip chip, const PtoOp *op) {
  const PtoOp *opener = pto_fifo_opener(module->file, op);
  const PtoOp *holder = op;
  FifoMove move = op->code == PTO_PUSH ? SEND_TILE : AWAIT_TILE;
  if (chip == ASCEND_A5 && opener->code != PTO_OPEN_FIFO && op->code != PTO_PUSH) {
    return UNKNOWN_PIPES;
  }
  if (op->code == PTO_FREE) {
    IntVec pops = pto_slots_taken(module, op);
    if (!pops.count && (op->operand_count == 1 || is_tile(module, op, 0))) {
      return on(PIPE_S);
    }
    holder = pops.count ? pto_op(module, pops.items[0]) : op;
    move = SEND_CREDIT;
  }
  Space space = pto_space(module, holder, 0);
  if (space == SPACE_GM && op->core == ANY_CORE) {
    return UNKNOWN_PIPES;
  }
  bool on_cube = space == SPACE_GM ? op->core == CUBE_CORE : space != SPACE_VEC;
  return on(pto_fifo_pipe(chip, opener, on_cube, move));
}

typedef enum Side { ROWS, COLUMNS } Side;

// From the tile's type, or else from the last operands of its alloc_tile.
static PtoNumber valid_size(const Module *module, const PtoOp *op, int32_t operand, Side side) {
  int32_t tile = pto_operand(module->file, op, operand);
  const PtoOp *source = pto_op(module, module->file->values.items[tile].op);
  if (source->code == PTO_ALLOCATE && !(module->traits[tile] & IS_RESHAPED) &&
      pto_attribute(source, side == ROWS ? "valid_row" : "valid_col").length) {
    int32_t at =
        source->operand_count - 1 - (side == ROWS && pto_attribute(source, "valid_col").length);
    return at >= 0 ? operand_number(module, source, at) : ANY_NUMBER;
  }
  TileType type;
  bool is_given = pto_operand_type(module, op, operand, &type) && type.valid[side];
  return is_given ? pto_exactly(type.valid[side]) : ANY_NUMBER;
}

// The vendor's manual for Mmad asks for a barrier on M only after a product of fewer fractals.
static bool is_large_product(const Module *module, const PtoOp *op) {
  enum { FRACTAL_SIDE = 16, FEWEST_FRACTALS = 10 };
  int64_t fractals[2] = {0, 0};
  for (int32_t i = 0; i < op->in_count; i++) {
    Space space = pto_space(module, op, i);
    if (space == SPACE_LEFT || space == SPACE_RIGHT) {
      Side side = space == SPACE_LEFT ? ROWS : COLUMNS;
      int64_t least = MAX(valid_size(module, op, i, side).low, 0);
      fractals[side] = MIN(least / FRACTAL_SIDE, FEWEST_FRACTALS);
    }
  }
  return fractals[ROWS] * fractals[COLUMNS] >= FEWEST_FRACTALS &&
         !span_starts(op->name, "pto.tgemv");
}

bool pto_products_keep_order(const Module *module, const Kernel *kernel) {
  const PtoOp *op = pto_op(module, kernel->first);
  while (op < pto_op(module, kernel->end) &&
         (op->code != PTO_DATA || op->spec->route != ON_M || is_large_product(module, op))) {
    op++;
  }
  return op == pto_op(module, kernel->end);
}

// Otherwise S copies the second tile, and signals no pipe afterwards.
static bool first_ends_on_a_block(const Module *module, const PtoOp *op) {
  TileType type;
  if (!pto_operand_type(module, op, 0, &type)) {
    return false;
  }
  PtoNumber bytes =
      pto_product(valid_size(module, op, 0, COLUMNS), pto_exactly(element_bytes(type.element)));
  return bytes.low >= 0 && bytes.low % BLOCK_BYTES == 0 && bytes.stride % BLOCK_BYTES == 0;
}

static bool knows_memory(const Module *module, const PtoOp *op) {
  int32_t known = 0;
  for (int32_t i = 0; i < op->operand_count; i++) {
    known += operand_areas(module, op, i).count > 0;
  }
  return known >= MAX(op->memory_types, op->code != PTO_FREE);
}

Phases pto_phases(const Module *module, AscendChip chip, const PtoOp *op) {
  if (!knows_memory(module, op)) {
    return UNKNOWN_PIPES;
  }
  Space from = pto_space(module, op, 0);
  Space to = pto_space(module, op, op->in_count);
  bool is_a3 = chip == ASCEND_A3;
  switch ((PtoRoute)op->spec->route) {
  case ON_V:
    break;
  case ON_S:
    return on(PIPE_S);
  case ON_M:
    return on(PIPE_M);
  case ON_MTE2:
    return on(PIPE_MTE2);
  case AS_STORE:
    return on(from == SPACE_ACC ? PIPE_FIX : PIPE_MTE3);
  case AS_MOVE:
  case AS_EXTRACT:
  case AS_INSERT:
    return copy_phases(chip, op, from, to);
  case AS_FILL:
    if (to == SPACE_MAT) {
      return on(PIPE_MTE2);
    }
    break;
  case AS_FIFO:
    return fifo_phases(module, chip, op);
  case AS_IOTA: // the form with a scratch tile is made of vector instructions
    return on(count_tiles(module, op, 0, op->in_count) ? PIPE_V : PIPE_S);
  case AS_CONCAT:
    return on_vector(is_a3 && !first_ends_on_a_block(module, op));
  case AS_QUOTIENT: // on A5, S divides narrow integers and signals no pipe afterwards
    return on_vector(!is_a3 && has_integers(op) && !span_ends(last_element(op), "64"));
  case AS_SCALAR_FIRST:
    return on_vector(is_a3);
  case AS_GATHER: // the form that compares has two results
    return on_vector(is_a3 && op->operand_count - op->in_count > 1);
  case AS_SCATTER: // the form with indices has two inputs
    return on_vector(is_a3 && op->in_count > 1);
  case AS_MEMORY_GATHER:
    return on_both(PIPE_S, is_a3 || to == SPACE_MAT ? PIPE_MTE2 : PIPE_V);
  case AS_MEMORY_SCATTER:
    return on_both(PIPE_S, is_a3 ? PIPE_MTE3 : PIPE_V);
  case AS_FETCH:
  case AS_SEND:
    return on_both(PIPE_MTE2, PIPE_MTE3);
  case AS_REDUCE:
    return (Phases){{PIPE_MTE2, PIPE_V, PIPE_MTE3}, 3};
  }
  return to == SPACE_VEC || to == SPACE_GM ? on(PIPE_V) : UNKNOWN_PIPES;
}

Phases pto_phases_or_fence(const Module *module, AscendChip chip, const PtoOp *op) {
  Phases phases = pto_runs_on_pipe(op) ? pto_phases(module, chip, op) : UNKNOWN_PIPES;
  return phases.count ? phases : on(PIPE_ALL);
}

// A transfer loads on MTE2 into its tiles, and stores from them on MTE3.
static bool is_destination(const PtoOp *op, int32_t operand) {
  return (operand == 0) != (op->spec->route == AS_SEND);
}

static bool is_scratch(const Module *module, const PtoOp *op, int32_t operand) {
  // The tmov that rearranges scales has a scratch tile, and works in its source too.
  if (op->spec->route == AS_MOVE) {
    return op->in_count > 1 && pto_space(module, op, 1) == SPACE_VEC;
  }
  if (!op->spec->scratch || !is_tile(module, op, operand)) {
    return false;
  }
  int32_t place = count_tiles(module, op, 0, operand + 1);
  if (op->spec->scratch == LAST_TILE) {
    return place > 1 && place == count_tiles(module, op, 0, op->in_count);
  }
  // A gather that compares has its scratch tile where another has its indices.
  return place >= op->spec->scratch ||
         (op->spec->route == AS_GATHER && op->operand_count - op->in_count > 1 && place > 1);
}

bool pto_ignores(const Module *module, AscendChip chip, const PtoOp *op, int32_t operand) {
  if (chip != ASCEND_A5 || op->code != PTO_DATA || op->spec->uses_scratch_on_a5) {
    return false;
  }
  if (operand >= op->in_count) { // only a tquant has its scratch tile among the results
    return operand > op->in_count && span_is(op->name, "pto.tquant");
  }
  return op->spec->scratch && is_scratch(module, op, operand) &&
         !count_tiles(module, op, operand + 1, op->in_count);
}

bool pto_touches(const Module *module, AscendChip chip, const PtoOp *op, AscendPipe pipe,
                 int32_t operand) {
  if (op->code == PTO_TRANSFER) {
    return is_tile(module, op, operand) ||
           pipe == (is_destination(op, operand) ? PIPE_MTE3 : PIPE_MTE2);
  }
  if (op->code == PTO_FREE && is_tile(module, op, operand)) {
    return pipe != PIPE_S;
  }
  if (pipe == PIPE_S && op->spec->route == AS_SCALAR_FIRST && op->spec->scratch) {
    return operand < op->in_count && is_scratch(module, op, operand);
  }
  return !pto_ignores(module, chip, op, operand);
}

bool pto_uses_fixed_scratch(const Module *module, AscendChip chip, const PtoOp *op) {
  bool has_its_own =
      op->spec->scratch && count_tiles(module, op, 0, op->in_count) >= op->spec->scratch;
  return chip == ASCEND_A3 && op->spec->has_fixed_scratch && !has_its_own &&
         span_find(op->text, "col_major");
}

static bool is_lent(const Module *module, const PtoOp *op, int32_t operand) {
  Areas areas = operand_areas(module, op, operand);
  bool found = false;
  for (int32_t i = 0; i < areas.count; i++) {
    found |= areas.items[i].owner != SPS_NONE && (module->traits[areas.items[i].owner] & IS_LENT);
  }
  return found;
}

bool pto_writes(const Module *module, const PtoOp *op, AscendPipe pipe, int32_t operand) {
  // The pop and the free of a lent tile are a wait and a set, which need no barrier on their own
  // pipe. MTE1 would ask for one after a write, so there they read, and the other pipes write.
  if (pto_space(module, op, operand) == SPACE_MAT && is_lent(module, op, operand)) {
    return pipe != PIPE_MTE1;
  }
  if (op->code == PTO_TRANSFER) {
    return is_tile(module, op, operand) == (pipe != PIPE_MTE3);
  }
  if (op->code != PTO_DATA) {
    return op->code == PTO_POP || op->code == PTO_FREE || op->code == PTO_STORE_SCALAR;
  }
  // Two pipes that read one accumulator at once have faulted on the device.
  return operand >= op->in_count || is_scratch(module, op, operand) ||
         (pipe == PIPE_M && pto_space(module, op, operand) == SPACE_ACC);
}

bool pto_may_write(const Module *module, AscendChip chip, const PtoOp *op, int32_t operand) {
  Phases phases = pto_phases_or_fence(module, chip, op);
  bool found = phases.pipes[0] == PIPE_ALL;
  for (int32_t i = 0; i < MIN(phases.count, MAX_PHASES) && !found; i++) {
    found = pto_touches(module, chip, op, phases.pipes[i], operand) &&
            pto_writes(module, op, phases.pipes[i], operand);
  }
  return found;
}

static void hide(IdUse *use, AscendPipe a, AscendPipe b, unsigned ids) {
  use->masks[a][b] = use->masks[b][a] = (uint8_t)ids;
}

IdUse pto_hidden_ids(const Module *module, AscendChip chip, const PtoOp *op, Phases phases) {
  static const AscendPipe PAIRS[][2] = {{PIPE_V, PIPE_S},    {PIPE_MTE2, PIPE_S},
                                        {PIPE_MTE3, PIPE_S}, {PIPE_MTE3, PIPE_V},
                                        {PIPE_MTE2, PIPE_V}, {PIPE_MTE2, PIPE_MTE3}};
  IdUse use = {0};
  unsigned hides = phases.count == 1 && phases.pipes[0] != PIPE_V ? 0 : op->spec->hides;
  if ((hides & HIDES_FOR_INTEGERS) && !has_integers(op)) {
    hides = 0;
  }
  if (chip == ASCEND_A5) {
    hides &= hides & HIDES_ON_A5_TOO ? HIDES_V_S | HIDES_MTE2_S : 0;
  }
  unsigned ids = 1;
  if (op->code == PTO_TRANSFER) {
    hides = HIDES_MTE2_MTE3 | (op->spec->route == AS_REDUCE ? HIDES_MTE2_V | HIDES_MTE3_V : 0);
    ids = (1U << MIN(count_tiles(module, op, 0, op->operand_count), MAX_HIDDEN_IDS)) - 1;
  }
  for (size_t pair = 0; hides && pair < COUNT_OF(PAIRS); pair++) {
    hide(&use, PAIRS[pair][0], PAIRS[pair][1], (hides >> pair) & 1U ? ids : 0);
  }
  return use;
}
