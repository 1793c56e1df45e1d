// How a kernel is launched: what the file fixes, and what the options add.
#ifndef SPS_TARGETS_NVIDIA_PTX_LAUNCH_H
#define SPS_TARGETS_NVIDIA_PTX_LAUNCH_H

#include "targets/language.h"
#include "targets/nvidia/ptx/module.h"

// A number given for the parameter at an offset, or for a line.
typedef struct Given {
  uint32_t where;
  uint64_t value;
} Given;

typedef VEC(Given) Givens;

// What the instructions of one line yield. The last value repeats.
typedef struct Override {
  uint32_t line;
  bool by_thread; // else by each thread's first, second, ... run of the line
  VEC(uint64_t) values;
} Override;

typedef struct Launch {
  uint32_t block[3]; // each of the three shapes is 0 if it is not known
  uint32_t cluster[3];
  uint32_t grid[3];
  Givens params;
  Givens map_bytes;
  Givens line_bytes;
  uint32_t tensor_bytes; // for all other copies; 0 if it is not given
  VEC(Override) overrides;
  uint32_t registers; // of each thread at the start; 0 if it is not known or does not matter
  uint64_t steps;
  bool trusts_stores; // that are not known to miss the mbarriers
  bool skips_invals;  // that an unknown branch decides
} Launch;

extern const Option PTX_OPTIONS[];

// Sets `used[i]` if the job's setting i applies to this kernel.
Launch read_ptx_launch(const Job *job, const Kernel *kernel, bool *used);

// resources.c. Completes `registers`, and makes a setmaxnreg that cannot block a plain instruction.
void settle_entry_registers(Kernel *kernel, Launch *launch);

static inline uint64_t volume(const uint32_t shape[3]) {
  return (uint64_t)shape[0] * shape[1] * shape[2];
}

// The last one given, or NULL.
static inline const Given *find_given(const Givens *givens, uint32_t where) {
  for (int32_t i = givens->count - 1; i >= 0; i--) {
    if (givens->items[i].where == where) {
      return &givens->items[i];
    }
  }
  return NULL;
}

// The variable that holds `offset`, or NULL. One of no size extends to the end.
const Variable *variable_at(const Variables *variables, uint32_t offset);

#endif
