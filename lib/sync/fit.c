// Sweeps the steps once. Where a signal finds every id of its link open, one of that link's open
// pairs gives way by the cheapest of a few cures, each of which still orders what the pair ordered.
//
// Moving an end past work delays that work, or waits for it. A cure costs all the work that the
// end will then have been moved past, by earlier cures too, which spreads the loss over the pairs.
#include <math.h>

#include "sync/stages.h"

typedef enum Remedy {
  CLOSE_SOONER,
  OPEN_LATER,
  MERGE,
  DESCEND,       // prime and drain one chain further in
  STOP_CARRYING, // signal and wait within one trip
  DISSOLVE       // a pair with taps or several holes: the next turn adds simpler ones
} Remedy;

typedef struct Cure {
  Remedy remedy;
  double cost;
  int32_t index; // among the open pairs
  int32_t place; // for MERGE, the other pair's index; for DESCEND, the chain
} Cure;

typedef struct Fitter {
  Plan *plan;
  IntVec *open;   // the pairs of the link at hand, oldest first
  int32_t signal; // the one that found no id
  int32_t first_close;
  Cure best;
} Fitter;

// Under the causal rule an id that is used again at once needs an acknowledgement, which takes an
// id of the reverse link. With 20 loads and their 20 uses in a loop, shortening pairs in place of
// merging them made the modelled time 74% over the dependences' own, against 5%.
static const double ACKNOWLEDGEMENT_COST = 2;
static const double CROWDING_COST = 1e9;
static const double UNTAPPING_COST = 2;
// Keeps a free cure that saves a pair ahead of one that does not.
static const double KEPT_PAIR_COST = 1.0 / 64;

static double runs_at(const Fitter *fitter, int32_t step) {
  return chain_at(fitter->plan, chain_of(fitter->plan, step))->runs;
}

// In operations for each run of `step`.
static double slip_to(const Fitter *fitter, int32_t step, int32_t place) {
  double work = work_between(fitter->plan, step_at(fitter->plan, step)->pipe, step, place);
  return (work < 0 ? -work : work) / runs_at(fitter, step);
}

static float *slip_of(const Fitter *fitter, int32_t index) {
  const Step *step = step_at(fitter->plan, index);
  Pair *pair = pair_at(fitter->plan, step->pair);
  return step->kind == SIGNAL ? &pair->signal_slip : &pair->wait_slip;
}

static bool is_outer_end(const Fitter *fitter, int32_t step) {
  const Pair *pair = pair_at(fitter->plan, step_at(fitter->plan, step)->pair);
  return is_carried(pair) && (step == pair->open || step == pair->close);
}

// A priming or a drain has no work of its own to be near, so the distance matters little.
static double move_cost(const Fitter *fitter, int32_t step, int32_t place) {
  double slip = slip_to(fitter, step, place);
  if (slip > 0) {
    slip = is_outer_end(fitter, step) ? MIN(slip, 1) : slip + *slip_of(fitter, step);
  }
  return runs_at(fitter, step) * slip;
}

static void note_slip(const Fitter *fitter, int32_t step, int32_t place) {
  if (!is_outer_end(fitter, step)) {
    *slip_of(fitter, step) += (float)slip_to(fitter, step, place);
  }
}

static Pair *open_pair(const Fitter *fitter, int32_t index) {
  return pair_at(fitter->plan, fitter->open->items[index]);
}

// Only a merge saves a pair. It moves two ends to the others' one, so theirs counts double.
static void offer(Fitter *fitter, Cure cure) {
  if (cure.remedy != MERGE) {
    bool moves_work = cure.remedy == STOP_CARRYING || !is_carried(open_pair(fitter, cure.index));
    double reuse = moves_work ? CROWDING_COST : ACKNOWLEDGEMENT_COST;
    cure.cost = (moves_work ? 2 * cure.cost : cure.cost) + KEPT_PAIR_COST;
    cure.cost += fitter->plan->causal ? reuse * runs_at(fitter, fitter->signal) : 0;
  }
  if (fitter->best.index == SPS_NONE || cure.cost < fitter->best.cost) {
    fitter->best = cure;
  }
}

static void offer_move(Fitter *fitter, Remedy remedy, int32_t index, int32_t step, int32_t place) {
  offer(fitter, (Cure){remedy, move_cost(fitter, step, place), index, place});
}

static void offer_for_plain(Fitter *fitter, int32_t index) {
  const Plan *plan = fitter->plan;
  const Pair *pair = open_pair(fitter, index);
  int32_t chain = chain_of(plan, pair->open);
  Item here = item_in(plan, chain, fitter->signal);
  if (pair->open != fitter->signal) {
    offer_move(fitter, CLOSE_SOONER, index, pair->close, here.first);
  }
  if (here.first != here.last) {
    offer_move(fitter, OPEN_LATER, index, pair->open, after(plan, here.last));
  } else if (fitter->first_close != pair->close) {
    Item freeing = item_in(plan, chain, fitter->first_close);
    if (freeing.chain != SPS_NONE && precedes(plan, freeing.last, pair->close)) {
      offer_move(fitter, OPEN_LATER, index, pair->open, after(plan, freeing.last));
    }
  }
}

// The chain just inside `chain` that holds `step`.
static int32_t chain_below(const Plan *plan, int32_t chain, int32_t step) {
  int32_t inner = chain_of(plan, step);
  while (chain_at(plan, inner)->parent != chain) {
    inner = chain_at(plan, inner)->parent;
  }
  return inner;
}

static void offer_amid_holes(Fitter *fitter, int32_t index, int32_t inner) {
  const Plan *plan = fitter->plan;
  const IntVec *holes = &open_pair(fitter, index)->holes;
  if (holes->count > 2) {
    offer(fitter, (Cure){DISSOLVE, HUGE_VAL, index, SPS_NONE});
  } else if (inner != chain_of(plan, holes->items[0])) {
    offer(fitter, (Cure){DESCEND, 2 * chain_at(plan, inner)->runs, index, inner});
  } else {
    double early = move_cost(fitter, holes->items[0], chain_start(plan, inner));
    double late = move_cost(fitter, holes->items[1], chain_end(plan, inner));
    offer(fitter, (Cure){STOP_CARRYING, MIN(early, late), index, early <= late});
  }
}

static void offer_for_carried(Fitter *fitter, int32_t index) {
  const Plan *plan = fitter->plan;
  const Pair *pair = open_pair(fitter, index);
  int32_t chain = chain_of(plan, pair->open);
  int32_t inner = chain_below(plan, chain, pair->holes.items[0]);
  int32_t start = outer_item(plan, inner).first;
  int32_t here = item_in(plan, chain, fitter->signal).first;
  if (pair->is_tapped) {
    offer(fitter, (Cure){DISSOLVE, UNTAPPING_COST * runs_at(fitter, pair->open), index, SPS_NONE});
  }
  if (position(plan, here) >= item_in(plan, chain, VEC_LAST(&pair->holes)).last) {
    offer_move(fitter, CLOSE_SOONER, index, pair->close, here);
  } else if (position(plan, fitter->signal) + 1 < start ||
             position(plan, fitter->first_close) < start) {
    // Otherwise primings that all stand before their loop already would only change places.
    offer_move(fitter, OPEN_LATER, index, pair->open, start);
  } else {
    offer_amid_holes(fitter, index, inner);
  }
}

// Of two signals the later stays, and of two waits the earlier. Primings and drains crowd at a
// chain's ends, where their order matters little and would be slow to find.
static int32_t staying_end(const Fitter *fitter, int32_t a, int32_t b) {
  const Plan *plan = fitter->plan;
  bool a_first =
      is_outer_end(fitter, a) ? position(plan, a) <= position(plan, b) : precedes(plan, a, b);
  return a_first == (step_at(plan, a)->kind == WAIT) ? a : b;
}

static double join_cost(const Fitter *fitter, int32_t a, int32_t b) {
  return staying_end(fitter, a, b) == a ? move_cost(fitter, b, a) : move_cost(fitter, a, b);
}

static bool can_merge(const Plan *plan, const Pair *a, const Pair *b) {
  return a->holes.count == b->holes.count && a->holes.count <= 2 &&
         chain_of(plan, a->open) == chain_of(plan, b->open) &&
         (!is_carried(a) || chain_of(plan, a->holes.items[0]) == chain_of(plan, b->holes.items[0]));
}

static void offer_merge(Fitter *fitter, int32_t index) {
  const Pair *a = open_pair(fitter, index);
  for (int32_t other = index + 1, tries = 8; other < fitter->open->count && tries > 0;
       other++, tries--) {
    const Pair *b = open_pair(fitter, other);
    if (can_merge(fitter->plan, a, b)) {
      double cost = join_cost(fitter, a->open, b->open) + join_cost(fitter, a->close, b->close);
      for (int32_t i = 0; i < a->holes.count; i++) {
        cost += join_cost(fitter, a->holes.items[i], b->holes.items[i]);
      }
      offer(fitter, (Cure){MERGE, cost, index, other});
    }
  }
}

static void choose_cure(Fitter *fitter) {
  int32_t first_close = open_pair(fitter, 0)->close;
  for (int32_t index = 1; index < fitter->open->count; index++) {
    if (position(fitter->plan, open_pair(fitter, index)->close) <
        position(fitter->plan, first_close)) {
      first_close = open_pair(fitter, index)->close;
    }
  }
  fitter->first_close = first_close;
  fitter->best.index = SPS_NONE;
  for (int32_t index = 0; index < fitter->open->count; index++) {
    offer_merge(fitter, index);
    if (is_carried(open_pair(fitter, index))) {
      offer_for_carried(fitter, index);
    } else {
      offer_for_plain(fitter, index);
    }
  }
}

// Leaves the step that stays in `*kept`.
static void join_ends(Fitter *fitter, int32_t other, int32_t *kept) {
  int32_t staying = staying_end(fitter, other, *kept);
  int32_t leaving = staying == other ? *kept : other;
  note_slip(fitter, leaving, staying);
  step_at(fitter->plan, staying)->pair = step_at(fitter->plan, *kept)->pair;
  remove_step(fitter->plan, leaving);
  *kept = staying;
}

static void merge(Fitter *fitter, Pair *older, Pair *newer) {
  join_ends(fitter, older->open, &newer->open);
  for (int32_t i = 0; i < older->holes.count; i++) {
    join_ends(fitter, older->holes.items[i], &newer->holes.items[i]);
  }
  join_ends(fitter, older->close, &newer->close);
  newer->signal_slip = MAX(newer->signal_slip, older->signal_slip);
  newer->wait_slip = MAX(newer->wait_slip, older->wait_slip);
  inherit(fitter->plan, newer, older);
}

static void stop_carrying(Plan *plan, Pair *pair, bool wait_early) {
  remove_step(plan, pair->open);
  remove_step(plan, pair->close);
  pair->close = pair->holes.items[0];
  pair->open = pair->holes.items[1];
  pair->holes.count = 0;
  if (wait_early) {
    move_step(plan, pair->close, chain_end(plan, chain_of(plan, pair->close)));
  } else {
    move_step(plan, pair->open, chain_start(plan, chain_of(plan, pair->open)));
  }
}

static void apply_cure(Fitter *fitter, Cure cure) {
  Plan *plan = fitter->plan;
  Pair *pair = open_pair(fitter, cure.index);
  if (cure.remedy == MERGE) {
    merge(fitter, pair, open_pair(fitter, cure.place));
  } else if (cure.remedy == DESCEND) {
    move_step(plan, pair->open, chain_start(plan, cure.place));
    move_step(plan, pair->close, chain_end(plan, cure.place));
  } else if (cure.remedy == STOP_CARRYING) {
    stop_carrying(plan, pair, cure.place);
  } else if (cure.remedy == DISSOLVE) {
    remove_pair(plan, fitter->open->items[cure.index]);
  } else {
    int32_t step = cure.remedy == OPEN_LATER ? pair->open : pair->close;
    note_slip(fitter, step, cure.place);
    move_step(plan, step, cure.place);
  }
}

// Returns the step to go on from; a mark keeps that place while the steps around it move.
static int32_t make_room(Fitter *fitter, int32_t signal, int32_t room) {
  Plan *plan = fitter->plan;
  int32_t mark = add_step(plan, OTHER, SPS_NONE, after(plan, signal));
  fitter->signal = signal;
  while (fitter->open->count > room) {
    choose_cure(fitter);
    apply_cure(fitter, fitter->best);
    const Pair *pair = open_pair(fitter, fitter->best.index);
    if (pair->removed || precedes(plan, mark, pair->open) || precedes(plan, pair->close, mark)) {
      drop_item(fitter->open, fitter->best.index);
    }
  }
  int32_t next = after(plan, mark);
  remove_step(plan, mark);
  return next;
}

bool fit_pairs(Plan *plan) {
  Fitter fitter = {.plan = plan};
  IntVec *open_pairs = ZERO_ARRAY(plan->arena, IntVec, plan->program->machine.pools.count);
  bool changed = false;
  plan->is_fitted = true;
  for (int32_t at = 0, next = 0; at != SPS_NONE; at = next) {
    next = after(plan, at);
    const Pair *pair = pair_to_number(plan, at);
    if (!pair) {
      continue;
    }
    IntVec *open = fitter.open = &open_pairs[pair->pool];
    if (at == pair->open) {
      VEC_PUSH(plan->arena, open, step_at(plan, at)->pair);
    }
    for (int32_t index = 0; at == pair->close && index < open->count; index++) {
      if (open->items[index] == step_at(plan, at)->pair) {
        drop_item(open, index);
      }
    }
    if (open->count > plan->links[pair->pool].ids.count) {
      next = make_room(&fitter, at, plan->links[pair->pool].ids.count);
      changed = true;
    }
  }
  return changed;
}
