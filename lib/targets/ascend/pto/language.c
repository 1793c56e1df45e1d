#include "targets/language.h"

#include "targets/ascend/pto/commands.h"
#include "targets/ascend/pto/cross_core.h"

static const Rule EMPTY = {"empty-input", "give the text that `ptoas --emit-pto-ir` prints"};
static const Rule LAUNCH_UNDECIDED = {"launch-undecided", "`check` on the result says why"};
static const Rule NO_SUCH_FUNCTION = {"no-such-function", "name one that the file defines"};

static Module *study(const Job *job, const Source *source) {
  return pto_study(job->arena, pto_parse(job->arena, source));
}

static Module *study_input(const Job *job) {
  Module *module = study(job, &job->input);
  if (!module->file->ops.count) {
    reject(job->context, &EMPTY, (sps_place){job->input.path, 1, 1}, "the file holds no operation");
  }
  pto_warn_of_unknowns(module);
  return module;
}

static void add_launch(Job *job, const AscendLaunch *launch) {
  if (launch->cubes || launch->vectors) {
    add_figure(job, "cube_cores", launch->cubes);
    add_figure(job, "vector_cores", launch->vectors);
    text_format(&job->summary, "%schecked for a launch of %d cube and %d vector core%s",
                job->summary.count ? "; " : "", launch->cubes, launch->vectors,
                plural_ending(launch->vectors));
  }
}

static sps_status check(Job *job) {
  Module *module = study_input(job);
  AscendLaunch launch;
  sps_status status = pto_check(module);
  status = worse_status(status, pto_check_cross_core(job, module, &launch));
  add_launch(job, &launch);
  if (job->original) {
    status = worse_status(status, pto_compare(module, study(job, job->original)));
  }
  add_figure(job, "functions", module->file->functions.count);
  return status;
}

// A new wait can hold up a flag between cores, so it is the result that is judged.
static sps_status judge_result(Job *job, const Module *module, AscendLaunch *launch) {
  return pto_check_cross_core(job, pto_study_result(module, &job->output), launch);
}

// Unless the flags between cores are shown to cover the memory that they share, a second pass
// orders each with all work on that memory.
static sps_status sync_launch(Job *job, Module *module, Splices *splices, AscendLaunch *launch) {
  size_t diagnostics = sps_diagnostic_count(job->context);
  sps_status status = judge_result(job, module, launch);
  if (module->shares && (status == SPS_ILLEGAL || status == SPS_UNDECIDED)) {
    sps_drop_diagnostics(job->context, diagnostics);
    module = study(job, module->file->source);
    module->guards_shares = true;
    job->output.count = 0;
    must(job->context, pto_sync(module, splices, &job->output));
    status = judge_result(job, module, launch);
  }
  return pto_warn_if_undecided(module, &LAUNCH_UNDECIDED, status, diagnostics);
}

static sps_status sync_module(Job *job, Module *module) {
  Splices splices;
  AscendLaunch launch = {0};
  sps_status status = pto_sync(module, &splices, &job->output);
  if (status == SPS_OK && pto_involves_others(module)) {
    status = sync_launch(job, module, &splices, &launch);
  }
  text_format(&job->summary, "added %d flag pair%s, %d barrier%s and %d PIPE_ALL", splices.signals,
              plural_ending(splices.signals), splices.barriers, plural_ending(splices.barriers),
              splices.fences);
  add_figure(job, "pairs", splices.signals);
  add_figure(job, "barriers", splices.barriers);
  add_figure(job, "fences", splices.fences);
  add_launch(job, &launch);
  return status;
}

static sps_status add_sync(Job *job) { return sync_module(job, study_input(job)); }

static sps_status schedule(Job *job) {
  Text reordered = {.arena = job->arena};
  Module *module = study_input(job);
  int32_t moved = pto_reorder(job, module, &reordered);
  text_format(&job->summary, "moved %d operation%s, ", moved, plural_ending(moved));
  add_figure(job, "moved", moved);
  Source source = {job->input.path, text_span(&reordered)};
  return sync_module(job, moved ? study(job, &source) : module);
}

static const Kernel *kernel_to_draw(const Job *job, const Module *module) {
  const char *name = find_setting(job, "function");
  for (int32_t index = 0; index < module->file->functions.count; index++) {
    const Kernel *kernel = &module->kernels[index];
    if (name ? span_is(kernel->function->name, name) : kernel->has_work) {
      return kernel;
    }
  }
  reject(job->context, &NO_SUCH_FUNCTION, (sps_place){job->input.path, 0, 0},
         "there is no function %s", name ? name : "with work on a pipe");
}

static sps_status draw(Job *job, sps_program **program) {
  Module *module = study_input(job);
  const Kernel *kernel = kernel_to_draw(job, module);
  const char *section = find_setting(job, "section");
  if (section && strcmp(section, "cube") != 0 && strcmp(section, "vector") != 0) {
    reject(job->context, &BAD_ARGUMENT, NOWHERE, "--section takes cube or vector");
  }
  bool second = kernel->core_count > 1 && section && strcmp(section, "vector") == 0;
  sps_status status = SPS_OK;
  *program = pto_check_core(module, kernel, kernel->cores[second], &status)->program;
  if (!kernel->has_flags) { // nothing moves across flags, which are then the more telling picture
    sps_program_destroy(*program);
    *program = pto_schedule_core(module, kernel, kernel->cores[second], job->effort)->program;
  }
  return status;
}

static const char *const EXTENSIONS[] = {".pto", NULL};

static const Option OPTIONS[] = {
    {"function", "NAME", "the function that `view` draws (default: the first with work)",
     1 << VIEW},
    {"section", "cube|vector", "the section that `view` draws, if there are both (default: cube)",
     1 << VIEW},
    PTO_CROSS_CORE_OPTIONS,
    {0}};

const Language PTO_LANGUAGE = {.name = "pto",
                               .extensions = EXTENSIONS,
                               .options = OPTIONS,
                               .schedule = schedule,
                               .check = check,
                               .sync = add_sync,
                               .draw = draw};
