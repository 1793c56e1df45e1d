// Declarations and scopes.
#include "targets/nvidia/ptx/parser.h"

enum { MAX_DEPTH = 64 };

static Span key_of(Parser *parser, int32_t scope, Span name, bool is_range) {
  int32_t prefix = (scope * 2) + is_range;
  parser->key.count = 0;
  text_add_span(&parser->key, KEY_OF(prefix));
  text_add_span(&parser->key, name);
  return text_span(&parser->key);
}

static Symbol *declare_as(Parser *parser, Span name, SymbolKind kind, bool is_range) {
  int32_t *slot = table_slot(&parser->names, key_of(parser, parser->scope, name, is_range));
  if (*slot != SPS_NONE && kind == SYMBOL_LABEL) {
    reject(parser->lexer.context, &BAD_PTX, source_place(parser->lexer.source, name.start),
           "'%.*s' is defined twice in one scope", SPAN_ARGS(name));
  }
  *slot = parser->symbols.count;
  VEC_PUSH(parser->arena, &parser->symbols, (Symbol){.kind = kind});
  return &VEC_LAST(&parser->symbols);
}

static Symbol *declare_symbol(Parser *parser, Span name, SymbolKind kind) {
  return declare_as(parser, name, kind, false);
}

Symbol *find_ptx_symbol(Parser *parser, int32_t scope, Span name, uint32_t *offset) {
  Span stem = name;
  uint32_t number = 0;
  for (uint32_t unit = 1; unit < 100000000 && stem.length && is_digit(span_end(stem)[-1]);
       unit *= 10) {
    number += unit * (uint32_t)(stem.start[--stem.length] - '0');
  }
  for (; scope != SPS_NONE; scope = parser->parents.items[scope]) {
    int32_t found = stem.length == name.length
                        ? SPS_NONE
                        : table_get(&parser->names, key_of(parser, scope, stem, true));
    *offset = number;
    if (found == SPS_NONE || number >= parser->symbols.items[found].size) {
      found = table_get(&parser->names, key_of(parser, scope, name, false));
      *offset = 0;
    }
    if (found != SPS_NONE) {
      return &parser->symbols.items[found];
    }
  }
  return NULL;
}

static _Noreturn void reject_limit(const Parser *parser, int limit, const char *what) {
  const Lexer *lexer = &parser->lexer;
  reject(lexer->context, &PAST_LIMIT, source_place(lexer->source, lexer->token.text.start),
         "more than %d %s", limit, what);
}

static void enter_scope(Parser *parser) {
  if (++parser->depth > MAX_DEPTH) {
    reject_limit(parser, MAX_DEPTH, "nested scopes");
  }
  VEC_PUSH(parser->arena, &parser->parents, parser->scope);
  parser->scope = parser->parents.count - 1;
}

static void leave_scope(Parser *parser) {
  parser->depth--;
  parser->scope = parser->parents.items[parser->scope];
}

static void skip_line(Lexer *lexer, uint32_t line) {
  while (lexer->token.kind != TOKEN_END && lexer->token.line == line && !at_mark(lexer, '}')) {
    take_ptx_token(lexer);
  }
}

// Up to one of `stops` outside all brackets.
static void skip_until(Lexer *lexer, const char *stops) {
  for (int depth = 0;
       depth > 0 || lexer->token.kind != TOKEN_MARK || !strchr(stops, lexer->token.text.start[0]);
       take_ptx_token(lexer)) {
    if (lexer->token.kind == TOKEN_END) {
      reject_ptx_token(lexer, (char[]){'\'', stops[0], '\'', '\0'});
    }
    depth += at_mark(lexer, '{') + at_mark(lexer, '(') - at_mark(lexer, '}') - at_mark(lexer, ')');
  }
}

typedef struct Qualifiers {
  SymbolKind kind;
  uint32_t element_size;
  uint32_t alignment;
  bool is_extern;
  bool is_entry;
  bool is_vector;
} Qualifiers;

static uint32_t trailing_number(Span word) {
  Span digits = span_between(word.start + MIN(word.length, 2), span_end(word));
  int64_t number = 0;
  return span_to_integer(digits, &number) && number > 0 && number <= 128 ? (uint32_t)number : 0;
}

static void apply_qualifier(Parser *parser, Qualifiers *qualifiers, Span word, bool *is_pointer) {
  uint32_t number = trailing_number(word);
  if (span_is(word, ".align")) {
    uint32_t alignment = expect_ptx_number(&parser->lexer, 1, 1 << 16);
    qualifiers->alignment = *is_pointer ? qualifiers->alignment : alignment;
  } else if (span_is(word, ".attribute")) {
    expect_ptx_mark(&parser->lexer, '(');
    skip_until(&parser->lexer, ")");
    take_ptx_token(&parser->lexer);
  } else if (number != 0) {
    qualifiers->is_vector |= word.start[1] == 'v';
    qualifiers->element_size *= word.start[1] == 'v' ? number : MAX(number / 8, 1);
    qualifiers->element_size = MIN(qualifiers->element_size, 1024);
  } else if (span_is(word, ".reg")) {
    qualifiers->kind = SYMBOL_REGISTERS;
  } else if (span_is(word, ".param")) {
    qualifiers->kind = SYMBOL_PARAM;
  } else if (span_starts(word, ".shared") && !*is_pointer) {
    qualifiers->kind = SYMBOL_SHARED;
  } else if (span_is(word, ".local") && !*is_pointer) {
    qualifiers->kind = SYMBOL_LOCAL;
  } else if (span_is(word, ".func") || span_is(word, ".entry")) {
    qualifiers->kind = SYMBOL_FUNCTION;
    qualifiers->is_entry = span_is(word, ".entry");
  }
  *is_pointer |= span_is(word, ".ptr");
  qualifiers->is_extern |= span_is(word, ".extern");
}

static Qualifiers parse_qualifiers(Parser *parser) {
  Qualifiers qualifiers = {.element_size = 1};
  bool is_pointer = false;
  while (parser->lexer.token.kind == TOKEN_DIRECTIVE) {
    apply_qualifier(parser, &qualifiers, take_ptx_token(&parser->lexer).text, &is_pointer);
  }
  qualifiers.alignment = MAX(qualifiers.alignment, qualifiers.element_size);
  return qualifiers;
}

static Formal add_registers(Parser *parser, Symbol *symbol, uint32_t count) {
  symbol->value = (uint32_t)parser->kernel.register_count;
  symbol->size = count;
  parser->kernel.register_count += (int32_t)MAX(count, 1);
  if (parser->kernel.register_count > MAX_PTX_REGISTERS) {
    reject_limit(parser, MAX_PTX_REGISTERS, "registers in one kernel");
  }
  return (Formal){(int32_t)symbol->value, (int32_t)count};
}

static Formal declare_registers(Parser *parser, Span name) {
  uint32_t count = 0;
  bool is_range = take_mark(&parser->lexer, '<');
  if (is_range) {
    count = expect_ptx_number(&parser->lexer, 0, MAX_PTX_REGISTERS);
    expect_ptx_mark(&parser->lexer, '>');
  }
  return add_registers(parser, declare_as(parser, name, SYMBOL_REGISTERS, is_range), count);
}

static uint32_t parse_size(Parser *parser, const Qualifiers *qualifiers) {
  uint64_t size = qualifiers->element_size;
  while (take_mark(&parser->lexer, '[')) {
    size *= at_mark(&parser->lexer, ']') ? 0 : expect_ptx_number(&parser->lexer, 0, UINT32_MAX);
    if (size > MAX_VARIABLE_BYTES) {
      reject_limit(parser, MAX_VARIABLE_BYTES, "bytes in a parameter or a variable");
    }
    expect_ptx_mark(&parser->lexer, ']');
  }
  return (uint32_t)size;
}

static Formal declare_argument(Parser *parser, Span name, const Qualifiers *qualifiers) {
  uint32_t size = parse_size(parser, qualifiers);
  return add_registers(parser, declare_symbol(parser, name, SYMBOL_ARGUMENT), MAX(size, 1));
}

static void declare_shared(Parser *parser, Span name, const Qualifiers *qualifiers) {
  SharedVariable variable = {name, parse_size(parser, qualifiers), qualifiers->alignment,
                             qualifiers->is_extern};
  declare_symbol(parser, name, SYMBOL_SHARED)->value = (uint32_t)parser->module.shared.count;
  VEC_PUSH(parser->arena, &parser->module.shared, variable);
}

// A kernel's parameter or a local variable, after those that fill the frame so far.
static Variable declare_in_frame(Parser *parser, Span name, const Qualifiers *qualifiers,
                                 uint32_t *end) {
  Variable variable = {name, round_up(*end, qualifiers->alignment), parse_size(parser, qualifiers)};
  *end = variable.offset + variable.size;
  if (*end > MAX_VARIABLE_BYTES) {
    reject_limit(parser, MAX_VARIABLE_BYTES, "bytes of parameters or of local variables");
  }
  declare_symbol(parser, name, qualifiers->kind)->value = variable.offset;
  return variable;
}

static void parse_variables(Parser *parser, const Qualifiers *qualifiers) {
  Lexer *lexer = &parser->lexer;
  SymbolKind kind = parser->depth > 0 ? qualifiers->kind : SYMBOL_OTHER;
  do {
    Span name = expect_ptx_token(lexer, TOKEN_NAME, "a name").text;
    if (qualifiers->kind == SYMBOL_SHARED) {
      declare_shared(parser, name, qualifiers);
    } else if (kind == SYMBOL_REGISTERS && !qualifiers->is_vector) {
      declare_registers(parser, name);
    } else if (kind == SYMBOL_PARAM) {
      declare_argument(parser, name, qualifiers);
    } else if (kind == SYMBOL_LOCAL) {
      declare_in_frame(parser, name, qualifiers, &parser->kernel.frame_bytes);
    } else {
      declare_symbol(parser, name, SYMBOL_OTHER);
      skip_until(lexer, ";,");
    }
  } while (take_mark(lexer, ','));
  expect_ptx_mark(lexer, ';');
}

static void parse_params(Parser *parser, bool of_entry) {
  Lexer *lexer = &parser->lexer;
  if (!take_mark(lexer, '(') || take_mark(lexer, ')')) {
    return;
  }
  uint32_t end = 0;
  do {
    Qualifiers qualifiers = parse_qualifiers(parser);
    Span name = expect_ptx_token(lexer, TOKEN_NAME, "a parameter's name").text;
    if (of_entry) {
      qualifiers.kind = SYMBOL_PARAM;
      Variable param = declare_in_frame(parser, name, &qualifiers, &end);
      VEC_PUSH(parser->arena, &parser->kernel.params, param);
    } else {
      Formal formal = qualifiers.kind == SYMBOL_REGISTERS
                          ? declare_registers(parser, name)
                          : declare_argument(parser, name, &qualifiers);
      VEC_PUSH(parser->arena, &parser->kernel.formals, formal);
    }
  } while (take_mark(lexer, ','));
  expect_ptx_mark(lexer, ')');
}

static void parse_shape(Lexer *lexer, uint32_t shape[3]) {
  shape[0] = expect_ptx_number(lexer, 1, 1024);
  shape[1] = take_mark(lexer, ',') ? expect_ptx_number(lexer, 1, 1024) : 1;
  shape[2] = take_mark(lexer, ',') ? expect_ptx_number(lexer, 1, 1024) : 1;
}

static void parse_tuning(Parser *parser) {
  Lexer *lexer = &parser->lexer;
  Kernel *kernel = &parser->kernel;
  while (lexer->token.kind == TOKEN_DIRECTIVE) {
    Span word = take_ptx_token(lexer).text;
    uint32_t most[3];
    if (span_is(word, ".reqntid")) {
      parse_shape(lexer, kernel->block);
    } else if (span_is(word, ".reqnctapercluster")) {
      parse_shape(lexer, kernel->cluster);
    } else if (span_is(word, ".maxntid")) {
      parse_shape(lexer, most);
      kernel->most_threads = most[0] * most[1] * most[2];
    } else if (span_is(word, ".maxnreg")) {
      kernel->most_registers = expect_ptx_number(lexer, 0, UINT32_MAX);
    } else if (span_is(word, ".minnctapersm") || span_is(word, ".maxnctapersm")) {
      kernel->least_blocks = expect_ptx_number(lexer, 0, UINT32_MAX);
    } else if (span_is(word, ".pragma")) {
      skip_until(lexer, ";");
      take_ptx_token(lexer);
    }
    kernel->needs_cluster |= span_is(word, ".explicitcluster");
    while (lexer->token.kind == TOKEN_NUMBER || at_mark(lexer, ',')) {
      take_ptx_token(lexer);
    }
  }
}

static void parse_file(Parser *parser, uint32_t line) {
  SourceFile file = {.number = expect_ptx_number(&parser->lexer, 0, UINT32_MAX)};
  while (parser->lexer.token.kind == TOKEN_STRING) { // a folder may come first
    Span quoted = take_ptx_token(&parser->lexer).text;
    file.name = span_between(quoted.start + 1, span_end(quoted) - 1);
  }
  VEC_PUSH(parser->arena, &parser->module.files, file);
  skip_line(&parser->lexer, line);
}

// Reads a file, a line and a column, and returns the number of that place.
static int32_t parse_place(Parser *parser, Origin *origin) {
  uint32_t place[3];
  for (int i = 0; i < 3; i++) {
    place[i] = expect_ptx_number(&parser->lexer, 0, UINT32_MAX);
  }
  *origin = (Origin){place[0], place[1], NULL};
  int32_t *number = table_slot(&parser->location_numbers, KEY_OF(place));
  if (*number == SPS_NONE) {
    *number = parser->locations.count;
    const Origin *first = COPY_ARRAY(parser->arena, Origin, origin, 1);
    VEC_PUSH(parser->arena, &parser->locations, first);
  }
  return *number;
}

static void parse_location(Parser *parser, uint32_t line) {
  Lexer *lexer = &parser->lexer;
  Origin *origin = NEW_ARRAY(parser->arena, Origin, 1);
  int32_t number = parse_place(parser, origin);
  while (take_mark(lexer, ',')) {
    if (span_is(take_ptx_token(lexer).text, "inlined_at")) {
      int32_t outer = parse_place(parser, &(Origin){0});
      origin->inlined_at = parser->locations.items[outer];
    }
    while (lexer->token.kind != TOKEN_END && lexer->token.line == line && !at_mark(lexer, ',')) {
      take_ptx_token(lexer);
    }
  }
  parser->origin = parser->locations.items[number] = origin;
}

// The directives that declare nothing.
static bool parse_plain_directive(Parser *parser) {
  Lexer *lexer = &parser->lexer;
  Token token = lexer->token;
  if (span_is(token.text, ".loc")) {
    parse_location(parser, take_ptx_token(lexer).line);
  } else if (span_is(token.text, ".file")) {
    parse_file(parser, take_ptx_token(lexer).line);
  } else if (span_is(token.text, ".version") || span_is(token.text, ".target") ||
             span_is(token.text, ".address_size")) {
    do {
      take_ptx_token(lexer);
      take_ptx_token(lexer);
    } while (at_mark(lexer, ','));
  } else if (span_is(token.text, ".section")) {
    skip_until(lexer, "{");
    take_ptx_token(lexer);
    skip_until(lexer, "}");
    take_ptx_token(lexer);
  } else if (span_is(token.text, ".pragma") || span_is(token.text, ".alias") ||
             span_is(token.text, ".callprototype") || span_is(token.text, ".calltargets")) {
    skip_until(lexer, ";");
    take_ptx_token(lexer);
  } else {
    return false;
  }
  return true;
}

static void parse_label(Parser *parser, Span name) {
  Lexer *lexer = &parser->lexer;
  Symbol *label = declare_symbol(parser, name, SYMBOL_LABEL);
  label->value = (uint32_t)parser->kernel.code.count;
  if (span_is(lexer->token.text, ".branchtargets")) {
    label->kind = SYMBOL_TARGETS;
    label->value = (uint32_t)parser->jumps.count;
    do {
      take_ptx_token(lexer);
      Jump jump = {expect_ptx_token(lexer, TOKEN_NAME, "a label").text, parser->scope, SPS_NONE};
      VEC_PUSH(parser->arena, &parser->jumps, jump);
      label->size++;
    } while (at_mark(lexer, ','));
    expect_ptx_mark(lexer, ';');
  }
}

static void parse_statement(Parser *parser) {
  Lexer *lexer = &parser->lexer;
  if (take_mark(lexer, '{')) {
    enter_scope(parser);
  } else if (take_mark(lexer, '}')) {
    leave_scope(parser);
  } else if (lexer->token.kind == TOKEN_DIRECTIVE) {
    if (!parse_plain_directive(parser)) {
      Qualifiers qualifiers = parse_qualifiers(parser);
      parse_variables(parser, &qualifiers);
    }
  } else if (!take_mark(lexer, ';')) {
    Operand guard = parse_guard(parser);
    Token name = expect_ptx_token(lexer, TOKEN_NAME, "an instruction, a label or '}'");
    if (guard.kind == OPERAND_SINK && take_mark(lexer, ':')) {
      parse_label(parser, name.text);
    } else {
      parse_ptx_instruction(parser, guard, name);
    }
  }
}

static void parse_body(Parser *parser, bool of_entry) {
  Module *module = &parser->module;
  expect_ptx_mark(&parser->lexer, '{');
  while (parser->depth > 0) {
    parse_statement(parser);
  }
  resolve_ptx_jumps(parser);
  if (of_entry) {
    VEC_PUSH(parser->arena, &module->kernels, parser->kernel);
  } else {
    *table_slot(&module->function_numbers, parser->kernel.name) = module->functions.count;
    VEC_PUSH(parser->arena, &module->functions, parser->kernel);
  }
}

static void parse_function(Parser *parser, bool is_entry) {
  Lexer *lexer = &parser->lexer;
  parser->kernel = (Kernel){.line = lexer->token.line};
  parser->origin = NULL;
  enter_scope(parser);
  parse_params(parser, false);
  parser->kernel.result_formals = parser->kernel.formals.count;
  parser->kernel.name = expect_ptx_token(lexer, TOKEN_NAME, "a kernel's name").text;
  parse_params(parser, is_entry);
  parse_tuning(parser);
  if (take_mark(lexer, ';')) {
    leave_scope(parser);
  } else {
    parse_body(parser, is_entry);
  }
  declare_symbol(parser, parser->kernel.name, SYMBOL_FUNCTION);
}

Module parse_ptx(Arena *arena, const Source *source) {
  Parser parser = {arena,
                   ptx_lexer_begin(arena->context, source),
                   {.path = source->path, .function_numbers = {arena, NULL}},
                   .names = {arena, NULL},
                   .key = {.arena = arena},
                   .location_numbers = {arena, NULL}};
  VEC_PUSH(arena, &parser.parents, SPS_NONE);
  while (parser.lexer.token.kind != TOKEN_END) {
    if (parser.lexer.token.kind != TOKEN_DIRECTIVE) {
      reject_ptx_token(&parser.lexer, "a directive, such as .version or .entry");
    }
    if (parse_plain_directive(&parser)) {
      continue;
    }
    Qualifiers qualifiers = parse_qualifiers(&parser);
    if (qualifiers.kind == SYMBOL_FUNCTION) {
      parse_function(&parser, qualifiers.is_entry);
    } else {
      parse_variables(&parser, &qualifiers);
    }
  }
  return parser.module;
}
