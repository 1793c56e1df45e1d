// Finds the loops that wait on memory: those whose end depends on a volatile or atomic load within
// them. They can hang as a barrier can, so they are not skipped as other unknown loops are.
#include "targets/nvidia/ptx/flow.h"

enum { MAX_EFFORT = 1 << 28 };

// Instructions, in the order in which they were found.
typedef struct Set {
  IntVec members;
  bool *has;
} Set;

typedef struct Finder {
  Arena *arena;
  const Flow *flow;
  const Instruction *code;
  Set loop;
  Set causes;   // of the loop's end
  Set compared; // the causes of what a compare-and-swap expects
  int64_t effort;
} Finder;

static void clear(Set *set) {
  while (set->members.count > 0) {
    set->has[VEC_POP(&set->members)] = false;
  }
}

// Other sets stay within the loop.
static void add(Finder *finder, Set *set, int32_t pc) {
  if (++finder->effort == MAX_EFFORT) {
    reject(finder->arena->context, &PAST_LIMIT, NOWHERE,
           "the loops of %.*s are too tangled to follow", SPAN_ARGS(finder->flow->kernel->name));
  }
  if (!set->has[pc] && (set == &finder->loop || finder->loop.has[pc])) {
    set->has[pc] = true;
    VEC_PUSH(finder->arena, &set->members, pc);
  }
}

static void add_list(Finder *finder, Set *set, const Lists *lists, int32_t node) {
  for (int32_t i = lists->starts[node]; i < lists->starts[node + 1]; i++) {
    add(finder, set, lists->items[i]);
  }
}

static void add_definitions(Finder *finder, Set *set, const Operand *operand) {
  if (operand->kind == OPERAND_REGISTER) {
    add_list(finder, set, &finder->flow->definitions, operand->index);
  }
}

static void add_stack_stores(Finder *finder, Set *set) {
  for (int32_t i = 0; i < finder->loop.members.count; i++) {
    int32_t pc = finder->loop.members.items[i];
    if (pc != finder->flow->end && stores(&finder->code[pc]) &&
        may_touch_stack(finder->flow, &finder->code[pc])) {
      add(finder, set, pc);
    }
  }
}

static void add_causes(Finder *finder, Set *set, bool through_branches) {
  bool reads_stack = false;
  for (int32_t next = 0; next < set->members.count; next++) {
    int32_t pc = set->members.items[next];
    const Instruction *instruction = &finder->code[pc];
    for (int i = instruction->result_count; i < operand_count(instruction); i++) {
      add_definitions(finder, set, &instruction->operands[i]);
    }
    if (through_branches) {
      add_definitions(finder, set, &instruction->guard);
      add_list(finder, set, &finder->flow->deciders, pc);
    }
    if (!reads_stack && instruction->op == OP_LOAD && may_touch_stack(finder->flow, instruction)) {
      reads_stack = true;
      add_stack_stores(finder, set);
    }
  }
}

static bool is_atomic(const Instruction *instruction) {
  return span_starts(instruction->name, "atom.");
}

static bool sees_others(const Instruction *instruction) {
  return is_atomic(instruction) ||
         (span_starts(instruction->name, "ld.") && (instruction->flags & FLAG_VOLATILE));
}

// Taking a ticket, or retrying a swap with the value that it found, needs no other thread's help.
static bool makes_progress(Finder *finder, int32_t pc) {
  const Instruction *instruction = &finder->code[pc];
  if (!is_atomic(instruction)) {
    return false;
  }
  const Operand *operand = argument(instruction, 2);
  if (!span_find(instruction->name, ".cas")) {
    return span_find(instruction->name, ".add") && operand->kind == OPERAND_NUMBER &&
           operand->value != 0;
  }
  clear(&finder->compared);
  add_definitions(finder, &finder->compared, operand);
  add_causes(finder, &finder->compared, false);
  return finder->compared.has[pc];
}

// Whether the branch can come back to itself before its paths meet.
static bool find_loop(Finder *finder, int32_t branch) {
  const Flow *flow = finder->flow;
  Set *loop = &finder->loop;
  clear(loop);
  add_list(finder, loop, &flow->successors, branch);
  for (int32_t next = 0; next < loop->members.count; next++) {
    if (loop->members.items[next] != flow->joins[branch]) {
      add_list(finder, loop, &flow->successors, loop->members.items[next]);
    }
  }
  return loop->has[branch];
}

static bool ends_on_memory(Finder *finder, int32_t branch) {
  clear(&finder->causes);
  add(finder, &finder->causes, branch);
  add_causes(finder, &finder->causes, true);
  for (int32_t i = 0; i < finder->causes.members.count; i++) {
    int32_t pc = finder->causes.members.items[i];
    if (sees_others(&finder->code[pc]) && !makes_progress(finder, pc)) {
      return true;
    }
  }
  return false;
}

void find_spins(Arena *arena, Flow *flow) {
  Finder finder = {arena,
                   flow,
                   flow->kernel->code.items,
                   {.has = ZERO_ARRAY(arena, bool, flow->end + 1)},
                   {.has = ZERO_ARRAY(arena, bool, flow->end + 1)},
                   {.has = ZERO_ARRAY(arena, bool, flow->end + 1)},
                   0};
  bool may_spin = false;
  for (int32_t pc = 0; pc < flow->end; pc++) {
    may_spin |= sees_others(&finder.code[pc]);
  }
  for (int32_t pc = 0; may_spin && pc < flow->end; pc++) {
    flow->spins[pc] = forks(flow, pc) && find_loop(&finder, pc) && ends_on_memory(&finder, pc);
  }
}
