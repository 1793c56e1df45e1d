// The proof's rules for phased barriers. Each phase is a stage, and so is each init and retirement.
// Beyond the order of the stages, no part of a phase's updates may be able to complete it alone.
#include "check/progress/proof.h"

// `history` holds what ended each phase since the init.
void find_barrier_source(Proof *proof, Levels *history, Track *track, sps_event number) {
  const Event *event = &proof->events[number];
  const Object *barrier = &proof->model->objects.items[event->object];
  Mark *mark = &proof->marks[number];
  int32_t phase = track->barrier.phase;
  if (reads_object(event->action)) {
    bool latched = event->action == SPS_AWAIT_ARRIVAL && !(barrier->flags & SPS_PARITY_ONLY);
    int32_t ended = latched ? proof->marks[event->after].stage : phase - 1;
    mark->source = ended < 0 || (event->flags & SPS_LOOKS) ? SPS_NONE : history->items[ended].event;
    return;
  }
  mark->stage = phase; // until the replay puts it to its real use
  apply_event(barrier, event, &track->barrier);
  if (event->action != SPS_ARRIVE) {
    history->count = 0;
  } else if (track->barrier.phase != phase) {
    VEC_PUSH(proof->arena, history, (Level){0, number});
  }
}

static void drop_earlier(Proof *proof, IntVec *events, Stamp now) {
  int32_t kept = 0;
  for (int32_t index = 0; index < events->count; index++) {
    if (!comes_before(proof, events->items[index], now)) {
      events->items[kept++] = events->items[index];
    }
  }
  events->count = kept;
}

// Bytes that were announced before some arrival are counted by the time that all have arrived.
static void track_bytes(Proof *proof, Track *track, Stamp now) {
  const Event *event = &proof->events[now.event];
  IntVec *loose = &track->loose_bytes;
  *(event->bytes > 0 ? &track->announced : &track->delivered) += event->bytes;
  if (event->value > 0) {
    drop_earlier(proof, loose, now);
  } else if (event->bytes > 0) {
    VEC_PUSH(proof->arena, loose, now.event);
  }
}

// Leaving out a raise of the pending count cannot bring it to 0, if its party goes on to arrive
// more often than it raised. Only what the party issues afterwards pays that debt.
static void track_raises(Proof *proof, Track *track, sps_event number) {
  const Event *event = &proof->events[number];
  int32_t index = 0;
  while (index < track->debts.count &&
         proof->events[track->debts.items[index].event].party != event->party) {
    index++;
  }
  proof->work_left -= index;
  if (event->value < 0) {
    if (index == track->debts.count) {
      VEC_PUSH(proof->arena, &track->debts, (Debt){number, 1});
    }
    Debt *debt = &track->debts.items[index];
    debt->event = MAX(debt->event, number);
    debt->owed += is_later(event) ? (int64_t)UINT32_MAX * 4 : -event->value;
    track->raised -= event->value;
  } else if (index < track->debts.count && number > track->debts.items[index].event) {
    track->debts.items[index].owed -= event->value;
    if (track->debts.items[index].owed <= 0) {
      track->debts.items[index] = VEC_POP(&track->debts);
    }
  }
}

// An update that may let the phase end without it or go out of range, or SPS_NONE.
static sps_event unsure_update(const Track *track, const Object *barrier, ObjectState end) {
  int64_t most_pending = track->open.value + track->raised;
  if (barrier->limit &&
      MAX(most_pending, MAX(track->announced, -track->delivered)) > barrier->limit) {
    return track->open.updates;
  }
  if (end.value > track->raised) {
    return SPS_NONE;
  }
  if (track->debts.count) {
    return track->debts.items[0].event;
  }
  if (end.value == 0 && track->loose_bytes.count) {
    return track->loose_bytes.items[0];
  }
  return end.value == 0 && end.bytes < 0 ? track->open.updates : SPS_NONE;
}

static void check_phase(Proof *proof, Track *track, const Object *barrier, ObjectState end) {
  sps_event unsure = unsure_update(track, barrier, end);
  if (unsure != SPS_NONE) {
    doubt(proof, unsure, track->open.updates);
  }
  track->loose_bytes.count = track->maybe_last.count = track->debts.count = 0;
  track->raised = track->announced = track->delivered = 0;
}

void finish_barrier(Proof *proof, Track *track, const Object *barrier) {
  if (track->open.updates != SPS_NONE) {
    check_phase(proof, track, barrier, track->barrier);
  }
}

// A wait on a parity must pass before the phase that it passed in ends.
static void end_phase(Proof *proof, Track *track, const Object *barrier, sps_event closer) {
  if (track->maybe_last.count) {
    doubt(proof, track->maybe_last.items[0], closer);
  }
  check_phase(proof, track, barrier, (ObjectState){0});
  for (int32_t index = 0; index < track->exact_waits.count; index++) {
    if (!stamp_covers(&proof->clocks, track->open.stamp, track->exact_waits.items[index])) {
      doubt(proof, track->exact_waits.items[index], closer);
    }
  }
  track->exact_waits.count = 0;
  track->open.value = track->barrier.value;
  close_stage(proof, track, false);
}

// Arrivals can be counted only if none can overshoot the end of a phase.
static void follow_last_phase(Proof *proof, const Track *track, Stamp now) {
  const Event *event = &proof->events[now.event];
  sps_event late = straggler(proof, track->open.previous, now);
  if (late != SPS_NONE && !(event->value > 0 && track->barrier.expected % event->value == 0 &&
                            ask_to_count(proof, event->object))) {
    doubt(proof, late, now.event);
  }
}

static void replay_counted_arrival(Proof *proof, Track *track, const Object *barrier, Stamp now) {
  int32_t phase = track->barrier.phase;
  require_over(proof, track->open.origin, now);
  count_addition(proof, tally_of(proof, now.event), now);
  apply_event(barrier, &proof->events[now.event], &track->barrier);
  if (track->barrier.phase != phase) {
    reach_level(proof, track, tally_of(proof, now.event), now.event);
    end_phase(proof, track, barrier, now.event);
  }
}

static void replay_arrival(Proof *proof, Track *track, const Object *barrier, Stamp now) {
  const Event *event = &proof->events[now.event];
  int32_t phase = track->barrier.phase;
  follow_last_phase(proof, track, now);
  track->open.value = event->quorum ? event->quorum - 1 : track->open.value;
  add_update(proof, track, now);
  track_bytes(proof, track, now);
  track_raises(proof, track, now.event);
  drop_earlier(proof, &track->maybe_last, now);
  if (event->flags & SPS_NOT_LAST) {
    VEC_PUSH(proof->arena, &track->maybe_last, now.event);
  }
  apply_event(barrier, event, &track->barrier);
  if (track->barrier.phase != phase) {
    end_phase(proof, track, barrier, now.event);
  }
}

// The wait that names a look is judged by what its party knew at the look.
static void replay_look(Proof *proof, Track *track, Stamp now) {
  require_over(proof, track->open.origin, now);
  if (proof->events[now.event].follower != SPS_NONE) {
    proof->marks[now.event].issued = stamp_hold(now).clock;
  } else {
    VEC_PUSH(proof->arena, &track->exact_waits, now.event);
  }
}

// Two phases back the parity was the same, so the wait must come after that phase has ended.
static void replay_parity_wait(Proof *proof, Track *track, Stamp now) {
  const Event *event = &proof->events[now.event];
  bool has_look = event->action == SPS_AWAIT_PARITY && event->after != SPS_NONE;
  Stamp asked = has_look ? (Stamp){proof->marks[event->after].issued, event->after} : now;
  int32_t stage = source_stage(proof, now.event);
  bool held_back =
      stage != SPS_NONE && straggler(proof, proof->stages.items[stage].previous, asked) == SPS_NONE;
  if (!held_back) {
    require_over(proof, track->open.origin, now);
  }
  if (has_look && track->barrier.phase % 2 == event->value) { // only the look let it pass
    doubt(proof, event->after, track->closer_of_last);
  }
  if (has_look) {
    stamp_drop(&proof->clocks, &asked);
  }
  pass_wait(proof, now.event, held_back);
  VEC_PUSH(proof->arena, &track->exact_waits, now.event);
}

// Whether it only does again what the last init or retirement did, so that either may come first.
static bool repeats_life_change(const Proof *proof, const Track *track, const Event *event) {
  if (track->open.origin == SPS_NONE) {
    return false;
  }
  const Event *last = &proof->events[proof->stages.items[track->open.origin].updates];
  return (last->flags & event->flags & SPS_REPEATS) && last->action == event->action &&
         last->value == event->value;
}

static void replay_life_change(Proof *proof, Track *track, const Object *barrier, Stamp now) {
  const Event *event = &proof->events[now.event];
  bool repeats = repeats_life_change(proof, track, event);
  finish_barrier(proof, track, barrier);
  if (tally_of(proof, now.event)) {
    require_all_counted(proof, tally_of(proof, now.event), now);
    track->open.previous = track->open.origin;
  }
  if (!repeats || event->action == SPS_RETIRE) {
    for (int32_t index = 0; index < track->exact_waits.count; index++) {
      require_before(proof, track->exact_waits.items[index], now);
    }
    track->exact_waits.count = event->action == SPS_RETIRE ? track->exact_waits.count : 0;
  }
  if (repeats) {
    Stage *stage = &proof->stages.items[track->open.origin];
    require_over(proof, stage->previous, now);
    proof->marks[now.event].next = stage->updates;
    stage->updates = now.event;
  } else {
    apply_event(barrier, event, &track->barrier);
    add_lone_update(proof, track, now, track->barrier.value, true);
  }
}

void replay_barrier(Proof *proof, Track *track, Stamp now) {
  const Event *event = &proof->events[now.event];
  const Object *barrier = &proof->model->objects.items[event->object];
  if (event->action == SPS_ARRIVE) {
    (tally_of(proof, now.event) ? replay_counted_arrival : replay_arrival)(proof, track, barrier,
                                                                           now);
  } else if (!reads_object(event->action)) {
    replay_life_change(proof, track, barrier, now);
  } else if (event->flags & SPS_LOOKS) {
    replay_look(proof, track, now);
  } else if (event->action == SPS_AWAIT_PARITY || (barrier->flags & SPS_PARITY_ONLY)) {
    replay_parity_wait(proof, track, now);
  } else {
    pass_wait(proof, now.event, true);
  }
}
