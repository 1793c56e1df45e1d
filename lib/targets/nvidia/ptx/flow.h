// A kernel's control flow, and the slice of it that can bear on barriers. Only that slice is run.
#ifndef SPS_TARGETS_NVIDIA_PTX_FLOW_H
#define SPS_TARGETS_NVIDIA_PTX_FLOW_H

#include "targets/nvidia/ptx/module.h"

// For each node, a list of numbers.
typedef struct Lists {
  int32_t *starts;
  int32_t *items;
} Lists;

// The nodes are the instructions, and one more for the kernel's end. Paths into a trap do not
// count: a kernel that traps has stopped, not hung.
typedef struct Flow {
  const Kernel *kernel;
  int32_t end;
  Lists successors;
  int32_t *joins;  // where all paths from a node meet: its nearest post-dominator, or SPS_NONE
  int32_t *depths; // in the tree of those
  bool *is_join;   // of a branch
} Flow;

typedef struct Slice {
  bool follows_memory; // stores to shared memory are in it
  bool *holds;         // by instruction
  int32_t *skips;      // for a node, the first one from it on that is held, is a join or is the end
  int32_t *slots;      // by register: where its value is kept, or SPS_NONE
  int32_t slot_count;
} Slice;

Flow analyse_ptx_flow(Arena *arena, const Kernel *kernel);
Slice slice_kernel(Arena *arena, const Flow *flow, bool follows_memory);

#endif
