// Refutes the opposite of a claim by Fourier-Motzkin elimination, rounding each row to integers.
#include "targets/nvidia/ptx/inequalities.h"

#include <stdlib.h>
#include <string.h>

static bool add_products(int64_t a, int64_t b, int64_t c, int64_t d, int64_t *sum) {
  int64_t left = 0;
  int64_t right = 0;
  return !__builtin_mul_overflow(a, b, &left) && !__builtin_mul_overflow(c, d, &right) &&
         !__builtin_add_overflow(left, right, sum) && *sum != INT64_MIN;
}

Linear linear_sum(int64_t a_times, const Linear *a, int64_t b_times, const Linear *b) {
  Linear sum = {0};
  bool fits = add_products(a_times, a->constant, b_times, b->constant, &sum.constant);
  for (int i = 0; i < MAX_UNKNOWNS; i++) {
    fits &= add_products(a_times, a->factors[i], b_times, b->factors[i], &sum.factors[i]);
  }
  sum.is_lost = a->is_lost || b->is_lost || !fits;
  return sum;
}

// The greatest common divisor of the factors; 0 if all are 0.
static int64_t common_factor(const Linear *linear) {
  int64_t common = 0;
  for (int i = 0; i < MAX_UNKNOWNS && common != 1; i++) {
    for (int64_t other = llabs(linear->factors[i]); other != 0;) {
      int64_t rest = common % other;
      common = other;
      other = rest;
    }
  }
  return common;
}

bool is_linear_constant(const Linear *linear) {
  return !linear->is_lost && common_factor(linear) == 0;
}

// True if no integers satisfy the row.
static bool add_row(Inequalities *known, Linear row) {
  int64_t common = row.is_lost ? 0 : common_factor(&row);
  if (common == 0 && (row.is_lost || row.constant >= 0)) {
    return false;
  }
  if (common > 1) {
    for (int i = 0; i < MAX_UNKNOWNS; i++) {
      row.factors[i] /= common;
    }
    row.constant = (row.constant / common) - (row.constant % common < 0);
  }
  for (Linear *same = known->rows; same < known->rows + known->count; same++) {
    if (memcmp(same->factors, row.factors, sizeof row.factors) == 0) {
      same->constant = same->constant < row.constant ? same->constant : row.constant;
      return common == 0;
    }
  }
  if (known->count < MAX_INEQUALITIES) {
    known->rows[known->count++] = row;
  }
  return common == 0;
}

static Linear excess(const Linear *high, const Linear *low, int64_t gap) {
  Linear difference = linear_sum(1, high, -1, low);
  Linear constant = linear_constant(gap);
  return linear_sum(1, &difference, -1, &constant);
}

void assume_at_least(Inequalities *known, const Linear *high, const Linear *low, int64_t gap) {
  add_row(known, excess(high, low, gap));
}

// The unknown whose elimination makes the fewest rows, or -1 if none is left.
static int cheapest_unknown(const Inequalities *system) {
  int cheapest = -1;
  int least = 0;
  for (int unknown = 0; unknown < MAX_UNKNOWNS; unknown++) {
    int lower = 0;
    int upper = 0;
    for (int i = 0; i < system->count; i++) {
      lower += system->rows[i].factors[unknown] > 0;
      upper += system->rows[i].factors[unknown] < 0;
    }
    if (lower + upper > 0 && (cheapest < 0 || lower * upper < least)) {
      cheapest = unknown;
      least = lower * upper;
    }
  }
  return cheapest;
}

// True if that shows a contradiction.
static bool eliminate(const Inequalities *from, int unknown, Inequalities *to, int64_t *effort) {
  const Linear *end = from->rows + from->count;
  to->count = 0;
  for (const Linear *row = from->rows; row < end; row++) {
    int64_t factor = row->factors[unknown];
    ++*effort;
    if (factor == 0 && add_row(to, *row)) {
      return true;
    }
    for (const Linear *upper = from->rows; factor > 0 && upper < end; upper++) {
      ++*effort;
      if (upper->factors[unknown] < 0 &&
          add_row(to, linear_sum(-upper->factors[unknown], row, factor, upper))) {
        return true;
      }
    }
  }
  return false;
}

bool proves_at_least(const Inequalities *known, const Linear *high, const Linear *low, int64_t gap,
                     int64_t *effort) {
  Inequalities systems[2];
  Inequalities *system = systems;
  system->count = known->count;
  memcpy(system->rows, known->rows, (size_t)known->count * sizeof(Linear));
  bool is_refuted = add_row(system, excess(low, high, 1 - gap));
  for (int unknown = 0; !is_refuted && (unknown = cheapest_unknown(system)) >= 0;) {
    Inequalities *next = &systems[system == systems];
    is_refuted = eliminate(system, unknown, next, effort);
    system = next;
  }
  return is_refuted;
}
