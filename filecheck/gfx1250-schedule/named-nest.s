# RUN: exits 1 splitsched check %s
# RUN: %S/Inputs/code %s | FileCheck %s

# The other waves might signal only after the workgroup's barrier, so an earlier wait could hang.
# RUN: sed 's/^\tds_load.*/s_barrier_signal -1\ns_barrier_wait -1/' %s > %t.s
# RUN: exits 1 splitsched schedule %t.s 2>&1 | grep -q nested-signal

# CHECK:      s_barrier_signal 1
# CHECK-NEXT: s_barrier_wait 1 ; outer
# CHECK-NEXT: ds_load_b32
# CHECK:      s_barrier_signal 1
# CHECK-NEXT: s_barrier_wait 1
# CHECK-NOT:  s_barrier
kernel:
	s_mov_b32 m0, 0x20001
	s_barrier_init m0
	s_barrier_join 1
	s_barrier_signal 1
	ds_load_b32 v1, v0
	s_wait_dscnt 0
	s_barrier_signal 1
	s_barrier_wait 1
	v_add_f32 v2, v1, v1
	s_barrier_wait 1 ; outer
	s_endpgm
