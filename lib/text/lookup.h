// The API's getters as expressions, for code that runs under `protect`.
#ifndef SPS_TEXT_LOOKUP_H
#define SPS_TEXT_LOOKUP_H

#include "support/context.h"

static inline sps_program_info program_facts(const sps_program *program) {
  sps_program_info info;
  sps_get_program(program, &info);
  return info;
}

static inline sps_node_info node_in(const sps_program *program, sps_node node) {
  sps_node_info info;
  must(sps_program_context(program), sps_get_node(program, node, &info));
  return info;
}

static inline sps_block_info block_in(const sps_program *program, sps_block block) {
  sps_block_info info;
  must(sps_program_context(program), sps_get_block(program, block, &info));
  return info;
}

#endif
