// A min-heap of 64-bit keys, in storage that the caller has sized. Usually the high half of a key
// is a rank and the low half a node, so that ties end on the written order.
#ifndef SPS_SUPPORT_HEAP_H
#define SPS_SUPPORT_HEAP_H

#include "support/arena.h"

typedef struct Heap {
  uint64_t *keys;
  int32_t count;
} Heap;

static inline uint64_t heap_key(uint32_t rank, int32_t item) {
  return (uint64_t)rank << 32 | (uint32_t)item;
}
static inline uint32_t key_rank(uint64_t key) { return (uint32_t)(key >> 32); }
static inline int32_t key_item(uint64_t key) { return (int32_t)(uint32_t)key; }

static inline Heap heap_create(Arena *arena, int32_t capacity) {
  return (Heap){NEW_ARRAY(arena, uint64_t, capacity), 0};
}

static inline void heap_sift_up(Heap *heap, int32_t hole, uint64_t key) {
  while (hole > 0 && heap->keys[(hole - 1) / 2] > key) {
    heap->keys[hole] = heap->keys[(hole - 1) / 2];
    hole = (hole - 1) / 2;
  }
  heap->keys[hole] = key;
}

static inline void heap_push(Heap *heap, uint64_t key) { heap_sift_up(heap, heap->count++, key); }

// The hole sinks all the way and the last key rises from there, which leaves no branch to
// mispredict on the way down.
static inline uint64_t heap_pop(Heap *heap) {
  uint64_t *keys = heap->keys;
  uint64_t top = keys[0];
  int32_t count = --heap->count;
  int32_t hole = 0;
  for (int32_t child = 1; child < count; child = (2 * hole) + 1) {
    __builtin_prefetch(&keys[MIN((8 * (int64_t)child) + 14, count)]); // three levels down
    child += keys[child + 1] < keys[child];
    keys[hole] = keys[child];
    hole = child;
  }
  if (hole < count) {
    heap_sift_up(heap, hole, keys[count]);
  }
  return top;
}

#endif
