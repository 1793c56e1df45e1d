// One loop, and whether an exit of it tests a counter that is sure to get there.
#ifndef SPS_TARGETS_NVIDIA_PTX_COUNTERS_H
#define SPS_TARGETS_NVIDIA_PTX_COUNTERS_H

#include "targets/nvidia/ptx/facts.h"

// Instructions, in the order in which they were found.
typedef struct NodeSet {
  IntVec members;
  bool *has;
} NodeSet;

typedef struct Loop {
  Facts *facts;
  const Instruction *code;
  NodeSet body;
  NodeSet causes; // these two are for scratch, and stay within the body
  NodeSet reached;
  int64_t effort;
} Loop;

static inline bool is_swap(const Instruction *instruction) {
  return is_atomic(instruction) && span_find(instruction->name, ".cas");
}

void clear_nodes(NodeSet *set);
void add_node(Loop *loop, NodeSet *set, int32_t pc);
void add_listed(Loop *loop, NodeSet *set, const Lists *lists, int32_t node);
void add_definitions(Loop *loop, NodeSet *set, const Operand *operand);

bool is_invariant(Loop *loop, const Instruction *reader, const Operand *operand, int depth);
bool exit_is_counted(Loop *loop, int32_t branch);

#endif
