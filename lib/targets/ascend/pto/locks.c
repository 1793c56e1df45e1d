// A5's buffer locks must be taken and given back in turn, by one pipe, on every path. That is the
// order rule for flags, so each lock is lowered to an id: in a pool of all pipes, and in its
// pipe's.
#include "targets/ascend/pto/lower.h"
#include "targets/ascend/pto/scanner.h"

static const Rule UNPAIRED_LOCK = {
    "unpaired-lock", "give each get_buf an rls_buf on the same pipe before the id is taken again"};
static const Rule UNKNOWN_LOCK = {
    "unknown-lock", "use mode 0, and compute the id from constants and loop counters"};
static const Rule BAD_LOCK = {"bad-lock", "only A5 has buffer locks, with ids from 0 to 31"};

enum { LOCK_IDS = 32 };

typedef struct Lock {
  AscendPipe pipe;
  PtoNumber id;
  int64_t mode;
} Lock;

// By its own name, or by that of an operation, as ptoas maps them.
static AscendPipe pipe_for(Span word) {
  static const struct {
    const char *name;
    AscendPipe pipe;
  } KINDS[] = {{"TLOAD", PIPE_MTE2},    {"TSTORE_VEC", PIPE_MTE3}, {"TSTORE_ACC", PIPE_FIX},
               {"TMOV_M2L", PIPE_MTE1}, {"TMOV_M2B", PIPE_MTE1},   {"TMOV_M2S", PIPE_FIX},
               {"TMOV_M2V", PIPE_V},    {"TMOV_V2M", PIPE_FIX},    {"TMATMUL", PIPE_M},
               {"TVEC", PIPE_V},        {"TVECWAIT_EVENT", PIPE_V}};
  for (size_t i = 0; i < COUNT_OF(KINDS); i++) {
    if (span_is(word, KINDS[i].name)) {
      return KINDS[i].pipe;
    }
  }
  return pto_pipe_named(word);
}

// The pipe, the id and perhaps a mode, in one of several spellings.
static Lock read_lock(const Module *module, const PtoOp *op) {
  Lock lock = {PIPE_OTHER, ANY_NUMBER, 0};
  Scanner scanner =
      scanner_over(span_between(span_end(op->name), span_end(op->text)), module->file->separator);
  int32_t count = 0;
  int32_t operand = 0;
  for (Span word = scanner_next(&scanner); word.length && !span_is(word, "{");
       word = scanner_next(&scanner)) {
    int64_t written = 0;
    bool is_operand = span_starts(word, "%") && operand < op->operand_count;
    if (is_operand || span_to_integer(word, &written)) {
      PtoNumber number = is_operand ? operand_number(module, op, operand++) : pto_exactly(written);
      lock.id = count == 0 ? number : lock.id;
      lock.mode = count++ == 1 ? number.low | number.high : lock.mode;
    } else if (lock.pipe == PIPE_OTHER) {
      lock.pipe = pipe_for(unquoted(word));
    }
  }
  lock.mode |= pto_integer_attribute(op, "mode", 0);
  return lock;
}

uint32_t pto_lock_ids(const Module *module, const PtoOp *op) {
  PtoNumber id = read_lock(module, op).id;
  return pto_is_constant(id) && id.low >= 0 && id.low < LOCK_IDS ? 1U << id.low : UINT32_MAX;
}

// A pool's number is its pipe's.
void pto_add_lock_pools(const PtoLowering *lowering) {
  for (AscendPipe pipe = PIPE_S; pipe <= PIPE_ALL; pipe++) {
    const char *name = pipe == PIPE_ALL ? "buffer locks"
                                        : arena_format(lowering->module->arena, "locks of PIPE_%s",
                                                       ASCEND_PIPE_NAMES[pipe]);
    sps_pool pool = SPS_NONE;
    must(lowering->context, sps_add_pool(lowering->program, name, LOCK_IDS, &pool));
  }
}

static void add_end(PtoLowering *lowering, const PtoOp *op, bool takes, sps_pool pool, int64_t id) {
  sps_node_info info = pto_node_for(lowering, op);
  info.kind = takes ? SPS_SIGNAL : SPS_WAIT;
  info.flags |= SPS_HAS_ID;
  info.pool = pool;
  info.id = id;
  pto_add_node(lowering, op, &info);
}

static sps_status lower_lock(PtoLowering *lowering, const PtoOp *op) {
  Lock lock = read_lock(lowering->module, op);
  sps_place place = pto_place(lowering->module->file, op);
  bool is_known = lock.pipe < PIPE_ALL && !lock.mode && pto_is_constant(lock.id);
  if (lowering->kernel->function->chip != ASCEND_A5 ||
      (is_known && (lock.id.low < 0 || lock.id.low >= LOCK_IDS))) {
    report_error(lowering->context, &BAD_LOCK, place, "the chip has no such lock");
    return SPS_ILLEGAL;
  }
  if (!is_known) {
    report_error(lowering->context, &UNKNOWN_LOCK, place, "this lock cannot be followed");
    return SPS_UNDECIDED;
  }
  if (pto_is_ignored(lowering->module, LOCK_POOL, lock.id.low)) {
    return SPS_OK;
  }
  bool takes = span_starts(op->name, "pto.get_buf");
  add_end(lowering, op, takes, PIPE_ALL, lock.id.low);
  add_end(lowering, op, takes, (sps_pool)lock.pipe, lock.id.low);
  return SPS_OK;
}

void pto_lower_lock(PtoLowering *lowering, const PtoOp *op) {
  if (op->code == PTO_LOCK) {
    lowering->status = worse_status(lowering->status, lower_lock(lowering, op));
    return;
  }
  const Kernel *callee = pto_callee(lowering->module, op);
  if (callee && (callee->has_locks || callee->has_calls)) {
    report_error(lowering->context, &UNKNOWN_LOCK, pto_place(lowering->module->file, op),
                 "locks are not followed into a call");
    lowering->status = worse_status(lowering->status, SPS_UNDECIDED);
  }
}

sps_status pto_check_locks(Module *module, const Kernel *kernel, AscendCore core) {
  if (!kernel->has_locks || pto_passes(module, kernel, core, ONLY_LOCKS)) {
    return SPS_OK;
  }
  sps_context *context = module->file->context;
  size_t first = sps_diagnostic_count(context);
  PtoLowering *lowering = pto_lower(module, kernel, core, ONLY_LOCKS | EXACTLY);
  sps_status status = pto_judge(lowering);
  const sps_diagnostic *fault = sps_get_diagnostic(context, first);
  if (status == SPS_ILLEGAL && lowering->status == SPS_OK && fault) {
    sps_place place = pto_first_error(module->file, first);
    const char *problem = "is never given back";
    if (strcmp(fault->name, "nested-signal") == 0) {
      problem = "is still held here, so this pipe waits for ever";
    } else if (strcmp(fault->name, "unprimed-wait") == 0) {
      problem = "is given back by a pipe that does not hold it";
    }
    int64_t id = fault->id;
    sps_drop_diagnostics(context, first);
    report_error(context, &UNPAIRED_LOCK, place, "on some path, lock %jd %s", (intmax_t)id,
                 problem);
  }
  sps_program_destroy(lowering->program);
  return status == SPS_ILLEGAL ? pto_review_pairing(module, kernel, core, ONLY_LOCKS, first)
                               : status;
}
