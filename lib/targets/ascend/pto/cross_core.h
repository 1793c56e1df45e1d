// Whether the cube and vector parts of a .pto kernel can hang each other.
#ifndef SPS_TARGETS_PTO_CROSS_CORE_H
#define SPS_TARGETS_PTO_CROSS_CORE_H

#include "targets/ascend/cross_core.h"
#include "targets/ascend/pto/numbers.h"
#include "targets/language.h"

enum { JUDGES_LAUNCH = 1 << CHECK | 1 << SYNC | 1 << SCHEDULE };

// clang-format off
#define PTO_CROSS_CORE_OPTIONS \
  {"launch", "TYPE", \
   "1:2, 1:1, 1:0 or 0:1 (mix), or cube or vector (default: the parts there are)", JUDGES_LAUNCH}, \
  {"blocks", "N", "the blocks that are launched (default: 1)", JUDGES_LAUNCH}, \
  {"cores", "N", "the cube cores that the chip has (default: enough)", JUDGES_LAUNCH}, \
  {"needs-all-cores", NULL, "the runtime's barrier awaits every core of the chip", JUDGES_LAUNCH}, \
  {"part", "NAME", "a function that the launch runs, if the file has several kernels", JUDGES_LAUNCH}, \
  {"arg", "NAME=VALUE", "the value of an integer argument, such as arg3=16", JUDGES_LAUNCH}
// clang-format on

// SPS_OK at once if the file has no operation between cores. Unless an option describes the launch,
// FIFOs that cannot be judged are left out, and the job's summary says so.
sps_status pto_check_cross_core(Job *job, const PtoFile *file);

// For cross_core*.c alone.

typedef struct Argument {
  Span name; // without '%'
  int64_t value;
} Argument;

typedef struct CrossPlan {
  Arena *arena;
  const PtoFile *file;
  int32_t *callees; // by operation: the function that it calls, or SPS_NONE
  // By operation: how many before it matter to other cores, directly or through a call; and the
  // same with the flags and barriers between pipes counted too.
  int32_t *crossings[2];
  bool with_fifos;
  bool has_syncall;
  bool *is_for_first_vector;   // by operation: a function or section that the second one skips
  const PtoFunction *parts[2]; // the cube's and the vector's; either may be NULL
  AscendLaunch launch;
  int32_t blocks;
  VEC(Argument) arguments;
} CrossPlan;

static inline Span bare_name(const PtoValue *value) {
  Span name = value->name;
  return span_starts(name, "%") ? span_between(name.start + 1, span_end(name)) : name;
}

static inline bool is_arithmetic(const PtoOp *op) {
  return op->code >= PTO_CONSTANT && op->code <= PTO_SELECT;
}

static inline AscendCore section_kind(const PtoOp *section) {
  return span_ends(section->name, "cube") ? CUBE_CORE : VECTOR_CORE;
}

// Includes the forms that ptoas has yet to lower, and those that are not known.
bool is_fifo_operation(const PtoOp *op);

// These two fill in the plan, before any core is run.
void survey_flags(CrossPlan *plan);
void survey_fifos(CrossPlan *plan);

// Whether each FIFO is pushed and popped, by both kinds of core. If not, the file is only a part.
bool has_whole_fifos(const PtoFile *file);

// One core's side of a FIFO.
typedef struct Fifo {
  const PtoOp *opener;
  int64_t first_flag;
  int64_t slots;
  int64_t directions;
  int64_t pushes;
  int64_t pops;
  int64_t frees;
} Fifo;

// One core as its part is run.
typedef struct CoreRun {
  const CrossPlan *plan;
  Lowering *lowering;
  CrossCore *cross;
  const char *const *names;
  Site *sites; // by operation; a NULL title until it is used
  PtoNumber *numbers;
  int64_t *counters; // by operation: of a for loop, counted from 0 if its start is not known
  bool by_pipe;
  bool is_whole; // of all cores so far
  int64_t steps_left;

  int32_t core;
  AscendCore kind;
  int32_t block;
  int32_t subblock;
  bool has_ffts;
  VEC(Fifo) fifos;               // those in scope; the number of a FIFO's value is its index
  sps_party lanes[ASCEND_PIPES]; // PIPE_S stands for the whole core
  bool lags[ASCEND_PIPES];       // PIPE_S has waited since this pipe was last handed work
  bool is_busy[ASCEND_PIPES];    // it has been handed work since all pipes last drained
  sps_object links[ASCEND_PIPES][ASCEND_PIPES][ASCEND_EVENT_IDS + 1];
} CoreRun;

void begin_core(CoreRun *run);

// Ends the core's run; always returns false.
bool give_up(CoreRun *run, const PtoOp *op, const char *reason);
bool give_up_on(CoreRun *run, const PtoOp *op, int32_t value);

// For flags and barriers, within a core or between cores. False if the run ends here.
bool perform_sync(CoreRun *run, const PtoOp *op);

// A set or a wait on a flag between cores, as `op` or a part of it. False if the run ends here.
bool use_flag(CoreRun *run, const PtoOp *op, bool sets, AscendPipe pipe, FlagMode mode, int64_t id);

void open_fifo(CoreRun *run, const PtoOp *op);

// Both are false if the run ends here. A FIFO closes where its region ends.
bool perform_fifo(CoreRun *run, const PtoOp *op);
bool close_fifos(CoreRun *run, const PtoOp *end);

// Runs each core's part. With `by_pipe`, a wait stops only the pipe that it names.
void lower_cores(const CrossPlan *plan, sps_program *program, bool by_pipe);

#endif
