// A wait for a counter to be at most N completes, in each of the counter's queues, every operation
// that has N or more behind it in that queue. Only the order within a queue is known.
#ifndef SPS_GFX1250_CHECK_QUEUES_H
#define SPS_GFX1250_CHECK_QUEUES_H

#include "support/bits.h"
#include "targets/amd/gfx1250/listing.h"

typedef enum Lane {
  LANE_LOAD, // these six are in the order of their Counters
  LANE_STORE,
  LANE_DS,
  LANE_SCALAR,
  LANE_TENSOR,
  LANE_ASYNC_LOAD,
  LANE_ASYNC_STORE,
  LANE_SCRATCH_STORE,
  LANE_VMEM_ADDRESS,
  LANE_SMEM_ADDRESS,
  LANE_DS_SOURCE,
  LANE_FLAT_SOURCE,
  LANE_BUFFER_SOURCE,
  LANE_PLAIN, // these four are in the order of their Kinds
  LANE_DOUBLE,
  LANE_TRANS,
  LANE_XDL,
  LANE_SLOTS,          // the rest need no wait, and only count
  LANE_DOUBTFUL_SLOTS, // later WMMAs, at which some sources end a gap
  LANE_DOUBTFUL_WAITS, // all VALU work, as one class
  LANE_COUNT
} Lane;

#define DATA_LANES LANE_VMEM_ADDRESS
#define WAITED_LANES LANE_SLOTS

static inline Counter counter_of(Lane lane) {
  static const uint8_t counters[WAITED_LANES] = {
      LOADCNT, STORECNT, DSCNT,   KMCNT,   TENSORCNT, ASYNCCNT, ASYNCCNT, STORECNT, XCNT,
      XCNT,    VM_VSRC,  VM_VSRC, VM_VSRC, VA_VDST,   VA_VDST,  VA_VDST,  VA_VDST};
  return (Counter)counters[lane];
}

// A bit for each data lane that the instruction enters.
static inline uint32_t lanes_entered(const Instruction *instruction) {
  uint32_t lanes = instruction->counters;
  if ((lanes & 1 << ASYNCCNT) && !(instruction->flags & READS_GLOBAL)) {
    return 1 << LANE_ASYNC_STORE;
  }
  return lanes == 1 << STORECNT && instruction->kind == KIND_SCRATCH ? 1 << LANE_SCRATCH_STORE
                                                                     : lanes;
}

static inline bool keeps_order(Lane lane) {
  return lane != LANE_SCALAR && lane != LANE_SMEM_ADDRESS;
}

// How many operations the wait may leave in the lane, or NO_WAIT.
static inline int32_t left_by(const Instruction *wait, Lane lane) {
  int32_t count = wait->waits[counter_of(lane)];
  return count == 0 || keeps_order(lane) ? count : NO_WAIT;
}

#endif
