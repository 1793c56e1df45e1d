// Sums up each function: which cores run it, and what it holds.
#include "targets/ascend/pto/kernel.h"

const Kernel *pto_callee(const Module *module, const PtoOp *call) {
  int32_t index = table_get(&module->kernel_names, pto_symbol(call));
  return index == SPS_NONE ? NULL : &module->kernels[index];
}

// The ids that a flag operation may name; 0 if they are not known to be valid.
static uint8_t flag_ids(const Module *module, const PtoOp *op) {
  PtoNumber id = op->operand_count ? operand_number(module, op, 0) : pto_exactly(op->number);
  unsigned mask = 0;
  for (int64_t at = id.low; id.low >= 0 && id.high < ASCEND_EVENT_IDS && at <= id.high;
       at += MAX(id.stride, 1)) {
    mask |= 1U << at;
  }
  return (uint8_t)mask;
}

static uint8_t trait_given_by(const PtoOp *op) {
  if (op->code == PTO_STATEFUL && span_is(op->name, "pto.set_validshape")) {
    return IS_RESHAPED;
  }
  if (op->code == PTO_UNKNOWN && span_is(op->name, "pto.tassign")) {
    return IS_REBOUND;
  }
  return op->code == PTO_POP ? IS_POPPED : 0;
}

static void note_flag(const Module *module, Kernel *kernel, const PtoOp *op) {
  kernel->has_flags = true;
  kernel->has_run_time_ids = kernel->has_run_time_ids || op->operand_count;
  uint8_t ids = flag_ids(module, op);
  if (op->from < PIPE_ALL && op->to < PIPE_ALL) {
    kernel->ids.masks[op->from][op->to] |= ids ? ids : UINT8_MAX;
  }
}

// Of an operation outside any section, in a function that states no kind: a bit for each core that
// can run it.
static unsigned cores_for(const Module *module, const PtoOp *op) {
  for (int32_t i = 0; i < op->operand_count; i++) {
    Areas areas = operand_areas(module, op, i);
    if (areas.count && areas.items[0].space != SPACE_GM) {
      return 1U << (areas.items[0].space == SPACE_VEC ? VECTOR_CORE : CUBE_CORE);
    }
  }
  return 0;
}

static void choose_cores(Kernel *kernel, AscendCore stated, unsigned in_sections,
                         unsigned by_tiles) {
  unsigned cores = in_sections | (stated == ANY_CORE ? by_tiles : 1U << stated);
  if (cores == (1U << CUBE_CORE | 1U << VECTOR_CORE) && !in_sections) {
    cores = 0;
  }
  for (AscendCore core = CUBE_CORE; core <= VECTOR_CORE; core++) {
    if ((cores >> core) & 1U) {
      kernel->cores[kernel->core_count++] = core;
    }
  }
  kernel->core_count = MAX(kernel->core_count, 1);
  kernel->has_sections = in_sections != 0;
}

static void survey(const Module *module, Kernel *kernel) {
  unsigned in_sections = 0;
  unsigned by_tiles = 0;
  unsigned fenced = 0; // cores whose last work a fence follows on every path
  unsigned busy = 0;
  for (int32_t index = kernel->first; index < kernel->end; index++) {
    const PtoOp *op = pto_op(module, index);
    const PtoOp *parent = pto_op(module, op->parent);
    unsigned cores = op->core == ANY_CORE ? 1U << CUBE_CORE | 1U << VECTOR_CORE : 1U << op->core;
    if (pto_runs_on_pipe(op) || op->code == PTO_UNKNOWN) {
      busy |= cores;
      fenced &= ~cores;
      by_tiles |= op->core == ANY_CORE ? cores_for(module, op) : 0;
    } else if (op->code == PTO_BARRIER && op->from == PIPE_ALL) {
      int32_t outer = parent->code == PTO_SECTION ? parent->parent : op->parent;
      fenced |= outer == kernel->function->op ? cores : 0;
    } else if (pto_is_flag(op)) {
      note_flag(module, kernel, op);
    }
    in_sections |= op->code == PTO_SECTION ? 1U << op->core : 0;
    kernel->has_calls = kernel->has_calls || op->code == PTO_CALL;
  }
  kernel->has_work = busy != 0;
  kernel->ends_fenced = !(busy & ~fenced);
  choose_cores(kernel, pto_op(module, kernel->function->op)->core, in_sections, by_tiles);
}

static void count_calls(const Module *module, Kernel *kernel) {
  for (int32_t index = kernel->first; kernel->has_calls && index < kernel->end; index++) {
    const PtoOp *op = pto_op(module, index);
    const Kernel *callee = op->code == PTO_CALL ? pto_callee(module, op) : NULL;
    for (int32_t i = 0; callee && i < callee->core_count; i++) {
      kernel->calls_to[callee->cores[i]] += op->parent == kernel->function->op ? 1 : 2;
    }
  }
}

Module *pto_study(Arena *arena, const PtoFile *file) {
  Module *module = NEW_ARRAY(arena, Module, 1);
  *module = (Module){.file = file,
                     .arena = arena,
                     .kernels = NEW_ARRAY(arena, Kernel, file->functions.count),
                     .kernel_names = {.arena = arena},
                     .numbers = NEW_ARRAY(arena, PtoNumber, file->values.count),
                     .areas = NEW_ARRAY(arena, Areas, file->values.count),
                     .traits = ZERO_ARRAY(arena, uint8_t, file->values.count)};
  for (int32_t index = 0; index < file->ops.count; index++) {
    const PtoOp *op = pto_op(module, index);
    if (op->operand_count) {
      module->traits[pto_operand(file, op, 0)] |= trait_given_by(op);
    }
  }
  for (int32_t index = 0; index < file->functions.count; index++) {
    const PtoFunction *function = &file->functions.items[index];
    Kernel *kernel = &module->kernels[index];
    *kernel = (Kernel){
        .function = function, .first = function->op + 1, .end = file->ops.items[function->op].next};
    *table_slot(&module->kernel_names, function->name) = index;
    pto_settle_values(module, kernel);
    survey(module, kernel);
    pto_find_overwrites(module, kernel);
  }
  for (int32_t index = 0; index < file->functions.count; index++) {
    count_calls(module, &module->kernels[index]);
  }
  return module;
}
