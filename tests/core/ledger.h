// An allocator that counts, and can refuse one request.
#ifndef SPS_TESTS_CORE_LEDGER_H
#define SPS_TESTS_CORE_LEDGER_H

#include "support/context.h"

typedef struct Ledger {
  int64_t requests;
  int64_t refuse_at; // 0: never
  int64_t bytes;
  int64_t peak_bytes;
} Ledger;

// An sps_allocator, whose `user` is the Ledger.
static inline void *ledger_allocator(void *user, void *memory, size_t old_size, size_t new_size) {
  Ledger *ledger = user;
  if (new_size > 0 && ++ledger->requests == ledger->refuse_at) {
    return NULL;
  }
  ledger->bytes += (int64_t)new_size - (int64_t)old_size;
  ledger->peak_bytes = MAX(ledger->peak_bytes, ledger->bytes);
  return libc_allocator(user, memory, old_size, new_size);
}

#endif
