// The paths that a wave can take through a function. LLVM turns a switch, or an if with an else,
// into a row of ifs that test flags, so most paths through the blocks cannot run. The IR still
// shows which can.
#ifndef SPS_LLVM_PATHS_H
#define SPS_LLVM_PATHS_H

#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/SmallPtrSet.h"
#include "llvm/IR/Function.h"

namespace splitsched {

// A block, as it is reached with some outcomes of the branches before it.
struct Step {
  const llvm::BasicBlock *block = nullptr;
  llvm::SmallVector<unsigned, 2> successors;
  bool is_exit = false; // a step that traps has no successors either
};

// By block: the successor that an elected wave takes if the other conditions allow it.
using Elections = llvm::SmallDenseMap<const llvm::BasicBlock *, const llvm::BasicBlock *>;

// Tells paths apart only by the branches that decide whether the `wanted` blocks run. The first
// step is the entry. Empty if there are too many, or if one wave may run two arms that are both
// wanted.
std::vector<Step> follow_paths(const llvm::Function &function,
                               const llvm::SmallPtrSetImpl<const llvm::BasicBlock *> &wanted,
                               const Elections &elections);

} // namespace splitsched

#endif
