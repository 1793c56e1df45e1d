#include "parties/reference.h"

static int between(Random *random, int low, int high) {
  return low + random_below(random, high - low + 1);
}

static sps_event_info *put(Toy *toy, int party, sps_action action, int object, int value) {
  sps_event_info *info = &toy->events[toy->event_count];
  toy->party_of[toy->event_count++] = party;
  sps_event_init(info);
  info->action = action;
  info->object = object;
  info->queue = object == SPS_NONE ? party : SPS_NONE;
  info->value = value;
  return info;
}

static ToyObject random_object(Random *random) {
  static const uint32_t barrier_flags[] = {0, 0, SPS_PARITY_ONLY, SPS_PARITY_ONLY, SPS_NEEDS_INIT};
  int limit = random_percent(random, 20) ? between(random, 3, 4) : 0;
  if (random_percent(random, 50)) {
    return (ToyObject){false, random_percent(random, 20), limit,
                       random_percent(random, 4) ? SPS_ENDS_AS_IT_BEGAN : 0};
  }
  return (ToyObject){true, between(random, 0, 3), limit, barrier_flags[random_below(random, 5)]};
}

// The party's latest event, before the last one, that fits.
static int latest(const Toy *toy, int party, bool arrival, int object) {
  for (int event = toy->event_count - 2; event >= 0; event--) {
    const sps_event_info *info = &toy->events[event];
    bool later = info->flags & SPS_LATER;
    if (toy->party_of[event] == party &&
        (arrival ? !later && info->action == SPS_ARRIVE && info->object == object : later)) {
      return event;
    }
  }
  return SPS_NONE;
}

static void perhaps_delay(Toy *toy, Random *random, int party, sps_event_info *info) {
  if (random_percent(random, 25)) {
    info->flags |= SPS_LATER;
    info->queue = random_percent(random, 60) ? party : SPS_NONE;
    info->after = random_percent(random, 50) ? latest(toy, party, false, 0) : SPS_NONE;
  }
}

// `style` leaves some actions out, so that the simpler kinds of counter come up as well.
static void propose_on_counter(Toy *toy, Random *random, int party, int at, int value, int style) {
  int roll = random_below(random, 100);
  if (roll < 40) {
    int amount = random_percent(random, 75) ? 1 : between(random, style == 3 ? -1 : 0, 3);
    perhaps_delay(toy, random, party, put(toy, party, SPS_ADD, at, amount));
  } else if (roll < 55 && style >= 2) {
    perhaps_delay(toy, random, party, put(toy, party, SPS_SET, at, between(random, 0, 2)));
  } else if (roll < 60 && style == 3) {
    perhaps_delay(toy, random, party, put(toy, party, SPS_EXPECT, at, value));
  } else if (roll < 78 && style >= 2) {
    put(toy, party, SPS_AWAIT_EQUAL, at, value);
  } else if (roll < 85 && style % 2) {
    put(toy, style == 1 && roll < 80 ? 0 : party, SPS_TAKE, at, between(random, 1, 2));
  } else {
    put(toy, party, SPS_AWAIT_AT_LEAST, at, value - random_percent(random, 25));
  }
}

static void propose_arrival(Toy *toy, Random *random, int party, int at, const ToyState *state) {
  const ToyObject *barrier = &toy->objects[at];
  sps_event_info *info = put(toy, party, SPS_ARRIVE, at, random_percent(random, 90) ? 1 : 2);
  int roll = random_below(random, 100);
  if (barrier->initial == 0 && barrier->flags != SPS_NEEDS_INIT) {
    info->quorum = state->value[at] ? state->expected[at] : between(random, 1, 3);
  } else if (state->bytes[at] && roll < 60) {
    info->value = roll < 5;
    info->bytes = roll < 40 ? -state->bytes[at] : -1;
  } else if (roll >= 78) {
    info->value = roll >= 88;
    info->bytes = roll % 6 ? between(random, 1, 2) : -1;
  } else if (roll >= 72) {
    info->value = -1;
  } else if (roll >= 66) {
    info->flags = SPS_DROP;
  }
  perhaps_delay(toy, random, party, info);
}

static void propose_on_barrier(Toy *toy, Random *random, int party, int at, const ToyState *state) {
  int roll = random_below(random, 100);
  if (state->dead[at]) {
    put(toy, party, SPS_INIT, at, between(random, 1, 2));
  } else if (roll < 5 && toy->objects[at].flags == SPS_NEEDS_INIT) {
    put(toy, party, SPS_RETIRE, at, 0);
  } else if (roll < 40) {
    propose_arrival(toy, random, party, at, state);
  } else {
    sps_event_info *info = put(toy, party, SPS_AWAIT_PARITY, at, (state->phase[at] + 1) % 2);
    info->after = roll < 75 ? latest(toy, party, true, at) : SPS_NONE;
    info->action = info->after == SPS_NONE ? SPS_AWAIT_PARITY : SPS_AWAIT_ARRIVAL;
  }
}

static void propose(Toy *toy, Random *random, const ToyState *state, int party, int style) {
  int at = random_below(random, toy->object_count);
  if (random_percent(random, 8)) {
    put(toy, party, (sps_action)between(random, SPS_COMMIT, SPS_DRAIN), SPS_NONE,
        random_percent(random, 30));
  } else if (toy->objects[at].is_barrier) {
    propose_on_barrier(toy, random, party, at, state);
  } else {
    propose_on_counter(toy, random, party, at, state->value[at], (style >> (2 * at)) & 3);
  }
}

// A baton, passed on a counter of its own, orders much and leaves the rest to race.
static void pass_baton(Toy *toy, ToyState *state, int from, int to) {
  int baton = MIN(toy->object_count, TOY_OBJECTS - 1);
  put(toy, from, SPS_ADD, baton, 1);
  put(toy, to, SPS_AWAIT_AT_LEAST, baton, state->value[baton] + 1);
  toy_move(toy, state, toy->event_count - 2);
  toy_move(toy, state, toy->event_count - 1);
}

// A counter's only taker is the party of the same number.
static void await_count(Toy *toy, Random *random, ToyState *state, int party, bool takes) {
  int at = random_below(random, toy->object_count);
  if (toy->objects[at].is_barrier) {
    put(toy, party, SPS_AWAIT_PARITY, at, (state->phase[at] + 1) % 2);
  } else if (takes && state->value[at]) {
    put(toy, at, SPS_TAKE, at, between(random, 1, state->value[at]));
  } else {
    put(toy, takes ? at : party, SPS_AWAIT_AT_LEAST, at, state->value[at]);
  }
  toy_move(toy, state, toy->event_count - 1);
}

static void count_up(Toy *toy, Random *random, ToyState *state, int party, int percent_later) {
  int at = random_below(random, toy->object_count);
  bool is_barrier = toy->objects[at].is_barrier;
  sps_event_info *info = put(toy, party, is_barrier ? SPS_ARRIVE : SPS_ADD, at,
                             !is_barrier && random_percent(random, 20) ? 2 : 1);
  info->flags = random_percent(random, percent_later) ? SPS_LATER : 0;
  Move move = toy_move(toy, state, toy->event_count - 1);
  if (move == MOVED && info->flags) {
    toy_move(toy, state, toy->event_count - 1);
  }
}

// Only counts and parities, in rounds: arrivals often stand in for one another.
Toy toy_from_counting(Random *random) {
  Toy toy = {.party_count = between(random, 3, TOY_PARTIES), .object_count = between(random, 2, 3)};
  bool takes = random_percent(random, 40);
  int percent_later = random_percent(random, 30) ? 25 : 0;
  for (int index = 0; index < toy.object_count; index++) {
    bool is_barrier = random_percent(random, 50);
    toy.objects[index] = (ToyObject){is_barrier, is_barrier ? between(random, 1, 3) : 0,
                                     takes && !is_barrier ? between(random, 3, 6) : 0, 0};
  }
  ToyState state = toy_start(&toy);
  for (int length = between(random, 8, 22); toy.event_count < length;) {
    int party = random_below(random, toy.party_count);
    if (random_percent(random, 70)) {
      await_count(&toy, random, &state, party, takes);
    }
    count_up(&toy, random, &state, party, percent_later);
  }
  return toy;
}

typedef void Proposer(Toy *toy, Random *random, const ToyState *state, int party, int style);

static Toy grow_along_run(Toy toy, Random *random, Proposer *proposer) {
  ToyState state = toy_start(&toy);
  int length = between(random, 4, 20);
  int style = random_below(random, 256);
  int batons = random_below(random, 3) * 42;
  int party = 0;
  for (int tries = 0; tries < 200 && toy.event_count < length; tries++) {
    int next = random_percent(random, 50) ? party : random_below(random, toy.party_count);
    if (next != party && random_percent(random, batons)) {
      pass_baton(&toy, &state, party, next);
    }
    party = next;
    proposer(&toy, random, &state, party, style);
    ToyState before = state;
    int event = toy.event_count - 1;
    Move move = toy_move(&toy, &state, event);
    if (move != MOVED || (!state.done[event] && toy_move(&toy, &state, event) != MOVED)) {
      toy.event_count--;
      state = before;
    }
  }
  toy.object_count++;
  return toy;
}

Toy toy_from_run(Random *random) {
  Toy toy = {.party_count = between(random, 2, TOY_PARTIES),
             .object_count = between(random, 1, TOY_OBJECTS - 1)};
  for (int index = 0; index < toy.object_count; index++) {
    toy.objects[index] = random_object(random);
  }
  return grow_along_run(toy, random, propose);
}

// The party's last look, unless a wait has named it since; or SPS_NONE.
static int open_look(const Toy *toy, int party) {
  for (int event = toy->event_count - 1; event >= 0; event--) {
    const sps_event_info *info = &toy->events[event];
    if (toy->party_of[event] == party && info->action == SPS_AWAIT_PARITY &&
        (info->flags || info->after != SPS_NONE)) {
      return info->flags ? event : SPS_NONE;
    }
  }
  return SPS_NONE;
}

static void propose_in_life(Toy *toy, Random *random, const ToyState *state, int party, int style) {
  int roll = random_below(random, 100);
  int look = open_look(toy, party);
  if (roll < 30) {
    put(toy, party, roll < 20 ? SPS_INIT : SPS_RETIRE, 0, roll < 20 ? 1 + (roll < style % 8) : 0)
        ->flags = random_percent(random, 85) ? SPS_REPEATS : 0;
  } else if (roll < 60) {
    put(toy, party, SPS_ARRIVE, 0, 1)->flags =
        roll < 45 ? SPS_LATER | (roll < 40 ? SPS_DELAYS_RETIRE : 0) : 0;
  } else if (look != SPS_NONE) {
    put(toy, party, SPS_AWAIT_PARITY, 0, (int)toy->events[look].value)->after = look;
  } else {
    put(toy, party, SPS_AWAIT_PARITY, 0, (state->phase[0] + (roll < 85)) % 2)->flags =
        roll < 70 ? 0 : SPS_LOOKS;
  }
}

// One barrier, with repeated inits and retirements, and early looks.
Toy toy_from_lives(Random *random) {
  Toy toy = {between(random, 2, 3), 1, .objects = {{true, 0, 0, SPS_NEEDS_INIT}}};
  return grow_along_run(toy, random, propose_in_life);
}

static void propose_on_pool(Toy *toy, Random *random, const ToyState *state, int party, int style) {
  static const sps_action actions[] = {SPS_ADD, SPS_ADD, SPS_TAKE, SPS_TAKE, SPS_AWAIT_AT_LEAST};
  if (style % 2 && random_percent(random, 30)) {
    propose_on_barrier(toy, random, party, 1, state);
  } else {
    put(toy, party, actions[random_below(random, 5)], 0, between(random, 1, 3));
  }
}

// A counter that all parties take from, and a barrier whose order may rest on that.
Toy toy_from_pool(Random *random) {
  Toy toy = {between(random, 2, TOY_PARTIES), 2,
             .objects = {{false, between(random, 0, 4), 0, 0}, {true, 1, 0, SPS_PARITY_ONLY}}};
  return grow_along_run(toy, random, propose_on_pool);
}

// Party 0 fills two stages by bulk copy, and the others free them.
static void ring(Toy *toy, Random *random) {
  int stages = between(random, 1, 2);
  toy->object_count = 2 * stages;
  for (int index = 0; index < toy->object_count; index++) {
    toy->objects[index] =
        (ToyObject){true, index < stages ? 1 : toy->party_count - 1, 0, SPS_PARITY_ONLY};
  }
  for (int item = 0; item < 4; item++) {
    int full = item % stages;
    int parity = item / stages % 2;
    put(toy, 0, SPS_AWAIT_PARITY, stages + full, !parity);
    put(toy, 0, SPS_ARRIVE, full, 1)->bytes = 2;
    sps_event_info *copy = put(toy, 0, SPS_ARRIVE, full, 0);
    copy->bytes = -2;
    copy->flags = SPS_LATER;
    for (int party = 1; party < toy->party_count; party++) {
      put(toy, party, SPS_AWAIT_PARITY, full, parity);
      put(toy, party, SPS_ARRIVE, stages + full, 1);
    }
  }
}

// Receivers count themselves ready on party 0's counter, and it sets the flag of each.
static void handshake(Toy *toy) {
  toy->object_count = toy->party_count;
  for (int round = 0; round < 3; round++) {
    put(toy, 0, SPS_AWAIT_EQUAL, 0, toy->party_count - 1);
    put(toy, 0, SPS_SET, 0, 0);
    for (int party = 1; party < toy->party_count; party++) {
      put(toy, 0, SPS_SET, party, 1)->flags = SPS_LATER;
      put(toy, party, SPS_SET, party, 0);
      put(toy, party, SPS_ADD, 0, 1)->flags = SPS_LATER;
      put(toy, party, SPS_AWAIT_EQUAL, party, 1);
    }
  }
}

// Each party adds to every other's counter, and waits for the running total or takes its share.
static void all_to_all(Toy *toy, Random *random) {
  bool takes = random_percent(random, 50);
  int others = toy->party_count - 1;
  toy->object_count = toy->party_count;
  for (int round = 0; round < 3; round++) {
    for (int party = 0; party < toy->party_count; party++) {
      toy->objects[party].limit = takes ? 2 * others : 0;
      for (int step = 1; step <= others; step++) {
        put(toy, party, SPS_ADD, (party + step) % toy->party_count, 1);
      }
      put(toy, party, takes ? SPS_TAKE : SPS_AWAIT_AT_LEAST, party,
          others * (takes ? 1 : round + 1));
    }
  }
}

static void remove_event(Toy *toy, int gone) {
  for (int event = gone + 1; event < toy->event_count; event++) {
    if (toy->events[event].after == gone) {
      return;
    }
  }
  for (int event = gone; event + 1 < toy->event_count; event++) {
    toy->party_of[event] = toy->party_of[event + 1];
    toy->events[event] = toy->events[event + 1];
    toy->events[event].after -= toy->events[event].after > gone;
  }
  toy->event_count--;
}

void toy_mutate(Toy *toy, Random *random) {
  if (toy->event_count == 0) {
    return;
  }
  int event = random_below(random, toy->event_count);
  sps_event_info *info = &toy->events[event];
  if (random_percent(random, 50)) {
    remove_event(toy, event);
  } else if (info->action == SPS_AWAIT_PARITY) {
    info->value ^= 1;
  } else {
    info->value += info->value == -1 ? -1 : 1;
  }
}

Toy toy_from_protocol(Random *random) {
  Toy toy = {.party_count = between(random, 2, 3)};
  int kind = random_below(random, 3);
  if (kind == 0) {
    ring(&toy, random);
  } else if (kind == 1) {
    handshake(&toy);
  } else {
    all_to_all(&toy, random);
  }
  return toy;
}
