// Usage: ascend_corpus STEM...   Prints a row of tab-separated figures for each kernel.
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "measure.h"

static void print_outcome(Outcome outcome) {
  printf("\t%d\t%d\t%d\t%d\t%d\t%" PRId64, outcome.status, outcome.is_clean, outcome.pairs,
         outcome.barriers, outcome.fences, outcome.time);
}

int main(int count, char **arguments) {
  sps_context *context = NULL;
  sps_status status = sps_context_create(NULL, NULL, &context);
  printf("kernel\tidle\tinner_fences\tleast_time");
  const char *const names[] = {"synced", "scheduled", "peer"};
  const char *const parts[] = {"status", "clean", "pairs", "barriers", "fences", "time"};
  for (int i = 0; i < 3; i++) {
    for (int k = 0; k < 6; k++) {
      printf("\t%s_%s", names[i], parts[k]);
    }
  }
  for (int i = 1; i < count && status == SPS_OK; i++) {
    Measurement found;
    status = measure_kernel(context, arguments[i], &found);
    if (status != SPS_OK) {
      (void)fprintf(stderr, "%s: %s", arguments[i], sps_diagnostics_text(context));
      break;
    }
    printf("\n%s\t%d\t%d\t%" PRId64, basename(arguments[i]), found.idle_pairs, found.inner_fences,
           found.least_time);
    print_outcome(found.synced);
    print_outcome(found.scheduled);
    print_outcome(found.peer);
  }
  printf("\n");
  sps_context_destroy(context);
  return (int)status;
}
