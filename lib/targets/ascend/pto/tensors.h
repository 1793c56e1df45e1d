// Sets of values that may be one tensor, each named by its lowest.
#ifndef SPS_TARGETS_PTO_TENSORS_H
#define SPS_TARGETS_PTO_TENSORS_H

#include "targets/ascend/pto/kernel.h"

int32_t pto_first_of(int32_t *sets, int32_t value);
void pto_unite(int32_t *sets, int32_t a, int32_t b);

// With each of the kernel's arguments that is memory.
void pto_unite_with_arguments(const Module *module, int32_t *sets, int32_t value,
                              const Kernel *kernel);

#endif
