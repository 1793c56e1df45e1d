// A new order for a region, with the bookkeeping that it needs, built one instruction at a time.
#ifndef SPS_GFX1250_DRAFT_H
#define SPS_GFX1250_DRAFT_H

#include "targets/amd/gfx1250/schedule/region.h"

typedef enum StepKind { STEP_NODE, STEP_WAIT, STEP_BANKS, STEP_VNOP, STEP_SNOP } StepKind;

typedef struct Step {
  int32_t value;  // the node, or the banks
  uint16_t delay; // the immediate of an s_delay_alu before the node, or 0
  uint8_t clause; // the length of a clause that starts with the node, or 0
  uint8_t kind;
  bool stalls; // the node waits for an ALU result
  uint8_t waits[COUNTER_COUNT];
} Step;

typedef VEC(Step) Steps;

typedef struct PastWait {
  int32_t step;
  int32_t issued;
  int32_t cycle;
} PastWait;

typedef struct Draft {
  Arena *arena;
  const Region *region;
  Machine *machine;
  Steps steps;
  uint8_t banks;
  uint8_t banks_used; // since the last switch, which can still be given any other field
  int32_t last_switch;
  bool run_is_closed; // see `overwrites_own_source`
  PastWait last_wait[QUEUE_SLOTS];
  IntVec new_place[DATA_QUEUE_COUNT]; // by the index in Region.queued
  IntVec written_place;               // two for each node
} Draft;

void draft_begin(Draft *draft, const Region *region);

// Valid from the time at which all of the node's predecessors have been added.
void draft_demand(const Draft *draft, int32_t node, Demand *demand);

static inline bool needs_switch(const Draft *draft, const Instruction *instruction) {
  return (draft->banks ^ instruction->banks) & instruction->banks_used & draft->banks_used;
}

void draft_add(Draft *draft, int32_t node, const Demand *demand);

// Meets the region's contract.
Timing draft_end(Draft *draft);

// Adds s_delay_alu and s_clause, which change no result and no modelled cycle.
void add_delays(const Region *region, Steps *steps);
void add_clauses(const Region *region, Steps *steps);

// Whether that would leave fewer clauses than the region has.
bool joins_clauses(const Region *region, const Steps *steps);

#endif
