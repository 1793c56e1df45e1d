// Expected: the kernel is scheduled, or a warning names the line that prevents it.
// The program counter only feeds an instruction prefetch, as in most hand-written kernels.
	.text
	.globl kernel
	.p2align 8
	.type kernel,@function
kernel:
	s_get_pc_i64 s[4:5]
	s_prefetch_inst s[4:5], 0x0, null, 31
	s_load_b64 s[2:3], s[0:1], 0
	v_lshlrev_b32 v1, 2, v0
	s_wait_kmcnt 0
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
