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

// An id, at the place of the fence.
typedef struct Loan {
  sps_pool pool;
  int32_t id;
  int32_t holder; // the pair that has it open, or SPS_NONE
  IntVec waits;   // all on it, anywhere
} Loan;

typedef VEC(Loan) Loans;

// A signal and a wait that were added together. Until the end, those that close an open id and open
// it again count as its holder's, as news passes between them and the holder's own.
typedef struct Couple {
  int32_t pair;
  int32_t signal;
  int32_t wait;
} Couple;

typedef struct Borrower {
  Plan *plan;
  sps_block *before; // by block: a predecessor that is earlier in the layout
  int32_t place;
  int64_t steps_left;
  VEC(Couple) couples;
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
      VEC_PUSH(plan->arena, &loans, loan);
    }
  }
  return loans;
}

static Couple *add_couple(Borrower *borrower, const Loan *loan, sps_purpose purpose) {
  int32_t pair = add_pair(borrower->plan, loan->pool, purpose);
  pair_at(borrower->plan, pair)->id = loan->id;
  VEC_PUSH(borrower->plan->arena, &borrower->couples, (Couple){pair, SPS_NONE, SPS_NONE});
  return &VEC_LAST(&borrower->couples);
}

static void add_pair_on(Borrower *borrower, const Loan *loan, sps_purpose purpose) {
  Couple *couple = add_couple(borrower, loan, purpose);
  couple->signal = add_step(borrower->plan, SIGNAL, couple->pair, borrower->place);
  couple->wait = add_step(borrower->plan, WAIT, couple->pair, borrower->place);
}

// Returns the couple whose signal is still to be added, or SPS_NONE.
static int32_t close_first(Borrower *borrower, const Loan *loan) {
  if (!loan || loan->holder == SPS_NONE) {
    return SPS_NONE;
  }
  add_couple(borrower, loan, SPS_ORDERS)->wait =
      add_step(borrower->plan, WAIT, loan->holder, borrower->place);
  return borrower->couples.count - 1;
}

static void open_again(const Borrower *borrower, int32_t index) {
  if (index != SPS_NONE) {
    Couple *couple = &borrower->couples.items[index];
    couple->signal = add_step(borrower->plan, SIGNAL, step_at(borrower->plan, couple->wait)->pair,
                              borrower->place);
  }
}

static void add_handshake(Borrower *borrower, const Loan *out, const Loan *back, uint32_t form) {
  const int32_t closed[] = {close_first(borrower, out), close_first(borrower, back)};
  if (form & ACKNOWLEDGE_BEFORE) {
    add_pair_on(borrower, back, SPS_ACKNOWLEDGES);
  }
  add_pair_on(borrower, out, SPS_ORDERS);
  if (form & ACKNOWLEDGE_AFTER) {
    add_pair_on(borrower, back, SPS_ACKNOWLEDGES);
  }
  open_again(borrower, closed[0]);
  open_again(borrower, closed[1]);
}

static void take_back(Borrower *borrower, int32_t first) {
  while (borrower->couples.count > first) {
    Couple couple = VEC_POP(&borrower->couples);
    remove_step(borrower->plan, couple.signal);
    remove_step(borrower->plan, couple.wait);
    pair_at(borrower->plan, couple.pair)->removed = true;
  }
}

static bool is_acknowledged(Borrower *borrower, int32_t wait) {
  Source source = wait_source(borrower->plan, wait);
  borrower->steps_left -= WALK_COST;
  return !source.wanted || walk_from(borrower->plan, source).outcome == ORDERED;
}

static bool are_acknowledged(Borrower *borrower, const Loan *loan) {
  bool all = true;
  for (int32_t i = 0; all && loan && i < loan->waits.count; i++) {
    all = is_acknowledged(borrower, loan->waits.items[i]);
  }
  return all;
}

static bool try_handshake(Borrower *borrower, const Loan *out, const Loan *back, uint32_t form) {
  int32_t first = borrower->couples.count;
  add_handshake(borrower, out, back, form);
  bool holds = true;
  for (int32_t i = first; holds && i < borrower->couples.count; i++) {
    holds = is_acknowledged(borrower, borrower->couples.items[i].wait);
  }
  if (holds && are_acknowledged(borrower, out) && are_acknowledged(borrower, back)) {
    return true;
  }
  take_back(borrower, first);
  return false;
}

// The shortest forms are tried first; the very first borrows no id of the way back.
static bool shake_hands(Borrower *borrower, sps_pipe from, sps_pipe to) {
  Loans outs = find_loans(borrower, from, to);
  for (int32_t i = 0; i < outs.count; i++) {
    if (try_handshake(borrower, &outs.items[i], NULL, 0)) {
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
  int32_t first = borrower->couples.count;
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

void replace_fences(Plan *plan) {
  Borrower borrower = {plan, find_earlier_blocks(plan), SPS_NONE, MOST_STEPS, {0}};
  start_walks(plan);
  for (int32_t index = plan->pairs.count - 1; index >= 0 && borrower.steps_left > 0; index--) {
    const Pair *pair = pair_at(plan, index);
    if (pair->purpose == SPS_NO_ROUTE && !pair->removed && !pair->pinned) {
      replace_fence(&borrower, index);
    }
  }
  for (int32_t i = 0; i < borrower.couples.count; i++) {
    Couple couple = borrower.couples.items[i];
    step_at(plan, couple.signal)->pair = step_at(plan, couple.wait)->pair = couple.pair;
    pair_at(plan, couple.pair)->open = couple.signal;
    pair_at(plan, couple.pair)->close = couple.wait;
  }
}
