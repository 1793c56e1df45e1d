// Attention with a running softmax. Each wave keeps Q tiles of 16 queries, one query to a lane and
// its twin 16 lanes away. A step takes KEYS keys, heads are HEAD wide, and the main loop holds
// STEPS steps. The values come transposed, and with the second and third eight of each 32 keys
// swapped.
#include "common.cl"

enum { K_STRIDE = HEAD + PADDING, V_STRIDE = KEYS + PADDING, PIECES = KEYS * HEAD / 8 / THREADS };

HELPER float from_twin(float x) {
  int bits = __builtin_astype(x, int);
  return __builtin_astype(
      __builtin_amdgcn_permlanex16(bits, bits, 0x76543210, 0xfedcba98, false, false), float);
}

// Turns one query's scores into weights, and returns the factor by which older sums shrink.
HELPER float softmax(float8 scores[KEYS / 16], float scale, float *peak, float *total) {
  float top = *peak;
  UNROLLED(t, KEYS / 16) {
    UNROLLED(e, 8) { top = __builtin_fmaxf(top, scores[t][e]); }
  }
  top = __builtin_fmaxf(top, from_twin(top));
  float shrink = __builtin_amdgcn_exp2f((*peak - top) * scale);
  *peak = top;
  *total *= shrink;
  UNROLLED(t, KEYS / 16) {
    UNROLLED(e, 8) {
      scores[t][e] = __builtin_amdgcn_exp2f(scores[t][e] * scale - top * scale);
      *total += scores[t][e];
    }
  }
  return shrink;
}

KERNEL attention(const global half *restrict queries, const global half *restrict keys,
                 const global half *restrict values, global float *restrict result, int length,
                 float scale) {
  local half key_tile[KEYS * K_STRIDE] __attribute__((aligned(16)));
  local half value_tile[HEAD * V_STRIDE] __attribute__((aligned(16)));
  int lane = __builtin_amdgcn_workitem_id_x() % 32;
  int wave = __builtin_amdgcn_workgroup_id_x() * 4 + __builtin_amdgcn_workitem_id_x() / 32;
  int at = (wave * 16 * Q + lane % 16) * HEAD;

  half16 query[Q][HEAD / 32];
  float8 sums[Q][HEAD / 16] = {};
  float peak[Q], total[Q] = {};
  UNROLLED(q, Q) {
    const global operand *row = (const global operand *)(queries + at + 16 * q * HEAD);
    UNROLLED(d, HEAD / 32) { query[q][d] = row[2 * d + lane / 16]; }
    peak[q] = -1e30f;
  }
  signal();

#pragma nounroll
  for (int first = 0; first < length; first += STEPS * KEYS) {
    UNROLLED(step, STEPS) {
      int key = first + step * KEYS;
      half8 new_keys[PIECES], new_values[PIECES];
      UNROLLED(p, PIECES) {
        new_keys[p] = fetch_piece(keys + key * HEAD, HEAD, HEAD, p);
        new_values[p] = fetch_piece(values + key, length, KEYS, p);
      }
      wait();
      UNROLLED(p, PIECES) {
        store_piece(key_tile, HEAD, p, new_keys[p]);
        store_piece(value_tile, KEYS, p, new_values[p]);
      }
      signal();
      wait();

      float8 scores[Q][KEYS / 16] = {};
      UNROLLED(t, KEYS / 16) {
        UNROLLED(d, HEAD / 32) {
          half16 k = load_operand(&key_tile[16 * t * K_STRIDE + 32 * d], K_STRIDE, lane);
          UNROLLED(q, Q) { scores[q][t] = multiply_add(k, query[q][d], scores[q][t]); }
        }
      }
      UNROLLED(q, Q) {
        float shrink = softmax(scores[q], scale, &peak[q], &total[q]);
        UNROLLED(d, HEAD / 16) { sums[q][d] *= shrink; }
      }
      UNROLLED(t, KEYS / 32) {
        UNROLLED(d, HEAD / 16) {
          half16 v = load_operand(&value_tile[16 * d * V_STRIDE + 32 * t], V_STRIDE, lane);
          UNROLLED(q, Q) {
            float16 weights = (float16)(scores[q][2 * t], scores[q][2 * t + 1]);
            sums[q][d] = multiply_add(v, __builtin_convertvector(weights, half16), sums[q][d]);
          }
        }
      }
      signal();
    }
  }
  wait();

  UNROLLED(q, Q) {
    float inverse = __builtin_amdgcn_rcpf(total[q] + from_twin(total[q]));
    UNROLLED(d, HEAD / 16) {
      *(global float8 *)(result + at + 16 * q * HEAD + 16 * d + lane / 16 * 8) =
          sums[q][d] * inverse;
    }
  }
}
