// Rules about an instruction's neighbours: clauses, reuse flags and fixed padding.
#include "targets/amd/gfx1250/check/findings.h"

typedef struct Stretch {
  const Listing *listing;
  const Instruction *first;
  const Instruction *end;
} Stretch;

static Kind clause_kind(Kind kind) { return is_vmem(kind) ? KIND_GLOBAL : kind; }

static bool clause_holds(const Stretch *block, const Instruction *clause) {
  int32_t left = (clause->value & (MAX_CLAUSE - 1)) + 1;
  if (clause + 1 == block->end || !is_memory(clause[1].kind)) {
    return false;
  }
  for (const Instruction *at = clause + 1; at < block->end && left > 0; at++) {
    bool is_filler = at->kind == KIND_BANKS || at->kind == KIND_DIRECTIVE || at->special == OP_NOP;
    if (!is_filler && clause_kind(at->kind) != clause_kind(clause[1].kind)) {
      return false;
    }
    left -= at->kind != KIND_DIRECTIVE;
  }
  return left == 0;
}

// NULL past the block's edge.
static const Instruction *neighbour(const Stretch *block, const Instruction *at, int32_t step,
                                    bool (*counts)(Kind)) {
  for (ptrdiff_t index = at - block->first + step; index >= 0 && index < block->end - block->first;
       index += step) {
    if (counts(block->first[index].kind)) {
      return &block->first[index];
    }
  }
  return NULL;
}

static bool may_share(const Stretch *block, const Instruction *matrix, int32_t step,
                      int32_t factor) {
  const Instruction *other = neighbour(block, matrix, step, is_matrix);
  return !other || other->operand_count <= factor || matrix->operand_count <= factor ||
         operands_of(block->listing, other)[factor].first ==
             operands_of(block->listing, matrix)[factor].first;
}

static bool reuse_holds(const Stretch *block, const Instruction *matrix) {
  for (int32_t factor = 1; factor <= 2; factor++) {
    if ((matrix->flags & (factor == 1 ? REUSES_A : REUSES_B)) &&
        !may_share(block, matrix, -1, factor) && !may_share(block, matrix, 1, factor)) {
      return false;
    }
  }
  return true;
}

// Whether the waits on that side clear those bits of s_wait_alu.
static bool is_padded(const Stretch *block, const Instruction *at, int32_t step, int32_t bits) {
  for (ptrdiff_t index = at - block->first + step;
       index >= 0 && index < block->end - block->first &&
       block->first[index].kind >= KIND_DIRECTIVE;
       index += step) {
    const Instruction *wait = &block->first[index];
    if (wait->kind == KIND_WAIT && wait->special && !(wait->value & bits)) {
      return true;
    }
  }
  return false;
}

static bool reads_status(const Instruction *instruction) {
  int32_t hwreg = instruction->value & 63;
  return instruction->special == OP_GETREG &&
         (hwreg == HWREG_STATUS || hwreg == HWREG_STATE_PRIV || hwreg == HWREG_EXCP_FLAG_PRIV ||
          hwreg == HWREG_EXCP_FLAG_USER);
}

static Fault judge(const Stretch *block, const Instruction *at) {
  enum { ALL_FIELDS = 0xff9f, VM_VSRC_FIELD = 0x1c };
  if (at->kind == KIND_CLAUSE && !clause_holds(block, at)) {
    return BROKEN_CLAUSE;
  }
  if (is_matrix(at->kind) && !reuse_holds(block, at)) {
    return FALSE_REUSE;
  }
  if (reads_status(at) && !is_padded(block, at, -1, ALL_FIELDS)) {
    return UNPADDED_STATUS_READ;
  }
  bool is_bare = at->special == OP_ASYNC_ARRIVE && !(is_padded(block, at, -1, VM_VSRC_FIELD) &&
                                                     is_padded(block, at, 1, VM_VSRC_FIELD));
  return is_bare ? UNPADDED_ARRIVE : FAULT_COUNT;
}

void find_broken_groups(Arena *arena, const Listing *listing, Findings *findings) {
  const Instruction *instructions = listing->instructions.items;
  for (int32_t number = 0; number < listing->blocks.count; number++) {
    const Block *block = &listing->blocks.items[number];
    Stretch stretch = {listing, instructions + block->first,
                       instructions + block->first + block->count};
    for (const Instruction *at = stretch.first; at < stretch.end && block->function != SPS_NONE;
         at++) {
      bool has_rule = at->kind == KIND_CLAUSE || at->special || (at->flags & (REUSES_A | REUSES_B));
      Fault fault = has_rule ? judge(&stretch, at) : FAULT_COUNT;
      if (fault != FAULT_COUNT) {
        int32_t index = (int32_t)(at - instructions);
        bool is_hint = fault == BROKEN_CLAUSE;
        VEC_PUSH(arena, findings,
                 (Finding){index, SPS_NONE, is_hint ? -1 - number : index, .fault = (uint8_t)fault,
                           .certainty = is_hint ? DISPUTED : CERTAIN, .node = SPS_NONE});
      }
    }
  }
}
