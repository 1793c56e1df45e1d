// An fp8 GEMM with one LDS buffer. The next tile waits in registers while this one is multiplied.
#include "../kernels/common.cl"

KERNEL byte_gemm(const global int8 *a, const global int8 *b, global float8 *c, int steps) {
  local int8 a_tile[M][THREADS], b_tile[N][THREADS];
  int x = __builtin_amdgcn_workitem_id_x();
  a += __builtin_amdgcn_workgroup_id_y() * steps * M * THREADS + x;
  b += __builtin_amdgcn_workgroup_id_x() * steps * N * THREADS + x;
  float8 sums[M][N] = {};
  signal();
  for (int step = 0; step < steps; step++) {
    int8 left[M], right[N];
    UNROLLED(m, M) { left[m] = a[(step * M + m) * THREADS]; }
    UNROLLED(n, N) { right[n] = b[(step * N + n) * THREADS]; }
    wait();
    UNROLLED(m, M) { a_tile[m][x] = left[m]; }
    UNROLLED(n, N) { b_tile[n][x] = right[n]; }
    signal();
    wait();
    UNROLLED(k, 2) {
      UNROLLED(m, M) { left[m] = a_tile[m][x / 64 * 64 + 32 * k + x % 32]; }
      UNROLLED(n, N) { right[n] = b_tile[n][x / 32 % 2 * 64 + 32 * k + x % 32]; }
      UNROLLED(i, M * N) {
        sums[i / N][i % N] = __builtin_amdgcn_wmma_f32_16x16x64_fp8_fp8(
            left[i / N], right[i % N], 0, sums[i / N][i % N], false, false);
      }
    }
    signal();
  }
  wait();
  UNROLLED(i, M * N) { c[i * THREADS + x] = sums[i / N][i % N]; }
}
