#include "graph/footprint.h"

Footprints find_footprints(const sps_program *program) {
  return (Footprints){program->nodes.items, program->accesses.items, program->token_names.count,
                      NULL};
}
