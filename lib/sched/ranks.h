// Heap keys that keep a huge block from being walked at random, which misses the cache at every
// node. Ranks that differ only in their `fine_bits`, next to nothing beside the block's length, go
// batch by batch through the written order. With no fine bits these are plain heap keys.
#ifndef SPS_SCHED_RANKS_H
#define SPS_SCHED_RANKS_H

#include "support/heap.h"

enum { BATCH_BITS = 12, BATCH_MASK = (1 << BATCH_BITS) - 1 };

static inline int fine_bits_for(int32_t nodes, uint32_t length) {
  enum { FEWEST_NODES = 1 << 15, NEGLIGIBLE_PART = 2048 };
  return nodes < FEWEST_NODES ? 0 : 31 - __builtin_clz((length / NEGLIGIBLE_PART) | 1);
}

static inline uint64_t batched_key(uint32_t rank, int32_t item, int fine_bits) {
  uint64_t fine = rank & ((1U << fine_bits) - 1);
  uint64_t in_batch = (uint32_t)item & BATCH_MASK;
  return (rank - fine) << 32 | ((uint32_t)item - in_batch) << fine_bits | fine << BATCH_BITS |
         in_batch;
}

static inline int32_t batched_item(uint64_t key, int fine_bits) {
  return key_item((key >> fine_bits & ~(uint64_t)BATCH_MASK) | (key & BATCH_MASK));
}

#endif
