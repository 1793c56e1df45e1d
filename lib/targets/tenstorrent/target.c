#include "targets/target.h"

#include "targets/tenstorrent/launch.h"

static void wormhole(sps_program *program) { set_target_dialect(program, &WORMHOLE_DIALECT); }
static void blackhole(sps_program *program) { set_target_dialect(program, &BLACKHOLE_DIALECT); }

const Target TENSTORRENT_TARGETS[] = {{.name = "wormhole", .describe = wormhole},
                                      {.name = "blackhole", .describe = blackhole},
                                      {.name = NULL}};
