// Expected: the load of the data stays behind the wait that follows the load of the flag.
// The shape that clang 22 gives to: a relaxed load of a flag in LDS, a 128-bit load, a workgroup
// acquire fence, then a load of the data. The wait is the whole fence. Another wave stores the data
// and then releases the flag, so the result can see the flag with stale data.
	.text
	.globl kernel
	.p2align 8
	.type kernel,@function
kernel:
	s_setreg_imm32_b32 hwreg(HW_REG_WAVE_MODE, 25, 1), 1
	s_load_b128 s[4:7], s[0:1], 0
	s_load_b32 s3, s[0:1], 16
	v_lshlrev_b32 v2, 4, v0
	s_wait_kmcnt 0
	v_mul_lo_u32 v1, s3, v0
	v_and_b32 v1, 0x7c, v1
	ds_load_b32 v1, v1 // the flag
	ds_load_b128 v[2:5], v2 offset:3200
	s_wait_dscnt 0 // the fence
	v_mul_lo_u32 v2, v2, v3
	v_mad_u32 v2, v4, v5, v2
	v_mad_u32 v1, v1, v2, v1
	global_load_b32 v6, v0, s[4:5] scale_offset // the data
	s_wait_loadcnt 0
	v_xor_b32 v1, v1, v6
	global_store_b32 v0, v1, s[6:7] scale_offset
	s_endpgm
	.rodata
	.p2align 6
	.amdhsa_kernel kernel
		.amdhsa_user_sgpr_kernarg_segment_ptr 1
		.amdhsa_next_free_vgpr 128
		.amdhsa_next_free_sgpr 64
	.end_amdhsa_kernel
