// Keeping a block within its register limits, and the public measures of pressure.
#include "sched/pressure_picker.h"

typedef struct Contest {
  Task *task;
  Values values;
  int64_t written_excess;
  int64_t best_excess;
  uint64_t best_cost;
  Schedule attempt;
} Contest;

// The written order if it fits, else the nearest to fitting after some sweeps.
static Guide choose_guide(const Region *region, const Values *values) {
  static const SweepKind sweeps[] = {SWEEP_DOWN, SWEEP_UP, SWEEP_GREEDY, SWEEP_DOWN};
  int32_t *written = NEW_ARRAY(region->arena, int32_t, values->node_count);
  for (int32_t node = 0; node < values->node_count; node++) {
    written[node] = node;
  }
  Guide best = {written, measure_pressure(region->arena, values, NULL)};
  Guide last = best;
  for (size_t index = 0; index < COUNT_OF(sweeps) && excess_of(values, &best.peaks) > 0; index++) {
    last = lower_pressure(region, values, &last, sweeps[index]);
    best = excess_of(values, &last.peaks) < excess_of(values, &best.peaks) ? last : best;
  }
  return best;
}

static int64_t excess_in(const Contest *contest, const int32_t *order) {
  Load peaks = measure_pressure(contest->task->region.arena, &contest->values, order);
  return excess_of(&contest->values, &peaks);
}

static uint64_t cost_of(const Task *task, const Schedule *schedule) {
  uint64_t cost = schedule->length;
  bool has_run[SPS_MAX_UNITS + 1] = {0};
  sps_unit running = SPS_NONE;
  for (int32_t place = 0; place < task->region.graph.count; place++) {
    sps_unit unit = task->region.nodes[schedule->order[place]].unit;
    if (unit != running && has_run[unit + 1]) {
      cost += run_cost_of(task->region.program->pressure, unit);
    }
    has_run[unit + 1] = true;
    running = unit;
  }
  return cost;
}

// Only fewer registers are worth a block that is longer than written. A tie goes to the newcomer.
static void enter(Contest *contest, int64_t excess) {
  Task *task = contest->task;
  uint64_t cost = cost_of(task, &contest->attempt);
  if (task->written_is_legal && excess >= contest->written_excess &&
      contest->attempt.length > task->written_length) {
    return;
  }
  if (excess < contest->best_excess ||
      (excess == contest->best_excess && cost <= contest->best_cost)) {
    contest->best_excess = excess;
    contest->best_cost = cost;
    adopt(task, &contest->attempt);
  }
}

static void follow_guide(Contest *contest, const Guide *guide, const Plan *plan) {
  static const Policy policies[] = {{false, 64}, {false, INT32_MAX}, {true, INT32_MAX}};
  Task *task = contest->task;
  size_t count = task->options->effort == SPS_FAST ? 1 : COUNT_OF(policies);
  for (size_t index = 0; index < count; index++) {
    ArenaMark mark = arena_mark(task->region.arena);
    sps_picker picker = pressure_picker(task, &contest->values, guide, policies[index]);
    if (run_pass(task, &picker, plan, &contest->attempt)) {
      enter(contest, excess_in(contest, contest->attempt.order));
    }
    arena_release(task->region.arena, mark);
  }
}

static bool keeps_to_plan(const Task *task, const int32_t *order) {
  if (!task->plan.gate) {
    return true;
  }
  bool *is_gone = ZERO_ARRAY(task->region.arena, bool, task->region.graph.count);
  for (int32_t place = 0; place < task->region.graph.count; place++) {
    int32_t gated = task->plan.gate[order[place]];
    if (gated != SPS_NONE && is_gone[gated]) {
      return false;
    }
    is_gone[order[place]] = true;
  }
  return true;
}

// Bends a guide as little as the plan for the barriers, and the oracle's further rules, require.
static bool make_legal(Contest *contest, Guide *guide) {
  Task *task = contest->task;
  if (keeps_to_plan(task, guide->order) && !task->oracle.has_further_rules) {
    return true;
  }
  sps_picker picker = order_picker(task, guide->order);
  if (!run_pass(task, &picker, &task->plan, &contest->attempt)) {
    return false;
  }
  guide->order =
      COPY_ARRAY(task->region.arena, int32_t, contest->attempt.order, task->region.graph.count);
  guide->peaks = measure_pressure(task->region.arena, &contest->values, guide->order);
  enter(contest, excess_of(&contest->values, &guide->peaks));
  return true;
}

// The plan was made for speed, and its order of pairs may need more registers than the written one.
static void keep_barriers_as_written(Contest *contest) {
  Task *task = contest->task;
  Arena *arena = task->region.arena;
  int32_t *order = NEW_ARRAY(arena, int32_t, task->region.graph.count);
  int32_t *gate = NONE_ARRAY(arena, int32_t, task->region.graph.count);
  for (int32_t node = task->region.graph.count - 1, next = SPS_NONE; node >= 0; node--) {
    order[node] = node;
    if (task->region.nodes[node].barrier != SPS_NONE) {
      gate[node] = next;
      next = node;
    }
  }
  int32_t *lanes = NEW_ARRAY(arena, int32_t, task->pairs.count);
  lanes_as_written(task, lanes);
  follow_guide(contest, &(Guide){order, measure_pressure(arena, &contest->values, NULL)},
               &(Plan){lanes, gate});
}

static void enter_written_order(Contest *contest) {
  Task *task = contest->task;
  for (int32_t node = 0; node < task->region.graph.count; node++) {
    contest->attempt.order[node] = node;
  }
  if (lanes_as_written(task, contest->attempt.lanes) && replay(task, &contest->attempt)) {
    enter(contest, contest->written_excess);
  }
}

void respect_pressure(Task *task) {
  Contest contest = {.task = task,
                     .values = find_values(task->region.program, task->region.graph.block)};
  contest.best_excess = excess_in(&contest, task->best.order);
  contest.best_cost = cost_of(task, &task->best);
  if (contest.best_excess == 0 && contest.best_cost == task->best.length) {
    return;
  }
  contest.written_excess = excess_in(&contest, NULL);
  contest.attempt = schedule_create(task);
  Guide guide = choose_guide(&task->region, &contest.values);
  if (make_legal(&contest, &guide)) {
    follow_guide(&contest, &guide, &task->plan);
  }
  if (!task->written_is_legal) {
    return;
  }
  if (contest.written_excess < contest.best_excess) {
    keep_barriers_as_written(&contest);
  }
  if (contest.written_excess < contest.best_excess ||
      (contest.written_excess == contest.best_excess &&
       task->written_length <= contest.best_cost)) {
    enter_written_order(&contest);
  }
}

typedef struct Question {
  const sps_program *program;
  sps_block block;
  bool is_low;
  sps_which_order which;
  uint32_t *peaks;
} Question;

static Load find_peaks(const Question *question) {
  const sps_program *program = question->program;
  Arena *arena = &program->context->scratch;
  Values values = find_values(program, question->block);
  if (question->is_low) {
    Freezer freezer = freezer_create(program);
    Region region = freeze_block(&freezer, question->block);
    return choose_guide(&region, &values).peaks;
  }
  if (question->which == SPS_WRITTEN_ORDER) {
    return measure_pressure(arena, &values, NULL);
  }
  sps_node first = program->blocks.items[question->block].first;
  int32_t *order = NEW_ARRAY(arena, int32_t, values.node_count);
  for (int32_t place = 0; place < values.node_count; place++) {
    order[place] = program->result.order.items[first + place] - first;
  }
  return measure_pressure(arena, &values, order);
}

static sps_status answer(void *argument) {
  const Question *question = argument;
  const sps_program *program = question->program;
  if (!is_index(question->block, program->blocks.count)) {
    reject(program->context, &BAD_ARGUMENT, NOWHERE, "there is no block %d", question->block);
  }
  if (question->which != SPS_WRITTEN_ORDER &&
      (question->which != SPS_SCHEDULED_ORDER || !program->result.valid)) {
    reject(program->context, &BAD_ARGUMENT, NOWHERE, "the program has no such order");
  }
  if (sps_class_count(program) > 0) {
    Load peaks = find_peaks(question);
    memcpy(question->peaks, peaks.of, (size_t)sps_class_count(program) * sizeof(uint32_t));
  }
  return SPS_OK;
}

sps_status sps_get_pressure(const sps_program *program, sps_block block, sps_which_order which,
                            uint32_t *peaks) {
  return protect(program->context, answer, &(Question){program, block, false, which, peaks});
}

sps_status sps_get_low_pressure(const sps_program *program, sps_block block, uint32_t *peaks) {
  return protect(program->context, answer,
                 &(Question){program, block, true, SPS_WRITTEN_ORDER, peaks});
}
