# RUN: %S/Inputs/code %s | FileCheck %s

# Loads go out in the order of their users, and one wait serves all that have arrived.
# CHECK-LABEL: loads_first:
# CHECK:      ds_load_b128 v[8:11], v0
# CHECK-NEXT: ds_load_b128 v[12:15], v0 offset:16
# CHECK-NEXT: s_mov_b32 s0, 0
# CHECK-NEXT: s_wait_dscnt 0x1
# CHECK-NEXT: v_add_f32 v3, v8, v8
# CHECK-NEXT: s_wait_dscnt 0x0
# CHECK-NEXT: v_add_f32 v4, v12, v12
# CHECK-NEXT: s_endpgm
loads_first:
	s_mov_b32 s0, 0
	ds_load_b128 v[8:11], v0
	s_wait_dscnt 0
	v_add_f32 v3, v8, v8
	ds_load_b128 v[12:15], v0 offset:16
	s_wait_dscnt 0
	v_add_f32 v4, v12, v12
	s_endpgm

# The loads cross the back edge, so their order and the count at the loop's head stay.
# CHECK-LABEL: .Lloop:
# CHECK:      s_wait_dscnt 0x1
# CHECK-NEXT: v_add_f32 v3, v3, v1
# CHECK-NEXT: ds_load_b32 v1, v0
# CHECK:      s_wait_dscnt 0x1
# CHECK-NEXT: v_add_f32 v4, v4, v2
# CHECK-NEXT: ds_load_b32 v2, v0 offset:4
# CHECK-NEXT: s_cbranch_scc1
back_edge:
	ds_load_b32 v1, v0
	ds_load_b32 v2, v0 offset:4
.Lloop:
	s_wait_dscnt 1
	v_add_f32 v3, v3, v1
	ds_load_b32 v1, v0
	s_wait_dscnt 1
	v_add_f32 v4, v4, v2
	ds_load_b32 v2, v0 offset:4
	s_add_co_i32 s2, s2, -1
	s_cmp_lg_u32 s2, 0
	s_cbranch_scc1 .Lloop
	s_endpgm

# No register needs these waits. They order memory before a signal, and a store before a flag.
# CHECK-LABEL: meaning:
# CHECK:      tensor_load_to_lds
# CHECK:      ds_store_b32 v0, v1
# CHECK-DAG:  s_wait_dscnt 0x0
# CHECK-DAG:  s_wait_tensorcnt 0x0
# CHECK:      s_barrier_signal
# CHECK:      global_store_b32
# CHECK:      s_wait_storecnt 0x0
# CHECK-NEXT: ds_store_b32 v0, v2
meaning:
	tensor_load_to_lds s[12:15], s[4:11]
	ds_store_b32 v0, v1
	s_wait_dscnt 0
	s_wait_tensorcnt 0
	s_barrier_signal -1
	s_barrier_wait -1
	global_store_b32 v0, v1, s[0:1]
	s_wait_storecnt 0
	v_mov_b32 v2, 1
	ds_store_b32 v0, v2
	s_endpgm

# CHECK-LABEL: combined:
# CHECK:      s_wait_loadcnt_dscnt 0x0
# CHECK-NEXT: v_add_f32 v3, v4, v2
combined:
	global_load_b128 v[4:7], v0, s[0:1]
	s_wait_loadcnt 0
	ds_load_b32 v2, v0
	s_wait_dscnt 0
	v_add_f32 v3, v4, v2
	s_endpgm

# An address may not be overwritten before it is translated.
# CHECK-LABEL: replay:
# CHECK:      global_load_b32 v1, v0
# CHECK:      s_wait_xcnt 0x0
# CHECK-NEXT: v_mov_b32 v0, 0
# CHECK:      s_wait_loadcnt 0x0
replay:
	s_setreg_imm32_b32 hwreg(HW_REG_WAVE_MODE, 25, 1), 1
	global_load_b32 v1, v0, s[0:1]
	s_wait_loadcnt 0
	v_add_f32 v2, v1, v1
	v_mov_b32 v0, 0
	v_add_f32 v3, v0, v0
	s_endpgm

# Also where they stood side by side, in the opposite order.
# CHECK-LABEL: reversed:
# CHECK-NEXT: ds_load_tr8_b64 v[2:3]
# CHECK-NEXT: ds_load_tr8_b64 v[4:5]
# CHECK-NEXT: ds_load_tr8_b64 v[6:7]
reversed:
	ds_load_tr8_b64 v[6:7], v0 offset:16
	ds_load_tr8_b64 v[4:5], v0 offset:8
	ds_load_tr8_b64 v[2:3], v0
	s_wait_dscnt 0
	v_add_f64 v[8:9], v[2:3], v[8:9]
	v_add_f64 v[8:9], v[4:5], v[8:9]
	v_add_f64 v[8:9], v[6:7], v[8:9]
	global_store_b64 v0, v[8:9], s[0:1]
	s_endpgm

# CHECK-LABEL: needless:
# CHECK-NEXT: ds_load_b32 v1, v0
# CHECK-NEXT: s_wait_dscnt 0x0
# CHECK-NEXT: v_add_f32 v1, v1, v1
# CHECK-NEXT: s_endpgm
needless:
	ds_load_b32 v1, v0
	s_wait_dscnt 1
	s_wait_dscnt 0
	v_add_f32 v1, v1, v1
	s_endpgm
