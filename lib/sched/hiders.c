// A legal order, or the proof that there is none, for a block whose nodes hide ids.
//
// The search knows only pairs. So each hider is given a pair of its own round it on each lane that
// it hides, and the legal orders of that expanded block are, without those, just the block's own.
#include "sched/task.h"
#include "support/bisect.h"

enum { MOST_HIDERS_TRIED = 16 };

static bool leads_to(const Region *region, int32_t from, int32_t to) {
  ArenaMark mark = arena_mark(region->arena);
  bool *is_reached = ZERO_ARRAY(region->arena, bool, region->graph.count);
  is_reached[from] = true;
  for (int32_t node = from; node < to; node++) {
    FOR_LINKS(succ, succs_of(&region->graph, node)) {
      is_reached[succ->node] |= is_reached[node];
    }
  }
  bool leads = is_reached[to];
  arena_release(region->arena, mark);
  return leads;
}

// Whether every order has the pair on its lane as `hider` goes.
static bool always_spans(const Task *task, const Pair *pair, int32_t hider) {
  return (pair->lane != SPS_NONE || task->pairs.groups[pair->group].lane_count == 1) &&
         (pair->signal == SPS_NONE || leads_to(&task->region, pair->signal, hider)) &&
         (pair->wait == SPS_NONE || leads_to(&task->region, hider, pair->wait));
}

// A short proof for a block of any size, from the state in which a pass has just failed.
static bool report_trapped_hider(Task *task) {
  const Region *region = &task->region;
  for (int32_t node = 0, tries = 0; node < region->graph.count && tries < MOST_HIDERS_TRIED;
       node++) {
    int32_t lane = held_hidden_lane(&task->oracle, node);
    const Pair *holder = lane == SPS_NONE ? NULL : &task->pairs.items[task->oracle.holder[lane]];
    if (!holder || node < holder->signal || (holder->wait != SPS_NONE && node > holder->wait)) {
      continue;
    }
    tries++;
    if (always_spans(task, holder, node)) {
      sps_node first = region->graph.first;
      report_blocked(task, true);
      sps_diagnostic *note =
          report_note(region->program->context, node_place(region->program, first + node),
                      "%s hides %s, which the pair of %s holds across it in every order",
                      node_title(region->program, first + node),
                      slot_title(region->program, task->pairs.slot_of_lane[lane]),
                      node_title(region->program, first + first_node(holder)));
      note->name = "proof";
      attach_nodes(note, region->program, first + node, first + first_node(holder));
      return true;
    }
  }
  return false;
}

typedef struct Expansion {
  const Task *task;
  sps_region graph;
  Pairs pairs;
  Node *nodes;
  uint32_t *pred_start;
  sps_link *preds;
  uint32_t link_count;
  int32_t *origin;        // by new node: the old one, or SPS_NONE
  int32_t *last_of_node;  // by old node: the last new one that stands for it
  int32_t *new_pair;      // by old pair
  int32_t *hider_of_lane; // the latest
} Expansion;

// Appends one of the new nodes that stand for `old`. The first of them has its predecessors, and
// the others follow in a chain. `pair` is SPS_NONE for an operation.
static int32_t append_node(Expansion *made, int32_t old, int32_t pair, sps_kind kind) {
  int32_t node = made->graph.count++;
  if (made->last_of_node[old] == SPS_NONE) {
    FOR_LINKS(pred, preds_of(&made->task->region.graph, old)) {
      made->preds[made->link_count++] = (sps_link){made->last_of_node[pred->node], 0};
    }
  } else {
    made->preds[made->link_count++] = (sps_link){node - 1, 0};
  }
  made->pred_start[node + 1] = made->link_count;
  made->last_of_node[old] = node;
  made->nodes[node] = (Node){.kind = kind & 3U, .barrier = pair == SPS_NONE ? SPS_NONE : node};
  made->pairs.pair_of_barrier[node] = pair;
  if (pair != SPS_NONE) {
    *(kind == SPS_SIGNAL ? &made->pairs.items[pair].signal : &made->pairs.items[pair].wait) = node;
  }
  return node;
}

static int32_t append_pair(Expansion *made, int32_t group, int32_t lane) {
  made->pairs.items[made->pairs.count] = (Pair){SPS_NONE, SPS_NONE, group, lane};
  return made->pairs.count++;
}

static void append_barrier(Expansion *made, int32_t old) {
  int32_t pair = pair_of(&made->task->pairs, old);
  const Pair *ends = &made->task->pairs.items[pair];
  if (first_node(ends) == old) {
    made->new_pair[pair] = append_pair(made, ends->group, ends->lane);
  }
  sps_kind kind = ends->signal == old ? SPS_SIGNAL : SPS_WAIT;
  made->origin[append_node(made, old, made->new_pair[pair], kind)] = old;
}

static void append_operation(Expansion *made, int32_t old) {
  int32_t first_pair = made->pairs.count;
  Lanes hidden = lanes_hidden_by(&made->task->pairs, old);
  for (const int32_t *lane = hidden.begin; lane != hidden.end; lane++) {
    if (made->hider_of_lane[*lane] != old) {
      made->hider_of_lane[*lane] = old;
      int32_t group = FIRST_AT_LEAST(Group, first_lane, made->pairs.groups, made->pairs.group_count,
                                     *lane + 1) -
                      1;
      made->pairs.groups[group].mixed |= made->pairs.groups[group].pool != SPS_NONE;
      append_node(made, old, append_pair(made, group, *lane), SPS_SIGNAL);
    }
  }
  made->origin[append_node(made, old, SPS_NONE, SPS_OPERATION)] = old;
  for (int32_t pair = first_pair; pair < made->pairs.count; pair++) {
    append_node(made, old, pair, SPS_WAIT);
  }
}

static Expansion expand(const Task *task) {
  Arena *arena = task->region.arena;
  const sps_region *graph = &task->region.graph;
  const Pairs *pairs = &task->pairs;
  int64_t hidden = pairs->first_hidden[graph->count];
  int64_t most_nodes = graph->count + (2 * hidden);
  Expansion made = {.task = task,
                    .pairs = {.items = NEW_ARRAY(arena, Pair, pairs->count + hidden),
                              .groups = COPY_ARRAY(arena, Group, pairs->groups, pairs->group_count),
                              .group_count = pairs->group_count,
                              .lane_count = pairs->lane_count,
                              .pair_of_barrier = NEW_ARRAY(arena, int32_t, most_nodes)},
                    .nodes = NEW_ARRAY(arena, Node, most_nodes),
                    .pred_start = ZERO_ARRAY(arena, uint32_t, most_nodes + 1),
                    .preds =
                        NEW_ARRAY(arena, sps_link, graph->pred_start[graph->count] + (2 * hidden)),
                    .origin = NONE_ARRAY(arena, int32_t, most_nodes),
                    .last_of_node = NONE_ARRAY(arena, int32_t, graph->count),
                    .new_pair = NEW_ARRAY(arena, int32_t, pairs->count),
                    .hider_of_lane = NONE_ARRAY(arena, int32_t, pairs->lane_count)};
  for (int32_t node = 0; node < graph->count; node++) {
    (pair_of(pairs, node) == SPS_NONE ? append_operation : append_barrier)(&made, node);
  }
  made.pairs.nodes = made.nodes;
  made.graph.pred_start = made.pred_start;
  made.graph.preds = made.preds;
  derive_successors(arena, &made.graph);
  return made;
}

// Leaves an order and its lanes in `found`, with other nodes perhaps between an operation's parts.
static sps_status search_expanded(const Task *task, Schedule *found) {
  Expansion made = expand(task);
  Task expanded = {.region = {.graph = made.graph,
                              .nodes = made.nodes,
                              .program = task->region.program,
                              .arena = task->region.arena},
                   .pairs = made.pairs,
                   .options = task->options};
  Schedule witness = schedule_create(&expanded);
  sps_status status = search_for_witness(&expanded, &witness).status;
  if (status != SPS_OK) {
    return status;
  }
  for (int32_t at = 0, count = 0; at < made.graph.count; at++) {
    if (made.origin[witness.order[at]] != SPS_NONE) {
      found->order[count++] = made.origin[witness.order[at]];
    }
  }
  for (int32_t pair = 0; pair < task->pairs.count; pair++) {
    found->lanes[pair] = witness.lanes[made.new_pair[pair]];
  }
  return SPS_OK;
}

sps_status search_round_hiders(Task *task, Schedule *found) {
  const Region *region = &task->region;
  if (report_trapped_hider(task)) {
    return SPS_ILLEGAL;
  }
  ArenaMark mark = arena_mark(region->arena);
  Schedule guide = schedule_create(task);
  sps_status status = search_expanded(task, &guide);
  if (status == SPS_OK) { // only a client's oracle can refuse it
    sps_picker picker = order_picker(task, guide.order);
    status = run_pass(task, &picker, &(Plan){guide.lanes, NULL}, found) ? SPS_OK : SPS_UNDECIDED;
  }
  arena_release(region->arena, mark);
  if (status == SPS_ILLEGAL) {
    report_blocked(task, true);
    report_note(region->program->context, block_place(region->program, region->graph.block),
                "a complete search found no order and no choice of ids in which each hidden id is "
                "closed at its node")
        ->name = "proof";
  }
  return status;
}
