#include "reference.h"

#include "support/arena.h"
#include "support/random.h"

enum { PIPES = 8, POOLS = 64, IDS = 16, MOST_RUNS = 160, MOST_BLOCKS = 200 };

// For each pipe, how many of its events are known to be over.
typedef struct Clock {
  int32_t of[PIPES];
} Clock;

typedef struct Flag {
  bool open;
  Clock carried;
  int32_t last_wait; // an event of the waiting pipe; 0 for none
} Flag;

typedef struct Run {
  sps_node_info info;
  int32_t event;
  int32_t operation; // shared by the parts of one
} Run;

typedef struct Machine {
  const sps_program *program;
  int32_t events[PIPES];
  Clock known[PIPES];
  Flag flags[POOLS][IDS];
  Run runs[MOST_RUNS];
  int32_t run_count;
  int32_t operations;
  bool worked_since_fence;
  bool opaque_since_fence;
  bool worked_before; // these two: as the operation at hand began
  bool opaque_before;
} Machine;

static bool overlap(const sps_program *program, sps_token a, sps_token b) {
  uint64_t first[2] = {0, 0};
  uint64_t end[2] = {UINT64_MAX, UINT64_MAX};
  sps_get_range(program, a, &a, &first[0], &end[0]);
  sps_get_range(program, b, &b, &first[1], &end[1]);
  return a == b && first[0] < end[1] && first[1] < end[0];
}

static bool writes_what_it_touches(const sps_program *program, const sps_node_info *writer,
                                   const sps_node_info *other) {
  for (uint32_t w = 0; w < writer->write_count; w++) {
    for (uint32_t k = 0; k < other->read_count + other->write_count; k++) {
      if (overlap(program, writer->writes[w],
                  k < other->read_count ? other->reads[k] : other->writes[k - other->read_count])) {
        return true;
      }
    }
  }
  return false;
}

static void learn(Clock *clock, const Clock *news) {
  for (sps_pipe pipe = 0; pipe < PIPES; pipe++) {
    clock->of[pipe] = MAX(clock->of[pipe], news->of[pipe]);
  }
}

static const char *run_on_pipe(Machine *machine, const sps_node_info *info) {
  bool overlaps = sps_pipe_traits(machine->program, info->pipe) & SPS_PIPE_OVERLAPS;
  for (const Run *run = machine->runs; run < machine->runs + machine->run_count; run++) {
    if (run->operation != machine->operations && (overlaps || run->info.pipe != info->pipe) &&
        machine->known[info->pipe].of[run->info.pipe] < run->event &&
        (writes_what_it_touches(machine->program, &run->info, info) ||
         writes_what_it_touches(machine->program, info, &run->info))) {
      return "a conflict is unordered";
    }
  }
  machine->runs[machine->run_count++] =
      (Run){*info, ++machine->events[info->pipe], machine->operations};
  return NULL;
}

static const char *run_operation(Machine *machine, sps_node node, const sps_node_info *info) {
  uint32_t marks = sps_node_marks(machine->program, node);
  if (!(marks & SPS_CONTINUES)) {
    machine->operations++;
    machine->worked_before = machine->worked_since_fence;
    machine->opaque_before = machine->opaque_since_fence;
  }
  bool works = info->pipe != SPS_NONE || (marks & SPS_OPAQUE);
  if ((works && machine->opaque_before) || ((marks & SPS_OPAQUE) && machine->worked_before)) {
    return "an opaque operation is not fenced";
  }
  machine->worked_since_fence |= works;
  machine->opaque_since_fence |= (marks & SPS_OPAQUE) != 0;
  sps_pool pool = SPS_NONE;
  int64_t id = 0;
  for (int32_t index = 0; sps_get_hidden_id(machine->program, node, index, &pool, &id); index++) {
    if (machine->flags[pool][id].open) {
      return "a hidden id is open";
    }
  }
  return info->pipe == SPS_NONE ? NULL : run_on_pipe(machine, info);
}

static const char *run_barrier(Machine *machine, const sps_node_info *info) {
  const sps_pool_info *pool = sps_get_pool(machine->program, info->pool);
  Flag *flag = &machine->flags[info->pool][info->id];
  if (flag->open != (info->kind == SPS_WAIT) || pool->reserved[info->id]) {
    return "an id is reserved, or its signals and waits do not alternate";
  }
  flag->open = !flag->open;
  if (info->kind == SPS_SIGNAL) {
    flag->carried = machine->known[pool->from];
    flag->carried.of[pool->from] = machine->events[pool->from];
    bool acknowledged = machine->known[pool->from].of[pool->to] >= flag->last_wait;
    return acknowledged || !(sps_sync_rules(machine->program) & SPS_CAUSAL_RULE)
               ? NULL
               : "a wait is not acknowledged";
  }
  bool issues = sps_pipe_traits(machine->program, pool->to) & SPS_PIPE_ISSUES;
  flag->last_wait = issues ? 0 : ++machine->events[pool->to];
  for (sps_pipe pipe = 0; pipe < PIPES; pipe++) {
    if (issues || pipe == pool->to) {
      learn(&machine->known[pipe], &flag->carried);
    }
  }
  return NULL;
}

static void run_fence(Machine *machine, sps_pipe only) {
  if (only != SPS_NONE) {
    machine->known[only].of[only] = machine->events[only];
    return;
  }
  for (int32_t both = 0; both < PIPES * PIPES; both++) {
    machine->known[both / PIPES].of[both % PIPES] = machine->events[both % PIPES];
  }
  machine->worked_since_fence = machine->opaque_since_fence = false;
}

static const char *run_block(Machine *machine, const sps_block_info *block) {
  const char *fault = NULL;
  for (sps_node node = block->first;
       !fault && node < block->first + block->node_count && machine->run_count < MOST_RUNS;
       node++) {
    sps_node_info info;
    sps_get_node(machine->program, node, &info);
    if (info.kind == SPS_FENCE) {
      run_fence(machine, info.pipe);
    } else {
      fault = info.kind == SPS_OPERATION ? run_operation(machine, node, &info)
                                         : run_barrier(machine, &info);
    }
  }
  return fault;
}

static const char *fault_at_exit(const Machine *machine) {
  for (int32_t flag = 0; flag < POOLS * IDS; flag++) {
    if (machine->flags[flag / IDS][flag % IDS].open) {
      return "an id is left open";
    }
  }
  return NULL;
}

const char *fault_on_random_path(const sps_program *program, uint64_t seed) {
  Machine machine = {.program = program};
  Random random = {seed};
  sps_program_info info;
  sps_get_program(program, &info);
  sps_block_info block;
  sps_get_block(program, random_below(&random, info.block_count), &block);
  if (!block.is_entry) {
    sps_get_block(program, 0, &block);
  }
  for (int32_t count = 0; count < MOST_BLOCKS; count++) {
    const char *fault = run_block(&machine, &block);
    if (fault || machine.run_count == MOST_RUNS) {
      return fault;
    }
    if (block.successor_count == 0) {
      return fault_at_exit(&machine);
    }
    sps_get_block(program, block.successors[random_below(&random, block.successor_count)], &block);
  }
  return NULL;
}
