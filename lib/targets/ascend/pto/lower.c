// Lowers regions into blocks.
//
// As a rule, any loop may run any number of times and any branch may go either way. Unrolled, a
// loop that holds sync gets a copy of its body for the first trip and for each remainder of the
// trip number, or one for every trip if they are few; a branch whose condition is then known goes
// only that way.
#include "targets/ascend/pto/lower.h"

static const Rule TOO_MANY_TRIPS = {"unrolling-undecided",
                                    "nest fewer loops round flags with run-time ids"};

enum { MAX_MODULUS = 16, MAX_PERIOD = 48, MAX_EXACT_TRIPS = 16, MAX_EXTRA_STEPS = 1 << 20 };

typedef struct Frame {
  int32_t opener;
  sps_block head;     // where a loop comes back to, or the block before a branch
  int32_t first_exit; // into `exits`: the blocks that lead to the one after the region
  bool is_folded;     // a branch that goes one way
  bool runs_once;     // or more
  bool has_results;

  // Of an unrolled loop.
  bool is_unrolled;
  int64_t trip;
  int64_t trips;  // -1 if not known
  int64_t period; // 0 if every trip has its own copy
  PtoNumber *carried_at_head;
} Frame;

typedef struct Walker {
  PtoLowering *lowering;
  Module *module;
  VEC(Frame) frames;
  IntVec exits;
  IntVec edges; // from, to, from, ...
  bool must_restart;
} Walker;

// Blocks ------------------------------------------------------------------------------------------

static sps_block current_block(const Walker *walker) { return walker->lowering->extents.count - 1; }

static void add_edge(Walker *walker, sps_block from, sps_block to) {
  VEC_PUSH(walker->module->arena, &walker->edges, from);
  VEC_PUSH(walker->module->arena, &walker->edges, to);
}

static void add_exit(Walker *walker, sps_block block) {
  VEC_PUSH(walker->module->arena, &walker->exits, block);
}

static void end_block(const Walker *walker, int32_t index) {
  PtoLowering *lowering = walker->lowering;
  VEC_LAST(&lowering->extents).end = index;
  VEC_LAST(&lowering->extents).end_node = lowering->op_of_node.count;
}

// The block's text starts after operation `index`, and its name tells the line of `opener`.
static sps_block add_block(Walker *walker, const char *role, int32_t opener, int32_t index,
                           sps_block from) {
  PtoLowering *lowering = walker->lowering;
  if (lowering->extents.count) {
    end_block(walker, index);
  }
  Text *name = &lowering->name;
  name->count = 0;
  text_add(name, role);
  text_add_char(name, ':');
  text_add_integer(name, pto_op(walker->module, opener)->line);
  sps_block block = SPS_NONE;
  must(lowering->context, sps_add_block(lowering->program, text_string(name),
                                        pto_op(walker->module, index)->line, &block));
  VEC_PUSH(walker->module->arena, &lowering->extents, (Extent){index + 1, index + 1, 0});
  if (from != SPS_NONE) {
    add_edge(walker, from, block);
  }
  return block;
}

static sps_block add_sealed_block(Walker *walker, const char *role, int32_t opener, int32_t index,
                                  sps_block from) {
  sps_block block = add_block(walker, role, opener, index, from);
  must(walker->lowering->context, sps_seal_block(walker->lowering->program, block));
  return block;
}

static Frame *push_frame(Walker *walker, int32_t opener) {
  Frame frame = {
      .opener = opener, .head = current_block(walker), .first_exit = walker->exits.count};
  VEC_PUSH(walker->module->arena, &walker->frames, frame);
  return &VEC_LAST(&walker->frames);
}

// Returns the operation after the region.
static int32_t pop_frame(Walker *walker) {
  Frame frame = VEC_POP(&walker->frames);
  int32_t end = pto_end(walker->module->file, frame.opener);
  sps_block after = add_block(walker, "after", frame.opener, end, SPS_NONE);
  for (int32_t i = frame.first_exit; i < walker->exits.count; i++) {
    add_edge(walker, walker->exits.items[i], after);
  }
  walker->exits.count = frame.first_exit;
  return end + 1;
}

// Unrolled loops ----------------------------------------------------------------------------------

static bool is_unrolling(const Walker *walker) { return (walker->lowering->mode & UNROLLED) != 0; }

// After how many trips the remainders in the loop repeat; 0 if it holds no sync.
static int64_t find_period(const Module *module, int32_t opener) {
  const PtoOp *loop = pto_op(module, opener);
  int64_t period = loop->argument_count > 1 ? 2 : 1;
  bool has_flags = false;
  for (const PtoOp *op = loop + 1; op < pto_op(module, loop->next); op++) {
    has_flags = has_flags || pto_is_flag(op) || op->code == PTO_BARRIER || op->code == PTO_LOCK;
    PtoNumber by = op->code == PTO_REMAINDER || op->code == PTO_AND ? operand_number(module, op, 1)
                                                                    : ANY_NUMBER;
    if (pto_is_constant(by) && by.low > 0 && by.low <= MAX_MODULUS) {
      int64_t modulus = by.low + (op->code == PTO_AND);
      int64_t longer = period / greatest_divisor(period, modulus) * modulus;
      period = longer <= MAX_PERIOD ? longer : period;
    }
  }
  return has_flags ? period : 0;
}

static void give_results(const Walker *walker, Frame *frame, const PtoNumber *given,
                         int32_t count) {
  const PtoOp *opener = pto_op(walker->module, frame->opener);
  for (int32_t i = 0; i < MIN(count, opener->result_count); i++) {
    PtoNumber *result = &walker->module->numbers[opener->first_value + i];
    *result = frame->has_results ? pto_either(*result, given[i]) : given[i];
  }
  frame->has_results = true;
}

static bool may_stop(const Frame *frame) {
  if (frame->trips < 0 || !frame->period) {
    return frame->trips < 0 || frame->trip == frame->trips;
  }
  return frame->trip && (frame->trips - frame->trip) % frame->period == 0;
}

static int32_t begin_trip(Walker *walker, Frame *frame) {
  Module *module = walker->module;
  const PtoOp *loop = pto_op(module, frame->opener);
  int32_t first = pto_argument(loop, 1);
  int32_t count = loop->argument_count - 1;
  bool repeats = frame->period && frame->trip;
  for (int32_t value = first; repeats && value < first + count; value++) {
    module->numbers[value] =
        module->traits[value] & IS_UNSTEADY ? ANY_NUMBER : module->numbers[value];
  }
  sps_block head = add_block(walker, "for", frame->opener, frame->opener, current_block(walker));
  if (frame->trip == 1) {
    frame->head = head;
    frame->carried_at_head = COPY_ARRAY(module->arena, PtoNumber, module->numbers + first, count);
  }
  if (may_stop(frame)) {
    add_exit(walker, head);
    give_results(walker, frame, module->numbers + first, count);
  }
  if (!frame->period && frame->trip == frame->trips) {
    return pop_frame(walker);
  }
  module->numbers[first - 1] = pto_counter(module, loop, frame->trip, repeats ? frame->period : 0);
  add_block(walker, "body", frame->opener, frame->opener, head);
  return frame->opener + 1;
}

static int32_t end_trip(Walker *walker, Frame *frame) {
  if (!frame->period || frame->trip < frame->period) {
    frame->trip++;
    return begin_trip(walker, frame);
  }
  Module *module = walker->module;
  const PtoOp *loop = pto_op(module, frame->opener);
  for (int32_t i = 0; i + 1 < loop->argument_count; i++) {
    int32_t value = pto_argument(loop, i + 1);
    if (!(module->traits[value] & IS_UNSTEADY) &&
        memcmp(&module->numbers[value], &frame->carried_at_head[i], sizeof(PtoNumber)) != 0) {
      module->traits[value] |= IS_UNSTEADY;
      walker->must_restart = true;
    }
  }
  add_edge(walker, current_block(walker), frame->head);
  return pop_frame(walker);
}

static PtoNumber *operand_numbers(const Module *module, const PtoOp *op, int32_t first) {
  PtoNumber *numbers = NEW_ARRAY(module->arena, PtoNumber, op->operand_count - first);
  for (int32_t i = first; i < op->operand_count; i++) {
    numbers[i - first] = operand_number(module, op, i);
  }
  return numbers;
}

static void carry(const Module *module, const PtoOp *loop, const PtoOp *op, int32_t first) {
  const PtoNumber *numbers = operand_numbers(module, op, first);
  for (int32_t i = 0; i < MIN(op->operand_count - first, loop->argument_count - 1); i++) {
    module->numbers[pto_argument(loop, i + 1)] = numbers[i];
  }
}

static void run_yield(Walker *walker, const PtoOp *op) {
  Frame *frame = walker->frames.count ? &VEC_LAST(&walker->frames) : NULL;
  const PtoOp *opener = frame ? pto_op(walker->module, frame->opener) : NULL;
  if (opener && opener->code == PTO_IF) {
    give_results(walker, frame, operand_numbers(walker->module, op, 0), op->operand_count);
  } else if (opener && frame->is_unrolled) {
    carry(walker->module, opener, op, 0);
  }
}

// Regions -----------------------------------------------------------------------------------------

static int32_t enter_for(Walker *walker, int32_t index) {
  const PtoOp *loop = pto_op(walker->module, index);
  Frame *frame = push_frame(walker, index);
  int64_t period = is_unrolling(walker) ? find_period(walker->module, index) : 0;
  if (period) {
    frame->is_unrolled = true;
    frame->trips = pto_count_trips(walker->module, loop);
    frame->period = frame->trips >= 0 && frame->trips <= MAX(period, MAX_EXACT_TRIPS) ? 0 : period;
    carry(walker->module, loop, loop, 3);
    return begin_trip(walker, frame);
  }
  walker->module->numbers[pto_argument(loop, 0)] = pto_counter(walker->module, loop, 0, 1);
  frame->head = add_sealed_block(walker, "for", index, index, frame->head);
  frame->runs_once =
      (walker->lowering->mode & WITH_BOUNDS) &&
      operand_number(walker->module, loop, 0).high < operand_number(walker->module, loop, 1).low;
  if (!frame->runs_once) {
    add_exit(walker, frame->head);
  }
  add_block(walker, "body", index, index, frame->head);
  return index + 1;
}

static int32_t enter_if(Walker *walker, int32_t index) {
  const PtoOp *op = pto_op(walker->module, index);
  PtoNumber condition = operand_number(walker->module, op, 0);
  Frame *frame = push_frame(walker, index);
  frame->is_folded = is_unrolling(walker) && pto_is_constant(condition);
  if (is_unrolling(walker) && !frame->is_folded) {
    VEC_PUSH(walker->module->arena, &walker->lowering->free_branches, index);
  }
  if (!frame->is_folded || condition.low) {
    add_block(walker, "then", index, index, frame->head);
    return index + 1;
  }
  add_block(walker, "else", index, op->next, frame->head);
  return op->next + (pto_op(walker->module, op->next)->code == PTO_ELSE);
}

static int32_t cross_else(Walker *walker, int32_t index) {
  const Frame *frame = &VEC_LAST(&walker->frames);
  sps_block last = current_block(walker);
  if (frame->is_folded) {
    return pto_op(walker->module, index)->next;
  }
  add_exit(walker, last);
  bool is_loop = pto_op(walker->module, frame->opener)->code == PTO_WHILE;
  add_block(walker, is_loop ? "body" : "else", frame->opener, index, is_loop ? last : frame->head);
  return index + 1;
}

static int32_t leave_region(Walker *walker, int32_t index) {
  Frame *frame = &VEC_LAST(&walker->frames);
  const PtoOp *opener = pto_op(walker->module, frame->opener);
  if (frame->is_unrolled) {
    return end_trip(walker, frame);
  }
  if (opener->code == PTO_IF || frame->runs_once) {
    add_exit(walker, current_block(walker));
  }
  if (opener->code != PTO_IF) {
    add_edge(walker, current_block(walker), frame->head);
  } else if (opener->next == index && !frame->is_folded) {
    add_exit(walker, add_sealed_block(walker, "else", frame->opener, index, frame->head));
  }
  return pop_frame(walker);
}

// Returns the next operation to lower.
static int32_t step(Walker *walker, int32_t index) {
  const PtoOp *op = pto_op(walker->module, index);
  if (op->code == PTO_FOR) {
    return enter_for(walker, index);
  }
  if (op->code == PTO_IF) {
    return enter_if(walker, index);
  }
  if (op->code == PTO_ELSE) {
    return cross_else(walker, index);
  }
  if (op->code == PTO_END && pto_op(walker->module, op->parent)->code != PTO_SECTION) {
    return leave_region(walker, index);
  }
  if (op->code == PTO_WHILE) {
    Frame *frame = push_frame(walker, index);
    frame->head = add_block(walker, "while", index, index, frame->head);
    return index + 1;
  }
  if (is_unrolling(walker)) {
    pto_evaluate(walker->module, op);
    if (op->code == PTO_YIELD) {
      run_yield(walker, op);
    }
  }
  pto_lower_op(walker->lowering, index);
  bool is_foreign = op->code == PTO_SECTION && op->core != walker->lowering->core;
  return is_foreign ? op->next + 1 : index + 1;
}

static void walk(Walker *walker, int64_t *steps_left) {
  PtoLowering *lowering = walker->lowering;
  const Kernel *kernel = lowering->kernel;
  add_block(walker, "entry", kernel->function->op, kernel->function->op, SPS_NONE);
  for (int32_t index = kernel->first; index < kernel->end; index = step(walker, index)) {
    if (--*steps_left < 0) {
      report_error(lowering->context, &TOO_MANY_TRIPS,
                   pto_place(walker->module->file, pto_op(walker->module, kernel->function->op)),
                   "unrolling this function to follow its flags takes too many steps");
      lowering->status = SPS_UNDECIDED;
      walker->must_restart = false;
      return;
    }
  }
  end_block(walker, kernel->end - (pto_op(walker->module, kernel->end - 1)->code == PTO_RETURN));
  for (int32_t i = 0; i < walker->edges.count; i += 2) {
    must(lowering->context,
         sps_add_successor(lowering->program, walker->edges.items[i], walker->edges.items[i + 1]));
  }
}

PtoLowering *pto_lower(Module *module, const Kernel *kernel, AscendCore core, unsigned mode) {
  sps_context *context = module->file->context;
  PtoLowering *lowering = NEW_ARRAY(module->arena, PtoLowering, 1);
  int64_t steps_left = MAX_EXTRA_STEPS + 4 * (int64_t)(kernel->end - kernel->first);
  for (;;) {
    size_t diagnostics = sps_diagnostic_count(context);
    *lowering = pto_new_lowering(module, kernel, core, mode);
    Walker walker = {.lowering = lowering, .module = module};
    walk(&walker, &steps_left);
    if (mode & UNROLLED) {
      pto_settle_values(module, kernel);
    }
    if (!walker.must_restart) {
      return lowering;
    }
    sps_drop_diagnostics(context, diagnostics);
    sps_program_destroy(lowering->program);
  }
}

sps_status pto_judge(const PtoLowering *lowering) {
  sps_status status = lowering->status == SPS_OK ? sps_check(lowering->program) : lowering->status;
  must(lowering->context, status == SPS_NO_MEMORY ? status : SPS_OK);
  return status;
}

bool pto_passes(Module *module, const Kernel *kernel, AscendCore core, unsigned mode) {
  sps_context *context = module->file->context;
  size_t diagnostics = sps_diagnostic_count(context);
  PtoLowering *lowering = pto_lower(module, kernel, core, mode);
  sps_status status = pto_judge(lowering);
  sps_program_destroy(lowering->program);
  sps_drop_diagnostics(context, diagnostics);
  return status == SPS_OK;
}
