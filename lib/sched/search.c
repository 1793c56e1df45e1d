// A depth-first search over the order of the waits. The problem contains register sufficiency
// (Sethi, 1975), so it is NP-hard; four things keep it small:
//   - a safe step is taken without trying others;
//   - a dead end goes back to the last step that opened a pair still open, since the steps after
//     that one only closed what they opened;
//   - states known to fail are remembered;
//   - in a block of few pairs, the forced order rules steps out.
#include "sched/search.h"

#include "sched/partial.h"

enum {
  SAFE_LOOKAHEAD_IN_LARGE_BLOCK = 8,
  STEPS_PER_DEAD_STATE = 32,
  SKIP_PERCENT = 80,
  PROGRESS_EVERY = 1 << 16
};

typedef struct Frame {
  Step step;
  int32_t untried; // candidates in the ring from `step.pair` on, counting both rounds
  int32_t still_open;
  int32_t previous_open; // the deepest earlier frame that then had a pair still open
} Frame;

typedef struct Search {
  Partial partial;
  Frame *frames;
  int32_t depth;
  int32_t *frame_of_pair; // the one that opened it
  int32_t deepest_open;
  Table dead;
  Random *random; // may be NULL
} Search;

static int32_t next_candidate(const Partial *partial, int32_t pair) {
  pair = partial->ring_next[pair];
  return pair == partial->pairs->count ? partial->ring_next[pair] : pair;
}

// The next step is usually close by the last, on one side or the other.
static int32_t first_candidate(const Search *search) {
  const Partial *partial = &search->partial;
  int32_t anchor = partial->pairs->count;
  int32_t near =
      search->depth ? partial->ring_previous[search->frames[search->depth - 1].step.pair] : anchor;
  near = near == anchor ? partial->ring_next[anchor] : near;
  while (search->random && random_percent(search->random, SKIP_PERCENT)) {
    near = next_candidate(partial, near);
  }
  return near;
}

static void count_open(Search *search, const Step *step, int32_t change) {
  const Partial *partial = &search->partial;
  if (partial->pairs->items[step->pair].signal != SPS_NONE) {
    search->frames[search->frame_of_pair[step->pair]].still_open += change;
  }
}

static void descend(Search *search) {
  Partial *partial = &search->partial;
  Frame *frame = &search->frames[search->depth];
  for (int32_t at = frame->step.opened_count; at < partial->opened_count; at++) {
    search->frame_of_pair[partial->opened[at]] = search->depth;
  }
  frame->still_open = partial->opened_count - frame->step.opened_count;
  frame->previous_open = search->deepest_open;
  finish_step(partial, &frame->step);
  count_open(search, &frame->step, -1);
  search->deepest_open = search->depth++;
  while (search->deepest_open != SPS_NONE && search->frames[search->deepest_open].still_open == 0) {
    search->deepest_open = search->frames[search->deepest_open].previous_open;
  }
}

static void ascend(Search *search) {
  Frame *frame = &search->frames[--search->depth];
  *table_slot(&search->dead, KEY_OF(search->partial.fingerprint)) = 1;
  *search->partial.steps -= STEPS_PER_DEAD_STATE;
  count_open(search, &frame->step, 1);
  undo_step(&search->partial, &frame->step);
  search->deepest_open = frame->previous_open;
}

static bool take_safe_step(Search *search) {
  Partial *partial = &search->partial;
  Frame *frame = &search->frames[search->depth];
  int32_t tries =
      partial->forced ? partial->ring_size : MIN(partial->ring_size, SAFE_LOOKAHEAD_IN_LARGE_BLOCK);
  for (int32_t pair = first_candidate(search); tries-- > 0; pair = next_candidate(partial, pair)) {
    *frame = (Frame){.step.pair = pair};
    if (begin_step(partial, &frame->step)) {
      if (frame->step.safe) {
        descend(search);
        return true;
      }
      abandon_step(partial, &frame->step);
    }
  }
  return false;
}

static void advance(const Partial *partial, Frame *frame) {
  frame->step.variant = frame->step.next_variant;
  frame->step.next_variant = 0;
  if (frame->step.variant == 0) {
    frame->step.pair = next_candidate(partial, frame->step.pair);
    frame->untried--;
  }
}

// Goes round the ring twice: first for the pairs that are open, then for the rest.
static bool take_next_step(Search *search) {
  Partial *partial = &search->partial;
  Frame *frame = &search->frames[search->depth];
  for (; frame->untried > 0 && --*partial->steps > 0; advance(partial, frame)) {
    int32_t signal = partial->pairs->items[frame->step.pair].signal;
    bool is_open = signal == SPS_NONE || partial->gone[signal];
    if (is_open == (frame->untried > partial->ring_size) && begin_step(partial, &frame->step)) {
      frame->untried = frame->step.safe ? 0 : frame->untried;
      descend(search);
      return true;
    }
  }
  return false;
}

static bool take_first_step(Search *search) {
  Partial *partial = &search->partial;
  if (partial->ring_size == 0 || table_get(&search->dead, KEY_OF(partial->fingerprint)) == 1) {
    return false;
  }
  if (take_safe_step(search)) {
    return true;
  }
  search->frames[search->depth] =
      (Frame){.step.pair = first_candidate(search), .untried = 2 * partial->ring_size};
  return take_next_step(search);
}

static bool backtrack(Search *search) {
  while (search->deepest_open != SPS_NONE && *search->partial.steps > 0) {
    for (int32_t culprit = search->deepest_open; search->depth > culprit;) {
      ascend(search);
    }
    advance(&search->partial, &search->frames[search->depth]);
    if (take_next_step(search)) {
      return true;
    }
  }
  return false;
}

static sps_status run_search(Search *search) {
  Partial *partial = &search->partial;
  uint64_t budget = (uint64_t)*partial->steps;
  for (uint64_t round = 1; *partial->steps > 0; round++) {
    if (partial->ring_size == 0 && begin_step(partial, &(Step){.pair = SPS_NONE})) {
      return SPS_OK;
    }
    if (!take_first_step(search) && !backtrack(search)) {
      return *partial->steps > 0 ? SPS_ILLEGAL : SPS_UNDECIDED;
    }
    if (round % PROGRESS_EVERY == 0) {
      report_progress(partial->region->program->context, "searching for a legal order",
                      budget - (uint64_t)MAX(*partial->steps, 0), budget);
    }
  }
  return SPS_UNDECIDED;
}

static IntVec list_suspects(const Region *region, const Pairs *pairs, const Partial *partial) {
  IntVec suspects = {0};
  for (int32_t want_open = 1; want_open >= 0; want_open--) {
    for (int32_t pair = 0; pair < pairs->count && suspects.count < MOST_FORCED_PAIRS; pair++) {
      int32_t signal = pairs->items[pair].signal;
      bool is_open = partial && (signal == SPS_NONE || partial->gone[signal]);
      if (is_open == want_open && !(partial && has_bit(partial->closed, pair))) {
        VEC_PUSH(region->arena, &suspects, pair);
      }
    }
  }
  return suspects;
}

static SearchOutcome search_with(const Region *region, const Pairs *pairs, bool only_counts,
                                 Random *random, int64_t *steps) {
  Arena *arena = region->arena;
  bool is_small = pairs->count <= MOST_FORCED_PAIRS;
  Forced forced = {0};
  if (is_small) {
    forced = find_forced(region, pairs, false);
    *steps -= ((int64_t)pairs->count * pairs->count) + region->graph.count;
    if (forced.clash[0] != SPS_NONE || find_crowd(arena, pairs, &forced).count) {
      return (SearchOutcome){.status = SPS_ILLEGAL, .suspects = list_suspects(region, pairs, NULL)};
    }
  }
  Search search = {.partial = partial_create(region, pairs, is_small ? &forced : NULL, steps),
                   .frames = NEW_ARRAY(arena, Frame, pairs->count + 1),
                   .frame_of_pair = NEW_ARRAY(arena, int32_t, pairs->count),
                   .deepest_open = SPS_NONE,
                   .dead.arena = arena,
                   .random = random};
  search.partial.only_counts = only_counts;
  SearchOutcome outcome = {run_search(&search), search.partial.order, search.partial.lanes, {0}};
  if (outcome.status != SPS_OK) {
    outcome.suspects = list_suspects(region, pairs, is_small ? NULL : &search.partial);
  }
  return outcome;
}

SearchOutcome search_order(const Region *region, const Pairs *pairs, int64_t *steps) {
  return search_with(region, pairs, false, NULL, steps);
}

SearchOutcome search_by_counts(const Region *region, const Pairs *pairs, Random *random,
                               int64_t *steps) {
  return search_with(region, pairs, true, random, steps);
}
