// Follows the news that a source is done along every path, from pipe to pipe, until it has reached
// all the pipes that want it or meets a step that needed it first.
//
// News spreads fast where pipes talk often, so most walks are a few dozen steps. The long ones draw
// on a budget in proportion to the program, which keeps the whole linear.
#include "support/heap.h"
#include "sync/stages.h"

enum {
  FREE_STEPS = 192,       // for every walk
  SHARED_STEPS = 1 << 22, // for all longer ones together...
  SHARED_PER_STEP = 128,  // ...and this many more for each step of the program
  MOST_STATES = 8,        // at one block; more are merged, which loses only precision
  MOST_CARRIERS = 64,
  STEPS_PER_USER = 16 // past one for each carrier, since users take memory
};

typedef struct News {
  PipeSet informed;  // the pipes whose later work follows the source
  uint64_t carriers; // the pairs that were signalled with it, or would tell an informed pipe
} News;

typedef struct Arrival {
  News news;
  int32_t earlier; // at the same block
  sps_block block;
} Arrival;

typedef struct Walker {
  uint32_t serial;
  int64_t shared_steps;
  uint32_t *touched;     // by piece: twice the serial of the walk, plus 1 if its source writes it
  uint32_t *arrived;     // by block: the serial of the last walk to arrive
  int32_t *last_arrival; // by block
  VEC(Arrival) arrivals;
  VEC(uint64_t) queue;
  IntVec helpers;

  Source source;
  sps_pipe pipe;
  const Pair *rival;    // whose holes are what must follow the source; NULL for its conflicts
  const Chain *circuit; // taken to run again and again, and nothing else to run; or NULL
  int64_t steps_left;
  int32_t carrier_count;
  Pair *carriers[MOST_CARRIERS]; // by bit
  bool lost_carrier;
  uint64_t carriers_to[SPS_MAX_PIPES];
  Verdict verdict;
} Walker;

void start_walks(Plan *plan) {
  if (!plan->walker) {
    Walker *walker = plan->walker = ZERO_ARRAY(plan->arena, Walker, 1);
    walker->touched = ZERO_ARRAY(plan->arena, uint32_t, plan->footprints.piece_count);
    walker->arrived = ZERO_ARRAY(plan->arena, uint32_t, plan->program->blocks.count);
    walker->last_arrival = NEW_ARRAY(plan->arena, int32_t, plan->program->blocks.count);
  }
  plan->walker->shared_steps = SHARED_STEPS + ((int64_t)SHARED_PER_STEP * plan->own_steps);
}

sps_pipe source_pipe(const Plan *plan, Source source) {
  return source.node == SPS_NONE ? step_at(plan, source.step)->pipe
                                 : plan->footprints.nodes[source.node].pipe;
}

Source wait_source(const Plan *plan, int32_t wait) {
  const Link *link = &plan->links[pair_at(plan, step_at(plan, wait)->pair)->pool];
  return (Source){wait, SPS_NONE, plan->issuing & pipe_bit(link->to) ? 0 : pipe_bit(link->from)};
}

static bool conflicts(const Plan *plan, const Node *node) {
  const Walker *walker = plan->walker;
  for (int32_t access = node->first_read; access < node->end_access; access++) {
    if (walker->touched[plan->footprints.pieces[access]] + (access >= node->first_write) >
        2 * walker->serial) {
      return true;
    }
  }
  return false;
}

// The pipe on which `step` conflicts with the source, of those in `pipes`, or SPS_NONE.
static sps_pipe conflicting_pipe(const Plan *plan, const Step *step, PipeSet pipes) {
  for (sps_node part = step->node, end = parts_end(plan, step); part < end; part++) {
    const Node *node = &plan->footprints.nodes[part];
    if (node->pipe != SPS_NONE && (pipes & pipe_bit(node->pipe)) && conflicts(plan, node)) {
      return node->pipe;
    }
  }
  return SPS_NONE;
}

static bool reuses_id(const Plan *plan, const Pair *pair) {
  const Pair *waited = pair_at(plan, step_at(plan, plan->walker->source.step)->pair);
  return pair->pool == waited->pool && pair->id == waited->id;
}

// Outside the block that holds both ends of a pair, its bit says only that its pipe is informed. So
// another pair to that pipe can have it.
static int32_t take_over_bit(const Plan *plan, sps_pipe to, sps_block here) {
  Walker *walker = plan->walker;
  for (uint64_t bits = walker->lost_carrier ? 0 : walker->carriers_to[to]; bits; bits &= bits - 1) {
    Pair *old = walker->carriers[__builtin_ctzll(bits)];
    if (!old->given && !is_carried(old) && step_at(plan, old->open)->block != here &&
        step_at(plan, old->open)->block == step_at(plan, old->close)->block) {
      old->walk = 0;
      return old->bit;
    }
  }
  return SPS_NONE;
}

static void pass_signal(const Plan *plan, News *news, Pair *pair, sps_block block) {
  Walker *walker = plan->walker;
  sps_pipe to = plan->links[pair->pool].to;
  if (news->informed & pipe_bit(to)) {
    return;
  }
  if (pair->walk != walker->serial) {
    int32_t bit = walker->carrier_count < MOST_CARRIERS ? walker->carrier_count++
                                                        : take_over_bit(plan, to, block);
    if (bit == SPS_NONE) {
      walker->lost_carrier = true;
      return;
    }
    pair->walk = walker->serial;
    pair->bit = (uint8_t)bit;
    walker->carriers[bit] = pair;
    walker->carriers_to[to] |= (uint64_t)1 << bit;
  }
  news->carriers |= (uint64_t)1 << pair->bit;
}

static void inform(const Plan *plan, News *news, const Step *step, bool all) {
  Walker *walker = plan->walker;
  news->informed |= all ? ~(PipeSet)0 : pipe_bit(step->pipe);
  news->carriers |= all ? 0 : walker->carriers_to[step->pipe];
  if (step->node == SPS_NONE) {
    VEC_PUSH(plan->arena, &walker->helpers, (int32_t)(step - plan->steps.items));
  }
}

// Returns the pipe on which the step comes too soon, or SPS_NONE.
static sps_pipe pass_step(const Plan *plan, News *news, const Step *step) {
  const Walker *walker = plan->walker;
  PipeSet lacking = walker->source.wanted & ~news->informed;
  if (step->kind == WORK) {
    bool matters =
        walker->source.node != SPS_NONE && (step->has_parts || (lacking & pipe_bit(step->pipe)));
    return matters ? conflicting_pipe(plan, step, lacking) : SPS_NONE;
  }
  if (step->kind == OTHER || step->absent) {
    return SPS_NONE;
  }
  if (step->kind == FENCE) {
    if (step->pipe == SPS_NONE ||
        (step->pipe == walker->pipe && (lacking & pipe_bit(step->pipe)))) {
      inform(plan, news, step, step->pipe == SPS_NONE);
    }
    return SPS_NONE;
  }
  Pair *pair = pair_at(plan, step->pair);
  bool knows = news->informed & pipe_bit(step->pipe);
  if (step->kind == WAIT) {
    if (!knows && pair->walk == walker->serial && (news->carriers >> pair->bit & 1)) {
      inform(plan, news, step, plan->issuing & pipe_bit(step->pipe));
    } else if (!knows && pair == walker->rival && step != step_at(plan, pair->close)) {
      return step->pipe;
    }
  } else if (knows || step->pipe == walker->pipe) {
    pass_signal(plan, news, pair, step->block);
  } else if (walker->source.node == SPS_NONE && !walker->rival && reuses_id(plan, pair)) {
    return step->pipe;
  }
  return SPS_NONE;
}

static bool knows_no_more(News a, News b) {
  return !(a.informed & ~b.informed) && !(a.carriers & ~b.carriers);
}

// Pairs get their bits as the walk goes, so older news may lack those of the pipes that it informs.
static News common_news(const Plan *plan, News a, News b) {
  News common = {a.informed & b.informed, a.carriers & b.carriers};
  for (sps_pipe pipe = 0; pipe < plan->pipe_count; pipe++) {
    uint64_t sure = (a.informed & pipe_bit(pipe) ? b.carriers : 0) |
                    (b.informed & pipe_bit(pipe) ? a.carriers : 0);
    common.carriers |= sure & plan->walker->carriers_to[pipe];
  }
  return common;
}

static void arrive(const Plan *plan, sps_block block, News news) {
  Walker *walker = plan->walker;
  int32_t last = walker->arrived[block] == walker->serial ? walker->last_arrival[block] : SPS_NONE;
  int32_t count = 0;
  for (int32_t at = last; at != SPS_NONE; at = walker->arrivals.items[at].earlier, count++) {
    if (knows_no_more(walker->arrivals.items[at].news, news)) {
      return;
    }
  }
  if (count == MOST_STATES) {
    news = common_news(plan, news, walker->arrivals.items[last].news);
    last = walker->arrivals.items[last].earlier;
  }
  walker->arrived[block] = walker->serial;
  walker->last_arrival[block] = walker->arrivals.count;
  VEC_PUSH(plan->arena, &walker->arrivals, (Arrival){news, last, block});
  VEC_RESERVE(plan->arena, &walker->queue, walker->queue.count + 1);
  heap_push(&(Heap){walker->queue.items, walker->queue.count++},
            heap_key(plan->shape.blocks[block].position, walker->last_arrival[block]));
}

// Goes on from `from` to the end of its block, and queues what follows.
static void walk_block(const Plan *plan, int32_t from, News news) {
  Walker *walker = plan->walker;
  const Step *step = step_at(plan, after(plan, from));
  for (; step->kind != END; step = step_at(plan, step->next)) {
    sps_pipe early = pass_step(plan, &news, step);
    if (early != SPS_NONE) {
      Outcome outcome = walker->lost_carrier ? GAVE_UP : UNORDERED;
      walker->verdict = (Verdict){outcome, (int32_t)(step - plan->steps.items), early};
      return;
    }
    if (!(walker->source.wanted & ~news.informed)) {
      return;
    }
    if (--walker->steps_left < 0) {
      break;
    }
  }
  const IntVec *next = &plan->program->blocks.items[step->block].successors;
  walker->steps_left -= next->count;
  if (walker->steps_left < 0) {
    walker->verdict.outcome = GAVE_UP;
    return;
  }
  if (walker->circuit && step->block == walker->circuit->last) {
    arrive(plan, walker->circuit->first, news);
    return;
  }
  for (int32_t k = 0; k < next->count; k++) {
    arrive(plan, next->items[k], news);
  }
}

static void begin_walk(const Plan *plan, Source source) {
  Walker *walker = plan->walker;
  walker->serial++;
  walker->source = source;
  walker->pipe = source_pipe(plan, source);
  walker->steps_left = FREE_STEPS + walker->shared_steps;
  walker->arrivals.count = walker->queue.count = walker->helpers.count = 0;
  walker->carrier_count = 0;
  walker->lost_carrier = false;
  walker->verdict.outcome = ORDERED;
  memset(walker->carriers_to, 0, plan->pipe_count * sizeof *walker->carriers_to);
  if (source.node != SPS_NONE) {
    const Node *node = &plan->footprints.nodes[source.node];
    for (int32_t access = node->first_read; access < node->end_access; access++) {
      walker->touched[rival_piece(&plan->footprints, plan->footprints.pieces[access])] =
          (2 * walker->serial) + (access >= node->first_write);
    }
  }
}

static void add_user(Plan *plan, int32_t wait, Source source) {
  Pair *pair = pair_at(plan, step_at(plan, wait)->pair);
  int32_t user = plan->users.count;
  VEC_PUSH(plan->arena, &plan->users, (User){source, wait, SPS_NONE});
  *(pair->last_user == SPS_NONE ? &pair->first_user : &plan->users.items[pair->last_user].next) =
      user;
  pair->last_user = user;
}

static void walk(const Plan *plan, Source source, int32_t from, const Pair *rival) {
  Walker *walker = plan->walker;
  begin_walk(plan, source);
  walker->rival = rival;
  // The source's own pipe needs no news, unless it overlaps its work or tells every other pipe.
  walk_block(plan, from, (News){pipe_bit(walker->pipe) & ~(source.wanted | plan->issuing), 0});
  while (walker->queue.count > 0 && walker->verdict.outcome == ORDERED) {
    uint64_t key = heap_pop(&(Heap){walker->queue.items, walker->queue.count--});
    Arrival arrival = walker->arrivals.items[key_item(key)];
    walk_block(plan, plan->begin[arrival.block], arrival.news);
  }
  walker->shared_steps = MAX(0, MIN(walker->shared_steps, walker->steps_left));
}

bool holes_already_follow(const Plan *plan, int32_t signal, const Pair *pair) {
  Source source = {signal, SPS_NONE, pipe_bit(plan->links[pair->pool].to)};
  walk(plan, source, step_at(plan, signal)->prev, pair);
  return plan->walker->verdict.outcome == ORDERED;
}

Verdict walk_round_chain(const Plan *plan, Source source) {
  plan->walker->circuit = chain_at(plan, chain_of(plan, source.step));
  walk(plan, source, source.step, NULL);
  plan->walker->circuit = NULL;
  return plan->walker->verdict;
}

bool is_ordered(const Plan *plan, Source source) {
  walk(plan, source, source.step, NULL);
  return plan->walker->verdict.outcome == ORDERED;
}

Verdict walk_from(Plan *plan, Source source) {
  Walker *walker = plan->walker;
  walk(plan, source, source.step, NULL);
  for (int32_t i = 0; walker->verdict.outcome == ORDERED && i < walker->helpers.count; i++) {
    add_user(plan, walker->helpers.items[i], source);
    walker->shared_steps -= i < MOST_CARRIERS ? 0 : MIN(STEPS_PER_USER, walker->shared_steps);
  }
  return walker->verdict;
}
