// Post-dominators by Cooper, Harvey and Kennedy's "A Simple, Fast Dominance Algorithm".
#include "targets/nvidia/ptx/flow.h"

enum { MAX_LINKS = 1 << 26, MAX_STEPS_BACK = 256, MAX_MOVES = 16 };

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

Flow analyse_ptx_flow(Arena *arena, const Kernel *kernel) {
  int32_t end = kernel->code.count;
  Links edges = find_edges(arena, kernel);
  Flow flow = {kernel,
               end,
               gather(arena, &edges, end + 1, false),
               gather(arena, &edges, end + 1, true),
               NONE_ARRAY(arena, int32_t, end + 1),
               ZERO_ARRAY(arena, int32_t, end + 1),
               ZERO_ARRAY(arena, bool, end + 1),
               find_definitions(arena, kernel),
               .pointers = find_pointers(arena, kernel),
               ZERO_ARRAY(arena, uint8_t, end + 1)};
  int32_t *numbers = NONE_ARRAY(arena, int32_t, end + 1);
  IntVec order = postorder(arena, &flow.predecessors, end, numbers);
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
  flow.deciders = find_deciders(arena, &flow);
  return flow;
}

// The only item of the node's list that counts, or SPS_NONE.
static int32_t only_item(const Lists *lists, int32_t node, const bool *within) {
  int32_t found = SPS_NONE;
  for (int32_t i = lists->starts[node]; i < lists->starts[node + 1]; i++) {
    if (i - lists->starts[node] == MAX_STEPS_BACK) {
      return SPS_NONE;
    }
    if (!within || within[lists->items[i]]) {
      if (found != SPS_NONE) {
        return SPS_NONE;
      }
      found = lists->items[i];
    }
  }
  return found;
}

// A register that several instructions write is followed back for as long as one path leads here.
const Instruction *reaching_writer(const Flow *flow, const Instruction *reader,
                                   const Operand *operand, const bool *within) {
  const Instruction *code = flow->kernel->code.items;
  if (operand->kind != OPERAND_REGISTER) {
    return NULL;
  }
  int32_t found = only_item(&flow->definitions, operand->index, within);
  int32_t pc = (int32_t)(reader - code);
  for (int steps = 0; found == SPS_NONE && steps < MAX_STEPS_BACK && pc > 0; steps++) {
    pc = only_item(&flow->predecessors, pc, within);
    found = pc != SPS_NONE && writes_register(&code[pc], operand->index) ? pc : SPS_NONE;
  }
  return found != SPS_NONE && code[found].guard.kind == OPERAND_SINK ? &code[found] : NULL;
}

const Instruction *original_writer(const Flow *flow, const Instruction *reader,
                                   const Operand *operand) {
  const Instruction *writer = reaching_writer(flow, reader, operand, NULL);
  for (int moves = 0; moves < MAX_MOVES && writer && writer->op == OP_MOV &&
                      writer->operands[1].kind == OPERAND_REGISTER;
       moves++) {
    writer = reaching_writer(flow, writer, &writer->operands[1], NULL);
  }
  return writer;
}
