// Judging a function's barriers, over all of its paths.
#ifndef SPS_LLVM_BARRIERS_H
#define SPS_LLVM_BARRIERS_H

#include "library.h"
#include "llvm/CodeGen/MachineScheduler.h"

namespace splitsched {

// Reports faults through LLVM's diagnostics. False if one of them is an error.
bool check_barriers(const llvm::MachineSchedContext &pass, Library &library);

} // namespace splitsched

#endif
