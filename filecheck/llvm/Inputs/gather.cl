#include "barriers.h"

// Each index is loaded into half of a pair, so the allocator needs far more than the pressure.
kernel void gather(global float *restrict sums, const global float *restrict table,
                   const global int *restrict indexes) {
#pragma unroll
  for (int row = 0; row < 32; row++) {
    sums[LANE + 64 * row] += table[indexes[LANE + 64 * row]];
  }
}
