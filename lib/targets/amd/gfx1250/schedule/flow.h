// What may be in flight where a block of the input starts, on any path.
#ifndef SPS_GFX1250_FLOW_H
#define SPS_GFX1250_FLOW_H

#include "targets/amd/gfx1250/schedule/machine.h"

// Registers in a row with the same mark, given as its distance from the queue's youngest place.
typedef struct Marked {
  uint16_t first;
  uint16_t count;
  uint8_t track;
  int8_t distance;
} Marked;

// A machine without its clock.
typedef struct Snapshot {
  uint8_t depth[QUEUE_SLOTS];
  uint8_t write_age[DATA_QUEUE_COUNT];
  bool after_cmpx;
  bool reached;
  VEC(Marked) marked;
} Snapshot;

void take_snapshot(Arena *arena, const Machine *machine, Snapshot *snapshot);
void restore_snapshot(Machine *machine, const Snapshot *snapshot);

// One snapshot for each block. `machine` is only worked in.
const Snapshot *find_block_entries(Arena *arena, Machine *machine);

// What `machine` must wait for, to have no register busy for longer than `model` has it.
void demand_no_worse(const Machine *machine, const Machine *model, Demand *demand);

#endif
