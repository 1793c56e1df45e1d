// Choosing ids beside named ones, in pools that are nearly always full.
#include "core/fixture.h"
#include "support/bookings.h"
#include "support/context.h"
#include "support/random.h"

enum { IDS = 8, PLACES = 600 };

static void plant(Arena *arena, Random *random, Bookings *bookings) {
  Hold *open[IDS] = {0};
  VEC_RESERVE(arena, &bookings->choices, PLACES);
  for (int32_t id = 0; id < IDS; id++) {
    VEC_RESERVE(arena, &bookings->named[id], PLACES);
  }
  for (int32_t at = 0; at < PLACES; at += 2) {
    int32_t id = random_below(random, IDS);
    if (open[id]) {
      open[id]->end = at;
    }
    if (random_percent(random, 30)) {
      VEC_PUSH(arena, &bookings->named[id], (Hold){at + 1, FOREVER});
      open[id] = &VEC_LAST(&bookings->named[id]);
    } else {
      VEC_PUSH(arena, &bookings->choices, (Choice){{at + 1, FOREVER}, SPS_NONE});
      open[id] = &VEC_LAST(&bookings->choices).hold;
    }
  }
}

static void occupy(bool *taken, Hold hold) {
  for (int32_t at = hold.start; at <= MIN(hold.end, PLACES - 1); at++) {
    assert_false(taken[at]);
    taken[at] = true;
  }
}

static sps_status book_planted(void *context) {
  Arena *arena = &((sps_context *)context)->scratch;
  Random random = {9};
  for (int32_t round = 0; round < 20; round++) {
    Bookings bookings = {IDS, ZERO_ARRAY(arena, HoldVec, IDS), {0}};
    plant(arena, &random, &bookings);
    int32_t stuck = SPS_NONE;
    assert_ok(book_ids(arena, &bookings, &stuck));
    bool taken[IDS][PLACES] = {0};
    for (int32_t id = 0; id < IDS; id++) {
      for (int32_t at = 0; at < bookings.named[id].count; at++) {
        occupy(taken[id], bookings.named[id].items[at]);
      }
    }
    for (int32_t at = 0; at < bookings.choices.count; at++) {
      assert_in_range(bookings.choices.items[at].id, 0, IDS - 1);
      occupy(taken[bookings.choices.items[at].id], bookings.choices.items[at].hold);
    }
  }
  return SPS_OK;
}

static void a_planted_booking_is_found(void **state) {
  (void)state;
  sps_program *program = new_program();
  assert_ok(protect(sps_program_context(program), book_planted, sps_program_context(program)));
  discard(program);
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(a_planted_booking_is_found)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
