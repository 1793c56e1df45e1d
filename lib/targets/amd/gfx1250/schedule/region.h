// A region: the instructions between two that stay where they are.
//
// A region is rewritten under a contract. Started with no more in flight than the input has there,
// it ends with no more in flight, no hazard open for longer and the same banks. So each region can
// be rewritten or kept without regard to the others, on every path and round every loop.
#ifndef SPS_GFX1250_REGION_H
#define SPS_GFX1250_REGION_H

#include "targets/amd/gfx1250/schedule/flow.h"

// An operation that must be complete, by its place in the written order.
typedef struct Need {
  int32_t place;
  Queue queue;
} Need;

// An instruction that is not bookkeeping.
typedef struct Node {
  const Instruction *instruction;
  int32_t first_need; // for the order of memory; those of its registers are in the machine
  int32_t need_count;
  int32_t leader;    // the first of its run of accesses, or itself
  int32_t followers; // in the run that it leads
  bool is_misled;    // any of its run may go first
  bool in_clause;
} Node;

typedef struct Region {
  const Listing *listing;
  const Instruction *first;
  const Instruction *end;
  bool ends_wave;        // only the end of the program follows
  bool after_mode_write; // a bank switch at its start would be dropped
  bool pairs_may_swap;   // every wave runs it
  bool in_loop;
  Snapshot entry;
  Machine *written; // has run the region as it is written, once that is lowered

  VEC(Node) nodes;
  VEC(Need) needs;
  IntVec queued[DATA_QUEUE_COUNT]; // the nodes of each queue, in written order
  bool is_nested;                  // illegal as written
  int32_t supplied_waits;          // instructions that lack a wait; illegal too
} Region;

// Whether a line may be put before it. A macro's last directive may own the lines after the call.
static inline bool takes_insertion(const Instruction *instruction) {
  bool is_inside = (instruction->flags & IS_EXPANDED) && instruction[-1].line == instruction->line;
  return instruction->text.length > 0 && !is_inside && !(instruction->flags & IS_GLUED);
}

static inline Span indent_of(const Instruction *instruction) {
  Span line = own_line(instruction);
  return span_between(line.start, span_trim(line).start);
}

// Past the last instruction that an s_clause claims, or `end`.
const Instruction *end_of_clause(const Instruction *clause, const Instruction *end);

// What a file holds anywhere.
typedef struct Traits {
  bool has_prefetch;
  bool has_reuse;
  bool has_delays;
  bool mixes_async;
  bool reads_scratch_base;
} Traits;

Traits find_traits(const Listing *listing);

// For each instruction, whether it stays where it is and as it is.
const bool *find_pinned(Arena *arena, const Listing *listing, Traits traits);

// For each block, whether every wave of its function runs it.
const bool *find_common_blocks(Arena *arena, const Listing *listing);

// For each block, whether a branch leads back over it.
const bool *find_looping_blocks(Arena *arena, const Listing *listing);

#endif
