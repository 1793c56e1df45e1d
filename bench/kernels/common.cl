// What the kernels share. A workgroup is four waves of 32 lanes.
#pragma OPENCL EXTENSION cl_khr_fp16 : enable

#define KERNEL kernel __attribute__((reqd_work_group_size(THREADS, 1, 1))) void
#define HELPER static inline __attribute__((always_inline))
#define UNROLLED(index, count) _Pragma("unroll") for (int index = 0; index < (count); index++)

typedef half16 operand __attribute__((aligned(16)));

enum { THREADS = 128, PADDING = 8 };

// Tells the other waves that this one has finished with the LDS.
HELPER void signal(void) {
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup", "local");
  __builtin_amdgcn_s_barrier_signal(-1);
}

HELPER void wait(void) {
  __builtin_amdgcn_s_barrier_wait(-1);
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup", "local");
}

HELPER float8 multiply_add(half16 a, half16 b, float8 c) {
  return __builtin_amdgcn_wmma_f32_16x16x32_f16(false, a, false, b, 0, c, false, false);
}

// One lane's share of a 16 by 32 operand whose rows lie `stride` apart. The order along a row
// does not matter, as long as both operands of a product agree on it.
HELPER half16 load_operand(const local half *tile, int stride, int lane) {
  return *(const local operand *)(tile + lane % 16 * stride + lane / 16 * 16);
}

// The workgroup copies a tile in pieces of eight: first into registers, later into the LDS.
HELPER half8 fetch_piece(const global half *tile, int stride, int columns, int piece) {
  uint at = piece * THREADS + __builtin_amdgcn_workitem_id_x();
  return *(const global half8 *)(tile + at / (columns / 8) * stride + at % (columns / 8) * 8);
}

HELPER void store_piece(local half *tile, int columns, int piece, half8 value) {
  uint at = piece * THREADS + __builtin_amdgcn_workitem_id_x();
  *(local half8 *)(tile + at / (columns / 8) * (columns + PADDING) + at % (columns / 8) * 8) =
      value;
}
