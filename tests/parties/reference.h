// Small programs as plain data, and their meaning, written from the public header alone.
#ifndef SPS_TESTS_PARTIES_REFERENCE_H
#define SPS_TESTS_PARTIES_REFERENCE_H

#include "support/random.h"
#include "support/table.h"

enum { TOY_PARTIES = 4, TOY_OBJECTS = 4, TOY_EVENTS = 48 };

typedef struct ToyObject {
  bool is_barrier;
  int initial;
  int limit;
  uint32_t flags;
} ToyObject;

// Party p owns queue p. `after` is always spelled out.
typedef struct Toy {
  int party_count;
  int object_count;
  int event_count;
  ToyObject objects[TOY_OBJECTS];
  int party_of[TOY_EVENTS];
  sps_event_info events[TOY_EVENTS];
} Toy;

// All bytes, so that it can be a key.
typedef struct ToyState {
  int16_t value[TOY_OBJECTS]; // or arrivals pending
  int16_t bytes[TOY_OBJECTS];
  int16_t expected[TOY_OBJECTS];
  int16_t phase[TOY_OBJECTS];
  uint8_t dead[TOY_OBJECTS];
  uint8_t used[TOY_OBJECTS];
  uint8_t issued[TOY_EVENTS];
  uint8_t done[TOY_EVENTS];
  uint8_t token[TOY_EVENTS];
} ToyState;

typedef enum Move { BLOCKED, MOVED, BROKE_RULE } Move;

ToyState toy_start(const Toy *toy);

// Issues the event, or lands it if it is in flight.
Move toy_move(const Toy *toy, ToyState *state, int event);

// No move is left, and a party has not finished or a counter has not come back.
bool toy_is_stuck(const Toy *toy, const ToyState *state);

// Visits every reachable state, with no reduction.
bool toy_can_fail(const Toy *toy, Arena *arena);

// Made up step by step along one run that goes well, so only other runs can fail.
Toy toy_from_run(Random *random);
Toy toy_from_counting(Random *random);
Toy toy_from_lives(Random *random);
Toy toy_from_pool(Random *random);

// A usual way to hand data back and forth, perhaps with one mistake in it.
Toy toy_from_protocol(Random *random);

// Changes one value, or removes one event.
void toy_mutate(Toy *toy, Random *random);

#endif
