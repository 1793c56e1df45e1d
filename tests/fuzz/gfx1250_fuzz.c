// seeds: *.s
#include "fuzz/driver.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  static const Fuzzing fuzzing = {.language = &GFX1250_LANGUAGE, .recheck = true, .against = true};
  return fuzz_language(&fuzzing, data, size);
}
