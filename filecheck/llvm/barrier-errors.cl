// Illegal barrier use is an error at its place in the source.
// RUN: not %opencl -gline-tables-only %s -o %t.s 2>&1 \
// RUN:   | FileCheck %s --implicit-check-not=error: --implicit-check-not=warning:
#include "Inputs/barriers.h"

kernel void nested(global int *out) {
  SIGNAL(-1);
  out[LANE] = 1;
  // CHECK: barrier-errors.cl:[[@LINE+2]]:3: error: {{.*}} signals id -1 while it is still open [nested-signal]
  // CHECK: note: {{.*}}barrier-errors.cl:[[@LINE-3]]:3: {{.*}} opened it
  SIGNAL(-1);
  WAIT(-1);
  WAIT(-1);
}

kernel void never_primed(global int *out) {
  out[LANE] = 1;
  // CHECK: barrier-errors.cl:[[@LINE+1]]:3: error: {{.*}} [unprimed-wait]
  WAIT(-1);
}

kernel void loop_not_primed(volatile global int *out, int count) {
#pragma nounroll
  do {
    // CHECK: barrier-errors.cl:[[@LINE+1]]:5: error: {{.*}} [unprimed-wait]
    WAIT(-1);
    out[LANE] = count;
    SIGNAL(-1);
  } while (--count);
  WAIT(-1);
}

kernel void loop_never_waits(volatile global int *out, int count) {
#pragma nounroll
  do {
    out[LANE] = count;
    // CHECK: barrier-errors.cl:[[@LINE+1]]:5: error: {{.*}} [nested-signal]
    SIGNAL(-1);
  } while (--count);
  WAIT(-1);
}

kernel void open_on_one_branch(int flag) {
  // CHECK: barrier-errors.cl:[[@LINE+1]]:3: error: {{.*}} [left-open]
  SIGNAL(-1);
  if (flag) {
    WAIT(-1);
  }
}

kernel void elected_twice(void) {
  if (WAVE == 0) {
    SIGNAL(-3);
  }
  SIGNAL(-1);
  WAIT(-1);
  if (WAVE == 1) {
    // CHECK: barrier-errors.cl:[[@LINE+1]]:5: error: {{.*}} signals id -3 {{.*}} [nested-signal]
    SIGNAL(-3);
  }
  WAIT(-3);
}

// A call hides what comes before it, but not what follows.
void elsewhere(void);
kernel void after_a_call(void) {
  elsewhere();
  WAIT(-1);
  // CHECK: barrier-errors.cl:[[@LINE+1]]:3: error: {{.*}} [unprimed-wait]
  WAIT(-1);
}

// Branches that may hang together do not hide a fault that needs none of them.
kernel void among_branches(volatile global int *out, int flag) {
  // CHECK: barrier-errors.cl:[[@LINE+1]]:3: error: {{.*}} [unprimed-wait]
  WAIT(-1);
  if (flag) {
    SIGNAL(-1);
  }
  out[0] = 1;
  if (out[1]) {
    WAIT(-1);
  }
}

// A trap excuses only its own path.
kernel void open_after_an_assert(global int *out) {
  // CHECK: barrier-errors.cl:[[@LINE+1]]:3: error: {{.*}} [left-open]
  SIGNAL(-1);
  ASSERT(out[LANE] >= 0);
  out[1] = 1;
}
