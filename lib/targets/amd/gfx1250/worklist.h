// The blocks that a forward analysis has yet to visit. The earliest goes first, so a loop settles
// before the code after it is read.
#ifndef SPS_GFX1250_WORKLIST_H
#define SPS_GFX1250_WORKLIST_H

#include "support/heap.h"
#include "targets/amd/gfx1250/listing.h"

typedef struct Worklist {
  Heap heap;
  bool *is_queued;
} Worklist;

static inline void revisit(Worklist *work, int32_t block) {
  if (!work->is_queued[block]) {
    work->is_queued[block] = true;
    heap_push(&work->heap, (uint64_t)block);
  }
}

static inline Worklist start_at_entries(Arena *arena, const Listing *listing) {
  Worklist work = {heap_create(arena, listing->blocks.count + 1),
                   ZERO_ARRAY(arena, bool, listing->blocks.count)};
  for (int32_t index = 0; index < listing->functions.count; index++) {
    revisit(&work, listing->functions.items[index].entry);
  }
  return work;
}

static inline Worklist start_everywhere(Arena *arena, const Listing *listing) {
  Worklist work = start_at_entries(arena, listing);
  for (int32_t index = 0; index < listing->blocks.count; index++) {
    if (listing->blocks.items[index].function != SPS_NONE) {
      revisit(&work, index);
    }
  }
  return work;
}

// SPS_NONE when all is done.
static inline int32_t next_block(Worklist *work) {
  if (!work->heap.count) {
    return SPS_NONE;
  }
  int32_t block = key_item(heap_pop(&work->heap));
  work->is_queued[block] = false;
  return block;
}

#endif
