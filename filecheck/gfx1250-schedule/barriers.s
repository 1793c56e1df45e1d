# RUN: %S/Inputs/code %s | FileCheck %s

# Matrix work moves between the signal and its wait; no access crosses either.
# CHECK-LABEL: covered:
# CHECK:      s_barrier_signal
# CHECK-NEXT: v_wmma
# CHECK-NEXT: v_wmma
# CHECK-NEXT: s_barrier_wait
# CHECK-NEXT: ds_load_b32
covered:
	v_wmma_f32_16x16x32_bf16 v[8:15], v[16:23], v[24:31], v[8:15]
	v_wmma_f32_16x16x32_bf16 v[32:39], v[16:23], v[40:47], v[32:39]
	s_barrier_signal -1
	s_barrier_wait -1
	ds_load_b32 v1, v0
	s_wait_dscnt 0
	s_endpgm

# Without tokens the last wait rises above every access since the first signal, and over a fence.
# The drain of xcnt that it gave stays behind.
# CHECK-LABEL: untagged:
# CHECK:      s_barrier_signal -1
# CHECK-NEXT: s_barrier_wait -1 ; outer
# CHECK-NEXT: ds_load_b32
# CHECK-NEXT: s_setprio
# CHECK:      s_barrier_signal -1
# CHECK-NEXT: s_barrier_wait -1 ; inner
# CHECK-NEXT: global_load_b32
# CHECK-NEXT: ; The lines before the wait
# CHECK-NEXT: ; are longer
# CHECK-NEXT: ; and lose nothing{{$}}
# CHECK-NEXT: s_wait_xcnt 0x0
# CHECK-NEXT: v_mov_b32 v0, 0
untagged:
	s_setreg_imm32_b32 hwreg(HW_REG_WAVE_MODE, 25, 1), 1
	s_barrier_signal -1
	ds_load_b32 v1, v0
	s_setprio 1
	s_barrier_signal -1
	s_barrier_wait -1 ; inner
	global_load_b32 v2, v0, s[0:1]
	; The lines before the wait stay where it stood, whole, though taken all together with this one they
	; are longer than any piece of a user's text that one of the program's messages would ever quote,
	; and lose nothing
	s_barrier_wait -1 ; outer
	v_mov_b32 v0, 0
	s_endpgm

# Crossed pairs, told apart by their tokens.
# CHECK-LABEL: crossed:
# CHECK-NEXT: s_barrier_signal -1 // st.token:[[#FIRST:]]
# CHECK-NEXT: s_barrier_wait -1 // st.token:[[#FIRST]]
# CHECK-NEXT: s_barrier_signal -1 // st.token:[[#SECOND:]]
# CHECK-NEXT: s_barrier_wait -1 // st.token:[[#SECOND]]
crossed:
	s_barrier_signal -1 // st.token:0
	s_barrier_signal -1 // st.token:1
	s_barrier_wait -1 // st.token:0
	s_barrier_wait -1 // st.token:1
	s_endpgm

# The outer signal is before the loop, or in its last trip.
# CHECK-LABEL: .Lbody:
# CHECK-NEXT: s_barrier_wait
# CHECK-NEXT: s_barrier_signal
# CHECK-NEXT: s_barrier_wait
inherited:
	s_barrier_signal -1
.Lbody:
	s_barrier_signal -1
	s_barrier_wait -1
	s_barrier_wait -1
	s_barrier_signal -1
	s_cbranch_scc1 .Lbody
	s_barrier_wait -1
	s_endpgm

# A wait that holds nothing back comes last.
# CHECK-LABEL: trailing:
# CHECK-NEXT: s_barrier_signal
# CHECK-COUNT-4: v_wmma
# CHECK-NEXT: s_barrier_wait
trailing:
	s_barrier_signal -1
	s_barrier_wait -1
	v_wmma_f32_16x16x32_bf16 v[8:15], v[16:23], v[24:31], v[8:15]
	v_wmma_f32_16x16x32_bf16 v[8:15], v[16:23], v[32:39], v[8:15]
	v_wmma_f32_16x16x32_bf16 v[8:15], v[16:23], v[40:47], v[8:15]
	v_wmma_f32_16x16x32_bf16 v[8:15], v[16:23], v[48:55], v[8:15]
	s_endpgm

# In expert mode a generator may have counted on the outer wait to finish the VALU's work.
# CHECK-LABEL: expert:
# CHECK:      v_mov_b32 v0, 0
# CHECK:      s_wait_alu depctr_va_vdst(0)
# CHECK-NEXT: ds_load_b32
expert:
	s_setreg_imm32_b32 hwreg(26, 0, 2), 2
	s_barrier_signal -1
	s_barrier_signal -1
	s_barrier_wait -1
	v_mov_b32 v0, 0
	s_barrier_wait -1
	ds_load_b32 v1, v0
	s_endpgm

# The nest spans a branch. The wait goes back to its signal, above the access.
# CHECK-LABEL: across:
# CHECK-NEXT: s_barrier_signal -1
# CHECK-NEXT: s_barrier_wait -1 ; outer
# CHECK-NEXT: ds_load_b32
# CHECK:      s_barrier_signal -1
# CHECK-NEXT: s_barrier_wait -1 ; inner
# CHECK-NOT:  s_barrier
across:
	s_barrier_signal -1
	ds_load_b32 v1, v0
	s_wait_dscnt 0
	s_barrier_signal -1
	s_barrier_wait -1 ; inner
	s_cbranch_scc1 .Ljoin
	v_mov_b32 v3, 0
.Ljoin:
	s_barrier_wait -1 ; outer
	s_endpgm
