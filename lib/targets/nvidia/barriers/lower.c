// Lowers a cluster's log into parties. The lanes of a warp that take part in just the same events
// are one party. A warp of several parties is held together only where it must be: by a small
// barrier of its own at each instruction that joins its lanes.
#include "targets/nvidia/barriers/lowering.h"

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

static const char *name_object(const Lowering *lowering, ObjectKey key) {
  const ClusterLog *log = lowering->log;
  Arena *arena = lowering->arena;
  if (key.kind == WARP_JOIN || key.kind == GMMA_GROUPS) {
    const WarpLog *warp = &log->warps[key.owner];
    return arena_format(arena, key.kind == WARP_JOIN ? "the join of %s" : "the wgmma groups of %s",
                        name_lanes(lowering, warp, warp->lanes));
  }
  const char *owner = log->cta_names[key.owner];
  switch (key.kind) {
  case MBARRIER:
    return log->describe_mbarrier(log->user, arena, key.id);
  case CLUSTER_BARRIER:
    return "the cluster barrier";
  case PAIR_MEETING:
    return arena_format(arena, "the meeting with the peer%s for %u columns", owner, key.id & ~1U);
  case FREE_REGISTERS:
    return arena_format(arena, "the free registers%s (each thread starts with %u)", owner,
                        log->registers);
  case FREE_COLUMNS:
    return arena_format(arena, "the free columns of tensor memory%s", owner);
  case ALLOCATION_BANS:
    return arena_format(arena, "the count of smaller allocations and relinquished permits%s",
                        owner);
  default:
    return arena_format(arena, "barrier %u%s", key.id, owner);
  }
}

static sps_status add_object(Lowering *lowering, ObjectKey key, int32_t initial,
                             sps_object *object) {
  const char *name = name_object(lowering, key);
  if (key.kind == MBARRIER) {
    return sps_add_barrier(lowering->program, name, 0, MBARRIER_LIMIT, SPS_NEEDS_INIT, object);
  }
  return (key.kind >= GMMA_GROUPS ? sps_add_counter : sps_add_barrier)(lowering->program, name,
                                                                       initial, 0, 0, object);
}

sps_object lowered_object(Lowering *lowering, ObjectKey key, int32_t initial) {
  int32_t *slot = table_slot(&lowering->objects, KEY_OF(key));
  if (*slot == SPS_NONE) {
    must(lowering->context, add_object(lowering, key, initial, slot));
  }
  return *slot;
}

static sps_object whole_barrier(Lowering *lowering, uint32_t id) {
  uint32_t rank = lowering->warp->rank;
  return lowered_object(lowering, (ObjectKey){WHOLE_BARRIER, rank, id, 0},
                        lowering->ctas[rank].thread_count);
}

static sps_object cluster_barrier(Lowering *lowering) {
  return lowered_object(lowering, (ObjectKey){.kind = CLUSTER_BARRIER}, lowering->thread_count);
}

// Events ------------------------------------------------------------------------------------------

static void begin_step(Lowering *lowering, sps_label *label, const char *text, uint32_t line) {
  if (*label == SPS_NONE) {
    must(lowering->context, sps_add_label(lowering->program, text, NULL, label));
  }
  lowering->at.label = *label;
  lowering->at.line = line;
}

sps_event_info lowered_step(const Lowering *lowering, sps_action action, sps_object object,
                            int64_t value) {
  sps_event_info info = lowering->at;
  info.action = action;
  info.object = object;
  info.value = value;
  return info;
}

sps_event add_lowered_step(Lowering *lowering, const Group *group, sps_event_info info) {
  sps_event event = SPS_NONE;
  must(lowering->context, sps_add_event(lowering->program, group->party, &info, &event));
  return event;
}

void add_group_step(Lowering *lowering, const Group *group, sps_action action, sps_object object,
                    int64_t value) {
  add_lowered_step(lowering, group, lowered_step(lowering, action, object, value));
}

uint32_t arrival_flags(const WarpEvent *event) {
  return ((event->flags & EVENT_LATER) ? SPS_LATER : 0) |
         ((event->flags & EVENT_DROP) ? SPS_DROP : 0) |
         ((event->flags & EVENT_NOT_LAST) ? SPS_NOT_LAST : 0) |
         ((event->flags & EVENT_REDUCES) ? SPS_REDUCES : 0);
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
      lowered_object(lowering, (ObjectKey){WARP_JOIN, warp_index(lowering), lanes, exited}, count);
  FOR_EACH_GROUP(group, lowering, lanes | exited) {
    add_group_step(lowering, group, SPS_ARRIVE, object, 1);
    if (group->lanes & lanes) {
      add_group_step(lowering, group, SPS_AWAIT_ARRIVAL, object, 0);
    }
  }
}

static const Group *leader_of(const Lowering *lowering, uint32_t lanes) {
  const Group *leader = lowering->groups->groups;
  while (!(leader->lanes & lanes)) {
    leader++;
  }
  return leader;
}

const Group *gather_warp(Lowering *lowering, uint32_t lanes) {
  join(lowering, lanes, ALL_LANES);
  return leader_of(lowering, lanes);
}

void release_warp(Lowering *lowering, uint32_t lanes) { join(lowering, lanes, 0); }

// The hardware runs an init or an inval once for all the lanes that come to it together.
static void lower_for_all_lanes(Lowering *lowering, const WarpEvent *event) {
  join(lowering, event->lanes, 0);
  lower_mbarrier(lowering, leader_of(lowering, event->lanes), event);
  join(lowering, event->lanes, 0);
}

// The warp gathers, and counts as 32 threads however many lanes it has left.
static void lower_counted(Lowering *lowering, const WarpEvent *event, int32_t quorum) {
  ObjectKey key = {COUNTED_BARRIER, lowering->warp->rank, event->object, 0};
  const Group *leader = gather_warp(lowering, event->lanes);
  sps_event_info arrival = lowered_step(lowering, SPS_ARRIVE, lowered_object(lowering, key, 0), 32);
  arrival.quorum = quorum;
  arrival.flags = arrival_flags(event);
  add_lowered_step(lowering, leader, arrival);
  if (event->kind == EVENT_BAR_SYNC) {
    add_group_step(lowering, leader, SPS_AWAIT_ARRIVAL, arrival.object, 0);
  }
  release_warp(lowering, event->lanes);
}

static void arrive_for_group(Lowering *lowering, const Group *group, sps_object object,
                             uint32_t flags) {
  sps_event_info info =
      lowered_step(lowering, SPS_ARRIVE, object, __builtin_popcount(group->lanes));
  info.flags = flags;
  add_lowered_step(lowering, group, info);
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
    add_group_step(lowering, group, SPS_AWAIT_ARRIVAL, object, 0);
  }
}

// A thread that exits between its arrival and its wait must not arrive twice in that phase.
static void lower_cluster(Lowering *lowering, Group *group, const WarpEvent *event) {
  if (event->kind == EVENT_CLUSTER_WAIT) {
    group->cluster_waits--;
    add_group_step(lowering, group, SPS_AWAIT_ARRIVAL, cluster_barrier(lowering), 0);
    return;
  }
  bool drops = --group->cluster_arrivals == 0 && group->cluster_waits == 0 && group->leaves_cluster;
  group->leaves_cluster &= !drops;
  arrive_for_group(lowering, group, cluster_barrier(lowering), drops ? SPS_DROP : 0);
}

static sps_object gmma_counter(Lowering *lowering, uint32_t index) {
  return lowered_object(lowering, (ObjectKey){GMMA_GROUPS, index, 0, 0}, 0);
}

static void lower_gmma_commit(Lowering *lowering, const WarpEvent *event) {
  IntVec *groups = &lowering->gmma_groups;
  int32_t filled = (groups->count ? VEC_LAST(groups) : 0) + event->value;
  VEC_PUSH(lowering->arena, groups, filled);
  if (event->value != 0) {
    FOR_EACH_GROUP(group, lowering, event->lanes & -event->lanes) {
      add_group_step(lowering, group, SPS_ADD, gmma_counter(lowering, warp_index(lowering)), 1);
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
      add_group_step(lowering, group, SPS_AWAIT_AT_LEAST, gmma_counter(lowering, other), needed);
    }
  }
}

static void begin_event(Lowering *lowering, const WarpEvent *event) {
  const ClusterLog *log = lowering->log;
  sps_label *label = &lowering->labels[event->site];
  begin_step(lowering, label,
             *label == SPS_NONE ? log->describe_site(log->user, lowering->arena, event->site) : "",
             event->line);
}

static void lower_event(Lowering *lowering, const WarpEvent *event) {
  begin_event(lowering, event);
  if (is_on_named_barrier(event)) {
    lower_named(lowering, event);
  } else if (event->kind <= EVENT_INVAL) {
    lower_for_all_lanes(lowering, event);
  } else if (is_on_resource(event)) {
    lower_resource(lowering, event);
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

// For each event, a list of the waits whose early look comes just before it.
typedef struct Looks {
  int32_t *first; // NULL if the warp has none
  int32_t *next;
} Looks;

static Looks find_looks(Arena *arena, const WarpLog *warp) {
  Looks looks = {NULL, NULL};
  for (int32_t i = warp->events.count - 1; i >= 0; i--) {
    const WarpEvent *wait = &warp->events.items[i];
    if (wait->kind == EVENT_WAIT_PARITY && wait->look_distance != 0) {
      if (!looks.first) {
        looks = (Looks){NONE_ARRAY(arena, int32_t, warp->events.count),
                        NEW_ARRAY(arena, int32_t, i + 1)};
      }
      looks.next[i] = looks.first[i - wait->look_distance];
      looks.first[i - wait->look_distance] = i;
    }
  }
  return looks;
}

static void lower_looks(Lowering *lowering, const Looks *looks, int32_t position) {
  for (int32_t i = looks->first[position]; i != SPS_NONE; i = looks->next[i]) {
    const WarpEvent *wait = &lowering->warp->events.items[i];
    begin_step(lowering, &lowering->labels[lowering->log->site_count + 1],
               "the early look of this wait", wait->line);
    FOR_EACH_GROUP(group, lowering, wait->lanes) { lower_look(lowering, group, wait); }
  }
}

static void lower_warp(Lowering *lowering, int32_t index) {
  const WarpLog *warp = lowering->warp = &lowering->log->warps[index];
  lowering->groups = &lowering->warps[index];
  lowering->gmma_groups.count = 0;
  lowering->registers = (int32_t)lowering->log->registers;
  Looks looks = find_looks(lowering->arena, warp);
  for (int32_t i = 0; i < warp->events.count; i++) {
    if (looks.first) {
      lower_looks(lowering, &looks, i);
    }
    lower_event(lowering, &warp->events.items[i]);
  }
  begin_step(lowering, &lowering->labels[lowering->log->site_count], "the end of the kernel", 0);
  FOR_EACH_GROUP(group, lowering, ALL_LANES) {
    if (warp->stopped & group->lanes) {
      add_group_step(lowering, group, SPS_UNKNOWN, SPS_NONE, 0);
    } else {
      lower_exit(lowering, group);
    }
  }
}

static sps_status lower_and_check(void *argument) {
  Lowering *lowering = argument;
  const ClusterLog *log = lowering->log;
  must(lowering->context, sps_set_file(lowering->program, log->file));
  sps_event_init(&lowering->at);
  lowering->labels = NONE_ARRAY(lowering->arena, sps_label, log->site_count + 2);
  lowering->warps = NEW_ARRAY(lowering->arena, WarpGroups, log->warp_count);
  for (int32_t w = 0; w < log->warp_count; w++) {
    lowering->warps[w] = add_parties(lowering, &log->warps[w]);
  }
  for (int32_t w = 0; w < log->warp_count; w += lowering->ctas[log->warps[w].rank].warp_count) {
    find_counted_ids(lowering, &log->warps[w]);
  }
  find_cluster_leavers(lowering);
  survey_mbarriers(lowering);
  survey_resources(lowering);
  for (int32_t w = 0; w < log->warp_count; w++) {
    lower_warp(lowering, w);
  }
  sps_status status = sps_check_parties(lowering->program, NULL, NULL);
  bool checks_exits = log->checks_exits && !lowering->variant.pairs_block;
  return status == SPS_OK && checks_exits ? check_peer_exits(lowering) : status;
}

sps_status check_variant(sps_context *context, const ClusterLog *log, Variant variant) {
  Arena *arena = &context->scratch;
  Lowering lowering = {context,
                       arena,
                       log,
                       variant,
                       .objects = {arena, NULL},
                       .mbarrier_numbers = {arena, NULL},
                       .tokens = {arena, NULL},
                       .channels = {arena, NULL}};
  must(context, sps_program_create(context, &lowering.program));
  sps_status status = protect(context, lower_and_check, &lowering);
  sps_program_destroy(lowering.program);
  return status;
}
