#include "targets/nvidia/trace/ending.h"

#include <inttypes.h>

static const Rule NO_EXIT = {"cut-trace", "record it again, or give --partial to use it as it is"};
static const Rule PARTIAL_TRACE = {"partial-trace", NULL};

void ending_add(Ending *ending, const StoredWarp *warp) {
  if (!warp->exits && ending->running++ == 0) {
    ending->first_running = *warp;
  }
}

// A trace with no EXIT at all is taken for an extract, and so is one with whole blocks missing.
bool ending_is_cut(const Ending *ending, const Job *job, const Reader *reader) {
  return reader->is_raw && ending->running != 0 && reader->has_exit &&
         !find_setting(job, "partial");
}

void ending_judge(const Ending *ending, const Job *job, const Reader *reader) {
  if (find_setting(job, "partial")) {
    return;
  }
  const StoredWarp *warp = &ending->first_running;
  sps_place place = {reader->stream.path, warp->last_line, 1};
  if (ending_is_cut(ending, job, reader)) {
    reject(job->context, &NO_EXIT, place,
           "warp %u of thread block %u,%u,%u stops here with no EXIT, as do %" PRIu64
           " more: the trace is cut short",
           warp_number(warp), warp->cta.id[0], warp->cta.id[1], warp->cta.id[2],
           ending->running - 1);
  }
  if (reader->is_raw && ending->running != 0) {
    report_warning(job->context, &PARTIAL_TRACE, place,
                   "no warp reaches an EXIT: the trace may be cut short");
  }
  uint64_t launched = (uint64_t)reader->grid[0] * reader->grid[1] * reader->grid[2];
  if (ending->cta_count < launched) {
    report_warning(job->context, &PARTIAL_TRACE, reader->syntax.place,
                   "the trace holds %" PRIu64 " of the grid's %" PRIu64 " thread blocks",
                   ending->cta_count, launched);
  }
}
