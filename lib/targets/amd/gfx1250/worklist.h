// The nodes that a forward analysis has yet to visit. The earliest goes first, but the head of a
// loop waits for the last node that leads back to it. So a loop is swept once for all its back
// edges, and settles before the code after it is read.
#ifndef SPS_GFX1250_WORKLIST_H
#define SPS_GFX1250_WORKLIST_H

#include "support/heap.h"
#include "targets/amd/gfx1250/flow_graph.h"

typedef struct Worklist {
  const FlowGraph *graph;
  Heap heap;
  bool *is_queued;
} Worklist;

static inline void queue_node(Worklist *work, int32_t node, uint32_t rank) {
  if (!work->is_queued[node]) {
    work->is_queued[node] = true;
    heap_push(&work->heap, heap_key(rank, node));
  }
}

static inline void revisit(Worklist *work, const FlowEdge *edge) {
  int32_t last = edge_at(work->graph, work->graph->nodes.items[edge->to].first_in)->from;
  queue_node(work, edge->to, (uint32_t)(edge->to > edge->from ? 2 * edge->to : (2 * last) + 1));
}

typedef enum Seeds { AT_ROOTS, EVERYWHERE } Seeds;

static inline Worklist start_work(Arena *arena, const FlowGraph *graph, Seeds seeds) {
  Worklist work = {graph, heap_create(arena, graph->nodes.count + 1),
                   ZERO_ARRAY(arena, bool, graph->nodes.count)};
  for (int32_t node = 0; node < graph->nodes.count; node++) {
    if (seeds == EVERYWHERE || graph->nodes.items[node].is_root) {
      queue_node(&work, node, 2 * (uint32_t)node);
    }
  }
  return work;
}

// SPS_NONE when all is done.
static inline int32_t next_node(Worklist *work) {
  if (!work->heap.count) {
    return SPS_NONE;
  }
  int32_t node = key_item(heap_pop(&work->heap));
  work->is_queued[node] = false;
  return node;
}

#endif
