// A client's oracle, or a node that hides an id, can lead a pass into a dead end that the plan
// knows nothing of. The ways out, in turn: keep the barriers in written order; keep everything so;
// rush what was refused; try every order.
#include "sched/task.h"
#include "support/random.h"
#include "support/sort.h"

enum { DEFAULT_STEPS = 5 * 1000 * 1000, MOST_HIDERS_TRIED = 16 };

// Only signals, waits, nodes that hide ids, and what the oracle refused in the pass that failed,
// are held in order.
static Plan written_barrier_plan(Task *task, const Schedule *failed) {
  const Region *region = &task->region;
  const Fate *fates = find_fates(region, failed);
  int32_t *gate = NONE_ARRAY(region->arena, int32_t, region->graph.count);
  for (int32_t node = 0, last = SPS_NONE; node < region->graph.count; node++) {
    Lanes hidden = lanes_hidden_by(&task->pairs, node);
    bool is_refused =
        fates[node] == REFUSED || (continues(region, node + 1) && fates[node + 1] == REFUSED);
    if (is_refused || region->nodes[node].barrier != SPS_NONE || hidden.begin != hidden.end) {
      if (last != SPS_NONE) {
        gate[last] = node;
      }
      last = node;
    }
  }
  return (Plan){task->best.lanes, gate};
}

static void retry_in_written_barrier_order(Task *task, Schedule *attempt) {
  Region *region = &task->region;
  Plan plan = written_barrier_plan(task, attempt);
  const uint32_t *planned_height = region->graph.height;
  uint32_t *height = NEW_ARRAY(region->arena, uint32_t, region->graph.count);
  find_heights(region, plan.gate, NULL, height);
  region->graph.height = height;
  sps_picker picker = task->options->picker ? *task->options->picker : critical_path_picker(task);
  if (run_pass(task, &picker, &plan, attempt) &&
      (task->options->picker || attempt->length < task->best.length)) {
    adopt(task, attempt);
  }
  region->graph.height = planned_height;
}

static int64_t step_budget(const Task *task) {
  return search_steps_or(task, DEFAULT_STEPS + (int64_t)task->region.graph.count);
}

// Of the refused nodes, one at random, with its ancestors.
static bool *choose_rushed(const Region *region, const Fate *fates, Random *random) {
  bool *rushed = ZERO_ARRAY(region->arena, bool, region->graph.count);
  int32_t chosen = 0;
  for (int32_t node = 0, seen = 0; node < region->graph.count; node++) {
    chosen = fates[node] == REFUSED && random_below(random, ++seen) == 0 ? node : chosen;
  }
  rushed[chosen] = true;
  for (int32_t node = chosen; node >= 0; node--) {
    FOR_LINKS(pred, preds_of(&region->graph, node)) {
      rushed[pred->node] |= rushed[node];
    }
  }
  return rushed;
}

// Keeps a random part of the failed order, more likely a long one; then comes a refused node, with
// its ancestors, and then the rest as before.
static void rush_a_refused_node(const Region *region, const Schedule *failed, Random *random,
                                int32_t *wishes) {
  const Fate *fates = find_fates(region, failed);
  const bool *rushed = choose_rushed(region, fates, random);
  int32_t *before = COPY_ARRAY(region->arena, int32_t, failed->order, region->graph.count);
  int32_t gone = 0;
  while (before[gone] != SPS_NONE) {
    gone++;
  }
  for (int32_t at = 0, count = gone; at < region->graph.count; at++) {
    if (fates[wishes[at]] != GONE) {
      before[count++] = wishes[at];
    }
  }
  int32_t reach = MAX(gone >> random_below(random, 32 - __builtin_clz((uint32_t)gone + 1)), 1);
  int32_t kept = MAX(gone - 1 - random_below(random, reach), 0);
  memcpy(wishes, before, (size_t)kept * sizeof(int32_t));
  for (int32_t early = 1, count = kept; early >= 0; early--) {
    for (int32_t at = kept; at < region->graph.count; at++) {
      if (rushed[before[at]] == early) {
        wishes[count++] = before[at];
      }
    }
  }
}

// Starts by holding refused nodes back from the written order.
static bool rush_refused_nodes(Task *task, Schedule *attempt) {
  const Region *region = &task->region;
  int64_t count = region->graph.count;
  int32_t *wishes = NEW_ARRAY(region->arena, int32_t, count);
  count_up(wishes, region->graph.count);
  Random random = {0};
  bool finished = false;
  for (int64_t rounds = 1 + MIN(step_budget(task) / count, count * count); !finished && rounds > 0;
       rounds--) {
    ArenaMark mark = arena_mark(region->arena);
    sps_picker picker = order_picker(task, wishes);
    finished = run_pass(task, &picker, &(Plan){NULL, NULL}, attempt);
    if (!finished) {
      rush_a_refused_node(region, attempt, &random, wishes);
    }
    arena_release(region->arena, mark);
  }
  return finished;
}

typedef struct Exhaustive {
  Task *task;
  Schedule *schedule;
  int32_t *preds_left; // SPS_NONE once placed
  int32_t depth;
  int64_t steps;
} Exhaustive;

static void set_placed(Exhaustive *search, int32_t node, bool placed) {
  search->preds_left[node] = placed ? SPS_NONE : 0;
  FOR_LINKS(succ, succs_of(&search->task->region.graph, node)) {
    search->preds_left[succ->node] += placed ? -1 : 1;
  }
}

// An oracle cannot undo, so going back means starting again.
static int32_t take_back(Exhaustive *search) {
  Oracle *oracle = &search->task->oracle;
  int32_t node = search->schedule->order[--search->depth];
  set_placed(search, node, false);
  oracle_reset(oracle, NULL, search->schedule->lanes);
  for (int32_t at = 0; at < search->depth; at++) {
    oracle_commit(oracle, search->schedule->order[at], NULL);
  }
  search->steps -= search->depth;
  return node;
}

static sps_status try_every_order(Task *task, Schedule *schedule) {
  const sps_region *graph = &task->region.graph;
  Exhaustive search = {task, schedule, NEW_ARRAY(task->region.arena, int32_t, graph->count), 0,
                       step_budget(task)};
  for (int32_t node = 0; node < graph->count; node++) {
    search.preds_left[node] = pred_count(graph, node);
  }
  oracle_reset(&task->oracle, NULL, schedule->lanes);
  for (int32_t node = 0; search.depth < graph->count; node++) {
    if (search.steps-- < 0) {
      return SPS_UNDECIDED;
    }
    if (node == graph->count) {
      if (search.depth == 0) {
        return SPS_ILLEGAL;
      }
      node = take_back(&search);
    } else if (search.preds_left[node] == 0 && oracle_query(&task->oracle, node) == SPS_NONE) {
      oracle_commit(&task->oracle, node, NULL);
      set_placed(&search, node, true);
      schedule->order[search.depth++] = node;
      node = -1;
    }
  }
  return replay(task, schedule) ? SPS_OK : SPS_UNDECIDED;
}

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

static sps_status search_for_any_order(Task *task, Schedule *attempt) {
  sps_picker picker = order_picker(task, NULL);
  bool finished = run_pass(task, &picker, &task->plan, attempt);
  if (!finished && report_trapped_hider(task)) {
    return SPS_ILLEGAL;
  }
  sps_status status =
      finished || rush_refused_nodes(task, attempt) ? SPS_OK : try_every_order(task, attempt);
  if (status == SPS_OK) {
    adopt(task, attempt);
    return SPS_OK;
  }
  // The built-in oracle's own choice of a lane is not searched, so then a failure proves nothing.
  bool proved = status == SPS_ILLEGAL && !has_mixed_group(&task->pairs);
  report_blocked(task, proved);
  if (proved) {
    const sps_program *program = task->region.program;
    report_note(program->context, block_place(program, task->region.graph.block),
                "every order of its %d nodes was tried, and the oracle refuses each",
                task->region.graph.count)
        ->name = "proof";
  }
  return proved ? SPS_ILLEGAL : SPS_UNDECIDED;
}

sps_status escape_dead_end(Task *task, Schedule *failed) {
  if (!task->written_is_legal) {
    return search_for_any_order(task, failed);
  }
  retry_in_written_barrier_order(task, failed);
  return SPS_OK;
}
