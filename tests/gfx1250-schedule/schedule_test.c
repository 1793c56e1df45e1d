// Random kernels are scheduled, and the independent checker judges each result against its input.
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>

#include "gfx1250-schedule/random_kernel.h"
#include "targets/amd/gfx1250/check/check.h"
#include "targets/amd/gfx1250/schedule/mend.h"
#include "targets/amd/gfx1250/schedule/schedule.h"

#include <cmocka.h>

typedef struct Trial {
  sps_context *context;
  uint64_t seed;
  int32_t size;
  bool nests;
  int64_t cycles_before;
  int64_t cycles_after;
  int64_t repaired;
  Span input; // of the last command
} Trial;

static Job job_for(Trial *trial, Span text) {
  Arena *arena = arena_create(trial->context);
  return (Job){.context = trial->context,
               .arena = arena,
               .input = {"random.s", text},
               .effort = (sps_effort)(trial->seed % 3),
               .output = {.arena = arena},
               .summary = {.arena = arena}};
}

static int64_t figure(const Job *job, const char *name) {
  for (int32_t i = 0; i < job->figures.count; i++) {
    if (strcmp(job->figures.items[i].name, name) == 0) {
      return job->figures.items[i].value;
    }
  }
  fail_msg("no figure %s", name);
  return 0;
}

static void prove(Trial *trial, Job *job) {
  Job proof = job_for(trial, text_span(&job->output));
  proof.original = &job->input;
  must(trial->context, GFX1250_LANGUAGE.check(&proof));
}

static Span schedule_and_prove(Trial *trial, Span input) {
  sps_drop_diagnostics(trial->context, 0);
  trial->input = input;
  Job job = job_for(trial, input);
  must(trial->context, GFX1250_LANGUAGE.schedule(&job));
  if (strstr(sps_diagnostics_text(trial->context), "failed the proof")) {
    unwind(trial->context, SPS_INTERNAL);
  }
  assert_true(figure(&job, "cycles_after") <= figure(&job, "cycles_before"));
  trial->cycles_before += figure(&job, "cycles_before");
  trial->cycles_after += figure(&job, "cycles_after");
  trial->repaired += figure(&job, "nested_pairs_repaired");
  prove(trial, &job);
  Job alone = job_for(trial, text_span(&job.output));
  assert_int_not_equal(GFX1250_LANGUAGE.check(&alone), SPS_ILLEGAL);
  return text_span(&job.output);
}

static const char *after_line(const char *at) { return strchr(at, '\n') + 1; }

// Moves the first untagged wait that has a whole pair after it in its block down past that pair.
static Span nest_a_pair(Arena *arena, const char *text) {
  const char *wait = "\ts_barrier_wait -1\n";
  for (const char *first = strstr(text, wait); first; first = strstr(first + 1, wait)) {
    const char *signal = first;
    while (signal > text && !span_starts(span_of(signal), "\ts_barrier_signal")) {
      signal--;
    }
    const char *second = strstr(first + 1, wait);
    if (second && !span_find(span_between(signal, second), ".L")) {
      Text nested = {.arena = arena};
      text_add_span(&nested, span_between(text, first));
      text_add_span(&nested, span_between(after_line(first), after_line(second)));
      text_add(&nested, wait);
      text_add(&nested, after_line(second));
      return text_span(&nested);
    }
  }
  return span_of(text);
}

// What `schedule` falls back on if a proof fails: the input itself if nothing was wrong, and legal
// once its hazards are mended.
static void repair_and_prove(Trial *trial, Span input) {
  Job job = job_for(trial, input);
  const Listing *listing = read_listing(job.arena, &job.input, NULL);
  Totals totals = schedule_listing(&job, listing, AIM_REPAIR);
  assert_int_equal(span_equal(text_span(&job.output), input),
                   totals.lifted + totals.supplied_waits == 0);
  Source output = {"repaired.s", text_span(&job.output)};
  const Listing *result = read_listing(job.arena, &output, listing);
  Comparison comparison = {.blame = BLAME_RESULT, .lists_errors = true};
  if (check_against(trial->context, result, listing, &comparison) != SPS_OK) {
    Job mended = job_for(trial, input);
    assert_true(mend_listing(job.arena, result, &comparison.errors, &mended.output).places > 0);
    prove(trial, &mended);
  }
}

// A result has tighter waits than any that the generator writes, so it is an input too.
static sps_status run_trial(void *argument) {
  Trial *trial = argument;
  Text text = {.arena = arena_create(trial->context)};
  add_random_kernel(&text, trial->seed, trial->size);
  Span input = trial->nests ? nest_a_pair(text.arena, text_string(&text)) : text_span(&text);
  schedule_and_prove(trial, schedule_and_prove(trial, input));
  if (trial->nests) {
    repair_and_prove(trial, input);
  }
  return SPS_OK;
}

// GFX1250_SEEDS=N runs N times as many.
static Trial run_trials(int count, int32_t largest, bool nests) {
  const char *factor = getenv("GFX1250_SEEDS");
  Trial trial = {.nests = nests};
  for (long seed = 0; seed < count * (factor ? strtol(factor, NULL, 10) : 1); seed++) {
    trial.seed = (uint64_t)seed * 7919 + (uint64_t)largest;
    trial.size = 2 + (int32_t)(seed * 37 % largest);
    assert_int_equal(sps_context_create(NULL, NULL, &trial.context), SPS_OK);
    sps_status status = protect(trial.context, run_trial, &trial);
    if (status != SPS_OK) {
      (void)fwrite(trial.input.start, 1, trial.input.length, stderr);
      fail_msg("seed %ld, status %d:\n%s", seed, status, sps_diagnostics_text(trial.context));
    }
    sps_context_destroy(trial.context);
  }
  return trial;
}

static void small_kernels_pass_the_proof(void **state) {
  (void)state;
  Trial total = run_trials(600, 24, false);
  assert_true(total.cycles_after < total.cycles_before);
}

static void large_kernels_pass_the_proof(void **state) {
  (void)state;
  Trial total = run_trials(200, 400, false);
  assert_true(total.cycles_after * 100 < total.cycles_before * 98);
}

static void nested_pairs_are_repaired(void **state) {
  (void)state;
  assert_true(run_trials(200, 150, true).repaired > 20);
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(small_kernels_pass_the_proof),
                                     cmocka_unit_test(large_kernels_pass_the_proof),
                                     cmocka_unit_test(nested_pairs_are_repaired)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
