// seeds: *.ptx
#include "fuzz/driver.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  static const Setting plain[] = {{"steps", "20000"}, {"grid", "12"}, {NULL, NULL}};
  static const Setting given[] = {
      {"steps", "20000"}, {"param", "0=1"}, {"tensor-bytes", "512"}, {NULL, NULL}};
  fuzz_language(&(Fuzzing){.language = &PTX_LANGUAGE, .settings = plain}, data, size);
  return fuzz_language(&(Fuzzing){.language = &PTX_LANGUAGE, .settings = given}, data, size);
}
