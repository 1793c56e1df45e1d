// A fault on a path that the branches may rule out is a warning, and the kernel compiles.
// RUN: %opencl -gline-tables-only %s -o %t.s 2>&1 | FileCheck %s --implicit-check-not=error:
// RUN: %opencl -gline-tables-only -mllvm -structurizecfg-skip-uniform-regions %s -o %t.s 2>&1 \
// RUN:   | FileCheck %s --implicit-check-not=error:
#include "Inputs/barriers.h"

kernel void same_condition(volatile global int *out) {
  if (out[0]) {
    SIGNAL(-1);
  }
  if (out[0]) {
    // CHECK-DAG: barrier-doubtful.cl:[[@LINE+1]]:5: warning: {{.*}} unless the branches rule out that path [unprimed-wait]
    WAIT(-1);
  }
}

kernel void skips_first_wait(volatile global int *out, int count) {
  int index = 0;
#pragma nounroll
  do {
    if (index >= out[1]) {
      // CHECK-DAG: barrier-doubtful.cl:[[@LINE+1]]:7: warning: {{.*}} [unprimed-wait]
      WAIT(-1);
    }
    SIGNAL(-1);
  } while (++index < count);
  WAIT(-1);
}

// A wave whose lanes disagree runs both arms.
kernel void split_wave(volatile global int *out) {
  if (LANE < 16) {
    out[0] = 1;
    // CHECK-DAG: barrier-doubtful.cl:[[@LINE+1]]:5: warning: {{.*}} [nested-signal]
    SIGNAL(-1);
    out[1] = 1;
  } else {
    out[4] = 3;
    SIGNAL(-1);
    out[LANE] = out[2];
  }
  WAIT(-1);
}

// Only the path that can run is named.
// RUN: %opencl %s -o %t.s 2>&1 | grep 'void one_case_short' | count 1
kernel void one_case_short(volatile global int *out, int mode) {
  // CHECK-DAG: barrier-doubtful.cl:[[@LINE+1]]:3: warning: {{.*}} [left-open]
  SIGNAL(-1);
  if (mode == 0) {
    WAIT_AMID(1);
  } else if (mode == 1) {
    WAIT_AMID(2);
  } else if (mode != 2) {
    WAIT_AMID(3);
  }
}

kernel void elected_waits_twice(volatile global int *out) {
  if (WAVE == 0) {
    SIGNAL(-3);
    WAIT(-3);
    // CHECK-DAG: barrier-doubtful.cl:[[@LINE+1]]:5: warning: {{.*}} [unprimed-wait]
    WAIT(-3);
    out[7] = 2;
  } else {
    out[4] = 2;
    WAIT(-3);
    out[LANE] = out[9];
  }
}

// Legal if the loop runs at least once.
kernel void counts_on_an_iteration(volatile global int *out, int count) {
  // CHECK-DAG: barrier-doubtful.cl:[[@LINE+1]]:3: warning: {{.*}} [left-open]
  SIGNAL(-1);
  if (count > 0) {
#pragma nounroll
    for (;;) {
      WAIT(-1);
      if (--count == 0) {
        break;
      }
      SIGNAL(-1);
    }
  }
}

kernel void elected_under_a_condition(volatile global int *out) {
  if (out[0] & (WAVE == 0)) {
    SIGNAL(-3);
  }
  if (out[0] & 1) {
    WAIT(-3);
  }
}

kernel void elected_but_for_the_last(int count) {
  bool is_first = WAVE == 0;
  if (is_first) {
    SIGNAL(-3);
  }
#pragma nounroll
  do {
    WAIT(-3);
    if ((count != 1) & is_first) {
      SIGNAL(-3);
    }
  } while (--count);
  if (is_first) {
    SIGNAL(-3);
  }
  WAIT(-3);
}

// The inner loop does not run before the first signal.
kernel void inner_loop_skipped_at_first(volatile global int *out, int count) {
#pragma nounroll
  for (int outer = 0; outer < count; outer++) {
#pragma nounroll
    for (int inner = 0; inner < out[outer]; inner++) {
      WAIT(-1);
      SIGNAL(-1);
    }
    if (outer == 0) {
      SIGNAL(-1);
    }
  }
  WAIT(-1);
}

// Neither test singles out the last trip.
kernel void stops_a_trip_early(volatile global int *out, int count) {
  // CHECK-DAG: barrier-doubtful.cl:[[@LINE+1]]:3: warning: {{.*}} [unprimed-wait]
  PIPELINE(index + 2 < count)
}

kernel void stops_at_another_bound(volatile global int *out, int count, int bound) {
  // CHECK-DAG: barrier-doubtful.cl:[[@LINE+1]]:3: warning: {{.*}} [left-open]
  PIPELINE(index + 1 < bound)
}

kernel void signals_only_in_the_last_trip(volatile global int *out, int count) {
  // CHECK-DAG: barrier-doubtful.cl:[[@LINE+1]]:3: warning: {{.*}} [left-open]
  PIPELINE(index + 1 >= count)
}
