// Finds which pipes each operation must be ordered before, in one pass from the end. Two kinds of
// conflict are left out, as ordering others orders them: those past a write that is sure to come,
// and those of a read that its pipe is sure to repeat first.
#include "sync/stages.h"

typedef struct Piece {
  PipeSet readers; // all that a path from here may reach
  PipeSet writers;
  PipeSet early_readers; // those before the next write
  int32_t next_read;     // steps, in layout order; 0 for none
  int32_t next_write;
  int8_t next_reader;
  int8_t next_writer;
} Piece;

static bool is_sure_to_follow(const Plan *plan, int32_t step, int32_t later) {
  return later != 0 && chain_of(plan, later) == chain_of(plan, step);
}

static int32_t sooner(int32_t a, int32_t b) { return a == 0 || (b != 0 && b < a) ? b : a; }

static PipeSet all_conflicts_on(const Piece *piece, bool writes) {
  return piece->writers | (writes ? piece->readers : 0);
}

static PipeSet conflicts_on(const Plan *plan, const Piece *piece, int32_t step, sps_pipe pipe,
                            bool writes) {
  if (!writes && piece->next_reader == pipe && is_sure_to_follow(plan, step, piece->next_read) &&
      (piece->next_write == 0 || piece->next_read < piece->next_write)) {
    return 0;
  }
  if (is_sure_to_follow(plan, step, piece->next_write) &&
      !step_at(plan, piece->next_write)->has_parts) {
    return pipe_bit(piece->next_writer) | (writes ? piece->early_readers : 0);
  }
  return all_conflicts_on(piece, writes);
}

// No step of `pipes` before this one conflicts on the piece.
static int32_t next_clash(const Piece *piece, PipeSet pipes, bool writes) {
  return sooner(piece->next_write, writes && (piece->early_readers & pipes) ? piece->next_read : 0);
}

static Demand find_demand(const Plan *plan, const Piece *pieces, int32_t step, sps_node index) {
  const Node *node = &plan->footprints.nodes[index];
  PipeSet own = pipe_bit(node->pipe);
  Demand demand = {0};
  for (int32_t access = node->first_read; access < node->end_access; access++) {
    int32_t rival = rival_piece(&plan->footprints, plan->footprints.pieces[access]);
    const Piece *piece = &pieces[rival];
    bool writes = access >= node->first_write;
    PipeSet pipes = is_nested(&plan->footprints, rival)
                        ? all_conflicts_on(piece, writes)
                        : conflicts_on(plan, piece, step, node->pipe, writes);

    demand.wanted |= pipes & (~own | plan->overlapping);
    demand.horizon =
        pipes & ~own ? sooner(demand.horizon, next_clash(piece, ~own, writes)) : demand.horizon;
    demand.own_horizon = pipes & own ? sooner(demand.own_horizon, next_clash(piece, own, writes))
                                     : demand.own_horizon;
  }
  return demand;
}

// With a `step` of 0 the node is only noted as reachable, round a loop.
static void note_node(const Plan *plan, Piece *pieces, int32_t step, const Node *node) {
  for (int32_t access = node->end_access - 1; access >= node->first_read; access--) {
    Piece *piece = &pieces[plan->footprints.pieces[access]];
    bool writes = access >= node->first_write;
    *(writes ? &piece->writers : &piece->readers) |= pipe_bit(node->pipe);
    if (step != 0 && writes) {
      piece->next_write = step;
      piece->next_writer = node->pipe;
      piece->early_readers = 0;
    } else if (step != 0) {
      piece->next_read = step;
      piece->next_reader = node->pipe;
      piece->early_readers |= pipe_bit(node->pipe);
    }
  }
}

static void note_step(const Plan *plan, Piece *pieces, int32_t at, bool round_loop) {
  const Step *step = step_at(plan, at);
  for (sps_node node = step->node; step->kind == WORK && node < parts_end(plan, step); node++) {
    if (plan->footprints.nodes[node].pipe != SPS_NONE) {
      note_node(plan, pieces, round_loop ? 0 : at, &plan->footprints.nodes[node]);
    }
  }
}

void find_demands(Plan *plan) {
  plan->demands = ZERO_ARRAY(plan->arena, Demand, plan->program->nodes.count);
  ArenaMark mark = arena_mark(plan->arena);
  Piece *pieces = ZERO_ARRAY(plan->arena, Piece, plan->footprints.piece_count);
  int32_t noted = plan->own_steps;
  for (int32_t at = plan->own_steps - 1; at >= 0; at--) {
    const Step *step = step_at(plan, at);
    if (step->kind == END && at < noted && plan->shape.blocks[step->block].in_loop) {
      noted = plan->begin[plan->shape.layout.items[plan->shape.blocks[step->block].earliest]];
      for (int32_t earlier = noted; earlier < at; earlier++) {
        note_step(plan, pieces, earlier, true);
      }
    }
    for (sps_node node = step->node; step->kind == WORK && node < parts_end(plan, step); node++) {
      if (plan->footprints.nodes[node].pipe != SPS_NONE) {
        plan->demands[node] = find_demand(plan, pieces, at, node);
      }
    }
    note_step(plan, pieces, at, false);
  }
  arena_release(plan->arena, mark);
}
