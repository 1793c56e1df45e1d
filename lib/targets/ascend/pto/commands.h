// The commands on a studied file. Each reports its faults and returns the verdict.
#ifndef SPS_TARGETS_PTO_COMMANDS_H
#define SPS_TARGETS_PTO_COMMANDS_H

#include "targets/ascend/pto/write.h"
#include "targets/language.h"

// The lowering that `check` judges; the caller destroys its program.
PtoLowering *pto_check_core(Module *module, const Kernel *kernel, AscendCore core,
                            sps_status *status);
sps_status pto_check(Module *module);

sps_status pto_sync(Module *module, Splices *splices, Text *output);

// The caller destroys its program.
PtoLowering *pto_schedule_core(Module *module, const Kernel *kernel, AscendCore core,
                               sps_effort effort);

// Returns how many operations moved, and writes nothing if none did.
int32_t pto_reorder(Job *job, Module *module, Text *output);

// Whether `module`, less its sync, is `original` in an order that keeps every dependence.
sps_status pto_compare(Module *module, Module *original);

#endif
