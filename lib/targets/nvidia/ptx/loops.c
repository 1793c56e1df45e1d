// Finds the loops that may never end. They can hang as a barrier can, so they are run, and not
// skipped as other loops are.
//
// A loop is a strongly connected part of the flow. An exit that is sure to be taken if it is
// reached often enough is removed from it, and what is left is split into loops again.
#include "targets/nvidia/ptx/loop.h"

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

static bool sees_others(const Instruction *instruction) {
  return is_atomic(instruction) ||
         ((instruction->flags & FLAG_VOLATILE) && instruction->result_count > 0);
}

static Spin classify_exit(Loop *loop, int32_t branch) {
  find_causes(loop, branch, true);
  for (int32_t i = 0; i < loop->causes.members.count; i++) {
    const Instruction *cause = &loop->code[loop->causes.members.items[i]];
    if (sees_others(cause) ||
        (reads_memory(loop, cause) && is_invariant(loop, cause, argument(cause, 1)))) {
      return SPIN_ON_MEMORY;
    }
  }
  return SPIN_UNPROVED;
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
  for (int32_t i = 0; i < MIN(exits.count, MAX_CLASSIFIED_EXITS); i++) {
    if (exit_is_ranked(loop, exits.items[i])) {
      loop->body.has[exits.items[i]] = false;
      return;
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
                    .effort = 0},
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
