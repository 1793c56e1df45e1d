// The .sps reader and writers, through the public API.
#include <stdio.h>
#include <stdlib.h>

#include "core/fixture.h"
#include "support/arena.h"
#include "support/random.h"
#include "text/names.h"

static int create_context(void **state) {
  return (int)sps_context_create(NULL, NULL, (sps_context **)state);
}

static int destroy_context(void **state) {
  sps_context_destroy(*state);
  return 0;
}

static sps_document *read_text(sps_context *context, const char *text) {
  sps_document *document = NULL;
  if (sps_read_text(context, "in.sps", text, strlen(text), &document) != SPS_OK) {
    fail_msg("%s%s", text, sps_diagnostics_text(context));
  }
  return document;
}

static void keep(void *user, const char *text, size_t length) {
  *(char **)user = strndup(text, length);
}

static char *dump(const sps_program *program) {
  char *text = NULL;
  assert_ok(sps_write_program(program, keep, (void *)&text));
  return text;
}

static void expect_diagnostic(sps_context *context, const char *text, const char *expected) {
  const sps_diagnostic *first = sps_get_diagnostic(context, 0);
  char found[200] = "";
  if (first) {
    (void)snprintf(found, sizeof found, "%s:%u:%u %s", first->place.file, first->place.line,
                   first->place.column, first->name);
  }
  if (!strstr(found, expected) || (first != NULL) != (*expected != 0)) {
    fail_msg("%s\nexpected '%s', and got:\n%s", text, expected, sps_diagnostics_text(context));
  }
  sps_drop_diagnostics(context, 0);
}

static void bad_input_is_refused_with_its_place(void **state) {
  static const char *const cases[][2] = {
      {"a: op colour=red", "in.sps:1:7 unknown-key"},
      {"allow 0 3\nallow 5 5\ns: signal id=4", "in.sps:3:1 unknown-id"},
      {"allow 3 2", "in.sps:1:9 "},
      {"a: op id=1", "in.sps:1:7 unknown-key"},
      {"a: op\ns: signal id=0 for=a", "in.sps:2:16 unknown-key"},
      {"a: op latency=1 latency=2", "in.sps:1:17 bad-syntax"},
      {"a: op reads=x, y", "in.sps:1:16 bad-syntax"},
      {"a: op pin=yes", "in.sps:1:11 bad-syntax"},
      {"a:", "in.sps:1:2 bad-syntax"},
      {": op", "in.sps:1:1 bad-syntax"},
      {"a: latency=1", "in.sps:1:13 bad-syntax"},
      {"a:op", "in.sps:1:1 unknown-statement"},
      {"\n  units x 1", "in.sps:2:3 unknown-statement"},
      {"a: op reads=x,", "in.sps:1:15 truncated"},
      {"a: op latency=-1", "in.sps:1:15 bad-number"},
      {"a: op latency=1.5", "in.sps:1:15 bad-number"},
      {"a: op busy=16777217", "in.sps:1:12 bad-number"},
      {"a: op cycle=x", "in.sps:1:13 bad-number"},
      {"a: op\nb: op after=a:-1", "in.sps:2:15 bad-number"},
      {"s: signal id=9223372036854775808", "in.sps:1:14 bad-number"},
      {"issue 0", "in.sps:1:7 bad-number"},
      {"unit u", "in.sps:1:7 bad-syntax"},
      {"unit u 1 2", "in.sps:1:10 bad-syntax"},
      {"unit u 4097", "in.sps:1:8 bad-number"},
      {"pool p 2\nreserve p 2", "in.sps:2:11 bad-number"},
      {"unit u 1\nunit u 2", "in.sps:2:6 duplicate-name"},
      {"a: op\na: op", "in.sps:2:1 duplicate-name"},
      {"block a\nblock a", "in.sps:2:7 duplicate-name"},
      {"a: op unit=u", "in.sps:1:12 unknown-name"},
      {"s: signal pool=p", "in.sps:1:16 unknown-name"},
      {"a: op after=b", "in.sps:1:13 unknown-name"},
      {"block a -> b", "in.sps:1:12 unknown-name"},
      {"a: op after=a", "in.sps:1:13 later-node"},
      {"w: wait for=s\ns: signal id=0", "in.sps:1:13 later-node"},
      {"block x -> y\na: op\nblock y\nb: op after=a", "in.sps:4:13 later-node"},
      {"block a b", "in.sps:1:9 bad-syntax"},
      {"block a ->", "in.sps:1:11 bad-syntax"},
      {"a: op\nblock b", "in.sps:2:1 outside-block"},
      {"entry", "in.sps:1:1 outside-block"},
      {"target vax", "in.sps:1:8 "},
      {"target generic\ntarget generic", "in.sps:2:8 "},
      {"s: signal", "in.sps:1:1 "},
      {"a: op\nw: wait for=a", "in.sps:2:1 "},
      {"pool p 2\ns: signal pool=p id=2", "in.sps:2:1 "},
  };
  for (size_t index = 0; index < COUNT_OF(cases); index++) {
    const char *text = cases[index][0];
    sps_document *document = NULL;
    assert_int_equal(sps_read_text(*state, "in.sps", text, strlen(text), &document), SPS_BAD_INPUT);
    assert_null(document);
    expect_diagnostic(*state, text, cases[index][1]);
  }
}

static const char ORIGINAL[] = "pool p 2\n"
                               "a: load writes=x\n"
                               "b: add reads=x,y latency=2\n"
                               "s: signal pool=p\n"
                               "t: signal id=7\n"
                               "v: wait for=s\n"
                               "w: wait for=t\n";

static void against_finds_each_difference(void **state) {
  // A piece of the original, what replaces it, and the diagnostic.
  static const char *const cases[][3] = {
      {"reads=x,y latency=2", "latency=2 busy=1 reads=y,x cycle=5", ""},
      {"pool=p", "pool=p id=1", ""},
      {"wait for=t", "wait id=7", ""},
      {"pool p 2", "pool  p 2 // the same\nissue 1", ""},
      {"b: add", "f: fence\nb: add", ""},
      {"s: signal pool=p\nt: signal id=7", "t: signal id=7\ns: signal pool=p", ""},
      {"pool p 2", "pool p 3", "1:0 changed-statement"},
      {"a: load writes=x\n", "", "2:1 missing-node"},
      {"b: add", "c: add\nb: add", "3:1 added-node"},
      {"b: add", "c: signal id=3\nb: add", "3:1 added-node"},
      {"add", "mul", "3:1 changed-node"},
      {"writes=x", "writes=x,y", "2:1 changed-node"},
      {"writes=x", "writes=x cycle=0 busy=2", "2:1 changed-node"},
      {"x,y", "x,z", "3:1 changed-node"},
      {"latency=2", "", "3:1 changed-node"},
      {"id=7", "id=8", "5:1 changed-node"},
      {"for=s\nw: wait for=t", "for=t\nw: wait for=s", "6:1 changed-node"},
      {"a: load writes=x\nb: add reads=x,y latency=2",
       "b: add reads=x,y latency=2\na: load writes=x", "in.sps:"},
      {"a: load writes=x\nb: add reads=x,y latency=2",
       "b: add reads=x,y latency=2\nf: fence\na: load writes=x", "3:1 broken-dependence"},
  };
  const sps_document *original = read_text(*state, ORIGINAL);
  for (size_t index = 0; index < COUNT_OF(cases); index++) {
    const char *piece = strstr(ORIGINAL, cases[index][0]);
    char text[400];
    (void)snprintf(text, sizeof text, "%.*s%s%s", (int)(piece - ORIGINAL), ORIGINAL,
                   cases[index][1], piece + strlen(cases[index][0]));
    sps_status status = sps_check_against(read_text(*state, text), original);
    expect_diagnostic(*state, text, cases[index][2]);
    assert_int_equal(status, *cases[index][2] ? SPS_ILLEGAL : SPS_OK);
  }
}

static void against_keeps_the_ids_that_are_open(void **state) {
  // What is added, and the diagnostic.
  static const char *const cases[][2] = {
      {"s: signal pool=a>b id=1\nw: wait for=s\n", ""},
      {"s: signal pool=a>b\nw: wait for=s\n", ""},
      {"w: wait pool=a>b id=0\ns: signal pool=a>b id=0\n", ""},
      {"w: wait pool=a>b id=1\ns: signal pool=a>b id=1\n", "3:1 added-node"},
      {"s: signal pool=a>b id=1\n", "3:1 added-node"},
      {"w: wait pool=a>b id=1\n", "3:1 added-node"},
      {"s: signal pool=a>b id=0\n", "3:1 added-node"}};
  const sps_document *original = read_text(*state, "pipe a\npipe b\nv: wait pool=a>b id=0\n");
  for (size_t index = 0; index < COUNT_OF(cases); index++) {
    char text[200];
    (void)snprintf(text, sizeof text, "pipe a\npipe b\n%sv: wait pool=a>b id=0\n", cases[index][0]);
    sps_status status = sps_check_against(read_text(*state, text), original);
    expect_diagnostic(*state, text, cases[index][1]);
    assert_int_equal(status, *cases[index][1] ? SPS_ILLEGAL : SPS_OK);
  }
}

static void a_schedule_is_written_only_if_there_is_one(void **state) {
  sps_document *document = read_text(*state, "a: op\nb: op latency=5");
  char *text = NULL;
  assert_int_equal(sps_write_schedule(document, keep, (void *)&text), SPS_BAD_INPUT);
  expect_diagnostic(*state, "", "bad-argument");
  assert_ok(sps_schedule(sps_document_program(document), NULL));
  assert_ok(sps_write_schedule(document, keep, (void *)&text));
  assert_string_equal(text, "b: op latency=5 cycle=0\na: op cycle=1");
  free(text);
  sps_document_destroy(document);
}

static void a_program_is_written_in_full(void **state) {
  static const char text[] =
      "target generic\nissue 2\nallow -1 7\nunit u 3\npool p 4\nreserve p 1\n"
      "\nblock x -> y x\n"
      "a: load unit=u busy=2 latency=9 pin=place writes=r,q\n"
      "s: signal pool=p pin=order reads=r after=a:4\n"
      "w: wait for=s after=a,s\n"
      "t: signal id=-1\n"
      "\nblock y\nentry\n"
      "v: wait id=-1\n"
      "f: fence\n";
  char *written = dump(sps_document_program(read_text(*state, text)));
  assert_string_equal(written, text);
  free(written);
}

static const char *awkward_name(Random *random) {
  static const char *const names[] = {NULL,   "",     "n1",   "a b",     "a_b",    "x,y",
                                      "k=v",  "a//b", "a:1",  "t0",      "signal", "wait",
                                      "a\nb", "v[0]", "n1.2", "a\u00a0b"};
  return names[random_below(random, COUNT_OF(names))];
}

static void add_random_node(sps_program *program, Random *random, sps_node node) {
  sps_token tokens[2] = {random_below(random, 6), random_below(random, 6)};
  sps_node_info info;
  sps_node_init(&info);
  info.kind = (sps_kind[]){SPS_OPERATION, SPS_SIGNAL, SPS_OPERATION, SPS_WAIT}[node % 4];
  info.pool = info.kind == SPS_SIGNAL ? 0 : SPS_NONE;
  info.signal = info.kind == SPS_WAIT ? node - 2 : SPS_NONE;
  info.name = awkward_name(random);
  info.operation = awkward_name(random);
  info.latency = (uint32_t)random_below(random, 9);
  info.unit = random_below(random, 2) - 1;
  info.reads = &tokens[0];
  info.writes = &tokens[1];
  info.read_count = (uint32_t)random_below(random, 2);
  info.write_count = (uint32_t)random_below(random, 2);
  assert_ok(sps_add_node(program, &info, NULL));
  if (node > 1) {
    sps_node to = 1 + random_below(random, node);
    assert_ok(sps_add_edge(program, random_below(random, to), to, random_below(random, 5) - 1));
  }
}

static void only_the_ids_that_a_target_lacks_are_written(void **state) {
  char *written = dump(
      sps_document_program(read_text(*state, "target gfx1250\nallow 40 41\ns: signal id=40\n")));
  assert_non_null(strstr(written, "issue 1\nallow 40 41\nunit "));
  assert_ok(sps_check(sps_document_program(read_text(*state, written))));
  free(written);
}

// Without its parties, this one that hangs would read back as legal.
static void a_program_with_parties_is_not_written(void **state) {
  sps_document *document = read_text(*state, "counter c\nparty p\nw: counter_take on=c\n");
  char *text = NULL;
  assert_int_equal(sps_write_program(sps_document_program(document), keep, (void *)&text),
                   SPS_BAD_INPUT);
  assert_null(text);
  expect_diagnostic(*state, "parties", "bad-argument");
}

static void any_program_reads_back_to_the_same_schedule(void **state) {
  enum { NODES = 24 };
  for (uint64_t seed = 0; seed < 200; seed++) {
    Random random = {seed};
    sps_program *program = NULL;
    assert_ok(sps_program_create(*state, &program));
    assert_ok(sps_add_unit(program, awkward_name(&random), 1, NULL));
    assert_ok(sps_add_pool(program, awkward_name(&random), 2, NULL));
    for (int token = 0; token < 6; token++) {
      assert_ok(sps_add_token(program, awkward_name(&random), NULL));
    }
    for (sps_node node = 0; node < NODES; node++) {
      add_random_node(program, &random, node);
    }
    char *text = dump(program);
    sps_document *document = read_text(*state, text);
    sps_program *again = sps_document_program(document);
    assert_ok(sps_schedule(program, NULL));
    assert_ok(sps_schedule(again, NULL));
    assert_memory_equal(sps_cycles(program), sps_cycles(again), NODES * sizeof(uint32_t));
    free(text);
    sps_document_destroy(document);
    sps_program_destroy(program);
  }
}

static void integers_are_written_whole(void **state) {
  static const int64_t values[] = {0, 9, 10, -1, -10, INT64_MAX, INT64_MIN};
  Arena arena = {.context = *state};
  for (size_t index = 0; index < COUNT_OF(values); index++) {
    Text text = {.arena = &arena};
    text_add_integer(&text, values[index]);
    assert_string_equal(text_string(&text), arena_format(&arena, "%jd", (intmax_t)values[index]));
  }
  arena_destroy(&arena);
}

static void names_that_hash_alike_stay_apart(void **state) {
  enum { COUNT = 30000 };
  Arena arena = {.context = *state};
  Names names = {.arena = &arena};
  static const char *const stems[] = {"n", "", "n0"};
  for (int pass = 0; pass < 2; pass++) {
    for (int32_t number = 0; number < COUNT; number++) {
      Span name = span_of(arena_format(&arena, "%s%d", stems[number % 3], number / 3));
      assert_int_equal(names_get(&names, name), pass ? number : SPS_NONE);
      *names_slot(&names, name) = number;
    }
  }
  arena_destroy(&arena);
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(bad_input_is_refused_with_its_place),
                                     cmocka_unit_test(against_finds_each_difference),
                                     cmocka_unit_test(against_keeps_the_ids_that_are_open),
                                     cmocka_unit_test(a_schedule_is_written_only_if_there_is_one),
                                     cmocka_unit_test(a_program_is_written_in_full),
                                     cmocka_unit_test(only_the_ids_that_a_target_lacks_are_written),
                                     cmocka_unit_test(a_program_with_parties_is_not_written),
                                     cmocka_unit_test(any_program_reads_back_to_the_same_schedule),
                                     cmocka_unit_test(integers_are_written_whole),
                                     cmocka_unit_test(names_that_hash_alike_stay_apart)};
  return cmocka_run_group_tests(tests, create_context, destroy_context);
}
