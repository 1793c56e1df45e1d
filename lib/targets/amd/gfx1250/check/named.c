// Instructions on named barriers are fences, but for the outer wait of two nested pairs. Other
// waves may signal such a barrier only after some other exchange with this one, and then an earlier
// wait would hang. So the nest must lie in one block, and hold nothing else that synchronises.
#include "support/bisect.h"
#include "targets/amd/gfx1250/check/proof.h"

enum { NEST = 4 };

static IntVec list_named(Arena *arena, const Listing *listing) {
  IntVec named = {0};
  for (int32_t index = 0; index < listing->instructions.count; index++) {
    const Instruction *instruction = &listing->instructions.items[index];
    if (is_barrier(instruction->kind) && instruction->value > 0) {
      VEC_PUSH(arena, &named, index);
    }
  }
  return named;
}

// `shape` has an S for a signal and a W for a wait.
static bool has_shape(const Listing *listing, const int32_t *sites, int32_t id, const char *shape) {
  for (int32_t at = 0; at < NEST; at++) {
    const Instruction *site = &listing->instructions.items[sites[at]];
    if (site->value != id || site->kind != (shape[at] == 'S' ? KIND_SIGNAL : KIND_BARRIER_WAIT)) {
      return false;
    }
  }
  return true;
}

static bool stands_alone(const Listing *listing, const int32_t *sites) {
  int32_t number =
      FIRST_AT_LEAST(Block, first, listing->blocks.items, listing->blocks.count, sites[0] + 1) - 1;
  const Block *block = &listing->blocks.items[number];
  int32_t exchanges = 0;
  for (int32_t index = sites[0]; index <= sites[NEST - 1]; index++) {
    exchanges += may_synchronise(&listing->instructions.items[index]);
  }
  return exchanges == NEST && sites[NEST - 1] < block->first + block->count;
}

void link_named_nests(Proof *proof) {
  IntVec was = list_named(proof->arena, proof->original);
  IntVec now = was.count ? list_named(proof->arena, proof->result) : was;
  for (int32_t at = 0; at + NEST <= MIN(was.count, now.count); at++) {
    const int32_t *nest = was.items + at;
    int32_t id = proof->original->instructions.items[nest[0]].value;
    if (has_shape(proof->original, nest, id, "SSWW") &&
        has_shape(proof->result, now.items + at, id, "SWSW") &&
        stands_alone(proof->original, nest)) {
      link_instructions(proof, nest[NEST - 1], now.items[at + 1]);
      proof->outer_wait[nest[0]] = nest[NEST - 1];
      proof->may_rise[nest[NEST - 1]] = true;
    }
  }
}
