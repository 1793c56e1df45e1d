// Groups the items of many warps in memory of a fixed size: an external merge sort. Items collect
// in a pool; a full pool goes to a temporary file as one run, in the order of the keys; and the
// runs are merged as the warps are read back.
#ifndef SPS_TARGETS_NVIDIA_TRACE_STORE_H
#define SPS_TARGETS_NVIDIA_TRACE_STORE_H

#include <stdio.h>

#include "targets/nvidia/trace/instruction.h"

enum { STORE_KEY_BITS = 42, STORE_POOL_BYTES = 1 << 24 };

typedef struct Store Store;

typedef struct StoredWarp {
  uint64_t key;
  uint64_t item_count;
  uint32_t last_line; // of the trace
  uint32_t exits;     // whether its last instruction is an EXIT
  uint32_t seen_lanes;
  uint32_t exited_lanes;
  Cta cta;
} StoredWarp;

// An item that has a tag may still be left out when it is read back.
typedef struct Filter {
  bool (*keeps)(void *user, int32_t tag);
  void (*take)(void *user, Span bytes); // several items at once, or part of one; may be NULL
  void *user;
} Filter;

// The pool must be able to hold the largest item twice.
Store *store_create(Arena *arena, size_t pool_bytes);
void store_close(Store *store);

// Adds an item of `bytes` and one last byte, '\n'. `tag` may be SPS_NONE.
StoredWarp *store_add(Store *store, uint64_t key, const Cta *cta, Span bytes, int32_t tag);

// Makes the warp known without adding an item. Both results last until the next call.
StoredWarp *store_find(Store *store, uint64_t key, const Cta *cta);

// Moves to the warp with the next key. The first call ends the adding.
bool store_next(Store *store, StoredWarp *warp, const char *stage);

// Passes over the current warp's items, as often as is wanted. Returns how many it left out.
uint64_t store_read(Store *store, const Filter *filter);

#endif
