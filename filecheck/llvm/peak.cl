// All rows are live at once in any order. That is past the limit, but holding a load back would
// save nothing, and cost a second trip to memory.
// RUN: %opencl -Rpass-missed=splitsched %s -o - 2>&1 | FileCheck %s --implicit-check-not=remark:
#include "Inputs/barriers.h"

// CHECK-NOT: s_wait_loadcnt
// CHECK: s_clause 0xf
// CHECK-COUNT-16: global_load_b128
// CHECK-NOT: global_load
// CHECK: Occupancy: 12
kernel void normalise(global float4 *rows, const global float4 *restrict biases) {
  rows += LANE;
  float4 sum = 0;
#pragma unroll
  for (int row = 0; row < 16; row++) {
    sum += rows[128 * row] * rows[128 * row];
  }
#pragma unroll
  for (int row = 0; row < 16; row++) {
    rows[128 * row] = rows[128 * row] * sum + biases[row];
  }
}
