// Freezing one block into flat arrays of edges. Nodes count from the block's first, and every edge
// leads to a later node, so the written order is a topological one.
#ifndef SPS_GRAPH_REGION_H
#define SPS_GRAPH_REGION_H

#include "graph/footprint.h"
#include "graph/ranges.h"

typedef struct Region {
  sps_region graph; // `height` is left to the scheduler
  const Node *nodes;
  const sps_program *program;
  Arena *arena;     // the context's scratch
  bool has_parts;   // some node continues another
  bool is_narrowed; // its edges rule out some legal orders; see dense_edges.h
} Region;

// Whether the node is a further part of the one before it; false past the block's end.
static inline bool continues(const Region *region, int32_t node) {
  return region->has_parts && is_further_part(region->program, region->graph.first + node);
}

// What the blocks of one program share. Blocks may be frozen in any order, each once.
typedef struct Freezer {
  const sps_program *program;
  Footprints footprints;
  struct PieceUse *uses;
  const sps_edge_info *edges; // sorted by `to`: the program's, and those of dense ranges
  int32_t edge_count;
  const bool *is_narrowed; // by block; may be NULL
} Freezer;

Freezer freezer_create(const sps_program *program);
Region freeze_block(Freezer *freezer, sps_block block);

// For a graph that has its count and its predecessors.
void derive_successors(Arena *arena, sps_region *graph);

typedef struct Links {
  const sps_link *begin;
  const sps_link *end;
} Links;

static inline Links preds_of(const sps_region *graph, int32_t node) {
  return (Links){graph->preds + graph->pred_start[node],
                 graph->preds + graph->pred_start[node + 1]};
}

static inline Links succs_of(const sps_region *graph, int32_t node) {
  return (Links){graph->succs + graph->succ_start[node],
                 graph->succs + graph->succ_start[node + 1]};
}

// The end is read once: the compiler cannot tell that the body's stores leave it alone.
// NOLINTBEGIN(bugprone-macro-parentheses): `link` is being declared
#define FOR_LINKS(link, links)                                                                     \
  for (const sps_link *link = (links).begin, *link##_end = (links).end; link != link##_end; link++)
// NOLINTEND(bugprone-macro-parentheses)

static inline int32_t pred_count(const sps_region *graph, int32_t node) {
  return (int32_t)(graph->pred_start[node + 1] - graph->pred_start[node]);
}

// When the results that `node` needs are ready, given when its predecessors start.
static inline uint32_t ready_cycle(const sps_region *graph, const uint32_t *starts, int32_t node) {
  uint32_t ready = 0;
  FOR_LINKS(pred, preds_of(graph, node)) {
    ready = MAX(ready, starts[pred->node] + pred->delay);
  }
  return ready;
}

#endif
