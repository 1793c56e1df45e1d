// The ready list. It keeps what may be offered and asks the oracle; which node goes is up to a
// picker.
#include "sched/parking.h"
#include "sched/task.h"

enum { NOT_ON_OFFER = -1, PROGRESS_EVERY = 1 << 16 };

typedef struct Waiting {
  int32_t preds_left;
  uint32_t ready;
} Waiting;

typedef struct Pass {
  Task *task;
  const sps_picker *picker;
  const int32_t *gate;
  Waiting *waiting;
  int32_t on_offer;
  Parking parking; // made at the first refusal
  int32_t emitted;
  int32_t emitted_at_last_try;
} Pass;

// Every node of every schedule goes through here. Returns the resource that refused it, if any.
static inline int32_t emit(Task *task, Schedule *schedule, int32_t node, uint32_t ready,
                           sps_releases *releases) {
  int32_t refusal = oracle_query(&task->oracle, node);
  if (refusal == SPS_NONE) {
    oracle_commit(&task->oracle, node, releases);
    schedule->cycles[node] = clock_issue(&task->clock, &task->region.nodes[node], node, ready);
  }
  return refusal;
}

bool replay(Task *task, Schedule *schedule) {
  const sps_region *graph = &task->region.graph;
  clock_reset(&task->clock);
  oracle_reset(&task->oracle, schedule->lanes, schedule->lanes);
  for (int32_t at = 0; at < graph->count; at++) {
    int32_t node = schedule->order[at];
    if (emit(task, schedule, node, ready_cycle(graph, schedule->cycles, node), NULL) != SPS_NONE) {
      return false;
    }
  }
  schedule->length = task->clock.length;
  return true;
}

static inline void offer(Pass *pass, int32_t node) {
  pass->on_offer++;
  pass->picker->offer(pass->picker->state, node, pass->waiting[node].ready);
}

static inline void pred_gone(Pass *pass, int32_t node, uint32_t ready) {
  Waiting *waiting = &pass->waiting[node];
  waiting->ready = MAX(waiting->ready, ready);
  if (--waiting->preds_left == 0) {
    offer(pass, node);
  }
}

static void offer_woken(Pass *pass) {
  while (pass->parking.woken_count > 0) {
    int32_t node = pass->parking.woken[--pass->parking.woken_count];
    pass->waiting[node].preds_left = 0;
    offer(pass, node);
  }
}

static void begin_pass(Pass *pass) {
  const sps_region *graph = &pass->task->region.graph;
  pass->waiting = NEW_ARRAY(pass->task->region.arena, Waiting, graph->count);
  for (int32_t node = 0; node < graph->count; node++) {
    pass->waiting[node] = (Waiting){pred_count(graph, node), 0};
  }
  for (int32_t node = 0; pass->gate && node < graph->count; node++) {
    if (pass->gate[node] != SPS_NONE) {
      pass->waiting[pass->gate[node]].preds_left++;
    }
  }
  // A further part is never on offer: it goes right after the one before it.
  for (int32_t node = 0; pass->task->region.has_parts && node < graph->count; node++) {
    pass->waiting[node].preds_left += continues(&pass->task->region, node);
  }
  if (pass->picker->begin) {
    pass->picker->begin(pass->picker->state, graph);
  }
  for (int32_t node = 0; node < graph->count; node++) {
    if (pass->waiting[node].preds_left == 0) {
      offer(pass, node);
    }
  }
}

static inline int32_t take_pick(Pass *pass) {
  const Region *region = &pass->task->region;
  int32_t node = pass->picker->pick(pass->picker->state);
  if (!is_index(node, region->graph.count) || pass->waiting[node].preds_left != 0) {
    reject(region->program->context, &BAD_ARGUMENT, NOWHERE,
           "the picker took node %d, which is not on offer", node);
  }
  pass->waiting[node].preds_left = NOT_ON_OFFER;
  pass->on_offer--;
  return node;
}

static inline void after_emit(Pass *pass, int32_t node, uint32_t start) {
  const Region *region = &pass->task->region;
  if (pass->picker->emitted) {
    pass->picker->emitted(pass->picker->state, node, start);
  }
  FOR_LINKS(succ, succs_of(&region->graph, node)) {
    pred_gone(pass, succ->node, start + succ->delay);
  }
  if (pass->gate && pass->gate[node] != SPS_NONE) {
    pred_gone(pass, pass->gate[node], start);
  }
  if (pass->parking.nodes) {
    parking_note_emitted(&pass->parking, node);
  }
  if (pass->emitted % PROGRESS_EVERY == 0) {
    report_progress(region->program->context, "scheduling", (uint64_t)pass->emitted,
                    (uint64_t)region->graph.count);
  }
}

static bool has_offers(Pass *pass) {
  offer_woken(pass);
  if (pass->on_offer == 0 && pass->parking.nodes && pass->emitted_at_last_try != pass->emitted) {
    pass->emitted_at_last_try = pass->emitted;
    wake_any_allowed(&pass->parking);
    offer_woken(pass);
  }
  return pass->on_offer > 0;
}

bool run_pass(Task *task, const sps_picker *picker, const Plan *plan, Schedule *schedule) {
  Pass pass = {.task = task, .picker = picker, .gate = plan->gate};
  ArenaMark mark = arena_mark(task->region.arena);
  clock_reset(&task->clock);
  oracle_reset(&task->oracle, plan->lanes, schedule->lanes);
  begin_pass(&pass);
  for (int32_t part; (part = task->oracle.due_part) != SPS_NONE || has_offers(&pass);) {
    int32_t node = part == SPS_NONE ? take_pick(&pass) : part;
    int32_t refusal = emit(task, schedule, node, pass.waiting[node].ready,
                           pass.parking.nodes ? &pass.parking.releases : NULL);
    if (refusal == SPS_NONE) {
      schedule->order[pass.emitted++] = node;
      after_emit(&pass, node, schedule->cycles[node]);
    } else if (part != SPS_NONE) {
      break;
    } else {
      if (!pass.parking.nodes) {
        pass.parking = parking_create(&task->oracle);
      }
      park(&pass.parking, node, refusal);
    }
  }
  arena_release(task->region.arena, mark);
  schedule->length = task->clock.length;
  if (pass.emitted < task->region.graph.count) {
    schedule->order[pass.emitted] = SPS_NONE; // tells a report how far the pass came
  }
  return pass.emitted == task->region.graph.count;
}

Fate *find_fates(const Region *region, const Schedule *failed) {
  Fate *fates = ZERO_ARRAY(region->arena, Fate, region->graph.count);
  int32_t last = SPS_NONE;
  for (int32_t at = 0; at < region->graph.count && failed->order[at] != SPS_NONE; at++) {
    fates[last = failed->order[at]] = GONE;
  }
  if (continues(region, last + 1)) {
    fates[last + 1] = REFUSED;
    return fates;
  }
  for (int32_t node = 0; node < region->graph.count; node++) {
    bool ready = fates[node] != GONE;
    FOR_LINKS(pred, preds_of(&region->graph, node)) {
      ready &= fates[pred->node] == GONE;
    }
    fates[node] = ready ? REFUSED : fates[node];
  }
  return fates;
}
