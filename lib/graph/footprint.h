// What each node touches, for finding conflicts. Tokens that are byte ranges may overlap, so they
// are replaced here by the disjoint pieces that they cover; any other token is one piece.
#ifndef SPS_GRAPH_FOOTPRINT_H
#define SPS_GRAPH_FOOTPRINT_H

#include "graph/program.h"

enum { MAX_RANGE_PIECES = 1 << 26 }; // over all reads and writes

typedef struct PieceRun {
  int32_t first;
  int32_t end;
} PieceRun;

typedef struct Footprints {
  const Node *nodes; // the program's, with their access ranges pointing into `pieces`
  const int32_t *pieces;
  int32_t piece_count;
  const sps_token *token_of_piece; // for messages; NULL when pieces are tokens
  const PieceRun *runs;            // by token, the pieces of ranges that it covers; likewise
} Footprints;

// In the context's scratch arena.
Footprints find_footprints(const sps_program *program);

// The token of `node` through which it touches `piece`: one that it writes, if there is one.
sps_token token_touching(const sps_program *program, const Footprints *footprints, sps_node node,
                         int32_t piece);

#endif
