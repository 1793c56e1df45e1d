// What only programs with register classes, or costs of runs, have.
#ifndef SPS_GRAPH_PRESSURE_H
#define SPS_GRAPH_PRESSURE_H

#include "graph/program.h"

typedef struct Room {
  sps_class register_class;
  int32_t size;
  int32_t value; // the scheduler's, so that a block costs no time for the tokens of others
} Room;

#define NO_ROOM ((Room){.register_class = SPS_NONE})

typedef struct LiveSets {
  IntVec sides[2];
} LiveSets;

typedef struct Pressure {
  sps_class_info classes[SPS_MAX_CLASSES];
  int32_t class_count;
  int32_t total_size;
  VEC(Room) rooms;         // by token; those past the end have no class
  VEC(LiveSets) live;      // by block; those past the end are empty
  VEC(uint32_t) run_costs; // by unit; those past the end are 0
} Pressure;

static inline uint32_t run_cost_of(const Pressure *pressure, sps_unit unit) {
  return is_index(unit, pressure->run_costs.count) ? pressure->run_costs.items[unit] : 0;
}

static inline Room room_of(const Pressure *pressure, sps_token token) {
  return token < pressure->rooms.count ? pressure->rooms.items[token] : NO_ROOM;
}

#endif
