// What is known of a file's functions and values, beyond their text.
#ifndef SPS_TARGETS_PTO_KERNEL_H
#define SPS_TARGETS_PTO_KERNEL_H

#include "support/table.h"
#include "targets/ascend/pto/numbers.h"
#include "targets/ascend/pto/tiles.h"

// Some bytes that a value may stand for. Each argument in global memory, and each popped tile, is
// one made-up byte of its own.
typedef struct Area {
  Space space;
  int32_t owner; // the value that has that byte, or SPS_NONE
  PtoNumber address;
  int64_t size;  // 0: anywhere in the space
  int32_t pitch; // if not 0, only the first `width` bytes of every `pitch` belong to it
  int32_t width;
} Area;

typedef struct Areas {
  const Area *items;
  int32_t count; // 0 for a value that is no memory
} Areas;

// For each pair of pipes, a bit for each id.
typedef struct IdUse {
  uint8_t masks[ASCEND_PIPES][ASCEND_PIPES];
} IdUse;

// The same for flags and buffer locks together; see `flag_pool`.
enum { LOCK_POOL = ASCEND_PIPES * ASCEND_PIPES };

typedef struct IdSet {
  uint32_t masks[LOCK_POOL + 1];
} IdSet;

static inline int32_t flag_pool(const PtoOp *op) { return (op->from * ASCEND_PIPES) + op->to; }

typedef struct Kernel {
  const PtoFunction *function;
  int32_t first; // its body's operations
  int32_t end;
  AscendCore cores[2]; // that run it
  int32_t core_count;
  bool has_sections;
  bool has_work; // on a pipe, or unknown
  bool has_flags;
  bool has_run_time_ids;
  bool has_calls;
  bool has_locks;
  bool has_scalar_accesses;
  bool reaches_fixed_scratch; // some tile lies where the library keeps its own
  bool ends_fenced;
  int32_t calls_to[3]; // by core; a call within a region counts twice
  IdUse ids;
} Kernel;

enum {
  IS_POPPED = 1,
  IS_RESHAPED = 2,
  IS_REBOUND = 4,
  IS_UNSTEADY = 8,
  IS_LENT = 16,   // a slot of a local FIFO
  IS_NEEDED = 32, // some use of it needs an address
  IS_SCALE = 64   // a PTO_BIND_SCALE gives it its address
};

// What else may use the bytes of a FIFO's slots.
typedef struct Intruder {
  const PtoOp *op; // NULL if nothing does
  bool is_sure;    // it does, and nothing holds the other core back meanwhile
} Intruder;

typedef struct Module {
  const PtoFile *file;
  Arena *arena;
  Kernel *kernels; // by function
  Table kernel_names;

  // By value.
  PtoNumber *numbers;
  Areas *areas;
  uint8_t *traits;
  Areas *rings;       // of a popped tile: its ring's bytes, if anything else may lie there
  int32_t *tensor_of; // of an argument in global memory: the first that calls may bind it to
  bool areas_grew;

  // By operation; these and `rings` are NULL if the file has no pop.
  IntVec *overwrites;  // the pops whose slot a pop may take, or a free may hand back
  bool *is_guarded;    // a pop whose tile is proven free when its slot is taken
  Intruder *intruders; // in the local ring that a pop is from

  // By operation: twice each place that it shares with other cores, and 1 more if it writes there.
  // NULL if the cores share none.
  IntVec *shares;
  int32_t shared_count;
  bool guards_shares; // flags between cores must be ordered with these operations

  const IdSet *ignored_ids; // lowering leaves out their flags and locks; may be NULL
} Module;

// Evaluates every function, as if any loop could run any number of times.
Module *pto_study(Arena *arena, const PtoFile *file);

// NULL if the file does not define it.
const Kernel *pto_kernel_named(const Module *module, Span name);

// The kernel that a call runs; NULL if it is no call, or the file does not define it.
const Kernel *pto_callee(const Module *module, const PtoOp *op);

// By function: whether another calls it.
bool *pto_find_called(const Module *module);

// Whether it may wait for others, or run on past a fence, in a way that is not known.
bool pto_is_unknown_wait(const Module *module, const PtoOp *op);

// A bit for each id that a set or a wait may name.
uint8_t pto_flag_ids(const Module *module, const PtoOp *op);

// -1 if that is not known.
int64_t pto_count_trips(const Module *module, const PtoOp *loop);

// Finds the numbers and areas of a function's values, or forgets what unrolling made of them.
void pto_settle_values(Module *module, const Kernel *kernel);

// Works out the results of one operation that has no region.
void pto_evaluate(Module *module, const PtoOp *op);

// The numbers that a for loop's counter takes from trip `first` on, every `period` trips.
PtoNumber pto_counter(const Module *module, const PtoOp *loop, int64_t first, int64_t period);

Areas pto_joined(const Module *module, Areas known, Areas more);

// For areas with no owner: whether they may have a byte in common.
bool pto_areas_meet(const Area *a, const Area *b);

// The type that the operand's definition gives it. False if that is no tile's.
bool pto_operand_type(const Module *module, const PtoOp *op, int32_t index, TileType *type);

// Whether the library leaves this scratch tile alone.
bool pto_ignores(const Module *module, AscendChip chip, const PtoOp *op, int32_t operand);

// The kind that ptoas must be told of a function with flags; ANY_CORE if it needs no telling.
AscendCore pto_unstated_core(const Module *module, const Kernel *kernel);

void pto_find_overwrites(Module *module, const Kernel *kernel);

// These fill in `tensor_of` and `shares`.
void pto_bind_tensors(Module *module);
void pto_find_shares(Module *module);

static inline const PtoOp *pto_op(const Module *module, int32_t index) {
  return &module->file->ops.items[index];
}

static inline PtoNumber operand_number(const Module *module, const PtoOp *op, int32_t index) {
  return module->numbers[pto_operand(module->file, op, index)];
}

static inline Areas operand_areas(const Module *module, const PtoOp *op, int32_t index) {
  return module->areas[pto_operand(module->file, op, index)];
}

// `numbers` is by value.
static inline PtoNumber pto_event_id(const PtoFile *file, const PtoOp *op,
                                     const PtoNumber *numbers) {
  return op->operand_count ? numbers[pto_operand(file, op, 0)] : pto_exactly(op->number);
}

// SPS_NONE unless it is a known part of global memory.
static inline int32_t pto_tensor_at(const Module *module, const Area *area) {
  return area->space == SPACE_GM && area->owner != SPS_NONE ? module->tensor_of[area->owner]
                                                            : SPS_NONE;
}

static inline bool pto_is_ignored(const Module *module, int32_t pool, int64_t id) {
  return module->ignored_ids && ((module->ignored_ids->masks[pool] >> id) & 1U);
}

static inline IntVec pto_slots_taken(const Module *module, const PtoOp *op) {
  return module->overwrites ? module->overwrites[op - module->file->ops.items] : (IntVec){0};
}

// SPACE_GM for an operand that is absent, or no memory.
static inline Space pto_space(const Module *module, const PtoOp *op, int32_t index) {
  bool is_known = index < op->operand_count && operand_areas(module, op, index).count;
  return is_known ? operand_areas(module, op, index).items[0].space : SPACE_GM;
}

static inline const Area *pto_fixed_scratch(void) {
  enum { START = 184 * 1024, SIZE = 8 * 1024 };
  static const Area AREA = {
      .space = SPACE_VEC, .owner = SPS_NONE, .address = {START, START, 0}, .size = SIZE};
  return &AREA;
}

#endif
