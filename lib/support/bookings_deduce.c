// Booking ids as one solves a Latin square: the choices that are open together all differ, so a
// settled one rules its id out for the rest, and where they need every id that they could have, an
// id with one taker is settled. It guesses where few ids are left and conflicts were many
// (Boussemart and others, 2004), and starts again now and then.
#include <string.h>

#include "support/bookings_methods.h"
#include "support/random.h"

enum { FIRST_RUN_CONFLICTS = 30 };

typedef uint64_t IdSet;

typedef struct Guess {
  int32_t choice;
  IdSet id;
} Guess;

typedef struct Deduction {
  int32_t count;
  VEC(IntVec) crowds; // each set of choices that is open at some place
  IdSet *levels;      // the ids left to each choice: before any guess, and after each
  Guess *guesses;
  int32_t *conflicts; // by choice
  int64_t steps;
  Random random;
} Deduction;

static bool is_single(IdSet ids) { return (ids & (ids - 1)) == 0; }

static void keep_crowd(Arena *scratch, Deduction *deduction, const IntVec *open) {
  if (open->count > 1) {
    IntVec crowd = {COPY_ARRAY(scratch, int32_t, open->items, open->count), open->count, 0};
    VEC_PUSH(scratch, &deduction->crowds, crowd);
  }
}

static void find_crowds(Arena *scratch, Deduction *deduction, const Choice *choices) {
  IntVec open = {0};
  for (int32_t next = 0; next < deduction->count || open.count > 0;) {
    int32_t first_to_end = 0;
    for (int32_t at = 1; at < open.count; at++) {
      if (choices[open.items[at]].hold.end < choices[open.items[first_to_end]].hold.end) {
        first_to_end = at;
      }
    }
    if (next < deduction->count &&
        (open.count == 0 ||
         choices[next].hold.start < choices[open.items[first_to_end]].hold.end)) {
      VEC_PUSH(scratch, &open, next);
      next++;
    } else {
      open.items[first_to_end] = open.items[--open.count];
    }
    keep_crowd(scratch, deduction, &open);
  }
}

// False on a conflict.
static bool narrow_crowd(const IntVec *crowd, IdSet *left, bool *narrowed) {
  IdSet settled = 0;
  IdSet wanted = 0;
  IdSet contested = 0;
  for (int32_t at = 0; at < crowd->count; at++) {
    IdSet ids = left[crowd->items[at]];
    if (is_single(ids) && (ids & settled)) {
      return false;
    }
    settled |= is_single(ids) ? ids : 0;
    contested |= wanted & ids;
    wanted |= ids;
  }
  int32_t spare = __builtin_popcountll(wanted) - crowd->count;
  for (int32_t at = 0; spare >= 0 && at < crowd->count; at++) {
    IdSet *ids = &left[crowd->items[at]];
    IdSet its_alone = spare == 0 ? *ids & ~contested : 0;
    IdSet kept = its_alone ? its_alone : *ids & ~settled;
    if (!is_single(*ids) && kept != *ids) {
      if (!kept || !is_single(its_alone)) {
        return false;
      }
      *ids = kept;
      *narrowed = true;
    }
  }
  return spare >= 0;
}

static bool narrow(Deduction *deduction, IdSet *left) {
  for (bool narrowed = true; narrowed;) {
    narrowed = false;
    for (int32_t index = 0; index < deduction->crowds.count; index++) {
      const IntVec *crowd = &deduction->crowds.items[index];
      deduction->steps -= crowd->count;
      if (!narrow_crowd(crowd, left, &narrowed)) {
        for (int32_t at = 0; at < crowd->count; at++) {
          deduction->conflicts[crowd->items[at]]++;
        }
        return false;
      }
    }
  }
  return true;
}

// Its choice is SPS_NONE if all are settled.
static Guess make_guess(Deduction *deduction, const IdSet *left) {
  Guess guess = {SPS_NONE, 0};
  int64_t most = 0;
  for (int32_t choice = 0; choice < deduction->count; choice++) {
    int64_t urgency = (deduction->conflicts[choice] + (int64_t)1) * MOST_DEDUCED_IDS /
                      __builtin_popcountll(left[choice]);
    if (!is_single(left[choice]) && urgency > most) {
      most = urgency;
      guess = (Guess){choice, left[choice]};
    }
  }
  for (int32_t skip = random_below(&deduction->random, __builtin_popcountll(guess.id)); skip > 0;
       skip--) {
    guess.id &= guess.id - 1;
  }
  guess.id &= -guess.id;
  return guess;
}

static sps_status run(Deduction *deduction, int64_t conflicts, Choice *choices) {
  IdSet *left = deduction->levels;
  for (int32_t depth = 0; conflicts > 0 && deduction->steps > 0;) {
    if (!narrow(deduction, left)) {
      if (depth == 0) {
        return SPS_ILLEGAL;
      }
      Guess wrong = deduction->guesses[--depth];
      left -= deduction->count;
      left[wrong.choice] &= ~wrong.id;
      conflicts--;
      continue;
    }
    Guess guess = deduction->guesses[depth++] = make_guess(deduction, left);
    if (guess.choice == SPS_NONE) {
      for (int32_t choice = 0; choice < deduction->count; choice++) {
        choices[choice].id = __builtin_ctzll(left[choice]);
      }
      return SPS_OK;
    }
    left = memcpy(left + deduction->count, left, (size_t)deduction->count * sizeof(IdSet));
    left[guess.choice] = guess.id;
  }
  return SPS_UNDECIDED;
}

sps_status deduce_ids(Arena *scratch, Bookings *bookings, int64_t steps) {
  int32_t count = bookings->choices.count;
  Choice *choices = bookings->choices.items;
  Deduction deduction = {.count = count,
                         .levels = ZERO_ARRAY(scratch, IdSet, (count + 1) * count),
                         .guesses = NEW_ARRAY(scratch, Guess, count + 1),
                         .conflicts = ZERO_ARRAY(scratch, int32_t, count),
                         .steps = steps};
  find_crowds(scratch, &deduction, choices);
  for (int32_t choice = 0; choice < count; choice++) {
    for (int32_t id = 0; id < bookings->id_count; id++) {
      deduction.levels[choice] |= (IdSet)id_fits(bookings, id, choices[choice].hold) << id;
    }
  }
  sps_status status = SPS_UNDECIDED;
  for (int64_t conflicts = FIRST_RUN_CONFLICTS; status == SPS_UNDECIDED && deduction.steps > 0;
       conflicts += conflicts / 8) {
    status = run(&deduction, conflicts, choices);
  }
  return status;
}
