// Loops with no plain counter, such as a binary search or a merge. Every way through two trips is
// run, and on each some measure must fall from the first to the second, while none rises.
//
// A measure is the distance between the sides of a comparison, which must not be negative, or the
// address of a load, negated: a walk through memory finds what it seeks, or faults.
#include "targets/nvidia/barriers/events.h"
#include "targets/nvidia/ptx/trip.h"

enum {
  MAX_MEASURES = 16,
  MAX_TRIP_STEPS = 1024,
  MAX_ENTRIES = 4,
  MAX_EXIT_EFFORT = 1 << 21,
  MAX_KERNEL_EFFORT = 1 << 25,
  FAR_BOUND = 1 << 30 // a measure that has so far to go could overflow
};

typedef struct Measure {
  int32_t pc;
  int high; // the argument of the comparison that is to be the greater; 0 for a load
} Measure;

// What one trip finds. The masks, here and below, have a bit for each measure.
typedef struct Readings {
  uint32_t taken;
  Linear values[MAX_MEASURES];
  Linear lows[MAX_MEASURES];
} Readings;

typedef struct Ranking {
  Loop *loop;
  Trip *trip;
  int32_t branch;
  int64_t last_effort;
  Measure measures[MAX_MEASURES];
  int count;
  uint32_t floored; // the lesser side is not negative whenever the loop goes on
  uint32_t steady;  // it rises on no way
  IntVec falls;     // by way: the measures that fall on it
  bool has_failed;
} Ranking;

static const Linear ZERO = {0};

static void add_measure(Ranking *ranking, int32_t pc, int high) {
  const Instruction *instruction = &ranking->loop->code[pc];
  if (ranking->count < MAX_MEASURES) {
    bool is_signed_order = high && instruction->mode > MODE_NE && instruction->types[0].is_signed;
    ranking->floored |= (uint32_t)is_signed_order << ranking->count;
    ranking->measures[ranking->count++] = (Measure){pc, high};
  }
}

static void find_measures(Ranking *ranking, bool of_loads) {
  Loop *loop = ranking->loop;
  find_causes(loop, ranking->branch, of_loads);
  for (int32_t i = 0; i < loop->causes.members.count; i++) {
    int32_t pc = loop->causes.members.items[i];
    const Instruction *instruction = &loop->code[pc];
    if (instruction->guard.kind != OPERAND_SINK) {
      continue;
    }
    if (of_loads && reads_memory(loop, instruction)) {
      add_measure(ranking, pc, 0);
    } else if (!of_loads && is_linear_comparison(instruction)) {
      add_measure(ranking, pc, 1);
      add_measure(ranking, pc, 2);
    }
  }
}

static bool is_far(const Linear *side) {
  return is_linear_constant(side) && (side->constant >= FAR_BOUND || side->constant <= -FAR_BOUND);
}

static void take_reading(Ranking *ranking, int index, Readings *readings) {
  Measure measure = ranking->measures[index];
  const Instruction *instruction = &ranking->loop->code[measure.pc];
  Linear high = measure.high ? read_compared(ranking->trip, instruction, measure.high) : ZERO;
  Linear *low = &readings->lows[index];
  *low = measure.high ? read_compared(ranking->trip, instruction, 3 - measure.high)
                      : read_address(ranking->trip, instruction);
  readings->values[index] = linear_sum(1, &high, -1, low);
  readings->taken |= (uint32_t)(!is_far(&high) && !is_far(low)) << index;
}

// Runs from `pc` through the exit's branch. Returns where the loop goes on, or SPS_NONE if the way
// leaves it. A branch that decides nothing of interest is skipped, with any loop behind it.
static int32_t run_trip(Ranking *ranking, int32_t pc, Readings *readings) {
  Loop *loop = ranking->loop;
  readings->taken = 0;
  for (int steps = 0, ended = false; pc != SPS_NONE && loop->body.has[pc]; steps++) {
    ranking->has_failed |= ranking->trip->is_lost || steps == MAX_TRIP_STEPS ||
                           ++loop->trip_effort > ranking->last_effort;
    if (ended || ranking->has_failed) {
      return ranking->has_failed ? SPS_NONE : pc;
    }
    for (int i = 0; i < ranking->count; i++) {
      if (ranking->measures[i].pc == pc) {
        take_reading(ranking, i, readings);
      }
    }
    ended = pc == ranking->branch;
    pc = loop->causes.has[pc] ? step_on_trip(ranking->trip, pc) : loop->facts->flow->joins[pc];
  }
  ranking->has_failed |= ranking->trip->is_lost;
  return SPS_NONE;
}

static void check_floors(Ranking *ranking, const Readings *readings) {
  ranking->floored &= readings->taken;
  FOR_EACH_BIT(i, ranking->floored) {
    if (!trip_proves(ranking->trip, &readings->lows[i], &ZERO, 0)) {
      ranking->floored &= ~(1U << i);
    }
  }
}

// The first trip may be a partial one, so the floors must hold for two.
static void enter_loop(Ranking *ranking, int32_t before, int32_t pc) {
  Readings readings;
  begin_trip(ranking->trip, &ranking->loop->code[before]);
  for (int trips = 0; trips < 2 && (pc = run_trip(ranking, pc, &readings)) != SPS_NONE; trips++) {
    check_floors(ranking, &readings);
  }
}

// The middle of two numbers lies below the greater only if their sum is not negative.
static void check_first_trips(Ranking *ranking) {
  Loop *loop = ranking->loop;
  const Lists *predecessors = &loop->facts->flow->predecessors;
  int entries = 0;
  ranking->floored *= !loop->body.has[0];
  for (int32_t i = 0; i < loop->body.members.count && ranking->floored; i++) {
    int32_t pc = loop->body.members.items[i];
    loop->trip_effort++;
    for (int32_t edge = predecessors->starts[pc]; edge < predecessors->starts[pc + 1]; edge++) {
      int32_t before = predecessors->items[edge];
      ranking->floored *= loop->body.has[before] || ++entries <= MAX_ENTRIES;
      ranking->trip->turns = 0;
      for (bool more = !loop->body.has[before]; more && ranking->floored && !ranking->has_failed;
           more = find_next_way(ranking->trip)) {
        enter_loop(ranking, before, pc);
      }
    }
  }
}

static void compare_trips(Ranking *ranking, const Readings *first, const Readings *second) {
  Trip *trip = ranking->trip;
  uint32_t falling = 0;
  ranking->steady &= first->taken & second->taken;
  FOR_EACH_BIT(i, ranking->steady) {
    const Linear *now = &second->values[i];
    bool is_bounded = !ranking->measures[i].high || trip_proves(trip, now, &ZERO, 0);
    if (is_bounded && trip_proves(trip, &first->values[i], now, 1)) {
      falling |= 1U << i;
    } else if (!is_bounded || !trip_proves(trip, &first->values[i], now, 0)) {
      ranking->steady &= ~(1U << i);
    }
  }
  ranking->has_failed |= falling == 0;
  VEC_PUSH(ranking->loop->facts->arena, &ranking->falls, (int32_t)falling);
}

static void run_two_trips(Ranking *ranking) {
  Trip *trip = ranking->trip;
  const Instruction *jump = &ranking->loop->code[ranking->branch];
  int32_t start =
      ranking->loop->body.has[jump->targets[0]] ? jump->targets[0] : ranking->branch + 1;
  Readings first;
  Readings second;
  begin_trip(trip, NULL);
  if (run_trip(ranking, start, &first) == SPS_NONE) {
    return;
  }
  FOR_EACH_BIT(i, ranking->floored & first.taken) {
    assume_at_least(&trip->known, &first.lows[i], &ZERO, 0);
  }
  if (run_trip(ranking, start, &second) != SPS_NONE && !trip_proves(trip, &ZERO, &ZERO, 1)) {
    check_floors(ranking, &second);
    compare_trips(ranking, &first, &second);
  }
}

static bool is_ranked_by(Loop *loop, int32_t branch, bool loads) {
  Ranking ranking = {loop, loop->trip, branch, .last_effort = loop->trip_effort + MAX_EXIT_EFFORT};
  find_measures(&ranking, loads);
  ranking.has_failed = ranking.count == 0;
  check_first_trips(&ranking);
  for (uint32_t assumed = ~ranking.floored; assumed != ranking.floored;) {
    assumed = ranking.floored;
    ranking.steady = (1U << ranking.count) - 1;
    ranking.falls.count = 0;
    loop->trip->turns = 0;
    for (bool more = true; more && !ranking.has_failed; more = find_next_way(loop->trip)) {
      run_two_trips(&ranking);
    }
  }
  for (int32_t i = 0; i < ranking.falls.count; i++) {
    ranking.has_failed |= ((uint32_t)ranking.falls.items[i] & ranking.steady) == 0;
  }
  return !ranking.has_failed && ranking.falls.count > 0; // else only an overflow makes it a loop
}

bool exit_is_ranked(Loop *loop, int32_t branch) {
  if (loop->code[branch].op != OP_BRANCH || loop->trip_effort > MAX_KERNEL_EFFORT) {
    return false;
  }
  if (!loop->trip) {
    loop->trip = ZERO_ARRAY(loop->facts->arena, Trip, 1);
    loop->trip->loop = loop;
  }
  return is_ranked_by(loop, branch, false) || is_ranked_by(loop, branch, true);
}
