// The hardware reads the source word when it likes. A flush, or an answer, must come before a change.
// RUN: exits 1 splitsched check %s 2>&1 | FileCheck %s
// RUN: sed 's/^gap: op/gap: noc_writes_flushed/' %s | splitsched check --format sps -
// RUN: sed 's/^gap: op/gap: noc_semaphore_wait sem=1 value=2/' %s | splitsched check --format sps -
target wormhole
party sender core=1,1
repeat 3
valid: noc_semaphore_set sem=0 value=1
// CHECK: error: 'm' {{.*}} needs semaphore 0 of core 1,1 to be 1, but finds 0 [value-changed]
m: noc_semaphore_set_multicast from=2,1 to=3,1 dests=2 sem=0
gap: op
clear: noc_semaphore_set sem=0 value=0
acked: noc_semaphore_wait sem=1 value=2
again: noc_semaphore_set sem=1 value=0
end
b: noc_write_barrier
party receiver core=2,1 last=3,1
repeat 3
w: noc_semaphore_wait sem=0 value=1
clear: noc_semaphore_set sem=0 value=0
ack: noc_semaphore_inc core=1,1 sem=1
end
b: noc_atomic_barrier
