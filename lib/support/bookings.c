// Tightest fit with backtracking settles most cases at once. Where an early choice spoils a far
// later one it drowns, and stronger methods take over.
#include "support/bookings_methods.h"

enum {
  QUICK_STEPS = 10 * 1000,
  SEARCH_STEPS = 20 * 1000 * 1000,
  DEDUCTION_STEPS = 200 * 1000 * 1000,
  NEGOTIATION_ROUNDS = 64
};

typedef struct Trial {
  int32_t fit;        // when the last id tried is next needed
  int32_t old_until;  // that id's `taken_until` before
  int32_t latest_end; // of the choices before this one
} Trial;

// Ids that are next needed at the same time are alike, so the fit alone names an alternative.
static bool try_next_id(const Bookings *bookings, int32_t *taken_until, Choice *choice,
                        Trial *trial) {
  int64_t best_fit = INT64_MAX;
  for (int32_t id = 0; id < bookings->id_count; id++) {
    if (taken_until[id] < choice->hold.start) {
      int32_t fit = gap_at(&bookings->named[id], choice->hold.start).end;
      if (fit >= choice->hold.end && fit > trial->fit && fit < best_fit) {
        best_fit = fit;
        choice->id = id;
      }
    }
  }
  if (best_fit == INT64_MAX) {
    return false;
  }
  trial->fit = (int32_t)best_fit;
  trial->old_until = taken_until[choice->id];
  taken_until[choice->id] = choice->hold.end;
  return true;
}

static sps_status backtrack(Arena *scratch, Bookings *bookings, int64_t steps, int32_t *deepest) {
  Choice *choices = bookings->choices.items;
  int32_t *taken_until = NONE_ARRAY(scratch, int32_t, bookings->id_count);
  Trial *trials = NEW_ARRAY(scratch, Trial, bookings->choices.count + 1);
  trials[0] = (Trial){.fit = BEFORE_ALL, .latest_end = BEFORE_ALL};
  *deepest = 0;
  for (int32_t at = 0; at < bookings->choices.count; steps -= bookings->id_count) {
    *deepest = MAX(*deepest, at);
    if (steps < 0) {
      return SPS_UNDECIDED;
    }
    if (try_next_id(bookings, taken_until, &choices[at], &trials[at])) {
      trials[at + 1] = (Trial){.fit = BEFORE_ALL,
                               .latest_end = MAX(trials[at].latest_end, choices[at].hold.end)};
      at++;
    } else if (trials[at].latest_end < choices[at].hold.start) {
      return SPS_ILLEGAL; // no earlier choice reaches this far, so none can help
    } else {
      at--;
      taken_until[choices[at].id] = trials[at].old_until;
    }
  }
  return SPS_OK;
}

static bool fits_some_id(const Bookings *bookings, Hold hold) {
  for (int32_t id = 0; id < bookings->id_count; id++) {
    if (id_fits(bookings, id, hold)) {
      return true;
    }
  }
  return false;
}

// The first choice that fits no id even alone, or finds more open than there are ids; else
// SPS_NONE. A search would take exponential time to see that.
static int32_t find_overflow(Arena *scratch, const Bookings *bookings) {
  int32_t *ends = NEW_ARRAY(scratch, int32_t, bookings->id_count + 1);
  int32_t open = 0;
  for (int32_t index = 0; index < bookings->choices.count; index++) {
    Hold hold = bookings->choices.items[index].hold;
    int32_t kept = 0;
    for (int32_t at = 0; at < open; at++) {
      ends[kept] = ends[at];
      kept += ends[at] > hold.start;
    }
    ends[kept] = hold.end;
    open = kept + 1;
    int32_t room = 0;
    for (int32_t id = 0; id < bookings->id_count && room < open; id++) {
      room += gap_at(&bookings->named[id], hold.start).end > hold.start;
    }
    if (room < open || !fits_some_id(bookings, hold)) {
      return index;
    }
  }
  return SPS_NONE;
}

static sps_status search(Arena *scratch, Bookings *bookings, int32_t *stuck) {
  int64_t one_round = (int64_t)bookings->choices.count * bookings->id_count;
  sps_status status = backtrack(scratch, bookings, one_round + QUICK_STEPS, stuck);
  if (status == SPS_OK) {
    return SPS_OK;
  }
  int32_t overflow = find_overflow(scratch, bookings);
  if (overflow != SPS_NONE) {
    *stuck = overflow;
    return SPS_ILLEGAL;
  }
  if (status == SPS_UNDECIDED && bookings->id_count <= MOST_DEDUCED_IDS &&
      bookings->choices.count <= MOST_DEDUCED_CHOICES) {
    status = deduce_ids(scratch, bookings, DEDUCTION_STEPS);
  }
  if (status != SPS_UNDECIDED) {
    return status;
  }
  return negotiate_ids(scratch, bookings, (NEGOTIATION_ROUNDS * one_round) + SEARCH_STEPS)
             ? SPS_OK
             : backtrack(scratch, bookings, one_round + SEARCH_STEPS, stuck);
}

sps_status book_ids(Arena *scratch, Bookings *bookings, int32_t *stuck) {
  ArenaMark mark = arena_mark(scratch);
  sps_status status = search(scratch, bookings, stuck);
  arena_release(scratch, mark);
  return status;
}
