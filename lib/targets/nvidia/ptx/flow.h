// A kernel's control flow, and the slice of it that can bear on barriers. Only that slice is run.
#ifndef SPS_TARGETS_NVIDIA_PTX_FLOW_H
#define SPS_TARGETS_NVIDIA_PTX_FLOW_H

#include "targets/nvidia/ptx/module.h"

// For each node, a list of numbers.
typedef struct Lists {
  int32_t *starts;
  int32_t *items;
} Lists;

// What a register may point into, on any path.
typedef struct Pointer {
  uint32_t spaces; // FLAG_SHARED and FLAG_LOCAL
  bool varies;
  uint32_t offset; // on the stack, if it never varies
} Pointer;

// Why a loop may never end.
typedef enum Spin { SPIN_NONE, SPIN_ON_MEMORY, SPIN_UNPROVED, SPIN_ENDLESS } Spin;

// The nodes are the instructions, and one more for the kernel's end. Paths into a trap do not
// count: a kernel that traps has stopped, not hung.
typedef struct Flow {
  const Kernel *kernel;
  int32_t end;
  Lists successors;
  Lists predecessors;
  int32_t *joins;    // where all paths from a node meet: its nearest post-dominator, or SPS_NONE
  int32_t *depths;   // in the tree of those
  bool *is_join;     // of a branch
  Lists definitions; // by register
  Lists deciders;    // by instruction: the branches that decide whether it runs
  Pointer *pointers; // by register
  uint8_t *spins;    // by branch: a Spin
} Flow;

static inline bool forks(const Flow *flow, int32_t node) {
  return flow->successors.starts[node + 1] - flow->successors.starts[node] > 1;
}

static inline bool contains_node(const int32_t *first, const int32_t *end, int32_t item) {
  while (first < end && *first != item) {
    first++;
  }
  return first < end;
}

typedef struct Slice {
  bool follows_memory;  // stores to shared memory are in it
  const bool *suspects; // by instruction: it may write over an mbarrier, so its address is in it
  bool *holds;          // by instruction
  bool *yields;         // likewise: some result of it has a slot
  int32_t *skips; // for a node, the first one from it on that is held, is a join or is the end
  int32_t *slots; // by register: where its value is kept, or SPS_NONE
  int32_t slot_count;
} Slice;

Flow analyse_ptx_flow(Arena *arena, const Kernel *kernel);
Slice slice_kernel(Arena *arena, const Flow *flow, bool follows_memory, const bool *suspects);

// The one instruction whose result `reader` finds in the operand, or NULL. Unless `within` is NULL,
// only the instructions that it marks count. The second goes on past plain moves.
const Instruction *reaching_writer(const Flow *flow, const Instruction *reader,
                                   const Operand *operand, const bool *within);
const Instruction *original_writer(const Flow *flow, const Instruction *reader,
                                   const Operand *operand);

// pointers.c
Pointer *find_pointers(Arena *arena, const Kernel *kernel);
Pointer pointer_in(const Flow *flow, const Operand *operand);
Pointer pointer_of(const Flow *flow, const Instruction *instruction, int index); // an address
bool may_touch_stack(const Flow *flow, const Instruction *instruction);

#endif
