// The pairs are nested and the block is over its limit. One schedule mends both.
// RUN: splitsched schedule -q %s -o %t.sps && splitsched check %t.sps --against %s
// RUN: grep -v '^//' %t.sps | FileCheck %s
// CHECK:      l[[FIRST:.]]: load
// CHECK-NEXT: s[[FIRST]]: signal
// CHECK-NEXT: w[[FIRST]]: wait
// CHECK-NEXT: l[[SECOND:.]]: load
// CHECK-NEXT: s[[SECOND]]: signal
// CHECK-NEXT: w[[SECOND]]: wait
class v 1
token a,b class=v
la: load latency=10 writes=a
lb: load latency=10 writes=b
sa: signal id=0 reads=a
sb: signal id=0 reads=b
wa: wait for=sa reads=a
wb: wait for=sb reads=b
