// The state that the parser of declarations (parser.c) shares with that of instructions (body.c).
#ifndef SPS_TARGETS_NVIDIA_PTX_PARSER_H
#define SPS_TARGETS_NVIDIA_PTX_PARSER_H

#include "support/table.h"
#include "targets/nvidia/ptx/lexer.h"

typedef enum SymbolKind {
  SYMBOL_OTHER,
  SYMBOL_REGISTERS, // `size` of them from number `value`; 0 for a single one
  SYMBOL_SHARED,
  SYMBOL_PARAM,
  SYMBOL_LABEL,
  SYMBOL_TARGETS, // `size` jumps from number `value`
  SYMBOL_FUNCTION
} SymbolKind;

typedef struct Symbol {
  SymbolKind kind;
  Span name;
  uint32_t value;
  uint32_t size;
  uint32_t alignment;
  bool is_dynamic;   // .extern .shared
  bool is_harmless;  // a function that can neither touch a barrier nor exit
  int32_t placed_in; // one more than the number of the last body that gave it an offset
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
  int32_t body_number;
  bool exits;
  Origin origin;
  VEC(Operand) operands;
  VEC(Jump) jumps;
} Parser;

Symbol *declare_ptx_symbol(Parser *parser, Span name, SymbolKind kind);

// The innermost symbol of that name, or NULL. `*offset` receives a register's place in its range.
Symbol *find_ptx_symbol(Parser *parser, int32_t scope, Span name, uint32_t *offset);

void parse_ptx_instruction(Parser *parser, Operand guard, Token name);
Operand parse_guard(Parser *parser);

// Resolves the labels, and lays out the shared memory that the body names.
void finish_body(Parser *parser);

#endif
