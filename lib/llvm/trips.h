// What LLVM's analysis of loops' counters adds to the branches' own conditions. By now LLVM has
// rewritten each loop's test, so `if (k + 1 < n) signal` seldom tests the same value.
#ifndef SPS_LLVM_TRIPS_H
#define SPS_LLVM_TRIPS_H

#include "llvm/Analysis/AssumptionCache.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/ScalarEvolution.h"
#include "llvm/Analysis/TargetLibraryInfo.h"
#include "llvm/IR/Dominators.h"

namespace splitsched {

// A comparison that has been made when a latch branches, and that always agrees with the latch's.
struct LastTripTest {
  const llvm::Value *comparison;
  bool is_negated;
};

using LastTripTests = llvm::SmallVector<LastTripTest, 1>;

class Trips {
public:
  explicit Trips(llvm::Function &function);

  // Empty unless the block is a loop's only latch.
  LastTripTests last_trip_tests(const llvm::BasicBlock &block);

  // Of an integer, over all trips.
  llvm::ConstantRange range_of(const llvm::Value *value);

private:
  llvm::DominatorTree tree;
  llvm::LoopInfo loops;
  llvm::TargetLibraryInfoImpl target_library;
  llvm::TargetLibraryInfo library;
  llvm::AssumptionCache assumptions;
  llvm::ScalarEvolution evolution;
};

} // namespace splitsched

#endif
