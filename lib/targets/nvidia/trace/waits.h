// Which waits of a kernel nothing can complete. As in Accel-Sim, one set of mbarriers serves the
// whole kernel, and order and counts play no part.
#ifndef SPS_TARGETS_NVIDIA_TRACE_WAITS_H
#define SPS_TARGETS_NVIDIA_TRACE_WAITS_H

#include "support/table.h"
#include "targets/nvidia/trace/instruction.h"

typedef struct WaitedOn WaitedOn;
typedef struct WaitShape WaitShape;

typedef struct Waits {
  sps_context *context;
  Table by_address;
  VEC(WaitedOn) mbarriers;
  Table by_shape;
  VEC(WaitShape) shapes;
  sps_place hidden_arrival; // line 0 if there is none
  int64_t total;
  int64_t dropped;
  int64_t spared; // of those that Accel-Sim drops
} Waits;

Waits waits_begin(sps_context *context);

// Takes note of an instruction. Returns a wait's tag, else SPS_NONE.
int32_t waits_add(Waits *waits, const Sass *sass, sps_place place);

// Decides on each wait once all instructions are in, and reports by mbarrier.
void waits_decide(Waits *waits);
bool waits_keep(const Waits *waits, int32_t tag);

#endif
