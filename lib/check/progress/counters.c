// The proof's rules for counters.
//
// Additions commute, and a stage of them ends where some wait's value is first reached. Anything
// that can lower the counter is a stage of its own. If an addition turns out to be able to overtake
// the stage before it, that cut was a wrong guess: the proof is redone without it, and the waits
// that it served order nothing.
#include "check/progress/proof.h"

enum { RESET_LOOKBACK = 8, ROUNDS_OF_SINGLE_CUTS = 2 };

// With one waiter that only takes, taking is the same as waiting for a running total.
static bool takes_add_up(const Object *counter) {
  const Usage *usage = &counter->usage;
  return usage->takes && usage->waiter != SEVERAL_PARTIES && !usage->resets &&
         !usage->needs_equality;
}

static bool can_fall(const Object *counter) {
  return counter->usage.resets || (counter->usage.takes && !takes_add_up(counter));
}

bool counter_only_rises(const Object *counter) {
  return !can_fall(counter) && !counter->usage.needs_equality;
}

static bool is_watched(const Object *counter) {
  return counter->usage.waiter != SPS_NONE || counter->limit || counter->flags;
}

bool counter_needs_order(const Object *counter) {
  return is_watched(counter) &&
         (can_fall(counter) || counter->usage.needs_equality || counter->limit);
}

static bool stands_alone(const Object *counter, const Event *event) {
  return event->action == SPS_SET || (event->action == SPS_ADD && event->value < 0) ||
         (event->action == SPS_TAKE && !takes_add_up(counter));
}

static int64_t value_after(const Event *event, int64_t value) {
  if (event->action == SPS_SET) {
    return event->value;
  }
  return event->action == SPS_TAKE ? value - event->value : value + event->value;
}

static int64_t taken_so_far(const Track *track) {
  return track->takes.count ? VEC_LAST(&track->takes).value : 0;
}

// What a wait needs the counter to reach, with takes that add up left in it.
static int64_t goal_of(Proof *proof, Track *track, sps_event wait) {
  const Event *event = &proof->events[wait];
  int64_t goal = event->value + taken_so_far(track);
  if (event->action == SPS_TAKE && takes_add_up(&proof->model->objects.items[event->object])) {
    VEC_PUSH(proof->arena, &track->takes, (Level){goal, wait});
  }
  return goal;
}

static sps_event first_to_reach(const Levels *history, int64_t goal) {
  int32_t high = history->count - 1;
  int32_t stride = 1;
  while (high - stride >= 0 && history->items[high - stride].value >= goal) {
    high -= stride;
    stride *= 2;
  }
  for (; stride; stride /= 2) {
    high -= high >= stride && history->items[high - stride].value >= goal ? stride : 0;
  }
  return history->items[high].event;
}

// `history` holds the rising values since the counter was last reset.
void find_counter_source(Proof *proof, Levels *history, Track *track, sps_event number) {
  const Event *event = &proof->events[number];
  const Object *counter = &proof->model->objects.items[event->object];
  if (!is_watched(counter)) {
    return;
  }
  if (history->count == 0) {
    VEC_PUSH(proof->arena, history, (Level){counter->initial, SPS_NONE});
  }
  if (reads_object(event->action)) {
    proof->marks[number].source = first_to_reach(history, goal_of(proof, track, number));
  }
  if (event->action == SPS_ADD || stands_alone(counter, event)) {
    Level level = {value_after(event, VEC_LAST(history).value), number};
    if (level.value != VEC_LAST(history).value) {
      history->count = stands_alone(counter, event) ? 0 : history->count;
      VEC_PUSH(proof->arena, history, level);
    }
  }
}

static bool wants_equal(const Event *wait) {
  return wait->action == SPS_AWAIT_EQUAL || wait->action == SPS_EXPECT;
}

static bool can_pass(const Event *wait, int64_t goal, int64_t low, int64_t high) {
  return goal <= high && (goal >= low || !wants_equal(wait));
}

// Whether the wait might pass on a value from before the reset that its source stage builds on.
static bool may_pass_early(Proof *proof, int32_t stage, int64_t goal, Stamp now) {
  const Event *wait = &proof->events[now.event];
  const Stage *stages = proof->stages.items;
  int64_t initial = proof->model->objects.items[wait->object].initial;
  int32_t origin = stages[stage].origin;
  for (int32_t looked = 0; straggler(proof, origin, now) != SPS_NONE; looked++) {
    int32_t last = stages[origin].previous;
    int64_t high = last == SPS_NONE ? initial : stages[last].value;
    if (straggler(proof, last, now) == SPS_NONE) {
      return can_pass(wait, goal, high, high);
    }
    origin = stages[last].origin;
    int64_t low = origin == SPS_NONE ? initial : stages[origin].value;
    if (looked == RESET_LOOKBACK || can_pass(wait, goal, low, high)) {
      return true;
    }
  }
  return false;
}

// A party's later wait stands in for its earlier one, if it asks for no less.
static void remember_wait(Proof *proof, IntVec *waits, sps_event number) {
  const Event *wait = &proof->events[number];
  const Event *last = waits->count ? &proof->events[VEC_LAST(waits)] : NULL;
  if (last && last->party == wait->party && !is_later(last) && !is_later(wait) &&
      last->value <= wait->value) {
    waits->count--;
  }
  VEC_PUSH(proof->arena, waits, number);
}

static void replay_wait(Proof *proof, Track *track, Stamp now) {
  const Event *event = &proof->events[now.event];
  int64_t goal = goal_of(proof, track, now.event);
  int32_t stage = source_stage(proof, now.event);
  sps_event source = proof->marks[now.event].source;
  bool held_back = false;
  if (event->action != SPS_EXPECT) {
    held_back = stage != SPS_NONE && goal > proof->stages.items[stage].sure_above &&
                !may_pass_early(proof, stage, goal, now);
  } else if (stage == SPS_NONE && source != SPS_NONE) {
    doubt(proof, source, now.event);
  } else {
    require_over(proof, stage, now);
  }
  pass_wait(proof, now.event, held_back);
  if (wants_equal(event)) {
    remember_wait(proof, &track->exact_waits, now.event);
  } else if (can_fall(&proof->model->objects.items[event->object])) {
    remember_wait(proof, &track->least_waits, now.event);
  }
}

// Waits that the new value satisfies need not come first, and stay on the list.
static void settle_waits(Proof *proof, IntVec *waits, int64_t value, Stamp now) {
  int32_t kept = 0;
  for (int32_t index = 0; index < waits->count; index++) {
    sps_event number = waits->items[index];
    const Event *wait = &proof->events[number];
    if (comes_before(proof, number, now)) {
      continue;
    }
    if (can_pass(wait, wait->value, value, value)) {
      waits->items[kept++] = number;
    } else {
      doubt(proof, number, now.event);
    }
  }
  waits->count = kept;
}

static void replay_reset(Proof *proof, Track *track, Stamp now) {
  int64_t value = value_after(&proof->events[now.event], track->open.value);
  settle_waits(proof, &track->exact_waits, value, now);
  settle_waits(proof, &track->least_waits, value, now);
  add_lone_update(proof, track, now, value, value != track->open.value);
}

static void follow_last_stage(Proof *proof, Track *track, Stamp now) {
  sps_event late = straggler(proof, track->open.previous, now);
  if (late == SPS_NONE) {
    return;
  }
  const Event *closer = &proof->events[track->closer_of_last];
  if (stands_alone(&proof->model->objects.items[closer->object], closer)) {
    doubt(proof, late, now.event);
    return;
  }
  if (ask_to_count(proof, closer->object)) {
    return;
  }
  // Dropping one cut can undo the next, so after a few rounds a counter loses them all.
  proof->uncut[track->closer_of_last] = true;
  proof->never_cut[closer->object] |= proof->round >= ROUNDS_OF_SINGLE_CUTS;
  proof->redo = true;
}

// Of any set of additions that can have happened, the last in the run's order sees enough takes.
static void stay_within_limit(Proof *proof, Track *track, const Object *counter, Stamp now) {
  int64_t needed = track->open.value - counter->limit;
  if (counter->limit && takes_add_up(counter) && needed > 0) {
    while (track->takes.items[track->takes_needed].value < needed) {
      track->takes_needed++;
    }
    require_before(proof, track->takes.items[track->takes_needed].event, now);
  }
}

static void replay_addition(Proof *proof, Track *track, const Object *counter, Stamp now) {
  const Event *event = &proof->events[now.event];
  follow_last_stage(proof, track, now);
  for (int32_t index = 0; index < track->exact_waits.count; index++) {
    require_before(proof, track->exact_waits.items[index], now);
  }
  sps_event before = track->open.updates;
  track->one_adder = before == SPS_NONE || (track->one_adder && comes_before(proof, before, now));
  track->least_added = before == SPS_NONE ? event->value : MIN(track->least_added, event->value);
  add_update(proof, track, now);
  track->open.value += event->value;
  track->open.sure_above = track->one_adder ? INT64_MIN : track->open.value - track->least_added;
  stay_within_limit(proof, track, counter, now);
  proof->uncut[now.event] |= proof->never_cut[event->object];
  if (proof->marks[now.event].waits && !proof->uncut[now.event]) {
    close_stage(proof, track, false);
    track->exact_waits.count = 0;
  }
}

static void replay_counted_addition(Proof *proof, Track *track, const Object *counter, Stamp now) {
  count_addition(proof, tally_of(proof, now.event), now);
  track->open.value += proof->events[now.event].value;
  stay_within_limit(proof, track, counter, now);
  if (proof->marks[now.event].waits) {
    reach_level(proof, track, tally_of(proof, now.event), now.event);
    close_stage(proof, track, false);
  }
}

void replay_counter(Proof *proof, Track *track, Stamp now) {
  const Event *event = &proof->events[now.event];
  const Object *counter = &proof->model->objects.items[event->object];
  if (!is_watched(counter)) {
    return;
  }
  if (reads_object(event->action)) {
    replay_wait(proof, track, now);
    now = is_later(event) ? now : stamp_at(&proof->clocks, now.event);
  }
  if (stands_alone(counter, event)) {
    replay_reset(proof, track, now);
  } else if (event->action == SPS_ADD && event->value > 0) {
    (tally_of(proof, now.event) ? replay_counted_addition : replay_addition)(proof, track, counter,
                                                                             now);
  }
}
