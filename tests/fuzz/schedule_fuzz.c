// Generate, schedule, check: the bytes describe a program, call by call.
#include <stdlib.h>

#include "fuzz/bytes.h"
#include "fuzz/driver.h"
#include "fuzz/promises.h"

enum { TOKENS = 6, POOL_SIZE = 3, MOST_NODES = 200, MOST_BLOCKS = 6 };

static void require(bool condition) {
  if (!condition) {
    abort();
  }
}

static void describe_machine(sps_program *program, Bytes *bytes) {
  require(sps_set_issue_width(program, 1 + (uint32_t)take(bytes, 3)) == SPS_OK);
  require(sps_add_unit(program, "unit", 1 + (uint32_t)take(bytes, 3), NULL) == SPS_OK);
  require(sps_add_pool(program, "pool", POOL_SIZE, NULL) == SPS_OK);
  (void)sps_reserve_id(program, 0, take(bytes, 4 * POOL_SIZE));
  for (sps_token token = 0; token < TOKENS; token++) {
    require(sps_add_token(program, NULL, NULL) == SPS_OK);
  }
}

// Many of these calls are malformed on purpose; they must be refused and change nothing.
static void add_node(sps_program *program, Bytes *bytes, int32_t count) {
  sps_token tokens[2];
  sps_node_info info;
  sps_node_init(&info);
  int32_t form = take(bytes, 256);
  tokens[0] = take(bytes, TOKENS);
  tokens[1] = take(bytes, TOKENS);
  info.kind = form % 16 == 15 ? SPS_FENCE : (sps_kind)(form % 16 % 3);
  info.unit = form & 16 ? 0 : SPS_NONE;
  info.reads = tokens;
  info.writes = tokens + 1;
  info.read_count = (form & 32) != 0;
  info.write_count = (form & 64) != 0;
  info.flags = form & 128 ? (uint32_t)take(bytes, 8) : 0;
  info.latency = (uint32_t)take(bytes, 256);
  info.busy = info.latency % 7 ? info.latency % 4 : info.latency;
  if (info.kind == SPS_WAIT && take(bytes, 2)) {
    info.signal = count - 1 - take(bytes, 32);
  } else if (info.kind == SPS_SIGNAL || info.kind == SPS_WAIT) {
    info.pool = take(bytes, 2) - 1;
    info.id = take(bytes, 2 * POOL_SIZE);
    info.flags |= info.id < POOL_SIZE ? SPS_HAS_ID : 0;
  }
  (void)sps_add_node(program, &info, NULL);
}

static void generate(sps_program *program, Bytes *bytes) {
  sps_program_info info = {0};
  describe_machine(program, bytes);
  while (bytes->size > 0 && info.node_count < MOST_NODES) {
    int32_t call = take(bytes, 16);
    int32_t first = take(bytes, 256);
    if (call < 10) {
      add_node(program, bytes, info.node_count);
    } else if (call < 14) {
      (void)sps_add_edge(program, info.node_count - 2 - (first % 32), info.node_count - 1,
                         (first / 32) - 1);
    } else if (call == 14 && info.block_count < MOST_BLOCKS) {
      (void)sps_add_block(program, NULL, 0, NULL);
    } else {
      (void)sps_add_successor(program, first % MOST_BLOCKS, first / MOST_BLOCKS % MOST_BLOCKS);
    }
    sps_get_program(program, &info);
  }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  Bytes bytes = {data, size};
  sps_context *context = NULL;
  sps_program *program = NULL;
  sps_options options;
  sps_options_init(&options);
  options.effort = (sps_effort)take(&bytes, 2);
  require(sps_context_create(NULL, NULL, &context) == SPS_OK);
  require(sps_program_create(context, &program) == SPS_OK);
  generate(program, &bytes);
  (void)schedule_as_promised(program, &options);
  sps_context_destroy(context);
  return 0;
}
