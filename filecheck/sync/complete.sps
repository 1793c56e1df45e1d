// Sync that is there is kept and counts. Its id is lent out if the pool has no other.
// RUN: splitsched sync %s -o %t.sps
// RUN: splitsched check %t.sps --against %s 2>&1 | not grep warning:
// RUN: splitsched sync %t.sps | cmp - %t.sps
// RUN: grep -v ^// %t.sps | FileCheck %s --implicit-check-not=signal --implicit-check-not=wait --implicit-check-not=fence
pipe load
pipe math
events 1
a: copy pipe=load writes=x
s: signal pool=load>math id=0
w: wait pool=load>math id=0
b: add pipe=math reads=x
c: copy pipe=load writes=y
d: add pipe=math reads=y
// CHECK: s: signal
// CHECK-NEXT: w: wait
// CHECK-NEXT: b: add
// CHECK-NEXT: c: copy
// CHECK-NEXT: signal pool=load>math id=0
// CHECK-NEXT: wait pool=load>math id=0
