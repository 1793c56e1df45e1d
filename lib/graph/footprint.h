// What each node touches, for finding conflicts. Tokens that are byte ranges may overlap, so they
// are replaced here by the disjoint pieces that they cover; any other token is one piece.
//
// Where many wide ranges lie over many narrow ones, those lists would be quadratic. The ranges are
// then *dense*, and a binary tree is laid over the pieces. Each of its spans has two *nested*
// pieces: "all of it" and "some of it". A range lists the first for the few spans that make it up,
// and the second for those and the spans above them; two ranges overlap if one lists each of some
// span.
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
  int32_t first_run_piece;
  int32_t end_run_piece;
  bool is_dense;
  int32_t first_nested; // even
  int32_t nested_count;
} Footprints;

static inline bool is_nested(const Footprints *footprints, int32_t piece) {
  return (uint32_t)(piece - footprints->first_nested) < (uint32_t)footprints->nested_count;
}

// The piece whose accesses conflict with those of `piece`. A write of a nested piece conflicts with
// no other access of that same piece, so it never stands for them.
static inline int32_t rival_piece(const Footprints *footprints, int32_t piece) {
  return piece ^ is_nested(footprints, piece);
}

// In the context's scratch arena.
Footprints find_footprints(const sps_program *program);

// The same, but dense ranges are left out of the lists: they are only in `runs`.
Footprints find_sparse_footprints(const sps_program *program);

// The token of `node` through which it touches `piece`: one that it writes, if there is one.
sps_token token_touching(const sps_program *program, const Footprints *footprints, sps_node node,
                         int32_t piece);

#endif
