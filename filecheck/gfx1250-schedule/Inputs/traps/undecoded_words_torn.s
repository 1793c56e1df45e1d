// Expected: the line after raw words stays directly behind them, or the file is refused.
// llvm-objdump 22 prints a newer assembler's three-word tensor copy as two raw words and a compare.
// The compare is the copy's third word, which names its descriptors.
	.text
	.globl kernel
	.p2align 8
	.type kernel,@function
kernel:
	s_load_b64 s[2:3], s[0:1], 0
	v_lshlrev_b32 v1, 2, v0
	s_wait_kmcnt 0
	.long 0xd0310000
	.long 0x00200000
	v_cmp_ge_u16_e32 vcc_lo, s32, v18
	v_mul_f32 v6, v7, v7
	v_mul_f32 v6, v6, v6
	global_load_b32 v4, v1, s[2:3]
	s_wait_loadcnt 0
	v_add_f32 v6, v6, v4
	global_store_b32 v1, v6, s[2:3]
	s_endpgm
	.rodata
	.p2align 6
	.amdhsa_kernel kernel
		.amdhsa_user_sgpr_kernarg_segment_ptr 1
		.amdhsa_next_free_vgpr 128
		.amdhsa_next_free_sgpr 64
	.end_amdhsa_kernel
