// Sums modulo a power of 2. A compiler that unrolls a loop makes its count a multiple of the step
// by taking off the remainder, in many ways; expanded into terms, they all cancel.
#include "targets/nvidia/ptx/facts.h"

enum { MAX_EXPANSIONS = 64 };

static void add_term(Residue *residue, const void *value, uint64_t factor) {
  int index = 0;
  while (index < residue->count && residue->terms[index].value != value) {
    index++;
  }
  if (index == MAX_RESIDUE_TERMS) {
    residue->is_lost = true;
    return;
  }
  residue->count += index == residue->count;
  residue->terms[index].value = value;
  residue->terms[index].factor += factor;
}

static uint64_t modulus_mask(const Residue *residue) { return (1ULL << residue->bits) - 1; }

static bool add_bounded(Residue *residue, Bounds bounds, uint64_t factor) {
  residue->constant += is_constant(bounds) ? factor * (uint64_t)bounds.least : 0;
  return is_constant(bounds) || bounds.zeros >= residue->bits;
}

// NOLINTBEGIN(misc-no-recursion): at most MAX_EXPANSIONS deep
// False if the instruction is no sum of its operands.
static bool expand(Facts *facts, Residue *residue, const Instruction *writer, uint64_t factor) {
  Op op = writer->op;
  const Operand *sources = &writer->operands[1];
  if (op == OP_AND) {
    Bounds mask = bounds_of(facts, writer, &sources[1]);
    if (!is_constant(mask) || (~(uint64_t)mask.least & modulus_mask(residue)) != 0) {
      return false;
    }
  } else if (op == OP_ADD || op == OP_SUB) {
    add_operand_residue(facts, residue, writer, &sources[1], op == OP_ADD ? factor : -factor);
  } else if (op == OP_NEG || op == OP_NOT) {
    factor = -factor;
    residue->constant += op == OP_NOT ? factor : 0;
  } else if (op != OP_MOV && op != OP_CVT) {
    return false;
  }
  add_operand_residue(facts, residue, writer, sources, factor);
  return true;
}

void add_result_residue(Facts *facts, Residue *residue, const Instruction *writer,
                        uint64_t factor) {
  if (!add_bounded(residue, bounds_of_result(facts, writer), factor) &&
      (++residue->expansions > MAX_EXPANSIONS || !expand(facts, residue, writer, factor))) {
    add_term(residue, writer, factor);
  }
}

void add_operand_residue(Facts *facts, Residue *residue, const Instruction *reader,
                         const Operand *operand, uint64_t factor) {
  if (add_bounded(residue, bounds_of(facts, reader, operand), factor)) {
    return;
  }
  const Instruction *writer = reaching_writer(facts->flow, reader, operand, NULL);
  if (writer && writer->result_count == 1) {
    add_result_residue(facts, residue, writer, factor);
  } else if (operand->kind == OPERAND_REGISTER) {
    add_term(residue, &facts->flow->definitions.starts[operand->index], factor);
  } else {
    residue->is_lost = true;
  }
}
// NOLINTEND(misc-no-recursion)

bool is_zero_residue(const Residue *residue) {
  uint64_t all = residue->constant;
  for (int index = 0; index < residue->count; index++) {
    all |= residue->terms[index].factor;
  }
  return !residue->is_lost && (all & modulus_mask(residue)) == 0;
}
