// Packed 32-bit float arithmetic as raw words. AMD's own assembler lets op_sel_hi pick the high
// half of a scalar source, and llvm-mc has no spelling for that, so only the words keep every bit.
#include "targets/amd/gfx1250/read/reader.h"

enum { VOP3P = 0xcc, SOURCE_BITS = 9, FIRST_VGPR = 256, SCALAR_CODES = 128 };

static const char *name_of(uint32_t word) {
  switch (word >> 16) {
  case VOP3P << 8 | 0x1f:
    return "v_pk_fma_f32";
  case VOP3P << 8 | 0x28:
    return "v_pk_mul_f32";
  case VOP3P << 8 | 0x29:
    return "v_pk_add_f32";
  default:
    return NULL;
  }
}

static int32_t count_sources(const Words *words) {
  return span_is(span_of(name_of(words->items[0])), "v_pk_fma_f32") ? 3 : 2;
}

static uint32_t source_code(const Words *words, int32_t source) {
  return words->items[1] >> (SOURCE_BITS * source) & ((1 << SOURCE_BITS) - 1);
}

// Its sources are pairs of plain registers, or inline constants.
static bool is_packed(const Words *words) {
  bool is_plain = words->count == 2 && name_of(words->items[0]);
  for (int32_t source = 0; is_plain && source < count_sources(words); source++) {
    uint32_t code = source_code(words, source);
    is_plain = code < SGPR_COUNT || code >= FIRST_VGPR || (code >= SCALAR_CODES && code <= 208) ||
               (code >= 240 && code <= 248);
  }
  return is_plain;
}

bool has_no_spelling(const Words *words) {
  if (!is_packed(words)) {
    return false;
  }
  uint32_t halves =
      (words->items[0] >> 11 & 7) | (words->items[1] >> 27 & 3) | (words->items[0] >> 12 & 4);
  for (int32_t source = 0; source < count_sources(words); source++) {
    if (source_code(words, source) < SGPR_COUNT && (halves >> source & 1)) {
      return true;
    }
  }
  return false;
}

static void add_pair(Reader *reader, Instruction *instruction, Operand operand) {
  operand.count = 2;
  instruction->banks_used |= (uint8_t)(3 << (2 * operand.field));
  VEC_PUSH(reader->arena, &reader->listing->operands, operand);
  instruction->operand_count++;
}

bool decode_packed(Reader *reader, Instruction *instruction, const Words *words) {
  if (!is_packed(words)) {
    return false;
  }
  instruction->mnemonic =
      (int16_t)find_mnemonic(reader->listing->mnemonics, span_of(name_of(words->items[0])));
  instruction->kind = KIND_VALU;
  instruction->flags |= READS_EXEC;
  instruction->has_modifiers = true;
  instruction->words = 2;
  add_pair(
      reader, instruction,
      (Operand){.first = words->items[0] & UINT8_MAX, .access = ACCESS_WRITE, .field = FIELD_DST});
  for (int32_t source = 0; source < count_sources(words); source++) {
    uint32_t code = source_code(words, source);
    bool is_vector = code >= FIRST_VGPR;
    if (is_vector || code < SGPR_COUNT) {
      add_pair(reader, instruction,
               (Operand){(uint16_t)(is_vector ? code - FIRST_VGPR : REG_S0 + code), 0, ACCESS_READ,
                         (uint8_t)(is_vector ? source : FIELD_NONE), (uint8_t)(source + 1)});
    }
  }
  VEC_PUSH(reader->arena, &reader->listing->operands,
           (Operand){REG_EXEC_LO, 1, ACCESS_READ, FIELD_NONE, IMPLICIT});
  instruction->operand_count++;
  reader->hash = hash_number(1, (uint64_t)words->items[0] << 32 | words->items[1]);
  return true;
}
