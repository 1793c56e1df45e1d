// The area of the rectangle is not the count where it crosses columns 8 and 9.
// RUN: exits 1 splitsched check %s 2>&1 | FileCheck %s
// RUN: sed 's/dests=10/dests=8/' %s | splitsched check --format sps -
target blackhole
party sender core=1,3
// CHECK: gives 10 destinations, but its rectangle has 8 [multicast-count]
// CHECK: note: 1,2 to 10,2 on NoC 0 spans 10 x 1 = 10 tiles; less 2 without a worker; the sender is outside
m: noc_write_multicast from=1,2 to=10,2 dests=10
b: noc_write_barrier
