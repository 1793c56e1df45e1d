// Hands out ids to pairs that are known to fit.
#include "sync/stages.h"

enum { MOST_IDS_TRIED = 8, MOST_HOLDERS_TRIED = 4 };

// One link's ids, during the sweep.
typedef struct Supply {
  IntVec unused; // the lowest last
  IntVec freed;  // the pairs that gave them back, in that order
  int32_t pairs_left;
} Supply;

static bool is_acknowledged(const Plan *plan, const Pair *pair) {
  return is_ordered(plan, (Source){pair->close, SPS_NONE, pipe_bit(plan->links[pair->pool].from)});
}

// A holder in a branch or a loop may not run, and then the one before it counts.
static bool follows_safely(const Plan *plan, const int32_t *holder_before, Pair *pair,
                           int32_t holder) {
  pair->id = pair_at(plan, holder)->id;
  for (int32_t tries = 0; tries < MOST_HOLDERS_TRIED && holder != SPS_NONE; tries++) {
    if (!is_acknowledged(plan, pair_at(plan, holder))) {
      return false;
    }
    int32_t chain = chain_of(plan, pair_at(plan, holder)->close);
    holder = item_in(plan, chain, pair->open).chain == SPS_NONE ? holder_before[holder] : SPS_NONE;
  }
  return !plan->shape.blocks[step_at(plan, pair->close)->block].in_loop ||
         is_acknowledged(plan, pair);
}

// The index of the freed id to take, or SPS_NONE for an unused one. Under the causal rule an unused
// id is always safe, so those are saved for the pairs that no freed id suits; failing both, the id
// free longest is the cheapest to acknowledge.
static int32_t choose_freed(const Plan *plan, const int32_t *holder_before, const Supply *supply,
                            Pair *pair) {
  if (!plan->causal) {
    return supply->freed.count - 1;
  }
  int32_t tries = supply->pairs_left > supply->unused.count ? MOST_IDS_TRIED : 0;
  for (int32_t index = 0; index < MIN(tries, supply->freed.count); index++) {
    if (follows_safely(plan, holder_before, pair, supply->freed.items[index])) {
      return index;
    }
  }
  return supply->unused.count > 0 ? SPS_NONE : 0;
}

static void take_id(const Plan *plan, int32_t *holder_before, Supply *supply, int32_t index) {
  Pair *pair = pair_at(plan, index);
  int32_t freed = choose_freed(plan, holder_before, supply, pair);
  if (freed == SPS_NONE) {
    pair->id = VEC_POP(&supply->unused);
  } else {
    holder_before[index] = supply->freed.items[freed];
    pair->id = pair_at(plan, holder_before[index])->id;
    drop_item(&supply->freed, freed);
  }
  supply->pairs_left--;
}

static Supply *take_back_ids(const Plan *plan) {
  Supply *supplies = ZERO_ARRAY(plan->arena, Supply, plan->program->machine.pools.count);
  for (int32_t index = 0; index < plan->pairs.count; index++) {
    Pair *pair = pair_at(plan, index);
    if (pair->removed || pair->given || !pair_to_number(plan, pair->close)) {
      continue;
    }
    Supply *supply = &supplies[pair->pool];
    const IntVec *ids = &plan->links[pair->pool].ids;
    for (int32_t i = ids->count - 1; supply->pairs_left == 0 && i >= 0; i--) {
      VEC_PUSH(plan->arena, &supply->unused, ids->items[i]);
    }
    supply->pairs_left++;
    pair->id = SPS_NONE;
  }
  return supplies;
}

void assign_ids(Plan *plan) {
  Supply *supplies = take_back_ids(plan);
  int32_t *holder_before = NONE_ARRAY(plan->arena, int32_t, plan->pairs.count);
  start_walks(plan);
  for (int32_t at = 0; at != SPS_NONE; at = after(plan, at)) {
    const Pair *pair = pair_to_number(plan, at);
    if (pair && at == pair->open) {
      take_id(plan, holder_before, &supplies[pair->pool], step_at(plan, at)->pair);
    } else if (pair && at == pair->close) {
      VEC_PUSH(plan->arena, &supplies[pair->pool].freed, step_at(plan, at)->pair);
    }
  }
  for (sps_pool pool = 0; pool < plan->program->machine.pools.count; pool++) {
    plan->links[pool].changed = false;
  }
}

static void freeze(Link *link) {
  if (link->spare == SPS_NONE) {
    link->spare = VEC_POP(&link->ids);
    link->changed = true;
  }
}

// What the pairs ordered is found unordered again, and gets pairs on the spare.
static bool remove_pairs_without_ids(Plan *plan) {
  bool removed = false;
  for (int32_t index = 0; index < plan->pairs.count; index++) {
    const Pair *pair = pair_at(plan, index);
    if (!pair->removed && !pair->given && !pair->on_spare && pair->pool != SPS_NONE &&
        plan->links[pair->pool].ids.count == 0) {
      remove_pair(plan, index);
      removed = true;
    }
  }
  return removed;
}

void freeze_changed_links(Plan *plan) {
  for (sps_pool pool = 0; pool < plan->program->machine.pools.count; pool++) {
    Link *link = &plan->links[pool];
    if (link->changed) {
      freeze(link);
      sps_pool reverse = pool_between(plan, link->to, link->from);
      if (plan->causal && reverse != SPS_NONE) {
        freeze(&plan->links[reverse]);
      }
    }
  }
  if (remove_pairs_without_ids(plan)) {
    for (sps_node node = 0; node < plan->program->nodes.count; node++) {
      plan->demands[node].settled = 0;
    }
    for (int32_t step = 0; step < plan->steps.count; step++) {
      step_at(plan, step)->settled = false;
    }
  }
}

// The id is open if the program's first use of it is a wait.
int32_t holder_at_start(const Plan *plan, sps_pool pool, int32_t id) {
  for (int32_t at = 0; !plan->program->is_kernel && at < plan->own_steps; at++) {
    const Step *step = step_at(plan, at);
    if (is_on_id(plan, step, pool, id)) {
      return step->kind == WAIT ? step->pair : SPS_NONE;
    }
  }
  return SPS_NONE;
}

// Where the program has the id open, a pair on it closes it first and opens it again after.
static void return_borrowed_id(Plan *plan, sps_pool pool, bool *open_at) {
  int32_t id = plan->links[pool].spare;
  open_at[0] = holder_at_start(plan, pool, id) != SPS_NONE;
  bool open = false;
  for (int32_t at = 0; at != SPS_NONE; at = after(plan, at)) {
    Step step = *step_at(plan, at);
    const IntVec *next = &plan->program->blocks.items[step.block].successors;
    for (int32_t k = 0; step.kind == END && k < next->count; k++) {
      open_at[next->items[k]] = open;
    }
    if (step.kind == BEGIN) {
      open = open_at[step.block];
    } else if (at < plan->own_steps && is_on_id(plan, &step, pool, id)) {
      open = step.kind == SIGNAL;
    } else if (open && step.kind == SIGNAL && is_on_id(plan, &step, pool, id)) {
      add_step(plan, WAIT, step.pair, at);
      at = add_step(plan, SIGNAL, step.pair, after(plan, pair_at(plan, step.pair)->close));
    }
  }
}

void return_borrowed_ids(Plan *plan) {
  for (sps_pool pool = 0; pool < plan->program->machine.pools.count; pool++) {
    if (plan->links[pool].borrows) {
      return_borrowed_id(plan, pool, ZERO_ARRAY(plan->arena, bool, plan->program->blocks.count));
    }
  }
}
