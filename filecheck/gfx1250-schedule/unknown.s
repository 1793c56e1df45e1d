# Nothing crosses an unknown instruction, and a wait that may be meant for it stays.
# RUN: splitsched schedule %s -o %t.s 2>&1 | FileCheck %s --check-prefix=SUMMARY
# RUN: grep -v '^#' %t.s | FileCheck %s
# SUMMARY: unknown instructions kept as fences: 1
# CHECK:      ds_load_b32 v1, v0
# CHECK-NEXT: s_mov_b32 s0, 0
# CHECK-NEXT: s_wait_dscnt 0x0
# CHECK-NEXT: v_mov_b32 v1, v1
# CHECK-NEXT: image_of_the_future v4, v1
# CHECK-NEXT: s_wait_loadcnt 0{{$}}
# CHECK-NEXT: v_mov_b32 v5, v4
unknown:
	ds_load_b32 v1, v0
	s_wait_dscnt 0
	s_mov_b32 s0, 0
	v_mov_b32 v1, v1
	image_of_the_future v4, v1
	s_wait_loadcnt 0
	v_mov_b32 v5, v4
	s_endpgm
