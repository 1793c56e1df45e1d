// What only programs with pipes have: byte ranges, and marks on nodes and blocks.
#ifndef SPS_GRAPH_RANGES_H
#define SPS_GRAPH_RANGES_H

#include "graph/program.h"

typedef struct Range {
  sps_token token;
  sps_token space;
  uint64_t first;
  uint64_t end;
} Range;

typedef struct HiddenId {
  sps_node node;
  sps_pool pool;
  int32_t id;
} HiddenId;

typedef VEC(uint8_t) Marks; // those past the end are 0

typedef struct Ranges {
  VEC(Range) ranges; // in the order of their tokens
  Marks is_range;    // by token
  Marks node_marks;
  Marks is_sealed;
  VEC(HiddenId) hidden_ids; // in the order of their nodes
  VEC(sps_insertion) insertions;
} Ranges;

static inline uint32_t mark_at(const Marks *marks, int32_t index) {
  return is_index(index, marks->count) ? marks->items[index] : 0;
}

// SPS_OPAQUE and SPS_CONTINUES.
static inline uint32_t node_marks(const sps_program *program, sps_node node) {
  return program->ranges ? mark_at(&program->ranges->node_marks, node) : 0;
}

static inline bool has_marks(const sps_program *program) {
  return program->ranges && program->ranges->node_marks.count;
}

static inline bool is_further_part(const sps_program *program, sps_node node) {
  return node_marks(program, node) & SPS_CONTINUES;
}

typedef struct HiddenIds {
  const HiddenId *items;
  int32_t count;
} HiddenIds;

// Those of the nodes from `first` up to but excluding `end`.
HiddenIds hidden_ids_of(const sps_program *program, sps_node first, sps_node end);

static inline int32_t hidden_slot(const sps_program *program, HiddenId hidden) {
  return program->machine.pools.items[hidden.pool].first_slot + hidden.id;
}

static inline bool block_is_sealed(const sps_program *program, sps_block block) {
  return program->ranges && mark_at(&program->ranges->is_sealed, block);
}

// Creates the part if need be. False if there is no memory for it.
bool try_use_ranges(sps_program *program);

#endif
