// What one core's flags and barriers mean to the other cores.
//
// On A2 and A3 a wait stops the whole core, which is one party. On A5 it stops one pipe, so each
// pipe is a party, and the flags between the pipes carry the order from one to the next.
#include "targets/ascend/pto/cross_core.h"
#include "targets/ascend/pto/scanner.h"

enum { FIRST_SYNCALL_FLAG = 11, LAST_SYNCALL_FLAG = 14 };
enum { HANDOVER = ASCEND_EVENT_IDS }; // the link for order that no flag stands for

static const Rule NO_FFTS = {"ffts-not-set", "call pto.set_ffts first"};
static const Rule BAD_MODE = {"bad-mode", "ffts_mode is 0, 1 or 2"};

// The id that a set or a wait spells out, or SPS_NONE.
static int64_t written_flag_id(const PtoOp *op) {
  Span rest = op->text;
  span_cut(&rest, ',');
  Scanner scanner = scanner_over(rest, '\n');
  int64_t id = 0;
  return span_to_integer(scanner_next(&scanner), &id) && id >= 0
             ? id
             : pto_integer_attribute(op, "event_id", SPS_NONE);
}

void begin_core(CoreRun *run) {
  run->has_ffts = run->plan->launch.chip == ASCEND_A5;
  run->fifos.count = 0;
  run->guesses = 0;
  memset(run->lanes, 0xff, sizeof run->lanes);
  memset(run->links, 0xff, sizeof run->links);
  memset(run->lags, 0, sizeof run->lags);
  memset(run->is_busy, 0, sizeof run->is_busy);
}

Site site_of(CoreRun *run, const PtoOp *op) {
  Lowering *lowering = run->lowering;
  Site *site = &run->sites[op - run->plan->file->ops.items];
  if (!site->title) {
    *site = (Site){.node = SPS_NONE,
                   .place = pto_place(run->plan->file, op),
                   .title = arena_string(lowering->arena, op->name.start, op->name.length)};
    must(lowering->context, sps_add_label(lowering->program, site->title, NULL, &site->label));
  }
  return *site;
}

static sps_party party_of(CoreRun *run, AscendPipe pipe) {
  Lowering *lowering = run->lowering;
  if (run->lanes[pipe] == SPS_NONE) {
    const char *name = run->names[run->core];
    if (pipe != PIPE_S) {
      name = arena_format(lowering->arena, "PIPE_%s of %s", ASCEND_PIPE_NAMES[pipe], name);
    }
    must(lowering->context, sps_add_party(lowering->program, name, &run->lanes[pipe]));
  }
  return run->lanes[pipe];
}

static sps_object link_of(CoreRun *run, AscendPipe from, AscendPipe to, int64_t id) {
  Lowering *lowering = run->lowering;
  sps_object *link = &run->links[from][to][id];
  if (*link == SPS_NONE) {
    const char *name = id == HANDOVER ? arena_format(lowering->arena, "the progress of PIPE_%s",
                                                     ASCEND_PIPE_NAMES[from])
                                      : arena_format(lowering->arena, "event %d from PIPE_%s",
                                                     (int)id, ASCEND_PIPE_NAMES[from]);
    must(lowering->context, sps_add_counter(lowering->program, name, 0, 0, 0, link));
  }
  return *link;
}

static void hand_over(CoreRun *run, const Site *site, AscendPipe from, AscendPipe to) {
  sps_object link = link_of(run, from, to, HANDOVER);
  emit(run->lowering, party_of(run, from), site, event_of(SPS_ADD, link, 1));
  emit(run->lowering, party_of(run, to), site, event_of(SPS_TAKE, link, 1));
}

// The party that performs an operation of this pipe. PIPE_S issues them all.
static sps_party issue_to(CoreRun *run, const Site *site, AscendPipe pipe) {
  if (run->stall == STALLS_CORE || pipe >= PIPE_ALL || pipe == PIPE_S) {
    memset(run->lags, true, sizeof run->lags);
    return party_of(run, PIPE_S);
  }
  if (run->lags[pipe]) {
    hand_over(run, site, PIPE_S, pipe);
  }
  run->lags[pipe] = false;
  run->is_busy[pipe] = true;
  return party_of(run, pipe);
}

static sps_party drain_pipes(CoreRun *run, const Site *site) {
  for (AscendPipe pipe = PIPE_S; pipe < PIPE_ALL; pipe++) {
    if (run->is_busy[pipe]) {
      hand_over(run, site, pipe, PIPE_S);
    }
    run->is_busy[pipe] = false;
  }
  return issue_to(run, site, PIPE_S);
}

bool give_up(CoreRun *run, const PtoOp *op, const char *reason) {
  Site site = site_of(run, op);
  run->is_whole = false;
  emit_unknown(run->lowering, issue_to(run, &site, PIPE_S), &site, reason);
  return false;
}

// Follows the arithmetic back to a value that is not known.
static int32_t first_unknown(const CoreRun *run, int32_t value) {
  const PtoFile *file = run->plan->file;
  const PtoOp *op = &file->ops.items[file->values.items[value].op];
  for (int32_t index = 0; pto_is_arithmetic(op) && index < op->operand_count; index++) {
    int32_t operand = pto_operand(file, op, index);
    if (operand < value && !pto_is_constant(run->numbers[operand])) {
      value = operand;
      op = &file->ops.items[file->values.items[value].op];
      index = -1;
    }
  }
  return value;
}

bool give_up_on(CoreRun *run, const PtoOp *op, int32_t value) {
  Arena *arena = run->lowering->arena;
  const PtoValue *cause = &run->plan->file->values.items[first_unknown(run, value)];
  const PtoOp *source = &run->plan->file->ops.items[cause->op];
  Span name = bare_name(cause);
  if (span_starts(source->name, "pto.get_block_")) {
    return give_up(run, op, "it may differ from block to block; give --blocks");
  }
  return give_up(run, op,
                 source->code == PTO_FUNCTION
                     ? arena_format(arena,
                                    "it depends on the argument %%%.*s; give --arg %.*s=VALUE",
                                    SPAN_ARGS(name), SPAN_ARGS(name))
                     : arena_format(arena, "it depends on %%%.*s, from the %.*s on line %u",
                                    SPAN_ARGS(name), SPAN_ARGS(source->name), source->line));
}

static bool find_id(CoreRun *run, const PtoOp *op, int64_t *id) {
  if (op->operand_count == 0) {
    *id = pto_is_flag(op) ? op->number : written_flag_id(op);
    return *id >= 0 || give_up(run, op, "its id cannot be read");
  }
  int32_t value = pto_operand(run->plan->file, op, 0);
  *id = run->numbers[value].low;
  return pto_is_constant(run->numbers[value]) || give_up_on(run, op, value);
}

// Faults in these are for the check within a core to report.
static bool perform_within(CoreRun *run, const PtoOp *op, const Site *site) {
  int64_t id = 0;
  if (op->code == PTO_BARRIER) {
    if (op->from == PIPE_ALL) {
      drain_pipes(run, site);
    }
    return true;
  }
  if (!find_id(run, op, &id)) {
    return false;
  }
  if (op->from < PIPE_ALL && op->to < PIPE_ALL && id >= 0 && id < ASCEND_EVENT_IDS) {
    bool sets = op->code == PTO_SET_FLAG;
    emit(run->lowering, issue_to(run, site, sets ? op->from : op->to), site,
         event_of(sets ? SPS_ADD : SPS_TAKE, link_of(run, op->from, op->to, id), 1));
  }
  return true;
}

static bool perform_syncall(CoreRun *run, const PtoOp *op, const Site *site) {
  AllMode mode = span_find(op->text, "<aiv_only>") ? ALL_VECTORS : ALL_CORES;
  mode = span_find(op->text, "<aic_only>") ? ALL_CUBES : mode;
  if (span_find(op->text, "<soft>")) {
    return give_up(run, op, "the soft form polls global memory, which is not modelled");
  }
  trace_barrier(run, op, mode);
  cross_core_barrier(run->cross, (Actor){run->core, drain_pipes(run, site), site}, mode, SPS_NONE);
  return true;
}

FlagMode flag_mode(const PtoFile *file, const PtoOp *op) {
  if (span_ends(op->name, "intra_block")) {
    return PARTNER;
  }
  int64_t mode =
      pto_integer_attribute(op, "ffts_mode", span_ends(op->name, "cross_block") ? 0 : OTHER_KIND);
  if (mode < SAME_KIND || mode > OTHER_KIND) {
    reject(file->context, &BAD_MODE, pto_place(file, op), "there is no mode %jd", (intmax_t)mode);
  }
  return (FlagMode)mode;
}

void survey_flags(CrossPlan *plan) {
  const PtoFile *file = plan->file;
  for (const PtoOp *op = file->ops.items; op < file->ops.items + file->ops.count; op++) {
    plan->has_syncall |= span_is(op->name, "pto.syncall");
    if (op->code != PTO_CROSS_CORE || !pto_is_cross_set(op)) {
      continue;
    }
    FlagMode mode = flag_mode(file, op);
    for (int32_t id = 0; id < (op->operand_count ? FLAG_IDS : 1); id++) {
      announce_set(&plan->launch, mode, op->operand_count ? id : written_flag_id(op));
    }
  }
}

bool use_flag(CoreRun *run, const PtoOp *op, bool sets, AscendPipe pipe, FlagMode mode,
              int64_t id) {
  int64_t cut = id & (FLAG_IDS - 1);
  if (run->plan->has_syncall && cut >= FIRST_SYNCALL_FLAG && cut <= LAST_SYNCALL_FLAG) {
    return give_up(run, op, "pto.syncall uses flags 11 to 14 too; take an id below 11");
  }
  Site site = site_of(run, op);
  Actor actor = {run->core, issue_to(run, &site, pipe), &site};
  if (sets) {
    cross_core_set(run->cross, actor, mode, id);
  } else {
    cross_core_wait(run->cross, actor, mode == PARTNER, id);
  }
  return true;
}

static bool perform_flag(CoreRun *run, const PtoOp *op, const Site *site) {
  if (pto_is_cross_set(op) && !run->has_ffts && is_new_fault(run->lowering, site, &NO_FFTS)) {
    add_finding(run->lowering, SPS_ERROR, &NO_FFTS, site,
                "%s of %s comes before any pto.set_ffts, so its report goes nowhere", site->title,
                run->names[run->core]);
  }
  int64_t id = 0;
  if (!find_id(run, op, &id)) {
    return false;
  }
  FlagMode mode = flag_mode(run->plan->file, op);
  int64_t ids = mode == PARTNER && run->kind == CUBE_CORE ? 2 * FLAG_IDS : FLAG_IDS;
  trace_flag(run, op, pto_is_cross_set(op), op->from, mode, id & (ids - 1));
  return use_flag(run, op, pto_is_cross_set(op), op->from, mode, id);
}

bool perform_sync(CoreRun *run, const PtoOp *op) {
  if (op->code != PTO_CROSS_CORE) {
    trace_within(run, op);
    if (run->stall != STALLS_PIPE) {
      return true;
    }
  }
  if (span_is(op->name, "pto.set_ffts")) {
    return run->has_ffts = true;
  }
  Site site = site_of(run, op);
  if (op->code != PTO_CROSS_CORE) {
    return perform_within(run, op, &site);
  }
  return span_is(op->name, "pto.syncall") ? perform_syncall(run, op, &site)
                                          : perform_flag(run, op, &site);
}
