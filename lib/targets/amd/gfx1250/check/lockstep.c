// Judges the cluster barrier where waves have roles. Between two waits just one wave may signal,
// and all must wait equally often, though each may run a copy of the code of its own.
//
// One or two waves of each role run side by side, and meet at each wait. Their registers hold value
// numbers, so waves that test the same value are known to go the same way. A branch that only some
// of them have is skipped if no barrier lies before its paths meet again.
#include "support/bits.h"
#include "support/table.h"
#include "targets/amd/gfx1250/check/barriers.h"
#include "targets/amd/gfx1250/check/constants.h"
#include "targets/amd/gfx1250/check/detours.h"

static const Rule CLUSTER_SIGNALS = {"nested-signal", "just one wave signals for its workgroup"};
static const Rule CLUSTER_UNPRIMED = {"unprimed-wait", "one wave must signal for its workgroup"};
static const Rule WAITS_APART = {"crossed-waits", "give all roles their barriers in one order"};
static const Rule CLUSTER_LEFT_OPEN = {"left-open", "every wave waits once for each signal"};

enum { MOST_RUNNERS = 2 * MOST_WAVES, SPARE_STEPS = 1 << 24, STEPS_PER_INSTRUCTION = 256 };
enum { REGISTER_WORDS = (REGISTER_COUNT + 63) / 64 };

typedef enum Stop { AT_BRANCH, AT_WAIT, AT_WORKGROUP_WAIT, AT_END, TRAPPED } Stop;

typedef struct Spot {
  int32_t node;
  int32_t at;            // the next instruction
  uint8_t has_met;       // any barrier; a wave that ends before its first takes no part
  uint8_t has_signalled; // the workgroup, and not all have yet
  uint16_t is_released;  // all have
} Spot;

typedef struct Position {
  int32_t signals; // since the last wait: 0, 1, or 2 for more
  Spot spots[MOST_RUNNERS];
} Position;

typedef struct Fork {
  Position *position;
  uint64_t is_same[REGISTER_WORDS]; // in all waves
  int32_t signal;                   // the last
  bool is_queued;
  bool is_unsure; // only some waves took a branch on the way here
} Fork;

typedef struct Runner {
  int32_t wave;
  Stop stop;
  uint64_t values[REGISTER_COUNT];
} Runner;

// What has been seen where all waves are at one wait or end.
typedef struct Meeting {
  const Rule *rule; // NULL if no fault
  const char *fault;
  int32_t instruction;
  bool is_unsure;
} Meeting;

typedef struct Lockstep {
  Arena *arena;
  const Listing *listing;
  const FlowGraph *graph;
  VEC(Runner) runners;
  Position position;
  int32_t signal;
  bool is_unsure;
  uint64_t fresh;
  int64_t steps_left;
  VEC(Fork) forks;
  Table fork_numbers;
  IntVec queue;
  VEC(Meeting) meetings;
  Table meeting_numbers;
  Detours detours;
  Doubt *doubt;
} Lockstep;

static uint64_t mix(uint64_t hash, uint64_t number) {
  hash = (hash ^ number) * 0x9e3779b97f4a7c15U;
  return hash ^ (hash >> 29);
}

static const Block *block_at(const Lockstep *lockstep, int32_t node) {
  return &lockstep->listing->blocks.items[lockstep->graph->nodes.items[node].block];
}

static size_t size_of_position(const Lockstep *lockstep) {
  return offsetof(Position, spots) + ((size_t)lockstep->runners.count * sizeof(Spot));
}

// One wave ----------------------------------------------------------------------------------------

static bool depends_on_inputs_alone(const Instruction *instruction) {
  return instruction->kind < KIND_SMEM ||
         (instruction->flags & (TOUCHES_MEMORY | IS_COHERENT)) == READS_GLOBAL;
}

static void execute(Lockstep *lockstep, Runner *runner, const Instruction *instruction,
                    bool is_private) {
  const Operand *operands = operands_of(lockstep->listing, instruction);
  const Operand *end = operands + instruction->operand_count;
  is_private |= !depends_on_inputs_alone(instruction) || instruction->kind == KIND_SCRATCH;
  uint64_t value = is_private ? mix(1, ++lockstep->fresh) : instruction->signature;
  for (const Operand *operand = operands; operand < end; operand++) {
    for (int32_t at = 0; (operand->access & ACCESS_READ) && at < operand->count; at++) {
      value = mix(value, runner->values[operand->first + at]);
    }
  }
  for (const Operand *operand = operands; operand < end; operand++) {
    for (int32_t at = 0; (operand->access & ACCESS_WRITE) && at < operand->count; at++) {
      runner->values[operand->first + at] = value = mix(value, 1);
    }
  }
  lockstep->steps_left--;
}

static void forget_all(Lockstep *lockstep, Runner *runner) {
  for (int32_t reg = 0; reg < REGISTER_COUNT; reg++) {
    runner->values[reg] = mix(1, ++lockstep->fresh);
  }
}

static void enter(const Lockstep *lockstep, Spot *spot, int32_t node) {
  spot->node = node;
  spot->at = block_at(lockstep, node)->first;
}

// Returns whether it came to the block's end.
static bool run_block(Lockstep *lockstep, Runner *runner, Spot *spot) {
  const Block *block = block_at(lockstep, spot->node);
  for (; spot->at < block->first + block->count; spot->at++) {
    const Instruction *instruction = &lockstep->listing->instructions.items[spot->at];
    spot->has_met |= is_barrier(instruction->kind);
    if (is_fatal_trap(instruction) ||
        (is_on_cluster(instruction) && instruction->kind == KIND_BARRIER_WAIT)) {
      runner->stop = is_fatal_trap(instruction) ? TRAPPED : AT_WAIT;
      return false;
    }
    if (is_barrier(instruction->kind) && instruction->value == WORKGROUP_BARRIER) {
      if (instruction->kind == KIND_BARRIER_WAIT && !spot->is_released) {
        runner->stop = AT_WORKGROUP_WAIT;
        return false;
      }
      spot->has_signalled = instruction->kind == KIND_SIGNAL;
      spot->is_released = false;
    } else if (is_on_cluster(instruction)) {
      lockstep->position.signals = MIN(lockstep->position.signals + 1, 2);
      lockstep->signal = spot->at;
    } else if (instruction->kind == KIND_UNKNOWN) {
      forget_all(lockstep, runner);
    }
    execute(lockstep, runner, instruction, false);
  }
  return true;
}

static void run_to_stop(Lockstep *lockstep, Runner *runner, Spot *spot) {
  while (run_block(lockstep, runner, spot)) {
    const FlowNode *node = &lockstep->graph->nodes.items[spot->node];
    runner->stop = node->first_edge == node->end_edge ? AT_END : AT_BRANCH;
    if (node->end_edge != node->first_edge + 1 || lockstep->steps_left < 0) {
      return;
    }
    const FlowEdge *edge = edge_at(lockstep->graph, node->first_edge);
    if (edge->kind >= BY_CONVENTION) {
      forget_all(lockstep, runner);
    }
    enter(lockstep, spot, edge->to);
  }
}

// Branches of a wave's own ------------------------------------------------------------------------

static Detour free_detour(Lockstep *lockstep, int32_t branch) {
  Detour detour = find_detour(&lockstep->detours, branch);
  lockstep->steps_left -= detour.instructions;
  detour.end = detour.signals_cluster || detour.uses_workgroup ? SPS_NONE : detour.end;
  return detour;
}

static void skip_branch(Lockstep *lockstep, Runner *runner, Spot *spot) {
  enter(lockstep, spot, free_detour(lockstep, spot->node).end);
  for (int32_t at = 0; at < lockstep->detours.passed.count; at++) {
    const Block *block = block_at(lockstep, lockstep->detours.passed.items[at]);
    for (int32_t index = block->first; index < block->first + block->count; index++) {
      const Instruction *instruction = &lockstep->listing->instructions.items[index];
      if (instruction->kind == KIND_UNKNOWN || instruction->kind == KIND_CALL) {
        forget_all(lockstep, runner);
      }
      execute(lockstep, runner, instruction, true);
    }
  }
}

// The least code is skipped, since a longer detour may be one that the others have yet to reach.
static bool skip_shortest_branch(Lockstep *lockstep) {
  int32_t best = SPS_NONE;
  int64_t shortest = INT64_MAX;
  for (int32_t at = 0; at < lockstep->runners.count; at++) {
    if (lockstep->runners.items[at].stop != AT_BRANCH) {
      continue;
    }
    Detour detour = free_detour(lockstep, lockstep->position.spots[at].node);
    if (detour.end != SPS_NONE && detour.instructions < shortest) {
      shortest = detour.instructions;
      best = at;
    }
  }
  if (best != SPS_NONE) {
    skip_branch(lockstep, &lockstep->runners.items[best], &lockstep->position.spots[best]);
  }
  return best != SPS_NONE;
}

// Branches that all take together -----------------------------------------------------------------

static const Instruction *branch_of(const Lockstep *lockstep, int32_t runner) {
  return last_of(lockstep->listing, block_at(lockstep, lockstep->position.spots[runner].node));
}

static bool test_same_value(const Lockstep *lockstep, int32_t first) {
  const Runner *runners = lockstep->runners.items;
  for (int32_t at = first; at < lockstep->runners.count; at++) {
    if (runners[at].stop == AT_BRANCH &&
        (!(branch_of(lockstep, at)->flags & IS_CONDITIONAL) ||
         runners[at].values[register_tested(branch_of(lockstep, at))] !=
             runners[first].values[register_tested(branch_of(lockstep, first))])) {
      return false;
    }
  }
  return true;
}

static bool is_idle(const Lockstep *lockstep, int32_t runner) {
  return lockstep->runners.items[runner].stop == AT_END &&
         !lockstep->position.spots[runner].has_met;
}

static void add_fork(Lockstep *lockstep, const Position *position, const uint64_t *is_same) {
  size_t size = size_of_position(lockstep);
  int32_t *number = table_slot(&lockstep->fork_numbers, (Span){(const char *)position, size});
  bool changed = *number == SPS_NONE;
  if (changed) {
    *number = lockstep->forks.count;
    VEC_PUSH(lockstep->arena, &lockstep->forks,
             (Fork){arena_copy(lockstep->arena, position, size, 1), .signal = lockstep->signal});
    memset(VEC_LAST(&lockstep->forks).is_same, 0xff, sizeof(uint64_t) * REGISTER_WORDS);
  }
  Fork *fork = &lockstep->forks.items[*number];
  changed |= lockstep->is_unsure > fork->is_unsure;
  fork->is_unsure |= lockstep->is_unsure;
  for (int32_t word = 0; word < REGISTER_WORDS; word++) {
    changed |= (fork->is_same[word] & ~is_same[word]) != 0;
    fork->is_same[word] &= is_same[word];
  }
  if (changed && !fork->is_queued) {
    fork->is_queued = true;
    VEC_PUSH(lockstep->arena, &lockstep->queue, *number);
  }
}

static void fork_together(Lockstep *lockstep, int32_t first) {
  const Runner *runners = lockstep->runners.items;
  uint64_t is_same[REGISTER_WORDS];
  memset(is_same, 0xff, sizeof is_same);
  for (int32_t at = 0; at < lockstep->runners.count; at++) {
    for (int32_t reg = 0; reg < REGISTER_COUNT && !is_idle(lockstep, at); reg++) {
      if (runners[at].values[reg] != runners[first].values[reg]) {
        remove_bit(is_same, reg);
      }
    }
  }
  for (int32_t is_zero = 0; is_zero < 2; is_zero++) {
    Position position = lockstep->position;
    for (int32_t at = first; at < lockstep->runners.count; at++) {
      if (runners[at].stop == AT_BRANCH) {
        bool is_taken = branches_on_zero(lockstep->listing, branch_of(lockstep, at)) == is_zero;
        const FlowNode *node = &lockstep->graph->nodes.items[position.spots[at].node];
        enter(lockstep, &position.spots[at],
              edge_at(lockstep->graph, node->first_edge + is_taken)->to);
      }
    }
    add_fork(lockstep, &position, is_same);
  }
}

// The edge to a block that signals the cluster, or NULL.
static const FlowEdge *edge_to_signal(const Lockstep *lockstep, int32_t node) {
  EACH_EDGE_OUT(edge, lockstep->graph, node) {
    const Block *block = block_at(lockstep, edge->to);
    for (int32_t index = block->first; index < block->first + block->count; index++) {
      const Instruction *instruction = &lockstep->listing->instructions.items[index];
      if (is_on_cluster(instruction) && instruction->kind == KIND_SIGNAL) {
        return edge;
      }
    }
  }
  return NULL;
}

// Where all come to a branch over a signal that their index does not settle, it elects one.
static bool hold_election(Lockstep *lockstep, int32_t first) {
  Position elected = lockstep->position;
  for (int32_t at = first; at < lockstep->runners.count; at++) {
    if (lockstep->runners.items[at].stop != AT_BRANCH) {
      continue;
    }
    const FlowEdge *edge = edge_to_signal(lockstep, elected.spots[at].node);
    if (!edge || !(branch_of(lockstep, at)->flags & IS_CONDITIONAL)) {
      return false;
    }
    const FlowEdge *other = edge->kind == FALLS_THROUGH ? edge + 1 : edge - 1;
    enter(lockstep, &elected.spots[at], (at == first ? edge : other)->to);
  }
  lockstep->position = elected;
  return true;
}

// Meetings ----------------------------------------------------------------------------------------

static int32_t first_at(const Lockstep *lockstep, Stop stop) {
  for (int32_t at = 0; at < lockstep->runners.count; at++) {
    if (lockstep->runners.items[at].stop == stop && !is_idle(lockstep, at)) {
      return at;
    }
  }
  return SPS_NONE;
}

static Meeting judge_meeting(const Lockstep *lockstep) {
  const Spot *spots = lockstep->position.spots;
  int32_t waiting = first_at(lockstep, AT_WAIT);
  int32_t ended = first_at(lockstep, AT_END);
  int32_t signals = lockstep->position.signals;
  if (signals > 1) {
    return (Meeting){&CLUSTER_SIGNALS, "is the second signal on id -3 before a wait",
                     lockstep->signal, false};
  }
  int32_t held = first_at(lockstep, AT_WORKGROUP_WAIT);
  if (held != SPS_NONE) { // with a signal, the others could go on and release it
    return (Meeting){&WAITS_APART, "waits on id -1 for waves that wait on id -3", spots[held].at,
                     signals > 0};
  }
  if (waiting != SPS_NONE && signals == 0) {
    return (Meeting){&CLUSTER_UNPRIMED, "waits on id -3, which no wave has signalled",
                     spots[waiting].at, false};
  }
  if (ended != SPS_NONE && signals == 1) {
    return (Meeting){&CLUSTER_LEFT_OPEN,
                     arena_format(lockstep->arena, "ends wave %d before it has waited on id -3",
                                  lockstep->runners.items[ended].wave),
                     spots[ended].at - 1, false};
  }
  return (Meeting){0};
}

// A fault is sure only where the waves never meet without one: two tests may go together.
static bool meet(Lockstep *lockstep) {
  Meeting meeting = judge_meeting(lockstep);
  int32_t key[MOST_RUNNERS];
  for (int32_t at = 0; at < lockstep->runners.count; at++) {
    key[at] = lockstep->position.spots[at].at;
  }
  int32_t *number = table_slot(&lockstep->meeting_numbers,
                               (Span){(const char *)key, lockstep->runners.count * sizeof *key});
  if (*number == SPS_NONE) {
    *number = lockstep->meetings.count;
    VEC_PUSH(lockstep->arena, &lockstep->meetings, (Meeting){0});
  }
  Meeting *known = &lockstep->meetings.items[*number];
  bool is_unsure = known->is_unsure || lockstep->is_unsure || meeting.is_unsure || !meeting.rule;
  *known = known->rule ? *known : meeting;
  known->is_unsure = is_unsure;
  lockstep->position.signals = 0;
  for (int32_t at = 0; at < lockstep->runners.count; at++) {
    lockstep->position.spots[at].at += lockstep->runners.items[at].stop == AT_WAIT;
  }
  return !meeting.rule && first_at(lockstep, AT_WAIT) != SPS_NONE;
}

// The run -----------------------------------------------------------------------------------------

// A wave that has ended no longer counts.
static bool release_workgroup(Lockstep *lockstep) {
  Spot *spots = lockstep->position.spots;
  bool is_awaited = false;
  for (int32_t at = 0; at < lockstep->runners.count; at++) {
    if (lockstep->runners.items[at].stop != AT_END && !spots[at].has_signalled) {
      return false;
    }
    is_awaited |= spots[at].has_signalled;
  }
  for (int32_t at = 0; at < lockstep->runners.count; at++) {
    spots[at].is_released |= spots[at].has_signalled;
    spots[at].has_signalled = false;
  }
  return is_awaited;
}

// Returns whether the waves can go on from where they now are.
static bool take_step(Lockstep *lockstep) {
  for (int32_t at = 0; at < lockstep->runners.count; at++) {
    run_to_stop(lockstep, &lockstep->runners.items[at], &lockstep->position.spots[at]);
  }
  int32_t first = first_at(lockstep, AT_BRANCH);
  if (first_at(lockstep, TRAPPED) != SPS_NONE) {
    return false;
  }
  if (release_workgroup(lockstep)) {
    return true;
  }
  if (first == SPS_NONE) {
    return meet(lockstep);
  }
  bool agree = lockstep->steps_left >= 0 && test_same_value(lockstep, first);
  bool are_all = first_at(lockstep, AT_WAIT) == SPS_NONE &&
                 first_at(lockstep, AT_END) == SPS_NONE &&
                 first_at(lockstep, AT_WORKGROUP_WAIT) == SPS_NONE;
  if (!(agree && are_all) && lockstep->steps_left >= 0 && skip_shortest_branch(lockstep)) {
    return true;
  }
  if (!agree && are_all && lockstep->steps_left >= 0 && hold_election(lockstep, first)) {
    return true;
  }
  if (agree) {
    lockstep->is_unsure |= !are_all;
    fork_together(lockstep, first);
  } else {
    cast_doubt(lockstep->doubt, &UNPROVED_PAIRING, branch_of(lockstep, first),
               "id -3 pairs up only if waves of different roles agree at this branch");
  }
  return false;
}

static void resume(Lockstep *lockstep, Fork *fork) {
  fork->is_queued = false;
  memcpy(&lockstep->position, fork->position, size_of_position(lockstep));
  lockstep->signal = fork->signal;
  lockstep->is_unsure = fork->is_unsure;
  for (int32_t at = 0; at < lockstep->runners.count; at++) {
    for (int32_t reg = 0; reg < REGISTER_COUNT; reg++) {
      lockstep->runners.items[at].values[reg] =
          mix(mix(2, has_bit(fork->is_same, reg) ? 0 : at + 1), reg);
    }
  }
  lockstep->steps_left -= (int64_t)lockstep->runners.count * (REGISTER_COUNT / 8);
  while (take_step(lockstep) && lockstep->steps_left >= 0) {
  }
}

static int32_t next_root(const FlowGraph *graph, int32_t node, int32_t end) {
  while (node < end && !graph->nodes.items[node].is_root) {
    node++;
  }
  return node;
}

// Every role has the same roots, in the same order. The scalar registers start alike in all waves.
static void start_at_roots(Lockstep *lockstep, const Roles *roles) {
  uint64_t is_same[REGISTER_WORDS] = {0};
  for (int32_t reg = REG_S0; reg < REGISTER_COUNT; reg++) {
    add_bit(is_same, reg);
  }
  remove_bit(is_same, REG_TTMP0 + 8);
  Position start = {0};
  for (const Role *role = roles->all.items; role < roles->all.items + roles->all.count; role++) {
    for (uint32_t waves = role->waves, taken = 0; waves && taken < 2; waves &= waves - 1, taken++) {
      start.spots[lockstep->runners.count].node = role->first - 1;
      VEC_RESERVE(lockstep->arena, &lockstep->runners, lockstep->runners.count + 1);
      lockstep->runners.items[lockstep->runners.count++].wave = __builtin_ctz(waves);
    }
  }
  int32_t end = roles->all.items[0].end;
  while (next_root(lockstep->graph, start.spots[0].node + 1, end) < end) {
    for (Spot *spot = start.spots; spot < start.spots + lockstep->runners.count; spot++) {
      enter(lockstep, spot, next_root(lockstep->graph, spot->node + 1, INT32_MAX));
    }
    add_fork(lockstep, &start, is_same);
  }
}

static sps_status report_meetings(const Lockstep *lockstep, sps_context *context) {
  bool is_whole = !lockstep->doubt->at; // no path was given up
  for (int32_t at = 0; at < lockstep->meetings.count; at++) {
    const Meeting *meeting = &lockstep->meetings.items[at];
    const Instruction *instruction = &lockstep->listing->instructions.items[meeting->instruction];
    if (meeting->rule && !meeting->is_unsure && is_whole) {
      report_error(context, meeting->rule, place_of(lockstep->listing, instruction), "%s %s",
                   title_of(context, lockstep->listing, instruction), meeting->fault);
      return SPS_ILLEGAL;
    }
    if (meeting->rule) {
      cast_doubt(lockstep->doubt, &UNPROVED_PAIRING, instruction,
                 arena_format(lockstep->arena, "unless some branches always agree, this %s",
                              meeting->fault));
    }
  }
  return SPS_OK;
}

sps_status check_in_lockstep(sps_context *context, const Listing *listing, const Roles *roles,
                             Doubt *doubt) {
  Arena *arena = &context->scratch;
  Lockstep *lockstep = ZERO_ARRAY(arena, Lockstep, 1);
  *lockstep = (Lockstep){
      arena,
      listing,
      &roles->graph,
      .steps_left = ((int64_t)STEPS_PER_INSTRUCTION * listing->instructions.count) + SPARE_STEPS,
      .fork_numbers = {.arena = arena},
      .meeting_numbers = {.arena = arena},
      .detours = start_detours(arena, listing, &roles->graph),
      .doubt = doubt};
  start_at_roots(lockstep, roles);
  for (int32_t at = 0; at < lockstep->queue.count && lockstep->steps_left >= 0; at++) {
    resume(lockstep, &lockstep->forks.items[lockstep->queue.items[at]]);
  }
  if (lockstep->steps_left < 0) {
    cast_doubt(doubt, &UNPROVED_PAIRING, &listing->instructions.items[lockstep->signal],
               "the waves' paths are too many to follow on id -3");
    return SPS_OK;
  }
  return report_meetings(lockstep, context);
}
