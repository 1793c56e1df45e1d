// The state that the proof's rules for counters and for barriers share.
#ifndef SPS_CHECK_PROGRESS_PROOF_H
#define SPS_CHECK_PROGRESS_PROOF_H

#include "check/progress/clocks.h"
#include "check/progress/progress.h"

// Updates of one object that may come in any order, but all after those of the stage before.
typedef struct Stage {
  Stamp stamp;        // all its updates; kept until its last wait has come
  int64_t value;      // the object's, once they are all in
  int64_t sure_above; // a wait for more than this needs every one of them
  sps_event updates;  // lists, newest first
  sps_event observers;
  int32_t previous;
  int32_t origin; // the last stage up to this one that reset the object, or SPS_NONE
  bool is_level;  // it is over once the object has counted this far, by whichever updates
} Stage;

// What the proof knows of an event.
typedef struct Mark {
  sps_event source; // for a wait: the update that closes the stage that it needs
  int32_t waits;    // for an update: how many waits have it as their source
  int32_t stage;    // ...and the stage that it closes
  sps_event next;   // in a stage's list
  union {
    Clock *issued; // for an event in flight, or a look: what its party knew
    struct {       // once it has landed: waits that show so, or SPS_NONE
      sps_event seen_by;
      sps_event drained_by;
    };
  };
} Mark;

// More arrivals that a party has made pending than it has since made itself.
typedef struct Debt {
  sps_event event;
  int64_t owed;
} Debt;

// A value that a counter had after an event.
typedef struct Level {
  int64_t value;
  sps_event event;
} Level;

typedef VEC(Level) Levels;

typedef struct Claim Claim;

// An object during the replay.
typedef struct Track {
  Stage open;
  sps_event closer_of_last; // what closed the stage before the open one
  IntVec exact_waits;       // those that any further stage may disable
  IntVec least_waits;       // those that only a reset may

  int64_t least_added;
  bool one_adder;
  Levels takes; // by the only waiter, with their running total
  int32_t takes_needed;
  VEC(Claim) claims;    // the waits on a pool
  IntVec newest_claims; // one for each party

  IntVec loose_bytes; // announced, and not yet known to precede an arrival
  IntVec maybe_last;  // arrivals with SPS_NOT_LAST that no other of the phase is known to follow
  VEC(Debt) debts;
  int64_t raised;
  int64_t announced;
  int64_t delivered;
  ObjectState barrier;
} Track;

typedef struct Tally Tally;

typedef struct Proof {
  Arena *arena;
  const Parties *model;
  const Event *events;
  Mark *marks;
  bool *uncut;      // by event: later additions may overtake it, so no stage ends there
  bool *never_cut;  // by object
  Track *tracks;    // by object
  int32_t *drained; // by queue
  VEC(Stage) stages;
  Clocks clocks;
  Doubts *doubts;
  int32_t round;
  bool redo;
  bool pools; // takes from them are not put in order; see pools.c
  int64_t work_left;

  // For the second attempt, in which some objects are counted; see levels.c. All are by object.
  bool might_count;
  bool *countable; // NULL in the first attempt
  bool *wants_tally;
  Tally **tallies;
  int64_t tally_cells;
} Proof;

// `now` is always the stamp of the event that is being replayed.
bool comes_before(Proof *proof, sps_event event, Stamp now);

// An update of the stage that may not yet have taken effect; SPS_NONE if the stage is surely over.
sps_event straggler(Proof *proof, int32_t stage, Stamp now);

void doubt(Proof *proof, sps_event first, sps_event second);
void require_before(Proof *proof, sps_event event, Stamp now);
void require_over(Proof *proof, int32_t stage, Stamp now);

void add_update(Proof *proof, Track *track, Stamp now);
void close_stage(Proof *proof, Track *track, bool resets);

// Puts `now` in a stage of its own, after all earlier updates.
void add_lone_update(Proof *proof, Track *track, Stamp now, int64_t value, bool resets);

// The stage that a wait needs, or SPS_NONE.
int32_t source_stage(const Proof *proof, sps_event wait);

// Every wait ends here. `held_back` says that it cannot pass before its source stage is over.
void pass_wait(Proof *proof, sps_event wait, bool held_back);

// The rules. Each kind has one for the first pass, which finds the source of each wait, and one
// for the replay.
bool counter_only_rises(const Object *counter);
bool counter_needs_order(const Object *counter);
void find_counter_source(Proof *proof, Levels *history, Track *track, sps_event number);
void replay_counter(Proof *proof, Track *track, Stamp now);
void replay_pool(Proof *proof, Track *track, Stamp now);
void find_barrier_source(Proof *proof, Levels *history, Track *track, sps_event number);
void replay_barrier(Proof *proof, Track *track, Stamp now);
void finish_barrier(Proof *proof, Track *track, const Object *barrier);

bool *find_countable(Arena *arena, const Parties *model);

// For an object whose updates have no fixed stage. True if the next round will count them instead.
bool ask_to_count(Proof *proof, sps_object object);

// Before each round of the second attempt. False if the tallies would be too large.
bool prepare_tallies(Proof *proof, const Run *run);

static inline Tally *tally_of(const Proof *proof, sps_event event) {
  return proof->tallies ? proof->tallies[proof->events[event].object] : NULL;
}

void count_addition(Proof *proof, Tally *tally, Stamp now);

// Makes the open stage stand for the level that `closer`, the last addition, has reached.
void reach_level(Proof *proof, Track *track, Tally *tally, sps_event closer);
void require_all_counted(Proof *proof, const Tally *tally, Stamp now);

#endif
