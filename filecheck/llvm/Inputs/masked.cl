#include "barriers.h"
#pragma OPENCL EXTENSION cl_khr_fp16 : enable

kernel void dot(const global half16 *restrict in, global float8 *restrict out) {
  half16 left[STEPS], right[STEPS];
  float8 sum = 0;
#pragma unroll
  for (int step = 0; step < STEPS; step++) {
    left[step] = in[LANE + 64 * step];
    right[step] = in[LANE + 64 * step + 32];
  }
  __builtin_amdgcn_sched_barrier(MASK);
#pragma unroll
  for (int step = 0; step < STEPS; step++) {
    sum = __builtin_amdgcn_wmma_f32_16x16x32_f16(0, left[step], 0, right[step], 0, sum, 0, 0);
  }
  out[LANE] = sum;
}
