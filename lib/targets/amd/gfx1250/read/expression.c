// The assembler's expressions, by Dijkstra's shunting yard. A symbol that was defined in terms of
// later ones is read where it is used, as if it stood there in brackets.
#include "targets/amd/gfx1250/read/reader.h"

enum { MOST_STEPS = 1 << 24, UNARY = 9 };

// `code` is the operator's character, or a letter for one that has two.
typedef struct Operator {
  char code;
  uint8_t precedence;
} Operator;

typedef struct Term {
  uint64_t number;
  bool is_known;
  int32_t weight;  // of the unknown names in it: those that are added, less those taken away
  uint64_t addend; // its value without them, unless it is known
} Term;

typedef struct Detour {
  const char *at;
  const char *end;
} Detour;

typedef struct Yard {
  Reader *reader;
  Span symbol;
  Span base;
  Span relocation;
  int32_t unknown_count;
  bool is_scaled; // an unknown name takes part in more than a sum
  int32_t operator_count;
  int32_t term_count;
  int32_t detour_count;
  int32_t brackets;
  int32_t tokens;
  Operator operators[MOST_NESTING];
  Term terms[MOST_NESTING + 1];
  Detour detours[MOST_NESTING];
} Yard;

static Term known_term(uint64_t number) { return (Term){.number = number, .is_known = true}; }

// The precedences are those of the GNU assembler, where `|` and `&` bind tighter than `+`.
static Operator take_operator(Reader *reader, bool inside_bars) {
  static const struct {
    char text[3];
    Operator meaning;
  } operators[] = {{"||", {'o', 1}}, {"&&", {'a', 2}}, {"==", {'e', 3}}, {"!=", {'n', 3}},
                   {"<>", {'n', 3}}, {"<=", {'l', 3}}, {">=", {'g', 3}}, {"<<", {'L', 6}},
                   {">>", {'R', 6}}, {"<", {'<', 3}},  {">", {'>', 3}},  {"+", {'+', 4}},
                   {"-", {'-', 4}},  {"|", {'|', 5}},  {"^", {'^', 5}},  {"&", {'&', 5}},
                   {"*", {'*', 6}},  {"/", {'/', 6}},  {"%", {'%', 6}}};
  if (at_statement_end(reader) || is_name_start(*reader->at) || *reader->at == ',' ||
      (inside_bars && *reader->at == '|')) {
    return (Operator){0, 0};
  }
  for (size_t index = 0; index < COUNT_OF(operators); index++) {
    const char *text = operators[index].text;
    if (text[0] == reader->at[0] && (!text[1] || text[1] == reader->at[1])) {
      reader->at += text[1] ? 2 : 1;
      return operators[index].meaning;
    }
  }
  return (Operator){0, 0};
}

static uint64_t divide(const Reader *reader, char code, int64_t a, int64_t b) {
  if (b == 0) {
    expected(reader, "a divisor other than 0");
  }
  if (b == -1) {
    return code == '/' ? 0 - (uint64_t)a : 0;
  }
  return (uint64_t)(code == '/' ? a / b : a % b);
}

static bool compare(char code, int64_t a, int64_t b) {
  switch (code) {
  case 'e':
    return a == b;
  case 'n':
    return a != b;
  case 'l':
    return a <= b;
  case 'g':
    return a >= b;
  default:
    return code == '<' ? a < b : a > b;
  }
}

static uint64_t calculate(const Reader *reader, char code, uint64_t a, uint64_t b) {
  switch (code) {
  case '+':
    return a + b;
  case '-':
    return a - b;
  case '*':
    return a * b;
  case '/':
  case '%':
    return divide(reader, code, (int64_t)a, (int64_t)b);
  case '|':
    return a | b;
  case '^':
    return a ^ b;
  case '&':
    return a & b;
  case 'L':
    return a << (b & 63);
  case 'R':
    return a >> (b & 63);
  case 'o':
    return a || b;
  case 'a':
    return a && b;
  case '~':
    return ~b;
  case '!':
    return !b;
  default:
    return compare(code, (int64_t)a, (int64_t)b) ? UINT64_MAX : 0;
  }
}

static Term combine_unknown(Yard *yard, char code, Term a, Term b) {
  Term sum = {hash_number(hash_number(hash_number(1, a.number), b.number), (uint64_t)code), false,
              a.weight, a.is_known ? a.number : a.addend};
  if (code == '+' || code == '-') {
    sum.weight += code == '+' ? b.weight : -b.weight;
    sum.addend = calculate(yard->reader, code, sum.addend, b.is_known ? b.number : b.addend);
  } else {
    yard->is_scaled |= code != '&' || !b.is_known || b.number != UINT32_MAX;
  }
  return sum;
}

static void reduce(Yard *yard, uint8_t precedence) {
  while (yard->operator_count &&
         yard->operators[yard->operator_count - 1].precedence >= precedence) {
    Operator top = yard->operators[--yard->operator_count];
    Term b = yard->terms[--yard->term_count];
    Term a = top.precedence == UNARY ? known_term(0) : yard->terms[--yard->term_count];
    yard->terms[yard->term_count++] =
        a.is_known && b.is_known ? known_term(calculate(yard->reader, top.code, a.number, b.number))
                                 : combine_unknown(yard, top.code, a, b);
  }
}

static void leave_detours(Yard *yard) {
  if (yard->detour_count) {
    yard->reader->at = yard->detours[0].at;
    yard->reader->end = yard->detours[0].end;
  }
}

static void push_operator(Yard *yard, Operator meaning) {
  Reader *reader = yard->reader;
  reader->expression_steps += yard->detour_count != 0;
  if (yard->operator_count == MOST_NESTING || reader->expression_steps > MOST_STEPS) {
    leave_detours(yard);
    reject(reader->context, &PAST_LIMIT, here(reader),
           "this expression nests deeper than %d, or its symbols define each other", MOST_NESTING);
  }
  yard->operators[yard->operator_count++] = meaning;
}

static bool parse_integer(Span word, uint64_t *number) {
  if (word.length < 2 || word.start[0] != '0') {
    return span_to_digits(word, 10, number);
  }
  char prefix = lower_case(word.start[1]);
  if (prefix != 'x' && prefix != 'b') {
    return span_to_digits(word, 8, number);
  }
  return span_to_digits(span_between(word.start + 2, span_end(word)), prefix == 'x' ? 16 : 2,
                        number);
}

static Term unknown_symbol(Yard *yard, Span name) {
  *(yard->unknown_count++ ? &yard->base : &yard->symbol) = name;
  return (Term){.number = hash_span(0, name), .weight = 1};
}

// Only the spelling of a floating-point number matters.
static Term read_numeral(Yard *yard) {
  Reader *reader = yard->reader;
  Span word = take_name(reader);
  uint64_t number = 0;
  if (parse_integer(word, &number)) {
    return known_term(number);
  }
  char last = lower_case(span_end(word)[-1]);
  Span digits = {word.start, word.length - 1};
  if ((last == 'f' || last == 'b') && span_to_digits(digits, 10, &number)) {
    return unknown_symbol(yard, local_label(reader, digits, last == 'f'));
  }
  if (!span_find(word, ".") && (span_starts(word, "0x") || !span_find(word, "e"))) {
    reader->at = word.start;
    expected(reader, "a number of at most 64 bits");
  }
  if ((last == 'e' || last == 'p') && (*reader->at == '-' || *reader->at == '+')) {
    reader->at++;
    word = span_between(word.start, span_end(take_name(reader)));
  }
  return (Term){.number = hash_span(0, word)};
}

// False if the symbol's definition is to be read next.
static bool read_symbol(Yard *yard, Term *term) {
  Reader *reader = yard->reader;
  Span name = take_symbol(reader);
  if (*reader->at == '(') {
    uint64_t outer = reader->hash;
    reader->hash = hash_span(0, name);
    hash_group(reader);
    *term = (Term){.number = reader->hash};
    yard->is_scaled = true;
    reader->hash = outer;
    return true;
  }
  int32_t number = table_get(&reader->symbol_numbers, name);
  const Symbol *symbol = number == SPS_NONE ? NULL : &reader->symbols.items[number];
  if (symbol && symbol->definition) {
    push_operator(yard, (Operator){'[', 0});
    yard->detours[yard->detour_count++] = (Detour){reader->at, reader->end};
    reader->at = symbol->definition;
    reader->end = symbol->definition_end;
    return false;
  }
  *term =
      symbol && symbol->is_known ? known_term((uint64_t)symbol->value) : unknown_symbol(yard, name);
  for (const char *start = reader->at + 1; *reader->at == '@';) {
    reader->at++;
    term->number = hash_span(term->number, take_name(reader));
    term->is_known = false;
    yard->relocation = span_between(start, reader->at);
  }
  return true;
}

static Term read_term(Yard *yard) {
  Reader *reader = yard->reader;
  for (Term term;; yard->tokens++) {
    char c = peek(reader);
    if (is_digit(c) || (c == '.' && is_digit(reader->at[1]))) {
      return read_numeral(yard);
    }
    if (is_name_start(c) || c == '"') {
      if (read_symbol(yard, &term)) {
        return term;
      }
    } else if (c == '(' || c == '-' || c == '+' || c == '~' || c == '!') {
      push_operator(yard, (Operator){c, c == '(' ? 0 : UNARY});
      yard->brackets += c == '(';
      reader->at++;
    } else {
      leave_detours(yard);
      expected(reader, "a register, a number or a name");
    }
  }
}

// Closes a bracket or a detour; false if none is open.
static bool close_level(Yard *yard) {
  Reader *reader = yard->reader;
  reduce(yard, 1);
  if (!yard->operator_count) {
    return false;
  }
  if (yard->operators[--yard->operator_count].code == '(') {
    expect(reader, ')');
    yard->brackets--;
  } else {
    const Detour *detour = &yard->detours[--yard->detour_count];
    reader->at = detour->at;
    reader->end = detour->end;
  }
  return true;
}

static Value value_of(const Yard *yard) {
  Term term = yard->terms[0];
  return (Value){.number = (int64_t)term.number,
                 .symbol = yard->symbol,
                 .base = yard->base,
                 .relocation = yard->relocation,
                 .addend = (int64_t)term.addend,
                 .is_known = term.is_known,
                 .is_plain = yard->tokens == 0,
                 .is_sum = !yard->is_scaled && yard->unknown_count <= 2 &&
                           yard->unknown_count + term.weight == 2};
}

static Value evaluate(Reader *reader, bool inside_bars) {
  Yard yard; // its stacks are too large to clear for each operand
  memset(&yard, 0, offsetof(Yard, operators));
  yard.reader = reader;
  for (;; yard.tokens++) {
    Term term = read_term(&yard);
    yard.terms[yard.term_count++] = term;
    Operator next;
    while (!(next = take_operator(reader, inside_bars && !yard.brackets)).code) {
      if (!close_level(&yard)) {
        return value_of(&yard);
      }
    }
    reduce(&yard, next.precedence);
    push_operator(&yard, next);
  }
}

Value read_expression(Reader *reader, bool inside_bars) {
  if (is_digit(peek(reader))) { // most are a number alone
    const char *start = reader->at;
    uint64_t number = 0;
    bool is_integer = parse_integer(take_name(reader), &number);
    char c = peek(reader);
    if (is_integer &&
        (c == '\n' || c == ',' || c == ';' || is_name_start(c) || c == ':' || c == ']')) {
      return (Value){.number = (int64_t)number, .is_known = true, .is_plain = true};
    }
    reader->at = start;
  }
  return evaluate(reader, inside_bars);
}

int64_t read_number(Reader *reader, int64_t least, int64_t most, const char *what) {
  (void)peek(reader);
  const char *start = reader->at;
  Value value = read_expression(reader, false);
  if (value.is_known && value.number >= least && value.number <= most) {
    return value.number;
  }
  reader->at = MAX(start, reader->frames.count ? start : reader->line_start);
  if (value.symbol.length) {
    reject(reader->context, &BAD_ASSEMBLY, here(reader), "`%.*s` has no value here",
           SPAN_ARGS(value.symbol));
  }
  reject(reader->context, &BAD_ASSEMBLY, here(reader), "%s must be from %lld to %lld", what,
         (long long)least, (long long)most);
}
