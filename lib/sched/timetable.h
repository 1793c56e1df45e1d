// Which cycles of one resource are taken, for placing nodes out of time order.
#ifndef SPS_SCHED_TIMETABLE_H
#define SPS_SCHED_TIMETABLE_H

#include "support/arena.h"

typedef struct Timetable {
  uint64_t *full;  // a bit for each cycle
  uint16_t *taken; // copies in use at each cycle; NULL if there is only one
  uint32_t copies;
} Timetable;

// Bit i says whether cycle `from + i` is full.
static inline uint64_t full_from(const Timetable *table, uint32_t from) {
  const uint64_t *words = table->full + (from / 64);
  return (words[0] >> (from % 64)) | (words[1] << 1 << (63 - (from % 64)));
}

// Bit i says whether any of the `busy` cycles from `from + i` on is full.
static inline uint64_t blocked_from(const Timetable *table, uint32_t from, uint32_t busy) {
  uint64_t blocked = 0;
  for (uint32_t done = 0; done < busy; done += 64) {
    uint32_t span = MIN(busy - done, 64);
    uint64_t low = full_from(table, from + done);
    uint64_t high = full_from(table, from + done + 64);
    for (uint32_t covered = 1; covered < span;) {
      uint32_t shift = MIN(covered, span - covered);
      low |= (low >> shift) | (high << (64 - shift));
      high |= high >> shift;
      covered += shift;
    }
    blocked |= low;
  }
  return blocked;
}

static inline void take_cycles(Timetable *table, uint32_t from, uint32_t busy) {
  for (uint32_t end = from + busy; from < end;) {
    uint32_t span = MIN(end - from, 64 - (from % 64));
    uint64_t filled = UINT64_MAX >> (64 - span);
    if (table->taken) {
      filled = 0;
      for (uint32_t offset = 0; offset < span; offset++) {
        filled |= (uint64_t)(++table->taken[from + offset] == table->copies) << offset;
      }
    }
    table->full[from / 64] |= filled << (from % 64);
    from += span;
  }
}

#endif
