// Schedules as the improver sees them: a legal list of the nodes, each placed at its first fit.
//
// A pass of the picker never leaves a unit idle for a node that is not ready yet, and cannot fill
// an earlier gap. Placing from a list can do both, and reaches an optimal schedule from some list.
#ifndef SPS_SCHED_LAYOUT_H
#define SPS_SCHED_LAYOUT_H

#include "sched/task.h"
#include "sched/timetable.h"
#include "support/random.h"

typedef struct Placer {
  const Task *task;
  const sps_region *graph;
  Timetable *tables; // the issue slots, then each unit
  void *table_bytes;
  size_t table_size;
  uint32_t lead_in; // cycles before 0, which a backward pass may hold a unit for
  uint32_t horizon;
  uint32_t *lane_free_at;
  uint32_t *sort_keys;
  bool has_shared_unit;
  int64_t steps; // the budget that is left
} Placer;

// False if the block's timetables would be out of proportion to it.
bool placer_create(const Task *task, uint32_t length, Placer *placer);

// Times the layout's order, and sorts it by start. False if it is illegal or far too long.
bool place_forward(Placer *placer, Schedule *layout);

// Pushes every node as late as it goes, then as early. This never lengthens a placed layout, and
// often shortens it (Valls, Ballestin and Quintanilla, 2005).
bool justify(Placer *placer, Schedule *layout);

// moves.c
typedef struct Mover {
  const Task *task;
  Random random;
  int32_t *position;
  int32_t *neighbour[2]; // by pair: the one before it on its lane, and the one after
  int32_t *last_on_lane;
  bool *carried;
  int32_t *moved;
  struct Conflict *conflicts;
} Mover;

Mover mover_create(const Task *task);

// Changes the order of a placed layout, most often where its critical path waits for a resource.
// The order stays topological, but may break the rule of the ids. False if nothing moved.
bool make_move(Mover *mover, Schedule *layout);

#endif
