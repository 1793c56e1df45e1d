#include "cli/progress.h"

#include <stdio.h>
#include <string.h>
#include <time.h>

enum { TICKS_PER_SECOND = 10, TICK_NANOSECONDS = 1000 * 1000 * 1000 / TICKS_PER_SECOND };

static void draw(Progress *progress, int64_t seconds) {
  char amount[32] = "";
  if (progress->total) {
    (void)snprintf(amount, sizeof amount, ": %.0f%%",
                   100.0 * (double)progress->done / (double)progress->total);
  } else if (progress->done) {
    (void)snprintf(amount, sizeof amount, ": %ju", (uintmax_t)progress->done);
  }
  (void)fprintf(stderr, "\r%s%s (%jd s)\033[K", progress->stage, amount, (intmax_t)seconds);
  progress->is_shown = true;
}

static struct timespec after_ticks(struct timespec start, int64_t ticks) {
  ticks += (start.tv_nsec / TICK_NANOSECONDS) + 1;
  return (struct timespec){start.tv_sec + (ticks / TICKS_PER_SECOND),
                           ticks % TICKS_PER_SECOND * TICK_NANOSECONDS};
}

static void *keep_drawing(void *argument) {
  Progress *progress = argument;
  struct timespec start;
  (void)clock_gettime(CLOCK_MONOTONIC, &start);
  (void)pthread_mutex_lock(&progress->lock);
  for (int64_t ticks = TICKS_PER_SECOND; !progress->has_ended; ticks++) {
    struct timespec due = after_ticks(start, ticks);
    (void)pthread_cond_clockwait(&progress->ended, &progress->lock, CLOCK_MONOTONIC, &due);
    if (progress->stage[0]) {
      draw(progress, ticks / TICKS_PER_SECOND);
    }
  }
  (void)pthread_mutex_unlock(&progress->lock);
  return NULL;
}

void progress_begin(Progress *progress) {
  *progress = (Progress){.lock = PTHREAD_MUTEX_INITIALIZER, .ended = PTHREAD_COND_INITIALIZER};
  progress->is_running = pthread_create(&progress->thread, NULL, keep_drawing, progress) == 0;
}

void progress_end(Progress *progress) {
  if (progress->is_running) {
    (void)pthread_mutex_lock(&progress->lock);
    progress->has_ended = true;
    (void)pthread_cond_signal(&progress->ended);
    (void)pthread_mutex_unlock(&progress->lock);
    (void)pthread_join(progress->thread, NULL);
  }
}

void progress_show(void *user, const char *stage, uint64_t done, uint64_t total) {
  Progress *progress = user;
  if (!progress->is_running) {
    return;
  }
  (void)pthread_mutex_lock(&progress->lock);
  (void)strncpy(progress->stage, stage, sizeof progress->stage - 1);
  progress->done = done;
  progress->total = total;
  if (!stage[0] && progress->is_shown) {
    (void)fputs("\r\033[K", stderr);
    progress->is_shown = false;
  }
  (void)pthread_mutex_unlock(&progress->lock);
}

void progress_erase(Progress *progress) { progress_show(progress, "", 0, 0); }
