; What is short of registers compiles, and spills no more than by default.
; RUN: split-file %s %t
; RUN: both() { %llc -mcpu=$1 %t/$2.ll -o %t/new.s && llc -mcpu=$1 %t/$2.ll -o %t/old.s; }; \
; RUN: spills() { grep -cE 'Spill|Reload|v_writelane' $1; }; \
; RUN: for each in "gfx950 pinned" "gfx90a pinned" "gfx942 widen" "gfx900 widen" "gfx1200 widen" \
; RUN:     "x86-64-v2 choose" "x86-64-v4 choose" "neoverse-n1 products"; do \
; RUN:   both $each && test $(spills %t/new.s) -le $(spills %t/old.s) || exit 1; \
; RUN: done; \
; RUN: for each in "gfx942 widen" "gfx900 widen" "gfx942 copy"; do \
; RUN:   both $each && bash %S/Inputs/no-worse %t/new.s %t/old.s || exit 1; \
; RUN: done

; A value that may be in a vector register or an accumulator takes room.
; RUN: %llc -mcpu=gfx942 -splitsched-dump=- %t/copy.ll -o /dev/null 2>&1 | FileCheck %s
; CHECK: token {{.*}} class=VGPR_32 size=4

;--- pinned.ll
target triple = "amdgcn-amd-amdhsa"
define void @pinned(ptr addrspace(1) %counter) "amdgpu-waves-per-eu"="8,8" {
  %tile = call { <32 x float>, <32 x float> } asm sideeffect "; fill", "={v[0:31]},={v[32:63]}"()
  %low = extractvalue { <32 x float>, <32 x float> } %tile, 0
  %high = extractvalue { <32 x float>, <32 x float> } %tile, 1
  %ticket = atomicrmw add ptr addrspace(1) %counter, i32 1 monotonic
  call void asm sideeffect "; drain", "{v[0:31]},{v[32:63]}"(<32 x float> %low, <32 x float> %high)
  store i32 %ticket, ptr addrspace(1) %counter
  ret void
}

;--- widen.ll
target triple = "amdgcn-amd-amdhsa"
define amdgpu_kernel void @widen(ptr addrspace(1) %to, ptr addrspace(1) %from) {
  %bits = load i64, ptr addrspace(1) %from
  %lanes = bitcast i64 %bits to <64 x i1>
  %masks = select <64 x i1> %lanes, <64 x i64> splat (i64 -1), <64 x i64> zeroinitializer
  store <64 x i64> %masks, ptr addrspace(1) %to
  ret void
}

;--- choose.ll
target triple = "x86_64-linux-gnu"

define void @choose(ptr %result, ptr %keys, ptr %bounds, ptr %below, ptr %above) {
  %key = load <128 x i8>, ptr %keys
  %bound = load <128 x i8>, ptr %bounds
  %is_below = icmp slt <128 x i8> %key, %bound
  %low = load <128 x i64>, ptr %below
  %high = load <128 x i64>, ptr %above
  %chosen = select <128 x i1> %is_below, <128 x i64> %low, <128 x i64> %high
  store <128 x i64> %chosen, ptr %result
  ret void
}

;--- products.ll
target triple = "aarch64-linux-gnu"
define void @products(ptr %to, ptr %left, ptr %right) {
  %a = load <16 x i64>, ptr %left
  %b = load <16 x i64>, ptr %right
  %product = mul <16 x i64> %a, %b
  %sum = add <16 x i64> %product, %a
  store <16 x i64> %sum, ptr %to
  ret void
}

;--- copy.ll
target triple = "amdgcn-amd-amdhsa"
define amdgpu_kernel void @copy(ptr addrspace(1) noalias %to, ptr addrspace(1) noalias %from) {
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %source = getelementptr <96 x i32>, ptr addrspace(1) %from, i32 %lane
  %target = getelementptr <96 x i32>, ptr addrspace(1) %to, i32 %lane
  call void @llvm.memcpy(ptr addrspace(1) align 16 %target, ptr addrspace(1) align 16 %source, i64 256, i1 false)
  ret void
}
