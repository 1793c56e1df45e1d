// What the instructions of one loop depend on, and what they leave unchanged.
#include "targets/nvidia/ptx/loop.h"

enum { MAX_EFFORT = 1 << 28, MAX_NESTING = 8 };

static void spend_effort(Loop *loop) {
  if (++loop->effort == MAX_EFFORT) {
    reject(loop->facts->arena->context, &PAST_LIMIT, NOWHERE,
           "the loops of %.*s are too tangled to follow",
           SPAN_ARGS(loop->facts->flow->kernel->name));
  }
}

void clear_nodes(NodeSet *set) {
  while (set->members.count > 0) {
    set->has[VEC_POP(&set->members)] = false;
  }
}

void add_node(Loop *loop, NodeSet *set, int32_t pc) {
  spend_effort(loop);
  if (!set->has[pc] && (set == &loop->body || loop->body.has[pc])) {
    set->has[pc] = true;
    VEC_PUSH(loop->facts->arena, &set->members, pc);
  }
}

static void add_listed(Loop *loop, NodeSet *set, const Lists *lists, int32_t node) {
  for (int32_t i = lists->starts[node]; i < lists->starts[node + 1]; i++) {
    add_node(loop, set, lists->items[i]);
  }
}

// Written by hand, a register may have far more writers than the loop has instructions.
void add_definitions(Loop *loop, NodeSet *set, const Operand *operand) {
  const Lists *definitions = &loop->facts->flow->definitions;
  const IntVec *body = &loop->body.members;
  if (operand->kind != OPERAND_REGISTER) {
    return;
  }
  if (definitions->starts[operand->index + 1] - definitions->starts[operand->index] <=
      body->count) {
    add_listed(loop, set, definitions, operand->index);
    return;
  }
  for (int32_t i = 0; i < body->count; i++) {
    spend_effort(loop);
    if (writes_register(&loop->code[body->items[i]], operand->index)) {
      add_node(loop, set, body->items[i]);
    }
  }
}

int32_t writer_in_loop(const Loop *loop, const Instruction *reader, const Operand *operand) {
  const Instruction *writer = reaching_writer(loop->facts->flow, reader, operand, loop->body.has);
  return writer ? (int32_t)(writer - loop->code) : SPS_NONE;
}

static bool is_written(Loop *loop, const Operand *operand) {
  clear_nodes(&loop->reached);
  add_definitions(loop, &loop->reached, operand);
  return loop->reached.members.count > 0;
}

bool reads_memory(const Loop *loop, const Instruction *instruction) {
  return span_starts(instruction->name, "ld.") && instruction->addresses == 2 &&
         !(instruction->flags & FLAG_PARAM) && !may_touch_stack(loop->facts->flow, instruction);
}

bool is_rewritten(Loop *loop, const Instruction *access) {
  const Operand *address = argument(access, 1);
  for (int32_t i = 0; i < loop->body.members.count; i++) {
    const Instruction *other = &loop->code[loop->body.members.items[i]];
    bool writes = other != access && (is_address(other, 0) || is_atomic(other));
    const Operand *target = writes ? argument(other, memory_argument(other)) : NULL;
    spend_effort(loop);
    if (target && target->kind == address->kind && target->index == address->index &&
        target->value == address->value) {
      return true;
    }
  }
  return false;
}

// NOLINTBEGIN(misc-no-recursion): at most MAX_NESTING deep
// An ordinary load from a fixed address counts: to change what it reads would be a race.
static bool holds_still(Loop *loop, const Instruction *reader, const Operand *operand, int depth) {
  if (!is_written(loop, operand)) {
    return operand->kind != OPERAND_CLOCK;
  }
  int32_t pc = writer_in_loop(loop, reader, operand);
  if (pc == SPS_NONE || depth == MAX_NESTING) {
    return false;
  }
  const Instruction *writer = &loop->code[pc];
  bool holds = is_arithmetic(writer->op) || writer->op == OP_LOAD_PARAM ||
               (reads_memory(loop, writer) && !(writer->flags & FLAG_VOLATILE) &&
                !is_rewritten(loop, writer));
  for (int i = writer->result_count; holds && i < operand_count(writer); i++) {
    holds = holds_still(loop, writer, &writer->operands[i], depth + 1);
  }
  return holds;
}
// NOLINTEND(misc-no-recursion)

bool is_invariant(Loop *loop, const Instruction *reader, const Operand *operand) {
  return holds_still(loop, reader, operand, 0);
}

bool can_reach(Loop *loop, int32_t from, int32_t to, int32_t avoided) {
  const Lists *successors = &loop->facts->flow->successors;
  NodeSet *reached = &loop->reached;
  clear_nodes(reached);
  add_listed(loop, reached, successors, from);
  for (int32_t next = 0; next < reached->members.count && !reached->has[to]; next++) {
    if (reached->members.items[next] != avoided) {
      add_listed(loop, reached, successors, reached->members.items[next]);
    }
  }
  return reached->has[to];
}

static void add_stack_stores(Loop *loop, NodeSet *set) {
  for (int32_t i = 0; i < loop->body.members.count; i++) {
    const Instruction *instruction = &loop->code[loop->body.members.items[i]];
    if (stores(instruction) && may_touch_stack(loop->facts->flow, instruction)) {
      add_node(loop, set, loop->body.members.items[i]);
    }
  }
}

void find_causes(Loop *loop, int32_t effect, bool through_memory) {
  NodeSet *set = &loop->causes;
  const Flow *flow = loop->facts->flow;
  bool reads_stack = false;
  clear_nodes(set);
  add_node(loop, set, effect);
  for (int32_t next = 0; next < set->members.count; next++) {
    int32_t pc = set->members.items[next];
    const Instruction *instruction = &loop->code[pc];
    bool is_followed = through_memory || is_arithmetic(instruction->op);
    for (int i = instruction->result_count; is_followed && i < operand_count(instruction); i++) {
      add_definitions(loop, set, &instruction->operands[i]);
    }

    add_definitions(loop, set, &instruction->guard);
    add_listed(loop, set, &flow->deciders, pc);

    if (is_followed && !reads_stack && instruction->op == OP_LOAD &&
        may_touch_stack(flow, instruction)) {
      reads_stack = true;
      add_stack_stores(loop, set);
    }
  }
}
