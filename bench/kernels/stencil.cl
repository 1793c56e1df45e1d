// A box stencil of radius RADIUS over each plane of a volume, staged through the LDS. Each lane
// computes a column of ROWS points. The main loop holds STEPS planes.
#include "common.cl"

enum { SPAN = 2 * RADIUS + 1, LINES = ROWS + 2 * RADIUS, INNER = THREADS - 2 * RADIUS };

KERNEL stencil(const global float *restrict in, global float *restrict out,
               constant float *restrict weights, int width, int plane_size, int planes) {
  local float tile[LINES][THREADS + 2 * RADIUS];
  int x = __builtin_amdgcn_workitem_id_x();
  int corner = __builtin_amdgcn_workgroup_id_y() * ROWS * width;
  in += corner + __builtin_amdgcn_workgroup_id_x() * INNER + x;
  out += corner + __builtin_amdgcn_workgroup_id_x() * THREADS + x; // the last lanes fill a margin
  signal();

#pragma nounroll
  for (int first = 0; first < planes; first += STEPS) {
    UNROLLED(step, STEPS) {
      int plane = (first + step) * plane_size;
      float column[LINES];
      UNROLLED(y, LINES) { column[y] = in[plane + y * width]; }
      wait();
      UNROLLED(y, LINES) { tile[y][x] = column[y]; }
      signal();
      wait();

      float sums[ROWS] = {};
      UNROLLED(y, ROWS) {
        UNROLLED(dy, SPAN) {
          UNROLLED(dx, SPAN) {
            int weight = __builtin_abs(dy - RADIUS) * (RADIUS + 1) + __builtin_abs(dx - RADIUS);
            sums[y] += weights[weight] * tile[y + dy][x + dx];
          }
        }
      }
      signal();
      UNROLLED(y, ROWS) { out[plane + y * width] = sums[y]; }
    }
  }
  wait();
}
