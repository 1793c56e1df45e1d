// seeds: *.trace *.traceg
#include "fuzz/driver.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  const Setting settings[] = {{"to", size % 2 ? "text" : "tracez"}, {NULL, NULL}};
  return fuzz_language(&(Fuzzing){.language = &TRACE_LANGUAGE, .settings = settings}, data, size);
}
