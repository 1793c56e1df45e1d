# To stinkytofu the next WMMA ends a gap, so it stays inside one that is open at the region's end.
# RUN: for effort in fast normal best; do \
# RUN:   splitsched schedule %s --effort $effort -o %t.s 2> %t.log && \
# RUN:   exits 1 grep unproved-schedule %t.log && FileCheck %s < %t.s || exit 1; \
# RUN: done

# CHECK: {{^}}	v_wmma_i32
# CHECK: {{^}}	v_swmmac
kernel:
	s_barrier_signal -1 // st.token:1
	v_wmma_f32_16x16x4_f32 v[8:15], v[12:13], v[24:25], v[40:47]
	s_barrier_wait -1 // st.token:1
	s_barrier_signal -1 // st.token:0
	global_store_async_from_lds_b32 v[16:16], v[7:7], s[10:11] // st.token:2
	v_add_f64 v[4:5], v[34:35], v[10:11]
	v_wmma_i32_16x16x64_iu8 v[16:23], v[8:15], v[8:15], v[0:7]
	v_swmmac_f32_16x16x64_bf16 v[24:31], v[40:47], v[64:79], v[32:32]
	v_nop
	v_nop
	v_nop
.Lend:
	v_permlanex16_b32 v[15:15], v[9:9], s30, s31
	s_barrier_wait -1 // st.token:0
	s_endpgm
