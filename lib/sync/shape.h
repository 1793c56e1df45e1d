// The structure of a control-flow graph, as far as placing pairs needs it.
//
// A chain is a run of blocks that every path takes together, in order, or not at all. A signal and
// a later wait in one chain therefore alternate on every path. What lies between two blocks of a
// chain is a region with one way in and one way out: a loop, a branch, or anything less tidy. The
// chains inside it are the first one's children. Every graph has this structure; the less tidy it
// is, the shorter its chains.
#ifndef SPS_SYNC_SHAPE_H
#define SPS_SYNC_SHAPE_H

#include "graph/program.h"

enum { MAX_SYNC_NESTING = 1024 };

typedef struct Chain {
  int32_t parent;   // SPS_NONE at the top
  sps_block region; // the parent's block that this chain's region follows
  sps_block first;
  sps_block last;
  int32_t depth;
  double runs; // a guess at how often it runs
} Chain;

typedef struct BlockShape {
  int32_t chain;    // SPS_NONE if no path reaches the block
  sps_block next;   // in its chain
  int32_t position; // in the layout
  int32_t earliest; // no path from here leads to an earlier position
  bool in_loop;
  bool leads_to_tangle; // in the region after it, a path can go from one child chain to another
} BlockShape;

typedef struct Shape {
  BlockShape *blocks;
  VEC(Chain) chains;
  IntVec layout; // the reachable blocks; each region lies between the two blocks that bound it
} Shape;

// In the context's scratch arena.
Shape find_shape(const sps_program *program);

#endif
