// The model of time. Nodes start in order, at most the issue width in a cycle, each when its
// inputs are ready and a copy of its unit is free.
#ifndef SPS_SCHED_CLOCK_H
#define SPS_SCHED_CLOCK_H

#include "graph/program.h"
#include "support/heap.h"

typedef struct UnitClock {
  Heap busy; // the copies used so far: when each is free, and the node that holds it
  int32_t copies;
  uint32_t free_at;
} UnitClock;

typedef struct Clock {
  uint32_t now; // the first cycle with room to issue
  uint32_t issued;
  uint32_t width;
  uint32_t length;
  UnitClock *units;
  int32_t unit_count;
} Clock;

Clock clock_create(const sps_program *program);
void clock_reset(Clock *clock);

// Returns the node's start.
static inline uint32_t clock_issue(Clock *clock, const Node *facts, int32_t node, uint32_t ready) {
  uint32_t start = MAX(clock->now, ready);
  if (facts->unit != SPS_NONE) {
    UnitClock *unit = &clock->units[facts->unit];
    start = MAX(start, unit->free_at);
    if (unit->busy.count == unit->copies) {
      heap_pop(&unit->busy);
    }
    heap_push(&unit->busy, heap_key(start + facts->busy, node));
    unit->free_at = unit->busy.count == unit->copies ? key_rank(unit->busy.keys[0]) : 0;
  }
  uint32_t issued = start == clock->now ? clock->issued + 1 : 1;
  bool full = issued == clock->width;
  clock->now = start + full;
  clock->issued = full ? 0 : issued;
  clock->length = MAX(clock->length, start + facts->latency);
  return start;
}

#endif
