// What one wave's registers are known to hold: constants, and what follows from the wave's index.
#ifndef SPS_GFX1250_CHECK_CONSTANTS_H
#define SPS_GFX1250_CHECK_CONSTANTS_H

#include "targets/amd/gfx1250/listing.h"

// In a VGPR, lane i holds `bits` plus i times `stride`, or nothing is known.
typedef struct Constant {
  uint32_t bits;
  uint32_t known;
  uint16_t reg;
  uint8_t stride;
  bool is_by_wave;
} Constant;

typedef VEC(Constant) Constants; // by register

typedef struct Evaluator Evaluator;
Evaluator *create_evaluator(Arena *arena, const Listing *listing);

// Only a kernel starts with the threads' ids in v0.
Constants constants_at_entry(Arena *arena, int32_t wave, bool is_kernel);

// Runs the block.
void enter_block(Evaluator *evaluator, const Block *block, const Constants *entry);

// Whether a wave can leave that block by such an edge. If so, the evaluator holds what is known
// there.
bool can_leave(Evaluator *evaluator, EdgeKind kind);

// Keeps in `into` what the evaluator agrees with, or all that it holds if `is_first`. Says whether
// that changed anything.
bool join_constants(const Evaluator *evaluator, Constants *into, bool is_first);

// Whether the wave's index has settled any branch so far.
bool has_branched_by_wave(const Evaluator *evaluator);

// A conditional branch tests one register against 0.
int32_t register_tested(const Instruction *branch);
bool branches_on_zero(const Listing *listing, const Instruction *branch);

#endif
