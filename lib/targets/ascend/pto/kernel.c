// Sums up each function: which cores run it, and what it holds.
#include "targets/ascend/pto/fifo.h"

const Kernel *pto_kernel_named(const Module *module, Span name) {
  int32_t index = table_get(&module->kernel_names, name);
  return index == SPS_NONE ? NULL : &module->kernels[index];
}

const Kernel *pto_callee(const Module *module, const PtoOp *op) {
  return op->code == PTO_CALL ? pto_kernel_named(module, pto_symbol(op)) : NULL;
}

bool *pto_find_called(const Module *module) {
  bool *is_called = ZERO_ARRAY(module->arena, bool, module->file->functions.count);
  for (int32_t index = 0; index < module->file->functions.count; index++) {
    const Kernel *caller = &module->kernels[index];
    for (int32_t at = caller->first; caller->has_calls && at < caller->end; at++) {
      const PtoOp *op = pto_op(module, at);
      const Kernel *callee = pto_callee(module, op);
      if (callee && callee != caller) {
        is_called[callee - module->kernels] = true;
      }
    }
  }
  return is_called;
}

bool pto_is_unknown_wait(const Module *module, const PtoOp *op) {
  if (op->code == PTO_CALL) {
    return !pto_callee(module, op);
  }
  return op->code == PTO_UNKNOWN && (span_find(op->name, "wait") || span_find(op->name, "sync") ||
                                     span_find(op->text, "PIPE_"));
}

uint8_t pto_flag_ids(const Module *module, const PtoOp *op) {
  PtoNumber id = pto_event_id(module->file, op, module->numbers);
  unsigned mask = 0;
  for (int64_t at = id.low; id.low >= 0 && id.high < ASCEND_EVENT_IDS && at <= id.high;
       at += MAX(id.stride, 1)) {
    mask |= 1U << at;
  }
  return mask ? (uint8_t)mask : UINT8_MAX;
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

static void note_traits(const Module *module, const PtoOp *op) {
  if (op->operand_count) {
    module->traits[pto_operand(module->file, op, 0)] |= trait_given_by(op);
  }
  if (op->code == PTO_BIND_SCALE) {
    uint8_t *traits = &module->traits[pto_operand(module->file, op, 1)];
    *traits |= *traits & IS_SCALE ? IS_REBOUND : IS_SCALE;
  }
}

// ptoas leaves a tile unplaced if nothing touches it.
static void require_addresses(const Module *module, const Kernel *kernel) {
  const PtoFile *file = module->file;
  AscendChip chip = kernel->function->chip;
  for (const PtoOp *op = pto_op(module, kernel->first); op < pto_op(module, kernel->end); op++) {
    for (int32_t i = 0; i < op->operand_count; i++) {
      int32_t value = pto_operand(file, op, i);
      const PtoOp *source = pto_op(module, file->values.items[value].op);
      if (source->code != PTO_ALLOCATE || (module->traits[value] & IS_NEEDED) ||
          op->code == PTO_STATEFUL || pto_ignores(module, chip, op, i)) {
        continue;
      }
      module->traits[value] |= IS_NEEDED;
      if (!pto_is_placed(file, source)) {
        pto_refuse_source(file, chip, source, "has no address");
      }
    }
  }
}

static bool reaches_fixed_scratch(const Module *module, const PtoOp *op) {
  if (op->code != PTO_ALLOCATE && op->code != PTO_DECLARE) {
    return false;
  }
  const Area *area = module->areas[op->first_value].items;
  return area->owner == SPS_NONE && pto_areas_meet(area, pto_fixed_scratch());
}

static void note_flag(const Module *module, Kernel *kernel, const PtoOp *op) {
  kernel->has_flags = true;
  kernel->has_run_time_ids = kernel->has_run_time_ids || op->operand_count;
  if (op->from < PIPE_ALL && op->to < PIPE_ALL) {
    kernel->ids.masks[op->from][op->to] |= pto_flag_ids(module, op);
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

// A bit for the one kind of core that has the pipes of all its flags, if only one has.
static unsigned cores_for_flags(const Kernel *kernel) {
  unsigned pipes = 0;
  for (AscendPipe from = PIPE_S; from < PIPE_ALL; from++) {
    for (AscendPipe to = PIPE_S; to < PIPE_ALL; to++) {
      pipes |= kernel->ids.masks[from][to] ? 1U << from | 1U << to : 0;
    }
  }
  bool on_vector = (pipes & 1U << PIPE_V) != 0;
  bool on_cube = (pipes & (1U << PIPE_MTE1 | 1U << PIPE_M | 1U << PIPE_FIX)) != 0;
  return on_cube == on_vector ? 0 : 1U << (on_cube ? CUBE_CORE : VECTOR_CORE);
}

static void choose_cores(const Module *module, Kernel *kernel, unsigned in_sections,
                         unsigned by_tiles) {
  const PtoOp *head = pto_op(module, kernel->function->op);
  unsigned cores = in_sections | (head->core == ANY_CORE ? by_tiles : 1U << head->core);
  cores = cores ? cores : cores_for_flags(kernel);
  if (cores == (1U << CUBE_CORE | 1U << VECTOR_CORE) && !in_sections) {
    pto_refuse_source(module->file, kernel->function->chip, head,
                      "has work for both kinds of core, and no sections");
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
    if (pto_runs_on_pipe(op) || op->code == PTO_UNKNOWN || op->code == PTO_LOCK) {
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
    kernel->has_scalar_accesses |= op->code == PTO_LOAD_SCALAR || op->code == PTO_STORE_SCALAR;
    kernel->has_locks |= op->code == PTO_LOCK;
    kernel->reaches_fixed_scratch |= reaches_fixed_scratch(module, op);
  }
  kernel->has_work = busy != 0;
  kernel->ends_fenced = !(busy & ~fenced);
  choose_cores(module, kernel, in_sections, by_tiles);
}

AscendCore pto_unstated_core(const Module *module, const Kernel *kernel) {
  bool is_stated = kernel->has_sections || pto_op(module, kernel->function->op)->core != ANY_CORE;
  return is_stated ? ANY_CORE : kernel->cores[0];
}

static void make_room_for_pops(Module *module) {
  int32_t count = module->file->ops.count;
  module->rings = ZERO_ARRAY(module->arena, Areas, module->file->values.count);
  module->overwrites = ZERO_ARRAY(module->arena, IntVec, count);
  module->is_guarded = ZERO_ARRAY(module->arena, bool, count);
  module->intruders = ZERO_ARRAY(module->arena, Intruder, count);
}

static void study_kernel(Module *module, Kernel *kernel) {
  pto_settle_values(module, kernel);
  require_addresses(module, kernel);
  if (module->rings) {
    if (pto_place_rings(module, kernel)) {
      pto_settle_values(module, kernel);
    }
    pto_find_overwrites(module, kernel);
    pto_match_frees(module, kernel);
  }
  survey(module, kernel);
}

static void count_calls(const Module *module, Kernel *kernel) {
  for (int32_t index = kernel->first; kernel->has_calls && index < kernel->end; index++) {
    const PtoOp *op = pto_op(module, index);
    const Kernel *callee = pto_callee(module, op);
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
    note_traits(module, op);
    if (op->code == PTO_POP && !module->rings) {
      make_room_for_pops(module);
    }
  }
  for (int32_t index = 0; index < file->functions.count; index++) {
    const PtoFunction *function = &file->functions.items[index];
    Kernel *kernel = &module->kernels[index];
    *kernel = (Kernel){
        .function = function, .first = function->op + 1, .end = file->ops.items[function->op].next};
    *table_slot(&module->kernel_names, function->name) = index;
    study_kernel(module, kernel);
  }
  for (int32_t index = 0; index < file->functions.count; index++) {
    count_calls(module, &module->kernels[index]);
  }
  pto_bind_tensors(module);
  pto_find_shares(module);
  return module;
}
