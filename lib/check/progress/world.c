#include "check/progress/world.h"

World world_create(Arena *arena, const Parties *model) {
  return (World){.model = model,
                 .events = model->events.items,
                 .at = NEW_ARRAY(arena, sps_event, model->parties.count),
                 .objects = NEW_ARRAY(arena, ObjectState, model->objects.count),
                 .landed_prefix = NEW_ARRAY(arena, int32_t, model->queues.count),
                 .delays = NEW_ARRAY(arena, int32_t, model->objects.count),
                 .flight = NEW_ARRAY(arena, uint8_t, model->events.count),
                 .arrived_in = NEW_ARRAY(arena, int32_t, model->events.count)};
}

void world_reset(World *world) {
  const Parties *model = world->model;
  for (sps_party party = 0; party < model->parties.count; party++) {
    world->at[party] = model->parties.items[party].first;
  }
  for (sps_object index = 0; index < model->objects.count; index++) {
    const Object *object = &model->objects.items[index];
    world->objects[index] = (ObjectState){.value = object->initial,
                                          .expected = object->initial,
                                          .live = !(object->flags & SPS_NEEDS_INIT)};
  }
  memset(world->landed_prefix, 0, sizeof(int32_t) * model->queues.count);
  memset(world->delays, 0, sizeof(int32_t) * model->objects.count);
  memset(world->flight, NOT_ISSUED, (size_t)model->events.count);
}

// A wait on a dead barrier goes ahead, and is then a fault.
static bool phase_is_over(const World *world, const Event *event) {
  const ObjectState *state = &world->objects[event->object];
  if (event->action == SPS_AWAIT_PARITY) {
    bool was_seen = event->after != SPS_NONE && world->arrived_in[event->after] % 2 != event->value;
    return !state->live || state->phase % 2 != event->value || was_seen ||
           (event->flags & SPS_LOOKS);
  }
  int32_t since = state->phase - world->arrived_in[event->after];
  bool parity_only = world->model->objects.items[event->object].flags & SPS_PARITY_ONLY;
  return !state->live || (parity_only ? since % 2 : since) != 0;
}

bool world_allows(const World *world, Step step) {
  const Event *event = &world->events[step_event(step)];
  if (is_landing(step)) {
    return event->after == SPS_NONE || world->flight[event->after] == LANDED;
  }
  switch (event->action) {
  case SPS_AWAIT_EQUAL:
    return world->objects[event->object].value == event->value;
  case SPS_AWAIT_AT_LEAST:
  case SPS_TAKE:
    return world->objects[event->object].value >= event->value;
  case SPS_AWAIT_PARITY:
  case SPS_AWAIT_ARRIVAL:
    return phase_is_over(world, event);
  case SPS_RETIRE:
    return world->delays[event->object] == 0;
  case SPS_AWAIT_GROUPS:
  case SPS_DRAIN:
    return world->landed_prefix[event->queue] >= event->value;
  default:
    return event->action != SPS_UNKNOWN;
  }
}

static bool is_over(const Object *object, int64_t value) {
  return object->limit && value > object->limit;
}

static Outcome arrive(const Object *barrier, const Event *event, ObjectState *state) {
  if (event->quorum && state->expected == 0) {
    state->value = state->expected = event->quorum;
  }
  if (event->quorum && state->expected != event->quorum) {
    return QUORUM_DIFFERS;
  }
  state->used = true;
  state->has_plain |= !(event->flags & (SPS_REDUCES | SPS_DROP));
  state->has_reduction |= (event->flags & SPS_REDUCES) != 0;
  if (state->has_plain && state->has_reduction) {
    return KINDS_DIFFER;
  }
  state->bytes += event->bytes;
  state->value -= event->value;
  state->expected -= event->flags & SPS_DROP ? event->value : 0;
  if (state->value < 0 || state->expected < 0) {
    return TOO_MANY_ARRIVALS;
  }
  if (is_over(barrier, MAX(state->value, MAX(state->bytes, -state->bytes)))) {
    return OVER_LIMIT;
  }
  if (state->value == 0 && state->bytes == 0) {
    state->phase++;
    state->expected = event->quorum ? 0 : state->expected;
    state->value = state->expected;
    state->has_plain = state->has_reduction = false;
    return event->flags & SPS_NOT_LAST ? COMES_LAST : GOES_WELL;
  }
  return GOES_WELL;
}

static Outcome initialise(const Object *barrier, const Event *event, ObjectState *state) {
  if (state->live && (state->used || !(event->flags & SPS_REPEATS))) {
    return BARRIER_LIVE;
  }
  *state = (ObjectState){.value = event->value, .expected = event->value, .live = true};
  return event->value < 1 || is_over(barrier, event->value) ? BAD_INIT_COUNT : GOES_WELL;
}

Outcome apply_event(const Object *object, const Event *event, ObjectState *state) {
  if (event->action == SPS_INIT) {
    return initialise(object, event, state);
  }
  if (!state->live) {
    return event->flags & SPS_REPEATS ? GOES_WELL : BARRIER_DEAD;
  }
  switch (event->action) {
  case SPS_ADD:
  case SPS_SET:
    state->value = event->value + (event->action == SPS_ADD ? state->value : 0);
    return is_over(object, state->value) ? OVER_LIMIT : GOES_WELL;
  case SPS_TAKE:
    state->value -= event->value;
    return GOES_WELL;
  case SPS_EXPECT:
    return state->value == event->value ? GOES_WELL : VALUE_DIFFERS;
  case SPS_ARRIVE:
    return arrive(object, event, state);
  case SPS_RETIRE:
    *state = (ObjectState){0};
    return GOES_WELL;
  default:
    return GOES_WELL;
  }
}

static void advance_queue(World *world, sps_queue queue) {
  const IntVec *events = &world->model->queues.items[queue].events;
  int32_t *prefix = &world->landed_prefix[queue];
  while (*prefix < events->count && world->flight[events->items[*prefix]] == LANDED) {
    (*prefix)++;
  }
}

Outcome world_take(World *world, Step step) {
  sps_event number = step_event(step);
  const Event *event = &world->events[number];
  if (has_effect(world, step)) {
    ObjectState state = world->objects[event->object];
    if (event->flags & EVENT_AWAITED) {
      world->arrived_in[number] = state.phase;
    }
    Outcome outcome = apply_event(&world->model->objects.items[event->object], event, &state);
    if (outcome != GOES_WELL) {
      return outcome;
    }
    world->objects[event->object] = state;
  }
  if (is_later(event)) {
    world->flight[number] = is_landing(step) ? LANDED : IN_FLIGHT;
  }
  if (event->flags & SPS_DELAYS_RETIRE) {
    world->delays[event->object] += is_landing(step) ? -1 : 1;
  }
  if (!is_landing(step)) {
    world->at[event->party] = event->next;
  } else if (event->queue != SPS_NONE) {
    advance_queue(world, event->queue);
  }
  return GOES_WELL;
}

sps_object uneven_counter(const World *world) {
  for (sps_object index = 0; index < world->model->objects.count; index++) {
    const Object *object = &world->model->objects.items[index];
    if ((object->flags & SPS_ENDS_AS_IT_BEGAN) && world->objects[index].value != object->initial) {
      return index;
    }
  }
  return SPS_NONE;
}

Outcome world_verdict(const World *world) {
  bool blocked = false;
  for (sps_party party = 0; party < world->model->parties.count; party++) {
    sps_event at = world->at[party];
    if (at != SPS_NONE && world->events[at].action == SPS_UNKNOWN) {
      return MEETS_UNKNOWN;
    }
    blocked |= at != SPS_NONE;
  }
  if (blocked) {
    return HANGS;
  }
  return uneven_counter(world) == SPS_NONE ? GOES_WELL : ENDS_UNEVEN;
}
