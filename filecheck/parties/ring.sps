// A two-slot queue between a producer and a consumer, and the same with one item too few.
// RUN: splitsched check %s
// RUN: sed 's/^repeat 100 .*/repeat 99/' %s | exits 1 splitsched check --format sps - 2>&1 | FileCheck %s
counter free initial=2 drained=yes
counter full limit=2 drained=yes
party producer
repeat 100 // items
room: counter_take on=free
put: counter_add on=full later=yes
end
party consumer
repeat 100
// CHECK: :[[@LINE+1]]:1: error: 'consumer' hangs at 'get' on counter 'full': expected at least 1, reached 0 (1 short) [hang]
get: counter_take on=full
done: counter_add on=free
end
// CHECK: note: the schedule takes 495 steps
