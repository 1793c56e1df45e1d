// RUN: splitsched schedule %s | FileCheck %s

a: op latency=10
b: op after=a:3
c: op after=a
d: op after=a:25

// CHECK: {{^}}b: op after=a:3 cycle=3
// CHECK-NEXT: c: op after=a cycle=10
// CHECK-NEXT: d: op after=a:25 cycle=25
