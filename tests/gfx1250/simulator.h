// A second opinion on a changed listing, with none of the checker's code or method: both listings
// run down the same concrete path on a machine that finishes each operation as late as it may.
#ifndef SPS_TESTS_GFX1250_SIMULATOR_H
#define SPS_TESTS_GFX1250_SIMULATOR_H

#include "targets/amd/gfx1250/listing.h"

typedef struct Simulator Simulator;

// Runs the original down paths that take every branch both ways.
Simulator *create_simulator(Arena *arena, const Listing *original);

// What is wrong with `changed` on some path through that block, or NULL if nothing is.
const char *find_harm(Arena *arena, Simulator *simulator, const Listing *changed, int32_t block);

#endif
