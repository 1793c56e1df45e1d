#include "cli/progress.h"

#include <stdio.h>
#include <time.h>

enum { FIRST_DELAY = 1000, REFRESH = 100 };

static int64_t milliseconds(void) {
  struct timespec now;
  (void)clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
  return ((int64_t)now.tv_sec * 1000) + (now.tv_nsec / 1000000);
}

Progress progress_begin(void) {
  int64_t now = milliseconds();
  return (Progress){.start = now, .due = now + FIRST_DELAY};
}

void progress_show(void *user, const char *stage, uint64_t done, uint64_t total) {
  Progress *progress = user;
  int64_t now = milliseconds();
  if (now < progress->due) {
    return;
  }
  progress->due = now + REFRESH;
  progress->shown = true;
  int seconds = (int)((now - progress->start) / 1000);
  if (total) {
    (void)fprintf(stderr, "\r%s: %.0f%% (%d s)\033[K", stage, 100.0 * (double)done / (double)total,
                  seconds);
  } else {
    (void)fprintf(stderr, "\r%s: %ju (%d s)\033[K", stage, (uintmax_t)done, seconds);
  }
}

void progress_erase(Progress *progress) {
  if (progress->shown) {
    (void)fputs("\r\033[K", stderr);
    progress->shown = false;
  }
}
