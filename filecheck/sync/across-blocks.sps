// A pair spans a branch, and one in an arm proves nothing after the join.
// RUN: splitsched sync %s -o %t.sps
// RUN: splitsched check %t.sps --against %s 2>&1 | not grep warning:
// RUN: splitsched sync %t.sps | cmp - %t.sps
// RUN: grep -v ^// %t.sps | FileCheck %s --implicit-check-not=signal --implicit-check-not=wait --implicit-check-not=fence
pipe load
pipe math
block entry -> then join
a: copy pipe=load writes=x
block then -> join
b: copy pipe=load writes=y
c: add pipe=math reads=y
block join
d: add pipe=math reads=x
// CHECK: a: copy
// CHECK-NEXT: signal pool=load>math id=[[#OUTER:]]
// CHECK: b: copy
// CHECK-NEXT: signal pool=load>math id=[[#INNER:]]
// CHECK-NEXT: wait pool=load>math id=[[#INNER]]
// CHECK: block join
// CHECK-NEXT: wait pool=load>math id=[[#OUTER]]
