// The checker's driver.
#include <inttypes.h>

#include "check/analyses.h"
#include "graph/ranges.h"
#include "support/sort.h"

static const Rule ORACLE_REFUSES = {"oracle-refuses", NULL};
static const Rule BAD_CHOICE = {"bad-choice", "choose an id of the pool that is not reserved"};

static sps_status replay_oracle(const sps_program *program, const sps_node *order) {
  const sps_oracle *oracle = &program->oracle;
  for (sps_block block = 0; block < program->blocks.count; block++) {
    oracle->reset(oracle->state, block);
    for (int32_t at = program->blocks.items[block].first; at < program->blocks.items[block].end;
         at++) {
      int32_t resource = SPS_NONE;
      if (oracle->query(oracle->state, order[at], &resource) != 1) {
        sps_node holder = SPS_NONE;
        const char *why =
            oracle->explain ? oracle->explain(oracle->state, order[at], &holder) : NULL;
        attach_nodes(report_error(program->context, &ORACLE_REFUSES, node_place(program, order[at]),
                                  "the oracle refuses %s%s%s", node_title(program, order[at]),
                                  why ? ": " : "", why ? why : ""),
                     program, order[at], holder);
        return SPS_ILLEGAL;
      }
      oracle->commit(oracle->state, order[at], NULL);
    }
  }
  return SPS_OK;
}

sps_status check_arrangement(const sps_program *program, const Arrangement *arrangement) {
  Arena *scratch = &program->context->scratch;
  ArenaMark mark = arena_mark(scratch);
  sps_status status = program->oracle_alone ? SPS_OK : check_pairing(program, arrangement);
  arena_release(scratch, mark);
  if (status == SPS_OK && program->oracle.query) {
    status = replay_oracle(program, arrangement->order);
  }
  if (status == SPS_OK && (program->machine.pipes.count || has_marks(program))) {
    status = check_ordering(program, arrangement);
  }
  if (status == SPS_OK && program->parties) {
    status = check_progress(program, arrangement);
  }
  return status;
}

typedef struct Request {
  const sps_program *program;
  const sps_node *order;
  const int64_t *ids;
} Request;

static int32_t chosen_slot(const sps_program *program, const Barrier *signal, int64_t id) {
  const Pool *pool = &program->machine.pools.items[signal->pool];
  if (id < 0 || id >= pool->info.size || pool->info.reserved[id]) {
    attach_nodes(report_error(program->context, &BAD_CHOICE, node_place(program, signal->node),
                              "%s cannot be given id %" PRId64 " of %s",
                              node_title(program, signal->node), id,
                              pool_title(program, signal->pool)),
                 program, signal->node, SPS_NONE);
    unwind(program->context, SPS_ILLEGAL);
  }
  return pool->first_slot + (int32_t)id;
}

static const int32_t *find_slots(const sps_program *program, const int64_t *ids) {
  int32_t *slots = NEW_ARRAY(&program->context->scratch, int32_t, program->barriers.count);
  for (int32_t index = 0; index < program->barriers.count; index++) {
    const Barrier *barrier = &program->barriers.items[index];
    if (barrier->slot != SPS_NONE || !ids || program->oracle_alone) {
      slots[index] = barrier->slot;
    } else if (program->nodes.items[barrier->node].kind == SPS_WAIT) {
      slots[index] = slots[program->nodes.items[barrier->partner].barrier];
    } else {
      slots[index] = chosen_slot(program, barrier, ids[barrier->node]);
    }
  }
  return slots;
}

static sps_status check_as_written(void *argument) {
  const sps_program *program = ((const Request *)argument)->program;
  sps_node *order = NEW_ARRAY(&program->context->scratch, sps_node, program->nodes.count);
  count_up(order, program->nodes.count);
  return check_arrangement(program, &(Arrangement){order, find_slots(program, NULL)});
}

sps_status sps_check(const sps_program *program) {
  return protect(program->context, check_as_written, &(Request){.program = program});
}

static sps_status check_given_order(void *argument) {
  const Request *request = argument;
  const sps_program *program = request->program;
  must(program->context, check_dependences(program, request->order));
  return check_arrangement(program,
                           &(Arrangement){request->order, find_slots(program, request->ids)});
}

sps_status sps_check_order(const sps_program *program, const sps_node *order, const int64_t *ids) {
  if (!order && program->nodes.count) {
    return refuse(program->context, &BAD_ARGUMENT, NOWHERE, "the order is NULL");
  }
  return protect(program->context, check_given_order, &(Request){program, order, ids});
}
