#include "sched/pressure_values.h"

typedef struct Finder {
  Pressure *pressure;
  Values values;
  int32_t used_count;
} Finder;

static bool takes_room(const Finder *finder, sps_token token) {
  return room_of(finder->pressure, token).size > 0;
}

// The token's value so far. What an earlier block left in its place fails the test.
static Value *current_value(const Finder *finder, sps_token token) {
  int32_t index = finder->pressure->rooms.items[token].value;
  return index < finder->values.count && finder->values.items[index].token == token
             ? &finder->values.items[index]
             : NULL;
}

static Value *add_value(Finder *finder, sps_token token) {
  Room *room = &finder->pressure->rooms.items[token];
  Values *values = &finder->values;
  room->value = values->count++;
  values->total.of[room->register_class] =
      MIN(values->total.of[room->register_class] + room->size, SPS_MAX_PRESSURE + 1);
  values->items[room->value] = (Value){.token = token,
                                       .size = room->size,
                                       .last_user = SPS_NONE,
                                       .register_class = (int16_t)room->register_class};
  return &values->items[room->value];
}

static Value *current_or_live_in(Finder *finder, sps_token token) {
  Value *value = current_value(finder, token);
  if (!value) {
    value = add_value(finder, token);
    finder->values.at_entry.of[value->register_class] += value->size;
  }
  return value;
}

static void use(Finder *finder, Value *value, int32_t node) {
  value->last_user = node;
  finder->values.used[finder->used_count++] = (int32_t)(value - finder->values.items);
}

static void add_read(Finder *finder, sps_token token, int32_t node) {
  Value *value = current_or_live_in(finder, token);
  if (value->last_user != node) {
    value->reader_count++;
    use(finder, value, node);
  }
}

static void add_write(Finder *finder, sps_token token, int32_t node) {
  const Value *old = current_value(finder, token);
  if (!old || old->last_user != node || old->reader_count > 0) {
    use(finder, add_value(finder, token), node);
  }
}

static void add_node(Finder *finder, const sps_program *program, const Node *from, int32_t node) {
  for (int32_t at = from->first_read; at < from->first_write; at++) {
    if (takes_room(finder, program->accesses.items[at])) {
      add_read(finder, program->accesses.items[at], node);
    }
  }
  finder->values.starts[2 * node + 1] = finder->used_count;
  for (int32_t at = from->first_write; at < from->end_access; at++) {
    if (takes_room(finder, program->accesses.items[at])) {
      add_write(finder, program->accesses.items[at], node);
    }
  }
  finder->values.starts[2 * node + 2] = finder->used_count;
}

static void add_side(Finder *finder, const IntVec *tokens, sps_side side) {
  for (int32_t index = 0; index < tokens->count; index++) {
    if (takes_room(finder, tokens->items[index])) {
      current_or_live_in(finder, tokens->items[index])->is_live_out = side == SPS_LIVE_OUT;
    }
  }
}

Values find_values(const sps_program *program, sps_block block) {
  Arena *arena = &program->context->scratch;
  Finder finder = {.pressure = program->pressure};
  Values *values = &finder.values;
  const Node *nodes = program->nodes.items;
  sps_node first = program->blocks.items[block].first;
  sps_node end = program->blocks.items[block].end;
  LiveSets live =
      block < finder.pressure->live.count ? finder.pressure->live.items[block] : (LiveSets){0};
  int64_t accesses = first < end ? nodes[end - 1].end_access - nodes[first].first_read : 0;
  values->node_count = end - first;
  values->items = NEW_ARRAY(arena, Value, accesses + live.sides[0].count + live.sides[1].count);
  values->used = NEW_ARRAY(arena, int32_t, accesses);
  values->starts = NEW_ARRAY(arena, int32_t, 2 * values->node_count + 1);
  values->starts[0] = 0;
  values->class_count = finder.pressure->class_count;
  for (sps_class index = 0; index < values->class_count; index++) {
    values->limits.of[index] = (int32_t)finder.pressure->classes[index].limit;
  }

  add_side(&finder, &live.sides[SPS_LIVE_IN], SPS_LIVE_IN);
  int32_t named_live_in = values->count;
  for (sps_node node = first; node < end; node++) {
    add_node(&finder, program, &nodes[node], node - first);
  }
  add_side(&finder, &live.sides[SPS_LIVE_OUT], SPS_LIVE_OUT);
  for (const Value *value = values->items; value < values->items + named_live_in; value++) {
    values->unread.of[value->register_class] += is_dead(value) ? value->size : 0;
  }
  return *values;
}

// From the end, where the first reader to be met is the last to run.
Load measure_pressure(Arena *arena, const Values *values, const int32_t *order) {
  ArenaMark mark = arena_mark(arena);
  bool *is_live = NEW_ARRAY(arena, bool, values->count);
  Load now = {0};
  for (int32_t index = 0; index < values->count; index++) {
    const Value *value = &values->items[index];
    is_live[index] = value->is_live_out;
    now.of[value->register_class] += value->is_live_out ? value->size : 0;
  }
  Load peaks = values->at_entry;
  for (int32_t place = values->node_count - 1; place >= 0; place--) {
    int32_t node = order ? order[place] : place;
    FOR_WRITES(values, node, at) {
      now.of[values->items[*at].register_class] += is_live[*at] ? 0 : values->items[*at].size;
    }
    FOR_WRITES(values, node, at) {
      int32_t register_class = values->items[*at].register_class;
      peaks.of[register_class] = MAX(peaks.of[register_class], now.of[register_class]);
      now.of[register_class] -= values->items[*at].size;
    }
    FOR_READS(values, node, at) {
      now.of[values->items[*at].register_class] += is_live[*at] ? 0 : values->items[*at].size;
      is_live[*at] = true;
    }
  }
  arena_release(arena, mark);
  return peaks;
}

int64_t excess_of(const Values *values, const Load *peaks) {
  int64_t excess = 0;
  for (sps_class index = 0; index < values->class_count; index++) {
    excess += MAX(peaks->of[index] - values->limits.of[index], 0);
  }
  return excess;
}
