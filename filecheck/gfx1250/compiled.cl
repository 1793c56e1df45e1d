// What llc emits for odd corners of a kernel is legal, but that in expert mode LLVM 22 lets a load
// overwrite a VALU source. Its schedule is proved, and legal, in both modes.
// DEFINE: %{flags} =
// DEFINE: %{errors} =
// DEFINE: %{run} = clang -O2 -target amdgcn-amd-amdhsa -mcpu=gfx1250 -nogpulib -cl-std=CL2.0 \
// DEFINE:     %{flags} -S %s -o %t.s && \
// DEFINE:   { splitsched check %t.s || [ -n "%{errors}" ]; } 2> %t.log && \
// DEFINE:   { grep error: %t.log || true; } | not grep -v '\[%{errors}\]' && \
// DEFINE:   splitsched schedule %t.s -o %t.out.s 2>&1 | not grep unproved && \
// DEFINE:   splitsched check %t.out.s --against %t.s 2>&1 | FileCheck %s && \
// DEFINE:   llvm-mc -triple=amdgcn-amd-amdhsa -mcpu=gfx1250 -filetype=obj %t.out.s -o %t.o
// RUN: %{run}
// REDEFINE: %{flags} = -mllvm -amdgpu-expert-scheduling-mode
// REDEFINE: %{errors} = expert-valu-source
// RUN: %{run}
// REDEFINE: %{flags} = -g
// REDEFINE: %{errors} =
// RUN: %{run}
// REDEFINE: %{flags} = -O0
// RUN: %{run}
// CHECK: legal, and {{.*}} unknown: 0

__attribute__((noinline)) float callee(float *any, int count) {
  float sum = 0;
  for (int at = 0; at < count; at++) {
    sum += any[at] / (sum + 3);
  }
  return sum;
}

kernel void corners(global float *data, global atomic_int *flag, global double *wide, long count) {
  local float shared[64];
  float spilled[64];
  uint lane = __builtin_amdgcn_workitem_id_x();
  for (int at = 0; at < 64; at++) {
    spilled[at] = __builtin_amdgcn_exp2f(data[at * lane]);
  }
  shared[lane] = spilled[count & 63];
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
  __builtin_amdgcn_s_barrier_signal(-1);
  wide[lane] /= (double)(count / (lane + 1));
  __builtin_amdgcn_s_barrier_wait(-1);
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
  while (lane & 1 && !__opencl_atomic_load(flag, __ATOMIC_ACQUIRE, __OPENCL_MEMORY_SCOPE_DEVICE)) {
    __builtin_amdgcn_s_sleep(1);
  }
  data[lane] = callee(shared, lane) + callee(spilled, count);
  __opencl_atomic_fetch_add(flag, 1, __ATOMIC_RELEASE, __OPENCL_MEMORY_SCOPE_DEVICE);
}
