#include "targets/target.h"

#include "support/context.h"
#include "targets/amd/gfx1250/hardware.h"

static void describe_gfx1250(sps_program *program) {
  static const char *const units[] = {"salu", "valu", "trans", "xdl", "smem", "lds", "vmem", "tdm"};
  sps_context *context = sps_program_context(program);
  for (size_t unit = 0; unit < COUNT_OF(units); unit++) {
    must(context, sps_add_unit(program, units[unit], 1, NULL));
  }
  // Ids -2 and -4 belong to the trap handler.
  must(context, sps_allow_ids(program, CLUSTER_BARRIER, CLUSTER_BARRIER));
  must(context, sps_allow_ids(program, WORKGROUP_BARRIER, LAST_NAMED_BARRIER));
}

const Target AMD_TARGETS[] = {{"gfx1250", describe_gfx1250}, {NULL, NULL}};
