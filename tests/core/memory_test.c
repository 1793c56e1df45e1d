// The client's allocator: each allocation fails in turn; a context is reused; contexts are apart.
#include <pthread.h>

#include "core/fixture.h"
#include "core/ledger.h"
#include "core/sample.h"

typedef sps_status (*Work)(sps_context *context, const void *input);

static void fail_each_allocation(Work work, const void *input, sps_status expected) {
  for (Ledger ledger = {.refuse_at = 1};; ledger = (Ledger){.refuse_at = ledger.refuse_at + 1}) {
    sps_context *context = NULL;
    sps_status status = sps_context_create(ledger_allocator, &ledger, &context);
    status = status == SPS_OK ? work(context, input) : status;
    bool refused = ledger.requests >= ledger.refuse_at;
    assert_int_equal(status, refused ? SPS_NO_MEMORY : expected);
    if (refused && context) {
      assert_int_equal(work(context, input), expected); // the context is still sound
    }
    sps_context_destroy(context);
    assert_int_equal(ledger.bytes, 0);
    if (!refused) {
      return;
    }
  }
}

static void ignore_pick(void *user, const sps_pick *pick) { (void)user, (void)pick; }
static sps_status schedule_sample(sps_context *context, const void *input) {
  sps_program *program = NULL;
  sps_status status = sps_program_create(context, &program);
  status = status == SPS_OK ? build_sample(input, program) : status;
  status = status == SPS_OK ? sps_schedule(program, NULL) : status;
  status = status == SPS_OK ? sps_explain(program, SPS_SCHEDULED_ORDER, ignore_pick, NULL) : status;
  return status == SPS_OK ? sps_write_program(program, ignore_text, NULL) : status;
}

static void building_and_scheduling_survive_each_failure(void **state) {
  (void)state;
  Random random = {9};
  for (int32_t round = 0; round < 20; round++) {
    Sample sample;
    Shape shape = random_shape(&random, MOST_SAMPLE_NODES);
    generate(&random, &shape, &sample);
    shuffle(&random, &sample);
    fail_each_allocation(schedule_sample, &sample, SPS_OK);
  }
}

static sps_status schedule_text(sps_context *context, const void *input) {
  sps_document *document = NULL;
  sps_status status = sps_read_text(context, "in.sps", input, strlen(input), &document);
  status = status == SPS_OK ? sps_schedule(sps_document_program(document), NULL) : status;
  status = status == SPS_OK ? sps_write_schedule(document, ignore_text, NULL) : status;
  return status == SPS_OK ? sps_check_against(document, document) : status;
}

static sps_status sync_text(sps_context *context, const void *input) {
  sps_document *document = NULL;
  sps_status status = sps_read_text(context, "in.sps", input, strlen(input), &document);
  const sps_insertion *insertions = NULL;
  size_t count = 0;
  return status == SPS_OK ? sps_sync(sps_document_program(document), &insertions, &count) : status;
}

static void each_kind_of_text_survives_each_failure(void **state) {
  (void)state;
  fail_each_allocation(schedule_text, "a: op latency=x\n", SPS_BAD_INPUT);
  fail_each_allocation(schedule_text,
                       "a: signal id=0\nb: signal id=0 after=a\nw: wait for=a after=b\n"
                       "x: wait for=b\n",
                       SPS_ILLEGAL);
  fail_each_allocation(schedule_text, "block a -> b\ns: signal id=0\nblock b\n", SPS_ILLEGAL);
  fail_each_allocation(schedule_text,
                       "target wormhole\nparty sender core=1,1\n"
                       "m: noc_write_multicast from=1,1 to=4,2 dests=7 loopback=no\n"
                       "b: noc_write_barrier\n",
                       SPS_OK);
  fail_each_allocation(sync_text,
                       "pipe load\npipe math\nevents 2\nblock entry -> body\n"
                       "block body -> body exit\nld: copy pipe=load writes=t\n"
                       "mm: matmul pipe=math reads=t\nblock exit\n",
                       SPS_OK);
}

static void a_context_is_reused_without_new_allocations(void **state) {
  (void)state;
  Random random = {10};
  for (int32_t count = 10; count <= MOST_SAMPLE_NODES; count += 39) {
    Ledger ledger = {0};
    Sample sample;
    sps_context *context = NULL;
    sps_program *program = NULL;
    Shape shape = random_shape(&random, count);
    generate(&random, &shape, &sample);
    assert_ok(sps_context_create(ledger_allocator, &ledger, &context));
    assert_ok(sps_program_create(context, &program));
    for (int32_t use = 0; use < 5; use++) {
      ledger.requests = 0;
      sps_program_clear(program);
      assert_ok(build_sample(&sample, program));
      assert_ok(sps_schedule(program, NULL));
      assert_true(use == 0 || ledger.requests == 0);
    }
    sps_context_destroy(context);
  }
}

// A digest of many schedules; 0 if any failed. cmocka's assertions are not for other threads.
static void *digest_schedules(void *digest) {
  Random random = {11};
  uint64_t sum = 1;
  for (int32_t round = 0; sum && round < 150; round++) {
    Sample sample;
    sps_context *context = NULL;
    sps_program *program = NULL;
    Shape shape = random_shape(&random, 100);
    generate(&random, &shape, &sample);
    bool done = sps_context_create(NULL, NULL, &context) == SPS_OK &&
                sps_program_create(context, &program) == SPS_OK &&
                build_sample(&sample, program) == SPS_OK && sps_schedule(program, NULL) == SPS_OK;
    for (int32_t at = 0; at < sample.count; at++) {
      sum = done ? mix_bits(sum + (uint64_t)sps_order(program)[at]) : 0;
    }
    sps_context_destroy(context);
  }
  *(uint64_t *)digest = sum;
  return NULL;
}

static void separate_threads_get_the_same_results(void **state) {
  (void)state;
  uint64_t alone = 0;
  uint64_t digests[4] = {0};
  pthread_t threads[4];
  digest_schedules(&alone);
  assert_int_not_equal(alone, 0);
  for (size_t index = 0; index < COUNT_OF(threads); index++) {
    assert_int_equal(pthread_create(&threads[index], NULL, digest_schedules, &digests[index]), 0);
  }
  for (size_t index = 0; index < COUNT_OF(threads); index++) {
    assert_int_equal(pthread_join(threads[index], NULL), 0);
    assert_int_equal(digests[index], alone);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(building_and_scheduling_survive_each_failure),
      cmocka_unit_test(each_kind_of_text_survives_each_failure),
      cmocka_unit_test(a_context_is_reused_without_new_allocations),
      cmocka_unit_test(separate_threads_get_the_same_results),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
