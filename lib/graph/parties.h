// The parties of a program, as their builder stores them.
#ifndef SPS_GRAPH_PARTIES_H
#define SPS_GRAPH_PARTIES_H

#include "graph/program.h"

enum { EVENT_AWAITED = 0x80 }; // an arrival or a look whose phase matters to a later event

// Within a party, events have rising numbers.
typedef struct Event {
  int64_t value; // for a wait on a queue: how many of its events must have landed
  sps_object object;
  int32_t bytes;
  int32_t quorum;
  sps_queue queue;
  sps_event after;
  sps_event follower; // the one that names this as `after`, unless it awaits an arrival
  sps_event next;     // of the same party
  uint16_t party;
  uint8_t action;
  uint8_t flags;
} Event;

// What only messages need.
typedef struct EventOrigin {
  sps_node node;
  sps_label label;
  uint32_t line;
  uint32_t column;
} EventOrigin;

typedef struct Label {
  const char *text;
  const char *file;
} Label;

typedef struct Party {
  const char *name;
  sps_event first;
  sps_event last;
  sps_event last_arrival;
} Party;

enum { SEVERAL_PARTIES = -2 };

// How the events use an object, which tells the checker how much of their order matters.
typedef struct Usage {
  sps_party waiter; // SPS_NONE, the only one, or SEVERAL_PARTIES
  sps_party user;   // likewise; an event that lands later counts as another party
  bool resets;      // it is set, or a negative amount is added
  bool takes;
  bool needs_equality;
} Usage;

typedef struct Object {
  const char *name;
  int64_t initial; // a counter's value, or the arrivals that a barrier expects
  int64_t limit;
  uint32_t flags;
  bool is_barrier;
  Usage usage;
} Object;

typedef struct Queue {
  sps_party party;
  IntVec events;
  IntVec commits; // how many events it had at each
} Queue;

typedef struct Parties {
  VEC(Party) parties;
  VEC(Object) objects;
  VEC(Queue) queues;
  VEC(Event) events;
  VEC(EventOrigin) origins;
  VEC(Label) labels;
  VEC(sps_diagnostic) findings;
  Table last_arrivals; // by party and barrier; a party's very last is in its own record
  int32_t later_count;
} Parties;

static inline bool is_later(const Event *event) { return event->flags & SPS_LATER; }

static inline bool is_pool(const Object *counter) {
  const Usage *usage = &counter->usage;
  return usage->takes && usage->waiter == SEVERAL_PARTIES && !usage->resets &&
         !usage->needs_equality && !counter->limit;
}

static inline bool acts_on_counter(sps_action action) { return action <= SPS_EXPECT; }

static inline bool acts_on_queue(sps_action action) {
  return action >= SPS_COMMIT && action <= SPS_DRAIN;
}

// Whether what it does depends on the object's state.
static inline bool reads_object(sps_action action) {
  return action >= SPS_AWAIT_EQUAL && action <= SPS_AWAIT_ARRIVAL && action != SPS_ARRIVE;
}

static inline bool changes_object(sps_action action) {
  return action == SPS_TAKE || (action <= SPS_RETIRE && !reads_object(action));
}

#endif
