// Finds a kernel's parts and its launch, and judges them.
#include "targets/ascend/pto/cross_core.h"
#include "targets/ascend/pto/fifo.h"

enum { MAX_BLOCKS = 1024 };

// A command that writes a result does so even if its FIFOs are undecided, so it gives up sooner.
enum { MAX_STEPS = 1 << 26, MAX_STEPS_FOR_RESULT = 1 << 22 };

static const Rule BAD_OPTION = {"bad-option", "see 'splitsched --help'"};
static const Rule LOOSE_END = {"fifo-end-missing",
                               "check a file that holds both parts of the kernel"};
static const Rule FIFO_VERSION = {"fifo-may-hang", "give the FIFO more slots, or free them sooner"};
static const Rule UNKNOWN_WAIT = {"unknown-wait", "check the kernel without it"};
static const Rule SLOTS_IN_USE = {"slots-in-use", "give the FIFO an argument of its own"};
static const Rule WHICH_PART = {"ambiguous-part", "name the launch's functions with --part"};

static void find_callees(CrossPlan *plan) {
  const PtoFile *file = plan->file;
  plan->callees = NONE_ARRAY(plan->arena, int32_t, file->ops.count);
  for (int32_t index = 0; index < file->ops.count; index++) {
    if (file->ops.items[index].code == PTO_CALL) {
      plan->callees[index] =
          table_get(&plan->module->kernel_names, pto_symbol(&file->ops.items[index]));
    }
  }
}

bool *find_called(const Module *module) {
  bool *is_called = ZERO_ARRAY(module->arena, bool, module->file->functions.count);
  for (int32_t index = 0; index < module->file->functions.count; index++) {
    const Kernel *caller = &module->kernels[index];
    for (int32_t at = caller->first; caller->has_calls && at < caller->end; at++) {
      const PtoOp *op = pto_op(module, at);
      const Kernel *callee = op->code == PTO_CALL ? pto_callee(module, op) : NULL;
      if (callee && callee != caller) {
        is_called[callee - module->kernels] = true;
      }
    }
  }
  return is_called;
}

static bool function_has(const CrossPlan *plan, const int32_t *before, int32_t function) {
  int32_t op = plan->file->functions.items[function].op;
  return before[plan->file->ops.items[op].next] > before[op];
}

static bool *find_sharers(const CrossPlan *plan) {
  const Module *module = plan->module;
  bool *shares = ZERO_ARRAY(plan->arena, bool, plan->file->functions.count);
  for (int32_t index = 0; module->shares && index < plan->file->functions.count; index++) {
    for (int32_t at = module->kernels[index].first; at < module->kernels[index].end; at++) {
      shares[index] |= module->shares[at].count > 0;
    }
  }
  return shares;
}

// Each round follows calls one level deeper. Past the deepest that is run, every call counts.
static int32_t *count_crossings(const CrossPlan *plan, bool *has, bool with_pipes) {
  const PtoFile *file = plan->file;
  int32_t *before = ZERO_ARRAY(plan->arena, int32_t, file->ops.count + 1);
  bool grew = true;
  for (int32_t round = 0; grew && round <= PTO_MAX_DEPTH; round++) {
    for (int32_t index = 0; index < file->ops.count; index++) {
      const PtoOp *op = &file->ops.items[index];
      int32_t callee = plan->callees[index];
      bool counts = is_crossing(op) || (plan->with_fifos && is_fifo_operation(op)) ||
                    (with_pipes && (pto_is_flag(op) || op->code == PTO_BARRIER)) ||
                    (callee != SPS_NONE && (has[callee] || round == PTO_MAX_DEPTH));
      before[index + 1] = before[index] + counts;
    }
    grew = false;
    for (int32_t function = 0; function < file->functions.count; function++) {
      grew |= !has[function] && function_has(plan, before, function);
      has[function] |= function_has(plan, before, function);
    }
  }
  return before;
}

static int32_t count_setting(const Job *job, const char *name, int32_t absent) {
  const char *text = find_setting(job, name);
  int64_t value = absent;
  if (text && (!span_to_integer(span_of(text), &value) || value < 1 || value > MAX_BLOCKS)) {
    reject(job->context, &BAD_OPTION, NOWHERE, "--%s takes a number from 1 to %d, not '%s'", name,
           MAX_BLOCKS, text);
  }
  return (int32_t)value;
}

static bool has_argument(const PtoFile *file, Span name) {
  for (int32_t index = 0; index < file->values.count; index++) {
    const PtoValue *value = &file->values.items[index];
    if (file->ops.items[value->op].code == PTO_FUNCTION && span_equal(bare_name(value), name)) {
      return true;
    }
  }
  return false;
}

static void read_argument(const Job *job, CrossPlan *plan, const char *text) {
  Span rest = span_of(text + (text[0] == '%'));
  Argument argument = {.name = span_cut(&rest, '=')};
  if (!span_to_integer(rest, &argument.value) || !has_argument(plan->file, argument.name)) {
    reject(job->context, &BAD_OPTION, NOWHERE,
           "--arg takes the name of a function's argument, '=' and an integer, not '%s'", text);
  }
  VEC_PUSH(plan->arena, &plan->arguments, argument);
}

// A function of no stated kind runs on the kinds that it has sections for, or else on both.
static bool runs_on(const PtoFile *file, const PtoFunction *function, AscendCore kind) {
  const PtoOp *head = &file->ops.items[function->op];
  bool has_sections = false;
  for (const PtoOp *op = head; head->core == ANY_CORE && op < &file->ops.items[head->next]; op++) {
    if (op->code == PTO_SECTION && section_kind(op) == kind) {
      return true;
    }
    has_sections |= op->code == PTO_SECTION;
  }
  return head->core == kind || (head->core == ANY_CORE && !has_sections);
}

static void add_part(CrossPlan *plan, const PtoFunction *function) {
  const PtoFile *file = plan->file;
  for (AscendCore kind = CUBE_CORE; kind <= VECTOR_CORE; kind++) {
    const PtoFunction **part = &plan->parts[kind - CUBE_CORE];
    if (!runs_on(file, function, kind)) {
      continue;
    }
    if (*part && *part != function) {
      report_error(file->context, &WHICH_PART, pto_place(file, &file->ops.items[function->op]),
                   "undecided: both '%.*s' and '%.*s' could be the %s part of the launch",
                   SPAN_ARGS((*part)->name), SPAN_ARGS(function->name),
                   kind == CUBE_CORE ? "cube" : "vector");
      unwind(file->context, SPS_UNDECIDED);
    }
    *part = function;
  }
}

static void add_named_part(CrossPlan *plan, const char *name) {
  const PtoFile *file = plan->file;
  for (int32_t index = 0; index < file->functions.count; index++) {
    if (span_is(file->functions.items[index].name, name + (name[0] == '@'))) {
      add_part(plan, &file->functions.items[index]);
      return;
    }
  }
  reject(file->context, &BAD_OPTION, NOWHERE, "--part names no function of the file: '%s'", name);
}

// The parts are the functions that meet other cores and that no other function calls. If those are
// of one kind, and just one function is of the other, that one is the partner.
static void find_parts(CrossPlan *plan) {
  const PtoFile *file = plan->file;
  const bool *is_called = find_called(plan->module);
  for (int32_t index = 0; index < file->functions.count; index++) {
    if (!is_called[index] && plan->takes_part[index]) {
      add_part(plan, &file->functions.items[index]);
    }
  }
  int32_t missing = plan->parts[0] ? 1 : 0;
  const PtoFunction *partner = NULL;
  int32_t candidates = 0;
  for (int32_t index = 0; index < file->functions.count && !plan->parts[missing]; index++) {
    if (!is_called[index] &&
        file->ops.items[file->functions.items[index].op].core == CUBE_CORE + missing) {
      partner = &file->functions.items[index];
      candidates++;
    }
  }
  plan->parts[missing] = candidates == 1 ? partner : plan->parts[missing];
}

typedef struct LaunchType {
  const char *name;
  int32_t cubes;
  int32_t vectors;
  bool is_plain;
} LaunchType;

static LaunchType launch_type(const Job *job, const CrossPlan *plan) {
  static const LaunchType types[] = {{"1:2", 1, 2, false}, {"1:1", 1, 1, false},
                                     {"1:0", 1, 0, false}, {"0:1", 0, 1, false},
                                     {"cube", 1, 0, true}, {"vector", 0, 1, true}};
  const char *name = find_setting(job, "launch");
  if (!name) {
    int32_t cubes = plan->parts[0] != NULL;
    return (LaunchType){NULL, cubes, plan->parts[1] ? 1 + cubes : 0, false};
  }
  for (size_t index = 0; index < COUNT_OF(types); index++) {
    if (strcmp(name, types[index].name) == 0) {
      return types[index];
    }
  }
  reject(job->context, &BAD_OPTION, NOWHERE,
         "--launch is 1:2, 1:1, 1:0, 0:1, cube or vector, not '%s'", name);
}

static void read_launch(const Job *job, CrossPlan *plan) {
  for (int32_t index = 0; index < job->settings.count; index++) {
    const Setting *given = &job->settings.items[index];
    if (strcmp(given->name, "arg") == 0) {
      read_argument(job, plan, given->value);
    } else if (strcmp(given->name, "part") == 0) {
      add_named_part(plan, given->value);
    }
  }
  if (!find_setting(job, "part")) {
    find_parts(plan);
  }
  LaunchType type = launch_type(job, plan);
  plan->blocks = count_setting(job, "blocks", 1);
  plan->launch = (AscendLaunch){.chip = plan->file->functions.items[0].chip,
                                .cubes = plan->blocks * type.cubes,
                                .vectors = plan->blocks * type.vectors,
                                .is_plain = type.is_plain,
                                .chip_cubes = count_setting(job, "cores", 0),
                                .needs_all = find_setting(job, "needs-all-cores") != NULL};
  if (plan->launch.needs_all && !plan->launch.chip_cubes) {
    reject(job->context, &BAD_OPTION, NOWHERE, "--needs-all-cores needs --cores");
  }
  for (int32_t kind = 0; kind < 2; kind++) {
    plan->launch.chip = plan->parts[kind] ? plan->parts[kind]->chip : plan->launch.chip;
  }
}

static sps_status judge(const CrossPlan *plan, Stall stall, const Trace **traces) {
  sps_context *context = plan->file->context;
  sps_program *program = NULL;
  must(context, sps_program_create(context, &program));
  must(context, sps_set_file(program, plan->file->source->path));
  *traces = lower_cores(plan, program, stall);
  sps_status status = sps_check_parties(program, NULL, NULL);
  sps_program_destroy(program);
  must(context, status == SPS_ILLEGAL || status == SPS_UNDECIDED ? SPS_OK : status);
  return status;
}

static sps_status judge_quietly(const CrossPlan *plan, Stall stall, const Trace **traces) {
  size_t diagnostics = sps_diagnostic_count(plan->file->context);
  sps_status status = judge(plan, stall, traces);
  sps_drop_diagnostics(plan->file->context, diagnostics);
  return status;
}

// To follow each pipe of A5 takes the trip count of every loop with a flag in it. Where those are
// not known, the truth lies between a wait that stops its core and one that stops no other pipe.
static sps_status judge_hangs(const CrossPlan *plan, const Trace **traces) {
  if (plan->launch.chip != ASCEND_A5) {
    return judge(plan, STALLS_CORE, traces);
  }
  size_t diagnostics = sps_diagnostic_count(plan->file->context);
  sps_status status = judge(plan, STALLS_PIPE, traces);
  if (status != SPS_UNDECIDED) {
    return status;
  }
  status = judge_quietly(plan, STALLS_CORE, traces);
  if (status == SPS_UNDECIDED ||
      (status == SPS_ILLEGAL && judge_quietly(plan, STALLS_PIPE_ALONE, traces) != SPS_ILLEGAL)) {
    return SPS_UNDECIDED;
  }
  sps_drop_diagnostics(plan->file->context, diagnostics);
  return status == SPS_OK ? SPS_OK : judge(plan, STALLS_PIPE_ALONE, traces);
}

// A hang that needs the version of the library that blocks the most is not certain.
static sps_status judge_versions(CrossPlan *plan, const Trace **traces) {
  sps_context *context = plan->file->context;
  size_t diagnostics = sps_diagnostic_count(context);
  sps_status status = judge_hangs(plan, traces);
  if (status != SPS_ILLEGAL || !plan->with_fifos) {
    return status;
  }
  size_t faults = sps_diagnostic_count(context);
  plan->credits_by_halves = true;
  status = judge_hangs(plan, traces);
  sps_drop_diagnostics(context, faults);
  if (status != SPS_OK) {
    return SPS_ILLEGAL;
  }
  sps_place place = pto_first_error(plan->file, diagnostics);
  sps_drop_diagnostics(context, diagnostics);
  report_error(context, &FIFO_VERSION, place,
               "undecided: this hangs with a version of the library that returns credit only for "
               "a whole ring");
  return SPS_UNDECIDED;
}

static sps_status judge_launch(CrossPlan *plan) {
  const Trace *traces = NULL;
  sps_status status = judge_versions(plan, &traces);
  for (int32_t block = 0; traces && status == SPS_OK && block < plan->blocks; block++) {
    status = pto_check_shares(plan->module, &traces[(size_t)block * BLOCK_CORES]);
  }
  return status;
}

static const PtoOp *find_operation(const PtoFile *file, bool (*test)(const PtoOp *)) {
  for (int32_t index = 0; index < file->ops.count && file->functions.count; index++) {
    if (test(&file->ops.items[index])) {
      return &file->ops.items[index];
    }
  }
  return NULL;
}

static bool asks_for_block(const PtoOp *op) { return span_starts(op->name, "pto.get_block_"); }

// A fence ends the work of any operation but one that waits for others, or runs on by itself.
static bool is_unknown_wait(const PtoOp *op) {
  return op->code == PTO_UNKNOWN && (span_find(op->name, "wait") || span_find(op->name, "sync") ||
                                     span_find(op->text, "PIPE_"));
}

typedef struct Request {
  Job *job;
  const Module *module;
  bool with_fifos;
  AscendLaunch *launch;
} Request;

static sps_status check_launch(void *argument) {
  const Request *request = argument;
  Job *job = request->job;
  CrossPlan plan = {.arena = job->arena,
                    .module = request->module,
                    .file = request->module->file,
                    .with_fifos = request->with_fifos};
  plan.max_steps = plan.with_fifos && job->output.count ? MAX_STEPS_FOR_RESULT : MAX_STEPS;
  find_callees(&plan);
  plan.takes_part = find_sharers(&plan);
  plan.crossings[0] = count_crossings(&plan, plan.takes_part, false);
  plan.crossings[1] = count_crossings(&plan, find_sharers(&plan), true);
  read_launch(job, &plan);
  survey_flags(&plan);
  survey_fifos(&plan);
  *request->launch = plan.launch;
  size_t diagnostics = sps_diagnostic_count(job->context);
  sps_status status = judge_launch(&plan);
  if (status != SPS_OK || find_setting(job, "blocks") ||
      !find_operation(plan.file, asks_for_block)) {
    return status;
  }
  // One block stands for any number only if it does not matter which it is.
  sps_drop_diagnostics(job->context, diagnostics);
  plan.hides_block = true;
  return judge_launch(&plan);
}

// Where the FIFOs cannot be judged, the other flags may still be sure to hang.
static sps_status check_without_fifos(Job *job, const Module *module) {
  size_t diagnostics = sps_diagnostic_count(job->context);
  Module unshared = *module;
  unshared.shares = NULL;
  AscendLaunch launch;
  sps_status status =
      protect(job->context, check_launch, &(Request){job, &unshared, false, &launch});
  if (status != SPS_OK && status != SPS_UNDECIDED) {
    return status;
  }
  sps_drop_diagnostics(job->context, diagnostics);
  return SPS_UNDECIDED;
}

static sps_status report_unknowns(const Module *module, bool has_fifos) {
  const PtoFile *file = module->file;
  const PtoOp *wait = find_operation(file, is_unknown_wait);
  const PtoOp *user = has_fifos ? pto_find_slot_user(module) : NULL;
  if (wait) {
    report_error(file->context, &UNKNOWN_WAIT, pto_place(file, wait),
                 "undecided: '%.*s' may wait for ever, or run on past a fence",
                 SPAN_ARGS(wait->name));
  }
  if (user) {
    report_error(file->context, &SLOTS_IN_USE, pto_place(file, user),
                 "undecided: '%.*s' uses a tensor that also holds the slots of a FIFO",
                 SPAN_ARGS(user->name));
  }
  return wait || user ? SPS_UNDECIDED : SPS_OK;
}

bool pto_involves_others(const Module *module) {
  return module->shares || find_operation(module->file, is_fifo_operation) ||
         find_operation(module->file, is_crossing) || find_operation(module->file, is_unknown_wait);
}

sps_status pto_check_cross_core(Job *job, const Module *module, AscendLaunch *launch) {
  const PtoFile *file = module->file;
  bool has_fifos = find_operation(file, is_fifo_operation) != NULL;
  bool has_flags = find_operation(file, is_crossing) != NULL;
  const PtoOp *loose_end = has_fifos && !find_setting(job, "launch") ? find_loose_end(file) : NULL;
  sps_status status = SPS_OK;
  *launch = (AscendLaunch){0};
  if (loose_end) {
    report_error(job->context, &LOOSE_END, pto_place(file, loose_end),
                 "undecided: the other end of this FIFO is not in the file, so it may hang");
    status = SPS_UNDECIDED;
  } else if (has_fifos || has_flags || module->shares) {
    status = protect(job->context, check_launch, &(Request){job, module, has_fifos, launch});
  }
  if (status == SPS_UNDECIDED && has_fifos && has_flags) {
    status = check_without_fifos(job, module);
  }
  return status == SPS_OK ? report_unknowns(module, has_fifos) : status;
}
