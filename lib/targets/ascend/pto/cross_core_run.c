// Runs a part on each core with concrete integers, as far as other cores can tell. A loop with no
// flag or barrier in it is skipped, and its results are unknown.
#include "targets/ascend/pto/cross_core.h"

enum { STOP = SPS_NONE };

typedef struct Walk {
  CoreRun *run;
  const PtoFile *file;
  const PtoOp *ops;
  PtoNumber *numbers;
  VEC(PtoNumber) passed; // by the last yield, condition, call or return
  IntVec calls;
} Walk;

static PtoNumber operand(const Walk *walk, const PtoOp *op, int32_t index) {
  return index < op->operand_count ? walk->numbers[pto_operand(walk->file, op, index)] : ANY_NUMBER;
}

static void pass(Walk *walk, const PtoOp *op, int32_t first) {
  walk->passed.count = 0;
  for (int32_t index = first; index < op->operand_count; index++) {
    VEC_PUSH(walk->run->lowering->arena, &walk->passed, operand(walk, op, index));
  }
}

static void receive(Walk *walk, int32_t first_value, int32_t count) {
  for (int32_t index = 0; index < count; index++) {
    walk->numbers[first_value + index] =
        index < walk->passed.count ? walk->passed.items[index] : ANY_NUMBER;
  }
  walk->passed.count = 0;
}

static int32_t leave(Walk *walk, int32_t opener) {
  receive(walk, walk->ops[opener].first_value, walk->ops[opener].result_count);
  return pto_end(walk->file, opener) + 1;
}

static int32_t enter(Walk *walk, int32_t opener, int32_t skipped_arguments) {
  const PtoOp *op = &walk->ops[opener];
  receive(walk, pto_argument(op, skipped_arguments), op->argument_count - skipped_arguments);
  return opener + 1;
}

static bool matters(const Walk *walk, int32_t first, int32_t last) {
  const int32_t *before = walk->run->plan->crossings[walk->run->stall == STALLS_PIPE];
  return before[last + 1] > before[first];
}

static bool region_matters(const Walk *walk, int32_t opener) {
  return matters(walk, opener, pto_end(walk->file, opener));
}

static int32_t skip_region(Walk *walk, int32_t opener) {
  trace_work(walk->run, opener, pto_end(walk->file, opener));
  return leave(walk, opener);
}

static bool need_constants(Walk *walk, const PtoOp *op, int32_t count) {
  if (op->operand_count < count) {
    return give_up(walk->run, op, "its operands cannot be read");
  }
  for (int32_t index = 0; index < count; index++) {
    if (!pto_is_constant(operand(walk, op, index))) {
      return give_up_on(walk->run, op, pto_operand(walk->file, op, index));
    }
  }
  return true;
}

// As the loop's counter is counted: a loop from an unknown x to x + n ends at n.
static PtoNumber loop_end(const Walk *walk, const PtoOp *loop) {
  if (pto_is_constant(operand(walk, loop, 0))) {
    return operand(walk, loop, 1);
  }
  const PtoOp *sum = &walk->ops[walk->file->values.items[pto_operand(walk->file, loop, 1)].op];
  for (int32_t side = 0; side < 2 && sum->code == PTO_ADD; side++) {
    if (pto_operand(walk->file, sum, side) == pto_operand(walk->file, loop, 0)) {
      return operand(walk, sum, 1 - side);
    }
  }
  return ANY_NUMBER;
}

static bool can_count(Walk *walk, const PtoOp *loop) {
  if (loop->operand_count < 3 || !pto_is_constant(loop_end(walk, loop))) {
    return need_constants(walk, loop, 3);
  }
  if (!pto_is_constant(operand(walk, loop, 2))) {
    return give_up_on(walk->run, loop, pto_operand(walk->file, loop, 2));
  }
  return operand(walk, loop, 2).low > 0 || give_up(walk->run, loop, "its step is not above 0");
}

static int32_t try_iteration(Walk *walk, int32_t loop, int64_t counter) {
  const PtoOp *op = &walk->ops[loop];
  if (counter >= loop_end(walk, op).low) {
    return leave(walk, loop);
  }
  walk->run->counters[loop] = counter;
  walk->numbers[pto_argument(op, 0)] =
      pto_is_constant(operand(walk, op, 0)) ? pto_exactly(counter) : ANY_NUMBER;
  return enter(walk, loop, 1);
}

static int32_t begin_loop(Walk *walk, int32_t at) {
  const PtoOp *op = &walk->ops[at];
  walk->passed.count = 0;
  if (!region_matters(walk, at)) {
    return skip_region(walk, at);
  }
  pass(walk, op, op->code == PTO_FOR ? 3 : 0);
  if (op->code == PTO_WHILE) {
    return enter(walk, at, 0);
  }
  PtoNumber start = operand(walk, op, 0);
  return can_count(walk, op) ? try_iteration(walk, at, pto_is_constant(start) ? start.low : 0)
                             : STOP;
}

// The next operation that matters, from `at` up to the marker `end`, or else that marker.
static int32_t next_that_matters(const Walk *walk, int32_t at, int32_t end) {
  while (at < end && !matters(walk, at, at)) {
    at++;
  }
  return at;
}

// Both lie directly in their arms, are spelled alike, and use the same values.
static bool is_twin(const Walk *walk, int32_t opener, const PtoOp *a, const PtoOp *b) {
  for (int32_t index = 0; index < a->operand_count; index++) {
    int32_t value = pto_operand(walk->file, a, index);
    if (index >= b->operand_count || value != pto_operand(walk->file, b, index)) {
      return false;
    }
  }
  return a->parent == opener && b->parent == walk->ops[opener].next &&
         span_equal(span_trim(a->text), span_trim(b->text));
}

static bool has_shares(const Walk *walk, int32_t first, int32_t last) {
  const IntVec *shares = walk->run->plan->module->shares;
  while (shares && first < last && !shares[first].count) {
    first++;
  }
  return shares && first < last;
}

static bool arms_are_alike(Walk *walk, int32_t opener) {
  int32_t middle = walk->ops[opener].next;
  int32_t end = pto_end(walk->file, opener);
  int32_t a = next_that_matters(walk, opener, middle);
  int32_t b = next_that_matters(walk, middle, end);
  while (a < middle && b < end && is_twin(walk, opener, &walk->ops[a], &walk->ops[b])) {
    a = next_that_matters(walk, a + 1, middle);
    b = next_that_matters(walk, b + 1, end);
  }
  walk->run->steps_left -= end - opener;
  return a == middle && b == end && !has_shares(walk, opener, end);
}

// On an unknown condition either arm will do, if other cores cannot tell them apart.
static int32_t branch(Walk *walk, int32_t at) {
  const PtoOp *op = &walk->ops[at];
  walk->passed.count = 0;
  if (!pto_is_constant(operand(walk, op, 0)) && !region_matters(walk, at)) {
    return skip_region(walk, at);
  }
  if (!pto_is_constant(operand(walk, op, 0)) && arms_are_alike(walk, at)) {
    walk->run->guesses++;
    return at + 1;
  }
  if (!need_constants(walk, op, 1)) {
    return STOP;
  }
  return operand(walk, op, 0).low ? at + 1 : op->next + 1;
}

static int32_t test_condition(Walk *walk, const PtoOp *op) {
  const PtoOp *loop = &walk->ops[op->parent];
  if (loop->code != PTO_WHILE ? !give_up(walk->run, op, "it is outside an scf.while")
                              : !need_constants(walk, op, 1)) {
    return STOP;
  }
  pass(walk, op, 1);
  return operand(walk, op, 0).low ? enter(walk, loop->next, 0) : leave(walk, op->parent);
}

// Whether this core enters a function or a section.
static bool is_for_core(const Walk *walk, int32_t opener) {
  const CoreRun *run = walk->run;
  const PtoOp *op = &walk->ops[opener];
  AscendCore kind = op->code == PTO_SECTION ? section_kind(op) : op->core;
  return (kind == ANY_CORE || kind == run->kind) &&
         !(run->subblock && run->plan->is_for_first_vector[opener]);
}

static int32_t call(Walk *walk, int32_t at) {
  const PtoOp *op = &walk->ops[at];
  int32_t callee = walk->run->plan->callees[at];
  if (callee == SPS_NONE) {
    give_up(walk->run, op, "the file does not define the function");
    return STOP;
  }
  if (!matters(walk, at, at) || !is_for_core(walk, walk->file->functions.items[callee].op)) {
    walk->passed.count = 0;
    receive(walk, op->first_value, op->result_count);
    return at + 1;
  }
  bool too_deep = walk->calls.count >= PTO_MAX_DEPTH;
  for (int32_t index = 0; index < walk->calls.count; index++) {
    too_deep |= walk->run->plan->callees[walk->calls.items[index]] == callee;
  }
  if (too_deep) {
    give_up(walk->run, op, "the call is recursive, or nested too deeply");
    return STOP;
  }
  VEC_PUSH(walk->run->lowering->arena, &walk->calls, at);
  pass(walk, op, 0);
  return enter(walk, walk->file->functions.items[callee].op, 0);
}

static int32_t finish_call(Walk *walk) {
  if (walk->calls.count == 0) {
    return STOP;
  }
  int32_t at = VEC_POP(&walk->calls);
  receive(walk, walk->ops[at].first_value, walk->ops[at].result_count);
  return at + 1;
}

static int32_t end_region(Walk *walk, int32_t opener) {
  const PtoOp *op = &walk->ops[opener];
  int64_t counter = 0;
  switch (op->code) {
  case PTO_FOR:
    return __builtin_add_overflow(walk->run->counters[opener], operand(walk, op, 2).low, &counter)
               ? leave(walk, opener)
               : try_iteration(walk, opener, counter);
  case PTO_WHILE:
    return enter(walk, opener, 0);
  case PTO_IF:
    if (!pto_is_constant(operand(walk, op, 0))) {
      walk->passed.count = 0;
      walk->run->guesses--;
    }
    return leave(walk, opener);
  case PTO_FUNCTION:
    return finish_call(walk);
  default:
    return leave(walk, opener);
  }
}

static PtoNumber ask_launch(const CoreRun *run, const PtoOp *op) {
  const CrossPlan *plan = run->plan;
  if (plan->hides_block && span_starts(op->name, "pto.get_block_")) {
    return ANY_NUMBER;
  }
  if (span_is(op->name, "pto.get_block_idx")) {
    return pto_exactly(run->block);
  }
  if (span_is(op->name, "pto.get_block_num")) {
    return pto_exactly(plan->blocks);
  }
  if (span_is(op->name, "pto.get_subblock_idx")) {
    return pto_exactly(run->subblock);
  }
  if (span_is(op->name, "pto.get_subblock_num")) {
    return pto_exactly(run->kind == CUBE_CORE ? 1 : plan->launch.vectors / plan->blocks);
  }
  return ANY_NUMBER;
}

static int32_t compute(Walk *walk, int32_t at) {
  const PtoOp *op = &walk->ops[at];
  for (int32_t index = 0; index < op->result_count; index++) {
    walk->numbers[op->first_value + index] = pto_is_arithmetic(op)
                                                 ? pto_compute(walk->file, op, walk->numbers)
                                                 : ask_launch(walk->run, op);
  }
  return at + 1;
}

// Returns the operation that comes next.
static int32_t step(Walk *walk, int32_t at) {
  const PtoOp *op = &walk->ops[at];
  trace_work(walk->run, at, at);
  if (walk->run->plan->with_fifos && pto_is_fifo_operation(op)) {
    return perform_fifo(walk->run, op) ? at + 1 : STOP;
  }
  switch (op->code) {
  case PTO_OPEN_FIFO:
    open_fifo(walk->run, op);
    return at + 1;
  case PTO_SECTION:
    return is_for_core(walk, at) ? at + 1 : op->next + 1;
  case PTO_FOR:
  case PTO_WHILE:
    return begin_loop(walk, at);
  case PTO_IF:
    return branch(walk, at);
  case PTO_ELSE:
  case PTO_END:
    return close_fifos(walk->run, op) ? end_region(walk, op->parent) : STOP;
  case PTO_YIELD:
    pass(walk, op, 0);
    return at + 1;
  case PTO_CONDITION:
    return close_fifos(walk->run, op) ? test_condition(walk, op) : STOP;
  case PTO_CALL:
    return call(walk, at);
  case PTO_RETURN:
    pass(walk, op, 0);
    return close_fifos(walk->run, op) ? finish_call(walk) : STOP;
  case PTO_SET_FLAG:
  case PTO_WAIT_FLAG:
  case PTO_BARRIER:
  case PTO_CROSS_CORE:
    return perform_sync(walk->run, op) ? at + 1 : STOP;
  default:
    return compute(walk, at);
  }
}

static void bind_arguments(Walk *walk, const PtoOp *head) {
  const CrossPlan *plan = walk->run->plan;
  for (int32_t index = 0; index < head->argument_count; index++) {
    int32_t value = pto_argument(head, index);
    walk->numbers[value] = ANY_NUMBER;
    for (int32_t given = 0; given < plan->arguments.count; given++) {
      const Argument *argument = &plan->arguments.items[given];
      if (span_equal(argument->name, bare_name(&walk->file->values.items[value]))) {
        walk->numbers[value] = pto_exactly(argument->value);
      }
    }
  }
}

static void run_part(CoreRun *run, const PtoFunction *part) {
  Walk walk = {run, run->plan->file, run->plan->file->ops.items, run->numbers, {0}, {0}};
  if (!is_for_core(&walk, part->op)) {
    return;
  }
  begin_core(run);
  bind_arguments(&walk, &walk.ops[part->op]);
  for (int32_t at = part->op + 1; at != STOP; at = step(&walk, at)) {
    if (--run->steps_left < 0) {
      give_up(run, &walk.ops[at],
              arena_format(run->lowering->arena,
                           "the cores run more than %d operations; check a smaller launch",
                           run->plan->max_steps));
      return;
    }
  }
}

static const char **name_cores(const CrossPlan *plan) {
  const AscendLaunch *launch = &plan->launch;
  const char **names = NEW_ARRAY(plan->arena, const char *, launch->cubes + launch->vectors);
  for (int32_t core = 0; core < launch->cubes + launch->vectors; core++) {
    names[core] = core < launch->cubes
                      ? arena_format(plan->arena, "cube core %d", core)
                      : arena_format(plan->arena, "vector core %d", core - launch->cubes);
  }
  return names;
}

const Trace *lower_cores(const CrossPlan *plan, sps_program *program, Stall stall) {
  const AscendLaunch *launch = &plan->launch;
  Trace *traces =
      plan->module->shares ? ZERO_ARRAY(plan->arena, Trace, plan->blocks * BLOCK_CORES) : NULL;
  bool has_loans = plan->with_fifos && launch->chip == ASCEND_A5;
  Lowering lowering = lowering_create(plan->arena, program);
  CoreRun run = {.plan = plan,
                 .lowering = &lowering,
                 .names = name_cores(plan),
                 .sites = ZERO_ARRAY(plan->arena, Site, plan->file->ops.count),
                 .numbers = NEW_ARRAY(plan->arena, PtoNumber, plan->file->values.count),
                 .counters = NEW_ARRAY(plan->arena, int64_t, plan->file->ops.count),
                 .stall = stall,
                 .loans =
                     has_loans ? ZERO_ARRAY(plan->arena, Loan, plan->file->values.count) : NULL,
                 .is_whole = true,
                 .steps_left = plan->max_steps};
  for (int32_t value = 0; value < plan->file->values.count; value++) {
    run.numbers[value] = ANY_NUMBER;
  }
  run.cross = cross_core_create(&lowering, *launch, run.names);
  int32_t ratio = MAX(launch->vectors / plan->blocks, 1);
  for (; run.core < launch->cubes + launch->vectors; run.core++) {
    int32_t vector = run.core - launch->cubes;
    run.kind = vector < 0 ? CUBE_CORE : VECTOR_CORE;
    run.block = vector < 0 ? run.core : vector / ratio;
    run.subblock = vector < 0 ? 0 : vector % ratio;
    run.trace =
        traces ? &traces[(run.block * BLOCK_CORES) + (vector < 0 ? 0 : 1 + run.subblock)] : NULL;
    if (plan->parts[run.kind - CUBE_CORE]) {
      run_part(&run, plan->parts[run.kind - CUBE_CORE]);
    }
  }
  cross_core_finish(run.cross, run.is_whole);
  return traces;
}
