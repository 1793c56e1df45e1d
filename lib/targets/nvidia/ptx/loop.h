// One loop, and the ways to show that an exit of it is taken if it is reached often enough.
#ifndef SPS_TARGETS_NVIDIA_PTX_LOOP_H
#define SPS_TARGETS_NVIDIA_PTX_LOOP_H

#include "targets/nvidia/ptx/facts.h"

// Instructions, in the order in which they were found.
typedef struct NodeSet {
  IntVec members;
  bool *has;
} NodeSet;

typedef struct Trip Trip;

typedef struct Loop {
  Facts *facts;
  const Instruction *code;
  NodeSet body;
  NodeSet causes; // these two are for scratch, and stay within the body
  NodeSet reached;
  int64_t effort;
  Trip *trip; // scratch too
  int64_t trip_effort;
} Loop;

// loop_body.c
void clear_nodes(NodeSet *set);
void add_node(Loop *loop, NodeSet *set, int32_t pc);
void add_definitions(Loop *loop, NodeSet *set, const Operand *operand);

// Fills `causes` with all that `effect` depends on. What decides a load's result is optional.
void find_causes(Loop *loop, int32_t effect, bool through_memory);

// The instruction of the loop whose result `reader` finds in the operand, or SPS_NONE.
int32_t writer_in_loop(const Loop *loop, const Instruction *reader, const Operand *operand);
bool is_invariant(Loop *loop, const Instruction *reader, const Operand *operand);
bool reads_memory(const Loop *loop, const Instruction *instruction); // that others can reach

// Whether another instruction of the loop writes to the address that this one reads.
bool is_rewritten(Loop *loop, const Instruction *access);

// Whether the loop can come from `from` to `to` without passing `avoided`.
bool can_reach(Loop *loop, int32_t from, int32_t to, int32_t avoided);

static inline bool has_cycle(Loop *loop, int32_t from, int32_t avoided) {
  return can_reach(loop, from, from, avoided);
}

// counters.c
bool exit_is_counted(Loop *loop, int32_t branch);

// swaps.c: whether the comparison is of what a compare-and-swap found and what it expected, and
// the two differ only when another thread has got on.
bool tests_retried_swap(Loop *loop, const Instruction *comparison);

// ranking.c
bool exit_is_ranked(Loop *loop, int32_t branch);

#endif
