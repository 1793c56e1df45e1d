// Expected: `schedule` adds the wait that `check` names, or exits 1.
// In expert mode the atomic may read v2 before the move has written it.
	.text
	.globl kernel
	.p2align 8
	.type kernel,@function
kernel:
	s_setreg_imm32_b32 hwreg(HW_REG_WAVE_SCHED_MODE, 0, 2), 2
	s_load_b64 s[2:3], s[0:1], 0
	v_lshlrev_b32 v1, 2, v0
	s_wait_kmcnt 0
	s_wait_alu depctr_va_vdst(0)
	s_setprio 1
	v_mov_b32 v2, 1
	global_atomic_add_u32 v1, v2, s[2:3] scope:SCOPE_DEV
	s_endpgm
	.rodata
	.p2align 6
	.amdhsa_kernel kernel
		.amdhsa_user_sgpr_kernarg_segment_ptr 1
		.amdhsa_next_free_vgpr 128
		.amdhsa_next_free_sgpr 64
	.end_amdhsa_kernel
