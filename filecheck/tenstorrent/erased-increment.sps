// The sender clears its counter after it has let the receivers go, and may erase their next round.
// RUN: exits 1 splitsched check %s 2>&1 | FileCheck %s
// RUN: sed '/^clear/d; s/^gap: op/clear: noc_semaphore_set sem=0 value=0/' %s | splitsched check --format sps -
target blackhole
semaphore 2 initial=1
party sender core=1,2
repeat 50
// CHECK: error: 'sender' on core 1,2 hangs at 'ready' on semaphore 0 of core 1,2: expected 139, reached {{[0-9]+}}
ready: noc_semaphore_wait sem=0 value=139
gap: op
go: noc_semaphore_set_multicast from=1,2 to=16,11 dests=139 sem=1 source=2
clear: noc_semaphore_set sem=0 value=0
end
b: noc_write_barrier
party row core=2,2 last=16,2
repeat 50
reset: noc_semaphore_set sem=1 value=0
up: noc_semaphore_inc core=1,2 sem=0
w: noc_semaphore_wait sem=1 value=1
end
b: noc_atomic_barrier
party rest core=1,3 last=16,11
repeat 50
reset: noc_semaphore_set sem=1 value=0
up: noc_semaphore_inc core=1,2 sem=0
w: noc_semaphore_wait sem=1 value=1
end
b: noc_atomic_barrier
