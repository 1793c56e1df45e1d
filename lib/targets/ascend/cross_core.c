// A flag is a counter on the core that waits. Where several cores must set it, each reports to a
// collector: a party that stands for the hardware, and raises the flags once all have reported.
// A set takes effect at once here. A delay could neither cause a hang nor an overflow, since
// nothing is lost by waiting and the earliest set is the one that overflows.
#include "targets/ascend/cross_core.h"

enum { FLAG_IDS = 16, FLAG_LIMIT = 15 };

const char *const ALL_MODE_NAMES[] = {"all", "all_cube", "all_vector", NULL};

static const Rule BAD_LAUNCH = {"launch-cannot-sync", NULL};
static const Rule UNEVEN_SETS = {"uneven-sets", "have each of these cores set the flag as often"};
static const Rule ID_CUT = {"flag-id-cut", "use an id from 0 to 15"};

typedef struct Cores {
  int32_t first;
  int32_t count;
} Cores;

typedef struct Report {
  sps_object counter;
  int64_t count;
  Site site; // of the core's last set
} Report;

typedef struct Collector {
  FlagMode mode;
  int32_t id;
  Cores setters;
  Cores receivers;
  Report *reports; // by setter
} Collector;

struct CrossCore {
  Lowering *lowering;
  AscendLaunch launch;
  const char *const *names;
  sps_object *flags; // by core: its 16 flags, then those of mode 4
  Table collector_numbers;
  VEC(Collector) collectors;
  Table barriers;
  bool is_broken; // some operation cannot work in this launch
};

enum { FLAGS_PER_CORE = 3 * FLAG_IDS };

CrossCore *cross_core_create(Lowering *lowering, AscendLaunch launch, const char *const *names) {
  Arena *arena = lowering->arena;
  CrossCore cross = {
      .lowering = lowering,
      .launch = launch,
      .names = names,
      .flags = NONE_ARRAY(arena, sps_object, (launch.cubes + launch.vectors) * FLAGS_PER_CORE),
      .collector_numbers.arena = arena,
      .barriers.arena = arena};
  return COPY_ARRAY(arena, CrossCore, &cross, 1);
}

static bool is_cube(const CrossCore *cross, int32_t core) { return core < cross->launch.cubes; }

static Cores cores_of_kind(const CrossCore *cross, bool cubes) {
  return cubes ? (Cores){0, cross->launch.cubes}
               : (Cores){cross->launch.cubes, cross->launch.vectors};
}

// These two are for a launch with both kinds of core.
static int32_t vectors_per_cube(const CrossCore *cross) {
  return cross->launch.vectors / MAX(cross->launch.cubes, 1);
}

static Cores block_mates(const CrossCore *cross, int32_t core, bool cubes) {
  int32_t ratio = MAX(vectors_per_cube(cross), 1);
  int32_t block = is_cube(cross, core) ? core : (core - cross->launch.cubes) / ratio;
  return cubes ? (Cores){block, 1} : (Cores){cross->launch.cubes + block * ratio, ratio};
}

static const char *plural(int64_t count) { return count == 1 ? "" : "s"; }

// Always returns false.
static bool refuse_launch(CrossCore *cross, Actor actor, const char *problem, const char *cure) {
  cross->is_broken = true;
  const AscendLaunch *launch = &cross->launch;
  if (is_new_fault(cross->lowering, actor.site, &BAD_LAUNCH)) {
    add_finding(cross->lowering, SPS_ERROR, &(Rule){BAD_LAUNCH.name, cure}, actor.site,
                "%s of %s can never complete in a launch of %d cube and %d vector core%s: %s",
                actor.site->title, cross->names[actor.core], launch->cubes, launch->vectors,
                plural(launch->vectors), problem);
  }
  return false;
}

static bool can_report(CrossCore *cross, Actor actor) {
  const AscendLaunch *launch = &cross->launch;
  if (launch->is_plain) {
    return refuse_launch(cross, actor,
                         "in a plain launch the unit that collects the cores' reports is off",
                         "launch the kernel as a mix type, even with one kind of core");
  }
  return launch->cubes == 0 || launch->vectors == 0 || launch->vectors == launch->cubes ||
         launch->vectors == 2 * launch->cubes ||
         refuse_launch(cross, actor, "a block is one cube core with one or two vector cores",
                       "launch one or two vector cores for each cube core");
}

static bool has_both_kinds(CrossCore *cross, Actor actor, const char *what, bool is_barrier) {
  if (cross->launch.cubes && cross->launch.vectors) {
    return true;
  }
  Arena *arena = cross->lowering->arena;
  const char *present = cross->launch.cubes ? "cube" : "vector";
  const char *mode =
      is_barrier ? ALL_MODE_NAMES[cross->launch.cubes ? ALL_CUBES : ALL_VECTORS] : "0";
  return refuse_launch(
      cross, actor,
      arena_format(arena, "%s needs a %s core", what, cross->launch.cubes ? "vector" : "cube"),
      arena_format(arena,
                   "use mode=%s, which joins the %s cores alone, or launch a mix kernel with one "
                   "cube core for every two vector cores",
                   mode, present));
}

// Blocks beyond the chip's cores start only when earlier ones have finished.
static bool all_are_resident(CrossCore *cross, Actor actor) {
  const AscendLaunch *launch = &cross->launch;
  int32_t blocks = launch->cubes ? launch->cubes : launch->vectors;
  int32_t room = launch->chip_cubes * (launch->cubes ? 1 : 2);
  if (room == 0 || blocks == room || (blocks < room && !launch->needs_all)) {
    return true;
  }
  Arena *arena = cross->lowering->arena;
  return refuse_launch(
      cross, actor,
      arena_format(arena,
                   blocks > room ? "it awaits all %d blocks, and the chip runs only %d at once"
                                 : "only %d of the %d blocks that the runtime awaits would come",
                   blocks, room),
      arena_format(arena, "launch %s %d blocks", launch->needs_all ? "exactly" : "at most", room));
}

static bool mode_can_work(CrossCore *cross, Actor actor, FlagMode mode) {
  if (mode == SAME_KIND) {
    return can_report(cross, actor) && all_are_resident(cross, actor);
  }
  if (!has_both_kinds(cross, actor, mode == SAME_BLOCK ? "mode 1" : "a flag between the kinds",
                      false) ||
      !can_report(cross, actor)) {
    return false;
  }
  if (mode == SAME_BLOCK && is_cube(cross, actor.core)) {
    return refuse_launch(cross, actor, "mode 1 joins the vector cores of a block",
                         "use mode=0 or mode=2 on a cube core");
  }
  return mode != PARTNER || (cross->launch.chip == ASCEND_A5 && vectors_per_cube(cross) == 2) ||
         refuse_launch(cross, actor, "mode 4 needs an A5 chip and two vector cores in each block",
                       "use mode=2, or launch it so");
}

static int32_t cut_id(CrossCore *cross, Actor actor, bool to_partner, int64_t id) {
  int32_t cut = (int32_t)(id & ((to_partner && is_cube(cross, actor.core) ? 2 : 1) * FLAG_IDS - 1));
  if (cut != id && is_new_fault(cross->lowering, actor.site, &ID_CUT)) {
    add_finding(cross->lowering, SPS_WARNING, &ID_CUT, actor.site,
                "%s names flag %jd, which the hardware cuts to %d", actor.site->title, (intmax_t)id,
                cut);
  }
  return cut;
}

static sps_object add_flag_counter(const CrossCore *cross, const char *name) {
  sps_object counter = SPS_NONE;
  must(cross->lowering->context, sps_add_counter(cross->lowering->program, name, 0, FLAG_LIMIT,
                                                 SPS_ENDS_AS_IT_BEGAN, &counter));
  return counter;
}

static sps_object flag_of(CrossCore *cross, int32_t core, bool of_partner, int32_t id) {
  sps_object *flag = &cross->flags[core * FLAGS_PER_CORE + of_partner * FLAG_IDS + id];
  if (*flag == SPS_NONE) {
    *flag =
        add_flag_counter(cross, arena_format(cross->lowering->arena, "%sflag %d of %s",
                                             of_partner ? "mode 4 " : "", id, cross->names[core]));
  }
  return *flag;
}

static void raise_flags(CrossCore *cross, Actor actor, Cores receivers, int32_t id) {
  for (int32_t core = receivers.first; core < receivers.first + receivers.count; core++) {
    emit(cross->lowering, actor.party, actor.site,
         event_of(SPS_ADD, flag_of(cross, core, false, id), 1));
  }
}

static void set_for_partner(CrossCore *cross, Actor actor, int32_t id) {
  Cores vectors = block_mates(cross, actor.core, false);
  sps_object flag = is_cube(cross, actor.core)
                        ? flag_of(cross, vectors.first + id / FLAG_IDS, true, id % FLAG_IDS)
                        : flag_of(cross, block_mates(cross, actor.core, true).first, true,
                                  id + (actor.core - vectors.first) * FLAG_IDS);
  emit(cross->lowering, actor.party, actor.site, event_of(SPS_ADD, flag, 1));
}

static void report_to(CrossCore *cross, Actor actor, Collector wanted) {
  Arena *arena = cross->lowering->arena;
  int32_t key[] = {(int32_t)wanted.mode, wanted.id, wanted.setters.first};
  int32_t *number = table_slot(&cross->collector_numbers, KEY_OF(key));
  if (*number == SPS_NONE) {
    *number = cross->collectors.count;
    wanted.reports = ZERO_ARRAY(arena, Report, wanted.setters.count);
    VEC_PUSH(arena, &cross->collectors, wanted);
  }
  Report *report = &cross->collectors.items[*number].reports[actor.core - wanted.setters.first];
  if (report->count++ == 0) {
    report->counter = add_flag_counter(cross, arena_format(arena, "the sets of flag %d by %s",
                                                           wanted.id, cross->names[actor.core]));
  }
  report->site = *actor.site;
  emit(cross->lowering, actor.party, actor.site, event_of(SPS_ADD, report->counter, 1));
}

void cross_core_set(CrossCore *cross, Actor actor, FlagMode mode, int64_t id) {
  if (!mode_can_work(cross, actor, mode)) {
    return;
  }
  bool cube = is_cube(cross, actor.core);
  Collector group = {.mode = mode, .id = cut_id(cross, actor, mode == PARTNER, id)};
  group.setters =
      mode == SAME_KIND ? cores_of_kind(cross, cube) : block_mates(cross, actor.core, cube);
  group.receivers = mode == OTHER_KIND ? block_mates(cross, actor.core, !cube) : group.setters;
  if (mode == PARTNER) {
    set_for_partner(cross, actor, group.id);
  } else if (group.setters.count == 1) {
    raise_flags(cross, actor, group.receivers, group.id);
  } else {
    report_to(cross, actor, group);
  }
}

void cross_core_wait(CrossCore *cross, Actor actor, bool from_partner, int64_t id) {
  if (from_partner ? mode_can_work(cross, actor, PARTNER) : can_report(cross, actor)) {
    sps_object flag =
        flag_of(cross, actor.core, from_partner, cut_id(cross, actor, from_partner, id));
    emit(cross->lowering, actor.party, actor.site, event_of(SPS_TAKE, flag, 1));
  }
}

// A core of the other kind passes a barrier for one kind by, if there are cores that it is for.
void cross_core_barrier(CrossCore *cross, Actor actor, AllMode mode, int64_t id) {
  Lowering *lowering = cross->lowering;
  bool cube = is_cube(cross, actor.core);
  static const char *const titles[] = {"mode=all", "mode=all_cube", "mode=all_vector"};
  bool is_for_own_kind = mode == (cube ? ALL_CUBES : ALL_VECTORS);
  if ((!is_for_own_kind &&
       (!has_both_kinds(cross, actor, titles[mode], true) || mode != ALL_CORES)) ||
      !mode_can_work(cross, actor, SAME_KIND)) {
    return;
  }
  int64_t key[] = {mode, id};
  sps_object *barrier = table_slot(&cross->barriers, KEY_OF(key));
  if (*barrier == SPS_NONE) {
    static const char *const kinds[] = {"cores", "cube cores", "vector cores"};
    int32_t count = mode == ALL_CORES ? cross->launch.cubes + cross->launch.vectors
                                      : cores_of_kind(cross, cube).count;
    const char *name =
        arena_format(lowering->arena, "barrier %jd of all %s", (intmax_t)id, kinds[mode]);
    must(lowering->context, sps_add_barrier(lowering->program, name, count, 0, 0, barrier));
  }
  emit(lowering, actor.party, actor.site, event_of(SPS_ARRIVE, *barrier, 1));
  emit(lowering, actor.party, actor.site, event_of(SPS_AWAIT_ARRIVAL, *barrier, 0));
}

static void run_collector(CrossCore *cross, const Collector *collector, int64_t rounds) {
  Lowering *lowering = cross->lowering;
  Site site = collector->reports[0].site;
  Actor actor = {.site = &site};
  const char *name =
      arena_format(lowering->arena, "the collector of flag %d (mode %d) for %s", collector->id,
                   collector->mode, cross->names[collector->receivers.first]);
  must(lowering->context, sps_add_party(lowering->program, name, &actor.party));
  for (int64_t round = 0; round < rounds; round++) {
    for (int32_t setter = 0; setter < collector->setters.count; setter++) {
      const Report *report = &collector->reports[setter];
      emit(lowering, actor.party, &report->site, event_of(SPS_TAKE, report->counter, 1));
    }
    raise_flags(cross, actor, collector->receivers, collector->id);
  }
}

static void finish_collector(CrossCore *cross, const Collector *collector, bool is_whole) {
  const Report *reports = collector->reports;
  int32_t least = 0;
  int32_t most = 0;
  for (int32_t setter = 0; setter < collector->setters.count; setter++) {
    least = reports[setter].count < reports[least].count ? setter : least;
    most = reports[setter].count > reports[most].count ? setter : most;
  }
  if (is_whole && least != most &&
      is_new_fault(cross->lowering, &reports[most].site, &UNEVEN_SETS)) {
    add_finding(cross->lowering, SPS_ERROR, &UNEVEN_SETS, &reports[most].site,
                "flag %d in mode %d needs a set from each of %d cores, but %s sets it %jd time%s "
                "and %s %jd",
                collector->id, collector->mode, collector->setters.count,
                cross->names[collector->setters.first + most], (intmax_t)reports[most].count,
                plural(reports[most].count), cross->names[collector->setters.first + least],
                (intmax_t)reports[least].count);
  }
  if (reports[least].count) {
    run_collector(cross, collector, reports[least].count);
  }
}

void cross_core_finish(CrossCore *cross, bool is_whole) {
  for (int32_t index = 0; index < cross->collectors.count; index++) {
    finish_collector(cross, &cross->collectors.items[index], is_whole && !cross->is_broken);
  }
}
