#include "graph/ranges.h"

sps_status sps_sync(sps_program *program, const sps_insertion **insertions, size_t *count) {
  static const Rule missing = {"not-synced", NULL};
  *insertions = NULL;
  *count = 0;
  report_error(program->context, &missing, NOWHERE, "sync cannot be inserted yet");
  return SPS_UNDECIDED;
}
