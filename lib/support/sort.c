#include "support/sort.h"

#include <string.h>

enum { MOST_FOR_INSERTION = 24, MOST_DIGIT_BITS = 11 };

static void insertion_sort(int32_t *items, int32_t count, const uint32_t *keys) {
  for (int32_t at = 1; at < count; at++) {
    int32_t item = items[at];
    int32_t hole = at;
    for (; hole > 0 && keys[items[hole - 1]] > keys[item]; hole--) {
      items[hole] = items[hole - 1];
    }
    items[hole] = item;
  }
}

static void sort_by_digit(const int32_t *from, int32_t *to, int32_t count, const uint32_t *keys,
                          int shift, int bits) {
  int32_t starts[1 << MOST_DIGIT_BITS];
  uint32_t mask = (1U << bits) - 1;
  memset(starts, 0, sizeof(int32_t) << bits);
  for (int32_t at = 0; at < count; at++) {
    starts[(keys[from[at]] >> shift) & mask]++;
  }
  for (int32_t digit = 0, start = 0; digit < 1 << bits; digit++) {
    int32_t size = starts[digit];
    starts[digit] = start;
    start += size;
  }
  for (int32_t at = 0; at < count; at++) {
    to[starts[(keys[from[at]] >> shift) & mask]++] = from[at];
  }
}

void sort_by_key(Arena *arena, int32_t *items, int32_t count, const uint32_t *keys) {
  if (count <= MOST_FOR_INSERTION) {
    insertion_sort(items, count, keys);
    return;
  }
  uint32_t all_bits = 1;
  for (int32_t at = 0; at < count; at++) {
    all_bits |= keys[items[at]];
  }
  int key_bits = 32 - __builtin_clz(all_bits);
  // Far more buckets than items would cost more than another round.
  int widest = MIN(MOST_DIGIT_BITS, 34 - __builtin_clz((uint32_t)count));
  int rounds = (key_bits + widest - 1) / widest;
  int bits = (key_bits + rounds - 1) / rounds;
  ArenaMark mark = arena_mark(arena);
  int32_t *arrays[2] = {items, NEW_ARRAY(arena, int32_t, count)};
  for (int round = 0; round < rounds; round++) {
    sort_by_digit(arrays[round % 2], arrays[1 - (round % 2)], count, keys, round * bits, bits);
  }
  if (rounds % 2) {
    memcpy(items, arrays[1], (size_t)count * sizeof(int32_t));
  }
  arena_release(arena, mark);
}
