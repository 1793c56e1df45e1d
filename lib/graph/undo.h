// Several calls that describe the machine, made as one.
#ifndef SPS_GRAPH_UNDO_H
#define SPS_GRAPH_UNDO_H

#include "graph/program.h"

// Runs `describe`, which must pin no id, and leaves the machine as it was if that fails. Unwinds.
sps_status describe_or_undo(sps_program *program, sps_status (*describe)(void *argument),
                            void *argument);

#endif
