// With one id, pairs are shortened. The other pool keeps its own, and there is no fence.
// RUN: splitsched sync %s -o %t.sps
// RUN: splitsched check %t.sps --against %s 2>&1 | not grep warning:
// RUN: splitsched sync %t.sps | cmp - %t.sps
// RUN: grep -v ^// %t.sps | FileCheck %s --implicit-check-not=signal --implicit-check-not=wait --implicit-check-not=fence
pipe load
pipe math
pipe move
pool load>math 1
a0: copy pipe=load writes=x0
a1: copy pipe=load writes=x1
a2: copy pipe=load writes=x2
b0: copy pipe=move writes=y0
b1: copy pipe=move writes=y1
c0: add pipe=math reads=x0,y0
c1: add pipe=math reads=x1,y1
c2: add pipe=math reads=x2
// CHECK: a0: copy
// CHECK-NEXT: signal pool=load>math id=0
// CHECK-NEXT: a1: copy
// CHECK-NEXT: wait pool=load>math id=0
// CHECK-NEXT: signal pool=load>math id=0
// CHECK: b0: copy
// CHECK-NEXT: signal pool=move>math id=0
// CHECK-NEXT: b1: copy
// CHECK-NEXT: signal pool=move>math id=1
// CHECK-NEXT: wait pool=move>math id=0
// CHECK-NEXT: c0: add
// CHECK-NEXT: wait pool=move>math id=1
// CHECK-NEXT: wait pool=load>math id=0
// CHECK-NEXT: signal pool=load>math id=0
// CHECK-NEXT: c1: add
// CHECK-NEXT: wait pool=load>math id=0
