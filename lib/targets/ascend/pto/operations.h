// What is known of each operation, as ptoas 0.60 defines it and its library implements it.
#ifndef SPS_TARGETS_PTO_OPERATIONS_H
#define SPS_TARGETS_PTO_OPERATIONS_H

#include "support/table.h"
#include "targets/ascend/pto/pto.h"

// How an operation's pipe is found.
typedef enum PtoRoute {
  ON_V,
  ON_S,
  ON_M,
  ON_MTE2,
  AS_STORE,
  AS_MOVE,
  AS_EXTRACT,
  AS_INSERT,
  AS_FILL,
  AS_FIFO,
  AS_IOTA,
  AS_CONCAT, // these three are listed under V, but may have a part on S that no flag encloses
  AS_QUOTIENT,
  AS_SCALAR_FIRST, // on A2 and A3, S works on the tiles without waiting for V
  AS_GATHER,
  AS_SCATTER,
  AS_MEMORY_GATHER,
  AS_MEMORY_SCATTER,
  AS_FETCH,  // a transfer that writes its first operand
  AS_SEND,   // one that reads it
  AS_REDUCE, // a fetch with vector work in the middle
} PtoRoute;

// The flags that the library may use inside an operation on a vector core.
enum {
  HIDES_V_S = 1,        // id 0, both ways
  HIDES_MTE2_S = 2,     // likewise
  HIDES_MTE3_S = 4,     // likewise
  HIDES_MTE3_V = 8,     // likewise
  HIDES_MTE2_V = 16,    // likewise
  HIDES_MTE2_MTE3 = 32, // likewise
  HIDES_FOR_INTEGERS = 64,
  HIDES_ON_A5_TOO = 128 // there, only the first two
};

struct PtoSpec {
  const char *name;
  PtoCode code;
  uint8_t operands; // the fewest
  uint8_t route;    // PtoRoute
  uint8_t scratch;  // if not 0, the tiles in ins(...) from this one on are written; counts from 1
  uint8_t hides;
  bool uses_scratch_on_a5; // most only take the tile, to be called as on A2 and A3
  bool has_fixed_scratch;  // given none on A2 and A3, it may work in the last 8 KiB of the space
  bool is_unsigned;
};

enum { LAST_TILE = 255 }; // for `scratch`: the last of several

// Includes the forms that ptoas has yet to lower, and those that are not known.
bool pto_is_fifo_operation(const PtoOp *op);

// Of a flag between cores.
bool pto_is_cross_set(const PtoOp *op);

// Whether it meets another core on one pipe, and leaves the rest to run on. On A2 and A3 a wait
// stops them all.
bool pto_speaks_for_one_pipe(AscendChip chip, const PtoOp *op);

Table pto_spec_table(Arena *arena);
const PtoSpec *pto_find_spec(const Table *table, Span name); // never NULL

#endif
