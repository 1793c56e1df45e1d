#include "model.h"

#include "graph/footprint.h"
#include "graph/ranges.h"
#include "support/random.h"
#include "sync/shape.h"

enum { LONGEST_PATH = 1 << 16 }; // in blocks; cuts off a loop that never ends

typedef struct Chooser {
  const sps_program *program;
  Shape shape;
  Random random;
  int32_t *trips_left; // by block that can leave a loop; SPS_NONE outside the loop
  int32_t least_trips;
  int32_t most_trips;
} Chooser;

// The index of the successor that leaves the block's loop, or SPS_NONE.
static int32_t way_out(const Chooser *chooser, sps_block block) {
  const Shape *shape = &chooser->shape;
  const IntVec *next = &chooser->program->blocks.items[block].successors;
  sps_block region = shape->chains.items[shape->blocks[block].chain].region;
  for (int32_t k = 0; region != SPS_NONE && next->count == 2 && k < 2; k++) {
    if (next->items[k] == shape->blocks[region].next) {
      return k;
    }
  }
  return SPS_NONE;
}

static sps_block choose_successor(Chooser *chooser, sps_block block) {
  const IntVec *next = &chooser->program->blocks.items[block].successors;
  int32_t out = way_out(chooser, block);
  if (out == SPS_NONE) {
    return next->count ? next->items[random_below(&chooser->random, next->count)] : SPS_NONE;
  }
  int32_t *left = &chooser->trips_left[block];
  if (*left == SPS_NONE) {
    *left = chooser->least_trips +
            random_below(&chooser->random, chooser->most_trips - chooser->least_trips + 1);
  }
  return next->items[(*left)-- == 0 ? out : 1 - out];
}

Paths random_paths(const sps_program *program, uint64_t seed, int32_t count, int32_t least_trips,
                   int32_t most_trips) {
  Arena *arena = &program->context->scratch;
  Chooser chooser = {program,     find_shape(program),
                     {seed},      NONE_ARRAY(arena, int32_t, program->blocks.count),
                     least_trips, most_trips};
  Paths paths = {0};
  for (int32_t path = 0; path < count; path++) {
    sps_block block = 0;
    for (int32_t length = 0; block != SPS_NONE && length < LONGEST_PATH; length++) {
      VEC_PUSH(arena, &paths.blocks, block);
      block = choose_successor(&chooser, block);
    }
    VEC_PUSH(arena, &paths.blocks, SPS_NONE);
  }
  return paths;
}

// Time runs on from path to path, each starting when the last has ended.
typedef struct Clocks {
  const sps_program *program;
  Footprints footprints;
  int64_t pipes[SPS_MAX_PIPES]; // when each is free
  int64_t finished;             // the latest operation
  int64_t *signalled;           // by slot
  int64_t *read;                // by piece: when its last reader is done
  int64_t *written;
} Clocks;

static int64_t drain(Clocks *clocks) {
  int64_t last = 0;
  for (sps_pipe pipe = 0; pipe < clocks->program->machine.pipes.count; pipe++) {
    last = MAX(last, clocks->pipes[pipe]);
  }
  for (sps_pipe pipe = 0; pipe < clocks->program->machine.pipes.count; pipe++) {
    clocks->pipes[pipe] = last;
  }
  return last;
}

// The parts of one operation run in turn.
static void run_operation(Clocks *clocks, sps_node index, int64_t ready) {
  int64_t *pipe = &clocks->pipes[clocks->program->nodes.items[index].pipe];
  if (node_marks(clocks->program, index) & SPS_CONTINUES) {
    ready = MAX(ready, clocks->finished);
  }
  clocks->finished = *pipe = MAX(*pipe, ready) + 1;
}

static void run_with_sync(Clocks *clocks, sps_node index) {
  const sps_program *program = clocks->program;
  const Node *node = &program->nodes.items[index];
  if (node->kind == SPS_OPERATION && node->pipe != SPS_NONE) {
    run_operation(clocks, index, 0);
  } else if (node->kind == SPS_FENCE && node->pipe == SPS_NONE) {
    drain(clocks);
  }
  const Barrier *barrier = node->barrier == SPS_NONE ? NULL : barrier_of(program, index);
  if (!barrier || barrier->pool == SPS_NONE) {
    return;
  }
  const sps_pool_info *pool = &program->machine.pools.items[barrier->pool].info;
  if (pool->from != SPS_NONE && node->kind == SPS_SIGNAL) {
    clocks->signalled[barrier->slot] = clocks->pipes[pool->from];
  } else if (pool->from != SPS_NONE) {
    clocks->pipes[pool->to] = MAX(clocks->pipes[pool->to], clocks->signalled[barrier->slot]);
  }
}

static void run_by_dependences(Clocks *clocks, sps_node index) {
  const Node *node = &clocks->footprints.nodes[index];
  if (node->kind != SPS_OPERATION || node->pipe == SPS_NONE) {
    return;
  }
  int64_t start = 0;
  for (int32_t access = node->first_read; access < node->end_access; access++) {
    int32_t piece = rival_piece(&clocks->footprints, clocks->footprints.pieces[access]);
    start = MAX(start, clocks->written[piece]);
    start = MAX(start, access >= node->first_write ? clocks->read[piece] : 0);
  }
  run_operation(clocks, index, start);
  for (int32_t access = node->first_read; access < node->end_access; access++) {
    int64_t *done = (access >= node->first_write ? clocks->written : clocks->read) +
                    clocks->footprints.pieces[access];
    *done = MAX(*done, clocks->finished);
  }
}

static int64_t run_paths(const sps_program *program, const Paths *paths,
                         void (*run)(Clocks *clocks, sps_node node)) {
  Arena *arena = &program->context->scratch;
  ArenaMark mark = arena_mark(arena);
  Clocks clocks = {.program = program, .footprints = find_footprints(program)};
  clocks.signalled = ZERO_ARRAY(arena, int64_t, program->slots.count);
  clocks.read = ZERO_ARRAY(arena, int64_t, clocks.footprints.piece_count);
  clocks.written = ZERO_ARRAY(arena, int64_t, clocks.footprints.piece_count);
  for (int32_t at = 0; at < paths->blocks.count; at++) {
    if (paths->blocks.items[at] == SPS_NONE) {
      drain(&clocks);
      continue;
    }
    const Block *block = &program->blocks.items[paths->blocks.items[at]];
    for (sps_node node = block->first; node < block->end; node++) {
      run(&clocks, node);
    }
  }
  arena_release(arena, mark);
  return drain(&clocks);
}

int64_t modelled_time(const sps_program *program, const Paths *paths) {
  return run_paths(program, paths, run_with_sync);
}

int64_t dependence_time(const sps_program *program, const Paths *paths) {
  return run_paths(program, paths, run_by_dependences);
}
