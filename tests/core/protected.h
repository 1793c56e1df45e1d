// Tests of the library's insides, which must run under `protect`.
#ifndef SPS_TESTS_CORE_PROTECTED_H
#define SPS_TESTS_CORE_PROTECTED_H

#include "core/fixture.h"
#include "core/ledger.h"

// Runs `work` on a new context, and fails if it unwinds. Returns the most bytes held at once.
static inline int64_t run_protected(sps_status (*work)(void *context)) {
  static Ledger ledger;
  static sps_context *context; // still reachable should the test be skipped
  sps_context_destroy(context);
  ledger = (Ledger){0};
  assert_ok(sps_context_create(ledger_allocator, &ledger, &context));
  if (protect(context, work, context) != SPS_OK) {
    fail_msg("%s", sps_diagnostics_text(context));
  }
  return ledger.peak_bytes;
}

// Starts a cmocka test whose body has a `context`.
#define TEST(name)                                                                                 \
  static void name##_body(sps_context *context);                                                   \
  static sps_status name##_work(void *context) {                                                   \
    name##_body(context);                                                                          \
    return SPS_OK;                                                                                 \
  }                                                                                                \
  static void name(void **state) {                                                                 \
    (void)state;                                                                                   \
    run_protected(name##_work);                                                                    \
  }                                                                                                \
  static void name##_body(sps_context *context)

#endif
