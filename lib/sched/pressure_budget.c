#include "sched/pressure_budget.h"

// Some consecutive places of the guide: the change in pressure over them, and the most that it
// rises on the way. They form a tree, whose leaves are single places.
struct Stretch {
  int32_t change;
  int32_t rise;
};

static Stretch join(Stretch first, Stretch second) {
  return (Stretch){first.change + second.change, MAX(first.rise, first.change + second.rise)};
}

static void set_leaf(Stretch *tree, int32_t leaf, Stretch stretch) {
  tree[leaf] = stretch;
  for (int32_t at = leaf / 2; at > 0; at /= 2) {
    tree[at] = join(tree[2 * at], tree[2 * at + 1]);
  }
}

static int32_t rise_between(const Stretch *tree, int32_t first, int32_t end) {
  Stretch left = {0};
  Stretch right = {0};
  for (; first < end; first /= 2, end /= 2) {
    if (first & 1) {
      left = join(left, tree[first++]);
    }
    if (end & 1) {
      right = join(tree[--end], right);
    }
  }
  return join(left, right).rise;
}

static void list_readers(Arena *arena, Budget *budget) {
  const Values *values = budget->values;
  int32_t end = 0;
  for (int32_t value = 0; value < values->count; value++) {
    budget->last_reader[value] = end - 1;
    end += budget->readers_left[value] = values->items[value].reader_count;
  }
  budget->readers = NEW_ARRAY(arena, int32_t, end);
  for (int32_t place = 0; place < values->node_count; place++) {
    int32_t node = budget->order[place];
    budget->place[node] = place;
    FOR_READS(values, node, at) { budget->readers[++budget->last_reader[*at]] = node; }
  }
}

static void add_to_leaf(const Budget *budget, const Value *value, int32_t node, Stretch stretch) {
  Stretch *tree = budget->trees[value->register_class];
  if (tree) {
    tree[budget->leaves + budget->place[node]].change += stretch.change;
    tree[budget->leaves + budget->place[node]].rise += stretch.rise;
  }
}

static void fill_trees(Budget *budget) {
  const Values *values = budget->values;
  for (int32_t index = 0; index < values->count; index++) {
    const Value *value = &values->items[index];
    if (value->reader_count > 0 && !value->is_live_out) {
      add_to_leaf(budget, value, budget->readers[budget->last_reader[index]],
                  (Stretch){-value->size, -value->size});
    }
  }
  for (int32_t node = 0; node < values->node_count; node++) {
    FOR_WRITES(values, node, at) {
      const Value *value = &values->items[*at];
      add_to_leaf(budget, value, node, (Stretch){is_dead(value) ? 0 : value->size, value->size});
    }
  }
  for (sps_class index = 0; index < values->class_count; index++) {
    Stretch *tree = budget->trees[index];
    for (int32_t at = budget->leaves - 1; tree && at > 0; at--) {
      tree[at] = join(tree[2 * at], tree[2 * at + 1]);
    }
  }
}

// A guide that just exceeds a limit may be filled up to a little under its peak: an allocator
// wastes fewer registers if the block is seldom at its peak. One that is far over will spill, and
// then each further value that is live spills too.
static int32_t working_limit(int32_t limit, int32_t peak) {
  return peak > limit + limit / 4 ? limit : MAX(limit, (int32_t)(peak * 19LL / 20));
}

void start_budget(Arena *arena, Budget *budget, const Values *values, const Guide *guide) {
  int32_t count = values->node_count;
  *budget = (Budget){.values = values,
                     .order = guide->order,
                     .place = NEW_ARRAY(arena, int32_t, count),
                     .is_gone = ZERO_ARRAY(arena, bool, count + 1),
                     .leaves = count,
                     .readers_left = NEW_ARRAY(arena, int32_t, values->count),
                     .last_reader = NEW_ARRAY(arena, int32_t, values->count)};
  for (sps_class index = 0; index < values->class_count; index++) {
    budget->limits.of[index] = working_limit(values->limits.of[index], guide->peaks.of[index]);
    budget->now.of[index] = values->at_entry.of[index] - values->unread.of[index];
    if (values->total.of[index] > budget->limits.of[index]) {
      budget->trees[index] = ZERO_ARRAY(arena, Stretch, 2 * count);
    }
  }
  list_readers(arena, budget);
  fill_trees(budget);
}

// What `node` adds to a class if it goes now.
static Stretch effect_of(const Budget *budget, int32_t node, sps_class register_class) {
  const Values *values = budget->values;
  Stretch effect = {0};
  FOR_WRITES(values, node, at) {
    const Value *value = &values->items[*at];
    int32_t size = value->register_class == register_class ? value->size : 0;
    effect = (Stretch){effect.change + (is_dead(value) ? 0 : size), effect.rise + size};
  }
  FOR_READS(values, node, at) {
    const Value *value = &values->items[*at];
    if (value->register_class == register_class && budget->readers_left[*at] == 1 &&
        !value->is_live_out) {
      effect = (Stretch){effect.change - value->size, effect.rise - value->size};
    }
  }
  return effect;
}

bool budget_allows(const Budget *budget, int32_t node, int32_t times) {
  int32_t place = budget->place[node];
  if (place == budget->front) {
    return true;
  }
  uint32_t judged = 0;
  FOR_WRITES(budget->values, node, at) {
    sps_class index = budget->values->items[*at].register_class;
    if (!budget->trees[index] || (judged >> index & 1)) {
      continue;
    }
    judged |= 1U << index;
    Stretch effect = effect_of(budget, node, index);
    int32_t room = budget->limits.of[index] - budget->now.of[index];
    int64_t spare = room - (int64_t)effect.change * times;
    if (effect.rise > 0 && effect.rise > room) {
      return false;
    }
    if (effect.change > 0 &&
        (spare < 0 || spare < rise_between(budget->trees[index], budget->leaves + budget->front,
                                           budget->leaves + place))) {
      return false;
    }
  }
  return true;
}

// The value now lasts only until the latest of its other readers.
static void pass_on(Budget *budget, int32_t index) {
  const Value *value = &budget->values->items[index];
  while (budget->is_gone[budget->readers[budget->last_reader[index]]]) {
    budget->last_reader[index]--;
  }
  Stretch *tree = budget->trees[value->register_class];
  if (tree) {
    int32_t leaf = budget->leaves + budget->place[budget->readers[budget->last_reader[index]]];
    set_leaf(tree, leaf, (Stretch){tree[leaf].change - value->size, tree[leaf].rise - value->size});
  }
}

// Places before the front are never asked about, so only a node that jumped clears its own.
static void leave_guide(Budget *budget, int32_t node) {
  const Values *values = budget->values;
  budget->is_gone[node] = true;
  if (budget->place[node] == budget->front) {
    while (budget->front < values->node_count && budget->is_gone[budget->order[budget->front]]) {
      budget->front++;
    }
    return;
  }
  int32_t leaf = budget->leaves + budget->place[node];
  for (sps_class index = 0; index < values->class_count; index++) {
    Stretch *tree = budget->trees[index];
    if (tree && (tree[leaf].change || tree[leaf].rise)) {
      set_leaf(tree, leaf, (Stretch){0});
    }
  }
}

void spend_budget(Budget *budget, int32_t node, void (*freed)(void *user, int32_t node),
                  void *user) {
  const Values *values = budget->values;
  leave_guide(budget, node);
  FOR_WRITES(values, node, at) {
    const Value *value = &values->items[*at];
    budget->now.of[value->register_class] += is_dead(value) ? 0 : value->size;
  }
  FOR_READS(values, node, at) {
    const Value *value = &values->items[*at];
    if (value->is_live_out) {
      continue;
    }
    if (--budget->readers_left[*at] == 0) {
      budget->now.of[value->register_class] -= value->size;
      continue;
    }
    if (budget->readers[budget->last_reader[*at]] == node) {
      pass_on(budget, *at);
    }
    if (budget->readers_left[*at] == 1) {
      freed(user, budget->readers[budget->last_reader[*at]]);
    }
  }
}
