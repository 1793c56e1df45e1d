#include "barriers.h"

#define EACH_ROW _Pragma("unroll") for (int row = 0; row < 12; row++)

kernel void in_memory(global float *data, float factor) {
  data += LANE;
  EACH_ROW {
    data[64 * row] *= factor;
    __builtin_amdgcn_sched_barrier(MASK);
  }
}

kernel void from_the_lds(local float *tile, global float *restrict out) {
  EACH_ROW {
    float value = tile[LANE + 32 * row];
    __builtin_amdgcn_sched_barrier(MASK);
    out[LANE + 64 * row] = value * value;
  }
}
