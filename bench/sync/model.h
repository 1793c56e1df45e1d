// The model of run time: each pipe runs its operations in order, one unit of time each, and
// signals, waits and barriers are free. A fence waits for every pipe.
//
// Call these under `protect`; they use the context's scratch arena.
#ifndef SPS_BENCH_SYNC_MODEL_H
#define SPS_BENCH_SYNC_MODEL_H

#include "graph/program.h"

typedef struct Paths {
  IntVec blocks; // the paths one after another, each followed by SPS_NONE
} Paths;

// Each time a loop is entered it runs from `least_trips` to `most_trips` times, and each arm of a
// branch is as likely as the others. The paths suit any program with the same blocks.
Paths random_paths(const sps_program *program, uint64_t seed, int32_t count, int32_t least_trips,
                   int32_t most_trips);

// Summed over the paths.
int64_t modelled_time(const sps_program *program, const Paths *paths);

// The same if each operation waited for just the earlier ones that it conflicts with.
int64_t dependence_time(const sps_program *program, const Paths *paths);

#endif
