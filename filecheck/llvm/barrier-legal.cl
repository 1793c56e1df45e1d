// Legal barrier use compiles in silence, and keeps its barriers.
// RUN: %opencl -Werror %s -o - | FileCheck %s
// RUN: %opencl -Werror -O1 -mllvm -structurizecfg-skip-uniform-regions %s -o %t.s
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

// CHECK-LABEL: lanes_assert:
kernel void lanes_assert(global int *out) {
  SIGNAL(-1);
  ASSERT(out[LANE] >= 0);
  out[1] = 1;
  WAIT(-1);
  out[2] = 2;
}

// CHECK-LABEL: asserts_in_a_loop:
kernel void asserts_in_a_loop(volatile global int *out, int count) {
#pragma nounroll
  for (int index = 0; index < count; index++) {
    ASSERT(out[LANE] != index);
    SIGNAL(-1);
    ASSERT(out[LANE + 64] != index);
    WAIT(-1);
  }
}

#define EACH_CASE(name, selector)                                                                  \
  kernel void name(volatile global int *out, int mode) {                                           \
    SIGNAL(-1);                                                                                    \
    switch (selector) {                                                                            \
    case 0:                                                                                        \
      WAIT_AMID(1);                                                                                \
      break;                                                                                       \
    case 1:                                                                                        \
      ASSERT(out[LANE]);                                                                           \
      WAIT_AMID(2);                                                                                \
      break;                                                                                       \
    case 5:                                                                                        \
      WAIT_AMID(3);                                                                                \
      return;                                                                                      \
    default:                                                                                       \
      WAIT_AMID(4);                                                                                \
    }                                                                                              \
  }

// CHECK-LABEL: case_by_argument:
// CHECK-COUNT-4: s_barrier_wait -1
EACH_CASE(case_by_argument, mode)

// CHECK-LABEL: case_by_wave:
// CHECK-COUNT-4: s_barrier_wait -1
EACH_CASE(case_by_wave, LANE / 32)

// CHECK-LABEL: specialised_waves:
kernel void specialised_waves(volatile global int *out) {
  SIGNAL(-1);
  if (LANE < 32) {
    WAIT_AMID(1);
  } else {
    WAIT_AMID(2);
  }
}

// CHECK-LABEL: one_test_twice:
kernel void one_test_twice(volatile global int *out, int mode) {
  if (mode > 3) {
    SIGNAL(-1);
  }
  out[LANE] = out[1];
  if (mode > 3) {
    WAIT(-1);
  }
}

// CHECK-LABEL: one_lane_of_each_wave:
kernel void one_lane_of_each_wave(volatile global int *out) {
  if (LANE % 32 == 0) {
    SIGNAL(-1);
  }
  out[LANE] = 1;
  WAIT(-1);
}

// CHECK-LABEL: elected_in_each_arm:
kernel void elected_in_each_arm(volatile global int *out, int flag) {
  if (WAVE == 0 && flag) {
    SIGNAL(-3);
  }
  out[LANE] = 1;
  if (WAVE == 0 && !flag) {
    SIGNAL(-3);
  }
  WAIT(-3);
}

// CHECK-LABEL: elected_has_its_own_code:
kernel void elected_has_its_own_code(volatile global int *out, int count) {
#pragma nounroll
  for (int index = 0; index < count; index++) {
    if (WAVE == 0) {
      SIGNAL(-3);
      out[2] = 1;
      WAIT(-3);
      out[7] = 2;
    } else {
      out[4] = 2;
      WAIT(-3);
      out[LANE] = out[9];
    }
  }
}

// CHECK-LABEL: last_trip_by_sum:
kernel void last_trip_by_sum(volatile global int *out, int count) { PIPELINE(index + 1 < count) }

// CHECK-LABEL: last_trip_by_difference:
kernel void last_trip_by_difference(volatile global int *out, int count) { PIPELINE(index < count - 1) }

// CHECK-LABEL: last_trip_by_equality:
kernel void last_trip_by_equality(volatile global int *out, int count) { PIPELINE(index != count - 1) }

// A join lies between the loop and the test that it runs at all.
// CHECK-LABEL: elected_but_in_the_last_trip:
kernel void elected_but_in_the_last_trip(volatile global int *out, int count) {
  if (count <= 0) {
    return;
  }
  if (WAVE == 0) {
    SIGNAL(-3);
  }
#pragma nounroll
  for (int index = 0; index < count; index++) {
    WAIT(-3);
    if (index + 1 < count && WAVE == 0) {
      SIGNAL(-3);
    }
    out[index] = 1;
  }
}

// CHECK-LABEL: first_and_last_trips:
kernel void first_and_last_trips(volatile global int *out, int count) {
#pragma nounroll
  for (int index = 0; index < count; index++) {
    if (index > 0) {
      WAIT(-1);
    }
    out[index] = 1;
    if (index + 1 < count) {
      SIGNAL(-1);
    }
    out[LANE] = 2;
  }
}

// CHECK-LABEL: lanes_spin:
kernel void lanes_spin(volatile global int *out) {
  SIGNAL(-1);
  if (out[LANE] < 0) {
    for (;;) {
      out[0] = 1;
    }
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
