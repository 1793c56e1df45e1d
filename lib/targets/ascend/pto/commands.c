// `check`, `sync` and `schedule`, one core of one function at a time.
#include "targets/ascend/pto/commands.h"

static const Rule RELIES_ON_BOUNDS = {
    "relies-on-bounds", "nothing needs to change; `sync` would add what makes it safe for others"};
static const Rule CORE_UNDECIDED = {"core-undecided", "`check` on the result says why"};
static const Rule SCALAR_PART = {"scalar-part", "`sync` adds the flags that make it certain"};

// Flags under conditions on a loop's counter may pair up on every path that can run, and not on
// all.
static bool needs_unrolling(Module *module, const Kernel *kernel, AscendCore core) {
  return kernel->has_run_time_ids ||
         (kernel->has_flags && !pto_passes(module, kernel, core, WITH_FLAGS) &&
          pto_passes(module, kernel, core, WITH_FLAGS | EXACTLY));
}

// Kernels ship that leave a vector operation's part on S unordered, and no source says whether the
// hardware forgives that.
static sps_status judge_closely(const PtoLowering *lowering) {
  size_t diagnostics = sps_diagnostic_count(lowering->context);
  sps_status status = pto_judge(lowering);
  if (status != SPS_ILLEGAL || !lowering->has_unlisted_parts ||
      !(pto_passes(lowering->module, lowering->kernel, lowering->core,
                   lowering->mode | AS_LISTED) ||
        pto_passes(lowering->module, lowering->kernel, lowering->core,
                   WHOLE | EXACTLY | AS_LISTED))) {
    return status;
  }
  report_error(lowering->context, &SCALAR_PART,
               pto_first_error(lowering->module->file, diagnostics),
               "undecided: all that is unordered is work that the library does on S within a "
               "vector operation");
  return SPS_UNDECIDED;
}

// What fails only on paths that cannot run, or in bytes that are not touched, is no error.
static PtoLowering *check_paths(Module *module, const Kernel *kernel, AscendCore core,
                                sps_status *status) {
  sps_context *context = module->file->context;
  size_t diagnostics = sps_diagnostic_count(context);
  PtoLowering *lowering =
      pto_lower(module, kernel, core, WHOLE | (kernel->has_run_time_ids ? EXACTLY : 0));
  *status = kernel->has_run_time_ids ? judge_closely(lowering) : pto_judge(lowering);
  if (*status != SPS_ILLEGAL || kernel->has_run_time_ids) {
    return lowering;
  }
  sps_place place = pto_first_error(module->file, diagnostics);
  sps_drop_diagnostics(context, diagnostics);
  sps_program_destroy(lowering->program);
  pto_find_guarded_pops(module, kernel, core);
  bool is_conditional = needs_unrolling(module, kernel, core);
  bool unrolls = is_conditional || (!pto_passes(module, kernel, core, WHOLE | WITH_BOUNDS) &&
                                    pto_passes(module, kernel, core, WHOLE | EXACTLY));
  lowering = pto_lower(module, kernel, core, WHOLE | (unrolls ? EXACTLY : WITH_BOUNDS));
  *status = judge_closely(lowering);
  pto_forget_guarded_pops(module, kernel);
  if (*status == SPS_OK && !is_conditional) {
    report_warning(context, &RELIES_ON_BOUNDS, place,
                   "this is safe only for the exact trip counts and addresses");
  }
  return lowering;
}

PtoLowering *pto_check_core(Module *module, const Kernel *kernel, AscendCore core,
                            sps_status *status) {
  size_t diagnostics = sps_diagnostic_count(module->file->context);
  PtoLowering *lowering = check_paths(module, kernel, core, status);
  if (*status == SPS_ILLEGAL && kernel->has_flags) {
    *status = pto_review_pairing(module, kernel, core, WITH_FLAGS, diagnostics);
  }
  return lowering;
}

sps_status pto_check(Module *module) {
  sps_status verdict = pto_screen(module);
  for (int32_t index = 0; index < module->file->functions.count; index++) {
    const Kernel *kernel = &module->kernels[index];
    for (int32_t i = 0; i < kernel->core_count; i++) {
      sps_status status = SPS_OK;
      sps_program_destroy(pto_check_core(module, kernel, kernel->cores[i], &status)->program);
      verdict = worse_status(verdict, status);
    }
  }
  return verdict;
}

// Sync --------------------------------------------------------------------------------------------

// Unwinds unless the flags pair up. True if they also order everything.
static bool unrolled_is_complete(Module *module, const Kernel *kernel, AscendCore core) {
  sps_context *context = module->file->context;
  bool pairs_up = pto_passes(module, kernel, core, WITH_FLAGS | EXACTLY);
  size_t diagnostics = sps_diagnostic_count(context);
  PtoLowering *lowering = pto_lower(module, kernel, core, WHOLE | EXACTLY);
  sps_status status = pto_judge(lowering);
  sps_program_destroy(lowering->program);
  must(context, pairs_up ? SPS_OK : status);
  bool is_complete = status == SPS_OK && sps_diagnostic_count(context) == diagnostics;
  sps_drop_diagnostics(context, diagnostics);
  return is_complete;
}

// The inserter takes any path to be possible, so it cannot count on flags that need unrolling: it
// works round their ids. True if the result must then be checked.
static bool sync_core(Module *module, Kernel *kernel, AscendCore core, Splices *splices) {
  const IdSet *doubtful =
      kernel->has_flags ? pto_find_doubtful_ids(module, kernel, core, WITH_FLAGS) : NULL;
  bool is_unrolled = doubtful || needs_unrolling(module, kernel, core);
  module->ignored_ids = doubtful;
  bool is_complete = is_unrolled && unrolled_is_complete(module, kernel, core);
  module->ignored_ids = NULL;
  if (is_complete) {
    return doubtful != NULL;
  }
  PtoLowering *lowering =
      pto_lower(module, kernel, core, FOR_SYNC | WITH_EFFECTS | (is_unrolled ? 0 : WITH_FLAGS));
  must(lowering->context, lowering->status);
  const sps_insertion *insertions = NULL;
  size_t count = 0;
  must(lowering->context, sps_sync(lowering->program, &insertions, &count));
  pto_splice(splices, lowering, insertions, count);
  sps_program_destroy(lowering->program);
  return is_unrolled;
}

static bool sync_kernel(Module *module, Kernel *kernel, Splices *splices) {
  bool needs_check = false;
  int32_t first = splices->lines.count;
  int32_t signals = splices->signals;
  for (int32_t i = 0; i < kernel->core_count; i++) {
    needs_check = sync_core(module, kernel, kernel->cores[i], splices) || needs_check;
  }
  for (int32_t i = first; i < splices->lines.count; i++) {
    const Splice *line = &splices->lines.items[i];
    if (line->kind == SPS_SIGNAL) {
      kernel->ids.masks[line->from][line->to] |= (uint8_t)(1U << line->id);
    }
  }
  if (kernel->has_flags || splices->signals > signals) {
    splices->kinds[kernel->function->op] = (uint8_t)pto_unstated_core(module, kernel);
  }
  pto_splice_closing(splices, kernel);
  return needs_check;
}

Module *pto_study_result(const Module *module, const Text *output) {
  Source *result = NEW_ARRAY(module->arena, Source, 1);
  *result =
      (Source){arena_format(module->arena, "%s with its new sync", module->file->source->path),
               text_span(output)};
  return pto_study(module->arena, pto_parse(module->arena, result));
}

sps_status pto_warn_if_undecided(const Module *module, const Rule *rule, sps_status status,
                                 size_t diagnostics) {
  if (status != SPS_UNDECIDED) {
    return status;
  }
  const PtoFile *file = module->file;
  const sps_diagnostic *doubt = pto_next_error(file, diagnostics);
  const char *name = arena_format(module->arena, "%s", doubt ? doubt->name : "unknown");
  sps_drop_diagnostics(file->context, diagnostics);
  report_warning(file->context, rule, (sps_place){file->source->path, 0, 0},
                 "whether the result can hang or race is undecided (%s)", name);
  return SPS_OK;
}

sps_status pto_sync(Module *module, Splices *splices, Text *output) {
  sps_context *context = module->file->context;
  size_t diagnostics = sps_diagnostic_count(context);
  sps_status status = pto_screen(module);
  bool needs_check = status == SPS_UNDECIDED;
  must(context, needs_check ? SPS_OK : status);
  sps_drop_diagnostics(context, diagnostics);
  *splices = pto_no_splices(module);
  // Callers come last, since they must keep clear of the ids that their callees take.
  for (int has_calls = 0; has_calls < 2; has_calls++) {
    for (int32_t index = 0; index < module->file->functions.count; index++) {
      if (module->kernels[index].has_calls == has_calls) {
        needs_check = sync_kernel(module, &module->kernels[index], splices) || needs_check;
      }
    }
  }
  pto_write_spliced(splices, output);
  diagnostics = sps_diagnostic_count(context);
  status = needs_check ? pto_check(pto_study_result(module, output)) : SPS_OK;
  return pto_warn_if_undecided(module, &CORE_UNDECIDED, status, diagnostics);
}

// Schedule ----------------------------------------------------------------------------------------

typedef struct Edges {
  Arena *arena;
  VEC(sps_edge_info) undelayed;
} Edges;

static void note_edge(void *user, sps_node from, sps_node to, uint32_t delay) {
  Edges *edges = user;
  if (!delay) {
    VEC_PUSH(edges->arena, &edges->undelayed, (sps_edge_info){from, to, SPS_NONE});
  }
}

// On pipes, a write must wait until an earlier read or write is over, not just begun.
static void delay_all_edges(const PtoLowering *lowering) {
  Edges edges = {.arena = lowering->module->arena};
  must(lowering->context, sps_visit_edges(lowering->program, note_edge, &edges));
  for (int32_t i = 0; i < edges.undelayed.count; i++) {
    sps_edge_info edge = edges.undelayed.items[i];
    must(lowering->context, sps_add_edge(lowering->program, edge.from, edge.to, edge.delay));
  }
}

PtoLowering *pto_schedule_core(Module *module, const Kernel *kernel, AscendCore core,
                               sps_effort effort) {
  PtoLowering *lowering = pto_lower(module, kernel, core, FOR_ORDER | WHOLE);
  sps_options options;
  sps_options_init(&options);
  options.effort = effort;
  delay_all_edges(lowering);
  must(lowering->context, sps_schedule(lowering->program, &options));
  return lowering;
}

static void reorder_core(Job *job, PtoLowering *lowering, int32_t *taken_by) {
  if (job->explain) {
    job->explain(job, lowering->program);
  }
  const sps_node *order = sps_order(lowering->program);
  for (sps_node node = 0; node < lowering->op_of_node.count; node++) {
    int32_t index = lowering->op_of_node.items[node];
    if (pto_is_movable(lowering->module, lowering->kernel, pto_op(lowering->module, index))) {
      taken_by[index] = lowering->op_of_node.items[order[node]];
    }
  }
  sps_program_destroy(lowering->program);
}

int32_t pto_reorder(Job *job, Module *module, Text *output) {
  int32_t *taken_by = NONE_ARRAY(module->arena, int32_t, module->file->ops.count);
  for (int32_t index = 0; index < module->file->functions.count; index++) {
    const Kernel *kernel = &module->kernels[index];
    for (int32_t i = 0; i < kernel->core_count; i++) {
      reorder_core(job, pto_schedule_core(module, kernel, kernel->cores[i], job->effort), taken_by);
    }
  }
  int32_t moved = 0;
  for (int32_t index = 0; index < module->file->ops.count; index++) {
    moved += taken_by[index] != SPS_NONE && taken_by[index] != index;
  }
  if (moved) {
    pto_write_reordered(module->file, taken_by, output);
  }
  return moved;
}
