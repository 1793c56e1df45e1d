// Judges a kernel's launch.
#include "targets/ascend/pto/cross_core.h"
#include "targets/ascend/pto/fifo.h"

static const Rule LOOSE_END = {"fifo-end-missing",
                               "check a file that holds both parts of the kernel"};
static const Rule FIFO_VERSION = {"fifo-may-hang", "give the FIFO more slots, or free them sooner"};
static const Rule UNKNOWN_WAIT = {"unknown-wait", "check the kernel without it"};
static const Rule SLOTS_IN_USE = {"slots-in-use", "give the FIFO an argument of its own"};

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

static const PtoOp *find_unknown_wait(const Module *module) {
  const PtoOp *op = module->file->ops.items;
  const PtoOp *end = op + module->file->ops.count;
  while (op < end && !pto_is_unknown_wait(module, op)) {
    op++;
  }
  return op < end && module->file->functions.count ? op : NULL;
}

static bool asks_for_block(const PtoOp *op) { return span_starts(op->name, "pto.get_block_"); }

typedef struct Request {
  Job *job;
  const Module *module;
  bool with_fifos;
  AscendLaunch *launch;
} Request;

static sps_status check_launch(void *argument) {
  const Request *request = argument;
  Job *job = request->job;
  CrossPlan plan = plan_launch(job, request->module, request->with_fifos);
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
  const PtoOp *wait = find_unknown_wait(module);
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
  return module->shares || find_operation(module->file, pto_is_fifo_operation) ||
         find_operation(module->file, pto_is_crossing) || find_unknown_wait(module);
}

sps_status pto_check_cross_core(Job *job, const Module *module, AscendLaunch *launch) {
  const PtoFile *file = module->file;
  bool has_fifos = find_operation(file, pto_is_fifo_operation) != NULL;
  bool has_flags = find_operation(file, pto_is_crossing) != NULL;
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
