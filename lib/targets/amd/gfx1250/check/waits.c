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

// Whole pairs may swap only in code that no wave has an alternative to.
typedef struct Reach {
  IntVec *links[2]; // by block: successors, and predecessors
  int32_t *seen_by[2];
  bool *has_barrier;
  IntVec stack;
} Reach;

static Reach *prepare_reach(const Proof *proof) {
  const Listing *listing = proof->original;
  Reach *reach = ZERO_ARRAY(proof->arena, Reach, 1);
  reach->has_barrier = ZERO_ARRAY(proof->arena, bool, listing->blocks.count);
  for (int32_t way = 0; way < 2; way++) {
    reach->links[way] = ZERO_ARRAY(proof->arena, IntVec, listing->blocks.count);
    reach->seen_by[way] = NONE_ARRAY(proof->arena, int32_t, listing->blocks.count);
  }
  for (int32_t number = 0; number < listing->blocks.count; number++) {
    const Block *block = &listing->blocks.items[number];
    const int32_t successors[] = {block->next, block->target};
    for (int32_t side = 0; side < 2; side++) {
      if (successors[side] != SPS_NONE) {
        VEC_PUSH(proof->arena, &reach->links[0][number], successors[side]);
        VEC_PUSH(proof->arena, &reach->links[1][successors[side]], number);
      }
    }
    for (int32_t index = block->first; index < block->first + block->count; index++) {
      reach->has_barrier[number] |= is_workgroup_signal(&listing->instructions.items[index]);
    }
  }
  return reach;
}

static void spread(const Proof *proof, Reach *reach, int32_t way, int32_t start) {
  VEC_PUSH(proof->arena, &reach->stack, start);
  reach->seen_by[way][start] = start;
  while (reach->stack.count) {
    const IntVec *links = &reach->links[way][VEC_POP(&reach->stack)];
    for (int32_t at = 0; at < links->count; at++) {
      if (reach->seen_by[way][links->items[at]] != start) {
        reach->seen_by[way][links->items[at]] = start;
        VEC_PUSH(proof->arena, &reach->stack, links->items[at]);
      }
    }
  }
}

// A block with a signal that neither leads to block `number` nor follows it, or SPS_NONE.
static int32_t find_alternative(const Proof *proof, Reach *reach, int32_t number) {
  const Listing *listing = proof->original;
  spread(proof, reach, 0, number);
  spread(proof, reach, 1, number);
  for (int32_t other = 0; other < listing->blocks.count; other++) {
    if (reach->has_barrier[other] && reach->seen_by[0][other] != number &&
        reach->seen_by[1][other] != number &&
        listing->blocks.items[other].function == listing->blocks.items[number].function) {
      return other;
    }
  }
  return SPS_NONE;
}

static bool swaps_soundly(const Proof *proof, int32_t number, Reach **reach) {
  const Block *block = &proof->result->blocks.items[number];
  int32_t last = SPS_NONE;
  for (int32_t index = block->first; index < block->first + block->count; index++) {
    if (!is_workgroup_signal(&proof->result->instructions.items[index])) {
      continue;
    }
    if (proof->came_from[index] < last) {
      *reach = *reach ? *reach : prepare_reach(proof);
      int32_t other = find_alternative(proof, *reach, number);
      if (other != SPS_NONE) {
        fail_at(proof, &UNSOUND_SWAP, index, "has changed places with another signal");
        note_at(proof, proof->result, proof->result->blocks.items[other].first,
                "starts a block with a signal that other waves may run instead");
      }
      return other == SPS_NONE;
    }
    last = proof->came_from[index];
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
  Reach *reach = NULL;
  for (int32_t number = 0; number < original->blocks.count; number++) {
    find_pairs(proof->arena, original, number, &pairs[0]);
    find_pairs(proof->arena, proof->result, number, &pairs[1]);
    proof->is_nested[number] = pairs[0].is_nested;
    if (!match_pairs(proof, number, pairs, wait_of) ||
        (original->token_names.count && !swaps_soundly(proof, number, &reach))) {
      return false;
    }
  }
  return true;
}
