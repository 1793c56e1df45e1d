// C = A * transpose(B), through a double buffer in the LDS. Each wave keeps M by N tiles of 16 by
// 16. A step goes K times 32 deep, and the main loop holds STEPS of them.
#include "common.cl"

enum { ROWS = 32 * M, COLUMNS = 32 * N, DEPTH = 32 * K, STRIDE = DEPTH + PADDING };
enum { A_PIECES = ROWS * DEPTH / 8 / THREADS, B_PIECES = COLUMNS * DEPTH / 8 / THREADS };

KERNEL gemm(const global half *restrict a, const global half *restrict b, global float *restrict c,
            int width, int depth) {
  local half a_tiles[2][ROWS * STRIDE] __attribute__((aligned(16)));
  local half b_tiles[2][COLUMNS * STRIDE] __attribute__((aligned(16)));
  int lane = __builtin_amdgcn_workitem_id_x() % 32;
  int wave = __builtin_amdgcn_workitem_id_x() / 32;
  int row = wave / 2 * 16 * M;
  int column = wave % 2 * 16 * N;
  a += __builtin_amdgcn_workgroup_id_y() * ROWS * depth;
  b += __builtin_amdgcn_workgroup_id_x() * COLUMNS * depth;

  float8 sums[M][N] = {};
  UNROLLED(p, A_PIECES) { store_piece(a_tiles[0], DEPTH, p, fetch_piece(a, depth, DEPTH, p)); }
  UNROLLED(p, B_PIECES) { store_piece(b_tiles[0], DEPTH, p, fetch_piece(b, depth, DEPTH, p)); }
  signal();

#pragma nounroll
  for (int first = 0; first < depth / DEPTH; first += STEPS) {
    UNROLLED(offset, STEPS) {
      int step = first + offset;
      int next = __builtin_elementwise_min((step + 1) * DEPTH, depth - DEPTH);
      half8 a_next[A_PIECES], b_next[B_PIECES];
      UNROLLED(p, A_PIECES) { a_next[p] = fetch_piece(a + next, depth, DEPTH, p); }
      UNROLLED(p, B_PIECES) { b_next[p] = fetch_piece(b + next, depth, DEPTH, p); }
      wait();
      UNROLLED(k, K) {
        half16 right[N];
        UNROLLED(n, N) {
          right[n] =
              load_operand(&b_tiles[step & 1][(column + 16 * n) * STRIDE + 32 * k], STRIDE, lane);
        }
        UNROLLED(m, M) {
          half16 left =
              load_operand(&a_tiles[step & 1][(row + 16 * m) * STRIDE + 32 * k], STRIDE, lane);
          UNROLLED(n, N) { sums[m][n] = multiply_add(right[n], left, sums[m][n]); }
        }
      }
      UNROLLED(p, A_PIECES) { store_piece(a_tiles[~step & 1], DEPTH, p, a_next[p]); }
      UNROLLED(p, B_PIECES) { store_piece(b_tiles[~step & 1], DEPTH, p, b_next[p]); }
      signal();
    }
  }
  wait();

  c += (__builtin_amdgcn_workgroup_id_y() * ROWS + row + lane % 16) * width +
       __builtin_amdgcn_workgroup_id_x() * COLUMNS + column + lane / 16 * 8;
  UNROLLED(m, M) {
    UNROLLED(n, N) { *(global float8 *)(c + 16 * m * width + 16 * n) = sums[m][n]; }
  }
}
