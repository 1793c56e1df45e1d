// What few programs have: byte ranges, marks on nodes and blocks, and hidden ids.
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
  sps_pool pool;
  int32_t id;
} HiddenId;

typedef VEC(HiddenId) HiddenIds;
typedef VEC(uint8_t) Marks; // those past the end are 0

typedef struct Ranges {
  VEC(Range) ranges; // in the order of their tokens
  Marks is_range;    // by token
  Marks node_marks;
  Marks is_sealed;
  VEC(HiddenIds) hidden_ids; // by node, up to the last that hides one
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

// No node from this one on hides an id.
static inline sps_node end_of_hiders(const sps_program *program) {
  return program->ranges ? program->ranges->hidden_ids.count : 0;
}

static inline HiddenIds hidden_ids_of(const sps_program *program, sps_node node) {
  return is_index(node, end_of_hiders(program)) ? program->ranges->hidden_ids.items[node]
                                                : (HiddenIds){0};
}

static inline int32_t hidden_slot(const sps_program *program, HiddenId hidden) {
  return program->machine.pools.items[hidden.pool].first_slot + hidden.id;
}

static inline bool block_is_sealed(const sps_program *program, sps_block block) {
  return program->ranges && mark_at(&program->ranges->is_sealed, block);
}

// Creates the part if need be. False if there is no memory for it.
bool try_use_ranges(sps_program *program);

#endif
