// A built-in target: a name, and the calls that describe its machine.
#ifndef SPS_TARGETS_TARGET_H
#define SPS_TARGETS_TARGET_H

#include "splitsched.h"

typedef struct Target {
  const char *name;
  void (*describe)(sps_program *program); // runs under `protect`; may be NULL
} Target;

// Each list ends with a NULL name.
extern const Target AMD_TARGETS[];
extern const Target ASCEND_TARGETS[];
extern const Target TENSTORRENT_TARGETS[];

#endif
