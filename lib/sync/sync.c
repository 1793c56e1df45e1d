// The inserter's driver.
//
// Sources are taken last first, since a pair that orders one also orders what its pipe did before.
// Each gets a pair wherever a walk finds a conflict that the pairs so far leave unordered. Pairs
// are then fitted to their ids, which may undo an ordering that was only implied, and under the
// causal rule calls for acknowledgements; so the two stages take turns until nothing is added.
// Last, every pair that the others imply is taken out.
#include "check/analyses.h"
#include "graph/ranges.h"
#include "sync/stages.h"

static const Rule BAD_SYNC = {"bad-sync", "this is a fault in splitsched; please report it"};

// After this many turns, or once blind acknowledgements start to call for each other, a link that
// still needs pairs is frozen, which is sure to end them.
enum { FREE_TURNS = 8 };
// For taking out idle pairs: a small program can afford more passes than a large one.
enum { LEAST_PASSES = 8, PASS_STEPS = 1 << 18 };
// For one source; a value that many branches read then gets one pair before them all.
enum { MOST_NARROW_PAIRS = 4 };

typedef enum Sources { OPERATIONS = 1, WAITS = 2, SAME_PIPE = 4, ARMS = 8 } Sources;

typedef struct Coverer {
  Plan *plan;
  int32_t *latest_blind; // by from * pipe_count + to
  bool added;
} Coverer;

// Returns the pipes that were ordered blindly.
static PipeSet cover_source(Coverer *coverer, Source source) {
  Plan *plan = coverer->plan;
  for (int32_t added = 0; source.wanted; added++) {
    Verdict verdict = walk_from(plan, source);
    if (verdict.outcome == ORDERED) {
      return 0;
    }
    coverer->added = true;
    if (verdict.outcome == GAVE_UP) {
      break;
    }
    order_after(plan, source, verdict, added < MOST_NARROW_PAIRS);
  }
  int32_t *latest = coverer->latest_blind + (source_pipe(plan, source) * plan->pipe_count);
  for (PipeSet left = source.wanted; left; left &= left - 1) {
    order_blindly(plan, source, first_pipe(left), &latest[first_pipe(left)]);
  }
  return source.wanted;
}

static void cover_operation(Coverer *coverer, int32_t at, bool same_pipe) {
  Plan *plan = coverer->plan;
  sps_node end = parts_end(plan, step_at(plan, at));
  for (sps_node node = step_at(plan, at)->node; node < end; node++) {
    Demand *demand = &plan->demands[node];
    if (demand->wanted) {
      PipeSet own = pipe_bit(plan->footprints.nodes[node].pipe);
      PipeSet wanted = demand->wanted & ~demand->settled & (same_pipe ? own : ~own);
      demand->settled |= cover_source(coverer, (Source){at, node, wanted});
    }
  }
}

// Gives an arm the carried pairs that it would need as a loop's body. Arms that use one buffer can
// then pass an id along, in place of pairs between them; those that are no use are taken out again.
static void cover_in_arm(Plan *plan, int32_t at) {
  const Step *step = step_at(plan, at);
  if (!is_arm(plan, chain_of(plan, at)) || step->has_parts) {
    return;
  }
  Source source = {at, step->node, plan->demands[step->node].wanted & ~pipe_bit(step->pipe)};
  while (source.wanted) {
    Verdict verdict = walk_round_chain(plan, source);
    if (verdict.outcome != UNORDERED) {
      return;
    }
    order_after(plan, source, verdict, false);
  }
}

// Pairs on spares come in both directions at once, so the next one back acknowledges each. Adding
// more where a walk gives up would bring new waits to give up on, turn after turn.
static void cover_spare_wait(Plan *plan, int32_t at) {
  Source source = wait_source(plan, at);
  if (source.wanted && walk_from(plan, source).outcome != ORDERED) {
    const Link *link = &plan->links[pair_at(plan, step_at(plan, at)->pair)->pool];
    plan->links[pool_between(plan, link->to, link->from)].spare_is_pinned = true;
  }
}

static void cover_wait(Coverer *coverer, int32_t at) {
  Plan *plan = coverer->plan;
  const Step *step = step_at(plan, at);
  if (pair_at(plan, step->pair)->on_spare) {
    cover_spare_wait(plan, at);
  } else if (pair_at(plan, step->pair)->id != SPS_NONE && !step->settled) {
    bool settled = cover_source(coverer, wait_source(plan, at));
    step_at(plan, at)->settled = settled;
    const Pair *pair = pair_at(plan, step_at(plan, at)->pair);
    plan->acknowledges_blindly |= settled && pair->pinned && pair->purpose == SPS_ACKNOWLEDGES;
  }
}

// Returns whether anything was found unordered.
static bool cover(Plan *plan, uint32_t sources) {
  Coverer coverer = {plan, NONE_ARRAY(plan->arena, int32_t, plan->pipe_count * plan->pipe_count),
                     false};
  start_walks(plan);
  for (int32_t at = plan->own_steps - 1; at != SPS_NONE; at = step_at(plan, at)->prev) {
    if (step_at(plan, at)->kind == WORK && (sources & (OPERATIONS | SAME_PIPE))) {
      cover_operation(&coverer, at, sources & SAME_PIPE);
    } else if (step_at(plan, at)->kind == WORK && (sources & ARMS)) {
      cover_in_arm(plan, at);
    } else if (step_at(plan, at)->kind == WAIT && (sources & WAITS)) {
      cover_wait(&coverer, at);
    }
  }
  return coverer.added;
}

// Fitting leaves far fewer pairs open, so the walks that gave up may now finish. If all do, each
// pinned pair has its users, and can be tried like any other.
static bool unpin_pairs(Plan *plan) {
  bool any = false;
  start_walks(plan);
  for (int32_t at = 0; at < plan->steps.count; at++) {
    const Step *step = step_at(plan, at);
    if (step->settled && !step->absent) {
      return false;
    }
    for (sps_node node = step->node; step->kind == WORK && node < parts_end(plan, step); node++) {
      Source source = {at, node, plan->demands[node].settled};
      if (source.wanted && walk_from(plan, source).outcome != ORDERED) {
        return false;
      }
      any |= source.wanted != 0;
    }
  }
  for (int32_t pair = 0; any && pair < plan->pairs.count; pair++) {
    pair_at(plan, pair)->pinned = pair_at(plan, pair)->purpose == SPS_ISOLATES;
  }
  return any;
}

static void insert_pairs(Plan *plan) {
  cover(plan, ARMS);
  cover(plan, OPERATIONS);
  join_carried_pairs(plan);
  remove_idle_pairs(plan, 0);
  bool touched = false;
  for (int32_t turn = 0;; turn++) {
    bool freezes = turn >= FREE_TURNS || plan->acknowledges_blindly;
    if (freezes) {
      freeze_changed_links(plan);
    }
    bool moved = fit_pairs(plan) || freezes;
    assign_ids(plan);
    bool added = moved && cover(plan, OPERATIONS);
    added |= plan->causal && cover(plan, WAITS);
    touched |= moved || added;
    if (!added) {
      break;
    }
  }
  touched |= unpin_pairs(plan);
  // Taking out a pair can leave its acknowledgement idle.
  int32_t passes = MAX(LEAST_PASSES, PASS_STEPS / plan->steps.count);
  for (; touched && passes > 0; passes--) {
    touched = remove_idle_pairs(plan, 0) && plan->causal;
  }
}

// These come last, so that no pair is kept only to spare a barrier.
static void insert_barriers(Plan *plan) {
  int32_t first = plan->pairs.count;
  if (plan->overlapping && cover(plan, SAME_PIPE)) {
    remove_idle_pairs(plan, first);
  }
}

static bool is_full_fence(const Plan *plan, int32_t step) {
  return step_at(plan, step)->kind == FENCE && step_at(plan, step)->pipe == SPS_NONE;
}

static bool is_opaque(const Plan *plan, const Step *step) {
  return node_marks(plan->program, step->node) & SPS_OPAQUE;
}

// Adds a fence at `place` unless one is there, looking past the nodes that run on no pipe.
static void ensure_fence(Plan *plan, int32_t place, sps_purpose purpose) {
  int32_t back = step_at(plan, place)->prev;
  while (step_at(plan, back)->kind == OTHER && !is_opaque(plan, step_at(plan, back))) {
    back = step_at(plan, back)->prev;
  }
  int32_t ahead = place;
  while (step_at(plan, ahead)->kind == OTHER && !is_opaque(plan, step_at(plan, ahead))) {
    ahead = after(plan, ahead);
  }
  if (!is_full_fence(plan, back) && !is_full_fence(plan, ahead)) {
    pair_at(plan, add_fence(plan, SPS_NONE, purpose, place))->pinned = true;
  }
}

static void isolate_opaque_operations(Plan *plan) {
  for (int32_t at = 0; at < plan->own_steps; at++) {
    if (is_opaque(plan, step_at(plan, at))) {
      ensure_fence(plan, at, SPS_ISOLATES);
      ensure_fence(plan, after(plan, at), SPS_ISOLATES);
    }
  }
}

static void close_exits(Plan *plan) {
  for (int32_t at = 0; at < plan->shape.layout.count; at++) {
    sps_block block = plan->shape.layout.items[at];
    if (plan->program->blocks.items[block].successors.count == 0 &&
        !block_is_sealed(plan->program, block)) {
      ensure_fence(plan, plan->end[block], SPS_CLOSES);
    }
  }
}

static Arrangement as_written(const sps_program *program) {
  Arena *arena = &program->context->scratch;
  sps_node *order = NEW_ARRAY(arena, sps_node, program->nodes.count);
  int32_t *slots = NEW_ARRAY(arena, int32_t, program->barriers.count);
  for (sps_node node = 0; node < program->nodes.count; node++) {
    order[node] = node;
  }
  for (int32_t i = 0; i < program->barriers.count; i++) {
    slots[i] = program->barriers.items[i].slot;
  }
  return (Arrangement){order, slots};
}

static sps_status find_insertions(void *argument) {
  sps_program *program = argument;
  Arrangement written = as_written(program);
  must(program->context, check_pairing(program, &written));
  if (program->parties) { // no pair that is added could cure a hang between them
    must(program->context, check_progress(program, &written));
  }
  choose_open_ids(program);
  Plan plan = start_plan(program);
  find_demands(&plan);
  isolate_opaque_operations(&plan);
  insert_pairs(&plan);
  if (plan.causal) {
    replace_fences(&plan);
  }
  insert_barriers(&plan);
  return_borrowed_ids(&plan);
  if (sps_sync_rules(program) & SPS_CLOSING_FENCE) {
    close_exits(&plan);
  }
  list_insertions(&plan, program);
  return SPS_OK;
}

static sps_status check_insertions(void *argument) {
  const sps_program *program = argument;
  sps_context *context = program->context;
  size_t before = sps_diagnostic_count(context);
  const sps_program *synced = with_insertions(program, program->ranges->insertions.items,
                                              program->ranges->insertions.count);
  Arrangement arrangement = as_written(synced);
  sps_status status = check_arrangement(synced, &arrangement);
  bool refused =
      status == SPS_ILLEGAL || (status == SPS_OK && sps_diagnostic_count(context) > before);
  if (refused) {
    report_error(context, &BAD_SYNC, (sps_place){program->file, 0, 0},
                 "the checker refused the inserted sync, so it is withheld");
    return SPS_INTERNAL;
  }
  return status;
}

// The ids that are chosen on the way stay only if all goes well.
static sps_status sync_program(void *argument) {
  sps_program *program = argument;
  const int32_t *written = as_written(program).slots;
  sps_status status = protect(program->context, find_insertions, program);
  if (status == SPS_OK) {
    status = protect(program->context, check_insertions, program);
  }
  if (status != SPS_OK) {
    rename_ids(program, written);
  }
  for (int32_t i = 0; i < program->barriers.count; i++) {
    program->result.valid &= program->barriers.items[i].slot == written[i];
  }
  return status;
}

sps_status sps_sync(sps_program *program, const sps_insertion **insertions, size_t *count) {
  if (!insertions || !count) {
    return refuse(program->context, &BAD_ARGUMENT, NOWHERE, "the result has nowhere to go");
  }
  *insertions = NULL;
  *count = 0;
  if (!try_use_ranges(program)) {
    return SPS_NO_MEMORY;
  }
  program->ranges->insertions.count = 0;
  sps_status status = protect(program->context, sync_program, program);
  if (status == SPS_OK) {
    *insertions = program->ranges->insertions.items;
    *count = (size_t)program->ranges->insertions.count;
  }
  return status;
}
