// The code between a branch and the node at which all its paths meet again.
#ifndef SPS_GFX1250_CHECK_DETOURS_H
#define SPS_GFX1250_CHECK_DETOURS_H

#include "support/heap.h"
#include "targets/amd/gfx1250/listing.h"

typedef struct Detour {
  int32_t
      end; // that node; SPS_NONE if a path ends first, or waits on the cluster, or signals twice
  int32_t instructions;
  bool signals_cluster;
  bool uses_workgroup;
} Detour;

typedef struct Detours {
  Arena *arena;
  const Listing *listing;
  const FlowGraph *graph;
  int32_t *seen; // by node: the last search that reached it
  int32_t searches;
  Heap frontier;
  IntVec passed; // the nodes of the last detour
} Detours;

Detours start_detours(Arena *arena, const Listing *listing, const FlowGraph *graph);
Detour find_detour(Detours *detours, int32_t branch);

#endif
