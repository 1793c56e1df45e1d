// A block's signals and waits as pairs, and the ids that they compete for.
//
// A lane is one id. A group is the lanes that a signal may choose among; an id that is only ever
// named is a group of its own.
#ifndef SPS_ORACLE_PAIRS_H
#define SPS_ORACLE_PAIRS_H

#include "graph/region.h"

typedef struct Pair {
  int32_t signal; // SPS_NONE: open when the block starts
  int32_t wait;   // SPS_NONE: open when it ends
  int32_t group;
  int32_t lane; // SPS_NONE: any of the group's
} Pair;

typedef struct Group {
  int32_t first_lane;
  int32_t lane_count;
  sps_pool pool; // SPS_NONE unless some signal chooses
  bool mixed;    // some signals choose, and some name a lane or a node hides one
} Group;

typedef struct Pairs {
  Pair *items; // in the written order of their first nodes
  int32_t count;
  Group *groups;
  int32_t group_count;
  int32_t *slot_of_lane;
  int32_t lane_count;
  const Node *nodes;
  int32_t first_barrier;
  int32_t barrier_count;
  int32_t *pair_of_barrier;
  // By node, and one more: into `hidden_lanes`. NULL if no node hides a lane. An operation's first
  // part stands for all.
  int32_t *first_hidden;
  int32_t *hidden_lanes;
} Pairs;

typedef struct Lanes {
  const int32_t *begin;
  const int32_t *end;
} Lanes;

// The lanes that must be free as the node goes.
static inline Lanes lanes_hidden_by(const Pairs *pairs, int32_t node) {
  return pairs->first_hidden ? (Lanes){pairs->hidden_lanes + pairs->first_hidden[node],
                                       pairs->hidden_lanes + pairs->first_hidden[node + 1]}
                             : (Lanes){0};
}

static inline int32_t pair_of(const Pairs *pairs, int32_t node) {
  int32_t barrier = pairs->nodes[node].barrier;
  return barrier == SPS_NONE || pairs->count == 0
             ? SPS_NONE
             : pairs->pair_of_barrier[barrier - pairs->first_barrier];
}

// The pair's signal, or its wait if the signal is before the block.
static inline int32_t first_node(const Pair *pair) {
  return pair->signal != SPS_NONE ? pair->signal : pair->wait;
}

bool has_mixed_group(const Pairs *pairs);

// Scratch that the blocks of one program share.
typedef struct PairFinder {
  int32_t *lane_of_slot;
  int32_t *choices_of_pool;
} PairFinder;

PairFinder pair_finder_create(const sps_program *program);

// `open_slots` flags the ids open at the block's start; NULL lets its waits tell. False if no order
// can pair the block up: a wait lacks a signal, or a signal's id is open from start to end.
bool find_pairs(PairFinder *finder, const Region *region, const bool *open_slots, Pairs *pairs);

// The same block with only the pairs listed; the others' nodes count as ordinary ones.
Pairs pairs_subset(Arena *arena, const Pairs *pairs, const IntVec *kept);

// The id or the pool that the pair needs, for messages.
const char *need_title(const sps_program *program, const Pairs *pairs, int32_t pair);

#endif
