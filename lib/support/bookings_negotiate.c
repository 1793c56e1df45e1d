// Booking ids by negotiation, as PathFinder routes wires (McMurchie and Ebeling, 1995).
//
// One id at a time takes the dearest row of choices that fits between two of its named holds. A
// choice that some other id has is worth next to nothing, and one left without an id gets dearer.
#include "support/bookings_methods.h"
#include "support/random.h"

enum {
  WINDOW = 64, // choices on each side of the one that wants an id
  WHIM = 64    // the range of the noise that breaks ties
};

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

bool negotiate_ids(Arena *scratch, Bookings *bookings, int64_t steps) {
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
