// One instruction: its mnemonic, and the role of each operand.
#include "targets/amd/gfx1250/read/part.h"

enum { LONGEST_MNEMONIC = 48 };

Instruction *add_instruction(Reader *reader, Kind kind, const char *start) {
  Listing *listing = reader->listing;
  if (listing->instructions.count == MOST_INSTRUCTIONS) {
    reject(reader->context, &PAST_LIMIT, here(reader), "more than %d instructions",
           MOST_INSTRUCTIONS);
  }
  bool expanded = reader->frames.count > 0;
  ptrdiff_t column = expanded ? 0 : MAX(start - reader->line_start, 0);
  VEC_PUSH(reader->arena, &listing->instructions,
           (Instruction){.line = reader->line,
                         .flags = expanded ? IS_EXPANDED | IS_FENCE : 0,
                         .operands = listing->operands.count,
                         .column = (uint16_t)MIN(column + 1, UINT16_MAX),
                         .mnemonic = SPS_NONE,
                         .kind = (uint8_t)kind});
  return newest(reader);
}

static int32_t look_up(const Mnemonics *mnemonics, Span name) {
  while (span_ends(name, "_e32") || span_ends(name, "_e64") || span_ends(name, "_dpp")) {
    name.length -= 4;
  }
  return find_mnemonic(mnemonics, name);
}

static int32_t find_in_any_case(const Mnemonics *mnemonics, Span name) {
  int32_t found = look_up(mnemonics, name);
  if (found != SPS_NONE || name.length > LONGEST_MNEMONIC) {
    return found;
  }
  char lower[LONGEST_MNEMONIC];
  for (size_t at = 0; at < name.length; at++) {
    lower[at] = lower_case(name.start[at]);
  }
  return look_up(mnemonics, (Span){lower, name.length});
}

// Roles -------------------------------------------------------------------------------------------

static const Operand ROLES[128] = {
    ['D'] = {.access = ACCESS_WRITE, .field = FIELD_DST},
    ['X'] = {.access = ACCESS_READ | ACCESS_WRITE, .field = FIELD_DST},
    ['d'] = {.access = ACCESS_READ, .field = FIELD_DST},
    ['0'] = {.access = ACCESS_READ, .field = FIELD_SRC0},
    ['1'] = {.access = ACCESS_READ, .field = FIELD_SRC1},
    ['2'] = {.access = ACCESS_READ, .field = FIELD_SRC2},
    ['Y'] = {.access = ACCESS_READ | ACCESS_WRITE, .field = FIELD_SRC0},
    ['r'] = {.access = ACCESS_READ, .field = FIELD_NONE},
    ['S'] = {.access = ACCESS_WRITE, .field = FIELD_NONE},
    ['M'] = {.access = ACCESS_READ | ACCESS_WRITE, .field = FIELD_NONE}};

static void add_implicit(Part *part, uint16_t first, uint8_t access) {
  if (access) {
    push_operand(part->reader, part->instruction,
                 (Operand){first, 1, access, FIELD_NONE, IMPLICIT});
  }
}

void reject_operands(const Part *part, const char *fault) {
  reject(part->reader->context, &BAD_ASSEMBLY, place_of(part->reader->listing, part->instruction),
         "`%.*s` %s", SPAN_ARGS(part->mnemonic->name), fault);
}

static void add_written(Part *part, int32_t position, char letter) {
  const Written *written = &part->written[position];
  Operand operand = written->range;
  Operand role = ROLES[(uint8_t)letter];
  if (!written->is_register && (role.access & ACCESS_WRITE)) {
    reject_operands(part, "needs a register to write");
  }
  if (!operand.count) {
    return;
  }
  operand.access |= role.access | (part->keeps_lanes && letter == 'D' ? ACCESS_READ : 0);
  operand.field = operand.first < VGPR_COUNT ? role.field : FIELD_NONE;
  operand.position = (uint8_t)position;
  push_operand(part->reader, part->instruction, operand);
}

static const char *choose_shape(const Part *part, int32_t count) {
  const char *shape = part->mnemonic->opcode->shape;
  int32_t seen = 0;
  for (const char *letter = shape;; letter++) {
    if (*letter && *letter != '/') {
      seen += *letter != 'V' && *letter != 'v';
    } else if (seen == count) {
      return shape;
    } else if (!*letter) {
      reject_operands(part, "has the wrong number of operands");
    } else {
      shape = letter + 1;
      seen = 0;
    }
  }
}

static void add_roles(Part *part) {
  Instruction *instruction = part->instruction;
  bool returns = part->returns && is_vmem(instruction->kind) && (instruction->flags & IS_ATOMIC);
  int32_t position = returns && instruction->kind != KIND_BUFFER;
  const char *shape = choose_shape(part, part->count - position);
  if (returns) {
    instruction->counters ^= 1 << STORECNT | 1 << LOADCNT;
    add_written(part, 0, position ? 'D' : 'X');
    shape += !position;
    position = 1;
  }
  for (; *shape && *shape != '/'; shape++) {
    if (*shape == 'V' || *shape == 'v') {
      add_implicit(part, REG_VCC_LO, *shape == 'V' ? ACCESS_WRITE : ACCESS_READ);
    } else {
      add_written(part, position++, *shape);
    }
  }
}

static uint8_t access_of(uint32_t flags, uint32_t reads, uint32_t writes) {
  return (flags & reads ? ACCESS_READ : 0) | (flags & writes ? ACCESS_WRITE : 0);
}

static void add_implicits(Part *part) {
  uint32_t flags = part->instruction->flags;
  add_implicit(part, REG_EXEC_LO, access_of(flags, READS_EXEC, WRITES_EXEC));
  add_implicit(part, REG_SCC, access_of(flags, READS_SCC, WRITES_SCC));
  add_implicit(part, REG_VCC_LO, access_of(flags, READS_VCC, 0));
  add_implicit(part, REG_M0, access_of(flags, READS_M0, 0));
  if (part->instruction->kind == KIND_SALU && (flags & WRITES_EXEC) &&
      span_ends(part->mnemonic->name, "b64")) {
    add_implicit(part, REG_EXEC_HI, ACCESS_READ | ACCESS_WRITE);
  }
}

// A last-use load lets the cache drop what it read, even if that is dirty, so it acts as a store.
static void judge_load(const Part *part) {
  enum { WIDEST_ATOMIC = 2 };
  Instruction *load = part->instruction;
  if (part->is_last_use && (load->flags & READS_GLOBAL)) {
    load->flags |= WRITES_GLOBAL;
  }
  bool is_shared = load->kind != KIND_SMEM && load->kind != KIND_SCRATCH;
  if (!is_shared || load->special == OP_TRANSPOSE || (load->flags & (WRITES_LDS | WRITES_GLOBAL))) {
    return;
  }
  if (part->written[0].range.count <= WIDEST_ATOMIC) {
    load->strength = MAY_BE_ATOMIC;
  } else if (load->kind == KIND_DS) {
    load->strength = MAY_BE_VOLATILE;
  }
}

// Keeps `count` of them from position `first` on, in the slots from `slot` on. So each is in the
// slot of its position, but a VOPD has two slots for each half's sources.
static void keep_constants(const Part *part, int32_t first, int32_t count, int32_t slot) {
  Instruction *instruction = part->instruction;
  for (int32_t at = first; at < MIN(part->count, first + count); at++, slot++) {
    const Written *written = &part->written[at];
    if (written->is_known && written->number >= INT32_MIN && written->number <= UINT32_MAX) {
      instruction->constants[slot] = (int32_t)(uint32_t)written->number;
      instruction->known_constants |= (uint8_t)(1 << slot);
    }
  }
}

// The whole ---------------------------------------------------------------------------------------

static void read_part(Part *part, int32_t mnemonic) {
  Reader *reader = part->reader;
  Instruction *instruction = part->instruction;
  part->mnemonic = get_mnemonic(reader->listing->mnemonics, mnemonic);
  part->count = 0;
  instruction->flags |= part->mnemonic->opcode->flags;
  reader->hash = hash_number(reader->hash, (uint64_t)mnemonic);
  if (instruction->kind == KIND_DELAY) { // only a hint, so what it says is of no account
    while (!at_statement_end(reader)) {
      reader->at += 1 + strcspn(reader->at + 1, "\n;/");
    }
    return;
  }
  if (instruction->special == OP_WAIT_ALU && peek(reader) == 'd' &&
      span_starts(span_between(reader->at, reader->end), "depctr_")) {
    read_alu_fields(part);
  }
  read_items(part);
  add_roles(part);
}

static void read_second_half(Part *part) {
  Reader *reader = part->reader;
  if (peek(reader) != ':' || reader->at[1] != ':') {
    expected(reader, "`::` and the other half");
  }
  reader->at += 2;
  (void)peek(reader);
  Span name = take_name(reader);
  const Mnemonics *mnemonics = reader->listing->mnemonics;
  int32_t mnemonic = find_in_any_case(mnemonics, name);
  if (mnemonic != SPS_NONE && (get_mnemonic(mnemonics, mnemonic)->opcode->flags & IS_DUAL)) {
    read_part(part, mnemonic);
    keep_constants(part, 1, 2, 2);
    part->instruction->value = mnemonic;
    return;
  }
  if (!span_starts(name, "v_dual_") || at_statement_end(reader)) {
    reader->at = name.start;
    expected(reader, "the other half");
  }
  part->instruction->kind = KIND_UNKNOWN;
  reader->at = name.start;
}

void adopt_opcode(const Reader *reader, Instruction *instruction, int32_t mnemonic) {
  const Opcode *opcode = get_mnemonic(reader->listing->mnemonics, mnemonic)->opcode;
  instruction->mnemonic = (int16_t)mnemonic;
  instruction->kind = opcode->kind;
  instruction->special = opcode->special;
  instruction->counters = opcode->counters;
  instruction->matrix_gap = opcode->matrix_gap;
  instruction->matrix_cycles = opcode->matrix_cycles;
  instruction->flags |= opcode->flags;
}

static void read_known(Reader *reader, Instruction *instruction, int32_t mnemonic, Span name) {
  const Opcode *opcode = get_mnemonic(reader->listing->mnemonics, mnemonic)->opcode;
  adopt_opcode(reader, instruction, mnemonic);
  Part part; // `written` is filled as it is read
  memset(&part, 0, offsetof(Part, written));
  part.reader = reader;
  part.instruction = instruction;
  read_part(&part, mnemonic);
  measure_part(&part, name);
  if (opcode->flags & IS_DUAL) {
    keep_constants(&part, 1, 2, 0);
    read_second_half(&part);
  } else if (opcode->kind <= KIND_VALU) {
    keep_constants(&part, 0, COUNT_OF(instruction->constants), 0);
  } else if (opcode->flags & (READS_LDS | READS_GLOBAL)) {
    judge_load(&part);
  }
  add_implicits(&part);
  if (opcode->kind > KIND_TENSOR || opcode->special ||
      (opcode->kind == KIND_SALU && part.written[0].range.first == REG_M0)) {
    decode_immediates(&part);
  }
  if (instruction->kind != KIND_UNKNOWN && !at_statement_end(reader)) {
    expected(reader, "the end of the line");
  }
}

void read_instruction(Reader *reader, Span name) {
  Instruction *instruction = add_instruction(reader, KIND_UNKNOWN, name.start);
  int32_t mnemonic = find_in_any_case(reader->listing->mnemonics, name);
  reader->hash = 0;
  if (mnemonic != SPS_NONE) {
    read_known(reader, instruction, mnemonic, name);
  }
  if (instruction->kind == KIND_UNKNOWN) {
    read_unknown(reader, instruction, name);
  }
  bool takes_tokens = (instruction->flags & TOUCHES_LDS) ||
                      (is_barrier(instruction->kind) && instruction->value == WORKGROUP_BARRIER);
  if (takes_tokens && *reader->at == '/') {
    read_tokens(reader, instruction);
  }
  instruction->signature = reader->hash;
}
