// What the parts of the reader share. Every text that it scans ends with a line feed, so a loop
// that stops at one needs no other bound.
#ifndef SPS_GFX1250_READER_H
#define SPS_GFX1250_READER_H

#include "support/report.h"
#include "support/table.h"
#include "targets/amd/gfx1250/listing.h"

enum { MOST_NESTING = 256, MOST_EXPANDED_BYTES = 1 << 27, MOST_INSTRUCTIONS = 1 << 23 };

extern const Rule BAD_ASSEMBLY;
extern const Rule TRUNCATED_ASSEMBLY;
extern const Rule UNKNOWN_TARGET;

typedef struct Symbol {
  Span name;
  const char *definition; // an expression that could not be evaluated where it stood
  const char *definition_end;
  int64_t value;
  int32_t label; // the instruction that holds it, or SPS_NONE
  Launch launch;
  bool is_known;
  bool is_function;
  bool is_kernel;
  bool is_target;
  bool is_taken; // its address is used
} Symbol;

typedef struct Value {
  int64_t number;  // a hash of the expression unless it `is_known`
  Span symbol;     // the first name in it that has no value
  Span base;       // the name that is taken from that one, if any
  Span relocation; // after the first `@`
  int64_t addend;
  bool is_known;
  bool is_plain; // one name or number, and nothing else
  bool is_sum;   // it is symbol - base + addend, or the low half of that
} Value;

// An operand that names a label, or something else that only the linker knows.
typedef struct Reference {
  int32_t instruction;
  int32_t symbol;
  Value value;
} Reference;

// A line of llvm-objdump that is not assembly.
typedef struct DumpLine {
  Span line;
  Span label; // empty unless it defines one
} DumpLine;

typedef struct Parameter {
  Span name;
  Span fallback;
  bool takes_rest;
} Parameter;

typedef struct Macro {
  Span body;
  VEC(Parameter) parameters;
} Macro;

// Where to go on after an expansion.
typedef struct Frame {
  const char *at;
  const char *end;
  int32_t open_conditions;
} Frame;

typedef struct Reader {
  sps_context *context;
  Arena *arena;
  Listing *listing;
  const char *at;
  const char *end;
  const char *line_start;
  const char *unowned;   // the start of the text that belongs to no instruction yet
  const char *statement; // the last that began outside an expansion
  bool line_has_label;
  bool line_stays_folded;
  uint32_t line;
  uint64_t hash; // of the statement so far

  Table symbol_numbers;
  VEC(Symbol) symbols;
  VEC(Reference) references;
  VEC(DumpLine) dump_lines;
  Table token_numbers;
  Table macro_numbers;
  VEC(Macro) macros;
  VEC(Frame) frames;
  IntVec conditions; // the lines of the open .if directives
  int64_t expanded_bytes;
  int64_t expression_steps;
  int32_t expansions;

  Span code_section;       // the last
  bool in_code;            // the section holds instructions
  bool keeps_debug_labels; // some instruction names one
  bool has_added_labels;
  bool has_offset_targets;
  bool reads_pc;
  bool has_unknown;
  bool switches_banks;
} Reader;

enum { STARTS_NAME = 1, IN_NAME = 2, IS_SPACE = 4 };
extern const uint8_t CHARACTERS[256];

static inline bool is_name_start(char c) { return CHARACTERS[(uint8_t)c] & STARTS_NAME; }
static inline bool is_name_part(char c) { return CHARACTERS[(uint8_t)c] & IN_NAME; }
static inline char lower_case(char c) { return (uint8_t)(c - 'A') < 26 ? (char)(c | 0x20) : c; }

static inline uint64_t hash_number(uint64_t hash, uint64_t number) {
  hash = (hash ^ number) * 0x9e3779b97f4a7c15U;
  return (hash ^ (hash >> 29)) + 1;
}

void skip_block_comment(Reader *reader);

// Skips blanks and block comments, and gives the next character.
static inline char peek(Reader *reader) {
  for (;;) {
    const char *at = reader->at;
    while (CHARACTERS[(uint8_t)*at] & IS_SPACE) {
      at++;
    }
    reader->at = at;
    if (*at != '/' || at[1] != '*') {
      return *at;
    }
    skip_block_comment(reader);
  }
}

static inline bool at_statement_end(Reader *reader) {
  char c = peek(reader);
  return c == '\n' || c == ';' || (c == '/' && reader->at[1] == '/');
}

static inline bool accept(Reader *reader, char c) {
  bool found = peek(reader) == c;
  reader->at += found;
  return found;
}

static inline Span take_name(Reader *reader) {
  const char *start = reader->at;
  const char *at = start;
  while (is_name_part(*at)) {
    at++;
  }
  reader->at = at;
  return span_between(start, at);
}

static inline const char *line_end(const Reader *reader) {
  return *reader->at == '\n' ? reader->at
                             : memchr(reader->at, '\n', (size_t)(reader->end - reader->at));
}

static inline Instruction *newest(const Reader *reader) {
  return &VEC_LAST(&reader->listing->instructions);
}

// Keeps the first reason.
static inline void freeze(const Reader *reader, const Instruction *cause, const char *reason) {
  if (!reader->listing->freeze.reason) {
    reader->listing->freeze = (Freeze){reason, cause->line, cause->column};
  }
}

// scan.c
sps_place here(const Reader *reader);
_Noreturn void expected(const Reader *reader, const char *what);
void expect(Reader *reader, char c);
bool is_word(Span span, const char *lower); // in any case
uint64_t hash_span(uint64_t hash, Span span);
Span take_string(Reader *reader);
Span take_symbol(Reader *reader); // a name, perhaps in quotes
void hash_group(Reader *reader);  // from an opening bracket to its partner
void hash_rest(Reader *reader);   // to the end of the statement
bool next_line(Reader *reader);   // false at the end of the file or of an expansion
Symbol *symbol_named(Reader *reader, Span name);
Span local_label(Reader *reader, Span digits, int32_t ahead);

// expression.c
Value read_expression(Reader *reader, bool inside_bars);
int64_t read_number(Reader *reader, int64_t least, int64_t most, const char *what);

// registers.c. False if no register stands here; `null` and `off` have a count of 0.
bool read_register(Reader *reader, Operand *operand);

// instruction.c
Instruction *add_instruction(Reader *reader, Kind kind, const char *start);
void read_instruction(Reader *reader, Span name);
void adopt_opcode(const Reader *reader, Instruction *instruction, int32_t mnemonic);

static inline void push_operand(Reader *reader, Instruction *instruction, Operand operand) {
  VEC_PUSH(reader->arena, &reader->listing->operands, operand);
  instruction->operand_count++;
  instruction->banks_used |= (uint8_t)(3 << (2 * operand.field));
}

// unknown.c: the rest of an instruction that the table lacks, or of data among the code.
void read_unknown(Reader *reader, Instruction *instruction, Span name);

// An instruction's encoding. `count` goes on past the items that there is room for.
typedef struct Words {
  uint32_t items[4];
  int32_t count;
} Words;

static inline void add_word(Words *words, uint32_t word) {
  words->items[MIN(words->count, (int32_t)COUNT_OF(words->items) - 1)] = word;
  words->count++;
}

// words.c: the few instructions that are read from their encodings. The first three give 0, NULL
// and false for any other.
int32_t length_of_odd(uint32_t first_word);
const char *name_of_odd(const Words *words);
bool decode_odd(Reader *reader, Instruction *instruction, const Words *words);
bool picks_scalar_half(const Words *packed);

// tokens.c
void read_tokens(Reader *reader, Instruction *instruction);
uint64_t token_bit(Reader *reader, int64_t name);

// directives.c. Text that is no instruction joins the KIND_DIRECTIVE before it, if there is one.
void open_directive(Reader *reader, const char *start);
void read_directive(Reader *reader, Span name);
void read_assignment(Reader *reader, Span name);

// macros.c. Each returns false if `name` is not its own.
bool read_macro_directive(Reader *reader, Span name);
bool call_macro(Reader *reader, Span name);

// disassembly.c: Listing.text as assembly, with a label for each distance that is a number.
#define ADDED_LABEL ".Lpc_"
Span as_assembly(const Reader *reader);

// blocks.c, graph.c, functions.c, pins.c and modes.c, in the order in which they run.
void find_blocks(Reader *reader);
void build_graph(Reader *reader);
void find_functions(Reader *reader);
void pin_groups(Reader *reader);
void resolve_modes(Reader *reader);

// blocks.c
const Symbol *label_of(const Reader *reader, const Block *block); // or NULL
int32_t block_named(const Reader *reader, const Symbol *label);   // or SPS_NONE
_Noreturn void give_up_at(const Reader *reader, const Instruction *branch);

#endif
