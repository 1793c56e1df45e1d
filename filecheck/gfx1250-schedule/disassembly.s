# A disassembly comes out as assembly: its calls follow their callees, and its kernels stay aligned.
# DEFINE: %{mc} = llvm-mc -triple=amdgcn-amd-amdhsa -mcpu=gfx1250 -filetype=obj
# RUN: %{mc} %s -o %t.o && llvm-objdump -d %t.o > %t.dump.s
# RUN: splitsched schedule %t.dump.s -o %t.s 2>&1 | not grep warning
# RUN: splitsched check %t.s --against %t.dump.s 2>&1 | grep 'legal, and .* unknown: 0'
# RUN: FileCheck %s --check-prefix=TEXT < %t.s
# RUN: %{mc} %t.s -o %t.out.o && llvm-objdump -d %t.out.o | FileCheck %s
# RUN: llvm-objdump -d --symbolize-operands %t.o | splitsched schedule --format gfx1250 - | %{mc} -o %t.out.o

# TEXT: // {{.*}}file format elf64-amdgpu
# TEXT: s_add_nc_u64 s[4:5], s[4:5], .Lpc_{{[0-9]+}}-.Lpc_{{[0-9]+}}
# TEXT: .long 0xcc2800ac, 0x1c001dac // v_pk_mul_f32 v[172:173], v[172:173], s[14:15]

# TEXT: .long 0xd0310000, 0x00200000, 0x7c7c2420 // tensor_load_to_lds
# TEXT: .long 0xcc350000, 0x00030988, 0xcc332004, 0x04128940 // v_wmma_scale_f32_16x16x128_f8f6f4

# CHECK:      s_get_pc_i64
# CHECK-NEXT: s_add_nc_u64 s[4:5], s[4:5], {{.*}}0x[[#%x,DISTANCE:]]{{.*}} // [[#%.12X,BASE:]]:
# CHECK-NOT:  v_nop
# CHECK:      CC2800AC 1C001DAC
# CHECK:      [[#%.16x,BASE+DISTANCE]] <routine>:
# CHECK:      0000000000000100 <second>:
first:
	s_get_pc_i64 s[4:5]
.Lbase:
	s_add_nc_u64 s[4:5], s[4:5], routine-.Lbase
	s_swap_pc_i64 s[30:31], s[4:5]
	v_mov_b32 v1, 0
	v_nop
	v_nop
	.long 0xcc2800ac, 0x1c001dac
	s_endpgm
routine:
	s_set_pc_i64 s[30:31]
	.p2align 8
second:
	.long 0xd0310000, 0x00200000, 0x7c7c2420
	s_barrier_signal -1
	s_barrier_wait -1
	s_nop 0
	.long 0xcc350000, 0x00030988, 0xcc332004, 0x04128940
	s_endpgm
