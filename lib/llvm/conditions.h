// What the branches that one lane has taken tell about the IR's values.
#ifndef SPS_LLVM_CONDITIONS_H
#define SPS_LLVM_CONDITIONS_H

#include "llvm/IR/BasicBlock.h"
#include "llvm/IR/ConstantRange.h"
#include <map>

namespace splitsched {

using Facts = std::map<const llvm::Value *, llvm::ConstantRange>;
using Cases = llvm::SmallVector<Facts, 2>;

// The values whose facts `assume` and `known_range` may use or add, `value` among them.
llvm::SmallVector<const llvm::Value *, 8> parts_of(const llvm::Value *value);

// Adds each way in which `condition` can come out as `outcome`. With an `elected_outcome`, tests of
// the wave's identity all favour that one.
void assume(const Facts &facts, const llvm::Value *condition, bool outcome, Cases &cases,
            std::optional<bool> elected_outcome = std::nullopt);

// Leaves out what arithmetic would add, so that a loop's counter has only a few ranges.
llvm::ConstantRange known_range(const Facts &facts, const llvm::Value *value);

// Null unless the block ends in a conditional branch.
const llvm::Value *condition_of(const llvm::BasicBlock &block);

// The condition under which a lane takes the second arm of a divergent branch; else null.
const llvm::Value *condition_of_else(const llvm::Value *condition);

enum class Scope : uint8_t { Wave, Workgroup };

// Whether the value comes from the lane's or the wave's index in a way that can make it differ
// within the scope.
bool varies_within(Scope scope, const llvm::Value *value);

// Whether the value rests on nothing but such indexes and constants.
bool is_index_only(const llvm::Value *value);

} // namespace splitsched

#endif
