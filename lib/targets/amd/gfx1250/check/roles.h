// The paths that waves can really take. Hand-written kernels branch on the wave's index to code of
// its own, and compilers steer with flags, so not every path through the text is one.
#ifndef SPS_GFX1250_CHECK_ROLES_H
#define SPS_GFX1250_CHECK_ROLES_H

#include "targets/amd/gfx1250/listing.h"

// Waves that can take the same paths: those among a range of a graph's nodes.
typedef struct Role {
  uint32_t waves; // a bit for each index
  int32_t first;
  int32_t end;
} Role;

typedef struct Roles {
  FlowGraph graph;

  VEC(Role) all;          // by their first wave
  int32_t waves_left_out; // the first index that the kernel has no code for, or 0
  bool is_narrower;       // than the listing's graph
  // By node of the listing's graph: IS_OPEN_TEST and the origins of its branch's test
  // (constants.h), if some wave can go either way there.
  const uint8_t *open_tests;
} Roles;

enum { IS_OPEN_TEST = 0x80 };

// Lasts as long as the arena.
const Roles *find_roles(Arena *arena, const Listing *listing);

static inline bool is_on_cluster(const Instruction *instruction) {
  return is_barrier(instruction->kind) && instruction->value == CLUSTER_BARRIER;
}

#endif
