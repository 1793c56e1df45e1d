// Finds a kernel's parts and its launch.
#include "targets/ascend/pto/cross_core.h"

enum { MAX_BLOCKS = 1024 };

// A command that writes a result does so even if its FIFOs are undecided, so it gives up sooner.
enum { MAX_STEPS = 1 << 26, MAX_STEPS_FOR_RESULT = 1 << 22 };

static const Rule BAD_OPTION = {"bad-option", "see 'splitsched --help'"};
static const Rule WHICH_PART = {"ambiguous-part", "name the launch's functions with --part"};

static void find_callees(CrossPlan *plan) {
  const PtoFile *file = plan->file;
  plan->callees = NONE_ARRAY(plan->arena, int32_t, file->ops.count);
  for (int32_t index = 0; index < file->ops.count; index++) {
    const Kernel *callee = pto_callee(plan->module, &file->ops.items[index]);
    if (callee) {
      plan->callees[index] = (int32_t)(callee - plan->module->kernels);
    }
  }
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
      bool counts =
          pto_is_crossing(op) || (plan->with_fifos && pto_is_fifo_operation(op)) ||
          (with_pipes && (pto_is_flag(op) || op->code == PTO_BARRIER)) ||
          (op->code == PTO_CALL && (callee == SPS_NONE || has[callee] || round == PTO_MAX_DEPTH));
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
  const bool *is_called = pto_find_called(plan->module);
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

CrossPlan plan_launch(const Job *job, const Module *module, bool with_fifos) {
  CrossPlan plan = {
      .arena = job->arena, .module = module, .file = module->file, .with_fifos = with_fifos};
  bool has_result = job->output.count > 0;
  plan.max_steps = with_fifos && has_result ? MAX_STEPS_FOR_RESULT : MAX_STEPS;
  find_callees(&plan);
  plan.takes_part = find_sharers(&plan);
  plan.crossings[0] = count_crossings(&plan, plan.takes_part, false);
  plan.crossings[1] = count_crossings(&plan, find_sharers(&plan), true);
  read_launch(job, &plan);
  survey_flags(&plan);
  survey_fifos(&plan);
  return plan;
}
