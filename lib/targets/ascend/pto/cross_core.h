// Whether the cube and vector parts of a .pto kernel can hang each other, or race.
#ifndef SPS_TARGETS_PTO_CROSS_CORE_H
#define SPS_TARGETS_PTO_CROSS_CORE_H

#include "targets/ascend/pto/cross_core_data.h"
#include "targets/ascend/pto/operations.h"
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

// Whether the cores meet or share memory at all.
bool pto_involves_others(const Module *module);

// The launch that was judged has no cores if none was.
sps_status pto_check_cross_core(Job *job, const Module *module, AscendLaunch *launch);

// For cross_core*.c and shares.c alone.

typedef struct Argument {
  Span name; // without '%'
  int64_t value;
} Argument;

typedef struct CrossPlan {
  Arena *arena;
  const Module *module;
  const PtoFile *file;
  int32_t *callees; // by operation: the function that it calls, or SPS_NONE
  // By operation: how many before it matter to other cores, directly or through a call; and the
  // same with the flags and barriers between pipes counted too.
  int32_t *crossings[2];
  bool *takes_part; // by function: it meets other cores or shares memory, itself or through a call
  bool with_fifos;
  bool credits_by_halves; // of a FIFO's ring; otherwise they come back for the whole of it
  bool hides_block;       // a block's index and their number are not known
  bool has_syncall;
  bool *is_for_first_vector;   // by operation: a function or section that the second one skips
  const PtoFunction *parts[2]; // the cube's and the vector's; either may be NULL
  AscendLaunch launch;
  int32_t blocks;
  int32_t max_steps;
  VEC(Argument) arguments;
} CrossPlan;

static inline Span bare_name(const PtoValue *value) {
  Span name = value->name;
  return span_starts(name, "%") ? span_between(name.start + 1, span_end(name)) : name;
}

static inline AscendCore section_kind(const PtoOp *section) {
  return span_ends(section->name, "cube") ? CUBE_CORE : VECTOR_CORE;
}

FlagMode flag_mode(const PtoFile *file, const PtoOp *op);

CrossPlan plan_launch(const Job *job, const Module *module, bool with_fifos);

// These two fill in the plan, before any core is run.
void survey_flags(CrossPlan *plan);
void survey_fifos(CrossPlan *plan);

// A use of a FIFO that only one kind of core opens or uses, or NULL. The file is then only a part.
const PtoOp *find_loose_end(const PtoFile *file);

// One core's side of a FIFO.
typedef struct Fifo {
  const PtoOp *opener;
  int64_t first_flag;
  int64_t slots;
  int64_t directions;
  int64_t pushes;
  int64_t pops;
  int64_t frees;
  int64_t credits; // that it has taken
} Fifo;

// The slot that a tile of a local FIFO holds.
typedef struct Loan {
  int32_t fifo;
  int64_t pop; // counted from 1
} Loan;

// What a wait holds up.
typedef enum Stall {
  STALLS_CORE,
  STALLS_PIPE,      // and, through the flags between pipes, those that wait for it
  STALLS_PIPE_ALONE // less than it really does
} Stall;

// One core as its part is run.
typedef struct CoreRun {
  const CrossPlan *plan;
  Lowering *lowering;
  CrossCore *cross;
  const char *const *names;
  Site *sites; // by operation; a NULL title until it is used
  PtoNumber *numbers;
  int64_t *counters; // by operation: of a for loop, counted from 0 if its start is not known
  Stall stall;
  bool is_whole; // of all cores so far
  int64_t steps_left;

  int32_t core;
  AscendCore kind;
  int32_t block;
  int32_t subblock;
  bool has_ffts;
  Trace *trace;                  // NULL if the cores share nothing
  Loan *loans;                   // by value; NULL if no FIFO lends a slot
  int32_t guesses;               // the open branches of which one arm stands for both
  VEC(Fifo) fifos;               // those in scope; the number of a FIFO's value is its index
  sps_party lanes[ASCEND_PIPES]; // PIPE_S stands for the whole core
  bool lags[ASCEND_PIPES];       // PIPE_S has waited since this pipe was last handed work
  bool is_busy[ASCEND_PIPES];    // it has been handed work since all pipes last drained
  sps_object links[ASCEND_PIPES][ASCEND_PIPES][ASCEND_EVENT_IDS + 1];
} CoreRun;

void begin_core(CoreRun *run);
Site site_of(CoreRun *run, const PtoOp *op);

// For several operations, any of them may have run.
void trace_work(CoreRun *run, int32_t first, int32_t last);
void trace_within(const CoreRun *run, const PtoOp *op);
void trace_flag(const CoreRun *run, const PtoOp *op, bool sets, AscendPipe pipe, FlagMode mode,
                int64_t id);
void trace_barrier(const CoreRun *run, const PtoOp *op, AllMode mode);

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

// Runs each core's part. Returns BLOCK_CORES traces for each block, or NULL if nothing is shared.
const Trace *lower_cores(const CrossPlan *plan, sps_program *program, Stall stall);

#endif
