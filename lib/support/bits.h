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

// Runs with `bit` as the number of each bit set in the word `mask`, lowest first.
// NOLINTBEGIN(bugprone-macro-parentheses): `bit` is declared, and cannot stand in parentheses
#define FOR_EACH_BIT(bit, mask)                                                                    \
  for (__typeof__((mask) + 0U) bit##_rest = (mask), bit = 0;                                       \
       bit##_rest && (bit = (unsigned)__builtin_ctzll(bit##_rest), true);                          \
       bit##_rest &= bit##_rest - 1)
// NOLINTEND(bugprone-macro-parentheses)

#endif
