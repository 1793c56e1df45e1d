#include "check/analyses.h"

sps_status check_progress(const sps_program *program, const Arrangement *arrangement) {
  (void)arrangement;
  static const Rule unchecked = {"not-checked", NULL};
  report_error(program->context, &unchecked, NOWHERE, "parties cannot be checked yet");
  return SPS_UNDECIDED;
}
