// An address is exact only if it is made as compilers and Tensile make one: s_get_pc, plus the
// distance to a label. Any other arithmetic on it may lead anywhere.
#include "targets/amd/gfx1250/read/addresses.h"

#include "support/bisect.h"

enum { MOST_PER_REGISTER = 64, FARTHEST_GET_PC = 8 };

static const Address NOTHING = {0, NO_ADDRESS, SPS_NONE, SPS_NONE};
static const Address SAVED = {0, SAVED_ADDRESS, SPS_NONE, SPS_NONE};
static const Address ANYWHERE = {0, COMPUTED, SPS_NONE, SPS_NONE};

// Sets --------------------------------------------------------------------------------------------

static int32_t place_of_register(const Addresses *set, int32_t reg) {
  return set->count ? FIRST_AT_LEAST(Address, reg, set->items, set->count, reg) : 0;
}

Held held_in(const Addresses *set, int32_t reg) {
  int32_t first = place_of_register(set, reg);
  int32_t end = place_of_register(set, reg + 1);
  return first < end ? (Held){set->items + first, set->items + end}
                     : (Held){&NOTHING, &NOTHING + 1};
}

static void forget(Addresses *set, int32_t first_register, int32_t count) {
  int32_t first = place_of_register(set, first_register);
  int32_t end = place_of_register(set, first_register + count);
  if (first < end) {
    memmove(set->items + first, set->items + end, (size_t)(set->count - end) * sizeof(Address));
    set->count -= end - first;
  }
}

// COMPUTED stands for all else, so a register's share of the set stays small.
static bool add_address(Arena *arena, Addresses *set, Address address) {
  int32_t first = place_of_register(set, address.reg);
  int32_t end = first;
  for (; end < set->count && set->items[end].reg == address.reg; end++) {
    if (set->items[end].kind == COMPUTED || !memcmp(&set->items[end], &address, sizeof address)) {
      return false;
    }
  }
  if (address.kind == COMPUTED || end - first == MOST_PER_REGISTER) {
    forget(set, address.reg, 1);
    address = (Address){address.reg, COMPUTED, SPS_NONE, SPS_NONE};
    end = first;
  }
  VEC_RESERVE(arena, set, set->count + 1);
  memmove(set->items + end + 1, set->items + end, (size_t)(set->count++ - end) * sizeof(Address));
  set->items[end] = address;
  return true;
}

static Address in_register(int32_t reg, Address address) {
  address.reg = reg;
  return address;
}

void set_address(Arena *arena, Addresses *set, Address address) {
  forget(set, address.reg, 1);
  if (address.kind != NO_ADDRESS) {
    add_address(arena, set, address);
  }
}

bool join_addresses(Arena *arena, Addresses *into, const Addresses *from) {
  bool grew = false;
  for (int32_t at = 0; at < into->count; at++) {
    if (held_in(from, into->items[at].reg).first == &NOTHING) {
      grew |= add_address(arena, into, in_register(into->items[at].reg, NOTHING));
    }
  }
  for (int32_t at = 0; at < from->count; at++) {
    Address address = from->items[at];
    if (held_in(into, address.reg).first == &NOTHING) {
      add_address(arena, into, in_register(address.reg, NOTHING));
    }
    grew |= add_address(arena, into, address);
  }
  return grew;
}

// Symbols -----------------------------------------------------------------------------------------

static bool is_code(const Reader *reader, int32_t symbol) {
  return block_named(reader, &reader->symbols.items[symbol]) != SPS_NONE;
}

static const Reference *reference_of(const Reader *reader, int32_t index) {
  int32_t count = reader->references.count;
  const Reference *references = reader->references.items;
  int32_t at = count ? FIRST_AT_LEAST(Reference, instruction, references, count, index) : 0;
  return at < count && references[at].instruction == index ? &references[at] : NULL;
}

// The s_get_pc that the reference counts from exactly, or SPS_NONE. A symbol alone counts from its
// own literal, which is the second word of its instruction.
static int32_t origin_of(const Reader *reader, const Reference *reference, int64_t addend) {
  const Instruction *instructions = reader->listing->instructions.items;
  if (reference->value.base.length) {
    int32_t base = table_get(&reader->symbol_numbers, reference->value.base);
    int32_t origin = base == SPS_NONE ? SPS_NONE : reader->symbols.items[base].label - 1;
    return addend == 0 && origin >= 0 && instructions[origin].special == OP_GET_PC ? origin
                                                                                   : SPS_NONE;
  }
  int64_t bytes = 4;
  for (int32_t at = reference->instruction - 1;
       at >= MAX(reference->instruction - FARTHEST_GET_PC, 0) && !instructions[at].spare_words;
       bytes += 4 * (int64_t)instructions[at--].words) {
    if (instructions[at].special == OP_GET_PC) {
      return bytes == addend ? at : SPS_NONE;
    }
  }
  return SPS_NONE;
}

// The linker keeps any distance to data right, so that needs no more following.
static Address named_by(const Reader *reader, const Reference *reference, int64_t more) {
  const Value *value = &reference->value;
  int64_t addend = value->addend + more;
  bool is_absolute = span_starts(value->relocation, "abs");
  if (span_ends(value->relocation, "hi")) {
    return NOTHING;
  }
  if (is_absolute && value->is_sum && !value->base.length && addend == 0) {
    return (Address){0, SYMBOL_ADDRESS, SPS_NONE, reference->symbol};
  }
  if (reader->symbols.items[reference->symbol].label == SPS_NONE && !value->relocation.length) {
    return NOTHING; // a number that is set later
  }
  if (!is_code(reader, reference->symbol) || span_starts(value->relocation, "got")) {
    return is_absolute ? NOTHING : (Address){0, DISTANCE, SPS_NONE, reference->symbol};
  }
  int32_t origin = value->is_sum && !is_absolute ? origin_of(reader, reference, addend) : SPS_NONE;
  if (origin != SPS_NONE) {
    return (Address){0, DISTANCE, origin, reference->symbol};
  }
  return is_absolute ? ANYWHERE : NOTHING;
}

// Instructions ------------------------------------------------------------------------------------

typedef enum Operation { OTHER_OPERATION, COPY, ADD, SUBTRACT, NEGATE, HIGH_HALF } Operation;

static Operation operation_of(const Listing *listing, const Instruction *instruction) {
  static const struct {
    const char *prefix;
    Operation operation;
  } operations[] = {{"s_mov_", COPY},           {"s_cselect_", COPY},       {"s_cmov_", COPY},
                    {"s_add_co_ci", HIGH_HALF}, {"s_sub_co_ci", HIGH_HALF}, {"s_add_", ADD},
                    {"s_sub_", SUBTRACT},       {"s_abs_", NEGATE}};
  Span name = get_mnemonic(listing->mnemonics, instruction->mnemonic)->name;
  for (size_t at = 0; at < COUNT_OF(operations); at++) {
    if (span_starts(name, operations[at].prefix)) {
      return operations[at].operation;
    }
  }
  return OTHER_OPERATION;
}

static bool points_into_code(const Reader *reader, Address address) {
  return address.kind == PROGRAM_COUNTER || address.kind == RETURN_ADDRESS ||
         address.kind == SAVED_ADDRESS || address.kind == COMPUTED ||
         (address.kind == SYMBOL_ADDRESS && is_code(reader, address.symbol));
}

static Address combine(const Reader *reader, Operation operation, Address a, Address b,
                       bool is_got) {
  if (operation == NEGATE && a.kind == DISTANCE) {
    a.kind = DISTANCE_BACK;
    return a;
  }
  if (operation == ADD && b.kind == PROGRAM_COUNTER) {
    Address distance = a;
    a = b;
    b = distance;
  }
  bool fits = (operation == ADD && b.kind == DISTANCE) ||
              (operation == SUBTRACT && b.kind == DISTANCE_BACK);
  if (fits && a.kind == PROGRAM_COUNTER && (b.origin == a.origin || b.origin == SPS_NONE)) {
    return (Address){0, is_got ? GOT_ENTRY : SYMBOL_ADDRESS, SPS_NONE, b.symbol};
  }
  return points_into_code(reader, a) || points_into_code(reader, b) ? ANYWHERE : NOTHING;
}

typedef struct Follower {
  Reader *reader;
  Addresses *set;
  Addresses results;
  const Instruction *instruction;
  const Reference *reference;
} Follower;

static int32_t find_sources(const Follower *follower, Held *sources, int32_t room) {
  const Instruction *instruction = follower->instruction;
  const Operand *operand = operands_of(follower->reader->listing, instruction);
  int32_t count = 0;
  for (const Operand *end = operand + instruction->operand_count; operand < end; operand++) {
    if ((operand->access & ACCESS_READ) && operand->position != IMPLICIT && count < room) {
      sources[count++] = held_in(follower->set, operand->first);
    }
  }
  return count;
}

static void add_result(Follower *follower, Address address) {
  const Operand *result = operands_of(follower->reader->listing, follower->instruction);
  add_address(follower->reader->arena, &follower->results, in_register(result->first, address));
}

static void compute(Follower *follower) {
  enum { MOST_SOURCES = 3 };
  const Reader *reader = follower->reader;
  const Instruction *instruction = follower->instruction;
  Operation operation = operation_of(reader->listing, instruction);
  Held sources[MOST_SOURCES];
  int32_t count = find_sources(follower, sources, MOST_SOURCES - 1);
  int64_t more = count == 0 && operation == ADD
                     ? (int64_t)instruction->constants[1] + instruction->constants[2]
                     : 0;
  Address named = follower->reference ? named_by(reader, follower->reference, more) : NOTHING;
  if (count == 0 && (operation == ADD || operation == COPY)) {
    add_result(follower, named);
    return;
  }
  if (follower->reference || instruction->known_constants || operation != COPY) {
    sources[count++] = (Held){&named, &named + 1};
  }
  bool is_got = follower->reference && span_starts(follower->reference->value.relocation, "got");
  for (int32_t at = 0; operation == COPY && at < count; at++) {
    for (const Address *copied = sources[at].first; copied < sources[at].end; copied++) {
      add_result(follower, *copied);
    }
  }
  for (const Address *a = sources[0].first;
       operation != COPY && operation != HIGH_HALF && count > 1 && a < sources[0].end; a++) {
    for (const Address *b = sources[1].first; b < sources[1].end; b++) {
      add_result(follower, combine(reader, operation, *a, *b, is_got));
    }
  }
}

// Kernels short of scalar registers keep one in a VGPR's lane. Banks are not known yet, so a lane
// is one register for all of them, and never loses what it held.
static int32_t lane_named(const Follower *follower, const char *name, int32_t vector) {
  const Instruction *instruction = follower->instruction;
  const Listing *listing = follower->reader->listing;
  if (instruction->kind != KIND_VALU || !(instruction->known_constants >> 2 & 1) ||
      instruction->operand_count != 2 ||
      !span_is(get_mnemonic(listing->mnemonics, instruction->mnemonic)->name, name)) {
    return SPS_NONE;
  }
  return REGISTER_COUNT + (operands_of(listing, instruction)[vector].first * 32) +
         (instruction->constants[2] & 31);
}

static bool moves_through_lane(Follower *follower) {
  int32_t written = lane_named(follower, "v_writelane_b32", 0);
  int32_t read = lane_named(follower, "v_readlane_b32", 1);
  if (written == SPS_NONE && read == SPS_NONE) {
    return false;
  }
  const Operand *source = operands_of(follower->reader->listing, follower->instruction) + 1;
  Held held = held_in(follower->set, read == SPS_NONE ? source->first : read);
  for (const Address *address = held.first; address < held.end; address++) {
    bool is_number = address->kind == PROGRAM_COUNTER || address->kind == COMPUTED;
    if (points_into_code(follower->reader, *address)) {
      add_address(
          follower->reader->arena, &follower->results,
          in_register(read == SPS_NONE ? written : source[-1].first, is_number ? *address : SAVED));
    }
  }
  return true;
}

// Past a scalar register, nothing shows what becomes of a distance.
static void use(Follower *follower) {
  const Instruction *instruction = follower->instruction;
  const Operand *operand = operands_of(follower->reader->listing, instruction);
  for (const Operand *end = operand + instruction->operand_count; operand < end; operand++) {
    Held held = held_in(follower->set, operand->access & ACCESS_READ ? operand->first : SPS_NONE);
    for (const Address *address = held.first; address < held.end; address++) {
      if (address->kind == PROGRAM_COUNTER || address->kind == COMPUTED ||
          (is_memory(instruction->kind) && points_into_code(follower->reader, *address))) {
        freeze(follower->reader, instruction,
               "this instruction uses an address in the code, or at a fixed distance from it");
      } else if (instruction->kind == KIND_SMEM && operand->position == 1) {
        add_result(follower, address->kind == GOT_ENTRY
                                 ? (Address){0, SYMBOL_ADDRESS, SPS_NONE, address->symbol}
                                 : NOTHING);
      }
    }
  }
}

static void step(Follower *follower, int32_t index) {
  const Instruction *instruction = follower->instruction;
  const Operand *operand = operands_of(follower->reader->listing, instruction);
  bool has_result = instruction->operand_count && operand->position == 0 &&
                    (operand->access & ACCESS_WRITE) && operand->first >= REG_S0;
  follower->results.count = 0;
  if (instruction->special == OP_GET_PC && has_result) {
    add_result(follower, (Address){0, PROGRAM_COUNTER, index, SPS_NONE});
  } else if (instruction->kind == KIND_SALU && has_result) {
    compute(follower);
  } else if (moves_through_lane(follower)) {
    has_result = true;
  } else if (instruction->kind != KIND_SALU && !(instruction->flags & IS_PREFETCH)) {
    use(follower);
  }
  for (const Operand *end = operand + instruction->operand_count; operand < end; operand++) {
    if (operand->access & ACCESS_WRITE) {
      forget(follower->set, operand->first, operand->count);
    }
  }
  const Addresses *results = &follower->results;
  bool has_address = results->count > 1 || (results->count && results->items->kind != NO_ADDRESS);
  for (int32_t at = 0; has_result && has_address && at < results->count; at++) {
    add_address(follower->reader->arena, follower->set, results->items[at]);
  }
}

void follow_addresses(Reader *reader, const Block *block, Addresses *set) {
  Follower follower = {.reader = reader, .set = set};
  if (!reader->reads_pc && !set->count && !reader->references.count) {
    return;
  }
  for (int32_t index = block->first; index < block->first + block->count; index++) {
    const Instruction *instruction = &reader->listing->instructions.items[index];
    bool jumps = instruction->kind == KIND_BRANCH || instruction->kind == KIND_CALL;
    if (!jumps && instruction->operand_count && (set->count || (instruction->flags & IS_FENCE))) {
      follower.instruction = instruction;
      follower.reference = instruction->flags & IS_FENCE ? reference_of(reader, index) : NULL;
      step(&follower, index);
    }
  }
}
