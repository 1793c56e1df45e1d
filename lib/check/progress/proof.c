// Shows from one run that went well that every run does.
//
// The run cuts each object's updates into stages, and gives each wait the stage that let it pass.
// The replay builds happens-before from program order and from those waits that cannot pass without
// their stage. It then checks that no update can come before the stage ahead of its own is over,
// and that each wait comes before whatever would disable it. By induction on the first step to
// differ, every run then has the same stages; and since the run's own order extends all these
// constraints, the earliest event of that order that has not yet happened can always go.
#include "check/progress/proof.h"

enum {
  CHANNEL_LOOKBACK = 64,
  MAX_ROUNDS = 16,
  MAX_CLOCK_BYTES = 1 << 30,
  BASE_WORK = 1 << 20,
};

static bool is_known(const Proof *proof, sps_event wait, Stamp now) {
  return wait != SPS_NONE && stamp_covers(&proof->clocks, now, wait);
}

static bool is_ahead_on_channel(const Proof *proof, sps_event event, sps_event later) {
  if (!is_later(&proof->events[later])) {
    return false;
  }
  for (int32_t hops = 0; hops < CHANNEL_LOOKBACK && later > event; hops++) {
    later = proof->events[later].after;
  }
  return later == event;
}

static bool delays(const Event *arrival, const Event *retire) {
  return (arrival->flags & SPS_DELAYS_RETIRE) && retire->action == SPS_RETIRE &&
         retire->object == arrival->object;
}

bool comes_before(Proof *proof, sps_event event, Stamp now) {
  proof->work_left--;
  if (!is_later(&proof->events[event]) ||
      delays(&proof->events[event], &proof->events[now.event])) {
    return stamp_covers(&proof->clocks, now, event);
  }
  const Mark *mark = &proof->marks[event];
  return is_known(proof, mark->seen_by, now) || is_known(proof, mark->drained_by, now) ||
         is_ahead_on_channel(proof, event, now.event);
}

// A take that resets its counter is alone in its stage, and its link is an observer's.
static sps_event next_update(const Proof *proof, sps_event update) {
  return proof->events[update].action == SPS_TAKE ? SPS_NONE : proof->marks[update].next;
}

sps_event straggler(Proof *proof, int32_t stage, Stamp now) {
  if (stage == SPS_NONE) {
    return SPS_NONE;
  }
  const Stage *record = &proof->stages.items[stage];
  for (sps_event wait = record->observers; wait != SPS_NONE; wait = proof->marks[wait].next) {
    if (comes_before(proof, wait, now)) {
      return SPS_NONE;
    }
  }
  sps_event update = record->updates;
  while (update != SPS_NONE && !record->is_level && comes_before(proof, update, now)) {
    update = next_update(proof, update);
  }
  return update;
}

// Keeps at most two races on one object, so that the few that are tried differ.
void doubt(Proof *proof, sps_event first, sps_event second) {
  Doubts *doubts = proof->doubts;
  int32_t alike = 0;
  for (int32_t index = 0; index < doubts->count; index++) {
    alike += proof->events[doubts->races[index].second].object == proof->events[second].object;
  }
  if (alike < 2 && doubts->count < MAX_RACES) {
    doubts->races[doubts->count++] = (Race){first, second};
  }
}

void require_before(Proof *proof, sps_event event, Stamp now) {
  if (!comes_before(proof, event, now)) {
    doubt(proof, event, now.event);
  }
}

void require_over(Proof *proof, int32_t stage, Stamp now) {
  sps_event late = straggler(proof, stage, now);
  if (late != SPS_NONE) {
    doubt(proof, late, now.event);
  }
}

void add_update(Proof *proof, Track *track, Stamp now) {
  if (proof->events[now.event].action != SPS_TAKE) {
    proof->marks[now.event].next = track->open.updates;
  }
  track->open.updates = now.event;
  stamp_join(&proof->clocks, &track->open.stamp, now);
}

static void open_stage(Track *track, int32_t previous, int32_t origin, int64_t value) {
  track->open = (Stage){.value = value,
                        .sure_above = INT64_MIN,
                        .updates = SPS_NONE,
                        .observers = SPS_NONE,
                        .previous = previous,
                        .origin = origin};
}

void close_stage(Proof *proof, Track *track, bool resets) {
  int32_t stage = proof->stages.count;
  sps_event closer = track->open.updates;
  track->open.origin = resets ? stage : track->open.origin;
  if (proof->marks[closer].waits == 0 || proof->uncut[closer]) {
    stamp_drop(&proof->clocks, &track->open.stamp);
  }
  VEC_PUSH(proof->arena, &proof->stages, track->open);
  proof->marks[closer].stage = stage;
  track->closer_of_last = closer;
  open_stage(track, stage, track->open.origin, track->open.value);
}

void add_lone_update(Proof *proof, Track *track, Stamp now, int64_t value, bool resets) {
  if (track->open.updates != SPS_NONE) {
    close_stage(proof, track, false);
  }
  require_over(proof, track->open.previous, now);
  add_update(proof, track, now);
  track->open.value = value;
  close_stage(proof, track, resets);
}

int32_t source_stage(const Proof *proof, sps_event wait) {
  sps_event source = proof->marks[wait].source;
  return source == SPS_NONE || proof->uncut[source] ? SPS_NONE : proof->marks[source].stage;
}

// What is ahead of a landed event on its channel has landed too.
static void witness_landing(Proof *proof, sps_event event, sps_event wait, bool by_queue) {
  for (; event != SPS_NONE; event = proof->events[event].after) {
    Mark *mark = &proof->marks[event];
    sps_event *witness = by_queue ? &mark->drained_by : &mark->seen_by;
    if (*witness != SPS_NONE) {
      return;
    }
    *witness = wait;
  }
}

static void observe(Proof *proof, Stage *stage, sps_event wait) {
  for (sps_event update = stage->observers == SPS_NONE && !stage->is_level ? stage->updates
                                                                           : SPS_NONE;
       update != SPS_NONE; update = next_update(proof, update)) {
    if (is_later(&proof->events[update])) {
      witness_landing(proof, update, wait, false);
    }
  }
  proof->marks[wait].next = stage->observers;
  stage->observers = wait;
  learn(&proof->clocks, wait, stage->stamp);
}

void pass_wait(Proof *proof, sps_event wait, bool held_back) {
  int32_t stage = source_stage(proof, wait);
  if (stage == SPS_NONE) {
    return;
  }
  if (held_back) {
    observe(proof, &proof->stages.items[stage], wait);
  }
  if (--proof->marks[proof->marks[wait].source].waits == 0) {
    stamp_drop(&proof->clocks, &proof->stages.items[stage].stamp);
  }
}

static void pass_queue_wait(Proof *proof, sps_event wait) {
  const Event *event = &proof->events[wait];
  const IntVec *queued = &proof->model->queues.items[event->queue].events;
  for (int32_t *drained = &proof->drained[event->queue]; *drained < event->value; (*drained)++) {
    witness_landing(proof, queued->items[*drained], wait, true);
  }
}

// What one party alone uses goes the same way in every run.
static bool is_shared(const Parties *model, sps_object object) {
  return model->objects.items[object].usage.user == SEVERAL_PARTIES;
}

static bool is_pooled(const Proof *proof, sps_object object) {
  return proof->pools && is_pool(&proof->model->objects.items[object]);
}

static void replay_effect(Proof *proof, Stamp now) {
  sps_object object = proof->events[now.event].object;
  if (!is_shared(proof->model, object)) {
    return;
  }
  if (proof->model->objects.items[object].is_barrier) {
    replay_barrier(proof, &proof->tracks[object], now);
  } else if (is_pooled(proof, object)) {
    replay_pool(proof, &proof->tracks[object], now);
  } else {
    replay_counter(proof, &proof->tracks[object], now);
  }
}

static void replay_step(Proof *proof, Step step) {
  sps_event number = step_event(step);
  const Event *event = &proof->events[number];
  Mark *mark = &proof->marks[number];
  if (is_landing(step)) {
    Stamp now = {mark->issued, number};
    mark->seen_by = mark->drained_by = SPS_NONE;
    replay_effect(proof, now);
    stamp_drop(&proof->clocks, &now);
  } else if (is_later(event)) {
    mark->issued = stamp_hold(stamp_at(&proof->clocks, number)).clock;
  } else if (event->object != SPS_NONE) {
    replay_effect(proof, stamp_at(&proof->clocks, number));
  } else if (event->action != SPS_COMMIT) {
    pass_queue_wait(proof, number);
  }
}

static void start_tracks(Proof *proof) {
  for (sps_object index = 0; index < proof->model->objects.count; index++) {
    const Object *object = &proof->model->objects.items[index];
    Track *track = &proof->tracks[index];
    *track = (Track){.closer_of_last = SPS_NONE};
    track->barrier = (ObjectState){.value = object->initial,
                                   .expected = object->initial,
                                   .live = !(object->flags & SPS_NEEDS_INIT)};
    open_stage(track, SPS_NONE, SPS_NONE, object->initial);
  }
}

static void find_sources(Proof *proof, const Run *run) {
  ArenaMark start = arena_mark(proof->arena);
  Levels *histories = ZERO_ARRAY(proof->arena, Levels, proof->model->objects.count);
  start_tracks(proof);
  for (int32_t index = 0; index < run->count; index++) {
    sps_event number = step_event(run->steps[index]);
    sps_object object = proof->events[number].object;
    if (!has_effect(&run->world, run->steps[index]) || !is_shared(proof->model, object)) {
      continue;
    }
    Mark *mark = &proof->marks[number];
    *mark = (Mark){.source = SPS_NONE};
    if (proof->model->objects.items[object].is_barrier) {
      find_barrier_source(proof, &histories[object], &proof->tracks[object], number);
    } else if (!is_pooled(proof, object)) {
      find_counter_source(proof, &histories[object], &proof->tracks[object], number);
    }
    if (mark->source != SPS_NONE) {
      proof->marks[mark->source].waits++;
    }
  }
  arena_release(proof->arena, start);
}

static bool within_budget(const Proof *proof) {
  return proof->work_left > 0 && proof->clocks.bytes < MAX_CLOCK_BYTES;
}

static void replay(Proof *proof, const Run *run) {
  const Parties *model = proof->model;
  ArenaMark start = arena_mark(proof->arena);
  proof->clocks = clocks_create(proof->arena, model);
  proof->drained = ZERO_ARRAY(proof->arena, int32_t, model->queues.count);
  memset(&proof->stages, 0, sizeof proof->stages);
  proof->work_left = BASE_WORK + ((int64_t)run->count * 4 * (proof->clocks.width + 8));
  proof->redo = false;
  start_tracks(proof);
  for (int32_t index = 0; index < run->count && within_budget(proof); index++) {
    replay_step(proof, run->steps[index]);
  }
  for (sps_object object = 0; object < model->objects.count && within_budget(proof); object++) {
    if (model->objects.items[object].is_barrier) {
      finish_barrier(proof, &proof->tracks[object], &model->objects.items[object]);
    }
  }
  arena_release(proof->arena, start);
}

static bool order_matters(const Parties *model) {
  for (sps_object index = 0; index < model->objects.count; index++) {
    const Object *object = &model->objects.items[index];
    if (is_shared(model, index) && (object->is_barrier || counter_needs_order(object))) {
      return true;
    }
  }
  return false;
}

static bool settle(Proof *proof, const Run *run) {
  for (proof->round = 0; proof->round < MAX_ROUNDS; proof->round++) {
    if (proof->countable && !prepare_tallies(proof, run)) {
      return false;
    }
    find_sources(proof, run);
    replay(proof, run);
    if (proof->doubts->count || !within_budget(proof)) {
      return false;
    }
    if (!proof->redo) {
      return true;
    }
  }
  return false;
}

static void add_doubts(Doubts *doubts, const Doubts *more) {
  for (int32_t index = 0; index < more->count && doubts->count < MAX_RACES; index++) {
    doubts->races[doubts->count++] = more->races[index];
  }
}

// Slower, and stronger. The doubts of both attempts are worth trying.
static bool settle_by_counting(Proof *proof, const Run *run) {
  int32_t count = proof->model->objects.count;
  Doubts first = *proof->doubts;
  proof->doubts->count = 0;
  proof->countable = find_countable(proof->arena, proof->model);
  proof->wants_tally = ZERO_ARRAY(proof->arena, bool, count);
  proof->tallies = ZERO_ARRAY(proof->arena, Tally *, count);
  memset(proof->uncut, 0, (size_t)proof->model->events.count);
  memset(proof->never_cut, 0, (size_t)count);
  if (settle(proof, run)) {
    return true;
  }
  add_doubts(proof->doubts, &first);
  return false;
}

static bool attempt_proof(Arena *scratch, Run *run, bool pools, Doubts *doubts) {
  const Parties *model = run->world.model;
  ArenaMark start = arena_mark(scratch);
  Proof proof = {.arena = scratch,
                 .model = model,
                 .events = model->events.items,
                 .marks = NEW_ARRAY(scratch, Mark, model->events.count),
                 .uncut = ZERO_ARRAY(scratch, bool, model->events.count),
                 .never_cut = ZERO_ARRAY(scratch, bool, model->objects.count),
                 .tracks = NEW_ARRAY(scratch, Track, model->objects.count),
                 .doubts = doubts,
                 .pools = pools};
  bool proved = settle(&proof, run) || (proof.might_count && settle_by_counting(&proof, run));
  arena_release(scratch, start);
  return proved;
}

static bool has_pool(const Parties *model) {
  for (sps_object index = 0; index < model->objects.count; index++) {
    if (is_pool(&model->objects.items[index])) {
      return true;
    }
  }
  return false;
}

bool prove_all_runs(Arena *scratch, Run *run, Doubts *doubts) {
  const Parties *model = run->world.model;
  Doubts in_order = {.count = 0};
  doubts->count = 0;
  if (!order_matters(model) || (has_pool(model) && attempt_proof(scratch, run, true, doubts)) ||
      attempt_proof(scratch, run, false, &in_order)) {
    return true;
  }
  add_doubts(doubts, &in_order);
  return false;
}
