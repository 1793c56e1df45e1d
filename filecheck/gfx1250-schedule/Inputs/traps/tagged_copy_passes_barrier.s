// Expected: a copy from global memory stays behind a barrier that publishes global stores.
// The copy reads what the other waves stored before the barrier. The tags are true of the LDS.
	.text
	.globl kernel
	.p2align 8
	.type kernel,@function
kernel:
	s_load_b64 s[2:3], s[0:1], 0
	v_lshlrev_b32 v1, 2, v0
	s_wait_kmcnt 0
	global_store_b32 v1, v0, s[2:3]
	ds_store_b32 v1, v0 // st.token:0
	s_wait_storecnt_dscnt 0
	s_barrier_signal -1 // st.token:0
	s_barrier_wait -1 // st.token:0
	tensor_load_to_lds s[4:7], s[8:15] // st.token:1
	s_wait_tensorcnt 0
	ds_load_b32 v2, v1 offset:4096 // st.token:1
	s_wait_dscnt 0
	global_store_b32 v1, v2, s[2:3] offset:4096
	s_endpgm
	.rodata
	.p2align 6
	.amdhsa_kernel kernel
		.amdhsa_user_sgpr_kernarg_segment_ptr 1
		.amdhsa_next_free_vgpr 128
		.amdhsa_next_free_sgpr 64
	.end_amdhsa_kernel
