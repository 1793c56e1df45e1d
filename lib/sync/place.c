// Chooses where a new pair goes. Its ends lie in the innermost chain that holds both the source and
// the step that must follow it: the signal just after the one, the wait just before the other.
#include "sync/stages.h"

enum { FARTHEST_HOLE = 512 }; // in steps, when looking for a carried pair to reuse

typedef struct Route {
  sps_pool pools[SPS_MAX_PIPES];
  int32_t count; // 0 if there is none
} Route;

// The places of a pair's ends, in one chain. The wait of a carried pair comes first.
typedef struct Ends {
  int32_t signal;
  int32_t wait;
  bool carried;
} Ends;

// A frozen link meets the causal rule only together with its reverse.
static sps_pool usable_pool(const Plan *plan, sps_pipe from, sps_pipe to) {
  sps_pool pool = pool_between(plan, from, to);
  bool one_way = pool != SPS_NONE && plan->causal && plan->links[pool].spare != SPS_NONE &&
                 pool_between(plan, to, from) == SPS_NONE;
  return one_way ? SPS_NONE : pool;
}

// The shortest that relays through none of `shunned`, searched from its end.
static void search_route(const Plan *plan, sps_pipe from, sps_pipe to, PipeSet shunned,
                         Route *route) {
  sps_pipe queue[SPS_MAX_PIPES] = {to};
  sps_pool onward[SPS_MAX_PIPES] = {0};
  PipeSet seen = (shunned & ~pipe_bit(from)) | pipe_bit(to);
  for (int32_t head = 0, tail = 1; head < tail && !(seen & pipe_bit(from)); head++) {
    for (sps_pipe pipe = 0; pipe < plan->pipe_count; pipe++) {
      if (!(seen & pipe_bit(pipe)) && usable_pool(plan, pipe, queue[head]) != SPS_NONE) {
        seen |= pipe_bit(pipe);
        onward[pipe] = usable_pool(plan, pipe, queue[head]);
        queue[tail++] = pipe;
      }
    }
  }
  for (sps_pipe pipe = from; (seen & pipe_bit(from)) && pipe != to;
       pipe = plan->links[onward[pipe]].to) {
    route->pools[route->count++] = onward[pipe];
  }
}

static void find_route(const Plan *plan, sps_pipe from, sps_pipe to, Route *route) {
  route->pools[0] = usable_pool(plan, from, to);
  route->count = route->pools[0] != SPS_NONE;
  if (route->count == 0) {
    search_route(plan, from, to, plan->issuing, route);
  }
  if (route->count == 0 && plan->issuing) {
    search_route(plan, from, to, 0, route);
  }
}

static int32_t add_plain_pair(Plan *plan, sps_pool pool, sps_purpose purpose, Ends ends) {
  int32_t index = add_pair(plan, pool, purpose);
  Pair *pair = pair_at(plan, index);
  pair->open = add_step(plan, SIGNAL, index, ends.signal);
  pair->close = add_step(plan, WAIT, index, ends.wait);
  return index;
}

// Under the causal rule both directions go, always in one order, so each acknowledges the other.
static void add_spare_pairs(Plan *plan, sps_pool pool, sps_purpose purpose, int32_t place) {
  const Link *link = &plan->links[pool];
  sps_pool other = plan->causal ? pool_between(plan, link->to, link->from) : pool;
  sps_pool pools[] = {MIN(pool, other), MAX(pool, other)};
  for (int32_t i = pool == other; i < 2; i++) {
    Pair *pair =
        pair_at(plan, add_plain_pair(plan, pools[i], pools[i] == pool ? purpose : SPS_ACKNOWLEDGES,
                                     (Ends){place, place, false}));
    pair->on_spare = true;
    pair->id = plan->links[pools[i]].spare;
  }
}

static Ends ends_of_chain(const Plan *plan, int32_t chain) {
  return (Ends){chain_start(plan, chain), chain_end(plan, chain), false};
}

// As far out from `step` as can be, where a priming and a drain hold nothing up.
static Ends outermost_ends(const Plan *plan, int32_t step) {
  int32_t top = chain_of(plan, step);
  while (chain_at(plan, top)->parent != SPS_NONE) {
    top = chain_at(plan, top)->parent;
  }
  return ends_of_chain(plan, top);
}

static void add_hole(Plan *plan, int32_t index, int32_t wait, int32_t signal) {
  Pair *pair = pair_at(plan, index);
  VEC_PUSH(plan->arena, &pair->holes, add_step(plan, WAIT, index, wait));
  VEC_PUSH(plan->arena, &pair->holes, add_step(plan, SIGNAL, index, signal));
}

static void add_carried_pair(Plan *plan, sps_pool pool, sps_purpose purpose, Ends ends) {
  add_hole(plan, add_plain_pair(plan, pool, purpose, outermost_ends(plan, ends.wait)), ends.wait,
           ends.signal);
}

// The later legs of a relay, and a fence, go where the wait does.
static void connect(Plan *plan, Source source, sps_pipe to, Ends ends) {
  sps_pipe from = source_pipe(plan, source);
  sps_purpose purpose = source.node == SPS_NONE ? SPS_ACKNOWLEDGES : SPS_ORDERS;
  if (from == to) {
    add_fence(plan, to, purpose, ends.wait);
    return;
  }
  Route route;
  find_route(plan, from, to, &route);
  if (route.count == 0) {
    add_fence(plan, SPS_NONE, SPS_NO_ROUTE, ends.wait);
  }
  for (int32_t leg = 0; leg < route.count; leg++) {
    Link *link = &plan->links[route.pools[leg]];
    if (link->spare != SPS_NONE) {
      add_spare_pairs(plan, route.pools[leg], purpose, ends.wait);
    } else if (ends.carried) {
      add_carried_pair(plan, route.pools[leg], purpose, ends);
    } else {
      add_plain_pair(plan, route.pools[leg], purpose, ends);
    }
    link->changed |= link->spare == SPS_NONE;
    ends = (Ends){ends.wait, ends.wait, false};
  }
}

// The carried pair of `pool` with an end of its hole at `step`, if its outer ends are in `chain`
// and every path through `inner` passes that step too.
static Pair *hole_at(const Plan *plan, int32_t step, sps_pool pool, int32_t chain, int32_t inner) {
  if (step < plan->own_steps) {
    return NULL;
  }
  Pair *pair = pair_at(plan, step_at(plan, step)->pair);
  bool fits = pair->pool == pool && is_carried(pair) && chain_of(plan, pair->open) == chain &&
              chain_of(plan, step) != chain &&
              item_in(plan, chain_of(plan, step), inner).chain != SPS_NONE;
  return fits ? pair : NULL;
}

// A carried pair that is waited for on the way to the target only needs priming after the source.
static bool prime_later(Plan *plan, sps_pool pool, Item source, int32_t target, Item around) {
  int32_t step = target;
  for (int32_t left = FARTHEST_HOLE; step != around.first && left > 0; left--) {
    step = step_at(plan, step)->prev;
    Pair *pair = hole_at(plan, step, pool, around.chain, target);
    if (pair && step_at(plan, step)->kind == WAIT && precedes(plan, pair->open, source.last) &&
        precedes(plan, source.last, pair->holes.items[0])) {
      move_step(plan, pair->open, after(plan, source.last));
      return true;
    }
  }
  return false;
}

// Likewise, one that is signalled after the source only needs draining before the target.
static bool drain_sooner(Plan *plan, sps_pool pool, int32_t source, Item around, Item target) {
  int32_t step = source;
  for (int32_t left = FARTHEST_HOLE; step != around.last && left > 0; left--) {
    step = after(plan, step);
    Pair *pair = hole_at(plan, step, pool, around.chain, source);
    if (pair && step_at(plan, step)->kind == SIGNAL && precedes(plan, target.first, pair->close) &&
        precedes(plan, VEC_LAST(&pair->holes), target.first)) {
      move_step(plan, pair->close, target.first);
      return true;
    }
  }
  return false;
}

// Lifts two items to the innermost chain that holds both; SPS_NONE if none does. Returns the chain
// that `a` was in last before that.
static int32_t meet(const Plan *plan, Item *a, Item *b) {
  int32_t below = a->chain;
  while (a->chain != b->chain) {
    if (b->chain == SPS_NONE || (a->chain != SPS_NONE && chain_at(plan, a->chain)->depth >=
                                                             chain_at(plan, b->chain)->depth)) {
      below = a->chain;
      *a = outer_item(plan, a->chain);
    } else {
      *b = outer_item(plan, b->chain);
    }
  }
  return below;
}

// For a path that no chain spans: the pair stays in the source's chain or in the target's.
static Ends one_sided_ends(Plan *plan, Source source, Verdict verdict, int32_t source_chain) {
  Item from = item_in(plan, source_chain, source.step);
  Item to = own_item(plan, verdict.step);
  while (chain_at(plan, to.chain)->depth > chain_at(plan, source_chain)->depth) {
    to = outer_item(plan, to.chain);
  }
  Ends leaving = {after(plan, from.last), chain_end(plan, from.chain), false};
  Ends entering = {chain_start(plan, to.chain), to.first, false};
  double held = work_between(plan, verdict.pipe, leaving.signal, leaving.wait);
  return held == 0 && source_pipe(plan, source) != verdict.pipe ? leaving : entering;
}

static bool idles_across(Plan *plan, sps_pipe pipe, Ends ends) {
  int32_t chain = chain_of(plan, ends.wait);
  if (!ends.carried) {
    return work_between(plan, pipe, ends.signal, ends.wait) == 0;
  }
  return work_between(plan, pipe, ends.signal, chain_end(plan, chain)) == 0 &&
         work_between(plan, pipe, chain_start(plan, chain), ends.wait) == 0;
}

// The innermost item that holds `step`, lies in no loop inside `top`, and has no work of `pipe`
// between the end of its chain and that of its region in `top`; with `from_start`, their starts.
static Item innermost_idle(Plan *plan, sps_pipe pipe, int32_t step, int32_t top, bool from_start) {
  Item best = own_item(plan, step);
  for (Item item = best; item.chain != top; item = outer_item(plan, item.chain)) {
    double work = from_start ? work_between(plan, pipe, chain_start(plan, item.chain), item.first)
                             : work_between(plan, pipe, item.last, chain_end(plan, item.chain));
    if (!is_arm(plan, item.chain)) {
      best = outer_item(plan, item.chain);
    } else if (work > 0) {
      best = item;
    }
  }
  return best;
}

// A pair around a branch also acts when the branch is not taken. So it moves inside where that
// takes neither end past any work: into the source's arm, or else into the target's. That takes
// more pairs, which is too dear under the causal rule, where each may need an acknowledgement.
static Ends narrowed(Plan *plan, Source source, Verdict verdict, Ends ends) {
  sps_pipe from = source_pipe(plan, source);
  int32_t top = chain_of(plan, ends.wait);
  Item item = innermost_idle(plan, verdict.pipe, source.step, top, false);
  if (item.chain != top && idles_across(plan, verdict.pipe, ends)) {
    return (Ends){after(plan, item.last), chain_end(plan, item.chain), false};
  }
  item = innermost_idle(plan, from, verdict.step, top, true);
  if (item.chain != top && idles_across(plan, from, ends)) {
    return (Ends){chain_start(plan, item.chain), item.first, false};
  }
  return ends;
}

// In layout order. Either place may be SPS_NONE.
static void add_taps(Plan *plan, int32_t pair, int32_t a, int32_t b) {
  bool swaps = a != SPS_NONE && b != SPS_NONE && precedes(plan, b, a);
  const int32_t places[] = {swaps ? b : a, swaps ? a : b};
  for (size_t i = 0; i < COUNT_OF(places); i++) {
    if (places[i] != SPS_NONE) {
      add_hole(plan, pair, places[i], places[i]);
    }
  }
}

// A signal after the source's loop or branch also waits for the work that follows the source in
// there, and a wait before the target's holds up the work ahead of the target. Such an end becomes
// a hole with no length, a tap, right at its operation, and the id stays open around it. On random
// nests this halves the time lost against the dependences alone, for a quarter more signals.
static bool add_tapped_pair(Plan *plan, Source source, Verdict verdict, Ends ends) {
  sps_pipe from = source_pipe(plan, source);
  sps_pool pool = pool_between(plan, from, verdict.pipe);
  Ends tight = {after(plan, source.step), verdict.step, false};
  bool taps_source = work_between(plan, from, tight.signal, ends.signal) > 0;
  bool taps_target = work_between(plan, verdict.pipe, ends.wait, tight.wait) > 0;
  if (!(taps_source || taps_target) || plan->is_fitted || plan->links[pool].borrows) {
    return false;
  }
  Ends taps = {taps_source ? tight.signal : ends.signal, taps_target ? tight.wait : ends.wait,
               false};
  Ends outer = ends_of_chain(plan, chain_of(plan, ends.wait));
  outer =
      (Ends){taps_source ? outer.signal : ends.signal, taps_target ? outer.wait : ends.wait, false};
  int32_t index = add_plain_pair(plan, pool, SPS_ORDERS,
                                 ends.carried ? outermost_ends(plan, ends.wait) : outer);
  add_taps(plan, index, taps_source || ends.carried ? taps.signal : SPS_NONE,
           taps_target || ends.carried ? taps.wait : SPS_NONE);
  pair_at(plan, index)->is_tapped = plan->links[pool].changed = true;
  return true;
}

void order_after(Plan *plan, Source source, Verdict verdict, bool may_narrow) {
  Item from = own_item(plan, source.step);
  Item to = own_item(plan, verdict.step);
  int32_t below = meet(plan, &from, &to);
  bool together = from.first == to.first;
  bool apart =
      from.chain == SPS_NONE || (together && from.first != from.last && !is_arm(plan, below));
  bool carried = !apart && (together || !precedes(plan, from.first, to.first));
  if (apart || (carried && chain_at(plan, from.chain)->parent == SPS_NONE)) {
    connect(plan, source, verdict.pipe,
            one_sided_ends(plan, source, verdict, apart ? below : from.chain));
    return;
  }
  sps_pool pool = pool_between(plan, source_pipe(plan, source), verdict.pipe);
  if (!carried && pool != SPS_NONE &&
      (drain_sooner(plan, pool, source.step, from, to) ||
       prime_later(plan, pool, from, verdict.step, to))) {
    return;
  }
  Ends ends = {after(plan, from.last), to.first, carried};
  may_narrow &= !plan->causal && pool != SPS_NONE;
  Ends inner = may_narrow ? narrowed(plan, source, verdict, ends) : ends;
  if (!may_narrow || inner.wait != ends.wait || !add_tapped_pair(plan, source, verdict, ends)) {
    connect(plan, source, verdict.pipe, inner);
  }
}

static int32_t blind_wait_place(const Plan *plan, Source source, sps_pipe pipe) {
  if (source.node == SPS_NONE) {
    return after(plan, source.step);
  }
  const Demand *demand = &plan->demands[source.node];
  int32_t horizon = pipe == source_pipe(plan, source) ? demand->own_horizon : demand->horizon;
  int32_t chain = chain_of(plan, source.step);
  return horizon != 0 && horizon < chain_end(plan, chain) ? item_in(plan, chain, horizon).first
                                                          : chain_end(plan, chain);
}

static bool lies_between(const Plan *plan, const Pair *pair, int32_t source, int32_t place) {
  int32_t open = pair->open == SPS_NONE ? pair->close : pair->open;
  return chain_of(plan, open) == chain_of(plan, source) && precedes(plan, source, open) &&
         precedes(plan, pair->close, place);
}

void order_blindly(Plan *plan, Source source, sps_pipe pipe, int32_t *latest) {
  Ends ends = {after(plan, source.step), blind_wait_place(plan, source, pipe), false};
  if (*latest != SPS_NONE && lies_between(plan, pair_at(plan, *latest), source.step, ends.wait)) {
    return;
  }
  int32_t first = plan->pairs.count;
  connect(plan, source, pipe, ends);
  for (int32_t pair = first; pair < plan->pairs.count; pair++) {
    pair_at(plan, pair)->pinned = true;
  }
  *latest = plan->pairs.count == first + 1 ? first : SPS_NONE;
}
