// Writes the result's text.
#ifndef SPS_GFX1250_WRITER_H
#define SPS_GFX1250_WRITER_H

#include "targets/amd/gfx1250/schedule/draft.h"

typedef struct Writer {
  const Listing *listing;
  Text *output;
  const Instruction *next; // the first that is not written yet
  Span *locations;         // by instruction: the .loc line in force; NULL until a region is written
  uint8_t *line_kinds;     // by instruction: a bit for each kind of line before its own
  Span location;           // in force in the output
} Writer;

// Copies what lies before the region, and writes that as `steps` say.
void write_region(Writer *writer, const Region *region, const Steps *steps);

// These copy what lies before an instruction that stays in place, and add what it lacks.
void write_line_before(Writer *writer, const Instruction *instruction, const char *line);
void write_wait_before(Writer *writer, const Instruction *instruction, Counter counter,
                       uint8_t count);

// Copies what lies before an instruction, and leaves out its own line.
void drop_instruction(Writer *writer, const Instruction *instruction);

// Copies the rest.
void finish_writing(Writer *writer);

#endif
