// Arithmetic on values of which some bits are known.
#ifndef SPS_GFX1250_CHECK_KNOWN_BITS_H
#define SPS_GFX1250_CHECK_KNOWN_BITS_H

#include "support/text.h"

typedef struct Bits {
  uint32_t ones;
  uint32_t known;
} Bits;

typedef enum Operation {
  NOT_LOOKED_UP,
  NOT_EVALUATED,
  MOVE,
  MOVE_SHORT,
  READ_LANE,
  AND,
  AND_NOT,
  OR,
  XOR,
  SELECT,     // gives the first if the third is not 0
  SHIFT_LEFT, // from here on, a result depends on single bits of a source
  SHIFT_RIGHT,
  EXTRACT, // takes its offset and its width apart
  ADD,
  SUBTRACT,
  MULTIPLY,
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
  bool is_short;    // on the low 16 bits
  bool is_reversed; // its first two sources change places
} Meaning;

static inline Bits exactly(uint32_t value) { return (Bits){value, UINT32_MAX}; }
static inline bool is_exact(Bits value) { return value.known == UINT32_MAX; }

static inline Bits is_nonzero(Bits value) {
  return value.ones || is_exact(value) ? exactly(value.ones != 0) : (Bits){0};
}

Bits both_set(Bits a, Bits b);
Bits shifted_right(Bits value, uint32_t count);

// Only of the few mnemonics with which kernels pick a wave's role, and compilers steer branches.
Meaning meaning_of(Span mnemonic);
Bits calculate_bits(Meaning meaning, Bits a, Bits b, Bits c);

#endif
