// Users' scheduling builtins are obeyed. LLVM's later scheduler, which reads them too, is off.
// RUN: %opencl -g -mllvm -enable-post-misched=false -Rpass-missed=splitsched %s -o %t.s 2> %t.said
// RUN: grep -E '^\w+:|global_(load|store)|ds_|v_(mul|exp)_f32|sched_barrier' %t.s | FileCheck %s
// RUN: FileCheck %s --check-prefix=SAID --implicit-check-not=remark: < %t.said
#include "Inputs/barriers.h"

#define GROUP __builtin_amdgcn_sched_group_barrier
enum { VALU = 0x2, VMEM_READ = 0x20, VMEM_WRITE = 0x40, DS_READ = 0x100, TRANS = 0x400 };

#define EXPONENTIALS                                                                               \
  _Pragma("unroll") for (int row = 0; row < 3; row++) {                                            \
    out[LANE + 64 * row] = __builtin_amdgcn_exp2f(in[LANE + 64 * row]);                            \
  }

// CHECK-LABEL: {{^}}free:
// CHECK-NEXT: global_load
// CHECK-NEXT: global_load
// CHECK-NEXT: global_load
kernel void free(const global float *restrict in, global float *restrict out) { EXPONENTIALS }

// CHECK-LABEL: {{^}}one_by_one:
// CHECK-NEXT: global_load
// CHECK-NEXT: v_exp
// CHECK-NEXT: global_load
// CHECK-NEXT: v_exp
// CHECK-NEXT: global_load
// CHECK-NEXT: v_exp
// CHECK-NEXT: global_store
kernel void one_by_one(const global float *restrict in, global float *restrict out) {
  EXPONENTIALS
#pragma unroll
  for (int row = 0; row < 3; row++) {
    GROUP(VMEM_READ, 1, 0);
    GROUP(TRANS, 1, 0);
  }
  GROUP(VMEM_WRITE, 3, 0);
}

// The groups ask for the opposite of the written order, and of what the latencies suggest.
// CHECK-LABEL: {{^}}against_the_source:
// CHECK-NEXT: ds_load
// CHECK-NEXT: v_exp
// CHECK-NEXT: global_load
kernel void against_the_source(global float *data, local float *tile) {
  data[LANE] += __builtin_amdgcn_exp2f(tile[LANE]);
  GROUP(DS_READ, 1, 7);
  GROUP(TRANS, 1, 7);
  GROUP(VMEM_READ, 1, 7);
}

// A dependence wins over a group.
// CHECK-LABEL: {{^}}impossible:
// CHECK-NEXT: global_load
// CHECK: global_store
kernel void impossible(const global float *restrict in, global float *restrict out) {
  EXPONENTIALS
  GROUP(VMEM_WRITE, 1000, -1);
  GROUP(0, 1, -1);
  GROUP(VMEM_READ | VALU, 0, -1);
  GROUP(VMEM_READ, 3, -1);
}

// CHECK-LABEL: {{^}}fenced:
// CHECK-NEXT: ds_load
// CHECK-NEXT: v_exp
// CHECK-NEXT: sched_barrier
// CHECK-NEXT: global_load
kernel void fenced(global float *data, local float *tile) {
  float first = __builtin_amdgcn_exp2f(tile[LANE]);
  __builtin_amdgcn_sched_barrier(VALU);
  data[LANE] += first;
}

// CHECK-LABEL: {{^}}load_may_pass:
// CHECK-NEXT: global_load
// CHECK: v_exp
// CHECK-NEXT: sched_barrier
kernel void load_may_pass(global float *data, local float *tile) {
  float first = __builtin_amdgcn_exp2f(tile[LANE]);
  __builtin_amdgcn_sched_barrier(VMEM_READ);
  data[LANE] += first;
}

// A mask for writes lets no reads pass, and one fence does not stand in for another.
// CHECK-LABEL: {{^}}two_masks:
// CHECK-NEXT: ds_load
// CHECK: v_exp
// CHECK: sched_barrier mask(0x00000040)
// CHECK: global_load
kernel void two_masks(global float *data, local float *tile) {
  float first = __builtin_amdgcn_exp2f(tile[LANE]);
  __builtin_amdgcn_sched_barrier(VMEM_WRITE);
  __builtin_amdgcn_sched_barrier(VMEM_READ | TRANS);
  data[LANE] += first;
}

// SAID: builtins.cl:[[@LINE+1]]:{{.*}} remark: 'strategy' is left to LLVM's scheduler, as {{.*}} iglp_opt
kernel void strategy(const global float *restrict in, global float *restrict out) {
  __builtin_amdgcn_iglp_opt(0);
  EXPONENTIALS
}
