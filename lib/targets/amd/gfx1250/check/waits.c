// Matches the waits on the workgroup and cluster barriers by the signals that they close.
#include "targets/amd/gfx1250/check/proof.h"
#include "targets/amd/gfx1250/worklist.h"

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

static bool is_on(const Instruction *instruction, Kind kind, int32_t id) {
  return instruction->kind == kind && instruction->value == id;
}

static int32_t count_in(const Listing *listing, const Block *block, Kind kind, int32_t id) {
  int32_t count = 0;
  for (int32_t index = block->first; index < block->first + block->count; index++) {
    count += is_on(&listing->instructions.items[index], kind, id);
  }
  return count;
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

static bool has_barrier(const Listing *listing, const Block *block, int32_t id) {
  return count_in(listing, block, KIND_SIGNAL, id) ||
         count_in(listing, block, KIND_BARRIER_WAIT, id);
}

// It goes on while control moves only forward, comes from nowhere else, and skips no barrier.
static Stretch stretch_from(const Listing *listing, const Stretch *sources, int32_t first,
                            int32_t id) {
  const Block *blocks = listing->blocks.items;
  Stretch stretch = {first, first};
  if (!has_barrier(listing, &blocks[first], id)) {
    return stretch;
  }
  for (int32_t at = first + 1, farthest = first; at < listing->blocks.count; at++) {
    const Block *before = &blocks[at - 1];
    bool leaves = before->target == SPS_NONE ? before->next == SPS_NONE : before->target < at;
    farthest = MAX(farthest, before->target);
    if (leaves || leads_elsewhere(listing, before) || sources[at].first < first ||
        sources[at].last >= at || (farthest > at && has_barrier(listing, &blocks[at], id))) {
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

static bool starts_open(const Listing *listing, const Block *block, int32_t id) {
  int32_t open = 0;
  for (int32_t index = block->first; index < block->first + block->count && open >= 0; index++) {
    const Instruction *instruction = &listing->instructions.items[index];
    open += is_on(instruction, KIND_SIGNAL, id) - is_on(instruction, KIND_BARRIER_WAIT, id);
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

static void find_pairs(Arena *arena, const Listing *listing, Stretch stretch, int32_t id,
                       Pairs *pairs) {
  Block whole = as_one_block(listing, stretch);
  const Block *block = &whole;
  pairs->all.count = pairs->open.count = 0;
  pairs->is_nested = false;
  if (starts_open(listing, block, id)) {
    VEC_PUSH(arena, &pairs->open, EARLIER_BLOCK);
  }
  int32_t last_signal = EARLIER_BLOCK;
  for (int32_t index = block->first; index < block->first + block->count; index++) {
    const Instruction *instruction = &listing->instructions.items[index];
    if (is_on(instruction, KIND_SIGNAL, id)) {
      pairs->is_nested |= pairs->open.count > 0;
      VEC_PUSH(arena, &pairs->open, last_signal = index);
    } else if (is_on(instruction, KIND_BARRIER_WAIT, id)) {
      int32_t signal = close_signal(listing, &pairs->open, instruction->tokens);
      VEC_PUSH(arena, &pairs->all, (Pair){signal, index, signal != last_signal});
    }
  }
}

// Whole pairs may swap only in code that no wave has an alternative to. A wave that skips a block
// can make up for its signals only in another block that can be skipped, which a routine's can.
static const int32_t *find_alternatives(const Proof *proof) {
  const Listing *listing = proof->original;
  const bool *is_unavoidable = find_unavoidable(proof->arena, listing);
  int32_t *alternatives = NONE_ARRAY(proof->arena, int32_t, listing->blocks.count);
  int32_t *first = NONE_ARRAY(proof->arena, int32_t, listing->functions.count);
  for (int32_t number = 0; number < listing->blocks.count; number++) {
    const Block *block = &listing->blocks.items[number];
    if (block->function == SPS_NONE || !count_in(listing, block, KIND_SIGNAL, WORKGROUP_BARRIER) ||
        (is_unavoidable[number] &&
         !(listing->graph.has_calls && listing->functions.items[block->function].returns))) {
      continue;
    }
    int32_t *other = &first[listing->graph.has_calls ? 0 : block->function];
    alternatives[number] = *other;
    if (*other == SPS_NONE) {
      *other = number;
    } else {
      alternatives[*other] = number;
    }
  }
  return alternatives;
}

// The first signal of the block that came before an earlier one in the original, or SPS_NONE.
static int32_t find_swap(const Proof *proof, const Block *block) {
  int32_t last = SPS_NONE;
  for (int32_t index = block->first; index < block->first + block->count; index++) {
    if (is_on(&proof->result->instructions.items[index], KIND_SIGNAL, WORKGROUP_BARRIER)) {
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

typedef struct Pairing {
  Proof *proof;
  const Stretch *sources;
  int32_t id;
  int32_t *wait_of;           // by signal of the original
  const bool *follows_signal; // by block
  Pairs was;
  Pairs now;
} Pairing;

static void note_original_pairs(const Pairing *pairing, int32_t number) {
  Proof *proof = pairing->proof;
  int32_t *entry_wait = &proof->entry_wait[pairing->id == CLUSTER_BARRIER][number];
  for (int32_t at = 0; at < pairing->was.all.count; at++) {
    Pair pair = pairing->was.all.items[at];
    proof->may_rise[pair.wait] = pairing->was.is_nested;
    if (pair.signal >= 0) {
      pairing->wait_of[pair.signal] = pair.wait;
    }
    if (pair.is_outer && pair.signal != SPS_NONE) {
      *(pair.signal >= 0 ? &proof->outer_wait[pair.signal] : entry_wait) = pair.wait;
    }
  }
}

// The two have as many waits. Those with no signal in the stretch are matched in their order.
static bool link_waits(const Pairing *pairing) {
  Proof *proof = pairing->proof;
  const Pair *was = pairing->was.all.items;
  int32_t count = pairing->was.all.count;
  for (int32_t at = 0, loose = 0; at < count; at++) {
    const Pair *now = &pairing->now.all.items[at];
    while (loose < count &&
           (was[loose].signal >= 0 || proof->moved_to[was[loose].wait] != SPS_NONE)) {
      loose++;
    }
    int32_t wait = loose < count ? was[loose].wait : SPS_NONE;
    wait = now->signal >= 0 ? pairing->wait_of[proof->came_from[now->signal]] : wait;
    if (wait == SPS_NONE || proof->original->instructions.items[wait].signature !=
                                proof->result->instructions.items[now->wait].signature) {
      return fail_at(proof, &CHANGED_PAIR, now->wait,
                     "does not close the same signal as in the original");
    }
    link_instructions(proof, wait, now->wait);
  }
  return true;
}

static int32_t waits_gained(const Pairing *pairing, Stretch stretch) {
  const Proof *proof = pairing->proof;
  Block was = as_one_block(proof->original, stretch);
  Block now = as_one_block(proof->result, stretch);
  return count_in(proof->result, &now, KIND_BARRIER_WAIT, pairing->id) -
         count_in(proof->original, &was, KIND_BARRIER_WAIT, pairing->id);
}

static Stretch stretch_at(const Pairing *pairing, int32_t number) {
  return stretch_from(pairing->proof->original, pairing->sources, number, pairing->id);
}

// A stretch that has gained a wait is paired with the later ones, up to that which has lost it.
static bool take_stretches(const Pairing *pairing, int32_t number, Stretch *span) {
  const Proof *proof = pairing->proof;
  Stretch last = *span = stretch_at(pairing, number);
  int32_t gained = waits_gained(pairing, last);
  while (gained > 0 && last.last + 1 < proof->original->blocks.count &&
         !proof->original->blocks.items[last.last + 1].is_entry) {
    last = stretch_at(pairing, last.last + 1);
    gained += waits_gained(pairing, last);
  }
  span->last = last.last;
  return gained == 0 || fail_at(proof, &CHANGED_PAIR,
                                proof->result->blocks.items[gained > 0 ? number : last.first].first,
                                "starts code that has %s a wait on id %d",
                                gained > 0 ? "gained" : "lost", pairing->id);
}

static bool is_open_after(bool is_open, const Instruction *instruction, int32_t id) {
  return is_barrier(instruction->kind) && instruction->value == id
             ? instruction->kind == KIND_SIGNAL
             : is_open;
}

// By block: whether on some path to it a signal is the last instruction on the id.
static const bool *find_after_signals(Arena *arena, const Listing *listing, int32_t id) {
  const FlowGraph *graph = &listing->graph;
  bool *follows = ZERO_ARRAY(arena, bool, listing->blocks.count);
  bool *starts_after = ZERO_ARRAY(arena, bool, graph->nodes.count);
  Worklist work = start_work(arena, graph, EVERYWHERE);
  for (int32_t node = 0; (node = next_node(&work)) != SPS_NONE;) {
    const Block *block = block_of(listing, node);
    bool is_open = starts_after[node];
    follows[graph->nodes.items[node].block] |= is_open;
    for (int32_t index = block->first; index < block->first + block->count; index++) {
      is_open = is_open_after(is_open, &listing->instructions.items[index], id);
    }
    EACH_EDGE_OUT(edge, graph, node) {
      if ((is_open || edge->kind == BY_UNKNOWN_CODE) && !starts_after[edge->to]) {
        starts_after[edge->to] = true;
        revisit(&work, edge);
      }
    }
  }
  return follows;
}

// A wait may leave its stretch only if it follows another on every path. Then it closed nothing,
// and what it held back is still behind that other.
static bool keeps_needed_waits(const Pairing *pairing, Stretch stretch) {
  const Proof *proof = pairing->proof;
  Block was = as_one_block(proof->original, stretch);
  Block now = as_one_block(proof->result, stretch);
  bool is_open = pairing->follows_signal[stretch.first];
  for (int32_t index = was.first; index < was.first + was.count; index++) {
    const Instruction *instruction = &proof->original->instructions.items[index];
    bool waits = is_on(instruction, KIND_BARRIER_WAIT, pairing->id);
    int32_t moved = proof->moved_to[index];
    if (waits && (moved >= now.first + now.count || (moved < now.first && is_open))) {
      fail_at(proof, &CHANGED_PAIR, moved, "has left the code that it guards");
      note_at(proof, proof->original, index, "is its original");
      return false;
    }
    is_open = is_open_after(is_open, instruction, pairing->id);
  }
  return true;
}

static bool match_span(Pairing *pairing, Stretch span) {
  Proof *proof = pairing->proof;
  find_pairs(proof->arena, proof->original, span, pairing->id, &pairing->was);
  find_pairs(proof->arena, proof->result, span, pairing->id, &pairing->now);
  note_original_pairs(pairing, span.first);
  bool holds = link_waits(pairing);
  for (int32_t number = span.first; holds && pairing->was.all.count && number <= span.last;) {
    Stretch stretch = stretch_at(pairing, number);
    holds = keeps_needed_waits(pairing, stretch);
    number = stretch.last + 1;
  }
  return holds;
}

static bool has_wait(const Listing *listing, int32_t id) {
  return count_in(listing, &(Block){.count = listing->instructions.count}, KIND_BARRIER_WAIT, id);
}

static bool match_on_id(Pairing *pairing, int32_t id) {
  const Proof *proof = pairing->proof;
  pairing->id = id;
  if (!has_wait(proof->original, id) && !has_wait(proof->result, id)) {
    return true;
  }
  pairing->follows_signal = find_after_signals(proof->arena, proof->original, id);
  for (Stretch span = {0, -1}; span.last + 1 < proof->original->blocks.count;) {
    if (!take_stretches(pairing, span.last + 1, &span) || !match_span(pairing, span)) {
      return false;
    }
  }
  return true;
}

bool match_waits(Proof *proof) {
  const Listing *original = proof->original;
  int32_t count = original->instructions.count;
  proof->entry_wait[0] = NONE_ARRAY(proof->arena, int32_t, original->blocks.count);
  proof->entry_wait[1] = NONE_ARRAY(proof->arena, int32_t, original->blocks.count);
  Pairing pairing = {proof, find_sources(proof->arena, original),
                     .wait_of = NONE_ARRAY(proof->arena, int32_t, count)};
  return match_on_id(&pairing, WORKGROUP_BARRIER) && match_on_id(&pairing, CLUSTER_BARRIER) &&
         (!original->token_names.count || swaps_soundly(proof));
}
