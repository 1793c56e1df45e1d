#include "graph/region.h"

#include "graph/dense_edges.h"
#include "support/bisect.h"

// A piece's last writer and its readers since, valid only for the block named.
typedef struct PieceUse {
  sps_block block;
  int32_t writer;
  int32_t newest_reader;
} PieceUse;

typedef struct Reader {
  int32_t node;
  int32_t older;
} Reader;

typedef struct Builder {
  Freezer *freezer;
  sps_block block;
  sps_node first;
  const Node *nodes;
  sps_link *links;
  int32_t link_count;
  int32_t node_start;   // where the links of the node being built begin
  int32_t *newest_link; // by node: where it was last a predecessor, or SPS_NONE
  Reader *readers;
  int32_t reader_count;
  int32_t wall;   // the last node that nothing crosses
  int32_t pinned; // the last pinned node
} Builder;

static const sps_edge_info *sort_edges(const sps_program *program, const sps_edge_info *edges,
                                       int32_t count) {
  Arena *arena = &program->context->scratch;
  sps_edge_info *sorted = NEW_ARRAY(arena, sps_edge_info, count);
  ArenaMark mark = arena_mark(arena);
  int32_t *next = ZERO_ARRAY(arena, int32_t, program->nodes.count + 1);
  for (int32_t index = 0; index < count; index++) {
    next[edges[index].to + 1]++;
  }
  for (sps_node node = 0; node < program->nodes.count; node++) {
    next[node + 1] += next[node];
  }
  for (int32_t index = 0; index < count; index++) {
    sorted[next[edges[index].to]++] = edges[index];
  }
  arena_release(arena, mark);
  return sorted;
}

static void add_dense_edges(Freezer *freezer) {
  DenseEdges dense = find_dense_edges(freezer->program, &freezer->footprints);
  for (int32_t index = 0; index < freezer->edge_count; index++) {
    VEC_PUSH(&freezer->program->context->scratch, &dense.edges, freezer->edges[index]);
  }
  freezer->edges = dense.edges.items;
  freezer->edge_count = dense.edges.count;
  freezer->is_narrowed = dense.is_narrowed;
}

Freezer freezer_create(const sps_program *program) {
  Freezer freezer = {.program = program,
                     .footprints = find_sparse_footprints(program),
                     .edges = program->edges.items,
                     .edge_count = program->edges.count};
  // Each pipe has a piece of its own, after the real ones.
  freezer.uses = NONE_ARRAY(&program->context->scratch, PieceUse,
                            freezer.footprints.piece_count + program->machine.pipes.count);
  if (freezer.footprints.is_dense) {
    add_dense_edges(&freezer);
  }
  if (program->edges_unsorted || freezer.footprints.is_dense) {
    freezer.edges = sort_edges(program, freezer.edges, freezer.edge_count);
  }
  return freezer;
}

static int32_t first_edge_to(const Freezer *freezer, sps_node node) {
  return FIRST_AT_LEAST(sps_edge_info, to, freezer->edges, freezer->edge_count, node);
}

static inline void follow(Builder *builder, int32_t pred, uint32_t delay) {
  int32_t known = builder->newest_link[pred];
  if (known >= builder->node_start) {
    builder->links[known].delay = MAX(builder->links[known].delay, delay);
  } else {
    builder->newest_link[pred] = builder->link_count;
    builder->links[builder->link_count++] = (sps_link){pred, delay};
  }
}

static inline PieceUse *use_of(Builder *builder, int32_t piece) {
  PieceUse *use = &builder->freezer->uses[piece];
  if (use->block != builder->block) {
    *use = (PieceUse){builder->block, SPS_NONE, SPS_NONE};
  }
  return use;
}

static inline void read_piece(Builder *builder, int32_t node, int32_t piece, bool needs_result) {
  PieceUse *use = use_of(builder, piece);
  if (use->writer != SPS_NONE && use->writer != node) {
    follow(builder, use->writer, needs_result ? builder->nodes[use->writer].latency : 0);
  }
  builder->readers[builder->reader_count] = (Reader){node, use->newest_reader};
  use->newest_reader = builder->reader_count++;
}

static inline void write_piece(Builder *builder, int32_t node, int32_t piece) {
  PieceUse *use = use_of(builder, piece);
  // Any reader already follows the last writer.
  if (use->newest_reader == SPS_NONE && use->writer != SPS_NONE && use->writer != node) {
    follow(builder, use->writer, 0);
  }
  for (int32_t at = use->newest_reader; at != SPS_NONE; at = builder->readers[at].older) {
    if (builder->readers[at].node != node) {
      follow(builder, builder->readers[at].node, 0);
    }
  }
  use->writer = node;
  use->newest_reader = SPS_NONE;
}

static void follow_tokens(Builder *builder, int32_t node) {
  const Footprints *footprints = &builder->freezer->footprints;
  Node touches = footprints->nodes[builder->first + node];
  for (int32_t access = touches.first_read; access < touches.first_write; access++) {
    read_piece(builder, node, footprints->pieces[access], true);
  }
  for (int32_t access = touches.first_write; access < touches.end_access; access++) {
    write_piece(builder, node, footprints->pieces[access]);
  }
}

// A signal speaks for all that its pipe was handed before, and a wait for all that comes after, so
// a pipe's other nodes move only between them.
static void follow_pipe(Builder *builder, int32_t node) {
  const sps_program *program = builder->freezer->program;
  const Node *facts = &builder->nodes[node];
  int32_t first_pipe = builder->freezer->footprints.piece_count;
  if (facts->pipe != SPS_NONE) {
    read_piece(builder, node, first_pipe + facts->pipe, false);
  }
  if (facts->barrier != SPS_NONE) {
    const sps_pool_info *pool = sps_get_pool(program, program->barriers.items[facts->barrier].pool);
    if (!pool || pool->from == SPS_NONE) {
      return;
    }
    sps_pipe own = facts->kind == SPS_SIGNAL ? pool->from : pool->to;
    bool holds_all = facts->kind == SPS_WAIT && (sps_pipe_traits(program, own) & SPS_PIPE_ISSUES);
    sps_pipe last = holds_all ? program->machine.pipes.count - 1 : own;
    for (sps_pipe pipe = holds_all ? 0 : own; pipe <= last; pipe++) {
      write_piece(builder, node, first_pipe + pipe);
    }
  }
}

static void follow_signal_and_pin(Builder *builder, int32_t node) {
  const sps_program *program = builder->freezer->program;
  if (builder->nodes[node].kind == SPS_WAIT) {
    sps_node signal = barrier_of(program, builder->first + node)->partner;
    if (signal != SPS_NONE) {
      follow(builder, signal - builder->first, program->nodes.items[signal].latency);
    }
  }
  if (node_is_pinned(program, builder->first + node)) {
    if (builder->pinned != SPS_NONE) {
      follow(builder, builder->pinned, 0);
    }
    builder->pinned = node;
  }
}

static bool is_wall(const Node *node) {
  return node->kind == SPS_FENCE || (node->flags & (SPS_IMMOVABLE | NODE_IS_OPAQUE));
}

// Only the first and the last nodes between two walls need edges of their own.
static void follow_walls(Builder *builder, int32_t node) {
  if (is_wall(&builder->nodes[node])) {
    for (int32_t earlier = MAX(builder->wall, 0); earlier < node; earlier++) {
      if (builder->newest_link[earlier] == SPS_NONE) {
        follow(builder, earlier, 0);
      }
    }
    builder->wall = node;
  } else if (builder->wall != SPS_NONE) {
    for (int32_t at = builder->node_start; at < builder->link_count; at++) {
      if (builder->links[at].node >= builder->wall) {
        return;
      }
    }
    follow(builder, builder->wall, 0);
  }
}

static int64_t most_links(const Freezer *freezer, const Block *block, int32_t *reads) {
  int64_t links = 0;
  int32_t walls = 0;
  int32_t barriers = 0;
  for (sps_node node = block->first; node < block->end; node++) {
    const Node *touches = &freezer->footprints.nodes[node];
    *reads += touches->first_write - touches->first_read + (touches->pipe != SPS_NONE);
    links += touches->end_access - touches->first_write;
    links += touches->flags & SPS_PINNED ? 1 : 0;
    barriers += touches->barrier != SPS_NONE;
    walls += is_wall(touches);
  }
  links += (int64_t)barriers * (3 + freezer->program->machine.pipes.count);
  return links + (2 * (int64_t)*reads) + (walls ? 2 * (block->end - block->first) : 0);
}

static void find_predecessors(Freezer *freezer, Region *region) {
  const sps_program *program = freezer->program;
  const Block *block = &program->blocks.items[region->graph.block];
  int32_t edge = first_edge_to(freezer, block->first);
  int32_t end_edge = first_edge_to(freezer, block->end);
  int32_t reads = 0;
  int32_t count = region->graph.count;
  uint32_t *starts = NEW_ARRAY(region->arena, uint32_t, count + 1);
  Builder builder = {freezer,       region->graph.block, block->first,
                     region->nodes, .wall = SPS_NONE,    .pinned = SPS_NONE};
  builder.links =
      NEW_ARRAY(region->arena, sps_link, most_links(freezer, block, &reads) + end_edge - edge);
  ArenaMark mark = arena_mark(region->arena);
  builder.newest_link = NONE_ARRAY(region->arena, int32_t, count);
  builder.readers = NEW_ARRAY(region->arena, Reader, reads);
  for (int32_t node = 0; node < count; node++) {
    starts[node] = (uint32_t)(builder.node_start = builder.link_count);
    follow_tokens(&builder, node);
    for (; edge < end_edge && freezer->edges[edge].to == block->first + node; edge++) {
      sps_edge_info given = freezer->edges[edge];
      follow(&builder, given.from - block->first,
             given.delay == SPS_NONE ? program->nodes.items[given.from].latency
                                     : (uint32_t)given.delay);
    }
    if (program->machine.pipes.count) {
      follow_pipe(&builder, node);
    }
    if (region->nodes[node].barrier != SPS_NONE || region->nodes[node].flags) {
      follow_signal_and_pin(&builder, node);
    }
    follow_walls(&builder, node);
  }
  starts[count] = (uint32_t)builder.link_count;
  arena_release(region->arena, mark);
  arena_trim(region->arena, builder.links, starts[count] * sizeof(sps_link));
  region->graph.pred_start = starts;
  region->graph.preds = builder.links;
}

static bool has_parts(const Region *region) {
  bool any = false;
  for (int32_t node = 0; has_marks(region->program) && node < region->graph.count; node++) {
    any |= is_further_part(region->program, region->graph.first + node);
  }
  return any;
}

// An operation's first part follows the last parts of all that any of its own parts follow. So in
// any order of the graph, the parts can be gathered at the first one or at the last.
static void bind_parts(Region *region) {
  sps_region *graph = &region->graph;
  uint32_t *starts = NEW_ARRAY(region->arena, uint32_t, graph->count + 1);
  int32_t *last_part = NEW_ARRAY(region->arena, int32_t, graph->count);
  Builder builder = {.links =
                         NEW_ARRAY(region->arena, sps_link,
                                   (2 * (int64_t)graph->pred_start[graph->count]) + graph->count),
                     .newest_link = NONE_ARRAY(region->arena, int32_t, graph->count)};
  for (int32_t node = graph->count - 1; node >= 0; node--) {
    last_part[node] = continues(region, node + 1) ? last_part[node + 1] : node;
  }
  for (int32_t node = 0; node < graph->count; node++) {
    starts[node] = (uint32_t)(builder.node_start = builder.link_count);
    FOR_LINKS(pred, preds_of(graph, node)) {
      follow(&builder, pred->node, pred->delay);
    }
    if (continues(region, node)) {
      follow(&builder, node - 1, 0);
      continue;
    }
    for (uint32_t at = graph->pred_start[node]; at < graph->pred_start[last_part[node] + 1]; at++) {
      if (graph->preds[at].node < node) {
        follow(&builder, last_part[graph->preds[at].node], 0);
      }
    }
  }
  starts[graph->count] = (uint32_t)builder.link_count;
  graph->pred_start = starts;
  graph->preds = builder.links;
}

void derive_successors(Arena *arena, sps_region *graph) {
  uint32_t link_count = graph->pred_start[graph->count];
  // Counts go two places up, so that filling leaves each node's start in its own place.
  uint32_t *starts = ZERO_ARRAY(arena, uint32_t, graph->count + 2);
  sps_link *succs = NEW_ARRAY(arena, sps_link, link_count);
  for (uint32_t at = 0; at < link_count; at++) {
    starts[graph->preds[at].node + 2]++;
  }
  for (int32_t node = 0; node < graph->count; node++) {
    starts[node + 2] += starts[node + 1];
  }
  for (int32_t node = 0; node < graph->count; node++) {
    FOR_LINKS(pred, preds_of(graph, node)) {
      succs[starts[pred->node + 1]++] = (sps_link){node, pred->delay};
    }
  }
  graph->succ_start = starts;
  graph->succs = succs;
}

Region freeze_block(Freezer *freezer, sps_block block) {
  const sps_program *program = freezer->program;
  const Block *span = &program->blocks.items[block];
  Region region = {
      .graph = {.block = block, .first = span->first, .count = span->end - span->first},
      .nodes = program->nodes.count ? program->nodes.items + span->first : NULL,
      .program = program,
      .arena = &program->context->scratch,
      .is_narrowed = freezer->is_narrowed && freezer->is_narrowed[block]};
  find_predecessors(freezer, &region);
  region.has_parts = has_parts(&region);
  if (region.has_parts) {
    bind_parts(&region);
  }
  derive_successors(region.arena, &region.graph);
  return region;
}

typedef struct Visit {
  const sps_program *program;
  sps_edge_visitor visit;
  void *user;
} Visit;

static sps_status visit_edges(void *argument) {
  const Visit *visit = argument;
  Arena *scratch = &visit->program->context->scratch;
  Freezer freezer = freezer_create(visit->program);
  for (sps_block block = 0; block < visit->program->blocks.count; block++) {
    ArenaMark mark = arena_mark(scratch);
    sps_region graph = freeze_block(&freezer, block).graph;
    for (int32_t node = 0; node < graph.count; node++) {
      FOR_LINKS(pred, preds_of(&graph, node)) {
        visit->visit(visit->user, graph.first + pred->node, graph.first + node, pred->delay);
      }
    }
    arena_release(scratch, mark);
  }
  return SPS_OK;
}

sps_status sps_visit_edges(const sps_program *program, sps_edge_visitor visit, void *user) {
  if (!visit) {
    return refuse(program->context, &BAD_ARGUMENT, NOWHERE, "there is no visitor");
  }
  return protect(program->context, visit_edges, &(Visit){program, visit, user});
}
