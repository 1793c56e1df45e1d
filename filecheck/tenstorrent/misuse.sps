// RUN: exits 1 splitsched check %s 2>&1 | FileCheck %s
// RUN: sed 's/^chip .*/& dynamic_noc=yes/' %s | exits 1 splitsched check --format sps - 2>&1 | not grep shared-noc
target wormhole
chip harvested=11
buffer 0 pages=4 peer=assumed
party reader core=1,1
repeat 2
room: cb_reserve_back cb=0 pages=3
// CHECK: moves 3 pages from page 3, past the end of buffer 0, which has 4 [buffer-straddle]
put: cb_push_back cb=0 pages=3
end
m: noc_write_multicast from=2,1 to=3,1 dests=2 linked=yes
// CHECK: 'w' {{.*}} follows a linked multicast on NoC 0, but does not go to its rectangle [broken-link]
w: noc_write
// CHECK: goes to 1,11, which is not a live worker core [no-such-worker]
i: noc_semaphore_inc core=1,11 sem=0
// CHECK: counts only its own writes on NoC 0, but the hardware counts those of 'writer' on core 1,1 too [shared-noc]
b: noc_full_barrier
party writer core=1,1
w: noc_write
b: noc_write_barrier
