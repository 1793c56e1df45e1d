#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

#include "../../bench/sync/model.h"
#include "core/ledger.h"
#include "generate.h"
#include "sync/stages.h"

typedef struct Fixture {
  sps_context *context;
  Text text;
  sps_program *program;
  const sps_insertion *insertions;
  size_t count;
  void (*body)(struct Fixture *fixture);
} Fixture;

static sps_status sync_text(Fixture *fixture) {
  sps_document *document = NULL;
  assert_int_equal(sps_read_text(fixture->context, "test.sps", fixture->text.items,
                                 (size_t)fixture->text.count, &document),
                   SPS_OK);
  fixture->program = sps_document_program(document);
  fixture->text.count = 0;
  return sps_sync(fixture->program, &fixture->insertions, &fixture->count);
}

static int32_t count_of(const Fixture *fixture, sps_kind kind) {
  int32_t count = 0;
  for (size_t i = 0; i < fixture->count; i++) {
    count += fixture->insertions[i].kind == kind;
  }
  return count;
}

static double time_over_least(const Fixture *fixture, uint64_t seed) {
  Paths paths = random_paths(fixture->program, seed, 20, 0, 5);
  const sps_program *synced =
      with_insertions(fixture->program, fixture->insertions, (int32_t)fixture->count);
  return (double)modelled_time(synced, &paths) / (double)dependence_time(fixture->program, &paths);
}

static void expect_diagnostic(const Fixture *fixture, const char *name) {
  assert_string_equal(sps_get_diagnostic(fixture->context, 0)->name, name);
  sps_drop_diagnostics(fixture->context, 0);
}

static void nests_run_within_three_percent(Fixture *fixture) {
  enum { NESTS = 200 };
  for (int32_t tokens = 4; tokens <= 32; tokens *= 2) {
    Recipe recipe = {.pipes = 4, .ids = 8, .tokens = tokens, .longest_run = 4, .depth = 4};
    double log_sum = 0;
    for (uint64_t seed = 0; seed < NESTS; seed++) {
      fixture->program = generate(fixture->context, &recipe, seed);
      assert_int_equal(sps_sync(fixture->program, &fixture->insertions, &fixture->count), SPS_OK);
      double ratio = time_over_least(fixture, seed);
      assert_true(ratio >= 1);
      log_sum += log(ratio);
      sps_program_destroy(fixture->program);
    }
    assert_true(exp(log_sum / (double)NESTS) < 1.03);
  }
}

static void straight_code_with_ids_to_spare_loses_nothing(Fixture *fixture) {
  Recipe recipe = {.pipes = 4, .ids = 64, .tokens = 24, .longest_run = 200};
  for (uint64_t seed = 0; seed < 100; seed++) {
    fixture->program = generate(fixture->context, &recipe, seed);
    assert_int_equal(sps_sync(fixture->program, &fixture->insertions, &fixture->count), SPS_OK);
    assert_true(time_over_least(fixture, seed) == 1);
  }
}

// Past a few dozen tiles the walks give up, and the pairs are placed without them.
static void crowded_loops_still_overlap(Fixture *fixture) {
  static const int32_t sizes[] = {12, 20, 100, 4000};
  for (size_t trial = 0; trial < 2 * COUNT_OF(sizes); trial++) {
    Text *text = &fixture->text;
    text_add(text, trial % 2 ? "rule causal\n" : "");
    text_add(text, "pipe load\npipe math\nblock in -> head\nblock head -> body out\n"
                   "block body -> head\n");
    for (int32_t tile = 0; tile < sizes[trial / 2]; tile++) {
      text_format(text, "l%d: load pipe=load writes=t%d\n", tile, tile);
    }
    for (int32_t tile = 0; tile < sizes[trial / 2]; tile++) {
      text_format(text, "u%d: use pipe=math reads=t%d\n", tile, tile);
    }
    text_add(text, "block out\n");
    assert_int_equal(sync_text(fixture), SPS_OK);
    assert_int_equal(count_of(fixture, SPS_FENCE), 0);
    assert_true(time_over_least(fixture, 0) < 1.25);
  }
}

static void a_value_that_many_branches_read_takes_few_pairs(Fixture *fixture) {
  text_add(&fixture->text, "pipe load\npipe math\nblock in -> if0\nl: load pipe=load writes=k\n");
  for (int32_t arm = 0; arm < 100; arm++) {
    text_format(&fixture->text,
                "block if%d -> then%d if%d\nblock then%d -> if%d\nu: use pipe=math reads=k\n", arm,
                arm, arm + 1, arm, arm + 1);
  }
  text_add(&fixture->text, "block if100\n");
  assert_int_equal(sync_text(fixture), SPS_OK);
  assert_in_range(count_of(fixture, SPS_SIGNAL), 1, 5);
}

static void add_nested_branches(Text *text, int32_t depth) {
  text_add(text, "pipe a\npipe b\n");
  for (int32_t level = 0; level < depth; level++) {
    text_format(text, "block if%d -> if%d end%d\nx: op pipe=a writes=t\n", level, level + 1, level);
  }
  text_format(text, "block if%d -> end%d\n", depth, depth - 1);
  for (int32_t level = depth - 1; level > 0; level--) {
    text_format(text, "block end%d -> end%d\ny: op pipe=b reads=t\n", level, level - 1);
  }
  text_add(text, "block end0\n");
}

static void nesting_has_a_limit(Fixture *fixture) {
  add_nested_branches(&fixture->text, MAX_SYNC_NESTING);
  assert_int_equal(sync_text(fixture), SPS_OK);
  add_nested_branches(&fixture->text, MAX_SYNC_NESTING + 1);
  assert_int_equal(sync_text(fixture), SPS_BAD_INPUT);
  assert_null(fixture->insertions);
  expect_diagnostic(fixture, PAST_LIMIT.name);
}

// So many pairs carry each wait's news that the walks give up, which must not go on for ever.
static void a_loop_of_guarded_steps_takes_a_few_pairs_each(Fixture *fixture) {
  for (int32_t steps = 96; steps <= 384; steps *= 2) {
    text_add(&fixture->text, "pipe in\npipe math overlaps\npipe out overlaps\nrule causal\n"
                             "block entry -> head\nblock head -> if0 exit\n");
    for (int32_t step = 0; step < steps; step++) {
      text_format(&fixture->text,
                  "block if%d -> then%d if%d\nblock then%d -> if%d\nl: op pipe=in writes=x%d\n"
                  "m: op pipe=math reads=x%d writes=y%d\ns: op pipe=out reads=y%d writes=g\n",
                  step, step, step + 1, step, step + 1, step % (steps / 2), step % (steps / 2),
                  step % 16, step % 16);
    }
    text_format(&fixture->text, "block if%d -> head\nblock exit\n", steps);
    assert_int_equal(sync_text(fixture), SPS_OK);
    assert_in_range(count_of(fixture, SPS_SIGNAL), 2 * steps, 10 * steps);
  }
}

static void refuses_bad_arguments(Fixture *fixture) {
  text_add(&fixture->text, "pipe a\npipe b\nx: op pipe=a writes=m[0:4]\ny: op mark=opaque\n"
                           "f: fence\n");
  assert_int_equal(sync_text(fixture), SPS_OK);
  sps_program *program = fixture->program;
  const sps_status statuses[] = {sps_add_range(program, NULL, 1, 0, 1, NULL),
                                 sps_add_range(program, NULL, 0, 4, 4, NULL),
                                 sps_add_range(program, NULL, 9, 0, 1, NULL),
                                 sps_set_pipe_traits(program, 2, 0),
                                 sps_set_pipe_traits(program, 0, 4),
                                 sps_set_sync_rules(program, 4),
                                 sps_mark_node(program, 0, SPS_CONTINUES),
                                 sps_mark_node(program, 1, SPS_CONTINUES),
                                 sps_mark_node(program, 2, SPS_OPAQUE),
                                 sps_hide_id(program, 0, 0, 8),
                                 sps_hide_id(program, 0, 2, 0),
                                 sps_seal_block(program, 0),
                                 sps_sync(program, NULL, NULL)};
  for (size_t i = 0; i < COUNT_OF(statuses); i++) {
    assert_int_equal(statuses[i], SPS_BAD_INPUT);
  }
  assert_int_equal(sps_diagnostic_count(fixture->context), COUNT_OF(statuses));
}

static sps_status generate_odd_program(void *argument) {
  Fixture *fixture = argument;
  Recipe recipe = {4, 2, 12, 120, 2, 0, SPS_CAUSAL_RULE | SPS_CLOSING_FENCE, true};
  fixture->program = generate(fixture->context, &recipe, 3);
  return SPS_OK;
}

static void survives_each_failed_allocation(void **state) {
  (void)state;
  int64_t allowed = 0;
  for (sps_status status = SPS_NO_MEMORY; status != SPS_OK; allowed++) {
    Ledger ledger = {0};
    Fixture fixture = {0};
    assert_int_equal(sps_context_create(ledger_allocator, &ledger, &fixture.context), SPS_OK);
    assert_int_equal(protect(fixture.context, generate_odd_program, &fixture), SPS_OK);
    ledger.refuse_at = ledger.requests + allowed + 1;
    status = sps_sync(fixture.program, &fixture.insertions, &fixture.count);
    assert_true(status == SPS_OK || (status == SPS_NO_MEMORY && fixture.count == 0));
    ledger.refuse_at = 0;
    assert_int_equal(sps_sync(fixture.program, &fixture.insertions, &fixture.count), SPS_OK);
    sps_context_destroy(fixture.context);
    assert_int_equal(ledger.bytes, 0);
  }
  assert_true(allowed > 3);
}

static sps_status run_body(void *argument) {
  Fixture *fixture = argument;
  fixture->text.arena = arena_create(fixture->context);
  fixture->body(fixture);
  return SPS_OK;
}

static void run_protected(void **state) {
  Fixture *fixture = *state;
  assert_int_equal(sps_context_create(NULL, NULL, &fixture->context), SPS_OK);
  assert_int_equal(protect(fixture->context, run_body, fixture), SPS_OK);
  sps_context_destroy(fixture->context);
}

#define TEST(function)                                                                             \
  {                                                                                                \
    #function, run_protected, NULL, NULL, &(Fixture) { .body = (function) }                        \
  }

int main(void) {
  const struct CMUnitTest tests[] = {TEST(nests_run_within_three_percent),
                                     TEST(straight_code_with_ids_to_spare_loses_nothing),
                                     TEST(crowded_loops_still_overlap),
                                     TEST(a_value_that_many_branches_read_takes_few_pairs),
                                     TEST(nesting_has_a_limit),
                                     TEST(a_loop_of_guarded_steps_takes_a_few_pairs_each),
                                     TEST(refuses_bad_arguments),
                                     cmocka_unit_test(survives_each_failed_allocation)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
