// Waiting for all but the newest group says nothing of that group.
// RUN: splitsched check %s
// RUN: sed 's/groups=1/groups=2/' %s | exits 1 splitsched check --format sps - 2>&1 | FileCheck %s
counter a
counter b
party p
first: counter_set on=a value=1 queue=copies
c0: queue_commit queue=copies
second: counter_set on=b value=1 queue=copies
c1: queue_commit queue=copies
w: queue_wait queue=copies groups=1
// CHECK: error: 'use' of 'p' needs counter 'a' to be 1, but finds 0 [value-changed]
use: counter_expect on=a value=1
all: queue_drain queue=copies
last: counter_expect on=b value=1
