// Makes do with fewer signals. Each change is tried by walking again from just the sources whose
// proofs rest on the pairs that it touches.

#include "sync/stages.h"

enum {
  MOST_HOLE_STEPS = 32, // in one pair
  MOST_CANDIDATES = 16  // earlier pairs that one may join
};

// The first user is most often the one that the pair was made for, so a failure costs one walk.
// With a `wait`, tries only the users that it informed.
static bool users_are_ordered(Plan *plan, int32_t index, int32_t wait) {
  uint32_t trial = ++plan->trials;
  for (int32_t user = pair_at(plan, index)->first_user, last = pair_at(plan, index)->last_user;
       user != SPS_NONE; user = user == last ? SPS_NONE : plan->users.items[user].next) {
    if (wait != SPS_NONE && plan->users.items[user].wait != wait) {
      continue;
    }
    Source source = plan->users.items[user].source;
    Step *step = step_at(plan, source.step);
    bool is_repeat = step->trial == trial && !step->has_parts;
    step->trial = trial;
    if (!is_repeat && !step->absent && walk_from(plan, source).outcome != ORDERED) {
      return false;
    }
  }
  return true;
}

static void set_absent(const Plan *plan, const int32_t *steps, int32_t count, bool absent) {
  for (int32_t i = 0; i < count; i++) {
    if (steps[i] != SPS_NONE) {
      step_at(plan, steps[i])->absent = absent;
    }
  }
}

static bool is_idle(Plan *plan, int32_t index) {
  const Pair *pair = pair_at(plan, index);
  const int32_t ends[] = {pair->open, pair->close};
  set_absent(plan, ends, 2, true);
  set_absent(plan, pair->holes.items, pair->holes.count, true);
  bool idle = users_are_ordered(plan, index, SPS_NONE);
  set_absent(plan, ends, 2, false);
  set_absent(plan, pair->holes.items, pair->holes.count, false);
  return idle;
}

static bool remove_idle_holes(Plan *plan, int32_t index) {
  IntVec *holes = &pair_at(plan, index)->holes;
  int32_t count = holes->count;
  for (int32_t at = count - 2; at >= 0; at -= 2) {
    int32_t *hole = holes->items + at;
    set_absent(plan, hole, 2, true);
    if (users_are_ordered(plan, index, hole[0]) && users_are_ordered(plan, index, SPS_NONE)) {
      remove_step(plan, hole[0]);
      remove_step(plan, hole[1]);
      holes->count -= 2;
      memmove(hole, hole + 2, (size_t)(holes->count - at) * sizeof *hole);
    } else {
      set_absent(plan, hole, 2, false);
    }
  }
  return holes->count < count;
}

bool remove_idle_pairs(Plan *plan, int32_t first) {
  bool removed = false;
  start_walks(plan);
  for (int32_t index = plan->pairs.count - 1; index >= first; index--) {
    const Pair *pair = pair_at(plan, index);
    if (pair->removed || pair->given || pair->pinned ||
        (pair->on_spare && plan->links[pair->pool].spare_is_pinned)) {
      continue;
    }
    if (is_idle(plan, index)) {
      remove_pair(plan, index);
      removed = true;
    } else {
      removed |= remove_idle_holes(plan, index);
    }
  }
  return removed;
}

static bool holes_follow_holes(const Plan *plan, const Pair *signalling, const Pair *waiting) {
  const BlockShape *blocks = plan->shape.blocks;
  int32_t last = blocks[step_at(plan, VEC_LAST(&waiting->holes))->block].position;
  for (int32_t at = signalling->holes.count - 1; at > 0; at -= 2) {
    int32_t signal = signalling->holes.items[at];
    if (blocks[step_at(plan, signal)->block].earliest <= last &&
        !holes_already_follow(plan, signal, waiting)) {
      return false;
    }
  }
  return true;
}

// On one id, each hole's wait takes the signal of whichever hole ran last.
static bool joining_holds_nothing_up(const Plan *plan, const Pair *earlier, const Pair *later) {
  return chain_of(plan, earlier->open) == chain_of(plan, later->open) &&
         earlier->holes.count < MOST_HOLE_STEPS &&
         precedes(plan, VEC_LAST(&earlier->holes), later->holes.items[0]) &&
         position(plan, earlier->close) <= position(plan, later->close) &&
         holes_follow_holes(plan, earlier, later) && holes_follow_holes(plan, later, earlier) &&
         (position(plan, earlier->open) <= position(plan, later->open) ||
          holes_already_follow(plan, earlier->open, later));
}

static void hand_over(const Plan *plan, const Pair *pair, int32_t owner) {
  step_at(plan, pair->close)->pair = owner;
  step_at(plan, pair->holes.items[0])->pair = owner;
  step_at(plan, pair->holes.items[1])->pair = owner;
}

// Leaves out the earlier pair's drain and the later one's priming.
static bool try_to_join(Plan *plan, int32_t first, int32_t second) {
  Pair *earlier = pair_at(plan, first);
  Pair *later = pair_at(plan, second);
  if (!joining_holds_nothing_up(plan, earlier, later)) {
    return false;
  }
  const int32_t spared[] = {earlier->close, later->open};
  set_absent(plan, spared, 2, true);
  hand_over(plan, later, first);
  if (!users_are_ordered(plan, first, spared[0]) || !users_are_ordered(plan, second, SPS_NONE)) {
    set_absent(plan, spared, 2, false);
    hand_over(plan, later, second);
    return false;
  }
  remove_step(plan, spared[0]);
  remove_step(plan, spared[1]);
  VEC_PUSH(plan->arena, &earlier->holes, later->holes.items[0]);
  VEC_PUSH(plan->arena, &earlier->holes, later->holes.items[1]);
  earlier->close = later->close;
  later->removed = true;
  return true;
}

// Takes the loops latest first and each loop's pairs in order, which matches the slots of one
// multi-buffered loop with those of the next. Returns the place in `recent` of the pair joined.
static int32_t join_recent(Plan *plan, const IntVec *recent, int32_t pair) {
  int32_t least = MAX(0, recent->count - MOST_CANDIDATES);
  for (int32_t end = recent->count, first = end; end > least; end = first) {
    int32_t chain = chain_of(plan, VEC_LAST(&pair_at(plan, recent->items[end - 1])->holes));
    while (first > least &&
           chain_of(plan, VEC_LAST(&pair_at(plan, recent->items[first - 1])->holes)) == chain) {
      first--;
    }
    for (int32_t at = first; at < end; at++) {
      if (try_to_join(plan, recent->items[at], pair)) {
        return at;
      }
    }
  }
  return SPS_NONE;
}

void join_carried_pairs(Plan *plan) {
  IntVec *recents = ZERO_ARRAY(plan->arena, IntVec, plan->program->machine.pools.count);

  start_walks(plan);
  for (int32_t at = 0; at != SPS_NONE; at = after(plan, at)) {
    const Pair *pair = pair_to_number(plan, at);
    if (!pair || pair->holes.count != 2 || pair->holes.items[0] != at) {
      continue;
    }
    IntVec *recent = &recents[pair->pool];
    int32_t place = join_recent(plan, recent, step_at(plan, at)->pair);
    if (place != SPS_NONE) {
      drop_item(recent, place);
    }
    VEC_PUSH(plan->arena, recent, step_at(plan, at)->pair);
  }
}
