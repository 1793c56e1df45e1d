// Binary search for a place, where bsearch finds only an equal.
#ifndef SPS_SUPPORT_BISECT_H
#define SPS_SUPPORT_BISECT_H

#include <stddef.h>
#include <stdint.h>
#include <string.h>

static inline int32_t first_at_least(const void *items, int32_t count, size_t size,
                                     size_t key_offset, int64_t least) {
  int32_t low = 0;
  for (int32_t high = count; low < high;) {
    int32_t middle = low + ((high - low) / 2);
    int32_t key = 0;
    memcpy(&key, (const char *)items + ((size_t)middle * size) + key_offset, sizeof key);
    if (key < least) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return low;
}

// The index of the first item whose int32_t `key` is `least` or more, else `count`. Keys must rise.
#define FIRST_AT_LEAST(Type, key, items, count, least)                                             \
  first_at_least(items, count, sizeof(Type), offsetof(Type, key), least)

#endif
