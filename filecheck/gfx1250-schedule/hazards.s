# RUN: %S/Inputs/code %s | FileCheck %s

# Useful work fills a gap, and padding the rest.
# CHECK-LABEL: gap:
# CHECK-NEXT: v_wmma
# CHECK-NEXT: v_mov_b32 v2, 0
# CHECK-NEXT: v_mov_b32 v3, 0
# CHECK-NEXT: v_nop
# CHECK-NEXT: v_nop
# CHECK-NEXT: v_add_f32 v1, v8, v8
gap:
	v_wmma_f32_16x16x32_bf16 v[8:15], v[16:23], v[24:31], v[8:15]
	v_nop
	v_nop
	v_nop
	v_nop
	v_add_f32 v1, v8, v8
	v_mov_b32 v2, 0
	v_mov_b32 v3, 0
	s_endpgm

# CHECK-LABEL: expert:
# CHECK:      v_add_nc_u32 v0, 4, v0
# CHECK:      s_wait_alu depctr_va_vdst(1)
# CHECK-NEXT: ds_load_b32 v1, v0
# CHECK-NEXT: s_wait_alu depctr_vm_vsrc(0)
# CHECK-NEXT: v_mov_b32 v0, 0
expert:
	s_setreg_imm32_b32 hwreg(26, 0, 2), 2
	v_add_nc_u32 v0, 4, v0
	s_wait_alu depctr_va_vdst(0)
	ds_load_b32 v1, v0
	s_wait_dscnt 0
	v_mov_b32 v5, 0
	v_mov_b32 v0, 0
	s_endpgm

# A reuse flag keeps its neighbours, though the third WMMA could start at once.
# CHECK-LABEL: reuse:
# CHECK:      v_wmma{{.*}} v[8:15], {{.*}} matrix_a_reuse
# CHECK-NEXT: v_wmma_f32_16x16x32_bf16 v[32:39],
# CHECK-NEXT: v_wmma_f32_16x16x32_bf16 v[48:55],
reuse:
	s_mov_b32 s0, 0
	ds_load_b128 v[16:19], v0
	s_wait_dscnt 0
	v_wmma_f32_16x16x32_bf16 v[8:15], v[16:23], v[24:31], v[8:15] matrix_a_reuse
	v_wmma_f32_16x16x32_bf16 v[32:39], v[16:23], v[40:47], v[32:39]
	v_wmma_f32_16x16x32_bf16 v[48:55], v[56:63], v[40:47], v[48:55]
	s_endpgm

# CHECK-LABEL: hints:
# CHECK-NEXT: s_clause 0x1
# CHECK-NEXT: global_load_b32
# CHECK-NEXT: global_load_b32
# CHECK-NEXT: v_mul_f32 v4, v5, v5
# CHECK-NEXT: s_delay_alu instid0(VALU_DEP_1) | instskip(NEXT) | instid1(VALU_DEP_1)
# CHECK-NEXT: v_mul_f32 v4, v4, v4
# CHECK-NEXT: v_add_f32 v4, v4, v4
hints:
	v_mul_f32 v4, v5, v5
	s_delay_alu instid0(VALU_DEP_1)
	v_mul_f32 v4, v4, v4
	v_add_f32 v4, v4, v4
	s_clause 1
	global_load_b32 v1, v0, s[0:1]
	global_load_b32 v2, v0, s[0:1] offset:4
	s_wait_loadcnt 0
	v_add_f32 v3, v1, v2
	s_endpgm

# CHECK-LABEL: joined_clauses:
# CHECK-NEXT: s_clause 0x3
# CHECK-COUNT-4: global_load_b32
joined_clauses:
	v_mov_b32 v6, 0
	s_clause 1
	global_load_b32 v1, v0, s[0:1]
	global_load_b32 v2, v0, s[0:1] offset:4
	s_clause 1
	global_load_b32 v3, v0, s[2:3]
	global_load_b32 v4, v0, s[2:3] offset:4
	s_wait_loadcnt 0
	v_add_f32 v5, v1, v4
	s_endpgm

# LLVM counts a tensor copy as a slot, so one stays in a gap that is open at the region's end.
# CHECK-LABEL: copy_in_gap:
# CHECK:      v_wmma
# CHECK:      tensor_load_to_lds
# CHECK:      s_setprio
copy_in_gap:
	v_mul_f32 v16, v16, v16
	v_mul_f32 v16, v16, v16
	s_mov_b32 s0, 0
	v_mul_f32 v1, v1, v1
	v_mul_f32 v1, v1, v1
	v_wmma_f32_16x16x32_bf16 v[8:15], v[16:23], v[24:31], v[8:15]
	tensor_load_to_lds s[12:15], s[4:11]
	s_setprio 1
	v_nop
	v_nop
	v_nop
	s_setprio 0
	v_add_f32 v1, v8, v8
	s_endpgm

# No counter shows that a prefetch has read its address.
# CHECK-LABEL: prefetch:
# CHECK:      s_wait_alu depctr_vm_vsrc(0)
# CHECK-NEXT: v_mov_b32 v2, v1
prefetch:
	s_setreg_imm32_b32 hwreg(26, 0, 2), 2
	global_load_b32 v1, v0, s[0:1]
	global_prefetch_b8 v2, s[0:1]
	s_wait_loadcnt 0
	s_wait_loadcnt 0
	s_wait_alu depctr_vm_vsrc(0)
	v_mov_b32 v2, v1
	s_endpgm

# A directive is no member of a clause.
# CHECK-LABEL: aligned_clause:
# CHECK:      .p2align
# CHECK-NEXT: s_load_b32 s5
aligned_clause:
	s_clause 1
	s_load_b32 s4, s[0:1], 0
	.p2align 2
	s_load_b32 s5, s[0:1], 4
	v_mul_f32 v1, v1, v1
	v_mul_f32 v1, v1, v1
	global_load_b32 v2, v0, s[2:3]
	s_endpgm
