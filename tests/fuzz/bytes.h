// A fuzzer's bytes as choices.
#ifndef SPS_TESTS_FUZZ_BYTES_H
#define SPS_TESTS_FUZZ_BYTES_H

#include "support/random.h"

#include <stddef.h>

typedef struct Bytes {
  const uint8_t *data;
  size_t size;
} Bytes;

// From 0 to bound - 1; 0 once the bytes are used up.
static inline int32_t take(Bytes *bytes, int32_t bound) {
  if (bytes->size == 0 || bound <= 0) {
    return 0;
  }
  bytes->size--;
  return *bytes->data++ % bound;
}

// For a test with no fuzzer: fills some of `room`, and often little of it.
static inline Bytes seeded_bytes(uint64_t seed, uint8_t *room, int32_t most) {
  Random random = {seed};
  int32_t size = 1 + random_below(&random, most >> random_below(&random, 4));
  for (int32_t at = 0; at < size; at++) {
    room[at] = (uint8_t)random_bits(&random);
  }
  return (Bytes){room, (size_t)size};
}

#endif
