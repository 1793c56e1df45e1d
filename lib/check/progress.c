// Whether the parties finish on every schedule. From cheap to dear: run one schedule; prove from
// it that all others pair up the same way; failing that, run the schedules that the proof's doubts
// point to, then random ones, and last search them all under a budget.
#include "check/progress/progress.h"
#include "check/analyses.h"

enum {
  SEARCH_BUDGET = 1 << 25,
  RANDOM_STEP_BUDGET = 1 << 21,
  MIN_RANDOM_RUNS = 2,
  MAX_RANDOM_RUNS = 16
};

static const Rule PARTY_ORDER = {"party-order",
                                 "parties meet by position, so keep these in their written order"};

static sps_status report_findings(const sps_program *program) {
  sps_status status = SPS_OK;
  for (int32_t index = 0; index < program->parties->findings.count; index++) {
    const sps_diagnostic *finding = &program->parties->findings.items[index];
    Rule rule = {finding->name, finding->hint};
    sps_diagnostic *said = NULL;
    if (finding->severity == SPS_NOTE) {
      said = report_note(program->context, finding->place, "%s", finding->message);
    } else {
      said = (finding->severity == SPS_ERROR ? report_error : report_warning)(
          program->context, &rule, finding->place, "%s", finding->message);
    }
    if (finding->node != SPS_NONE) {
      attach_nodes(said, program, finding->node, finding->other);
    }
    status = finding->severity == SPS_ERROR ? SPS_ILLEGAL : status;
  }
  return status;
}

static bool fails_under(Arena *scratch, Run *run, Policy policy) {
  run_parties(scratch, run, policy);
  return run->outcome != GOES_WELL;
}

static bool provoke_races(Arena *scratch, Run *run, const Doubts *doubts) {
  for (int32_t index = 0; index < doubts->count; index++) {
    Step first = effect_of(&run->world, doubts->races[index].first);
    Step second = effect_of(&run->world, doubts->races[index].second);
    if (fails_under(scratch, run, (Policy){first, SPS_NONE, 0}) ||
        fails_under(scratch, run, (Policy){first, second, 0})) {
      return true;
    }
  }
  return false;
}

static bool try_random_runs(Arena *scratch, Run *run) {
  int32_t runs = MIN(MAX(RANDOM_STEP_BUDGET / (run->count + 1), MIN_RANDOM_RUNS), MAX_RANDOM_RUNS);
  for (int32_t seed = 1; seed <= runs; seed++) {
    if (fails_under(scratch, run, (Policy){SPS_NONE, SPS_NONE, (uint64_t)seed})) {
      return true;
    }
  }
  return false;
}

// Leaves a schedule that fails in `run`, if it finds one.
static sps_status judge_runs(const sps_program *program, Run *run) {
  Arena *scratch = &program->context->scratch;
  report_progress(program->context, "running the parties", 0, 0);
  if (fails_under(scratch, run, (Policy){SPS_NONE, SPS_NONE, 0})) {
    explain_run(program, run, false);
    return run->outcome == MEETS_UNKNOWN ? SPS_UNDECIDED : SPS_ILLEGAL;
  }
  Doubts doubts;
  report_progress(program->context, "proving the other schedules", 0, 0);
  if (prove_all_runs(scratch, run, &doubts)) {
    return SPS_OK;
  }
  report_progress(program->context, "looking for a hang", 0, 0);
  if (!provoke_races(scratch, run, &doubts) && !try_random_runs(scratch, run) &&
      !search_all_runs(scratch, run, SEARCH_BUDGET)) {
    explain_doubts(program, &doubts);
    return SPS_UNDECIDED;
  }
  if (run->outcome == GOES_WELL) {
    return SPS_OK;
  }
  explain_run(program, run, true);
  return SPS_ILLEGAL;
}

typedef struct Request {
  const sps_program *program;
  sps_step_visitor visit;
  void *user;
} Request;

static void visit_step(const Request *request, Step step) {
  sps_event event = step_event(step);
  request->visit(request->user, request->program->parties->events.items[event].party, event,
                 is_landing(step));
}

static sps_status judge(void *argument) {
  const Request *request = argument;
  const sps_program *program = request->program;
  sps_status found = report_findings(program);
  Run run = run_create(&program->context->scratch, program->parties);
  sps_status status = judge_runs(program, &run);
  if (status == SPS_ILLEGAL && request->visit) {
    for (int32_t index = 0; index < run.count; index++) {
      visit_step(request, run.steps[index]);
    }
    if (run.faulty != SPS_NONE) {
      visit_step(request, run.faulty);
    }
  }
  return worse_status(found, status);
}

sps_status sps_check_parties(const sps_program *program, sps_step_visitor visit, void *user) {
  Request request = {program, visit, user};
  return program->parties ? protect(program->context, judge, &request) : SPS_OK;
}

// The events were built from the written order, so they describe no other.
static sps_status check_event_order(const sps_program *program, const sps_node *order) {
  bool *has_events = ZERO_ARRAY(&program->context->scratch, bool, program->nodes.count);
  for (sps_event event = 0; event < program->parties->origins.count; event++) {
    sps_node node = program->parties->origins.items[event].node;
    if (node != SPS_NONE) {
      has_events[node] = true;
    }
  }
  sps_node last = SPS_NONE;
  for (int32_t place = 0; place < program->nodes.count; place++) {
    sps_node node = order[place];
    if (has_events[node] && node < last) {
      attach_nodes(report_error(program->context, &PARTY_ORDER, node_place(program, last),
                                "%s has moved ahead of %s", node_title(program, last),
                                node_title(program, node)),
                   program, last, node);
      return SPS_ILLEGAL;
    }
    last = has_events[node] ? node : last;
  }
  return SPS_OK;
}

sps_status check_progress(const sps_program *program, const Arrangement *arrangement) {
  sps_status status =
      program->nodes.count ? check_event_order(program, arrangement->order) : SPS_OK;
  return status == SPS_OK ? judge(&(Request){program, NULL, NULL}) : status;
}
