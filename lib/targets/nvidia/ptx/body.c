// Instructions and their operands.
#include "targets/nvidia/ptx/parser.h"

#include "support/random.h"

enum { MAX_OPERANDS = 1 << 12 };

static _Noreturn void reject_name(const Parser *parser, Span name, const char *why) {
  reject(parser->lexer.context, &BAD_PTX, source_place(parser->lexer.source, name.start),
         "'%.*s' %s", SPAN_ARGS(name), why);
}

static bool find_special(Span name, Operand *operand) {
  static const char *const NAMES[] = {
      "%tid",         "%ntid",          "%ctaid",          "%nctaid",          "%clusterid",
      "%nclusterid",  "%cluster_ctaid", "%cluster_nctaid", "%cluster_ctarank", "%cluster_nctarank",
      "%laneid",      "%warpid",        "%lanemask_eq",    "%lanemask_lt",     "%lanemask_le",
      "%lanemask_gt", "%lanemask_ge"};
  Span stem = span_cut(&name, '.');
  bool has_axis = name.length == 1 && name.start[0] >= 'x' && name.start[0] <= 'z';
  for (size_t i = 0; i < COUNT_OF(NAMES); i++) {
    if (span_is(stem, NAMES[i]) && has_axis == (i < SPECIAL_CLUSTER_RANK)) {
      *operand = (Operand){OPERAND_SPECIAL, false, (int32_t)i, has_axis ? name.start[0] - 'x' : 0};
      return true;
    }
  }
  return false;
}

// Of the special registers that are not evaluated, these alone end in a digit.
static bool is_mistaken_register(Span name) {
  return span_starts(name, "%") && is_digit(span_end(name)[-1]) && !span_starts(name, "%pm") &&
         !span_starts(name, "%envreg") && !span_starts(name, "%reserved");
}

static Operand resolve(Parser *parser, Span name) {
  uint32_t offset = 0;
  const Symbol *symbol = find_ptx_symbol(parser, parser->scope, name, &offset);
  Operand operand = {.kind = span_is(name, "_") ? OPERAND_SINK : OPERAND_UNKNOWN};
  if (!symbol) {
    if (span_is(name, "WARP_SZ")) {
      return (Operand){OPERAND_NUMBER, .value = 32};
    }
    if (span_starts(name, "%clock") || span_starts(name, "%globaltimer")) {
      return (Operand){.kind = OPERAND_CLOCK};
    }
    if (!find_special(name, &operand) && is_mistaken_register(name)) {
      reject_name(parser, name, "is not declared");
    }
    return operand;
  }
  int32_t number = (int32_t)(symbol - parser->symbols.items);
  switch (symbol->kind) {
  case SYMBOL_REGISTERS:
    return (Operand){OPERAND_REGISTER, .index = (int32_t)(symbol->value + offset)};
  case SYMBOL_SHARED:
    return (Operand){OPERAND_SHARED, .index = (int32_t)symbol->value};
  case SYMBOL_LOCAL:
    return (Operand){OPERAND_LOCAL, .value = symbol->value};
  case SYMBOL_ARGUMENT:
    return (Operand){OPERAND_ARGUMENT, .index = (int32_t)symbol->value};
  case SYMBOL_PARAM:
    return (Operand){OPERAND_NUMBER, .value = (int64_t)(PARAM_WINDOW + symbol->value)};
  default:
    return (Operand){OPERAND_UNKNOWN, .value = (int64_t)mix_bits((uint64_t)number + 1)};
  }
}

Operand parse_guard(Parser *parser) {
  if (!take_mark(&parser->lexer, '@')) {
    return (Operand){.kind = OPERAND_SINK};
  }
  bool negated = take_mark(&parser->lexer, '!');
  Span name = expect_ptx_token(&parser->lexer, TOKEN_NAME, "a predicate").text;
  Operand guard = resolve(parser, name);
  if (guard.kind != OPERAND_REGISTER) {
    reject_name(parser, name, "is not a declared predicate");
  }
  guard.negated = negated;
  return guard;
}

static bool at_operand_end(const Lexer *lexer) {
  return lexer->token.kind == TOKEN_MARK && strchr(",;]})|", lexer->token.text.start[0]);
}

static bool take_constant(Lexer *lexer, uint64_t *value) {
  bool negative = false;
  while (at_mark(lexer, '-') || at_mark(lexer, '+')) {
    negative ^= take_ptx_token(lexer).text.start[0] == '-';
  }
  uint64_t bits = 0;
  if (lexer->token.kind != TOKEN_NUMBER || !number_bits(take_ptx_token(lexer).text, &bits)) {
    return false;
  }
  *value += negative ? -bits : bits;
  return true;
}

// A constant expression beyond sums has an unknown value.
static void skip_expression(Lexer *lexer) {
  bool after_word = false;
  for (int depth = 0; depth > 0 || !at_operand_end(lexer); take_ptx_token(lexer)) {
    bool is_word = lexer->token.kind != TOKEN_MARK;
    if (lexer->token.kind == TOKEN_END || at_mark(lexer, ';') || at_mark(lexer, '@') ||
        (is_word && after_word)) {
      reject_ptx_token(lexer, "',' or ';'");
    }
    after_word = is_word;
    depth += at_mark(lexer, '(') - at_mark(lexer, ')');
  }
}

static Operand parse_operand(Parser *parser) {
  Lexer *lexer = &parser->lexer;
  bool negated = take_mark(lexer, '!');
  if (at_operand_end(lexer)) {
    reject_ptx_token(lexer, "an operand");
  }
  bool named = lexer->token.kind == TOKEN_NAME;
  Operand operand =
      named ? resolve(parser, take_ptx_token(lexer).text) : (Operand){.kind = OPERAND_NUMBER};
  uint64_t sum = 0;
  if (named && take_mark(lexer, '[')) { // an array's element, at an address that is not worked out
    skip_expression(lexer);
    expect_ptx_mark(lexer, ']');
    parser->saw_element = true;
    return (Operand){.kind = OPERAND_UNKNOWN};
  }
  bool exact = named || take_constant(lexer, &sum);
  while (exact && (at_mark(lexer, '+') || at_mark(lexer, '-'))) {
    exact = take_constant(lexer, &sum);
  }
  if (exact && !at_operand_end(lexer) && lexer->token.kind != TOKEN_MARK) {
    reject_ptx_token(lexer, "',' or ';'");
  }
  if (!exact || !at_operand_end(lexer) || (sum != 0 && operand.kind == OPERAND_SPECIAL)) {
    skip_expression(lexer);
    return (Operand){.kind = OPERAND_UNKNOWN};
  }
  operand.value = (int64_t)((uint64_t)operand.value + sum);
  operand.negated = negated;
  return operand;
}

static void add_operand(Parser *parser) {
  if (parser->operands.count == MAX_OPERANDS) {
    reject_ptx_token(&parser->lexer, "fewer operands");
  }
  Operand operand = parse_operand(parser);
  VEC_PUSH(parser->arena, &parser->operands, operand);
}

static void parse_vector(Parser *parser, char open, char close) {
  Lexer *lexer = &parser->lexer;
  if (!take_mark(lexer, open)) {
    add_operand(parser);
    return;
  }
  if (at_mark(lexer, close)) {
    VEC_PUSH(parser->arena, &parser->operands, (Operand){.kind = OPERAND_SINK});
  } else {
    do {
      add_operand(parser);
    } while (take_mark(lexer, ','));
  }
  expect_ptx_mark(lexer, close);
}

static void parse_argument(Parser *parser, Instruction *instruction, bool is_call) {
  Lexer *lexer = &parser->lexer;
  if (instruction->argument_count == MAX_ARGUMENTS) {
    reject_ptx_token(lexer, "fewer operands");
  }
  bool bracketed = take_mark(lexer, '[');
  parser->saw_element = false;
  do {
    parse_vector(parser, is_call ? '(' : '{', is_call ? ')' : '}');
  } while (take_mark(lexer, bracketed ? ',' : '|'));
  if (bracketed) {
    expect_ptx_mark(lexer, ']');
    while (lexer->token.kind == TOKEN_DIRECTIVE) { // such as .unified
      take_ptx_token(lexer);
    }
  }
  instruction->addresses |=
      (uint16_t)((bracketed || parser->saw_element) << instruction->argument_count);
  instruction->starts[++instruction->argument_count] = (uint16_t)parser->operands.count;
}

// Returns the last argument that is a bare name: a label, a list of them, or a function.
static Span parse_arguments(Parser *parser, Instruction *instruction, bool is_call) {
  Lexer *lexer = &parser->lexer;
  Span named = {0};
  parser->operands.count = 0;
  if (!at_mark(lexer, ';')) {
    do {
      named = lexer->token.kind == TOKEN_NAME ? lexer->token.text : named;
      parse_argument(parser, instruction, is_call);
    } while (take_mark(lexer, ','));
  }
  expect_ptx_mark(lexer, ';');
  instruction->operands =
      COPY_ARRAY(parser->arena, Operand, parser->operands.items, parser->operands.count);
  return named;
}

static void note_target(Parser *parser, Instruction *instruction, Span named, bool is_call) {
  if (is_call) {
    instruction->callee = named;
    instruction->op = OP_UNMODELLED;
  } else if (is_jump(instruction->op)) {
    if (named.length == 0 && instruction->argument_count > 0) {
      reject_name(parser, instruction->name, "needs a label");
    }
    VEC_PUSH(parser->arena, &parser->jumps,
             (Jump){named, parser->scope, parser->kernel.code.count});
  }
}

void parse_ptx_instruction(Parser *parser, Operand guard, Token name) {
  if (parser->kernel.code.count == MAX_PTX_INSTRUCTIONS) {
    reject(parser->lexer.context, &PAST_LIMIT, source_place(parser->lexer.source, name.text.start),
           "more than %d instructions in one kernel", MAX_PTX_INSTRUCTIONS);
  }
  while (parser->lexer.token.kind == TOKEN_DIRECTIVE) { // a space before a modifier
    name.text = span_between(name.text.start, span_end(take_ptx_token(&parser->lexer).text));
  }
  Instruction instruction = {
      .name = name.text, .line = name.line, .origin = parser->origin, .guard = guard};
  bool is_call = span_is(name.text, "call") || span_starts(name.text, "call.");
  Span named = parse_arguments(parser, &instruction, is_call);
  const char *fault = decode_ptx(&instruction);
  if (fault) {
    reject_name(parser, name.text, fault);
  }
  note_target(parser, &instruction, named, is_call);
  VEC_PUSH(parser->arena, &parser->kernel.code, instruction);
}

static const Symbol *find_label(Parser *parser, const Jump *jump, SymbolKind kind) {
  uint32_t offset = 0;
  const Symbol *symbol = find_ptx_symbol(parser, jump->scope, jump->label, &offset);
  if (!symbol || symbol->kind != kind) {
    reject_name(parser, jump->label,
                kind == SYMBOL_LABEL ? "is not a label in scope" : "is not a list of targets");
  }
  return symbol;
}

void resolve_ptx_jumps(Parser *parser) {
  int32_t *targets = NEW_ARRAY(parser->arena, int32_t, parser->jumps.count);
  for (int32_t i = 0; i < parser->jumps.count; i++) {
    const Jump *jump = &parser->jumps.items[i];
    Instruction *from =
        jump->instruction == SPS_NONE ? NULL : &parser->kernel.code.items[jump->instruction];
    if (from && from->op == OP_SWITCH) {
      const Symbol *list = find_label(parser, jump, SYMBOL_TARGETS);
      from->targets = &targets[list->value];
      from->target_count = (int32_t)list->size;
      continue;
    }
    targets[i] = jump->label.length ? (int32_t)find_label(parser, jump, SYMBOL_LABEL)->value
                                    : parser->kernel.code.count;
    if (from) {
      from->targets = &targets[i];
      from->target_count = 1;
    }
  }
  parser->jumps.count = 0;
}
