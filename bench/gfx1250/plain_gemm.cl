// A GEMM without matrix instructions. Each lane keeps M by N sums, and a step goes 16 deep.
#include "../kernels/common.cl"

KERNEL plain_gemm(const global REAL *a, const global REAL *b, global REAL *c, int size) {
  local REAL a_tile[16][8 * M + 1], b_tile[16][16 * N];
  int x = __builtin_amdgcn_workitem_id_x() % 16;
  int y = __builtin_amdgcn_workitem_id_x() / 16;
  int row = __builtin_amdgcn_workgroup_id_y() * 8 * M + y;
  int column = __builtin_amdgcn_workgroup_id_x() * 16 * N + x;
  REAL sums[M][N] = {};
  for (int first = 0; first < size; first += 16) {
    UNROLLED(m, M) { a_tile[x][y + 8 * m] = a[(row + 8 * m) * size + first + x]; }
    UNROLLED(i, 2 * N) {
      int k = y + i % 2 * 8;
      b_tile[k][x + i / 2 * 16] = b[(first + k) * size + column + i / 2 * 16];
    }
    signal();
    wait();
    UNROLLED(k, 16) {
      UNROLLED(i, M * N) {
        sums[i / N][i % N] += a_tile[k][y + i / N * 8] * b_tile[k][x + i % N * 16];
      }
    }
    signal();
    wait();
  }
  UNROLLED(i, M * N) { c[(row + i / N * 8) * size + column + i % N * 16] = sums[i / N][i % N]; }
}
