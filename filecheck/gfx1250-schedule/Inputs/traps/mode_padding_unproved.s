// Expected: a schedule that passes its own proof.
// The padding for the write of MODE stands in the block before it.
	.text
	.globl kernel
	.p2align 8
	.type kernel,@function
kernel:
	s_load_b64 s[2:3], s[0:1], 0
	v_lshlrev_b32 v1, 2, v0
	s_wait_kmcnt 0
	v_mul_f32 v6, v0, v0
	v_mul_f32 v6, v6, v6
	v_mov_b32 v7, 0
	v_nop
	v_nop
	s_cmp_eq_u32 s4, 0
	s_cbranch_scc0 .Lrest
	s_getreg_b32 s5, hwreg(HW_REG_WAVE_MODE)
	s_setreg_imm32_b32 hwreg(HW_REG_WAVE_MODE, 24, 1), 1
.Lrest:
	global_load_b32 v4, v1, s[2:3]
	s_wait_loadcnt 0
	v_mul_f32 v4, v4, v4
	global_load_b128 v[8:11], v1, s[2:3] offset:4096
	s_wait_loadcnt 0
	v_add_f32 v4, v4, v8
	global_store_b32 v1, v4, s[2:3]
	s_endpgm
	.rodata
	.p2align 6
	.amdhsa_kernel kernel
		.amdhsa_user_sgpr_kernarg_segment_ptr 1
		.amdhsa_next_free_vgpr 128
		.amdhsa_next_free_sgpr 64
	.end_amdhsa_kernel
