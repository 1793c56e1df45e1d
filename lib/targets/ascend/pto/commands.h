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

// Reads the text that `pto_sync` wrote.
Module *pto_study_result(const Module *module, const Text *output);

// A result is written even if it is undecided: one warning takes the place of the diagnostics from
// that one on, and this gives SPS_OK. Any other status is passed on.
sps_status pto_warn_if_undecided(const Module *module, const Rule *rule, sps_status status,
                                 size_t diagnostics);

#endif
