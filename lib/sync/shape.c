// Chains are the classes of cycle equivalence (Johnson, Pearson and Pingali, "The program structure
// tree", 1994). They are found by giving each edge off a spanning tree a random label: two blocks
// lie on the same cycles when the labels of the cycles through them have the same exclusive or.
#include "sync/shape.h"

#include "graph/ranges.h"
#include "support/random.h"

typedef struct Visit {
  bool seen;
  bool active;
  bool exits; // some path from it ends
  int32_t successors_left;
  sps_block parent;
  uint64_t arriving; // labels of the edges into it that are off the tree
  uint64_t label;
} Visit;

typedef struct Edge {
  sps_block from;
  sps_block to;
} Edge;

typedef struct Finder {
  const sps_program *program;
  Arena *arena;
  Visit *visits;
  IntVec postorder;
  VEC(Edge) back_edges;
  Random random;
  Shape shape;
} Finder;

static const IntVec *successors(const Finder *finder, sps_block block) {
  return &finder->program->blocks.items[block].successors;
}

// SPS_NONE at either end is the world outside, which joins the exits to the entries.
static void label_edge(Finder *finder, sps_block from, sps_block to) {
  uint64_t label = random_bits(&finder->random);
  if (from != SPS_NONE) {
    finder->visits[from].label ^= label;
  }
  if (to != SPS_NONE) {
    finder->visits[to].arriving ^= label;
  }
}

// Returns the block that the search is in afterwards.
static sps_block follow_edge(Finder *finder, sps_block from, sps_block to) {
  Visit *visit = &finder->visits[to];
  if (!visit->seen) {
    *visit = (Visit){.seen = true,
                     .active = true,
                     .successors_left = successors(finder, to)->count,
                     .parent = from};
    return to;
  }
  label_edge(finder, from, to);
  if (visit->active) {
    VEC_PUSH(finder->arena, &finder->back_edges, (Edge){from, to});
  }
  return from;
}

static void search_from(Finder *finder, sps_block entry) {
  for (sps_block block = follow_edge(finder, SPS_NONE, entry); block != SPS_NONE;) {
    Visit *visit = &finder->visits[block];
    if (visit->successors_left > 0) {
      block =
          follow_edge(finder, block, successors(finder, block)->items[--visit->successors_left]);
    } else {
      visit->active = false;
      VEC_PUSH(finder->arena, &finder->postorder, block);
      block = visit->parent;
    }
  }
}

// Each pass carries the fact over one more back edge. Missing it only shortens chains.
static void find_exits(Finder *finder) {
  bool changed = true;
  for (int32_t pass = 0; changed && pass < 64; pass++) {
    changed = false;
    for (int32_t i = 0; i < finder->postorder.count; i++) {
      const IntVec *next = successors(finder, finder->postorder.items[i]);
      bool exits = next->count == 0;
      for (int32_t k = 0; k < next->count; k++) {
        exits |= finder->visits[next->items[k]].exits;
      }
      changed |= exits != finder->visits[finder->postorder.items[i]].exits;
      finder->visits[finder->postorder.items[i]].exits = exits;
    }
  }
}

// A loop that never ends counts as ending at its back edge, so that it lies on a cycle too.
static void label_blocks(Finder *finder) {
  find_exits(finder);
  for (int32_t i = 0; i < finder->back_edges.count; i++) {
    if (!finder->visits[finder->back_edges.items[i].from].exits) {
      label_edge(finder, finder->back_edges.items[i].from, SPS_NONE);
    }
  }
  for (int32_t i = 0; i < finder->postorder.count; i++) {
    sps_block block = finder->postorder.items[i];
    const Visit *visit = &finder->visits[block];
    if (successors(finder, block)->count == 0) {
      label_edge(finder, block, SPS_NONE);
    }
    if (visit->parent != SPS_NONE) {
      finder->visits[visit->parent].label ^= visit->label ^ visit->arriving;
    }
  }
}

static void link_chains(Finder *finder) {
  Shape *shape = &finder->shape;
  Table chain_of_label = {.arena = finder->arena};
  for (int32_t i = finder->postorder.count - 1; i >= 0; i--) {
    sps_block block = finder->postorder.items[i];
    int32_t alone = SPS_NONE;
    int32_t *chain = block_is_sealed(finder->program, block)
                         ? &alone
                         : table_slot(&chain_of_label, KEY_OF(finder->visits[block].label));
    if (*chain == SPS_NONE) {
      *chain = shape->chains.count;
      VEC_PUSH(finder->arena, &shape->chains, (Chain){SPS_NONE, SPS_NONE, block, block, 0, 1});
    } else {
      shape->blocks[shape->chains.items[*chain].last].next = block;
      shape->chains.items[*chain].last = block;
    }
    shape->blocks[block].chain = *chain;
  }
}

static sps_block region_after(const Shape *shape, sps_block block) {
  const BlockShape *own = &shape->blocks[block];
  return own->next != SPS_NONE ? block : shape->chains.items[own->chain].region;
}

static void nest_chains(Finder *finder) {
  Shape *shape = &finder->shape;
  for (int32_t i = 0; i < shape->chains.count; i++) {
    Chain *chain = &shape->chains.items[i];
    sps_block before = finder->visits[chain->first].parent;
    chain->region = before == SPS_NONE ? SPS_NONE : region_after(shape, before);
    if (chain->region == SPS_NONE) {
      continue;
    }
    chain->parent = shape->blocks[chain->region].chain;
    chain->depth = shape->chains.items[chain->parent].depth + 1;
    if (chain->depth > MAX_SYNC_NESTING) {
      reject(finder->program->context, &PAST_LIMIT, block_place(finder->program, chain->first),
             "loops and branches are nested more than %d deep", MAX_SYNC_NESTING);
    }
    const IntVec *next = successors(finder, chain->last);
    for (int32_t k = 0; k < next->count; k++) {
      BlockShape *start = &shape->blocks[chain->region];
      start->leads_to_tangle |= next->items[k] != start->next;
    }
  }
}

static void lay_out(Finder *finder) {
  Shape *shape = &finder->shape;
  // Each region's chains as a list, last first; the top's is at index -1.
  int32_t *last_child = NONE_ARRAY(finder->arena, int32_t, finder->program->blocks.count + 1) + 1;
  int32_t *earlier = NEW_ARRAY(finder->arena, int32_t, shape->chains.count);
  for (int32_t chain = 0; chain < shape->chains.count; chain++) {
    earlier[chain] = last_child[shape->chains.items[chain].region];
    last_child[shape->chains.items[chain].region] = chain;
  }
  IntVec stack = {0};
  for (sps_block block = SPS_NONE;;) {
    for (int32_t chain = last_child[block]; chain != SPS_NONE; chain = earlier[chain]) {
      VEC_PUSH(finder->arena, &stack, shape->chains.items[chain].first);
    }
    if (stack.count == 0) {
      return;
    }
    block = VEC_POP(&stack);
    shape->blocks[block].position = shape->layout.count;
    VEC_PUSH(finder->arena, &shape->layout, block);
    if (shape->blocks[block].next != SPS_NONE) {
      VEC_PUSH(finder->arena, &stack, shape->blocks[block].next);
    }
  }
}

// By position: the last position with an edge back to it, or SPS_NONE.
static int32_t *find_loop_ends(const Finder *finder) {
  const Shape *shape = &finder->shape;
  int32_t *loop_end = NONE_ARRAY(finder->arena, int32_t, shape->layout.count);
  for (int32_t at = 0; at < shape->layout.count; at++) {
    const IntVec *next = successors(finder, shape->layout.items[at]);
    for (int32_t k = 0; k < next->count; k++) {
      if (shape->blocks[next->items[k]].position <= at) {
        loop_end[shape->blocks[next->items[k]].position] = at;
      }
    }
  }
  return loop_end;
}

// Loops are taken to run four times, and a branch's arm half of the time.
static void weigh_loops(Finder *finder) {
  Shape *shape = &finder->shape;
  const int32_t *loop_end = find_loop_ends(finder);
  int32_t *loops_ending = ZERO_ARRAY(finder->arena, int32_t, shape->layout.count);
  int32_t loops = 0;
  int32_t earliest = 0;
  for (int32_t at = 0; at < shape->layout.count; at++) {
    earliest = loops == 0 ? at : earliest;
    if (loop_end[at] != SPS_NONE) {
      loops++;
      loops_ending[loop_end[at]]++;
    }
    BlockShape *block = &shape->blocks[shape->layout.items[at]];
    Chain *chain = &shape->chains.items[block->chain];
    block->earliest = earliest;
    block->in_loop = loops > 0;
    chain->runs = (double)(1 << (3 * MIN(loops, 6))) / (double)(1 << MIN(chain->depth, 12));
    loops -= loops_ending[at];
  }
}

Shape find_shape(const sps_program *program) {
  Arena *arena = &program->context->scratch;
  int32_t count = program->blocks.count;
  Finder finder = {.program = program, .arena = arena, .visits = ZERO_ARRAY(arena, Visit, count)};
  finder.shape.blocks = NEW_ARRAY(arena, BlockShape, count);
  for (sps_block block = 0; block < count; block++) {
    finder.shape.blocks[block] = (BlockShape){.chain = SPS_NONE, .next = SPS_NONE};
    if (block == 0 || program->blocks.items[block].is_entry) {
      search_from(&finder, block);
    }
  }
  label_blocks(&finder);
  link_chains(&finder);
  nest_chains(&finder);
  lay_out(&finder);
  weigh_loops(&finder);
  return finder.shape;
}
