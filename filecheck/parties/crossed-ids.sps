// Each party is legal alone, but they take the two barriers in opposite orders. `schedule` checks
// the whole, and writes nothing.
// RUN: exits 1 splitsched check %s 2>&1 | FileCheck %s
// RUN: rm -f %t && exits 1 splitsched schedule %s -o %t 2>&1 | FileCheck %s
// RUN: test ! -e %t
party a
s0: signal id=0
// CHECK: error: 'a' hangs at 'w0' on id 0: phase 0 expected 2 arrivals, reached 1 (1 pending) [hang]
w0: wait id=0
s1: signal id=1
w1: wait id=1
party b
s1: signal id=1
// CHECK: note: 's0' of 'b' would change that, but is never reached
// CHECK: note: 'b' waits at 'w1' on id 1
w1: wait id=1
s0: signal id=0
w0: wait id=0
