// Constant propagation by bits, over the few operations with which kernels pick a wave's role and
// compilers steer their structured control flow. All lanes are on at an entry.
#include "targets/amd/gfx1250/check/constants.h"

#include "support/bits.h"
#include "targets/amd/gfx1250/check/queues.h"

enum { LANES = 32, WAVE_INDEX_SHIFT = 25, THREAD_ID_BITS = 10, MOST_MNEMONICS = 2048 };
enum { REGISTER_WORDS = (REGISTER_COUNT + 63) / 64 };

typedef enum Operation {
  NOT_LOOKED_UP,
  NOT_EVALUATED,
  MOVE,
  MOVE_SHORT,
  AND,
  AND_NOT,
  OR,
  XOR,
  SHIFT_LEFT,
  SHIFT_RIGHT,
  SHIFT_RIGHT_REVERSED,
  EXTRACT,
  ADD,
  SUBTRACT,
  MULTIPLY,
  SELECT,
  BIT_IS_0,
  BIT_IS_1,
  EQUAL, // from here on, comparisons
  UNEQUAL,
  LESS,
  AT_MOST,
  GREATER,
  AT_LEAST
} Operation;

typedef struct Meaning {
  uint8_t operation;
  bool is_signed;
} Meaning;

struct Evaluator {
  Arena *arena;
  const Listing *listing;
  Meaning meanings[MOST_MNEMONICS];
  uint64_t is_known[REGISTER_WORDS];
  Constant registers[REGISTER_COUNT];
  const Block *block;
  Constants entry;
  const Instruction *clears_exec; // on the edge last tried
  bool has_branched_by_wave;
};

static const Constant UNKNOWN = {0};

static Constant exactly(uint32_t bits) { return (Constant){.bits = bits, .known = UINT32_MAX}; }
static bool is_exact(Constant value) { return value.known == UINT32_MAX; }

// Mnemonics ---------------------------------------------------------------------------------------

static Operation comparison_named(Span name) {
  static const char *const relations[] = {"_eq_", "_ne_", "_lt_", "_le_", "_gt_", "_ge_"};
  for (size_t at = 0; at < COUNT_OF(relations); at++) {
    if (span_find(name, relations[at])) {
      return (Operation)(EQUAL + at);
    }
  }
  return span_find(name, "_lg_") ? UNEQUAL : NOT_EVALUATED;
}

static Operation operation_named(Span name) {
  static const struct {
    const char *name;
    Operation operation;
  } operations[] = {{"mov_b32", MOVE},
                    {"readfirstlane_b32", MOVE},
                    {"movk_i32", MOVE_SHORT},
                    {"and_b32", AND},
                    {"and_saveexec_b32", AND},
                    {"and_not1_b32", AND_NOT},
                    {"and_not1_saveexec_b32", AND_NOT},
                    {"or_b32", OR},
                    {"or_saveexec_b32", OR},
                    {"xor_b32", XOR},
                    {"lshl_b32", SHIFT_LEFT},
                    {"lshr_b32", SHIFT_RIGHT},
                    {"lshrrev_b32", SHIFT_RIGHT_REVERSED},
                    {"bfe_u32", EXTRACT},
                    {"add_co_i32", ADD},
                    {"add_co_u32", ADD},
                    {"sub_co_i32", SUBTRACT},
                    {"sub_co_u32", SUBTRACT},
                    {"mul_i32", MULTIPLY},
                    {"cselect_b32", SELECT},
                    {"cndmask_b32", SELECT},
                    {"bitcmp0_b32", BIT_IS_0},
                    {"bitcmp1_b32", BIT_IS_1}};
  Span stem = span_between(name.start + 2, span_end(name));
  if (span_starts(stem, "cmp") && (span_ends(stem, "_u32") || span_ends(stem, "_i32"))) {
    return comparison_named(stem);
  }
  for (size_t at = 0; at < COUNT_OF(operations); at++) {
    if (span_is(stem, operations[at].name)) {
      bool has_carry = *name.start == 'v' && span_find(stem, "_co_");
      return has_carry ? NOT_EVALUATED : operations[at].operation;
    }
  }
  return NOT_EVALUATED;
}

static Meaning meaning_of(Evaluator *evaluator, const Instruction *instruction) {
  if (instruction->kind > KIND_VALU || instruction->has_modifiers ||
      (instruction->flags & IS_DUAL)) {
    return (Meaning){NOT_EVALUATED, false};
  }
  Meaning *meaning = &evaluator->meanings[instruction->mnemonic];
  if (meaning->operation == NOT_LOOKED_UP) {
    Span name = get_mnemonic(evaluator->listing->mnemonics, instruction->mnemonic)->name;
    *meaning = (Meaning){(uint8_t)operation_named(name), span_ends(name, "_i32")};
  }
  return *meaning;
}

int32_t register_tested(const Instruction *branch) {
  if (branch->flags & READS_SCC) {
    return REG_SCC;
  }
  return branch->flags & READS_VCC ? REG_VCC_LO : REG_EXEC_LO;
}

bool branches_on_zero(const Listing *listing, const Instruction *branch) {
  Span name = get_mnemonic(listing->mnemonics, branch->mnemonic)->name;
  return !span_ends(name, "1") && !span_ends(name, "nz");
}

// Arithmetic --------------------------------------------------------------------------------------

static Constant both_set(Constant a, Constant b) {
  uint32_t zeros = (a.known & ~a.bits) | (b.known & ~b.bits);
  return (Constant){.bits = a.bits & b.bits, .known = zeros | (a.bits & b.bits)};
}

static Constant inverse(Constant a) {
  return (Constant){.bits = ~a.bits & a.known, .known = a.known};
}

static Constant shifted_right(Constant a, uint32_t count) {
  return (Constant){.bits = a.bits >> (count & 31), .known = ~(~a.known >> (count & 31))};
}

static Constant is_nonzero(Constant a) {
  return a.bits || is_exact(a) ? exactly(a.bits != 0) : UNKNOWN;
}

static bool compare(Meaning meaning, uint32_t a, uint32_t b) {
  int64_t left = meaning.is_signed ? (int64_t)(int32_t)a : a;
  int64_t right = meaning.is_signed ? (int64_t)(int32_t)b : b;
  const bool outcomes[] = {left == right, left != right, left<right, left <= right, left> right,
                           left >= right};
  return outcomes[meaning.operation - EQUAL];
}

static Constant calculate_exactly(Meaning meaning, uint32_t a, uint32_t b) {
  switch (meaning.operation) {
  case SHIFT_LEFT:
    return exactly(a << (b & 31));
  case ADD:
    return exactly(a + b);
  case SUBTRACT:
    return exactly(a - b);
  case MULTIPLY:
    return exactly(a * b);
  default:
    return exactly(compare(meaning, a, b));
  }
}

// EXTRACT takes its offset and width apart, and SELECT gives `a` if `c` is not 0.
static Constant calculate(Meaning meaning, Constant a, Constant b, Constant c) {
  switch (meaning.operation) {
  case MOVE:
    return a;
  case MOVE_SHORT:
    return is_exact(a) ? exactly((uint32_t)(int16_t)a.bits) : UNKNOWN;
  case AND:
    return both_set(a, b);
  case AND_NOT:
    return both_set(a, inverse(b));
  case OR:
    return inverse(both_set(inverse(a), inverse(b)));
  case XOR:
    return (Constant){.bits = (a.bits ^ b.bits) & a.known & b.known, .known = a.known & b.known};
  case SHIFT_RIGHT:
    return is_exact(b) ? shifted_right(a, b.bits) : UNKNOWN;
  case EXTRACT:
    return is_exact(b) && is_exact(c) && c.bits < 32
               ? both_set(shifted_right(a, b.bits), exactly((1U << c.bits) - 1))
               : UNKNOWN;
  case SELECT:
    return is_exact(c) ? (c.bits ? a : b) : UNKNOWN; // NOLINT(*-nested-conditional-operator)
  case BIT_IS_0:
  case BIT_IS_1:
    a = meaning.operation == BIT_IS_0 ? inverse(a) : a;
    return is_exact(b) ? both_set(shifted_right(a, b.bits), exactly(1)) : UNKNOWN;
  default:
    return is_exact(a) && is_exact(b) ? calculate_exactly(meaning, a.bits, b.bits) : UNKNOWN;
  }
}

// Registers ---------------------------------------------------------------------------------------

static Constant value_in(const Evaluator *evaluator, int32_t reg) {
  return has_bit(evaluator->is_known, reg) ? evaluator->registers[reg] : UNKNOWN;
}

static void assign(Evaluator *evaluator, int32_t reg, Constant value, bool is_by_wave) {
  (value.known ? add_bit : remove_bit)(evaluator->is_known, reg);
  evaluator->registers[reg] =
      (Constant){value.bits, value.known, (uint16_t)reg, value.stride, is_by_wave};
}

static void forget_results(Evaluator *evaluator, const Instruction *instruction) {
  const Operand *operand = operands_of(evaluator->listing, instruction);
  for (const Operand *end = operand + instruction->operand_count; operand < end; operand++) {
    for (int32_t at = 0; (operand->access & ACCESS_WRITE) && at < operand->count; at++) {
      remove_bit(evaluator->is_known, operand->first + at);
    }
  }
}

// Unknown code may write any register but the trap handler's.
static void forget_all(Evaluator *evaluator) {
  Constant wave = value_in(evaluator, REG_TTMP0 + 8);
  memset(evaluator->is_known, 0, sizeof evaluator->is_known);
  assign(evaluator, REG_TTMP0 + 8, wave, true);
}

// An instruction's written operands.
typedef struct Sources {
  Constant values[4];
  int32_t result; // a register, or SPS_NONE
  bool is_by_wave;
} Sources;

static Sources sources_of(const Evaluator *evaluator, const Instruction *instruction) {
  Sources sources = {.result = SPS_NONE};
  Constant by_position[COUNT_OF(sources.values) + 1] = {0};
  EACH_BIT(position, instruction->known_constants) {
    by_position[position] = exactly((uint32_t)instruction->constants[position]);
  }
  bool skips_first = !(instruction->known_constants & 1);
  const Operand *operand = operands_of(evaluator->listing, instruction);
  for (const Operand *end = operand + instruction->operand_count; operand < end; operand++) {
    if ((operand->access & ACCESS_WRITE) && sources.result == SPS_NONE) {
      sources.result = operand->first;
    }
    if (!(operand->access & ACCESS_WRITE) && operand->position < COUNT_OF(sources.values)) {
      by_position[operand->position] = value_in(evaluator, operand->first);
      sources.is_by_wave |= by_position[operand->position].is_by_wave;
      skips_first &= operand->position != 0;
    } else if (operand->position == IMPLICIT && operand->first == REG_VCC_LO &&
               operand->access == ACCESS_READ) {
      by_position[3] = value_in(evaluator, REG_VCC_LO);
    }
  }
  memcpy(sources.values, by_position + skips_first, sizeof sources.values);
  return sources;
}

// Instructions ------------------------------------------------------------------------------------

static void run_scalar(Evaluator *evaluator, const Instruction *instruction, Meaning meaning) {
  Sources sources = sources_of(evaluator, instruction);
  Constant *values = sources.values;
  Constant exec = value_in(evaluator, REG_EXEC_LO);
  bool saves_exec = instruction->flags & WRITES_EXEC;
  if (saves_exec) {
    values[1] = exec;
  } else if (meaning.operation == SELECT) {
    values[2] = value_in(evaluator, REG_SCC);
  } else if (meaning.operation == EXTRACT) {
    values[2] = both_set(shifted_right(values[1], 16), exactly(0x7f));
  }
  bool is_by_wave = sources.is_by_wave || values[1].is_by_wave || values[2].is_by_wave;
  Constant result = calculate(meaning, values[0], values[1], values[2]);
  forget_results(evaluator, instruction);
  if (sources.result != SPS_NONE) {
    assign(evaluator, sources.result, saves_exec ? exec : result, is_by_wave);
  }
  if (saves_exec) {
    assign(evaluator, REG_EXEC_LO, result, is_by_wave);
  }
  bool carries = meaning.operation == ADD || meaning.operation == SUBTRACT;
  if ((instruction->flags & WRITES_SCC) && !carries) {
    assign(evaluator, REG_SCC, is_nonzero(result), is_by_wave);
  }
}

static Constant in_lane(Constant value, uint32_t lane) {
  return is_exact(value) ? exactly(value.bits + (lane * value.stride)) : UNKNOWN;
}

// Above its low bits, v0 holds the thread's place along y and z, which nothing here knows.
static Constant calculate_in_lane(Meaning meaning, const Constant *values, uint32_t lane) {
  bool is_reversed = meaning.operation == SHIFT_RIGHT_REVERSED || meaning.operation == SELECT;
  Constant a = values[is_reversed];
  Constant b = values[!is_reversed];
  Constant c = in_lane(values[2], lane);
  if (meaning.operation == SELECT) {
    c = both_set(shifted_right(values[2], lane), exactly(1));
  } else if (meaning.operation == SHIFT_RIGHT_REVERSED || meaning.operation == EXTRACT) {
    meaning.operation = is_reversed ? SHIFT_RIGHT : EXTRACT;
    a = a.stride && b.bits >= THREAD_ID_BITS ? UNKNOWN : a;
  }
  return calculate(meaning, in_lane(a, lane), in_lane(b, lane), c);
}

static Constant calculate_lanes(Meaning meaning, const Constant *values) {
  Constant result = calculate_in_lane(meaning, values, 0);
  for (uint32_t lane = 1; lane < LANES && is_exact(result); lane++) {
    Constant own = calculate_in_lane(meaning, values, lane);
    if (meaning.operation >= EQUAL) {
      result.bits |= own.bits << lane;
      continue;
    }
    result.stride = lane == 1 ? own.bits == result.bits + 1 : result.stride;
    result.known = is_exact(own) && own.bits == in_lane(result, lane).bits ? UINT32_MAX : 0;
  }
  return is_exact(result) ? result : UNKNOWN;
}

static void run_vector(Evaluator *evaluator, const Instruction *instruction, Meaning meaning) {
  Sources sources = sources_of(evaluator, instruction);
  Constant exec = value_in(evaluator, REG_EXEC_LO);
  bool clears = meaning.operation == MOVE && !sources.is_by_wave; // as of an accumulator
  Constant result = clears ? UNKNOWN : calculate_lanes(meaning, sources.values);
  if (meaning.operation >= EQUAL) {
    result = both_set(result, exec);
  } else if (exec.bits != UINT32_MAX) {
    result = UNKNOWN;
  }
  forget_results(evaluator, instruction);
  if (sources.result != SPS_NONE) {
    result.stride = sources.result < VGPR_COUNT ? result.stride : 0;
    assign(evaluator, sources.result, result, sources.is_by_wave || exec.is_by_wave);
  }
}

static void run_block(Evaluator *evaluator, const Instruction *clears_exec) {
  const Block *block = evaluator->block;
  const Constants *entry = &evaluator->entry;
  evaluator->clears_exec = clears_exec;
  memset(evaluator->is_known, 0, sizeof evaluator->is_known);
  for (int32_t at = 0; at < entry->count; at++) {
    assign(evaluator, entry->items[at].reg, entry->items[at], entry->items[at].is_by_wave);
  }
  const Instruction *instruction = &evaluator->listing->instructions.items[block->first];
  for (const Instruction *end = instruction + block->count; instruction < end; instruction++) {
    Meaning meaning = meaning_of(evaluator, instruction);
    if (instruction->kind == KIND_UNKNOWN) {
      forget_all(evaluator);
    } else if (meaning.operation == NOT_EVALUATED) {
      forget_results(evaluator, instruction);
    } else {
      (instruction->kind == KIND_SALU ? run_scalar : run_vector)(evaluator, instruction, meaning);
    }
    if (instruction == clears_exec) {
      assign(evaluator, REG_EXEC_LO, exactly(0), false);
    }
  }
}

static const Instruction *last_write_of_exec(const Listing *listing, const Block *block) {
  for (const Instruction *at = last_of(listing, block);
       at >= listing->instructions.items + block->first; at--) {
    const Operand *operands = operands_of(listing, at);
    for (int32_t index = 0; index < at->operand_count; index++) {
      if (operands[index].first == REG_EXEC_LO && (operands[index].access & ACCESS_WRITE)) {
        return at;
      }
    }
  }
  return NULL;
}

void enter_block(Evaluator *evaluator, const Block *block, const Constants *entry) {
  evaluator->block = block;
  evaluator->entry.count = 0;
  for (int32_t at = 0; at < entry->count; at++) {
    VEC_PUSH(evaluator->arena, &evaluator->entry, entry->items[at]);
  }
  run_block(evaluator, NULL);
}

// Where no lane takes one side of a divergent branch, the mask saved for the other side holds all.
bool can_leave(Evaluator *evaluator, EdgeKind kind) {
  const Instruction *last = last_of(evaluator->listing, evaluator->block);
  if (evaluator->clears_exec) {
    run_block(evaluator, NULL);
  }
  if (kind >= BY_CONVENTION) {
    forget_all(evaluator);
  }
  if (!(last->flags & IS_CONDITIONAL)) {
    return true;
  }
  Constant tested = value_in(evaluator, register_tested(last));
  bool is_zero = branches_on_zero(evaluator->listing, last) == (kind == IS_TAKEN);
  if (is_exact(is_nonzero(tested))) {
    evaluator->has_branched_by_wave |= tested.is_by_wave;
    return is_zero == !tested.bits;
  }
  if (is_zero && register_tested(last) == REG_EXEC_LO) {
    run_block(evaluator, last_write_of_exec(evaluator->listing, evaluator->block));
  }
  return true;
}

bool join_constants(const Evaluator *evaluator, Constants *into, bool is_first) {
  if (is_first) {
    for (int32_t word = 0; word < REGISTER_WORDS; word++) {
      EACH_BIT(bit, evaluator->is_known[word]) {
        VEC_PUSH(evaluator->arena, into, evaluator->registers[((size_t)word * 64) + bit]);
      }
    }
    return true;
  }
  int32_t kept = 0;
  bool changed = false;
  for (int32_t at = 0; at < into->count; at++) {
    Constant old = into->items[at];
    Constant now = value_in(evaluator, old.reg);
    bool agrees = now.bits == old.bits && now.known == old.known && now.stride == old.stride;
    changed |= !agrees || now.is_by_wave > old.is_by_wave;
    old.is_by_wave |= now.is_by_wave;
    into->items[kept] = old;
    kept += agrees;
  }
  into->count = kept;
  return changed;
}

Evaluator *create_evaluator(Arena *arena, const Listing *listing) {
  Evaluator *evaluator = ZERO_ARRAY(arena, Evaluator, 1);
  evaluator->arena = arena;
  evaluator->listing = listing;
  return evaluator;
}

Constants constants_at_entry(Arena *arena, int32_t wave, bool is_kernel) {
  Constants entry = {0};
  if (is_kernel) {
    VEC_PUSH(arena, &entry, (Constant){(uint32_t)wave * LANES, UINT32_MAX, 0, 1, true});
  }
  VEC_PUSH(arena, &entry,
           (Constant){(uint32_t)wave << WAVE_INDEX_SHIFT, (MOST_WAVES - 1U) << WAVE_INDEX_SHIFT,
                      REG_TTMP0 + 8, 0, true});
  VEC_PUSH(arena, &entry, (Constant){UINT32_MAX, UINT32_MAX, REG_EXEC_LO, 0, false});
  return entry;
}

bool has_branched_by_wave(const Evaluator *evaluator) { return evaluator->has_branched_by_wave; }
