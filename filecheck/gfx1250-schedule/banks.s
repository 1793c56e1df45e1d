# RUN: %S/Inputs/code %s | FileCheck %s

# Instructions of one bank come together, and the banks end as they did.
# CHECK-LABEL: grouped:
# CHECK-NEXT: v_mov_b32 v1, 1
# CHECK-NEXT: v_mov_b32 v2, 3
# CHECK-NEXT: s_set_vgpr_msb 0x40
# CHECK-NEXT: v_mov_b32 v1, 2
# CHECK-NEXT: v_mov_b32 v2, 4
# CHECK-NEXT: s_set_vgpr_msb 0x4000
# CHECK-NEXT: s_endpgm
grouped:
	v_mov_b32 v1, 1
	s_set_vgpr_msb 0x40
	v_mov_b32 v1, 2
	s_set_vgpr_msb 0
	v_mov_b32 v2, 3
	s_set_vgpr_msb 0x40
	v_mov_b32 v2, 4
	s_set_vgpr_msb 0
	s_endpgm

# One switch serves two instructions that use different fields, and never follows a write of MODE.
# CHECK-LABEL: shared:
# CHECK-NEXT: s_setreg
# CHECK-NEXT: s_nop 0
# CHECK-NEXT: s_set_vgpr_msb 0x41
# CHECK-NEXT: v_mov_b32 v1, 1
# CHECK-NEXT: v_readfirstlane_b32 s0, v2
# CHECK-NEXT: s_endpgm
shared:
	s_setreg_imm32_b32 hwreg(HW_REG_WAVE_MODE, 25, 1), 1
	s_wait_kmcnt 0
	s_set_vgpr_msb 0x40
	v_mov_b32 v1, 1
	s_set_vgpr_msb 1
	v_readfirstlane_b32 s0, v2
	s_set_vgpr_msb 0x41
	s_endpgm
