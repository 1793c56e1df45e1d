// Branches. One on an unknown value is skipped, up to where its paths meet, if nothing there
// touches a barrier. One on the outcome of a poll is a wait, if failing only leads to polling the
// same phase again.
#include "targets/nvidia/ptx/machine.h"

enum { MAX_RETRY_BRANCHES = 16, MAX_IDLE_TRIPS = 1 << 14 };

// What can run between one way out of a branch and the branch's join.
struct Side {
  int32_t barrier; // an instruction that touches one, other than a poll; or SPS_NONE
  int32_t poll;
  int32_t spin;    // a branch of a loop that may never end
  int32_t suspect; // a store that may land on an mbarrier
  int32_t meeting;
  uint32_t awaited_somewhere;  // the lanes that some meeting awaits
  uint32_t awaited_everywhere; // none, if they can be parted on the way
  bool edits_maps;
  bool commits;
  bool has_tensor_work;
  IntVec slots; // that it writes
  IntVec stores;
  IntVec choices; // branches, and instructions with a guard
};

static void begin_walk(Machine *machine, int32_t from) {
  machine->visit++;
  machine->work.count = 0;
  machine->visits[from] = machine->visit;
  VEC_PUSH(machine->arena, &machine->work, from);
}

static void walk_edge(Machine *machine, int32_t edge) {
  int32_t to = machine->flow->successors.items[edge];
  if (machine->visits[to] != machine->visit) {
    machine->visits[to] = machine->visit;
    VEC_PUSH(machine->arena, &machine->work, to);
  }
  machine->steps_left -= machine->steps_left > 0;
}

static void walk_on(Machine *machine, int32_t pc) {
  const int32_t *starts = machine->flow->successors.starts;
  for (int32_t edge = starts[pc]; edge < starts[pc + 1]; edge++) {
    walk_edge(machine, edge);
  }
}

static void add_to_side(Machine *machine, Side *side, int32_t pc) {
  const Instruction *instruction = &machine->code[pc];
  Op op = instruction->op;
  int32_t *first = op == OP_POLL ? &side->poll : &side->barrier;
  bool matters = touches_barrier(op) && !(op == OP_INVAL && machine->launch->skips_invals);
  if (matters && (*first == SPS_NONE || pc < *first)) {
    *first = pc;
  }
  if (stores(instruction) && machine->slice->holds[pc]) {
    VEC_PUSH(machine->arena, &side->stores, pc);
  }
  if (!touches_barrier(op) && is_meeting(machine->facts, pc)) {
    side->meeting = pc;
    side->awaited_somewhere |= meeting_mask(machine->facts, pc);
    side->awaited_everywhere &= meeting_mask(machine->facts, pc);
  }
  if (instruction->guard.kind != OPERAND_SINK || op == OP_SWITCH) {
    VEC_PUSH(machine->arena, &side->choices, pc);
  }
  side->suspect = machine->slice->suspects[pc] ? pc : side->suspect;
  side->spin = machine->flow->spins[pc] ? pc : side->spin;
  side->edits_maps |= edits_tensor_map(op);
  side->has_tensor_work |= op == OP_TENSOR_WORK;
  side->commits |= op == OP_GROUP_COMMIT;
  for (int i = 0; i < instruction->result_count; i++) {
    const Operand *result = &instruction->operands[i];
    if (result->kind == OPERAND_REGISTER && machine->slice->slots[result->index] != SPS_NONE) {
      VEC_PUSH(machine->arena, &side->slots, machine->slice->slots[result->index]);
    }
  }
}

static const Side *side_of(Machine *machine, int32_t branch, int32_t edge) {
  const Flow *flow = machine->flow;
  if (!machine->sides[edge]) {
    Side *side = machine->sides[edge] = NEW_ARRAY(machine->arena, Side, 1);
    *side = (Side){.barrier = SPS_NONE,
                   .poll = SPS_NONE,
                   .spin = SPS_NONE,
                   .suspect = SPS_NONE,
                   .meeting = SPS_NONE,
                   .awaited_everywhere = ALL_LANES};
    for (begin_walk(machine, flow->successors.items[edge]); machine->work.count > 0;) {
      int32_t pc = VEC_POP(&machine->work);
      if (pc != flow->joins[branch] && pc != flow->end) {
        add_to_side(machine, side, pc);
        walk_on(machine, pc);
      }
    }
    for (int32_t i = 0; side->meeting != SPS_NONE && i < side->choices.count; i++) {
      side->awaited_everywhere *= !can_strand_lanes(machine->facts, side->choices.items[i]);
    }
  }
  return machine->sides[edge];
}

static void doubt_branch(const Step *step, Cause cause, int32_t decided) {
  stop_warp(step, (Doubt){DOUBT_VALUE, .what = "this branch", cause, decided});
}

static void forget_effects(const Step *step, const Side *side, Cause cause) {
  for (int32_t i = 0; i < side->stores.count; i++) {
    clobber_skipped(step, &step->machine->code[side->stores.items[i]], cause);
  }
  step->machine->maps_unknown |= side->edits_maps;
  if (side->suspect != SPS_NONE) {
    doubt_overwrite(step, side->suspect, cause);
  }
  step->warp->committed &= side->has_tensor_work ? ~step->lanes : ALL_LANES;
  if (side->commits) {
    commit_copies(step, false);
    commit_copies(step, true);
  }
}

// Leaves unknown all that the side may have done. False if that includes a barrier or a spin.
static bool skip_side(const Step *step, int32_t edge, Cause cause) {
  const Side *side = side_of(step->machine, step->pc, edge);
  int32_t decided = side->barrier != SPS_NONE ? side->barrier : side->poll;
  if (decided != SPS_NONE || side->spin != SPS_NONE) {
    doubt_branch(step, cause, decided != SPS_NONE ? decided : side->spin);
    return false;
  }
  for (int32_t i = 0; i < side->slots.count; i++) {
    forget_slot(step, side->slots.items[i], cause);
  }
  forget_effects(step, side, cause);
  return spend_steps(step, (uint64_t)side->slots.count + side->stores.count);
}

// The lanes that the meetings of the branch's sides await, but that are not here.
static uint32_t missing_lanes(const Step *step) {
  const int32_t *starts = step->machine->flow->successors.starts;
  uint32_t awaited = 0;
  for (int32_t edge = starts[step->pc]; edge < starts[step->pc + 1]; edge++) {
    awaited |= side_of(step->machine, step->pc, edge)->awaited_somewhere;
  }
  return awaited & step->warp->live & ~step->lanes;
}

// A meeting on the way to the join needs the lanes that are here to stay together, and no others.
// Returns one that may hang, or SPS_NONE.
static int32_t risky_meeting(const Step *step) {
  const int32_t *starts = step->machine->flow->successors.starts;
  int32_t meeting = SPS_NONE;
  uint32_t awaited = ALL_LANES;
  for (int32_t edge = starts[step->pc]; edge < starts[step->pc + 1]; edge++) {
    const Side *side = side_of(step->machine, step->pc, edge);
    meeting = MAX(meeting, side->meeting);
    awaited &= side->awaited_everywhere;
  }
  bool is_safe = meeting == SPS_NONE || ((step->lanes & ~awaited) == 0 &&
                                         missing_lanes(step) == 0 && !may_strand_lanes(step));
  return is_safe ? SPS_NONE : meeting;
}

// Returns the join, or SPS_NONE if the warp has stopped.
static int32_t skip_branch(const Step *step, Cause cause) {
  const Flow *flow = step->machine->flow;
  int32_t risk = flow->spins[step->pc] == SPIN_ENDLESS ? step->pc : risky_meeting(step);
  for (int32_t edge = flow->successors.starts[step->pc];
       edge < flow->successors.starts[step->pc + 1]; edge++) {
    if (!skip_side(step, edge, cause)) {
      return SPS_NONE;
    }
  }
  if (risk != SPS_NONE) {
    doubt_branch(step, cause, risk);
  } else if (flow->joins[step->pc] == SPS_NONE) {
    stop_unmodelled(step, "leads only to a trap or an endless loop");
  }
  return step->warp->log->stopped ? SPS_NONE : flow->joins[step->pc];
}

// Retrying a poll ---------------------------------------------------------------------------------

typedef struct Retry {
  Step step;
  Cause cause;
  int32_t poll;
  Poll awaited;
  int32_t branches[MAX_RETRY_BRANCHES]; // on its outcome, each with the edge that failure takes
  int32_t failing_edges[MAX_RETRY_BRANCHES];
  int32_t branch_count;
  int32_t join;
  bool spins; // there is no way to the join but for the poll to succeed
  const Side *failure;
  uint64_t state; // a hash of what was known at the last poll
} Retry;

// The poll that the guard depends on in all lanes alike, or SPS_NONE.
static int32_t deciding_poll(const Step *step, bool *failure_jumps) {
  Value room;
  if (step->instruction->op != OP_BRANCH) {
    return SPS_NONE;
  }
  const Value *guard = read_ptx_operand(step, &step->instruction->guard, &room);
  uint64_t bits = lane_bits(guard, first_lane(step->lanes));
  FOR_EACH_BIT(lane, guard->uniform ? 1U << first_lane(step->lanes) : step->lanes) {
    if (!(guard->polled >> lane & 1) || lane_bits(guard, lane) != bits) {
      return SPS_NONE;
    }
  }
  *failure_jumps = outcome_of(bits, false) & 1;
  return *failure_jumps != (outcome_of(bits, true) & 1) ? poll_of(bits) : SPS_NONE;
}

static bool polls_the_same(const Retry *retry, int32_t poll) {
  const Step *step = &retry->step;
  const Poll *record = poll_record(step, poll);
  uint32_t differing = step->machine->code[poll].flags ^ step->machine->code[retry->poll].flags;
  bool is_whole_same = memcmp(record, &retry->awaited, offsetof(Poll, times)) == 0;
  FOR_EACH_BIT(lane, is_whole_same ? 0 : step->lanes) {
    if (record->addresses[lane] != retry->awaited.addresses[lane] ||
        record->phases[lane] != retry->awaited.phases[lane]) {
      return false;
    }
  }
  return !(differing & FLAG_PARITY);
}

static int32_t find_retry_branch(const Retry *retry, int32_t pc) {
  int32_t index = 0;
  while (index < retry->branch_count && retry->branches[index] != pc) {
    index++;
  }
  return index;
}

static bool can_fail_through(const Retry *retry) {
  Machine *machine = retry->step.machine;
  for (begin_walk(machine, retry->step.pc); machine->work.count > 0;) {
    int32_t pc = VEC_POP(&machine->work);
    int32_t index = find_retry_branch(retry, pc);
    if (pc == retry->join) {
      return true;
    }
    if (index < retry->branch_count) {
      walk_edge(machine, retry->failing_edges[index]);
    } else {
      walk_on(machine, pc);
    }
  }
  return false;
}

// The first edge out of a guarded branch is the jump.
static int32_t edge_of(const Step *step, bool jumps) {
  return step->machine->flow->successors.starts[step->pc] + !jumps;
}

// Success must do nothing but lead to the join. Returns where failure goes, or SPS_NONE.
static int32_t fail_poll(Retry *retry, int32_t poll, bool failure_jumps) {
  const Step *step = &retry->step;
  Machine *machine = step->machine;
  int32_t index = find_retry_branch(retry, step->pc);
  int32_t edge = edge_of(step, failure_jumps);
  const Side *success = side_of(machine, step->pc, edge_of(step, !failure_jumps));
  if (index == MAX_RETRY_BRANCHES || !polls_the_same(retry, poll) || success->barrier != SPS_NONE ||
      success->poll != SPS_NONE) {
    doubt_branch(step, retry->cause, success->barrier);
    return SPS_NONE;
  }
  retry->branches[index] = step->pc;
  retry->failing_edges[index] = edge;
  retry->branch_count += index == retry->branch_count;
  retry->spins = !can_fail_through(retry);
  return machine->flow->successors.items[edge];
}

static int32_t branch_in_retry(Retry *retry) {
  const Step *step = &retry->step;
  const Machine *machine = step->machine;
  bool failure_jumps = false;
  if (!machine->slice->holds[step->pc]) {
    return machine->flow->joins[step->pc];
  }
  Guard guard = read_guard(step);
  int32_t poll = guard.unsure != 0 ? deciding_poll(step, &failure_jumps) : SPS_NONE;
  if (poll != SPS_NONE) {
    return fail_poll(retry, poll, failure_jumps);
  }
  if (guard.unsure != 0 || step->instruction->op == OP_SWITCH ||
      (guard.passing != 0 && guard.passing != step->lanes)) {
    return skip_branch(step, guard.unsure != 0 ? guard.cause : retry->cause);
  }
  return guard.passing != 0 ? step->instruction->targets[0] : step->pc + 1;
}

// Whether all that is known is as it was at the last poll. Failure can then only come back here,
// even past a way out that these values rule out, such as a timeout of zero.
static bool is_steady(Retry *retry) {
  const Step *step = &retry->step;
  uint64_t state = hash_stack(step) + (uint64_t)step->pc;
  for (int32_t i = 0; i < retry->failure->slots.count; i++) {
    const Value *value = &step->warp->registers[retry->failure->slots.items[i]];
    uint32_t lanes = value->known & step->lanes;
    state = mix_bits(state + lanes);
    FOR_EACH_BIT(lane, value->uniform ? lanes & -lanes : lanes) {
      state = mix_bits(state + lane_bits(value, lane));
    }
  }
  for (int32_t i = 0; i < step->machine->launch->overrides.count * 32; i++) {
    state += step->warp->override_uses[i];
  }
  bool is_same = state == retry->state;
  retry->state = state;
  return is_same;
}

static int32_t step_in_retry(Retry *retry) {
  const Step *step = &retry->step;
  Op op = step->instruction->op;
  if (is_jump(op)) {
    return branch_in_retry(retry);
  }
  if (step->machine->slice->holds[step->pc] && !joins_lanes(op)) {
    execute_step(step);
  } else {
    forget_results(step, retry->cause);
  }
  if (op == OP_POLL && !step->warp->log->stopped && (retry->spins || is_steady(retry))) {
    if (!polls_the_same(retry, step->pc) || read_guard(step).passing != step->lanes) {
      doubt_branch(step, retry->cause, SPS_NONE);
      return SPS_NONE;
    }
    Value success;
    log_poll_as_wait(step, &retry->awaited);
    write_ptx_result(step, 0, set_known(&success, 1));
    retry->spins = false;
  }
  return step->pc + 1;
}

static void save_slots(const Step *step, const Side *side) {
  Machine *machine = step->machine;
  VEC_RESERVE(machine->arena, &machine->saved, side->slots.count);
  for (int32_t i = 0; i < side->slots.count; i++) {
    const Value *value = &step->warp->registers[side->slots.items[i]];
    memcpy(&machine->saved.items[i], value,
           offsetof(Value, bits) + ((value->uniform ? 1 : 32) * sizeof(uint64_t)));
  }
}

// What a failure changes, such as a count of tries, depends on timing.
static void forget_changes(const Step *step, const Side *side, Cause cause) {
  for (int32_t i = 0; i < side->slots.count; i++) {
    const Value *before = &step->machine->saved.items[i];
    const Value *now = &step->warp->registers[side->slots.items[i]];
    bool changed = ((before->known ^ now->known) & step->lanes) != 0;
    FOR_EACH_BIT(lane, before->uniform && now->uniform ? 1 : step->lanes) {
      changed |= lane_bits(before, lane) != lane_bits(now, lane);
    }
    if (changed) {
      forget_slot(step, side->slots.items[i], cause);
    }
  }
  forget_effects(step, side, cause);
}

// Follows the path of failure until it has waited or given up. Returns the join, or SPS_NONE.
static int32_t retry_poll(const Step *step, int32_t poll, bool failure_jumps) {
  Machine *machine = step->machine;
  const Side *failure = side_of(machine, step->pc, edge_of(step, failure_jumps));
  Retry retry = {*step,
                 {CAUSE_POLL, poll, 0},
                 poll,
                 *poll_record(step, poll),
                 .join = machine->flow->joins[step->pc],
                 .failure = failure};
  int32_t decided = failure->barrier != SPS_NONE ? failure->barrier : risky_meeting(step);
  if (decided != SPS_NONE || retry.join == SPS_NONE) {
    doubt_branch(step, retry.cause, decided);
    return SPS_NONE;
  }
  save_slots(step, failure);
  Step *inner = &retry.step;
  do {
    inner->instruction = &machine->code[inner->pc];
    inner->pc = spend_steps(inner, 1) ? step_in_retry(&retry) : SPS_NONE;
    if (step->warp->log->stopped) {
      return SPS_NONE;
    }
  } while (inner->pc != retry.join);
  forget_changes(step, failure, retry.cause);
  return skip_side(step, edge_of(step, !failure_jumps), retry.cause) ? retry.join : SPS_NONE;
}

// Branches on known values ------------------------------------------------------------------------

static void go(const Step *step, int32_t pc, uint32_t lanes) {
  if (pc != SPS_NONE) {
    add_strand(step->warp, (Strand){step->machine->slice->skips[pc], lanes, .state = STRAND_READY});
  }
}

Cause unknown_choice(const Step *step) {
  Guard guard = read_guard(step);
  Value room;
  return guard.unsure != 0 || step->instruction->op != OP_SWITCH
             ? guard.cause
             : read_argument(step, 0, &room)->cause;
}

// Other lanes may be on their way here.
static void go_past(const Step *step) {
  if (missing_lanes(step) != 0) {
    add_strand(step->warp, (Strand){step->pc, step->lanes, .state = STRAND_PARKED});
  } else {
    go(step, skip_branch(step, unknown_choice(step)), step->lanes);
  }
}

static void run_switch(const Step *step, uint32_t passing) {
  const Instruction *instruction = step->instruction;
  Value room;
  const Value *index = read_argument(step, 0, &room);
  if (passing & ~index->known) {
    go_past(step);
    return;
  }
  FOR_EACH_BIT(lane, passing) {
    uint32_t target = (uint32_t)lane_bits(index, lane);
    if (target >= (uint32_t)instruction->target_count) {
      stop_unmodelled(step, "has an index past its list of targets");
      return;
    }
    go(step, instruction->targets[target], 1U << lane);
  }
  go(step, step->pc + 1, step->lanes & ~passing);
}

void run_branch(const Step *step) {
  if (!step->machine->slice->holds[step->pc]) {
    go(step, step->machine->flow->joins[step->pc], step->lanes);
    return;
  }
  Guard guard = read_guard(step);
  if (guard.unsure != 0) {
    Step unsure = *step;
    unsure.lanes = guard.unsure;
    bool failure_jumps = false;
    int32_t poll = deciding_poll(&unsure, &failure_jumps);
    if (poll == SPS_NONE) {
      go_past(step);
      return;
    }
    go(step, retry_poll(&unsure, poll, failure_jumps), unsure.lanes);
  }
  if (guard.unsure == 0 && step->machine->flow->spins[step->pc] == SPIN_ON_MEMORY &&
      ++step->warp->idle_trips == MAX_IDLE_TRIPS) {
    stop_unmodelled(step, "has waited on memory 16384 times in a row, and may do so for ever");
  }
  Step sure = *step;
  sure.lanes &= ~guard.unsure;
  if (step->instruction->op == OP_SWITCH) {
    run_switch(&sure, guard.passing);
  } else {
    go(step, step->instruction->targets[0], guard.passing);
    go(step, step->pc + 1, sure.lanes & ~guard.passing);
  }
}
