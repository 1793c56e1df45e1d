// Tells a trace that was cut between two lines, where the grammar shows nothing, from a whole one.
#ifndef SPS_TARGETS_NVIDIA_TRACE_ENDING_H
#define SPS_TARGETS_NVIDIA_TRACE_ENDING_H

#include "targets/language.h"
#include "targets/nvidia/trace/reader.h"
#include "targets/nvidia/trace/store.h"

typedef struct Ending {
  uint64_t cta_count;
  uint64_t running;
  StoredWarp first_running;
} Ending;

// The warps of a thread block come together, with their number in the key's low bits.
static inline uint32_t warp_number(const StoredWarp *warp) {
  return (uint32_t)warp->key & ((1U << WARP_BITS) - 1);
}

// An EXIT that no lane takes, or that others run past, does not end a warp. A replay marker
// names all 32 lanes, whether or not they exist.
static inline void note_last_line(StoredWarp *warp, const Reader *reader, const Sass *sass) {
  warp->exits = sass->kind == SASS_EXIT && sass->mask != 0;
  warp->seen_lanes |= sass->kind == SASS_REPLAY ? 0 : sass->mask;
  warp->exited_lanes |= sass->kind == SASS_EXIT ? sass->mask : 0;
  warp->last_line = reader->syntax.place.line;
}

void ending_add(Ending *ending, const StoredWarp *warp);
bool ending_is_cut(const Ending *ending, const Job *job, const Reader *reader);

// Rejects a trace that is cut, and warns of one that may be.
void ending_judge(const Ending *ending, const Job *job, const Reader *reader);

#endif
