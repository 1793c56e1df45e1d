// Finding a first legal order: the written one if it is legal, else one from the search.
#include "sched/task.h"
#include "support/bookings.h"

enum { BASE_STEPS = 200 * 1000 * 1000, STEPS_PER_LINK = 64, MOST_NODES_IN_ALL_ORDERS = 30 * 1000 };

static int64_t search_budget(const Task *task) {
  const sps_region *graph = &task->region.graph;
  return search_steps_or(task, BASE_STEPS + (STEPS_PER_LINK * ((int64_t)graph->count +
                                                               graph->pred_start[graph->count])));
}

typedef struct Ledger {
  Bookings *groups;
  HoldVec *named;   // by lane
  IntVec *choosers; // by group: the pair behind each choice
} Ledger;

// False if the pair names a lane that is held.
static bool enter_pair(const Task *task, Ledger *ledger, int32_t index, Hold hold) {
  Arena *arena = task->region.arena;
  const Pair *pair = &task->pairs.items[index];
  if (pair->lane == SPS_NONE) {
    VEC_PUSH(arena, &ledger->groups[pair->group].choices, (Choice){hold, SPS_NONE});
    VEC_PUSH(arena, &ledger->choosers[pair->group], index);
    return true;
  }
  HoldVec *named = &ledger->named[pair->lane];
  bool is_free = named->count == 0 || VEC_LAST(named).end < hold.start;
  VEC_PUSH(arena, named, hold);
  return is_free;
}

// False if the node hides a lane that is held.
__attribute__((cold, noinline)) static bool enter_hider(const Task *task, Ledger *ledger,
                                                        int32_t node, int32_t at) {
  Lanes hidden = lanes_hidden_by(&task->pairs, node);
  for (const int32_t *lane = hidden.begin; lane != hidden.end; lane++) {
    HoldVec *named = &ledger->named[*lane];
    if (named->count == 0 || VEC_LAST(named).end < at) {
      VEC_PUSH(task->region.arena, named, (Hold){at, at});
    } else if (VEC_LAST(named).start != at) {
      return false;
    }
  }
  return true;
}

static bool enter_pairs(const Task *task, Ledger *ledger, const int32_t *order, int32_t *lanes) {
  const Pairs *pairs = &task->pairs;
  int32_t count = task->region.graph.count;
  int32_t *ends = NEW_ARRAY(task->region.arena, int32_t, pairs->count);
  for (int32_t at = 0; at < count; at++) {
    int32_t pair = pair_of(pairs, order ? order[at] : at);
    if (pair != SPS_NONE) {
      ends[pair] = pairs->items[pair].wait == SPS_NONE ? FOREVER : at;
    }
  }
  bool fits = true;
  bool has_hiders = pairs->first_hidden != NULL;
  for (int32_t pair = 0; fits && pair < pairs->count; pair++) {
    lanes[pair] = pairs->items[pair].lane;
    fits = pairs->items[pair].signal != SPS_NONE ||
           enter_pair(task, ledger, pair, (Hold){BEFORE_ALL, ends[pair]});
  }
  for (int32_t at = 0; fits && at < count; at++) {
    int32_t node = order ? order[at] : at;
    int32_t pair = pair_of(pairs, node);
    if (pair == SPS_NONE) {
      fits = !has_hiders || enter_hider(task, ledger, node, at);
    } else if (pairs->items[pair].signal == node) {
      fits = enter_pair(task, ledger, pair, (Hold){at, ends[pair]});
    }
  }
  return fits;
}

static sps_status choose_lanes(const Task *task, Ledger *ledger, int32_t index, int32_t *lanes) {
  const Group *group = &task->pairs.groups[index];
  Bookings *bookings = &ledger->groups[index];
  bookings->id_count = group->lane_count;
  bookings->named = ledger->named + group->first_lane;
  int32_t stuck = SPS_NONE;
  sps_status status =
      bookings->choices.count ? book_ids(task->region.arena, bookings, &stuck) : SPS_OK;
  for (int32_t at = 0; status == SPS_OK && at < bookings->choices.count; at++) {
    lanes[ledger->choosers[index].items[at]] = group->first_lane + bookings->choices.items[at].id;
  }
  return status;
}

// Lanes that make `order` legal; NULL is the written one.
static sps_status find_lanes(const Task *task, const int32_t *order, int32_t *lanes) {
  const Pairs *pairs = &task->pairs;
  Arena *arena = task->region.arena;
  ArenaMark mark = arena_mark(arena);
  Ledger ledger = {ZERO_ARRAY(arena, Bookings, pairs->group_count),
                   ZERO_ARRAY(arena, HoldVec, pairs->lane_count),
                   ZERO_ARRAY(arena, IntVec, pairs->group_count)};
  sps_status status = enter_pairs(task, &ledger, order, lanes) ? SPS_OK : SPS_ILLEGAL;
  for (int32_t group = 0; status == SPS_OK && group < pairs->group_count; group++) {
    status = choose_lanes(task, &ledger, group, lanes);
  }
  arena_release(arena, mark);
  return status;
}

bool lanes_as_written(Task *task, int32_t *lanes) {
  return task->pairs.count == 0 || find_lanes(task, NULL, lanes) == SPS_OK;
}

// A short proof may settle a large block that the search could not.
static sps_status report_failure(Task *task, const SearchOutcome *outcome) {
  const Region *region = &task->region;
  sps_context *context = region->program->context;
  size_t earlier_reports = sps_diagnostic_count(context);
  IntVec blocked = report_blocked(task, true);
  if (note_short_proof(region, &task->pairs, &outcome->suspects) ||
      note_short_proof(region, &task->pairs, &blocked)) {
    return SPS_ILLEGAL;
  }
  if (outcome->status == SPS_ILLEGAL) {
    note_search_proof(region, &task->pairs, &outcome->suspects);
    return SPS_ILLEGAL;
  }
  sps_drop_diagnostics(context, earlier_reports);
  report_blocked(task, false);
  return SPS_UNDECIDED;
}

// Where a pool mixes named and chosen ids, choosing them step by step can drown the search. So it
// first only counts them, and they are chosen for the whole order afterwards; if they cannot be,
// it tries other orders.
static SearchOutcome order_then_choose(const Task *task, Schedule *witness) {
  int64_t steps = search_budget(task) / 4;
  int32_t count = task->region.graph.count;
  Random random = {0};
  sps_status status = SPS_UNDECIDED;
  int32_t tries = 1 + MIN(task->pairs.count, MOST_NODES_IN_ALL_ORDERS / count);
  for (int32_t round = 0; round < tries && status == SPS_UNDECIDED && steps > 0; round++) {
    ArenaMark mark = arena_mark(task->region.arena);
    SearchOutcome outcome =
        search_by_counts(&task->region, &task->pairs, round ? &random : NULL, &steps);
    sps_status booked =
        outcome.status == SPS_OK ? find_lanes(task, outcome.order, witness->lanes) : SPS_ILLEGAL;
    if (outcome.status == SPS_ILLEGAL) {
      return outcome;
    }
    if (booked == SPS_OK) {
      memcpy(witness->order, outcome.order, (size_t)count * sizeof(int32_t));
      status = SPS_OK;
    } else if (booked == SPS_UNDECIDED) {
      steps -= search_budget(task) / 8; // booking has a large budget of its own
    }
    arena_release(task->region.arena, mark);
  }
  return (SearchOutcome){.status = status};
}

// A spent search may have missed what simply holding signals back finds.
static bool hold_signals_back(Task *task, Schedule *witness) {
  Schedule attempt = schedule_create(task);
  sps_picker picker = order_picker(task, NULL);
  bool finished = run_pass(task, &picker, &(Plan){NULL, NULL}, &attempt);
  if (finished) {
    schedule_copy(task, witness, &attempt);
  }
  return finished;
}

static SearchOutcome search_exactly(const Task *task, Schedule *witness) {
  int64_t steps = search_budget(task);
  SearchOutcome outcome = search_order(&task->region, &task->pairs, &steps);
  if (outcome.status == SPS_OK) {
    memcpy(witness->order, outcome.order, (size_t)task->region.graph.count * sizeof(int32_t));
    memcpy(witness->lanes, outcome.lanes, (size_t)task->pairs.count * sizeof(int32_t));
  }
  return outcome;
}

SearchOutcome search_for_witness(const Task *task, Schedule *witness) {
  SearchOutcome outcome = has_mixed_group(&task->pairs) ? order_then_choose(task, witness)
                                                        : (SearchOutcome){.status = SPS_UNDECIDED};
  return outcome.status == SPS_UNDECIDED ? search_exactly(task, witness) : outcome;
}

sps_status find_witness(Task *task, Schedule *witness) {
  ArenaMark mark = arena_mark(task->region.arena);
  SearchOutcome outcome = search_for_witness(task, witness);
  bool found = outcome.status == SPS_OK ||
               (outcome.status == SPS_UNDECIDED && hold_signals_back(task, witness));
  sps_status status = found ? SPS_OK : report_failure(task, &outcome);
  arena_release(task->region.arena, mark);
  return status;
}
