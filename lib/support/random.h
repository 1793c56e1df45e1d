// SplitMix64 (Steele, Lea and Flood, 2014): the same numbers on every machine.
#ifndef SPS_SUPPORT_RANDOM_H
#define SPS_SUPPORT_RANDOM_H

#include <stdbool.h>
#include <stdint.h>

typedef struct Random {
  uint64_t state;
} Random;

static inline uint64_t mix_bits(uint64_t bits) {
  bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9U;
  bits = (bits ^ (bits >> 27)) * 0x94d049bb133111ebU;
  return bits ^ (bits >> 31);
}

static inline uint64_t random_bits(Random *random) {
  return mix_bits(random->state += 0x9e3779b97f4a7c15U);
}

// From 0 to bound - 1.
static inline int32_t random_below(Random *random, int32_t bound) {
  return (int32_t)(((random_bits(random) >> 32) * (uint64_t)bound) >> 32);
}

static inline bool random_percent(Random *random, int32_t percent) {
  return random_below(random, 100) < percent;
}

#endif
