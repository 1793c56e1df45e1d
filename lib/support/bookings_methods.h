// The ways to book ids where tightest fit fails. Each choice must fit some id.
#ifndef SPS_SUPPORT_BOOKINGS_METHODS_H
#define SPS_SUPPORT_BOOKINGS_METHODS_H

#include "support/bisect.h"
#include "support/bookings.h"

enum { MOST_DEDUCED_IDS = 64, MOST_DEDUCED_CHOICES = 512 };

// From the end of the last named hold before `at` to the start of the next, which is at most `at`
// if the id is held then.
static inline Hold gap_at(const HoldVec *named, int32_t at) {
  int32_t next = FIRST_AT_LEAST(Hold, end, named->items, named->count, at);
  return (Hold){next > 0 ? named->items[next - 1].end : BEFORE_ALL,
                next < named->count ? named->items[next].start : FOREVER};
}

static inline bool id_fits(const Bookings *bookings, int32_t id, Hold hold) {
  return gap_at(&bookings->named[id], hold.start).end >= hold.end;
}

// The stronger, but only within the limits above.
sps_status deduce_ids(Arena *scratch, Bookings *bookings, int64_t steps);

// For any size. A failure proves nothing.
bool negotiate_ids(Arena *scratch, Bookings *bookings, int64_t steps);

#endif
