// The parts of the pairing analysis.
#ifndef SPS_CHECK_PAIRING_H
#define SPS_CHECK_PAIRING_H

#include "check/analyses.h"
#include "graph/ranges.h"

enum { MOST_PAIRING_FAULTS = 100 };

// What a block does to one id: its first and last signal or wait on it.
typedef struct Effect {
  sps_block block;
  int32_t slot;
  sps_node first;
  sps_node last;
} Effect;

// A node that hides an id, before any signal or wait on that id in its block.
typedef struct EarlyHider {
  sps_block block;
  int32_t slot;
  sps_node node;
} EarlyHider;

typedef struct Pairing {
  const sps_program *program;
  const Arrangement *arrangement;
  Arena *arena;
  Effect *effects; // in the order of their blocks
  int32_t effect_count;
  VEC(EarlyHider) early_hiders;
  bool *is_faulty_hider; // by node; NULL if none hides an id
  bool *has_choice;      // by block: some signal there has no id; NULL if no block has one
  IntVec *open_at_entry; // by block with a choice: the slots that some path leaves open
  int32_t faults;
  bool undecided;
} Pairing;

extern const Rule LEFT_OPEN;

static inline bool is_signal(const sps_program *program, sps_node node) {
  return program->nodes.items[node].kind == SPS_SIGNAL;
}

// The slot of a signal or a wait in this arrangement, or SPS_NONE.
static inline int32_t arranged_slot(const Pairing *pairing, sps_node node) {
  const sps_program *program = pairing->program;
  int32_t barrier = program->nodes.items[node].barrier;
  if (barrier == SPS_NONE) {
    return SPS_NONE;
  }
  int32_t given = program->barriers.items[barrier].slot;
  return given != SPS_NONE ? given : pairing->arrangement->slots[barrier];
}

// Counts a fault, and says whether it is among those worth showing.
static inline bool count_fault(Pairing *pairing) { return pairing->faults++ < MOST_PAIRING_FAULTS; }

void report_nested(Pairing *pairing, int32_t slot, sps_node signal, sps_node holder);

// Whether the hider is new to the report.
static inline bool is_new_faulty_hider(Pairing *pairing, sps_node hider) {
  bool is_new = !pairing->is_faulty_hider[hider];
  pairing->is_faulty_hider[hider] = true;
  return is_new;
}

// `holder` is the signal that opened the id, or else the wait that is still to close it.
void report_hidden(Pairing *pairing, int32_t slot, sps_node hider, sps_node holder);

// `earlier` is the wait that closed `what`, or SPS_NONE.
void report_unprimed(const sps_program *program, sps_node wait, sps_node earlier, const char *what);

// Across blocks: the first operation of each block on an id suits every way in.
void check_paths(Pairing *pairing);

// Signals that leave their id open to choice can all be given one.
void check_choices(Pairing *pairing);

#endif
