// An order keeps the dependences if, within each block:
//   - it holds each of the block's nodes once;
//   - every read comes after the write before it as written, and every write after that write and
//     all the reads since;
//   - every explicit edge, and every signal and its wait, keep their direction;
//   - pinned nodes keep their order, and nothing crosses a fence or an immovable node.
#include "check/analyses.h"
#include "graph/footprint.h"

static const Rule NOT_A_PERMUTATION = {"not-a-permutation",
                                       "list each node once, within its own block"};
static const Rule BROKEN_DEPENDENCE = {"broken-dependence",
                                       "keep these two in their written order"};

enum { MOST_FAULTS = 20 };

typedef struct Judge {
  const sps_program *program;
  const sps_node *order;
  int32_t *position;
  int32_t faults;
} Judge;

// Positions in the new order. Blocks keep their order, so what earlier blocks left is harmless.
typedef struct Uses {
  int32_t write;
  int32_t latest; // of that write and the reads since
} Uses;

static bool find_positions(Judge *judge) {
  const sps_program *program = judge->program;
  for (sps_block block = 0; block < program->blocks.count; block++) {
    const Block *span = &program->blocks.items[block];
    for (int32_t at = span->first; at < span->end; at++) {
      sps_node node = judge->order[at];
      if (node < span->first || node >= span->end || judge->position[node] != SPS_NONE) {
        report_error(program->context, &NOT_A_PERMUTATION, block_place(program, block),
                     "place %d of the order holds node %d, which is repeated or not in %s", at,
                     node, block_title(program, block));
        return false;
      }
      judge->position[node] = at;
    }
  }
  return true;
}

static void report_broken(Judge *judge, sps_node earlier, sps_node later, const char *why) {
  const sps_program *program = judge->program;
  if (judge->faults++ < MOST_FAULTS) {
    attach_nodes(report_error(program->context, &BROKEN_DEPENDENCE, node_place(program, later),
                              "%s has moved above %s, %s", node_title(program, later),
                              node_title(program, earlier), why),
                 program, later, earlier);
  }
}

static void require_before(Judge *judge, sps_node earlier, sps_node later, const char *why) {
  if (earlier != SPS_NONE && judge->position[earlier] > judge->position[later]) {
    report_broken(judge, earlier, later, why);
  }
}

static void report_conflict(Judge *judge, const Footprints *footprints, int32_t piece,
                            int32_t overtaken, sps_node node) {
  const sps_program *program = judge->program;
  sps_token token = footprints->token_of_piece ? footprints->token_of_piece[piece] : piece;
  const char *why = judge->faults < MOST_FAULTS
                        ? arena_format(&program->context->scratch, "and they conflict on %s",
                                       token_title(program, token))
                        : "";
  report_broken(judge, judge->order[overtaken], node, why);
}

static void check_tokens(Judge *judge) {
  const sps_program *program = judge->program;
  Footprints footprints = find_footprints(program);
  Uses *uses = NONE_ARRAY(&program->context->scratch, Uses, footprints.piece_count);
  for (sps_node node = 0; node < program->nodes.count; node++) {
    const Node *touches = &footprints.nodes[node];
    int32_t at = judge->position[node];
    for (int32_t access = touches->first_read; access < touches->first_write; access++) {
      Uses *use = &uses[footprints.pieces[access]];
      if (use->write > at) {
        report_conflict(judge, &footprints, footprints.pieces[access], use->write, node);
      }
      use->latest = MAX(use->latest, at);
    }
    for (int32_t access = touches->first_write; access < touches->end_access; access++) {
      Uses *use = &uses[footprints.pieces[access]];
      if (use->latest > at) {
        report_conflict(judge, &footprints, footprints.pieces[access], use->latest, node);
      }
      *use = (Uses){at, at};
    }
  }
}

static void check_fixed_nodes(Judge *judge) {
  const sps_program *program = judge->program;
  sps_node pinned = SPS_NONE;
  sps_node wall = SPS_NONE;
  int32_t latest = SPS_NONE;
  for (sps_node node = 0; node < program->nodes.count; node++) {
    const Node *facts = &program->nodes.items[node];
    require_before(judge, wall, node, "which nothing may cross");
    if (facts->kind == SPS_FENCE || (facts->flags & SPS_IMMOVABLE)) {
      if (latest > judge->position[node]) {
        report_broken(judge, judge->order[latest], node, "which may not cross it");
      }
      wall = node;
    }
    latest = MAX(latest, judge->position[node]);
    if (facts->kind == SPS_WAIT) {
      require_before(judge, barrier_of(program, node)->partner, node, "its signal");
    }
    if ((facts->flags || facts->barrier != SPS_NONE) && node_is_pinned(program, node)) {
      require_before(judge, pinned, node, "and both are pinned");
      pinned = node;
    }
  }
}

sps_status check_dependences(const sps_program *program, const sps_node *order) {
  Judge judge = {program, order,
                 NONE_ARRAY(&program->context->scratch, int32_t, program->nodes.count), 0};
  if (!find_positions(&judge)) {
    return SPS_ILLEGAL;
  }
  check_tokens(&judge);
  check_fixed_nodes(&judge);
  for (int32_t index = 0; index < program->edges.count; index++) {
    const sps_edge_info *edge = &program->edges.items[index];
    require_before(&judge, edge->from, edge->to, "which it must follow");
  }
  return judge.faults ? SPS_ILLEGAL : SPS_OK;
}
