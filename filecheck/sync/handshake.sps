// Under the causal rule, with every id in use, new pairs borrow one and acknowledge it.
// RUN: splitsched sync %s -o %t.sps
// RUN: splitsched check %t.sps --against %s 2>&1 | not grep warning:
// RUN: splitsched sync %t.sps | cmp - %t.sps
// RUN: grep -v ^// %t.sps | FileCheck %s --implicit-check-not=fence
// Where the two ways cross, either id's next signal would breach the rule, so only a fence will do.
// RUN: sed 's/^w: wait.*/&\nr: signal pool=math>load id=0\nq: wait pool=math>load id=0/; /^[pdkt]:/d' %s | sed '/^w:/{h;d}; /^r:/G' \
// RUN:   | splitsched sync --format sps - | grep -v ^// | FileCheck %s --check-prefix=CROSSED
pipe load
pipe math
events 1
rule causal
block entry -> head
p: signal pool=math>load id=0
block head -> body exit
block body -> head
k: wait pool=math>load id=0
a: copy pipe=load writes=x
s: signal pool=load>math id=0
w: wait pool=load>math id=0
b: add pipe=math reads=x
c: copy pipe=load writes=y
e: add pipe=math reads=y
t: signal pool=math>load id=0
block exit
d: wait pool=math>load id=0
// CHECK: c: copy
// CHECK-NEXT: signal pool=math>load id=0
// CHECK-NEXT: wait pool=math>load id=0
// CHECK-NEXT: signal pool=load>math id=0
// CHECK-NEXT: wait pool=load>math id=0
// CHECK-NEXT: e: add
// CROSSED: c: copy
// CROSSED-NEXT: fence
