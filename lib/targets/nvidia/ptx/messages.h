// How messages name a kernel's instructions and mbarriers, and what they say when a warp stops.
#ifndef SPS_TARGETS_NVIDIA_PTX_MESSAGES_H
#define SPS_TARGETS_NVIDIA_PTX_MESSAGES_H

#include "targets/nvidia/ptx/machine.h"

typedef struct Subject {
  sps_context *context;
  const Module *module;
  const Kernel *kernel;
  const Flow *flow;
  const ClusterLog *log;
} Subject;

// For a ClusterLog, whose `user` is a Subject.
const char *describe_ptx_site(void *subject, Arena *arena, int32_t pc);
const char *describe_shared_mbarrier(void *subject, Arena *arena, uint32_t address);

// These return the verdict.
sps_status report_doubt(Subject *subject, const Doubt *doubt);
sps_status report_missing_shape(const Subject *subject, bool of_cluster);

void report_idle_wait(Subject *subject, int32_t pc);

#endif
