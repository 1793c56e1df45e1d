// Results that appear whole or not at all.
//
// A regular file is written beside its place under a hidden name, and renamed at the end. A stream
// (standard output, a pipe, a device) gets nothing until the command has succeeded.
#ifndef SPS_CLI_OUTPUT_H
#define SPS_CLI_OUTPUT_H

#include <stdio.h>

#include "support/text.h"

typedef struct Output Output;

typedef struct Outputs {
  Arena *arena;
  Output *first;
  Output *last;
} Outputs;

// A NULL `path` is standard output. Starting an output ends the one before. All unwind on failure.
FILE *outputs_open(Outputs *outputs, const char *path);
void outputs_add(Outputs *outputs, const char *path, Span text); // `text` must last
void outputs_commit(Outputs *outputs);

// Removes whatever was not committed. Must be called before the arena goes.
void outputs_close(Outputs *outputs);

#endif
