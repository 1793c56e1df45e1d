// An order keeps the dependences if, within each block:
//   - it holds each of the block's nodes once;
//   - every read comes after the write before it as written, and every write after that write and
//     all the reads since;
//   - every explicit edge, and every signal and its wait, keep their direction;
//   - pinned nodes keep their order, and nothing crosses a fence, an immovable or an opaque node;
//   - each further part of an operation comes right after the part before it;
//   - in a fragment that shares a pair between pipes with its neighbours, which may rest on any
//     chain of its pairs, no signal or wait between pipes crosses a node of the pipe that runs it.
#include "check/analyses.h"
#include "graph/footprint.h"
#include "graph/ranges.h"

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

__attribute__((cold)) static void report_broken(Judge *judge, sps_node earlier, sps_node later,
                                                const char *why) {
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

__attribute__((cold)) static void report_conflict(Judge *judge, const Footprints *footprints,
                                                  int32_t piece, int32_t overtaken, sps_node node) {
  const sps_program *program = judge->program;
  sps_token token = footprints->token_of_piece && !is_nested(footprints, piece)
                        ? footprints->token_of_piece[piece]
                        : token_touching(program, footprints, node, piece);
  const char *why = judge->faults < MOST_FAULTS
                        ? arena_format(&program->context->scratch, "and they conflict on %s",
                                       token_title(program, token))
                        : "";
  report_broken(judge, judge->order[overtaken], node, why);
}

__attribute__((always_inline)) static inline void
check_accesses(Judge *judge, const Footprints *footprints, Uses *uses, bool is_dense) {
  for (sps_node node = 0; node < judge->program->nodes.count; node++) {
    const Node *touches = &footprints->nodes[node];
    int32_t at = judge->position[node];
    for (int32_t access = touches->first_read; access < touches->first_write; access++) {
      int32_t piece = footprints->pieces[access];
      int32_t write = uses[is_dense ? rival_piece(footprints, piece) : piece].write;
      if (write > at) {
        report_conflict(judge, footprints, piece, write, node);
      }
      uses[piece].latest = MAX(uses[piece].latest, at);
    }
    for (int32_t access = touches->first_write; access < touches->end_access; access++) {
      int32_t piece = footprints->pieces[access];
      int32_t rival = is_dense ? rival_piece(footprints, piece) : piece;
      if (uses[rival].latest > at) {
        report_conflict(judge, footprints, piece, uses[rival].latest, node);
      }
      uses[piece] = rival == piece
                        ? (Uses){at, at}
                        : (Uses){MAX(uses[piece].write, at), MAX(uses[piece].latest, at)};
    }
  }
}

static void check_tokens(Judge *judge) {
  Footprints footprints = find_footprints(judge->program);
  Uses *uses = NONE_ARRAY(&judge->program->context->scratch, Uses, footprints.piece_count);
  if (footprints.is_dense) { // a constant, so that the usual copy never looks for rivals
    check_accesses(judge, &footprints, uses, true);
  } else {
    check_accesses(judge, &footprints, uses, false);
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
    if (facts->kind == SPS_FENCE || (facts->flags & (SPS_IMMOVABLE | NODE_IS_OPAQUE))) {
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

static void check_parts(Judge *judge) {
  const sps_program *program = judge->program;
  for (sps_node node = 1; node < program->ranges->node_marks.count; node++) {
    if (is_further_part(program, node) && judge->position[node] != judge->position[node - 1] + 1 &&
        judge->faults++ < MOST_FAULTS) {
      attach_nodes(report_error(program->context, &BROKEN_DEPENDENCE, node_place(program, node),
                                "%s is no longer right after %s, which it continues",
                                node_title(program, node), node_title(program, node - 1)),
                   program, node, node - 1);
    }
  }
}

static bool shares_pipe_pair(const sps_program *program) {
  for (int32_t index = 0; !program->is_kernel && index < program->barriers.count; index++) {
    const Barrier *barrier = &program->barriers.items[index];
    if (barrier->partner == SPS_NONE && pipe_pool_of(program, barrier->node)) {
      return true;
    }
  }
  return false;
}

static void keep_place_on_pipe(Judge *judge, Uses *uses, sps_node node, bool is_sync) {
  int32_t at = judge->position[node];
  int32_t bound = is_sync ? uses->latest : uses->write;
  if (bound > at) {
    report_broken(judge, judge->order[bound], node, "and they share a pipe");
  }
  *uses = (Uses){is_sync ? at : uses->write, MAX(uses->latest, at)};
}

// A signal or a wait is like a write of the pipe that it holds, and the pipe's nodes like reads.
static void check_pipe_order(Judge *judge) {
  const sps_program *program = judge->program;
  int32_t pipe_count = program->machine.pipes.count;
  Uses *uses = NONE_ARRAY(&program->context->scratch, Uses, pipe_count);
  for (sps_node node = 0; node < program->nodes.count; node++) {
    const Node *facts = &program->nodes.items[node];
    const sps_pool_info *pool = pipe_pool_of(program, node);
    if (facts->pipe != SPS_NONE) {
      keep_place_on_pipe(judge, &uses[facts->pipe], node, false);
    }
    for (sps_pipe pipe = 0; pool && pipe < pipe_count; pipe++) {
      if (facts->kind == SPS_SIGNAL
              ? pipe == pool->from
              : pipe == pool->to || (sps_pipe_traits(program, pool->to) & SPS_PIPE_ISSUES)) {
        keep_place_on_pipe(judge, &uses[pipe], node, true);
      }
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
  if (program->ranges) {
    check_parts(&judge);
  }
  if (program->machine.pipes.count && shares_pipe_pair(program)) {
    check_pipe_order(&judge);
  }
  for (int32_t index = 0; index < program->edges.count; index++) {
    const sps_edge_info *edge = &program->edges.items[index];
    require_before(&judge, edge->from, edge->to, "which it must follow");
  }
  return judge.faults ? SPS_ILLEGAL : SPS_OK;
}
