// Legal barrier use compiles in silence, and keeps its barriers.
// RUN: %opencl -Werror %s -o - | FileCheck %s
#include "Inputs/barriers.h"

// CHECK-LABEL: primed_loop:
// CHECK: s_barrier_signal -1
// CHECK: Loop Header
// CHECK: s_barrier_wait -1
// CHECK: s_barrier_signal -1
// CHECK: s_barrier_wait -1
kernel void primed_loop(volatile global int *out, int count) {
  SIGNAL(-1);
#pragma nounroll
  for (int index = 0; index < count; index++) {
    WAIT(-1);
    out[LANE] = index;
    SIGNAL(-1);
  }
  WAIT(-1);
}

// CHECK-LABEL: cluster_builtin:
// CHECK-DAG: s_barrier_signal -3
// CHECK-DAG: s_barrier_wait -3
kernel void cluster_builtin(int count) {
  for (int index = 0; index < count; index++) {
    __builtin_amdgcn_s_cluster_barrier();
  }
}

// CHECK-LABEL: elected_by_wave:
kernel void elected_by_wave(volatile global int *out, int flag) {
  if (WAVE == 0) {
    SIGNAL(-3);
  }
  SIGNAL(-1);
  out[LANE] = 1;
  WAIT(-1);
  WAIT(-3);
}

// CHECK-LABEL: elected_by_lane:
kernel void elected_by_lane(volatile global int *out) {
  if (LANE < 32) {
    SIGNAL(-3);
  }
  out[LANE] = 1;
  WAIT(-3);
}

// CHECK-LABEL: early_exit:
kernel void early_exit(volatile global int *out, int flag) {
  if (flag) {
    return;
  }
  SIGNAL(-1);
  if (out[0]) {
    __builtin_trap();
  }
  WAIT(-1);
}

// A function may close what its caller opened, and leave an id open for it.
__attribute__((noinline)) void turn_over(void) {
  WAIT(-1);
  SIGNAL(-1);
}

__attribute__((noinline)) void arrive(void) { SIGNAL(-1); }

// CHECK-LABEL: through_calls:
kernel void through_calls(void) {
  arrive();
  turn_over();
  WAIT(-1);
  arrive();
  WAIT(-1);
}

// CHECK-LABEL: through_assembly:
kernel void through_assembly(void) {
  SIGNAL(-1);
  __asm volatile("s_barrier_wait -1");
  SIGNAL(-1);
  __asm volatile("s_barrier_wait -1");
}
