// The reader fills one buffer before it feeds the other, and the compute kernel needs both.
// RUN: exits 1 splitsched check %s 2>&1 | FileCheck %s
// RUN: sed 's/buffer 0 pages=2/buffer 0 pages=3/' %s | splitsched check --format sps -
target wormhole
buffer 0 pages=2
buffer 1 pages=1
party reader core=1,1
repeat 3
// CHECK: error: 'reader' on core 1,1 hangs at 'room' on the pages popped from buffer 0 (capacity 2): expected at least 1, reached 0
room: cb_reserve_back cb=0
put: cb_push_back cb=0
end
room1: cb_reserve_back cb=1
put1: cb_push_back cb=1
party compute core=1,1
// CHECK: note: 'compute' on core 1,1 waits at 'scale' on the pages pushed to buffer 1
scale: cb_wait_front cb=1
repeat 3
get: cb_wait_front cb=0
pop: cb_pop_front cb=0
end
