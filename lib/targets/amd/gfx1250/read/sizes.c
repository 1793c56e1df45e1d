// Bounds on an instruction's size in words. They meet wherever the spelling fixes the encoding.
#include "targets/amd/gfx1250/read/part.h"

typedef struct Size {
  uint8_t least;
  uint8_t most;
} Size;

static bool has_short_immediate(Span name) {
  return span_is(name, "s_movk_i32") || span_is(name, "s_cmovk_i32") ||
         span_is(name, "s_mulk_i32") || span_is(name, "s_addk_co_i32");
}

// A constant outside the inline integers may still be an inline float, and in a 64-bit operation
// may take two words.
static Size size_of_literal(const Part *part) {
  Span name = part->mnemonic->name;
  Size size = {0, 0};
  for (const Written *at = part->written; at < part->written + part->count; at++) {
    if (at->is_register || (at->is_known && at->number >= -16 && at->number <= 64)) {
      continue;
    }
    bool is_small_integer = at->is_known && at->number > INT16_MIN && at->number < 0x3000;
    bool is_special = part->instruction->special == OP_SCRATCH_BASE ||
                      !(part->instruction->flags & IS_FENCE); // src_shared_base and its like
    size.least |= (uint8_t)(is_small_integer || (at->names_symbol && !is_special));
    size.most = 1;
  }
  if (part->forces_literal || ((part->count > 3 || part->instruction->kind == KIND_SALU) &&
                               (span_find(name, "fmaak") || span_find(name, "fmamk")))) {
    size = (Size){1, 1};
  }
  size.most += (uint8_t)(size.most && span_find(name, "64"));
  return size;
}

static Size size_of_valu(const Part *part, Span name) {
  Size literal = size_of_literal(part);
  if (part->keeps_lanes) { // the DPP word
    literal = (Size){1, 1};
  }
  bool is_short = span_ends(name, "_e32");
  bool is_long =
      span_find(name, "_e64") ||
      (part->count > 3 && !literal.most && !span_find(name, "cndmask") && !span_find(name, "_co"));
  return (Size){(uint8_t)(1 + is_long + literal.least), (uint8_t)(2 - is_short + literal.most)};
}

static Size size_of(const Part *part, Span name) {
  const Instruction *instruction = part->instruction;
  Kind kind = instruction->kind;
  if (instruction->flags & IS_DUAL) {
    return (Size){2, 3};
  }
  if (is_matrix(kind)) {
    return instruction->flags & IS_SCALED ? (Size){4, 4} : (Size){2, 2};
  }
  if (kind == KIND_SALU || instruction->special == OP_ADD_PC) {
    Size literal = has_short_immediate(part->mnemonic->name) ? (Size){0, 0} : size_of_literal(part);
    return (Size){(uint8_t)(1 + literal.least), (uint8_t)(1 + literal.most)};
  }
  if (kind < KIND_SMEM) {
    return size_of_valu(part, name);
  }
  if (kind == KIND_SMEM || kind == KIND_DS || instruction->special == OP_SETREG_IMMEDIATE ||
      (kind == KIND_CONTROL && (instruction->flags & IS_PREFETCH))) {
    return (Size){2, 2};
  }
  if (is_memory(kind) ||
      (instruction->counters & (1 << LOADCNT | 1 << STORECNT) && kind == KIND_CONTROL)) {
    return (Size){3, 3};
  }
  bool may_grow = kind == KIND_VNOP ? span_ends(name, "_e64") : instruction->special == OP_SLEEP;
  return (Size){1, (uint8_t)(1 + may_grow)};
}

void measure_part(const Part *part, Span name) {
  Size size = size_of(part, name);
  part->instruction->words = size.least;
  part->instruction->spare_words = (uint8_t)(size.most - size.least);
}
