// A line on the terminal for work that takes over a second. A thread of its own draws it, so that
// it also shows in a stage that reports nothing.
#ifndef SPS_CLI_PROGRESS_H
#define SPS_CLI_PROGRESS_H

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>

// Zeroed, it shows nothing.
typedef struct Progress {
  bool is_running;
  pthread_t thread;
  pthread_mutex_t lock; // guards all below
  pthread_cond_t ended;
  bool has_ended;
  bool is_shown;
  char stage[32]; // empty while others write to the terminal
  uint64_t done;
  uint64_t total;
} Progress;

void progress_begin(Progress *progress);
void progress_end(Progress *progress);

// An sps_progress, whose `user` is the Progress.
void progress_show(void *user, const char *stage, uint64_t done, uint64_t total);

// Until the next progress_show.
void progress_erase(Progress *progress);

#endif
