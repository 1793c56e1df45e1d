// Turns the plan into insertions, and insertions into a program that the checker can read.
#include "graph/ranges.h"
#include "sync/stages.h"

// The steps that close a borrowed id and open it again count as a drain and a priming too.
static sps_purpose purpose_of(const Pair *pair, const Step *step, int32_t at) {
  bool is_own_end = is_carried(pair) != (at == pair->open || at == pair->close);
  if (is_own_end) {
    return pair->purpose;
  }
  return step->kind == SIGNAL ? SPS_PRIMES : SPS_DRAINS;
}

static sps_insertion describe(const Plan *plan, int32_t at) {
  const Step *step = step_at(plan, at);
  const Pair *pair = pair_at(plan, step->pair);
  static const sps_kind kinds[] = {[SIGNAL] = SPS_SIGNAL, [WAIT] = SPS_WAIT, [FENCE] = SPS_FENCE};
  return (sps_insertion){.kind = kinds[step->kind],
                         .purpose = purpose_of(pair, step, at),
                         .block = step->block,
                         .before = step_at(plan, step->at + 1)->node,
                         .pool = pair->pool,
                         .id = pair->id,
                         .pipe = step->pipe,
                         .pair = SPS_NONE};
}

void list_insertions(const Plan *plan, sps_program *program) {
  int32_t *number = NONE_ARRAY(plan->arena, int32_t, plan->pairs.count);
  int32_t pairs = 0;
  for (sps_block block = 0; block < program->blocks.count; block++) {
    for (int32_t at = plan->begin[block]; at != plan->end[block]; at = after(plan, at)) {
      if (at < plan->own_steps) {
        continue;
      }
      sps_insertion insertion = describe(plan, at);
      if (insertion.kind != SPS_FENCE) {
        int32_t *own = &number[step_at(plan, at)->pair];
        insertion.pair = *own = *own == SPS_NONE ? pairs++ : *own;
      }
      VEC_PUSH(&program->contents, &program->ranges->insertions, insertion);
    }
  }
}

typedef struct Splicer {
  const sps_program *from;
  sps_program *to;
  Arena *arena;
  sps_node *moved;      // by node of `from`
  int32_t *last_signal; // by slot: a barrier of `to`
} Splicer;

// A wait belongs to the signal before it on its id, if that is in the same block.
static void splice_barrier(Splicer *splicer, sps_block block, Barrier barrier) {
  sps_program *to = splicer->to;
  Node *node = &VEC_LAST(&to->nodes);
  node->barrier = to->barriers.count;
  barrier.node = to->nodes.count - 1;
  if (node->kind == SPS_WAIT) {
    int32_t signal = SPS_NONE;
    if (barrier.slot == SPS_NONE) {
      signal = to->nodes.items[splicer->moved[barrier.partner]].barrier;
    } else {
      signal = splicer->last_signal[barrier.slot];
      splicer->last_signal[barrier.slot] = SPS_NONE;
    }
    barrier.partner = SPS_NONE;
    if (signal != SPS_NONE && to->barriers.items[signal].node >= to->blocks.items[block].first) {
      barrier.partner = to->barriers.items[signal].node;
      to->barriers.items[signal].partner = barrier.node;
    }
  } else {
    barrier.partner = SPS_NONE;
    if (barrier.slot != SPS_NONE) {
      splicer->last_signal[barrier.slot] = node->barrier;
    }
  }
  to->barriers.items[to->barriers.count++] = barrier;
}

static void splice_insertion(Splicer *splicer, const sps_insertion *insertion) {
  sps_program *to = splicer->to;
  NodeLabel label = {.line = splicer->from->blocks.items[insertion->block].line};
  if (insertion->before != SPS_NONE) {
    label.line = node_label(splicer->from, insertion->before).line;
  }
  to->labels.items[to->labels.count++] = label;
  to->nodes.items[to->nodes.count++] =
      (Node){.latency = 1,
             .busy = 1,
             .barrier = SPS_NONE,
             .unit = SPS_NONE,
             .pipe = (int8_t)(insertion->kind == SPS_FENCE ? insertion->pipe : SPS_NONE),
             .kind = insertion->kind & 3U};
  if (insertion->kind != SPS_FENCE) {
    int32_t slot = to->machine.pools.items[insertion->pool].first_slot + insertion->id;
    splice_barrier(splicer, insertion->block,
                   (Barrier){.pool = insertion->pool, .slot = slot, .next_unmatched = SPS_NONE});
  }
}

static void splice_node(Splicer *splicer, sps_block block, sps_node node) {
  sps_program *to = splicer->to;
  splicer->moved[node] = to->nodes.count;
  to->labels.items[to->labels.count++] = node_label(splicer->from, node);
  to->nodes.items[to->nodes.count++] = splicer->from->nodes.items[node];
  if (splicer->from->nodes.items[node].barrier != SPS_NONE) {
    splice_barrier(splicer, block, *barrier_of(splicer->from, node));
  }
}

static void move_marks(const Splicer *splicer) {
  const Ranges *old = splicer->from->ranges;
  Ranges *part = splicer->to->ranges = COPY_ARRAY(splicer->arena, Ranges, old, 1);
  part->node_marks.count = old->node_marks.count ? splicer->to->nodes.count : 0;
  part->node_marks.items = ZERO_ARRAY(splicer->arena, uint8_t, part->node_marks.count);
  for (sps_node node = 0; node < old->node_marks.count; node++) {
    part->node_marks.items[splicer->moved[node]] = old->node_marks.items[node];
  }
  part->hidden_ids.count = old->hidden_ids.count ? splicer->to->nodes.count : 0;
  part->hidden_ids.items = ZERO_ARRAY(splicer->arena, HiddenIds, part->hidden_ids.count);
  for (sps_node node = 0; node < old->hidden_ids.count; node++) {
    part->hidden_ids.items[splicer->moved[node]] = old->hidden_ids.items[node];
  }
}

// Keeps only what bears on pipes: the parts that hold node numbers of their own are left out.
static sps_program *empty_copy(const sps_program *program, Arena *arena, int32_t more_nodes) {
  sps_program *copy = COPY_ARRAY(arena, sps_program, program, 1);
  copy->blocks.items = COPY_ARRAY(arena, Block, program->blocks.items, program->blocks.count);
  copy->nodes.items = NEW_ARRAY(arena, Node, program->nodes.count + more_nodes);
  copy->labels.items = NEW_ARRAY(arena, NodeLabel, program->nodes.count + more_nodes);
  copy->barriers.items = NEW_ARRAY(arena, Barrier, program->barriers.count + more_nodes);
  copy->nodes.count = copy->labels.count = copy->clients.count = copy->barriers.count =
      copy->edges.count = 0;
  copy->oracle = (sps_oracle){0};
  copy->oracle_alone = copy->result.valid = false;
  copy->pressure = NULL;
  copy->parties = NULL;
  return copy;
}

sps_program *with_insertions(const sps_program *program, const sps_insertion *insertions,
                             int32_t count) {
  Arena *arena = &program->context->scratch;
  Splicer splicer = {program, empty_copy(program, arena, count), arena,
                     NEW_ARRAY(arena, sps_node, program->nodes.count),
                     NONE_ARRAY(arena, int32_t, program->slots.count)};
  int32_t next = 0;
  for (sps_block block = 0; block < program->blocks.count; block++) {
    const Block *written = &program->blocks.items[block];
    splicer.to->blocks.items[block].first = splicer.to->nodes.count;
    for (sps_node node = written->first; node <= written->end; node++) {
      sps_node before = node == written->end ? SPS_NONE : node;
      while (next < count && insertions[next].block == block && insertions[next].before == before) {
        splice_insertion(&splicer, &insertions[next++]);
      }
      if (before != SPS_NONE) {
        splice_node(&splicer, block, node);
      }
    }
    splicer.to->blocks.items[block].end = splicer.to->nodes.count;
  }
  if (program->ranges) {
    move_marks(&splicer);
  }
  return splicer.to;
}
