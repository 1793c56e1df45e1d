// Reads MLIR's custom syntax by its brackets and line ends, with no grammar for each operation.
#include "targets/ascend/pto/operations.h"
#include "targets/ascend/pto/scanner.h"
#include "text/names.h"

static const Rule SYNTAX = {"syntax", "give the text that `ptoas --emit-pto-ir` prints"};
static const Rule NOT_PLACED = {"not-placed",
                                "ptoas reuses addresses, so sync is only safe once they are in the "
                                "text; add --pto-level=level3 for a source that has them"};
static const Rule UNKNOWN_CHIP = {"unknown-chip", "pto.target_arch is a2, a3, a2a3 or a5"};

enum { MAX_RESULTS = 4096 };

typedef struct Parser {
  PtoFile *file;
  Arena *arena;
  Scanner scanner;
  Table specs;
  Names names;    // the latest value of each name, which is the one in scope if any is
  int32_t region; // the opener or PTO_ELSE of the open region
  int32_t depth;
  AscendChip chip;
  int32_t function; // the open one's operation
  VEC(Span) arguments;

  PtoOp op; // the one being read, and its open brackets
  char closers[PTO_MAX_DEPTH];
  int32_t open;
} Parser;

static PtoOp *op_at(const Parser *parser, int32_t index) { return &parser->file->ops.items[index]; }

static _Noreturn void fail(const Parser *parser, const char *problem, Span word) {
  reject(parser->file->context, &SYNTAX, pto_place(parser->file, &parser->op), "%s '%.*s'", problem,
         SPAN_ARGS(word));
}

static _Noreturn void fail_depth(const Parser *parser) {
  reject(parser->file->context, &PAST_LIMIT, pto_place(parser->file, &parser->op),
         "regions or brackets nest more than %d deep", PTO_MAX_DEPTH);
}

static bool opens_region(PtoCode code) { return code >= PTO_MODULE && code <= PTO_IF; }

// Values ------------------------------------------------------------------------------------------

static void add_value(Parser *parser, Span name) {
  VEC_PUSH(parser->arena, &parser->file->values, (PtoValue){name, parser->file->ops.count});
}

static bool in_scope(const Parser *parser, int32_t value) {
  int32_t index = parser->file->values.items[value].op;
  const PtoOp *op = op_at(parser, index);
  int32_t region = value >= pto_argument(op, 0) ? index : op->parent;
  return region != SPS_NONE && op_at(parser, region)->next == SPS_NONE;
}

// As in MLIR, a name in scope cannot be defined again; moving an operation would change its
// meaning.
static void publish_values(Parser *parser, int32_t first, int32_t count) {
  const PtoValue *values = parser->file->values.items;
  for (int32_t value = first; value < first + count; value++) {
    if (value == first || values[value].name.start != values[value - 1].name.start) {
      int32_t *latest = names_slot(&parser->names, values[value].name);
      if (*latest != SPS_NONE && in_scope(parser, *latest)) {
        fail(parser, "this is a second definition of", values[value].name);
      }
      *latest = value;
    }
  }
}

// Reads the "#N" of a value that is one of several results.
static int32_t pick_result(Parser *parser, int32_t value, Span name) {
  int64_t offset = 0;
  Span word = scanner_next(&parser->scanner);
  const PtoFile *file = parser->file;
  if (!span_to_integer((Span){word.start + 1, word.length - 1}, &offset) || offset < 0 ||
      offset >= file->values.count - value ||
      file->values.items[value + offset].name.start != file->values.items[value].name.start) {
    fail(parser, "no such result of", name);
  }
  return value + (int32_t)offset;
}

static void read_operand(Parser *parser, Span name) {
  int32_t value = names_get(&parser->names, name);
  if (value == SPS_NONE || !in_scope(parser, value)) {
    if (parser->op.code == PTO_UNKNOWN) {
      return; // it may belong to a region of the operation's own
    }
    fail(parser, "nothing here defines", name);
  }
  if (scanner_peek(&parser->scanner) == '#') {
    value = pick_result(parser, value, name);
  }
  VEC_PUSH(parser->arena, &parser->file->operands, value);
  parser->op.operand_count++;
}

static void read_value(Parser *parser, Span name) {
  PtoCode code = parser->op.code;
  bool is_loop = code == PTO_FOR || code == PTO_WHILE;
  if (code == PTO_FUNCTION || code == PTO_ELSE ||
      (is_loop && scanner_take(&parser->scanner, "="))) {
    VEC_PUSH(parser->arena, &parser->arguments, name);
  } else {
    read_operand(parser, name);
  }
}

static void read_results(Parser *parser) {
  Scanner *scanner = &parser->scanner;
  do {
    Span name = scanner_next(scanner);
    int64_t count = 1;
    if (!span_starts(name, "%") ||
        (scanner_take(scanner, ":") && !span_to_integer(scanner_next(scanner), &count)) ||
        count < 1 || count > MAX_RESULTS - parser->op.result_count ||
        parser->file->values.count > SPS_MAX_NODES) {
      fail(parser, "bad or too many results at", name);
    }
    for (; count > 0; count--, parser->op.result_count++) {
      add_value(parser, name);
    }
  } while (scanner_take(scanner, ","));
  if (!scanner_take(scanner, "=")) {
    fail(parser, "expected '=' before", scanner_next(scanner));
  }
}

// The words of one operation ----------------------------------------------------------------------

AscendPipe pto_pipe_named(Span word) {
  if (!span_starts(word, "PIPE_")) {
    return PIPE_OTHER;
  }
  Span name = span_between(word.start + strlen("PIPE_"), span_end(word));
  AscendPipe pipe = PIPE_S;
  while (pipe < PIPE_OTHER && !span_is(name, ASCEND_PIPE_NAMES[pipe])) {
    pipe++;
  }
  return pipe;
}

static void read_sync_word(Parser *parser, Span word) {
  PtoOp *op = &parser->op;
  if (span_starts(word, "PIPE_")) {
    AscendPipe pipe = pto_pipe_named(word);
    if (pipe == PIPE_OTHER && op->code != PTO_CROSS_CORE) {
      fail(parser, "unknown pipe", word);
    }
    *(op->from == PIPE_OTHER ? &op->from : &op->to) = (uint8_t)pipe;
  } else if (span_starts(word, "EVENT_ID") &&
             (!span_to_integer(span_between(word.start + 8, span_end(word)), &op->number) ||
              op->number >= ASCEND_EVENT_IDS)) {
    fail(parser, "event ids run from 0 to 7, and there is no", word);
  }
}

static bool is_memory_type(Span word) {
  return span_ends(word, "tile_buf") || span_ends(word, "tensor_view") || span_is(word, "memref");
}

static bool has_dialect(Span word) { return memchr(word.start, '.', word.length) != NULL; }

// Fences around an unknown operation order nothing within its regions.
static void refuse_hidden_work(Parser *parser, Span word) {
  PtoCode code = pto_find_spec(&parser->specs, word)->code;
  if (code == PTO_CALL || code == PTO_LOCK || code == PTO_DATA ||
      (code >= PTO_TRANSFER && code != PTO_BARRIER)) {
    fail(parser, "sync cannot be judged inside an unknown operation, and this one holds", word);
  }
}

static void read_word(Parser *parser, Span word) {
  PtoOp *op = &parser->op;
  int64_t bits = 0;
  if (*word.start == 'i' && span_to_integer((Span){word.start + 1, word.length - 1}, &bits)) {
    op->bits = (uint8_t)MIN(bits, 64);
  } else if (span_is(word, "index")) {
    op->bits = 64;
  } else if (!parser->open && span_is(word, "outs")) {
    op->in_count = op->operand_count;
  } else if (!parser->open && has_dialect(word)) {
    fail(parser, "an operation must start its own line:", word);
  } else if (op->code == PTO_UNKNOWN && parser->open && has_dialect(word)) {
    refuse_hidden_work(parser, word);
  } else if (op->code >= PTO_SET_FLAG) {
    read_sync_word(parser, word);
  }
}

static void open_bracket(Parser *parser, char closer) {
  if (parser->open == PTO_MAX_DEPTH) {
    fail_depth(parser);
  }
  parser->closers[parser->open++] = closer;
}

// Most of a kernel's text is types, so the usual "<...>" on one line is passed over whole.
static void skip_parameters(Scanner *scanner) {
  if (scanner_peek(scanner) != '<') {
    return;
  }
  const char *at = scanner->at + 1;
  while (at < scanner->end && *at >= ' ' && *at != '<' && *at != '>' && *at != '%') {
    at++;
  }
  scanner->at = at < scanner->end && *at == '>' ? at + 1 : scanner->at;
}

static void read_token(Parser *parser, Span token) {
  switch (*token.start) {
  case '%':
    read_value(parser, token);
    break;
  case '(':
    open_bracket(parser, ')');
    break;
  case '[':
  case '{':
  case '<':
    open_bracket(parser, (char)(*token.start + 2));
    break;
  case ')':
  case ']':
  case '}':
  case '>':
    if (!parser->open || parser->closers[parser->open - 1] != *token.start) {
      fail(parser, "nothing opens this operation's", token);
    }
    parser->open--;
    break;
  case '"':
    if (parser->op.code >= PTO_SET_FLAG) {
      read_sync_word(parser, unquoted(token));
    }
    break;
  case '!':
  case 'm':
    if (is_memory_type(token)) {
      parser->op.memory_types++;
      skip_parameters(&parser->scanner);
      break;
    }
    // fall through
  default:
    if (is_ascii_letter(*token.start)) {
      read_word(parser, token);
    }
  }
}

static bool is_keyword(Span word) {
  static const char *const KEYWORDS[] = {"ins",        "outs",  "addr", "valid_row", "valid_col",
                                         "sizes",      "valid", "to",   "step",      "iter_args",
                                         "attributes", "loc",   "mode", "core_type"};
  for (size_t i = 0; i < COUNT_OF(KEYWORDS); i++) {
    if (span_is(word, KEYWORDS[i])) {
      return true;
    }
  }
  return false;
}

// Whether the text ahead, on a new line, starts an operation instead of going on with the last.
static bool starts_operation(Scanner ahead, Span last) {
  Span word = scanner_next(&ahead);
  if (*word.start == '%') {
    while (scanner_take(&ahead, ",") || scanner_take(&ahead, ":")) {
      scanner_next(&ahead);
    }
    return scanner_take(&ahead, "=");
  }
  if (*word.start == '#' || *word.start == '!') {
    return scanner_take(&ahead, "=");
  }
  if (*word.start == '"' || *word.start == '^') {
    return true;
  }
  if (!is_ascii_letter(*word.start) || has_dialect(word)) {
    return is_ascii_letter(*word.start);
  }
  bool is_cut_short = span_ends(last, ",") || span_ends(last, ":") || span_is(last, "->");
  return !(is_cut_short && !span_is(word, "call") && !span_is(word, "return")) && !is_keyword(word);
}

// Reads up to the operation's end; true if that is a brace that opens its region.
static bool read_rest(Parser *parser) {
  Scanner *scanner = &parser->scanner;
  Span last = {scanner->at, 0};
  const char *end = scanner->at;
  bool has_region = false;
  while (!has_region) {
    uint32_t line = scanner->line;
    scanner_skip(scanner);
    char c = scanner_peek(scanner);
    if (!c || (!parser->open &&
               (c == '}' || (scanner->line != line && starts_operation(*scanner, last))))) {
      break;
    }
    has_region =
        c == '{' && !parser->open && opens_region(parser->op.code) && !span_is(last, "attributes");
    last = scanner_next(scanner);
    if (!has_region) {
      read_token(parser, last);
    }
    end = scanner->at;
  }
  if (parser->open) {
    fail(parser, "the file ends before this operation's",
         (Span){&parser->closers[parser->open - 1], 1});
  }
  parser->op.text = span_between(parser->op.text.start, end);
  return has_region;
}

// Operations --------------------------------------------------------------------------------------

static void begin_op(Parser *parser) {
  const Scanner *scanner = &parser->scanner;
  parser->arguments.count = 0;
  parser->op = (PtoOp){.text = {scanner->at, 0},
                       .number = -1,
                       .line = scanner->line,
                       .column = (uint32_t)(scanner->at - scanner->line_start) + 1,
                       .parent = parser->region,
                       .next = SPS_NONE,
                       .first_operand = parser->file->operands.count,
                       .in_count = SPS_NONE,
                       .first_value = parser->file->values.count,
                       .from = PIPE_OTHER,
                       .to = PIPE_OTHER,
                       .core = parser->region == SPS_NONE ? (uint8_t)ANY_CORE
                                                          : op_at(parser, parser->region)->core};
}

static void push_op(Parser *parser) {
  PtoOp *op = &parser->op;
  op->in_count = op->in_count == SPS_NONE ? op->operand_count : op->in_count;
  op->argument_count = parser->arguments.count;
  for (int32_t i = 0; i < op->argument_count; i++) {
    add_value(parser, parser->arguments.items[i]);
  }
  if (parser->file->ops.count == SPS_MAX_NODES) {
    reject(parser->file->context, &PAST_LIMIT, pto_place(parser->file, op),
           "the file has more than %d operations", SPS_MAX_NODES);
  }
  VEC_PUSH(parser->arena, &parser->file->ops, *op);
  publish_values(parser, pto_argument(op, 0), op->argument_count);
}

static Span first_word(const Parser *parser) {
  Span rest = span_between(span_end(parser->op.name), span_end(parser->op.text));
  Scanner scanner = scanner_over(rest, parser->file->separator);
  return unquoted(scanner_next(&scanner));
}

static void read_constant(Parser *parser) {
  PtoOp *op = &parser->op;
  Span word = first_word(parser);
  if (span_is(word, "true") || span_is(word, "false")) {
    op->number = *word.start == 't';
    op->bits = 1;
  } else if (!op->bits || !span_to_integer(word, &op->number)) {
    op->code = PTO_PURE;
  }
}

static void read_predicate(Parser *parser) {
  PtoOp *op = &parser->op;
  Span word = first_word(parser);
  bool less = span_find(word, "l") || span_is(word, "ne");
  bool greater = span_find(word, "g") || span_is(word, "ne");
  bool equal = span_is(word, "eq") || span_ends(word, "le") || span_ends(word, "ge");
  op->number = (less ? PTO_LESS : 0) | (greater ? PTO_GREATER : 0) | (equal ? PTO_EQUAL : 0);
  op->is_unsigned = span_starts(word, "u");
}

static bool is_a3(Span chip) {
  static const char *const NAMES[] = {"a2", "a3", "a2a3", "A2", "A3", "A2A3"};
  for (size_t i = 0; i < COUNT_OF(NAMES); i++) {
    if (span_is(chip, NAMES[i])) {
      return true;
    }
  }
  return false;
}

static void read_core_and_chip(Parser *parser) {
  PtoOp *op = &parser->op;
  Span kind = op->code == PTO_SECTION ? op->name : pto_attribute(op, "pto.kernel_kind");
  if (span_find(kind, "cube") || span_find(kind, "vector")) {
    op->core = span_find(kind, "cube") ? CUBE_CORE : VECTOR_CORE;
  }
  Span chip = pto_attribute(op, "pto.target_arch");
  Span device = pto_attribute(op, "pto.device-spec");
  if (span_is(chip, "a5") || span_is(chip, "A5") || span_starts(device, "Ascend950") ||
      span_starts(device, "Ascend910_95")) {
    parser->chip = ASCEND_A5;
  } else if (chip.length) {
    parser->chip = ASCEND_A3;
    if (!is_a3(chip)) {
      reject(parser->file->context, &UNKNOWN_CHIP, pto_place(parser->file, op),
             "the pipes of the chip '%.*s' are not known", SPAN_ARGS(chip));
    }
  }
}

static bool has_its_parts(const PtoOp *op, bool has_region) {
  if (op->operand_count < op->spec->operands ||
      (opens_region(op->code) && op->code != PTO_FUNCTION && !has_region)) {
    return false;
  }
  if (pto_is_flag(op)) {
    return op->to != PIPE_OTHER && op->operand_count == op->spec->operands &&
           (op->operand_count || op->number >= 0);
  }
  bool needs_result = op->code >= PTO_CONSTANT && op->code <= PTO_VIEW;
  return op->code == PTO_BARRIER ? op->from != PIPE_OTHER : !needs_result || op->result_count == 1;
}

void pto_refuse_source(const PtoFile *file, AscendChip chip, const PtoOp *op, const char *problem) {
  reject(file->context, &NOT_PLACED, pto_place(file, op),
         "'%.*s' %s; run `ptoas --pto-arch=%s --emit-pto-ir %s -o placed.pto` first",
         SPAN_ARGS(op->name), problem, chip == ASCEND_A5 ? "a5" : "a3", file->source->path);
}

static void check_op(const Parser *parser, bool has_region) {
  const PtoOp *op = &parser->op;
  if (!has_its_parts(op, has_region) ||
      (op->code == PTO_FOR && parser->arguments.count != op->operand_count - 2) ||
      (op->code == PTO_WHILE && parser->arguments.count != op->operand_count)) {
    fail(parser, "an operand, a result or a region is missing from", op->name);
  }
  if (op->code == PTO_UNLOWERED) {
    pto_refuse_source(parser->file, parser->chip, op, "is not lowered");
  }
  bool is_frame = op->code == PTO_MODULE || op->code == PTO_FUNCTION;
  if (is_frame != (parser->function == SPS_NONE)) {
    fail(parser, is_frame ? "a function cannot hold" : "expected a module or a function, not",
         op->name);
  }
  if (op->code == PTO_RETURN && op->parent != parser->function) {
    fail(parser, "only a function's own body may end in", op->name);
  }
}

static void enter_region(Parser *parser) {
  if (++parser->depth > PTO_MAX_DEPTH) {
    fail_depth(parser);
  }
  parser->region = parser->file->ops.count - 1;
  if (parser->op.code == PTO_FUNCTION) {
    parser->function = parser->region;
    VEC_PUSH(parser->arena, &parser->file->functions,
             (PtoFunction){pto_symbol(&parser->op), parser->region, parser->chip,
                           parser->op.first_value, 0});
  }
}

static void read_name(Parser *parser) {
  PtoOp *op = &parser->op;
  Span word = scanner_next(&parser->scanner);
  op->name = unquoted(word);
  op->spec = pto_find_spec(&parser->specs, op->name);
  op->code = op->spec->code;
  op->is_unsigned = op->spec->is_unsigned;
  if (!op->name.length || !is_ascii_letter(*op->name.start) ||
      (op->code == PTO_UNKNOWN && !has_dialect(op->name))) {
    fail(parser, "expected an operation, not", word);
  }
  if (*word.start == '"' && op->code != PTO_UNKNOWN && op->code != PTO_PURE) {
    fail(parser, "MLIR's generic form is not read:", op->name);
  }
}

static void read_op(Parser *parser) {
  PtoOp *op = &parser->op;
  if (scanner_peek(&parser->scanner) == '%') {
    read_results(parser);
  }
  read_name(parser);
  if (op->code == PTO_FUNCTION) { // it sees no value from outside
    parser->names = (Names){.arena = parser->arena};
  }
  bool has_region = read_rest(parser);
  check_op(parser, has_region);
  if (op->code == PTO_CONSTANT) {
    read_constant(parser);
  } else if (op->code == PTO_COMPARE) {
    read_predicate(parser);
  } else if (op->code >= PTO_MODULE && op->code <= PTO_SECTION) {
    read_core_and_chip(parser);
  }
  push_op(parser);
  if (has_region) {
    enter_region(parser);
  } else {
    publish_values(parser, op->first_value, op->result_count);
  }
}

static void read_block_label(Parser *parser) {
  Scanner *scanner = &parser->scanner;
  Scanner ahead = *scanner;
  if (span_starts(scanner_next(&ahead), "^")) {
    Span token;
    do {
      token = scanner_next(scanner);
      if (!token.length) {
        fail(parser, "a block's label must end in", span_of(":"));
      }
      read_token(parser, token);
    } while (parser->open || *token.start != ':');
  }
}

static void read_marker(Parser *parser) {
  PtoOp *op = &parser->op;
  op->name = scanner_next(&parser->scanner);
  if (parser->region == SPS_NONE) {
    fail(parser, "nothing opens this", op->name);
  }
  PtoOp *region = op_at(parser, parser->region);
  region->next = parser->file->ops.count;
  op->parent = region->code == PTO_ELSE ? region->parent : parser->region;
  if (region->code == PTO_WHILE ||
      (region->code == PTO_IF && scanner_take(&parser->scanner, "else"))) {
    if ((region->code == PTO_WHILE && !scanner_take(&parser->scanner, "do")) ||
        !scanner_take(&parser->scanner, "{")) {
      fail(parser, "expected the second region of", region->name);
    }
    op->code = PTO_ELSE;
    read_block_label(parser);
    op->text = span_between(op->text.start, parser->scanner.at);
    parser->region = parser->file->ops.count;
    push_op(parser);
    return;
  }
  op->code = PTO_END;
  read_rest(parser);
  push_op(parser);
  const PtoOp *opener = op_at(parser, op->parent);
  publish_values(parser, opener->first_value, opener->result_count);
  parser->region = opener->parent;
  parser->depth--;
  if (opener->code == PTO_FUNCTION) {
    VEC_LAST(&parser->file->functions).end_value = parser->file->values.count;
    parser->function = SPS_NONE;
  }
}

PtoFile *pto_parse(Arena *arena, const Source *source) {
  Lines lines = lines_begin(source);
  PtoFile *file = ZERO_ARRAY(arena, PtoFile, 1);
  *file = (PtoFile){.context = arena->context, .source = source, .separator = lines.separator};
  Parser parser = {.file = file,
                   .arena = arena,
                   .scanner = scanner_over(lines.rest, lines.separator),
                   .specs = pto_spec_table(arena),
                   .names = {.arena = arena},
                   .region = SPS_NONE,
                   .function = SPS_NONE};
  for (scanner_skip(&parser.scanner); scanner_peek(&parser.scanner);
       scanner_skip(&parser.scanner)) {
    char c = scanner_peek(&parser.scanner);
    begin_op(&parser);
    if (c == '}') {
      read_marker(&parser);
    } else if ((c == '#' || c == '!') && parser.region == SPS_NONE) {
      read_rest(&parser); // an alias
    } else {
      read_op(&parser);
    }
  }
  if (parser.region != SPS_NONE) {
    parser.op = *op_at(&parser, parser.region);
    fail(&parser, "the file ends inside this", parser.op.name);
  }
  return file;
}
