#include "sync/plan.h"

#include "graph/ranges.h"

static const Rule OPEN_CHOICE = {"id-not-given", "give it an id"};

enum { ID_GIVEN = 1, ID_HIDDEN = 2 };

static uint8_t *find_taken_slots(const sps_program *program) {
  uint8_t *taken = ZERO_ARRAY(&program->context->scratch, uint8_t, program->slots.count);
  for (int32_t i = 0; i < program->barriers.count; i++) {
    if (program->barriers.items[i].slot != SPS_NONE) {
      taken[program->barriers.items[i].slot] = ID_GIVEN;
    }
  }
  for (sps_node node = 0; node < end_of_hiders(program); node++) {
    HiddenIds hidden = hidden_ids_of(program, node);
    for (int32_t i = 0; i < hidden.count; i++) {
      taken[hidden_slot(program, hidden.items[i])] = ID_HIDDEN;
    }
  }
  return taken;
}

// `free_from` is by slot: the first node that may take it.
static int32_t free_slot(const sps_program *program, const Barrier *signal, const uint8_t *taken,
                         const sps_node *free_from) {
  const Pool *pool = &program->machine.pools.items[signal->pool];
  for (int32_t id = 0; id < (int32_t)pool->info.size; id++) {
    int32_t slot = pool->first_slot + id;
    if (!pool->info.reserved[id] && !taken[slot] && free_from[slot] <= signal->node) {
      return slot;
    }
  }
  reject(program->context, &OPEN_CHOICE, node_place(program, signal->node),
         "%s has no id, and those of %s are all held or named elsewhere",
         node_title(program, signal->node), pool_title(program, signal->pool));
}

void choose_open_ids(sps_program *program) {
  const uint8_t *taken = find_taken_slots(program);
  sps_node *free_from = ZERO_ARRAY(&program->context->scratch, sps_node, program->slots.count);
  int32_t *slots = NEW_ARRAY(&program->context->scratch, int32_t, program->barriers.count);
  for (int32_t i = 0; i < program->barriers.count; i++) {
    const Barrier *barrier = &program->barriers.items[i];
    slots[i] = barrier->slot;
    if (barrier->slot != SPS_NONE ||
        program->machine.pools.items[barrier->pool].info.from == SPS_NONE) {
      continue;
    }
    bool opens = program->nodes.items[barrier->node].kind == SPS_SIGNAL;
    slots[i] = opens ? free_slot(program, barrier, taken, free_from)
                     : slots[program->nodes.items[barrier->partner].barrier];
    free_from[slots[i]] = opens ? program->nodes.count : barrier->node;
  }
  rename_ids(program, slots);
}

// Under the causal rule a full pool is no link at all; handshake.c borrows from it where it can.
static Link make_link(const Plan *plan, const Pool *pool, const uint8_t *taken) {
  Link link = {.from = pool->info.from, .to = pool->info.to, .spare = SPS_NONE};
  for (int32_t id = 0; link.from != SPS_NONE && id < (int32_t)pool->info.size; id++) {
    if (!pool->info.reserved[id] && !taken[id]) {
      VEC_PUSH(plan->arena, &link.ids, id);
    }
    if (!pool->info.reserved[id] && taken[id] != ID_HIDDEN) {
      VEC_PUSH(plan->arena, &link.usable, id);
    }
  }
  if (link.ids.count == 0 && link.usable.count > 0 && !plan->causal) {
    link.spare = VEC_LAST(&link.usable);
    link.borrows = true;
  }
  return link;
}

static void find_links(Plan *plan) {
  const Machine *machine = &plan->program->machine;
  const uint8_t *taken = find_taken_slots(plan->program);
  plan->links = NEW_ARRAY(plan->arena, Link, machine->pools.count);
  plan->pool = NONE_ARRAY(plan->arena, sps_pool, plan->pipe_count * plan->pipe_count);
  for (sps_pool pool = 0; pool < machine->pools.count; pool++) {
    const Pool *given = &machine->pools.items[pool];
    Link link = plan->links[pool] = make_link(plan, given, taken + given->first_slot);
    if (link.ids.count > 0 || link.borrows) {
      sps_pool *chosen = &plan->pool[(link.from * plan->pipe_count) + link.to];
      if (*chosen == SPS_NONE || plan->links[*chosen].ids.count < link.ids.count) {
        *chosen = pool;
      }
    }
  }
}

static Step *append_step(Plan *plan, StepKind kind, sps_block block, sps_node node) {
  int32_t at = plan->steps.count;
  VEC_PUSH(plan->arena, &plan->steps,
           (Step){.next = at + 1,
                  .prev = at - 1,
                  .at = at,
                  .block = block,
                  .node = node,
                  .pair = SPS_NONE,
                  .kind = (uint8_t)kind,
                  .pipe = SPS_NONE});
  return step_at(plan, at);
}

static int32_t given_pair(Plan *plan, int32_t *pair_of_slot, const Barrier *barrier) {
  const sps_program *program = plan->program;
  int32_t *pair = &pair_of_slot[barrier->slot];
  if (*pair == SPS_NONE) {
    *pair = add_pair(plan, barrier->pool, SPS_ORDERS);
    pair_at(plan, *pair)->given = true;
    pair_at(plan, *pair)->id = (int32_t)program->slots.items[barrier->slot].id;
  }
  return *pair;
}

static void append_node(Plan *plan, int32_t *pair_of_slot, sps_block block, sps_node node) {
  const Node *written = &plan->program->nodes.items[node];
  if (node_marks(plan->program, node) & SPS_CONTINUES) {
    VEC_LAST(&plan->steps).has_parts = true;
    VEC_LAST(&plan->steps).kind = WORK;
    return;
  }
  Step *step = append_step(plan, OTHER, block, node);
  step->pipe = written->pipe;
  if (written->kind == SPS_FENCE) {
    step->kind = FENCE;
  } else if (written->kind == SPS_OPERATION) {
    step->kind = written->pipe == SPS_NONE ? OTHER : WORK;
  } else {
    const Barrier *barrier = barrier_of(plan->program, node);
    if (barrier->pool != SPS_NONE && plan->links[barrier->pool].from != SPS_NONE) {
      step->kind = written->kind == SPS_SIGNAL ? SIGNAL : WAIT;
      step->pipe = (int8_t)(step->kind == SIGNAL ? plan->links[barrier->pool].from
                                                 : plan->links[barrier->pool].to);
      step->pair = given_pair(plan, pair_of_slot, barrier);
    }
  }
}

static void list_steps(Plan *plan) {
  const sps_program *program = plan->program;
  int32_t *pair_of_slot = NONE_ARRAY(plan->arena, int32_t, program->slots.count);
  plan->begin = NONE_ARRAY(plan->arena, int32_t, program->blocks.count);
  plan->end = NONE_ARRAY(plan->arena, int32_t, program->blocks.count);
  VEC_RESERVE(plan->arena, &plan->steps, (3 * program->nodes.count) + (2 * program->blocks.count));
  VEC_RESERVE(plan->arena, &plan->pairs, program->nodes.count);
  for (int32_t at = 0; at < plan->shape.layout.count; at++) {
    sps_block block = plan->shape.layout.items[at];
    if (block_is_sealed(program, block) &&
        program->blocks.items[block].first < program->blocks.items[block].end) {
      reject(program->context, &BAD_ARGUMENT, block_place(program, block),
             "%s is sealed, and not empty", block_title(program, block));
    }
    plan->begin[block] = append_step(plan, BEGIN, block, SPS_NONE)->at;
    for (sps_node node = program->blocks.items[block].first;
         node < program->blocks.items[block].end; node++) {
      append_node(plan, pair_of_slot, block, node);
    }
    plan->end[block] = append_step(plan, END, block, SPS_NONE)->at;
  }
  VEC_LAST(&plan->steps).next = SPS_NONE;
  plan->own_steps = plan->steps.count;
}

Plan start_plan(const sps_program *program) {
  Plan plan = {.program = program,
               .arena = &program->context->scratch,
               .footprints = find_footprints(program),
               .shape = find_shape(program),
               .causal = sps_sync_rules(program) & SPS_CAUSAL_RULE,
               .pipe_count = program->machine.pipes.count};
  for (sps_pipe pipe = 0; pipe < plan.pipe_count; pipe++) {
    uint32_t traits = sps_pipe_traits(program, pipe);
    plan.issuing |= traits & SPS_PIPE_ISSUES ? pipe_bit(pipe) : 0;
    plan.overlapping |= traits & SPS_PIPE_OVERLAPS ? pipe_bit(pipe) : 0;
  }
  plan.work_before = ZERO_ARRAY(plan.arena, double *, plan.pipe_count);
  find_links(&plan);
  list_steps(&plan);
  return plan;
}

sps_node parts_end(const Plan *plan, const Step *step) {
  sps_node end = step->node + 1;
  while (step->has_parts && (node_marks(plan->program, end) & SPS_CONTINUES)) {
    end++;
  }
  return end;
}

bool precedes(const Plan *plan, int32_t a, int32_t b) {
  int32_t at = position(plan, a);
  if (at != position(plan, b)) {
    return at < position(plan, b);
  }
  do {
    a = after(plan, a);
  } while (a >= plan->own_steps && a != b);
  return a == b;
}

Item own_item(const Plan *plan, int32_t step) { return (Item){chain_of(plan, step), step, step}; }

Item outer_item(const Plan *plan, int32_t chain) {
  sps_block before = chain_at(plan, chain)->region;
  if (before == SPS_NONE) {
    return (Item){SPS_NONE, SPS_NONE, SPS_NONE};
  }
  return (Item){chain_at(plan, chain)->parent, plan->end[before],
                plan->begin[plan->shape.blocks[before].next]};
}

Item item_in(const Plan *plan, int32_t chain, int32_t step) {
  Item item = own_item(plan, step);
  while (item.chain != chain && item.chain != SPS_NONE) {
    item = outer_item(plan, item.chain);
  }
  return item;
}

double work_between(Plan *plan, sps_pipe pipe, int32_t from, int32_t to) {
  double *sums = plan->work_before[pipe];
  if (!sums) {
    sums = plan->work_before[pipe] = NEW_ARRAY(plan->arena, double, plan->own_steps + 1);
    sums[0] = 0;
    for (int32_t at = 0; at < plan->own_steps; at++) {
      bool works = step_at(plan, at)->kind == WORK && step_at(plan, at)->pipe == pipe;
      sums[at + 1] = sums[at] + (works ? chain_at(plan, chain_of(plan, at))->runs : 0);
    }
  }
  return sums[position(plan, to) + (to >= plan->own_steps)] -
         sums[position(plan, from) + (from >= plan->own_steps)];
}

int32_t add_pair(Plan *plan, sps_pool pool, sps_purpose purpose) {
  VEC_PUSH(plan->arena, &plan->pairs,
           (Pair){.pool = pool,
                  .id = SPS_NONE,
                  .open = SPS_NONE,
                  .close = SPS_NONE,
                  .first_user = SPS_NONE,
                  .last_user = SPS_NONE,
                  .purpose = (uint8_t)purpose});
  return plan->pairs.count - 1;
}

static void link_step(Plan *plan, int32_t index, int32_t place) {
  Step *step = step_at(plan, index);
  step->next = place;
  step->prev = step_at(plan, place)->prev;
  step->at = position(plan, step->prev);
  step->block = step_at(plan, place)->block;
  step->settled = false;
  step_at(plan, step->prev)->next = index;
  step_at(plan, place)->prev = index;
}

static void unlink_step(Plan *plan, int32_t index) {
  const Step *step = step_at(plan, index);
  step_at(plan, step->prev)->next = step->next;
  step_at(plan, step->next)->prev = step->prev;
}

int32_t add_step(Plan *plan, StepKind kind, int32_t pair, int32_t place) {
  Step step = {.node = SPS_NONE, .pair = pair, .kind = (uint8_t)kind};
  if (kind == SIGNAL || kind == WAIT) {
    const Link *link = &plan->links[pair_at(plan, pair)->pool];
    step.pipe = (int8_t)(kind == SIGNAL ? link->from : link->to);
  }
  VEC_PUSH(plan->arena, &plan->steps, step);
  link_step(plan, plan->steps.count - 1, place);
  return plan->steps.count - 1;
}

int32_t add_fence(Plan *plan, sps_pipe pipe, sps_purpose purpose, int32_t place) {
  int32_t pair = add_pair(plan, SPS_NONE, purpose);
  int32_t step = pair_at(plan, pair)->close = add_step(plan, FENCE, pair, place);
  step_at(plan, step)->pipe = (int8_t)pipe;
  return pair;
}

void move_step(Plan *plan, int32_t step, int32_t place) {
  if (step != place) {
    unlink_step(plan, step);
    link_step(plan, step, place);
  }
}

void remove_step(Plan *plan, int32_t step) {
  if (step != SPS_NONE) {
    unlink_step(plan, step);
    step_at(plan, step)->absent = true;
  }
}

void remove_pair(Plan *plan, int32_t pair) {
  Pair *gone = pair_at(plan, pair);
  gone->removed = true;
  remove_step(plan, gone->open);
  for (int32_t i = 0; i < gone->holes.count; i++) {
    remove_step(plan, gone->holes.items[i]);
  }
  remove_step(plan, gone->close);
}

void inherit(Plan *plan, Pair *heir, Pair *gone) {
  if (gone->first_user != SPS_NONE) {
    *(heir->last_user == SPS_NONE ? &heir->first_user : &plan->users.items[heir->last_user].next) =
        gone->first_user;
    heir->last_user = gone->last_user;
  }
  heir->pinned |= gone->pinned;
  heir->purpose = MIN(heir->purpose, gone->purpose);
  gone->removed = true;
}
