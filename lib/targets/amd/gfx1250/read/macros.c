// Macros, repetitions and conditions. An expansion is new text, read before the next line.
#include "targets/amd/gfx1250/read/reader.h"

// Moves to the next line that starts with a directive, and takes its name.
static Span next_directive(Reader *reader, sps_place opener, const char **line) {
  for (;;) {
    hash_rest(reader);
    if (!next_line(reader)) {
      reject(reader->context, &TRUNCATED_ASSEMBLY, opener, "this directive is never closed");
    }
    *line = reader->at;
    char first = peek(reader);
    if (first == '#') {
      reader->at = line_end(reader);
    } else if (first == '.') {
      Span name = take_name(reader);
      reader->hash = hash_span(reader->hash, name);
      return name;
    }
  }
}

static bool opens_repetition(Span name) { return is_word(name, ".rept") || is_word(name, ".irp"); }

static Span take_body(Reader *reader, bool is_macro) {
  sps_place opener = here(reader);
  hash_rest(reader);
  const char *start = line_end(reader) + 1;
  const char *line = start;
  for (int32_t depth = 1; depth > 0;) {
    Span name = next_directive(reader, opener, &line);
    if (is_macro) {
      depth += is_word(name, ".macro") - (is_word(name, ".endm") || is_word(name, ".endmacro"));
    } else {
      depth += opens_repetition(name) - is_word(name, ".endr");
    }
  }
  return span_between(start, line);
}

static bool is_operator(char c) { return c && strchr("+-*/%|&^<>=", c); }

// An argument ends at a comma, or at a blank that is not next to an operator.
static Span take_argument(Reader *reader) {
  if (peek(reader) == '"') {
    return take_string(reader);
  }
  const char *start = reader->at;
  const char *end = start;
  for (int32_t depth = 0; !at_statement_end(reader); end = ++reader->at) {
    char c = *reader->at;
    bool parted = reader->at != end && !is_operator(c) && !is_operator(end[-1]);
    if (depth <= 0 && (c == ',' || parted)) {
      break;
    }
    depth += (c == '(' || c == '[') - (c == ')' || c == ']');
  }
  return span_between(start, end);
}

static void define_macro(Reader *reader) {
  Span name = take_symbol(reader);
  Macro macro = {0};
  const char *start = name.start;
  while ((void)accept(reader, ','), !at_statement_end(reader)) {
    Parameter parameter = {.name = take_symbol(reader)};
    if (accept(reader, ':')) {
      parameter.takes_rest = span_is(take_symbol(reader), "vararg");
    }
    if (accept(reader, '=')) {
      parameter.fallback = take_argument(reader);
    }
    if (macro.parameters.count == MOST_NESTING) {
      expected(reader, "fewer parameters");
    }
    VEC_PUSH(reader->arena, &macro.parameters, parameter);
  }
  reader->hash = hash_span(reader->hash, span_trim(span_between(start, reader->at)));
  macro.body = take_body(reader, true);
  *table_slot(&reader->macro_numbers, name) = reader->macros.count;
  VEC_PUSH(reader->arena, &reader->macros, macro);
}

static void spend(Reader *reader, size_t bytes) {
  reader->expanded_bytes += (int64_t)bytes + 1;
  if (reader->expanded_bytes > MOST_EXPANDED_BYTES || reader->frames.count == MOST_NESTING) {
    reject(reader->context, &PAST_LIMIT, here(reader),
           "macros expand to more than %d bytes, or nest deeper than %d", MOST_EXPANDED_BYTES,
           MOST_NESTING);
  }
}

static void add_expanded(Reader *reader, Text *text, Span piece) {
  spend(reader, piece.length);
  text_add_span(text, piece);
}

static int32_t find_parameter(const Macro *macro, Span name) {
  int32_t index = macro->parameters.count - 1;
  while (index >= 0 && !span_equal(macro->parameters.items[index].name, name)) {
    index--;
  }
  return index;
}

static void substitute(Reader *reader, Text *text, const Macro *macro, const Span *arguments) {
  Span rest = macro->body;
  for (const char *mark = NULL; (mark = span_find(rest, "\\")) != NULL;) {
    add_expanded(reader, text, span_between(rest.start, mark));
    const char *after = mark + 1;
    while (is_name_part(*after)) {
      after++;
    }
    int32_t parameter = find_parameter(macro, span_between(mark + 1, after));
    if (parameter != SPS_NONE) {
      add_expanded(reader, text, arguments[parameter]);
    } else if (mark[1] == '@') {
      text_add_integer(text, reader->expansions);
      after++;
    } else if (mark[1] == '(' && mark[2] == ')') {
      after += 2;
    } else {
      add_expanded(reader, text, span_between(mark, after));
    }
    rest = span_between(after, span_end(rest));
  }
  add_expanded(reader, text, rest);
}

// The text starts with an empty line, which stands for the rest of the present one.
static Text new_expansion(Reader *reader) {
  Text text = {.arena = reader->arena};
  text_add_char(&text, '\n');
  return text;
}

static void enter(Reader *reader, const Text *text) {
  spend(reader, 64);
  VEC_PUSH(reader->arena, &reader->frames,
           (Frame){reader->at, reader->end, reader->conditions.count});
  reader->at = text->items;
  reader->end = text->items + text->count;
}

static Span *read_arguments(Reader *reader, const Macro *macro) {
  Span *arguments = ZERO_ARRAY(reader->arena, Span, macro->parameters.count);
  spend(reader, (size_t)macro->parameters.count * sizeof(Span));
  for (int32_t index = 0; !at_statement_end(reader); index++) {
    const char *start = reader->at;
    int32_t named = find_parameter(macro, take_name(reader));
    if (named != SPS_NONE && peek(reader) == '=' && reader->at[1] != '=') {
      index = named;
      start = reader->at + 1;
    }
    reader->at = start;
    if (index >= macro->parameters.count) {
      expected(reader, "no more arguments");
    }
    arguments[index] = take_argument(reader);
    if (macro->parameters.items[index].takes_rest) {
      hash_rest(reader);
      arguments[index] = span_between(start, reader->at);
    }
    (void)accept(reader, ',');
  }
  for (int32_t index = 0; index < macro->parameters.count; index++) {
    if (!arguments[index].length) {
      arguments[index] = macro->parameters.items[index].fallback;
    }
  }
  return arguments;
}

// The call itself leaves no trace, so it equals its expansion written out.
bool call_macro(Reader *reader, Span name) {
  int32_t number = table_get(&reader->macro_numbers, name);
  if (number == SPS_NONE) {
    return false;
  }
  const Macro *macro = &reader->macros.items[number];
  Text text = new_expansion(reader);
  substitute(reader, &text, macro, read_arguments(reader, macro));
  reader->expansions++;
  enter(reader, &text);
  return true;
}

static void enter_repetition(Reader *reader, const Text *text) {
  reader->line_stays_folded = true;
  hash_rest(reader);
  newest(reader)->signature = reader->hash;
  enter(reader, text);
}

static void repeat(Reader *reader) {
  int64_t count = read_number(reader, 0, INT32_MAX, "a count");
  reader->hash = hash_number(reader->hash, (uint64_t)count);
  Span body = take_body(reader, false);
  Text text = new_expansion(reader);
  spend(reader, body.length * (size_t)count);
  for (; body.length && count > 0; count--) {
    text_add_span(&text, body);
  }
  enter_repetition(reader, &text);
}

static void repeat_over(Reader *reader) {
  Parameter parameter = {.name = take_symbol(reader)};
  VEC(Span) values = {0};
  while ((void)accept(reader, ','), !at_statement_end(reader)) {
    Span value = take_argument(reader);
    reader->hash = hash_span(reader->hash, value);
    VEC_PUSH(reader->arena, &values, value);
  }
  Macro macro = {take_body(reader, false), {&parameter, 1, 1}};
  Text text = new_expansion(reader);
  for (int32_t index = 0; index < values.count; index++) {
    substitute(reader, &text, &macro, &values.items[index]);
  }
  enter_repetition(reader, &text);
}

static bool is_defined(Reader *reader) {
  const Symbol *symbol = symbol_named(reader, take_symbol(reader));
  return symbol->is_known || symbol->definition || symbol->label != SPS_NONE;
}

static bool same_arguments(Reader *reader) {
  Span first = take_argument(reader);
  expect(reader, ',');
  return span_equal(first, take_argument(reader));
}

// `test` is what follows ".if".
static bool holds(Reader *reader, Span test) {
  if (is_word(test, "def") || is_word(test, "ndef") || is_word(test, "notdef")) {
    return is_defined(reader) == is_word(test, "def");
  }
  if (is_word(test, "b") || is_word(test, "nb")) {
    return at_statement_end(reader) == is_word(test, "b");
  }
  if (is_word(test, "c") || is_word(test, "nc") || is_word(test, "eqs") || is_word(test, "nes")) {
    return same_arguments(reader) == (lower_case(test.start[0]) != 'n');
  }
  int64_t number = read_number(reader, INT64_MIN, INT64_MAX, "a condition");
  if (number == 0) {
    return is_word(test, "eq") || is_word(test, "le") || is_word(test, "ge");
  }
  return !test.length || is_word(test, "ne") ||
         lower_case(test.start[0]) == (number < 0 ? 'l' : 'g');
}

static bool opens_condition(Span name) {
  return name.length >= 3 && is_word((Span){name.start, 3}, ".if");
}

// Skips to the .endif, or if `seeking`, to the first branch that holds.
static void skip_branches(Reader *reader, bool seeking) {
  sps_place opener = here(reader);
  const char *line = NULL;
  for (int32_t depth = 1; depth > 0;) {
    Span name = next_directive(reader, opener, &line);
    if (seeking && depth == 1 &&
        (is_word(name, ".else") || (is_word(name, ".elseif") && holds(reader, span_of(""))))) {
      return;
    }
    depth += opens_condition(name) - is_word(name, ".endif");
  }
  reader->conditions.count--;
}

static bool read_condition(Reader *reader, Span name) {
  if (opens_condition(name)) {
    VEC_PUSH(reader->arena, &reader->conditions, (int32_t)reader->line);
    bool taken = holds(reader, span_between(name.start + 3, span_end(name)));
    reader->hash = hash_number(reader->hash, taken);
    if (!taken) {
      skip_branches(reader, true);
    }
    return true;
  }
  bool ends = is_word(name, ".endif");
  if (!ends && !is_word(name, ".else") && !is_word(name, ".elseif")) {
    return false;
  }
  if (!reader->conditions.count) {
    expected(reader, "an `.if` before this");
  }
  if (ends) {
    reader->conditions.count--;
  } else {
    skip_branches(reader, false);
  }
  return true;
}

bool read_macro_directive(Reader *reader, Span name) {
  if (opens_repetition(name)) {
    (is_word(name, ".rept") ? repeat : repeat_over)(reader);
    return true;
  }
  if (is_word(name, ".macro")) {
    define_macro(reader);
  } else if (is_word(name, ".purgem")) {
    *table_slot(&reader->macro_numbers, take_symbol(reader)) = SPS_NONE;
  } else if (is_word(name, ".exitm") && reader->frames.count) {
    reader->line_stays_folded = true;
    reader->at = reader->end - 1;
    reader->conditions.count =
        MIN(reader->conditions.count, VEC_LAST(&reader->frames).open_conditions);
  } else if (is_word(name, ".irpc") || is_word(name, ".altmacro") || is_word(name, ".endm") ||
             is_word(name, ".endr")) {
    reject(reader->context, &BAD_ASSEMBLY, here(reader), "`%.*s` is not supported here",
           SPAN_ARGS(name));
  } else if (!read_condition(reader, name)) {
    return false;
  }
  hash_rest(reader);
  newest(reader)->signature = reader->hash;
  return true;
}
