// Parties built through the public interface, as a generator builds them.
#include "core/fixture.h"
#include "text/parties_events.h"

static void append(sps_program *program, sps_party party, sps_event_info info) {
  assert_ok(sps_add_event(program, party, &info, NULL));
}

static sps_program *workers_and_a_boss(int workers, int awaited) {
  sps_program *program = new_program();
  sps_object done = SPS_NONE;
  sps_party party = SPS_NONE;
  assert_ok(sps_add_counter(program, "done", 0, 0, 0, &done));
  assert_ok(sps_add_party(program, "the boss", &party));
  append(program, party, event_of(SPS_AWAIT_EQUAL, done, awaited));
  for (int worker = 0; worker < workers; worker++) {
    assert_ok(sps_add_party(program, "a worker", &party));
    append(program, party, event_of(SPS_ADD, done, 1));
  }
  return program;
}

static void count_step(void *user, sps_party party, sps_event event, int32_t lands) {
  assert_int_equal(party, event);
  assert_false(lands);
  ++*(int *)user;
}

static void the_right_count_is_proved_for_139_workers(void **state) {
  (void)state;
  int steps = 0;
  sps_program *program = workers_and_a_boss(139, 139);
  assert_ok(sps_check_parties(program, count_step, &steps));
  assert_int_equal(steps, 0);
  discard(program);
}

static void a_count_off_by_one_hangs_with_its_schedule(void **state) {
  (void)state;
  for (int awaited = 138; awaited <= 140; awaited += 2) {
    int steps = 0;
    sps_program *program = workers_and_a_boss(139, awaited);
    assert_int_equal(sps_check_parties(program, count_step, &steps), SPS_ILLEGAL);
    assert_int_equal(steps, 139);
    assert_reported(program, "the boss hangs at event 0 on done");
    assert_reported(program, awaited == 138 ? "expected 138, reached 139 (1 over)"
                                            : "expected 140, reached 139 (1 short)");
    discard(program);
  }
}

static void scheduling_checks_the_parties_too(void **state) {
  (void)state;
  sps_program *program = workers_and_a_boss(2, 3);
  assert_int_equal(schedule_at(program, SPS_NORMAL), SPS_ILLEGAL);
  assert_non_null(find_diagnostic(program, "hang"));
  discard(program);
}

static void what_is_not_known_is_undecided(void **state) {
  (void)state;
  sps_program *program = workers_and_a_boss(2, 3);
  sps_event_info unknown = event_of(SPS_UNKNOWN, SPS_NONE, 0);
  assert_ok(sps_add_label(program, "it loops on loaded data", "worker.c", &unknown.label));
  unknown.line = 12;
  append(program, 1, unknown);
  assert_int_equal(sps_check_parties(program, NULL, NULL), SPS_UNDECIDED);
  assert_reported(program, "worker.c:12");
  assert_reported(program, "it loops on loaded data");
  discard(program);
}

static void a_bad_event_is_refused_and_changes_nothing(void **state) {
  (void)state;
  sps_program *program = workers_and_a_boss(2, 2);
  sps_event_info bad[] = {event_of(SPS_ADD, 7, 1),         event_of(SPS_ARRIVE, 0, 1),
                          event_of(SPS_ADD, 0, INT64_MAX), event_of(SPS_DRAIN, SPS_NONE, 0),
                          event_of(SPS_TAKE, 0, 1),        event_of(SPS_ADD, 0, 1)};
  bad[4].flags = bad[5].flags = SPS_LATER;
  bad[5].after = 0; // another party's
  for (size_t index = 0; index < sizeof bad / sizeof *bad; index++) {
    assert_int_equal(sps_add_event(program, 1, &bad[index], NULL), SPS_BAD_INPUT);
  }
  sps_event_info good = event_of(SPS_ADD, 0, 1);
  assert_int_equal(sps_add_event(program, 3, &good, NULL), SPS_BAD_INPUT);
  assert_ok(sps_check_parties(program, NULL, NULL));
  discard(program);
}

static void a_look_serves_one_wait_for_its_own_parity(void **state) {
  (void)state;
  sps_program *program = new_program();
  assert_ok(sps_add_party(program, NULL, NULL));
  assert_ok(sps_add_barrier(program, NULL, 1, 0, SPS_PARITY_ONLY, NULL));
  sps_event_info look = event_of(SPS_AWAIT_PARITY, 0, 1);
  sps_event_info wait = event_of(SPS_AWAIT_PARITY, 0, 0);
  look.flags = SPS_LOOKS;
  wait.after = 0;
  append(program, 0, look);
  append(program, 0, event_of(SPS_ARRIVE, 0, 1));
  assert_int_equal(sps_add_event(program, 0, &wait, NULL), SPS_BAD_INPUT);
  wait.value = 1;
  append(program, 0, wait);
  assert_int_equal(sps_add_event(program, 0, &wait, NULL), SPS_BAD_INPUT);
  assert_ok(sps_check_parties(program, NULL, NULL));
  discard(program);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(the_right_count_is_proved_for_139_workers),
      cmocka_unit_test(a_count_off_by_one_hangs_with_its_schedule),
      cmocka_unit_test(scheduling_checks_the_parties_too),
      cmocka_unit_test(what_is_not_known_is_undecided),
      cmocka_unit_test(a_bad_event_is_refused_and_changes_nothing),
      cmocka_unit_test(a_look_serves_one_wait_for_its_own_parity),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
