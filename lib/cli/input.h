// Loading a file.
#ifndef SPS_CLI_INPUT_H
#define SPS_CLI_INPUT_H

#include "support/source.h"

// "-" is standard input. Rejects what cannot be read or is not text. A NUL follows the text.
void load_source(Arena *arena, const char *path, bool may_end_in_nul, Source *source);

// What diagnostics call the file.
const char *input_name(const char *path);

#endif
