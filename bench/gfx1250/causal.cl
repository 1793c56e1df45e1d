// Causal attention with one query to a lane, and no matrix instructions. A step takes KEYS keys.
#include "../kernels/common.cl"

KERNEL causal(const global float *queries, const global float *keys, const global float *values,
              global float *result, float scale) {
  local float key_tile[KEYS * HEAD], value_tile[KEYS * HEAD];
  int x = __builtin_amdgcn_workitem_id_x();
  int start = __builtin_amdgcn_workgroup_id_x() * THREADS;
  float query[HEAD], sums[HEAD] = {}, peak = -1e30f, total = 0;
  UNROLLED(d, HEAD) { query[d] = queries[(start + x) * HEAD + d] * scale; }
  for (int first = 0; first < start + THREADS; first += KEYS) {
    UNROLLED(p, KEYS * HEAD / THREADS) {
      key_tile[p * THREADS + x] = keys[first * HEAD + p * THREADS + x];
      value_tile[p * THREADS + x] = values[first * HEAD + p * THREADS + x];
    }
    signal();
    wait();
    float scores[KEYS] = {}, top = peak;
    UNROLLED(k, KEYS) {
      UNROLLED(d, HEAD) { scores[k] += query[d] * key_tile[k * HEAD + d]; }
      scores[k] -= first + k > start + x ? 1e30f : 0;
      top = __builtin_fmaxf(top, scores[k]);
    }
    float shrink = __builtin_amdgcn_exp2f(peak - top);
    peak = top;
    total *= shrink;
    UNROLLED(d, HEAD) { sums[d] *= shrink; }
    UNROLLED(k, KEYS) {
      float weight = __builtin_amdgcn_exp2f(scores[k] - top);
      total += weight;
      UNROLLED(d, HEAD) { sums[d] += weight * value_tile[k * HEAD + d]; }
    }
    signal();
    wait();
  }
  UNROLLED(d, HEAD) { result[(start + x) * HEAD + d] = sums[d] / total; }
}
