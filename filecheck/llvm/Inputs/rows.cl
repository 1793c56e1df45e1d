#include "barriers.h"

enum { ROWS = 24 };

kernel __attribute__((LIMIT)) void rows(const global float4 *restrict in,
                                        global float4 *restrict out) {
  float4 rows[ROWS];
#pragma unroll
  for (int row = 0; row < ROWS; row++) {
    rows[row] = in[LANE + 64 * row];
  }
#ifndef LOADS_FIRST
  __builtin_amdgcn_sched_barrier(0);
#endif
#pragma unroll
  for (int row = 0; row < ROWS; row++) {
    out[LANE + 64 * row] = rows[row];
  }
#ifdef LOADS_FIRST
  __builtin_amdgcn_sched_group_barrier(0x20, ROWS, 0);
  __builtin_amdgcn_sched_group_barrier(0x40, ROWS, 0);
#endif
}
