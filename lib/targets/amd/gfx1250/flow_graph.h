// The paths through a file: its blocks, joined by branches, calls and returns.
#ifndef SPS_GFX1250_FLOW_GRAPH_H
#define SPS_GFX1250_FLOW_GRAPH_H

#include "support/arena.h"

// Each drains at least what the one before it does, and a node's edges are in this order.
typedef enum EdgeKind {
  FALLS_THROUGH,
  IS_TAKEN,        // a branch, a call or a return
  BY_CONVENTION,   // a call of code that is not followed, made as compilers make it, and back
  BY_UNKNOWN_CODE, // any other such call
} EdgeKind;

typedef struct FlowEdge {
  int32_t from;
  int32_t to;
  int32_t next_in; // the next edge into the same node, or SPS_NONE
  EdgeKind kind;
} FlowEdge;

// A block, as one chain of calls reaches it.
typedef struct FlowNode {
  int32_t block;
  int32_t first_edge;
  int32_t end_edge;
  int32_t first_in; // from the last node that leads here; SPS_NONE if none does
  bool is_root;     // control may come here from outside the file
} FlowNode;

// The flow graph of the whole file. A routine has a copy for each call, so that what flows into it
// comes back out to that caller alone. Nodes are in the order of the text, a copy after its call.
typedef struct FlowGraph {
  VEC(FlowNode) nodes;
  VEC(FlowEdge) edges;
  bool has_calls; // that were followed
} FlowGraph;

// `edge` is declared, and cannot stand in parentheses.
// NOLINTBEGIN(bugprone-macro-parentheses)
#define EACH_EDGE_OUT(edge, graph, node)                                                           \
  for (const FlowEdge *edge = (graph)->edges.items + (graph)->nodes.items[node].first_edge;        \
       edge < (graph)->edges.items + (graph)->nodes.items[node].end_edge; edge++)
#define EACH_EDGE_IN(edge, graph, node)                                                            \
  for (const FlowEdge *edge = edge_at(graph, (graph)->nodes.items[node].first_in); edge;           \
       edge = edge_at(graph, edge->next_in))
// NOLINTEND(bugprone-macro-parentheses)

// Edges are added node by node, in the nodes' order.
static inline void start_edges(FlowGraph *graph, int32_t from) {
  graph->nodes.items[from].first_edge = graph->nodes.items[from].end_edge = graph->edges.count;
}

static inline void add_flow_edge(Arena *arena, FlowGraph *graph, int32_t from, int32_t to,
                                 EdgeKind kind) {
  VEC_PUSH(arena, &graph->edges, (FlowEdge){from, to, graph->nodes.items[to].first_in, kind});
  graph->nodes.items[to].first_in = graph->edges.count - 1;
  graph->nodes.items[from].end_edge = graph->edges.count;
}

static inline const FlowEdge *edge_at(const FlowGraph *graph, int32_t index) {
  return index == SPS_NONE ? NULL : &graph->edges.items[index];
}

#endif
