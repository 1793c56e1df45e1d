// Names are a block's own, and a pair may span blocks.
// RUN: splitsched schedule %s -o %t.sps && FileCheck %s < %t.sps
// RUN: splitsched check %t.sps --against %s
// RUN: grep -v '^prime' %s | exits 1 splitsched check -
// RUN: sed 's/^block loop.*/&\nentry/' %s | exits 1 splitsched check -

block start -> loop
prime: signal id=0
a: load latency=9
block loop -> loop done
w: wait id=0
a: load latency=9
s: signal id=0 after=a
block done
w: wait id=0

// CHECK:      {{^}}block start
// CHECK-NEXT: a: load latency=9 cycle=0
// CHECK-NEXT: prime: signal id=0 cycle=1
// CHECK-NEXT: block loop
// CHECK-NEXT: a: load latency=9 cycle=0
// CHECK-NEXT: w: wait id=0 cycle=1
// CHECK-NEXT: s: signal id=0 after=a cycle=9
