// Lowering takes each branch that it cannot fold to go either way, whatever the others do. Flags
// and locks under related conditions, such as "not the first trip" and "not the last", then fail
// on paths that never run. This finds the ids whose faults may be of that kind.
#include "targets/ascend/pto/lower.h"

static const Rule RELATED_CONDITIONS = {
    "related-conditions", "to have it proved, pair them on every path; prime a loop before it"};

// An id is steered by a branch whose arms leave it in different states.
typedef struct Steering {
  IdSet once;
  IdSet often;  // by two branches, or by one whose condition is related to a loop's
  IdSet freely; // by a branch that is not folded
} Steering;

// By value: whether it may tell which trip of a loop this is, or whether another follows.
static bool *find_trip_tellers(const Module *module, const Kernel *kernel) {
  const PtoFunction *function = kernel->function;
  bool *tells = ZERO_ARRAY(module->arena, bool, function->end_value - function->first_value);
  int32_t while_end = 0; // anything in such a loop may decide whether it goes on
  for (int32_t index = kernel->first; index < kernel->end; index++) {
    const PtoOp *op = pto_op(module, index);
    while_end = op->code == PTO_WHILE ? MAX(while_end, pto_end(module->file, index)) : while_end;
    bool follows = index < while_end || op->code == PTO_FOR || op->code == PTO_IF;
    for (int32_t i = 0; (pto_is_arithmetic(op) || op->code == PTO_PURE) && i < op->operand_count;
         i++) {
      int32_t operand = pto_operand(module->file, op, i) - function->first_value;
      follows |= operand >= 0 && tells[operand];
    }
    for (int32_t i = 0; i < op->result_count + op->argument_count; i++) {
      tells[op->first_value + i - function->first_value] = follows;
    }
  }
  return tells;
}

static IdSet toggled_by(const Module *module, int32_t branch) {
  IdSet toggled = {0};
  const PtoOp *end = pto_op(module, pto_end(module->file, branch));
  for (const PtoOp *op = pto_op(module, branch); op < end; op++) {
    if (op->code == PTO_LOCK) {
      toggled.masks[LOCK_POOL] ^= pto_lock_ids(module, op);
    } else if (pto_is_flag(op) && MAX(op->from, op->to) < PIPE_ALL) {
      toggled.masks[flag_pool(op)] ^= pto_flag_ids(module, op);
    }
  }
  return toggled;
}

static void note_branch(Steering *steering, IdSet toggled, bool tells_trip, bool is_free) {
  for (int32_t pool = 0; pool <= LOCK_POOL; pool++) {
    uint32_t ids = toggled.masks[pool];
    steering->often.masks[pool] |= tells_trip ? ids : ids & steering->once.masks[pool];
    steering->once.masks[pool] |= ids;
    steering->freely.masks[pool] |= is_free ? ids : 0;
  }
}

// NULL if there are none.
static const IdSet *find_steered(const PtoLowering *lowering) {
  const Module *module = lowering->module;
  const Kernel *kernel = lowering->kernel;
  bool *is_free = ZERO_ARRAY(module->arena, bool, kernel->end - kernel->first);
  for (int32_t i = 0; i < lowering->free_branches.count; i++) {
    is_free[lowering->free_branches.items[i] - kernel->first] = true;
  }
  const bool *tells_trip = find_trip_tellers(module, kernel);
  Steering steering = {0};
  for (int32_t index = kernel->first; index < kernel->end; index++) {
    const PtoOp *op = pto_op(module, index);
    if (op->code == PTO_IF && (op->core == ANY_CORE || op->core == lowering->core)) {
      int32_t condition = pto_operand(module->file, op, 0) - kernel->function->first_value;
      note_branch(&steering, toggled_by(module, index), condition >= 0 && tells_trip[condition],
                  is_free[index - kernel->first]);
    }
  }
  uint32_t any = 0;
  for (int32_t pool = 0; pool <= LOCK_POOL; pool++) {
    any |= steering.often.masks[pool] &= steering.freely.masks[pool];
  }
  return any ? COPY_ARRAY(module->arena, IdSet, &steering.often, 1) : NULL;
}

const IdSet *pto_find_doubtful_ids(Module *module, const Kernel *kernel, AscendCore core,
                                   unsigned mode) {
  if (pto_passes(module, kernel, core, mode)) {
    return NULL;
  }
  sps_context *context = module->file->context;
  size_t diagnostics = sps_diagnostic_count(context);
  PtoLowering *lowering = pto_lower(module, kernel, core, mode | EXACTLY);
  bool is_unpaired = lowering->status == SPS_OK && pto_judge(lowering) == SPS_ILLEGAL;
  sps_program_destroy(lowering->program);
  sps_drop_diagnostics(context, diagnostics);
  const IdSet *steered = is_unpaired ? find_steered(lowering) : NULL;
  module->ignored_ids = steered;
  bool others_pair_up = steered && pto_passes(module, kernel, core, mode | EXACTLY);
  module->ignored_ids = NULL;
  return others_pair_up ? steered : NULL;
}

sps_status pto_review_pairing(Module *module, const Kernel *kernel, AscendCore core, unsigned mode,
                              size_t diagnostics) {
  if (!pto_find_doubtful_ids(module, kernel, core, mode)) {
    return SPS_ILLEGAL;
  }
  sps_place place = pto_first_error(module->file, diagnostics);
  sps_drop_diagnostics(module->file->context, diagnostics);
  report_error(module->file->context, &RELATED_CONDITIONS, place,
               "undecided: whether these %s pair up depends on how run-time conditions are related",
               mode & ONLY_LOCKS ? "locks" : "flags");
  return SPS_UNDECIDED;
}
