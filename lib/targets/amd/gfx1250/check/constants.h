// What one wave's registers are known to hold: constants, and what follows from the wave's index.
#ifndef SPS_GFX1250_CHECK_CONSTANTS_H
#define SPS_GFX1250_CHECK_CONSTANTS_H

#include "targets/amd/gfx1250/listing.h"

// What a value may depend on. With none of these, it is the same in all waves.
enum {
  BY_INDEX = 1, // of the wave, or of its threads
  BY_FIRST = 2, // s_barrier_signal_isfirst
  BY_OTHER = 4, // a register at the entry, the LDS, an atomic, a hardware register
  ORIGIN_COUNT = 3
};

typedef struct Evaluator Evaluator;
Evaluator *create_evaluator(Arena *arena, const Listing *listing);

// What is known where a block starts.
typedef struct Constants Constants;

// Only a kernel starts with the threads' ids in v0.
void start_wave(Evaluator *evaluator, int32_t wave, const Function *function);

// slice.c. By node, last first: the instructions that some branch may depend on.
const IntVec *find_slices(Arena *arena, const Listing *listing);

// Runs the node's slice, so that only what a branch may need is right afterwards.
void enter_node(Evaluator *evaluator, int32_t node, const Constants *entry);

// Whether a wave can leave that block by such an edge. If so, the evaluator holds what is known
// there.
bool can_leave(Evaluator *evaluator, EdgeKind kind);

// What the test of that block's branch may depend on.
uint8_t origins_of_test(const Evaluator *evaluator);

// Keeps in `*into` what the evaluator agrees with, or all that it holds if `is_first`. Says whether
// that changed anything. `*into` starts as NULL.
bool join_constants(const Evaluator *evaluator, Constants **into, bool is_first);

// Whether the wave's index has settled any branch so far.
bool has_branched_by_wave(const Evaluator *evaluator);

// A conditional branch tests one register against 0.
int32_t register_tested(const Instruction *branch);
bool branches_on_zero(const Listing *listing, const Instruction *branch);

#endif
