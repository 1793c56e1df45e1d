// Foreseeing how many vector registers LLVM's allocator will take on an AMD GPU. That is more than
// the pressure, and by much if a wide register is filled or emptied piece by piece.
#ifndef SPS_LLVM_ALLOCATION_H
#define SPS_LLVM_ALLOCATION_H

#include "registers.h"

namespace splitsched {

// For the function as it stands, give or take a few. Counts only to a little past `enough`.
unsigned foresee_allocation(const llvm::MachineSchedContext &pass, Registers &registers,
                            sps_class register_class, unsigned enough);

} // namespace splitsched

#endif
