// Large blocks of the shapes that make list schedulers quadratic.
#ifndef SPS_BENCH_CORE_SHAPES_H
#define SPS_BENCH_CORE_SHAPES_H

#include "splitsched.h"

void require_ok(const sps_program *program, sps_status status);

// Into an empty program. Exits if there is no shape of that name.
void build_shape(sps_program *program, const char *name, int32_t count, uint64_t seed);

#endif
