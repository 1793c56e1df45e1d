// Value numbering of both listings, fence to fence. A register's value is the instruction of the
// original that made it. An instruction of the result matches one that says the same and has the
// same inputs. A write of a VGPR keeps the lanes that are off, so the old value is an input too.
#include "targets/amd/gfx1250/check/proof.h"

static const Rule CHANGED_FLOW = {"changed-flow", "labels and branches must stay as they are"};
static const Rule CHANGED_CODE = {"changed-code",
                                  "only waits, bank switches and padding may come and go, and "
                                  "nothing may cross a fence"};
static const Rule CHANGED_VALUE = {"changed-value", "keep dependent instructions in their order"};
static const Rule CHANGED_BANK = {"changed-bank", "put the right s_set_vgpr_msb before it"};

enum { FROM_OUTSIDE = -1, MOST_INPUTS = 16 * 32 };

// An instruction of the original. Those with equal inputs form a list, in their written order.
typedef struct Entry {
  uint32_t hash;
  int32_t instruction;
  int32_t inputs;
  int32_t input_count;
  int32_t next_equal;
  int32_t last_equal; // these two are kept in the first of a list
  int32_t unmatched;
} Entry;

typedef struct Matcher {
  Proof *proof;
  int32_t values[2][REGISTER_COUNT]; // in the original and in the result
  VEC(Entry) entries;
  IntVec inputs;
  IntVec slots;
  int32_t at; // in the result
  int32_t end;
  bool *scc_is_dead; // by block, at its start
} Matcher;

// A comparison of constants into `null` fills a gap that v_nop cannot.
static bool is_idle_work(const Instruction *instruction) {
  return instruction->kind == KIND_VALU && instruction->operand_count == 1 &&
         (instruction->flags & (READS_EXEC | WRITES_EXEC)) == READS_EXEC;
}

static bool is_filler(const Instruction *instruction) {
  return instruction->kind >= KIND_WAIT || instruction->special == OP_NOP ||
         is_idle_work(instruction);
}

// A wait that is matched elsewhere: through its signal, or as the outer one of a named nest.
static bool is_loose_in_original(const Proof *proof, int32_t index) {
  return is_paired_wait(&proof->original->instructions.items[index]) || proof->may_rise[index];
}

static bool is_skipped_in_result(const Proof *proof, int32_t index) {
  const Instruction *instruction = &proof->result->instructions.items[index];
  return is_filler(instruction) || is_paired_wait(instruction) ||
         proof->came_from[index] != SPS_NONE;
}

static bool says_the_same(const Proof *proof, int32_t original, int32_t result) {
  const Instruction *a = &proof->original->instructions.items[original];
  const Instruction *b = &proof->result->instructions.items[result];
  return a->signature == b->signature && a->mnemonic == b->mnemonic && a->kind == b->kind &&
         a->operand_count == b->operand_count;
}

static bool same_operands(const Listing *one, const Instruction *a, const Listing *other,
                          const Instruction *b) {
  return a->signature == b->signature && a->mnemonic == b->mnemonic && a->kind == b->kind &&
         a->operand_count == b->operand_count &&
         (!a->operand_count || memcmp(operands_of(one, a), operands_of(other, b),
                                      a->operand_count * sizeof(Operand)) == 0);
}

static bool is_input(const Operand *operand) {
  return (operand->access & ACCESS_READ) || operand->first < VGPR_COUNT;
}

// Adds the instruction's inputs after the last of Matcher.inputs, without counting them.
static Entry gather(Matcher *matcher, const Listing *listing, int32_t index,
                    const int32_t *values) {
  const Instruction *instruction = &listing->instructions.items[index];
  VEC_RESERVE(matcher->proof->arena, &matcher->inputs, matcher->inputs.count + MOST_INPUTS);
  int32_t *first = matcher->inputs.items + matcher->inputs.count;
  int32_t *next = first;
  uint64_t hash = instruction->signature;
  const Operand *operand = operands_of(listing, instruction);
  for (const Operand *end = operand + instruction->operand_count; operand < end; operand++) {
    uint32_t sum = 0;
    for (int32_t at = 0; is_input(operand) && at < operand->count; at++) {
      sum += (uint32_t)(*next++ = values[operand->first + at]);
    }
    hash = (hash + operand->first + ((uint64_t)sum << 16)) * 0x9e3779b97f4a7c15U;
  }
  return (Entry){(uint32_t)(hash >> 32),
                 index,
                 matcher->inputs.count,
                 (int32_t)(next - first),
                 SPS_NONE,
                 SPS_NONE,
                 SPS_NONE};
}

static void assign(const Listing *listing, int32_t index, int32_t *values, int32_t value) {
  const Instruction *instruction = &listing->instructions.items[index];
  const Operand *operand = operands_of(listing, instruction);
  for (const Operand *end = operand + instruction->operand_count; operand < end; operand++) {
    for (int32_t at = 0; (operand->access & ACCESS_WRITE) && at < operand->count; at++) {
      values[operand->first + at] = value;
    }
  }
}

// The slot of the list that `wanted` belongs to, or the empty one where it would start.
static int32_t *find_slot(const Matcher *matcher, const Listing *listing, const Entry *wanted) {
  const Listing *original = matcher->proof->original;
  const int32_t *inputs = matcher->inputs.items;
  uint32_t mask = (uint32_t)matcher->slots.count - 1;
  for (uint32_t slot = wanted->hash & mask;; slot = (slot + 1) & mask) {
    int32_t *number = &matcher->slots.items[slot];
    const Entry *entry = *number == SPS_NONE ? NULL : &matcher->entries.items[*number];
    if (!entry || (entry->hash == wanted->hash &&
                   same_operands(original, &original->instructions.items[entry->instruction],
                                 listing, &listing->instructions.items[wanted->instruction]) &&
                   memcmp(inputs + entry->inputs, inputs + wanted->inputs,
                          (size_t)wanted->input_count * sizeof(int32_t)) == 0)) {
      return number;
    }
  }
}

// Equal arithmetic on equal inputs gives equal values. Two loads may differ.
static int32_t value_of(const Matcher *matcher, const Entry *first, int32_t instruction) {
  bool is_pure = matcher->proof->original->instructions.items[instruction].kind < KIND_SMEM;
  return is_pure ? first->instruction : instruction;
}

static void enter_original(Matcher *matcher, int32_t index) {
  const Listing *original = matcher->proof->original;
  Entry entry = gather(matcher, original, index, matcher->values[0]);
  int32_t *slot = find_slot(matcher, original, &entry);
  int32_t number = matcher->entries.count;
  matcher->inputs.count += entry.input_count;
  VEC_PUSH(matcher->proof->arena, &matcher->entries, entry);
  Entry *entries = matcher->entries.items;
  if (*slot == SPS_NONE) {
    *slot = entries[number].unmatched = number;
  } else {
    entries[entries[*slot].last_equal].next_equal = number;
  }
  entries[*slot].last_equal = number;
  assign(original, index, matcher->values[0], value_of(matcher, &entries[*slot], index));
}

// Explanations ------------------------------------------------------------------------------------

static void note_maker(const Matcher *matcher, int32_t value, bool in_result) {
  const Proof *proof = matcher->proof;
  if (value != FROM_OUTSIDE && !in_result) {
    note_at(proof, proof->original, value, "makes it in the original");
  } else if (value != FROM_OUTSIDE && proof->moved_to[value] != SPS_NONE) {
    note_at(proof, proof->result, proof->moved_to[value], "makes it here");
  }
}

static bool explain_inputs(const Matcher *matcher, const Entry *entry, int32_t index) {
  const Proof *proof = matcher->proof;
  const Instruction *instruction = &proof->result->instructions.items[index];
  const int32_t *wanted = matcher->inputs.items + entry->inputs;
  const Operand *operand = operands_of(proof->result, instruction);
  for (const Operand *end = operand + instruction->operand_count; operand < end; operand++) {
    for (int32_t reg = operand->first; is_input(operand) && reg < operand->first + operand->count;
         reg++) {
      if (*wanted++ != matcher->values[1][reg]) {
        fail_at(proof, &CHANGED_VALUE, index, "%s a different value in %s",
                operand->access & ACCESS_READ ? "reads" : "overwrites",
                register_name(proof->context, proof->result, reg));
        note_maker(matcher, matcher->values[1][reg], true);
        note_maker(matcher, wanted[-1], false);
        return false;
      }
    }
  }
  return fail_at(proof, &CHANGED_CODE, index, "is here once more than in the original");
}

// The first register that differs only in its bank, or SPS_NONE if more differs.
static int32_t find_other_bank(const Proof *proof, int32_t original, int32_t result) {
  const Instruction *instruction = &proof->result->instructions.items[result];
  const Operand *was = operands_of(proof->original, &proof->original->instructions.items[original]);
  const Operand *now = operands_of(proof->result, instruction);
  int32_t found = SPS_NONE;
  for (int32_t at = instruction->operand_count - 1; at >= 0; at--) {
    if (was[at].first % BANK_SIZE != now[at].first % BANK_SIZE || was[at].field != now[at].field) {
      return SPS_NONE;
    }
    found = was[at].first != now[at].first ? at : found;
  }
  return found;
}

static bool explain_bank(const Proof *proof, int32_t original, int32_t result, int32_t operand) {
  const Instruction *was = &proof->original->instructions.items[original];
  const Instruction *now = &proof->result->instructions.items[result];
  fail_at(proof, &CHANGED_BANK, result, "uses v%d in place of v%d",
          operands_of(proof->result, now)[operand].first,
          operands_of(proof->original, was)[operand].first);
  note_at(proof, proof->original, original, "is its original");
  return false;
}

static bool explain_mismatch(const Matcher *matcher, int32_t index) {
  const Proof *proof = matcher->proof;
  const Entry *rebanked = NULL;
  for (int32_t number = 0; number < matcher->entries.count; number++) {
    const Entry *entry = &matcher->entries.items[number];
    if (proof->moved_to[entry->instruction] != SPS_NONE ||
        !says_the_same(proof, entry->instruction, index)) {
      continue;
    }
    if (same_operands(proof->original, &proof->original->instructions.items[entry->instruction],
                      proof->result, &proof->result->instructions.items[index])) {
      return explain_inputs(matcher, entry, index);
    }
    if (!rebanked && find_other_bank(proof, entry->instruction, index) != SPS_NONE) {
      rebanked = entry;
    }
  }
  if (rebanked) {
    return explain_bank(proof, rebanked->instruction, index,
                        find_other_bank(proof, rebanked->instruction, index));
  }
  return fail_at(proof, &CHANGED_CODE, index, "is not between the same fences in the original");
}

static bool explain_missing(const Matcher *matcher, int32_t original) {
  const Proof *proof = matcher->proof;
  int32_t at = MIN(matcher->at, matcher->end - 1);
  fail_at(
      proof, &CHANGED_CODE, at, "stands where the original still has %s to come",
      title_of(proof->context, proof->original, &proof->original->instructions.items[original]));
  note_at(proof, proof->original, original, "is missing or has moved");
  return false;
}

// Regions -----------------------------------------------------------------------------------------

static int32_t first_unmatched(const Matcher *matcher) {
  for (int32_t number = 0; number < matcher->entries.count; number++) {
    int32_t instruction = matcher->entries.items[number].instruction;
    if (matcher->proof->moved_to[instruction] == SPS_NONE) {
      return instruction;
    }
  }
  return SPS_NONE;
}

static bool match_next(Matcher *matcher) {
  Proof *proof = matcher->proof;
  const Instruction *instructions = proof->result->instructions.items;
  while (matcher->at < matcher->end && is_skipped_in_result(proof, matcher->at)) {
    matcher->at++;
  }
  if (matcher->at < matcher->end) {
    Entry wanted = gather(matcher, proof->result, matcher->at, matcher->values[1]);
    int32_t number = *find_slot(matcher, proof->result, &wanted);
    Entry *first = number == SPS_NONE ? NULL : &matcher->entries.items[number];
    if (first && first->unmatched != SPS_NONE) {
      const Entry *match = &matcher->entries.items[first->unmatched];
      first->unmatched = match->next_equal;
      link_instructions(proof, match->instruction, matcher->at);
      assign(proof->result, matcher->at++, matcher->values[1],
             value_of(matcher, first, match->instruction));
      return true;
    }
    if (!(instructions[matcher->at].flags & IS_FENCE) ||
        instructions[matcher->at].kind < KIND_SIGNAL) {
      return explain_mismatch(matcher, matcher->at);
    }
  }
  return explain_missing(matcher, first_unmatched(matcher));
}

// ACCESS_READ if scc may be read from `index` to the block's end, ACCESS_WRITE if it dies there.
static int32_t first_use_of_scc(const Listing *listing, const Block *block, int32_t index) {
  for (; index < block->first + block->count; index++) {
    const Instruction *instruction = &listing->instructions.items[index];
    const Operand *operands = operands_of(listing, instruction);
    int32_t access = instruction->flags & IS_OPAQUE ? ACCESS_READ : 0;
    for (int32_t at = 0; at < instruction->operand_count; at++) {
      access |= operands[at].first == REG_SCC ? operands[at].access : 0;
    }
    if (access) {
      return access & ACCESS_READ ? ACCESS_READ : ACCESS_WRITE;
    }
  }
  return leads_elsewhere(listing, block) ? ACCESS_READ : 0;
}

// A block is marked when it is first seen: should it prove live, the proof ends anyway.
static bool is_scc_live(Matcher *matcher, const Block *block, int32_t index) {
  const Listing *listing = matcher->proof->original;
  IntVec stack = {0};
  for (;;) {
    int32_t use = first_use_of_scc(listing, block, index);
    const int32_t successors[] = {block->next, block->target};
    for (int32_t side = 0; side < 2 && !use; side++) {
      if (successors[side] != SPS_NONE && !matcher->scc_is_dead[successors[side]]) {
        matcher->scc_is_dead[successors[side]] = true;
        VEC_PUSH(matcher->proof->arena, &stack, successors[side]);
      }
    }
    if (use == ACCESS_READ || !stack.count) {
      return use == ACCESS_READ;
    }
    block = &listing->blocks.items[VEC_POP(&stack)];
    index = block->first;
  }
}

// The VGPRs agree already, as each write of one follows the same write.
static bool leaves_same_values(Matcher *matcher, const Block *block, int32_t fence) {
  const Proof *proof = matcher->proof;
  const int32_t *was = matcher->values[0];
  int32_t *now = matcher->values[1];
  if (now[REG_SCC] != was[REG_SCC] && !is_scc_live(matcher, block, fence)) {
    now[REG_SCC] = was[REG_SCC];
  }
  if (memcmp(was + REG_S0, now + REG_S0, (REGISTER_COUNT - REG_S0) * sizeof(int32_t)) == 0) {
    return true;
  }
  int32_t reg = REG_S0;
  while (was[reg] == now[reg]) {
    reg++;
  }
  fail_at(proof, &CHANGED_VALUE, proof->moved_to[now[reg]], "leaves a different value in %s",
          register_name(proof->context, proof->result, reg));
  note_maker(matcher, was[reg], false);
  return false;
}

static bool match_region(Matcher *matcher, const Block *block, int32_t first, int32_t end) {
  const Instruction *instructions = matcher->proof->original->instructions.items;
  int32_t size = 4;
  while (size < 2 * (end - first)) {
    size *= 2;
  }
  VEC_RESERVE(matcher->proof->arena, &matcher->slots, size);
  memset(matcher->slots.items, 0xff, (size_t)size * sizeof(int32_t));
  matcher->slots.count = size;
  matcher->entries.count = matcher->inputs.count = 0;
  for (int32_t index = first; index < end; index++) {
    if (!is_filler(&instructions[index]) && !is_loose_in_original(matcher->proof, index)) {
      enter_original(matcher, index);
    }
  }
  for (int32_t left = matcher->entries.count; left > 0; left--) {
    if (!match_next(matcher)) {
      return false;
    }
  }
  return leaves_same_values(matcher, block, end);
}

// How many fillers from macros come before the next instruction that does work.
static int32_t count_expanded_fillers(const Listing *listing, int32_t index) {
  enum { FARTHEST = 64 };
  int32_t count = 0;
  for (int32_t end = MIN(index + FARTHEST, listing->instructions.count); index < end; index++) {
    const Instruction *instruction = &listing->instructions.items[index];
    if (!is_filler(instruction) && !is_paired_wait(instruction)) {
      break;
    }
    count += is_filler(instruction) && (instruction->flags & IS_EXPANDED);
  }
  return count;
}

// A filler from a macro is not its written twin just before the call, unless the call is gone.
static bool is_early_twin(const Proof *proof, int32_t fence, int32_t result) {
  const Instruction *was = &proof->original->instructions.items[fence];
  return is_filler(was) && (was->flags & IS_EXPANDED) &&
         !(proof->result->instructions.items[result].flags & IS_EXPANDED) &&
         count_expanded_fillers(proof->result, result) >=
             count_expanded_fillers(proof->original, fence);
}

static bool match_fence(Matcher *matcher, int32_t fence) {
  Proof *proof = matcher->proof;
  const Instruction *was = &proof->original->instructions.items[fence];
  for (; matcher->at < matcher->end; matcher->at++) {
    const Instruction *now = &proof->result->instructions.items[matcher->at];
    if (same_operands(proof->original, was, proof->result, now) &&
        !is_early_twin(proof, fence, matcher->at)) {
      bool sees_banks = (was->flags & IS_OPAQUE) || was->special == OP_GETREG;
      if (sees_banks && was->banks != now->banks) {
        return fail_at(proof, &CHANGED_BANK, matcher->at,
                       "runs with other banks than in the original");
      }
      link_instructions(proof, fence, matcher->at);
      assign(proof->original, fence, matcher->values[0], fence);
      assign(proof->result, matcher->at++, matcher->values[1], fence);
      return true;
    }
    if (says_the_same(proof, fence, matcher->at) &&
        find_other_bank(proof, fence, matcher->at) != SPS_NONE) {
      return explain_bank(proof, fence, matcher->at, find_other_bank(proof, fence, matcher->at));
    }
    if (!is_skipped_in_result(proof, matcher->at)) {
      break;
    }
  }
  return explain_missing(matcher, fence);
}

static bool match_end(Matcher *matcher, const Block *was, const Block *now) {
  const Proof *proof = matcher->proof;
  for (; matcher->at < matcher->end; matcher->at++) {
    if (!is_skipped_in_result(proof, matcher->at)) {
      return fail_at(proof, &CHANGED_CODE, matcher->at,
                     "is not between the same fences in the original");
    }
  }
  if (was->next != now->next || was->target != now->target || was->is_entry != now->is_entry) {
    return fail_at(proof, &CHANGED_FLOW, matcher->end - 1, "leads elsewhere in the original");
  }
  if (was->function != SPS_NONE && leads_elsewhere(proof->original, was) &&
      last_of(proof->original, was)->banks_after != last_of(proof->result, now)->banks_after) {
    return fail_at(proof, &CHANGED_BANK, matcher->end - 1,
                   "leaves other banks than in the original");
  }
  return true;
}

static bool match_block(Matcher *matcher, const Block *was, const Block *now) {
  const Instruction *instructions = matcher->proof->original->instructions.items;
  matcher->at = now->first;
  matcher->end = now->first + now->count;
  int32_t end = was->first + was->count;
  for (int32_t first = was->first, index = first; index <= end; index++) {
    if (index < end && (!(instructions[index].flags & IS_FENCE) || can_drop(&instructions[index]) ||
                        is_loose_in_original(matcher->proof, index))) {
      continue;
    }
    if ((index > first && !match_region(matcher, was, first, index)) ||
        (index < end && !match_fence(matcher, index))) {
      return false;
    }
    first = index + 1;
  }
  return match_end(matcher, was, now);
}

bool match_instructions(Proof *proof) {
  const Listing *original = proof->original;
  const Listing *result = proof->result;
  Matcher *matcher = ZERO_ARRAY(proof->arena, Matcher, 1);
  matcher->proof = proof;
  matcher->scc_is_dead = ZERO_ARRAY(proof->arena, bool, original->blocks.count);
  memset(matcher->values, 0xff, sizeof matcher->values);
  int32_t count = MIN(original->blocks.count, result->blocks.count);
  for (int32_t number = 0; number < count; number++) {
    if (!match_block(matcher, &original->blocks.items[number], &result->blocks.items[number])) {
      return false;
    }
  }
  if (count < original->blocks.count) {
    return explain_missing(matcher, original->blocks.items[count].first);
  }
  return count == result->blocks.count ||
         fail_at(proof, &CHANGED_FLOW, result->blocks.items[count].first,
                 "starts a block that the original lacks");
}
