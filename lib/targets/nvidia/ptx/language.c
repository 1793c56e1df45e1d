// `check` on PTX. Each kernel is first run as any cluster of the grid, with no eye on memory. Only
// if a barrier turns out to depend on them does it follow shared memory, or run each cluster.
#include <inttypes.h>

#include "targets/language.h"
#include "targets/nvidia/ptx/messages.h"

enum { MAX_WATCHED_PAGES = 64 };

typedef struct Check {
  Job *job;
  Subject subject;
  Launch launch;
  Flow flow;
  Facts facts;
  bool *suspects;
  Slice slice;
  Watch *watch;
  Arena *run_arena;
  Machine machine;
  uint64_t steps_left;
  Judge judge;
  bool warned;
} Check;

static void slice_again(Check *check) {
  check->slice =
      slice_kernel(check->job->arena, &check->flow, check->watch->page_count > 0, check->suspects);
}

// Whether another run would know more.
static bool learn(Check *check) {
  const Machine *machine = &check->machine;
  Watch *watch = check->watch;
  if (machine->found_race) {
    return true;
  }
  if (learn_mbarriers(machine, check->suspects)) {
    slice_again(check);
    return true;
  }
  if (machine->doubt.kind != DOUBT_VALUE || machine->doubt.cause.kind != CAUSE_UNWATCHED ||
      watch->page_count == MAX_WATCHED_PAGES) {
    return false;
  }
  watch->pages[address_offset(machine->doubt.cause.detail) / PAGE_BYTES] = true;
  if (watch->page_count++ == 0) {
    slice_again(check);
  }
  return true;
}

static void run(Check *check, const uint32_t *corner) {
  do {
    arena_reset(check->run_arena);
    check->machine =
        (Machine){check->run_arena, &check->flow, &check->slice, &check->launch,
                  &check->facts,    corner,       check->watch,  .steps_left = check->steps_left};
    run_cluster(&check->machine);
    check->steps_left = check->machine.steps_left;
  } while (learn(check));
}

static const char *name_cta(const Check *check, uint32_t rank) {
  const Machine *machine = &check->machine;
  const uint32_t *corner = machine->corner;
  const uint32_t *shape = check->launch.cluster;
  if (!corner) {
    return machine->rank_count == 1 ? "" : arena_format(machine->arena, " of rank %u", rank);
  }
  uint32_t width = MAX(shape[0], 1);
  uint32_t height = MAX(shape[1], 1);
  return arena_format(machine->arena, " of block %u,%u,%u", corner[0] + (rank % width),
                      corner[1] + (rank / width % height), corner[2] + (rank / width / height));
}

// A fault that comes before any warp stops is a fault all the same.
static sps_status judge_run(Check *check) {
  const Machine *machine = &check->machine;
  sps_context *context = check->job->context;
  ClusterLog log = {machine->logs,
                    machine->warp_count,
                    .file = check->job->input.path,
                    .registers = check->launch.registers,
                    .checks_exits = !find_setting(check->job, "allow-peer-exit"),
                    .user = &check->subject,
                    .site_count = check->flow.end,
                    .describe_site = describe_ptx_site,
                    .describe_mbarrier = describe_shared_mbarrier};
  for (int32_t rank = 0; rank < machine->rank_count; rank++) {
    log.cta_names[rank] = name_cta(check, rank);
  }
  check->subject.log = &log;
  size_t before = sps_diagnostic_count(context);
  DoubtKind doubt = machine->doubt.kind;
  bool is_spent = doubt == DOUBT_STEPS || machine->event_count > MAX_CLUSTER_EVENTS;
  sps_status status =
      is_spent || doubt == DOUBT_DIVERGED ? SPS_UNDECIDED : judge_cluster(&check->judge, &log);
  if (doubt != DOUBT_NONE && (status == SPS_OK || status == SPS_UNDECIDED)) {
    sps_drop_diagnostics(context, before);
    status = report_doubt(&check->subject, &machine->doubt);
  }
  if (machine->idle_wait != SPS_NONE && !check->warned) {
    report_idle_wait(&check->subject, machine->idle_wait);
    check->warned = true;
  }
  check->subject.log = NULL;
  return status;
}

static sps_status check_each_cluster(Check *check) {
  const Launch *launch = &check->launch;
  uint64_t total = volume(launch->grid) / MAX(volume(launch->cluster), 1);
  sps_status status = SPS_OK;
  for (uint64_t number = 0; number < total && status == SPS_OK; number++) {
    uint32_t corner[3];
    uint64_t rest = number;
    for (int axis = 0; axis < 3; axis++) {
      uint32_t size = MAX(launch->cluster[axis], 1);
      corner[axis] = (uint32_t)(rest % (launch->grid[axis] / size)) * size;
      rest /= launch->grid[axis] / size;
    }
    report_progress(check->job->context, "checking clusters", number, total);
    run(check, corner);
    status = judge_run(check);
  }
  return status;
}

static bool can_hang(Facts *facts) {
  const Flow *flow = facts->flow;
  bool has_meeting = false;
  for (int32_t pc = 0; pc < flow->end; pc++) {
    Op op = flow->kernel->code.items[pc].op;
    if (flow->spins[pc] || touches_barrier(op) || op == OP_GROUP_WAIT) {
      return true;
    }
    has_meeting |= gathers_lanes(&flow->kernel->code.items[pc]);
  }
  for (int32_t pc = 0; has_meeting && pc < flow->end; pc++) {
    if (can_strand_lanes(facts, pc) ||
        (is_meeting(facts, pc) && meeting_mask(facts, pc) != ALL_LANES)) {
      return true;
    }
  }
  return false;
}

static sps_status check_kernel(Check *check) {
  const Kernel *kernel = check->subject.kernel;
  const Launch *launch = &check->launch;
  Arena *arena = check->job->arena;
  check->flow = analyse_ptx_flow(arena, kernel);
  check->subject.flow = &check->flow;
  check->facts = facts_create(arena, &check->flow, launch);
  if (!find_setting(check->job, "allow-spin")) {
    find_spins(&check->facts, &check->flow);
  }
  if (!can_hang(&check->facts)) {
    return SPS_OK;
  }
  if (launch->block[0] == 0 || (kernel->needs_cluster && launch->cluster[0] == 0)) {
    return report_missing_shape(&check->subject, launch->block[0] != 0);
  }
  memset(check->watch, 0, sizeof *check->watch);
  check->suspects = ZERO_ARRAY(arena, bool, check->flow.end);
  foresee_mbarriers(&check->facts, check->watch, check->suspects);
  slice_again(check);
  check->steps_left = launch->steps;
  check->warned = check->judge.warned_of_repeat = check->judge.warned_of_inval = false;
  run(check, NULL);
  const Doubt *doubt = &check->machine.doubt;
  if (doubt->kind == DOUBT_VALUE && doubt->cause.kind == CAUSE_GRID && launch->grid[0] != 0) {
    return check_each_cluster(check);
  }
  return judge_run(check);
}

// A name given in full picks that kernel alone.
static bool is_chosen(const Module *module, const Kernel *kernel, const char *wanted) {
  for (int32_t i = 0; wanted && i < module->kernels.count; i++) {
    if (span_is(module->kernels.items[i].name, wanted)) {
      return span_is(kernel->name, wanted);
    }
  }
  return !wanted || span_find(kernel->name, wanted);
}

typedef struct Chosen {
  Kernel kernel;
  Launch launch;
} Chosen;

typedef VEC(Chosen) Choice;

static Choice choose_kernels(Job *job, const Module *module) {
  const char *wanted = find_setting(job, "kernel");
  bool *used = ZERO_ARRAY(job->arena, bool, job->settings.count);
  Choice choice = {0};
  for (int32_t i = 0; i < module->kernels.count; i++) {
    if (is_chosen(module, &module->kernels.items[i], wanted)) {
      Kernel kernel = link_ptx_kernel(job->arena, module, &module->kernels.items[i]);
      Launch launch = read_ptx_launch(job, &kernel, used);
      settle_entry_registers(&kernel, &launch);
      VEC_PUSH(job->arena, &choice, (Chosen){kernel, launch});
    }
  }
  sps_place file = {module->path, 0, 0};
  if (choice.count == 0 && wanted) {
    reject(job->context, &BAD_ARGUMENT, file, "no kernel has '%s' in its name", wanted);
  }
  if (choice.count == 0) {
    reject(job->context, &BAD_PTX, file, "the file has no kernel (.entry)");
  }
  for (int32_t i = 0; i < job->settings.count; i++) {
    if (!used[i]) {
      reject(job->context, &BAD_ARGUMENT, file,
             "--%s %s: no kernel has such a parameter, or such an instruction on that line",
             job->settings.items[i].name, job->settings.items[i].value);
    }
  }
  return choice;
}

static sps_status check_ptx(Job *job) {
  Module module = parse_ptx(job->arena, &job->input);
  Choice choice = choose_kernels(job, &module);
  Check check = {job,
                 {.context = job->context, .module = &module},
                 .watch = NEW_ARRAY(job->arena, Watch, 1),
                 .run_arena = arena_create(job->context),
                 .judge = {.context = job->context, .safe = {job->arena, NULL}}};
  sps_status status = SPS_OK;
  for (int32_t i = 0; i < choice.count; i++) {
    const Kernel *kernel = check.subject.kernel = &choice.items[i].kernel;
    check.launch = choice.items[i].launch;
    sps_status verdict = check_kernel(&check);
    if (verdict != SPS_OK && module.kernels.count > 1) {
      report_note(job->context, (sps_place){module.path, kernel->line, 0}, "in kernel %.*s",
                  SPAN_ARGS(kernel->name));
    }
    status = worse_status(status, verdict);
  }
  arena_dispose(check.run_arena);
  if (status == SPS_OK) {
    text_format(&job->summary, "no schedule hangs: %" PRId64 " barrier operation%s in %d kernel%s",
                check.judge.events, plural_ending(check.judge.events), choice.count,
                plural_ending(choice.count));
  }
  add_figure(job, "kernels", choice.count);
  add_figure(job, "clusters", check.judge.clusters);
  add_figure(job, "events", check.judge.events);
  return status;
}

static const char *const EXTENSIONS[] = {".ptx", NULL};

const Language PTX_LANGUAGE = {.name = "ptx",
                               .extensions = EXTENSIONS,
                               .options = PTX_OPTIONS,
                               .may_end_in_nul = true,
                               .lacks_against = true,
                               .check = check_ptx};
