#include "parties/reference.h"

ToyState toy_start(const Toy *toy) {
  ToyState state = {0};
  for (int index = 0; index < toy->object_count; index++) {
    state.value[index] = state.expected[index] = (int16_t)toy->objects[index].initial;
    state.dead[index] = (toy->objects[index].flags & SPS_NEEDS_INIT) != 0;
  }
  return state;
}

static bool is_next_of_party(const Toy *toy, const ToyState *state, int event) {
  for (int before = event - 1; before >= 0; before--) {
    if (toy->party_of[before] == toy->party_of[event]) {
      return state->issued[before];
    }
  }
  return true;
}

static bool queue_is_done(const Toy *toy, const ToyState *state, int wait) {
  const sps_event_info *info = &toy->events[wait];
  int64_t commits_to_pass = info->action == SPS_DRAIN ? 0 : info->value + 1;
  for (int before = wait - 1; before >= 0; before--) {
    if (toy->events[before].queue == info->queue) {
      commits_to_pass -= toy->events[before].action == SPS_COMMIT;
      if (commits_to_pass <= 0 && !state->done[before]) {
        return false;
      }
    }
  }
  return true;
}

static Move arrive(const ToyObject *barrier, const sps_event_info *info, ToyState *state) {
  int at = info->object;
  if (info->quorum && state->value[at] == 0) {
    state->value[at] = state->expected[at] = (int16_t)info->quorum;
  } else if (info->quorum && info->quorum != state->expected[at]) {
    return BROKE_RULE;
  }
  state->value[at] = (int16_t)(state->value[at] - info->value);
  state->bytes[at] = (int16_t)(state->bytes[at] + info->bytes);
  if (info->flags & SPS_DROP) {
    state->expected[at] = (int16_t)(state->expected[at] - info->value);
  }
  int limit = barrier->limit ? barrier->limit : INT16_MAX;
  if (state->value[at] < 0 || state->expected[at] < 0 || state->value[at] > limit ||
      state->bytes[at] > limit || state->bytes[at] < -limit) {
    return BROKE_RULE;
  }
  if (state->value[at] == 0 && state->bytes[at] == 0) {
    state->phase[at]++;
    state->value[at] = (int16_t)(info->quorum ? 0 : state->expected[at]);
  }
  return MOVED;
}

static Move passes_if(bool condition) { return condition ? MOVED : BLOCKED; }

static bool is_delayed(const Toy *toy, const ToyState *state, const sps_event_info *retire) {
  for (int event = 0; event < toy->event_count; event++) {
    const sps_event_info *info = &toy->events[event];
    if ((info->flags & SPS_DELAYS_RETIRE) && info->object == retire->object &&
        state->issued[event] && !state->done[event]) {
      return true;
    }
  }
  return false;
}

static Move on_barrier(const Toy *toy, ToyState *state, int event) {
  const sps_event_info *info = &toy->events[event];
  const ToyObject *barrier = &toy->objects[info->object];
  int at = info->object;
  if (info->action == SPS_RETIRE && is_delayed(toy, state, info)) {
    return BLOCKED;
  }
  bool may_repeat = (info->flags & SPS_REPEATS) && !state->used[at];
  if (state->dead[at] != (info->action == SPS_INIT) && !may_repeat) {
    return BROKE_RULE;
  }
  switch (info->action) {
  case SPS_ARRIVE:
    state->token[event] = (uint8_t)state->phase[at];
    state->used[at] = 1;
    return arrive(barrier, info, state);
  case SPS_AWAIT_PARITY:
    if (info->flags & SPS_LOOKS) {
      state->token[event] = (state->phase[at] & 1) != info->value;
      return MOVED;
    }
    return passes_if((state->phase[at] & 1) != info->value ||
                     (info->after != SPS_NONE && state->token[info->after]));
  case SPS_AWAIT_ARRIVAL:
    return passes_if(barrier->flags ? (state->phase[at] ^ state->token[info->after]) & 1
                                    : state->phase[at] > state->token[info->after]);
  default:
    state->dead[at] = info->action == SPS_RETIRE;
    state->value[at] = state->expected[at] = (int16_t)info->value;
    state->bytes[at] = state->phase[at] = 0;
    state->used[at] = 0;
    bool in_range = info->value >= 1 && (!barrier->limit || info->value <= barrier->limit);
    return state->dead[at] || in_range ? MOVED : BROKE_RULE;
  }
}

static Move on_counter(const ToyObject *counter, const sps_event_info *info, int16_t *value) {
  switch (info->action) {
  case SPS_AWAIT_EQUAL:
    return passes_if(*value == info->value);
  case SPS_AWAIT_AT_LEAST:
    return passes_if(*value >= info->value);
  case SPS_TAKE:
    *value = (int16_t)(*value - info->value);
    return passes_if(*value >= 0);
  case SPS_EXPECT:
    return *value == info->value ? MOVED : BROKE_RULE;
  default:
    *value = (int16_t)(info->action == SPS_SET ? info->value : *value + info->value);
    return counter->limit && *value > counter->limit ? BROKE_RULE : MOVED;
  }
}

static Move take_effect(const Toy *toy, ToyState *state, int event) {
  const sps_event_info *info = &toy->events[event];
  state->done[event] = 1;
  if (info->object == SPS_NONE) {
    return passes_if(info->action == SPS_COMMIT || queue_is_done(toy, state, event));
  }
  const ToyObject *object = &toy->objects[info->object];
  return object->is_barrier ? on_barrier(toy, state, event)
                            : on_counter(object, info, &state->value[info->object]);
}

Move toy_move(const Toy *toy, ToyState *state, int event) {
  const sps_event_info *info = &toy->events[event];
  bool lands = state->issued[event];
  if (state->done[event] || (lands ? info->after != SPS_NONE && !state->done[info->after]
                                   : !is_next_of_party(toy, state, event))) {
    return BLOCKED;
  }
  ToyState next = *state;
  next.issued[event] = 1;
  Move move = !lands && (info->flags & SPS_LATER) ? MOVED : take_effect(toy, &next, event);
  if (move == MOVED) {
    *state = next;
  }
  return move;
}

bool toy_is_stuck(const Toy *toy, const ToyState *state) {
  bool unfinished = false;
  for (int event = 0; event < toy->event_count; event++) {
    ToyState next = *state;
    if (toy_move(toy, &next, event) != BLOCKED) {
      return false;
    }
    unfinished |= !state->done[event];
  }
  for (int index = 0; index < toy->object_count; index++) {
    const ToyObject *object = &toy->objects[index];
    unfinished |= (object->flags & SPS_ENDS_AS_IT_BEGAN) && state->value[index] != object->initial;
  }
  return unfinished;
}

bool toy_can_fail(const Toy *toy, Arena *arena) {
  Table seen = {.arena = arena};
  VEC(ToyState) open = {0};
  VEC_PUSH(arena, &open, toy_start(toy));
  while (open.count) {
    ToyState state = VEC_POP(&open);
    if (toy_is_stuck(toy, &state)) {
      return true;
    }
    for (int event = 0; event < toy->event_count; event++) {
      ToyState next = state;
      Move move = toy_move(toy, &next, event);
      if (move == BROKE_RULE) {
        return true;
      }
      if (move == MOVED && (*table_slot(&seen, KEY_OF(next)))++ == SPS_NONE) {
        VEC_PUSH(arena, &open, next);
      }
    }
  }
  return false;
}
