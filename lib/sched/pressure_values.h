// The values that a block's tokens hold, and the pressure that an order gives them. Nodes count
// from the block's first.
#ifndef SPS_SCHED_PRESSURE_VALUES_H
#define SPS_SCHED_PRESSURE_VALUES_H

#include "graph/pressure.h"
#include "graph/region.h"

typedef struct Load {
  int32_t of[SPS_MAX_CLASSES];
} Load;

typedef struct Value {
  sps_token token;
  int32_t size;
  int32_t last_user; // the node that last wrote or read it, as written
  int32_t reader_count;
  int16_t register_class;
  bool is_live_out;
} Value;

typedef struct Values {
  int32_t node_count;
  int32_t class_count;
  int32_t count;
  Value *items;
  int32_t *starts; // into `used`: node n reads from 2n to 2n + 1, and writes from there to 2n + 2
  int32_t *used;   // no value twice for one node
  Load limits;
  Load at_entry;
  Load unread; // of `at_entry`, what is gone before the first node
  Load total;
} Values;

// NOLINTBEGIN(bugprone-macro-parentheses): `at` is being declared
#define FOR_READS(values, node, at)                                                                \
  for (const int32_t *at = (values)->used + (values)->starts[2 * (node)],                          \
                     *end_ = (values)->used + (values)->starts[2 * (node) + 1];                    \
       at != end_; at++)
#define FOR_WRITES(values, node, at)                                                               \
  for (const int32_t *at = (values)->used + (values)->starts[2 * (node) + 1],                      \
                     *end_ = (values)->used + (values)->starts[2 * (node) + 2];                    \
       at != end_; at++)
// NOLINTEND(bugprone-macro-parentheses)

static inline bool is_dead(const Value *value) {
  return value->reader_count == 0 && !value->is_live_out;
}

// In the context's scratch arena. The program has classes.
Values find_values(const sps_program *program, sps_block block);

// A NULL `order` is the written one.
Load measure_pressure(Arena *arena, const Values *values, const int32_t *order);

// How far `peaks` lie above the limits, over all classes.
int64_t excess_of(const Values *values, const Load *peaks);

// An order that keeps the dependences.
typedef struct Guide {
  const int32_t *order;
  Load peaks;
} Guide;

typedef enum SweepKind { SWEEP_DOWN, SWEEP_UP, SWEEP_GREEDY } SweepKind;

// pressure_low.c: one sweep over `given`, which usually lowers it. It knows nothing of barriers.
Guide lower_pressure(const Region *region, const Values *values, const Guide *given,
                     SweepKind kind);

#endif
