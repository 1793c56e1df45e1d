// What sps_schedule promises of any program. A broken promise prints the program, and aborts.
#ifndef SPS_TESTS_FUZZ_PROMISES_H
#define SPS_TESTS_FUZZ_PROMISES_H

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

#include "graph/program.h"

static inline void print_text(void *user, const char *text, size_t length) {
  (void)user;
  (void)fwrite(text, 1, length, stderr);
}

static inline sps_status write_without_parties(const sps_program *program, sps_writer write,
                                               void *user) {
  sps_program rest = *program;
  rest.parties = NULL;
  return sps_write_program(&rest, write, user);
}

static inline void promise(const sps_program *program, bool holds, const char *what) {
  if (!holds) {
    (void)fprintf(stderr, "not so: %s\n%s", what,
                  sps_diagnostics_text(sps_program_context(program)));
    (void)write_without_parties(program, print_text, NULL);
    abort();
  }
}

static inline void promise_cycle(void *program, const sps_pick *pick) {
  promise(program, sps_cycles(program)[pick->node] == pick->cycle, "it explains its own cycles");
}

static inline void promise_legal_result(sps_program *program) {
  const sps_node *order = sps_order(program);
  sps_program_info info;
  sps_get_program(program, &info);
  int64_t *ids = calloc((size_t)info.node_count + 1, sizeof *ids);
  for (sps_node node = 0; node < info.node_count; node++) {
    (void)sps_get_id(program, node, &ids[node]);
    bool continues = sps_node_marks(program, order[node]) & SPS_CONTINUES;
    promise(program, !continues || (node > 0 && order[node - 1] == order[node] - 1),
            "parts stay together");
  }
  promise(program, sps_check_order(program, order, ids) == SPS_OK, "a result is legal");
  free(ids);
  promise(program, sps_explain(program, SPS_SCHEDULED_ORDER, promise_cycle, program) == SPS_OK,
          "a result can be explained");
}

// Drops all diagnostics but those of sps_schedule, whose status it returns.
static inline sps_status schedule_as_promised(sps_program *program, const sps_options *options) {
  sps_context *context = sps_program_context(program);
  bool is_legal = sps_check(program) == SPS_OK;
  sps_drop_diagnostics(context, 0);
  sps_status status = sps_schedule(program, options);
  sps_lengths lengths;
  if (status == SPS_OK) {
    promise(program, sps_get_lengths(program, SPS_NONE, &lengths) == SPS_OK, "it has a length");
    promise(program, lengths.lower_bound <= lengths.reached, "the bound is a lower one");
    bool may_grow = !is_legal || options->picker || sps_class_count(program) > 0;
    promise(program, may_grow || lengths.reached <= lengths.as_written, "it is no longer");
    promise_legal_result(program);
  } else {
    promise(program, !is_legal, "what is legal as written gets a schedule");
    promise(program, status == SPS_ILLEGAL || status == SPS_UNDECIDED, "it gives a verdict");
    promise(program, sps_diagnostic_count(context) > 0, "a failure has a diagnostic");
  }
  return status;
}

#endif
