#include "targets/nvidia/trace/ending.h"

#include <inttypes.h>

static const Rule CUT_SHORT = {"cut-trace",
                               "record it again, or give --partial to use it as it is"};
static const Rule PARTIAL_TRACE = {"partial-trace", NULL};

void ending_add(Ending *ending, const StoredWarp *warp) {
  bool has_ended = warp->exits && (warp->seen_lanes & ~warp->exited_lanes) == 0;
  if (!has_ended && ending->running++ == 0) {
    ending->first_running = *warp;
  }
}

static uint64_t launched_ctas(const Reader *reader) {
  return (uint64_t)reader->grid[0] * reader->grid[1] * reader->grid[2];
}

// A cut leaves the start of a trace in place. What lacks the start too was taken out on purpose.
bool ending_is_cut(const Ending *ending, const Job *job, const Reader *reader) {
  if (find_setting(job, "partial")) {
    return false;
  }
  return reader->is_raw ? ending->running != 0 && (reader->has_exit || reader->is_from_start)
                        : reader->is_from_start && reader->position < launched_ctas(reader);
}

void ending_judge(const Ending *ending, const Job *job, const Reader *reader) {
  if (find_setting(job, "partial")) {
    return;
  }
  const StoredWarp *warp = &ending->first_running;
  sps_place place = {reader->stream.path, warp->last_line, 1};
  bool is_cut = ending_is_cut(ending, job, reader);
  if (is_cut && !reader->is_raw) {
    reject(job->context, &CUT_SHORT, reader->syntax.place,
           "the file ends after %" PRIu64 " of the grid's %" PRIu64
           " thread blocks: the trace is cut short",
           reader->position, launched_ctas(reader));
  }
  if (is_cut) {
    reject(job->context, &CUT_SHORT, place,
           "warp %u of thread block %u,%u,%u stops here with no EXIT, as do %" PRIu64
           " more: the trace is cut short",
           warp_number(warp), warp->cta.id[0], warp->cta.id[1], warp->cta.id[2],
           ending->running - 1);
  }
  if (reader->is_raw && ending->running != 0) {
    report_warning(job->context, &PARTIAL_TRACE, place,
                   "the trace has neither the kernel's start nor an EXIT: it is an extract");
  }
  if (ending->cta_count < launched_ctas(reader)) {
    report_warning(job->context, &PARTIAL_TRACE, reader->syntax.place,
                   "the trace holds %" PRIu64 " of the grid's %" PRIu64 " thread blocks",
                   ending->cta_count, launched_ctas(reader));
  }
}
