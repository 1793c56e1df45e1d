// Lowers a cluster's log into parties. The lanes of a warp that take part in just the same events
// are one party. A warp of several parties is held together only where it must be: by a small
// barrier of its own at each instruction that joins its lanes.
#include "targets/nvidia/barriers/events.h"

static const Rule PEER_EXITS = {"peer-exits",
                                "end the kernel with a cluster barrier, or give --allow-peer-exit"};

typedef enum ObjectKind {
  MBARRIER,
  COUNTED_BARRIER,
  WHOLE_BARRIER, // a named barrier that awaits all threads that have not exited
  CLUSTER_BARRIER,
  WARP_JOIN,
  GMMA_GROUPS
} ObjectKind;

typedef struct ObjectKey {
  uint32_t kind;
  uint32_t owner; // a rank, or a warp's index in the log
  uint32_t id;
  uint32_t exited_lanes; // that a join still counts
} ObjectKey;

typedef struct Group {
  sps_party party;
  uint32_t lanes;
  uint32_t seen_exited;
  int32_t whole_uses[NAMED_BARRIERS];
  int32_t cluster_arrivals; // still to come
  int32_t cluster_waits;    // likewise
  int32_t gmma_awaited;
  bool leaves_cluster;
} Group;

typedef struct WarpGroups {
  Group *groups;
  int32_t count;
} WarpGroups;

typedef struct CtaUses {
  int32_t warp_count;
  int32_t thread_count;
  int32_t most_whole_uses[NAMED_BARRIERS];
  uint32_t counted_ids; // on which "all threads" is lowered as a count
} CtaUses;

typedef struct Target {
  uint32_t address;
  sps_object object;
} Target;

typedef struct Lowering {
  sps_context *context;
  Arena *arena;
  const ClusterLog *log;
  sps_program *program;
  Table objects;
  Table tokens;
  sps_label *labels;
  WarpGroups *warps;
  CtaUses ctas[MAX_RANKS];
  int32_t thread_count;
  Table exposure; // by address: 1 once a peer has reached it, 2 if the kernel invalidates it
  VEC(Target) exposed;

  // The warp and event in hand.
  const WarpLog *warp;
  WarpGroups *groups;
  IntVec gmma_groups; // for each commit, how many so far were not empty
  sps_event_info at;
} Lowering;

// Parties -----------------------------------------------------------------------------------------

static int32_t split(uint32_t parts[32], int32_t count, uint32_t lanes) {
  for (int32_t part = count - 1; part >= 0; part--) {
    if ((parts[part] & lanes) != 0 && (parts[part] & ~lanes) != 0) {
      parts[count++] = parts[part] & ~lanes;
      parts[part] &= lanes;
    }
  }
  return count;
}

static int32_t refine(uint32_t parts[32], int32_t count, const WarpLog *warp, bool by_joins) {
  for (int32_t i = 0; i < warp->events.count; i++) {
    const WarpEvent *event = &warp->events.items[i];
    if ((event->kind == EVENT_JOIN) == by_joins) {
      count = split(parts, count, event->lanes);
    }
  }
  return count;
}

static const char *name_lanes(const Lowering *lowering, const WarpLog *warp, uint32_t lanes) {
  Text text = {.arena = lowering->arena};
  const char *separator = (lanes & (lanes - 1)) ? "lanes " : "lane ";
  for (uint32_t left = lanes == warp->lanes ? 0 : lanes; left != 0; separator = ",") {
    uint32_t run = left & ~(left + (left & -left));
    text_format(&text, "%s%d", separator, __builtin_ctz(run));
    if (run & (run - 1)) {
      text_format(&text, "-%d", 31 - __builtin_clz(run));
    }
    left &= ~run;
  }
  if (text.count == 0) {
    return arena_format(lowering->arena, "warp %u%s", warp->number,
                        lowering->log->cta_names[warp->rank]);
  }
  return arena_format(lowering->arena, "warp %u (%s)%s", warp->number, text_string(&text),
                      lowering->log->cta_names[warp->rank]);
}

static void count_uses(Group *group, const WarpLog *warp) {
  for (int32_t i = 0; i < warp->events.count; i++) {
    const WarpEvent *event = &warp->events.items[i];
    if (event->lanes & group->lanes) {
      group->cluster_arrivals += event->kind == EVENT_CLUSTER_ARRIVE;
      group->cluster_waits += event->kind == EVENT_CLUSTER_WAIT;
      if (is_on_named_barrier(event) && event->value == 0) {
        group->whole_uses[event->object]++;
      }
    }
  }
}

static WarpGroups add_parties(Lowering *lowering, const WarpLog *warp) {
  uint32_t parts[32] = {warp->lanes};
  int32_t count =
      lowering->log->lockstep ? 1 : refine(parts, split(parts, 1, warp->stopped), warp, false);
  count = count > 1 ? refine(parts, count, warp, true) : count;
  Group *groups = ZERO_ARRAY(lowering->arena, Group, count);
  CtaUses *cta = &lowering->ctas[warp->rank];
  for (int32_t i = 0; i < count; i++) {
    groups[i].lanes = parts[i];
    must(lowering->context,
         sps_add_party(lowering->program, name_lanes(lowering, warp, parts[i]), &groups[i].party));
    count_uses(&groups[i], warp);
    for (int id = 0; id < NAMED_BARRIERS; id++) {
      cta->most_whole_uses[id] = MAX(cta->most_whole_uses[id], groups[i].whole_uses[id]);
    }
  }
  cta->warp_count++;
  cta->thread_count += __builtin_popcount(warp->lanes);
  lowering->thread_count += __builtin_popcount(warp->lanes);
  return (WarpGroups){groups, count};
}

// An id that is used both with and without a count is one barrier. "All threads" is a fixed count
// there, unless some warp exits early; only then do the two uses get a barrier each.
static void find_counted_ids(Lowering *lowering, const WarpLog *warps) {
  CtaUses *cta = &lowering->ctas[warps->rank];
  int32_t first[NAMED_BARRIERS] = {0};
  uint32_t uneven = 0;
  for (int32_t w = 0; w < cta->warp_count; w++) {
    int32_t uses[NAMED_BARRIERS] = {0};
    for (int32_t i = 0; i < warps[w].events.count; i++) {
      const WarpEvent *event = &warps[w].events.items[i];
      if (is_on_named_barrier(event)) {
        uses[event->object] += event->value == 0 || event->value == cta->warp_count * 32;
        cta->counted_ids |= (uint32_t)(event->value != 0) << event->object;
      }
    }
    for (int id = 0; id < NAMED_BARRIERS; id++) {
      first[id] = w == 0 ? uses[id] : first[id];
      uneven |= (uint32_t)(uses[id] != first[id]) << id;
    }
  }
  cta->counted_ids &= ~uneven;
}

static void find_cluster_leavers(Lowering *lowering) {
  const ClusterLog *log = lowering->log;
  int32_t most = 0;
  for (int pass = 0; pass < 2; pass++) {
    for (int32_t w = 0; w < log->warp_count; w++) {
      for (int32_t i = 0; i < lowering->warps[w].count; i++) {
        Group *group = &lowering->warps[w].groups[i];
        most = MAX(most, group->cluster_arrivals);
        group->leaves_cluster =
            group->cluster_arrivals < most && !(log->warps[w].stopped & group->lanes);
      }
    }
  }
}

// Objects -----------------------------------------------------------------------------------------

static sps_status add_object(Lowering *lowering, ObjectKey key, int32_t expected,
                             sps_object *object) {
  const ClusterLog *log = lowering->log;
  Arena *arena = lowering->arena;
  const char *name = "the cluster barrier";
  if (key.kind == MBARRIER) {
    name = log->describe_mbarrier(log->user, arena, key.id);
    return sps_add_barrier(lowering->program, name, 0, MBARRIER_LIMIT, SPS_NEEDS_INIT, object);
  }
  if (key.kind == COUNTED_BARRIER || key.kind == WHOLE_BARRIER) {
    name = arena_format(arena, "barrier %u%s", key.id, log->cta_names[key.owner]);
  } else if (key.kind != CLUSTER_BARRIER) {
    const WarpLog *warp = &log->warps[key.owner];
    name = arena_format(arena, key.kind == WARP_JOIN ? "the join of %s" : "the wgmma groups of %s",
                        name_lanes(lowering, warp, warp->lanes));
  }
  return key.kind == GMMA_GROUPS ? sps_add_counter(lowering->program, name, 0, 0, 0, object)
                                 : sps_add_barrier(lowering->program, name, expected, 0, 0, object);
}

static sps_object object_of(Lowering *lowering, ObjectKey key, int32_t expected) {
  int32_t *slot = table_slot(&lowering->objects, KEY_OF(key));
  if (*slot == SPS_NONE) {
    must(lowering->context, add_object(lowering, key, expected, slot));
  }
  return *slot;
}

static sps_object whole_barrier(Lowering *lowering, uint32_t id) {
  uint32_t rank = lowering->warp->rank;
  return object_of(lowering, (ObjectKey){WHOLE_BARRIER, rank, id, 0},
                   lowering->ctas[rank].thread_count);
}

static sps_object cluster_barrier(Lowering *lowering) {
  return object_of(lowering, (ObjectKey){.kind = CLUSTER_BARRIER}, lowering->thread_count);
}

static uint32_t warp_index(const Lowering *lowering) {
  return (uint32_t)(lowering->warp - lowering->log->warps);
}

// Events ------------------------------------------------------------------------------------------

static void begin_step(Lowering *lowering, sps_label *label, const char *text, uint32_t line) {
  if (*label == SPS_NONE) {
    must(lowering->context, sps_add_label(lowering->program, text, NULL, label));
  }
  lowering->at.label = *label;
  lowering->at.line = line;
}

static sps_event_info step(const Lowering *lowering, sps_action action, sps_object object,
                           int64_t value) {
  sps_event_info info = lowering->at;
  info.action = action;
  info.object = object;
  info.value = value;
  return info;
}

static sps_event add_step(Lowering *lowering, sps_party party, sps_event_info info) {
  sps_event event = SPS_NONE;
  must(lowering->context, sps_add_event(lowering->program, party, &info, &event));
  return event;
}

static void add(Lowering *lowering, const Group *group, sps_action action, sps_object object,
                int64_t value) {
  add_step(lowering, group->party, step(lowering, action, object, value));
}

#define FOR_EACH_GROUP(group, lowering, mask)                                                      \
  for (Group * (group) = (lowering)->groups->groups;                                               \
       (group) < (lowering)->groups->groups + (lowering)->groups->count; (group)++)                \
    if ((group)->lanes & (mask))

static int32_t *token_slot(Lowering *lowering, const Group *group, int32_t index) {
  int32_t key[] = {group->party, index};
  return table_slot(&lowering->tokens, KEY_OF(key));
}

static void note_exposure(Lowering *lowering, const WarpEvent *event, sps_object object) {
  bool remote = address_rank(event->object) != lowering->warp->rank;
  if (lowering->log->checks_exits && (remote || event->kind == EVENT_INVAL)) {
    int32_t *state = table_slot(&lowering->exposure, KEY_OF(event->object));
    if (remote && *state == SPS_NONE) {
      VEC_PUSH(lowering->arena, &lowering->exposed, (Target){event->object, object});
    }
    *state = MAX(*state, remote ? 1 : 2);
  }
}

static uint32_t arrival_flags(const WarpEvent *event) {
  return ((event->flags & EVENT_LATER) ? SPS_LATER : 0) |
         ((event->flags & EVENT_DROP) ? SPS_DROP : 0) |
         ((event->flags & EVENT_NOT_LAST) ? SPS_NOT_LAST : 0) |
         ((event->flags & EVENT_REDUCES) ? SPS_REDUCES : 0);
}

static void lower_mbarrier(Lowering *lowering, const Group *group, const WarpEvent *event) {
  static const sps_action ACTIONS[] = {SPS_INIT, SPS_RETIRE, SPS_ARRIVE, SPS_AWAIT_PARITY,
                                       SPS_AWAIT_ARRIVAL};
  sps_object object = object_of(lowering, (ObjectKey){MBARRIER, 0, event->object, 0}, 0);
  sps_event_info info = step(lowering, ACTIONS[event->kind], object, event->value);
  note_exposure(lowering, event, object);
  if (event->kind == EVENT_ARRIVE) {
    if (event->value == 0 && event->bytes == 0) {
      return;
    }
    int lanes = __builtin_popcount(event->lanes & group->lanes);
    info.value *= lanes;
    info.bytes = event->bytes * lanes;
    info.flags = arrival_flags(event);
  } else if (event->kind == EVENT_WAIT_TOKEN) {
    info.value = 0;
    info.after = *token_slot(lowering, group, event->value);
  }
  sps_event added = add_step(lowering, group->party, info);
  if (event->flags & EVENT_HAS_TOKEN) {
    *token_slot(lowering, group, (int32_t)(event - lowering->warp->events.items)) = added;
  }
}

// All of `lanes` arrive, as do the lanes of `awaited` that have exited, the first time that they
// are missed.
static void join(Lowering *lowering, uint32_t lanes, uint32_t awaited) {
  uint32_t exited = 0;
  FOR_EACH_GROUP(group, lowering, lanes) {
    exited |= awaited & ~lanes & ~group->seen_exited & lowering->warp->lanes;
    group->seen_exited |= awaited & ~lanes;
  }
  int32_t count = 0;
  FOR_EACH_GROUP(group, lowering, lanes | exited) { count++; }
  if (count < 2) {
    return;
  }
  sps_object object =
      object_of(lowering, (ObjectKey){WARP_JOIN, warp_index(lowering), lanes, exited}, count);
  FOR_EACH_GROUP(group, lowering, lanes | exited) {
    add(lowering, group, SPS_ARRIVE, object, 1);
    if (group->lanes & lanes) {
      add(lowering, group, SPS_AWAIT_ARRIVAL, object, 0);
    }
  }
}

// The warp gathers, and counts as 32 threads however many lanes it has left.
static void lower_counted(Lowering *lowering, const WarpEvent *event, int32_t quorum) {
  ObjectKey key = {COUNTED_BARRIER, lowering->warp->rank, event->object, 0};
  const Group *leader = lowering->groups->groups;
  while (!(leader->lanes & event->lanes)) {
    leader++;
  }
  join(lowering, event->lanes, ALL_LANES);
  sps_event_info arrival = step(lowering, SPS_ARRIVE, object_of(lowering, key, 0), 32);
  arrival.quorum = quorum;
  arrival.flags = arrival_flags(event);
  add_step(lowering, leader->party, arrival);
  if (event->kind == EVENT_BAR_SYNC) {
    add(lowering, leader, SPS_AWAIT_ARRIVAL, arrival.object, 0);
  }
  join(lowering, event->lanes, 0);
}

static void arrive_for_group(Lowering *lowering, const Group *group, sps_object object,
                             uint32_t flags) {
  sps_event_info info = step(lowering, SPS_ARRIVE, object, __builtin_popcount(group->lanes));
  info.flags = flags;
  add_step(lowering, group->party, info);
}

static void lower_named(Lowering *lowering, const WarpEvent *event) {
  const CtaUses *cta = &lowering->ctas[lowering->warp->rank];
  if (event->value != 0 || cta->counted_ids >> event->object & 1) {
    lower_counted(lowering, event, event->value != 0 ? event->value : cta->warp_count * 32);
    return;
  }
  sps_object object = whole_barrier(lowering, event->object);
  FOR_EACH_GROUP(group, lowering, event->lanes) {
    arrive_for_group(lowering, group, object, arrival_flags(event));
    add(lowering, group, SPS_AWAIT_ARRIVAL, object, 0);
  }
}

// A thread that exits between its arrival and its wait must not arrive twice in that phase.
static void lower_cluster(Lowering *lowering, Group *group, const WarpEvent *event) {
  if (event->kind == EVENT_CLUSTER_WAIT) {
    group->cluster_waits--;
    add(lowering, group, SPS_AWAIT_ARRIVAL, cluster_barrier(lowering), 0);
    return;
  }
  bool drops = --group->cluster_arrivals == 0 && group->cluster_waits == 0 && group->leaves_cluster;
  group->leaves_cluster &= !drops;
  arrive_for_group(lowering, group, cluster_barrier(lowering), drops ? SPS_DROP : 0);
}

static sps_object gmma_counter(Lowering *lowering, uint32_t index) {
  return object_of(lowering, (ObjectKey){GMMA_GROUPS, index, 0, 0}, 0);
}

static void lower_gmma_commit(Lowering *lowering, const WarpEvent *event) {
  IntVec *groups = &lowering->gmma_groups;
  int32_t filled = (groups->count ? VEC_LAST(groups) : 0) + event->value;
  VEC_PUSH(lowering->arena, groups, filled);
  if (event->value != 0) {
    FOR_EACH_GROUP(group, lowering, event->lanes & -event->lanes) {
      add(lowering, group, SPS_ADD, gmma_counter(lowering, warp_index(lowering)), 1);
    }
  }
}

// A wgmma is the work of four warps, so its end shows that all four have issued it.
static void lower_gmma_wait(Lowering *lowering, Group *group, const WarpEvent *event) {
  const IntVec *groups = &lowering->gmma_groups;
  bool covers_one = event->value >= 0 && groups->count > event->value;
  int32_t needed = covers_one ? groups->items[groups->count - 1 - event->value] : 0;
  if (needed <= group->gmma_awaited) {
    return;
  }
  group->gmma_awaited = needed;
  const ClusterLog *log = lowering->log;
  const WarpLog *warp = lowering->warp;
  int32_t own = (int32_t)warp_index(lowering);
  for (int32_t other = MAX(own - 3, 0); other < MIN(own + 4, log->warp_count); other++) {
    if (other != own && log->warps[other].rank == warp->rank &&
        log->warps[other].number / 4 == warp->number / 4) {
      add(lowering, group, SPS_AWAIT_AT_LEAST, gmma_counter(lowering, other), needed);
    }
  }
}

static void lower_event(Lowering *lowering, const WarpEvent *event) {
  const ClusterLog *log = lowering->log;
  sps_label *label = &lowering->labels[event->site];
  begin_step(lowering, label,
             *label == SPS_NONE ? log->describe_site(log->user, lowering->arena, event->site) : "",
             event->line);
  if (is_on_named_barrier(event)) {
    lower_named(lowering, event);
  } else if (event->kind == EVENT_JOIN) {
    join(lowering, event->lanes, event->object);
  } else if (event->kind == EVENT_GMMA_COMMIT) {
    lower_gmma_commit(lowering, event);
  } else {
    FOR_EACH_GROUP(group, lowering, event->lanes) {
      if (event->kind <= EVENT_WAIT_TOKEN) {
        lower_mbarrier(lowering, group, event);
      } else if (event->kind == EVENT_GMMA_WAIT) {
        lower_gmma_wait(lowering, group, event);
      } else {
        lower_cluster(lowering, group, event);
      }
    }
  }
}

// A thread that exits is no longer awaited at the barriers that others go on using.
static void lower_exit(Lowering *lowering, const Group *group) {
  const CtaUses *cta = &lowering->ctas[lowering->warp->rank];
  for (uint32_t id = 0; id < NAMED_BARRIERS; id++) {
    if (group->whole_uses[id] < cta->most_whole_uses[id] && !(cta->counted_ids >> id & 1)) {
      arrive_for_group(lowering, group, whole_barrier(lowering, id), SPS_DROP);
    }
  }
  if (group->leaves_cluster) {
    arrive_for_group(lowering, group, cluster_barrier(lowering), SPS_DROP);
  }
}

static void lower_warp(Lowering *lowering, int32_t index) {
  const WarpLog *warp = lowering->warp = &lowering->log->warps[index];
  lowering->groups = &lowering->warps[index];
  lowering->gmma_groups.count = 0;
  for (int32_t i = 0; i < warp->events.count; i++) {
    lower_event(lowering, &warp->events.items[i]);
  }
  begin_step(lowering, &lowering->labels[lowering->log->site_count], "the end of the kernel", 0);
  FOR_EACH_GROUP(group, lowering, ALL_LANES) {
    if (warp->stopped & group->lanes) {
      add(lowering, group, SPS_UNKNOWN, SPS_NONE, 0);
    } else {
      lower_exit(lowering, group);
    }
  }
}

// One more party ends the life of the mbarriers that peers reach, once all threads have exited.
static void add_cta_exit(Lowering *lowering, uint32_t rank) {
  const ClusterLog *log = lowering->log;
  const char *name = arena_format(lowering->arena, "the exit%s", log->cta_names[rank]);
  Group exit = {0};
  sps_object exited = SPS_NONE;
  int32_t count = 0;
  must(lowering->context, sps_add_party(lowering->program, name, &exit.party));
  must(lowering->context, sps_add_counter(lowering->program, name, 0, 0, 0, &exited));
  for (int32_t w = 0; w < log->warp_count; w++) {
    lowering->groups = &lowering->warps[w];
    FOR_EACH_GROUP(group, lowering, log->warps[w].rank == rank ? ALL_LANES : 0) {
      add(lowering, group, SPS_ADD, exited, 1);
      count++;
    }
  }
  add(lowering, &exit, SPS_AWAIT_AT_LEAST, exited, count);
  for (int32_t i = 0; i < lowering->exposed.count; i++) {
    const Target *target = &lowering->exposed.items[i];
    if (address_rank(target->address) == rank &&
        table_get(&lowering->exposure, KEY_OF(target->address)) == 1) {
      add(lowering, &exit, SPS_RETIRE, target->object, 0);
    }
  }
}

// The checker sees a use of a dead barrier. Its schedule stays, under an error that names the
// cause.
static void explain_exit(sps_context *context, size_t first) {
  Arena *arena = &context->scratch;
  size_t count = sps_diagnostic_count(context) - first;
  sps_diagnostic *found = NEW_ARRAY(arena, sps_diagnostic, count);
  for (size_t i = 0; i < count; i++) {
    found[i] = *sps_get_diagnostic(context, first + i);
    found[i].message = arena_format(arena, "%s", found[i].message);
    found[i].place.file = arena_format(arena, "%s", found[i].place.file);
  }
  sps_drop_diagnostics(context, first);
  report_error(context, &PEER_EXITS, found[0].place,
               "no schedule hangs, but this can reach a thread block that has already exited");
  for (size_t i = 1; i < count; i++) {
    report_note(context, found[i].place, "%s", found[i].message);
  }
}

static sps_status check_exits(Lowering *lowering) {
  for (uint32_t rank = 0; rank < MAX_RANKS; rank++) {
    if (lowering->log->cta_names[rank]) {
      add_cta_exit(lowering, rank);
    }
  }
  size_t before = sps_diagnostic_count(lowering->context);
  sps_status status = sps_check_parties(lowering->program, NULL, NULL);
  if (status == SPS_ILLEGAL) {
    explain_exit(lowering->context, before);
  }
  return status;
}

static sps_status lower_and_check(void *argument) {
  Lowering *lowering = argument;
  const ClusterLog *log = lowering->log;
  must(lowering->context, check_barrier_operands(lowering->context, log));
  must(lowering->context, sps_set_file(lowering->program, log->file));
  sps_event_init(&lowering->at);
  lowering->labels = NONE_ARRAY(lowering->arena, sps_label, log->site_count + 1);
  lowering->warps = NEW_ARRAY(lowering->arena, WarpGroups, log->warp_count);
  for (int32_t w = 0; w < log->warp_count; w++) {
    lowering->warps[w] = add_parties(lowering, &log->warps[w]);
  }
  for (int32_t w = 0; w < log->warp_count; w += lowering->ctas[log->warps[w].rank].warp_count) {
    find_counted_ids(lowering, &log->warps[w]);
  }
  find_cluster_leavers(lowering);
  for (int32_t w = 0; w < log->warp_count; w++) {
    lower_warp(lowering, w);
  }
  sps_status status = sps_check_parties(lowering->program, NULL, NULL);
  return status == SPS_OK && lowering->exposed.count > 0 ? check_exits(lowering) : status;
}

sps_status lower_and_check_cluster(sps_context *context, const ClusterLog *log) {
  Arena *arena = &context->scratch;
  Lowering lowering = {context,
                       arena,
                       log,
                       .objects = {arena, NULL},
                       .tokens = {arena, NULL},
                       .exposure = {arena, NULL}};
  must(context, sps_program_create(context, &lowering.program));
  sps_status status = protect(context, lower_and_check, &lowering);
  sps_program_destroy(lowering.program);
  return status;
}
