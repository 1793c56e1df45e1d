// A flag is a counter on the core that waits. Where several cores must set it, each reports to a
// collector: a party that stands for the hardware, and raises the flags once all have reported.
// A set takes effect at once here. A delay could neither cause a hang nor an overflow, since
// nothing is lost by waiting and the earliest set is the one that overflows.
#include "targets/ascend/cross_core.h"

enum { FLAG_LIMIT = 15 };

const char *const ALL_MODE_NAMES[] = {"all", "all_cube", "all_vector", NULL};

static const Rule BAD_LAUNCH = {"launch-cannot-sync", NULL};
static const Rule UNEVEN_SETS = {"uneven-sets", "have each of these cores set the flag as often"};
static const Rule ID_CUT = {"flag-id-cut", "use an id from 0 to 15"};
static const Rule MODE_CHANGE = {"mode-changed", "wait for the flag first, or use another id"};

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

// What a core does with an id that several modes share. Its waits go first to its own sets in mode
// 0 or 1, which release it too, and else to the other kind's in mode 2.
typedef struct SharedId {
  FlagMode mode;
  int64_t open; // its sets in `mode` that it has yet to wait for
  int64_t sent; // this and the rest are of mode 2
  int64_t sent_and_checked;
  int64_t received;
  sps_object raises; // these two only count, so that another mode can see whether any are left
  sps_object waits;
} SharedId;

struct CrossCore {
  Lowering *lowering;
  AscendLaunch launch;
  const char *const *names;
  sps_object *flags;     // by core: its 16 flags, then those of mode 4
  SharedId **shared_ids; // by core and id; NULL until it is used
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
      .shared_ids = ZERO_ARRAY(arena, SharedId *, (launch.cubes + launch.vectors) * FLAG_IDS),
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

// Always returns false.
static bool refuse_launch(CrossCore *cross, Actor actor, const char *problem, const char *cure) {
  cross->is_broken = true;
  const AscendLaunch *launch = &cross->launch;
  if (is_new_fault(cross->lowering, actor.site, &BAD_LAUNCH)) {
    add_finding(cross->lowering, SPS_ERROR, &(Rule){BAD_LAUNCH.name, cure}, actor.site,
                "%s of %s can never complete in a launch of %d cube and %d vector core%s: %s",
                actor.site->title, cross->names[actor.core], launch->cubes, launch->vectors,
                plural_ending(launch->vectors), problem);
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

bool cross_core_can_set(CrossCore *cross, Actor actor, FlagMode mode) {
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

bool cross_core_can_wait(CrossCore *cross, Actor actor, bool from_partner) {
  return from_partner ? cross_core_can_set(cross, actor, PARTNER) : can_report(cross, actor);
}

// A core of the other kind passes a barrier for one kind by, if there are cores that it is for.
bool cross_core_can_meet(CrossCore *cross, Actor actor, AllMode mode) {
  static const char *const titles[] = {"mode=all", "mode=all_cube", "mode=all_vector"};
  bool is_for_own_kind = mode == (is_cube(cross, actor.core) ? ALL_CUBES : ALL_VECTORS);
  return (is_for_own_kind ||
          (has_both_kinds(cross, actor, titles[mode], true) && mode == ALL_CORES)) &&
         cross_core_can_set(cross, actor, SAME_KIND);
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

// An id's traffic must be over before another mode uses it
// -----------------------------------------

static bool is_shared(const CrossCore *cross, int32_t id) {
  return __builtin_popcount(cross->launch.modes[id]) > 1;
}

static sps_object add_tally(const CrossCore *cross, const char *what, int32_t core, int32_t id) {
  Lowering *lowering = cross->lowering;
  const char *name = arena_format(
      lowering->arena, "the count of mode 2 %s flag %d of %s, whose id another mode uses too,",
      what, id, cross->names[core]);
  sps_object counter = SPS_NONE;
  must(lowering->context, sps_add_counter(lowering->program, name, 0, 0, 0, &counter));
  return counter;
}

static SharedId *shared_id(CrossCore *cross, int32_t core, int32_t id) {
  SharedId **shared = &cross->shared_ids[core * FLAG_IDS + id];
  if (!*shared) {
    *shared = ZERO_ARRAY(cross->lowering->arena, SharedId, 1);
    (*shared)->raises = add_tally(cross, "sets of", core, id);
    (*shared)->waits = add_tally(cross, "waits for", core, id);
  }
  return *shared;
}

static void expect_tally(CrossCore *cross, Actor actor, sps_object tally, int64_t value) {
  emit(cross->lowering, actor.party, actor.site, event_of(SPS_EXPECT, tally, value));
}

static void require_own_waits(CrossCore *cross, Actor actor, FlagMode mode, int32_t id) {
  const SharedId *own = shared_id(cross, actor.core, id);
  if (own->open && own->mode != mode && is_new_fault(cross->lowering, actor.site, &MODE_CHANGE)) {
    add_finding(cross->lowering, SPS_ERROR, &MODE_CHANGE, actor.site,
                "%s of %s uses flag %d in mode %d, but has not waited for its set in mode %d",
                actor.site->title, cross->names[actor.core], id, mode, own->mode);
  }
}

static void require_no_raises(CrossCore *cross, Actor actor, int32_t id) {
  const SharedId *own = shared_id(cross, actor.core, id);
  expect_tally(cross, actor, own->raises, own->received);
}

static void track_set(CrossCore *cross, Actor actor, FlagMode mode, int32_t id) {
  require_own_waits(cross, actor, mode, id);
  SharedId *own = shared_id(cross, actor.core, id);
  if (mode == OTHER_KIND) {
    own->sent++;
    return;
  }
  Cores mates = block_mates(cross, actor.core, !is_cube(cross, actor.core));
  for (int32_t mate = 0; mate < mates.count && own->sent > own->sent_and_checked; mate++) {
    expect_tally(cross, actor, shared_id(cross, mates.first + mate, id)->waits, own->sent);
  }
  own->sent_and_checked = own->sent;
  own->mode = mode;
  own->open++;
}

static void track_wait(CrossCore *cross, Actor actor, int32_t id) {
  SharedId *own = shared_id(cross, actor.core, id);
  if (own->open) {
    own->open--;
    require_no_raises(cross, actor, id);
  } else {
    own->received++;
    emit(cross->lowering, actor.party, actor.site, event_of(SPS_ADD, own->waits, 1));
  }
}

// Sets, waits and barriers ------------------------------------------------------------------------

static void raise_flags(CrossCore *cross, Actor actor, const Collector *group) {
  Cores receivers = group->receivers;
  int32_t id = group->id;
  for (int32_t core = receivers.first; core < receivers.first + receivers.count; core++) {
    if (group->mode == OTHER_KIND && is_shared(cross, id)) {
      emit(cross->lowering, actor.party, actor.site,
           event_of(SPS_ADD, shared_id(cross, core, id)->raises, 1));
    }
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
  if (!cross_core_can_set(cross, actor, mode)) {
    return;
  }
  bool cube = is_cube(cross, actor.core);
  Collector group = {.mode = mode, .id = cut_id(cross, actor, mode == PARTNER, id)};
  group.setters =
      mode == SAME_KIND ? cores_of_kind(cross, cube) : block_mates(cross, actor.core, cube);
  group.receivers = mode == OTHER_KIND ? block_mates(cross, actor.core, !cube) : group.setters;
  if (mode == PARTNER) {
    set_for_partner(cross, actor, group.id);
    return;
  }
  if (is_shared(cross, group.id)) {
    track_set(cross, actor, mode, group.id);
  }
  if (group.setters.count == 1) {
    raise_flags(cross, actor, &group);
  } else {
    report_to(cross, actor, group);
  }
}

void cross_core_wait(CrossCore *cross, Actor actor, bool from_partner, int64_t id) {
  if (!cross_core_can_wait(cross, actor, from_partner)) {
    return;
  }
  int32_t cut = cut_id(cross, actor, from_partner, id);
  emit(cross->lowering, actor.party, actor.site,
       event_of(SPS_TAKE, flag_of(cross, actor.core, from_partner, cut), 1));
  if (!from_partner && is_shared(cross, cut)) {
    track_wait(cross, actor, cut);
  }
}

static void meet(CrossCore *cross, Actor actor, AllMode mode, int32_t id) {
  static const char *const kinds[] = {"cores", "cube cores", "vector cores"};
  Lowering *lowering = cross->lowering;
  int32_t key[] = {(int32_t)mode, id};
  sps_object *barrier = table_slot(&cross->barriers, KEY_OF(key));
  if (*barrier == SPS_NONE) {
    int32_t count = mode == ALL_CORES ? cross->launch.cubes + cross->launch.vectors
                                      : cores_of_kind(cross, mode == ALL_CUBES).count;
    const char *name = id == SPS_NONE
                           ? arena_format(lowering->arena, "the barrier of all %s", kinds[mode])
                           : arena_format(lowering->arena, "barrier %d of all %s", id, kinds[mode]);
    must(lowering->context, sps_add_barrier(lowering->program, name, count, 0, 0, barrier));
  }
  emit(lowering, actor.party, actor.site, event_of(SPS_ARRIVE, *barrier, 1));
  emit(lowering, actor.party, actor.site, event_of(SPS_AWAIT_ARRIVAL, *barrier, 0));
}

// A barrier for one kind is a set and a wait in mode 0; one for both begins and ends in mode 2.
void cross_core_barrier(CrossCore *cross, Actor actor, AllMode mode, int64_t id) {
  if (!cross_core_can_meet(cross, actor, mode)) {
    return;
  }
  int32_t cut = id == SPS_NONE ? SPS_NONE : cut_id(cross, actor, false, id);
  if (cut == SPS_NONE || !is_shared(cross, cut)) {
    meet(cross, actor, mode, cut);
  } else if (mode != ALL_CORES) {
    track_set(cross, actor, SAME_KIND, cut);
    meet(cross, actor, mode, cut);
    track_wait(cross, actor, cut);
  } else {
    require_own_waits(cross, actor, OTHER_KIND, cut);
    require_no_raises(cross, actor, cut);
    meet(cross, actor, mode, cut);
  }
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
    raise_flags(cross, actor, collector);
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
                plural_ending(reports[most].count), cross->names[collector->setters.first + least],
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
