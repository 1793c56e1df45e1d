// Each space is cut at the ends of its ranges. A space's own token stands for the bytes in no
// range; the pieces between cuts are numbered after the tokens.
#include "graph/footprint.h"

#include <stdlib.h>

#include "graph/ranges.h"

// Ranges are dense if their pieces outnumber these.
enum { PIECES_PER_ACCESS = 64, SPARE_PIECES = 1 << 16 };
enum { ALL_OF_SPAN = 0, SOME_OF_SPAN = 1 };

typedef struct Cut {
  uint64_t at;
  sps_token space;
  int32_t side; // twice the range's token, plus 1 for its end
} Cut;

typedef struct Cutter {
  const sps_program *program;
  Arena *arena;
  PieceRun *runs; // by token
  IntVec token_of_piece;
  IntVec pieces;
  int32_t *listed_at; // by piece: its last place in `pieces`
  Footprints made;
  bool *is_listed_whole; // by span
} Cutter;

// The root is span 1, and span s has the halves 2s and 2s + 1.
typedef struct Spans {
  int32_t items[64];
  int32_t count;
} Spans;

static int compare_cuts(const void *left, const void *right) {
  const Cut *a = left;
  const Cut *b = right;
  if (a->space != b->space) {
    return a->space - b->space;
  }
  if (a->at != b->at) {
    return a->at < b->at ? -1 : 1;
  }
  return a->side - b->side;
}

static Cut *sorted_cuts(Arena *arena, const Ranges *part) {
  Cut *cuts = NEW_ARRAY(arena, Cut, 2 * part->ranges.count);
  Cut *next = cuts;
  for (int32_t i = 0; i < part->ranges.count; i++) {
    const Range *range = &part->ranges.items[i];
    *next++ = (Cut){range->first, range->space, 2 * range->token};
    *next++ = (Cut){range->end, range->space, (2 * range->token) + 1};
  }
  qsort(cuts, (size_t)(next - cuts), sizeof *cuts, compare_cuts);
  return cuts;
}

static void cut_spaces(Cutter *cutter) {
  const Ranges *part = cutter->program->ranges;
  const Cut *cuts = sorted_cuts(cutter->arena, part);
  int32_t open = 0;
  for (int32_t i = 0; i < 2 * part->ranges.count; i++) {
    const Cut *cut = &cuts[i];
    if (open > 0 && cut->at != cut[-1].at) {
      VEC_PUSH(cutter->arena, &cutter->token_of_piece, cut->space);
    }
    int32_t here = cutter->token_of_piece.count;
    if (i == 0 || cut->space != cut[-1].space) {
      cutter->runs[cut->space].first = here;
    }
    cutter->runs[cut->space].end = here;
    PieceRun *run = &cutter->runs[cut->side / 2];
    *(cut->side % 2 ? &run->end : &run->first) = here;
    open += cut->side % 2 ? -1 : 1;
  }
}

// Messages name a piece by a range that starts or ends with it, which says more than its space.
static void name_pieces(Cutter *cutter) {
  const Ranges *part = cutter->program->ranges;
  for (int32_t i = part->ranges.count - 1; i >= 0; i--) {
    sps_token token = part->ranges.items[i].token;
    cutter->token_of_piece.items[cutter->runs[token].first] = token;
    cutter->token_of_piece.items[cutter->runs[token].end - 1] = token;
  }
}

static void list_piece(Cutter *cutter, int32_t piece, int32_t list_start) {
  if (cutter->listed_at[piece] < list_start) {
    cutter->listed_at[piece] = cutter->pieces.count;
    VEC_PUSH(cutter->arena, &cutter->pieces, piece);
  }
}

static int32_t leaf_count(const Footprints *footprints) { return footprints->nested_count / 4; }

static int32_t leaf_of(const Footprints *footprints, int32_t piece) {
  return leaf_count(footprints) + piece - footprints->first_run_piece;
}

static void find_spans(const Footprints *footprints, PieceRun run, Spans *spans) {
  spans->count = 0;
  for (int32_t low = leaf_of(footprints, run.first), high = leaf_of(footprints, run.end);
       low < high; low /= 2, high /= 2) {
    if (low % 2) {
      spans->items[spans->count++] = low++;
    }
    if (high % 2) {
      spans->items[spans->count++] = --high;
    }
  }
}

static void list_nested(Cutter *cutter, PieceRun run, int32_t list_start) {
  const Footprints *made = &cutter->made;
  Spans spans;
  find_spans(made, run, &spans);
  for (int32_t i = 0; i < spans.count; i++) {
    list_piece(cutter, made->first_nested + (2 * spans.items[i]) + ALL_OF_SPAN, list_start);
    for (int32_t span = spans.items[i]; span > 0; span /= 2) {
      int32_t piece = made->first_nested + (2 * span) + SOME_OF_SPAN;
      if (cutter->listed_at[piece] >= list_start) {
        break;
      }
      if (cutter->is_listed_whole[span]) {
        list_piece(cutter, piece, list_start);
      }
    }
  }
}

// Returns where the list ends.
static int32_t list_pieces(Cutter *cutter, int32_t first, int32_t end) {
  const sps_program *program = cutter->program;
  int32_t start = cutter->pieces.count;
  for (int32_t i = first; i < end; i++) {
    sps_token token = program->accesses.items[i];
    if (!mark_at(&program->ranges->is_range, token)) {
      list_piece(cutter, token, start);
    }
    PieceRun run = cutter->runs[token];
    for (int32_t piece = run.first; !cutter->made.is_dense && piece < run.end; piece++) {
      list_piece(cutter, piece, start);
    }
    if (cutter->made.nested_count && run.first < run.end) {
      list_nested(cutter, run, start);
    }
    if (cutter->pieces.count > MAX_RANGE_PIECES) {
      reject(program->context, &PAST_LIMIT, (sps_place){program->file, 0, 0},
             "the byte ranges that nodes touch cut each other into more than %d pieces",
             MAX_RANGE_PIECES);
    }
  }
  return cutter->pieces.count;
}

static bool is_dense(const Cutter *cutter) {
  const IntVec *accesses = &cutter->program->accesses;
  int64_t total = 0;
  for (int32_t i = 0; i < accesses->count; i++) {
    const PieceRun *run = &cutter->runs[accesses->items[i]];
    total += run->end - run->first;
  }
  return total > MIN(SPARE_PIECES + ((int64_t)PIECES_PER_ACCESS * accesses->count),
                     MAX_RANGE_PIECES - accesses->count);
}

static void lay_tree(Cutter *cutter) {
  Footprints *made = &cutter->made;
  int32_t leaves = 1;
  while (leaves < made->end_run_piece - made->first_run_piece) {
    leaves *= 2;
  }
  made->first_nested = made->piece_count + (made->piece_count % 2);
  made->nested_count = 4 * leaves;
  made->piece_count = made->first_nested + made->nested_count;
  cutter->is_listed_whole = ZERO_ARRAY(cutter->arena, bool, 2 * leaves);
  for (sps_token token = 0; token < made->first_run_piece; token++) {
    Spans spans;
    find_spans(made, cutter->runs[token], &spans);
    for (int32_t i = 0; i < spans.count; i++) {
      cutter->is_listed_whole[spans.items[i]] = true;
    }
  }
}

static Footprints list_footprints(const sps_program *program, bool lists_dense) {
  int32_t tokens = program->token_names.count;
  if (!program->ranges || program->ranges->ranges.count == 0) {
    return (Footprints){
        .nodes = program->nodes.items, .pieces = program->accesses.items, .piece_count = tokens};
  }
  Arena *arena = &program->context->scratch;
  Cutter cutter = {.program = program, .arena = arena, .runs = ZERO_ARRAY(arena, PieceRun, tokens)};
  for (sps_token token = 0; token < tokens; token++) {
    VEC_PUSH(arena, &cutter.token_of_piece, token);
  }
  cut_spaces(&cutter);
  name_pieces(&cutter);
  Node *nodes = COPY_ARRAY(arena, Node, program->nodes.items, program->nodes.count);
  cutter.made = (Footprints){.nodes = nodes,
                             .piece_count = cutter.token_of_piece.count,
                             .token_of_piece = cutter.token_of_piece.items,
                             .runs = cutter.runs,
                             .first_run_piece = tokens,
                             .end_run_piece = cutter.token_of_piece.count,
                             .is_dense = is_dense(&cutter)};
  if (cutter.made.is_dense && lists_dense) {
    lay_tree(&cutter);
  }
  cutter.listed_at = NONE_ARRAY(arena, int32_t, cutter.made.piece_count);
  VEC_RESERVE(arena, &cutter.pieces, program->accesses.count + 1);
  for (Node *node = nodes; node < nodes + program->nodes.count; node++) {
    Node written = *node;
    node->first_read = cutter.pieces.count;
    node->first_write = list_pieces(&cutter, written.first_read, written.first_write);
    node->end_access = list_pieces(&cutter, written.first_write, written.end_access);
  }
  cutter.made.pieces = cutter.pieces.items;
  return cutter.made;
}

Footprints find_footprints(const sps_program *program) { return list_footprints(program, true); }

Footprints find_sparse_footprints(const sps_program *program) {
  return list_footprints(program, false);
}

static PieceRun run_under(const Footprints *footprints, int32_t piece) {
  if (!is_nested(footprints, piece)) {
    return (PieceRun){piece, piece + 1};
  }
  int32_t low = (piece - footprints->first_nested) / 2;
  int32_t width = 1;
  for (; low < leaf_count(footprints); low *= 2) {
    width *= 2;
  }
  int32_t first = footprints->first_run_piece + low - leaf_count(footprints);
  return (PieceRun){first, first + width};
}

sps_token token_touching(const sps_program *program, const Footprints *footprints, sps_node node,
                         int32_t piece) {
  const Node *facts = &program->nodes.items[node];
  PieceRun under = run_under(footprints, piece);
  for (int32_t at = facts->end_access - 1; footprints->runs && at >= facts->first_read; at--) {
    sps_token token = program->accesses.items[at];
    if (under.end > footprints->runs[token].first && under.first < footprints->runs[token].end) {
      return token;
    }
  }
  return piece;
}
