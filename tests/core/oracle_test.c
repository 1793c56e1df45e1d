// A client's own oracle and picker.
#include "core/fixture.h"
#include "core/reference.h"

// At most `limit` signals in flight, whatever their ids.
typedef struct InFlight {
  const sps_program *program;
  int32_t limit;
  int32_t count;
  sps_node newest;
  bool forgets_to_release;
  bool names_no_resource;
  int64_t queries;
} InFlight;

static sps_kind kind_of(const InFlight *flight, sps_node node) {
  sps_node_info info;
  assert_ok(sps_get_node(flight->program, node, &info));
  return info.kind;
}

static void reset(void *state, sps_block block) {
  (void)block;
  ((InFlight *)state)->count = 0;
}

static int32_t query(void *state, sps_node node, int32_t *resource) {
  InFlight *flight = state;
  flight->queries++;
  *resource = flight->names_no_resource ? SPS_NONE : 0;
  return kind_of(flight, node) != SPS_SIGNAL || flight->count < flight->limit;
}

static void commit(void *state, sps_node node, sps_releases *releases) {
  InFlight *flight = state;
  if (kind_of(flight, node) == SPS_SIGNAL) {
    assert_true(flight->count++ < flight->limit);
    flight->newest = node;
  } else if (kind_of(flight, node) == SPS_WAIT) {
    flight->count--;
    sps_release(releases, flight->forgets_to_release ? 9 : 0);
  }
}

static const char *explain(void *state, sps_node node, sps_node *holder) {
  (void)node;
  *holder = ((InFlight *)state)->newest;
  return "too many in flight";
}

static void plug_in(sps_program *program, InFlight *flight, sps_oracle_role role) {
  flight->program = program;
  sps_oracle oracle = {SPS_ABI_VERSION, 1, flight, reset, query, commit, explain};
  assert_ok(sps_set_oracle(program, &oracle, role));
}

static int32_t most_in_flight(const Sample *sample, const sps_node *order) {
  int32_t most = 0;
  for (int32_t at = 0, count = 0; at < sample->count; at++) {
    sps_kind kind = sample->nodes[order ? order[at] : at].kind;
    count += (kind == SPS_SIGNAL) - (kind == SPS_WAIT);
    most = MAX(most, count);
  }
  return most;
}

static void a_block_that_the_oracle_accepts_always_gets_a_schedule(void **state) {
  (void)state;
  Random random = {6};
  int32_t shorter = 0;
  for (int32_t round = 0; round < 400; round++) {
    Sample sample;
    Shape shape = random_shape(&random, 10 + random_below(&random, 100));
    shape.open_ends = false;
    generate(&random, &shape, &sample);
    sps_program *program = new_program();
    InFlight flight = {.limit = most_in_flight(&sample, NULL),
                       .forgets_to_release = round % 7 == 0,
                       .names_no_resource = round % 5 == 0};
    assert_ok(build_sample(&sample, program));
    plug_in(program, &flight, round % 3 ? SPS_WITH_BUILTIN : SPS_ALONE);
    assert_ok(schedule_at(program, (sps_effort)(round % 2)));
    assert_true(keeps_dependences(&sample, sps_order(program)));
    assert_true(most_in_flight(&sample, sps_order(program)) <= flight.limit);
    assert_true(lengths_of(program).reached <= lengths_of(program).as_written);
    shorter += lengths_of(program).reached < lengths_of(program).as_written;
    discard(program);
  }
  assert_true(shorter > 350);
}

static const char NESTED_FOR_GOOD[] = "s0: signal id=0\ns1: signal id=0 after=s0\n"
                                      "w1: wait for=s1\nw0: wait for=s0 after=w1\n";

static void alone_it_replaces_the_rule_of_the_ids(void **state) {
  (void)state;
  sps_program *program = program_from(NESTED_FOR_GOOD);
  InFlight flight = {.limit = 2};
  plug_in(program, &flight, SPS_WITH_BUILTIN);
  assert_int_equal(sps_schedule(program, NULL), SPS_ILLEGAL);
  plug_in(program, &flight, SPS_ALONE);
  assert_ok(sps_check(program));
  assert_ok(sps_schedule(program, NULL));
  discard(program);
}

static void its_dead_end_is_reported_in_its_own_words(void **state) {
  (void)state;
  sps_program *program = program_from(NESTED_FOR_GOOD);
  InFlight flight = {.limit = 1};
  plug_in(program, &flight, SPS_ALONE);
  assert_int_equal(sps_schedule(program, NULL), SPS_ILLEGAL);
  assert_reported(program, "the oracle refuses 's1': too many in flight");
  assert_int_equal(find_diagnostic(program, "blocked")->other, 0);
  assert_non_null(find_diagnostic(program, "proof"));
  assert_int_equal(sps_check(program), SPS_ILLEGAL);
  discard(program);
}

static void an_order_that_only_a_search_finds_is_found(void **state) {
  (void)state;
  sps_program *program = program_from("s0: signal id=0\ns1: signal id=1\nw1: wait for=s1\n"
                                      "w0: wait for=s0 after=w1\n");
  InFlight flight = {.limit = 1};
  plug_in(program, &flight, SPS_WITH_BUILTIN);
  assert_ok(sps_schedule(program, NULL));
  assert_memory_equal(sps_order(program), ((sps_node[]){1, 2, 0, 3}), 4 * sizeof(sps_node));
  discard(program);
}

static void a_shuffled_block_gets_an_order_through_the_oracle_alone(void **state) {
  (void)state;
  Random random = {8};
  for (int32_t round = 0; round < 200; round++) {
    Sample sample;
    Shape shape = random_shape(&random, 10 + random_below(&random, 60));
    shape.open_ends = false;
    shape.tokens = shape.fixed_percent = 0;
    generate(&random, &shape, &sample);
    InFlight flight = {.limit = most_in_flight(&sample, NULL)};
    shuffle(&random, &sample);
    sps_program *program = new_program();
    assert_ok(build_sample(&sample, program));
    plug_in(program, &flight, SPS_ALONE);
    assert_ok(schedule_at(program, SPS_FAST));
    assert_true(most_in_flight(&sample, sps_order(program)) <= flight.limit);
    discard(program);
  }
}

static void keep_pick(void *user, const sps_pick *pick) { ((sps_pick *)user)[pick->node] = *pick; }

static void what_it_holds_back_is_explained_as_blocked(void **state) {
  (void)state;
  sps_program *program = program_from("s0: signal id=0 latency=20\nw0: wait for=s0\n"
                                      "s1: signal id=1 latency=20\nw1: wait for=s1\n");
  InFlight flight = {.limit = 1};
  plug_in(program, &flight, SPS_WITH_BUILTIN);
  sps_pick picks[4];
  assert_ok(sps_schedule(program, NULL));
  assert_ok(sps_explain(program, SPS_SCHEDULED_ORDER, keep_pick, picks));
  assert_int_equal(picks[0].rival, 2);
  assert_int_equal(picks[1].rival, SPS_NONE);
  assert_int_equal(picks[1].blocked, 2);
  assert_int_equal(picks[1].holder, 0);
  discard(program);
}

enum { PAIRS = 10000 };

// Returns the length reached.
static uint64_t schedule_many_pairs(InFlight *flight) {
  sps_program *program = new_program();
  sps_node_info info;
  sps_node_init(&info);
  for (sps_node node = 0; node < 2 * PAIRS; node++) {
    info.kind = node < PAIRS ? SPS_SIGNAL : SPS_WAIT;
    info.flags = node < PAIRS ? SPS_HAS_ID : 0;
    info.signal = node < PAIRS ? SPS_NONE : node - PAIRS;
    info.latency = node < PAIRS ? 50 + (uint32_t)(node % 7) : 1;
    assert_ok(sps_add_node(program, &info, NULL));
  }
  plug_in(program, flight, SPS_ALONE);
  assert_ok(schedule_at(program, SPS_FAST));
  uint64_t reached = lengths_of(program).reached;
  discard(program);
  return reached;
}

static void parked_nodes_are_not_all_asked_at_each_release(void **state) {
  (void)state;
  InFlight flight = {.limit = 1};
  schedule_many_pairs(&flight);
  assert_in_range(flight.queries, 2 * PAIRS, 10 * PAIRS);
}

static void an_oracle_that_tells_less_is_asked_a_bounded_number_of_times(void **state) {
  (void)state;
  InFlight telling = {.limit = 4};
  InFlight nameless = {.limit = 4, .names_no_resource = true};
  InFlight forgetful = {.limit = 4, .forgets_to_release = true};
  uint64_t best = schedule_many_pairs(&telling);
  assert_in_range(schedule_many_pairs(&nameless), 1, best + (best / 100));
  assert_in_range(schedule_many_pairs(&forgetful), 1, best + (best / 50));
  assert_in_range(nameless.queries, 2 * PAIRS, 100 * PAIRS);
  assert_in_range(forgetful.queries, 2 * PAIRS, 100 * PAIRS);
}

typedef struct Turns {
  sps_node next;
  int64_t queries;
} Turns;

static void reset_turns(void *turns, sps_block block) {
  (void)block;
  ((Turns *)turns)->next = 0;
}

// NOLINTNEXTLINE(readability-non-const-parameter): the oracle's signature
static int32_t is_its_turn(void *state, sps_node node, int32_t *resource) {
  (void)resource;
  Turns *turns = state;
  turns->queries++;
  return node >= PAIRS || node == turns->next;
}

static void end_turn(void *turns, sps_node node, sps_releases *releases) {
  (void)releases;
  ((Turns *)turns)->next += node < PAIRS;
}

static void an_oracle_that_takes_turns_is_asked_a_bounded_number_of_times(void **state) {
  (void)state;
  sps_program *program = new_program();
  sps_node_info info;
  sps_node_init(&info);
  for (uint32_t node = 0; node <= PAIRS; node++) {
    info.latency = node < PAIRS ? 50 + (node % 7) : 100;
    assert_ok(sps_add_node(program, &info, NULL));
  }
  Turns turns = {0};
  sps_oracle oracle = {SPS_ABI_VERSION, 0, &turns, reset_turns, is_its_turn, end_turn, NULL};
  assert_ok(sps_set_oracle(program, &oracle, SPS_WITH_BUILTIN));
  assert_ok(schedule_at(program, SPS_FAST));
  assert_true(lengths_of(program).reached < lengths_of(program).as_written);
  assert_in_range(turns.queries, PAIRS, 100 * PAIRS);
  discard(program);
}

static void a_table_of_another_version_is_refused(void **state) {
  (void)state;
  sps_program *program = new_program();
  sps_oracle oracle = {SPS_ABI_VERSION + 1, 1, NULL, reset, query, commit, explain};
  assert_int_equal(sps_set_oracle(program, &oracle, SPS_ALONE), SPS_BAD_INPUT);
  discard(program);
}

typedef struct RandomPicker {
  Random random;
  int32_t offered[MOST_SAMPLE_NODES];
  int32_t count;
} RandomPicker;

static void offer(void *state, int32_t node, uint32_t cycle) {
  (void)cycle;
  RandomPicker *picker = state;
  picker->offered[picker->count++] = node;
}

static int32_t pick_any(void *state) {
  RandomPicker *picker = state;
  int32_t *taken = &picker->offered[random_below(&picker->random, picker->count)];
  int32_t node = *taken;
  *taken = picker->offered[--picker->count];
  return node;
}

static int32_t pick_the_first_node(void *state) {
  (void)state;
  return 0;
}

static sps_status schedule_with(sps_program *program, RandomPicker *state,
                                int32_t (*pick)(void *)) {
  sps_picker picker = {SPS_ABI_VERSION, state, NULL, offer, pick, NULL};
  sps_options options;
  sps_options_init(&options);
  options.picker = &picker;
  return sps_schedule(program, &options);
}

static void even_a_random_picker_never_gets_stuck(void **state) {
  (void)state;
  RandomPicker picker = {.random = {7}};
  for (int32_t round = 0; round < 1000; round++) {
    Sample sample;
    Shape shape = random_shape(&picker.random, 10 + random_below(&picker.random, 200));
    generate(&picker.random, &shape, &sample);
    sps_program *program = new_program();
    assert_ok(build_sample(&sample, program));
    assert_ok(schedule_with(program, &picker, pick_any));
    assert_int_equal(picker.count, 0);
    discard(program);
  }
}

static void a_pick_that_is_not_on_offer_is_refused(void **state) {
  (void)state;
  sps_program *program = program_from("a: op\nb: op\n");
  assert_int_equal(schedule_with(program, &(RandomPicker){0}, pick_the_first_node), SPS_BAD_INPUT);
  assert_null(sps_order(program));
  discard(program);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_block_that_the_oracle_accepts_always_gets_a_schedule),
      cmocka_unit_test(alone_it_replaces_the_rule_of_the_ids),
      cmocka_unit_test(its_dead_end_is_reported_in_its_own_words),
      cmocka_unit_test(an_order_that_only_a_search_finds_is_found),
      cmocka_unit_test(a_shuffled_block_gets_an_order_through_the_oracle_alone),
      cmocka_unit_test(what_it_holds_back_is_explained_as_blocked),
      cmocka_unit_test(parked_nodes_are_not_all_asked_at_each_release),
      cmocka_unit_test(an_oracle_that_tells_less_is_asked_a_bounded_number_of_times),
      cmocka_unit_test(an_oracle_that_takes_turns_is_asked_a_bounded_number_of_times),
      cmocka_unit_test(a_table_of_another_version_is_refused),
      cmocka_unit_test(even_a_random_picker_never_gets_stuck),
      cmocka_unit_test(a_pick_that_is_not_on_offer_is_refused),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
