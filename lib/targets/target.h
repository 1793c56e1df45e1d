// A built-in target: a name, and the calls that describe its machine.
#ifndef SPS_TARGETS_TARGET_H
#define SPS_TARGETS_TARGET_H

#include "splitsched.h"

typedef struct Target {
  const char *name;
  void (*describe)(sps_program *program); // runs under `protect`; may be NULL
} Target;

// A target's own operations between parties in .sps, which its `describe` sets; NULL if it has
// none.
struct Dialect;
void set_target_dialect(sps_program *program, const struct Dialect *dialect);
const struct Dialect *target_dialect(const sps_program *program);

// Each list ends with a NULL name.
extern const Target AMD_TARGETS[];
extern const Target ASCEND_TARGETS[];
extern const Target TENSTORRENT_TARGETS[];

#endif
