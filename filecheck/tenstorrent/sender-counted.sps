// The sender counts only with loopback.
// RUN: exits 1 splitsched check %s 2>&1 | FileCheck %s
// RUN: sed 's/loopback=no/loopback=yes/' %s | splitsched check --format sps -
// RUN: sed 's/core=1,1/core=6,1/' %s | splitsched check --format sps -
target wormhole
party sender core=1,1
// CHECK: gives 8 destinations, but its rectangle has 7 [multicast-count]
m: noc_write_multicast from=1,1 to=4,2 dests=8 loopback=no
// CHECK: expected 8, reached 7 (1 short) [hang]
b: noc_write_barrier
