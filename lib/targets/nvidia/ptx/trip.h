// One way through a loop, run on unknowns. Each integer is a linear form of them, and each turn
// that the way takes adds an inequality. Only the instructions in the loop's `causes` are run.
//
// A form equals its register modulo the width. Read as signed, it is taken not to have overflowed.
// Read as unsigned, it must be shown not to be negative, or else it is forgotten.
#ifndef SPS_TARGETS_NVIDIA_PTX_TRIP_H
#define SPS_TARGETS_NVIDIA_PTX_TRIP_H

#include "targets/nvidia/ptx/inequalities.h"
#include "targets/nvidia/ptx/loop.h"

enum { MAX_TRIP_SYMBOLS = 256, MAX_TRIP_TURNS = 24 };

typedef struct Symbol {
  Linear form;
  bool is_set;      // else nothing has read it yet, and it has no unknown
  bool is_unsigned; // it may lie beyond the signed range
} Symbol;

struct Trip {
  Loop *loop;
  const Instruction *entered_from; // NULL if it starts within the loop
  Inequalities known;
  int unknown_count;
  Symbol symbols[MAX_TRIP_SYMBOLS];
  int symbol_count;
  struct {
    int32_t number;
    Symbol *symbol; // copies share one
  } registers[MAX_TRIP_SYMBOLS];
  int register_count;
  uint32_t turns; // a bit for each, the first lowest
  int turn_count;
  bool is_lost; // it has outgrown a limit
};

// Starts afresh, to take the turns in `turns`.
void begin_trip(Trip *trip, const Instruction *entered_from);

// Sets `turns` to the next way after the one just taken. False if that was the last.
bool find_next_way(Trip *trip);

bool trip_proves(Trip *trip, const Linear *high, const Linear *low, int64_t gap);

Linear read_address(Trip *trip, const Instruction *load);

// Of an OP_SETP's argument 1 or 2.
Linear read_compared(Trip *trip, const Instruction *comparison, int index);
bool is_linear_comparison(const Instruction *instruction);

// Returns the next instruction.
int32_t step_on_trip(Trip *trip, int32_t pc);

#endif
