// Giving up a value that is computed early, to compute it again where it is used.
#ifndef SPS_LLVM_SINK_H
#define SPS_LLVM_SINK_H

#include "registers.h"

namespace splitsched {

// No order of `region` can free the registers that are live into it, but LLVM hoists cheap values
// out of loops and counts on its scheduler to put them back. This does that for values with one
// use, if they are enough to reach a better step of the class. Returns whether anything moved.
bool sink_values(const llvm::MachineSchedContext &pass, Registers &registers,
                 sps_class register_class, const Region &region);

} // namespace splitsched

#endif
