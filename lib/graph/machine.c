// Describing the machine: units, ids, pools, pipes and the client's oracle.
#include <inttypes.h>

#include "graph/ranges.h"

static sps_status require_range(sps_program *program, const char *what, int64_t value,
                                int32_t most) {
  if (value < 1 || value > most) {
    return refuse(program->context, &PAST_LIMIT, NOWHERE, "%s must be from 1 to %d, not %" PRId64,
                  what, most, value);
  }
  return SPS_OK;
}

static sps_status require_pool(sps_program *program, sps_pool pool) {
  if (!is_index(pool, program->machine.pools.count)) {
    return refuse(program->context, &BAD_ARGUMENT, NOWHERE, "there is no pool %d", pool);
  }
  return SPS_OK;
}

static bool same_name(const char *a, const char *b) { return a && b && strcmp(a, b) == 0; }

sps_status sps_set_issue_width(sps_program *program, uint32_t width) {
  sps_status status = require_range(program, "the issue width", width, SPS_MAX_NODES);
  if (status != SPS_OK) {
    return status;
  }
  program->machine.issue_width = width;
  return changed(program);
}

sps_status sps_add_unit(sps_program *program, const char *name, uint32_t copies, sps_unit *unit) {
  Machine *machine = &program->machine;
  sps_unit index = 0;
  while (index < machine->units.count && !same_name(machine->units.items[index].name, name)) {
    index++;
  }
  sps_status status = require_range(program, "a unit's copies", copies, SPS_MAX_COPIES);
  if (status == SPS_OK) {
    status = require_range(program, "the number of units", index + 1, SPS_MAX_UNITS);
  }
  if (status != SPS_OK) {
    return status;
  }
  if (index == machine->units.count) {
    if (!VEC_TRY_RESERVE(&program->storage, &machine->units, index + 1) ||
        !copy_name(&program->storage, name, &machine->units.items[index].name)) {
      return SPS_NO_MEMORY;
    }
    machine->units.count++;
  }
  machine->units.items[index].copies = copies;
  return added(program, unit, index);
}

void add_pool_slots(sps_program *program, sps_pool pool) {
  Pool *owner = &program->machine.pools.items[pool];
  owner->first_slot = program->slots.count;
  for (uint32_t id = 0; id < owner->info.size; id++) {
    VEC_PUSH(&program->storage, &program->slots, (Slot){id, pool, SPS_NONE, SPS_NONE});
  }
}

static sps_status resize_pool(sps_program *program, sps_pool index, Pool pool, uint32_t size) {
  Arena *storage = &program->storage;
  Machine *machine = &program->machine;
  uint8_t *reserved = arena_try_alloc(storage, size, 1);
  if (!reserved || !VEC_TRY_RESERVE(storage, &machine->pools, index + 1) ||
      !VEC_TRY_RESERVE(storage, &program->slots, (int64_t)program->slots.count + size)) {
    return SPS_NO_MEMORY;
  }
  for (uint32_t id = 0; id < size; id++) {
    reserved[id] = id < pool.info.size && pool.info.reserved[id];
  }
  pool.info.size = size;
  pool.info.reserved = reserved;
  machine->pools.items[index] = pool;
  machine->pools.count = MAX(machine->pools.count, index + 1);
  add_pool_slots(program, index);
  return SPS_OK;
}

static bool pool_in_use(const sps_program *program, sps_pool pool) {
  for (int32_t barrier = 0; barrier < program->barriers.count; barrier++) {
    if (program->barriers.items[barrier].pool == pool) {
      return true;
    }
  }
  for (sps_node node = 0; node < end_of_hiders(program); node++) {
    HiddenIds hidden = hidden_ids_of(program, node);
    for (int32_t index = 0; index < hidden.count; index++) {
      if (hidden.items[index].pool == pool) {
        return true;
      }
    }
  }
  return false;
}

sps_status sps_add_pool(sps_program *program, const char *name, uint32_t size, sps_pool *pool) {
  Machine *machine = &program->machine;
  sps_pool index = 0;
  while (index < machine->pools.count && !same_name(machine->pools.items[index].info.name, name)) {
    index++;
  }
  sps_status status = require_range(program, "a pool's size", size, SPS_MAX_POOL_SIZE);
  if (status == SPS_OK) {
    status = require_range(program, "the number of pools", index + 1, SPS_MAX_POOLS);
  }
  if (status != SPS_OK) {
    return status;
  }
  Pool old = {.info = {.from = SPS_NONE, .to = SPS_NONE}};
  if (index < machine->pools.count) {
    old = machine->pools.items[index];
    if (old.info.size != size && pool_in_use(program, index)) {
      return refuse(program->context, &BAD_ARGUMENT, NOWHERE,
                    "pool '%s' cannot change its size once a node uses it", name);
    }
  } else if (!copy_name(&program->storage, name, &old.info.name)) {
    return SPS_NO_MEMORY;
  }
  status = old.info.size == size ? SPS_OK : resize_pool(program, index, old, size);
  return status == SPS_OK ? added(program, pool, index) : status;
}

sps_status sps_reserve_id(sps_program *program, sps_pool pool, int64_t id) {
  sps_status status = require_pool(program, pool);
  if (status != SPS_OK) {
    return status;
  }
  const sps_pool_info *info = sps_get_pool(program, pool);
  if (id < 0 || id >= info->size) {
    return refuse(program->context, &BAD_ARGUMENT, NOWHERE,
                  "id %" PRId64 " is outside a pool of %u", id, info->size);
  }
  ((uint8_t *)info->reserved)[id] = 1;
  return changed(program);
}

// A slot outside the pools that some node names and `range` lacks, or NULL.
static const Slot *slot_outside(const sps_program *program, IdRange range) {
  for (int32_t index = 0; index < program->barriers.count; index++) {
    const Barrier *barrier = &program->barriers.items[index];
    if (barrier->pool == SPS_NONE && !range_has_id(range, program->slots.items[barrier->slot].id)) {
      return &program->slots.items[barrier->slot];
    }
  }
  return NULL;
}

sps_status sps_allow_ids(sps_program *program, int64_t first, int64_t last) {
  Machine *machine = &program->machine;
  if (first > last) {
    return refuse(program->context, &BAD_ARGUMENT, NOWHERE,
                  "the ids from %" PRId64 " to %" PRId64 " are none", first, last);
  }
  IdRange range = {.first = first, .last = last};
  const Slot *outside = machine->allowed_ids.count ? NULL : slot_outside(program, range);
  if (outside) {
    return refuse(program->context, &BAD_ARGUMENT, NOWHERE,
                  "a node already has id %" PRId64 ", which is not from %" PRId64 " to %" PRId64,
                  outside->id, first, last);
  }
  if (!VEC_TRY_RESERVE(&program->storage, &machine->allowed_ids, machine->allowed_ids.count + 1)) {
    return SPS_NO_MEMORY;
  }
  machine->allowed_ids.items[machine->allowed_ids.count++] = range;
  return changed(program);
}

typedef struct Pinning {
  Table *table;
  PinnedId key;
} Pinning;

static sps_status pin_one(void *argument) {
  Pinning *pinning = argument;
  *table_slot(pinning->table, KEY_OF(pinning->key)) = 1;
  return SPS_OK;
}

sps_status sps_pin_id(sps_program *program, sps_pool pool, const int64_t *id) {
  Machine *machine = &program->machine;
  sps_status status = pool == SPS_NONE ? SPS_OK : require_pool(program, pool);
  if (status != SPS_OK) {
    return status;
  }
  if (id) {
    status = protect(program->context, pin_one, &(Pinning){&machine->pinned_ids, {*id, pool}});
    if (status == SPS_OK && pool != SPS_NONE) {
      machine->pools.items[pool].has_pinned_id = true;
    }
    return status == SPS_OK ? changed(program) : status;
  }
  *(pool == SPS_NONE ? &machine->plain_ids_pinned : &machine->pools.items[pool].pinned) = true;
  return changed(program);
}

sps_status sps_add_pipe(sps_program *program, const char *name, sps_pipe *pipe) {
  Machine *machine = &program->machine;
  sps_pipe index = 0;
  while (index < machine->pipes.count && !same_name(machine->pipes.items[index], name)) {
    index++;
  }
  sps_status status = require_range(program, "the number of pipes", index + 1, SPS_MAX_PIPES);
  if (status != SPS_OK) {
    return status;
  }
  if (index == machine->pipes.count) {
    if (!VEC_TRY_RESERVE(&program->storage, &machine->pipes, index + 1) ||
        !copy_name(&program->storage, name, &machine->pipes.items[index])) {
      return SPS_NO_MEMORY;
    }
    machine->pipes.count++;
  }
  return added(program, pipe, index);
}

sps_status sps_connect_pipes(sps_program *program, sps_pool pool, sps_pipe from, sps_pipe to) {
  Machine *machine = &program->machine;
  if (!is_index(from, machine->pipes.count) || !is_index(to, machine->pipes.count) || from == to) {
    return refuse(program->context, &BAD_ARGUMENT, NOWHERE, "%d and %d are not two different pipes",
                  from, to);
  }
  sps_status status = require_pool(program, pool);
  if (status != SPS_OK) {
    return status;
  }
  machine->pools.items[pool].info.from = from;
  machine->pools.items[pool].info.to = to;
  return changed(program);
}

sps_status sps_set_oracle(sps_program *program, const sps_oracle *oracle, sps_oracle_role role) {
  sps_context *context = program->context;
  if (oracle && oracle->version != SPS_ABI_VERSION) {
    return refuse(context, &BAD_ARGUMENT, NOWHERE, "the oracle has version %u; this library has %d",
                  oracle->version, SPS_ABI_VERSION);
  }
  if (oracle && (!oracle->reset || !oracle->query || !oracle->commit)) {
    return refuse(context, &BAD_ARGUMENT, NOWHERE, "an oracle needs reset, query and commit");
  }
  if ((uint32_t)role > SPS_ALONE) {
    return refuse(context, &BAD_ARGUMENT, NOWHERE, "an oracle has no role %d", (int)role);
  }
  if (oracle && oracle->resource_count > SPS_MAX_NODES) {
    return refuse(context, &PAST_LIMIT, NOWHERE, "an oracle has at most %d resources",
                  SPS_MAX_NODES);
  }
  program->oracle = oracle ? *oracle : (sps_oracle){0};
  program->oracle_alone = oracle && role == SPS_ALONE;
  return changed(program);
}
