// Writes a file back: the same bytes, with lines added or whole operations moved.
#ifndef SPS_TARGETS_PTO_WRITE_H
#define SPS_TARGETS_PTO_WRITE_H

#include "targets/ascend/pto/lower.h"

typedef struct Splice {
  int32_t next;
  int32_t pair; // as in sps_insertion, but numbered through the file
  uint8_t kind; // sps_kind
  uint8_t from; // AscendPipe
  uint8_t to;
  uint8_t id;
  uint8_t section; // AscendCore, if the line needs a section of its own
} Splice;

typedef struct Splices {
  const Module *module;
  VEC(Splice) lines;
  int32_t *first; // by the operation that they go before
  int32_t *last;
  uint8_t *kinds; // by operation: the AscendCore that a function must be given, or ANY_CORE
  int32_t pair_count;
  int32_t signals; // how many signals, barriers on one pipe, and on all
  int32_t barriers;
  int32_t fences;
} Splices;

Splices pto_no_splices(const Module *module);
void pto_splice(Splices *splices, const PtoLowering *lowering, const sps_insertion *insertions,
                size_t count);

// Ends the kernel with PIPE_ALL, unless it does so already.
void pto_splice_closing(Splices *splices, const Kernel *kernel);

// Also adds what ptoas needs to compile the result: addresses for idle tiles, and `kinds`.
void pto_write_spliced(const Splices *splices, Text *output);

// `taken_by[i]` is the operation that takes the place of operation i, or SPS_NONE if it stays.
// Pure operations keep their order, and move up as far as their users do.
void pto_write_reordered(const PtoFile *file, const int32_t *taken_by, Text *output);

// Whether no other operation shares its lines.
bool pto_has_own_lines(const PtoFile *file, int32_t index);

#endif
