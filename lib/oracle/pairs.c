#include "oracle/pairs.h"

// In `lane_of_slot`: a pair names the slot, and it has no lane yet.
enum { NAMED = -2 };

typedef struct Builder {
  PairFinder *finder;
  const Region *region;
  const bool *open_slots;
  Pairs *pairs;
  const Barrier **barriers; // by pair
  int32_t *group_of_lane;
} Builder;

PairFinder pair_finder_create(const sps_program *program) {
  Arena *arena = &program->context->scratch;
  return (PairFinder){NONE_ARRAY(arena, int32_t, program->slots.count),
                      ZERO_ARRAY(arena, int32_t, program->machine.pools.count)};
}

static void find_barriers(const Region *region, Pairs *pairs) {
  int32_t first = 0;
  int32_t last = region->graph.count - 1;
  while (first <= last && region->nodes[first].barrier == SPS_NONE) {
    first++;
  }
  if (first <= last) {
    while (region->nodes[last].barrier == SPS_NONE) {
      last--;
    }
    pairs->first_barrier = region->nodes[first].barrier;
    pairs->barrier_count = region->nodes[last].barrier + 1 - pairs->first_barrier;
  }
}

static bool list_pairs(Builder *builder) {
  const sps_program *program = builder->region->program;
  Pairs *pairs = builder->pairs;
  sps_node first = builder->region->graph.first;
  bool one_wait_each = true;
  for (int32_t index = 0; index < pairs->barrier_count; index++) {
    const Barrier *barrier = &program->barriers.items[pairs->first_barrier + index];
    int32_t node = barrier->node - first;
    bool is_wait = pairs->nodes[node].kind == SPS_WAIT;
    if (is_wait && barrier->partner != SPS_NONE) {
      int32_t pair = pairs->pair_of_barrier[index] = pair_of(pairs, barrier->partner - first);
      one_wait_each &= pairs->items[pair].wait == SPS_NONE;
      pairs->items[pair].wait = node;
      continue;
    }
    builder->barriers[pairs->count] = barrier;
    pairs->pair_of_barrier[index] = pairs->count;
    pairs->items[pairs->count++] =
        (Pair){is_wait ? SPS_NONE : node, is_wait ? node : SPS_NONE, SPS_NONE, SPS_NONE};
    if (barrier->slot == SPS_NONE) {
      builder->finder->choices_of_pool[barrier->pool]++;
    } else {
      builder->finder->lane_of_slot[barrier->slot] = NAMED;
    }
  }
  return one_wait_each;
}

static int32_t count_hidden_ids(const Region *region) {
  sps_node end = MIN(region->graph.first + region->graph.count, end_of_hiders(region->program));
  int32_t count = 0;
  for (sps_node node = region->graph.first; node < end; node++) {
    count += hidden_ids_of(region->program, node).count;
  }
  return count;
}

// A hidden id is not as good as any other, so it takes the place of no spare lane.
static void name_hidden_choices(const Builder *builder) {
  const Region *region = builder->region;
  for (int32_t node = 0; node < region->graph.count; node++) {
    HiddenIds ids = hidden_ids_of(region->program, region->graph.first + node);
    for (int32_t index = 0; index < ids.count; index++) {
      HiddenId hidden = ids.items[index];
      if (builder->finder->choices_of_pool[hidden.pool] &&
          !sps_get_pool(region->program, hidden.pool)->reserved[hidden.id]) {
        builder->finder->lane_of_slot[hidden_slot(region->program, hidden)] = NAMED;
      }
    }
  }
}

static void add_group(Pairs *pairs, sps_pool pool) {
  pairs->groups[pairs->group_count++] = (Group){.first_lane = pairs->lane_count, .pool = pool};
}

static void add_lane(Builder *builder, int32_t slot) {
  Pairs *pairs = builder->pairs;
  builder->finder->lane_of_slot[slot] = pairs->lane_count;
  builder->group_of_lane[pairs->lane_count] = pairs->group_count - 1;
  pairs->slot_of_lane[pairs->lane_count++] = slot;
  pairs->groups[pairs->group_count - 1].lane_count++;
}

// More unnamed lanes than there are choosing signals would be of no use.
static void add_pool_group(Builder *builder, sps_pool pool) {
  const Pool *owner = &builder->region->program->machine.pools.items[pool];
  int32_t spare = builder->finder->choices_of_pool[pool];
  add_group(builder->pairs, pool);
  for (uint32_t id = 0; id < owner->info.size; id++) {
    int32_t slot = owner->first_slot + (int32_t)id;
    bool open = builder->open_slots && builder->open_slots[slot];
    if (!owner->info.reserved[id] &&
        (builder->finder->lane_of_slot[slot] == NAMED || (!open && spare-- > 0))) {
      add_lane(builder, slot);
    }
  }
}

// Once a pool has its group, `choices_of_pool` holds that group's number, inverted.
static void group_choices(Builder *builder) {
  Pairs *pairs = builder->pairs;
  for (int32_t pair = 0; pair < pairs->count; pair++) {
    if (builder->barriers[pair]->slot == SPS_NONE) {
      int32_t *choices = &builder->finder->choices_of_pool[builder->barriers[pair]->pool];
      if (*choices > 0) {
        add_pool_group(builder, builder->barriers[pair]->pool);
        *choices = ~(pairs->group_count - 1);
      }
      pairs->items[pair].group = ~*choices;
    }
  }
}

static void group_named(Builder *builder) {
  Pairs *pairs = builder->pairs;
  for (int32_t index = 0; index < pairs->count; index++) {
    Pair *pair = &pairs->items[index];
    int32_t slot = builder->barriers[index]->slot;
    if (slot != SPS_NONE) {
      if (builder->finder->lane_of_slot[slot] == NAMED) {
        add_group(pairs, SPS_NONE);
        add_lane(builder, slot);
      }
      pair->lane = builder->finder->lane_of_slot[slot];
      pair->group = builder->group_of_lane[pair->lane];
      Group *group = &pairs->groups[pair->group];
      group->mixed |= group->pool != SPS_NONE && pair->signal != SPS_NONE;
    }
  }
}

static void list_hidden_lanes(const Builder *builder) {
  const Region *region = builder->region;
  Pairs *pairs = builder->pairs;
  int32_t count = 0;
  for (int32_t node = 0, first_part = 0; node < region->graph.count; node++) {
    HiddenIds hidden = hidden_ids_of(region->program, region->graph.first + node);
    for (int32_t index = 0; index < hidden.count; index++) {
      int32_t lane =
          builder->finder->lane_of_slot[hidden_slot(region->program, hidden.items[index])];
      if (lane != SPS_NONE) {
        Group *group = &pairs->groups[builder->group_of_lane[lane]];
        group->mixed |= group->pool != SPS_NONE && group->lane_count > 1;
        pairs->hidden_lanes[count++] = lane;
      }
    }
    while (!continues(region, node + 1) && first_part <= node) {
      pairs->first_hidden[++first_part] = count;
    }
  }
  pairs->first_hidden[0] = 0;
  pairs->first_hidden = count ? pairs->first_hidden : NULL;
}

static bool entry_fits(const Builder *builder) {
  const Pairs *pairs = builder->pairs;
  int32_t *entering = ZERO_ARRAY(builder->region->arena, int32_t, pairs->lane_count);
  for (int32_t pair = 0; pair < pairs->count; pair++) {
    if (pairs->items[pair].signal == SPS_NONE) {
      entering[pairs->items[pair].lane]++;
    }
  }
  for (int32_t lane = 0; lane < pairs->lane_count; lane++) {
    if (builder->open_slots ? entering[lane] != builder->open_slots[pairs->slot_of_lane[lane]]
                            : entering[lane] > 1) {
      return false;
    }
  }
  return true;
}

static void reset_finder(PairFinder *finder, const Pairs *pairs) {
  for (int32_t lane = 0; lane < pairs->lane_count; lane++) {
    finder->lane_of_slot[pairs->slot_of_lane[lane]] = SPS_NONE;
  }
  for (int32_t group = 0; group < pairs->group_count; group++) {
    if (pairs->groups[group].pool != SPS_NONE) {
      finder->choices_of_pool[pairs->groups[group].pool] = 0;
    }
  }
}

bool find_pairs(PairFinder *finder, const Region *region, const bool *open_slots, Pairs *pairs) {
  Arena *arena = region->arena;
  const sps_program *program = region->program;
  *pairs = (Pairs){.nodes = region->nodes};
  if (program->barriers.count && !program->oracle_alone) {
    find_barriers(region, pairs);
  }
  if (pairs->barrier_count == 0) {
    return true;
  }
  int32_t hidden_count = count_hidden_ids(region);
  if (hidden_count) {
    pairs->first_hidden = NEW_ARRAY(arena, int32_t, region->graph.count + 1);
    pairs->hidden_lanes = NEW_ARRAY(arena, int32_t, hidden_count);
  }
  int32_t most_lanes = MIN(pairs->barrier_count + hidden_count, program->slots.count);
  // A pool with no id to give has a group all the same.
  int32_t most_groups = MIN(pairs->barrier_count, most_lanes + program->machine.pools.count);
  pairs->items = NEW_ARRAY(arena, Pair, pairs->barrier_count);
  pairs->pair_of_barrier = NEW_ARRAY(arena, int32_t, pairs->barrier_count);
  pairs->groups = NEW_ARRAY(arena, Group, most_groups);
  pairs->slot_of_lane = NEW_ARRAY(arena, int32_t, most_lanes);
  ArenaMark mark = arena_mark(arena);
  Builder builder = {finder,
                     region,
                     open_slots,
                     pairs,
                     NEW_ARRAY(arena, const Barrier *, pairs->barrier_count),
                     NEW_ARRAY(arena, int32_t, most_lanes)};
  bool one_wait_each = list_pairs(&builder);
  if (hidden_count) {
    name_hidden_choices(&builder);
  }
  group_choices(&builder);
  group_named(&builder);
  if (hidden_count) {
    list_hidden_lanes(&builder);
  }
  bool fits = entry_fits(&builder);
  reset_finder(finder, pairs);
  arena_release(arena, mark);
  return one_wait_each && fits;
}

bool has_mixed_group(const Pairs *pairs) {
  for (int32_t group = 0; group < pairs->group_count; group++) {
    if (pairs->groups[group].mixed) {
      return true;
    }
  }
  return false;
}

Pairs pairs_subset(Arena *arena, const Pairs *pairs, const IntVec *kept) {
  Pairs subset = *pairs;
  subset.count = kept->count;
  subset.items = NEW_ARRAY(arena, Pair, kept->count);
  subset.pair_of_barrier = NONE_ARRAY(arena, int32_t, pairs->barrier_count);
  for (int32_t index = 0; index < kept->count; index++) {
    Pair pair = subset.items[index] = pairs->items[kept->items[index]];
    subset.pair_of_barrier[pairs->nodes[first_node(&pair)].barrier - pairs->first_barrier] = index;
    if (pair.wait != SPS_NONE) {
      subset.pair_of_barrier[pairs->nodes[pair.wait].barrier - pairs->first_barrier] = index;
    }
  }
  return subset;
}

const char *need_title(const sps_program *program, const Pairs *pairs, int32_t pair) {
  const Pair *needy = &pairs->items[pair];
  if (needy->lane != SPS_NONE) {
    return slot_title(program, pairs->slot_of_lane[needy->lane]);
  }
  return arena_format(&program->context->scratch, "an id of %s",
                      pool_title(program, pairs->groups[needy->group].pool));
}
