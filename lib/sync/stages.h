// The inserter's stages; sync.c has the order in which they run.
#ifndef SPS_SYNC_STAGES_H
#define SPS_SYNC_STAGES_H

#include "sync/plan.h"

// demands.c: fills in `plan->demands`.
void find_demands(Plan *plan);

// walk.c: follows a source along every path.
typedef enum Outcome { ORDERED, UNORDERED, GAVE_UP } Outcome;

typedef struct Verdict {
  Outcome outcome;
  int32_t step; // the first one found that must follow the source and may not
  sps_pipe pipe;
} Verdict;

// Gives the walks a new budget.
void start_walks(Plan *plan);
// A source that is ordered becomes a user of the pairs that order it.
Verdict walk_from(Plan *plan, Source source);
// As if the source's chain ran again and again, and nothing else did. Makes it no user.
Verdict walk_round_chain(const Plan *plan, Source source);
bool is_ordered(const Plan *plan, Source source); // makes it no user
// Whether the holes of `pair`, of the same pool, wait for all that `signal` does anyway.
bool holes_already_follow(const Plan *plan, int32_t signal, const Pair *pair);
sps_pipe source_pipe(const Plan *plan, Source source);
// What the causal rule asks of a wait. One that holds every pipe wants nothing.
Source wait_source(const Plan *plan, int32_t wait);

// place.c: adds what orders a source before the step of a verdict.
// If it `may_narrow`, a pair may go inside a branch, and then serves that arm alone.
void order_after(Plan *plan, Source source, Verdict verdict, bool may_narrow);
// Orders the source before all its conflicts on `pipe`, wherever they are, with no walk. `latest`
// is the pair last added in this way between the two pipes, or SPS_NONE.
void order_blindly(Plan *plan, Source source, sps_pipe pipe, int32_t *latest);

// thin.c: takes out the pairs from `first` on, and the holes, that others imply. Returns whether
// there were any.
bool remove_idle_pairs(Plan *plan, int32_t first);
// Joins the carried pairs of successive loops where that holds nothing up.
void join_carried_pairs(Plan *plan);

// fit.c: merges and shortens the pairs of each changed link until its ids suffice. Returns whether
// any had to change.
bool fit_pairs(Plan *plan);

// ids.c
void assign_ids(Plan *plan);
// Sets an id aside, on each changed link and its reverse, for pairs that need no fitting.
void freeze_changed_links(Plan *plan);
void return_borrowed_ids(Plan *plan);

// The pair that has the id open as a fragment starts, or SPS_NONE.
int32_t holder_at_start(const Plan *plan, sps_pool pool, int32_t id);

// handshake.c: under the causal rule, borrows the program's own ids in place of fences.
void replace_fences(Plan *plan);

// result.c
void list_insertions(const Plan *plan, sps_program *program);
// The program with insertions in it, in the scratch arena; good for reading only.
sps_program *with_insertions(const sps_program *program, const sps_insertion *insertions,
                             int32_t count);

#endif
