// A stretch of instructions that LLVM lets a scheduler reorder.
#ifndef SPS_LLVM_REGION_H
#define SPS_LLVM_REGION_H

#include "splitsched.h"
#include "llvm/CodeGen/LiveIntervals.h"

namespace splitsched {

struct Region {
  llvm::MachineBasicBlock *block;
  llvm::MachineInstr *before; // null at the top of the block; this and `end` never move
  llvm::MachineBasicBlock::iterator end;
  unsigned size;              // as LLVM first counted it
  llvm::SlotIndex first_slot; // before anything that the first instruction does
  llvm::SlotIndex last_slot;  // after anything that the last one does

  llvm::MachineBasicBlock::iterator begin() const {
    return before ? std::next(llvm::MachineBasicBlock::iterator(before)) : block->begin();
  }
};

// What a region's instructions use, gathered while its graph is built and needed to reorder it.
struct Contents {
  struct Read {
    sps_node node;
    llvm::LiveRange *range;
  };

  std::vector<llvm::MachineInstr *> instructions; // by node
  std::vector<llvm::LiveRange *> ranges;          // all that are touched, less the main ranges...
  std::vector<llvm::LiveInterval *> split;        // ...of these, which have subranges
  std::vector<Read> reads;
};

// By node: where it stands in `order`.
std::vector<sps_node> places_in(llvm::ArrayRef<sps_node> order);

// Puts the instructions in `order`, and brings liveness and the operands' flags up to date.
void reorder(const Region &region, const Contents &contents, llvm::ArrayRef<sps_node> order,
             llvm::LiveIntervals &intervals);

// Takes back a call of `reorder` with the same arguments.
void undo_reorder(const Region &region, const Contents &contents, llvm::ArrayRef<sps_node> order,
                  llvm::LiveIntervals &intervals);

// Lanes that are no longer live together must not share a register. This gives them new ones, which
// outdates all `Contents`.
void separate_components(llvm::ArrayRef<llvm::LiveInterval *> split,
                         llvm::LiveIntervals &intervals);

} // namespace splitsched

#endif
