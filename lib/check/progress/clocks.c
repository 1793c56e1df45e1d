#include "check/progress/clocks.h"

#include "support/sets.h"

struct Clock {
  Clock *next_spare;
  uint64_t serial;   // changes whenever the times may
  uint64_t includes; // the serial of the clock that was last joined into it
  int32_t holders;
  int32_t times[];
};

static Clock *new_clock(Clocks *clocks) {
  Clock *clock = clocks->spare;
  if (clock) {
    clocks->spare = clock->next_spare;
  } else {
    size_t size = sizeof(Clock) + (sizeof(int32_t) * clocks->width);
    clock = arena_alloc(clocks->arena, 1, size);
    clocks->bytes += size;
  }
  *clock = (Clock){.holders = 1};
  return clock;
}

static void drop(Clocks *clocks, Clock *clock) {
  if (clock && --clock->holders == 0) {
    clock->next_spare = clocks->spare;
    clocks->spare = clock;
  }
}

static Clock *writable(Clocks *clocks, Clock *clock) {
  if (clock->holders > 1) {
    Clock *copy = new_clock(clocks);
    memcpy(copy->times, clock->times, sizeof(int32_t) * clocks->width);
    copy->includes = clock->serial;
    clock->holders--;
    clock = copy;
  }
  clock->serial = ++clocks->last_serial;
  return clock;
}

static sps_party *group_parties(Arena *arena, const Parties *model) {
  sps_party *parent = NEW_ARRAY(arena, sps_party, model->parties.count);
  sps_party *user = NONE_ARRAY(arena, sps_party, model->objects.count);
  int32_t groups = model->parties.count;
  for (sps_party party = 0; party < groups; party++) {
    parent[party] = party;
  }
  for (sps_event index = 0; index < model->events.count && groups > 1; index++) {
    const Event *event = &model->events.items[index];
    if (event->object != SPS_NONE) {
      sps_party root = find_root(parent, event->party);
      sps_party other =
          user[event->object] == SPS_NONE ? root : find_root(parent, user[event->object]);
      groups -= root != other;
      parent[root] = user[event->object] = other;
    }
  }
  return parent;
}

Clocks clocks_create(Arena *arena, const Parties *model) {
  int32_t count = model->parties.count;
  Clocks clocks = {.arena = arena,
                   .events = model->events.items,
                   .parties = NEW_ARRAY(arena, PartyClock, count)};
  sps_party *parent = group_parties(arena, model);
  int32_t *size = ZERO_ARRAY(arena, int32_t, count);
  for (sps_party party = 0; party < count; party++) {
    clocks.parties[party].column = size[find_root(parent, party)]++;
    clocks.width = MAX(clocks.width, clocks.parties[party].column + 1);
  }
  Clock *start = new_clock(&clocks);
  memset(start->times, 0, sizeof(int32_t) * clocks.width);
  start->serial = ++clocks.last_serial;
  start->holders = count;
  for (sps_party party = 0; party < count; party++) {
    clocks.parties[party].clock = start;
    clocks.parties[party].changed_at = SPS_NONE;
  }
  return clocks;
}

Stamp stamp_hold(Stamp stamp) {
  stamp.clock->holders++;
  return stamp;
}

void stamp_drop(Clocks *clocks, Stamp *stamp) {
  drop(clocks, stamp->clock);
  stamp->clock = NULL;
}

static int32_t column_of(const Clocks *clocks, sps_event event) {
  return clocks->parties[clocks->events[event].party].column;
}

static bool same_party(const Clocks *clocks, sps_event a, sps_event b) {
  return a != SPS_NONE && clocks->events[a].party == clocks->events[b].party;
}

bool stamp_covers(const Clocks *clocks, Stamp stamp, sps_event event) {
  return same_party(clocks, stamp.event, event)
             ? event <= stamp.event
             : event < stamp.clock->times[column_of(clocks, event)];
}

static void raise_times(int32_t *restrict into, const int32_t *restrict from, int32_t width) {
  for (int32_t column = 0; column < width; column++) {
    into[column] = MAX(into[column], from[column]);
  }
}

static void absorb(const Clocks *clocks, Clock *into, Stamp from) {
  if (into != from.clock && into->includes != from.clock->serial) {
    raise_times(into->times, from.clock->times, clocks->width);
    into->includes = from.clock->serial;
  }
  if (from.event != SPS_NONE) {
    int32_t *time = &into->times[column_of(clocks, from.event)];
    *time = MAX(*time, from.event + 1);
  }
}

Stamp stamp_flatten(Clocks *clocks, Stamp stamp) {
  Clock *clock = writable(clocks, stamp_hold(stamp).clock);
  absorb(clocks, clock, stamp);
  clock->includes = 0;
  return (Stamp){clock, SPS_NONE};
}

int32_t *stamp_times(Stamp stamp) { return stamp.clock->times; }

void stamp_join(Clocks *clocks, Stamp *into, Stamp from) {
  if (into->clock && stamp_covers(clocks, *into, from.event)) {
    return;
  }
  if (!into->clock || (into->event != SPS_NONE && stamp_covers(clocks, from, into->event))) {
    stamp_hold(from);
    drop(clocks, into->clock);
    *into = from;
    return;
  }
  into->clock = writable(clocks, into->clock);
  absorb(clocks, into->clock, *into);
  into->event = SPS_NONE;
  absorb(clocks, into->clock, from);
}

void learn(Clocks *clocks, sps_event wait, Stamp from) {
  PartyClock *party = &clocks->parties[clocks->events[wait].party];
  if (from.event != SPS_NONE && stamp_covers(clocks, stamp_at(clocks, wait), from.event)) {
    return;
  }
  // After a barrier all parties share one clock, so that a round costs no more than one join.
  if (from.event == SPS_NONE && from.clock->times[party->column] > party->changed_at) {
    stamp_hold(from);
    drop(clocks, party->clock);
    party->clock = from.clock;
  } else {
    party->clock = writable(clocks, party->clock);
    absorb(clocks, party->clock, from);
  }
  party->changed_at = wait;
}
