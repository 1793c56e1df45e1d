// Reading a schedule back.
#include "graph/program.h"

const sps_node *sps_order(const sps_program *program) {
  return program->result.valid ? program->result.order.items : NULL;
}

const uint32_t *sps_cycles(const sps_program *program) {
  return program->result.valid ? program->result.cycles.items : NULL;
}

sps_status sps_get_id(const sps_program *program, sps_node node, int64_t *id) {
  if (!is_index(node, program->nodes.count) || program->nodes.items[node].barrier == SPS_NONE) {
    return SPS_BAD_INPUT;
  }
  int32_t slot = program->result.valid
                     ? program->result.slots.items[program->nodes.items[node].barrier]
                     : barrier_of(program, node)->slot;
  if (slot == SPS_NONE) {
    return SPS_BAD_INPUT;
  }
  *id = program->slots.items[slot].id;
  return SPS_OK;
}

sps_status sps_get_lengths(const sps_program *program, sps_block block, sps_lengths *lengths) {
  bool all = block == SPS_NONE;
  if (!program->result.valid || !(all || is_index(block, program->blocks.count))) {
    return SPS_BAD_INPUT;
  }
  *lengths = (sps_lengths){0};
  for (sps_block at = all ? 0 : block; at < (all ? program->blocks.count : block + 1); at++) {
    lengths->as_written += program->result.lengths.items[at].as_written;
    lengths->reached += program->result.lengths.items[at].reached;
    lengths->lower_bound += program->result.lengths.items[at].lower_bound;
  }
  return SPS_OK;
}
