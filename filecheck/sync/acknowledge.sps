// Under the causal rule, an id is used again only once its last wait is known to have run.
// RUN: splitsched sync %s -o %t.sps
// RUN: splitsched check %t.sps --against %s 2>&1 | not grep warning:
// RUN: splitsched sync %t.sps | cmp - %t.sps
// RUN: grep -v ^// %t.sps | FileCheck %s --implicit-check-not=signal --implicit-check-not=wait --implicit-check-not=fence
pipe load
pipe math
rule causal
events 1
a: copy pipe=load writes=x
b: add pipe=math reads=x
c: copy pipe=load writes=y
d: add pipe=math reads=y
// CHECK: signal pool=load>math
// CHECK-NEXT: wait pool=load>math
// CHECK-NEXT: signal pool=math>load
// CHECK: c: copy
// CHECK-NEXT: wait pool=math>load
// CHECK-NEXT: signal pool=load>math
// CHECK-NEXT: wait pool=load>math
