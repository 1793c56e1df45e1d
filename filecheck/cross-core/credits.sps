// A two-slot FIFO from the cube core to its vector cores. The unused credits are drained at the end.
// RUN: splitsched check %s
// DEFINE: %{refused} = exits 1 splitsched check --format sps - 2>&1 | FileCheck %s --check-prefix
// RUN: sed 's/^repeat 2 .*drain/repeat 3/' %s | %{refused}=MORE
// MORE: error: 'c' hangs at 'drain' on flag 1 of 'c': expected at least 1, reached 0
// RUN: sed 's/^repeat 2 .*drain/repeat 1/' %s | %{refused}=FEWER
// FEWER: flag 1 of 'c' is left at 1, but must end at 0 [counter-not-drained]
// RUN: sed '/^room/d; /^free/d' %s | %{refused}=AHEAD
// AHEAD: takes flag 0 of 'v[0]' to 16, past the limit of 15 [count-over-limit]
target ascend910b
party c kind=cube
repeat 40
room: sync_block_wait id=1
full: sync_block_set id=0 mode=2
end
repeat 2 // drain
drain: sync_block_wait id=1
end
party v kind=vector copies=2
repeat 2
prime: sync_block_set id=1 mode=2
end
repeat 40
get: sync_block_wait id=0
free: sync_block_set id=1 mode=2
end
