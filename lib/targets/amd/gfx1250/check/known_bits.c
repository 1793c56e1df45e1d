#include "targets/amd/gfx1250/check/known_bits.h"

static const Bits UNKNOWN = {0};

static Operation comparison_named(Span name) {
  static const char *const relations[] = {"_eq_", "_ne_", "_lt_", "_le_", "_gt_", "_ge_"};
  for (size_t at = 0; at < COUNT_OF(relations); at++) {
    if (span_find(name, relations[at])) {
      return (Operation)(EQUAL + at);
    }
  }
  return span_find(name, "_lg_") ? UNEQUAL : NOT_EVALUATED;
}

static Operation operation_named(Span stem, bool is_vector) {
  static const struct {
    const char *name;
    Operation operation;
  } operations[] = {{"mov_b32", MOVE},
                    {"movk_i32", MOVE_SHORT},
                    {"readfirstlane_b32", READ_LANE},
                    {"readlane_b32", READ_LANE},
                    {"and_b32", AND},
                    {"and_saveexec_b32", AND},
                    {"and_not1_b32", AND_NOT},
                    {"and_not1_saveexec_b32", AND_NOT},
                    {"or_b32", OR},
                    {"or_saveexec_b32", OR},
                    {"xor_b32", XOR},
                    {"cselect_b32", SELECT},
                    {"cndmask_b32", SELECT},
                    {"lshl_b32", SHIFT_LEFT},
                    {"lshlrev_b32", SHIFT_LEFT},
                    {"lshr_b32", SHIFT_RIGHT},
                    {"lshrrev_b32", SHIFT_RIGHT},
                    {"ashr_i32", SHIFT_RIGHT},
                    {"ashrrev_i32", SHIFT_RIGHT},
                    {"bfe_u32", EXTRACT},
                    {"add_co_i32", ADD},
                    {"add_co_u32", ADD},
                    {"add_nc_u32", ADD},
                    {"sub_co_i32", SUBTRACT},
                    {"sub_co_u32", SUBTRACT},
                    {"sub_nc_u32", SUBTRACT},
                    {"mul_i32", MULTIPLY},
                    {"bitcmp0_b32", BIT_IS_0},
                    {"bitcmp1_b32", BIT_IS_1}};
  if (span_starts(stem, "cmp")) {
    bool is_integer = span_ends(stem, "_u32") || span_ends(stem, "_i32") || span_ends(stem, "_u16");
    return is_integer ? comparison_named(stem) : NOT_EVALUATED;
  }
  for (size_t at = 0; at < COUNT_OF(operations); at++) {
    if (span_is(stem, operations[at].name) && !(is_vector && span_find(stem, "_co_"))) {
      return operations[at].operation;
    }
  }
  return NOT_EVALUATED;
}

Meaning meaning_of(Span mnemonic) {
  const char *stem = mnemonic.start + (span_starts(mnemonic, "v_dual_") ? strlen("v_dual_") : 2);
  Operation operation =
      operation_named(span_between(stem, span_end(mnemonic)), *mnemonic.start == 'v');
  return (Meaning){(uint8_t)operation, span_ends(mnemonic, "_i32"), span_ends(mnemonic, "16"),
                   span_find(mnemonic, "rev_") || span_find(mnemonic, "cndmask")};
}

Bits both_set(Bits a, Bits b) {
  uint32_t zeros = (a.known & ~a.ones) | (b.known & ~b.ones);
  return (Bits){a.ones & b.ones, zeros | (a.ones & b.ones)};
}

static Bits inverse(Bits a) { return (Bits){~a.ones & a.known, a.known}; }

Bits shifted_right(Bits value, uint32_t count) {
  return (Bits){value.ones >> (count & 31), ~(~value.known >> (count & 31))};
}

static bool compare(Meaning meaning, uint32_t a, uint32_t b) {
  int64_t left = meaning.is_signed ? (int64_t)(int32_t)a : a;
  int64_t right = meaning.is_signed ? (int64_t)(int32_t)b : b;
  bool is_less = left < right;
  bool is_greater = left > right;
  const bool outcomes[] = {a == b, a != b, is_less, !is_greater, is_greater, !is_less};
  return outcomes[meaning.operation - EQUAL];
}

static Bits calculate_exactly(Meaning meaning, uint32_t a, uint32_t b) {
  switch (meaning.operation) {
  case MOVE_SHORT:
    return exactly((uint32_t)(int16_t)a);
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

static Bits shift(Meaning meaning, Bits value, uint32_t count, Bits width) {
  bool may_be_negative = (value.ones | ~value.known) >> 31;
  switch (meaning.operation) {
  case SHIFT_LEFT:
    return (Bits){value.ones << count, ~(~value.known << count)};
  case SHIFT_RIGHT:
    return meaning.is_signed && may_be_negative ? UNKNOWN : shifted_right(value, count);
  case EXTRACT:
    return is_exact(width) && width.ones < 32
               ? both_set(shifted_right(value, count), exactly((1U << width.ones) - 1))
               : UNKNOWN;
  default:
    return both_set(shifted_right(meaning.operation == BIT_IS_0 ? inverse(value) : value, count),
                    exactly(1));
  }
}

Bits calculate_bits(Meaning meaning, Bits a, Bits b, Bits c) {
  Bits width = exactly(meaning.is_short ? UINT16_MAX : UINT32_MAX);
  Bits first = both_set(meaning.is_reversed ? b : a, width);
  Bits second = both_set(meaning.is_reversed ? a : b, width);
  switch (meaning.operation) {
  case MOVE:
  case READ_LANE:
    return first;
  case AND:
    return both_set(first, second);
  case AND_NOT:
    return both_set(first, inverse(second));
  case OR:
    return inverse(both_set(inverse(first), inverse(second)));
  case XOR:
    return (Bits){(a.ones ^ b.ones) & a.known & b.known, a.known & b.known};
  case SELECT:
    first = c.ones ? first : second;
    return is_exact(c) ? first : UNKNOWN;
  case SHIFT_LEFT:
  case SHIFT_RIGHT:
  case EXTRACT:
  case BIT_IS_0:
  case BIT_IS_1:
    return is_exact(second) ? shift(meaning, first, second.ones & 31, c) : UNKNOWN;
  default:
    return is_exact(first) && (is_exact(second) || meaning.operation == MOVE_SHORT)
               ? calculate_exactly(meaning, first.ones, second.ones)
               : UNKNOWN;
  }
}
