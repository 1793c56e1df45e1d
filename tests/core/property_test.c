// Generated blocks, judged by the reference.
#include "core/fixture.h"
#include "core/reference.h"

static sps_program *program_of(const Sample *sample) {
  sps_program *program = new_program();
  assert_ok(build_sample(sample, program));
  return program;
}

static void small_sample(Random *random, int32_t most_nodes, Sample *sample) {
  Shape shape = random_shape(random, 2 + random_below(random, most_nodes - 1));
  shape.legal = random_percent(random, 25);
  shape.tokens = random_below(random, 4);
  shape.fixed_percent = random_percent(random, 20) ? 20 : 0;
  generate(random, &shape, sample);
}

static void written_order(const Sample *sample, sps_node *order) {
  for (sps_node node = 0; node < sample->count; node++) {
    order[node] = node;
  }
}

static void chosen_ids(const Sample *sample, const sps_program *program, int64_t *ids) {
  for (sps_node node = 0; node < sample->count; node++) {
    ids[node] = 0;
    if (sample->nodes[node].kind == SPS_SIGNAL) {
      assert_ok(sps_get_id(program, node, &ids[node]));
    }
  }
}

static void assert_result_is_right(const Sample *sample, const sps_program *program) {
  int64_t ids[MOST_SAMPLE_NODES];
  uint32_t starts[MOST_SAMPLE_NODES];
  sps_node written[MOST_SAMPLE_NODES];
  sps_lengths lengths = lengths_of(program);
  chosen_ids(sample, program, ids);
  assert_true(keeps_dependences(sample, sps_order(program)));
  assert_true(pairs_alternate(sample, sps_order(program), ids));
  assert_int_equal(lengths.reached, time_order(sample, sps_order(program), starts));
  assert_memory_equal(sps_cycles(program), starts, (size_t)sample->count * sizeof(uint32_t));
  written_order(sample, written);
  assert_int_equal(lengths.as_written, time_order(sample, written, starts));
  assert_true(lengths.lower_bound <= lengths.reached);
}

static void fails_only_when_no_legal_order_exists(void **state) {
  (void)state;
  Random random = {1};
  int32_t legal = 0;
  int32_t repaired = 0;
  int32_t impossible = 0;
  for (int32_t round = 0; round < 60000; round++) {
    Sample sample;
    sps_node written[MOST_SAMPLE_NODES];
    small_sample(&random, 15, &sample);
    written_order(&sample, written);
    sps_program *program = program_of(&sample);
    bool is_legal = pairs_alternate(&sample, written, NULL);
    bool possible = is_legal || has_legal_order(&sample);
    assert_int_equal(sps_check(program), is_legal ? SPS_OK : SPS_ILLEGAL);
    assert_int_equal(schedule_at(program, (sps_effort)(round % 2)),
                     possible ? SPS_OK : SPS_ILLEGAL);
    if (possible) {
      assert_result_is_right(&sample, program);
      assert_true(!is_legal || lengths_of(program).reached <= lengths_of(program).as_written);
    } else {
      assert_null(sps_order(program));
      assert_non_null(find_diagnostic(program, "blocked"));
      assert_non_null(find_diagnostic(program, "proof"));
    }
    ++*(is_legal ? &legal : &repaired);
    impossible += !possible;
    discard(program);
  }
  assert_true(legal > 5000 && impossible > 5000 && repaired - impossible > 5000);
}

static void the_bound_and_best_bracket_the_optimum(void **state) {
  (void)state;
  Random random = {2};
  int32_t missed = 0;
  for (int32_t round = 0; round < 400; round++) {
    Sample sample;
    small_sample(&random, 7, &sample);
    uint32_t optimum = shortest_length(&sample);
    sps_program *program = program_of(&sample);
    if (optimum != UINT32_MAX) {
      assert_ok(schedule_at(program, SPS_BEST));
      assert_in_range(optimum, lengths_of(program).lower_bound, lengths_of(program).reached);
      missed += lengths_of(program).reached > optimum;
    }
    discard(program);
  }
  assert_in_range(missed, 0, 4);
}

static void legal_blocks_never_get_stuck_or_longer(void **state) {
  (void)state;
  Random random = {3};
  for (int32_t round = 0; round < 600; round++) {
    Sample sample;
    Shape shape = random_shape(&random, 20 + random_below(&random, 281));
    shape.tokens = random_below(&random, 30);
    shape.fixed_percent = round % 5 == 0 ? 3 : 0;
    generate(&random, &shape, &sample);
    sps_program *program = program_of(&sample);
    assert_ok(sps_check(program));
    assert_ok(schedule_at(program, (sps_effort)(round % 2)));
    assert_true(lengths_of(program).reached <= lengths_of(program).as_written);
    if (round % 8 < 2) {
      assert_result_is_right(&sample, program);
    }
    discard(program);
  }
}

static void shuffled_blocks_are_always_repaired(void **state) {
  (void)state;
  Random random = {4};
  int32_t illegal = 0;
  for (int32_t round = 0; round < 1000; round++) {
    Sample sample;
    Shape shape = random_shape(&random, 100 + random_below(&random, 201));
    generate(&random, &shape, &sample);
    shuffle(&random, &sample);
    sps_program *program = program_of(&sample);
    illegal += sps_check(program) == SPS_ILLEGAL;
    assert_ok(schedule_at(program, SPS_FAST));
    discard(program);
  }
  assert_true(illegal > 800);
}

static void break_schedule(Random *random, const Sample *sample, sps_node *order, int64_t *ids) {
  int32_t from = random_below(random, sample->count);
  int32_t to = random_below(random, sample->count);
  sps_node node = order[from];
  if (sample->nodes[node].kind == SPS_SIGNAL && random_percent(random, 40)) {
    ids[node] = random_below(random, 4);
    return;
  }
  for (; from != to; from += from < to ? 1 : -1) {
    order[from] = order[from < to ? from + 1 : from - 1];
  }
  order[to] = random_percent(random, 3) ? order[0] : node;
}

static void the_checker_catches_exactly_the_broken_schedules(void **state) {
  (void)state;
  Random random = {5};
  int32_t caught = 0;
  for (int32_t round = 0; round < 30000; round++) {
    Sample sample;
    sps_node order[MOST_SAMPLE_NODES];
    int64_t ids[MOST_SAMPLE_NODES];
    small_sample(&random, 14, &sample);
    sps_program *program = program_of(&sample);
    if (schedule_at(program, SPS_FAST) == SPS_OK) {
      memcpy(order, sps_order(program), (size_t)sample.count * sizeof(sps_node));
      chosen_ids(&sample, program, ids);
      break_schedule(&random, &sample, order, ids);
      const int64_t *given = round % 2 ? ids : NULL;
      bool legal = keeps_dependences(&sample, order) && pairs_alternate(&sample, order, given);
      assert_int_equal(sps_check_order(program, order, given), legal ? SPS_OK : SPS_ILLEGAL);
      caught += !legal;
    }
    discard(program);
  }
  assert_true(caught > 5000);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(fails_only_when_no_legal_order_exists),
      cmocka_unit_test(the_bound_and_best_bracket_the_optimum),
      cmocka_unit_test(legal_blocks_never_get_stuck_or_longer),
      cmocka_unit_test(shuffled_blocks_are_always_repaired),
      cmocka_unit_test(the_checker_catches_exactly_the_broken_schedules),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
