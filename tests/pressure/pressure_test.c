// Register pressure, on written blocks and on generated ones that a plain count judges.
#include "core/fixture.h"
#include "core/reference.h"

enum { CLASSES = 2, MOST_TOKENS = 40 };

typedef struct Registers {
  sps_class class_of[MOST_TOKENS];
  uint32_t size[MOST_TOKENS];
  bool is_live[2][MOST_TOKENS]; // by side
  uint32_t limits[CLASSES];
} Registers;

static uint32_t peak_of(const sps_program *program, sps_block block, sps_which_order which) {
  uint32_t peaks[SPS_MAX_CLASSES];
  assert_ok(sps_get_pressure(program, block, which, peaks));
  return peaks[0];
}

static uint32_t written_peak(const char *text) {
  sps_program *program = program_from(text);
  uint32_t peak = peak_of(program, 0, SPS_WRITTEN_ORDER);
  discard(program);
  return peak;
}

static void a_value_takes_room_from_its_writer_to_its_last_reader(void **state) {
  (void)state;
#define TOKENS "class v 9\ntoken a class=v size=2\ntoken b class=v size=3\n"
  assert_int_equal(written_peak(TOKENS "x: op writes=a\ny: op reads=a writes=b\n"), 3);
  assert_int_equal(written_peak(TOKENS "x: op writes=a\ny: op writes=b\nz: op reads=a\n"), 5);
  assert_int_equal(written_peak(TOKENS "x: op writes=a\ny: op writes=b\n"), 3);
  assert_int_equal(written_peak(TOKENS "live-out a\nx: op writes=a\ny: op writes=b\n"), 5);
  assert_int_equal(written_peak(TOKENS "live-out a\ny: op writes=b\n"), 5);
  assert_int_equal(written_peak(TOKENS "x: op reads=a\ny: op reads=b\n"), 5);
  assert_int_equal(written_peak(TOKENS "live-in a b\nx: op\n"), 5);
  assert_int_equal(written_peak(TOKENS "live-in a\ny: op writes=b\n"), 3);
  assert_int_equal(written_peak(TOKENS "x: op reads=a,a writes=a,a,classless\n"), 2);
}

static void each_block_has_its_own_live_sets(void **state) {
  (void)state;
  sps_program *program = program_from(TOKENS "block one -> two\nlive-out a\nx: op writes=b\n"
                                             "block two\ny: op writes=b\n");
  assert_int_equal(peak_of(program, 0, SPS_WRITTEN_ORDER), 5);
  assert_int_equal(peak_of(program, 1, SPS_WRITTEN_ORDER), 3);
  discard(program);
}

static const char *const FOUR_LOADS = "class v 4\ntoken a b c d class=v\n"
                                      "la: load latency=10 writes=a\nua: use reads=a\n"
                                      "lb: load latency=10 writes=b\nub: use reads=b\n"
                                      "lc: load latency=10 writes=c\nuc: use reads=c\n"
                                      "ld: load latency=10 writes=d\nud: use reads=d\n";

static void latency_is_hidden_as_far_as_the_limit_allows(void **state) {
  (void)state;
  static const uint32_t shortest[] = {0, 44, 24, 22, 14};
  sps_program *program = program_from(FOUR_LOADS);
  for (uint32_t limit = 1; limit <= 4; limit++) {
    assert_ok(sps_set_limit(program, 0, limit));
    assert_null(sps_order(program));
    assert_ok(schedule_at(program, SPS_NORMAL));
    assert_int_equal(peak_of(program, 0, SPS_SCHEDULED_ORDER), limit);
    assert_int_equal(lengths_of(program).reached, shortest[limit]);
  }
  discard(program);
}

static void a_limit_that_no_order_meets_gives_the_lowest_pressure(void **state) {
  (void)state;
  sps_program *program = program_from("class v 1\ntoken a b c class=v size=2\n"
                                      "la: load latency=9 writes=a\nlb: load latency=9 writes=b\n"
                                      "lc: load latency=9 writes=c\n"
                                      "ua: use reads=a\nub: use reads=b\nuc: use reads=c\n");
  uint32_t low = 0;
  assert_ok(sps_get_low_pressure(program, 0, &low));
  assert_int_equal(low, 2);
  assert_ok(schedule_at(program, SPS_FAST));
  assert_int_equal(peak_of(program, 0, SPS_WRITTEN_ORDER), 6);
  assert_int_equal(peak_of(program, 0, SPS_SCHEDULED_ORDER), 2);
  discard(program);
}

static void bad_arguments_are_refused_and_change_nothing(void **state) {
  (void)state;
  sps_program *program = program_from(FOUR_LOADS);
  uint32_t peak = 0;
  assert_int_not_equal(sps_set_limit(program, 1, 1), SPS_OK);
  assert_int_not_equal(sps_set_limit(program, 0, SPS_MAX_PRESSURE + 1), SPS_OK);
  assert_int_not_equal(sps_add_class(program, "wide", SPS_MAX_PRESSURE + 1, NULL), SPS_OK);
  assert_int_not_equal(sps_set_token_class(program, 4, 0, 1), SPS_OK);
  assert_int_not_equal(sps_set_token_class(program, 0, SPS_NONE, 1), SPS_OK);
  assert_int_not_equal(sps_set_token_class(program, 0, 0, UINT32_MAX), SPS_OK);
  assert_int_not_equal(sps_add_live(program, 1, SPS_LIVE_IN, 0), SPS_OK);
  assert_int_not_equal(sps_add_live(program, 0, SPS_LIVE_OUT, SPS_NONE), SPS_OK);
  assert_int_not_equal(sps_set_run_cost(program, 0, 1), SPS_OK);
  assert_int_not_equal(sps_get_pressure(program, 0, SPS_SCHEDULED_ORDER, &peak), SPS_OK);
  assert_int_not_equal(sps_get_low_pressure(program, 1, &peak), SPS_OK);
  assert_int_equal(sps_get_class(program, 0)->limit, 4);
  assert_null(sps_get_class(program, 1));
  assert_int_equal(peak_of(program, 0, SPS_WRITTEN_ORDER), 1);

  while (sps_class_count(program) < SPS_MAX_CLASSES) {
    assert_ok(sps_add_class(program, NULL, 1, NULL));
  }
  assert_int_not_equal(sps_add_class(program, NULL, 1, NULL), SPS_OK);
  assert_reported(program, "at most 32 classes");
  sps_program_clear(program);
  assert_int_equal(sps_class_count(program), 0);
  discard(program);
}

// Whether the token holds a value that is still needed before `place`.
static bool is_needed(const Sample *sample, const Registers *registers, const sps_node *order,
                      int32_t place, sps_token token) {
  for (; place < sample->count; place++) {
    const SampleNode *node = &sample->nodes[order ? order[place] : place];
    if (node->read == token || node->write == token) {
      return node->read == token;
    }
  }
  return registers->is_live[SPS_LIVE_OUT][token];
}

static uint32_t count_peak(const Sample *sample, const Registers *registers, const sps_node *order,
                           sps_class counted) {
  uint32_t peak = 0;
  for (int32_t place = 0; place <= sample->count; place++) {
    uint32_t taken = 0;
    for (sps_token token = 0; token < sample->token_count; token++) {
      bool is_new = place == 0 ? registers->is_live[SPS_LIVE_IN][token]
                               : sample->nodes[order ? order[place - 1] : place - 1].write == token;
      if (registers->class_of[token] == counted &&
          (is_new || is_needed(sample, registers, order, place, token))) {
        taken += registers->size[token];
      }
    }
    peak = MAX(peak, taken);
  }
  return peak;
}

// Also checks the library's own measure.
static uint32_t count_excess(const Sample *sample, const Registers *registers,
                             const sps_program *program, sps_which_order which) {
  const sps_node *order = which == SPS_WRITTEN_ORDER ? NULL : sps_order(program);
  uint32_t peaks[CLASSES];
  uint32_t excess = 0;
  assert_ok(sps_get_pressure(program, 0, which, peaks));
  for (sps_class index = 0; index < CLASSES; index++) {
    assert_int_equal(peaks[index], count_peak(sample, registers, order, index));
    excess += peaks[index] - MIN(peaks[index], registers->limits[index]);
  }
  return excess;
}

static void add_random_token(Random *random, sps_token token, Registers *registers,
                             sps_program *program) {
  registers->class_of[token] = random_below(random, CLASSES);
  registers->size[token] = (uint32_t)random_below(random, 5);
  assert_ok(
      sps_set_token_class(program, token, registers->class_of[token], registers->size[token]));
  for (int32_t side = 0; side < 2; side++) {
    registers->is_live[side][token] = random_percent(random, 10);
    if (registers->is_live[side][token]) {
      assert_ok(sps_add_live(program, 0, (sps_side)side, token));
    }
  }
}

// Each limit lies near what the written order needs.
static sps_program *random_program(Random *random, Shape shape, Sample *sample,
                                   Registers *registers) {
  shape.tokens = 1 + random_below(random, MIN(shape.count, MOST_TOKENS));
  generate(random, &shape, sample);
  sps_program *program = new_program();
  assert_ok(build_sample(sample, program));
  for (sps_class index = 0; index < CLASSES; index++) {
    assert_ok(sps_add_class(program, NULL, 0, NULL));
  }
  for (sps_token token = 0; token < shape.tokens; token++) {
    add_random_token(random, token, registers, program);
  }
  for (sps_class index = 0; index < CLASSES; index++) {
    uint32_t above = count_peak(sample, registers, NULL, index) + 3;
    uint32_t less = (uint32_t)random_below(random, 6);
    registers->limits[index] = above - MIN(above, less);
    assert_ok(sps_set_limit(program, index, registers->limits[index]));
  }
  assert_ok(sps_set_run_cost(program, 0, random_percent(random, 30) ? 20 : 0));
  return program;
}

static void assert_legal(const Sample *sample, const sps_program *program) {
  int64_t ids[MOST_SAMPLE_NODES] = {0};
  uint32_t starts[MOST_SAMPLE_NODES];
  for (sps_node node = 0; node < sample->count; node++) {
    if (sample->nodes[node].kind == SPS_SIGNAL) {
      assert_ok(sps_get_id(program, node, &ids[node]));
    }
  }
  assert_true(keeps_dependences(sample, sps_order(program)));
  assert_true(pairs_alternate(sample, sps_order(program), ids));
  assert_int_equal(lengths_of(program).reached, time_order(sample, sps_order(program), starts));
}

static void a_legal_block_gets_longer_only_to_exceed_its_limits_less(void **state) {
  (void)state;
  Random random = {11};
  int32_t shorter = 0;
  int32_t lowered = 0;
  for (int32_t round = 0; round < 3000; round++) {
    Sample sample;
    Registers registers;
    Shape shape = random_shape(&random, 2 + random_below(&random, 60));
    shape.barrier_percent = random_below(&random, 50);
    shape.fixed_percent = random_percent(&random, 20) ? 10 : 0;
    sps_program *program = random_program(&random, shape, &sample, &registers);
    assert_ok(schedule_at(program, (sps_effort)(round % 2)));
    assert_legal(&sample, program);
    uint32_t before = count_excess(&sample, &registers, program, SPS_WRITTEN_ORDER);
    uint32_t after = count_excess(&sample, &registers, program, SPS_SCHEDULED_ORDER);
    sps_lengths lengths = lengths_of(program);
    assert_true(after < before || (after == before && lengths.reached <= lengths.as_written));
    shorter += after == 0 && lengths.reached < lengths.as_written;
    lowered += after < before;
    discard(program);
  }
  assert_true(shorter > 300 && lowered > 300);
}

static void limits_never_stop_an_illegal_block_from_being_repaired(void **state) {
  (void)state;
  Random random = {12};
  int32_t repaired = 0;
  for (int32_t round = 0; round < 3000; round++) {
    Sample sample;
    Registers registers;
    Shape shape = random_shape(&random, 2 + random_below(&random, 12));
    shape.legal = false;
    sps_program *program = random_program(&random, shape, &sample, &registers);
    bool was_legal = sps_check(program) == SPS_OK;
    bool possible = has_legal_order(&sample);
    assert_int_equal(schedule_at(program, SPS_FAST), possible ? SPS_OK : SPS_ILLEGAL);
    if (possible) {
      assert_legal(&sample, program);
      repaired += !was_legal;
    }
    discard(program);
  }
  assert_true(repaired > 200);
}

static void the_low_pressure_is_a_limit_that_can_be_kept(void **state) {
  (void)state;
  Random random = {13};
  for (int32_t round = 0; round < 2000; round++) {
    Sample sample;
    Registers registers;
    Shape shape = random_shape(&random, 2 + random_below(&random, 60));
    shape.barrier_percent = 0;
    shape.open_ends = false;
    sps_program *program = random_program(&random, shape, &sample, &registers);
    uint32_t low[CLASSES];
    assert_ok(sps_set_limit(program, 1, SPS_MAX_PRESSURE));
    assert_ok(sps_get_low_pressure(program, 0, low));
    assert_ok(sps_set_limit(program, 0, low[0]));
    assert_ok(schedule_at(program, SPS_FAST));
    assert_true(count_peak(&sample, &registers, sps_order(program), 0) <= low[0]);
    discard(program);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_value_takes_room_from_its_writer_to_its_last_reader),
      cmocka_unit_test(each_block_has_its_own_live_sets),
      cmocka_unit_test(latency_is_hidden_as_far_as_the_limit_allows),
      cmocka_unit_test(a_limit_that_no_order_meets_gives_the_lowest_pressure),
      cmocka_unit_test(bad_arguments_are_refused_and_change_nothing),
      cmocka_unit_test(a_legal_block_gets_longer_only_to_exceed_its_limits_less),
      cmocka_unit_test(limits_never_stop_an_illegal_block_from_being_repaired),
      cmocka_unit_test(the_low_pressure_is_a_limit_that_can_be_kept),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
