// One block's run over a scoreboard. faults.c stamps what an instruction starts, and uses.c tests
// what it touches.
#ifndef SPS_GFX1250_CHECK_WALK_H
#define SPS_GFX1250_CHECK_WALK_H

#include "targets/amd/gfx1250/check/scoreboard.h"

enum {
  RESULT_TRACKS = 1 << LANE_LOAD | 1 << LANE_DS | 1 << LANE_SCALAR,
  DATA_TRACKS = (1 << DATA_LANES) - 1,
  ADDRESS_TRACKS = 1 << LANE_VMEM_ADDRESS | 1 << LANE_SMEM_ADDRESS,
  SOURCE_TRACKS = 1 << LANE_DS_SOURCE | 1 << LANE_FLAT_SOURCE | 1 << LANE_BUFFER_SOURCE,
  VALU_RESULT_TRACKS = 15 << LANE_PLAIN,
  VALU_SOURCE_TRACKS = 15 << TRACK_VALU_SOURCE,
  MATRIX_TRACKS = 15 << TRACK_FACTOR,
  TO_OLDER = TRACK_OLDER_FACTOR - TRACK_FACTOR,
  VMEM_DATA_LANES = DATA_TRACKS & ~(1 << LANE_DS | 1 << LANE_SCALAR | 1 << LANE_TENSOR)
};

typedef struct Walk {
  Arena *arena;
  const Listing *listing;
  Scoreboard *board;
  Findings findings;
  const Instruction *instruction;
  int32_t index;
  int32_t anchor;
  bool is_reading; // the operand in hand
  bool uses_scratch_base;
} Walk;

static inline uint32_t addresses_obeyed(const Instruction *instruction) {
  if (instruction->flags & IN_MULTI_GROUP_MODE) {
    return is_vmem(instruction->kind) ? 0 : ADDRESS_TRACKS;
  }
  return instruction->kind == KIND_SMEM || instruction->kind == KIND_FLAT ? ADDRESS_TRACKS : 0;
}

static inline bool is_accumulator(const Instruction *matrix, const Operand *operand) {
  return operand->position == (matrix->flags & IS_SPARSE ? 0 : 3);
}

void note_finding(Walk *walk, Finding finding);
void note_fault(Walk *walk, Fault fault, Certainty certainty, int32_t cause); // about no register

// Each adds a finding for every stamp that is still pending.
void test_register(Walk *walk, int32_t reg, uint32_t tracks, bool is_guess);
void test_operands(Walk *walk);
void test_everything(Walk *walk);

#endif
