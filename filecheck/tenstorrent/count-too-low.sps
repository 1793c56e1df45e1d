// A count set below the rectangle. The software's number is overtaken, and the barrier never passes.
// RUN: exits 1 splitsched check %s 2>&1 | FileCheck %s
// RUN: sed 's/dests=6/dests=7/' %s | splitsched check --format sps -
target wormhole
party sender core=1,1
// CHECK: :[[@LINE+2]]:1: error: 'm' of 'sender' on core 1,1 gives 6 destinations, but its rectangle has 7 [multicast-count]
// CHECK: note: 1,1 to 4,2 on NoC 0 spans 4 x 2 = 8 tiles; less the sender, as there is no loopback
m: noc_write_multicast from=1,1 to=4,2 dests=6 loopback=no bytes=16384
// CHECK: :[[@LINE+1]]:1: error: {{.*}} hangs at 'b' {{.*}} expected 12, reached 14 (2 over) [hang]
b: noc_write_barrier
