// RUN: splitsched schedule --explain --effort fast %s 2>&1 >/dev/null | FileCheck %s

add: op
load: op latency=10 writes=x
use: op reads=x

// CHECK: block 0: 12 cycles as written, 11 reached, lower bound 11
// CHECK-NEXT: cycle 0: load: has a longer way to the end than add
// CHECK-NEXT: cycle 1: add: starts sooner than use
// CHECK-NEXT: cycle 10: use: nothing else could go; stalled 8 cycles for the result of load
// CHECK-NEXT: explain.sps: 3 nodes; 12 cycles as written, 11 reached, lower bound 11
