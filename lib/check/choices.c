// Signals that name only a pool are legal if each can be given an id that nothing else holds from
// the signal to its wait. A result of ours has all its ids, so judging one never comes here.
#include "check/pairing.h"
#include "support/bookings.h"

static const Rule POOL_EXHAUSTED = {"pool-exhausted",
                                    "close a pair sooner; `schedule` reorders pairs if it can"};
static const Rule CHOICE_UNDECIDED = {"choice-undecided", "give the pooled signals their ids"};

typedef struct PoolUse {
  sps_pool pool;
  Bookings bookings;
} PoolUse;

static void report_no_id(Pairing *pairing, const PoolUse *use, int32_t stuck) {
  const sps_program *program = pairing->program;
  const sps_node *order = pairing->arrangement->order;
  int32_t at = use->bookings.choices.items[stuck].hold.start;
  attach_nodes(report_error(program->context, &POOL_EXHAUSTED, node_place(program, order[at]),
                            "no id of %s is free for %s until its wait",
                            pool_title(program, use->pool), node_title(program, order[at])),
               program, order[at], SPS_NONE);
  for (int32_t index = 0; index < stuck; index++) {
    Hold hold = use->bookings.choices.items[index].hold;
    if (hold.end > at) {
      attach_nodes(report_note(program->context, node_place(program, order[hold.start]),
                               "%s holds one", node_title(program, order[hold.start])),
                   program, order[hold.start], SPS_NONE);
    }
  }
}

static void choose_ids(Pairing *pairing, PoolUse *use) {
  const sps_program *program = pairing->program;
  int32_t stuck = SPS_NONE;
  sps_status status = book_ids(pairing->arena, &use->bookings, &stuck);
  if (status == SPS_UNDECIDED) {
    sps_node signal = pairing->arrangement->order[use->bookings.choices.items[stuck].hold.start];
    report_error(program->context, &CHOICE_UNDECIDED, node_place(program, signal),
                 "the search for ids of %s ran out of steps", pool_title(program, use->pool));
    pairing->undecided = true;
  } else if (status == SPS_ILLEGAL && count_fault(pairing)) {
    report_no_id(pairing, use, stuck);
  }
}

typedef struct Survey {
  Pairing *pairing;
  int32_t *position;
  int32_t *use_of_pool;
  VEC(PoolUse) uses;
} Survey;

static Bookings *bookings_of(Survey *survey, sps_pool pool) {
  Arena *arena = survey->pairing->arena;
  if (survey->use_of_pool[pool] == SPS_NONE) {
    const sps_pool_info *info = sps_get_pool(survey->pairing->program, pool);
    HoldVec *named = ZERO_ARRAY(arena, HoldVec, info->size);
    for (uint32_t id = 0; id < info->size; id++) {
      if (info->reserved[id]) {
        VEC_PUSH(arena, &named[id], (Hold){BEFORE_ALL, FOREVER});
      }
    }
    survey->use_of_pool[pool] = survey->uses.count;
    VEC_PUSH(arena, &survey->uses, (PoolUse){pool, {(int32_t)info->size, named, {0}}});
  }
  return &survey->uses.items[survey->use_of_pool[pool]].bookings;
}

static void add_choice(Survey *survey, const Barrier *signal, int32_t at) {
  Bookings *bookings = bookings_of(survey, signal->pool);
  Hold hold = {at, signal->partner == SPS_NONE ? FOREVER : survey->position[signal->partner]};
  VEC_PUSH(survey->pairing->arena, &bookings->choices, (Choice){hold, SPS_NONE});
}

// NULL if no signal of the block could be given the id.
static HoldVec *holds_on(Survey *survey, int32_t slot) {
  const sps_program *program = survey->pairing->program;
  const Slot *named = &program->slots.items[slot];
  if (named->pool == SPS_NONE || survey->use_of_pool[named->pool] == SPS_NONE ||
      sps_get_pool(program, named->pool)->reserved[named->id]) {
    return NULL;
  }
  return &bookings_of(survey, named->pool)->named[named->id];
}

// A signal starts a hold that lasts until a wait ends it.
static void add_named(Survey *survey, int32_t slot, int32_t at, bool opens) {
  HoldVec *holds = holds_on(survey, slot);
  if (!holds) {
    return;
  }
  if (opens || holds->count == 0) {
    VEC_PUSH(survey->pairing->arena, holds, (Hold){opens ? at : BEFORE_ALL, FOREVER});
  }
  if (!opens) {
    VEC_LAST(holds).end = at;
  }
}

static void add_hidden(Survey *survey, sps_node node, int32_t at) {
  const sps_program *program = survey->pairing->program;
  HiddenIds hidden = hidden_ids_of(program, node);
  for (int32_t index = 0; index < hidden.count; index++) {
    HoldVec *holds = holds_on(survey, hidden_slot(program, hidden.items[index]));
    if (holds && (holds->count == 0 || VEC_LAST(holds).end < at)) {
      VEC_PUSH(survey->pairing->arena, holds, (Hold){at, at});
    }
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
    add_named(survey, pairing->open_at_entry[block].items[index], BEFORE_ALL, true);
  }
  for (int32_t at = span->first; at < span->end; at++) {
    if (arranged_slot(pairing, order[at]) != SPS_NONE) {
      add_named(survey, arranged_slot(pairing, order[at]), at, is_signal(program, order[at]));
    } else if (pairing->is_faulty_hider) {
      add_hidden(survey, order[at], at);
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
