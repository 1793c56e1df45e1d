; Without debug information, llc names the function and the block. Stock llc says nothing.
; RUN: split-file %s %t
; RUN: llc %gfx1250 %t/nested.ll -o /dev/null 2>&1 | count 0
; RUN: not %llc %gfx1250 %t/nested.ll -o %t/nested.s 2>&1 | FileCheck %s
; RUN: not test -e %t/nested.s
; CHECK: error: {{.*}} in function helper {{.*}} signals id -1 while it is still open (in bb.0.entry) [nested-signal]
; CHECK: note: {{.*}} opened it

; A producer signals a named barrier again and again, and never waits.
; RUN: %llc %gfx1250 %t/named.ll -o - 2>&1 | FileCheck %s --check-prefix=NAMED --implicit-check-not=warning:
; NAMED-COUNT-2: s_barrier_signal
; NAMED: s_barrier_join
; NAMED-COUNT-2: s_barrier_wait 1

;--- nested.ll
define void @helper() {
entry:
  call void @llvm.amdgcn.s.barrier.signal(i32 -1)
  call void @llvm.amdgcn.s.barrier.signal(i32 -1)
  ret void
}

;--- named.ll
@named = internal addrspace(3) global target("amdgcn.named.barrier", 0) poison

define amdgpu_kernel void @producer() {
  call void @llvm.amdgcn.s.barrier.init(ptr addrspace(3) @named, i32 2)
  call void @llvm.amdgcn.s.barrier.signal.var(ptr addrspace(3) @named, i32 2)
  call void @llvm.amdgcn.s.barrier.signal.var(ptr addrspace(3) @named, i32 2)
  ret void
}

define amdgpu_kernel void @consumer() {
  call void @llvm.amdgcn.s.barrier.join(ptr addrspace(3) @named)
  call void @llvm.amdgcn.s.barrier.wait(i16 1)
  call void @llvm.amdgcn.s.barrier.wait(i16 1)
  ret void
}
