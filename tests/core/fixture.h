// What the core's tests share: cmocka, and short ways to a program and its diagnostics.
#ifndef SPS_TESTS_CORE_FIXTURE_H
#define SPS_TESTS_CORE_FIXTURE_H

#include <setjmp.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>

#include "splitsched.h"

#define assert_ok(call) assert_int_equal(call, SPS_OK)

// Each program has a context of its own, which `discard` destroys.
static inline sps_program *new_program(void) {
  sps_context *context = NULL;
  sps_program *program = NULL;
  assert_ok(sps_context_create(NULL, NULL, &context));
  assert_ok(sps_program_create(context, &program));
  return program;
}

static inline sps_program *program_from(const char *text) {
  sps_context *context = NULL;
  sps_document *document = NULL;
  assert_ok(sps_context_create(NULL, NULL, &context));
  assert_ok(sps_read_text(context, "in.sps", text, strlen(text), &document));
  return sps_document_program(document);
}

static inline void discard(sps_program *program) {
  sps_context_destroy(sps_program_context(program));
}

static inline sps_status schedule_at(sps_program *program, sps_effort effort) {
  sps_options options;
  sps_options_init(&options);
  options.effort = effort;
  return sps_schedule(program, &options);
}

static inline sps_lengths lengths_of(const sps_program *program) {
  sps_lengths lengths = {0};
  assert_ok(sps_get_lengths(program, SPS_NONE, &lengths));
  return lengths;
}

static inline void ignore_text(void *user, const char *text, size_t size) {
  (void)user, (void)text, (void)size;
}

// The first diagnostic of that name, or NULL.
static inline const sps_diagnostic *find_diagnostic(const sps_program *program, const char *name) {
  const sps_context *context = sps_program_context(program);
  for (size_t index = 0; index < sps_diagnostic_count(context); index++) {
    if (strcmp(sps_get_diagnostic(context, index)->name, name) == 0) {
      return sps_get_diagnostic(context, index);
    }
  }
  return NULL;
}

static inline void assert_reported(const sps_program *program, const char *words) {
  const char *text = sps_diagnostics_text(sps_program_context(program));
  if (!strstr(text, words)) {
    fail_msg("expected \"%s\" in:\n%s", words, text);
  }
}

#endif
