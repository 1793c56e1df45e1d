# What `check` finds missing is added, even among instructions that may not move.
# RUN: %S/Inputs/code %s | FileCheck %s

# CHECK-LABEL: permlane:
# CHECK:      v_cmpx_eq_u32
# CHECK-NEXT: v_cmp_eq_u32_e64 null, 0, 0
# CHECK-NEXT: v_permlane16_b32
permlane:
	v_cmpx_eq_u32 v0, v1
	v_permlane16_b32 v2, v3, s0, s1
	s_endpgm

# CHECK-LABEL: status:
# CHECK-NEXT: s_wait_alu 0
# CHECK-NEXT: s_getreg_b32
# CHECK-NEXT: s_setreg_imm32_b32
# CHECK-NEXT: s_nop 0
# CHECK-NEXT: s_set_vgpr_msb
status:
	s_getreg_b32 s0, hwreg(HW_REG_STATUS)
	s_setreg_imm32_b32 hwreg(HW_REG_WAVE_MODE, 25, 1), 1
	s_set_vgpr_msb 1
	s_endpgm

# The macro is written out.
.macro scale
	v_wmma_f32_16x16x32_bf16 v[8:15], v[16:23], v[24:31], v[8:15]
	v_mul_f32 v0, v8, v8
.endm
# CHECK-LABEL: expanded:
# CHECK:         v_wmma_f32_16x16x32_bf16
# CHECK-COUNT-4: v_nop
# CHECK-NEXT:    v_mul_f32 v0, v8, v8
expanded:
	scale
	s_endpgm

# Until its first switch, a routine's banks are its caller's, so all of this stays in place. The
# clause would be broken, and goes.
# CHECK-LABEL: routine:
# CHECK-NOT:  s_clause
# CHECK:      global_load_b32 v1
# CHECK-NEXT: s_wait_alu depctr_va_vdst(0)
# CHECK-NEXT: global_load_b32 v2
routine:
	s_setreg_imm32_b32 hwreg(HW_REG_WAVE_SCHED_MODE, 0, 2), 2
	v_mov_b32 v3, v2
	s_clause 1
	global_load_b32 v1, v0, s[0:1]
	global_load_b32 v2, v0, s[0:1] offset:4
	s_wait_loadcnt 0
	s_set_pc_i64 s[30:31]
