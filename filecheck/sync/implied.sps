// The load is ordered before the store through math, so it gets no pair of its own.
// RUN: splitsched sync %s -o %t.sps
// RUN: splitsched check %t.sps --against %s 2>&1 | not grep warning:
// RUN: splitsched sync %t.sps | cmp - %t.sps
// RUN: grep -v ^// %t.sps | FileCheck %s --implicit-check-not=signal --implicit-check-not=wait --implicit-check-not=fence
pipe load
pipe math
pipe store
a: copy pipe=load writes=x
b: copy pipe=load writes=other
c: add pipe=math writes=early
d: add pipe=math reads=x writes=y
e: copy pipe=store reads=x,y
// Signals go as early, and waits as late, as they can.
// CHECK: a: copy
// CHECK-NEXT: signal pool=load>math
// CHECK: c: add
// CHECK-NEXT: wait pool=load>math
// CHECK-NEXT: d: add
// CHECK-NEXT: signal pool=math>store
// CHECK-NEXT: wait pool=math>store
// CHECK-NEXT: e: copy
