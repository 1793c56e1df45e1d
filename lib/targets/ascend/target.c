#include "targets/target.h"

#include <stdio.h>

#include "support/context.h"
#include "targets/ascend/ascend.h"
#include "targets/ascend/cross_core.h"

const char *const ASCEND_PIPE_NAMES[] = {"S", "V", "MTE2", "MTE3", "MTE1", "M", "FIX", "ALL"};

#define TO(pipe) (1U << PIPE_##pipe)

// Whom each pipe can signal, as the vendor's manual gives it for A2 and A3.
static const unsigned VECTOR_FLAGS[ASCEND_PIPES] = {[PIPE_S] = TO(V) | TO(MTE2) | TO(MTE3),
                                                    [PIPE_V] = TO(S) | TO(MTE2) | TO(MTE3),
                                                    [PIPE_MTE2] = TO(S) | TO(V) | TO(MTE3),
                                                    [PIPE_MTE3] = TO(S) | TO(V) | TO(MTE2)};
static const unsigned CUBE_FLAGS[ASCEND_PIPES] = {
    [PIPE_MTE2] = TO(M) | TO(MTE1) | TO(MTE3) | TO(FIX),
    [PIPE_MTE3] = TO(MTE1) | TO(MTE2) | TO(FIX),
    [PIPE_MTE1] = TO(M) | TO(MTE2) | TO(MTE3) | TO(FIX),
    [PIPE_M] = TO(MTE1) | TO(MTE2) | TO(FIX),
    [PIPE_FIX] = TO(M) | TO(MTE1) | TO(MTE2) | TO(MTE3)};
// The manual has no table for A5. There ptoas also signals between S and MTE1.
static const unsigned A5_CUBE_FLAGS[ASCEND_PIPES] = {[PIPE_S] = TO(MTE1), [PIPE_MTE1] = TO(S)};

static bool has_flags(AscendChip chip, AscendCore core, AscendPipe from, AscendPipe to) {
  if (from >= PIPE_ALL) {
    return false;
  }
  unsigned cube = CUBE_FLAGS[from] | (chip == ASCEND_A5 ? A5_CUBE_FLAGS[from] : 0);
  unsigned all = (core == VECTOR_CORE ? 0 : cube) | (core == CUBE_CORE ? 0 : VECTOR_FLAGS[from]);
  return (all >> to) & 1U;
}

static void add_flags(sps_program *program, AscendPipe from, AscendPipe to) {
  sps_context *context = sps_program_context(program);
  char name[16];
  snprintf(name, sizeof name, "%s>%s", ASCEND_PIPE_NAMES[from], ASCEND_PIPE_NAMES[to]);
  sps_pool pool = SPS_NONE;
  must(context, sps_add_pool(program, name, ASCEND_EVENT_IDS, &pool));
  must(context, sps_connect_pipes(program, pool, (sps_pipe)from, (sps_pipe)to));
  // Library operations use id 0 with S inside themselves, and the vendor's compilers keep id 7.
  if (from == PIPE_S || to == PIPE_S) {
    must(context, sps_reserve_id(program, pool, 0));
    must(context, sps_reserve_id(program, pool, ASCEND_EVENT_IDS - 1));
  }
}

static void describe(sps_program *program, AscendChip chip, AscendCore core) {
  sps_context *context = sps_program_context(program);
  for (AscendPipe pipe = PIPE_S; pipe < PIPE_ALL; pipe++) {
    bool in_order = pipe == PIPE_S || (pipe == PIPE_V && chip == ASCEND_A5);
    sps_pipe added = SPS_NONE;
    must(context, sps_add_pipe(program, ASCEND_PIPE_NAMES[pipe], &added));
    must(context, sps_set_pipe_traits(program, added, in_order ? 0 : SPS_PIPE_OVERLAPS));
  }
  for (AscendPipe from = PIPE_S; from < PIPE_ALL; from++) {
    for (AscendPipe to = PIPE_S; to < PIPE_ALL; to++) {
      if (has_flags(chip, core, from, to)) {
        add_flags(program, from, to);
      }
    }
  }
  must(context, sps_set_sync_rules(program, SPS_CAUSAL_RULE | SPS_CLOSING_FENCE));
  set_target_dialect(program, chip == ASCEND_A5 ? &A5_DIALECT : &A3_DIALECT);
}

static void a3(sps_program *program) { describe(program, ASCEND_A3, ANY_CORE); }
static void a3_cube(sps_program *program) { describe(program, ASCEND_A3, CUBE_CORE); }
static void a3_vector(sps_program *program) { describe(program, ASCEND_A3, VECTOR_CORE); }
static void a5(sps_program *program) { describe(program, ASCEND_A5, ANY_CORE); }
static void a5_cube(sps_program *program) { describe(program, ASCEND_A5, CUBE_CORE); }
static void a5_vector(sps_program *program) { describe(program, ASCEND_A5, VECTOR_CORE); }

const Target ASCEND_TARGETS[] = {{.name = "ascend910b", .describe = a3},
                                 {.name = "ascend910b-cube", .describe = a3_cube},
                                 {.name = "ascend910b-vector", .describe = a3_vector},
                                 {.name = "ascend910c", .describe = a3},
                                 {.name = "ascend910c-cube", .describe = a3_cube},
                                 {.name = "ascend910c-vector", .describe = a3_vector},
                                 {.name = "ascend950", .describe = a5},
                                 {.name = "ascend950-cube", .describe = a5_cube},
                                 {.name = "ascend950-vector", .describe = a5_vector},
                                 {.name = NULL}};

const char *ascend_target(AscendChip chip, AscendCore core) {
  return ASCEND_TARGETS[(chip == ASCEND_A5 ? 6 : 3) + core].name;
}
