// Post-dominators by Cooper, Harvey and Kennedy's "A Simple, Fast Dominance Algorithm", and a
// backward slice over the uses of registers and the dependences on branches.
#include "targets/nvidia/ptx/flow.h"

enum { MAX_LINKS = 1 << 26 };

typedef struct Link {
  int32_t from;
  int32_t to;
} Link;

typedef VEC(Link) Links;

static void add_link(Arena *arena, const Kernel *kernel, Links *links, int32_t from, int32_t to) {
  if (links->count == MAX_LINKS) {
    reject(arena->context, &PAST_LIMIT, NOWHERE, "the branches of %.*s are too tangled to follow",
           SPAN_ARGS(kernel->name));
  }
  VEC_PUSH(arena, links, (Link){from, to});
}

static Lists gather(Arena *arena, const Links *links, int32_t nodes, bool backward) {
  Lists lists = {ZERO_ARRAY(arena, int32_t, nodes + 2), NEW_ARRAY(arena, int32_t, links->count)};
  for (int32_t i = 0; i < links->count; i++) {
    lists.starts[(backward ? links->items[i].to : links->items[i].from) + 2]++;
  }
  for (int32_t node = 0; node < nodes; node++) {
    lists.starts[node + 2] += lists.starts[node + 1];
  }
  for (int32_t i = 0; i < links->count; i++) {
    Link link = links->items[i];
    lists.items[lists.starts[(backward ? link.to : link.from) + 1]++] =
        backward ? link.from : link.to;
  }
  return lists;
}

static Links find_edges(Arena *arena, const Kernel *kernel) {
  Links edges = {0};
  for (int32_t pc = 0; pc < kernel->code.count; pc++) {
    const Instruction *instruction = &kernel->code.items[pc];
    for (int32_t i = 0; i < instruction->target_count; i++) {
      add_link(arena, kernel, &edges, pc, instruction->targets[i]);
    }
    if (instruction->op < OP_BRANCH || instruction->guard.kind != OPERAND_SINK) {
      add_link(arena, kernel, &edges, pc, pc + 1);
    }
  }
  return edges;
}

// Of the reversed graph, from the end. `numbers` receives each node's place in it.
static IntVec postorder(Arena *arena, const Lists *predecessors, int32_t end, int32_t *numbers) {
  IntVec order = {0};
  IntVec stack = {0};
  int32_t *next = COPY_ARRAY(arena, int32_t, predecessors->starts, end + 1);
  VEC_PUSH(arena, &stack, end);
  numbers[end] = 0;
  while (stack.count > 0) {
    int32_t node = VEC_LAST(&stack);
    if (next[node] == predecessors->starts[node + 1]) {
      numbers[node] = order.count;
      VEC_PUSH(arena, &order, node);
      stack.count--;
      continue;
    }
    int32_t other = predecessors->items[next[node]++];
    if (numbers[other] == SPS_NONE) {
      numbers[other] = 0;
      VEC_PUSH(arena, &stack, other);
    }
  }
  return order;
}

static int32_t meet_successors(const Flow *flow, const int32_t *numbers, int32_t node) {
  int32_t meeting = SPS_NONE;
  for (int32_t i = flow->successors.starts[node]; i < flow->successors.starts[node + 1]; i++) {
    int32_t other = flow->successors.items[i];
    if (flow->joins[other] == SPS_NONE) {
      continue;
    }
    meeting = meeting == SPS_NONE ? other : meeting;
    while (meeting != other) {
      int32_t *lower = numbers[meeting] < numbers[other] ? &meeting : &other;
      *lower = flow->joins[*lower];
    }
  }
  return meeting;
}

static bool forks(const Flow *flow, int32_t node) {
  return flow->successors.starts[node + 1] - flow->successors.starts[node] > 1;
}

Flow analyse_ptx_flow(Arena *arena, const Kernel *kernel) {
  int32_t end = kernel->code.count;
  Links edges = find_edges(arena, kernel);
  Flow flow = {kernel,
               end,
               gather(arena, &edges, end + 1, false),
               NONE_ARRAY(arena, int32_t, end + 1),
               ZERO_ARRAY(arena, int32_t, end + 1),
               ZERO_ARRAY(arena, bool, end + 1)};
  Lists predecessors = gather(arena, &edges, end + 1, true);
  int32_t *numbers = NONE_ARRAY(arena, int32_t, end + 1);
  IntVec order = postorder(arena, &predecessors, end, numbers);
  flow.joins[end] = end;
  for (bool changed = true; changed;) {
    changed = false;
    for (int32_t i = order.count - 2; i >= 0; i--) {
      int32_t node = order.items[i];
      int32_t join = meet_successors(&flow, numbers, node);
      changed |= join != flow.joins[node];
      flow.joins[node] = join;
      flow.depths[node] = flow.depths[join] + 1;
    }
  }
  for (int32_t node = 0; node < end; node++) {
    if (forks(&flow, node) && flow.joins[node] != SPS_NONE) {
      flow.is_join[flow.joins[node]] = true;
    }
  }
  return flow;
}

typedef struct Slicer {
  Arena *arena;
  const Flow *flow;
  Slice slice;
  Lists definitions; // by register
  Lists deciders;    // by instruction: the branches that decide whether it runs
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
    hold_all(slicer, &slicer->definitions, operand->index);
  }
}

// How many operands of argument `index` the evaluator reads.
static int operands_read(const Instruction *instruction, int index, bool follows_memory) {
  Op op = instruction->op;
  if (op <= OP_OPAQUE || op == OP_ALIGNED || op == OP_GMMA || op == OP_UNMODELLED ||
      (index == 0 && instruction->result_count > 0)) {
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
  bool result_matters = false;
  for (int i = 0; i < instruction->result_count; i++) {
    const Operand *result = &instruction->operands[i];
    result_matters |=
        result->kind == OPERAND_REGISTER && slicer->slice.slots[result->index] != SPS_NONE;
  }
  bool crosses = has_member_mask(instruction->op);
  bool needs_data = !crosses || (result_matters && instruction->op != OP_WARP_SYNC);
  use(slicer, &instruction->guard);
  for (int index = needs_data ? 0 : mask_argument(instruction); index < instruction->argument_count;
       index++) {
    for (int i = operands_read(instruction, index, slicer->slice.follows_memory); i > 0; i--) {
      use(slicer, argument(instruction, index) + i - 1);
    }
  }
}

static bool is_root(const Flow *flow, int32_t pc, bool follows_memory) {
  const Instruction *instruction = &flow->kernel->code.items[pc];
  Op op = instruction->op;
  if (op == OP_BRANCH || op == OP_SWITCH) {
    return !forks(flow, pc) || flow->joins[pc] == SPS_NONE;
  }
  if (op == OP_STORE || op == OP_CLOBBER) {
    return follows_memory || (instruction->flags & FLAG_ALIGNED);
  }
  return op >= OP_MAP_REPLACE;
}

static Lists find_definitions(Arena *arena, const Kernel *kernel) {
  Links links = {0};
  for (int32_t pc = 0; pc < kernel->code.count; pc++) {
    const Instruction *instruction = &kernel->code.items[pc];
    for (int i = 0; i < instruction->result_count; i++) {
      if (instruction->operands[i].kind == OPERAND_REGISTER) {
        add_link(arena, kernel, &links, instruction->operands[i].index, pc);
      }
    }
  }
  return gather(arena, &links, kernel->register_count, false);
}

static Lists find_deciders(Arena *arena, const Flow *flow) {
  Links links = {0};
  for (int32_t pc = 0; pc < flow->end; pc++) {
    for (int32_t i = flow->successors.starts[pc];
         forks(flow, pc) && i < flow->successors.starts[pc + 1]; i++) {
      for (int32_t node = flow->successors.items[i]; node != flow->joins[pc] && node != SPS_NONE;
           node = flow->joins[node]) {
        add_link(arena, flow->kernel, &links, node, pc);
      }
    }
  }
  return gather(arena, &links, flow->end + 1, false);
}

// A plain jump is followed wherever it is met, but does not make its deciders matter.
static bool is_plain_jump(const Flow *flow, int32_t pc) {
  return flow->kernel->code.items[pc].op == OP_BRANCH && !forks(flow, pc) &&
         flow->joins[pc] != SPS_NONE;
}

static void close_slice(Slicer *slicer) {
  const Flow *flow = slicer->flow;
  const Instruction *code = flow->kernel->code.items;
  for (int32_t slots = SPS_NONE; slots != slicer->slice.slot_count;) {
    slots = slicer->slice.slot_count;
    for (int32_t pc = 0; pc < flow->end; pc++) {
      if (code[pc].op == OP_SHUFFLE || code[pc].op == OP_VOTE) {
        use_sources(slicer, &code[pc]);
      }
    }
    while (slicer->work.count > 0) {
      int32_t pc = VEC_POP(&slicer->work);
      use_sources(slicer, &code[pc]);
      if (!is_plain_jump(flow, pc)) {
        hold_all(slicer, &slicer->deciders, pc);
      }
    }
  }
}

Slice slice_kernel(Arena *arena, const Flow *flow, bool follows_memory) {
  const Kernel *kernel = flow->kernel;
  Slicer slicer = {arena,
                   flow,
                   {follows_memory, ZERO_ARRAY(arena, bool, flow->end + 1),
                    NEW_ARRAY(arena, int32_t, flow->end + 1),
                    NONE_ARRAY(arena, int32_t, kernel->register_count), 0},
                   find_definitions(arena, kernel),
                   find_deciders(arena, flow),
                   {0}};
  for (int32_t pc = 0; pc < flow->end; pc++) {
    if (is_root(flow, pc, follows_memory)) {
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
