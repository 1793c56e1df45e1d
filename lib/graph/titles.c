// How messages name the parts of a program.
#include <inttypes.h>

#include "graph/program.h"

sps_place node_place(const sps_program *program, sps_node node) {
  NodeLabel label = node_label(program, node);
  return (sps_place){program->file, label.line, label.column};
}

sps_place block_place(const sps_program *program, sps_block block) {
  const Block *found = &program->blocks.items[block];
  if (!found->line && found->first < found->end) {
    return node_place(program, found->first);
  }
  return (sps_place){program->file, found->line, found->line ? 1 : 0};
}

static const char *title(const sps_program *program, const char *prefix, const char *name,
                         const char *kind, int32_t number) {
  Arena *scratch = &program->context->scratch;
  return name ? arena_format(scratch, "%s'%.*s'", prefix, SPAN_ARGS(span_of(name)))
              : arena_format(scratch, "%s %d", kind, number);
}

const char *node_title(const sps_program *program, sps_node node) {
  NodeLabel label = node_label(program, node);
  if (!label.name && label.operation && label.line) {
    return arena_format(&program->context->scratch, "'%.*s' on line %u",
                        SPAN_ARGS(span_of(label.operation)), label.line);
  }
  return title(program, "", label.name, "node", node);
}

const char *block_title(const sps_program *program, sps_block block) {
  return program->is_kernel
             ? title(program, "block ", program->blocks.items[block].name, "block", block)
             : "the block";
}

const char *token_title(const sps_program *program, sps_token token) {
  return title(program, "", program->token_names.items[token], "token", token);
}

const char *pool_title(const sps_program *program, sps_pool pool) {
  return title(program, "pool ", program->machine.pools.items[pool].info.name, "pool", pool);
}

const char *slot_title(const sps_program *program, int32_t slot) {
  Arena *scratch = &program->context->scratch;
  const Slot *found = &program->slots.items[slot];
  if (found->pool == SPS_NONE) {
    return arena_format(scratch, "id %" PRId64, found->id);
  }
  return arena_format(scratch, "id %" PRId64 " of %s", found->id, pool_title(program, found->pool));
}

void attach_nodes(sps_diagnostic *diagnostic, const sps_program *program, sps_node node,
                  sps_node other) {
  diagnostic->node = node;
  diagnostic->other = other;
  diagnostic->block = block_of(program, node);
  if (program->nodes.items[node].barrier != SPS_NONE) {
    const Barrier *barrier = barrier_of(program, node);
    diagnostic->pool = barrier->pool;
    diagnostic->has_id = barrier->slot != SPS_NONE;
    diagnostic->id = diagnostic->has_id ? program->slots.items[barrier->slot].id : 0;
  }
}
