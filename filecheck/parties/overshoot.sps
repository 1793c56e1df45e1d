// A wait for equality hangs only if the second addition gets in first. A wait for a minimum is safe.
// RUN: exits 1 splitsched check %s 2>&1 | FileCheck %s
// RUN: sed 's/counter_wait /counter_wait_min /' %s | splitsched check --format sps -
counter c
party waiter
go: counter_add on=c
// CHECK: :[[@LINE+1]]:1: error: 'waiter' hangs at 'w' on counter 'c': expected 1, reached 2 (1 over) [hang]
w: counter_wait on=c value=1
party adder
seen: counter_wait_min on=c value=1
// CHECK: :[[@LINE+1]]:1: note: the wait could pass only until 'more' of 'adder' took effect
more: counter_add on=c
// CHECK: note: other schedules finish; this one takes 3 steps:
// CHECK: note: step 1: 'waiter' runs 'go'
// CHECK: note: steps 2 to 3: 'adder' runs 'seen' to 'more'
