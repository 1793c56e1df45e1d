// Choosing ids beside named ones, in pools that are nearly always full.
#include "core/fixture.h"
#include "support/bookings_methods.h"
#include "support/context.h"
#include "support/random.h"

// Has a solution, by construction.
static Bookings plant(Arena *arena, Random *random, int32_t ids, int32_t holds, int32_t named) {
  Bookings bookings = {ids, ZERO_ARRAY(arena, HoldVec, ids), {0}};
  Hold **open = ZERO_ARRAY(arena, Hold *, ids);
  VEC_RESERVE(arena, &bookings.choices, holds);
  for (int32_t at = 0; at < 2 * holds; at += 2) {
    int32_t id = random_below(random, ids);
    if (open[id]) {
      open[id]->end = at;
    }
    if (random_percent(random, named)) {
      VEC_PUSH(arena, &bookings.named[id], (Hold){at + 1, FOREVER});
      open[id] = &VEC_LAST(&bookings.named[id]);
    } else {
      VEC_PUSH(arena, &bookings.choices, (Choice){{at + 1, FOREVER}, SPS_NONE});
      open[id] = &VEC_LAST(&bookings.choices).hold;
    }
  }
  return bookings;
}

static bool overlap(Hold a, Hold b) { return a.start <= b.end && b.start <= a.end; }

static void assert_no_clash(const Bookings *bookings) {
  const Choice *choices = bookings->choices.items;
  for (int32_t at = 0; at < bookings->choices.count; at++) {
    assert_in_range(choices[at].id, 0, bookings->id_count - 1);
    const HoldVec *named = &bookings->named[choices[at].id];
    for (int32_t other = 0; other < named->count; other++) {
      assert_false(overlap(choices[at].hold, named->items[other]));
    }
    for (int32_t other = 0; other < at; other++) {
      assert_false(choices[at].id == choices[other].id &&
                   overlap(choices[at].hold, choices[other].hold));
    }
  }
}

static sps_status book_planted(void *scratch) {
  static const struct {
    int32_t ids;
    int32_t holds;
  } sizes[] = {{8, 150}, {16, 150}, {64, 150}, {6, 2000}};
  Random random = {9};
  for (size_t round = 0; round < 10 * COUNT_OF(sizes); round++) {
    size_t size = round % COUNT_OF(sizes);
    Bookings bookings = plant(scratch, &random, sizes[size].ids, sizes[size].holds, 50);
    int32_t stuck = SPS_NONE;
    assert_ok(book_ids(scratch, &bookings, &stuck));
    assert_no_clash(&bookings);
  }
  return SPS_OK;
}

static bool each_fits_some_id(const Bookings *bookings) {
  bool all = true;
  for (int32_t at = 0; at < bookings->choices.count; at++) {
    bool some = false;
    for (int32_t id = 0; id < bookings->id_count; id++) {
      some |= id_fits(bookings, id, bookings->choices.items[at].hold);
    }
    all &= some;
  }
  return all;
}

// The later named holds of two ids change places, which may leave no solution.
static void cross_two_ids(Bookings *bookings) {
  HoldVec *named = bookings->named;
  if (named[0].count > 1 && named[1].count > 1) {
    Hold last = VEC_LAST(&named[0]);
    if (last.start > named[1].items[named[1].count - 2].end &&
        VEC_LAST(&named[1]).start > named[0].items[named[0].count - 2].end) {
      VEC_LAST(&named[0]) = VEC_LAST(&named[1]);
      VEC_LAST(&named[1]) = last;
    }
  }
}

static sps_status compare_methods(void *scratch) {
  Random random = {10};
  int32_t impossible = 0;
  for (int32_t round = 0; round < 3000; round++) {
    Bookings bookings = plant(scratch, &random, 4, 24, 40);
    cross_two_ids(&bookings);
    if (bookings.choices.count > 0 && each_fits_some_id(&bookings)) {
      int32_t stuck = SPS_NONE;
      sps_status by_backtracking = book_ids(scratch, &bookings, &stuck);
      assert_int_equal(deduce_ids(scratch, &bookings, INT32_MAX), by_backtracking);
      impossible += by_backtracking == SPS_ILLEGAL;
      if (by_backtracking == SPS_OK) {
        assert_no_clash(&bookings);
      }
    }
  }
  assert_true(impossible > 100);
  return SPS_OK;
}

static void with_scratch(sps_status (*body)(void *)) {
  sps_program *program = new_program();
  sps_context *context = sps_program_context(program);
  assert_ok(protect(context, body, &context->scratch));
  discard(program);
}

static void a_planted_booking_is_found(void **state) {
  (void)state;
  with_scratch(book_planted);
}

static void deduction_agrees_with_backtracking(void **state) {
  (void)state;
  with_scratch(compare_methods);
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(a_planted_booking_is_found),
                                     cmocka_unit_test(deduction_agrees_with_backtracking)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
