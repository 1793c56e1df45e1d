// Small kernels as text, with "|" between their lines, and the first thing that `check` says.
#ifndef SPS_TESTS_GFX1250_VERDICTS_H
#define SPS_TESTS_GFX1250_VERDICTS_H

#include "gfx1250/harness.h"

#define SIGNAL "s_barrier_signal -1"
#define WAIT "s_barrier_wait -1"
#define PAIR SIGNAL "|" WAIT
#define TAG(tokens) " // st.token:" #tokens "|"
#define WMMA "v_wmma_f32_16x16x32_bf16 v[8:15], v[16:23], v[24:31], v[8:15]"
#define MULTI_GROUP "s_setreg_imm32_b32 hwreg(HW_REG_WAVE_MODE, 25, 1), 1|"
#define EXPERT "s_setreg_imm32_b32 hwreg(26, 0, 2), 2|"
#define END "|s_endpgm"

static inline Source kernel_of(Arena *arena, const char *lines) {
  char *text = arena_string(arena, lines, strlen(lines));
  for (char *bar = text; (bar = strchr(bar, '|')) != NULL;) {
    *bar = '\n';
  }
  return (Source){"test.s", span_of(text)};
}

static inline sps_status run_check(void *job) { return GFX1250_LANGUAGE.check(job); }

// "" for a clean pass; else the first error's rule, or "warning: " and the first warning's.
static inline const char *verdict_on(sps_context *context, const char *kernel,
                                     const char *original) {
  Arena *arena = arena_create(context);
  Source against = kernel_of(arena, original ? original : "");
  Job job = {context, arena, kernel_of(arena, kernel), .original = original ? &against : NULL,
             .summary = {.arena = arena}};
  sps_drop_diagnostics(context, 0);
  bool passes = protect(context, run_check, &job) == SPS_OK;
  for (size_t at = 0; at < sps_diagnostic_count(context); at++) {
    const sps_diagnostic *diagnostic = sps_get_diagnostic(context, at);
    if (passes || diagnostic->severity == SPS_ERROR) {
      return arena_format(arena, "%s%s", passes ? "warning: " : "", diagnostic->name);
    }
  }
  return passes ? "" : "a failure with no error";
}

typedef struct Case {
  const char *verdict;
  const char *kernel;
  const char *original; // or NULL
} Case;

static inline void assert_verdicts(sps_context *context, const Case *cases, size_t count) {
  int32_t wrong = 0;
  for (const Case *at = cases; at < cases + count; at++) {
    const char *verdict = verdict_on(context, at->kernel, at->original);
    if (strcmp(verdict, at->verdict) != 0) {
      print_error("%s\n  gives \"%s\", not \"%s\"\n", at->kernel, verdict, at->verdict);
      wrong++;
    }
  }
  assert_int_equal(wrong, 0);
}

#endif
