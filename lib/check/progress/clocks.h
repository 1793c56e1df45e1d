// Vector clocks, shared until they are written. A clock holds, for each party, one more than the
// number of its last event that is known to have been issued. Parties that never meet, even through
// others, use the same column.
#ifndef SPS_CHECK_PROGRESS_CLOCKS_H
#define SPS_CHECK_PROGRESS_CLOCKS_H

#include "graph/parties.h"

typedef struct Clock Clock;

// What is known at one point: a clock, and beyond it `event` with all before it in its party.
typedef struct Stamp {
  Clock *clock;    // NULL if nothing is known
  sps_event event; // SPS_NONE once stamps of several parties have been joined
} Stamp;

typedef struct PartyClock {
  Clock *clock;
  sps_event changed_at;
  int32_t column;
} PartyClock;

typedef struct Clocks {
  Arena *arena;
  const Event *events;
  PartyClock *parties;
  int32_t width;
  Clock *spare;
  uint64_t last_serial;
  size_t bytes;
} Clocks;

Clocks clocks_create(Arena *arena, const Parties *model);

// What the event's party knows now. Borrowed: it lasts until the party next learns something.
static inline Stamp stamp_at(const Clocks *clocks, sps_event event) {
  return (Stamp){clocks->parties[clocks->events[event].party].clock, event};
}

Stamp stamp_hold(Stamp stamp);
void stamp_drop(Clocks *clocks, Stamp *stamp);

// A copy that holds all it knows in a clock of its own, whose times may then be changed.
Stamp stamp_flatten(Clocks *clocks, Stamp stamp);
int32_t *stamp_times(Stamp stamp);

// Whether `event` has been issued, which for one that takes effect at once means that it has.
bool stamp_covers(const Clocks *clocks, Stamp stamp, sps_event event);

// `from` is one party's.
void stamp_join(Clocks *clocks, Stamp *into, Stamp from);

// The party of `wait` learns all that `from` holds.
void learn(Clocks *clocks, sps_event wait, Stamp from);

#endif
