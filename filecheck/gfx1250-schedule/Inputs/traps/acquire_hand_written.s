// Expected: the load of the data stays behind the wait that follows the load of the flag.
// A try-receive in the default replay mode, which Tensile uses.
	.text
	.globl kernel
	.p2align 8
	.type kernel,@function
kernel:
	s_load_b64 s[2:3], s[0:1], 0
	v_lshlrev_b32 v1, 2, v0
	s_wait_kmcnt 0
	ds_load_b32 v4, v1 // the flag
	s_wait_dscnt 0
	global_load_b32 v2, v1, s[2:3] // the data
	s_wait_loadcnt 0
	v_cmp_ne_u32 vcc_lo, 0, v4
	v_cndmask_b32 v2, -1, v2, vcc_lo
	global_store_b32 v1, v2, s[2:3] offset:1024
	s_endpgm
	.rodata
	.p2align 6
	.amdhsa_kernel kernel
		.amdhsa_user_sgpr_kernarg_segment_ptr 1
		.amdhsa_next_free_vgpr 128
		.amdhsa_next_free_sgpr 64
	.end_amdhsa_kernel
