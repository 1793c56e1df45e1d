// Expected: the result assembles, as the input does.
// The filler stands for the rest of a loop that only just fits its branch.
	.text
	.globl kernel
	.p2align 8
	.type kernel,@function
kernel:
.Ltop:
	global_load_b32 v2, v1, s[0:1]
	ds_load_b32 v4, v1
	s_wait_loadcnt_dscnt 0
	v_mul_f32 v4, v4, v4
	v_mul_f32 v4, v4, v4
	v_mul_f32 v4, v4, v4
	v_add_f32 v2, v2, v4
	.rept 32757
	s_nop 0
	.endr
	s_cbranch_scc0 .Ltop
	s_endpgm
	.rodata
	.p2align 6
	.amdhsa_kernel kernel
		.amdhsa_user_sgpr_kernarg_segment_ptr 1
		.amdhsa_next_free_vgpr 128
		.amdhsa_next_free_sgpr 64
	.end_amdhsa_kernel
