// A waiter that sees only the parity misses a phase if the other side gets two ahead.
// RUN: exits 1 splitsched check %s 2>&1 | FileCheck %s
// RUN: sed 's/^idle: op/idle: counter_take on=seen/' %s | splitsched check --format sps -
barrier b count=1 parity=yes
counter seen
party producer
first: barrier_arrive on=b
idle: op
second: barrier_arrive on=b
party consumer
// CHECK: error: 'consumer' hangs at 'w' on barrier 'b' for parity 0
w: barrier_wait on=b parity=0
ack: counter_add on=seen
