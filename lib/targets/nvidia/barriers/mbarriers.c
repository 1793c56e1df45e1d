// Lowers the events on mbarriers, and checks that a thread block outlasts its peers' arrivals.
#include "targets/nvidia/barriers/lowering.h"

static const Rule PEER_EXITS = {"peer-exits",
                                "end the kernel with a cluster barrier, or give --allow-peer-exit"};

static Mbarrier *mbarrier_at(Lowering *lowering, uint32_t address) {
  int32_t *slot = table_slot(&lowering->mbarrier_numbers, KEY_OF(address));
  if (*slot == SPS_NONE) {
    *slot = lowering->mbarriers.count;
    VEC_PUSH(lowering->arena, &lowering->mbarriers, (Mbarrier){address, .object = SPS_NONE});
  }
  return &lowering->mbarriers.items[*slot];
}

static sps_object object_of(Lowering *lowering, Mbarrier *mbarrier) {
  if (mbarrier->object == SPS_NONE) {
    mbarrier->object = lowered_object(lowering, (ObjectKey){MBARRIER, 0, mbarrier->address, 0}, 0);
  }
  return mbarrier->object;
}

static void note_use(Lowering *lowering, const WarpLog *warp, const WarpEvent *event) {
  Mbarrier *mbarrier = mbarrier_at(lowering, event->object);
  int lanes = lowering->log->lockstep ? 1 : __builtin_popcount(event->lanes);
  mbarrier->inits += event->kind == EVENT_INIT ? lanes : 0;
  mbarrier->invals += event->kind == EVENT_INVAL ? lanes : 0;
  if (event->kind == EVENT_INIT) {
    mbarrier->is_revived |=
        mbarrier->initialiser && (mbarrier->initialiser != warp || mbarrier->invals > 0);
    mbarrier->initialiser = warp;
  }
}

void survey_mbarriers(Lowering *lowering) {
  const ClusterLog *log = lowering->log;
  for (const WarpLog *warp = log->warps; warp < log->warps + log->warp_count; warp++) {
    for (int32_t i = 0; i < warp->events.count; i++) {
      const WarpEvent *event = &warp->events.items[i];
      if (event->kind < EVENT_ARRIVE) {
        note_use(lowering, warp, event);
      }
    }
  }
}

const WarpEvent *find_repeated_life_change(sps_context *context, const ClusterLog *log) {
  Arena *arena = &context->scratch;
  Lowering survey = {context, arena, log, .mbarrier_numbers = {arena, NULL}};
  survey_mbarriers(&survey);
  for (const WarpLog *warp = log->warps; warp < log->warps + log->warp_count; warp++) {
    for (int32_t i = 0; i < warp->events.count; i++) {
      const WarpEvent *event = &warp->events.items[i];
      const Mbarrier *mbarrier =
          event->kind <= EVENT_INVAL ? mbarrier_at(&survey, event->object) : NULL;
      if (mbarrier && (event->kind == EVENT_INVAL ? mbarrier->invals > mbarrier->inits
                                                  : mbarrier->inits > mbarrier->invals + 1)) {
        return event;
      }
    }
  }
  return NULL;
}

static int32_t *token_slot(Lowering *lowering, const Group *group, const WarpEvent *event) {
  int32_t key[] = {group->party, (int32_t)(event - lowering->warp->events.items)};
  return table_slot(&lowering->tokens, KEY_OF(key));
}

// The hardware only stores a word for an init, so to store it again is harmless until the first
// arrival. A store of anything else ends the mbarrier's life.
static void add_life_change(Lowering *lowering, const Group *group, Mbarrier *mbarrier,
                            sps_action action, int32_t count) {
  sps_event_info info = lowered_step(lowering, action, object_of(lowering, mbarrier), count);
  info.flags = mbarrier->inits > 0 || mbarrier->invals == 0 ? SPS_REPEATS : 0;
  add_lowered_step(lowering, group, info);
}

// A late commit could count in the mbarrier's next life, unless it has no work of its own to await.
static bool may_be_late(const Mbarrier *mbarrier, const WarpEvent *event) {
  return (event->flags & EVENT_COMMITS) && mbarrier->invals > 0 &&
         (!mbarrier->is_revived || (event->flags & EVENT_NOTHING_NEW));
}

// An arrival that awaits all of a thread's earlier work of one kind cannot overtake one that awaits
// less of it, on the way to one thread block.
static int32_t *channel_of(Lowering *lowering, const Group *group, const WarpEvent *event) {
  uint32_t key[] = {group->party, event->flags & (EVENT_COMMITS | EVENT_FOLLOWS_COPIES),
                    address_rank(event->object)};
  return key[1] != 0 ? table_slot(&lowering->channels, KEY_OF(key)) : NULL;
}

static void lower_arrival(Lowering *lowering, const Group *group, const WarpEvent *event,
                          Mbarrier *mbarrier) {
  sps_object object = object_of(lowering, mbarrier);
  int lanes = __builtin_popcount(event->lanes & group->lanes);
  sps_event_info info = lowered_step(lowering, SPS_ARRIVE, object, (int64_t)event->value * lanes);
  info.bytes = event->bytes * lanes;
  bool is_prompt = lowering->variant.commits_are_prompt && may_be_late(mbarrier, event);
  info.flags = arrival_flags(event) | (is_prompt ? SPS_DELAYS_RETIRE : 0);
  int32_t *kept = channel_of(lowering, group, event);
  info.after = kept ? *kept : SPS_NONE;
  kept = (event->flags & EVENT_HAS_TOKEN) ? token_slot(lowering, group, event) : kept;
  sps_event added = add_lowered_step(lowering, group, info);
  if (kept) {
    *kept = added;
  }
}

void lower_look(Lowering *lowering, const Group *group, const WarpEvent *wait) {
  sps_event_info info =
      lowered_step(lowering, SPS_AWAIT_PARITY,
                   object_of(lowering, mbarrier_at(lowering, wait->object)), wait->value);
  info.flags = SPS_LOOKS;
  *token_slot(lowering, group, wait) = add_lowered_step(lowering, group, info);
}

static void lower_wait(Lowering *lowering, const Group *group, const WarpEvent *event,
                       sps_object object) {
  sps_event_info info = lowered_step(lowering, SPS_AWAIT_ARRIVAL, object, 0);
  if (event->kind == EVENT_WAIT_TOKEN) {
    info.after = *token_slot(lowering, group, &lowering->warp->events.items[event->value]);
  } else {
    info.action = SPS_AWAIT_PARITY;
    info.value = event->value;
    info.after = event->look_distance ? *token_slot(lowering, group, event) : SPS_NONE;
  }
  add_lowered_step(lowering, group, info);
}

void lower_mbarrier(Lowering *lowering, const Group *group, const WarpEvent *event) {
  Mbarrier *mbarrier = mbarrier_at(lowering, event->object);
  mbarrier->is_exposed |= address_rank(event->object) != lowering->warp->rank;
  if (event->kind < EVENT_ARRIVE) {
    add_life_change(lowering, group, mbarrier, event->kind == EVENT_INIT ? SPS_INIT : SPS_RETIRE,
                    event->value);
  } else if (event->kind > EVENT_ARRIVE) {
    lower_wait(lowering, group, event, object_of(lowering, mbarrier));
  } else if (event->value != 0 || event->bytes != 0) {
    lower_arrival(lowering, group, event, mbarrier);
  }
}

// Exits -------------------------------------------------------------------------------------------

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
      add_group_step(lowering, group, SPS_ADD, exited, 1);
      count++;
    }
  }
  add_group_step(lowering, &exit, SPS_AWAIT_AT_LEAST, exited, count);
  for (int32_t i = 0; i < lowering->mbarriers.count; i++) {
    Mbarrier *mbarrier = &lowering->mbarriers.items[i];
    if (mbarrier->is_exposed && address_rank(mbarrier->address) == rank) {
      add_life_change(lowering, &exit, mbarrier, SPS_RETIRE, 0);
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

sps_status check_peer_exits(Lowering *lowering) {
  bool is_exposed = false;
  for (int32_t i = 0; i < lowering->mbarriers.count; i++) {
    is_exposed |= lowering->mbarriers.items[i].is_exposed;
  }
  if (!is_exposed) {
    return SPS_OK;
  }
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
