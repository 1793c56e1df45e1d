// Arithmetic on strided intervals. A loop's counter is taken never to overflow.
#include "targets/ascend/pto/numbers.h"

// Larger bounds are dropped, so that no sum or difference of two overflows.
static const int64_t HUGE_BOUND = (int64_t)1 << 61;

static bool is_unknown(PtoNumber number) {
  return number.low < -HUGE_BOUND || number.low > HUGE_BOUND;
}

static PtoNumber between(int64_t low, int64_t high, int64_t stride) {
  PtoNumber number = {low, high > HUGE_BOUND ? INT64_MAX : high, low == high ? 0 : MAX(stride, 1)};
  return is_unknown(number) || stride > HUGE_BOUND ? ANY_NUMBER : number;
}

int64_t greatest_divisor(int64_t a, int64_t b) {
  while (b) {
    int64_t rest = a % b;
    a = b;
    b = rest;
  }
  return a < 0 ? -a : a;
}

PtoNumber pto_either(PtoNumber a, PtoNumber b) {
  if (is_unknown(a) || is_unknown(b)) {
    return ANY_NUMBER;
  }
  int64_t stride = greatest_divisor(greatest_divisor(a.stride, b.stride), a.low - b.low);
  return between(MIN(a.low, b.low), MAX(a.high, b.high), stride);
}

PtoNumber pto_sum(PtoNumber a, PtoNumber b) {
  if (is_unknown(a) || is_unknown(b)) {
    return ANY_NUMBER;
  }
  int64_t high = pto_is_bounded(a) && pto_is_bounded(b) ? a.high + b.high : INT64_MAX;
  return between(a.low + b.low, high, greatest_divisor(a.stride, b.stride));
}

static PtoNumber negated(PtoNumber a) {
  return pto_is_bounded(a) && !is_unknown(a) ? between(-a.high, -a.low, a.stride) : ANY_NUMBER;
}

// Saturates.
static int64_t times(int64_t a, int64_t factor) {
  int64_t product = 0;
  if (__builtin_mul_overflow(a, factor, &product)) {
    return a < 0 ? INT64_MIN : INT64_MAX;
  }
  return product;
}

static PtoNumber scaled(PtoNumber a, int64_t factor) {
  if (factor < 0) {
    a = negated(a);
    factor = -factor;
  }
  if (is_unknown(a)) {
    return factor ? ANY_NUMBER : pto_exactly(0);
  }
  return between(times(a.low, factor), times(a.high, factor), times(a.stride, factor));
}

PtoNumber pto_product(PtoNumber a, PtoNumber b) {
  if (pto_is_constant(b) && !is_unknown(b)) {
    return scaled(a, b.low);
  }
  if (pto_is_constant(a) && !is_unknown(a)) {
    return scaled(b, a.low);
  }
  if (a.low < 0 || b.low < 0) {
    return ANY_NUMBER;
  }
  return between(times(a.low, b.low), times(a.high, b.high), 1);
}

static PtoNumber quotient(PtoNumber a, int64_t divisor) {
  if (is_unknown(a)) {
    return ANY_NUMBER;
  }
  int64_t stride = a.low >= 0 && a.stride % divisor == 0 ? a.stride / divisor : 1;
  return between(a.low / divisor, pto_is_bounded(a) ? a.high / divisor : INT64_MAX, stride);
}

static PtoNumber modulo(PtoNumber a, int64_t divisor, bool is_unsigned) {
  if (a.low < 0) {
    return pto_is_constant(a) && !is_unsigned
               ? pto_exactly(a.low % divisor)
               : between(is_unsigned ? 0 : 1 - divisor, divisor - 1, 1);
  }
  if (pto_is_bounded(a) && a.low / divisor == a.high / divisor) {
    return between(a.low % divisor, a.high % divisor, a.stride);
  }
  int64_t stride = greatest_divisor(a.stride, divisor);
  return between(a.low % stride, divisor - stride + a.low % stride, stride);
}

static PtoNumber extreme(PtoNumber a, PtoNumber b, bool greatest) {
  if (a.high <= b.low || b.high <= a.low) {
    return (a.high <= b.low) == greatest ? b : a;
  }
  return greatest ? between(MAX(a.low, b.low), MAX(a.high, b.high), 1)
                  : between(MIN(a.low, b.low), MIN(a.high, b.high), 1);
}

static PtoNumber bitwise(PtoCode code, PtoNumber a, PtoNumber b) {
  if (pto_is_constant(a) && pto_is_constant(b)) {
    int64_t either = code == PTO_OR ? a.low | b.low : a.low ^ b.low;
    return pto_exactly(code == PTO_AND ? a.low & b.low : either);
  }
  PtoNumber mask = pto_is_constant(a) ? a : b;
  if (code != PTO_AND || !pto_is_constant(mask) || mask.low < 0) {
    return ANY_NUMBER;
  }
  bool low_bits = (mask.low & (mask.low + 1)) == 0;
  return low_bits ? modulo(pto_is_constant(a) ? b : a, mask.low + 1, true)
                  : between(0, mask.low, 1);
}

static PtoNumber comparison(int64_t true_for, PtoNumber a, PtoNumber b) {
  int64_t may_be = (a.low < b.high ? PTO_LESS : 0) | (a.high > b.low ? PTO_GREATER : 0) |
                   (a.low <= b.high && b.low <= a.high ? PTO_EQUAL : 0);
  return between(!(may_be & ~true_for), (may_be & true_for) != 0, 1);
}

static PtoNumber binary(const PtoOp *op, PtoNumber a, PtoNumber b) {
  bool divides = pto_is_constant(b) && b.low > 0;
  bool shifts = pto_is_constant(b) && b.low >= 0 && b.low < 61;
  if (op->is_unsigned && op->code != PTO_REMAINDER && (a.low < 0 || b.low < 0)) {
    return ANY_NUMBER;
  }
  switch (op->code) {
  case PTO_ADD:
    return pto_sum(a, b);
  case PTO_SUBTRACT:
    return pto_sum(a, negated(b));
  case PTO_MULTIPLY:
    return pto_product(a, b);
  case PTO_DIVIDE:
    return divides ? quotient(a, b.low) : ANY_NUMBER;
  case PTO_REMAINDER:
    return divides ? modulo(a, b.low, op->is_unsigned) : ANY_NUMBER;
  case PTO_MINIMUM:
  case PTO_MAXIMUM:
    return extreme(a, b, op->code == PTO_MAXIMUM);
  case PTO_SHIFT_LEFT:
    return shifts ? scaled(a, (int64_t)1 << b.low) : ANY_NUMBER;
  case PTO_SHIFT_RIGHT:
    return shifts && a.low >= 0 ? quotient(a, (int64_t)1 << b.low) : ANY_NUMBER;
  case PTO_COMPARE:
    return comparison(op->number, a, b);
  default:
    return bitwise(op->code, a, b);
  }
}

// What is left of `number` in a type of that width.
static PtoNumber fitted(PtoNumber number, int bits) {
  if (bits == 1) {
    return number.low >= 0 && number.high <= 1 ? number : between(0, 1, 1);
  }
  int64_t limit = bits > 1 && bits < 62 ? (int64_t)1 << (bits - 1) : HUGE_BOUND;
  bool endless = number.high == INT64_MAX && bits >= 32 && number.low < limit;
  return number.low >= -limit && (number.high < limit || endless) ? number : ANY_NUMBER;
}

static PtoNumber cast(const PtoOp *op, PtoNumber number) {
  // Extending the sign of `true` gives -1.
  bool from_truth = span_find(op->text, " i1 ") != NULL;
  bool changes = op->is_unsigned ? number.low < 0 : from_truth;
  return fitted(changes ? ANY_NUMBER : number, op->bits);
}

PtoNumber pto_compute(const PtoFile *file, const PtoOp *op, const PtoNumber *numbers) {
  if (op->code == PTO_CONSTANT) {
    return fitted(pto_exactly(op->number), op->bits);
  }
  PtoNumber a = numbers[pto_operand(file, op, 0)];
  if (op->code == PTO_CAST) {
    return cast(op, a);
  }
  PtoNumber b = numbers[pto_operand(file, op, 1)];
  if (op->code == PTO_SELECT) {
    PtoNumber c = numbers[pto_operand(file, op, 2)];
    if (pto_is_constant(a)) {
      return a.low ? b : c;
    }
    return pto_either(b, c);
  }
  return fitted(binary(op, a, b), op->code == PTO_COMPARE ? 1 : op->bits);
}
