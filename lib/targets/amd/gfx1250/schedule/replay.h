// The whole listing as one program in the order that was chosen, for `view` and --explain.
#ifndef SPS_GFX1250_REPLAY_H
#define SPS_GFX1250_REPLAY_H

#include "support/heap.h"
#include "targets/amd/gfx1250/schedule/draft.h"

typedef struct Played {
  sps_node_info info;
  int32_t index; // before the nodes are put back into the order of the text
  int32_t rank;  // in the schedule
} Played;

typedef struct Replay {
  Arena *arena;
  const Listing *listing;
  sps_program *program;
  VEC(Played) nodes;
  VEC(sps_edge_info) edges;
  IntVec block_starts;
  Heap offered;
  sps_node first; // of the block being replayed
} Replay;

void replay_block(Replay *replay); // starts the listing's next block

// Instructions that stay as they are written.
void replay_fixed(Replay *replay, const Instruction *first, const Instruction *end);

// Copies the region's edges from `lowered`. NULL `steps` keep the written order.
void replay_region(Replay *replay, const Region *region, const sps_program *lowered,
                   const Steps *steps);

// Builds the program, with lifted waits back where the text has them, and schedules it.
sps_status finish_replay(Replay *replay);

#endif
