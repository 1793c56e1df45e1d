// Expected: `schedule` keeps the `s_set_vgpr_msb 0` that follows the call.
// The routine returns with destinations in bank 1. Lane i must store i+1. The result stores i.
	.text
	.globl kernel
	.p2align 8
	.type kernel,@function
kernel:
	s_load_b64 s[2:3], s[0:1], 0
	v_lshlrev_b32 v1, 2, v0
	s_wait_kmcnt 0
	v_cvt_f32_u32 v2, v0
	s_call_i64 s[12:13], .Lclear
	s_set_vgpr_msb 0
	v_add_f32 v2, 1.0, v2
	global_store_b32 v1, v2, s[2:3]
	s_endpgm
.Lclear:
	s_set_vgpr_msb 0x40
	v_mov_b32 v7, 0
	s_set_pc_i64 s[12:13]
	.rodata
	.p2align 6
	.amdhsa_kernel kernel
		.amdhsa_user_sgpr_kernarg_segment_ptr 1
		.amdhsa_next_free_vgpr 1024
		.amdhsa_next_free_sgpr 64
	.end_amdhsa_kernel
