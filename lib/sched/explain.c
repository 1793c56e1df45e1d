// Why each node goes where it does. The reasons are read off the finished order, beside what the
// critical-path rule would have taken, so they hold whichever pass or search produced it.
#include "sched/task.h"

// So that a pick takes constant time however many nodes a client's oracle holds back.
enum { MOST_RIVALS_ASKED = 8 };

typedef struct Explainer {
  Region region;
  const sps_program *program;
  Clock clock;
  bool as_written;
  int32_t *order;
  int32_t *gate;
  int32_t *gated_by;     // by signal: the wait that frees its id
  int32_t *last_on_slot; // shared by the blocks; holds program nodes
  uint32_t *tail;
  uint32_t *height;
  uint32_t *cycles;
  int32_t *preds_left; // SPS_NONE once gone
  Heap ready;
  Heap blocked;
  int32_t blocked_count;
  const int32_t *slots;
  const sps_oracle *client; // NULL if there is none, or once the order has broken its rule
} Explainer;

static int32_t slot_of(const Explainer *explainer, int32_t node) {
  int32_t barrier = explainer->region.nodes[node].barrier;
  if (barrier == SPS_NONE || explainer->program->oracle_alone) {
    return SPS_NONE;
  }
  return explainer->slots ? explainer->slots[barrier]
                          : explainer->program->barriers.items[barrier].slot;
}

static void find_gates(Explainer *explainer) {
  const sps_region *graph = &explainer->region.graph;
  for (int32_t at = 0; at < graph->count; at++) {
    int32_t node = explainer->order[at];
    int32_t slot = slot_of(explainer, node);
    if (slot == SPS_NONE) {
      continue;
    }
    int32_t before = explainer->last_on_slot[slot] - graph->first;
    if (before >= 0 && explainer->region.nodes[before].kind == SPS_WAIT &&
        explainer->region.nodes[node].kind == SPS_SIGNAL) {
      explainer->gate[before] = node;
      explainer->gated_by[node] = before;
    }
    explainer->last_on_slot[slot] = graph->first + node;
  }
}

static bool is_gone(const Explainer *explainer, int32_t node) {
  return explainer->preds_left[node] == SPS_NONE;
}

static bool is_gated(const Explainer *explainer, int32_t node) {
  return explainer->gated_by[node] != SPS_NONE && !is_gone(explainer, explainer->gated_by[node]);
}

static void make_ready(Explainer *explainer, int32_t node) {
  bool gated = is_gated(explainer, node);
  explainer->blocked_count += gated;
  heap_push(gated ? &explainer->blocked : &explainer->ready,
            heap_key(~explainer->height[node], node));
}

static void mark_gone(Explainer *explainer, int32_t node) {
  explainer->preds_left[node] = SPS_NONE;
  int32_t freed = explainer->gate[node];
  if (freed != SPS_NONE && explainer->preds_left[freed] == 0) {
    explainer->blocked_count--;
    make_ready(explainer, freed);
  }
  FOR_LINKS(succ, succs_of(&explainer->region.graph, node)) {
    if (--explainer->preds_left[succ->node] == 0) {
      make_ready(explainer, succ->node);
    }
  }
}

static bool client_allows(const Explainer *explainer, int32_t node) {
  const sps_oracle *client = explainer->client;
  int32_t resource = SPS_NONE;
  return !client ||
         client->query(client->state, explainer->region.graph.first + node, &resource) == 1;
}

static void count_refusal(const Explainer *explainer, int32_t node, sps_pick *pick) {
  const sps_oracle *client = explainer->client;
  if (pick->blocked_count++ == 0) {
    pick->blocked = explainer->region.graph.first + node;
    if (client->explain) {
      client->explain(client->state, pick->blocked, &pick->holder);
    }
    pick->holder =
        is_index(pick->holder, explainer->program->nodes.count) ? pick->holder : SPS_NONE;
  }
}

static int32_t find_rival(Explainer *explainer, int32_t node, sps_pick *pick) {
  Heap *ready = &explainer->ready;
  uint64_t refused[MOST_RIVALS_ASKED];
  int32_t refused_count = 0;
  int32_t rival = SPS_NONE;
  while (ready->count && rival == SPS_NONE && refused_count < MOST_RIVALS_ASKED) {
    int32_t other = key_item(ready->keys[0]);
    if (other == node || is_gone(explainer, other)) {
      heap_pop(ready);
    } else if (client_allows(explainer, other)) {
      rival = other;
    } else {
      count_refusal(explainer, other, pick);
      refused[refused_count++] = heap_pop(ready);
    }
  }
  while (refused_count > 0) {
    heap_push(ready, refused[--refused_count]);
  }
  return rival;
}

static void find_blocked(Explainer *explainer, sps_pick *pick) {
  Heap *blocked = &explainer->blocked;
  sps_node first = explainer->region.graph.first;
  while (blocked->count && !is_gated(explainer, key_item(blocked->keys[0]))) {
    heap_pop(blocked);
  }
  pick->blocked_count = explainer->blocked_count;
  pick->blocked = pick->holder = SPS_NONE;
  if (blocked->count) {
    int32_t signal = key_item(blocked->keys[0]);
    pick->blocked = first + signal;
    pick->holder = barrier_of(explainer->program, first + explainer->gated_by[signal])->partner;
  }
}

static uint32_t unit_free_at(const Explainer *explainer, int32_t node) {
  sps_unit unit = explainer->region.nodes[node].unit;
  return unit == SPS_NONE ? 0 : explainer->clock.units[unit].free_at;
}

static uint32_t earliest_start(const Explainer *explainer, int32_t node) {
  uint32_t ready = ready_cycle(&explainer->region.graph, explainer->cycles, node);
  return MAX(MAX(ready, explainer->clock.now), unit_free_at(explainer, node));
}

static void find_stall(const Explainer *explainer, int32_t node, sps_pick *pick) {
  const sps_region *graph = &explainer->region.graph;
  pick->stall_cycles = pick->cycle - explainer->clock.now;
  pick->stalled_by = SPS_NONE;
  if (pick->stall_cycles == 0) {
    return;
  }
  FOR_LINKS(pred, preds_of(graph, node)) {
    if (explainer->cycles[pred->node] + pred->delay == pick->cycle) {
      pick->stall = SPS_STALL_RESULT;
      pick->stalled_by = graph->first + pred->node;
      return;
    }
  }
  pick->stall = SPS_STALL_UNIT;
  pick->stalled_by =
      graph->first +
      key_item(explainer->clock.units[explainer->region.nodes[node].unit].busy.keys[0]);
}

static sps_reason find_reason(const Explainer *explainer, int32_t node, int32_t rival,
                              uint32_t cycle) {
  if (explainer->as_written || rival == SPS_NONE) {
    return explainer->as_written ? SPS_AS_WRITTEN : SPS_ONLY_READY;
  }
  uint32_t rival_start = earliest_start(explainer, rival);
  const uint32_t *height = explainer->height;
  if (height[node] > height[rival]) {
    bool inherited = explainer->tail[node] <= height[rival];
    return inherited ? SPS_FREES_ID : SPS_CRITICAL_PATH;
  }
  if (rival_start > cycle) {
    return SPS_STARTS_SOONER;
  }
  bool tied = height[node] == height[rival] && rival_start == cycle;
  return tied && node < rival ? SPS_WRITTEN_FIRST : SPS_WHOLE_BLOCK;
}

static sps_pick explain_pick(Explainer *explainer, int32_t node) {
  const Region *region = &explainer->region;
  sps_pick pick = {.node = region->graph.first + node, .cycle = earliest_start(explainer, node)};
  find_blocked(explainer, &pick);
  int32_t rival = continues(region, node) ? SPS_NONE : find_rival(explainer, node, &pick);
  pick.rival = rival == SPS_NONE ? SPS_NONE : region->graph.first + rival;
  pick.reason = find_reason(explainer, node, rival, pick.cycle);
  find_stall(explainer, node, &pick);
  explainer->client = client_allows(explainer, node) ? explainer->client : NULL;
  if (explainer->client) {
    explainer->client->commit(explainer->client->state, pick.node, NULL);
  }
  explainer->cycles[node] = clock_issue(&explainer->clock, &region->nodes[node], node, pick.cycle);
  mark_gone(explainer, node);
  return pick;
}

static void begin_block(Explainer *explainer, const sps_node *order) {
  const sps_region *graph = &explainer->region.graph;
  Arena *arena = explainer->region.arena;
  explainer->order = NEW_ARRAY(arena, int32_t, graph->count);
  explainer->gate = NONE_ARRAY(arena, int32_t, graph->count);
  explainer->gated_by = NONE_ARRAY(arena, int32_t, graph->count);
  explainer->tail = NEW_ARRAY(arena, uint32_t, graph->count);
  explainer->height = NEW_ARRAY(arena, uint32_t, graph->count);
  explainer->cycles = NEW_ARRAY(arena, uint32_t, graph->count);
  explainer->preds_left = NEW_ARRAY(arena, int32_t, graph->count);
  explainer->ready = heap_create(arena, graph->count);
  explainer->blocked = heap_create(arena, graph->count);
  explainer->as_written = true;
  for (int32_t at = 0; at < graph->count; at++) {
    explainer->order[at] = order ? order[graph->first + at] - graph->first : at;
    explainer->as_written &= explainer->order[at] == at;
    explainer->preds_left[at] = pred_count(graph, at);
  }
  find_gates(explainer);
  find_heights(&explainer->region, NULL, NULL, explainer->tail);
  find_heights(&explainer->region, explainer->gate, explainer->order, explainer->height);
  clock_reset(&explainer->clock);
  explainer->client = explainer->program->oracle.query ? &explainer->program->oracle : NULL;
  if (explainer->client) {
    explainer->client->reset(explainer->client->state, graph->block);
  }
  for (int32_t node = 0; node < graph->count; node++) {
    if (explainer->preds_left[node] == 0) {
      make_ready(explainer, node);
    }
  }
}

typedef struct Request {
  const sps_program *program;
  bool scheduled;
  sps_pick_visitor visit;
  void *user;
} Request;

static sps_status explain_program(void *argument) {
  const Request *request = argument;
  const sps_program *program = request->program;
  Arena *scratch = &program->context->scratch;
  Freezer freezer = freezer_create(program);
  Explainer explainer = {.program = program,
                         .clock = clock_create(program),
                         .last_on_slot = NONE_ARRAY(scratch, int32_t, program->slots.count),
                         .slots = request->scheduled ? program->result.slots.items : NULL};
  for (sps_block block = 0; block < program->blocks.count; block++) {
    ArenaMark mark = arena_mark(scratch);
    explainer.region = freeze_block(&freezer, block);
    begin_block(&explainer, request->scheduled ? program->result.order.items : NULL);
    for (int32_t at = 0; at < explainer.region.graph.count; at++) {
      sps_pick pick = explain_pick(&explainer, explainer.order[at]);
      request->visit(request->user, &pick);
    }
    arena_release(scratch, mark);
  }
  return SPS_OK;
}

sps_status sps_explain(const sps_program *program, sps_which_order which, sps_pick_visitor visit,
                       void *user) {
  bool scheduled = which == SPS_SCHEDULED_ORDER;
  if (!visit || (uint32_t)which > SPS_SCHEDULED_ORDER) {
    return refuse(program->context, &BAD_ARGUMENT, NOWHERE, "there is no %s",
                  visit ? "such order" : "visitor");
  }
  if (scheduled && !program->result.valid) {
    return refuse(program->context, &BAD_ARGUMENT, NOWHERE, "there is no schedule to explain");
  }
  return protect(program->context, explain_program, &(Request){program, scheduled, visit, user});
}
