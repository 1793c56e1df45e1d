// Saying why a block has no legal order, in notes that a person can follow.
#include "sched/search.h"

enum { MOST_PAIRS_SHOWN = 40, SHRINKING_STEPS = 40 * 1000 * 1000 };

typedef struct Prover {
  const Region *region;
  const sps_program *program;
  Pairs pairs;
  Forced forced;
  Relation told;
} Prover;

static sps_node program_node(const Prover *prover, int32_t pair) {
  return prover->region->graph.first + first_node(&prover->pairs.items[pair]);
}

static const char *pair_title(const Prover *prover, int32_t pair) {
  return arena_format(prover->region->arena, "the pair of %s",
                      node_title(prover->program, program_node(prover, pair)));
}

static void note_pair(const Prover *prover, int32_t pair, int32_t other, const char *text) {
  sps_node node = program_node(prover, pair);
  sps_diagnostic *note =
      report_note(prover->program->context, node_place(prover->program, node), "%s", text);
  note->name = "proof";
  attach_nodes(note, prover->program, node,
               other == SPS_NONE ? SPS_NONE : program_node(prover, other));
}

static bool must_overlap(const Forced *forced, int32_t a, int32_t b) {
  return related(&forced->leads, a, b) && related(&forced->leads, b, a);
}

// Intervals that overlap two by two share a point. Greedy, so it may miss a crowd.
IntVec find_crowd(Arena *arena, const Pairs *pairs, const Forced *forced) {
  IntVec crowd = {0};
  for (int32_t seed = 0; seed < pairs->count; seed++) {
    int32_t group = pairs->items[seed].group;
    crowd.count = 0;
    for (int32_t offset = 0; offset < pairs->count; offset++) {
      int32_t pair = (seed + offset) % pairs->count;
      bool joins = pairs->items[pair].group == group;
      for (int32_t member = 0; joins && member < crowd.count; member++) {
        joins = must_overlap(forced, pair, crowd.items[member]);
      }
      if (joins) {
        VEC_PUSH(arena, &crowd, pair);
      }
      if (crowd.count > pairs->groups[group].lane_count) {
        return crowd;
      }
    }
  }
  return (IntVec){0};
}

static Derivation derivation_of(const Prover *prover, int32_t from, int32_t to) {
  return prover->forced.derivations[(from * prover->pairs.count) + to];
}

static const char *why_leads(const Prover *prover, int32_t from, int32_t to) {
  const Pair *pairs = prover->pairs.items;
  sps_node first = prover->region->graph.first;
  if (pairs[from].signal == SPS_NONE) {
    return "it is open when the block starts";
  }
  if (pairs[to].wait == SPS_NONE) {
    return "the latter is still open when the block ends";
  }
  bool direct = derivation_of(prover, from, to).first == SPS_NONE;
  return arena_format(prover->region->arena,
                      direct ? "%s depends on %s" : "given the above, %s must follow %s",
                      node_title(prover->program, first + pairs[to].wait),
                      node_title(prover->program, first + pairs[from].signal));
}

typedef struct Claim {
  int32_t from;
  int32_t to;
  bool is_order; // the one pair closes before the other opens; else it only leads to it
  bool premises_told;
} Claim;

static void note_order(const Prover *prover, int32_t from, int32_t to) {
  int32_t needy = prover->pairs.items[from].lane != SPS_NONE ? from : to;
  note_pair(prover, from, to,
            arena_format(prover->region->arena, "on %s, %s must come before %s: %s",
                         need_title(prover->program, &prover->pairs, needy),
                         pair_title(prover, from), pair_title(prover, to),
                         why_leads(prover, from, to)));
}

// Notes each fact that the claim rests on, premises first. `told` keeps an order's mark in
// its row and a mere lead's in a second set of rows.
static void note_claim(Prover *prover, Claim goal) {
  Arena *arena = prover->region->arena;
  VEC(Claim) stack = {0};
  VEC_PUSH(arena, &stack, goal);
  while (stack.count > 0) {
    Claim claim = VEC_POP(&stack);
    uint64_t *told = row_of(&prover->told, claim.from + (claim.is_order ? 0 : prover->pairs.count));
    Derivation via = derivation_of(prover, claim.from, claim.to);
    if (has_bit(told, claim.to)) {
      continue;
    }
    if (via.first != SPS_NONE && !claim.premises_told) {
      VEC_PUSH(arena, &stack, (Claim){claim.from, claim.to, claim.is_order, true});
      VEC_PUSH(arena, &stack, (Claim){via.second, claim.to, false, false});
      VEC_PUSH(arena, &stack, (Claim){via.first, via.second, true, false});
      VEC_PUSH(arena, &stack, (Claim){claim.from, via.first, false, false});
      continue;
    }
    flip_bit(told, claim.to);
    if (claim.is_order) {
      note_order(prover, claim.from, claim.to);
    } else if (via.first == SPS_NONE && claim.from != claim.to && stack.count > 0) {
      note_pair(prover, claim.from, claim.to,
                arena_format(arena, "%s opens before %s closes: %s", pair_title(prover, claim.from),
                             pair_title(prover, claim.to),
                             why_leads(prover, claim.from, claim.to)));
    }
  }
}

static void note_clash(Prover *prover) {
  int32_t a = prover->forced.clash[0];
  int32_t b = prover->forced.clash[1];
  note_claim(prover, (Claim){a, b, true, false});
  note_claim(prover, (Claim){b, a, true, false});
  note_pair(prover, a, b,
            arena_format(prover->region->arena, "so %s and %s must each come before the other",
                         pair_title(prover, a), pair_title(prover, b)));
}

static void note_members(const Prover *prover, const IntVec *members) {
  for (int32_t at = 0; at < MIN(members->count, MOST_PAIRS_SHOWN); at++) {
    int32_t pair = members->items[at];
    note_pair(prover, pair, SPS_NONE,
              arena_format(prover->region->arena, "%s needs %s", pair_title(prover, pair),
                           need_title(prover->program, &prover->pairs, pair)));
  }
  if (members->count > MOST_PAIRS_SHOWN) {
    report_note(prover->program->context, NOWHERE, "and so do %d more",
                members->count - MOST_PAIRS_SHOWN);
  }
}

static void note_crowd(Prover *prover, const IntVec *crowd) {
  for (int32_t a = 0; a < crowd->count; a++) {
    for (int32_t b = 0; b < crowd->count; b++) {
      note_claim(prover, (Claim){crowd->items[a], crowd->items[b], false, false});
    }
  }
  const Group *group = &prover->pairs.groups[prover->pairs.items[crowd->items[0]].group];
  note_pair(prover, crowd->items[0], SPS_NONE,
            arena_format(prover->region->arena,
                         "these %d must all be open at once, since each opens before any of them "
                         "closes, and %s has only %d to give:",
                         crowd->count, pool_title(prover->program, group->pool),
                         group->lane_count));
  note_members(prover, crowd);
}

bool note_short_proof(const Region *region, const Pairs *pairs, const IntVec *suspects) {
  Prover prover = {region, region->program, .pairs = pairs_subset(region->arena, pairs, suspects)};
  prover.forced = find_forced(region, &prover.pairs, true);
  prover.told = relation_create(region->arena, 2 * prover.pairs.count);
  if (prover.forced.clash[0] != SPS_NONE) {
    note_clash(&prover);
    return true;
  }
  IntVec crowd = find_crowd(region->arena, &prover.pairs, &prover.forced);
  if (crowd.count) {
    note_crowd(&prover, &crowd);
  }
  return crowd.count > 0;
}

static bool impossible_alone(const Region *region, const Pairs *pairs, const IntVec *kept,
                             int64_t *steps) {
  ArenaMark mark = arena_mark(region->arena);
  Pairs subset = pairs_subset(region->arena, pairs, kept);
  bool impossible = search_order(region, &subset, steps).status == SPS_ILLEGAL;
  arena_release(region->arena, mark);
  return impossible;
}

// Drops ever smaller runs of pairs, as long as the rest stay impossible.
static void shrink(const Region *region, const Pairs *pairs, IntVec *core, int64_t *steps) {
  IntVec trial = {NEW_ARRAY(region->arena, int32_t, core->count), 0, core->count};
  for (int32_t run = core->count / 2; run > 0; run /= 2) {
    for (int32_t start = 0; start + run <= core->count && *steps > 0;) {
      trial.count = 0;
      for (int32_t at = 0; at < core->count; at++) {
        trial.items[trial.count] = core->items[at];
        trial.count += at < start || at >= start + run;
      }
      if (impossible_alone(region, pairs, &trial, steps)) {
        IntVec old = *core;
        *core = trial;
        trial = old;
      } else {
        start += run;
      }
    }
  }
}

void note_search_proof(const Region *region, const Pairs *pairs, const IntVec *suspects) {
  int64_t steps = SHRINKING_STEPS;
  IntVec core = *suspects;
  if (core.count < pairs->count && !impossible_alone(region, pairs, &core, &steps)) {
    report_note(region->program->context, block_place(region->program, region->graph.block),
                "a full search over the block's %d pairs found no legal order", pairs->count)
        ->name = "proof";
    return;
  }
  shrink(region, pairs, &core, &steps);
  Prover prover = {region, region->program, .pairs = *pairs};
  note_pair(&prover, core.items[0], SPS_NONE,
            arena_format(region->arena,
                         "a full search found no legal order for these %d alone:", core.count));
  note_members(&prover, &core);
}
