// Strided intervals against plain arithmetic on their members.
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "support/random.h"
#include "targets/ascend/pto/numbers.h"

static PtoNumber random_number(Random *random, int64_t *member) {
  int64_t low = random_below(random, 24) - 6;
  int64_t stride = random_percent(random, 50) ? 0 : 1 + random_below(random, 6);
  int32_t steps = 1 + random_below(random, 6);
  *member = low + stride * random_below(random, steps + 1);
  if (random_percent(random, 10)) {
    return ANY_NUMBER;
  }
  return (PtoNumber){low, stride && random_percent(random, 30) ? INT64_MAX : low + stride * steps,
                     stride};
}

// False where the operation has no defined result.
static bool apply(const PtoOp *op, int64_t a, int64_t b, int64_t *result) {
  bool a_is_less = op->is_unsigned ? (uint64_t)a < (uint64_t)b : a < b;
  int64_t order = a_is_less ? PTO_LESS : PTO_GREATER;
  int64_t by = b ? b : 1;
  int64_t shift = b & 31;
  const int64_t results[] = {
      [PTO_ADD] = a + b,
      [PTO_SUBTRACT] = a - b,
      [PTO_MULTIPLY] = a * b,
      [PTO_DIVIDE] = op->is_unsigned ? (int64_t)((uint64_t)a / (uint64_t)by) : a / by,
      [PTO_REMAINDER] = op->is_unsigned ? (int64_t)((uint64_t)a % (uint64_t)by) : a % by,
      [PTO_MINIMUM] = a_is_less ? a : b,
      [PTO_MAXIMUM] = a_is_less ? b : a,
      [PTO_AND] = a & b,
      [PTO_OR] = a | b,
      [PTO_XOR] = a ^ b,
      [PTO_SHIFT_LEFT] = a * ((int64_t)1 << shift),
      [PTO_SHIFT_RIGHT] = op->is_unsigned ? (int64_t)((uint64_t)a >> shift) : a >> shift,
      [PTO_CAST] = a,
      [PTO_COMPARE] = (op->number & (a == b ? PTO_EQUAL : order)) != 0};
  *result = results[op->code];
  return b && (b == shift || (op->code != PTO_SHIFT_LEFT && op->code != PTO_SHIFT_RIGHT));
}

static void every_result_is_a_member(void **state) {
  (void)state;
  Random random = {1};
  int32_t operands[] = {0, 1};
  PtoFile file = {.operands = {operands, 2, 2}};
  int constants = 0;
  for (int trial = 0; trial < 200000; trial++) {
    int64_t a = 0;
    int64_t b = 0;
    int64_t result = 0;
    PtoNumber numbers[2];
    numbers[0] = random_number(&random, &a);
    numbers[1] = random_number(&random, &b);
    PtoOp op = {.text = span_of(""), .bits = 64};
    op.code = (PtoCode)(PTO_ADD + random_below(&random, PTO_SELECT - PTO_ADD));
    op.number = random_below(&random, 8);
    op.is_unsigned = random_percent(&random, 30);
    PtoNumber found = pto_compute(&file, &op, numbers);
    if (apply(&op, a, b, &result) && found.low != INT64_MIN) {
      assert_true(found.low <= result && result <= found.high);
      assert_true(found.stride ? (result - found.low) % found.stride == 0
                               : found.low == found.high);
      constants += pto_is_constant(found);
    }
  }
  assert_true(constants > 20000);
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(every_result_is_a_member)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
