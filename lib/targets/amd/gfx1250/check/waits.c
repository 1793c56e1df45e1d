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
  VEC(Pair) all; // of one stretch, by wait
  IntVec open;
  bool is_nested;
} Pairs;

static bool is_workgroup_signal(const Instruction *instruction) {
  return instruction->kind == KIND_SIGNAL && instruction->value == WORKGROUP_BARRIER;
}

static bool holds(const Listing *listing, const Block *block,
                  bool (*is_wanted)(const Instruction *)) {
  for (int32_t index = block->first; index < block->first + block->count; index++) {
    if (is_wanted(&listing->instructions.items[index])) {
      return true;
    }
  }
  return false;
}

// Blocks that pair up as one: a wave that runs any barrier instruction in them runs all, once.
typedef struct Stretch {
  int32_t first;
  int32_t last;
} Stretch;

// By block: the first and the last block that branch to it. A function's entry has all of them.
static Stretch *find_sources(Arena *arena, const Listing *listing) {
  Stretch *sources = NEW_ARRAY(arena, Stretch, listing->blocks.count);
  for (int32_t number = 0; number < listing->blocks.count; number++) {
    bool is_entry = listing->blocks.items[number].is_entry;
    sources[number] = is_entry ? (Stretch){0, INT32_MAX} : (Stretch){INT32_MAX, SPS_NONE};
  }
  for (int32_t number = 0; number < listing->blocks.count; number++) {
    int32_t target = listing->blocks.items[number].target;
    if (target != SPS_NONE) {
      sources[target] =
          (Stretch){MIN(sources[target].first, number), MAX(sources[target].last, number)};
    }
  }
  return sources;
}

static bool has_barrier(const Listing *listing, const Block *block) {
  return holds(listing, block, is_workgroup_signal) || holds(listing, block, is_workgroup_wait);
}

// It goes on while control moves only forward, comes from nowhere else, and skips no barrier.
static Stretch stretch_from(const Listing *listing, const Stretch *sources, int32_t first) {
  const Block *blocks = listing->blocks.items;
  Stretch stretch = {first, first};
  if (!has_barrier(listing, &blocks[first])) {
    return stretch;
  }
  for (int32_t at = first + 1, farthest = first; at < listing->blocks.count; at++) {
    const Block *before = &blocks[at - 1];
    bool leaves = before->target == SPS_NONE ? before->next == SPS_NONE : before->target < at;
    farthest = MAX(farthest, before->target);
    if (leaves || leads_elsewhere(listing, before) || sources[at].first < first ||
        sources[at].last >= at || (farthest > at && has_barrier(listing, &blocks[at]))) {
      break;
    }
    stretch.last = farthest > at ? stretch.last : at;
  }
  return stretch;
}

static Block as_one_block(const Listing *listing, Stretch stretch) {
  const Block *last = &listing->blocks.items[stretch.last];
  Block block = listing->blocks.items[stretch.first];
  block.count = last->first + last->count - block.first;
  return block;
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

static void find_pairs(Arena *arena, const Listing *listing, Stretch stretch, Pairs *pairs) {
  Block whole = as_one_block(listing, stretch);
  const Block *block = &whole;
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
    if (block->function == SPS_NONE || is_unavoidable[number] ||
        !holds(listing, block, is_workgroup_signal)) {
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
  const Stretch *sources = find_sources(proof->arena, original);
  for (int32_t number = 0; number < original->blocks.count;) {
    Stretch stretch = stretch_from(original, sources, number);
    find_pairs(proof->arena, original, stretch, &pairs[0]);
    find_pairs(proof->arena, proof->result, stretch, &pairs[1]);
    if (!match_pairs(proof, number, pairs, wait_of)) {
      return false;
    }
    while (number <= stretch.last) {
      proof->is_nested[number++] = pairs[0].is_nested;
    }
  }
  return !original->token_names.count || swaps_soundly(proof);
}
