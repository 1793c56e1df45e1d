// Steps of a star stencil on a periodic tile that stays in the LDS. Each lane has ROWS points.
#include "../kernels/common.cl"

KERNEL diffusion(global REAL *field, REAL rate, int steps) {
  local REAL tile[ROWS][THREADS];
  int x = __builtin_amdgcn_workitem_id_x();
  field += __builtin_amdgcn_workgroup_id_x() * ROWS * THREADS + x;
  REAL own[ROWS];
  UNROLLED(y, ROWS) { own[y] = field[y * THREADS]; }
  signal();
  for (int step = 0; step < steps; step++) {
    wait();
    UNROLLED(y, ROWS) { tile[y][x] = own[y]; }
    signal();
    REAL flux[ROWS];
    UNROLLED(y, ROWS) { flux[y] = own[(y + 1) % ROWS] + own[(y + ROWS - 1) % ROWS] - 4 * own[y]; }
    wait();
    UNROLLED(y, ROWS) { flux[y] += tile[y][(x + 1) % THREADS] + tile[y][(x - 1U) % THREADS]; }
    signal();
    UNROLLED(y, ROWS) { own[y] += rate * flux[y]; }
  }
  wait();
  UNROLLED(y, ROWS) { field[y * THREADS] = own[y]; }
}
