// The stages of the check that parties cannot hang each other.
#ifndef SPS_CHECK_PROGRESS_PROGRESS_H
#define SPS_CHECK_PROGRESS_PROGRESS_H

#include "check/progress/world.h"

// One schedule, and the world at its end.
typedef struct Run {
  World world;
  Step *steps;
  int32_t count;
  Outcome outcome;
  Step faulty; // the step after the last, if it broke a rule; else SPS_NONE
} Run;

Run run_create(Arena *arena, const Parties *model);

// How to choose among the steps that are allowed. By default each party goes until it blocks, and
// takes from a pool only when nothing else can go.
typedef struct Policy {
  Step held;     // waits until nothing else can go; may be SPS_NONE
  Step until;    // ...or until this has gone; may be SPS_NONE
  uint64_t seed; // if not 0, the choices are random
} Policy;

void run_parties(Arena *scratch, Run *run, Policy policy);

// `first` came before `second`, the outcome depends on that, and nothing was found to enforce it.
typedef struct Race {
  sps_event first;
  sps_event second;
} Race;

enum { MAX_RACES = 8 };

typedef struct Doubts {
  Race races[MAX_RACES];
  int32_t count;
} Doubts;

// Given a run that went well: true if all do. False with no races means that a budget ran out.
bool prove_all_runs(Arena *scratch, Run *run, Doubts *doubts);

// Tries every interleaving that matters. Returns false if the budget ran out; otherwise `run` holds
// a schedule that fails, if there is one.
bool search_all_runs(Arena *scratch, Run *run, int64_t budget);

// `others_finish` says that some other schedule is known to go well.
void explain_run(const sps_program *program, Run *run, bool others_finish);
void explain_doubts(const sps_program *program, const Doubts *doubts);

#endif
