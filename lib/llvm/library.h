// The library's context and one program, reused for everything in a function.
#ifndef SPS_LLVM_LIBRARY_H
#define SPS_LLVM_LIBRARY_H

#include "splitsched.h"
#include "llvm/Support/ErrorHandling.h"

namespace splitsched {

class Library {
public:
  Library() {
    if (sps_context_create(nullptr, nullptr, &context) != SPS_OK ||
        sps_program_create(context, &program) != SPS_OK) {
      llvm::report_bad_alloc_error("splitsched is out of memory");
    }
  }
  Library(const Library &) = delete;
  Library &operator=(const Library &) = delete;
  ~Library() { sps_context_destroy(context); }

  // Keeps the first failure. The calls after one are refused or harmless, so callers ask once.
  void note(sps_status result) { status = status == SPS_OK ? result : status; }

  void clear() {
    sps_program_clear(program);
    sps_drop_diagnostics(context, 0);
    status = SPS_OK;
  }

  sps_context *context = nullptr;
  sps_program *program = nullptr;
  sps_status status = SPS_OK;
};

} // namespace splitsched

#endif
