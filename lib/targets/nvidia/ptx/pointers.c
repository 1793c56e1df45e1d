// Which registers may point into shared memory or the stack, whatever path is taken. This bounds
// the harm of a store whose address is not known, or that an unknown branch skips.
#include "targets/nvidia/ptx/flow.h"

enum { MAX_PASSES = 32, NEAR_SPACES = FLAG_SHARED | FLAG_LOCAL };

typedef struct Finder {
  Pointer *pointers;
  uint32_t escaped; // the spaces of the pointers that have gone into memory
  bool changed;
} Finder;

static Pointer read_pointer(const Pointer *pointers, const Operand *operand) {
  if (operand->kind == OPERAND_REGISTER) {
    Pointer pointer = pointers[operand->index];
    pointer.offset += (uint32_t)operand->value;
    return pointer;
  }
  if (operand->kind == OPERAND_NUMBER && is_in_window((uint64_t)operand->value, LOCAL_WINDOW)) {
    return (Pointer){FLAG_LOCAL, false, (uint32_t)operand->value};
  }
  return (Pointer){0};
}

static uint32_t spaces_of_data(const Finder *finder, const Instruction *instruction) {
  uint32_t spaces = 0;
  for (int index = instruction->result_count > 0; index < instruction->argument_count; index++) {
    for (int i = 0; !is_address(instruction, index) && i < argument_size(instruction, index); i++) {
      spaces |= read_pointer(finder->pointers, argument(instruction, index) + i).spaces;
    }
  }
  return spaces;
}

static Pointer compute_pointer(const Finder *finder, const Instruction *instruction) {
  Op op = instruction->op;
  if (op == OP_CVTA) {
    return (Pointer){(instruction->flags & FLAG_TO) ? 0 : FLAG_SHARED, true, 0};
  }
  if (op == OP_SETP || (instruction->flags & FLAG_ELSEWHERE)) {
    return (Pointer){0};
  }
  if (op == OP_MOV || (op == OP_ADD && argument(instruction, 2)->kind == OPERAND_NUMBER &&
                       read_pointer(finder->pointers, argument(instruction, 2)).spaces == 0)) {
    Pointer pointer = read_pointer(finder->pointers, argument(instruction, 1));
    pointer.offset += op == OP_ADD ? (uint32_t)argument(instruction, 2)->value : 0;
    return pointer;
  }
  return (Pointer){spaces_of_data(finder, instruction), true, 0};
}

static void merge(Finder *finder, Pointer *into, Pointer from) {
  if (from.spaces != 0) {
    bool varies =
        from.varies || (into->spaces != 0 && (into->varies || into->offset != from.offset));
    finder->changed |= (from.spaces & ~into->spaces) != 0 || varies != into->varies;
    *into = (Pointer){into->spaces | from.spaces, varies, from.offset};
  }
}

static void visit(Finder *finder, const Instruction *instruction) {
  Pointer result = {0, true, 0};
  if (is_arithmetic(instruction->op)) {
    result = compute_pointer(finder, instruction);
  } else if (instruction->op != OP_IN_SPACE && instruction->op != OP_LOAD_PARAM) {
    result.spaces = spaces_of_data(finder, instruction);
    if (instruction->addresses != 0) {
      finder->changed |= (result.spaces & ~finder->escaped) != 0;
      finder->escaped |= result.spaces;
      result.spaces = instruction->types[0].bits >= 64 ? finder->escaped : 0;
    }
  }
  for (int i = 0; i < instruction->result_count; i++) {
    if (instruction->operands[i].kind == OPERAND_REGISTER) {
      merge(finder, &finder->pointers[instruction->operands[i].index], result);
    }
  }
}

Pointer *find_pointers(Arena *arena, const Kernel *kernel) {
  Finder finder = {ZERO_ARRAY(arena, Pointer, kernel->register_count), 0, true};
  for (int pass = 0; finder.changed && pass < MAX_PASSES; pass++) {
    finder.changed = false;
    for (int32_t pc = 0; pc < kernel->code.count; pc++) {
      visit(&finder, &kernel->code.items[pc]);
    }
  }
  for (int32_t i = 0; finder.changed && i < kernel->register_count; i++) {
    finder.pointers[i] = (Pointer){NEAR_SPACES, true, 0};
  }
  return finder.pointers;
}

Pointer pointer_in(const Flow *flow, const Operand *operand) {
  return read_pointer(flow->pointers, operand);
}

Pointer pointer_of(const Flow *flow, const Instruction *instruction, int index) {
  Pointer pointer = pointer_in(flow, argument(instruction, index));
  uint32_t named = instruction->flags & NEAR_SPACES;
  if (named != 0 && named != pointer.spaces) {
    return (Pointer){named, true, 0};
  }
  return pointer;
}

bool may_touch_stack(const Flow *flow, const Instruction *instruction) {
  return instruction->op >= OP_LOAD && instruction->op <= OP_CLOBBER &&
         (pointer_of(flow, instruction, memory_argument(instruction)).spaces & FLAG_LOCAL);
}
