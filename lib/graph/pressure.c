// Describing register classes, the room that tokens take, and what is live around each block.
#include "graph/pressure.h"

static sps_status no_such(const sps_program *program, const char *what, int32_t index) {
  return refuse(program->context, &BAD_ARGUMENT, NOWHERE, "there is no %s %d", what, index);
}

static sps_status too_large(const sps_program *program, const char *what) {
  return refuse(program->context, &PAST_LIMIT, NOWHERE, "%s is at most %d", what, SPS_MAX_PRESSURE);
}

static Pressure *try_use_pressure(sps_program *program) {
  if (!program->pressure) {
    program->pressure = arena_try_alloc(&program->contents, 1, sizeof(Pressure));
    if (program->pressure) {
      *program->pressure = (Pressure){0};
    }
  }
  return program->pressure;
}

sps_status sps_add_class(sps_program *program, const char *name, uint32_t limit, sps_class *added) {
  if (sps_class_count(program) == SPS_MAX_CLASSES) {
    return refuse(program->context, &PAST_LIMIT, NOWHERE, "a program has at most %d classes",
                  SPS_MAX_CLASSES);
  }
  if (limit > SPS_MAX_PRESSURE) {
    return too_large(program, "a class's limit");
  }
  sps_class_info info = {.limit = limit};
  Pressure *pressure = try_use_pressure(program);
  if (!pressure || !copy_name(&program->contents, name, &info.name)) {
    return SPS_NO_MEMORY;
  }
  if (added) {
    *added = pressure->class_count;
  }
  pressure->classes[pressure->class_count++] = info;
  return changed(program);
}

sps_status sps_set_limit(sps_program *program, sps_class register_class, uint32_t limit) {
  if (!is_index(register_class, sps_class_count(program))) {
    return no_such(program, "class", register_class);
  }
  if (limit > SPS_MAX_PRESSURE) {
    return too_large(program, "a class's limit");
  }
  program->pressure->classes[register_class].limit = limit;
  return changed(program);
}

sps_status sps_set_token_class(sps_program *program, sps_token token, sps_class register_class,
                               uint32_t size) {
  if (!is_index(token, program->token_names.count)) {
    return no_such(program, "token", token);
  }
  if (!is_index(register_class, sps_class_count(program))) {
    return no_such(program, "class", register_class);
  }
  Pressure *pressure = program->pressure;
  int64_t total = (int64_t)pressure->total_size - room_of(pressure, token).size + size;
  if (total > SPS_MAX_PRESSURE) {
    return too_large(program, "the size of all tokens together");
  }
  if (!VEC_TRY_RESERVE(&program->contents, &pressure->rooms, token + 1)) {
    return SPS_NO_MEMORY;
  }
  while (pressure->rooms.count <= token) {
    pressure->rooms.items[pressure->rooms.count++] = NO_ROOM;
  }
  pressure->rooms.items[token] = (Room){register_class, (int32_t)size, 0};
  pressure->total_size = (int32_t)total;
  return changed(program);
}

static bool is_side(sps_side side) { return side == SPS_LIVE_IN || side == SPS_LIVE_OUT; }

sps_status sps_add_live(sps_program *program, sps_block block, sps_side side, sps_token token) {
  if (!is_index(block, program->blocks.count)) {
    return no_such(program, "block", block);
  }
  if (!is_side(side)) {
    return no_such(program, "side", (int32_t)side);
  }
  if (!is_index(token, program->token_names.count)) {
    return no_such(program, "token", token);
  }
  Pressure *pressure = try_use_pressure(program);
  if (!pressure || !VEC_TRY_RESERVE(&program->contents, &pressure->live, block + 1)) {
    return SPS_NO_MEMORY;
  }
  while (pressure->live.count <= block) {
    pressure->live.items[pressure->live.count++] = (LiveSets){0};
  }
  IntVec *set = &pressure->live.items[block].sides[side];
  if (!VEC_TRY_RESERVE(&program->contents, set, (int64_t)set->count + 1)) {
    return SPS_NO_MEMORY;
  }
  set->items[set->count++] = token;
  return changed(program);
}

sps_status sps_set_run_cost(sps_program *program, sps_unit unit, uint32_t cycles) {
  if (!is_index(unit, program->machine.units.count)) {
    return no_such(program, "unit", unit);
  }
  if (cycles > SPS_MAX_CYCLES) {
    return refuse(program->context, &PAST_LIMIT, NOWHERE, "a run costs at most %d cycles",
                  SPS_MAX_CYCLES);
  }
  Pressure *pressure = try_use_pressure(program);
  if (!pressure || !VEC_TRY_RESERVE(&program->contents, &pressure->run_costs, unit + 1)) {
    return SPS_NO_MEMORY;
  }
  while (pressure->run_costs.count <= unit) {
    pressure->run_costs.items[pressure->run_costs.count++] = 0;
  }
  pressure->run_costs.items[unit] = cycles;
  return changed(program);
}

uint32_t sps_run_cost(const sps_program *program, sps_unit unit) {
  return program->pressure ? run_cost_of(program->pressure, unit) : 0;
}

int32_t sps_class_count(const sps_program *program) {
  return program->pressure ? program->pressure->class_count : 0;
}

const sps_class_info *sps_get_class(const sps_program *program, sps_class register_class) {
  return is_index(register_class, sps_class_count(program))
             ? &program->pressure->classes[register_class]
             : NULL;
}

sps_class sps_token_class(const sps_program *program, sps_token token, uint32_t *size) {
  Room room = program->pressure && token >= 0 ? room_of(program->pressure, token) : NO_ROOM;
  if (size) {
    *size = (uint32_t)room.size;
  }
  return room.register_class;
}

const sps_token *sps_get_live(const sps_program *program, sps_block block, sps_side side,
                              int32_t *count) {
  const Pressure *pressure = program->pressure;
  IntVec set = {0};
  if (pressure && is_index(block, pressure->live.count) && is_side(side)) {
    set = pressure->live.items[block].sides[side];
  }
  *count = set.count;
  return set.items;
}
