// 64 cores run the kernel, but the box round them holds 66, and all of those answer.
// RUN: exits 1 splitsched check %s 2>&1 | FileCheck %s
// RUN: sed 's/dests=64/dests=66/' %s | splitsched check --format sps -
target blackhole
party sender core=1,2
// CHECK: gives 64 destinations, but its rectangle has 66 [multicast-count]
// CHECK: note: every worker in the rectangle answers, even one that runs no kernel
m: noc_write_multicast from=1,2 to=13,7 dests=64 loopback=yes
b: noc_write_barrier
