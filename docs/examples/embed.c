// Schedules two barrier pairs and three copies, with an oracle that adds a rule of its own: at most
// two copies may be in flight.
#include <stdio.h>

#include "splitsched.h"

typedef enum Effect { NO_EFFECT, STARTS_COPY, ENDS_COPY } Effect;

typedef struct Instruction {
  const char *name;
  sps_kind kind;
  uint32_t latency;
  sps_token buffer;
  Effect effect;
} Instruction;

enum { BUFFERS = 3, COUNT = 10, MOST_COPIES = 2, COPY_ENGINE = 0 };

// As written, three copies are in flight at once, and the two pairs are nested.
static Instruction kernel[COUNT] = {
    {"copy_a", SPS_OPERATION, 20, 0, STARTS_COPY}, {"copy_b", SPS_OPERATION, 20, 1, STARTS_COPY},
    {"copy_c", SPS_OPERATION, 20, 2, STARTS_COPY}, {"done_a", SPS_OPERATION, 1, 0, ENDS_COPY},
    {"done_b", SPS_OPERATION, 1, 1, ENDS_COPY},    {"done_c", SPS_OPERATION, 1, 2, ENDS_COPY},
    {"signal_a", SPS_SIGNAL, 4, 0, NO_EFFECT},     {"signal_b", SPS_SIGNAL, 4, 1, NO_EFFECT},
    {"wait_b", SPS_WAIT, 1, 1, NO_EFFECT},         {"wait_a", SPS_WAIT, 1, 0, NO_EFFECT}};

typedef struct Copies {
  const sps_program *program;
  int in_flight;
} Copies;

static Effect effect_of(const Copies *copies, sps_node node) {
  return ((const Instruction *)sps_node_client(copies->program, node))->effect;
}

static void reset(void *state, sps_block block) {
  (void)block;
  ((Copies *)state)->in_flight = 0;
}

static int32_t query(void *state, sps_node node, int32_t *resource) {
  const Copies *copies = state;
  *resource = COPY_ENGINE;
  return effect_of(copies, node) != STARTS_COPY || copies->in_flight < MOST_COPIES;
}

static void commit(void *state, sps_node node, sps_releases *releases) {
  Copies *copies = state;
  if (effect_of(copies, node) == STARTS_COPY) {
    copies->in_flight++;
  } else if (effect_of(copies, node) == ENDS_COPY) {
    copies->in_flight--;
    sps_release(releases, COPY_ENGINE);
  }
}

static const char *explain(void *state, sps_node node, sps_node *holder) {
  (void)state;
  (void)node;
  *holder = SPS_NONE;
  return "two copies are already in flight";
}

static sps_status add_instruction(sps_program *program, Instruction *instruction) {
  sps_node_info info;
  sps_node_init(&info);
  info.name = instruction->name;
  info.client = instruction;
  info.kind = instruction->kind;
  info.latency = instruction->latency;
  info.reads = info.writes = &instruction->buffer;
  info.read_count = info.write_count = 1;
  if (instruction->kind != SPS_OPERATION) {
    info.flags = SPS_HAS_ID;
    info.id = -1;
  }
  return sps_add_node(program, &info, NULL);
}

static sps_status run(sps_context *context) {
  sps_program *program = NULL;
  sps_status status = sps_program_create(context, &program);
  for (int buffer = 0; status == SPS_OK && buffer < BUFFERS; buffer++) {
    status = sps_add_token(program, NULL, NULL);
  }
  for (int index = 0; status == SPS_OK && index < COUNT; index++) {
    status = add_instruction(program, &kernel[index]);
  }
  Copies copies = {program, 0};
  sps_oracle oracle = {SPS_ABI_VERSION, 1, &copies, reset, query, commit, explain};
  status = status == SPS_OK ? sps_set_oracle(program, &oracle, SPS_WITH_BUILTIN) : status;
  status = status == SPS_OK ? sps_schedule(program, NULL) : status;
  for (int at = 0; status == SPS_OK && at < COUNT; at++) {
    sps_node node = sps_order(program)[at];
    printf("%2u %s\n", sps_cycles(program)[node], kernel[node].name);
  }
  return status;
}

int main(void) {
  sps_context *context = NULL;
  if (sps_context_create(NULL, NULL, &context) != SPS_OK) {
    return 1;
  }
  sps_status status = run(context);
  (void)fputs(sps_diagnostics_text(context), stderr);
  sps_context_destroy(context);
  return (int)status;
}
