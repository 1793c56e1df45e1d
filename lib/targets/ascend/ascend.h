// The cores of Huawei's Ascend chips: their pipes, and the flags between them.
#ifndef SPS_TARGETS_ASCEND_H
#define SPS_TARGETS_ASCEND_H

#include <stdbool.h>

#include "splitsched.h"

typedef enum AscendChip { ASCEND_A3, ASCEND_A5 } AscendChip; // A2 has the rules of A3

typedef enum AscendCore { ANY_CORE, CUBE_CORE, VECTOR_CORE } AscendCore;

// The first ASCEND_PIPES are also a program's numbers for them.
typedef enum AscendPipe {
  PIPE_S,
  PIPE_V,
  PIPE_MTE2,
  PIPE_MTE3,
  PIPE_MTE1,
  PIPE_M,
  PIPE_FIX,
  PIPE_ALL,
  PIPE_OTHER
} AscendPipe;

enum { ASCEND_PIPES = PIPE_ALL, ASCEND_EVENT_IDS = 8 };

extern const char *const ASCEND_PIPE_NAMES[PIPE_ALL + 1]; // without "PIPE_"

// The name of the built-in target.
const char *ascend_target(AscendChip chip, AscendCore core);

#endif
