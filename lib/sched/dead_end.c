// A client's oracle, or a node that hides an id, can lead a pass into a dead end that the plan
// knows nothing of. The ways out of it: find a legal order, if the written one is not, by a search
// that knows of hidden ids, by rushing what was refused, or by trying every order; then keep the
// barriers in that order; or keep everything so.
#include "sched/task.h"
#include "support/random.h"
#include "support/sort.h"

enum { DEFAULT_STEPS = 5 * 1000 * 1000 };

// Only signals, waits, nodes that hide ids, and what the oracle refused in the pass that failed,
// are held in the order of `best`.
static Plan legal_barrier_plan(Task *task, const Schedule *failed) {
  const Region *region = &task->region;
  const Fate *fates = find_fates(region, failed);
  int32_t *gate = NONE_ARRAY(region->arena, int32_t, region->graph.count);
  for (int32_t at = 0, last = SPS_NONE; at < region->graph.count; at++) {
    int32_t node = task->best.order[at];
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

static void retry_in_legal_barrier_order(Task *task, Schedule *attempt) {
  Region *region = &task->region;
  Plan plan = legal_barrier_plan(task, attempt);
  const uint32_t *planned_height = region->graph.height;
  uint32_t *height = NEW_ARRAY(region->arena, uint32_t, region->graph.count);
  find_heights(region, plan.gate, task->best.order, height);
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

static sps_status search_for_any_order(Task *task, Schedule *attempt) {
  sps_picker picker = order_picker(task, NULL);
  sps_status status = run_pass(task, &picker, &task->plan, attempt) ? SPS_OK : SPS_UNDECIDED;
  if (status == SPS_UNDECIDED && task->pairs.first_hidden) {
    status = search_round_hiders(task, attempt);
  }
  if (status != SPS_UNDECIDED) {
    return status;
  }
  status = rush_refused_nodes(task, attempt) ? SPS_OK : try_every_order(task, attempt);
  if (status == SPS_OK) {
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
    Schedule found = schedule_create(task);
    sps_status status = search_for_any_order(task, &found);
    if (status != SPS_OK) {
      return status;
    }
    adopt(task, &found);
  }
  retry_in_legal_barrier_order(task, failed);
  return SPS_OK;
}
