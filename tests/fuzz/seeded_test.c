// The fuzzer that this is linked with, on seeded random bytes. FUZZ_SEEDS=N multiplies their
// number.
#include <stdlib.h>

#include "core/fixture.h"
#include "fuzz/bytes.h"
#include "fuzz/driver.h"

enum { SEEDS = 2000, MOST_BYTES = 600 };

static void keeps_its_promises(void **state) {
  (void)state;
  const char *factor = getenv("FUZZ_SEEDS");
  for (uint64_t seed = 0; seed < SEEDS * (factor ? strtoull(factor, NULL, 10) : 1); seed++) {
    uint8_t room[MOST_BYTES];
    Bytes bytes = seeded_bytes(seed, room, MOST_BYTES);
    assert_int_equal(LLVMFuzzerTestOneInput(bytes.data, bytes.size), 0);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(keeps_its_promises)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
