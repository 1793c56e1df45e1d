// Tightest fit with backtracking settles most cases at once, and alone can prove that there is no
// way. Where an early choice spoils a far later one, it drowns; negotiation, as in PathFinder
// (McMurchie and Ebeling, 1995), then usually finds a way.
#include "support/bookings.h"

#include "support/bisect.h"
#include "support/random.h"

enum {
  QUICK_STEPS = 10 * 1000,
  SEARCH_STEPS = 20 * 1000 * 1000,
  NEGOTIATION_ROUNDS = 64,
  WINDOW = 64, // choices on each side of the one that wants an id
  WHIM = 64    // the range of the noise that breaks ties
};

// From the end of the last named hold before `at` to the start of the next, which is at most `at`
// if the id is held then.
static Hold gap_at(const HoldVec *named, int32_t at) {
  int32_t next = FIRST_AT_LEAST(Hold, end, named->items, named->count, at);
  return (Hold){next > 0 ? named->items[next - 1].end : BEFORE_ALL,
                next < named->count ? named->items[next].start : FOREVER};
}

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
    if (gap_at(&bookings->named[id], hold.start).end >= hold.end) {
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

// One id at a time takes the dearest row of choices that fits between two of its named holds. A
// choice that some other id has is worth next to nothing, and one left without an id gets dearer.
typedef struct Bid {
  int32_t first_rival; // the first choice that may overlap this one
  int32_t next_clear;  // the first that starts after it ends
  int32_t price;
  bool is_listed; // in `homeless`
} Bid;

typedef struct Negotiation {
  const Bookings *bookings;
  Choice *choices;
  int32_t count;
  Bid *bids;
  int64_t *best; // by choice: the worth of the dearest row from it on
  int32_t *homeless;
  int32_t homeless_count;
  int64_t steps;
  Random random;
} Negotiation;

// The choices that an id looks at, and the places that it is free for.
typedef struct Window {
  int32_t id;
  int32_t first;
  int32_t end;
  Hold gap;
} Window;

static Window window_around(Negotiation *talks, int32_t index) {
  const Choice *choices = talks->choices;
  Window window = {.first = index, .end = index + 1};
  do {
    window.id = random_below(&talks->random, talks->bookings->id_count);
    window.gap = gap_at(&talks->bookings->named[window.id], choices[index].hold.start);
    talks->steps--;
  } while (window.gap.end < choices[index].hold.end);
  while (window.first > MAX(index - WINDOW, 0) &&
         choices[window.first - 1].hold.start > window.gap.start) {
    window.first--;
  }
  while (window.end < MIN(talks->bids[index].next_clear + WINDOW, talks->count) &&
         choices[window.end].hold.start < window.gap.end) {
    window.end++;
  }
  for (int32_t at = talks->bids[window.first].first_rival; at < window.first; at++) {
    if (choices[at].id == window.id) {
      window.gap.start = MAX(window.gap.start, choices[at].hold.end);
    }
  }
  talks->steps -= window.end - talks->bids[window.first].first_rival;
  return window;
}

// Negative if the id cannot take it.
static int64_t worth(Negotiation *talks, const Window *window, int32_t index) {
  const Choice *choice = &talks->choices[index];
  const Bid *bid = &talks->bids[index];
  bool is_own = choice->id == window->id;
  if (!is_own && (choice->hold.start < window->gap.start || choice->hold.end > window->gap.end ||
                  bid->next_clear > window->end)) {
    return -1;
  }
  int64_t whim = random_below(&talks->random, WHIM);
  return is_own || choice->id == SPS_NONE ? ((int64_t)bid->price * 4 * WHIM) + whim : whim;
}

static void set_id(Negotiation *talks, int32_t index, int32_t id) {
  talks->choices[index].id = id;
  if (id == SPS_NONE && !talks->bids[index].is_listed) {
    talks->bids[index].is_listed = true;
    talks->homeless[talks->homeless_count++] = index;
  }
}

static void take_dearest_row(Negotiation *talks, const Window *window) {
  int64_t *best = talks->best;
  best[window->end] = 0;
  for (int32_t at = window->end - 1; at >= window->first; at--) {
    int64_t gain = worth(talks, window, at);
    int64_t with = gain < 0 ? 0 : gain + best[MIN(talks->bids[at].next_clear, window->end)];
    best[at] = MAX(best[at + 1], with);
  }
  for (int32_t at = window->first, clear = at; at < window->end; at++) {
    if (at >= clear && best[at] > best[at + 1]) {
      set_id(talks, at, window->id);
      clear = talks->bids[at].next_clear;
    } else if (talks->choices[at].id == window->id) {
      set_id(talks, at, SPS_NONE);
    }
  }
}

static void open_bids(Negotiation *talks) {
  for (int32_t index = 0, first = 0; index < talks->count; index++) {
    Hold hold = talks->choices[index].hold;
    while (talks->choices[first].hold.end < hold.start) {
      first++;
    }
    int32_t clear =
        FIRST_AT_LEAST(Choice, hold.start, talks->choices, talks->count, (int64_t)hold.end + 1);
    talks->bids[index] = (Bid){first, clear, 1, false};
    set_id(talks, index, SPS_NONE);
  }
}

static bool negotiate(Arena *scratch, Bookings *bookings, int64_t steps) {
  int32_t count = bookings->choices.count;
  Negotiation talks = {bookings,
                       bookings->choices.items,
                       count,
                       NEW_ARRAY(scratch, Bid, count),
                       NEW_ARRAY(scratch, int64_t, count + 1),
                       NEW_ARRAY(scratch, int32_t, count),
                       .steps = steps};
  open_bids(&talks);
  while (talks.homeless_count > 0 && talks.steps > 0) {
    int32_t *turn = &talks.homeless[random_below(&talks.random, talks.homeless_count)];
    int32_t index = *turn;
    if (talks.choices[index].id == SPS_NONE) {
      Window window = window_around(&talks, index);
      take_dearest_row(&talks, &window);
      talks.bids[index].price += talks.choices[index].id == SPS_NONE;
    } else {
      talks.bids[index].is_listed = false;
      *turn = talks.homeless[--talks.homeless_count];
    }
  }
  return talks.homeless_count == 0;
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
  if (status == SPS_ILLEGAL) {
    return SPS_ILLEGAL;
  }
  return negotiate(scratch, bookings, (NEGOTIATION_ROUNDS * one_round) + SEARCH_STEPS)
             ? SPS_OK
             : backtrack(scratch, bookings, one_round + SEARCH_STEPS, stuck);
}

sps_status book_ids(Arena *scratch, Bookings *bookings, int32_t *stuck) {
  ArenaMark mark = arena_mark(scratch);
  sps_status status = search(scratch, bookings, stuck);
  arena_release(scratch, mark);
  return status;
}
