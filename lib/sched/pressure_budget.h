// Which nodes may go early without the block ever exceeding its limits.
//
// Counting what is live now is not enough: a picker that loads up to the limit then has no room for
// the nodes that would free those loads. So the budget keeps a guide, an order of the remaining
// nodes that is known to fit, with its pressure at each place. A node may jump to the guide's front
// if what it adds fits at every place that it passes. The guide's first node always may.
#ifndef SPS_SCHED_PRESSURE_BUDGET_H
#define SPS_SCHED_PRESSURE_BUDGET_H

#include "sched/pressure_values.h"

typedef struct Stretch Stretch;

typedef struct Budget {
  const Values *values;
  const int32_t *order;
  int32_t *place; // by node, in `order`
  bool *is_gone;  // by node
  int32_t front;  // the first place whose node has not gone
  Load limits;
  Load now;
  int32_t leaves;
  Stretch *trees[SPS_MAX_CLASSES]; // NULL for a class that cannot exceed its limit
  int32_t *readers_left;           // by value
  int32_t *last_reader;            // by value, into `readers`: the last that has not gone
  int32_t *readers;                // each value's, in the guide's order
} Budget;

void start_budget(Arena *arena, Budget *budget, const Values *values, const Guide *guide);

// For a node whose predecessors have gone: whether there is room for `times` as much as it adds.
bool budget_allows(const Budget *budget, int32_t node, int32_t times);

// Calls `freed` for each node that has just become the only remaining reader of a value.
void spend_budget(Budget *budget, int32_t node, void (*freed)(void *user, int32_t node),
                  void *user);

#endif
