// Behaviour that users rely on, each shown on one small block.
#include "core/fixture.h"
#include "support/text.h"

static const char *name_of(const sps_program *program, sps_node node) {
  sps_node_info info;
  assert_ok(sps_get_node(program, node, &info));
  return info.name;
}

static void assert_order(sps_program *program, sps_effort effort, const char *expected) {
  assert_ok(schedule_at(program, effort));
  sps_program_info info;
  sps_get_program(program, &info);
  Span rest = span_of(expected);
  for (int32_t at = 0; at < info.node_count; at++) {
    const char *name = name_of(program, sps_order(program)[at]);
    if (!span_is(span_cut(&rest, ' '), name)) {
      fail_msg("place %d holds %s; expected the order %s", at, name, expected);
    }
  }
}

static const char URGENT_SECOND_PAIR[] = "s0: signal id=0 latency=10\n"
                                         "w0: wait for=s0\n"
                                         "s1: signal id=0 latency=10\n"
                                         "w1: wait for=s1\n"
                                         "ld: load latency=100 after=w1\n";

static void whole_pairs_swap_unless_pinned(void **state) {
  (void)state;
  sps_program *program = program_from(URGENT_SECOND_PAIR);
  assert_order(program, SPS_FAST, "s1 w1 ld s0 w0");
  assert_ok(sps_pin_id(program, SPS_NONE, &(int64_t){7}));
  assert_order(program, SPS_FAST, "s1 w1 ld s0 w0");
  assert_ok(sps_pin_id(program, SPS_NONE, &(int64_t){0}));
  assert_order(program, SPS_BEST, "s0 w0 s1 w1 ld");
  discard(program);
}

static void a_choice_that_may_get_a_pinned_id_is_pinned(void **state) {
  (void)state;
  sps_program *program =
      program_from("pool p 2\nx: op latency=30\na: signal pool=p id=0 after=x\n"
                   "wa: wait for=a\nb: signal pool=p latency=5\nwb: wait for=b\n");
  assert_order(program, SPS_NORMAL, "x b wb a wa");
  assert_ok(sps_pin_id(program, 0, &(int64_t){0}));
  assert_order(program, SPS_NORMAL, "x a wa b wb");
  discard(program);
}

static void count_freeing(void *user, const sps_pick *pick) {
  sps_pick *found = user;
  *found = pick->reason == SPS_FREES_ID ? *pick : *found;
}

static void the_wait_that_frees_an_urgent_id_is_pulled_forward(void **state) {
  (void)state;
  sps_program *program = program_from("m0: op latency=5\nm1: op latency=5\nm2: op latency=5\n"
                                      "w0: wait id=0\n"
                                      "s1: signal id=0\n"
                                      "w1: wait for=s1\n"
                                      "ld: load latency=100 after=w1\n");
  assert_order(program, SPS_FAST, "w0 s1 w1 ld m0 m1 m2");
  sps_pick pick = {.node = SPS_NONE};
  assert_ok(sps_explain(program, SPS_SCHEDULED_ORDER, count_freeing, &pick));
  assert_string_equal(name_of(program, pick.node), "w0");
  assert_string_equal(name_of(program, pick.rival), "m0");
  assert_string_equal(name_of(program, pick.blocked), "s1");
  assert_int_equal(pick.blocked_count, 1);
  discard(program);
}

static void pairs_on_one_id_may_lie_inside_a_signal_on_another(void **state) {
  (void)state;
  sps_program *program = program_from("target gfx1250\nc: signal id=-3\ns: signal id=-1 after=c\n"
                                      "w: wait for=s\nd: wait for=c after=w\n");
  assert_ok(sps_check(program));
  assert_order(program, SPS_NORMAL, "c s w d");
  discard(program);
}

static void a_wait_by_id_takes_the_oldest_signal_that_shares_a_token(void **state) {
  (void)state;
  sps_program *program = program_from("s0: signal id=1 writes=a\ns1: signal id=1 reads=b\n"
                                      "s2: signal id=1 writes=b\nw0: wait id=1 writes=b\n"
                                      "w1: wait id=1 writes=c\nw2: wait id=1 reads=a,b\n"
                                      "w3: wait id=1\n");
  const sps_node expected[] = {1, 0, 2, SPS_NONE};
  for (sps_node wait = 0; wait < 4; wait++) {
    sps_node_info info;
    assert_ok(sps_get_node(program, 3 + wait, &info));
    assert_int_equal(info.signal, expected[wait]);
  }
  discard(program);
}

static void a_dead_end_is_named_as_data_and_as_text(void **state) {
  (void)state;
  sps_program *program = program_from("s0: signal id=5\ns1: signal id=5\nld: load after=s1\n"
                                      "w0: wait for=s0 after=ld\nw1: wait for=s1 after=s0\n");
  assert_int_equal(sps_schedule(program, NULL), SPS_ILLEGAL);
  assert_null(sps_order(program));
  const sps_diagnostic *blocked = find_diagnostic(program, "blocked");
  assert_int_equal(blocked->node, 1);
  assert_int_equal(blocked->other, 0);
  assert_true(blocked->has_id && blocked->id == 5);
  const sps_diagnostic *kept = find_diagnostic(program, "kept-back");
  assert_int_equal(kept->node, 3);
  assert_int_equal(kept->other, 1);
  assert_reported(program, "in.sps:2:1: note: 's1' needs id 5, which 's0' holds");
  assert_reported(program,
                  "its wait 'w0' must follow 'ld', which must follow 's1', which is blocked");
  assert_reported(program, "must come before the pair of 's1': 'w1' depends on 's0'");
  assert_reported(program, "must come before the pair of 's0': 'w0' depends on 's1'");
  discard(program);
}

static void a_longer_cycle_of_pairs_is_spelled_out(void **state) {
  (void)state;
  sps_program *program = program_from("a: signal id=0\nb: signal id=0\nc: signal id=0\n"
                                      "wa: wait for=a after=c\nwb: wait for=b after=a\n"
                                      "wc: wait for=c after=b\n");
  assert_int_equal(sps_schedule(program, NULL), SPS_ILLEGAL);
  assert_reported(program, "'wa' depends on 'c'");
  assert_reported(program, "'wb' depends on 'a'");
  assert_reported(program, "'wc' depends on 'b'");
  discard(program);
}

static void too_many_overlapping_pairs_are_listed(void **state) {
  (void)state;
  sps_program *program = program_from(
      "pool p 2\nx: signal pool=p\nwx: wait for=x\n"
      "a: signal pool=p\nb: signal pool=p\nc: signal pool=p\nall: op after=a,b,c\n"
      "wa: wait for=a after=all\nwb: wait for=b after=all\nwc: wait for=c after=all\n");
  assert_int_equal(sps_schedule(program, NULL), SPS_ILLEGAL);
  assert_reported(program, "these 3 must all be open at once");
  assert_null(strstr(sps_diagnostics_text(sps_program_context(program)), "'x'"));
  discard(program);
}

// Whichever wait comes first needs all three signals, yet no two of the pairs must overlap.
static const char NO_SHORT_PROOF[] =
    "pool p 2\nx: signal pool=p\nwx: wait for=x\n"
    "a: signal pool=p\nb: signal pool=p\nc: signal pool=p\nd: signal pool=p\ne: signal pool=p\n"
    "wa: wait for=a after=b,c\nwb: wait for=b after=c,d\nwc: wait for=c after=d,e\n"
    "wd: wait for=d after=e,a\nwe: wait for=e after=a,b\n";

static void a_full_search_names_only_the_signals_that_matter(void **state) {
  (void)state;
  sps_program *program = program_from(NO_SHORT_PROOF);
  assert_int_equal(sps_schedule(program, NULL), SPS_ILLEGAL);
  assert_reported(program, "a full search found no legal order for these 5 alone");
  assert_null(strstr(sps_diagnostics_text(sps_program_context(program)), "'x'"));
  discard(program);
}

static void a_spent_budget_is_undecided_and_never_impossible(void **state) {
  (void)state;
  sps_program *program = program_from(NO_SHORT_PROOF);
  sps_options options;
  sps_options_init(&options);
  options.search_steps = 3;
  assert_int_equal(sps_schedule(program, &options), SPS_UNDECIDED);
  assert_non_null(find_diagnostic(program, "search-spent"));
  assert_null(find_diagnostic(program, "proof"));
  discard(program);
}

static void a_chosen_id_avoids_those_reserved_or_open_through_the_block(void **state) {
  (void)state;
  sps_program *program = program_from("pool p 3\nblock entry -> body\no: signal pool=p id=1\n"
                                      "block body -> exit\ns: signal pool=p\nw: wait for=s\n"
                                      "block exit\nc: wait pool=p id=1\n");
  int64_t id = -1;
  assert_ok(sps_reserve_id(program, 0, 0));
  assert_ok(sps_schedule(program, NULL));
  assert_ok(sps_get_id(program, 2, &id));
  assert_int_equal(id, 2);
  assert_ok(sps_reserve_id(program, 0, 2));
  assert_int_equal(sps_check(program), SPS_ILLEGAL);
  assert_int_equal(sps_schedule(program, NULL), SPS_ILLEGAL);
  discard(program);
}

static void a_pair_that_spans_blocks_cannot_leave_its_id_to_luck(void **state) {
  (void)state;
  sps_program *program =
      program_from("pool p 2\nblock a -> b\ns: signal pool=p\nblock b\nw: wait pool=p id=0\n");
  assert_int_equal(sps_schedule(program, NULL), SPS_ILLEGAL);
  assert_reported(program, "'s' has no wait in its block");
  discard(program);
}

static void a_cycle_at_the_end_of_a_large_block_is_proved(void **state) {
  (void)state;
  sps_program *program = program_from("pool p 2\n");
  for (sps_node first = 0; first <= 4 * 2000; first += 4) {
    for (sps_node at = 0; at < 4; at++) {
      sps_node_info info;
      sps_node_init(&info);
      info.kind = at < 2 ? SPS_SIGNAL : SPS_WAIT;
      info.pool = first < 4 * 2000 ? 0 : SPS_NONE;
      info.flags = info.pool == SPS_NONE ? SPS_HAS_ID : 0;
      info.signal = at < 2 ? SPS_NONE : first + at - 2;
      assert_ok(sps_add_node(program, &info, NULL));
    }
    assert_ok(sps_add_edge(program, first + 1, first + 2, 0));
    assert_ok(sps_add_edge(program, first, first + 3, 0));
  }
  sps_options options;
  sps_options_init(&options);
  options.search_steps = 100;
  assert_int_equal(sps_schedule(program, &options), SPS_ILLEGAL);
  assert_reported(program, "must each come before the other");
  discard(program);
}

static void in_a_huge_block_the_last_written_pair_can_still_go_first(void **state) {
  (void)state;
  enum { NODES = 40000 };
  sps_program *program = new_program();
  for (sps_node node = 0; node < NODES; node++) {
    sps_node_info info;
    sps_node_init(&info);
    info.kind = node % 2 ? SPS_WAIT : SPS_SIGNAL;
    info.flags = SPS_HAS_ID;
    info.latency = node == NODES - 1 ? 10 * NODES : 1 + (node % 7);
    assert_ok(sps_add_node(program, &info, NULL));
  }
  assert_ok(schedule_at(program, SPS_FAST));
  assert_int_equal(sps_order(program)[0], NODES - 2);
  assert_int_equal(lengths_of(program).reached, lengths_of(program).lower_bound);
  discard(program);
}

static void a_node_can_be_copied_from_its_own_program(void **state) {
  (void)state;
  sps_program *program = program_from("a: op reads=w,x,y writes=z\n");
  sps_node_info info;
  for (sps_node node = 0; node < 50000; node++) {
    assert_ok(sps_get_node(program, node, &info));
    assert_memory_equal(info.reads, ((sps_token[]){0, 1, 2}), 3 * sizeof(sps_token));
    assert_int_equal(info.writes[0], 3);
    assert_ok(sps_add_node(program, &info, NULL));
  }
  discard(program);
}

static void bad_calls_are_refused_and_change_nothing(void **state) {
  (void)state;
  sps_program *program = program_from("pool p 2\na: op\ns: signal id=0\nw: wait for=s\n");
  sps_node_info good;
  sps_node_init(&good);
  sps_node_info bad[10] = {good, good, good, good, good, good, good, good, good, good};
  bad[0].version = 0;
  bad[1].unit = 0;
  bad[2].latency = SPS_MAX_CYCLES + 1;
  bad[3].kind = SPS_SIGNAL;
  bad[4].kind = SPS_WAIT;
  bad[4].signal = 0;
  bad[5].reads = &(sps_token){0};
  bad[5].read_count = 1;
  bad[6].pool = 0;
  bad[7] = (sps_node_info){SPS_ABI_VERSION,  SPS_SIGNAL, SPS_HAS_ID, SPS_NONE,
                           .pipe = SPS_NONE, .pool = 0,  .id = 2,    .signal = SPS_NONE};
  bad[8].pipe = 3;
  bad[9].flags = 64;
  for (size_t index = 0; index < COUNT_OF(bad); index++) {
    assert_int_equal(sps_add_node(program, &bad[index], NULL), SPS_BAD_INPUT);
    assert_int_equal(sps_diagnostic_count(sps_program_context(program)), index + 1);
  }
  assert_int_equal(sps_add_edge(program, 1, 0, 0), SPS_BAD_INPUT);
  assert_int_equal(sps_add_edge(program, 0, 3, 0), SPS_BAD_INPUT);
  assert_int_equal(sps_add_edge(program, 0, 1, -2), SPS_BAD_INPUT);
  assert_int_equal(sps_add_block(program, "late", 0, NULL), SPS_BAD_INPUT);
  assert_int_equal(sps_add_pool(program, "q", SPS_MAX_POOL_SIZE + 1, NULL), SPS_BAD_INPUT);
  assert_int_equal(sps_add_unit(program, "u", 0, NULL), SPS_BAD_INPUT);
  assert_int_equal(sps_use_target(program, "generic"), SPS_BAD_INPUT);
  assert_int_equal(sps_visit_edges(program, NULL, NULL), SPS_BAD_INPUT);
  assert_order(program, SPS_NORMAL, "a s w");
  discard(program);
}

static void latencies_that_would_overflow_the_clock_are_refused(void **state) {
  (void)state;
  sps_program *program = new_program();
  sps_node_info info;
  sps_node_init(&info);
  info.latency = SPS_MAX_CYCLES;
  sps_node node = 0;
  while (sps_add_node(program, &info, &node) == SPS_OK) {
    assert_ok(node ? sps_add_edge(program, node - 1, node, SPS_NONE) : SPS_OK);
  }
  assert_non_null(find_diagnostic(program, "past-limit"));
  assert_ok(schedule_at(program, SPS_BEST));
  assert_int_equal(lengths_of(program).reached, (uint64_t)(node + 1) * SPS_MAX_CYCLES);
  discard(program);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(whole_pairs_swap_unless_pinned),
      cmocka_unit_test(the_wait_that_frees_an_urgent_id_is_pulled_forward),
      cmocka_unit_test(pairs_on_one_id_may_lie_inside_a_signal_on_another),
      cmocka_unit_test(a_wait_by_id_takes_the_oldest_signal_that_shares_a_token),
      cmocka_unit_test(a_dead_end_is_named_as_data_and_as_text),
      cmocka_unit_test(a_longer_cycle_of_pairs_is_spelled_out),
      cmocka_unit_test(too_many_overlapping_pairs_are_listed),
      cmocka_unit_test(a_full_search_names_only_the_signals_that_matter),
      cmocka_unit_test(a_spent_budget_is_undecided_and_never_impossible),
      cmocka_unit_test(a_chosen_id_avoids_those_reserved_or_open_through_the_block),
      cmocka_unit_test(a_choice_that_may_get_a_pinned_id_is_pinned),
      cmocka_unit_test(a_pair_that_spans_blocks_cannot_leave_its_id_to_luck),
      cmocka_unit_test(a_cycle_at_the_end_of_a_large_block_is_proved),
      cmocka_unit_test(a_node_can_be_copied_from_its_own_program),
      cmocka_unit_test(in_a_huge_block_the_last_written_pair_can_still_go_first),
      cmocka_unit_test(bad_calls_are_refused_and_change_nothing),
      cmocka_unit_test(latencies_that_would_overflow_the_clock_are_refused),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
