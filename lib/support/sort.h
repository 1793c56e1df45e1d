#ifndef SPS_SUPPORT_SORT_H
#define SPS_SUPPORT_SORT_H

#include "support/arena.h"

// 0, 1, 2 and so on: the written order.
static inline void count_up(int32_t *items, int32_t count) {
  for (int32_t at = 0; at < count; at++) {
    items[at] = at;
  }
}

// Sorts `items` by keys[item], keeping ties in order, in linear time. Leaves nothing in the arena.
void sort_by_key(Arena *arena, int32_t *items, int32_t count, const uint32_t *keys);

#endif
