// The engine against exhaustive search. An argument sets the number of programs.
#include <stdio.h>
#include <stdlib.h>

#include "check/progress/progress.h"
#include "parties/reference.h"

#include <cmocka.h>

typedef struct Tally {
  int safe;
  int proved; // safe, and shown so by the proof with no search
  int failing;
  int racy; // failing, though the first run goes well
} Tally;

typedef struct Trial {
  sps_program *program;
  Toy toy;
  ToyState replayed;
  Move last_move;
  int seed;
  Tally tally;
} Trial;

static void build(const Toy *toy, sps_program *program) {
  sps_program_clear(program);
  for (int party = 0; party < toy->party_count; party++) {
    assert_int_equal(sps_add_party(program, NULL, NULL), SPS_OK);
    assert_int_equal(sps_add_queue(program, party, NULL), SPS_OK);
  }
  for (int index = 0; index < toy->object_count; index++) {
    const ToyObject *object = &toy->objects[index];
    assert_int_equal((object->is_barrier ? sps_add_barrier : sps_add_counter)(
                         program, NULL, object->initial, object->limit, object->flags, NULL),
                     SPS_OK);
  }
  for (int event = 0; event < toy->event_count; event++) {
    assert_int_equal(sps_add_event(program, toy->party_of[event], &toy->events[event], NULL),
                     SPS_OK);
  }
}

static void expect(const Trial *trial, bool holds, const char *what) {
  if (holds) {
    return;
  }
  const Toy *toy = &trial->toy;
  for (int index = 0; index < toy->object_count; index++) {
    const ToyObject *object = &toy->objects[index];
    print_message("%s %d: initial %d limit %d flags %u\n",
                  object->is_barrier ? "barrier" : "counter", index, object->initial, object->limit,
                  object->flags);
  }
  for (int event = 0; event < toy->event_count; event++) {
    const sps_event_info *info = &toy->events[event];
    print_message("%2d: party %d action %d object %d value %d bytes %d quorum %d flags %u queue %d "
                  "after %d\n",
                  event, toy->party_of[event], info->action, info->object, (int)info->value,
                  info->bytes, info->quorum, info->flags, info->queue, info->after);
  }
  fail_msg("seed %d: %s", trial->seed, what);
}

static void replay_step(void *user, sps_party party, sps_event event, int32_t lands) {
  Trial *trial = user;
  expect(trial,
         trial->last_move == MOVED && party == trial->toy.party_of[event] &&
             lands == trial->replayed.issued[event],
         "the schedule has a step that cannot be taken");
  trial->last_move = toy_move(&trial->toy, &trial->replayed, event);
}

// The search would hide a weak proof, and the proof a wrong search, so each is tried alone.
static void try_each_stage(Trial *trial, Arena *scratch, bool fails) {
  Run run = run_create(scratch, trial->program->parties);
  Doubts doubts;
  for (uint64_t seed = 0; seed < 3; seed++) {
    run_parties(scratch, &run, (Policy){SPS_NONE, SPS_NONE, seed});
    bool goes_well = run.outcome == GOES_WELL;
    bool proved = goes_well && prove_all_runs(scratch, &run, &doubts);
    expect(trial, fails || goes_well, "a run of a safe program fails");
    expect(trial, !(fails && proved), "a failing program is proved safe");
    trial->tally.proved += seed == 0 && proved;
    trial->tally.racy += seed == 0 && goes_well && fails;
  }
  expect(trial, search_all_runs(scratch, &run, 1 << 28), "the search gives up");
  expect(trial, fails == (run.outcome != GOES_WELL), "the search is wrong");
}

static sps_status compare(void *argument) {
  Trial *trial = argument;
  sps_context *context = sps_program_context(trial->program);
  bool fails = toy_can_fail(&trial->toy, &context->scratch);
  *(fails ? &trial->tally.failing : &trial->tally.safe) += 1;
  build(&trial->toy, trial->program);
  trial->replayed = toy_start(&trial->toy);
  trial->last_move = MOVED;
  sps_status verdict = sps_check_parties(trial->program, replay_step, trial);
  expect(trial, verdict == (fails ? SPS_ILLEGAL : SPS_OK), "the verdict is wrong or undecided");
  expect(trial, fails == (sps_diagnostic_count(context) > 0), "diagnostics do not go with it");
  expect(trial,
         !fails || trial->last_move == BROKE_RULE ||
             (trial->last_move == MOVED && toy_is_stuck(&trial->toy, &trial->replayed)),
         "the schedule does not fail");
  sps_drop_diagnostics(context, 0);
  try_each_stage(trial, &context->scratch, fails);
  return SPS_OK;
}

static Tally run_trials(Toy (*generate)(Random *), int count, int percent_mutated) {
  sps_context *context = NULL;
  Trial trial = {0};
  assert_int_equal(sps_context_create(NULL, NULL, &context), SPS_OK);
  assert_int_equal(sps_program_create(context, &trial.program), SPS_OK);
  for (trial.seed = 0; trial.seed < count; trial.seed++) {
    Random random = {(uint64_t)trial.seed};
    trial.toy = generate(&random);
    if (random_percent(&random, percent_mutated)) {
      toy_mutate(&trial.toy, &random);
    }
    assert_int_equal(protect(context, compare, &trial), SPS_OK);
  }
  sps_context_destroy(context);
  Tally tally = trial.tally;
  print_message("%d safe (%d by proof alone), %d failing (%d only on other schedules)\n",
                tally.safe, tally.proved, tally.failing, tally.racy);
  return tally;
}

static void random_programs_get_the_exact_verdict(void **state) {
  int count = *(int *)*state;
  Tally tally = run_trials(toy_from_run, count, 15);
  assert_true(tally.proved > count / 5);
  assert_true(tally.racy > count / 20);
}

static void programs_that_only_count_get_the_exact_verdict(void **state) {
  int count = *(int *)*state / 2;
  Tally tally = run_trials(toy_from_counting, count, 0);
  assert_true(tally.proved > count / 10);
  assert_true(tally.racy > count / 10);
}

static void repeated_inits_and_looks_get_the_exact_verdict(void **state) {
  int count = *(int *)*state / 2;
  Tally tally = run_trials(toy_from_lives, count, 0);
  assert_true(tally.proved > count / 10);
  assert_true(tally.racy > count / 10);
}

static void pools_get_the_exact_verdict(void **state) {
  int count = *(int *)*state / 4;
  Tally tally = run_trials(toy_from_pool, count, 0);
  assert_true(tally.proved > count / 5);
  assert_true(tally.racy > count / 10);
}

static void usual_protocols_need_no_search(void **state) {
  (void)state;
  Tally tally = run_trials(toy_from_protocol, 60, 0);
  assert_int_equal(tally.proved, 60);
}

static void broken_protocols_get_the_exact_verdict(void **state) {
  int count = *(int *)*state / 10;
  assert_true(run_trials(toy_from_protocol, count, 100).failing > count / 2);
}

int main(int argc, char **argv) {
  int count = argc > 1 ? (int)strtol(argv[1], NULL, 10) : 20000;
  const struct CMUnitTest tests[] = {
      cmocka_unit_test_prestate(random_programs_get_the_exact_verdict, &count),
      cmocka_unit_test_prestate(programs_that_only_count_get_the_exact_verdict, &count),
      cmocka_unit_test_prestate(repeated_inits_and_looks_get_the_exact_verdict, &count),
      cmocka_unit_test_prestate(pools_get_the_exact_verdict, &count),
      cmocka_unit_test(usual_protocols_need_no_search),
      cmocka_unit_test_prestate(broken_protocols_get_the_exact_verdict, &count),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
