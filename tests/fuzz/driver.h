// Running a language's commands on a fuzzer's bytes.
#ifndef SPS_TESTS_FUZZ_DRIVER_H
#define SPS_TESTS_FUZZ_DRIVER_H

#include "targets/language.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

typedef struct Fuzzing {
  const Language *language;
  const Setting *settings; // a NULL name after the last; may itself be NULL
  bool recheck;            // what `schedule` and `sync` write must pass `check`...
  bool against;            // ...against its input
  bool always_schedules;   // what is legal as written, be it the input or what `sync` writes
} Fuzzing;

// Runs every command that the language has. Aborts if the checker refuses a result of ours, a
// schedule is left unproved, or a command fails with nothing to say. Returns 0, as libFuzzer wants.
int fuzz_language(const Fuzzing *fuzzing, const uint8_t *data, size_t size);

#endif
