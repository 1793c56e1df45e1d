// Gives a line each to instructions that share one, so that a repair can part them.
#ifndef SPS_GFX1250_UNFOLD_H
#define SPS_GFX1250_UNFOLD_H

#include "targets/amd/gfx1250/listing.h"

// It comes from a macro, or follows a label on its line.
static inline bool is_folded(const Instruction *instruction) {
  return instruction->text.length == 0 || (instruction->flags & IS_EXPANDED);
}

bool can_unfold(const Listing *listing, const Instruction *instruction);

// Changes the text of `instruction` and of those on its line. A macro's call becomes a comment.
void unfold(Arena *arena, const Listing *listing, Instruction *instruction);

#endif
