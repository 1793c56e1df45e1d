// The two ways in which barriers are judged. cluster.c chooses between them.
#ifndef SPS_GFX1250_CHECK_BARRIERS_H
#define SPS_GFX1250_CHECK_BARRIERS_H

#include "targets/amd/gfx1250/check/check.h"
#include "targets/amd/gfx1250/check/findings.h"
#include "targets/amd/gfx1250/check/roles.h"

extern const Rule UNPROVED_PAIRING;

// One wave's view of a range of a graph's nodes.
typedef struct Paths {
  const FlowGraph *graph;
  Role role;
  bool pairs_cluster;           // as if this wave were always the elected one
  bool uses_cluster;            // found
  const Instruction *unelected; // found: a signal on id -3 that no branch goes over
  bool is_correlated;           // found: id -3 pairs up only if two branches agree
} Paths;

sps_status check_one_wave(sps_context *context, const Listing *listing, Paths *paths, Doubt *doubt);

// Signals and waits on id -3, across all waves.
sps_status check_in_lockstep(sps_context *context, const Listing *listing, const Roles *roles,
                             Doubt *doubt);

static inline bool is_fatal_trap(const Instruction *instruction) {
  return instruction->special == OP_TRAP && instruction->value == FATAL_TRAP;
}

#endif
