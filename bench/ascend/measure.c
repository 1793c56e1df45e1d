#include "measure.h"

#include "../sync/model.h"
#include "cli/input.h"
#include "targets/ascend/pto/commands.h"

enum { PATHS = 200, MOST_TRIPS = 8 };

typedef struct Request {
  sps_context *context;
  Arena *arena;
  const char *stem;
  Measurement *result;
} Request;

static Module *study(Arena *arena, Span text) {
  Source *source = NEW_ARRAY(arena, Source, 1);
  *source = (Source){"kernel.pto", text};
  return pto_study(arena, pto_parse(arena, source));
}

static Module *load(const Request *request, const char *ending) {
  const char *path = arena_format(request->arena, "%s.%s.pto", request->stem, ending);
  Source source;
  load_source(request->arena, path, false, &source);
  return study(request->arena, source.text);
}

// Both timers see the same paths in any two versions of a kernel.
static int64_t time_of(Module *module, int64_t (*timer)(const sps_program *, const Paths *)) {
  int64_t total = 0;
  for (int32_t index = 0; index < module->file->functions.count; index++) {
    const Kernel *kernel = &module->kernels[index];
    for (int32_t i = 0; i < kernel->core_count; i++) {
      PtoLowering *lowering =
          pto_lower(module, kernel, kernel->cores[i], WITH_FLAGS | WITH_EFFECTS);
      if (lowering->status != SPS_OK) {
        return 0;
      }
      Paths paths = random_paths(lowering->program, 1, PATHS, 0, MOST_TRIPS);
      total += timer(lowering->program, &paths);
      sps_program_destroy(lowering->program);
    }
  }
  return total;
}

static Outcome judge(Module *module) {
  sps_context *context = module->file->context;
  sps_drop_diagnostics(context, 0);
  Outcome outcome = {.status = pto_check(module)};
  outcome.is_clean = outcome.status == SPS_OK && sps_diagnostic_count(context) == 0;
  for (int32_t index = 0; index < module->file->ops.count; index++) {
    const PtoOp *op = pto_op(module, index);
    outcome.pairs += op->code == PTO_SET_FLAG;
    outcome.barriers += op->code == PTO_BARRIER && op->from != PIPE_ALL;
    outcome.fences += op->code == PTO_BARRIER && op->from == PIPE_ALL;
  }
  return outcome;
}

static Outcome judge_and_time(Module *module) {
  Outcome outcome = judge(module);
  outcome.time = time_of(module, modelled_time);
  return outcome;
}

static Module *synced(Module *module, Splices *splices) {
  Text text = {.arena = module->arena};
  must(module->file->context, pto_sync(module, splices, &text));
  return study(module->arena, text_span(&text));
}

// Takes the pair's lines out of the text, and asks `check`.
static bool is_idle(const Splices *all, const bool *is_in_pair) {
  const Module *module = all->module;
  Arena *arena = arena_create(module->file->context);
  Splices rest = *all;
  rest.first = COPY_ARRAY(arena, int32_t, all->first, module->file->ops.count);
  rest.lines.items = COPY_ARRAY(arena, Splice, all->lines.items, all->lines.count);
  for (int32_t index = 0; index < module->file->ops.count; index++) {
    for (int32_t *link = &rest.first[index]; *link != SPS_NONE;) {
      if (is_in_pair[*link]) {
        *link = rest.lines.items[*link].next;
      } else {
        link = &rest.lines.items[*link].next;
      }
    }
  }
  Text text = {.arena = arena};
  pto_write_spliced(&rest, &text);
  bool idle = judge(study(arena, text_span(&text))).is_clean;
  arena_dispose(arena);
  return idle;
}

static int32_t count_idle(const Splices *splices) {
  bool *is_in_pair = NEW_ARRAY(splices->module->arena, bool, splices->lines.count);
  int32_t idle = 0;
  for (int32_t pair = 0; pair < splices->pair_count; pair++) {
    bool exists = false;
    for (int32_t i = 0; i < splices->lines.count; i++) {
      is_in_pair[i] = splices->lines.items[i].pair == pair;
      exists = exists || is_in_pair[i];
    }
    idle += exists && is_idle(splices, is_in_pair);
  }
  return idle;
}

static int32_t count_inner_fences(const Splices *splices) {
  int32_t count = 0;
  for (int32_t index = 0; index < splices->module->file->ops.count; index++) {
    for (int32_t at = splices->first[index]; at != SPS_NONE; at = splices->lines.items[at].next) {
      const Splice *line = &splices->lines.items[at];
      count += line->from == PIPE_ALL &&
               (line->next != SPS_NONE || pto_op(splices->module, index)->code != PTO_RETURN);
    }
  }
  return count;
}

static sps_status measure(void *argument) {
  Request *request = argument;
  Measurement *result = request->result;
  request->arena = arena_create(request->context);
  Module *placed = load(request, "placed");
  Text reordered = {.arena = request->arena};
  bool moved = pto_reorder(&(Job){.effort = SPS_NORMAL}, placed, &reordered) > 0;
  Splices splices;
  Module *scheduled =
      synced(moved ? study(request->arena, text_span(&reordered)) : placed, &splices);
  Module *ours = synced(placed, &splices);
  *result = (Measurement){.keeps_meaning = pto_compare(ours, placed) == SPS_OK &&
                                           pto_compare(scheduled, placed) == SPS_OK};
  result->synced = judge_and_time(ours);
  result->scheduled = judge_and_time(scheduled);
  result->peer = judge_and_time(load(request, "synced"));
  result->idle_pairs = count_idle(&splices);
  result->inner_fences = count_inner_fences(&splices);
  result->least_time = time_of(placed, dependence_time);
  sps_drop_diagnostics(request->context, 0);
  arena_dispose(request->arena);
  return SPS_OK;
}

sps_status measure_kernel(sps_context *context, const char *stem, Measurement *measurement) {
  return protect(context, measure, &(Request){context, NULL, stem, measurement});
}
