// A .pto file, parsed: one flat list of operations in written order, in which a region is the
// stretch between the operation that opens it and a PTO_ELSE or PTO_END marker.
#ifndef SPS_TARGETS_PTO_H
#define SPS_TARGETS_PTO_H

#include "support/report.h"
#include "support/source.h"
#include "targets/ascend/ascend.h"

enum { PTO_MAX_DEPTH = 256 };

typedef enum PtoCode {
  PTO_UNKNOWN,
  PTO_PURE, // touches no tile and no global memory; its results are unknown numbers

  PTO_MODULE,
  PTO_FUNCTION, // its arguments are the function's
  PTO_SECTION,  // pto.section.cube or pto.section.vector
  PTO_FOR,      // operands: from, to, step, first values; arguments: the counter, carried values
  PTO_WHILE,    // operands: first values; arguments: carried values
  PTO_IF,
  PTO_ELSE, // "} else {", or "} do {" with the arguments of its block
  PTO_END,
  PTO_YIELD,
  PTO_CONDITION, // operands: whether to go on, then the values passed
  PTO_RETURN,
  PTO_CALL,

  PTO_CONSTANT, // an integer, in `number`
  PTO_ADD,
  PTO_SUBTRACT,
  PTO_MULTIPLY,
  PTO_DIVIDE,
  PTO_REMAINDER,
  PTO_MINIMUM,
  PTO_MAXIMUM,
  PTO_AND,
  PTO_OR,
  PTO_XOR,
  PTO_SHIFT_LEFT,
  PTO_SHIFT_RIGHT,
  PTO_CAST,
  PTO_COMPARE, // `number` is the set of PTO_LESS, PTO_EQUAL and PTO_GREATER that gives true
  PTO_SELECT,

  PTO_ALLOCATE,
  PTO_DECLARE,    // a tile that gets its place from a pop
  PTO_VIEW,       // stands for the memory of its first operand
  PTO_STATEFUL,   // reads or changes a tile's shape, or a scalar variable
  PTO_BIND_SCALE, // gives its second tile the address that goes with its first's
  PTO_OPEN_FIFO,
  PTO_LOCK, // get_buf or rls_buf

  // These run on a pipe.
  PTO_DATA, // ins(...) outs(...)
  PTO_LOAD_SCALAR,
  PTO_STORE_SCALAR,
  PTO_TRANSFER, // pto.comm.*
  PTO_PUSH,
  PTO_POP,
  PTO_FREE,

  PTO_SET_FLAG, // `from`, `to`; the id is `number`, or the operand if there is one
  PTO_WAIT_FLAG,
  PTO_BARRIER,    // `from`
  PTO_CROSS_CORE, // pto.sync.set, pto.syncall and the like; `from` is the pipe, if it names one
  PTO_UNLOWERED   // cannot be read until ptoas has lowered it
} PtoCode;

enum { PTO_LESS = 1, PTO_EQUAL = 2, PTO_GREATER = 4 };

typedef struct PtoSpec PtoSpec; // operations.h

typedef struct PtoOp {
  const PtoSpec *spec;
  Span name;
  Span text; // from its first result to its end, or to the brace that opens its region
  int64_t number;
  uint32_t line;
  uint32_t column;
  int32_t parent;        // the opener or PTO_ELSE of its region; for a marker, the opener
  int32_t next;          // of an opener or a PTO_ELSE: the marker that ends its region
  int32_t first_operand; // into `operands`
  int32_t operand_count;
  int32_t in_count;    // operands before outs(...)
  int32_t first_value; // its results, then the arguments of its region
  int32_t result_count;
  int32_t argument_count;
  int32_t memory_types; // how many types of tiles and views it names
  PtoCode code;
  uint8_t from; // AscendPipe
  uint8_t to;
  uint8_t core; // AscendCore: what its section, function or module states
  uint8_t bits; // of the last integer type that it names; 64 for index
  bool is_unsigned;
} PtoOp;

typedef struct PtoValue {
  Span name;
  int32_t op; // defines it
} PtoValue;

typedef struct PtoFunction {
  Span name;  // without '@'
  int32_t op; // its body runs up to ops[op].next
  AscendChip chip;
  int32_t first_value;
  int32_t end_value;
} PtoFunction;

typedef struct PtoFile {
  sps_context *context;
  const Source *source;
  char separator; // ends a line
  VEC(PtoOp) ops;
  IntVec operands; // values
  VEC(PtoValue) values;
  VEC(PtoFunction) functions; // those with a body
} PtoFile;

// Rejects text that is malformed. The result lives in `arena` and points into the source.
PtoFile *pto_parse(Arena *arena, const Source *source);

// Rejects the file for something at `op` that ptoas's own passes remove.
_Noreturn void pto_refuse_source(const PtoFile *file, AscendChip chip, const PtoOp *op,
                                 const char *problem);

AscendPipe pto_pipe_named(Span word); // "PIPE_V"; PIPE_OTHER if it names none

// The value of `key = VALUE` in the operation's text, without quotes; empty if there is none.
Span pto_attribute(const PtoOp *op, const char *key);
int64_t pto_integer_attribute(const PtoOp *op, const char *key, int64_t otherwise);

// Whether a PTO_ALLOCATE has an address.
bool pto_is_placed(const PtoFile *file, const PtoOp *op);

// The name after the operation's first '@'.
Span pto_symbol(const PtoOp *op);

static inline int32_t pto_operand(const PtoFile *file, const PtoOp *op, int32_t index) {
  return file->operands.items[op->first_operand + index];
}

static inline int32_t pto_argument(const PtoOp *op, int32_t index) {
  return op->first_value + op->result_count + index;
}

static inline sps_place pto_place(const PtoFile *file, const PtoOp *op) {
  return (sps_place){file->source->path, op->line, op->column};
}

// The first error from that diagnostic on, or NULL.
static inline const sps_diagnostic *pto_next_error(const PtoFile *file, size_t from) {
  const sps_diagnostic *diagnostic = sps_get_diagnostic(file->context, from);
  while (diagnostic && diagnostic->severity != SPS_ERROR) {
    diagnostic = sps_get_diagnostic(file->context, ++from);
  }
  return diagnostic;
}

// Its place.
static inline sps_place pto_first_error(const PtoFile *file, size_t from) {
  const sps_diagnostic *diagnostic = pto_next_error(file, from);
  sps_place place = diagnostic ? diagnostic->place : NOWHERE;
  place.file = file->source->path;
  return place;
}

// The PTO_END of the operation that opens regions at `index`.
static inline int32_t pto_end(const PtoFile *file, int32_t index) {
  int32_t marker = file->ops.items[index].next;
  return file->ops.items[marker].code == PTO_ELSE ? file->ops.items[marker].next : marker;
}

static inline bool pto_is_arithmetic(const PtoOp *op) {
  return op->code >= PTO_CONSTANT && op->code <= PTO_SELECT;
}

// Whether it is a flag or a barrier between cores.
static inline bool pto_is_crossing(const PtoOp *op) {
  return op->code == PTO_CROSS_CORE && !span_is(op->name, "pto.set_ffts");
}

static inline bool pto_runs_on_pipe(const PtoOp *op) {
  return op->code >= PTO_DATA && op->code <= PTO_FREE;
}

// Whether it may touch anything, as far as is known.
static inline bool pto_is_opaque(const PtoOp *op) {
  return op->code == PTO_UNKNOWN || op->code == PTO_LOCK ||
         (op->memory_types && pto_is_crossing(op));
}

static inline bool pto_is_flag(const PtoOp *op) {
  return op->code == PTO_SET_FLAG || op->code == PTO_WAIT_FLAG;
}

#endif
