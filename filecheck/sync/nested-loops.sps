// A carried pair is primed and drained outside both loops, either of which may run no times.
// RUN: splitsched sync %s -o %t.sps
// RUN: splitsched check %t.sps --against %s 2>&1 | not grep warning:
// RUN: splitsched sync %t.sps | cmp - %t.sps
// RUN: grep -v ^// %t.sps | FileCheck %s --implicit-check-not=signal --implicit-check-not=wait --implicit-check-not=fence
pipe load
pipe math
block entry -> outer
block outer -> inner exit
block inner -> body outer
block body -> inner
ld: copy pipe=load writes=tile
mm: matmul pipe=math reads=tile
block exit
// CHECK: block entry
// CHECK-NEXT: signal pool=math>load id=[[#ID:]]
// CHECK: block body
// CHECK-NEXT: wait pool=math>load id=[[#ID]]
// CHECK-NEXT: ld: copy
// CHECK-NEXT: signal pool=load>math
// CHECK-NEXT: wait pool=load>math
// CHECK-NEXT: mm: matmul
// CHECK-NEXT: signal pool=math>load id=[[#ID]]
// CHECK-NEXT: block exit
// CHECK-NEXT: wait pool=math>load id=[[#ID]]
