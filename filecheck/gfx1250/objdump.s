# A dump has numbers for branch targets, and padding between its kernels. All of them are checked.
# RUN: llvm-mc -triple=amdgcn-amd-amdhsa -mcpu=gfx1250 -filetype=obj %s -o %t.o
# RUN: llvm-objdump -d %t.o > %t.s
# RUN: exits 1 splitsched check %t.s 2>&1 | FileCheck %s --implicit-check-not=error:
# RUN: llvm-objdump -d --symbolize-operands %t.o > %t.s
# RUN: exits 1 splitsched check %t.s 2>&1 | FileCheck %s --implicit-check-not=error:
# CHECK:      error: {{.*}} [missing-wait]
# CHECK-NEXT: v_mov_b32_e32 v2, v1
first:
	s_barrier_signal -1
.Lloop:
	s_barrier_wait -1
	s_barrier_signal -1
	s_cbranch_scc1 .Lloop
	s_barrier_wait -1
	s_endpgm
	.p2align 8
second:
	v_mov_b32 v2, v1
	ds_load_b32 v1, v0
	s_cbranch_scc1 second
	s_endpgm
