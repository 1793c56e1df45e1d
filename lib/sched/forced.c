#include "sched/forced.h"

Relation relation_create(Arena *arena, int32_t count) {
  int32_t words = words_for_bits(count);
  return (Relation){ZERO_ARRAY(arena, uint64_t, (int64_t)count *words), words};
}

// Fills one word of each row, so that the memory is one word a node however many pairs there are.
static void find_leads(const Region *region, const Pairs *pairs, Relation *leads, int32_t word,
                       uint64_t *waits_below) {
  uint64_t all = 0;
  uint64_t never_closed = 0;
  memset(waits_below, 0, (size_t)region->graph.count * sizeof(uint64_t));
  for (int32_t pair = word * 64; pair < MIN(pairs->count, (word + 1) * 64); pair++) {
    int32_t wait = pairs->items[pair].wait;
    flip_bit(&all, pair % 64);
    flip_bit(wait == SPS_NONE ? &never_closed : &waits_below[wait], pair % 64);
  }
  for (int32_t node = region->graph.count - 1; node >= 0; node--) {
    FOR_LINKS(succ, succs_of(&region->graph, node)) {
      waits_below[node] |= waits_below[succ->node];
    }
  }
  for (int32_t pair = 0; pair < pairs->count; pair++) {
    int32_t signal = pairs->items[pair].signal;
    row_of(leads, pair)[word] = signal == SPS_NONE ? all : waits_below[signal] | never_closed;
  }
}

static void find_exclusive(const Pairs *pairs, Relation *exclusive) {
  for (int32_t a = 0; a < pairs->count; a++) {
    const Pair *one = &pairs->items[a];
    for (int32_t b = 0; b < pairs->count; b++) {
      const Pair *other = &pairs->items[b];
      if (a != b && one->group == other->group &&
          (pairs->groups[one->group].lane_count == 1 ||
           (one->lane != SPS_NONE && one->lane == other->lane))) {
        flip_bit(row_of(exclusive, a), b);
      }
    }
  }
}

static bool find_clash(Forced *forced, int32_t count) {
  for (int32_t a = 0; a < count; a++) {
    for (int32_t b = 0; b < a; b++) {
      if (related(&forced->exclusive, a, b) && related(&forced->leads, a, b) &&
          related(&forced->leads, b, a)) {
        forced->clash[0] = b;
        forced->clash[1] = a;
        return true;
      }
    }
  }
  return false;
}

// All that the pairs forced after `first` lead to, and for each the pair that it comes through.
static void collect_beyond(const Forced *forced, int32_t count, int32_t first, uint64_t *beyond,
                           int16_t *through) {
  memset(beyond, 0, (size_t)forced->leads.words * sizeof(uint64_t));
  for (int32_t second = 0; second < count; second++) {
    if (!related(&forced->exclusive, first, second) || !related(&forced->leads, first, second)) {
      continue;
    }
    for (int32_t word = 0; word < forced->leads.words; word++) {
      uint64_t fresh = row_of(&forced->leads, second)[word] & ~beyond[word];
      beyond[word] |= fresh;
      for (; forced->derivations && fresh; fresh &= fresh - 1) {
        through[(word * 64) + __builtin_ctzll(fresh)] = (int16_t)second;
      }
    }
  }
}

static bool extend_through(Forced *forced, int32_t count, int32_t first) {
  uint64_t beyond[MOST_FORCED_PAIRS / 64];
  int16_t through[MOST_FORCED_PAIRS] = {0};
  collect_beyond(forced, count, first, beyond, through);
  bool grew = false;
  for (int32_t from = 0; from < count; from++) {
    for (int32_t word = 0; word < forced->leads.words && related(&forced->leads, from, first);
         word++) {
      uint64_t fresh = beyond[word] & ~row_of(&forced->leads, from)[word];
      row_of(&forced->leads, from)[word] |= fresh;
      grew |= fresh != 0;
      for (; forced->derivations && fresh; fresh &= fresh - 1) {
        int32_t to = (word * 64) + __builtin_ctzll(fresh);
        forced->derivations[(from * count) + to] = (Derivation){(int16_t)first, through[to]};
      }
    }
  }
  return grew;
}

Forced find_forced(const Region *region, const Pairs *pairs, bool keep_derivations) {
  Arena *arena = region->arena;
  int32_t count = pairs->count;
  Forced forced = {relation_create(arena, count),
                   relation_create(arena, count),
                   keep_derivations ? NONE_ARRAY(arena, Derivation, count * count) : NULL,
                   {SPS_NONE, SPS_NONE}};
  ArenaMark mark = arena_mark(arena);
  uint64_t *waits_below = NEW_ARRAY(arena, uint64_t, region->graph.count);
  for (int32_t word = 0; word < forced.leads.words; word++) {
    find_leads(region, pairs, &forced.leads, word, waits_below);
  }
  arena_release(arena, mark);
  find_exclusive(pairs, &forced.exclusive);
  for (bool grew = true; grew && !find_clash(&forced, count);) {
    grew = false;
    for (int32_t first = count - 1; first >= 0; first--) {
      grew |= extend_through(&forced, count, first);
    }
  }
  return forced;
}
