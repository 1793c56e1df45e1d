# A generator with no pass for waits gets them, across blocks and before fences too.
# RUN: exits 1 splitsched check %s
# RUN: %S/Inputs/code %s | FileCheck %s
# RUN: splitsched schedule %s -o %t.s 2>&1 | FileCheck %s --check-prefix=SUMMARY
# RUN: splitsched check %t.s

# SUMMARY: missing waits added: 5

# CHECK:      .Lloop:
# CHECK-NEXT: s_wait_dscnt 0x1
# CHECK-NEXT: v_add_f32 v3, v3, v1
# CHECK-NEXT: s_cbranch_scc1
# CHECK-NEXT: s_wait_kmcnt 0x0
# CHECK-NEXT: s_mov_b32 exec_lo, s2
# CHECK:      s_wait_dscnt 0x0
# CHECK-NEXT: v_add_f32 v3, v4, v2
kernel:
	s_load_b32 s2, s[0:1], 0
	ds_load_b32 v1, v0
	ds_load_b32 v2, v0 offset:4
.Lloop:
	v_add_f32 v3, v3, v1
	s_cbranch_scc1 .Lloop
	s_mov_b32 exec_lo, s2
	v_mov_b32 v4, v3
	v_add_f32 v3, v4, v2
	s_endpgm

# A signal waits for the accesses that share its token, and for no others.
# CHECK-LABEL: handover:
# CHECK:      s_wait_tensorcnt 0x1
# CHECK-NEXT: s_barrier_signal
handover:
	tensor_load_to_lds s[12:15], s[4:11] // st.token:0
	tensor_load_to_lds s[16:19], s[4:11] // st.token:1
	s_setprio 1
	s_barrier_signal -1                  // st.token:0
	s_barrier_wait -1                    // st.token:0
	s_endpgm

# A clause that stays in place makes way for the wait.
# CHECK-LABEL: in_clause:
# CHECK-NEXT: ds_load_b32
# CHECK-NEXT: global_store_b32
# CHECK-NEXT: s_wait_dscnt 0x0
in_clause:
	ds_load_b32 v1, v0
	s_clause 1
	global_store_b32 v0, v2, s[0:1] scope:SCOPE_SYS
	global_store_b32 v0, v1, s[0:1] offset:4 scope:SCOPE_SYS
	s_endpgm
