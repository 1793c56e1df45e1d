# Nests that reach across loops and elections.
# RUN: exits 1 splitsched check %s
# RUN: %S/Inputs/code %s | FileCheck %s

# CHECK-LABEL: round_a_loop:
# CHECK-NEXT: s_barrier_signal
# CHECK-NEXT: s_barrier_wait -1 ; outer
# CHECK-NEXT: ds_load_b32
round_a_loop:
	s_barrier_signal -1
	ds_load_b32 v1, v0
.Linner:
	s_barrier_signal -1
	s_barrier_wait -1
	s_cbranch_scc1 .Linner
	s_barrier_wait -1 ; outer
	s_endpgm

# Every wave waits for the cluster, not just the one that signals.
# CHECK-LABEL: cluster:
# CHECK:      .Lfirst:
# CHECK-NEXT: s_barrier_wait -3 ; outer
# CHECK-NEXT: ds_load_b32
cluster:
	s_cbranch_scc0 .Lfirst
	s_barrier_signal -3
.Lfirst:
	ds_load_b32 v1, v0
	s_barrier_signal -1
	s_barrier_wait -1
	s_cbranch_scc0 .Lsecond
	s_barrier_signal -3
.Lsecond:
	s_barrier_wait -3
	s_barrier_wait -3 ; outer
	s_endpgm

# The wait's place keeps the bank switch away from the write of MODE, and its .loc after the .file.
# CHECK-LABEL: leaves_its_place:
# CHECK:      s_setreg
# CHECK-NEXT: .loc 1 5
# CHECK-NEXT: s_wait_xcnt
leaves_its_place:
	s_barrier_signal -1
	s_setprio 1
	.file 1 "late.cl"
	s_barrier_signal -1
	s_barrier_wait -1
	s_setreg_imm32_b32 hwreg(HW_REG_WAVE_MODE, 25, 1), 1
	.loc 1 5
	s_barrier_wait -1
	s_set_vgpr_msb 1
	s_setprio 0
	s_endpgm

# Signals on two arms only look nested.
# CHECK-LABEL: arms:
# CHECK:      .Lend:
# CHECK-NEXT: s_barrier_wait
arms:
	s_cbranch_scc0 .Lelse
	s_barrier_signal -1
	s_branch .Lend
.Lelse:
	s_barrier_signal -1
.Lend:
	s_barrier_wait -1
	s_endpgm
