// Syncs a placed kernel, and compares the result with what ptoas made of the same kernel.
#ifndef SPS_BENCH_ASCEND_MEASURE_H
#define SPS_BENCH_ASCEND_MEASURE_H

#include <stdbool.h>

#include "splitsched.h"

// Counts include the sync that the input had. Times are modelled, and summed over functions.
typedef struct Outcome {
  sps_status status; // of `check`
  bool is_clean;     // legal, and without a warning
  int32_t pairs;
  int32_t barriers;
  int32_t fences;
  int64_t time; // 0 if there are run-time ids, or flags that do not exist
} Outcome;

typedef struct Measurement {
  Outcome synced;
  Outcome scheduled;
  Outcome peer;
  bool keeps_meaning;   // both results pass `check --against`
  int32_t idle_pairs;   // that can be taken out with no error and no warning
  int32_t inner_fences; // added, and not at a kernel's end
  int64_t least_time;   // that the dependences allow, in the written order
} Measurement;

// Reads STEM.placed.pto and STEM.synced.pto. Diagnostics of a failure stay on the context.
sps_status measure_kernel(sps_context *context, const char *stem, Measurement *measurement);

#endif
