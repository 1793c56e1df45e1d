; Each region goes to a file that the program reads.
; RUN: rm -rf %t && %llc %gfx1250 -splitsched-dump=%t/new %s -o %t.s
; RUN: FileCheck %s < %t/new/exchange.0.sps
; RUN: splitsched check %t/new/*.sps
; CHECK: // exchange.0.sps, from bb.0
; CHECK: class VGPR_32 {{[0-9]+}}
; CHECK: token r{{.*}} class=VGPR_32 size=1
; CHECK: GLOBAL_LOAD_DWORD{{.*}} latency=320
; CHECK: DS_WRITE_B32
; CHECK: [[SIGNAL:n[0-9]+]]: signal
; CHECK: wait

; Dumping changes nothing, and "-" is standard error.
; RUN: %llc %gfx1250 %s -o - | diff - %t.s
; RUN: %llc %gfx1250 -splitsched-dump=- %s -o /dev/null 2>&1 | FileCheck %s

; Outside the compiler, the region gets the order that it got inside.
; RUN: splitsched schedule -q --effort fast %t/new/exchange.0.sps \
; RUN:   | grep -oE '\b(GLOBAL|DS|V)_\w+' > %t.outside
; RUN: %llc %gfx1250 -stop-after=machine-scheduler %s -o - | sed '/^name:.*odd/,$d' \
; RUN:   | grep -oE '\b(GLOBAL|DS|V)_\w+' | diff - %t.outside
; RUN: grep -oE '\b(GLOBAL|DS|V)_\w+' %t/new/exchange.0.sps | not cmp -s - %t.outside

; A symbol cannot name another folder.
; RUN: ls %t/new | FileCheck %s --check-prefix=NAMES
; NAMES: ___odd-{{[0-9a-f]+}}.0.sps

; RUN: not %llc %gfx1250 -splitsched-dump=%t.s/below %s -o /dev/null 2>&1 \
; RUN:   | FileCheck %s --check-prefix=UNWRITABLE
; UNWRITABLE: error: splitsched: cannot write {{.*}}exchange.0.sps

@tile = internal addrspace(3) global [64 x float] poison

define amdgpu_kernel void @exchange(ptr addrspace(1) %first, ptr addrspace(1) %second) {
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %at.first = getelementptr float, ptr addrspace(1) %first, i32 %lane
  %a = load float, ptr addrspace(1) %at.first
  %square = fmul float %a, %a
  %slot = getelementptr float, ptr addrspace(3) @tile, i32 %lane
  store float %square, ptr addrspace(3) %slot
  %at.second = getelementptr float, ptr addrspace(1) %second, i32 %lane
  %b = load float, ptr addrspace(1) %at.second
  call void @llvm.amdgcn.s.barrier.signal(i32 -1)
  call void @llvm.amdgcn.s.barrier.wait(i16 -1)
  %shared = load float, ptr addrspace(3) @tile
  %sum = fadd float %shared, %b
  store float %sum, ptr addrspace(1) %at.second
  ret void
}

define amdgpu_kernel void @"../odd"(ptr addrspace(1) %out) {
  store i32 1, ptr addrspace(1) %out
  ret void
}
