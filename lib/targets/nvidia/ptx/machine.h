// Runs the warps of one cluster over a kernel's slice, and logs what they do to barriers.
//
// Lanes at the same instruction run together, as a strand. Since no schedule changes what a thread
// computes, each warp simply runs to its end. Only when shared memory steers control do the warps
// take turns and wait at their barriers (order.c), so that loads see the right stores (memory.c).
#ifndef SPS_TARGETS_NVIDIA_PTX_MACHINE_H
#define SPS_TARGETS_NVIDIA_PTX_MACHINE_H

#include "targets/nvidia/ptx/facts.h"
#include "targets/nvidia/ptx/value.h"

enum { SHARED_BYTES = 1 << 18, PAGE_BYTES = 256, SHARED_PAGES = SHARED_BYTES / PAGE_BYTES };

// The stretches of shared memory to follow, the bytes there that are read in a race, and where the
// mbarriers are. All are learnt by running, and the run then starts again.
typedef struct Watch {
  bool pages[SHARED_PAGES];
  int32_t page_count;
  uint8_t racy[SHARED_BYTES / 8];
  uint64_t mbarriers[SHARED_BYTES / 512]; // a bit for each 8 bytes
  bool changes_after_standstill;          // some byte that is read does
} Watch;

typedef enum DoubtKind {
  DOUBT_NONE,
  DOUBT_VALUE, // `what` depends on an unknown value
  DOUBT_TENSOR_BYTES,
  DOUBT_NOT_MODELLED, // `what` says why
  DOUBT_STEPS,
  DOUBT_DIVERGED // no doubt at all: lanes wait for each other at `pc` and `other`
} DoubtKind;

// Why a warp stopped.
typedef struct Doubt {
  DoubtKind kind;
  int32_t pc;
  const char *what;
  Cause cause;
  int32_t other; // a second instruction, or SPS_NONE
  int32_t warp;
} Doubt;

typedef enum StrandState { STRAND_READY, STRAND_PARKED, STRAND_WAITING } StrandState;

typedef struct Strand {
  int32_t pc;
  uint32_t lanes;
  StrandState state;
  int32_t first_wait; // the events that it waits for
  int32_t wait_end;
} Strand;

// What each lane last asked of a try_wait or test_wait.
typedef struct Poll {
  uint32_t addresses[32];
  int32_t phases[32]; // a parity, or the number of an arrival
  int32_t times[32];  // how many events the warp had logged
} Poll;

typedef struct StackWord StackWord;

typedef struct Warp {
  WarpLog *log;
  int32_t index;
  uint32_t live;
  Strand strands[32];
  int32_t strand_count;
  Value *registers;
  Table word_numbers;
  VEC(StackWord) words;
  Poll *polls;
  uint32_t *override_uses; // for each override, by lane
  int32_t idle_trips;      // round loops that wait on memory, since its last event
  bool gmma_open;
  uint32_t committed; // the lanes that have issued no tcgen05 work since a commit
  // For cp.async and for bulk copies: the lanes with copies in no group, those of them that have
  // waited for groups since, and where.
  uint32_t uncommitted[2];
  uint32_t waited[2];
  int32_t wait_pc[2];
} Warp;

typedef struct Side Side;
typedef struct Order Order;
typedef struct Cell Cell;
typedef struct TensorMap TensorMap;

typedef struct Machine {
  // Set by the caller, in an otherwise zeroed machine.
  Arena *arena;
  const Flow *flow;
  const Slice *slice;
  const Launch *launch;
  Facts *facts;
  const uint32_t *corner; // of the cluster in the grid; NULL for any cluster
  Watch *watch;
  uint64_t steps_left;

  // The results.
  WarpLog *logs;
  int32_t warp_count;
  Doubt doubt;
  bool found_race;
  int32_t idle_wait; // a wait_group that misses copies which are never committed, or SPS_NONE

  const Instruction *code;
  Warp *warps;
  int32_t rank_count;
  int32_t event_count;
  int32_t *poll_numbers;     // by instruction
  int32_t *override_numbers; // by instruction
  uint64_t names_made;
  Side **sides; // by edge
  uint32_t *visits;
  uint32_t visit;
  IntVec work;
  VEC(Value) saved;
  Order *order;        // NULL while shared memory is not followed
  bool waits;          // the warps keep to the order, which has not come to a standstill
  uint64_t forgets_at; // the steps left when, after a standstill, shared memory becomes unknown
  Cell **pages;
  Table map_numbers;
  VEC(TensorMap) maps;
  bool maps_unknown;
} Machine;

// One instruction, in some lanes of one warp.
typedef struct Step {
  Machine *machine;
  Warp *warp;
  const Instruction *instruction;
  int32_t pc;
  uint32_t lanes;
} Step;

// The cause of a value that the instruction itself leaves unknown.
static inline Cause own_result(const Step *step) { return (Cause){CAUSE_RESULT, step->pc, 0}; }

// warp.c
void run_cluster(Machine *machine);
void stop_warp(const Step *step, Doubt doubt);
void stop_unmodelled(const Step *step, const char *why);
bool spend_steps(const Step *step, uint64_t steps);
void add_strand(Warp *warp, Strand strand);
void execute_step(const Step *step); // anything but a branch; heeds the guard

// registers.c. What is read may be in `room`, and lasts until the next write.
const Value *read_ptx_operand(const Step *step, const Operand *operand, Value *room);
const Value *read_argument(const Step *step, int index, Value *room);
const Value *require_known(const Step *step, const Value *value, const char *what); // or NULL
void write_ptx_result(const Step *step, int index, const Value *value);
uint64_t new_value_name(Machine *machine);
void forget_slot(const Step *step, int32_t slot, Cause cause);
void forget_results(const Step *step, Cause cause);
void run_arithmetic(const Step *step);
void load_param(const Step *step);
void apply_override(const Step *step);

typedef struct Guard {
  uint32_t passing;
  uint32_t unsure;
  Cause cause;
} Guard;

Guard read_guard(const Step *step);
bool may_strand_lanes(const Step *step); // of a guard that is not known

// branches.c: adds a strand for each way that the lanes go.
void run_branch(const Step *step);
Cause unknown_choice(const Step *step); // of a guard, or of an index into a list of targets

// lanes.c
uint32_t awaited_lanes(const Step *step);
void run_across_lanes(const Step *step);
void log_join(const Step *step, uint32_t lanes, uint32_t awaited);

// barriers.c
int32_t log_event(const Step *step, WarpEvent event);
bool require_cluster(const Step *step);
bool read_named_barrier(const Step *step, WarpEvent *event);
void run_barrier(const Step *step);
void commit_copies(const Step *step, bool bulk);
void track_groups(const Step *step);
Poll *poll_record(const Step *step, int32_t pc);
void log_poll_as_wait(const Step *step, const Poll *look); // `look` is the first that failed

// resources.c
void run_resource(const Step *step);

// memory.c
void run_memory(const Step *step);
void clobber_shared(const Step *step, uint32_t address, uint32_t size, Cause cause);
void clobber_argument(const Step *step, int index, uint32_t size, Cause cause);
void clobber_skipped(const Step *step, const Instruction *store, Cause cause);

// overwrites.c. The first two mark the suspects; the second says whether to run again.
extern const char OVERWRITE_DOUBT[];
void foresee_mbarriers(Facts *facts, Watch *watch, bool *suspects);
bool learn_mbarriers(const Machine *machine, bool *suspects);
void watch_overwrites(const Step *step, uint32_t size,
                      const Cause *unsure); // that it runs; or NULL
void doubt_overwrite(const Step *step, int32_t store, Cause cause);

// stack.c. An access lies within eight aligned bytes.
void store_on_stack(const Step *step, uint32_t lane, uint32_t offset, const Value *data);
void load_from_stack(const Step *step, uint32_t lane, uint32_t offset, Value *loaded);
void clobber_stack(const Step *step, uint32_t offset, uint32_t size, Cause cause);
uint64_t hash_stack(const Step *step); // of what is known

// An option for the line that stored a value, such as an atomic's, need not settle what is loaded.
static inline Cause blame_for_load(const Step *step, Cause stored) {
  bool is_own = stored.kind == CAUSE_UNSET || stored.kind == CAUSE_RESULT;
  return is_own ? own_result(step) : stored;
}

// False if it is no address in shared memory.
static inline bool to_shared(const Instruction *instruction, uint64_t bits, uint32_t *address) {
  *address = (uint32_t)bits;
  return (instruction->flags & FLAG_SHARED) || is_in_window(bits, SHARED_WINDOW);
}

// tensor_maps.c
void run_tensor_map(const Step *step);
bool read_tensor_bytes(const Step *step, Value *bytes);

// order.c
Order *order_create(Machine *machine);
void order_apply(Machine *machine, const Warp *warp, int32_t number);
bool order_passes(Machine *machine, const Warp *warp, int32_t number);
const uint32_t *order_clock(const Machine *machine, const Warp *warp); // by warp

#endif
