#include "barriers.h"

#define EACH _Pragma("unroll") for (int index = 0; index < COUNT; index++)

kernel void vectors_in_a_loop(global float4 *data, float factor, int end) {
#pragma nounroll
  for (int first = LANE; first < end; first += 64 * COUNT) {
    EACH { data[first + 64 * index] *= factor; }
  }
}

#ifndef ONLY_VECTORS
kernel void by_pointer(global float *data, float factor) {
  data += LANE;
  EACH { data[64 * index] *= factor; }
}

kernel void by_wrapping_index(global float *data, float factor, uint first) {
  EACH { data[first + LANE + 256 * index] *= factor; }
}

kernel void fields(global struct { float place, mass, speed, charge; } * bodies, float time) {
  EACH { bodies[LANE + 64 * index].place += time * bodies[LANE + 64 * index].speed; }
}

kernel void in_the_lds(local float *tile, float factor) {
  EACH { tile[LANE + 1024 * index] *= factor; }
}

kernel void through_a_buffer(global int *data, int size) {
  __amdgpu_buffer_rsrc_t buffer = __builtin_amdgcn_make_buffer_rsrc((void *)data, 0, size, 0);
  EACH {
    uint old = __builtin_amdgcn_raw_buffer_load_b32(buffer, 4 * LANE + 1024 * index, 0, 0);
    __builtin_amdgcn_raw_buffer_store_b32(old ^ size, buffer, 4 * LANE + 1024 * index, 0, 0);
  }
}
#endif
