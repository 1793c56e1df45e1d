// The state that the parser of declarations (parser.c) shares with that of instructions (body.c).
#ifndef SPS_TARGETS_NVIDIA_PTX_PARSER_H
#define SPS_TARGETS_NVIDIA_PTX_PARSER_H

#include "support/table.h"
#include "targets/nvidia/ptx/lexer.h"

typedef enum SymbolKind {
  SYMBOL_OTHER,
  SYMBOL_REGISTERS, // `size` of them from number `value`; 0 for a single one
  SYMBOL_SHARED,    // number `value`
  SYMBOL_LOCAL,     // at offset `value`, as is the next
  SYMBOL_PARAM,
  SYMBOL_ARGUMENT, // as SYMBOL_REGISTERS
  SYMBOL_LABEL,
  SYMBOL_TARGETS, // `size` jumps from number `value`
  SYMBOL_FUNCTION
} SymbolKind;

typedef struct Symbol {
  SymbolKind kind;
  uint32_t value;
  uint32_t size;
} Symbol;

// A use of a label, which may come before it.
typedef struct Jump {
  Span label;
  int32_t scope;
  int32_t instruction; // SPS_NONE in a list of targets
} Jump;

typedef struct Parser {
  Arena *arena;
  Lexer lexer;
  Module module;
  Table names;
  Text key;
  VEC(Symbol) symbols;
  IntVec parents; // of each scope
  int32_t scope;
  int32_t depth;

  Kernel kernel;
  Table location_numbers;
  VEC(const Origin *) locations; // the latest .loc of each place
  const Origin *origin;
  VEC(Operand) operands;
  bool saw_element; // of an array, in the argument in hand
  VEC(Jump) jumps;
} Parser;

// The innermost symbol of that name, or NULL. `*offset` receives a register's place in its range.
Symbol *find_ptx_symbol(Parser *parser, int32_t scope, Span name, uint32_t *offset);

void parse_ptx_instruction(Parser *parser, Operand guard, Token name);
Operand parse_guard(Parser *parser);

void resolve_ptx_jumps(Parser *parser);

#endif
