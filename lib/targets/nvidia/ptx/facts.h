// What is true of a kernel's registers on every path. It tells when code that an unknown branch
// decides can be skipped: its loops must end, its lanes must meet, and it must spare the mbarriers.
#ifndef SPS_TARGETS_NVIDIA_PTX_FACTS_H
#define SPS_TARGETS_NVIDIA_PTX_FACTS_H

#include "targets/nvidia/ptx/flow.h"
#include "targets/nvidia/ptx/launch.h"

// Sums and products of what is not negative are taken not to wrap round.
typedef struct Bounds {
  int64_t least; // INT64_MIN if nothing is known. Only a constant is known to be negative
  int64_t most;
  uint8_t zeros;    // how many of the lowest bits are 0
  int32_t variable; // the shared variable that it points into, or SPS_NONE
} Bounds;

static inline bool is_constant(Bounds bounds) { return bounds.least == bounds.most; }

typedef struct Divergence Divergence;

// Each part is worked out when it is first asked for.
typedef struct Facts {
  Arena *arena;
  const Flow *flow;
  const Launch *launch;
  Bounds *bounds;   // by instruction, of its result
  bool *has_bounds; // likewise
  int32_t depth;
  Divergence *divergence;
} Facts;

// bounds.c
Facts facts_create(Arena *arena, const Flow *flow, const Launch *launch);
Bounds bounds_of(Facts *facts, const Instruction *reader, const Operand *operand);
Bounds bounds_of_result(Facts *facts, const Instruction *instruction);

// residues.c
enum { MAX_RESIDUE_TERMS = 8 };

typedef struct Residue {
  int bits; // of the modulus
  uint64_t constant;
  struct {
    const void *value; // only its identity matters
    uint64_t factor;
  } terms[MAX_RESIDUE_TERMS];
  int count;
  int expansions;
  bool is_lost;
} Residue;

void add_operand_residue(Facts *facts, Residue *residue, const Instruction *reader,
                         const Operand *operand, uint64_t factor);
void add_result_residue(Facts *facts, Residue *residue, const Instruction *writer, uint64_t factor);
bool is_zero_residue(const Residue *residue);

// loops.c: fills in `flow->spins`.
void find_spins(Facts *facts, Flow *flow);

// masks.c
// The lanes that a meeting awaits, in all its tiles; 0 if that is not known.
uint32_t meeting_mask(Facts *facts, int32_t pc);

// The branch or guard that sends to `pc` no lanes but those that the ballot names, or
// those that it does not; else SPS_NONE.
int32_t find_steering_choice(const Flow *flow, const Instruction *ballot, bool is_inverted,
                             int32_t pc);

// divergence.c
// Whether the instruction makes lanes wait for others. One whose member mask is the hardware's own
// list of the lanes that go there does not, if nothing can part them on the way.
bool is_meeting(Facts *facts, int32_t pc);

// Whether a branch or a guard may part lanes, and so keep some from a meeting for good.
bool can_strand_lanes(Facts *facts, int32_t pc);

#endif
