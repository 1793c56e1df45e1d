// The scheduling of one block: what its steps share, and the steps, in the order in which they run.
#ifndef SPS_SCHED_TASK_H
#define SPS_SCHED_TASK_H

#include "oracle/oracle.h"
#include "sched/clock.h"
#include "sched/ranks.h"
#include "sched/search.h"

// An order and the lanes that make it legal.
typedef struct Schedule {
  int32_t *order;
  int32_t *lanes;   // by pair
  uint32_t *cycles; // by node; NULL in one that is not timed
  uint32_t length;
} Schedule;

// The order of the pairs on each lane. Any pass that keeps to it is never stuck.
typedef struct Plan {
  const int32_t *lanes; // by pair; NULL leaves the choice to the oracle
  const int32_t *gate;  // by node: the node that must not go before it, or SPS_NONE; may be NULL
} Plan;

typedef struct Task {
  Region region;
  Pairs pairs;
  Oracle oracle;
  Clock clock;
  const sps_options *options;

  uint32_t *head; // by node: its earliest start, by the dependences alone
  uint32_t *tail; // by node: from its start to the block's end, likewise
  uint32_t lower_bound;
  int fine_bits; // see ranks.h
  uint32_t written_length;
  bool written_is_legal;
  Plan plan;

  Schedule best; // meaningful once `has_best`; its arrays are the result's
  bool has_best;
} Task;

static inline int64_t search_steps_or(const Task *task, int64_t by_default) {
  uint64_t given = task->options->search_steps;
  return given ? (int64_t)MIN(given, (uint64_t)INT64_MAX) : by_default;
}

Schedule schedule_create(const Task *task);
void schedule_copy(const Task *task, Schedule *to, const Schedule *from);

// Makes `candidate` the best, whatever its length.
void adopt(Task *task, const Schedule *candidate);

// Puts the written order in `best` with its times, legal or not.
void time_as_written(Task *task);

// Leaves a schedule in `best`, or reports why there is none.
sps_status schedule_block(Task *task);

// bounds.c: `head`, `tail` and a bound in linear time; then a tighter bound at the cost of a sort;
// and a weak one for a region that is narrowed.
void find_bounds(Task *task);
void tighten_bound(Task *task);
uint32_t bound_without_edges(const Task *task);

// By node: from its start to the end, through gates too. `order` is topological with them.
void find_heights(const Region *region, const int32_t *gate, const int32_t *order,
                  uint32_t *height);

// witness.c: whether the written order is legal, and its lanes; then some legal order, or a report
// of why there is none.
bool lanes_as_written(Task *task, int32_t *lanes);
sps_status find_witness(Task *task, Schedule *witness);
// The search alone: it reports nothing, and reads only the task's graph, pairs and options.
SearchOutcome search_for_witness(const Task *task, Schedule *witness);

// plan.c: moves urgent pairs ahead in `witness`, and sets the task's plan and heights from it.
void make_plan(Task *task, Schedule *witness);

// emitter.c: the only ways to a timed schedule. Each asks the oracle for every node, and returns
// false if it is refused for good. `replay` takes the order and the lanes that `schedule` holds.
bool run_pass(Task *task, const sps_picker *picker, const Plan *plan, Schedule *schedule);
bool replay(Task *task, Schedule *schedule);

// By node, in a pass that failed. In the scratch arena.
typedef enum Fate { NOT_REACHED, GONE, REFUSED } Fate;
Fate *find_fates(const Region *region, const Schedule *failed);

// pickers.c: longest path first among the nodes that can start soonest; and nearest to an order
// (NULL: the written one). Their memory is scratch.
sps_picker critical_path_picker(Task *task);
sps_picker order_picker(Task *task, const int32_t *order);

// dead_end.c: a way round the dead end that the oracle's further rules made in `failed`.
sps_status escape_dead_end(Task *task, Schedule *failed);

// hiders.c: for a block with a node that hides a lane, just after a pass has failed. Gives SPS_OK
// with a schedule, SPS_ILLEGAL with a report, or SPS_UNDECIDED with neither.
sps_status search_round_hiders(Task *task, Schedule *found);

// blocked.c: reports where holding back the signals of the written order ends. Returns the
// pairs that it names.
IntVec report_blocked(Task *task, bool proved);

// improve.c: searches on from `best`, as far as the effort allows.
void improve(Task *task);

// pressure.c: runs last if the program has register classes, and may adopt another schedule.
void respect_pressure(Task *task);

#endif
