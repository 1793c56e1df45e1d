// Random programs with pipes.
#ifndef SPS_TESTS_SYNC_GENERATE_H
#define SPS_TESTS_SYNC_GENERATE_H

#include "support/context.h"
#include "support/random.h"

typedef struct Recipe {
  int32_t pipes;
  int32_t ids;
  int32_t tokens;
  int32_t longest_run; // of operations between two loops or branches
  int32_t depth;       // of loops and branches; 0 for a fragment
  int32_t blocks;      // if not 0, this many with edges at random, in place of a nest
  uint32_t rules;
  // Byte ranges, missing pools, reserved and hidden ids, pipe traits, marks and fences.
  bool oddities;
} Recipe;

// Unwinds.
sps_program *generate(sps_context *context, const Recipe *recipe, uint64_t seed);

#endif
