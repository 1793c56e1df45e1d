#include "sched/partial.h"

#include "support/random.h"

typedef struct Descent {
  int32_t node;
  uint32_t next_pred;
} Descent;

static void toggle(Partial *partial, uint64_t fact) {
  partial->fingerprint.halves[0] ^= mix_bits((2 * fact) + 1);
  partial->fingerprint.halves[1] ^= mix_bits(~(2 * fact));
}

// The closed pairs decide all of a state but the lanes chosen in mixed groups.
static void set_holder(Partial *partial, int32_t pair, bool holds) {
  const Pair *ends = &partial->pairs->items[pair];
  if (partial->lanes[pair] == SPS_NONE) {
    return;
  }
  partial->holder[partial->lanes[pair]] = holds ? pair : SPS_NONE;
  if (ends->lane == SPS_NONE && partial->pairs->groups[ends->group].mixed) {
    toggle(partial, (uint64_t)(partial->lanes[pair] + 1) << 32 | (uint32_t)pair);
  }
}

static void set_closed(Partial *partial, int32_t pair, bool closed) {
  set_holder(partial, pair, !closed);
  partial->free_lanes[partial->pairs->items[pair].group] += closed ? 1 : -1;
  flip_bit(partial->closed, pair);
  toggle(partial, (uint64_t)pair);
}

static void ring_link(Partial *partial, int32_t pair) {
  partial->ring_next[partial->ring_previous[pair]] = pair;
  partial->ring_previous[partial->ring_next[pair]] = pair;
  partial->ring_size++;
}

static void ring_unlink(Partial *partial, int32_t pair) {
  partial->ring_next[partial->ring_previous[pair]] = partial->ring_next[pair];
  partial->ring_previous[partial->ring_next[pair]] = partial->ring_previous[pair];
  partial->ring_size--;
}

static int32_t closed_by(const Partial *partial, int32_t node) {
  return partial->region->nodes[node].kind == SPS_WAIT ? pair_of(partial->pairs, node) : SPS_NONE;
}

static void unlock(Partial *partial, int32_t node, int32_t ring_place) {
  partial->unlocked[partial->unlocked_count++] = node;
  int32_t pair = closed_by(partial, node);
  if (pair != SPS_NONE) {
    partial->ring_next[pair] = ring_place;
    partial->ring_previous[pair] = partial->ring_previous[ring_place];
    ring_link(partial, pair);
  }
}

static void unlock_successors(Partial *partial, int32_t node, int32_t ring_place) {
  FOR_LINKS(succ, succs_of(&partial->region->graph, node)) {
    --*partial->steps;
    if (--partial->locks[succ->node] == 0) {
      unlock(partial, succ->node, ring_place);
    }
  }
}

static void spread_unlocking(Partial *partial, int32_t from, int32_t ring_place) {
  for (int32_t at = from; at < partial->unlocked_count; at++) {
    if (closed_by(partial, partial->unlocked[at]) == SPS_NONE) {
      unlock_successors(partial, partial->unlocked[at], ring_place);
    }
  }
}

static void lock_successors(Partial *partial, int32_t node) {
  FOR_LINKS(succ, succs_of(&partial->region->graph, node)) {
    partial->locks[succ->node]++;
  }
}

static bool may_open(const Partial *partial, int32_t pair) {
  for (int32_t word = 0; partial->forced && word < partial->closes_first.words; word++) {
    if (row_of(&partial->closes_first, pair)[word] & ~partial->closed[word]) {
      return false;
    }
  }
  return partial->free_lanes[partial->pairs->items[pair].group] > 0;
}

// A signal takes its share of the group now, and its lane when the whole step is known.
static bool add_to_order(Partial *partial, int32_t node) {
  int32_t pair = pair_of(partial->pairs, node);
  if (pair != SPS_NONE && partial->pairs->items[pair].signal == node) {
    if (!may_open(partial, pair)) {
      return false;
    }
    partial->free_lanes[partial->pairs->items[pair].group]--;
    partial->lanes[pair] = SPS_NONE;
    partial->opened[partial->opened_count++] = pair;
  }
  partial->gone[node] = true;
  partial->order[partial->order_count++] = node;
  return true;
}

static bool add_with_ancestors(Partial *partial, int32_t node) {
  const sps_region *graph = &partial->region->graph;
  int32_t depth = 0;
  partial->descent[depth++] = (Descent){node, graph->pred_start[node]};
  while (depth > 0) {
    Descent *top = &partial->descent[depth - 1];
    --*partial->steps;
    if (top->next_pred < graph->pred_start[top->node + 1]) {
      int32_t pred = graph->preds[top->next_pred++].node;
      if (!partial->gone[pred]) {
        partial->descent[depth++] = (Descent){pred, graph->pred_start[pred]};
      }
    } else if (!add_to_order(partial, partial->descent[--depth].node)) {
      return false;
    }
  }
  return true;
}

static void take_lane(Partial *partial, int32_t pair, int32_t lane) {
  partial->lanes[pair] = lane;
  partial->named_left[lane] -= partial->pairs->items[pair].lane != SPS_NONE;
  set_holder(partial, pair, true);
}

// Whether a signal that names the lane has to go before `pair` can close.
static bool needed_sooner(const Partial *partial, int32_t pair, int32_t lane) {
  for (int32_t other = 0; partial->forced && other < partial->pairs->count; other++) {
    const Pair *namer = &partial->pairs->items[other];
    if (namer->lane == lane && namer->signal != SPS_NONE && !partial->gone[namer->signal] &&
        related(&partial->forced->leads, other, pair)) {
      return true;
    }
  }
  return false;
}

// The free lanes that no signal will name are all alike, so one stands for them.
static int32_t list_options(const Partial *partial, int32_t pair, int32_t *options) {
  const Group *group = &partial->pairs->groups[partial->pairs->items[pair].group];
  int32_t count = 0;
  int32_t unnamed = SPS_NONE;
  for (int32_t lane = group->first_lane + group->lane_count - 1; lane >= group->first_lane;
       lane--) {
    if (partial->holder[lane] != SPS_NONE) {
      continue;
    }
    if (partial->named_left[lane] == 0) {
      unnamed = lane;
    } else if (!needed_sooner(partial, pair, lane)) {
      options[count++] = lane;
    }
  }
  if (unnamed != SPS_NONE) {
    options[count++] = unnamed;
  }
  *partial->steps -= group->lane_count;
  return count;
}

// An odometer over the choices of one step. The first choice is the highest digit, so that a
// digit's range, which depends on the choices before it, is known when it turns.
typedef struct Odometer {
  uint64_t weight; // of the last digit read
  uint64_t base;   // the value of the digits read
  uint64_t next;   // the variant after this one, or 0
} Odometer;

// Its own pair closes at once, and after the last step nothing follows: those choices do not
// matter.
static bool choose_lane(Partial *partial, const Step *step, int32_t pair, Odometer *odometer) {
  int32_t options[SPS_MAX_POOL_SIZE];
  int32_t count = list_options(partial, pair, options);
  int32_t digit = 0;
  if (count > 1 && pair != step->pair && step->pair != SPS_NONE) {
    uint64_t weight = odometer->weight /= (uint64_t)count;
    if (weight == 0) {
      *partial->steps = -1; // more variants than any budget could try
      return false;
    }
    digit = (int32_t)((step->variant - odometer->base) / weight);
    odometer->base += (uint64_t)digit * weight;
    odometer->next = digit + 1 < count ? odometer->base + weight : odometer->next;
  }
  if (count > 0) {
    take_lane(partial, pair, options[count - 1 - digit]);
  }
  return count > 0;
}

static bool assign_lanes(Partial *partial, Step *step) {
  const Pairs *pairs = partial->pairs;
  for (int32_t at = step->opened_count; at < partial->opened_count; at++) {
    int32_t lane = pairs->items[partial->opened[at]].lane;
    if (lane != SPS_NONE && partial->holder[lane] != SPS_NONE) {
      return false;
    }
    if (lane != SPS_NONE) {
      take_lane(partial, partial->opened[at], lane);
    }
  }
  if (partial->only_counts) {
    return true;
  }
  Odometer odometer = {.weight = UINT64_MAX};
  bool fits = true;
  for (int32_t at = step->opened_count; at < partial->opened_count; at++) {
    int32_t pair = partial->opened[at];
    if (partial->lanes[pair] == SPS_NONE && pair != step->pair) {
      fits = fits && choose_lane(partial, step, pair, &odometer);
    }
  }
  step->next_variant = odometer.next;
  return fits && (step->pair == SPS_NONE || partial->lanes[step->pair] != SPS_NONE ||
                  choose_lane(partial, step, step->pair, &odometer));
}

// The number of open pairs is submodular in the set of closed ones. So a step that leaves no group
// with more open than before can be moved to the front of any legal order.
static bool is_safe(const Partial *partial, const Step *step) {
  const Pairs *pairs = partial->pairs;
  int32_t count = partial->opened_count - step->opened_count;
  if (count != 1 || step->pair == SPS_NONE) {
    return count == 0;
  }
  int32_t opened = partial->opened[step->opened_count];
  int32_t group = pairs->items[opened].group;
  bool any_lane_does = !pairs->groups[group].mixed ||
                       (partial->only_counts && pairs->items[opened].lane == SPS_NONE);
  return opened == step->pair || (group == pairs->items[step->pair].group && any_lane_does);
}

bool begin_step(Partial *partial, Step *step) {
  step->order_count = partial->order_count;
  step->opened_count = partial->opened_count;
  step->unlocked_count = partial->unlocked_count;
  step->next_variant = 0;
  bool legal = true;
  if (step->pair != SPS_NONE) {
    legal = add_with_ancestors(partial, partial->pairs->items[step->pair].wait);
  }
  for (int32_t node = 0; legal && step->pair == SPS_NONE && node < partial->region->graph.count;
       node++) {
    --*partial->steps;
    legal = partial->gone[node] || add_to_order(partial, node);
  }
  if (!legal || !assign_lanes(partial, step)) {
    abandon_step(partial, step);
    return false;
  }
  step->safe = is_safe(partial, step);
  return true;
}

void abandon_step(Partial *partial, const Step *step) {
  while (partial->opened_count > step->opened_count) {
    int32_t pair = partial->opened[--partial->opened_count];
    partial->free_lanes[partial->pairs->items[pair].group]++;
    if (partial->lanes[pair] != SPS_NONE) {
      partial->named_left[partial->lanes[pair]] += partial->pairs->items[pair].lane != SPS_NONE;
      set_holder(partial, pair, false);
    }
  }
  while (partial->order_count > step->order_count) {
    partial->gone[partial->order[--partial->order_count]] = false;
  }
}

void finish_step(Partial *partial, const Step *step) {
  int32_t ring_place = partial->ring_next[step->pair];
  set_closed(partial, step->pair, true);
  ring_unlink(partial, step->pair);
  unlock_successors(partial, partial->pairs->items[step->pair].wait, ring_place);
  spread_unlocking(partial, step->unlocked_count, ring_place);
}

void undo_step(Partial *partial, const Step *step) {
  while (partial->unlocked_count > step->unlocked_count) {
    int32_t node = partial->unlocked[--partial->unlocked_count];
    if (closed_by(partial, node) == SPS_NONE) {
      lock_successors(partial, node);
    } else {
      ring_unlink(partial, closed_by(partial, node));
    }
  }
  lock_successors(partial, partial->pairs->items[step->pair].wait);
  ring_link(partial, step->pair);
  set_closed(partial, step->pair, false);
  abandon_step(partial, step);
}

static void start_lanes(Partial *partial) {
  const Pairs *pairs = partial->pairs;
  for (int32_t group = 0; group < pairs->group_count; group++) {
    partial->free_lanes[group] = pairs->groups[group].lane_count;
  }
  for (int32_t index = 0; index < pairs->count; index++) {
    const Pair *pair = &pairs->items[index];
    if (pair->signal == SPS_NONE) {
      partial->lanes[index] = pair->lane;
      partial->holder[pair->lane] = index;
      partial->free_lanes[pair->group]--;
    } else if (pair->lane != SPS_NONE) {
      partial->named_left[pair->lane]++;
    }
  }
}

static void start_locks(Partial *partial) {
  const sps_region *graph = &partial->region->graph;
  int32_t anchor = partial->pairs->count;
  partial->ring_next[anchor] = partial->ring_previous[anchor] = anchor;
  for (int32_t node = 0; node < graph->count; node++) {
    partial->locks[node] = pred_count(graph, node);
    if (partial->locks[node] == 0) {
      unlock(partial, node, anchor);
    }
  }
  spread_unlocking(partial, 0, anchor);
}

static Relation find_closes_first(Arena *arena, const Forced *forced, int32_t count) {
  Relation closes_first = relation_create(arena, count);
  for (int32_t first = 0; first < count; first++) {
    for (int32_t second = 0; second < count; second++) {
      if (related(&forced->exclusive, first, second) && related(&forced->leads, first, second)) {
        flip_bit(row_of(&closes_first, second), first);
      }
    }
  }
  return closes_first;
}

Partial partial_create(const Region *region, const Pairs *pairs, const Forced *forced,
                       int64_t *steps) {
  Arena *arena = region->arena;
  int32_t count = region->graph.count;
  Partial partial = {.region = region,
                     .pairs = pairs,
                     .forced = forced,
                     .steps = steps,
                     .order = NEW_ARRAY(arena, int32_t, count),
                     .gone = ZERO_ARRAY(arena, bool, count),
                     .descent = NEW_ARRAY(arena, Descent, count),
                     .opened = NEW_ARRAY(arena, int32_t, pairs->count),
                     .closed = ZERO_ARRAY(arena, uint64_t, words_for_bits(pairs->count)),
                     .lanes = NEW_ARRAY(arena, int32_t, pairs->count),
                     .holder = NONE_ARRAY(arena, int32_t, pairs->lane_count),
                     .named_left = ZERO_ARRAY(arena, int32_t, pairs->lane_count),
                     .free_lanes = NEW_ARRAY(arena, int32_t, pairs->group_count),
                     .locks = NEW_ARRAY(arena, int32_t, count),
                     .unlocked = NEW_ARRAY(arena, int32_t, count),
                     .ring_next = NEW_ARRAY(arena, int32_t, pairs->count + 1),
                     .ring_previous = NEW_ARRAY(arena, int32_t, pairs->count + 1)};
  if (forced) {
    partial.closes_first = find_closes_first(arena, forced, pairs->count);
  }
  *steps -= count;
  start_lanes(&partial);
  start_locks(&partial);
  return partial;
}
