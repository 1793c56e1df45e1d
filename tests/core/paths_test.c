// Pairing across blocks, against a walk over every state that some path reaches.
#include "core/fixture.h"
#include "support/arena.h"
#include "support/random.h"

enum { MOST_BLOCKS = 6, MOST_OPS = 5, IDS = 2 };

typedef struct Kernel {
  int32_t count;
  struct {
    int32_t op_count;
    bool signals[MOST_OPS];
    int32_t ids[MOST_OPS];
    int32_t successor_count;
    sps_block successors[2];
  } blocks[MOST_BLOCKS];
} Kernel;

// Mostly sound: each block is given the ids open at its start, and leads to blocks that suit it.
static Kernel random_kernel(Random *random) {
  Kernel kernel = {.count = 1 + random_below(random, MOST_BLOCKS)};
  int32_t at_start[MOST_BLOCKS] = {0};
  for (sps_block block = 1; block < kernel.count; block++) {
    at_start[block] = random_below(random, 1 << IDS);
  }
  for (sps_block index = 0; index < kernel.count; index++) {
    int32_t open = at_start[index];
    kernel.blocks[index].op_count = random_below(random, MOST_OPS + 1);
    for (int32_t op = 0; op < kernel.blocks[index].op_count; op++) {
      int32_t id = kernel.blocks[index].ids[op] = random_below(random, IDS);
      kernel.blocks[index].signals[op] = ((open >> id) & 1) == random_percent(random, 3);
      open ^= 1 << id;
    }
    for (int32_t tries = 0; tries < 8 && kernel.blocks[index].successor_count < 2; tries++) {
      sps_block next = random_below(random, kernel.count);
      if (at_start[next] == open || random_percent(random, 3)) {
        kernel.blocks[index].successors[kernel.blocks[index].successor_count++] = next;
      }
    }
  }
  return kernel;
}

// The ids open afterwards, or SPS_NONE if the block breaks the rule.
static int32_t run_block(const Kernel *kernel, sps_block block, int32_t open) {
  for (int32_t op = 0; op < kernel->blocks[block].op_count; op++) {
    int32_t id = kernel->blocks[block].ids[op];
    if (((open >> id) & 1) == kernel->blocks[block].signals[op]) {
      return SPS_NONE;
    }
    open ^= 1 << id;
  }
  return open;
}

static bool sound_in_some_state(const Kernel *kernel, sps_block block) {
  bool sound = false;
  for (int32_t open = 0; open < 1 << IDS; open++) {
    sound |= run_block(kernel, block, open) != SPS_NONE;
  }
  return sound;
}

static bool every_path_is_sound(const Kernel *kernel) {
  bool reached[MOST_BLOCKS << IDS] = {true};
  for (int32_t visit = 0; visit < (MOST_BLOCKS << IDS) * (kernel->count << IDS); visit++) {
    int32_t state = visit % (kernel->count << IDS);
    sps_block block = state >> IDS;
    int32_t open = run_block(kernel, block, state % (1 << IDS));
    bool faulty = open == SPS_NONE || (open && kernel->blocks[block].successor_count == 0);
    if (reached[state] ? faulty : !sound_in_some_state(kernel, block)) {
      return false;
    }
    for (int32_t at = 0; reached[state] && at < kernel->blocks[block].successor_count; at++) {
      reached[(kernel->blocks[block].successors[at] << IDS) + open] = true;
    }
  }
  return true;
}

static sps_program *build(const Kernel *kernel) {
  sps_program *program = new_program();
  sps_node_info info;
  sps_node_init(&info);
  info.flags = SPS_HAS_ID;
  for (sps_block block = 0; block < kernel->count; block++) {
    assert_ok(sps_add_block(program, NULL, 0, NULL));
    for (int32_t op = 0; op < kernel->blocks[block].op_count; op++) {
      info.kind = kernel->blocks[block].signals[op] ? SPS_SIGNAL : SPS_WAIT;
      info.id = kernel->blocks[block].ids[op];
      info.latency = (uint32_t)op * 3;
      assert_ok(sps_add_node(program, &info, NULL));
    }
  }
  for (sps_block block = 0; block < kernel->count; block++) {
    for (int32_t at = 0; at < kernel->blocks[block].successor_count; at++) {
      assert_ok(sps_add_successor(program, block, kernel->blocks[block].successors[at]));
    }
  }
  return program;
}

static Kernel reordered(const Kernel *kernel, const sps_node *order) {
  Kernel result = *kernel;
  for (sps_block block = 0, first = 0; block < kernel->count; block++) {
    for (int32_t op = 0; op < kernel->blocks[block].op_count; op++) {
      result.blocks[block].signals[op] = kernel->blocks[block].signals[order[first + op] - first];
      result.blocks[block].ids[op] = kernel->blocks[block].ids[order[first + op] - first];
    }
    first += kernel->blocks[block].op_count;
  }
  return result;
}

static void verdicts_agree_with_a_walk_of_all_paths(void **state) {
  (void)state;
  Random random = {8};
  int32_t sound = 0;
  int32_t repaired = 0;
  for (int32_t round = 0; round < 30000; round++) {
    Kernel kernel = random_kernel(&random);
    sps_program *program = build(&kernel);
    bool expected = every_path_is_sound(&kernel);
    assert_int_equal(sps_check(program), expected ? SPS_OK : SPS_ILLEGAL);
    sps_status status = sps_schedule(program, NULL);
    if (status == SPS_OK) {
      Kernel result = reordered(&kernel, sps_order(program));
      assert_true(every_path_is_sound(&result));
    } else {
      assert_true(status == SPS_ILLEGAL && !expected);
    }
    sound += expected;
    repaired += status == SPS_OK && !expected;
    discard(program);
  }
  assert_in_range(sound, 5000, 25000);
  assert_true(repaired > 100);
}

static void assert_fault(const char *text, const char *name, const char *path) {
  sps_program *program = program_from(text);
  assert_int_equal(sps_check(program), SPS_ILLEGAL);
  assert_non_null(find_diagnostic(program, name));
  assert_string_equal(find_diagnostic(program, "path")->message, path);
  sps_drop_diagnostics(sps_program_context(program), 0);
  assert_int_equal(sps_schedule(program, NULL), SPS_ILLEGAL);
  assert_non_null(find_diagnostic(program, name));
  discard(program);
}

static void each_fault_shows_its_path(void **state) {
  (void)state;
  assert_fault("block entry -> body\nblock body -> body exit\nw: wait id=0\ns: signal id=0\n"
               "block exit\nd: wait id=0\n",
               "unprimed-wait", "on the path entry -> body");
  assert_fault("block entry -> body\nblock body -> body exit\ns: signal id=0\n"
               "block exit\nd: wait id=0\n",
               "nested-signal", "on the path entry -> body -> body");
  assert_fault("block entry -> then else\ns: signal id=0\nblock then -> exit\nw: wait id=0\n"
               "block else -> exit\nblock exit\n",
               "left-open", "on the path entry -> else -> exit");
}

static void more_ids_than_one_batch_cross_blocks(void **state) {
  (void)state;
  enum { MANY = 150, FORGOTTEN = 131 };
  sps_program *program = new_program();
  sps_node_info info;
  sps_node_init(&info);
  info.flags = SPS_HAS_ID;
  for (info.kind = SPS_SIGNAL; info.kind <= SPS_WAIT; info.kind++) {
    assert_ok(sps_add_block(program, NULL, 0, NULL));
    for (info.id = 0; info.id < MANY; info.id++) {
      bool skip = info.kind == SPS_WAIT && info.id == FORGOTTEN;
      assert_ok(skip ? SPS_OK : sps_add_node(program, &info, NULL));
    }
  }
  assert_ok(sps_add_successor(program, 0, 1));
  assert_int_equal(sps_check(program), SPS_ILLEGAL);
  assert_int_equal(find_diagnostic(program, "left-open")->id, FORGOTTEN);
  assert_int_equal(sps_diagnostic_count(sps_program_context(program)), 2);
  discard(program);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(verdicts_agree_with_a_walk_of_all_paths),
      cmocka_unit_test(each_fault_shows_its_path),
      cmocka_unit_test(more_ids_than_one_batch_cross_blocks),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
