// Judges sync by running it along one path, with a vector clock for each pipe. It reads the program
// through the public API alone, and shares nothing with the inserter or the checker.
#ifndef SPS_TESTS_SYNC_REFERENCE_H
#define SPS_TESTS_SYNC_REFERENCE_H

#include <stdint.h>

#include "splitsched.h"

// For at most 8 pipes, 64 pools and 16 ids. Returns NULL, or the fault on this seed's path.
const char *fault_on_random_path(const sps_program *program, uint64_t seed);

#endif
