// Lowers single operations into nodes and tokens.
#include <inttypes.h>

#include "targets/ascend/pto/operations.h"
#include "targets/ascend/pto/write.h"

static const Rule UNKNOWN_OPERATION = {"unknown-operation",
                                       "it may touch anything, so it needs PIPE_ALL on each side"};
static const Rule NO_SUCH_FLAG = {"no-such-flag", "relay through a third pipe, or use PIPE_ALL"};
static const Rule SCALAR_BARRIER = {"scalar-barrier", "remove it: PIPE_S runs in order"};
static const Rule UNKNOWN_ID = {"unknown-id", "compute the id from constants and loop counters"};
static const Rule BAD_ID = {"bad-id", "event ids run from 0 to 7"};

enum { MAX_SEPARATE_ADDRESSES = 32, MAX_SEPARATE_ROWS = 256 };
static const uint64_t MADE_UP_BYTES = (uint64_t)1 << 60;

// The machine -------------------------------------------------------------------------------------

static void find_pools(PtoLowering *lowering) {
  const sps_pool_info *info = NULL;
  for (sps_pool pool = 0; (info = sps_get_pool(lowering->program, pool)); pool++) {
    lowering->pools[info->from][info->to] = pool;
    unsigned in_use =
        lowering->mode & WITH_FLAGS ? 0 : lowering->kernel->ids.masks[info->from][info->to];
    for (; in_use; in_use &= in_use - 1) {
      must(lowering->context, sps_reserve_id(lowering->program, pool, __builtin_ctz(in_use)));
    }
  }
}

static void begin_program(PtoLowering *lowering) {
  sps_context *context = lowering->context;
  must(context, sps_program_create(context, &lowering->program));
  sps_program *program = lowering->program;
  must(context, sps_set_file(program, lowering->module->file->source->path));
  memset(lowering->pools, 0xff, sizeof lowering->pools);
  if (lowering->mode & ONLY_LOCKS) {
    pto_add_lock_pools(lowering);
  } else if (!(lowering->mode & FOR_ORDER)) {
    must(context,
         sps_use_target(program, ascend_target(lowering->kernel->function->chip, lowering->core)));
    must(context, sps_set_sync_rules(program, SPS_CAUSAL_RULE));
    find_pools(lowering);
  }
  must(context, sps_set_issue_width(program, ASCEND_PIPES));
  for (AscendPipe pipe = PIPE_S; pipe < PIPE_ALL; pipe++) {
    must(context, sps_add_unit(program, ASCEND_PIPE_NAMES[pipe], 1, NULL));
  }
  for (Space space = SPACE_VEC; space < SPACE_COUNT; space++) {
    must(context, sps_add_token(program, SPACE_NAMES[space], &lowering->spaces[space]));
  }
}

PtoLowering pto_new_lowering(Module *module, const Kernel *kernel, AscendCore core, unsigned mode) {
  PtoLowering lowering = {.module = module,
                          .kernel = kernel,
                          .core = core,
                          .mode = mode,
                          .context = module->file->context,
                          .ranges = {.arena = module->arena},
                          .name = {.arena = module->arena}};
  // `sync` adds those barriers all the same, as ptoas does.
  lowering.m_keeps_order = core == CUBE_CORE && (mode & WITH_EFFECTS) &&
                           !(mode & (FOR_SYNC | FOR_ORDER)) &&
                           pto_products_keep_order(module, kernel);
  begin_program(&lowering);
  return lowering;
}

// Tokens ------------------------------------------------------------------------------------------

static sps_token range_token(PtoLowering *lowering, const Area *area, uint64_t first,
                             uint64_t end) {
  uint64_t key[] = {area->space, first, end};
  int32_t *token = table_slot(&lowering->ranges, KEY_OF(key));
  if (*token == SPS_NONE) {
    lowering->name.count = 0;
    if (area->owner == SPS_NONE) {
      text_format(&lowering->name, "%s[%" PRIu64 ":%" PRIu64 "]", SPACE_NAMES[area->space], first,
                  end);
    } else {
      text_add_span(&lowering->name, lowering->module->file->values.items[area->owner].name);
    }
    must(lowering->context, sps_add_range(lowering->program, text_string(&lowering->name),
                                          lowering->spaces[area->space], first, end, token));
  }
  return *token;
}

static void add_area(PtoLowering *lowering, IntVec *tokens, const Area *area) {
  Arena *arena = lowering->module->arena;
  PtoNumber address = area->address;
  if (!area->size) {
    VEC_PUSH(arena, tokens, lowering->spaces[area->space]);
    return;
  }
  if ((lowering->mode & UNROLLED) && area->pitch && pto_is_constant(address) &&
      area->size / area->pitch < MAX_SEPARATE_ROWS) {
    for (int64_t at = address.low; at < address.low + area->size; at += area->pitch) {
      sps_token token = range_token(lowering, area, at, at + area->width);
      VEC_PUSH(arena, tokens, token);
    }
    return;
  }
  uint64_t base = area->owner == SPS_NONE
                      ? 0
                      : MADE_UP_BYTES + (uint64_t)lowering->module->tensor_of[area->owner];
  bool has_gaps = address.stride > area->size &&
                  (address.high - address.low) / address.stride < MAX_SEPARATE_ADDRESSES;
  for (int64_t at = address.low, last = at; last < address.high || at == address.low;
       at += MAX(address.stride, 1)) {
    last = has_gaps ? at : address.high;
    sps_token token = range_token(lowering, area, base + at, base + last + area->size);
    VEC_PUSH(arena, tokens, token);
  }
}

static void add_areas(PtoLowering *lowering, IntVec *tokens, Areas areas) {
  for (int32_t i = 0; i < areas.count; i++) {
    if (!lowering->only_pop ||
        areas.items[i].owner == pto_operand(lowering->module->file, lowering->only_pop, 0)) {
      add_area(lowering, tokens, &areas.items[i]);
    }
  }
}

// Nodes -------------------------------------------------------------------------------------------

sps_node_info pto_node_for(PtoLowering *lowering, const PtoOp *op) {
  sps_node_info info;
  sps_node_init(&info);
  lowering->name.count = 0;
  text_add_span(&lowering->name, op->name);
  info.operation = text_string(&lowering->name);
  info.line = op->line;
  info.column = op->column;
  if ((lowering->mode & FOR_ORDER) && !pto_is_movable(lowering->module, lowering->kernel, op)) {
    info.flags = SPS_IMMOVABLE;
  }
  return info;
}

sps_node pto_add_node(PtoLowering *lowering, const PtoOp *op, const sps_node_info *info) {
  sps_node node = SPS_NONE;
  must(lowering->context, sps_add_node(lowering->program, info, &node));
  VEC_PUSH(lowering->module->arena, &lowering->op_of_node,
           (int32_t)(op - lowering->module->file->ops.items));
  return node;
}

static sps_node add_inert(PtoLowering *lowering, const PtoOp *op) {
  sps_node_info info = pto_node_for(lowering, op);
  info.latency = 0;
  return pto_add_node(lowering, op, &info);
}

static void add_fence(PtoLowering *lowering, const PtoOp *op, AscendPipe pipe) {
  sps_node_info info = pto_node_for(lowering, op);
  info.kind = SPS_FENCE;
  info.pipe = pipe == PIPE_ALL ? SPS_NONE : (sps_pipe)pipe;
  info.latency = 0;
  pto_add_node(lowering, op, &info);
}

static void hide_ids(const PtoLowering *lowering, sps_node node, const IdUse *use) {
  static const IdUse NO_IDS;
  if (memcmp(use, &NO_IDS, sizeof NO_IDS) == 0) {
    return;
  }
  for (AscendPipe from = PIPE_S; from < PIPE_ALL; from++) {
    for (AscendPipe to = PIPE_S; to < PIPE_ALL; to++) {
      sps_pool pool = lowering->pools[from][to];
      for (unsigned ids = use->masks[from][to]; ids && pool != SPS_NONE; ids &= ids - 1) {
        must(lowering->context, sps_hide_id(lowering->program, node, pool, __builtin_ctz(ids)));
      }
    }
  }
}

static sps_node add_opaque(PtoLowering *lowering, const PtoOp *op) {
  sps_node_info info = pto_node_for(lowering, op);
  sps_node node = pto_add_node(lowering, op, &info);
  if (!(lowering->mode & FOR_ORDER)) { // there it is immovable, and its fences are yet to come
    must(lowering->context, sps_mark_node(lowering->program, node, SPS_OPAQUE));
  }
  return node;
}

// Nobody knows which ids it uses inside, so new flags keep clear of those that it may. The kernel's
// own flags are its author's choice.
static void add_unknown(PtoLowering *lowering, const PtoOp *op) {
  sps_node node = add_opaque(lowering, op);
  if (!(lowering->mode & FOR_SYNC) || op->code == PTO_LOCK) {
    return;
  }
  unsigned suspects = op->code == PTO_CALL ? UINT8_MAX : (1U << MAX_HIDDEN_IDS) - 1;
  IdUse use;
  for (AscendPipe from = PIPE_S; from < PIPE_ALL; from++) {
    for (AscendPipe to = PIPE_S; to < PIPE_ALL; to++) {
      use.masks[from][to] = (uint8_t)(suspects & ~lowering->kernel->ids.masks[from][to]);
    }
  }
  hide_ids(lowering, node, &use);
}

static void add_overwritten(PtoLowering *lowering, const PtoOp *pop) {
  const Module *module = lowering->module;
  IntVec earlier = pto_slots_taken(module, pop);
  for (int32_t i = 0; i < earlier.count; i++) {
    bool is_exempt = lowering->only_pop
                         ? !lowering->takes_slot
                         : (lowering->mode & WITH_BOUNDS) && module->is_guarded[earlier.items[i]];
    if (!is_exempt) {
      add_areas(lowering, &lowering->writes,
                operand_areas(module, pto_op(module, earlier.items[i]), 0));
    }
  }
}

static void add_operand(PtoLowering *lowering, const PtoOp *op, AscendPipe pipe, int32_t operand) {
  const Module *module = lowering->module;
  add_areas(lowering, pto_writes(module, op, pipe, operand) ? &lowering->writes : &lowering->reads,
            operand_areas(module, op, operand));
}

// A flag between cores speaks for its own pipe alone. So that it covers what the others do with
// shared memory, it writes a made-up byte of its pipe, which that work reads.
static void add_guard(PtoLowering *lowering, IntVec *tokens, AscendPipe pipe) {
  uint64_t at = 2 * MADE_UP_BYTES + pipe;
  sps_token token =
      range_token(lowering, &(Area){.space = SPACE_GM, .owner = SPS_NONE}, at, at + 1);
  VEC_PUSH(lowering->module->arena, tokens, token);
}

static bool is_guarding(const PtoLowering *lowering) {
  return lowering->module->guards_shares && (lowering->mode & FOR_SYNC);
}

static void add_guards(PtoLowering *lowering, const PtoOp *op, AscendPipe pipe) {
  const Module *module = lowering->module;
  if (pto_speaks_for_one_pipe(lowering->kernel->function->chip, op)) {
    add_guard(lowering, &lowering->writes, pipe);
  }
  for (AscendPipe other = PIPE_S; other < PIPE_ALL; other++) {
    if (other != pipe && module->shares[op - module->file->ops.items].count) {
      add_guard(lowering, &lowering->reads, other);
    }
  }
}

static sps_node add_phase(PtoLowering *lowering, const PtoOp *op, AscendPipe pipe) {
  const Module *module = lowering->module;
  AscendChip chip = lowering->kernel->function->chip;
  lowering->reads.count = lowering->writes.count = 0;
  for (int32_t i = 0; i < op->operand_count; i++) {
    if (pto_touches(module, chip, op, pipe, i)) {
      add_operand(lowering, op, pipe, i);
    }
  }
  if (op->code == PTO_POP) {
    add_overwritten(lowering, op);
  }
  for (int32_t i = 0; op->code == PTO_FREE && i < pto_slots_taken(module, op).count; i++) {
    add_operand(lowering, pto_op(module, pto_slots_taken(module, op).items[i]), pipe, 0);
  }
  if (lowering->kernel->reaches_fixed_scratch && pto_uses_fixed_scratch(module, chip, op)) {
    add_areas(lowering, &lowering->writes, (Areas){pto_fixed_scratch(), 1});
  }
  if (is_guarding(lowering)) {
    add_guards(lowering, op, pipe);
  }
  sps_node_info info = pto_node_for(lowering, op);
  info.unit = (sps_unit)pipe;
  info.pipe = lowering->mode & FOR_ORDER ? SPS_NONE : (sps_pipe)pipe;
  info.reads = lowering->reads.items;
  info.read_count = (uint32_t)lowering->reads.count;
  info.writes = lowering->writes.items;
  info.write_count = (uint32_t)lowering->writes.count;
  return pto_add_node(lowering, op, &info);
}

static void lower_work(PtoLowering *lowering, const PtoOp *op) {
  AscendChip chip = lowering->kernel->function->chip;
  Phases phases = pto_phases(lowering->module, chip, op);
  if (!phases.count) {
    add_unknown(lowering, op);
    return;
  }
  IdUse hidden = pto_hidden_ids(lowering->module, chip, op, phases);
  PtoRoute route = (PtoRoute)op->spec->route;
  if (phases.count > 1 &&
      (route == AS_CONCAT || route == AS_QUOTIENT || route == AS_SCALAR_FIRST)) {
    lowering->has_unlisted_parts = true;
    phases.count = lowering->mode & AS_LISTED ? 1 : phases.count;
  }
  hide_ids(lowering, add_phase(lowering, op, phases.pipes[0]), &hidden);
  for (int32_t i = 1; i < phases.count && !(lowering->mode & FOR_ORDER); i++) {
    sps_node node = add_phase(lowering, op, phases.pipes[i]);
    must(lowering->context, sps_mark_node(lowering->program, node, SPS_CONTINUES));
  }
  if (phases.pipes[0] == PIPE_M && lowering->m_keeps_order) {
    add_fence(lowering, op, PIPE_M);
  }
}

// A function that only starts others needs no fence, if each of those has its core to itself.
static bool call_is_isolated(const PtoLowering *lowering, const Kernel *callee) {
  const Kernel *caller = lowering->kernel;
  int32_t sharing = caller->calls_to[ANY_CORE];
  for (AscendCore core = CUBE_CORE; core <= VECTOR_CORE; core++) {
    bool is_used =
        callee->cores[0] == core || callee->cores[0] == ANY_CORE || callee->core_count > 1;
    sharing += is_used ? caller->calls_to[core] : 0;
  }
  bool ends_fenced = (lowering->mode & FOR_SYNC) || callee->ends_fenced;
  return !caller->has_work && (sharing == 1 || (ends_fenced && !callee->has_calls));
}

static void lower_call(PtoLowering *lowering, const PtoOp *op) {
  const Kernel *callee = pto_callee(lowering->module, op);
  if (!callee) {
    add_unknown(lowering, op);
    return;
  }
  bool is_idle = !callee->has_work && !callee->has_calls;
  sps_node node = is_idle || call_is_isolated(lowering, callee) ? add_inert(lowering, op)
                                                                : add_opaque(lowering, op);
  IdUse ids = callee->ids;
  if (callee->has_calls) {
    memset(&ids, 0xff, sizeof ids);
  }
  hide_ids(lowering, node, &ids);
}

// NULL unless the operation must be fenced for want of knowledge.
static const char *what_is_unknown(const Module *module, const Kernel *kernel, const PtoOp *op) {
  if (pto_is_opaque(op)) {
    return op->code == PTO_LOCK ? "is not counted on to order anything"
                                : "is not a known operation";
  }
  if (op->code == PTO_CALL && !pto_callee(module, op)) {
    return "runs a function that the file does not define";
  }
  bool is_vague = pto_runs_on_pipe(op) && !pto_phases(module, kernel->function->chip, op).count;
  return is_vague ? "has an operand whose memory or pipe is not known" : NULL;
}

void pto_warn_of_unknowns(const Module *module) {
  Table warned = {.arena = module->arena};
  for (int32_t function = 0; function < module->file->functions.count; function++) {
    const Kernel *kernel = &module->kernels[function];
    for (const PtoOp *op = pto_op(module, kernel->first); op < pto_op(module, kernel->end); op++) {
      const char *problem = what_is_unknown(module, kernel, op);
      if (problem && table_get(&warned, op->name) == SPS_NONE) {
        *table_slot(&warned, op->name) = 1;
        report_warning(module->file->context, &UNKNOWN_OPERATION, pto_place(module->file, op),
                       "'%.*s' %s", SPAN_ARGS(op->name), problem);
      }
    }
  }
}

// Sync that is already there ----------------------------------------------------------------------

static void fault(PtoLowering *lowering, sps_status status) {
  lowering->status = worse_status(lowering->status, status);
}

static void lower_flag(PtoLowering *lowering, const PtoOp *op) {
  sps_place place = pto_place(lowering->module->file, op);
  PtoNumber id = pto_event_id(lowering->module->file, op, lowering->module->numbers);
  sps_node_info info = pto_node_for(lowering, op);
  info.pool = MAX(op->from, op->to) < PIPE_ALL ? lowering->pools[op->from][op->to] : SPS_NONE;
  if (info.pool == SPS_NONE) {
    bool is_sure = lowering->kernel->function->chip == ASCEND_A3 || op->from == op->to;
    report_error(lowering->context, &NO_SUCH_FLAG, place, "%s %s flag from PIPE_%s to PIPE_%s",
                 ascend_target(lowering->kernel->function->chip, lowering->core),
                 is_sure ? "has no" : "is not known to have a", ASCEND_PIPE_NAMES[op->from],
                 ASCEND_PIPE_NAMES[op->to]);
    fault(lowering, is_sure ? SPS_ILLEGAL : SPS_UNDECIDED);
  } else if (!pto_is_constant(id)) {
    report_error(lowering->context, &UNKNOWN_ID, place, "the id of this flag cannot be worked out");
    fault(lowering, SPS_UNDECIDED);
  } else if (id.low < 0 || id.low >= ASCEND_EVENT_IDS) {
    report_error(lowering->context, &BAD_ID, place, "this flag's id comes to %" PRId64, id.low);
    fault(lowering, SPS_ILLEGAL);
  } else if (!pto_is_ignored(lowering->module, flag_pool(op), id.low)) {
    info.kind = op->code == PTO_SET_FLAG ? SPS_SIGNAL : SPS_WAIT;
    info.flags |= SPS_HAS_ID;
    info.id = id.low;
    info.latency = 0;
    pto_add_node(lowering, op, &info);
  }
}

static void lower_barrier(PtoLowering *lowering, const PtoOp *op) {
  if (op->from == PIPE_S) {
    report_error(lowering->context, &SCALAR_BARRIER, pto_place(lowering->module->file, op),
                 "there is no barrier on PIPE_S");
    fault(lowering, SPS_ILLEGAL);
  }
  add_fence(lowering, op, op->from);
}

bool pto_is_movable(const Module *module, const Kernel *kernel, const PtoOp *op) {
  bool is_shared = kernel->core_count > 1 && op->core == pto_op(module, kernel->function->op)->core;
  return op->code == PTO_DATA && !op->result_count && !is_shared &&
         pto_has_own_lines(module->file, (int32_t)(op - module->file->ops.items)) &&
         pto_phases(module, kernel->function->chip, op).count == 1;
}

static void lower_sync(PtoLowering *lowering, const PtoOp *op) {
  bool is_kept = (lowering->mode & WITH_FLAGS) != 0;
  if (lowering->mode & FOR_ORDER) {
    if (is_kept) {
      add_inert(lowering, op);
    }
  } else if (op->code == PTO_BARRIER) {
    lower_barrier(lowering, op);
  } else if (is_kept) {
    lower_flag(lowering, op);
  }
}

// Of the operations that need no sync: whether nothing may be moved across it.
static bool is_in_the_way(const PtoOp *op) {
  return (op->code >= PTO_STATEFUL && op->code <= PTO_OPEN_FIFO) || op->code == PTO_SECTION ||
         op->code == PTO_END;
}

void pto_lower_op(PtoLowering *lowering, int32_t index) {
  const PtoOp *op = pto_op(lowering->module, index);
  if (lowering->mode & ONLY_LOCKS) {
    pto_lower_lock(lowering, op);
  } else if (pto_is_flag(op) || op->code == PTO_BARRIER) {
    lower_sync(lowering, op);
  } else if (!(lowering->mode & WITH_EFFECTS)) {
    return;
  } else if (pto_runs_on_pipe(op)) {
    lower_work(lowering, op);
  } else if (pto_is_opaque(op)) {
    add_unknown(lowering, op);
  } else if (op->code == PTO_CALL) {
    lower_call(lowering, op);
  } else if (is_guarding(lowering) &&
             pto_speaks_for_one_pipe(lowering->kernel->function->chip, op)) {
    add_phase(lowering, op, op->from);
  } else if (op->code == PTO_CROSS_CORE || ((lowering->mode & FOR_ORDER) && is_in_the_way(op))) {
    add_inert(lowering, op);
  }
}
