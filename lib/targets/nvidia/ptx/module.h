// A PTX file, parsed: its kernels, with each instruction decoded as far as barriers need.
#ifndef SPS_TARGETS_NVIDIA_PTX_MODULE_H
#define SPS_TARGETS_NVIDIA_PTX_MODULE_H

#include "support/report.h"
#include "support/source.h"
#include "support/table.h"

extern const Rule BAD_PTX;

// Where generic addresses have shared memory, the parameters and a thread's own stack.
#define SHARED_WINDOW 0x7f0100000000U
#define PARAM_WINDOW 0x7f0200000000U
#define LOCAL_WINDOW 0x7f0300000000U

static inline bool is_in_window(uint64_t address, uint64_t window) {
  return address >> 32 == window >> 32;
}

static inline uint32_t round_up(uint32_t offset, uint32_t alignment) {
  return (offset + alignment - 1) / alignment * alignment;
}

enum { MAX_PTX_INSTRUCTIONS = 1 << 22, MAX_PTX_REGISTERS = 1 << 22, MAX_VARIABLE_BYTES = 1 << 23 };

typedef enum Op {
  OP_NOTHING,
  OP_OPAQUE, // its results are unknown

  // Arithmetic on one lane.
  OP_MOV,
  OP_CVT,
  OP_ADD,
  OP_SUB,
  OP_MUL,
  OP_MAD,
  OP_MAD24, // also without the sum
  OP_SAD,
  OP_DIV,
  OP_REM,
  OP_MIN,
  OP_MAX,
  OP_NEG,
  OP_ABS,
  OP_AND,
  OP_OR,
  OP_XOR,
  OP_NOT,
  OP_CNOT,
  OP_LOP3,
  OP_SHL,
  OP_SHR,
  OP_SHF,
  OP_BFE,
  OP_BFI,
  OP_BMSK,
  OP_SZEXT,
  OP_PRMT,
  OP_POPC,
  OP_CLZ,
  OP_BREV,
  OP_BFIND,
  OP_SELP,
  OP_SLCT,
  OP_SETP,
  OP_SET,
  OP_CVTA, // of shared memory
  OP_MAPA,
  OP_GET_RANK,
  OP_PACK,
  OP_UNPACK,

  OP_LOAD_PARAM,
  OP_IN_SPACE,
  OP_LOAD,  // from shared, local or generic memory
  OP_STORE, // to the same
  OP_CLOBBER,
  OP_MAP_REPLACE,
  OP_MAP_COPY,
  OP_GROUP_ISSUE,
  OP_GROUP_COMMIT,
  OP_GROUP_WAIT,
  OP_TENSOR_WORK, // that a tcgen05.commit awaits

  // These join lanes of a warp.
  OP_ALIGNED,
  OP_WARP_SYNC, // also any other instruction with a member mask and unknown results
  OP_REDUX,
  OP_MATCH,
  OP_SHUFFLE,
  OP_VOTE,
  OP_ELECT,

  // From here to OP_UNMODELLED, whether an instruction runs must be known.
  OP_GMMA,
  OP_GMMA_COMMIT,
  OP_GMMA_WAIT,
  OP_SET_REGISTERS,
  OP_ALLOCATE, // tensor memory, as are the next two
  OP_DEALLOCATE,
  OP_RELINQUISH,
  OP_BAR_SYNC,
  OP_BAR_ARRIVE,
  OP_CLUSTER_ARRIVE,
  OP_CLUSTER_WAIT,
  OP_INIT,
  OP_INVAL,
  OP_ARRIVE,
  OP_EXPECT_TX,
  OP_COMPLETE_TX,
  OP_ARRIVE_LATER,
  OP_COPY, // anything that later completes bytes on an mbarrier
  OP_POLL,
  OP_UNMODELLED,

  OP_BRANCH, // also `ret` and `exit`, which go to the instruction after the last
  OP_SWITCH,
  OP_TRAP
} Op;

static inline bool is_arithmetic(Op op) { return op >= OP_MOV && op <= OP_UNPACK; }
static inline bool joins_lanes(Op op) { return op >= OP_ALIGNED && op <= OP_BAR_ARRIVE; }
static inline bool has_member_mask(Op op) { return op >= OP_WARP_SYNC && op <= OP_ELECT; }
static inline bool uses_resource(Op op) { return op >= OP_SET_REGISTERS && op <= OP_RELINQUISH; }
static inline bool is_jump(Op op) { return op == OP_BRANCH || op == OP_SWITCH; }
static inline bool edits_tensor_map(Op op) { return op == OP_MAP_REPLACE || op == OP_MAP_COPY; }
static inline bool touches_barrier(Op op) { return op >= OP_GMMA && op <= OP_UNMODELLED; }

typedef enum Mode {
  MODE_NONE,
  MODE_EQ,
  MODE_NE,
  MODE_LT,
  MODE_LE,
  MODE_GT,
  MODE_GE,
  MODE_HIGH,
  MODE_WIDE,
  MODE_LEFT,
  MODE_INDEX,
  MODE_UP,
  MODE_DOWN,
  MODE_BUTTERFLY,
  MODE_ALL,
  MODE_ANY,
  MODE_UNIFORM,
  MODE_BALLOT,
  // The fields of a tensor map.
  MODE_RANK,
  MODE_BOX,
  MODE_STRIDE,
  MODE_ELEMENT,
  MODE_INTERLEAVE
} Mode;

enum {
  FLAG_SHARED = 1 << 0,
  FLAG_ELSEWHERE = 1 << 1, // global or constant memory
  FLAG_PARAM = 1 << 2,
  FLAG_TO = 1 << 3,
  FLAG_AND = 1 << 4,
  FLAG_OR = 1 << 5,
  FLAG_XOR = 1 << 6,
  FLAG_CLAMP = 1 << 7,
  FLAG_PARITY = 1 << 8,
  FLAG_EXPECT_TX = 1 << 9,
  FLAG_DROP = 1 << 10,
  FLAG_NO_INCREMENT = 1 << 11,
  FLAG_MULTICAST = 1 << 12,
  FLAG_PAIR = 1 << 13, // .cta_group::2
  FLAG_TENSOR = 1 << 14,
  FLAG_BULK = 1 << 15,
  FLAG_GATHERS = 1 << 16, // a tensor copy whose size is not the box's
  FLAG_MBARRIER = 1 << 17,
  FLAG_ALIGNED = 1 << 18,
  FLAG_SYNC = 1 << 19,
  FLAG_LOCAL = 1 << 20,
  FLAG_CLUSTER = 1 << 21,  // .shared::cluster
  FLAG_VOLATILE = 1 << 22, // can see what other threads store meanwhile
  FLAG_NO_COMPLETE = 1 << 23,
  FLAG_ALL_RANKS = 1 << 24, // a multicast without a mask
  FLAG_STRANGE = 1 << 25,   // it has a qualifier that means nothing here
  FLAG_INEXACT = 1 << 26    // floating point, saturation or a mode that is not evaluated
};

typedef struct Type {
  uint8_t bits; // 0 if there is none
  bool is_signed;
} Type;

typedef enum Special {
  SPECIAL_TID,
  SPECIAL_NTID,
  SPECIAL_CTAID,
  SPECIAL_NCTAID,
  SPECIAL_CLUSTERID,
  SPECIAL_NCLUSTERID,
  SPECIAL_CLUSTER_CTAID,
  SPECIAL_CLUSTER_NCTAID,
  SPECIAL_CLUSTER_RANK,
  SPECIAL_CLUSTER_SIZE,
  SPECIAL_LANEID,
  SPECIAL_WARPID,
  SPECIAL_LANEMASK_EQ,
  SPECIAL_LANEMASK_LT,
  SPECIAL_LANEMASK_LE,
  SPECIAL_LANEMASK_GT,
  SPECIAL_LANEMASK_GE
} Special;

typedef enum OperandKind {
  OPERAND_UNKNOWN, // `value` tells one symbol from another; 0 for anything that can change
  OPERAND_CLOCK,   // unknown too, but it rises
  OPERAND_SINK,
  OPERAND_NUMBER,
  OPERAND_REGISTER, // number `index`, plus `value`
  OPERAND_SHARED,   // `value` bytes into variable `index`; once linked, into shared memory
  OPERAND_SPECIAL,  // `index`, on axis `value`

  // Linking turns these into numbers and registers.
  OPERAND_LOCAL,   // at offset `value` in the function's frame
  OPERAND_ARGUMENT // a call's .param variable. It has a register for each byte, from `index` on
} OperandKind;

typedef struct Operand {
  uint8_t kind;
  bool negated;
  int32_t index;
  int64_t value;
} Operand;

static inline bool is_same_register(const Operand *a, const Operand *b) {
  return a->kind == OPERAND_REGISTER && b->kind == OPERAND_REGISTER && a->index == b->index &&
         a->value == b->value;
}

enum { MAX_ARGUMENTS = 16 };

// Where in the source an instruction comes from.
typedef struct Origin {
  uint32_t file;
  uint32_t line;
  const struct Origin *inlined_at;
} Origin;

typedef struct Instruction {
  Op op;
  Mode mode;
  uint32_t flags;
  Type types[2];
  uint32_t size; // the bytes that it writes to shared memory; 0 if an operand gives them
  Span name;
  uint32_t line;
  const Origin *origin;           // NULL if there is no .loc
  const struct Instruction *call; // that linking has replaced with this; or NULL
  Span callee;                    // of a call
  Operand guard;                  // a sink if there is none

  // An argument is one operand, or several: a vector, a pair, an address with coordinates.
  Operand *operands;
  uint16_t starts[MAX_ARGUMENTS + 1];
  uint16_t addresses; // a bit for each argument in brackets
  uint8_t argument_count;
  uint16_t result_count; // the first operands

  int32_t *targets;
  int32_t target_count;
} Instruction;

static inline const Operand *argument(const Instruction *instruction, int index) {
  return &instruction->operands[instruction->starts[index]];
}

static inline int argument_size(const Instruction *instruction, int index) {
  return instruction->starts[index + 1] - instruction->starts[index];
}

static inline bool is_address(const Instruction *instruction, int index) {
  return instruction->addresses >> index & 1;
}

static inline int operand_count(const Instruction *instruction) {
  return instruction->starts[instruction->argument_count];
}

static inline bool writes_register(const Instruction *instruction, int32_t number) {
  for (int i = 0; i < instruction->result_count; i++) {
    if (instruction->operands[i].kind == OPERAND_REGISTER &&
        instruction->operands[i].index == number) {
      return true;
    }
  }
  return false;
}

static inline uint32_t element_bytes(const Instruction *instruction) {
  return MAX(instruction->types[0].bits / 8U, 1U);
}

// Of the writes to memory that no mbarrier tracks. `size` gives their bytes.
static inline bool stores(const Instruction *instruction) {
  Op op = instruction->op;
  return op == OP_STORE || op == OP_CLOBBER ||
         (op == OP_GROUP_ISSUE && !(instruction->flags & FLAG_BULK));
}

static inline bool is_atomic(const Instruction *instruction) {
  return span_starts(instruction->name, "atom.") && instruction->argument_count >= 3;
}

static inline bool gathers_lanes(const Instruction *instruction) {
  return joins_lanes(instruction->op) ||
         (instruction->op < OP_ALIGNED && (instruction->flags & FLAG_ALIGNED));
}

// The argument with the address of a load or a store.
static inline int memory_argument(const Instruction *instruction) {
  return !is_address(instruction, 0);
}

// The argument with the mbarrier's address, or with the member mask.
static inline int mbarrier_argument(const Instruction *instruction) {
  return 31 - __builtin_clz(instruction->addresses | 1U);
}
static inline int mask_argument(const Instruction *instruction) {
  return instruction->argument_count - 1;
}

typedef struct Variable {
  Span name;
  uint32_t offset;
  uint32_t size;
} Variable;

typedef VEC(Variable) Variables;

typedef struct SharedVariable {
  Span name;
  uint32_t size;
  uint32_t alignment;
  bool is_dynamic;
} SharedVariable;

// A function's result or parameter: `size` registers for a .param, or 0 for one .reg.
typedef struct Formal {
  int32_t first;
  int32_t size;
} Formal;

// Also a function.
typedef struct Kernel {
  Span name;
  uint32_t line;
  Variables params;
  VEC(Formal) formals;
  int32_t result_formals; // the first of them
  uint32_t frame_bytes;
  Variables shared;  // those that it names, once linked
  uint32_t block[3]; // 0 if it is not fixed
  uint32_t most_threads;
  uint32_t most_registers;
  uint32_t least_blocks; // on one SM
  uint32_t cluster[3];
  bool needs_cluster;
  VEC(Instruction) code;
  int32_t register_count;
} Kernel;

typedef struct SourceFile {
  uint32_t number;
  Span name;
} SourceFile;

typedef struct Module {
  const char *path;
  VEC(Kernel) kernels;
  VEC(Kernel) functions; // those that have a body
  Table function_numbers;
  VEC(SharedVariable) shared;
  VEC(SourceFile) files;
} Module;

Module parse_ptx(Arena *arena, const Source *source);

// The kernel with its calls replaced by the functions' bodies, and its memory laid out.
Kernel link_ptx_kernel(Arena *arena, const Module *module, const Kernel *entry);

// Sets the operation, mode, flags, types, size and result count from the name and the arguments.
// Returns what is wrong with the arguments, or NULL.
const char *decode_ptx(Instruction *instruction);

#endif
