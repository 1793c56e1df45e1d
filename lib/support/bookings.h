// Giving ids to stretches of an order, so that no two on one id overlap, when some stretches name
// their id. This is precolouring extension on intervals, which is NP-hard, so it has a budget.
#ifndef SPS_SUPPORT_BOOKINGS_H
#define SPS_SUPPORT_BOOKINGS_H

#include "support/arena.h"

enum { BEFORE_ALL = -1, FOREVER = INT32_MAX };

// Places in the order, ends included.
typedef struct Hold {
  int32_t start;
  int32_t end;
} Hold;

typedef struct Choice {
  Hold hold;
  int32_t id;
} Choice;

typedef VEC(Hold) HoldVec;

// Both lists are filled in order of start. The holds that name one id must not overlap.
typedef struct Bookings {
  int32_t id_count;
  HoldVec *named; // by id
  VEC(Choice) choices;
} Bookings;

// Gives SPS_OK and each choice's id, SPS_ILLEGAL or SPS_UNDECIDED. On failure `stuck` is a choice
// that was left without an id.
sps_status book_ids(Arena *scratch, Bookings *bookings, int32_t *stuck);

#endif
