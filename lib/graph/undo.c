#include "graph/undo.h"

typedef struct Saved {
  Machine machine; // its vectors' items may have moved since
  const sps_unit_info *units;
  const Pool *pools;
  const uint8_t **reserved; // by pool
  int32_t slot_count;
  bool has_result;
} Saved;

static Saved save(const sps_program *program) {
  Arena *arena = &program->context->scratch;
  const Machine *machine = &program->machine;
  Saved saved = {*machine,
                 COPY_ARRAY(arena, sps_unit_info, machine->units.items, machine->units.count),
                 COPY_ARRAY(arena, Pool, machine->pools.items, machine->pools.count),
                 NEW_ARRAY(arena, const uint8_t *, machine->pools.count),
                 program->slots.count,
                 program->result.valid};
  for (sps_pool pool = 0; pool < machine->pools.count; pool++) {
    const sps_pool_info *info = &saved.pools[pool].info;
    saved.reserved[pool] = COPY_ARRAY(arena, uint8_t, info->reserved, info->size);
  }
  return saved;
}

static void restore(sps_program *program, const Saved *saved) {
  Machine *machine = &program->machine;
  const Machine *old = &saved->machine;
  machine->units.count = old->units.count;
  for (sps_unit unit = 0; unit < old->units.count; unit++) {
    machine->units.items[unit] = saved->units[unit];
  }
  machine->pools.count = old->pools.count;
  for (sps_pool pool = 0; pool < old->pools.count; pool++) {
    machine->pools.items[pool] = saved->pools[pool];
    const sps_pool_info *info = &saved->pools[pool].info;
    memcpy((uint8_t *)info->reserved, saved->reserved[pool], info->size);
  }
  machine->pipes.count = old->pipes.count;
  memcpy(machine->pipe_traits, old->pipe_traits, sizeof old->pipe_traits);
  machine->allowed_ids.count = old->allowed_ids.count;
  machine->issue_width = old->issue_width;
  machine->sync_rules = old->sync_rules;
  machine->dialect = old->dialect;
  program->slots.count = saved->slot_count;
  program->result.valid = saved->has_result;
}

sps_status describe_or_undo(sps_program *program, sps_status (*describe)(void *argument),
                            void *argument) {
  Saved saved = save(program);
  sps_status status = protect(program->context, describe, argument);
  if (status != SPS_OK) {
    restore(program, &saved);
  }
  return status;
}
