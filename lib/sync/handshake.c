// Under the causal rule, a pool whose ids the input all uses has none for new pairs, and with no
// other route the earlier stages put in a fence. This stage replaces such a fence with a handshake
// on borrowed ids: a pair with no length, and pairs the other way before or after it, as the waits
// on those ids need. An id that is open there is closed first and opened again after.
//
// Sometimes none exists: if both ways' only ids were last waited for with no news passed since,
// neither may be signalled first.
#include "sync/stages.h"

enum { MOST_STEPS = 1 << 24, WALK_COST = 128, MOST_IDS_TRIED = 8 };
enum { ACKNOWLEDGE_BEFORE = 1, ACKNOWLEDGE_AFTER = 2, FORMS = 4 };
enum { OUT, BACK, WAYS };

// An id, at the place of the fence.
typedef struct Loan {
  sps_pool pool;
  int32_t id;
  int32_t holder; // the pair that has it open, or SPS_NONE
  IntVec waits;   // all on it, anywhere
} Loan;

typedef VEC(Loan) Loans;

// The steps added on the way out and on the way back. Until the end, those on an open id count as
// its holder's, since news passes between them and the holder's own.
typedef struct Borrower {
  Plan *plan;
  sps_block *before; // by block: a predecessor that is earlier in the layout
  int32_t place;
  int64_t steps_left;
  IntVec added[WAYS];
} Borrower;

static sps_block *find_earlier_blocks(const Plan *plan) {
  sps_block *before = NONE_ARRAY(plan->arena, sps_block, plan->program->blocks.count);
  for (int32_t at = 0; at < plan->shape.layout.count; at++) {
    sps_block block = plan->shape.layout.items[at];
    const IntVec *next = &plan->program->blocks.items[block].successors;
    for (int32_t k = 0; k < next->count; k++) {
      if (plan->shape.blocks[next->items[k]].position > at) {
        before[next->items[k]] = block;
      }
    }
  }
  return before;
}

// Ids pair up alike on all paths, so any one way back will do.
static int32_t holder_at_place(const Borrower *borrower, sps_pool pool, int32_t id) {
  const Plan *plan = borrower->plan;
  for (const Step *step = step_at(plan, borrower->place);;) {
    if (is_on_id(plan, step, pool, id)) {
      return step->kind == SIGNAL ? step->pair : SPS_NONE;
    }
    if (step->kind == BEGIN && borrower->before[step->block] == SPS_NONE) {
      return holder_at_start(plan, pool, id);
    }
    step =
        step_at(plan, step->kind == BEGIN ? plan->end[borrower->before[step->block]] : step->prev);
  }
}

static Loan find_loan(Borrower *borrower, sps_pool pool, int32_t id) {
  const Plan *plan = borrower->plan;
  Loan loan = {pool, id, holder_at_place(borrower, pool, id), {0}};
  for (int32_t at = 0; at != SPS_NONE; at = after(plan, at)) {
    if (step_at(plan, at)->kind == WAIT && is_on_id(plan, step_at(plan, at), pool, id)) {
      VEC_PUSH(plan->arena, &loan.waits, at);
    }
  }
  borrower->steps_left -= plan->steps.count;
  return loan;
}

static Loans find_loans(Borrower *borrower, sps_pipe from, sps_pipe to) {
  const Plan *plan = borrower->plan;
  Loans loans = {0};
  for (sps_pool pool = 0; pool < plan->program->machine.pools.count; pool++) {
    const Link *link = &plan->links[pool];
    for (int32_t i = 0; link->from == from && link->to == to && i < link->usable.count &&
                        loans.count < MOST_IDS_TRIED;
         i++) {
      Loan loan = find_loan(borrower, pool, link->usable.items[i]);
      // A pair of ours stays whole, so that it can still be taken out as a whole.
      if (loan.holder == SPS_NONE || pair_at(plan, loan.holder)->given) {
        VEC_PUSH(plan->arena, &loans, loan);
      }
    }
  }
  return loans;
}

static int32_t pair_on(Plan *plan, sps_pool pool, int32_t id, int32_t way) {
  int32_t pair = add_pair(plan, pool, way == OUT ? SPS_ORDERS : SPS_ACKNOWLEDGES);
  pair_at(plan, pair)->id = id;
  return pair;
}

static void add_end(Borrower *borrower, int32_t way, StepKind kind, int32_t pair) {
  if (pair != SPS_NONE) {
    int32_t step = add_step(borrower->plan, kind, pair, borrower->place);
    VEC_PUSH(borrower->plan->arena, &borrower->added[way], step);
  }
}

static void add_pair_on(Borrower *borrower, int32_t way, const Loan *loan) {
  int32_t pair =
      loan->holder != SPS_NONE ? loan->holder : pair_on(borrower->plan, loan->pool, loan->id, way);
  add_end(borrower, way, SIGNAL, pair);
  add_end(borrower, way, WAIT, pair);
}

static void add_handshake(Borrower *borrower, const Loan *out, const Loan *back, uint32_t form) {
  add_end(borrower, OUT, WAIT, out->holder);
  add_end(borrower, BACK, WAIT, back->holder);
  if (form & ACKNOWLEDGE_BEFORE) {
    add_pair_on(borrower, BACK, back);
  }
  add_pair_on(borrower, OUT, out);
  if (form & ACKNOWLEDGE_AFTER) {
    add_pair_on(borrower, BACK, back);
  }
  add_end(borrower, OUT, SIGNAL, out->holder);
  add_end(borrower, BACK, SIGNAL, back->holder);
}

static void take_back(Borrower *borrower, const int32_t first[WAYS]) {
  for (int32_t way = 0; way < WAYS; way++) {
    while (borrower->added[way].count > first[way]) {
      remove_step(borrower->plan, VEC_POP(&borrower->added[way]));
    }
  }
}

// Whether each wait among `steps`, from the `first` on, comes before the next signal on its id.
static bool are_acknowledged(Borrower *borrower, const IntVec *steps, int32_t first) {
  Plan *plan = borrower->plan;
  for (int32_t i = first; i < steps->count; i++) {
    Source source = wait_source(plan, steps->items[i]);
    borrower->steps_left -= WALK_COST;
    if (step_at(plan, source.step)->kind == WAIT && source.wanted &&
        walk_from(plan, source).outcome != ORDERED) {
      return false;
    }
  }
  return true;
}

static bool try_handshake(Borrower *borrower, const Loan *out, const Loan *back, uint32_t form) {
  const int32_t first[] = {borrower->added[OUT].count, borrower->added[BACK].count};
  add_handshake(borrower, out, back, form);
  if (are_acknowledged(borrower, &borrower->added[OUT], first[OUT]) &&
      are_acknowledged(borrower, &borrower->added[BACK], first[BACK]) &&
      are_acknowledged(borrower, &out->waits, 0) && are_acknowledged(borrower, &back->waits, 0)) {
    return true;
  }
  take_back(borrower, first);
  return false;
}

// The shortest forms are tried first; the very first borrows no id of the way back.
static bool shake_hands(Borrower *borrower, sps_pipe from, sps_pipe to) {
  Loans outs = find_loans(borrower, from, to);
  for (int32_t i = 0; i < outs.count; i++) {
    if (try_handshake(borrower, &outs.items[i], &(Loan){.holder = SPS_NONE}, 0)) {
      return true;
    }
  }
  Loans backs = outs.count > 0 ? find_loans(borrower, to, from) : (Loans){0};
  for (uint32_t form = 0; form < FORMS; form++) {
    for (int32_t i = 0; i < outs.count * backs.count && borrower->steps_left > 0; i++) {
      const Loan *back = &backs.items[i % backs.count];
      if ((form || back->holder != SPS_NONE) &&
          try_handshake(borrower, &outs.items[i / backs.count], back, form)) {
        return true;
      }
    }
  }
  return false;
}

static bool order_by_handshakes(Borrower *borrower, Source source) {
  Plan *plan = borrower->plan;
  for (PipeSet tried = 0; !step_at(plan, source.step)->absent;) {
    Verdict verdict = walk_from(plan, source);
    if (verdict.outcome != UNORDERED) {
      return verdict.outcome == ORDERED;
    }
    if ((tried & pipe_bit(verdict.pipe)) || borrower->steps_left <= 0 ||
        !shake_hands(borrower, source_pipe(plan, source), verdict.pipe)) {
      return false;
    }
    tried |= pipe_bit(verdict.pipe);
  }
  return true;
}

static void replace_fence(Borrower *borrower, int32_t fence) {
  Plan *plan = borrower->plan;
  const int32_t first[] = {borrower->added[OUT].count, borrower->added[BACK].count};
  borrower->place = pair_at(plan, fence)->close;
  step_at(plan, borrower->place)->absent = true;
  for (int32_t user = pair_at(plan, fence)->first_user; user != SPS_NONE;
       user = plan->users.items[user].next) {
    if (!order_by_handshakes(borrower, plan->users.items[user].source)) {
      take_back(borrower, first);
      step_at(plan, borrower->place)->absent = false;
      return;
    }
  }
  remove_pair(plan, fence);
}

// Each two steps in turn become a pair, which leaves the id as it found it.
static void number_pairs(Plan *plan, const IntVec *steps, int32_t way) {
  for (int32_t i = 0; i < steps->count; i += 2) {
    const Pair *lender = pair_at(plan, step_at(plan, steps->items[i])->pair);
    int32_t pair = pair_on(plan, lender->pool, lender->id, way);
    pair_at(plan, pair)->open = steps->items[i];
    pair_at(plan, pair)->close = steps->items[i + 1];
    step_at(plan, steps->items[i])->pair = step_at(plan, steps->items[i + 1])->pair = pair;
  }
}

void replace_fences(Plan *plan) {
  Borrower borrower = {plan, find_earlier_blocks(plan), SPS_NONE, MOST_STEPS, {{0}}};
  start_walks(plan);
  for (int32_t index = plan->pairs.count - 1; index >= 0 && borrower.steps_left > 0; index--) {
    const Pair *pair = pair_at(plan, index);
    if (pair->purpose == SPS_NO_ROUTE && !pair->removed && !pair->pinned) {
      replace_fence(&borrower, index);
    }
  }
  number_pairs(plan, &borrower.added[OUT], OUT);
  number_pairs(plan, &borrower.added[BACK], BACK);
}
