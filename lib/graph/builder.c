// Adding tokens, blocks, nodes and edges. These calls are the hot ones, so they reserve what they
// need and then cannot fail; only signals and waits pay for `protect`.
#include "graph/program.h"

static sps_status past_limit(const sps_program *program, sps_place place, const char *what,
                             int32_t most) {
  return refuse(program->context, &PAST_LIMIT, place, "a program has at most %d %s", most, what);
}

sps_status sps_add_token(sps_program *program, const char *name, sps_token *token) {
  int32_t count = program->token_names.count;
  if (count == SPS_MAX_NODES) {
    return past_limit(program, NOWHERE, "tokens", SPS_MAX_NODES);
  }
  if (!VEC_TRY_RESERVE(&program->storage, &program->token_names, count + 1) ||
      !copy_name(&program->contents, name, &program->token_names.items[count])) {
    return SPS_NO_MEMORY;
  }
  return added(program, token, program->token_names.count++);
}

sps_status sps_add_block(sps_program *program, const char *name, uint32_t line, sps_block *block) {
  sps_place place = {program->file, line, 1};
  sps_node end = program->nodes.count;
  if (!program->is_kernel && end > 0) {
    return refuse(program->context, &BAD_ARGUMENT, place,
                  "the first block starts after some nodes; it must come before them");
  }
  sps_block index = program->is_kernel ? program->blocks.count : 0;
  if (index == SPS_MAX_NODES) {
    return past_limit(program, place, "blocks", SPS_MAX_NODES);
  }
  Block made = {.line = line, .is_entry = index == 0, .first = end, .end = end};
  if (!VEC_TRY_RESERVE(&program->storage, &program->blocks, index + 1) ||
      !copy_name(&program->contents, name, &made.name)) {
    return SPS_NO_MEMORY;
  }
  forget_unmatched_signals(program);
  program->is_kernel = true;
  program->blocks.items[index] = made;
  program->blocks.count = index + 1;
  return added(program, block, index);
}

static bool is_block(const sps_program *program, sps_block block) {
  return program->is_kernel && is_index(block, program->blocks.count);
}

sps_status sps_add_successor(sps_program *program, sps_block from, sps_block to) {
  if (!is_block(program, from) || !is_block(program, to)) {
    return refuse(program->context, &BAD_ARGUMENT, NOWHERE, "there is no block %d",
                  is_block(program, from) ? to : from);
  }
  IntVec *successors = &program->blocks.items[from].successors;
  if (!VEC_TRY_RESERVE(&program->contents, successors, (int64_t)successors->count + 1)) {
    return SPS_NO_MEMORY;
  }
  successors->items[successors->count++] = to;
  return changed(program);
}

sps_status sps_add_entry(sps_program *program, sps_block block) {
  if (!is_block(program, block)) {
    return refuse(program->context, &BAD_ARGUMENT, NOWHERE, "there is no block %d", block);
  }
  program->blocks.items[block].is_entry = true;
  return changed(program);
}

void sps_node_init(sps_node_info *info) {
  *info = (sps_node_info){.version = SPS_ABI_VERSION,
                          .unit = SPS_NONE,
                          .busy = 1,
                          .latency = 1,
                          .pipe = SPS_NONE,
                          .pool = SPS_NONE,
                          .signal = SPS_NONE};
}

static bool is_barrier(const sps_node_info *info) {
  return info->kind == SPS_SIGNAL || info->kind == SPS_WAIT;
}

static const char *malformed(const sps_program *program, const sps_node_info *info) {
  const Machine *machine = &program->machine;
  if ((uint32_t)info->kind > SPS_FENCE ||
      (info->flags & ~(uint32_t)(SPS_HAS_ID | SPS_PINNED | SPS_IMMOVABLE))) {
    return "an unknown kind or flag";
  }
  if (info->unit != SPS_NONE && !is_index(info->unit, machine->units.count)) {
    return "a unit that does not exist";
  }
  if (info->pipe != SPS_NONE && !is_index(info->pipe, machine->pipes.count)) {
    return "a pipe that does not exist";
  }
  if (!is_barrier(info) &&
      ((info->flags & SPS_HAS_ID) || info->pool != SPS_NONE || info->signal != SPS_NONE)) {
    return "an id, a pool or a signal, but is neither a signal nor a wait";
  }
  if ((info->read_count && !info->reads) || (info->write_count && !info->writes)) {
    return "a count of tokens, but no tokens";
  }
  return NULL;
}

static uint64_t cycles_of(const sps_node_info *info) { return MAX(info->latency, info->busy) + 1; }

static sps_status validate_node(const sps_program *program, const sps_node_info *info) {
  sps_context *context = program->context;
  if (!info || info->version != SPS_ABI_VERSION) {
    return refuse(context, &BAD_ARGUMENT, NOWHERE, "set up a node's info with sps_node_init");
  }
  sps_place place = {program->file, info->line, info->column};
  const char *fault = malformed(program, info);
  if (fault) {
    return refuse(context, &BAD_ARGUMENT, place, "node %d has %s", program->nodes.count, fault);
  }
  if (info->latency > SPS_MAX_CYCLES || info->busy > SPS_MAX_CYCLES) {
    return refuse(context, &PAST_LIMIT, place, "a latency or a busy time is at most %d cycles",
                  SPS_MAX_CYCLES);
  }
  if (program->nodes.count == SPS_MAX_NODES) {
    return past_limit(program, place, "nodes", SPS_MAX_NODES);
  }
  if ((uint64_t)program->accesses.count + info->read_count + info->write_count > SPS_MAX_EDGES) {
    return past_limit(program, place, "reads and writes", SPS_MAX_EDGES);
  }
  if (program->total_cycles + cycles_of(info) > INT32_MAX) {
    return past_limit(program, place, "cycles of latency in all", INT32_MAX);
  }
  return SPS_OK;
}

static bool copy_tokens(sps_program *program, int32_t at, const sps_token *tokens, uint32_t count) {
  bool known = true;
  for (uint32_t index = 0; index < count; index++) {
    known &= (uint32_t)tokens[index] < (uint32_t)program->token_names.count;
    program->accesses.items[at + (int32_t)index] = tokens[index];
  }
  return known;
}

typedef struct NewBarrier {
  sps_program *program;
  const sps_node_info *info;
} NewBarrier;

static sps_status add_new_barrier(void *argument) {
  const NewBarrier *barrier = argument;
  add_barrier(barrier->program, barrier->info);
  return SPS_OK;
}

// The tokens from sps_get_node lie in `accesses`, which moves as it grows; the old copy may be
// freed.
static bool grow_accesses(sps_program *program, sps_node_info *info, int32_t needed) {
  uintptr_t old = (uintptr_t)program->accesses.items;
  if (!VEC_TRY_RESERVE(&program->storage, &program->accesses, needed)) {
    return false;
  }
  const sps_token **lists[] = {&info->reads, &info->writes};
  for (size_t list = 0; list < COUNT_OF(lists); list++) {
    uintptr_t offset = ((uintptr_t)*lists[list] - old) / sizeof(sps_token);
    if (offset < (uintptr_t)program->accesses.count) {
      *lists[list] = program->accesses.items + offset;
    }
  }
  return true;
}

static bool has_label(const sps_node_info *info) {
  return info->name || info->operation || info->line || info->column;
}

// Also copies its names into `label`.
static bool make_room_for_node(sps_program *program, const sps_node_info *info, NodeLabel *label) {
  int32_t count = program->nodes.count + 1;
  return VEC_TRY_RESERVE(&program->storage, &program->nodes, count) &&
         VEC_TRY_RESERVE(&program->storage, &program->clients, count) &&
         (!has_label(info) || VEC_TRY_RESERVE(&program->storage, &program->labels, count)) &&
         copy_name(&program->contents, info->name, &label->name) &&
         copy_name(&program->contents, info->operation, &label->operation);
}

// Its tokens and its barrier are in place.
static void store_node(sps_program *program, const sps_node_info *info, const NodeLabel *label) {
  sps_node index = program->nodes.count;
  int32_t first_write = program->accesses.count + (int32_t)info->read_count;
  program->nodes.items[index] =
      (Node){.latency = info->latency,
             .busy = info->busy,
             .first_read = program->accesses.count,
             .first_write = first_write,
             .end_access = first_write + (int32_t)info->write_count,
             .barrier = is_barrier(info) ? program->barriers.count - 1 : SPS_NONE,
             .unit = (int16_t)info->unit,
             .pipe = (int8_t)info->pipe,
             .kind = info->kind & 3U,
             .flags = info->flags & (SPS_PINNED | SPS_IMMOVABLE)};
  program->clients.items[index] = info->client;
  for (; has_label(info) && program->labels.count <= index; program->labels.count++) {
    program->labels.items[program->labels.count] =
        program->labels.count == index ? *label : (NodeLabel){0};
  }
  program->accesses.count = program->nodes.items[index].end_access;
  program->total_cycles += cycles_of(info);
  VEC_LAST(&program->blocks).end = program->nodes.count = program->clients.count = index + 1;
}

sps_status sps_add_node(sps_program *program, const sps_node_info *info, sps_node *node) {
  sps_status status = validate_node(program, info);
  if (status != SPS_OK) {
    return status;
  }
  sps_node index = program->nodes.count;
  int32_t first_read = program->accesses.count;
  int32_t first_write = first_read + (int32_t)info->read_count;
  int32_t end_access = first_write + (int32_t)info->write_count;
  sps_node_info moved;
  if (end_access > program->accesses.capacity) {
    moved = *info;
    info = &moved;
    if (!grow_accesses(program, &moved, end_access)) {
      return SPS_NO_MEMORY;
    }
  }
  NodeLabel label = {.line = info->line, .column = info->column};
  if (!make_room_for_node(program, info, &label)) {
    return SPS_NO_MEMORY;
  }
  if (!copy_tokens(program, first_read, info->reads, info->read_count) ||
      !copy_tokens(program, first_write, info->writes, info->write_count)) {
    return refuse(program->context, &BAD_ARGUMENT,
                  (sps_place){program->file, info->line, info->column},
                  "node %d has a token that does not exist", index);
  }
  if (is_barrier(info)) {
    status = protect(program->context, add_new_barrier, &(NewBarrier){program, info});
    if (status != SPS_OK) {
      return status;
    }
  }
  store_node(program, info, &label);
  return added(program, node, index);
}

sps_status sps_add_edge(sps_program *program, sps_node from, sps_node to, int32_t delay) {
  if (!is_index(to, program->nodes.count) || !is_index(from, to) ||
      (from < VEC_LAST(&program->blocks).first &&
       block_of(program, from) != block_of(program, to))) {
    return refuse(program->context, &BAD_ARGUMENT, NOWHERE,
                  "an edge must lead to a later node of the same block, not from %d to %d", from,
                  to);
  }
  if (delay < SPS_NONE || delay > SPS_MAX_CYCLES) {
    return refuse(program->context, &PAST_LIMIT, node_place(program, to),
                  "an edge's delay is from 0 to %d cycles", SPS_MAX_CYCLES);
  }
  int32_t count = program->edges.count;
  int64_t extra = MAX((int64_t)delay - program->nodes.items[from].latency, 0);
  if (program->total_cycles + (uint64_t)extra > INT32_MAX) {
    return past_limit(program, node_place(program, to), "cycles of latency in all", INT32_MAX);
  }
  if (count == SPS_MAX_EDGES) {
    return past_limit(program, node_place(program, to), "edges", SPS_MAX_EDGES);
  }
  if (!VEC_TRY_RESERVE(&program->storage, &program->edges, count + 1)) {
    return SPS_NO_MEMORY;
  }
  program->total_cycles += (uint64_t)extra;
  program->edges_unsorted |= count > 0 && program->edges.items[count - 1].to > to;
  program->edges.items[program->edges.count++] = (sps_edge_info){from, to, delay};
  return changed(program);
}
