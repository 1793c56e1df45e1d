// Calls that come late, and would make an earlier fact untrue.
#include <stdlib.h>

#include "core/fixture.h"

static sps_document *document_from(const char *text) {
  sps_context *context = NULL;
  sps_document *document = NULL;
  assert_ok(sps_context_create(NULL, NULL, &context));
  assert_ok(sps_read_text(context, "in.sps", text, strlen(text), &document));
  return document;
}

static void a_pool_that_a_node_hides_keeps_its_size(void **state) {
  (void)state;
  sps_program *program = program_from("pipe v\npool p 8\nx: op pipe=v hides=p:7\n");
  assert_int_equal(sps_add_pool(program, "p", 2, NULL), SPS_BAD_INPUT);
  assert_ok(sps_add_pool(program, "p", 8, NULL));
  sps_program_clear(program);
  assert_ok(sps_add_pool(program, "p", 2, NULL));
  discard(program);
}

static void the_first_range_of_ids_must_hold_those_in_use(void **state) {
  (void)state;
  sps_program *program = program_from("pool p 99\ns: signal id=40\nt: signal pool=p id=98\n");
  assert_int_equal(sps_allow_ids(program, 0, 15), SPS_BAD_INPUT);
  assert_ok(sps_allow_ids(program, 40, 40));
  assert_ok(sps_allow_ids(program, 0, 15));
  discard(program);
}

static void a_document_whose_program_was_cleared_is_refused(void **state) {
  (void)state;
  sps_document *document = document_from("s: signal id=0\nw: wait for=s\n");
  sps_program *program = sps_document_program(document);
  sps_node_info info;
  sps_node_init(&info);
  sps_program_clear(program);
  assert_ok(sps_add_node(program, &info, NULL));
  assert_ok(sps_add_node(program, &info, NULL));
  assert_ok(sps_schedule(program, NULL));
  assert_int_equal(sps_write_schedule(document, ignore_text, NULL), SPS_BAD_INPUT);
  assert_int_equal(sps_check_against(document, document), SPS_BAD_INPUT);
  discard(program);
}

static void only_a_call_that_succeeds_ends_the_result(void **state) {
  (void)state;
  for (int32_t call = 0; call < 6; call++) {
    sps_program *program = program_from("pipe v\npool p 2\nblock b -> e\nx: op\ny: op\nblock e\n");
    assert_ok(sps_schedule(program, NULL));
    assert_int_equal(sps_reserve_id(program, 0, 2), SPS_BAD_INPUT);
    assert_non_null(sps_order(program));
    assert_ok(call == 0   ? sps_mark_node(program, 1, SPS_CONTINUES)
              : call == 1 ? sps_hide_id(program, 0, 0, 1)
              : call == 2 ? sps_set_pipe_traits(program, 0, SPS_PIPE_OVERLAPS)
              : call == 3 ? sps_set_sync_rules(program, SPS_CAUSAL_RULE)
              : call == 4 ? sps_seal_block(program, 1)
                          : sps_allow_ids(program, 0, 0));
    assert_null(sps_order(program));
    discard(program);
  }
}

static void expect_chosen_id(void *user, const char *text, size_t length) {
  (void)user, (void)length;
  assert_non_null(strstr(text, "s: signal pool=a>b id=0 cycle=0"));
}

static void an_id_that_sync_chose_counts_as_given(void **state) {
  (void)state;
  sps_document *document = document_from("pipe a\npipe b\ns: signal pool=a>b\n");
  sps_program *program = sps_document_program(document);
  const sps_insertion *insertions = NULL;
  size_t count = 0;
  assert_ok(sps_sync(program, &insertions, &count));
  assert_ok(sps_schedule(program, NULL));
  assert_ok(sps_write_schedule(document, expect_chosen_id, NULL));
  sps_node_info wait;
  sps_node_init(&wait);
  wait.kind = SPS_WAIT;
  wait.flags = SPS_HAS_ID;
  wait.pool = 0;
  assert_ok(sps_add_node(program, &wait, NULL));
  assert_ok(sps_get_node(program, 1, &wait));
  assert_int_equal(wait.signal, 0);
  discard(program);
}

static void a_sync_that_fails_chooses_no_id(void **state) {
  (void)state;
  sps_program *program =
      program_from("pipe a\npipe b\nblock b\nsealed\ns: signal pool=a>b\nw: wait for=s\n");
  const sps_insertion *insertions = NULL;
  size_t count = 0;
  int64_t id = 0;
  assert_int_equal(sps_sync(program, &insertions, &count), SPS_BAD_INPUT);
  assert_int_equal(sps_get_id(program, 0, &id), SPS_BAD_INPUT);
  discard(program);
}

// So many that quadratic work would not end in the time allowed.
static void ids_may_be_hidden_last_node_first(void **state) {
  (void)state;
  enum { NODES = 1 << 20 };
  sps_program *program = program_from("pool p 2\n");
  sps_node_info info;
  sps_node_init(&info);
  for (sps_node node = 0; node < NODES; node++) {
    assert_ok(sps_add_node(program, &info, NULL));
  }
  for (sps_node node = NODES - 1; node >= 0; node--) {
    assert_ok(sps_hide_id(program, node, 0, node % 2));
    assert_ok(sps_hide_id(program, node, 0, 1));
  }
  for (sps_node node = 0; node < NODES; node++) {
    sps_pool pool = SPS_NONE;
    int64_t id = SPS_NONE;
    assert_true(sps_get_hidden_id(program, node, 0, &pool, &id) && id == node % 2);
    assert_true(sps_get_hidden_id(program, node, 1, &pool, &id) && id == 1);
    assert_false(sps_get_hidden_id(program, node, 2, &pool, &id));
  }
  discard(program);
}

static void keep_text(void *user, const char *text, size_t length) {
  *(char **)user = strndup(text, length);
}

static void expect_target_refused_whole(sps_program *program, const char *target) {
  char *texts[2] = {NULL, NULL};
  assert_ok(sps_write_program(program, keep_text, (void *)&texts[0]));
  assert_ok(sps_schedule(program, NULL));
  assert_int_equal(sps_use_target(program, target), SPS_BAD_INPUT);
  assert_ok(sps_get_lengths(program, SPS_NONE, &(sps_lengths){0}));
  assert_ok(sps_write_program(program, keep_text, (void *)&texts[1]));
  assert_string_equal(texts[1], texts[0]);
  free(texts[0]);
  free(texts[1]);
  discard(program);
}

static void a_target_that_passes_a_limit_changes_nothing(void **state) {
  (void)state;
  sps_program *program = program_from("unit salu 3\n");
  for (int32_t unit = 1; unit < SPS_MAX_UNITS - 2; unit++) {
    assert_ok(sps_add_unit(program, NULL, 1, NULL));
  }
  expect_target_refused_whole(program, "gfx1250");

  program = program_from("pool S>V 8\npool V>S 2\nreserve V>S 1\n");
  for (int32_t pool = 2; pool < SPS_MAX_POOLS - 8; pool++) {
    assert_ok(sps_add_pool(program, NULL, 1, NULL));
  }
  expect_target_refused_whole(program, "ascend910b");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_pool_that_a_node_hides_keeps_its_size),
      cmocka_unit_test(the_first_range_of_ids_must_hold_those_in_use),
      cmocka_unit_test(a_document_whose_program_was_cleared_is_refused),
      cmocka_unit_test(only_a_call_that_succeeds_ends_the_result),
      cmocka_unit_test(an_id_that_sync_chose_counts_as_given),
      cmocka_unit_test(a_sync_that_fails_chooses_no_id),
      cmocka_unit_test(ids_may_be_hidden_last_node_first),
      cmocka_unit_test(a_target_that_passes_a_limit_changes_nothing)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
