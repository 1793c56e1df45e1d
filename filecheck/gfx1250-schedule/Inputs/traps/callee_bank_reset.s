// Expected: `schedule` keeps the routine's `s_set_vgpr_msb 0`.
// The caller is in another bank at the call, as in a large Tensile tile that calls its activation.
// Lane i must store i*i+1. The result stores i.
	.text
	.globl kernel
	.p2align 8
	.type kernel,@function
kernel:
	s_load_b64 s[2:3], s[0:1], 0
	v_lshlrev_b32 v1, 2, v0
	s_wait_kmcnt 0
	v_cvt_f32_u32 v2, v0
	s_getpc_b64 s[10:11]
	s_add_i32 s14, label_Square, 4
	s_add_u32 s10, s10, s14
	s_addc_u32 s11, s11, 0
	s_set_vgpr_msb 0x40
	v_mov_b32 v2, 0
	s_swappc_b64 s[12:13], s[10:11]
	s_set_vgpr_msb 0
	global_store_b32 v1, v2, s[2:3]
	s_endpgm
label_Square:
	s_set_vgpr_msb 0
	v_mul_f32 v2, v2, v2
	v_add_f32 v2, 1.0, v2
	s_setpc_b64 s[12:13]
	.rodata
	.p2align 6
	.amdhsa_kernel kernel
		.amdhsa_user_sgpr_kernarg_segment_ptr 1
		.amdhsa_next_free_vgpr 1024
		.amdhsa_next_free_sgpr 64
	.end_amdhsa_kernel
