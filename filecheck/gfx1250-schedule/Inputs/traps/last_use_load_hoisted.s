// Expected: a load with `th:TH_LOAD_LU` stays behind earlier loads of the same address.
// A last-use load lets the cache drop the dirty data. LLVM marks a spill slot's final reload so.
	.text
	.globl kernel
	.p2align 8
	.type kernel,@function
kernel:
	s_load_b64 s[2:3], s[0:1], 0
	v_lshlrev_b32 v1, 2, v0
	s_wait_kmcnt 0
	scratch_store_b32 off, v0, off offset:8
	v_mul_lo_u32 v5, v0, v0
	v_mul_lo_u32 v2, v5, v5
	v_add_nc_u32 v7, v5, v2
	scratch_load_b32 v2, off, off offset:8
	v_add_nc_u32 v7, v7, v7
	scratch_load_b32 v3, off, off offset:8 th:TH_LOAD_LU
	s_wait_loadcnt 0
	v_mul_lo_u32 v3, v3, v3
	v_mul_lo_u32 v3, v3, v3
	v_add3_u32 v2, v2, v3, v7
	global_store_b32 v1, v2, s[2:3]
	s_endpgm
	.rodata
	.p2align 6
	.amdhsa_kernel kernel
		.amdhsa_user_sgpr_kernarg_segment_ptr 1
		.amdhsa_next_free_vgpr 128
		.amdhsa_next_free_sgpr 64
	.end_amdhsa_kernel
