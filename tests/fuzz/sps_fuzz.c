// seeds: *.sps
#include "cli/languages.h"
#include "fuzz/driver.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  static const Fuzzing fuzzing = {
      .language = &SPS_LANGUAGE, .recheck = true, .against = true, .always_schedules = true};
  return fuzz_language(&fuzzing, data, size);
}
