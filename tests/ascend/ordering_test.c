// The ordering analysis against a plain reading of the rules, run along every path.
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "support/context.h"
#include "support/random.h"
#include "support/table.h"

enum { PIPES = 3, IDS = 2, FLAGS = PIPES * PIPES * IDS, TOKENS = 3, MAX_STEPS = 400 };

typedef enum StepKind { READ, WRITE, SIGNAL, WAIT, BARRIER, FENCE } StepKind;

typedef struct Step {
  StepKind kind;
  int pipe;
  int what; // a token or a flag
} Step;

typedef struct Stretch {
  int first;
  int end;
  int successors[2];
  int successor_count;
} Stretch;

typedef struct Sketch {
  Random random;
  uint32_t traits[PIPES];
  Step steps[MAX_STEPS];
  int step_count;
  Stretch blocks[64];
  int block_count;
  uint32_t open; // flags
} Sketch;

static int flag_from(int flag) { return flag / IDS / PIPES; }
static int flag_to(int flag) { return flag / IDS % PIPES; }

// Random programs ---------------------------------------------------------------------------------

static void add_step(Sketch *sketch, StepKind kind, int pipe, int what) {
  if (sketch->step_count >= MAX_STEPS) {
    fail();
    return;
  }
  sketch->steps[sketch->step_count++] = (Step){kind, pipe, what};
  sketch->blocks[sketch->block_count - 1].end = sketch->step_count;
}

static void flip(Sketch *sketch, int flag) {
  add_step(sketch, (sketch->open >> flag) & 1U ? WAIT : SIGNAL, 0, flag);
  sketch->open ^= 1U << flag;
}

static void flip_to(Sketch *sketch, uint32_t open) {
  for (int flag = 0; flag < FLAGS; flag++) {
    if (((sketch->open ^ open) >> flag) & 1U) {
      flip(sketch, flag);
    }
  }
}

static void add_steps(Sketch *sketch) {
  Random *random = &sketch->random;
  for (int count = random_below(random, 9); count > 0; count--) {
    int roll = random_below(random, 100);
    int flag = random_below(random, FLAGS);
    if (roll < 14) {
      add_step(sketch, roll < 8 ? READ : WRITE, flag_to(flag), random_below(random, TOKENS));
    } else if (roll < 24) {
      add_step(sketch, roll < 21 ? BARRIER : FENCE, flag_to(flag), 0);
    } else if (flag_from(flag) != flag_to(flag)) {
      flip(sketch, flag);
      if (random_percent(random, 50)) {
        flip(sketch, flag);
      }
    }
  }
}

static void link_blocks(Sketch *sketch, int from, int to) {
  sketch->blocks[from].successors[sketch->blocks[from].successor_count++] = to;
}

static int add_block(Sketch *sketch, int from) {
  sketch->blocks[sketch->block_count] =
      (Stretch){.first = sketch->step_count, .end = sketch->step_count};
  link_blocks(sketch, from, sketch->block_count);
  return sketch->block_count++;
}

// Ends with the flags as they were at its start, and returns its last block.
static int add_region(Sketch *sketch, int from, int depth) { // NOLINT(misc-no-recursion)
  uint32_t open = sketch->open;
  int block = add_block(sketch, from);
  add_steps(sketch);
  for (int count = random_below(&sketch->random, depth + 1); count > 0; count--) {
    if (random_percent(&sketch->random, 50)) {
      int head = add_block(sketch, block);
      link_blocks(sketch, add_region(sketch, head, depth - 1), head);
      block = add_block(sketch, head);
    } else {
      int first = add_region(sketch, block, depth - 1);
      block = add_block(sketch, add_region(sketch, block, depth - 1));
      link_blocks(sketch, first, block);
    }
    add_steps(sketch);
  }
  flip_to(sketch, open);
  return block;
}

static void add_node(sps_program *program, const Step *step) {
  sps_node_info info;
  sps_node_init(&info);
  if (step->kind == SIGNAL || step->kind == WAIT) {
    info.kind = step->kind == SIGNAL ? SPS_SIGNAL : SPS_WAIT;
    info.flags = SPS_HAS_ID;
    info.pool = step->what / IDS;
    info.id = step->what % IDS;
  } else {
    info.kind = step->kind >= BARRIER ? SPS_FENCE : SPS_OPERATION;
    info.pipe = step->kind == FENCE ? SPS_NONE : step->pipe;
    info.reads = info.writes = &step->what;
    info.read_count = step->kind == READ;
    info.write_count = step->kind == WRITE;
  }
  assert_int_equal(sps_add_node(program, &info, NULL), SPS_OK);
}

static sps_program *build(sps_context *context, const Sketch *sketch) {
  sps_program *program = NULL;
  assert_int_equal(sps_program_create(context, &program), SPS_OK);
  sps_set_sync_rules(program, SPS_CAUSAL_RULE);
  for (int i = 0; i < PIPES; i++) {
    sps_add_pipe(program, (char[]){(char)('a' + i), 0}, NULL);
    sps_set_pipe_traits(program, i, sketch->traits[i]);
    sps_add_token(program, NULL, NULL);
  }
  for (int pool = 0; pool < PIPES * PIPES; pool++) {
    sps_add_pool(program, (char[]){(char)('A' + pool), 0}, IDS, NULL);
    if (pool / PIPES != pool % PIPES) {
      sps_connect_pipes(program, pool, pool / PIPES, pool % PIPES);
    }
  }
  for (const Stretch *block = sketch->blocks; block < sketch->blocks + sketch->block_count;
       block++) {
    sps_add_block(program, NULL, 0, NULL);
    for (const Step *step = sketch->steps + block->first; step < sketch->steps + block->end;
         step++) {
      add_node(program, step);
    }
  }
  for (int block = 0; block < sketch->block_count; block++) {
    for (int i = 0; i < sketch->blocks[block].successor_count; i++) {
      sps_add_successor(program, block, sketch->blocks[block].successors[i]);
    }
  }
  return program;
}

// The reference -----------------------------------------------------------------------------------

// Where a path from one step has got to, and who is sure by then that the step is done.
typedef struct Walk {
  int32_t block;
  int32_t at;
  uint32_t pipes;
  uint32_t flags;
} Walk;

static uint32_t pipes_held_by(const Sketch *sketch, int pipe) {
  return sketch->traits[pipe] & SPS_PIPE_ISSUES ? (1U << PIPES) - 1 : 1U << pipe;
}

static void take_step(const Sketch *sketch, Walk *walk, int own_pipe, Step step) {
  if (step.kind == SIGNAL) {
    int from = flag_from(step.what);
    walk->flags |= (uint32_t)(from == own_pipe || ((walk->pipes >> from) & 1U)) << step.what;
  } else if (step.kind == WAIT && ((walk->flags >> step.what) & 1U)) {
    walk->flags &= ~(1U << step.what);
    walk->pipes |= pipes_held_by(sketch, flag_to(step.what));
  } else if (step.kind == BARRIER && step.pipe == own_pipe) {
    walk->pipes |= 1U << own_pipe;
  } else if (step.kind == FENCE) {
    walk->pipes = (1U << PIPES) - 1;
  }
}

static bool must_follow(const Sketch *sketch, Step first, Step second) {
  if (first.kind == WAIT) {
    return second.kind == SIGNAL && second.what == first.what;
  }
  return second.kind <= WRITE && second.what == first.what &&
         (first.kind == WRITE || second.kind == WRITE) &&
         (first.pipe != second.pipe || (sketch->traits[first.pipe] & SPS_PIPE_OVERLAPS));
}

// Marks each step that some path from step `at` reaches too soon.
static void walk_from(Arena *arena, const Sketch *sketch, int block, int at, bool *too_soon) {
  Step first = sketch->steps[at];
  int own_pipe = first.kind == WAIT ? flag_to(first.what) : first.pipe;
  Table seen = {.arena = arena};
  VEC(Walk) walks = {0};
  VEC_PUSH(arena, &walks,
           (Walk){block, at + 1, first.kind == WAIT ? pipes_held_by(sketch, own_pipe) : 0, 0});
  while (walks.count) {
    Walk walk = VEC_POP(&walks);
    const Stretch *stretch = &sketch->blocks[walk.block];
    for (; walk.at < stretch->end; walk.at++) {
      Step step = sketch->steps[walk.at];
      int pipe = step.kind == SIGNAL ? flag_from(step.what) : step.pipe;
      too_soon[walk.at] |= must_follow(sketch, first, step) && !((walk.pipes >> pipe) & 1U);
      take_step(sketch, &walk, own_pipe, step);
    }
    for (int i = 0; i < stretch->successor_count; i++) {
      walk.block = stretch->successors[i];
      walk.at = sketch->blocks[walk.block].first;
      if (table_get(&seen, KEY_OF(walk)) == SPS_NONE) {
        *table_slot(&seen, KEY_OF(walk)) = 0;
        VEC_PUSH(arena, &walks, walk);
      }
    }
  }
}

typedef struct Trial {
  sps_context *context;
  Sketch sketch;
  bool too_soon[MAX_STEPS];
} Trial;

static sps_status walk_all(void *argument) {
  Trial *trial = argument;
  const Sketch *sketch = &trial->sketch;
  for (int block = 0; block < sketch->block_count; block++) {
    for (int at = sketch->blocks[block].first; at < sketch->blocks[block].end; at++) {
      if (sketch->steps[at].kind <= WRITE || sketch->steps[at].kind == WAIT) {
        walk_from(&trial->context->scratch, sketch, block, at, trial->too_soon);
      }
    }
  }
  return SPS_OK;
}

// Returns 1 for a conflict, plus 2 for a breach of the causal rule.
static int compare(Trial *trial) {
  assert_int_equal(protect(trial->context, walk_all, trial), SPS_OK);
  int expected = 0;
  for (int at = 0; at < trial->sketch.step_count; at++) {
    expected |= trial->too_soon[at] << (trial->sketch.steps[at].kind == SIGNAL);
  }
  sps_program *program = build(trial->context, &trial->sketch);
  assert_int_equal(sps_check(program), expected & 1 ? SPS_ILLEGAL : SPS_OK);
  int found = 0;
  for (size_t i = 0; i < sps_diagnostic_count(trial->context); i++) {
    const sps_diagnostic *diagnostic = sps_get_diagnostic(trial->context, i);
    if (diagnostic->severity != SPS_NOTE) {
      assert_true(trial->too_soon[diagnostic->node]);
      found |= diagnostic->severity == SPS_ERROR ? 1 : 2;
    }
  }
  assert_int_equal(found, expected);
  sps_drop_diagnostics(trial->context, 0);
  sps_program_destroy(program);
  return expected;
}

static void agrees_with_every_path(void **state) {
  (void)state;
  sps_context *context = NULL;
  assert_int_equal(sps_context_create(NULL, NULL, &context), SPS_OK);
  int outcomes[4] = {0};
  for (uint64_t seed = 0; seed < 20000; seed++) {
    Trial trial = {.context = context, .sketch = {.random = {seed}, .block_count = 1}};
    for (int pipe = 0; pipe < PIPES; pipe++) {
      trial.sketch.traits[pipe] = (random_percent(&trial.sketch.random, 40) * SPS_PIPE_OVERLAPS) |
                                  (random_percent(&trial.sketch.random, 10) * SPS_PIPE_ISSUES);
    }
    add_region(&trial.sketch, 0, 2);
    int outcome = compare(&trial);
    outcomes[outcome] += trial.sketch.block_count > 2;
  }
  for (int outcome = 0; outcome < 4; outcome++) {
    assert_true(outcomes[outcome] > 100);
  }
  sps_context_destroy(context);
}

// Marked operations -------------------------------------------------------------------------------

// One letter for each node of a loop's body: an operation on pipe a or b, an opaque one, one that
// hides an id, a second part on pipe b, a signal, a wait, a fence.
static const char *first_fault_in_loop(const char *body) {
  static char name[40];
  Sketch sketch = {.block_count = 1};
  add_block(&sketch, 0);
  for (const char *at = body; *at; at++) {
    if (*at == 's' || *at == 'w') {
      flip(&sketch, IDS);
    } else {
      add_step(&sketch, *at == 'f' ? FENCE : WRITE, *at == 'b' || *at == '+', 0);
    }
  }
  link_blocks(&sketch, 1, 1);
  add_block(&sketch, 1);
  sps_context *context = NULL;
  assert_int_equal(sps_context_create(NULL, NULL, &context), SPS_OK);
  sps_program *program = build(context, &sketch);
  for (sps_node node = 0; body[node]; node++) {
    if (body[node] == '?' || body[node] == '+') {
      sps_mark_node(program, node, body[node] == '?' ? SPS_OPAQUE : SPS_CONTINUES);
    } else if (body[node] == 'h') {
      sps_hide_id(program, node, 1, 0);
    }
  }
  sps_check(program);
  const sps_diagnostic *first = sps_get_diagnostic(context, 0);
  strncpy(name, first ? first->name : "", sizeof name - 1);
  sps_context_destroy(context);
  return name;
}

static void judges_marked_operations(void **state) {
  (void)state;
  assert_string_equal(first_fault_in_loop("af?f"), "");
  assert_string_equal(first_fault_in_loop("af?"), "unfenced-operation");
  assert_string_equal(first_fault_in_loop("a?f"), "unfenced-operation");
  assert_string_equal(first_fault_in_loop("hswf"), "");
  assert_string_equal(first_fault_in_loop("shwf"), "hidden-id");
  assert_string_equal(first_fault_in_loop("a+f"), "");
  assert_string_equal(first_fault_in_loop("abf"), "unordered-conflict");
  assert_string_equal(first_fault_in_loop("a+"), "unordered-conflict");
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(agrees_with_every_path),
                                     cmocka_unit_test(judges_marked_operations)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
