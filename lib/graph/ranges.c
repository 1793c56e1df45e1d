#include "graph/ranges.h"

#include <stdlib.h>

bool try_use_ranges(sps_program *program) {
  if (!program->ranges) {
    program->ranges = arena_try_alloc(&program->contents, 1, sizeof(Ranges));
    if (program->ranges) {
      *program->ranges = (Ranges){0};
    }
  }
  return program->ranges != NULL;
}

static bool try_reach(sps_program *program, Marks *marks, int32_t index) {
  if (!VEC_TRY_RESERVE(&program->contents, marks, index + 1)) {
    return false;
  }
  while (marks->count <= index) {
    marks->items[marks->count++] = 0;
  }
  return true;
}

static sps_status bad_argument(const sps_program *program, const char *message) {
  return refuse(program->context, &BAD_ARGUMENT, NOWHERE, "%s", message);
}

sps_status sps_add_range(sps_program *program, const char *name, sps_token space, uint64_t first,
                         uint64_t end, sps_token *token) {
  if (!is_index(space, program->token_names.count) ||
      (program->ranges && mark_at(&program->ranges->is_range, space))) {
    return bad_argument(program, "a range's space must be a token that is not a range");
  }
  if (first >= end) {
    return bad_argument(program, "a range must end after it starts");
  }
  sps_token added = program->token_names.count;
  if (!try_use_ranges(program) || !try_reach(program, &program->ranges->is_range, added)) {
    return SPS_NO_MEMORY;
  }
  Ranges *part = program->ranges;
  if (!VEC_TRY_RESERVE(&program->contents, &part->ranges, part->ranges.count + 1)) {
    return SPS_NO_MEMORY;
  }
  sps_status status = sps_add_token(program, name, token);
  if (status == SPS_OK) {
    part->is_range.items[added] = 1;
    part->ranges.items[part->ranges.count++] = (Range){added, space, first, end};
  }
  return status;
}

static int compare_tokens(const void *token, const void *range) {
  return *(const sps_token *)token - ((const Range *)range)->token;
}

int32_t sps_get_range(const sps_program *program, sps_token token, sps_token *space,
                      uint64_t *first, uint64_t *end) {
  const Ranges *part = program->ranges;
  if (!part || !mark_at(&part->is_range, token)) {
    return 0;
  }
  const Range *range = bsearch(&token, part->ranges.items, (size_t)part->ranges.count,
                               sizeof(Range), compare_tokens);
  *space = range->space;
  *first = range->first;
  *end = range->end;
  return 1;
}

sps_status sps_set_pipe_traits(sps_program *program, sps_pipe pipe, uint32_t traits) {
  if (!is_index(pipe, program->machine.pipes.count) ||
      (traits & ~(uint32_t)(SPS_PIPE_OVERLAPS | SPS_PIPE_ISSUES))) {
    return bad_argument(program, "no such pipe or trait");
  }
  program->machine.pipe_traits[pipe] = (uint8_t)traits;
  return changed(program);
}

uint32_t sps_pipe_traits(const sps_program *program, sps_pipe pipe) {
  return is_index(pipe, SPS_MAX_PIPES) ? program->machine.pipe_traits[pipe] : 0;
}

sps_status sps_set_sync_rules(sps_program *program, uint32_t rules) {
  if (rules & ~(uint32_t)(SPS_CAUSAL_RULE | SPS_CLOSING_FENCE)) {
    return bad_argument(program, "no such rule");
  }
  program->machine.sync_rules = rules;
  return changed(program);
}

uint32_t sps_sync_rules(const sps_program *program) { return program->machine.sync_rules; }

static bool is_operation(const sps_program *program, sps_node node) {
  return is_index(node, program->nodes.count) && program->nodes.items[node].kind == SPS_OPERATION;
}

sps_status sps_mark_node(sps_program *program, sps_node node, uint32_t marks) {
  if (!is_operation(program, node) || (marks & ~(uint32_t)(SPS_OPAQUE | SPS_CONTINUES))) {
    return bad_argument(program, "no such operation or mark");
  }
  if ((marks & SPS_CONTINUES) && (!is_operation(program, node - 1) ||
                                  block_of(program, node - 1) != block_of(program, node))) {
    return bad_argument(program, "a node can only continue an operation just before it");
  }
  uint32_t all = marks | node_marks(program, node);
  if (((all & SPS_OPAQUE) && ((all | node_marks(program, node + 1)) & SPS_CONTINUES)) ||
      ((all & SPS_CONTINUES) && (node_marks(program, node - 1) & SPS_OPAQUE))) {
    return bad_argument(program, "an opaque operation cannot have parts");
  }
  if (!try_use_ranges(program) || !try_reach(program, &program->ranges->node_marks, node)) {
    return SPS_NO_MEMORY;
  }
  program->ranges->node_marks.items[node] |= (uint8_t)marks;
  if (marks & SPS_OPAQUE) {
    program->nodes.items[node].flags |= NODE_IS_OPAQUE;
  }
  return changed(program);
}

uint32_t sps_node_marks(const sps_program *program, sps_node node) {
  return node_marks(program, node);
}

sps_status sps_hide_id(sps_program *program, sps_node node, sps_pool pool, int64_t id) {
  if (!is_operation(program, node) || !is_index(pool, program->machine.pools.count) || id < 0 ||
      id >= program->machine.pools.items[pool].info.size) {
    return bad_argument(program, "no such operation, pool or id");
  }
  if (!try_use_ranges(program)) {
    return SPS_NO_MEMORY;
  }
  Ranges *part = program->ranges;
  HiddenIds hidden = hidden_ids_of(program, node);
  if (!VEC_TRY_RESERVE(&program->contents, &part->hidden_ids, node + 1) ||
      !VEC_TRY_RESERVE(&program->contents, &hidden, hidden.count + 1)) {
    return SPS_NO_MEMORY;
  }
  while (part->hidden_ids.count <= node) {
    part->hidden_ids.items[part->hidden_ids.count++] = (HiddenIds){0};
  }
  hidden.items[hidden.count++] = (HiddenId){pool, (int32_t)id};
  part->hidden_ids.items[node] = hidden;
  return changed(program);
}

int32_t sps_get_hidden_id(const sps_program *program, sps_node node, int32_t index, sps_pool *pool,
                          int64_t *id) {
  HiddenIds hidden = hidden_ids_of(program, node);
  if (!hidden.items || !is_index(index, hidden.count)) {
    return 0;
  }
  *pool = hidden.items[index].pool;
  *id = hidden.items[index].id;
  return 1;
}

int32_t sps_block_is_sealed(const sps_program *program, sps_block block) {
  return block_is_sealed(program, block);
}

sps_status sps_seal_block(sps_program *program, sps_block block) {
  if (!is_index(block, program->blocks.count) ||
      program->blocks.items[block].first != program->blocks.items[block].end) {
    return bad_argument(program, "only an empty block can be sealed");
  }
  if (!try_use_ranges(program) || !try_reach(program, &program->ranges->is_sealed, block)) {
    return SPS_NO_MEMORY;
  }
  program->ranges->is_sealed.items[block] = 1;
  return changed(program);
}
