// Hands out ids to pairs that are known to fit.
#include "sync/stages.h"

// Under the causal rule the id that has been free longest is the likeliest to be acknowledged
// already. Otherwise the lowest goes first, which leaves the others to the program's author.
static int32_t take_id(const Plan *plan, IntVec *free_ids) {
  int32_t best = 0;
  for (int32_t i = 1; !plan->causal && i < free_ids->count; i++) {
    best = free_ids->items[i] < free_ids->items[best] ? i : best;
  }
  int32_t id = free_ids->items[best];
  drop_item(free_ids, best);
  return id;
}

void assign_ids(Plan *plan) {
  int32_t pools = plan->program->machine.pools.count;
  ArenaMark mark = arena_mark(plan->arena);
  IntVec *free_ids = NEW_ARRAY(plan->arena, IntVec, pools);
  for (sps_pool pool = 0; pool < pools; pool++) {
    const IntVec *ids = &plan->links[pool].ids;
    free_ids[pool] = *ids;
    free_ids[pool].items = COPY_ARRAY(plan->arena, int32_t, ids->items, ids->count);
  }
  for (int32_t at = 0; at != SPS_NONE; at = after(plan, at)) {
    Pair *pair = pair_to_number(plan, at);
    if (pair && at == pair->open) {
      pair->id = take_id(plan, &free_ids[pair->pool]);
    } else if (pair && at == pair->close) {
      free_ids[pair->pool].items[free_ids[pair->pool].count++] = pair->id;
    }
  }
  for (sps_pool pool = 0; pool < pools; pool++) {
    plan->links[pool].changed = false;
  }
  arena_release(plan->arena, mark);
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

static bool is_on_spare_id(const Plan *plan, const Step *step, sps_pool pool) {
  return (step->kind == SIGNAL || step->kind == WAIT) && pair_at(plan, step->pair)->pool == pool &&
         pair_at(plan, step->pair)->id == plan->links[pool].spare;
}

// A fragment starts with the id open if the program's first use of it is a wait.
static bool starts_open(const Plan *plan, sps_pool pool) {
  for (int32_t at = 0; !plan->program->is_kernel && at < plan->own_steps; at++) {
    if (is_on_spare_id(plan, step_at(plan, at), pool)) {
      return step_at(plan, at)->kind == WAIT;
    }
  }
  return false;
}

// Where the program has the id open, a pair on it closes it first and opens it again after.
static void return_borrowed_id(Plan *plan, sps_pool pool, bool *open_at) {
  open_at[0] = starts_open(plan, pool);
  bool open = false;
  for (int32_t at = 0; at != SPS_NONE; at = after(plan, at)) {
    Step step = *step_at(plan, at);
    const IntVec *next = &plan->program->blocks.items[step.block].successors;
    for (int32_t k = 0; step.kind == END && k < next->count; k++) {
      open_at[next->items[k]] = open;
    }
    if (step.kind == BEGIN) {
      open = open_at[step.block];
    } else if (at < plan->own_steps && is_on_spare_id(plan, &step, pool)) {
      open = step.kind == SIGNAL;
    } else if (open && step.kind == SIGNAL && is_on_spare_id(plan, &step, pool)) {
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
