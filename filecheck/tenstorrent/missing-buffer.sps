// The receivers' range is wider than the buffer's.
// RUN: exits 1 splitsched check %s 2>&1 | FileCheck %s
// RUN: sed '/^buffer/s/last=3,1/last=4,1/' %s | splitsched check --format sps -
target wormhole
buffer 0 pages=2 core=2,1 last=3,1
party receiver core=2,1 last=4,1
// CHECK: error: 'r' of 'receiver' on core 4,1 uses buffer 0, which that core does not have [no-such-buffer]
r: cb_reserve_back cb=0
p: cb_push_back cb=0
