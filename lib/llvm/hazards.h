// The dependences that tokens do not express well: through physical registers, and through the
// fences that users set.
#ifndef SPS_LLVM_HAZARDS_H
#define SPS_LLVM_HAZARDS_H

#include "splitsched.h"
#include "llvm/CodeGen/MachineInstr.h"

namespace splitsched {

struct Predecessor {
  sps_node node;
  int32_t delay; // SPS_NONE for the node's latency
};

using Predecessors = llvm::SmallVector<Predecessor, 16>;

// Adds each node that is not SPS_NONE, with no delay.
void follow(llvm::ArrayRef<sps_node> nodes, Predecessors &predecessors);

// One unit of a physical register. Most writes of a flags register are dead, and those may pass
// each other.
class UnitHazards {
public:
  void read(sps_node node, Predecessors &predecessors);
  void write(sps_node node, bool is_dead, Predecessors &predecessors);
  bool was_written() const { return writer != SPS_NONE; }

private:
  sps_node writer = SPS_NONE;
  llvm::SmallVector<sps_node, 8> readers;
  llvm::SmallVector<sps_node, 8> dead_writers;
};

// The edges of `sched_barrier`s whose masks let some kinds of instruction pass.
class FenceHazards {
public:
  // Takes the last of `instructions`, which are the region's so far.
  void add(llvm::ArrayRef<llvm::MachineInstr *> instructions, bool is_fence,
           Predecessors &predecessors);
  void clear() { masks.clear(); }

  // Whether, in any region so far, a fence has held like accesses on both of its sides. LLVM
  // clusters accesses before it reads the masks, and drops a fence's edges that contradict that.
  bool parts_accesses = false;

private:
  struct Mask {
    unsigned held_kinds;
    sps_node fence = SPS_NONE;             // the last with this mask
    llvm::SmallVector<sps_node, 16> since; // those of the held kinds after it
    unsigned kinds_met = 0;                // of the held kinds
    unsigned kinds_fenced = 0;             // those that were met before the fence

    bool hold(sps_node node, unsigned kinds);
  };

  Mask &mask_of(llvm::ArrayRef<llvm::MachineInstr *> instructions);

  llvm::SmallVector<Mask, 2> masks;
};

} // namespace splitsched

#endif
