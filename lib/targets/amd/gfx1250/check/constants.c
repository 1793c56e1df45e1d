// Constant propagation by bits. A mask of lanes is followed as if all were on at the entry, which
// tells only whether it is empty.
#include "targets/amd/gfx1250/check/constants.h"

#include "support/bits.h"
#include "targets/amd/gfx1250/check/known_bits.h"
#include "targets/amd/gfx1250/check/queues.h"

enum { LANES = 32, WAVE_INDEX_SHIFT = 25, X_BITS = 0x3ff, MOST_MNEMONICS = 2048 };
enum { REGISTER_WORDS = (REGISTER_COUNT + 63) / 64, REG_WAVE_INDEX = REG_TTMP0 + 8 };

// In a VGPR, lane i holds i times `stride` more.
typedef struct Constant {
  Bits bits;
  uint32_t stride;
  uint16_t reg;
  bool is_mask;
} Constant;

typedef uint64_t Origins[ORIGIN_COUNT][REGISTER_WORDS];

struct Constants {
  VEC(Constant) known; // by register
  Origins origins;
};

struct Evaluator {
  Arena *arena;
  const Listing *listing;
  Meaning meanings[MOST_MNEMONICS];
  uint64_t is_known[REGISTER_WORDS];
  Constant registers[REGISTER_COUNT];
  Origins origins;
  const IntVec *slices;
  const IntVec *slice;
  const Block *block;
  Constants *entry;
  const Instruction *clears_exec; // on the edge last tried
  bool has_branched_by_wave;
};

static const Constant UNKNOWN = {0};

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

// Registers ---------------------------------------------------------------------------------------

static Constant value_in(const Evaluator *evaluator, int32_t reg) {
  return has_bit(evaluator->is_known, reg) ? evaluator->registers[reg] : UNKNOWN;
}

static void assign(Evaluator *evaluator, int32_t reg, Constant value) {
  (value.bits.known ? add_bit : remove_bit)(evaluator->is_known, reg);
  value.reg = (uint16_t)reg;
  evaluator->registers[reg] = value;
}

static uint8_t origins_in(const Evaluator *evaluator, int32_t reg) {
  uint8_t origins = 0;
  for (int32_t origin = 0; origin < ORIGIN_COUNT; origin++) {
    origins |= (uint8_t)(has_bit(evaluator->origins[origin], reg) << origin);
  }
  return origins;
}

static void set_origins(Evaluator *evaluator, int32_t reg, uint8_t origins) {
  for (int32_t origin = 0; origin < ORIGIN_COUNT; origin++) {
    (origins >> origin & 1 ? add_bit : remove_bit)(evaluator->origins[origin], reg);
  }
}

// Scratch memory holds whatever the threads have spilled.
static uint8_t origins_of_result(const Instruction *instruction, uint8_t of_sources) {
  if (instruction->special == OP_SIGNAL_ISFIRST) {
    return BY_FIRST;
  }
  if (instruction->kind < KIND_SMEM || instruction->kind == KIND_SCRATCH) {
    return of_sources | (instruction->kind == KIND_SCRATCH ? BY_INDEX : 0);
  }
  bool is_steady = (instruction->flags & (TOUCHES_MEMORY | IS_COHERENT)) == READS_GLOBAL;
  return is_steady ? of_sources & ~BY_OTHER : of_sources | BY_OTHER;
}

static void forget_results(Evaluator *evaluator, const Instruction *instruction) {
  const Operand *operands = operands_of(evaluator->listing, instruction);
  const Operand *end = operands + instruction->operand_count;
  bool needs_exec = instruction->flags & WRITES_EXEC;
  uint8_t origins = 0;
  for (const Operand *operand = operands; operand < end; operand++) {
    bool counts = (operand->access & ACCESS_READ) &&
                  (operand->position != IMPLICIT || operand->first != REG_EXEC_LO || needs_exec);
    for (int32_t at = 0; counts && at < operand->count; at++) {
      origins |= origins_in(evaluator, operand->first + at);
    }
  }
  origins = origins_of_result(instruction, origins);
  for (const Operand *operand = operands; operand < end; operand++) {
    for (int32_t at = 0; (operand->access & ACCESS_WRITE) && at < operand->count; at++) {
      remove_bit(evaluator->is_known, operand->first + at);
      set_origins(evaluator, operand->first + at, origins);
    }
  }
}

// Unknown code may write any register but the trap handler's.
static void forget_all(Evaluator *evaluator) {
  Constant wave = value_in(evaluator, REG_WAVE_INDEX);
  memset(evaluator->is_known, 0, sizeof evaluator->is_known);
  assign(evaluator, REG_WAVE_INDEX, wave);
  for (int32_t reg = 0; reg < REGISTER_COUNT; reg++) {
    bool is_fixed = reg >= REG_TTMP0 && reg < REG_M0;
    set_origins(evaluator, reg, origins_in(evaluator, reg) | (is_fixed ? 0 : BY_OTHER));
  }
}

// Instructions ------------------------------------------------------------------------------------

// An instruction, or one half of a VOPD.
typedef struct Work {
  Meaning meaning;
  Constant sources[3];
  int32_t result; // a register, or SPS_NONE
} Work;

static Meaning look_up(Evaluator *evaluator, int32_t mnemonic) {
  Meaning *meaning = &evaluator->meanings[mnemonic];
  if (meaning->operation == NOT_LOOKED_UP) {
    *meaning = meaning_of(get_mnemonic(evaluator->listing->mnemonics, mnemonic)->name);
  }
  return *meaning;
}

static Work work_of(Evaluator *evaluator, const Instruction *instruction, int32_t half) {
  enum { POSITIONS = COUNT_OF(instruction->constants) };
  bool is_dual = instruction->flags & IS_DUAL;
  Work work = {look_up(evaluator, half ? instruction->value : instruction->mnemonic),
               .result = SPS_NONE};
  Constant by_position[POSITIONS] = {0};
  FOR_EACH_BIT(slot, instruction->known_constants) {
    if (!is_dual || (int32_t)slot / 2 == half) {
      by_position[is_dual ? (slot % 2) + 1 : slot].bits =
          exactly((uint32_t)instruction->constants[slot]);
    }
  }
  bool skips_first = is_dual || !(instruction->known_constants & 1);
  int32_t halves_begun = 0;
  const Operand *operand = operands_of(evaluator->listing, instruction);
  for (const Operand *end = operand + instruction->operand_count; operand < end; operand++) {
    bool writes = operand->access & ACCESS_WRITE;
    halves_begun += writes && operand->position == 0;
    if (is_dual && halves_begun != half + 1) {
      continue;
    }
    work.result = writes && work.result == SPS_NONE ? operand->first : work.result;
    if (!writes && (operand->position < POSITIONS || operand->first == REG_VCC_LO)) {
      by_position[MIN(operand->position, POSITIONS - 1)] = value_in(evaluator, operand->first);
      skips_first &= operand->position != 0;
    }
  }
  memcpy(work.sources, by_position + skips_first, sizeof work.sources);
  return work;
}

static void run_scalar(Evaluator *evaluator, const Instruction *instruction, Work work) {
  Constant *sources = work.sources;
  Constant exec = value_in(evaluator, REG_EXEC_LO);
  Operation operation = work.meaning.operation;
  bool saves_exec = instruction->flags & WRITES_EXEC;
  uint8_t origins_of_exec = origins_in(evaluator, REG_EXEC_LO);
  if (saves_exec) {
    sources[1] = exec;
  } else if (operation == SELECT) {
    sources[2].bits = value_in(evaluator, REG_SCC).bits;
  } else if (operation == EXTRACT) {
    sources[2].bits = both_set(shifted_right(sources[1].bits, 16), exactly(0x7f));
  }
  Constant result = {
      calculate_bits(work.meaning, sources[0].bits, sources[1].bits, sources[2].bits),
      .is_mask = sources[0].is_mask || sources[1].is_mask};
  bool is_against_zero =
      (operation == EQUAL || operation == UNEQUAL) && !sources[1].is_mask && !sources[1].bits.ones;
  result = result.is_mask && operation >= SHIFT_LEFT && !is_against_zero ? UNKNOWN : result;
  forget_results(evaluator, instruction);
  if (work.result != SPS_NONE) {
    assign(evaluator, work.result, saves_exec ? exec : result);
  }
  if (saves_exec && work.result != SPS_NONE) {
    set_origins(evaluator, work.result, origins_of_exec);
    assign(evaluator, REG_EXEC_LO, result);
  }
  if ((instruction->flags & WRITES_SCC) && operation != ADD && operation != SUBTRACT) {
    assign(evaluator, REG_SCC, (Constant){.bits = is_nonzero(result.bits)});
  }
}

static Bits in_lane(Constant value, uint32_t lane) {
  Bits bits = {(value.bits.ones + (lane * value.stride)) & value.bits.known, value.bits.known};
  return value.is_mask ? UNKNOWN.bits : bits;
}

static Bits calculate_in_lane(const Work *work, uint32_t lane) {
  Bits third = work->meaning.operation == SELECT
                   ? both_set(shifted_right(work->sources[2].bits, lane), exactly(1))
                   : in_lane(work->sources[2], lane);
  return calculate_bits(work->meaning, in_lane(work->sources[0], lane),
                        in_lane(work->sources[1], lane), third);
}

// Only lane 0 is sure to exist, so of a mask that differs by lane no more is known.
static Constant calculate_lanes(const Work *work) {
  Constant result = {.bits = calculate_in_lane(work, 0)};
  bool is_regular = true;
  for (uint32_t lane = 1; lane < LANES && result.bits.known && is_regular; lane++) {
    Bits own = calculate_in_lane(work, lane);
    if (lane == 1 && work->meaning.operation < EQUAL) {
      result.stride = own.ones - result.bits.ones;
    }
    is_regular = own.known == result.bits.known && own.ones == in_lane(result, lane).ones;
  }
  if (work->meaning.operation >= EQUAL && is_exact(result.bits)) {
    return (Constant){is_regular ? exactly(0 - result.bits.ones) : (Bits){result.bits.ones, 1},
                      .is_mask = true};
  }
  return is_regular && work->meaning.operation < EQUAL ? result : UNKNOWN;
}

static Constant vector_result(const Evaluator *evaluator, const Work *work, bool names_lane) {
  Constant exec = value_in(evaluator, REG_EXEC_LO);
  Operation operation = work->meaning.operation;
  if (operation == READ_LANE) {
    Bits lane = names_lane ? work->sources[1].bits : exactly(0);
    bool is_known = names_lane ? is_exact(lane) : exec.bits.ones & 1;
    return is_known ? (Constant){.bits = in_lane(work->sources[0], lane.ones % LANES)} : UNKNOWN;
  }
  if (operation >= EQUAL) {
    return (Constant){both_set(calculate_lanes(work).bits, exec.bits), .is_mask = true};
  }
  bool clears = operation == MOVE && !work->sources[0].stride && !work->sources[0].bits.ones;
  return operation == NOT_EVALUATED || clears || exec.bits.ones != UINT32_MAX // as of accumulators
             ? UNKNOWN
             : calculate_lanes(work);
}

static void run_vector(Evaluator *evaluator, const Instruction *instruction) {
  int32_t count = instruction->flags & IS_DUAL ? 2 : 1;
  int32_t registers[2];
  Constant results[2];
  for (int32_t half = 0; half < count; half++) {
    Work work = work_of(evaluator, instruction, half);
    registers[half] = work.result;
    results[half] = vector_result(evaluator, &work, !(instruction->flags & READS_EXEC));
  }
  forget_results(evaluator, instruction);
  for (int32_t half = 0; half < count; half++) {
    if (registers[half] != SPS_NONE) {
      assign(evaluator, registers[half], results[half]);
    }
  }
}

static void run_instruction(Evaluator *evaluator, const Instruction *instruction) {
  if (instruction->kind == KIND_UNKNOWN) {
    forget_all(evaluator);
  } else if (instruction->kind > KIND_VALU || instruction->has_modifiers ||
             (look_up(evaluator, instruction->mnemonic).operation == NOT_EVALUATED &&
              !(instruction->flags & IS_DUAL))) {
    forget_results(evaluator, instruction);
  } else if (instruction->kind == KIND_SALU) {
    run_scalar(evaluator, instruction, work_of(evaluator, instruction, 0));
  } else {
    run_vector(evaluator, instruction);
  }
}

// Blocks ------------------------------------------------------------------------------------------

static void load(Evaluator *evaluator, const Constants *entry) {
  memset(evaluator->is_known, 0, sizeof evaluator->is_known);
  memcpy(evaluator->origins, entry->origins, sizeof(Origins));
  for (int32_t at = 0; at < entry->known.count; at++) {
    assign(evaluator, entry->known.items[at].reg, entry->known.items[at]);
  }
}

static void run_block(Evaluator *evaluator, const Instruction *clears_exec) {
  load(evaluator, evaluator->entry);
  evaluator->clears_exec = clears_exec;
  for (int32_t at = evaluator->slice->count - 1; at >= 0; at--) {
    const Instruction *instruction =
        &evaluator->listing->instructions.items[evaluator->slice->items[at]];
    run_instruction(evaluator, instruction);
    if (instruction == clears_exec) {
      assign(evaluator, REG_EXEC_LO, (Constant){exactly(0), .is_mask = true});
    }
  }
}

static const Instruction *last_write_of_exec(const Listing *listing, const Block *block) {
  for (int32_t index = block->first + block->count - 1; index >= block->first; index--) {
    const Instruction *instruction = &listing->instructions.items[index];
    const Operand *operands = operands_of(listing, instruction);
    for (int32_t at = 0; at < instruction->operand_count; at++) {
      if (operands[at].first == REG_EXEC_LO && (operands[at].access & ACCESS_WRITE)) {
        return instruction;
      }
    }
  }
  return NULL;
}

// The entry is copied, since an edge may lead back to it.
void enter_node(Evaluator *evaluator, int32_t node, const Constants *entry) {
  evaluator->block = block_of(evaluator->listing, node);
  evaluator->slice = &evaluator->slices[node];
  load(evaluator, entry);
  join_constants(evaluator, &evaluator->entry, true);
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
  Bits tested = is_nonzero(value_in(evaluator, register_tested(last)).bits);
  bool is_zero = branches_on_zero(evaluator->listing, last) == (kind == IS_TAKEN);
  if (is_exact(tested)) {
    evaluator->has_branched_by_wave |= (origins_of_test(evaluator) & BY_INDEX) != 0;
    return is_zero == !tested.ones;
  }
  if (is_zero && register_tested(last) == REG_EXEC_LO) {
    run_block(evaluator, last_write_of_exec(evaluator->listing, evaluator->block));
  }
  return true;
}

uint8_t origins_of_test(const Evaluator *evaluator) {
  const Instruction *last = last_of(evaluator->listing, evaluator->block);
  return last->flags & IS_CONDITIONAL ? origins_in(evaluator, register_tested(last)) : 0;
}

static void save(const Evaluator *evaluator, Constants *into) {
  memcpy(into->origins, evaluator->origins, sizeof(Origins));
  into->known.count = 0;
  for (int32_t word = 0; word < REGISTER_WORDS; word++) {
    FOR_EACH_BIT(bit, evaluator->is_known[word]) {
      VEC_PUSH(evaluator->arena, &into->known, evaluator->registers[((size_t)word * 64) + bit]);
    }
  }
}

bool join_constants(const Evaluator *evaluator, Constants **into, bool is_first) {
  Constants *entry = *into = *into ? *into : ZERO_ARRAY(evaluator->arena, Constants, 1);
  if (is_first) {
    save(evaluator, entry);
    return true;
  }
  int32_t kept = 0;
  bool changed = false;
  for (int32_t at = 0; at < entry->known.count; at++) {
    Constant old = entry->known.items[at];
    Constant now = value_in(evaluator, old.reg);
    bool agrees = now.bits.ones == old.bits.ones && now.bits.known == old.bits.known &&
                  now.stride == old.stride;
    changed |= !agrees || now.is_mask > old.is_mask;
    old.is_mask |= now.is_mask;
    entry->known.items[kept] = old;
    kept += agrees;
  }
  entry->known.count = kept;
  for (int32_t origin = 0; origin < ORIGIN_COUNT; origin++) {
    for (int32_t word = 0; word < REGISTER_WORDS; word++) {
      changed |= (evaluator->origins[origin][word] & ~entry->origins[origin][word]) != 0;
      entry->origins[origin][word] |= evaluator->origins[origin][word];
    }
  }
  return changed;
}

Evaluator *create_evaluator(Arena *arena, const Listing *listing) {
  Evaluator *evaluator = ZERO_ARRAY(arena, Evaluator, 1);
  evaluator->arena = arena;
  evaluator->listing = listing;
  evaluator->slices = find_slices(arena, listing);
  return evaluator;
}

void start_wave(Evaluator *evaluator, int32_t wave, const Function *function) {
  bool is_kernel = function->is_kernel || !(function->returns || function->runs_off);
  ThreadIds ids = function->launch.thread_ids;
  memset(evaluator->origins, 0, sizeof(Origins));
  forget_all(evaluator);
  if (is_kernel && ids != IDS_ALONG_Y) {
    Bits first = {(uint32_t)wave * LANES, ids == IDS_ALONG_X ? UINT32_MAX : X_BITS};
    assign(evaluator, 0, (Constant){first, .stride = 1});
  }
  set_origins(evaluator, 0, is_kernel ? BY_INDEX : BY_OTHER);
  Bits index = {(uint32_t)wave << WAVE_INDEX_SHIFT, (MOST_WAVES - 1U) << WAVE_INDEX_SHIFT};
  assign(evaluator, REG_WAVE_INDEX, (Constant){.bits = index});
  set_origins(evaluator, REG_WAVE_INDEX, BY_INDEX);
  assign(evaluator, REG_EXEC_LO, (Constant){exactly(UINT32_MAX), .is_mask = true});
  set_origins(evaluator, REG_EXEC_LO, 0);
}

bool has_branched_by_wave(const Evaluator *evaluator) { return evaluator->has_branched_by_wave; }
