// Files with no name, for the program and its readers. The library itself opens no file.
#ifndef SPS_SUPPORT_TEMPORARY_H
#define SPS_SUPPORT_TEMPORARY_H

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "support/text.h"

static inline const char *temporary_folder(void) {
  const char *folder = getenv("TMPDIR");
  return folder && *folder ? folder : P_tmpdir;
}

// For reading and writing. NULL, with errno set, on failure.
static inline FILE *open_nameless_file(Arena *arena) {
  Text path = {.arena = arena};
  text_format(&path, "%s/splitsched-XXXXXX", temporary_folder());
  int descriptor = mkstemp(path.items);
  if (descriptor < 0) {
    return NULL;
  }
  (void)unlink(path.items);
  return fdopen(descriptor, "w+b");
}

#endif
