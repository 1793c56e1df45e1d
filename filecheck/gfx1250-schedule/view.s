# The picture marks the nest where the text has it, also when the repair crosses a fence.
# RUN: splitsched view %s --picture dot 2> /dev/null | FileCheck %s

# CHECK:      n0 [label="s_barrier_signal
# CHECK-NEXT: n4 [label="s_barrier_wait
# CHECK-NEXT: n1 [label="s_setprio
# CHECK:      signals id -1 while it is still open
kernel:
	s_barrier_signal -1
	s_setprio 1
	s_barrier_signal -1
	s_barrier_wait -1
	s_barrier_wait -1
	s_endpgm
