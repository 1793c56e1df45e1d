# Each wait guards both buffers, so neither pair can close before the other opens.
# RUN: echo untouched > %t.s
# RUN: exits 1 splitsched schedule %s -o %t.s 2>&1 | FileCheck %s
# RUN: grep -x untouched %t.s
# CHECK: impossible.s:{{[0-9]+}}:{{[0-9]+}}: error:
tangled:
	s_barrier_signal -1 // st.token:0
	s_barrier_signal -1 // st.token:1
	s_barrier_wait -1 // st.token:0,1
	s_barrier_wait -1 // st.token:0,1
	s_endpgm
