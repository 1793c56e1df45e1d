// Walks the original, and asks of each access and barrier that the earlier ones it may conflict
// with are earlier in the result too. A rank is a place in the result, plus one.
#include "targets/amd/gfx1250/check/proof.h"

static const Rule CHANGED_ORDER = {"changed-order",
                                   "keep their order, or tag both with tokens that differ"};
static const Rule SPLIT_GROUP = {"split-group", "this group depends on its place or its size"};
static const Rule STALE_REUSE = {"stale-reuse", "drop the reuse flag"};

typedef struct Earlier {
  Latest lds_reads;
  Latest lds_writes;
  Latest lds_flags; // loads that may be atomic
  Latest lds_volatile;
  Latest accesses;
  Latest barriers;
  uint64_t global_flags;
  uint64_t global_reads;
  uint64_t global_writes;
  uint64_t synchronising; // atomic and coherent accesses
  uint64_t fence;
  uint64_t lifted; // an untagged outer wait, which may guard any LDS access since its signal
  uint64_t all;
} Earlier;

// Atomic loads of one address keep their order, and so do volatile ones of any. The LDS serves a
// wave in order, so there an acquire needs no wait.
static uint64_t bound_of_load(const Earlier *earlier, const Instruction *load) {
  uint64_t bound =
      load->strength == MAY_BE_ATOMIC && (load->flags & READS_GLOBAL) ? earlier->global_flags : 0;
  const Latest *lds = load->strength == PLAIN_ACCESS ? &earlier->lds_flags : &earlier->lds_volatile;
  return MAX(bound, load->flags & READS_LDS ? latest_sharing(lds, load->tokens) : 0);
}

static void add_load(Earlier *earlier, const Instruction *load, uint64_t rank) {
  bool is_flag = load->strength == MAY_BE_ATOMIC;
  if (load->flags & READS_LDS) {
    raise_latest(&earlier->lds_volatile, load->tokens, rank);
    raise_latest(&earlier->lds_flags, load->tokens, is_flag ? rank : 0);
  }
  earlier->global_flags = MAX(earlier->global_flags, load->flags & READS_GLOBAL ? rank : 0);
}

static uint64_t bound_of_access(const Earlier *earlier, const Instruction *access) {
  uint32_t flags = access->flags;
  uint64_t bound = MAX(earlier->synchronising, bound_of_load(earlier, access));
  bound = MAX(bound, latest_sharing(&earlier->barriers, tokens_at_barriers(access)));
  if (flags & TOUCHES_LDS) {
    bound = MAX(bound, MAX(earlier->lifted, latest_sharing(&earlier->lds_writes, access->tokens)));
  }
  if (flags & WRITES_LDS) {
    bound = MAX(bound, latest_sharing(&earlier->lds_reads, access->tokens));
  }
  bound = MAX(bound, flags & (READS_GLOBAL | WRITES_GLOBAL) ? earlier->global_writes : 0);
  bound = MAX(bound, flags & WRITES_GLOBAL ? earlier->global_reads : 0);
  return MAX(bound, flags & (IS_ATOMIC | IS_COHERENT) ? earlier->accesses.any : 0);
}

static void add_access(Earlier *earlier, const Instruction *access, uint64_t rank) {
  uint32_t flags = access->flags;
  raise_latest(&earlier->accesses, tokens_at_barriers(access), rank);
  if (access->strength != PLAIN_ACCESS) {
    add_load(earlier, access, rank);
  }
  if (flags & TOUCHES_LDS) {
    raise_latest(flags & WRITES_LDS ? &earlier->lds_writes : &earlier->lds_reads, access->tokens,
                 rank);
  }
  earlier->global_reads = MAX(earlier->global_reads, flags & READS_GLOBAL ? rank : 0);
  earlier->global_writes = MAX(earlier->global_writes, flags & WRITES_GLOBAL ? rank : 0);
  earlier->synchronising =
      MAX(earlier->synchronising, flags & (IS_ATOMIC | IS_COHERENT) ? rank : 0);
}

// The latest of what must stay before the instruction.
static uint64_t bound_of(const Earlier *earlier, const Instruction *instruction, bool may_rise) {
  if (may_rise) { // waiting earlier orders more
    return 0;
  }
  if (instruction->flags & IS_FENCE) {
    return earlier->all;
  }
  if (is_barrier(instruction->kind)) {
    uint64_t bound = MAX(latest_sharing(&earlier->accesses, instruction->tokens),
                         latest_sharing(&earlier->barriers, instruction->tokens));
    return MAX(bound, earlier->fence);
  }
  return MAX(earlier->fence,
             instruction->flags & TOUCHES_MEMORY ? bound_of_access(earlier, instruction) : 0);
}

static void lift(const Proof *proof, Earlier *earlier, int32_t wait) {
  if (wait != SPS_NONE && !proof->original->instructions.items[wait].tokens) {
    earlier->lifted = MAX(earlier->lifted, (uint64_t)proof->moved_to[wait] + 1);
  }
}

static bool explain_order(const Proof *proof, int32_t moved, int32_t passed) {
  bool was_later = proof->came_from[passed] > proof->came_from[moved];
  fail_at(proof, &CHANGED_ORDER, moved,
          was_later ? "is still before the outer wait of a nested pair"
                    : "has moved above an instruction that it may depend on");
  note_at(proof, proof->result, passed, was_later ? "may guard it" : "came first in the original");
  return false;
}

static bool keeps_block(const Proof *proof, Earlier *earlier, int32_t number) {
  const Block *block = &proof->original->blocks.items[number];
  lift(proof, earlier, proof->entry_wait[0][number]);
  lift(proof, earlier, proof->entry_wait[1][number]);
  for (int32_t index = block->first; index < block->first + block->count; index++) {
    const Instruction *instruction = &proof->original->instructions.items[index];
    int32_t moved = proof->moved_to[index];
    if (moved == SPS_NONE) {
      continue;
    }
    uint64_t rank = (uint64_t)moved + 1;
    uint64_t bound = bound_of(earlier, instruction, proof->may_rise[index]);
    if (bound > rank) {
      return explain_order(proof, moved, (int32_t)bound - 1);
    }
    if ((instruction->flags & IS_GLUED) && proof->moved_to[index - 1] != moved - 1) {
      return fail_at(proof, &SPLIT_GROUP, moved, "no longer follows the same instruction directly");
    }
    if (instruction->flags & TOUCHES_MEMORY) {
      add_access(earlier, instruction, rank);
    } else if (is_barrier(instruction->kind)) {
      raise_latest(&earlier->barriers, instruction->tokens, rank);
      lift(proof, earlier, proof->outer_wait[index]);
    }
    bool is_fence = (instruction->flags & IS_FENCE) && !proof->may_rise[index];
    earlier->fence = is_fence ? rank : earlier->fence;
    earlier->all = MAX(earlier->all, rank);
  }
  return true;
}

bool keeps_order_of_accesses(const Proof *proof) {
  Earlier *earlier = ZERO_ARRAY(proof->arena, Earlier, 1);
  for (int32_t number = 0; number < proof->original->blocks.count; number++) {
    if (!keeps_block(proof, earlier, number)) {
      return false;
    }
  }
  return true;
}

static int32_t next_matrix(const Listing *listing, int32_t index, int32_t step) {
  for (index += step; index >= 0 && index < listing->instructions.count; index += step) {
    if (is_matrix(listing->instructions.items[index].kind)) {
      return index;
    }
  }
  return SPS_NONE;
}

// The sources differ on which neighbour a reuse flag speaks of, so both must stay.
bool keeps_reuse_promises(const Proof *proof) {
  for (int32_t index = 0; index < proof->result->instructions.count; index++) {
    uint32_t promises = proof->result->instructions.items[index].flags & (REUSES_A | REUSES_B);
    int32_t original = proof->came_from[index];
    if (!promises || original == SPS_NONE) {
      continue;
    }
    if (promises & ~proof->original->instructions.items[original].flags) {
      return fail_at(proof, &STALE_REUSE, index, "has a reuse flag that the original lacks");
    }
    for (int32_t step = -1; step <= 1; step += 2) {
      int32_t was = next_matrix(proof->original, original, step);
      if ((was == SPS_NONE ? was : proof->moved_to[was]) !=
          next_matrix(proof->result, index, step)) {
        return fail_at(proof, &STALE_REUSE, index, "keeps its reuse flag beside another neighbour");
      }
    }
  }
  return true;
}
