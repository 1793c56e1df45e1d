// Tries every interleaving, depth first. A step that commutes with all others and cannot be
// disabled is taken alone, and a state is known again by a 128-bit hash.
#include "check/progress/progress.h"
#include "support/random.h"

typedef struct Hash {
  uint64_t low;
  uint64_t high;
} Hash;

// What a step changed, and the choices that are left at the state before it.
typedef struct Frame {
  ObjectState object;
  Hash hash;
  int32_t landed_prefix;
  int32_t first_choice;
} Frame;

typedef struct Search {
  Arena *arena;
  Run *run;
  World *world;
  Hash hash;
  VEC(Frame) frames; // one for each step of the run
  IntVec choices;
  IntVec in_flight;
  Hash *seen;
  int32_t seen_count;
  int32_t seen_capacity;
  int64_t budget;
} Search;

static void toggle(Hash *hash, const int64_t *words, size_t count) {
  Hash part = {0x243f6a8885a308d3U, 0x13198a2e03707344U};
  for (size_t index = 0; index < count; index++) {
    part.low = mix_bits(part.low ^ (uint64_t)words[index]);
    part.high = mix_bits(part.high + ((uint64_t)words[index] * 0x9e3779b97f4a7c15U));
  }
  hash->low ^= part.low;
  hash->high ^= part.high;
}

static void toggle_object(Search *search, sps_object object) {
  const ObjectState *state = &search->world->objects[object];
  int64_t words[] = {
      object,
      state->value,
      state->bytes,
      state->expected,
      state->phase,
      state->live | state->has_plain << 1 | state->has_reduction << 2 | state->used << 3};
  toggle(&search->hash, words, COUNT_OF(words));
}

static bool insert_hash(Hash *table, int32_t capacity, Hash hash) {
  hash.high |= 1;
  for (uint64_t slot = hash.low;; slot++) {
    Hash *entry = &table[slot & (uint64_t)(capacity - 1)];
    if (entry->high == 0) {
      *entry = hash;
      return true;
    }
    if (entry->high == hash.high && entry->low == hash.low) {
      return false;
    }
  }
}

static bool is_new_state(Search *search) {
  if (search->seen_count * 2 >= search->seen_capacity) {
    int32_t capacity = MAX(search->seen_capacity * 4, 256);
    Hash *table = ZERO_ARRAY(search->arena, Hash, capacity);
    for (int32_t slot = 0; slot < search->seen_capacity; slot++) {
      if (search->seen[slot].high) {
        insert_hash(table, capacity, search->seen[slot]);
      }
    }
    search->seen = table;
    search->seen_capacity = capacity;
  }
  bool is_new = insert_hash(search->seen, search->seen_capacity, search->hash);
  search->seen_count += is_new;
  return is_new;
}

static bool is_independent(const World *world, Step step) {
  const Event *event = &world->events[step_event(step)];
  if (!has_effect(world, step)) {
    return !(event->flags & SPS_DELAYS_RETIRE);
  }
  const Object *object = &world->model->objects.items[event->object];
  const Usage *usage = &object->usage;
  if (usage->user != SEVERAL_PARTIES) {
    return true;
  }
  if (object->is_barrier) {
    return event->action == SPS_AWAIT_ARRIVAL && !(object->flags & SPS_PARITY_ONLY);
  }
  if (usage->waiter == SPS_NONE && !object->limit && !object->flags) {
    return true;
  }
  bool plain = !usage->resets && !usage->needs_equality && !object->limit;
  return plain && (event->action == SPS_ADD || !usage->takes || usage->waiter != SEVERAL_PARTIES);
}

// Returns false once a step that needs no alternative has replaced the other choices.
static bool offer(Search *search, int32_t first_choice, Step step) {
  search->budget--;
  if (!world_allows(search->world, step)) {
    return true;
  }
  bool independent = is_independent(search->world, step);
  search->choices.count = independent ? first_choice : search->choices.count;
  VEC_PUSH(search->arena, &search->choices, step);
  return !independent;
}

static void list_choices(Search *search) {
  int32_t first = search->choices.count;
  bool more = true;
  for (sps_party party = 0; more && party < search->world->model->parties.count; party++) {
    sps_event at = search->world->at[party];
    search->budget -= at == SPS_NONE;
    more = at == SPS_NONE || offer(search, first, issue_of(at));
  }
  for (int32_t index = 0; more && index < search->in_flight.count; index++) {
    more = offer(search, first, landing_of(search->in_flight.items[index]));
  }
}

static void set_in_flight(Search *search, sps_event event, bool flying) {
  IntVec *list = &search->in_flight;
  if (flying) {
    VEC_PUSH(search->arena, list, event);
    return;
  }
  int32_t index = list->count - 1;
  for (; list->items[index] != event; index--) {
    search->budget--;
  }
  list->items[index] = list->items[list->count - 1];
  list->count--;
}

static bool step_forward(Search *search, Step step) {
  World *world = search->world;
  Run *run = search->run;
  const Event *event = &world->events[step_event(step)];
  Frame *frame = &VEC_LAST(&search->frames);
  bool acts = has_effect(world, step);
  frame->hash = search->hash;
  frame->landed_prefix = event->queue == SPS_NONE ? 0 : world->landed_prefix[event->queue];
  if (acts) {
    frame->object = world->objects[event->object];
    toggle_object(search, event->object);
  }
  run->outcome = world_take(world, step);
  if (run->outcome != GOES_WELL) {
    run->faulty = step;
    return false;
  }
  run->steps[run->count++] = step;
  int64_t words[] = {step, event->flags & EVENT_AWAITED ? frame->object.phase : 0};
  toggle(&search->hash, words, COUNT_OF(words));
  if (acts) {
    toggle_object(search, event->object);
  }
  if (is_later(event)) {
    set_in_flight(search, step_event(step), !is_landing(step));
  }
  return true;
}

static void step_back(Search *search) {
  World *world = search->world;
  Step step = search->run->steps[--search->run->count];
  const Event *event = &world->events[step_event(step)];
  const Frame *frame = &VEC_LAST(&search->frames);
  search->hash = frame->hash;
  if (has_effect(world, step)) {
    world->objects[event->object] = frame->object;
  }
  if (event->queue != SPS_NONE) {
    world->landed_prefix[event->queue] = frame->landed_prefix;
  }
  if (is_later(event)) {
    world->flight[step_event(step)] = is_landing(step) ? IN_FLIGHT : NOT_ISSUED;
    set_in_flight(search, step_event(step), is_landing(step));
  }
  if (event->flags & SPS_DELAYS_RETIRE) {
    world->delays[event->object] -= is_landing(step) ? -1 : 1;
  }
  if (!is_landing(step)) {
    world->at[event->party] = step_event(step);
  }
}

// Returns false if the run ends here, and badly.
static bool enter_state(Search *search) {
  int32_t first = search->choices.count;
  VEC_PUSH(search->arena, &search->frames, (Frame){.first_choice = first});
  list_choices(search);
  if (search->choices.count == first) {
    search->budget -= search->world->model->objects.count;
    search->run->outcome = world_verdict(search->world);
  } else if (search->choices.count > first + 1 && !is_new_state(search)) {
    search->choices.count = first;
  }
  return search->run->outcome == GOES_WELL;
}

bool search_all_runs(Arena *scratch, Run *run, int64_t budget) {
  enum { COST_OF_STEP = 8 };
  ArenaMark start = arena_mark(scratch);
  Search search = {.arena = scratch, .run = run, .world = &run->world, .budget = budget};
  world_reset(&run->world);
  *run = (Run){run->world, run->steps, 0, GOES_WELL, SPS_NONE};
  bool goes_on = enter_state(&search);
  while (goes_on && search.budget > 0) {
    if (search.choices.count > VEC_LAST(&search.frames).first_choice) {
      search.budget -= COST_OF_STEP;
      goes_on = step_forward(&search, VEC_POP(&search.choices)) && enter_state(&search);
    } else if (--search.frames.count > 0) {
      step_back(&search);
    } else {
      goes_on = false;
    }
  }
  arena_release(scratch, start);
  return !goes_on;
}
