// Each space is cut at the ends of its ranges. A space's own token stands for the bytes in no
// range; the pieces between cuts are numbered after the tokens.
#include "graph/footprint.h"

#include <stdlib.h>

#include "graph/ranges.h"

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
} Cutter;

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

// Returns where the list ends.
static int32_t list_pieces(Cutter *cutter, int32_t first, int32_t end) {
  const sps_program *program = cutter->program;
  int32_t start = cutter->pieces.count;
  for (int32_t i = first; i < end; i++) {
    sps_token token = program->accesses.items[i];
    if (!mark_at(&program->ranges->is_range, token)) {
      list_piece(cutter, token, start);
    }
    for (int32_t piece = cutter->runs[token].first; piece < cutter->runs[token].end; piece++) {
      list_piece(cutter, piece, start);
    }
  }
  return cutter->pieces.count;
}

static void refuse_too_many_pieces(const Cutter *cutter) {
  const sps_program *program = cutter->program;
  int64_t total = 0;
  for (int32_t i = 0; i < program->accesses.count; i++) {
    const PieceRun *run = &cutter->runs[program->accesses.items[i]];
    total += run->end - run->first;
  }
  if (total > MAX_RANGE_PIECES) {
    reject(program->context, &PAST_LIMIT, (sps_place){program->file, 0, 0},
           "the byte ranges that nodes touch cut each other into %lld pieces; the limit is %d",
           (long long)total, MAX_RANGE_PIECES);
  }
}

Footprints find_footprints(const sps_program *program) {
  int32_t tokens = program->token_names.count;
  if (!program->ranges || program->ranges->ranges.count == 0) {
    return (Footprints){program->nodes.items, program->accesses.items, tokens, NULL, NULL};
  }
  Arena *arena = &program->context->scratch;
  Cutter cutter = {.program = program, .arena = arena, .runs = ZERO_ARRAY(arena, PieceRun, tokens)};
  for (sps_token token = 0; token < tokens; token++) {
    VEC_PUSH(arena, &cutter.token_of_piece, token);
  }
  cut_spaces(&cutter);
  name_pieces(&cutter);
  refuse_too_many_pieces(&cutter);
  cutter.listed_at = NONE_ARRAY(arena, int32_t, cutter.token_of_piece.count);
  VEC_RESERVE(arena, &cutter.pieces, program->accesses.count + 1);
  Node *nodes = COPY_ARRAY(arena, Node, program->nodes.items, program->nodes.count);
  for (Node *node = nodes; node < nodes + program->nodes.count; node++) {
    Node written = *node;
    node->first_read = cutter.pieces.count;
    node->first_write = list_pieces(&cutter, written.first_read, written.first_write);
    node->end_access = list_pieces(&cutter, written.first_write, written.end_access);
  }
  return (Footprints){nodes, cutter.pieces.items, cutter.token_of_piece.count,
                      cutter.token_of_piece.items, cutter.runs};
}

sps_token token_touching(const sps_program *program, const Footprints *footprints, sps_node node,
                         int32_t piece) {
  const Node *facts = &program->nodes.items[node];
  for (int32_t at = facts->end_access - 1; footprints->runs && at >= facts->first_read; at--) {
    sps_token token = program->accesses.items[at];
    if (piece >= footprints->runs[token].first && piece < footprints->runs[token].end) {
      return token;
    }
  }
  return piece;
}
