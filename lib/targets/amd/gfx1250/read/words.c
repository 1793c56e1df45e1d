// The instructions that AMD's own assembler encodes in ways that LLVM 22 cannot decode or spell:
// tensor copies and some WMMAs, with other bits in unused fields; and packed float arithmetic that
// picks the high half of a scalar source. Only their raw words keep every bit, so those are
// decoded.
#include "targets/amd/gfx1250/read/reader.h"

// The high half of a first word.
enum {
  PACKED_FMA = 0xcc1f,
  PACKED_MUL = 0xcc28,
  PACKED_ADD = 0xcc29,
  WMMA_MIXED = 0xcc33,
  WMMA_SCALES = 0xcc35,
  WMMA_WIDE_SCALES = 0xcc3a,
  WMMA_F4 = 0xcc88,
  TENSOR_COPY = 0xd031
};

// The codes of a source.
enum {
  NULL_CODE = 124,
  FIRST_INTEGER = 128,
  LAST_INTEGER = 208,
  FIRST_FLOAT = 240,
  LAST_FLOAT = 248
};
enum { FIRST_VGPR = 256, SOURCE_BITS = 9, MOST_OPERANDS = 6 };

typedef struct Decoded {
  const char *name;
  uint32_t flags;
  bool is_narrow; // a WMMA with no 8-bit input
  bool is_plain;  // its operands are numbered registers and inline constants
  int32_t count;
  int32_t position;
  Operand operands[MOST_OPERANDS];
} Decoded;

int32_t length_of_odd(uint32_t word) {
  switch (word >> 16) {
  case PACKED_FMA:
  case PACKED_MUL:
  case PACKED_ADD:
  case WMMA_F4:
    return 2;
  case TENSOR_COPY:
    return 3;
  case WMMA_SCALES:
  case WMMA_WIDE_SCALES:
    return 4;
  default:
    return 0;
  }
}

static void add_operand(Decoded *decoded, uint32_t code, int32_t count, BankField field) {
  uint8_t position = (uint8_t)decoded->position++;
  bool is_vector = code >= FIRST_VGPR;
  if (is_vector || code + count <= SGPR_COUNT) {
    decoded->operands[decoded->count++] =
        (Operand){(uint16_t)(is_vector ? code - FIRST_VGPR : REG_S0 + code), (uint8_t)count,
                  field == FIELD_DST ? ACCESS_WRITE : ACCESS_READ,
                  (uint8_t)(is_vector ? field : FIELD_NONE), position};
  } else {
    decoded->is_plain &= code == NULL_CODE || (code >= FIRST_INTEGER && code <= LAST_INTEGER) ||
                         (code >= FIRST_FLOAT && code <= LAST_FLOAT);
  }
}

static uint32_t source_code(const uint32_t *words, int32_t source) {
  return words[1] >> (SOURCE_BITS * source) & ((1 << SOURCE_BITS) - 1);
}

static uint32_t op_sel(const uint32_t *words) { return words[0] >> 11 & 7; }
static uint32_t op_sel_hi(const uint32_t *words) {
  return (words[1] >> 27 & 3) | (words[0] >> 12 & 4);
}

// `widths` has the result's, then each source's, and ends with 0.
static void add_valu_operands(Decoded *decoded, const uint32_t *words, const int32_t *widths) {
  add_operand(decoded, FIRST_VGPR + (words[0] & UINT8_MAX), widths[0], FIELD_DST);
  for (int32_t source = 0; widths[source + 1]; source++) {
    add_operand(decoded, source_code(words, source), widths[source + 1], (BankField)source);
  }
}

// Formats are FP8, BF8, FP6, BF6 and FP4.
static int32_t width_of_format(uint32_t format) {
  return format < 2 ? 16 : 12 - (format > 3 ? 4 : 0);
}

static void decode_matrix(Decoded *decoded, const uint32_t *words) {
  if (words[0] >> 16 == WMMA_F4) {
    add_valu_operands(decoded, words, (const int32_t[]){16, 16, 8, 16, 0});
    return;
  }
  decoded->is_plain &= words[0] >> 16 == WMMA_MIXED;
  decoded->is_narrow = op_sel(words) > 1 && op_sel_hi(words) > 1;
  add_valu_operands(decoded, words,
                    (const int32_t[]){8, width_of_format(op_sel(words)),
                                      width_of_format(op_sel_hi(words)), 8, 0});
}

static void decode_scaled(Decoded *decoded, const uint32_t *words) {
  static const char *const names[2][2] = {
      {"v_wmma_scale_f32_16x16x128_f8f6f4", "v_wmma_scale_f32_32x16x128_f4"},
      {"v_wmma_scale16_f32_16x16x128_f8f6f4", "v_wmma_scale16_f32_32x16x128_f4"}};
  bool is_wide = words[0] >> 16 == WMMA_WIDE_SCALES;
  decoded->name = names[is_wide][words[2] >> 16 == WMMA_F4];
  decoded->flags = (op_sel(words) & 4 ? REUSES_A : 0) | (op_sel_hi(words) & 4 ? REUSES_B : 0);
  decode_matrix(decoded, words + 2);
  for (int32_t source = 0; source < 2; source++) {
    add_operand(decoded, source_code(words, source), 1 + is_wide, FIELD_NONE);
  }
}

static void decode_tensor_copy(Decoded *decoded, const uint32_t *words) {
  enum { LOAD = 0, STORE = 0x4000, LAST_USE = 3 };
  uint32_t low = words[0] & UINT16_MAX;
  decoded->is_plain &= low == LOAD || low == STORE;
  decoded->name = low == LOAD ? "tensor_load_to_lds" : "tensor_store_from_lds";
  decoded->flags = (words[1] >> 18 & 3 ? IS_COHERENT : 0) |
                   ((words[1] >> 20 & 7) == LAST_USE ? WRITES_GLOBAL : 0);
  for (int32_t group = 0; group < 4; group++) {
    add_operand(decoded, words[2] >> (8 * group) & UINT8_MAX, group == 1 ? 8 : 4, FIELD_NONE);
  }
}

static Decoded decode(const Words *all) {
  const uint32_t *words = all->items;
  Decoded decoded = {.is_plain = all->count && all->count == length_of_odd(words[0])};
  switch (decoded.is_plain ? words[0] >> 16 : 0) {
  case PACKED_FMA:
    decoded.name = "v_pk_fma_f32";
    add_valu_operands(&decoded, words, (const int32_t[]){2, 2, 2, 2, 0});
    break;
  case PACKED_MUL:
  case PACKED_ADD:
    decoded.name = words[0] >> 16 == PACKED_MUL ? "v_pk_mul_f32" : "v_pk_add_f32";
    add_valu_operands(&decoded, words, (const int32_t[]){2, 2, 2, 0});
    break;
  case WMMA_F4:
    decoded.name = "v_wmma_f32_32x16x128_f4";
    decode_matrix(&decoded, words);
    break;
  case WMMA_SCALES:
  case WMMA_WIDE_SCALES:
    decode_scaled(&decoded, words);
    break;
  case TENSOR_COPY:
    decode_tensor_copy(&decoded, words);
    break;
  default:
    break;
  }
  return decoded;
}

const char *name_of_odd(const Words *words) {
  Decoded decoded = decode(words);
  return decoded.is_plain ? decoded.name : NULL;
}

bool picks_scalar_half(const Words *words) {
  Decoded decoded = decode(words);
  uint32_t halves = op_sel(words->items) | op_sel_hi(words->items);
  for (int32_t at = 1; decoded.is_plain && at < decoded.count; at++) {
    if (decoded.operands[at].first >= REG_S0 &&
        (halves >> (decoded.operands[at].position - 1) & 1)) {
      return true;
    }
  }
  return false;
}

bool decode_odd(Reader *reader, Instruction *instruction, const Words *words) {
  Decoded decoded = decode(words);
  if (!decoded.is_plain) {
    return false;
  }
  adopt_opcode(reader, instruction,
               find_mnemonic(reader->listing->mnemonics, span_of(decoded.name)));
  instruction->flags |= decoded.flags;
  instruction->has_modifiers = true;
  instruction->words = (uint8_t)words->count;
  if (decoded.is_narrow) {
    instruction->matrix_gap = NARROW_MATRIX_GAP;
    instruction->matrix_cycles = NARROW_MATRIX_CYCLES;
  }
  for (int32_t at = 0; at < decoded.count; at++) {
    push_operand(reader, instruction, decoded.operands[at]);
  }
  push_operand(reader, instruction, (Operand){REG_EXEC_LO, 1, ACCESS_READ, FIELD_NONE, IMPLICIT});
  return true;
}
