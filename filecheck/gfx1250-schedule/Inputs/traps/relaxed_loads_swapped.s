// Expected: two small LDS loads that may be atomic or volatile keep their order.
// Relaxed atomic loads of workgroup scope compile to plain loads with no wait between them.
// Both read word 0 here, a counter that only grows, so second - first must not be negative.
	.text
	.globl kernel
	.p2align 8
	.type kernel,@function
kernel:
	s_setreg_imm32_b32 hwreg(HW_REG_WAVE_MODE, 25, 1), 1
	s_load_b64 s[2:3], s[0:1], 0
	v_lshlrev_b32 v1, 2, v0
	s_wait_kmcnt 0
	v_mul_lo_u32 v2, v0, v0
	v_mad_u32 v2, v2, v0, v0
	v_and_b32 v2, 0, v2
	ds_load_b32 v2, v2 // first
	v_mov_b32 v3, 0
	ds_load_b32 v3, v3 // second
	s_wait_dscnt 1
	v_sub_nc_u32 v2, 0, v2
	s_wait_dscnt 0
	v_lshlrev_b32 v3, 1, v3
	v_ashrrev_i32 v3, 1, v3
	v_max_i32 v3, 0, v3
	v_add_nc_u32 v2, v3, v2
	global_store_b32 v1, v2, s[2:3]
	s_endpgm
	.rodata
	.p2align 6
	.amdhsa_kernel kernel
		.amdhsa_user_sgpr_kernarg_segment_ptr 1
		.amdhsa_next_free_vgpr 128
		.amdhsa_next_free_sgpr 64
	.end_amdhsa_kernel
