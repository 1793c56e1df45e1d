// Ranges conflict where they overlap, and with their whole space.
// RUN: splitsched sync %s -o %t.sps
// RUN: splitsched check %t.sps --against %s 2>&1 | not grep warning:
// RUN: splitsched sync %t.sps | cmp - %t.sps
// RUN: grep -v ^// %t.sps | FileCheck %s --implicit-check-not=signal --implicit-check-not=wait --implicit-check-not=fence
pipe load
pipe math
a: copy pipe=load writes=m[0:64]
b: add pipe=math reads=m[64:128]
c: add pipe=math reads=m[63:65]
d: copy pipe=load writes=m
// CHECK: a: copy
// CHECK-NEXT: signal pool=load>math
// CHECK-NEXT: b: add
// CHECK-NEXT: wait pool=load>math
// CHECK-NEXT: c: add
// CHECK-NEXT: signal pool=math>load
// CHECK-NEXT: wait pool=math>load
// CHECK-NEXT: d: copy
