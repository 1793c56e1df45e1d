// The pipes of each operation whose pipe depends on its chip or its operands, as pto-isa runs it.
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "targets/ascend/pto/lower.h"

typedef struct Row {
  const char *operation;
  const char *on_a3; // "" if the library has no such form
  const char *on_a5;
} Row;

static const char TILES[] =
    "%at = arith.constant 0 : i64\n"
    "%vec = pto.alloc_tile addr = %at : !pto.tile_buf<vec, 16x16xf32>\n"
    "%odd = pto.alloc_tile addr = %at : !pto.tile_buf<vec, 16x16xf32, valid=16x9>\n"
    "%mat = pto.alloc_tile addr = %at : !pto.tile_buf<mat, 16x16xf32>\n"
    "%left = pto.alloc_tile addr = %at : !pto.tile_buf<left, 16x16xf32>\n"
    "%right = pto.alloc_tile addr = %at : !pto.tile_buf<right, 16x16xf32>\n"
    "%acc = pto.alloc_tile addr = %at : !pto.tile_buf<acc, 16x16xf32>\n"
    "%bias = pto.alloc_tile addr = %at : !pto.tile_buf<bias, 1x16xf32>\n"
    "%scaling = pto.alloc_tile addr = %at : !pto.tile_buf<scaling, 1x16xf32>\n"
    "%near = pto.initialize_l2l_pipe{dir_mask = 3} (%at, %at) -> !pto.pipe\n"
    "%far = pto.initialize_l2g2l_pipe{dir_mask = 1} (%gm, %at) -> !pto.pipe\n"
    "%both = pto.initialize_l2g2l_pipe{dir_mask = 3} (%gm, %at, %at) -> !pto.pipe\n";

static const Row ROWS[] = {
    {"pto.tload ins(%gm) outs(%vec)", "MTE2", "MTE2"},
    {"pto.tload ins(%gm) outs(%mat)", "MTE2", "MTE2"},
    {"pto.tstore ins(%vec) outs(%gm)", "MTE3", "MTE3"},
    {"pto.tstore ins(%mat) outs(%gm)", "MTE3", "MTE3"},
    {"pto.tstore ins(%acc) outs(%gm)", "FIX", "FIX"},
    {"pto.tmov ins(%vec) outs(%vec)", "V", "V"},
    {"pto.tmov ins(%vec) outs(%mat)", "", "MTE3"},
    {"pto.tmov ins(%mat) outs(%left)", "MTE1", "MTE1"},
    {"pto.tmov ins(%mat) outs(%right)", "MTE1", "MTE1"},
    {"pto.tmov ins(%mat) outs(%bias)", "MTE1", "MTE1"},
    {"pto.tmov ins(%mat) outs(%scaling : !pto.tile_buf<scaling, 1x16xui64>)", "FIX", "FIX"},
    {"pto.tmov ins(%mat) outs(%scaling : !pto.tile_buf<scaling, 16x2x!pto.f8E8M0>)", "MTE1",
     "MTE1"},
    {"pto.tmov ins(%mat) outs(%mat)", "", ""},
    {"pto.tmov ins(%mat) outs(%vec)", "", ""},
    {"pto.tmov ins(%acc) outs(%mat)", "FIX", "FIX"},
    {"pto.tmov ins(%acc) outs(%vec)", "", "FIX"},
    {"pto.textract ins(%vec) outs(%vec)", "V", "V"},
    {"pto.textract ins(%vec) outs(%mat)", "", "MTE3"},
    {"pto.textract ins(%mat) outs(%left)", "MTE1", "MTE1"},
    {"pto.textract ins(%acc) outs(%mat)", "FIX", "FIX"},
    {"pto.textract ins(%acc) outs(%vec)", "", "FIX"},
    {"pto.tinsert ins(%vec) outs(%vec)", "V", "V"},
    {"pto.tinsert ins(%vec) outs(%mat)", "", "MTE3"},
    {"pto.tinsert ins(%acc) outs(%mat)", "FIX", "FIX"},
    {"pto.tinsert ins(%acc) outs(%vec)", "", "FIX"},
    {"pto.tfillpad ins(%vec) outs(%vec)", "V", "V"},
    {"pto.tfillpad ins(%mat) outs(%mat)", "MTE2", "MTE2"},
    {"pto.texpands ins(%at) outs(%vec)", "V", "V"},
    {"pto.texpands ins(%at) outs(%mat)", "MTE2", "MTE2"},
    {"pto.tadd ins(%mat, %mat) outs(%mat)", "", ""},
    {"pto.tci ins(%at) outs(%vec)", "S", "S"},
    {"pto.tci ins(%at, %vec) outs(%vec)", "V", "V"},
    {"pto.tconcat ins(%vec, %odd) outs(%vec)", "V", "V"},
    {"pto.tconcat ins(%odd, %vec) outs(%vec)", "V S", "V"},
    {"pto.tconcatidx ins(%vec, %vec, %vec, %vec) outs(%vec)", "V S", "V"},
    {"pto.tsels ins(%vec, %vec, %vec, %at) outs(%vec)", "V S", "V"},
    {"pto.tdivs ins(%vec, %at) outs(%vec : !pto.tile_buf<vec, 16x16xf32>)", "V", "V"},
    {"pto.tdivs ins(%vec, %at) outs(%vec : !pto.tile_buf<vec, 16x16xi32>)", "V", "V S"},
    {"pto.tscatter ins(%vec, %vec) outs(%vec)", "V S", "V"},
    {"pto.mgather ins(%gm, %vec) outs(%vec)", "S MTE2", "S V"},
    {"pto.mgather ins(%gm, %gm) outs(%mat)", "S MTE2", "S MTE2"},
    {"pto.mscatter ins(%vec, %vec) outs(%gm)", "S MTE3", "S V"},
    {"pto.tpush(%acc, %near)", "FIX", "FIX"},
    {"pto.tpush(%vec, %near)", "MTE3", "MTE3"},
    {"pto.tpop(%vec, %near)", "MTE2", "V"},
    {"pto.tpop(%mat, %near)", "MTE2", "MTE1"},
    {"pto.tpop(%vec, %far)", "MTE2", "MTE2"},
    {"pto.tpop(%vec, %both)", "MTE2", "V"},
    {"pto.tpop(%vec, %near)\npto.tfree(%near)", "S", "V"},
    {"pto.tpop(%mat, %near)\npto.tfree(%near)", "S", "MTE1"},
};

typedef struct Trial {
  sps_context *context;
  const Row *row;
  AscendChip chip;
} Trial;

static sps_status try_row(void *argument) {
  const Trial *trial = argument;
  Arena *arena = arena_create(trial->context);
  const char *chip = trial->chip == ASCEND_A5 ? "a5" : "a3";
  Source source = {"row.pto", span_of(arena_format(
                                  arena,
                                  "module attributes {pto.target_arch = \"%s\"} {\n"
                                  "func.func @f(%%gm: !pto.ptr<f32, gm>) {\n%s%s\nreturn\n}\n}\n",
                                  chip, TILES, trial->row->operation))};
  const Module *module = pto_study(arena, pto_parse(arena, &source));
  Phases phases = pto_phases(module, trial->chip, pto_op(module, module->kernels[0].end - 2));
  Text pipes = {.arena = arena};
  for (int32_t i = 0; i < phases.count; i++) {
    text_format(&pipes, "%s%s", i ? " " : "", ASCEND_PIPE_NAMES[phases.pipes[i]]);
  }
  const char *expected = trial->chip == ASCEND_A5 ? trial->row->on_a5 : trial->row->on_a3;
  if (strcmp(text_string(&pipes), expected) != 0) {
    fail_msg("%s on %s: '%s', not '%s'", trial->row->operation, chip, text_string(&pipes),
             expected);
  }
  arena_dispose(arena);
  return SPS_OK;
}

static void each_form_has_the_pipes_of_the_library(void **state) {
  (void)state;
  sps_context *context = NULL;
  assert_int_equal(sps_context_create(NULL, NULL, &context), SPS_OK);
  for (size_t row = 0; row < COUNT_OF(ROWS); row++) {
    for (AscendChip chip = ASCEND_A3; chip <= ASCEND_A5; chip++) {
      assert_int_equal(protect(context, try_row, &(Trial){context, &ROWS[row], chip}), SPS_OK);
    }
  }
  sps_context_destroy(context);
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(each_form_has_the_pipes_of_the_library)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
