// A branch holds its distance in 16 bits. The original's fit, so one that has not grown fits too;
// for any other, the sizes of the instructions must show it.
#include "targets/amd/gfx1250/check/proof.h"

static const Rule OUT_OF_REACH = {"branch-out-of-range",
                                  "make it a far branch, or shorten the code"};

// In words, from the file's start to a block's.
typedef struct Offset {
  int64_t least;
  int64_t most;
  int64_t growth;  // over the original
  int64_t padding; // the most that alignment may have added, where earlier code has changed size
} Offset;

static int64_t least_words(const Listing *listing, int32_t number) {
  const Block *block = &listing->blocks.items[number];
  int64_t words = 0;
  for (int32_t index = block->first; index < block->first + block->count; index++) {
    words += listing->instructions.items[index].words;
  }
  return words;
}

static const Offset *find_offsets(const Proof *proof) {
  const Listing *result = proof->result;
  Offset *offsets = ZERO_ARRAY(proof->arena, Offset, result->blocks.count + 1);
  bool has_moved = false;
  for (int32_t number = 0; number < result->blocks.count; number++) {
    const Block *block = &result->blocks.items[number];
    int64_t words = least_words(result, number);
    Offset next = offsets[number];
    next.least += words;
    next.most += words;
    next.growth += words - least_words(proof->original, number);
    has_moved |= next.growth != 0;
    for (int32_t index = block->first; index < block->first + block->count; index++) {
      const Instruction *instruction = &result->instructions.items[index];
      int64_t spare = instruction->spare_words == ANY_SIZE ? FARTHEST_BRANCH_BACK + 1
                                                           : instruction->spare_words;
      next.most += spare;
      next.padding += has_moved && instruction->kind == KIND_DIRECTIVE ? spare : 0;
    }
    offsets[number + 1] = next;
  }
  return offsets;
}

static int32_t short_target(const Listing *listing, const Block *block) {
  const Instruction *last = last_of(listing, block);
  if (last->kind == KIND_CALL) {
    return block->callee;
  }
  return last->special == OP_ORDINARY ? block->target : SPS_NONE;
}

sps_status check_reach(const Proof *proof) {
  const Listing *result = proof->result;
  const Offset *offsets = find_offsets(proof);
  for (int32_t number = 0; number < result->blocks.count; number++) {
    const Block *block = &result->blocks.items[number];
    int32_t target = short_target(result, block);
    if (target == SPS_NONE) {
      continue;
    }
    const Offset *from = &offsets[MIN(target, number + 1)];
    const Offset *to = &offsets[MAX(target, number + 1)];
    int64_t reach = target > number ? FARTHEST_BRANCH : FARTHEST_BRANCH_BACK;
    if (to->most - from->most > reach &&
        (to->growth - from->growth) + (to->padding - from->padding) > 0) {
      bool is_sure = to->least - from->least > reach;
      fail_at(proof, &OUT_OF_REACH, block->first + block->count - 1,
              "%s more than %lld words from its target", is_sure ? "is now" : "may now be",
              (long long)reach);
      return is_sure ? SPS_ILLEGAL : SPS_UNDECIDED;
    }
  }
  return SPS_OK;
}
