// The input's own pairs get ids if they have none.
// RUN: splitsched sync %s -o %t.sps
// RUN: splitsched check %t.sps --against %s
// RUN: splitsched sync %t.sps | cmp - %t.sps
// RUN: grep -v ^// %t.sps | FileCheck %s
// RUN: sed 's/^events 3/events 2/' %s | exits 2 splitsched sync --format sps - 2>&1 | FileCheck %s --check-prefix=FULL
pipe load
pipe math
events 3
pool other 1
a: copy pipe=load writes=x
s: signal pool=load>math // first
b: copy pipe=load writes=y
t: signal pool=load>math
u: wait for=s
v: wait for=t
c: add pipe=math reads=x,y
n: signal pool=load>math id=0
m: wait for=n
o: signal pool=other
q: wait for=o
d: copy pipe=load writes=x
// CHECK: s: signal pool=load>math id=1 // first
// CHECK: t: signal pool=load>math id=2
// CHECK: c: add
// CHECK-NEXT: signal pool=math>load id=0
// CHECK: o: signal pool=other{{$}}
// FULL: error: 't' has no id{{.*}}[id-not-given]
