// Sets of small numbers, as arrays of 64-bit words.
#ifndef SPS_SUPPORT_BITS_H
#define SPS_SUPPORT_BITS_H

#include <stdbool.h>
#include <stdint.h>

static inline int32_t words_for_bits(int32_t count) { return (count + 63) / 64; }

static inline bool has_bit(const uint64_t *set, int32_t bit) {
  return (set[bit / 64] >> (bit % 64)) & 1;
}

static inline void add_bit(uint64_t *set, int32_t bit) {
  set[bit / 64] |= (uint64_t)1 << (bit % 64);
}

static inline void remove_bit(uint64_t *set, int32_t bit) {
  set[bit / 64] &= ~((uint64_t)1 << (bit % 64));
}

static inline void flip_bit(uint64_t *set, int32_t bit) {
  set[bit / 64] ^= (uint64_t)1 << (bit % 64);
}

#endif
