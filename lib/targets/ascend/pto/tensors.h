// Sets of values that may be one tensor, each named by its lowest.
#ifndef SPS_TARGETS_PTO_TENSORS_H
#define SPS_TARGETS_PTO_TENSORS_H

#include "support/sets.h"
#include "targets/ascend/pto/kernel.h"

void pto_unite(int32_t *sets, int32_t a, int32_t b);

// With each of the kernel's arguments that is memory.
void pto_unite_with_arguments(const Module *module, int32_t *sets, int32_t value,
                              const Kernel *kernel);

#endif
