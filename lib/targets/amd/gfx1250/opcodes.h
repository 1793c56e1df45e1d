// The one table of instruction facts.
#ifndef SPS_GFX1250_OPCODES_H
#define SPS_GFX1250_OPCODES_H

#include "support/text.h"
#include "targets/amd/gfx1250/hardware.h"

typedef enum Kind {
  KIND_SALU,
  KIND_VALU,   // from here to KIND_MATRIX, each is one hazard slot
  KIND_DOUBLE, // 64-bit floats, and comparisons of 64-bit integers
  KIND_TRANS,
  KIND_XDL,
  KIND_MATRIX, // the one WMMA that is not XDL
  KIND_SMEM,   // from here to KIND_TENSOR, memory instructions
  KIND_DS,
  KIND_GLOBAL, // from here to KIND_BUFFER, VMEM; cluster loads and async copies are KIND_GLOBAL
  KIND_SCRATCH,
  KIND_FLAT,
  KIND_BUFFER,
  KIND_TENSOR,
  KIND_SIGNAL,
  KIND_BARRIER_WAIT,
  KIND_BRANCH,    // with or without a condition; also a return
  KIND_CALL,      // a fence
  KIND_END,       // s_endpgm
  KIND_CONTROL,   // any other that is known: s_setreg, s_sendmsg, s_barrier_init, s_nop...; a fence
  KIND_UNKNOWN,   // not in the table, or raw data among the code; a fence
  KIND_DIRECTIVE, // no instruction: directives and labels that nothing may cross; a fence
  KIND_WAIT,      // from here on, bookkeeping. Any s_wait_*: see Instruction.waits
  KIND_BANKS,     // s_set_vgpr_msb
  KIND_VNOP,
  KIND_DELAY, // s_delay_alu
  KIND_CLAUSE
} Kind;

// An opcode's facts. An Instruction has its own copy, completed from its operands and modifiers.
enum {
  READS_LDS = 1 << 0,
  WRITES_LDS = 1 << 1,
  READS_GLOBAL = 1 << 2, // scratch counts as global
  WRITES_GLOBAL = 1 << 3,
  TOUCHES_LDS = READS_LDS | WRITES_LDS,
  TOUCHES_MEMORY = TOUCHES_LDS | READS_GLOBAL | WRITES_GLOBAL,
  IS_ATOMIC = 1 << 4,
  IS_COHERENT = 1 << 5, // a load or store with a scope: how volatile and atomic ones are written
  IS_PREFETCH = 1 << 6,
  IS_ASYNC = 1 << 7,
  IS_FENCE = 1 << 8, // stays where it is, as it is, and nothing crosses it
  IS_CONDITIONAL = 1 << 9,
  IS_PERMLANE = 1 << 10,
  IS_SPARSE = 1 << 11, // SWMMAC: its third source is the index
  IS_SCALED = 1 << 12, // a WMMA with a prefix that holds its scales
  IS_DUAL = 1 << 13,
  DRAINS_XCNT = 1 << 14,
  // Implicit registers. The reader adds them to the operands.
  READS_EXEC = 1 << 15,
  WRITES_EXEC = 1 << 16,
  READS_VCC = 1 << 17,
  READS_SCC = 1 << 18,
  WRITES_SCC = 1 << 19,
  READS_M0 = 1 << 20,
  // The rest are found on instructions only.
  REUSES_A = 1 << 21,
  REUSES_B = 1 << 22,
  IS_GLUED = 1 << 23,    // a fence, and nothing may be put between it and the one before
  IS_EXPANDED = 1 << 24, // a fence that comes from a macro or a repetition
  IS_OPAQUE = 1 << 25,   // unknown, a call or a return: it may read and write any register
  IN_EXPERT_MODE = 1 << 26,
  IN_MULTI_GROUP_MODE = 1 << 27, // of xcnt
  HAS_NO_ID = 1 << 28,           // a barrier instruction whose id is in m0
  HAS_OFFSET_TARGET = 1 << 29,   // a branch whose target is a number; none is left in a Listing
  IN_ASSUMED_MODE = 1 << 30      // the two modes are those that its caller seems to have set
};

// The opcodes that some rule names.
typedef enum Special {
  OP_ORDINARY,
  OP_SIGNAL_ISFIRST,
  OP_BARRIER_INIT,
  OP_BARRIER_JOIN,
  OP_BARRIER_LEAVE,
  OP_SETREG, // Instruction.value is the hwreg operand as encoded; the register is in bits 5:0
  OP_SETREG_IMMEDIATE,
  OP_GETREG,
  OP_SENDMSG,
  OP_NOP,
  OP_SET_M0, // a move of a constant, which is in Instruction.value
  OP_SLEEP,
  OP_GET_PC,
  OP_SET_PC,
  OP_ADD_PC,
  OP_ASYNC_ARRIVE,
  OP_PERM_PK16,
  OP_SCRATCH_BASE,  // any instruction that reads src_flat_scratch_base
  OP_MIXED_FORMATS, // f8f6f4
  OP_WAIT_ALU,
  OP_WAIT_IDLE,
  OP_TRANSPOSE,    // a load that only an intrinsic makes, so it is neither atomic nor volatile
  OP_TRAP,         // Instruction.value is its id
  OP_FUNCTION_END, // a directive with the label that compilers put there
  OP_NEW_SECTION,  // a directive after which code goes elsewhere
  // What can be told of a KIND_UNKNOWN from its spelling.
  OP_UNKNOWN_VALU, // plain VALU work, on any registers
  OP_UNKNOWN_MOVE, // s_movrel
  OP_UNKNOWN_WORK, // an access, or VALU work that may open a gap; it is no barrier and no wait
  OP_UNKNOWN_CODE, // may be anything
  OP_RAW_WORDS     // likewise, and they may end in the lines after them
} Special;

typedef struct Opcode {
  const char *names; // patterns such as "v_{min,max}_u32", with blanks between them
  const char *shape; // one letter for each operand; see opcodes.c
  uint32_t flags;
  uint8_t kind;
  uint8_t special;
  uint16_t counters; // bit c: it counts on Counter c (LOADCNT to ASYNCCNT), or waits on it
  uint8_t matrix_gap;
  uint8_t matrix_cycles;
} Opcode;

static inline bool is_valu_slot(Kind kind) {
  return (kind >= KIND_VALU && kind <= KIND_MATRIX) || kind == KIND_VNOP;
}
static inline bool is_matrix(Kind kind) { return kind == KIND_XDL || kind == KIND_MATRIX; }
static inline bool is_memory(Kind kind) { return kind >= KIND_SMEM && kind <= KIND_TENSOR; }
static inline bool is_vmem(Kind kind) { return kind >= KIND_GLOBAL && kind <= KIND_BUFFER; }
static inline bool is_barrier(Kind kind) {
  return kind == KIND_SIGNAL || kind == KIND_BARRIER_WAIT;
}

typedef struct OldName {
  const char *old; // both are patterns, and spell the same number of names
  const char *now;
} OldName;

// Each ends with a NULL name.
extern const Opcode OPCODES[];
extern const OldName OLD_NAMES[];

typedef struct Mnemonic {
  Span name; // in lower case, without a suffix such as _e32
  const Opcode *opcode;
  uint8_t fewest_operands;
  uint8_t most_operands;
} Mnemonic;

// The table with its patterns spelled out. An old name leads to the mnemonic of today.
typedef struct Mnemonics Mnemonics;
const Mnemonics *list_mnemonics(Arena *arena);
int32_t find_mnemonic(const Mnemonics *mnemonics, Span name);            // or SPS_NONE
const Mnemonic *get_mnemonic(const Mnemonics *mnemonics, int32_t index); // NULL past the last

#endif
