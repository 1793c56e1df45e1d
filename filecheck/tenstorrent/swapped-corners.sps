// NoC 1 runs left and up, so these corners go the long way round. Two rows are harvested.
// RUN: exits 1 splitsched check %s 2>&1 | FileCheck %s
// RUN: sed 's/from=19,18 to=21,18/from=21,18 to=19,18/' %s | splitsched check --format sps -
target wormhole
chip coordinates=translated harvested=7,10
party sender core=18,19 noc=1
// CHECK: gives 3 destinations, but its rectangle has 7
// CHECK: note: {{.*}} spans 9 x 1 = 9 tiles, round the edge of the chip; less 2 without a worker
// CHECK: note: the count is right for the corners swapped: NoC 1 runs left and up
row: noc_write_multicast from=19,18 to=21,18 dests=3
all: noc_write_multicast from=25,25 to=18,18 dests=63
b: noc_write_barrier
