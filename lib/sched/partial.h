// A partial legal order that the search extends and takes back, one wait at a time.
//
// Signalling later only shortens a pair, so if any legal order exists, one exists in which each
// node goes just when a wait needs it. A step is therefore: close one wait, after its ancestors.
#ifndef SPS_SCHED_PARTIAL_H
#define SPS_SCHED_PARTIAL_H

#include "sched/forced.h"

typedef struct Fingerprint {
  uint64_t halves[2];
} Fingerprint;

typedef struct Step {
  int32_t pair; // the one that it closes; SPS_NONE for the last step, which takes all that is left
  uint64_t variant;      // which of the ways to choose lanes in mixed groups
  uint64_t next_variant; // 0 after the last
  bool safe;             // no order is lost by taking it
  int32_t order_count;   // before the step
  int32_t opened_count;
  int32_t unlocked_count;
} Step;

typedef struct Partial {
  const Region *region;
  const Pairs *pairs;
  const Forced *forced;  // NULL in a large block
  Relation closes_first; // by pair: those that must close before it opens
  int64_t *steps;
  bool only_counts; // a choice takes a share of its group, but no lane

  int32_t *order;
  int32_t order_count;
  bool *gone;
  struct Descent *descent;

  int32_t *opened; // pairs, in the order of their signals
  int32_t opened_count;
  uint64_t *closed;
  int32_t *lanes;      // by pair
  int32_t *holder;     // by lane
  int32_t *named_left; // by lane: signals still to come that name it
  int32_t *free_lanes; // by group
  Fingerprint fingerprint;

  // A node is unlocked when no wait above it is left. Pairs whose waits are unlocked form a ring,
  // with one more link, numbered after the pairs, as its anchor.
  int32_t *locks;
  int32_t *unlocked;
  int32_t unlocked_count;
  int32_t *ring_next;
  int32_t *ring_previous;
  int32_t ring_size;
} Partial;

Partial partial_create(const Region *region, const Pairs *pairs, const Forced *forced,
                       int64_t *steps);

// Emits the wait's ancestors and opens their pairs; false, with nothing changed, if that is illegal
// or sure to lead nowhere. Then either `abandon_step`, or `finish_step` and later `undo_step`.
bool begin_step(Partial *partial, Step *step);
void abandon_step(Partial *partial, const Step *step);
void finish_step(Partial *partial, const Step *step);
void undo_step(Partial *partial, const Step *step);

#endif
