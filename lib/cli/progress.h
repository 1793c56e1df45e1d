// A line on the terminal that shows how far long work has come.
#ifndef SPS_CLI_PROGRESS_H
#define SPS_CLI_PROGRESS_H

#include <stdbool.h>
#include <stdint.h>

typedef struct Progress {
  int64_t start; // in milliseconds
  int64_t due;
  bool shown;
} Progress;

// Nothing shows for the first second.
Progress progress_begin(void);
void progress_show(void *user, const char *stage, uint64_t done, uint64_t total);
void progress_erase(Progress *progress);

#endif
