// LLVM's own description of each gfx1250 opcode, with a line of assembly that uses it.
#ifndef SPS_TESTS_LLVM_OPCODES_H
#define SPS_TESTS_LLVM_OPCODES_H

#include <stdbool.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

enum { LLVM_MOST_REGISTERS = 256 };

// Registers are numbered as in hardware.h, in bank 0.
typedef struct LlvmOpcode {
  const char *name;
  const char *line;
  int32_t read_count;
  int32_t write_count;
  int32_t reads[LLVM_MOST_REGISTERS];
  int32_t writes[LLVM_MOST_REGISTERS];
  bool may_load;
  bool may_store;
  bool is_valu;
  bool is_trans;
  bool is_matrix;
  bool counts_on_vmem;
  bool counts_on_lds_or_scalar;
  bool is_branch;
} LlvmOpcode;

void visit_llvm_opcodes(void (*visit)(void *user, const LlvmOpcode *opcode), void *user);

#ifdef __cplusplus
}
#endif

#endif
