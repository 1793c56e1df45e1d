// Random gfx1250 kernels, for tests.
#ifndef SPS_TESTS_RANDOM_KERNEL_H
#define SPS_TESTS_RANDOM_KERNEL_H

#include "support/text.h"

// Appends a kernel of about `size` instructions whose barriers and waits are sound. It has loops,
// branches, banks, fences and, by the seed, tokens and either mode of xcnt and of scheduling. Some
// of its hazard gaps are too short, as those of real kernels are.
void add_random_kernel(Text *text, uint64_t seed, int32_t size);

#endif
