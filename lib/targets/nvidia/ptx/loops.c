// Finds the loops that may never end. They can hang as a barrier can, so they are run, and not
// skipped as other loops are.
//
// A loop is a strongly connected part of the flow. An exit that is sure to be taken if it is
// reached often enough is removed from it, and what is left is split into loops again.
#include "targets/nvidia/ptx/counters.h"

enum { MAX_CLASSIFIED_EXITS = 16 };

typedef struct Finder {
  Loop loop;
  Flow *flow;
  VEC(IntVec) parts; // that are still to be split, or to be judged
  int32_t *numbers;  // by node: when the search came to it
  int32_t *lowest;
  int32_t *next_edges;
  IntVec path;
  IntVec open;
  int32_t time;
  bool has_endless;
} Finder;

// Loops that wait on memory -----------------------------------------------------------------------

static void add_stack_stores(Loop *loop, NodeSet *set) {
  for (int32_t i = 0; i < loop->body.members.count; i++) {
    const Instruction *instruction = &loop->code[loop->body.members.items[i]];
    if (stores(instruction) && may_touch_stack(loop->facts->flow, instruction)) {
      add_node(loop, set, loop->body.members.items[i]);
    }
  }
}

static void add_causes(Loop *loop, NodeSet *set, bool through_branches) {
  const Flow *flow = loop->facts->flow;
  bool reads_stack = false;
  for (int32_t next = 0; next < set->members.count; next++) {
    int32_t pc = set->members.items[next];
    const Instruction *instruction = &loop->code[pc];
    for (int i = instruction->result_count; i < operand_count(instruction); i++) {
      add_definitions(loop, set, &instruction->operands[i]);
    }
    if (through_branches) {
      add_definitions(loop, set, &instruction->guard);
      add_listed(loop, set, &flow->deciders, pc);
    }
    if (!reads_stack && instruction->op == OP_LOAD && may_touch_stack(flow, instruction)) {
      reads_stack = true;
      add_stack_stores(loop, set);
    }
  }
}

static bool sees_others(const Instruction *instruction) {
  return is_atomic(instruction) ||
         ((instruction->flags & FLAG_VOLATILE) && instruction->result_count > 0);
}

static bool rereads(Loop *loop, const Instruction *instruction) {
  return span_starts(instruction->name, "ld.") && !(instruction->flags & FLAG_PARAM) &&
         !may_touch_stack(loop->facts->flow, instruction) &&
         is_invariant(loop, instruction, argument(instruction, 1), 0);
}

// A swap that is retried with the value that it found needs no other thread's help.
static bool retries_swap(Loop *loop, int32_t pc) {
  const Instruction *instruction = &loop->code[pc];
  if (!is_swap(instruction)) {
    return false;
  }
  clear_nodes(&loop->reached);
  add_definitions(loop, &loop->reached, argument(instruction, 2));
  add_causes(loop, &loop->reached, false);
  return loop->reached.has[pc];
}

static Spin classify_exit(Loop *loop, int32_t branch) {
  Spin spin = SPIN_UNPROVED;
  clear_nodes(&loop->causes);
  add_node(loop, &loop->causes, branch);
  add_causes(loop, &loop->causes, true);
  for (int32_t i = 0; i < loop->causes.members.count; i++) {
    int32_t pc = loop->causes.members.items[i];
    if (retries_swap(loop, pc)) {
      spin = SPIN_NONE;
    } else if (sees_others(&loop->code[pc])) {
      return SPIN_ON_MEMORY;
    } else if (spin == SPIN_UNPROVED && rereads(loop, &loop->code[pc])) {
      spin = SPIN_ON_MEMORY;
    }
  }
  return spin;
}

// Judging a loop ----------------------------------------------------------------------------------

// Paths into a trap do not count.
static bool is_exit(const Finder *finder, int32_t pc) {
  const Flow *flow = finder->flow;
  for (int32_t i = flow->successors.starts[pc]; i < flow->successors.starts[pc + 1]; i++) {
    int32_t next = flow->successors.items[i];
    if (!finder->loop.body.has[next] && flow->joins[next] != SPS_NONE) {
      return true;
    }
  }
  return false;
}

// Takes out of the body the exits that end the loop, or else all its exits.
static void judge_loop(Finder *finder) {
  Loop *loop = &finder->loop;
  IntVec exits = {0};
  for (int32_t i = 0; i < loop->body.members.count; i++) {
    int32_t pc = loop->body.members.items[i];
    if (is_exit(finder, pc)) {
      if (exit_is_counted(loop, pc)) {
        loop->body.has[pc] = false;
        return;
      }
      VEC_PUSH(loop->facts->arena, &exits, pc);
    }
  }
  for (int32_t i = 0; i < exits.count; i++) {
    finder->flow->spins[exits.items[i]] =
        (uint8_t)(i < MAX_CLASSIFIED_EXITS ? classify_exit(loop, exits.items[i]) : SPIN_UNPROVED);
  }
  for (int32_t i = 0; i < exits.count; i++) {
    loop->body.has[exits.items[i]] = false;
  }
  if (exits.count == 0) {
    finder->has_endless = true;
    clear_nodes(&loop->body);
  }
}

// Splitting, by Tarjan's algorithm ----------------------------------------------------------------

static void enter(Finder *finder, int32_t pc) {
  Arena *arena = finder->loop.facts->arena;
  finder->numbers[pc] = finder->lowest[pc] = finder->time++;
  finder->next_edges[pc] = finder->flow->successors.starts[pc];
  VEC_PUSH(arena, &finder->path, pc);
  VEC_PUSH(arena, &finder->open, pc);
}

static bool repeats_itself(const Instruction *instruction, int32_t pc) {
  for (int32_t i = 0; i < instruction->target_count; i++) {
    if (instruction->targets[i] == pc) {
      return true;
    }
  }
  return false;
}

static void close_part(Finder *finder, int32_t root) {
  Arena *arena = finder->loop.facts->arena;
  bool is_loop = VEC_LAST(&finder->open) != root || repeats_itself(&finder->loop.code[root], root);
  IntVec part = {0};
  for (int32_t pc = SPS_NONE; pc != root;) {
    pc = VEC_POP(&finder->open);
    finder->loop.body.has[pc] = false;
    if (is_loop) {
      VEC_PUSH(arena, &part, pc);
    }
  }
  if (is_loop) {
    VEC_PUSH(arena, &finder->parts, part);
  }
}

// Takes all that `start` leads to out of the body.
static void split_from(Finder *finder, int32_t start) {
  const Lists *successors = &finder->flow->successors;
  int32_t begun = finder->time;
  for (enter(finder, start); finder->path.count > 0;) {
    int32_t pc = VEC_LAST(&finder->path);
    if (finder->next_edges[pc] < successors->starts[pc + 1]) {
      int32_t next = successors->items[finder->next_edges[pc]++];
      if (finder->loop.body.has[next] && finder->numbers[next] < begun) {
        enter(finder, next);
      } else if (finder->loop.body.has[next]) {
        finder->lowest[pc] = MIN(finder->lowest[pc], finder->numbers[next]);
      }
    } else if (finder->path.count--, finder->lowest[pc] == finder->numbers[pc]) {
      close_part(finder, pc);
    } else {
      int32_t *above = &finder->lowest[VEC_LAST(&finder->path)];
      *above = MIN(*above, finder->lowest[pc]);
    }
  }
}

static void judge_next_part(Finder *finder) {
  Loop *loop = &finder->loop;
  IntVec part = VEC_POP(&finder->parts);
  clear_nodes(&loop->body);
  for (int32_t i = 0; i < part.count; i++) {
    add_node(loop, &loop->body, part.items[i]);
  }
  judge_loop(finder);
  for (int32_t i = 0; i < part.count; i++) {
    if (loop->body.has[part.items[i]]) {
      split_from(finder, part.items[i]);
    }
  }
}

// A loop with no exit has no join to be skipped to, so the branches that lead there stand for it.
static void mark_dead_ends(Flow *flow) {
  for (int32_t pc = 0; pc < flow->end; pc++) {
    for (int32_t i = flow->successors.starts[pc]; i < flow->successors.starts[pc + 1]; i++) {
      if (is_jump(flow->kernel->code.items[pc].op) &&
          flow->joins[flow->successors.items[i]] == SPS_NONE) {
        flow->spins[pc] = SPIN_ENDLESS;
      }
    }
  }
}

void find_spins(Facts *facts, Flow *flow) {
  Arena *arena = facts->arena;
  int32_t count = flow->end + 1;
  Finder finder = {{facts,
                    flow->kernel->code.items,
                    {.has = ZERO_ARRAY(arena, bool, count)},
                    {.has = ZERO_ARRAY(arena, bool, count)},
                    {.has = ZERO_ARRAY(arena, bool, count)},
                    0},
                   flow,
                   .numbers = NONE_ARRAY(arena, int32_t, count),
                   .lowest = NEW_ARRAY(arena, int32_t, count),
                   .next_edges = NEW_ARRAY(arena, int32_t, count)};
  if (flow->end == 0) {
    return;
  }
  memset(finder.loop.body.has, true, (size_t)flow->end);
  split_from(&finder, 0);
  memset(finder.loop.body.has, false, (size_t)flow->end);
  while (finder.parts.count > 0) {
    judge_next_part(&finder);
  }
  if (finder.has_endless) {
    mark_dead_ends(flow);
  }
}
