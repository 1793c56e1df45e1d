// A program's life, and reading it back.
#include "graph/program.h"

#include "support/bisect.h"

static void destroy_program(Dependent *dependent) { sps_program_destroy((sps_program *)dependent); }

sps_status sps_program_create(sps_context *context, sps_program **program) {
  if (!context || !program) {
    return SPS_BAD_INPUT;
  }
  *program = NULL;
  sps_program *made = context_resize(context, NULL, 0, sizeof *made);
  if (!made) {
    return SPS_NO_MEMORY;
  }
  *made = (sps_program){.dependent.destroy = destroy_program,
                        .context = context,
                        .storage.context = context,
                        .contents.context = context,
                        .machine = {.issue_width = 1, .pinned_ids.arena = &made->storage}};
  context_adopt(context, &made->dependent);
  if (!VEC_TRY_RESERVE(&made->storage, &made->blocks, 1)) {
    sps_program_destroy(made);
    return SPS_NO_MEMORY;
  }
  sps_program_clear(made);
  *program = made;
  return SPS_OK;
}

void sps_program_destroy(sps_program *program) {
  if (program) {
    context_disown(&program->dependent);
    arena_destroy(&program->storage);
    arena_destroy(&program->contents);
    context_resize(program->context, program, sizeof *program, 0);
  }
}

sps_context *sps_program_context(const sps_program *program) { return program->context; }

void sps_program_clear(sps_program *program) {
  arena_reset(&program->contents);
  program->times_cleared++;
  program->is_kernel = false;
  program->blocks.count = 1;
  program->blocks.items[0] = (Block){.is_entry = true};
  program->nodes.count = program->labels.count = program->clients.count = program->accesses.count =
      0;
  program->token_names.count = program->edges.count = program->barriers.count = 0;
  program->plain_slots = (Table){.arena = &program->contents};
  program->signal_index = (SignalIndex){.queue_of_key.arena = &program->contents};
  program->edges_unsorted = false;
  program->total_cycles = 0;
  program->result.valid = false;
  program->pressure = NULL;
  program->ranges = NULL;
  program->parties = NULL;
  // The slots fitted before, so this allocates nothing.
  program->slots.count = 0;
  for (sps_pool pool = 0; pool < program->machine.pools.count; pool++) {
    add_pool_slots(program, pool);
  }
}

bool copy_name(Arena *arena, const char *name, const char **copy) {
  const char *made = name ? arena_try_string(arena, name, strlen(name)) : NULL;
  if (name && !made) {
    return false;
  }
  *copy = made;
  return true;
}

sps_status sps_set_file(sps_program *program, const char *file) {
  size_t size = file ? strlen(file) + 1 : 0;
  if (!VEC_TRY_RESERVE(&program->storage, &program->file_text, size)) {
    return SPS_NO_MEMORY;
  }
  program->file = file ? memmove(program->file_text.items, file, size) : NULL;
  return SPS_OK;
}

void sps_get_program(const sps_program *program, sps_program_info *info) {
  const Machine *machine = &program->machine;
  *info = (sps_program_info){.file = program->file,
                             .target = machine->target,
                             .issue_width = machine->issue_width,
                             .is_fragment = !program->is_kernel,
                             .node_count = program->nodes.count,
                             .block_count = program->blocks.count,
                             .token_count = program->token_names.count,
                             .edge_count = program->edges.count,
                             .unit_count = machine->units.count,
                             .pool_count = machine->pools.count,
                             .pipe_count = machine->pipes.count};
}

#define ITEM_OR_NULL(vec, index) (is_index(index, (vec).count) ? &(vec).items[index] : NULL)

const sps_unit_info *sps_get_unit(const sps_program *program, sps_unit unit) {
  return ITEM_OR_NULL(program->machine.units, unit);
}

const sps_pool_info *sps_get_pool(const sps_program *program, sps_pool pool) {
  const Pool *found = ITEM_OR_NULL(program->machine.pools, pool);
  return found ? &found->info : NULL;
}

const char *sps_pipe_name(const sps_program *program, sps_pipe pipe) {
  return is_index(pipe, program->machine.pipes.count) ? program->machine.pipes.items[pipe] : NULL;
}

const char *sps_token_name(const sps_program *program, sps_token token) {
  return is_index(token, program->token_names.count) ? program->token_names.items[token] : NULL;
}

const sps_edge_info *sps_get_edge(const sps_program *program, int32_t index) {
  return ITEM_OR_NULL(program->edges, index);
}

void *sps_node_client(const sps_program *program, sps_node node) {
  return is_index(node, program->clients.count) ? program->clients.items[node] : NULL;
}

sps_status sps_get_block(const sps_program *program, sps_block block, sps_block_info *info) {
  const Block *found = ITEM_OR_NULL(program->blocks, block);
  if (!found) {
    return SPS_BAD_INPUT;
  }
  *info = (sps_block_info){.name = found->name,
                           .line = found->line,
                           .is_entry = found->is_entry,
                           .first = found->first,
                           .node_count = found->end - found->first,
                           .successor_count = found->successors.count,
                           .successors = found->successors.items};
  return SPS_OK;
}

static void describe_barrier(const sps_program *program, const Barrier *barrier,
                             sps_node_info *info) {
  info->pool = barrier->pool;
  info->signal = info->kind == SPS_WAIT ? barrier->partner : SPS_NONE;
  if (barrier->slot != SPS_NONE) {
    info->flags |= SPS_HAS_ID;
    info->id = program->slots.items[barrier->slot].id;
  }
}

sps_status sps_get_node(const sps_program *program, sps_node node, sps_node_info *info) {
  const Node *found = ITEM_OR_NULL(program->nodes, node);
  if (!found) {
    return SPS_BAD_INPUT;
  }
  NodeLabel label = node_label(program, node);
  const sps_token *accesses = program->accesses.items;
  *info = (sps_node_info){.version = SPS_ABI_VERSION,
                          .kind = (sps_kind)found->kind,
                          .flags = (found->flags & SPS_IMMOVABLE) |
                                   (node_is_pinned(program, node) ? SPS_PINNED : 0),
                          .unit = found->unit,
                          .busy = found->busy,
                          .latency = found->latency,
                          .pipe = found->pipe,
                          .pool = SPS_NONE,
                          .signal = SPS_NONE,
                          .read_count = (uint32_t)(found->first_write - found->first_read),
                          .write_count = (uint32_t)(found->end_access - found->first_write),
                          .line = label.line,
                          .column = label.column,
                          .reads = accesses ? accesses + found->first_read : NULL,
                          .writes = accesses ? accesses + found->first_write : NULL,
                          .name = label.name,
                          .operation = label.operation,
                          .client = sps_node_client(program, node)};
  if (found->barrier != SPS_NONE) {
    describe_barrier(program, barrier_of(program, node), info);
  }
  return SPS_OK;
}

sps_block block_of(const sps_program *program, sps_node node) {
  return FIRST_AT_LEAST(Block, end, program->blocks.items, program->blocks.count - 1, node + 1);
}

bool node_is_pinned(const sps_program *program, sps_node node) {
  const Node *found = &program->nodes.items[node];
  if ((found->flags & SPS_PINNED) || found->barrier == SPS_NONE) {
    return found->flags & SPS_PINNED;
  }
  const Machine *machine = &program->machine;
  const Barrier *barrier = barrier_of(program, node);
  if (barrier->pool == SPS_NONE ? machine->plain_ids_pinned
                                : machine->pools.items[barrier->pool].pinned) {
    return true;
  }
  if (barrier->slot == SPS_NONE) {
    return machine->pools.items[barrier->pool].has_pinned_id;
  }
  if (!machine->pinned_ids.entries) {
    return false;
  }
  PinnedId key = {program->slots.items[barrier->slot].id, barrier->pool};
  return table_get(&machine->pinned_ids, KEY_OF(key)) != SPS_NONE;
}
