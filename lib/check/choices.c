// Signals that name only a pool are legal if each can be given an id that nothing else holds from
// the signal to its wait. Beside signals that name their ids this is precolouring extension, which
// is NP-hard, so it is a search: tightest fit first, under a budget.
#include "check/pairing.h"

static const Rule POOL_EXHAUSTED = {"pool-exhausted",
                                    "close a pair sooner; `schedule` reorders pairs if it can"};
static const Rule CHOICE_UNDECIDED = {"choice-undecided", "give the pooled signals their ids"};

enum { FOREVER = INT32_MAX, SEARCH_STEPS = 50 * 1000 * 1000 };

// Places in the order, ends included.
typedef struct Hold {
  int32_t start;
  int32_t end;
} Hold;

typedef struct Choice {
  Hold hold;
  int32_t id;
  int64_t tried;      // the fit of the last id tried
  int32_t old_until;  // that id's `taken_until` before
  int32_t latest_end; // of the choices before this one
} Choice;

typedef struct Id {
  VEC(Hold) named; // by signals that name it
  int32_t taken_until;
} Id;

typedef struct PoolUse {
  sps_pool pool;
  Id *ids;
  VEC(Choice) choices;
  int32_t latest_end;
} PoolUse;

// When the id is next needed by name, seen from `at`; at most `at` if it is held then.
static int32_t next_named(const Id *id, int32_t at) {
  int32_t low = 0;
  int32_t high = id->named.count;
  while (low < high) {
    int32_t middle = (low + high) / 2;
    if (id->named.items[middle].end >= at) {
      high = middle;
    } else {
      low = middle + 1;
    }
  }
  return low < id->named.count ? id->named.items[low].start : FOREVER;
}

// Ids that are next needed at the same time are alike, so the fit alone names an alternative.
static bool try_next_id(const sps_pool_info *pool, Id *ids, Choice *choice) {
  int64_t best_fit = INT64_MAX;
  for (uint32_t id = 0; id < pool->size; id++) {
    int32_t fit = next_named(&ids[id], choice->hold.start);
    if (!pool->reserved[id] && ids[id].taken_until < choice->hold.start &&
        fit >= choice->hold.end && fit > choice->tried && fit < best_fit) {
      best_fit = fit;
      choice->id = (int32_t)id;
    }
  }
  if (best_fit == INT64_MAX) {
    return false;
  }
  choice->tried = best_fit;
  choice->old_until = ids[choice->id].taken_until;
  ids[choice->id].taken_until = choice->hold.end;
  return true;
}

static void report_no_id(Pairing *pairing, const PoolUse *use, int32_t stuck) {
  const sps_program *program = pairing->program;
  const sps_node *order = pairing->arrangement->order;
  int32_t at = use->choices.items[stuck].hold.start;
  attach_nodes(report_error(program->context, &POOL_EXHAUSTED, node_place(program, order[at]),
                            "no id of %s is free for %s until its wait",
                            pool_title(program, use->pool), node_title(program, order[at])),
               program, order[at], SPS_NONE);
  for (int32_t index = 0; index < stuck; index++) {
    Hold hold = use->choices.items[index].hold;
    if (hold.end > at) {
      attach_nodes(report_note(program->context, node_place(program, order[hold.start]),
                               "%s holds one", node_title(program, order[hold.start])),
                   program, order[hold.start], SPS_NONE);
    }
  }
}

// The first choice that finds more pairs open than the pool has ids, or SPS_NONE. A search would
// take exponential time to see that.
static int32_t find_overflow(const sps_pool_info *pool, const PoolUse *use, Arena *arena) {
  IntVec ends = {0};
  for (int32_t index = 0; index < use->choices.count; index++) {
    Hold hold = use->choices.items[index].hold;
    int32_t kept = 0;
    for (int32_t open = 0; open < ends.count; open++) {
      ends.items[kept] = ends.items[open];
      kept += ends.items[open] > hold.start;
    }
    ends.count = kept;
    VEC_PUSH(arena, &ends, hold.end);
    int32_t room = 0;
    for (uint32_t id = 0; id < pool->size && room < ends.count; id++) {
      room += !pool->reserved[id] && next_named(&use->ids[id], hold.start) > hold.start;
    }
    if (room < ends.count) {
      return index;
    }
  }
  return SPS_NONE;
}

static void choose_ids(Pairing *pairing, PoolUse *use) {
  const sps_program *program = pairing->program;
  const sps_pool_info *pool = sps_get_pool(program, use->pool);
  int64_t steps = SEARCH_STEPS + ((int64_t)use->choices.count * pool->size);
  int32_t stuck = find_overflow(pool, use, pairing->arena);
  int32_t deepest = 0;
  for (int32_t at = 0; stuck == SPS_NONE && at < use->choices.count; steps -= pool->size) {
    Choice *choice = &use->choices.items[at];
    deepest = MAX(deepest, at);
    if (steps < 0) {
      report_error(program->context, &CHOICE_UNDECIDED,
                   node_place(program, pairing->arrangement->order[choice->hold.start]),
                   "the search for ids of %s ran out of steps", pool_title(program, use->pool));
      pairing->undecided = true;
      return;
    }
    if (try_next_id(pool, use->ids, choice)) {
      at++;
    } else if (choice->latest_end < choice->hold.start) {
      stuck = deepest; // no earlier choice reaches this far, so none can help
    } else {
      choice->tried = -1;
      at--;
      use->ids[choice[-1].id].taken_until = choice[-1].old_until;
    }
  }
  if (stuck != SPS_NONE && count_fault(pairing)) {
    report_no_id(pairing, use, stuck);
  }
}

typedef struct Survey {
  Pairing *pairing;
  int32_t *position;
  int32_t *use_of_pool;
  VEC(PoolUse) uses;
} Survey;

static void add_choice(Survey *survey, const Barrier *signal, int32_t at) {
  Pairing *pairing = survey->pairing;
  const sps_program *program = pairing->program;
  if (survey->use_of_pool[signal->pool] == SPS_NONE) {
    uint32_t size = sps_get_pool(program, signal->pool)->size;
    Id *ids = ZERO_ARRAY(pairing->arena, Id, size);
    for (uint32_t id = 0; id < size; id++) {
      ids[id].taken_until = -1;
    }
    survey->use_of_pool[signal->pool] = survey->uses.count;
    VEC_PUSH(pairing->arena, &survey->uses,
             (PoolUse){.pool = signal->pool, .ids = ids, .latest_end = -1});
  }
  if (signal->partner == SPS_NONE && program->is_kernel && count_fault(pairing)) {
    attach_nodes(report_error(program->context, &LEFT_OPEN, node_place(program, signal->node),
                              "%s has no wait in its block, and no id for a later one to name",
                              node_title(program, signal->node)),
                 program, signal->node, SPS_NONE);
  }
  PoolUse *use = &survey->uses.items[survey->use_of_pool[signal->pool]];
  Choice choice = {
      .hold = {at, signal->partner == SPS_NONE ? FOREVER : survey->position[signal->partner]},
      .tried = -1,
      .latest_end = use->latest_end};
  use->latest_end = MAX(use->latest_end, choice.hold.end);
  VEC_PUSH(pairing->arena, &use->choices, choice);
}

// A signal starts a hold that lasts until a wait ends it; `at` is -1 for one from before the block.
static void add_named(Survey *survey, int32_t slot, int32_t at, bool opens) {
  const Slot *named = &survey->pairing->program->slots.items[slot];
  if (named->pool == SPS_NONE || survey->use_of_pool[named->pool] == SPS_NONE) {
    return;
  }
  Id *id = &survey->uses.items[survey->use_of_pool[named->pool]].ids[named->id];
  if (opens || id->named.count == 0) {
    VEC_PUSH(survey->pairing->arena, &id->named, (Hold){opens ? at : -1, FOREVER});
  }
  if (!opens) {
    VEC_LAST(&id->named).end = at;
  }
}

static void check_block_choices(Survey *survey, sps_block block) {
  Pairing *pairing = survey->pairing;
  const sps_program *program = pairing->program;
  const Block *span = &program->blocks.items[block];
  const sps_node *order = pairing->arrangement->order;
  for (int32_t at = span->first; at < span->end; at++) {
    if (is_signal(program, order[at]) && arranged_slot(pairing, order[at]) == SPS_NONE) {
      add_choice(survey, barrier_of(program, order[at]), at);
    }
  }
  for (int32_t index = 0; index < pairing->open_at_entry[block].count; index++) {
    add_named(survey, pairing->open_at_entry[block].items[index], -1, true);
  }
  for (int32_t at = span->first; at < span->end; at++) {
    if (arranged_slot(pairing, order[at]) != SPS_NONE) {
      add_named(survey, arranged_slot(pairing, order[at]), at, is_signal(program, order[at]));
    }
  }
  for (int32_t index = 0; index < survey->uses.count; index++) {
    choose_ids(pairing, &survey->uses.items[index]);
    survey->use_of_pool[survey->uses.items[index].pool] = SPS_NONE;
  }
}

void check_choices(Pairing *pairing) {
  const sps_program *program = pairing->program;
  int32_t *position = NEW_ARRAY(pairing->arena, int32_t, program->nodes.count);
  int32_t *use_of_pool = NONE_ARRAY(pairing->arena, int32_t, program->machine.pools.count);
  for (int32_t at = 0; at < program->nodes.count; at++) {
    position[pairing->arrangement->order[at]] = at;
  }
  for (sps_block block = 0; block < program->blocks.count; block++) {
    if (pairing->has_choice[block]) {
      ArenaMark mark = arena_mark(pairing->arena);
      check_block_choices(&(Survey){pairing, position, use_of_pool, {0}}, block);
      arena_release(pairing->arena, mark);
    }
  }
}
