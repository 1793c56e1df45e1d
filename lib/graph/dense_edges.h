// The edges that dense ranges give (see footprint.h).
//
// Many readers of many writers' bytes would need an edge for every two. So a node that would take
// too many also stands for what it follows, and later nodes follow it instead. That keeps every
// dependence and every delay, but rules out some legal orders.
#ifndef SPS_GRAPH_DENSE_EDGES_H
#define SPS_GRAPH_DENSE_EDGES_H

#include "graph/footprint.h"

typedef struct DenseEdges {
  VEC(sps_edge_info) edges;
  bool *is_narrowed; // by block: they rule out legal orders
} DenseEdges;

// In the context's scratch arena.
DenseEdges find_dense_edges(const sps_program *program, const Footprints *footprints);

#endif
