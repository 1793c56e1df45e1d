// Dense ranges take other routes through every pass. Each program here has a twin that one more
// node, which touches nothing else, makes dense; the two must get the same answers.
#include "core/fixture.h"
#include "core/ledger.h"
#include "generate.h"
#include "sync/stages.h"

enum { BALLAST = 700, CELLS = 120, NODES = 200 };

static sps_node add_toucher(sps_program *program, const sps_token *reads, uint32_t read_count,
                            const sps_token *written, sps_pipe pipe, uint32_t latency) {
  sps_node_info info;
  sps_node_init(&info);
  info.reads = reads;
  info.read_count = read_count;
  info.writes = written;
  info.write_count = written != NULL;
  info.pipe = pipe;
  info.latency = latency;
  sps_node node = SPS_NONE;
  assert_ok(sps_add_node(program, &info, &node));
  return node;
}

static void add_ballast(sps_program *program, bool is_heavy) {
  sps_token reads[BALLAST];
  assert_ok(sps_add_token(program, NULL, &reads[0]));
  for (uint64_t at = 0; at < BALLAST; at++) {
    reads[at] = reads[0];
    assert_ok(sps_add_range(program, NULL, reads[0], at, at + 1, NULL));
  }
  add_toucher(program, reads, is_heavy ? BALLAST : 1, NULL, SPS_NONE, 1);
  assert_int_equal(find_footprints(program).is_dense, is_heavy);
}

static sps_status verdict_without(const sps_program *program, const sps_insertion *insertions,
                                  size_t count, int32_t pair) {
  sps_insertion *kept = NEW_ARRAY(&program->context->scratch, sps_insertion, count);
  int32_t kept_count = 0;
  for (size_t i = 0; i < count; i++) {
    kept[kept_count] = insertions[i];
    kept_count += insertions[i].pair != pair;
  }
  sps_status status = sps_check(with_insertions(program, kept, kept_count));
  sps_drop_diagnostics(program->context, 0);
  return status;
}

static void sync_and_check_agree(void **state) {
  (void)state;
  int32_t faults = 0;
  for (uint64_t seed = 0; seed < 300; seed++) {
    sps_context *context = NULL;
    assert_ok(sps_context_create(NULL, NULL, &context));
    Recipe recipe = {.pipes = 3,
                     .ids = 4,
                     .tokens = 12,
                     .longest_run = 6,
                     .oddities = true,
                     .depth = (int32_t)(seed % 3),
                     .blocks = seed % 5 ? 0 : 6,
                     .rules = seed % 2 ? SPS_CAUSAL_RULE : 0};
    sps_program *twins[2];
    for (int32_t is_dense = 0; is_dense < 2; is_dense++) {
      add_ballast(twins[is_dense] = generate(context, &recipe, seed), is_dense);
    }
    const sps_insertion *insertions = NULL;
    size_t count = 0;
    assert_ok(sps_sync(twins[1], &insertions, &count));
    assert_ok(verdict_without(twins[0], insertions, count, INT32_MAX));
    for (int32_t pair = SPS_NONE; pair < 8; pair++) {
      sps_status plain = verdict_without(twins[0], insertions, count, pair);
      assert_int_equal(verdict_without(twins[1], insertions, count, pair), plain);
      faults += plain == SPS_ILLEGAL;
    }
    sps_context_destroy(context);
  }
  assert_true(faults > 1000);
}

// Phases of narrow or wide reads or writes, as in tiled code.
static sps_program *tiled_program(uint64_t seed, bool is_dense) {
  Random random = {seed};
  sps_program *program = new_program();
  assert_ok(sps_add_token(program, NULL, NULL));
  for (int32_t node = 0, phase = 0; node < NODES; node++) {
    phase = node % 50 ? phase : random_below(&random, 4);
    int32_t form = random_percent(&random, 3) ? random_below(&random, 4) : phase;
    uint64_t first = (uint64_t)random_below(&random, form & 1 ? 8 : CELLS);
    sps_token token = 0;
    if (!(form & 1) || random_percent(&random, 50)) {
      assert_ok(
          sps_add_range(program, NULL, 0, first, first + (form & 1 ? CELLS - 20 : 2), &token));
    }
    add_toucher(program, &token, !(form & 2), form & 2 ? &token : NULL, SPS_NONE,
                (uint32_t)random_below(&random, 60));
  }
  add_ballast(program, is_dense);
  return program;
}

static void schedules_and_dependences_agree(void **state) {
  (void)state;
  int32_t broken = 0;
  int32_t narrowed = 0;
  for (uint64_t seed = 0; seed < 100; seed++) {
    sps_program *plain = tiled_program(seed, false);
    sps_program *dense = tiled_program(seed, true);
    assert_ok(schedule_at(plain, SPS_FAST));
    assert_ok(schedule_at(dense, SPS_FAST));
    assert_ok(sps_check_order(plain, sps_order(dense), NULL));
    assert_int_equal(lengths_of(dense).as_written, lengths_of(plain).as_written);
    assert_true(lengths_of(dense).lower_bound <= lengths_of(plain).reached);
    narrowed += lengths_of(dense).lower_bound < lengths_of(plain).lower_bound;
    Random random = {seed};
    for (int32_t trial = 0; trial < 20; trial++) {
      sps_node order[NODES + 1];
      memcpy(order, sps_order(plain), sizeof order);
      int32_t at = random_below(&random, NODES - 4);
      int32_t other = at + 1 + random_below(&random, 4);
      order[at] = sps_order(plain)[other];
      order[other] = sps_order(plain)[at];
      sps_status verdict = sps_check_order(plain, order, NULL);
      assert_int_equal(sps_check_order(dense, order, NULL), verdict);
      broken += verdict == SPS_ILLEGAL;
    }
    discard(plain);
    discard(dense);
  }
  assert_in_range(broken, 200, 1800);
  assert_in_range(narrowed, 20, 99);
}

// In `form`, bit 0 has the whole come first, bit 1 makes it the one that is written, and bit 2 puts
// a sliding window in its place.
static int64_t peak_bytes(int32_t rows, int32_t form) {
  Ledger ledger = {0};
  sps_context *context = NULL;
  sps_program *program = NULL;
  assert_ok(sps_context_create(ledger_allocator, &ledger, &context));
  assert_ok(sps_program_create(context, &program));
  assert_ok(sps_add_pipe(program, "rows", NULL));
  assert_ok(sps_add_pipe(program, "whole", NULL));
  assert_ok(sps_add_pool(program, NULL, 8, NULL));
  assert_ok(sps_connect_pipes(program, 0, form & 1, !(form & 1)));
  assert_ok(sps_add_token(program, NULL, NULL));
  for (int32_t node = 0; node < 2 * rows; node++) {
    bool is_whole = (node < rows) == (form & 1);
    bool writes = is_whole == ((form & 2) != 0);
    uint64_t row = (uint64_t)(node % rows);
    sps_token token = 0;
    if (!is_whole || (form & 4)) {
      assert_ok(sps_add_range(program, NULL, 0, row, row + (is_whole ? rows : 1), &token));
    }
    add_toucher(program, &token, !writes, writes ? &token : NULL, is_whole, 4);
  }
  const sps_insertion *insertions = NULL;
  size_t count = 0;
  assert_int_equal(schedule_at(program, SPS_FAST), SPS_ILLEGAL); // for want of sync
  assert_non_null(find_diagnostic(program, "unordered-conflict"));
  assert_ok(sps_sync(program, &insertions, &count));
  // One pair will do, but for windows; past 1,000 rows some are placed with no walk.
  assert_in_range(count, 2, form < 4 && rows <= 1000 ? 2 : rows / 4);
  sps_context_destroy(context);
  return ledger.peak_bytes;
}

static void memory_grows_with_the_rows_not_their_square(void **state) {
  (void)state;
  for (int32_t form = 0; form < 8; form++) {
    assert_true(peak_bytes(10000, form) < 16 * peak_bytes(1000, form));
  }
}

static void pieces_have_a_limit(void **state) {
  (void)state;
  enum { ROWS = 1 << 16, PIECES_PER_NODE = 160 }; // at least: spans of every width
  sps_program *program = new_program();
  sps_token wide = SPS_NONE;
  assert_ok(sps_add_pipe(program, NULL, NULL));
  assert_ok(sps_add_token(program, NULL, NULL));
  for (uint64_t width = 1; width <= ROWS; width *= 2) {
    for (uint64_t row = 0; row < ROWS; row += width) {
      assert_ok(sps_add_range(program, NULL, 0, row, row + width, NULL));
    }
  }
  assert_ok(sps_add_range(program, NULL, 0, 1, ROWS - 1, &wide));
  for (int32_t node = 0; node < MAX_RANGE_PIECES / PIECES_PER_NODE; node++) {
    add_toucher(program, &wide, 1, &wide, 0, 1);
  }
  assert_int_equal(sps_check(program), SPS_BAD_INPUT);
  assert_non_null(find_diagnostic(program, PAST_LIMIT.name));
  assert_reported(program, "more than 67108864 pieces");
  discard(program);
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(sync_and_check_agree),
                                     cmocka_unit_test(schedules_and_dependences_agree),
                                     cmocka_unit_test(pieces_have_a_limit),
                                     cmocka_unit_test(memory_grows_with_the_rows_not_their_square)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
