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
  bool ends_fenced;
  int32_t calls_to[3]; // by core; a call within a region counts twice
  IdUse ids;
} Kernel;

enum { IS_POPPED = 1, IS_RESHAPED = 2, IS_REBOUND = 4, IS_UNSTEADY = 8 };

typedef struct Module {
  const PtoFile *file;
  Arena *arena;
  Kernel *kernels; // by function
  Table kernel_names;

  // By value.
  PtoNumber *numbers;
  Areas *areas;
  uint8_t *traits;
  bool areas_grew;

  IntVec *overwrites; // by operation: for a pop, the earlier pops whose slot it may take
  bool *is_guarded;   // by operation: a pop whose tile is proven free when its slot is taken
} Module;

// Evaluates every function, as if any loop could run any number of times.
Module *pto_study(Arena *arena, const PtoFile *file);

// The kernel that a call runs; NULL if the file does not define it.
const Kernel *pto_callee(const Module *module, const PtoOp *call);

// Finds the numbers and areas of a function's values, or forgets what unrolling made of them.
void pto_settle_values(Module *module, const Kernel *kernel);

// Works out the results of one operation that has no region.
void pto_evaluate(Module *module, const PtoOp *op);

// The numbers that a for loop's counter takes from trip `first` on, every `period` trips.
PtoNumber pto_counter(const Module *module, const PtoOp *loop, int64_t first, int64_t period);

void pto_find_overwrites(Module *module, const Kernel *kernel);

static inline const PtoOp *pto_op(const Module *module, int32_t index) {
  return &module->file->ops.items[index];
}

static inline PtoNumber operand_number(const Module *module, const PtoOp *op, int32_t index) {
  return module->numbers[pto_operand(module->file, op, index)];
}

static inline Areas operand_areas(const Module *module, const PtoOp *op, int32_t index) {
  return module->areas[pto_operand(module->file, op, index)];
}

#endif
