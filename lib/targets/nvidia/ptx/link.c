// Makes one body of a kernel and the functions that it calls. Each call gets a copy of the
// function, with registers and a frame of its own, and what is passed in .param variables becomes
// moves.
#include "targets/nvidia/ptx/module.h"

// The hardware keeps the first kilobyte of shared memory for itself.
enum { SHARED_START = 0x400, MAX_CALL_DEPTH = 128, MAX_INLINED = 1 << 20, MAX_STACK = 1 << 30 };

// One copy of a function.
typedef struct Frame {
  const Kernel *function;
  const Instruction *call;
  int32_t *registers; // the kernel's number for each of the function's
  int32_t *places;    // likewise for its instructions, and its end
  uint32_t stack;
  int32_t next;
} Frame;

typedef struct Linker {
  Arena *arena;
  const Module *module;
  Kernel kernel;
  Frame frames[MAX_CALL_DEPTH];
  int32_t depth;
  int32_t calls;
  IntVec widths; // by register: the fewest bits that a st.param has put there; 0 if none has
  int32_t *end;
} Linker;

static Frame *push_frame(Linker *linker, const Kernel *function, const Instruction *call) {
  Kernel *kernel = &linker->kernel;
  Frame *frame = &linker->frames[linker->depth++];
  *frame = (Frame){function,
                   call,
                   NEW_ARRAY(linker->arena, int32_t, function->register_count),
                   NEW_ARRAY(linker->arena, int32_t, function->code.count + 1),
                   round_up(kernel->frame_bytes, 128),
                   0};
  kernel->frame_bytes = frame->stack + function->frame_bytes;
  for (int32_t i = 0; i < function->register_count; i++) {
    frame->registers[i] = kernel->register_count++;
    VEC_PUSH(linker->arena, &linker->widths, 0);
  }
  return frame;
}

static void pop_frame(Linker *linker) {
  const Frame *frame = &linker->frames[--linker->depth];
  const Kernel *function = frame->function;
  frame->places[function->code.count] = linker->kernel.code.count;
  for (int32_t pc = 0; pc < function->code.count; pc++) {
    const Instruction *original = &function->code.items[pc];
    if (original->target_count > 0) {
      int32_t *targets = NEW_ARRAY(linker->arena, int32_t, original->target_count);
      for (int32_t i = 0; i < original->target_count; i++) {
        targets[i] = frame->places[original->targets[i]];
      }
      bool exits = span_is(original->name, "exit");
      linker->kernel.code.items[frame->places[pc]].targets = exits ? linker->end : targets;
    }
  }
}

static Operand link_operand(const Frame *frame, Operand operand) {
  if (operand.kind == OPERAND_REGISTER) {
    operand.index = frame->registers[operand.index];
  } else if (operand.kind == OPERAND_LOCAL) {
    operand.kind = OPERAND_NUMBER;
    operand.value = (int64_t)(LOCAL_WINDOW + frame->stack + (uint64_t)operand.value);
  } else if (operand.kind == OPERAND_ARGUMENT) {
    return (Operand){.kind = OPERAND_UNKNOWN};
  }
  return operand;
}

// The register that stands for the bytes from `offset` on of a .param variable, or SPS_NONE.
static int32_t argument_register(const Frame *frame, const Operand *variable, uint64_t offset) {
  uint64_t number = (uint64_t)variable->index + (uint64_t)variable->value + offset;
  return number < (uint64_t)frame->function->register_count ? frame->registers[number] : SPS_NONE;
}

static Instruction *add_copy(Linker *linker, const Frame *frame, const Instruction *original) {
  VEC_PUSH(linker->arena, &linker->kernel.code, *original);
  Instruction *copy = &VEC_LAST(&linker->kernel.code);
  copy->call = frame->call;
  copy->guard = link_operand(frame, original->guard);
  copy->operands = NEW_ARRAY(linker->arena, Operand, operand_count(original));
  for (int i = 0; i < operand_count(original); i++) {
    copy->operands[i] = link_operand(frame, original->operands[i]);
  }
  return copy;
}

static void add_move(Linker *linker, const Frame *frame, const Instruction *original, Operand to,
                     Operand from) {
  Operand operands[] = {to, from};
  Instruction move = {.op = OP_MOV,
                      .types = {original->types[0].bits ? original->types[0] : (Type){64, false}},
                      .name = original->name,
                      .line = original->line,
                      .origin = original->origin,
                      .call = frame->call,
                      .guard = link_operand(frame, original->guard),
                      .operands = COPY_ARRAY(linker->arena, Operand, operands, 2),
                      .starts = {0, 1, 2},
                      .argument_count = 2,
                      .result_count = 1};
  VEC_PUSH(linker->arena, &linker->kernel.code, move);
}

static bool passes_argument(const Instruction *instruction) {
  bool is_access = instruction->op == OP_LOAD_PARAM || span_starts(instruction->name, "st.");
  return is_access && (instruction->flags & FLAG_PARAM) && instruction->argument_count == 2 &&
         instruction->addresses != 0 && instruction->types[0].bits <= 64 &&
         argument(instruction, memory_argument(instruction))->kind == OPERAND_ARGUMENT;
}

// A load of more bits than were stored at that offset is unknown.
static void pass_argument(Linker *linker, const Frame *frame, const Instruction *access) {
  bool loads = memory_argument(access) == 1;
  int32_t bits = access->types[0].bits;
  for (int i = 0; i < argument_size(access, !loads); i++) {
    Operand own = link_operand(frame, argument(access, !loads)[i]);
    int32_t number = argument_register(frame, argument(access, loads), i * element_bytes(access));
    Operand passed = {OPERAND_REGISTER, .index = number};
    if (loads) {
      bool is_whole = number != SPS_NONE && linker->widths.items[number] >= bits;
      add_move(linker, frame, access, own, is_whole ? passed : (Operand){.kind = OPERAND_UNKNOWN});
    } else if (number != SPS_NONE) {
      int32_t *width = &linker->widths.items[number];
      *width = *width == 0 ? bits : MIN(*width, bits);
      add_move(linker, frame, access, passed, own);
    }
  }
}

// A result, and a parameter in a .param, are the caller's own registers.
static void bind_formal(Linker *linker, Frame *frame, int32_t index, const Operand *actual) {
  const Frame *caller = frame - 1;
  Formal formal = frame->function->formals.items[index];
  if (formal.size == 0 && index >= frame->function->result_formals) {
    Operand own = {OPERAND_REGISTER, .index = frame->registers[formal.first]};
    add_move(linker, caller, frame->call, own, link_operand(caller, *actual));
  } else if (actual->kind == OPERAND_ARGUMENT || actual->kind == OPERAND_REGISTER) {
    for (int32_t i = 0; i < MAX(formal.size, 1); i++) {
      int32_t number = argument_register(caller, actual, (uint64_t)i);
      frame->registers[formal.first + i] =
          number != SPS_NONE ? number : frame->registers[formal.first + i];
    }
  }
}

// The function's name stands between its results and its parameters.
static void enter_function(Linker *linker, const Instruction *call, const Kernel *function) {
  const Frame *caller = &linker->frames[linker->depth - 1];
  if (call->guard.kind != OPERAND_SINK) {
    Instruction *skip = add_copy(linker, caller, call);
    skip->op = OP_BRANCH;
    skip->guard.negated = !skip->guard.negated;
    skip->result_count = skip->argument_count = 0;
    skip->targets = &caller->places[caller->next];
    skip->target_count = 1;
  }
  Instruction *linked = COPY_ARRAY(linker->arena, Instruction, call, 1);
  linked->call = caller->call;
  Frame *frame = push_frame(linker, function, linked);
  for (int32_t i = 0; i < function->formals.count; i++) {
    bind_formal(linker, frame, i, &call->operands[i + (i >= function->result_formals)]);
  }
}

// NULL if the call cannot be followed.
static const Kernel *find_callee(const Linker *linker, const Instruction *call) {
  int32_t number = table_get(&linker->module->function_numbers, call->callee);
  if (number == SPS_NONE || linker->depth == MAX_CALL_DEPTH) {
    return NULL;
  }
  const Kernel *function = &linker->module->functions.items[number];
  for (int32_t i = 0; i < linker->depth; i++) {
    if (linker->frames[i].function == function) {
      return NULL;
    }
  }
  const Kernel *kernel = &linker->kernel;
  bool fits = kernel->code.count < MAX_INLINED && kernel->frame_bytes < MAX_STACK &&
              kernel->register_count + function->register_count <= MAX_PTX_REGISTERS &&
              linker->calls < MAX_INLINED;
  return fits && function->formals.count < operand_count(call) ? function : NULL;
}

// The driver supplies these, and they touch no barrier.
static bool is_system_call(Span name) {
  return span_is(name, "vprintf") || span_is(name, "malloc") || span_is(name, "free") ||
         span_is(name, "__assertfail");
}

static void link_instruction(Linker *linker, const Frame *frame, const Instruction *instruction) {
  const Kernel *callee = instruction->callee.length ? find_callee(linker, instruction) : NULL;
  if (callee) {
    linker->calls++;
    enter_function(linker, instruction, callee);
  } else if (passes_argument(instruction)) {
    pass_argument(linker, frame, instruction);
  } else {
    Instruction *copy = add_copy(linker, frame, instruction);
    copy->op = is_system_call(copy->callee) ? OP_OPAQUE : copy->op;
  }
}

// All dynamic variables start at the same place, after the static ones.
static int32_t place_variable(Linker *linker, const SharedVariable *variable, uint32_t *end) {
  Kernel *kernel = &linker->kernel;
  Variable placed = {variable->name, round_up(*end, variable->alignment), variable->size};
  *end = variable->is_dynamic ? *end : placed.offset + placed.size;
  if (*end > MAX_VARIABLE_BYTES) {
    reject(linker->arena->context, &BAD_PTX, (sps_place){linker->module->path, kernel->line, 0},
           "'%.*s' does not fit in shared memory", SPAN_ARGS(variable->name));
  }
  VEC_PUSH(linker->arena, &kernel->shared, placed);
  return kernel->shared.count - 1;
}

static void place_shared(Linker *linker, bool dynamic, uint32_t *end) {
  const SharedVariable *variables = linker->module->shared.items;
  int32_t *numbers = NONE_ARRAY(linker->arena, int32_t, linker->module->shared.count);
  for (int32_t pc = 0; pc < linker->kernel.code.count; pc++) {
    const Instruction *instruction = &linker->kernel.code.items[pc];
    for (int i = 0; i < operand_count(instruction); i++) {
      Operand *operand = &instruction->operands[i];
      if (operand->kind == OPERAND_SHARED && variables[operand->index].is_dynamic == dynamic) {
        int32_t *number = &numbers[operand->index];
        *number =
            *number == SPS_NONE ? place_variable(linker, &variables[operand->index], end) : *number;
        operand->value =
            (int64_t)((uint64_t)operand->value + linker->kernel.shared.items[*number].offset);
      }
    }
  }
}

Kernel link_ptx_kernel(Arena *arena, const Module *module, const Kernel *entry) {
  Linker linker = {arena, module, *entry, .end = NEW_ARRAY(arena, int32_t, 1)};
  memset(&linker.kernel.code, 0, sizeof linker.kernel.code);
  VEC_RESERVE(arena, &linker.kernel.code, entry->code.count);
  linker.kernel.register_count = 0;
  linker.kernel.frame_bytes = 0;
  push_frame(&linker, entry, NULL);
  while (linker.depth > 0) {
    Frame *frame = &linker.frames[linker.depth - 1];
    if (frame->next == frame->function->code.count) {
      pop_frame(&linker);
    } else {
      frame->places[frame->next] = linker.kernel.code.count;
      link_instruction(&linker, frame, &frame->function->code.items[frame->next++]);
    }
  }
  *linker.end = linker.kernel.code.count;
  uint32_t end = SHARED_START;
  place_shared(&linker, false, &end);
  place_shared(&linker, true, &end);
  return linker.kernel;
}
