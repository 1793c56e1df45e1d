// Expected: `schedule` keeps the `v_nop` padding that covers the WMMA at the end of the routine.
	.text
	.globl kernel
	.p2align 8
	.type kernel,@function
kernel:
	s_load_b64 s[2:3], s[0:1], 0
	v_lshlrev_b32 v1, 2, v0
	s_wait_kmcnt 0
	s_call_i64 s[12:13], .Lmultiply
	v_nop
	v_nop
	v_nop
	v_nop
	v_add_f32 v30, v32, v32
	global_store_b32 v1, v30, s[2:3]
	s_endpgm
.Lmultiply:
	v_wmma_f32_16x16x32_bf16 v[32:39], v[8:15], v[16:23], v[32:39]
	s_set_pc_i64 s[12:13]
	.rodata
	.p2align 6
	.amdhsa_kernel kernel
		.amdhsa_user_sgpr_kernarg_segment_ptr 1
		.amdhsa_next_free_vgpr 128
		.amdhsa_next_free_sgpr 64
	.end_amdhsa_kernel
