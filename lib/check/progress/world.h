// What the events mean: the state of all parties and objects, and one step from it.
#ifndef SPS_CHECK_PROGRESS_WORLD_H
#define SPS_CHECK_PROGRESS_WORLD_H

#include "graph/parties.h"

// A party performs an event in one step. One that takes effect later lands in a second.
typedef int32_t Step;

static inline Step issue_of(sps_event event) { return event * 2; }
static inline Step landing_of(sps_event event) { return (event * 2) + 1; }
static inline sps_event step_event(Step step) { return step >> 1; }
static inline bool is_landing(Step step) { return step & 1; }

typedef enum Outcome {
  GOES_WELL,
  HANGS,
  MEETS_UNKNOWN,
  ENDS_UNEVEN,
  OVER_LIMIT,
  TOO_MANY_ARRIVALS,
  QUORUM_DIFFERS,
  KINDS_DIFFER,
  COMES_LAST,
  BARRIER_DEAD,
  BARRIER_LIVE,
  BAD_INIT_COUNT,
  VALUE_DIFFERS
} Outcome;

typedef struct ObjectState {
  int64_t value; // a counter's value, or the arrivals pending
  int64_t bytes;
  int64_t expected; // by each phase; by this one alone if the arrivals give a quorum
  int32_t phase;
  bool live;
  bool used;          // something has arrived since the init
  bool has_plain;     // an arrival in this phase
  bool has_reduction; // likewise
} ObjectState;

typedef enum Flight { NOT_ISSUED, IN_FLIGHT, LANDED } Flight;

typedef struct World {
  const Parties *model;
  const Event *events;
  sps_event *at; // by party; SPS_NONE once it has finished
  ObjectState *objects;
  int32_t *landed_prefix; // by queue
  int32_t *delays;        // by object: the arrivals in flight with SPS_DELAYS_RETIRE
  uint8_t *flight;        // by event
  int32_t *arrived_in;    // by event: the phase of an awaited arrival, or of a look
} World;

World world_create(Arena *arena, const Parties *model);
void world_reset(World *world);

static inline Step effect_of(const World *world, sps_event event) {
  return is_later(&world->events[event]) ? landing_of(event) : issue_of(event);
}

// Whether the step acts on its event's object.
static inline bool has_effect(const World *world, Step step) {
  const Event *event = &world->events[step_event(step)];
  return event->object != SPS_NONE && is_later(event) == is_landing(step);
}

// The step must be its party's next, or the landing of an event in flight.
bool world_allows(const World *world, Step step);

// A step that breaks a rule changes nothing.
Outcome world_take(World *world, Step step);

// The object after an event that breaks no rule, or as it would be if that rule did not exist.
Outcome apply_event(const Object *object, const Event *event, ObjectState *state);

// For a world in which no step is allowed.
Outcome world_verdict(const World *world);

// The first counter that must end as it began and has not, or SPS_NONE.
sps_object uneven_counter(const World *world);

#endif
