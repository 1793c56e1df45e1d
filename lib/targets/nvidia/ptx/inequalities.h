// Linear inequalities over a few integers, and what follows from them.
#ifndef SPS_TARGETS_NVIDIA_PTX_INEQUALITIES_H
#define SPS_TARGETS_NVIDIA_PTX_INEQUALITIES_H

#include <stdbool.h>
#include <stdint.h>

enum { MAX_UNKNOWNS = 24, MAX_INEQUALITIES = 96 };

// A constant, plus a multiple of each unknown.
typedef struct Linear {
  int64_t constant;
  int64_t factors[MAX_UNKNOWNS];
  bool is_lost; // a number has overflowed, so it says nothing
} Linear;

// None of the rows is negative.
typedef struct Inequalities {
  Linear rows[MAX_INEQUALITIES];
  int count;
} Inequalities;

static inline Linear linear_constant(int64_t constant) { return (Linear){.constant = constant}; }

Linear linear_sum(int64_t a_times, const Linear *a, int64_t b_times, const Linear *b);
bool is_linear_constant(const Linear *linear);

// Adds that `high` is at least `low` plus `gap`. It may be forgotten, which only proves less.
void assume_at_least(Inequalities *known, const Linear *high, const Linear *low, int64_t gap);

// Whether the same follows from what is known. `effort` counts the rows that were worked out.
bool proves_at_least(const Inequalities *known, const Linear *high, const Linear *low, int64_t gap,
                     int64_t *effort);

#endif
