#include "targets/ascend/pto/fifo.h"

int32_t pto_fifo_value(const PtoFile *file, const PtoOp *op) {
  return pto_operand(file, op, op->code == PTO_FREE ? op->operand_count - 1 : 1);
}

const PtoOp *pto_fifo_opener(const PtoFile *file, const PtoOp *op) {
  return &file->ops.items[file->values.items[pto_fifo_value(file, op)].op];
}

// On A5 ptoas gives a two-way FIFO the local form, whichever operation opens it.
bool pto_fifo_is_local(AscendChip chip, const PtoOp *opener) {
  return chip == ASCEND_A5 && (span_is(opener->name, "pto.initialize_l2l_pipe") ||
                               pto_integer_attribute(opener, "dir_mask", 0) == BOTH_WAYS);
}

int64_t pto_fifo_local_slots(AscendChip chip, const PtoOp *opener) {
  int64_t slots = pto_integer_attribute(opener, "slot_num", 1);
  if (!pto_fifo_is_local(chip, opener)) {
    slots = pto_integer_attribute(opener, "local_slot_num", slots);
  }
  return MAX(1, MIN(slots, INT32_MAX));
}

AscendPipe pto_fifo_pipe(AscendChip chip, const PtoOp *opener, bool on_cube, FifoMove move) {
  if (move <= SEND_TILE) {
    return on_cube ? PIPE_FIX : PIPE_MTE3;
  }
  if (pto_fifo_is_local(chip, opener) || (chip == ASCEND_A5 && on_cube && move == SEND_CREDIT)) {
    return on_cube ? PIPE_MTE1 : PIPE_V;
  }
  return PIPE_MTE2;
}

bool pto_share_fifo(const PtoFile *file, const PtoOp *a, const PtoOp *b) {
  return pto_fifo_value(file, a) == pto_fifo_value(file, b) &&
         (a->core == b->core || a->core == ANY_CORE || b->core == ANY_CORE);
}

// Slots in global memory --------------------------------------------------------------------------

// Marks the operation's tensors, or asks whether any is marked.
static bool visit_tensors(const Module *module, const PtoOp *op, bool *marks, bool sets) {
  bool found = false;
  for (int32_t operand = 0; operand < op->operand_count; operand++) {
    Areas areas = operand_areas(module, op, operand);
    for (int32_t i = 0; i < areas.count; i++) {
      int32_t tensor = pto_tensor_at(module, &areas.items[i]);
      if (tensor != SPS_NONE) {
        marks[tensor] |= sets;
        found |= marks[tensor];
      }
    }
  }
  return found;
}

const PtoOp *pto_find_slot_user(const Module *module) {
  const PtoFile *file = module->file;
  const PtoOp *end = file->ops.items + file->ops.count;
  bool *holds_slots = ZERO_ARRAY(module->arena, bool, file->values.count);
  for (const PtoOp *op = file->ops.items; op < end; op++) {
    if (op->code == PTO_OPEN_FIFO) {
      visit_tensors(module, op, holds_slots, true);
    }
  }
  for (const PtoOp *op = file->ops.items; op < end; op++) {
    if (pto_runs_on_pipe(op) && visit_tensors(module, op, holds_slots, false)) {
      return op;
    }
  }
  return NULL;
}

// Which tile a free hands back --------------------------------------------------------------------

// It is the oldest. That is one pop's if each region frees all that it pops, with no pop or free
// of another region in between; otherwise it may be any.
static void match_frees_of(Module *module, const Kernel *kernel, const PtoOp *first) {
  IntVec pops = {0};
  IntVec frees = {0};
  bool is_exact = true;
  for (int32_t index = kernel->first; index < kernel->end; index++) {
    const PtoOp *op = pto_op(module, index);
    if ((op->code == PTO_POP || op->code == PTO_FREE) && pto_share_fifo(module->file, first, op)) {
      is_exact &= pops.items && frees.count < pops.count
                      ? pto_op(module, pops.items[frees.count])->parent == op->parent
                      : op->code == PTO_POP;
      VEC_PUSH(module->arena, op->code == PTO_POP ? &pops : &frees, index);
    }
  }
  is_exact &= pops.count == frees.count;
  for (int32_t i = 0; i < frees.count; i++) {
    module->overwrites[frees.items[i]] = is_exact ? (IntVec){pops.items + i, 1, 1} : pops;
  }
}

void pto_match_frees(Module *module, const Kernel *kernel) {
  Table matched = {.arena = module->arena};
  for (const PtoOp *op = pto_op(module, kernel->first); op < pto_op(module, kernel->end); op++) {
    if (op->code != PTO_FREE ||
        !pto_fifo_is_local(kernel->function->chip, pto_fifo_opener(module->file, op))) {
      continue;
    }
    int32_t key[] = {pto_fifo_value(module->file, op), op->core};
    if (table_get(&matched, KEY_OF(key)) == SPS_NONE) {
      *table_slot(&matched, KEY_OF(key)) = 1;
      match_frees_of(module, kernel, op);
    }
  }
}
