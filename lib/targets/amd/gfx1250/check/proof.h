// The proof that one listing computes what another does. It holds if:
//
//   match.c       both have the same blocks and fences; between two fences they have the same
//                 instructions, each fed by the same instructions, and leave the same registers;
//   waits.c       each wait on the workgroup or cluster barrier closes the same signal;
//   named.c       a wait on a named barrier moves only to undo a plain nest;
//   order.c       accesses and barriers that may conflict keep their order;
//   completion.c  what the original had finished before an instruction that may depend on that, the
//                 result has finished too, on every path;
//   reach.c       each branch still reaches its target;
//
// and the result has no missing wait or hazard of its own (inherited.c). Each part reports the
// first fault that it finds, and returns false.
#ifndef SPS_GFX1250_CHECK_PROOF_H
#define SPS_GFX1250_CHECK_PROOF_H

#include "targets/amd/gfx1250/check/check.h"
#include "targets/amd/gfx1250/check/findings.h"

typedef struct Proof {
  sps_context *context;
  Arena *arena;
  const Listing *original;
  const Listing *result;
  Comparison *comparison;
  int32_t *moved_to;      // by instruction of the original; SPS_NONE for bookkeeping
  int32_t *came_from;     // by instruction of the result
  int32_t *outer_wait;    // by signal: its wait, if another signal came first
  int32_t *entry_wait[2]; // by block, on ids -1 and -3: the same for a signal before its stretch
  bool *may_rise;         // by wait: pairs nest in its stretch
} Proof;

void link_named_nests(Proof *proof); // comes first
bool match_instructions(Proof *proof);
bool match_waits(Proof *proof);
bool keeps_order_of_accesses(const Proof *proof);
bool keeps_reuse_promises(const Proof *proof);
bool keeps_completion(const Proof *proof);
sps_status check_reach(const Proof *proof);

typedef struct Surveyed {
  Survey *survey;
  Findings findings;      // on all paths through the text, where none may be added
  Findings on_real_paths; // where no error may be left
} Surveyed;

sps_status check_findings(const Proof *proof, const Surveyed *result);

// By block: whether every path from its function's entry to an exit runs it.
const bool *find_unavoidable(Arena *arena, const Listing *listing);

// These waits are matched through their signals, since a repair lifts them over fences.
static inline bool is_paired_wait(const Instruction *instruction) {
  return instruction->kind == KIND_BARRIER_WAIT &&
         (instruction->value == WORKGROUP_BARRIER || instruction->value == CLUSTER_BARRIER);
}

static inline void link_instructions(Proof *proof, int32_t original, int32_t result) {
  proof->moved_to[original] = result;
  proof->came_from[result] = original;
}

// An error at an instruction of the result, "`name` FAULT". Returns false.
bool fail_at(const Proof *proof, const Rule *rule, int32_t result, const char *format, ...)
    PRINTF_LIKE(4);
void note_at(const Proof *proof, const Listing *listing, int32_t index, const char *remark);

// The highest rank among some earlier instructions, in all and by token. 0 is none.
typedef struct Latest {
  uint64_t any;
  uint64_t untagged;
  uint64_t by_token[64];
} Latest;

static inline void raise_latest(Latest *latest, uint64_t tokens, uint64_t rank) {
  latest->any = MAX(latest->any, rank);
  latest->untagged = tokens ? latest->untagged : MAX(latest->untagged, rank);
  FOR_EACH_BIT(token, tokens) { latest->by_token[token] = MAX(latest->by_token[token], rank); }
}

// Leaves out those whose tokens show that they touch other buffers.
static inline uint64_t latest_sharing(const Latest *latest, uint64_t tokens) {
  uint64_t rank = tokens ? latest->untagged : latest->any;
  FOR_EACH_BIT(token, tokens) { rank = MAX(rank, latest->by_token[token]); }
  return rank;
}

static inline uint64_t tokens_of(const Instruction *instruction) {
  return is_memory(instruction->kind) || is_barrier(instruction->kind) ? instruction->tokens : 0;
}

#endif
