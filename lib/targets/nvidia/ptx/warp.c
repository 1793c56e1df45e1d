// Steps the strands of each warp, parts them at branches and joins them again.
#include "targets/nvidia/ptx/machine.h"

enum { TURN_STEPS = 4096, STEPS_AFTER_STANDSTILL = 1 << 20, MAX_REGISTER_VALUES = 1 << 22 };

static bool can_be_watched(const Doubt *doubt) { return doubt->cause.kind == CAUSE_UNWATCHED; }

void stop_warp(const Step *step, Doubt doubt) {
  Machine *machine = step->machine;
  doubt.pc = step->pc;
  doubt.warp = step->warp->index;
  if (machine->doubt.kind == DOUBT_NONE ||
      (can_be_watched(&doubt) && !can_be_watched(&machine->doubt))) {
    machine->doubt = doubt;
  }
  step->warp->log->stopped = step->warp->live;
}

void stop_unmodelled(const Step *step, const char *why) {
  stop_warp(step, (Doubt){DOUBT_NOT_MODELLED, .what = why, .other = SPS_NONE});
}

bool spend_steps(const Step *step, uint64_t steps) {
  Machine *machine = step->machine;
  if (machine->steps_left < steps) {
    stop_warp(step, (Doubt){DOUBT_STEPS, .other = SPS_NONE});
    return false;
  }
  machine->steps_left -= steps;
  return true;
}

void add_strand(Warp *warp, Strand strand) {
  if (strand.lanes == 0) {
    return;
  }
  for (int32_t i = 0; strand.state != STRAND_WAITING && i < warp->strand_count; i++) {
    Strand *other = &warp->strands[i];
    if (other->pc == strand.pc && other->state != STRAND_WAITING) {
      other->lanes |= strand.lanes;
      other->state = STRAND_READY;
      return;
    }
  }
  warp->strands[warp->strand_count++] = strand;
}

static Strand remove_strand(Warp *warp, int32_t index) {
  Strand strand = warp->strands[index];
  warp->strands[index] = warp->strands[--warp->strand_count];
  return strand;
}

static void run_instruction(const Step *step) {
  const Instruction *instruction = step->instruction;
  Op op = instruction->op;
  if (is_arithmetic(op)) {
    run_arithmetic(step);
  } else if (op == OP_LOAD_PARAM) {
    load_param(step);
  } else if (op >= OP_IN_SPACE && op <= OP_CLOBBER) {
    run_memory(step);
  } else if (edits_tensor_map(op)) {
    run_tensor_map(step);
  } else if (op >= OP_GROUP_ISSUE && op <= OP_GROUP_WAIT) {
    track_groups(step);
  } else if (op == OP_TENSOR_WORK) {
    step->warp->committed &= ~step->lanes;
  } else if (has_member_mask(op)) {
    run_across_lanes(step);
  } else if (touches_barrier(op)) {
    run_barrier(step);
  } else if (op == OP_TRAP) {
    stop_unmodelled(step, "stops the kernel with these launch values");
  } else {
    forget_results(step, own_result(step));
  }
}

static bool may_miss_meeting(const Step *step) {
  Facts *facts = step->machine->facts;
  return is_meeting(facts, step->pc) &&
         (may_strand_lanes(step) || (step->lanes & ~meeting_mask(facts, step->pc)) != 0);
}

// What an instruction that may or may not run leaves behind.
static void run_unsure(const Step *step, Cause cause) {
  const Instruction *instruction = step->instruction;
  Op op = instruction->op;
  if (touches_barrier(op) || (gathers_lanes(instruction) && may_miss_meeting(step))) {
    stop_warp(step, (Doubt){DOUBT_VALUE, .what = "whether this runs", cause, SPS_NONE});
  } else if (stores(instruction)) {
    clobber_argument(step, memory_argument(instruction), instruction->size, cause);
    if (step->machine->slice->suspects[step->pc]) {
      watch_overwrites(step, instruction->size, &cause);
    }
  } else if (op == OP_GROUP_COMMIT) {
    track_groups(step);
  }
  step->warp->committed &= op == OP_TENSOR_WORK ? ~step->lanes : ALL_LANES;
  step->machine->maps_unknown |= edits_tensor_map(op);
  forget_results(step, cause);
}

void execute_step(const Step *step) {
  const Instruction *instruction = step->instruction;
  Guard guard = read_guard(step);
  Step part = *step;
  if (guard.unsure != 0) {
    part.lanes = guard.unsure;
    run_unsure(&part, guard.cause);
  }
  part.lanes = guard.passing;
  if (part.lanes != 0 && !step->warp->log->stopped) {
    Op op = instruction->op;
    if (gathers_lanes(instruction) && (op <= OP_ALIGNED || (op >= OP_GMMA && op <= OP_GMMA_WAIT))) {
      log_join(&part, part.lanes, part.lanes);
    }
    if (step->machine->slice->suspects[step->pc] && op != OP_COPY) {
      watch_overwrites(&part, instruction->size, NULL);
    }
    run_instruction(&part);
    apply_override(&part);
  }
}

static void exit_lanes(Machine *machine, Warp *warp, uint32_t lanes) {
  warp->live &= ~lanes;
  for (int kind = 0; kind < 2; kind++) {
    if (warp->waited[kind] & lanes) {
      machine->idle_wait = warp->wait_pc[kind];
    }
  }
  for (int32_t i = 0; i < warp->strand_count; i++) {
    if (warp->strands[i].state == STRAND_PARKED) {
      warp->strands[i].state = STRAND_READY;
    }
  }
}

// Once a strand has logged a wait, it holds still until the order lets it pass.
static bool must_wait(const Machine *machine, const Warp *warp, int32_t first_event) {
  return machine->waits && warp->log->events.count > first_event;
}

static void hold_strands(Warp *warp, uint32_t lanes, int32_t first_event) {
  for (int32_t i = 0; i < warp->strand_count; i++) {
    Strand *strand = &warp->strands[i];
    if (strand->lanes & lanes) {
      *strand =
          (Strand){strand->pc, strand->lanes, STRAND_WAITING, first_event, warp->log->events.count};
    }
  }
}

// False if the strand has to stay for other lanes. Those that the guard leaves out go ahead.
static bool gather(const Step *step) {
  Guard guard = read_guard(step);
  Step passing = *step;
  passing.lanes = guard.passing | guard.unsure;
  if (passing.lanes == 0 || (awaited_lanes(&passing) & ~passing.lanes) == 0) {
    return true;
  }
  add_strand(step->warp,
             (Strand){step->pc + 1, step->lanes & ~passing.lanes, .state = STRAND_READY});
  add_strand(step->warp, (Strand){step->pc, passing.lanes, .state = STRAND_PARKED});
  return false;
}

// Runs straight on until the strand branches, has to wait, or comes to where others may join it.
static void run_strand(Machine *machine, Warp *warp, Strand strand) {
  const Slice *slice = machine->slice;
  Step step = {machine, warp, NULL, slice->skips[strand.pc], strand.lanes};
  while (step.pc != machine->flow->end) {
    step.instruction = &machine->code[step.pc];
    int32_t first_event = warp->log->events.count;
    bool branches = is_jump(step.instruction->op);
    if (!spend_steps(&step, 1)) {
      return;
    }
    if (branches) {
      run_branch(&step);
    } else if (slice->holds[step.pc]) {
      if (gathers_lanes(step.instruction) && !gather(&step)) {
        return;
      }
      execute_step(&step);
    }
    step.pc = slice->skips[step.pc + 1];
    bool waits = must_wait(machine, warp, first_event);
    if (branches || waits || warp->log->stopped ||
        (warp->strand_count > 0 && machine->flow->is_join[step.pc])) {
      add_strand(warp, (Strand){step.pc, branches ? 0 : step.lanes, .state = STRAND_READY});
      hold_strands(warp, waits ? step.lanes : 0, first_event);
      return;
    }
  }
  exit_lanes(machine, warp, step.lanes);
}

static void wake_strands(Machine *machine, Warp *warp) {
  for (int32_t i = warp->strand_count - 1; i >= 0; i--) {
    Strand *strand = &warp->strands[i];
    while (strand->state == STRAND_WAITING && strand->first_wait < strand->wait_end &&
           (!machine->waits || order_passes(machine, warp, strand->first_wait))) {
      strand->first_wait++;
    }
    if (strand->state == STRAND_WAITING && strand->first_wait == strand->wait_end) {
      Strand woken = remove_strand(warp, i);
      woken.state = STRAND_READY;
      add_strand(warp, woken);
    }
  }
}

// The one with the furthest to go, so that the others wait for it where the paths meet.
static int32_t choose_strand(const Machine *machine, const Warp *warp) {
  const int32_t *depths = machine->flow->depths;
  int32_t chosen = SPS_NONE;
  for (int32_t i = 0; i < warp->strand_count; i++) {
    if (warp->strands[i].state == STRAND_READY &&
        (chosen == SPS_NONE || depths[warp->strands[i].pc] > depths[warp->strands[chosen].pc])) {
      chosen = i;
    }
  }
  return chosen;
}

static Step step_of(Machine *machine, Warp *warp, const Strand *strand) {
  return (Step){machine, warp, &machine->code[strand->pc], strand->pc, strand->lanes};
}

static bool is_named_barrier(Op op) { return op == OP_BAR_SYNC || op == OP_BAR_ARRIVE; }

static bool can_meet(const Step *step, const Step *other) {
  WarpEvent ours = {0};
  WarpEvent theirs = {0};
  if (step->instruction->op != other->instruction->op || read_guard(other).unsure != 0) {
    return false;
  }
  return !is_named_barrier(step->instruction->op) ||
         (read_named_barrier(step, &ours) && read_named_barrier(other, &theirs) &&
          ours.object == theirs.object && ours.value == theirs.value && ours.flags == theirs.flags);
}

// Lanes may meet at different instructions of one kind. What they exchange there is not followed.
static bool meet_apart(Step step) {
  Warp *warp = step.warp;
  uint32_t met = 0;
  for (int32_t i = 0; i < warp->strand_count; i++) {
    Step other = step_of(step.machine, warp, &warp->strands[i]);
    met |= warp->strands[i].state == STRAND_PARKED && can_meet(&step, &other) ? other.lanes : 0;
  }
  uint32_t awaited = awaited_lanes(&step);
  WarpEvent event = {0};
  if ((awaited & ~met) != 0) {
    return false;
  }
  int32_t first_event = warp->log->events.count;
  if (!is_named_barrier(step.instruction->op)) {
    log_join(&step, awaited, awaited);
  } else if (read_named_barrier(&step, &event)) {
    event.lanes = met;
    log_event(&step, event);
  }
  for (int32_t i = 0; i < warp->strand_count; i++) {
    Strand *strand = &warp->strands[i];
    if ((strand->lanes & ~awaited) == 0) {
      Step other = step_of(step.machine, warp, strand);
      forget_results(&other, (Cause){CAUSE_RESULT, strand->pc, 0});
      apply_override(&other);
      *strand = (Strand){strand->pc + 1, strand->lanes, .state = STRAND_READY};
    }
  }
  hold_strands(warp, must_wait(step.machine, warp, first_event) ? awaited : 0, first_event);
  return true;
}

// No strand is ready. Those at an unknown branch or guard may or may not be going to a meeting.
static bool release_parked(Machine *machine, Warp *warp) {
  int32_t unsure = SPS_NONE;
  bool some_wait = false;
  for (int32_t i = 0; i < warp->strand_count; i++) {
    Step step = step_of(machine, warp, &warp->strands[i]);
    if (warp->strands[i].state == STRAND_WAITING) {
      some_wait = true;
    } else if (is_jump(step.instruction->op) || read_guard(&step).unsure != 0) {
      unsure = i;
    } else if ((has_member_mask(step.instruction->op) || is_named_barrier(step.instruction->op)) &&
               meet_apart(step)) {
      return true;
    }
  }
  if (some_wait || warp->strand_count < 1) {
    return false;
  }
  Step step = step_of(machine, warp, &warp->strands[MAX(unsure, 0)]);
  if (unsure != SPS_NONE) {
    stop_warp(&step, (Doubt){DOUBT_VALUE, .what = "whether these lanes wait for the others",
                             unknown_choice(&step), SPS_NONE});
  } else {
    stop_warp(&step, (Doubt){DOUBT_DIVERGED, .other = warp->strands[warp->strand_count - 1].pc});
  }
  return true;
}

static bool is_running(const Warp *warp) { return warp->live != 0 && !warp->log->stopped; }

// Turns are short when warps wait, so that one that spins on shared memory lets the others run.
static bool take_turn(Machine *machine, Warp *warp) {
  bool moved = false;
  for (uint64_t begun = machine->steps_left;
       is_running(warp) && (!machine->waits || begun - machine->steps_left < TURN_STEPS);
       moved = true) {
    wake_strands(machine, warp);
    int32_t chosen = choose_strand(machine, warp);
    if (chosen != SPS_NONE) {
      run_strand(machine, warp, remove_strand(warp, chosen));
    } else if (!release_parked(machine, warp)) {
      break;
    }
  }
  return moved;
}

static int32_t number_instructions(Machine *machine) {
  const Launch *launch = machine->launch;
  int32_t count = machine->flow->end;
  int32_t polls = 0;
  machine->poll_numbers = NEW_ARRAY(machine->arena, int32_t, count);
  machine->override_numbers = NONE_ARRAY(machine->arena, int32_t, count);
  for (int32_t pc = 0; pc < count; pc++) {
    const Instruction *instruction = &machine->code[pc];
    machine->poll_numbers[pc] = instruction->op == OP_POLL ? polls++ : SPS_NONE;
    for (int32_t i = 0; i < launch->overrides.count; i++) {
      if (launch->overrides.items[i].line == instruction->line && instruction->op != OP_POLL &&
          instruction->op != OP_ARRIVE) {
        machine->override_numbers[pc] = i;
      }
    }
  }
  return polls;
}

static void add_warp(Machine *machine, int32_t index, uint32_t threads, int32_t polls) {
  Arena *arena = machine->arena;
  uint32_t per_block = (threads + 31) / 32;
  uint32_t number = index % per_block;
  uint32_t lanes = ALL_LANES >> (32 - MIN(threads - (number * 32), 32));
  machine->logs[index] = (WarpLog){.rank = index / per_block, number, lanes, 0};
  Warp *warp = &machine->warps[index];
  *warp =
      (Warp){&machine->logs[index],
             index,
             lanes,
             {{0, lanes, .state = STRAND_READY}},
             1,
             NEW_ARRAY(arena, Value, machine->slice->slot_count),
             .word_numbers = {arena, NULL},
             .polls = ZERO_ARRAY(arena, Poll, polls),
             .override_uses = ZERO_ARRAY(arena, uint32_t, machine->launch->overrides.count * 32)};
  for (int32_t slot = 0; slot < machine->slice->slot_count; slot++) {
    set_unknown(&warp->registers[slot], 0, (Cause){CAUSE_UNSET, 0, 0});
  }
}

static void set_up(Machine *machine) {
  Arena *arena = machine->arena;
  const Flow *flow = machine->flow;
  uint32_t threads = (uint32_t)volume(machine->launch->block);
  machine->code = flow->kernel->code.items;
  machine->rank_count = (int32_t)MAX(volume(machine->launch->cluster), 1);
  machine->warp_count = machine->rank_count * (int32_t)((threads + 31) / 32);
  machine->idle_wait = SPS_NONE;
  int32_t polls = number_instructions(machine);
  if ((int64_t)machine->warp_count * (machine->slice->slot_count + polls) > MAX_REGISTER_VALUES) {
    reject(arena->context, &PAST_LIMIT, NOWHERE,
           "in %.*s, more than %d registers bear on barriers, counted by warp",
           SPAN_ARGS(flow->kernel->name), MAX_REGISTER_VALUES);
  }
  uint64_t effort = flow->end + ((uint64_t)machine->warp_count * machine->slice->slot_count);
  machine->steps_left -= MIN(machine->steps_left, 64 + (effort / 8));
  machine->logs = NEW_ARRAY(arena, WarpLog, machine->warp_count);
  machine->warps = NEW_ARRAY(arena, Warp, machine->warp_count);
  for (int32_t index = 0; index < machine->warp_count; index++) {
    add_warp(machine, index, threads, polls);
  }
  machine->sides = ZERO_ARRAY(arena, Side *, flow->successors.starts[flow->end]);
  machine->visits = ZERO_ARRAY(arena, uint32_t, flow->end + 1);
  machine->map_numbers.arena = arena;
  if (machine->slice->follows_memory) {
    machine->pages = ZERO_ARRAY(arena, Cell *, machine->rank_count * SHARED_PAGES);
    machine->order = order_create(machine);
    machine->waits = true;
  }
}

// The warps go on without waiting, so that the checker sees as much of their programs as is known
// when it looks for the hang. Lanes that stand waiting for others of their warp stay behind those.
// What is in shared memory by now stays known, unless it turns out to change; but only for a while,
// as a loop may wait for a change that the standstill prevents.
static void leave_standstill(Machine *machine) {
  machine->waits = false;
  machine->forgets_at = machine->steps_left - MIN(machine->steps_left / 2, STEPS_AFTER_STANDSTILL);
  machine->order = machine->watch->changes_after_standstill ? NULL : machine->order;
  for (Warp *warp = machine->warps; warp < machine->warps + machine->warp_count; warp++) {
    for (int32_t i = 0; i < warp->strand_count && machine->doubt.kind == DOUBT_NONE; i++) {
      if (warp->strands[i].state == STRAND_PARKED) {
        Step step = step_of(machine, warp, &warp->strands[i]);
        log_join(&step, warp->live, warp->live);
      }
    }
  }
}

void run_cluster(Machine *machine) {
  set_up(machine);
  for (bool running = true; running && !machine->found_race;) {
    bool moved = false;
    running = false;
    for (int32_t index = 0; index < machine->warp_count; index++) {
      moved |= take_turn(machine, &machine->warps[index]);
      running |= is_running(&machine->warps[index]);
    }
    if (!moved && running) {
      leave_standstill(machine);
    }
  }
}
