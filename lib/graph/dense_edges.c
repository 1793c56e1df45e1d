// The pieces are kept as stretches, each with one last writer and the same readers since.
#include "graph/dense_edges.h"

#include "support/bits.h"

enum {
  MOST_STRETCHES_READ = 32, // by one range; more become one
  MOST_READERS_SHARED = 32, // by the two halves of a stretch that is cut
  LEVELS = 5
};

typedef struct Stretch {
  int32_t end;
  sps_node writer;
  bool has_result; // else `writer` only stands for earlier nodes
  int32_t newest_reader;
  int32_t reader_count;
} Stretch;

typedef struct Reader {
  sps_node node;
  int32_t older;
} Reader;

typedef struct Tracker {
  Arena *arena;
  int32_t piece_count;
  Stretch *stretches; // by first piece
  // The first pieces as a set, then the words of it that are not empty, and so on.
  uint64_t *firsts[LEVELS];
  VEC(Reader) readers;
  sps_block block;
  sps_node node;
  DenseEdges found;
} Tracker;

static void add_first(const Tracker *tracker, int32_t piece) {
  for (int32_t level = 0; level < LEVELS; level++, piece /= 64) {
    add_bit(tracker->firsts[level], piece);
  }
}

static void remove_first(const Tracker *tracker, int32_t piece) {
  for (int32_t level = 0; level < LEVELS; level++, piece /= 64) {
    remove_bit(tracker->firsts[level], piece);
    if (tracker->firsts[level][piece / 64]) {
      return;
    }
  }
}

// Piece 0 is always a first.
static int32_t first_of_stretch(const Tracker *tracker, int32_t piece) {
  int32_t level = 0;
  uint64_t below = 0;
  while (!(below = tracker->firsts[level][piece / 64] << (63 - (piece % 64)))) {
    piece = (piece / 64) - 1;
    level++;
  }
  for (piece -= __builtin_clzll(below); level > 0; level--) {
    piece = (piece * 64) + 63 - __builtin_clzll(tracker->firsts[level - 1][piece]);
  }
  return piece;
}

static void follow(Tracker *tracker, sps_node earlier, bool needs_result) {
  if (earlier != SPS_NONE && earlier != tracker->node) {
    VEC_PUSH(tracker->arena, &tracker->found.edges,
             (sps_edge_info){earlier, tracker->node, needs_result ? SPS_NONE : 0});
  }
}

static void follow_all_uses(Tracker *tracker, PieceRun run) {
  for (int32_t at = run.first; at < run.end; at = tracker->stretches[at].end) {
    const Stretch *stretch = &tracker->stretches[at];
    follow(tracker, stretch->writer, false);
    for (int32_t reader = stretch->newest_reader; reader != SPS_NONE;
         reader = tracker->readers.items[reader].older) {
      follow(tracker, tracker->readers.items[reader].node, false);
    }
  }
}

// The run must start and end with stretches.
static void join(const Tracker *tracker, PieceRun run, sps_node writer, bool has_result) {
  for (int32_t at = tracker->stretches[run.first].end; at < run.end;
       at = tracker->stretches[at].end) {
    remove_first(tracker, at);
  }
  tracker->stretches[run.first] = (Stretch){run.end, writer, has_result, SPS_NONE, 0};
}

// The node, or some reader that it now follows, must have waited for each result in the run.
static void stand_for(Tracker *tracker, PieceRun run) {
  follow_all_uses(tracker, run);
  join(tracker, run, tracker->node, false);
  tracker->found.is_narrowed[tracker->block] = true;
}

static void cut_before(Tracker *tracker, int32_t piece) {
  int32_t first = piece < tracker->piece_count ? first_of_stretch(tracker, piece) : piece;
  if (first < piece) {
    Stretch *stretch = &tracker->stretches[first];
    if (stretch->reader_count > MOST_READERS_SHARED) {
      stand_for(tracker, (PieceRun){first, stretch->end});
    }
    tracker->stretches[piece] = *stretch;
    stretch->end = piece;
    add_first(tracker, piece);
  }
}

static void read_run(Tracker *tracker, PieceRun run) {
  int32_t count = 0;
  for (int32_t at = run.first; at < run.end; at = tracker->stretches[at].end, count++) {
    Stretch *stretch = &tracker->stretches[at];
    follow(tracker, stretch->writer, stretch->has_result);
    VEC_PUSH(tracker->arena, &tracker->readers, (Reader){tracker->node, stretch->newest_reader});
    stretch->newest_reader = tracker->readers.count - 1;
    stretch->reader_count++;
  }
  if (count > MOST_STRETCHES_READ) {
    stand_for(tracker, run);
  }
}

static void touch_run(Tracker *tracker, PieceRun run, bool writes) {
  cut_before(tracker, run.first);
  cut_before(tracker, run.end);
  if (writes) {
    follow_all_uses(tracker, run);
    join(tracker, run, tracker->node, true);
  } else {
    read_run(tracker, run);
  }
}

static void track_block(Tracker *tracker, const sps_program *program, const PieceRun *runs) {
  const Block *block = &program->blocks.items[tracker->block];
  join(tracker, (PieceRun){0, tracker->piece_count}, SPS_NONE, false);
  tracker->readers.count = 0;
  for (tracker->node = block->first; tracker->node < block->end; tracker->node++) {
    const Node *facts = &program->nodes.items[tracker->node];
    for (int32_t access = facts->first_read; access < facts->end_access; access++) {
      PieceRun run = runs[program->accesses.items[access]];
      if (run.first < run.end) {
        touch_run(tracker, run, access >= facts->first_write);
      }
    }
  }
}

DenseEdges find_dense_edges(const sps_program *program, const Footprints *footprints) {
  Arena *arena = &program->context->scratch;
  Tracker tracker = {.arena = arena,
                     .piece_count = footprints->end_run_piece,
                     .stretches = NEW_ARRAY(arena, Stretch, footprints->end_run_piece),
                     .found.is_narrowed = ZERO_ARRAY(arena, bool, program->blocks.count)};
  for (int32_t level = 0, bits = tracker.piece_count; level < LEVELS; level++) {
    bits = words_for_bits(bits);
    tracker.firsts[level] = ZERO_ARRAY(arena, uint64_t, bits);
  }
  add_first(&tracker, 0);
  tracker.stretches[0].end = tracker.piece_count;
  for (; tracker.block < program->blocks.count; tracker.block++) {
    track_block(&tracker, program, footprints->runs);
  }
  return tracker.found;
}
