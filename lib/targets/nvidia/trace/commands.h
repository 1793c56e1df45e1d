// The commands on Accel-Sim traces.
#ifndef SPS_TARGETS_NVIDIA_TRACE_COMMANDS_H
#define SPS_TARGETS_NVIDIA_TRACE_COMMANDS_H

#include "targets/language.h"

// A line of a kernelslist: a copy to the device, or the name of a kernel's trace.
typedef struct ListItem {
  const char *text;
  const char *path; // NULL for a copy
} ListItem;

typedef VEC(ListItem) KernelList;

bool is_kernel_list(const char *path);
KernelList read_kernel_list(Job *job);

// The file `name` in the folder that holds `neighbour`.
const char *path_beside(Arena *arena, const char *neighbour, const char *name);

sps_status prune_traces(Job *job);
sps_status check_traces(Job *job);

#endif
