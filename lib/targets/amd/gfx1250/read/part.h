// An instruction while it is being read.
#ifndef SPS_GFX1250_PART_H
#define SPS_GFX1250_PART_H

#include "targets/amd/gfx1250/read/reader.h"

enum { MOST_WRITTEN = 8 };

// An operand as written. One that is no register has a count of 0.
typedef struct Written {
  Operand range;
  bool is_register;
  bool is_known;
  bool names_symbol;
  int64_t number;
} Written;

// One half of a VOPD, or the whole of any other instruction.
typedef struct Part {
  Reader *reader;
  Instruction *instruction;
  const Mnemonic *mnemonic;
  int32_t count;
  uint8_t narrow_inputs; // of a matrix instruction: a bit each for A and B
  bool returns;
  bool keeps_lanes;
  bool is_last_use;
  bool forces_literal; // with lit()
  Written written[MOST_WRITTEN];
} Part;

_Noreturn void reject_operands(const Part *part, const char *fault);

// operands.c: the operands and modifiers, up to `::` or the end of the statement.
void read_items(Part *part);

// sizes.c: the instruction's size, from its only or first part. `name` is the mnemonic as written.
void measure_part(const Part *part, Span name);

// immediates.c
void read_alu_fields(Part *part);
void decode_immediates(Part *part);

#endif
