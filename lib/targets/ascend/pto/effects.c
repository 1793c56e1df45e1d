// What an operation does on the machine: its pipes, what it writes, and the ids that it hides.
#include "targets/ascend/pto/lower.h"
#include "targets/ascend/pto/operations.h"

static bool is_tile(const Module *module, const PtoOp *op, int32_t operand) {
  Areas areas = operand_areas(module, op, operand);
  return areas.count && areas.items[0].space != SPACE_GM;
}

static int32_t count_tiles(const Module *module, const PtoOp *op, int32_t first, int32_t end) {
  int32_t count = 0;
  for (int32_t i = first; i < end; i++) {
    count += is_tile(module, op, i);
  }
  return count;
}

static Space space_of(const Module *module, const PtoOp *op, int32_t operand) {
  bool is_known = operand < op->operand_count && operand_areas(module, op, operand).count;
  return is_known ? operand_areas(module, op, operand).items[0].space : SPACE_GM;
}

static Span last_element(const PtoOp *op) {
  TileType type;
  read_tile_type(last_pto_type(op->text), &type);
  return type.element;
}

static AscendPipe copy_pipe(const PtoOp *op, Space from, Space to) {
  bool is_move = op->spec->route == AS_MOVE;
  if (from == SPACE_MAT && to == SPACE_SCALING && is_move) {
    return span_find(last_element(op), "f8E8M0") ? PIPE_MTE1 : PIPE_FIX;
  }
  if (from == SPACE_MAT && to != SPACE_VEC && to != SPACE_MAT && to != SPACE_ACC) {
    return PIPE_MTE1;
  }
  bool leaves_acc = from == SPACE_ACC && (to == SPACE_MAT || to == SPACE_VEC);
  return leaves_acc || (!is_move && from == SPACE_VEC && to == SPACE_MAT) ? PIPE_FIX : PIPE_V;
}

static AscendPipe insert_pipe(AscendChip chip, Space from, Space to) {
  if (from == SPACE_VEC && to == SPACE_VEC) {
    return PIPE_V;
  }
  return chip == ASCEND_A5 && from == SPACE_VEC && to == SPACE_MAT ? PIPE_MTE3 : PIPE_FIX;
}

static Phases on(AscendPipe pipe) { return (Phases){{pipe}, 1}; }
static Phases on_both(AscendPipe a, AscendPipe b) { return (Phases){{a, b}, 2}; }

static bool knows_memory(const Module *module, const PtoOp *op) {
  int32_t known = 0;
  for (int32_t i = 0; i < op->operand_count; i++) {
    known += operand_areas(module, op, i).count > 0;
  }
  return known >= MAX(op->memory_types, op->code != PTO_FREE);
}

Phases pto_phases(const Module *module, AscendChip chip, const PtoOp *op) {
  if (!knows_memory(module, op)) {
    return (Phases){.count = 0};
  }
  Space from = space_of(module, op, 0);
  Space to = space_of(module, op, op->in_count);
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
    return on(copy_pipe(op, from, to));
  case AS_INSERT:
    return on(insert_pipe(chip, from, to));
  case AS_FILL:
    return on(from == SPACE_MAT ? PIPE_MTE1 : PIPE_V);
  case AS_POP:
    return on(is_a3 ? PIPE_MTE2 : PIPE_S);
  case AS_GATHER: // the form that compares has two results
    return is_a3 && op->operand_count - op->in_count > 1 ? on_both(PIPE_V, PIPE_S) : on(PIPE_V);
  case AS_SCATTER: // the form with indices has two inputs
    return is_a3 && op->in_count > 1 ? on_both(PIPE_V, PIPE_S) : on(PIPE_V);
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
  return on(PIPE_V);
}

// A transfer loads on MTE2 into its tiles, and stores from them on MTE3.
static bool is_destination(const PtoOp *op, int32_t operand) {
  return (operand == 0) != (op->spec->route == AS_SEND);
}

bool pto_touches(const Module *module, const PtoOp *op, AscendPipe pipe, int32_t operand) {
  return op->code != PTO_TRANSFER || is_tile(module, op, operand) ||
         pipe == (is_destination(op, operand) ? PIPE_MTE3 : PIPE_MTE2);
}

static bool is_scratch(const Module *module, const PtoOp *op, int32_t operand) {
  // The tmov that rearranges scales has a scratch tile, and works in its source too.
  if (op->spec->route == AS_MOVE) {
    return op->in_count > 1 && space_of(module, op, 1) == SPACE_VEC;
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

bool pto_writes(const Module *module, const PtoOp *op, AscendPipe pipe, int32_t operand) {
  if (op->code == PTO_TRANSFER) {
    return is_tile(module, op, operand) == (pipe != PIPE_MTE3);
  }
  if (op->code != PTO_DATA) {
    return op->code == PTO_POP || op->code == PTO_STORE_SCALAR;
  }
  // Two pipes that read one accumulator at once have faulted on the device.
  return operand >= op->in_count || is_scratch(module, op, operand) ||
         (pipe == PIPE_M && space_of(module, op, operand) == SPACE_ACC);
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
  if ((hides & HIDES_FOR_INTEGERS) && span_find(last_element(op), "f")) {
    hides = 0;
  }
  if (chip == ASCEND_A5) {
    hides &= hides & HIDES_ON_A5_TOO ? HIDES_V_S | HIDES_MTE2_S : 0;
  }
  unsigned ids = 1;
  if (op->code == PTO_TRANSFER) {
    hides = HIDES_MTE2_MTE3 | (op->spec->route == AS_REDUCE ? HIDES_MTE2_V | HIDES_MTE3_V : 0);
    ids = (1U << MIN(count_tiles(module, op, 0, op->operand_count), 3)) - 1;
  }
  for (size_t pair = 0; hides && pair < COUNT_OF(PAIRS); pair++) {
    hide(&use, PAIRS[pair][0], PAIRS[pair][1], (hides >> pair) & 1U ? ids : 0);
  }
  return use;
}
