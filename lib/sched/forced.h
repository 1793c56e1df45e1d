// What the dependences force on the pairs. If one pair's signal leads to another's wait, and the
// two can never be open together, the first must close before the second opens; that in turn makes
// more signals lead to more waits.
#ifndef SPS_SCHED_FORCED_H
#define SPS_SCHED_FORCED_H

#include "oracle/pairs.h"
#include "support/bits.h"

// The work is cubic in the pairs.
enum { MOST_FORCED_PAIRS = 512 };

// A square matrix of bits over the pairs.
typedef struct Relation {
  uint64_t *bits;
  int32_t words;
} Relation;

// `from` leads to `to` because it leads to `first`, which must close before `second`, which leads
// to `to`. SPS_NONE in both where the dependences alone say so.
typedef struct Derivation {
  int16_t first;
  int16_t second;
} Derivation;

typedef struct Forced {
  Relation leads;          // the row's signal comes before the column's wait in every legal order
  Relation exclusive;      // the two need the same id
  Derivation *derivations; // by `from`, then `to`; NULL unless asked for
  int32_t clash[2];        // exclusive pairs that lead to each other, or SPS_NONE
} Forced;

Forced find_forced(const Region *region, const Pairs *pairs, bool keep_derivations);

Relation relation_create(Arena *arena, int32_t count);

static inline uint64_t *row_of(const Relation *relation, int32_t row) {
  return relation->bits + ((size_t)row * (size_t)relation->words);
}

static inline bool related(const Relation *relation, int32_t row, int32_t column) {
  return has_bit(row_of(relation, row), column);
}

#endif
