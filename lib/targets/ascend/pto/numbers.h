// What is known of an integer: it is one of low, low + stride, ..., high.
#ifndef SPS_TARGETS_PTO_NUMBERS_H
#define SPS_TARGETS_PTO_NUMBERS_H

#include "targets/ascend/pto/pto.h"

// A constant has a stride of 0. A `high` of INT64_MAX is no bound, and a `low` of INT64_MIN means
// that nothing is known. True is 1.
typedef struct PtoNumber {
  int64_t low;
  int64_t high;
  int64_t stride;
} PtoNumber;

#define ANY_NUMBER ((PtoNumber){INT64_MIN, INT64_MAX, 1})

static inline PtoNumber pto_exactly(int64_t value) { return (PtoNumber){value, value, 0}; }
static inline bool pto_is_constant(PtoNumber number) { return number.stride == 0; }

static inline bool pto_is_bounded(PtoNumber number) {
  return number.low != INT64_MIN && number.high != INT64_MAX;
}

int64_t greatest_divisor(int64_t a, int64_t b);
PtoNumber pto_either(PtoNumber a, PtoNumber b);
PtoNumber pto_sum(PtoNumber a, PtoNumber b);
PtoNumber pto_product(PtoNumber a, PtoNumber b);

// The result of an operation from PTO_CONSTANT to PTO_SELECT, given the numbers of all values.
PtoNumber pto_compute(const PtoFile *file, const PtoOp *op, const PtoNumber *numbers);

#endif
