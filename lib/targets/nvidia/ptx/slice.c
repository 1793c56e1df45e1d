// A backward slice from the barriers, over the uses of registers and the dependences on branches.
#include "targets/nvidia/ptx/flow.h"

typedef struct Slicer {
  Arena *arena;
  const Flow *flow;
  Slice slice;
  bool follows_stack;
  IntVec work;
} Slicer;

static void hold(Slicer *slicer, int32_t pc) {
  if (!slicer->slice.holds[pc]) {
    slicer->slice.holds[pc] = true;
    VEC_PUSH(slicer->arena, &slicer->work, pc);
  }
}

static void hold_all(Slicer *slicer, const Lists *lists, int32_t node) {
  for (int32_t i = lists->starts[node]; i < lists->starts[node + 1]; i++) {
    hold(slicer, lists->items[i]);
  }
}

static void use(Slicer *slicer, const Operand *operand) {
  if (operand->kind == OPERAND_REGISTER && slicer->slice.slots[operand->index] == SPS_NONE) {
    slicer->slice.slots[operand->index] = slicer->slice.slot_count++;
    const Lists *definitions = &slicer->flow->definitions;
    for (int32_t i = definitions->starts[operand->index];
         i < definitions->starts[operand->index + 1]; i++) {
      slicer->slice.yields[definitions->items[i]] = true;
      hold(slicer, definitions->items[i]);
    }
  }
}

// How many operands of argument `index` the evaluator reads.
static int operands_read(const Slicer *slicer, const Instruction *instruction, int index) {
  Op op = instruction->op;
  bool follows_memory = slicer->slice.follows_memory ||
                        (slicer->follows_stack && may_touch_stack(slicer->flow, instruction));
  if (op <= OP_OPAQUE || op == OP_ALIGNED || op == OP_GMMA || op == OP_TENSOR_WORK ||
      op == OP_UNMODELLED ||
      (index == 0 && (instruction->result_count > 0 || op == OP_DEALLOCATE))) {
    return 0;
  }
  if (op == OP_CLOBBER || op == OP_GROUP_ISSUE) {
    return follows_memory && (op == OP_CLOBBER ? is_address(instruction, index) : index != 1);
  }
  if (op == OP_COPY && (index == 0 || (index == 1 && !(instruction->flags & FLAG_TENSOR)))) {
    return index == 0 ? follows_memory : mbarrier_argument(instruction) == 1;
  }
  if (op == OP_STORE && !follows_memory) {
    return 0;
  }
  return is_address(instruction, index) ? 1 : argument_size(instruction, index);
}

// An instruction across lanes is held for joining them. Its data matter only if its result does.
static void use_sources(Slicer *slicer, const Instruction *instruction) {
  ptrdiff_t pc = instruction - slicer->flow->kernel->code.items;
  bool crosses = has_member_mask(instruction->op);
  bool needs_data = !crosses || (slicer->slice.yields[pc] && instruction->op != OP_WARP_SYNC);
  use(slicer, &instruction->guard);
  if (slicer->slice.suspects[pc]) {
    use(slicer, argument(instruction, memory_argument(instruction)));
  }
  for (int index = needs_data ? 0 : mask_argument(instruction); index < instruction->argument_count;
       index++) {
    for (int i = operands_read(slicer, instruction, index); i > 0; i--) {
      use(slicer, argument(instruction, index) + i - 1);
    }
  }
}

static bool is_root(const Flow *flow, int32_t pc, bool follows_memory) {
  const Instruction *instruction = &flow->kernel->code.items[pc];
  Op op = instruction->op;
  if (is_jump(op)) {
    return !forks(flow, pc) || flow->joins[pc] == SPS_NONE || flow->spins[pc];
  }
  if (op == OP_STORE || op == OP_CLOBBER) {
    Pointer pointer = pointer_of(flow, instruction, memory_argument(instruction));
    return (follows_memory && (pointer.spaces & FLAG_SHARED)) ||
           (instruction->flags & FLAG_ALIGNED);
  }
  return op >= OP_MAP_REPLACE;
}

// A plain jump is followed wherever it is met, but does not make its deciders matter.
static bool is_plain_jump(const Flow *flow, int32_t pc) {
  return flow->kernel->code.items[pc].op == OP_BRANCH && !forks(flow, pc) &&
         flow->joins[pc] != SPS_NONE;
}

static void follow_stack(Slicer *slicer) {
  const Flow *flow = slicer->flow;
  slicer->follows_stack = true;
  for (int32_t pc = 0; pc < flow->end; pc++) {
    const Instruction *instruction = &flow->kernel->code.items[pc];
    if (stores(instruction) && may_touch_stack(flow, instruction)) {
      hold(slicer, pc);
      use_sources(slicer, instruction); // it may have been held for less
    }
  }
}

static void close_slice(Slicer *slicer) {
  const Flow *flow = slicer->flow;
  const Instruction *code = flow->kernel->code.items;
  for (int32_t slots = SPS_NONE; slots != slicer->slice.slot_count;) {
    slots = slicer->slice.slot_count;
    for (int32_t pc = 0; pc < flow->end; pc++) {
      if (has_member_mask(code[pc].op) && code[pc].op != OP_WARP_SYNC) {
        use_sources(slicer, &code[pc]);
      }
    }
    while (slicer->work.count > 0) {
      int32_t pc = VEC_POP(&slicer->work);
      use_sources(slicer, &code[pc]);
      if (code[pc].op == OP_LOAD && !slicer->follows_stack && may_touch_stack(flow, &code[pc])) {
        follow_stack(slicer);
      }
      if (!is_plain_jump(flow, pc)) {
        hold_all(slicer, &flow->deciders, pc);
      }
    }
  }
}

Slice slice_kernel(Arena *arena, const Flow *flow, bool follows_memory, const bool *suspects) {
  const Kernel *kernel = flow->kernel;
  Slicer slicer = {arena,
                   flow,
                   {follows_memory, suspects, ZERO_ARRAY(arena, bool, flow->end + 1),
                    ZERO_ARRAY(arena, bool, flow->end), NEW_ARRAY(arena, int32_t, flow->end + 1),
                    NONE_ARRAY(arena, int32_t, kernel->register_count), 0},
                   false,
                   {0}};
  for (int32_t pc = 0; pc < flow->end; pc++) {
    if (suspects[pc] || is_root(flow, pc, follows_memory)) {
      hold(&slicer, pc);
    }
  }
  close_slice(&slicer);
  int32_t *skips = slicer.slice.skips;
  skips[flow->end] = flow->end;
  for (int32_t pc = flow->end - 1; pc >= 0; pc--) {
    bool stops = slicer.slice.holds[pc] || flow->is_join[pc] || forks(flow, pc);
    skips[pc] = stops ? pc : skips[pc + 1];
  }
  return slicer.slice;
}
