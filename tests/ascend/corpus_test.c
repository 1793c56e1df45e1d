// Sync on real kernels, and the checker on what ptoas made of them.
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <glob.h>
#include <string.h>

#include "../../bench/ascend/measure.h"

enum { KERNELS = 58, PAIRS_OF_SOLVER = 1158 };

static void check_kernel(const char *stem, const Measurement *found) {
  if (!found->synced.is_clean || !found->scheduled.is_clean || !found->keeps_meaning ||
      found->idle_pairs || found->inner_fences) {
    fail_msg("%s: clean %d and %d, same meaning %d, %d idle pairs, %d inner fences", stem,
             found->synced.is_clean, found->scheduled.is_clean, found->keeps_meaning,
             found->idle_pairs, found->inner_fences);
  }
  if (found->peer.is_clean && found->synced.time > found->peer.time) {
    fail_msg("%s: modelled time %jd, against ptoas's %jd", stem, (intmax_t)found->synced.time,
             (intmax_t)found->peer.time);
  }
}

static void sync_is_legal_lean_and_no_slower(void **state) {
  (void)state;
  glob_t files;
  if (glob(SHARED_DIR "/corpus/ascend/*.placed.pto", 0, NULL, &files) != 0) {
    print_message("the Ascend corpus is absent\n");
    skip();
  }
  sps_context *context = NULL;
  assert_int_equal(sps_context_create(NULL, NULL, &context), SPS_OK);
  int32_t pairs = 0;
  int32_t compared = 0;
  for (size_t i = 0; i < files.gl_pathc; i++) {
    char *stem = files.gl_pathv[i];
    stem[strlen(stem) - strlen(".placed.pto")] = '\0';
    Measurement found;
    assert_int_equal(measure_kernel(context, stem, &found), SPS_OK);
    check_kernel(stem, &found);
    pairs += found.synced.pairs;
    compared += found.peer.is_clean;
  }
  assert_int_equal(files.gl_pathc, KERNELS);
  assert_true(pairs < PAIRS_OF_SOLVER);
  assert_true(compared >= KERNELS / 2);
  sps_context_destroy(context);
  globfree(&files);
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(sync_is_legal_lean_and_no_slower)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
