#include "shapes.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "support/arena.h"
#include "support/random.h"

enum { UNITS = 4, REGISTERS = 64, POOL_SIZE = 4 };

typedef struct Maker {
  Random random;
  int32_t count;
  sps_node node;
  sps_node_info info;
  sps_token tokens[3];
  sps_node open[POOL_SIZE + 1]; // the last is for id 0
} Maker;

void require_ok(const sps_program *program, sps_status status) {
  if (status != SPS_OK) {
    (void)fprintf(stderr, "status %d\n%s", status,
                  sps_diagnostics_text(sps_program_context(program)));
    exit(1);
  }
}

static void all_ready(Maker *maker) { (void)maker; }

static void one_chain(Maker *maker) {
  maker->tokens[0] = maker->tokens[2] = 0;
  maker->info.read_count = maker->info.write_count = 1;
}

static void many_readers(Maker *maker) {
  maker->tokens[0] = maker->tokens[2] = 0;
  bool writes = maker->node == 0 || maker->node == maker->count - 1;
  *(writes ? &maker->info.write_count : &maker->info.read_count) = 1;
}

// Every signal, then every wait: illegal as written, and all but one blocked at any time.
static void one_id(Maker *maker) {
  bool signals = maker->node < maker->count / 2;
  maker->info.kind = signals ? SPS_SIGNAL : SPS_WAIT;
  maker->info.flags = signals ? SPS_HAS_ID : 0;
  maker->info.signal = signals ? SPS_NONE : maker->count - 1 - maker->node;
}

// Like a kernel: random registers, and a fifth of the nodes on one id or a pool.
static void mixed(Maker *maker) {
  for (size_t index = 0; index < COUNT_OF(maker->tokens); index++) {
    maker->tokens[index] = random_below(&maker->random, REGISTERS);
  }
  maker->info.read_count = 2;
  maker->info.write_count = 1;
  int32_t lane = random_below(&maker->random, 5 * (POOL_SIZE + 1));
  if (lane > POOL_SIZE) {
    return;
  }
  bool signals = maker->open[lane] == SPS_NONE;
  maker->info.kind = signals ? SPS_SIGNAL : SPS_WAIT;
  maker->info.signal = maker->open[lane];
  maker->info.flags = signals && lane == POOL_SIZE ? SPS_HAS_ID : 0;
  maker->info.pool = signals && lane < POOL_SIZE ? 0 : SPS_NONE;
  maker->open[lane] = signals ? maker->node : SPS_NONE;
}

static void add_nodes(sps_program *program, void (*shape)(Maker *), int32_t count, uint64_t seed) {
  static const uint32_t latencies[UNITS] = {4, 20, 60, 8};
  static const uint32_t busy[UNITS] = {1, 2, 2, 8};
  Maker maker = {.random = {seed}, .count = count};
  memset(maker.open, 0xff, sizeof maker.open);
  for (; maker.node < count; maker.node++) {
    sps_node_init(&maker.info);
    maker.info.unit = random_below(&maker.random, UNITS);
    maker.info.latency = latencies[maker.info.unit] + (uint32_t)random_below(&maker.random, 4);
    maker.info.busy = busy[maker.info.unit];
    maker.info.client = &maker;
    maker.info.reads = maker.tokens;
    maker.info.writes = maker.tokens + 2;
    shape(&maker);
    require_ok(program, sps_add_node(program, &maker.info, NULL));
  }
}

void build_shape(sps_program *program, const char *name, int32_t count, uint64_t seed) {
  static const char *const units[UNITS] = {"alu", "lds", "mem", "mma"};
  static const struct {
    const char *name;
    void (*shape)(Maker *);
  } shapes[] = {{"all-ready", all_ready},
                {"one-chain", one_chain},
                {"many-readers", many_readers},
                {"one-id", one_id},
                {"mixed", mixed}};
  if (!sps_get_pool(program, 0)) {
    require_ok(program, sps_add_pool(program, "events", POOL_SIZE, NULL));
    for (sps_unit unit = 0; unit < UNITS; unit++) {
      require_ok(program, sps_add_unit(program, units[unit], 1, NULL));
    }
  }
  for (sps_token token = 0; token < REGISTERS; token++) {
    require_ok(program, sps_add_token(program, NULL, NULL));
  }
  for (size_t index = 0; index < COUNT_OF(shapes); index++) {
    if (strcmp(shapes[index].name, name) == 0) {
      add_nodes(program, shapes[index].shape, count, seed);
      return;
    }
  }
  require_ok(program, SPS_BAD_INPUT);
}
