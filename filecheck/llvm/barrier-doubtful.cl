// A fault on a path that the branches may rule out is a warning, and the kernel compiles.
// RUN: %opencl -gline-tables-only %s -o %t.s 2>&1 | FileCheck %s --implicit-check-not=error:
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

// LLVM runs the two arms of a divergent branch one after the other.
kernel void specialised_waves(volatile global int *out) {
  if (LANE < 32) {
    out[0] = 1;
    SIGNAL(-1);
    out[1] = 1;
  } else {
    SIGNAL(-1);
    out[LANE] = out[2];
  }
  WAIT(-1);
}
