// Alone, either party would start its slow signal first. Parties meet by position, so both keep
// their order across ids, while ordinary work still moves.
// RUN: splitsched schedule %s -o %t.sps && FileCheck %s --match-full-lines < %t.sps
// RUN: splitsched check %t.sps --against %s
party a
s0: signal id=0
w0: wait for=s0
s1: signal id=1 latency=30
w1: wait for=s1
ld: load latency=50
party b
repeat 1
s0: signal id=0
w0: wait for=s0
s1: signal id=1 latency=30
w1: wait for=s1
end
// CHECK: party a
// CHECK-NEXT: ld: {{.*}}
// CHECK-NEXT: s0: {{.*}}
// CHECK-NEXT: w0: {{.*}}
// CHECK-NEXT: s1: {{.*}}
// CHECK-NEXT: w1: {{.*}}
// CHECK-NEXT: party b
// CHECK-NEXT: repeat 1
// CHECK-NEXT: s0: {{.*}}
// CHECK-NEXT: w0: {{.*}}
// CHECK-NEXT: s1: {{.*}}
// CHECK-NEXT: w1: {{.*}}
// CHECK-NEXT: end
