// Matches the waits on the workgroup barrier by the signals that they close.
#include "targets/amd/gfx1250/check/proof.h"

static const Rule CHANGED_PAIR = {"changed-pair", "move a signal and its wait together"};
static const Rule UNSOUND_SWAP = {"unsound-swap",
                                  "waves on different branches meet by position: keep the order"};

enum { EARLIER_BLOCK = -2, DEEPEST_SEARCH = 64 };

typedef struct Pair {
  int32_t signal; // or EARLIER_BLOCK, or SPS_NONE
  int32_t wait;
  bool is_outer; // another signal came between
} Pair;

typedef struct Pairs {
  VEC(Pair) all; // of one block, by wait
  IntVec open;
  bool is_nested;
} Pairs;

static bool is_workgroup_signal(const Instruction *instruction) {
  return instruction->kind == KIND_SIGNAL && instruction->value == WORKGROUP_BARRIER;
}

static bool has_signal(const Listing *listing, const Block *block) {
  for (int32_t index = block->first; index < block->first + block->count; index++) {
    if (is_workgroup_signal(&listing->instructions.items[index])) {
      return true;
    }
  }
  return false;
}

static bool starts_open(const Listing *listing, const Block *block) {
  int32_t open = 0;
  for (int32_t index = block->first; index < block->first + block->count && open >= 0; index++) {
    const Instruction *instruction = &listing->instructions.items[index];
    open += is_workgroup_signal(instruction) - is_workgroup_wait(instruction);
  }
  return open < 0;
}

// A tagged wait closes the oldest signal that shares a token, else the oldest. An untagged one
// closes the youngest: then every access that followed it still follows that signal's wait.
static int32_t close_signal(const Listing *listing, IntVec *open, uint64_t tokens) {
  if (!open->count) {
    return SPS_NONE;
  }
  int32_t chosen = tokens ? 0 : open->count - 1;
  for (int32_t at = MIN(open->count, DEEPEST_SEARCH) - 1; tokens && at >= 0; at--) {
    int32_t signal = open->items[at];
    chosen = signal >= 0 && (listing->instructions.items[signal].tokens & tokens) ? at : chosen;
  }
  int32_t signal = open->items[chosen];
  open->count--;
  memmove(open->items + chosen, open->items + chosen + 1,
          (size_t)(open->count - chosen) * sizeof(int32_t));
  return signal;
}

static void find_pairs(Arena *arena, const Listing *listing, int32_t number, Pairs *pairs) {
  const Block *block = &listing->blocks.items[number];
  pairs->all.count = pairs->open.count = 0;
  pairs->is_nested = false;
  if (starts_open(listing, block)) {
    VEC_PUSH(arena, &pairs->open, EARLIER_BLOCK);
  }
  int32_t last_signal = EARLIER_BLOCK;
  for (int32_t index = block->first; index < block->first + block->count; index++) {
    const Instruction *instruction = &listing->instructions.items[index];
    if (is_workgroup_signal(instruction)) {
      pairs->is_nested |= pairs->open.count > 0;
      VEC_PUSH(arena, &pairs->open, last_signal = index);
    } else if (is_workgroup_wait(instruction)) {
      int32_t signal = close_signal(listing, &pairs->open, instruction->tokens);
      VEC_PUSH(arena, &pairs->all, (Pair){signal, index, signal != last_signal});
    }
  }
}

// Whole pairs may swap only in code that no wave has an alternative to. A wave that skips a block
// can make up for its signals only in another block that can be skipped.
static const int32_t *find_alternatives(const Proof *proof) {
  const Listing *listing = proof->original;
  const bool *is_unavoidable = find_unavoidable(proof->arena, listing);
  int32_t *alternatives = NONE_ARRAY(proof->arena, int32_t, listing->blocks.count);
  int32_t *first = NONE_ARRAY(proof->arena, int32_t, listing->functions.count);
  for (int32_t number = 0; number < listing->blocks.count; number++) {
    const Block *block = &listing->blocks.items[number];
    if (block->function == SPS_NONE || is_unavoidable[number] || !has_signal(listing, block)) {
      continue;
    }
    alternatives[number] = first[block->function];
    if (alternatives[number] == SPS_NONE) {
      first[block->function] = number;
    } else {
      alternatives[alternatives[number]] = number;
    }
  }
  return alternatives;
}

// The first signal of the block that came before an earlier one in the original, or SPS_NONE.
static int32_t find_swap(const Proof *proof, const Block *block) {
  int32_t last = SPS_NONE;
  for (int32_t index = block->first; index < block->first + block->count; index++) {
    if (is_workgroup_signal(&proof->result->instructions.items[index])) {
      if (proof->came_from[index] < last) {
        return index;
      }
      last = proof->came_from[index];
    }
  }
  return SPS_NONE;
}

static bool swaps_soundly(const Proof *proof) {
  const Block *blocks = proof->result->blocks.items;
  const int32_t *alternatives = find_alternatives(proof);
  for (int32_t number = 0; number < proof->result->blocks.count; number++) {
    int32_t swap = alternatives[number] == SPS_NONE ? SPS_NONE : find_swap(proof, &blocks[number]);
    if (swap != SPS_NONE) {
      fail_at(proof, &UNSOUND_SWAP, swap, "has changed places with another signal");
      note_at(proof, proof->result, blocks[alternatives[number]].first,
              "starts a block with a signal that other waves may run instead");
      return false;
    }
  }
  return true;
}

// `wait_of` is by signal of the original.
static bool match_pairs(Proof *proof, int32_t number, const Pairs pairs[2], int32_t *wait_of) {
  const Pair *was = pairs[0].all.items;
  for (int32_t at = 0; at < pairs[0].all.count; at++) {
    if (was[at].signal >= 0) {
      wait_of[was[at].signal] = was[at].wait;
    }
    if (was[at].is_outer && was[at].signal != SPS_NONE) {
      *(was[at].signal >= 0 ? &proof->outer_wait[was[at].signal] : &proof->entry_wait[number]) =
          was[at].wait;
    }
  }
  int32_t loose = 0; // waits with no signal in the block are matched in their order
  for (int32_t at = 0; at < pairs[1].all.count; at++) {
    const Pair *now = &pairs[1].all.items[at];
    while (loose < pairs[0].all.count &&
           (was[loose].signal >= 0 || proof->moved_to[was[loose].wait] != SPS_NONE)) {
      loose++;
    }
    int32_t wait = loose < pairs[0].all.count ? was[loose].wait : SPS_NONE;
    wait = now->signal >= 0 ? wait_of[proof->came_from[now->signal]] : wait;
    if (wait == SPS_NONE || proof->original->instructions.items[wait].signature !=
                                proof->result->instructions.items[now->wait].signature) {
      return fail_at(proof, &CHANGED_PAIR, now->wait,
                     "does not close the same signal as in the original");
    }
    link_instructions(proof, wait, now->wait);
  }
  for (int32_t at = 0; at < pairs[0].all.count; at++) {
    if (proof->moved_to[was[at].wait] == SPS_NONE) {
      fail_at(proof, &CHANGED_PAIR, proof->result->blocks.items[number].first,
              "starts a block that has lost a barrier wait");
      note_at(proof, proof->original, was[at].wait, "is that wait");
      return false;
    }
  }
  return true;
}

bool match_waits(Proof *proof) {
  const Listing *original = proof->original;
  int32_t *wait_of = NONE_ARRAY(proof->arena, int32_t, original->instructions.count);
  proof->outer_wait = NONE_ARRAY(proof->arena, int32_t, original->instructions.count);
  proof->entry_wait = NONE_ARRAY(proof->arena, int32_t, original->blocks.count);
  proof->is_nested = NEW_ARRAY(proof->arena, bool, original->blocks.count);
  Pairs pairs[2] = {0};
  for (int32_t number = 0; number < original->blocks.count; number++) {
    find_pairs(proof->arena, original, number, &pairs[0]);
    find_pairs(proof->arena, proof->result, number, &pairs[1]);
    proof->is_nested[number] = pairs[0].is_nested;
    if (!match_pairs(proof, number, pairs, wait_of)) {
      return false;
    }
  }
  return !original->token_names.count || swaps_soundly(proof);
}
