// A picker that hides latency as far as a budget allows.
#ifndef SPS_SCHED_PRESSURE_PICKER_H
#define SPS_SCHED_PRESSURE_PICKER_H

#include "sched/pressure_budget.h"
#include "sched/task.h"

typedef struct Policy {
  bool by_height;  // else by when the guide needs a node
  int32_t horizon; // a node that is due later than this many cycles on needs much room to go
} Policy;

// Good for one pass over the block that `values` is about. `guide` must outlast it.
sps_picker pressure_picker(Task *task, const Values *values, const Guide *guide, Policy policy);

#endif
