// Whether what one core writes reaches the others in time: vector clocks over the pipes of a block,
// run along what each of its cores was seen to do.
#ifndef SPS_TARGETS_PTO_CROSS_CORE_DATA_H
#define SPS_TARGETS_PTO_CROSS_CORE_DATA_H

#include "targets/ascend/cross_core.h"
#include "targets/ascend/pto/kernel.h"

enum { BLOCK_CORES = 3 }; // the cube core, then its vector cores

typedef enum Deed {
  USES_SHARED,
  SETS_EVENT, // `id` numbers the pair of pipes and the event
  AWAITS_EVENT,
  FENCES,
  SETS_FLAG, // between cores
  AWAITS_FLAG
} Deed;

// A barrier has an id past those of the hardware.
enum { BARRIER_FLAG = 2 * FLAG_IDS, TRACED_FLAGS };

typedef struct Act {
  int32_t op;
  int16_t id;
  uint8_t deed;
  uint8_t pipe; // PIPE_ALL: the whole core
  uint8_t mode; // FlagMode
} Act;

typedef struct Trace {
  VEC(Act) acts;
  bool is_rough; // it has work that may not run, or lacks events or waits that may
} Trace;

// Reports the first two operations that nothing is shown to order.
sps_status pto_check_shares(const Module *module, const Trace traces[BLOCK_CORES]);

#endif
