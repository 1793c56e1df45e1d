// A compare-and-swap that expects the last value seen needs no other thread's help. One that
// expects anything else, as a lock does, is a wait.
#include "targets/nvidia/ptx/loop.h"

static bool is_swap(const Instruction *instruction) {
  return is_atomic(instruction) && span_find(instruction->name, ".cas");
}

// Calls, as under -G, pass their values on in bytes.
static bool only_copies(const Instruction *instruction) {
  Op op = instruction->op;
  return op == OP_MOV || op == OP_PACK || op == OP_UNPACK || op == OP_SELP ||
         (op == OP_OPAQUE && span_starts(instruction->name, "mov."));
}

// The one instruction of the loop of whose result the operand is a copy, or NULL.
static const Instruction *origin_of(Loop *loop, const Operand *operand) {
  NodeSet *reached = &loop->reached;
  const Instruction *origin = NULL;
  clear_nodes(reached);
  add_definitions(loop, reached, operand);
  for (int32_t next = 0; next < reached->members.count; next++) {
    const Instruction *writer = &loop->code[reached->members.items[next]];
    if (!only_copies(writer)) {
      if (origin) {
        return NULL;
      }
      origin = writer;
      continue;
    }
    for (int i = writer->result_count; i < operand_count(writer) - (writer->op == OP_SELP); i++) {
      if (writer->operands[i].kind != OPERAND_REGISTER) {
        return NULL;
      }
      add_definitions(loop, reached, &writer->operands[i]);
    }
  }
  return origin;
}

bool tests_retried_swap(Loop *loop, const Instruction *comparison) {
  const Instruction *origins[] = {origin_of(loop, argument(comparison, 1)),
                                  origin_of(loop, argument(comparison, 2))};
  bool is_second = origins[1] && is_swap(origins[1]);
  const Instruction *swap = origins[is_second];
  const Instruction *seen = origins[!is_second];
  return swap && seen && is_swap(swap) && origin_of(loop, argument(swap, 2)) == seen &&
         (seen == swap ||
          (reads_memory(loop, seen) && is_same_register(argument(swap, 1), argument(seen, 1))));
}
