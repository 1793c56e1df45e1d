// Checks PTX that is in memory.
#ifndef SPS_TESTS_NVIDIA_VERDICT_H
#define SPS_TESTS_NVIDIA_VERDICT_H

#include "core/fixture.h"
#include "targets/language.h"

typedef struct Verdict {
  sps_status status;
  char rule[64]; // of the first diagnostic; empty if there is none
} Verdict;

static inline sps_status run_ptx_check(void *job) { return PTX_LANGUAGE.check(job); }

// A setting without a name is left out.
static inline Verdict verdict_on(const char *text, Setting setting) {
  Job job = {.input = {"test.ptx", span_of(text)}};
  Verdict verdict = {SPS_OK, ""};
  assert_int_equal(sps_context_create(NULL, NULL, &job.context), SPS_OK);
  job.arena = job.summary.arena = &job.context->text_arena;
  VEC_PUSH(job.arena, &job.settings, (Setting){"steps", "200000"});
  if (setting.name) {
    VEC_PUSH(job.arena, &job.settings, setting);
  }
  verdict.status = protect(job.context, run_ptx_check, &job);
  if (sps_diagnostic_count(job.context) > 0) {
    (void)snprintf(verdict.rule, sizeof verdict.rule, "%s",
                   sps_get_diagnostic(job.context, 0)->name);
  }
  sps_context_destroy(job.context);
  return verdict;
}

#endif
