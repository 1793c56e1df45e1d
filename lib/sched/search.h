// Finding a legal order of a block that is illegal as written, or showing that there is none.
#ifndef SPS_SCHED_SEARCH_H
#define SPS_SCHED_SEARCH_H

#include "sched/forced.h"
#include "support/random.h"

typedef struct SearchOutcome {
  sps_status status; // SPS_OK, SPS_ILLEGAL or SPS_UNDECIDED
  const int32_t *order;
  const int32_t *lanes;
  IntVec suspects; // on failure: pairs left where it gave up, the open ones first
} SearchOutcome;

// Reports nothing. `steps` is the budget, and is left with what remains.
SearchOutcome search_order(const Region *region, const Pairs *pairs, int64_t *steps);

// The same, but signals that choose their id are only counted, so `lanes` means nothing and the
// order may have none. With `random`, each call finds another.
SearchOutcome search_by_counts(const Region *region, const Pairs *pairs, Random *random,
                               int64_t *steps);

// proof.c. Pairs that must all be open at once and are too many for their group; empty if none.
IntVec find_crowd(Arena *arena, const Pairs *pairs, const Forced *forced);

// Adds notes that prove no order exists, from a clash or a crowd among `suspects`, if there is one.
bool note_short_proof(const Region *region, const Pairs *pairs, const IntVec *suspects);

// Adds notes with few pairs that have no legal order even alone.
void note_search_proof(const Region *region, const Pairs *pairs, const IntVec *suspects);

#endif
