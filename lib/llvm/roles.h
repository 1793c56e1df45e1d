// Waves that have code of their own, chosen by their index.
#ifndef SPS_LLVM_ROLES_H
#define SPS_LLVM_ROLES_H

#include "paths.h"

namespace splitsched {

// Empties the steps of waves whose index keeps them from all of the blocks. False if there are
// none.
bool keep_role(std::vector<Step> &steps,
               const llvm::SmallPtrSetImpl<const llvm::BasicBlock *> &blocks);

} // namespace splitsched

#endif
