// Words, strings, comments and lines.
#include "targets/amd/gfx1250/read/reader.h"

const Rule BAD_ASSEMBLY = {"bad-assembly", "give assembly that llvm-mc accepts for gfx1250"};
const Rule TRUNCATED_ASSEMBLY = {"truncated-assembly", "the file may have been cut short"};

#define TWO(c, class) [(c)] = (class), [(c) + 1] = (class)
#define EIGHT(c, class) TWO(c, class), TWO((c) + 2, class), TWO((c) + 4, class), TWO((c) + 6, class)
#define ALPHABET(a)                                                                                \
  EIGHT(a, LETTER), EIGHT((a) + 8, LETTER), EIGHT((a) + 16, LETTER), TWO((a) + 24, LETTER)

enum { LETTER = STARTS_NAME | IN_NAME };

const uint8_t CHARACTERS[256] = {ALPHABET('a'),     ALPHABET('A'),    EIGHT('0', IN_NAME),
                                 TWO('8', IN_NAME), ['_'] = LETTER,   ['.'] = LETTER,
                                 ['$'] = LETTER,    [' '] = IS_SPACE, ['\t'] = IS_SPACE,
                                 ['\r'] = IS_SPACE, ['\f'] = IS_SPACE};

sps_place here(const Reader *reader) {
  uint32_t column = reader->frames.count ? 1 : (uint32_t)(reader->at - reader->line_start) + 1;
  return (sps_place){reader->listing->source->path, reader->line, column};
}

void expected(const Reader *reader, const char *what) {
  reject(reader->context, &BAD_ASSEMBLY, here(reader), "expected %s%s", what,
         reader->frames.count ? " in the text that this line expands to" : "");
}

void expect(Reader *reader, char c) {
  if (!accept(reader, c)) {
    expected(reader, (const char[]){'`', c, '`', '\0'});
  }
}

void skip_block_comment(Reader *reader) {
  sps_place start = here(reader);
  const char *at = reader->at + 2;
  for (; *at != '*' || at[1] != '/'; at++) {
    if (*at != '\n') {
      continue;
    }
    if (at + 1 == reader->end) {
      reject(reader->context, &TRUNCATED_ASSEMBLY, start, "this comment never ends");
    }
    if (!reader->frames.count) {
      reader->line++;
      reader->line_start = at + 1;
    }
  }
  reader->at = at + 2;
}

bool is_word(Span span, const char *lower) {
  size_t at = 0;
  while (at < span.length && lower_case(span.start[at]) == lower[at]) {
    at++;
  }
  return at == span.length && !lower[at];
}

uint64_t hash_span(uint64_t hash, Span span) {
  uint64_t word = 0;
  size_t at = 0;
  for (; at + sizeof word <= span.length; at += sizeof word) {
    memcpy(&word, span.start + at, sizeof word);
    hash = hash_number(hash, word);
  }
  for (word = 1; at < span.length; at++) {
    word = word << 8 | (uint8_t)span.start[at];
  }
  return hash_number(hash, word);
}

Span take_string(Reader *reader) {
  const char *start = reader->at + 1;
  const char *at = start;
  for (; *at != '"'; at++) {
    at += *at == '\\';
    if (*at == '\n') {
      reject(reader->context, &TRUNCATED_ASSEMBLY, here(reader), "this string never ends");
    }
  }
  reader->at = at + 1;
  return span_between(start, at);
}

Span take_symbol(Reader *reader) {
  Span name = peek(reader) == '"' ? take_string(reader) : take_name(reader);
  if (!name.length) {
    expected(reader, "a name");
  }
  return name;
}

static void hash_token(Reader *reader) {
  Span token = *reader->at == '"' ? take_string(reader) : take_name(reader);
  if (token.start == reader->at) {
    token.length = 1;
    reader->at++;
  }
  reader->hash = hash_span(reader->hash, token);
}

void hash_group(Reader *reader) {
  int32_t depth = 0;
  do {
    if (at_statement_end(reader)) {
      expected(reader, "a closing bracket");
    }
    char c = *reader->at;
    depth += (c == '(' || c == '[') - (c == ')' || c == ']');
    hash_token(reader);
  } while (depth > 0);
}

void hash_rest(Reader *reader) {
  while (!at_statement_end(reader)) {
    hash_token(reader);
  }
}

bool next_line(Reader *reader) {
  const char *next = line_end(reader) + 1;
  if (next == reader->end) {
    reader->at = next - 1;
    return false;
  }
  reader->at = next;
  if (!reader->frames.count) {
    reader->line++;
    reader->line_start = next;
  }
  return true;
}

Symbol *symbol_named(Reader *reader, Span name) {
  int32_t *number = table_slot(&reader->symbol_numbers, name);
  if (*number == SPS_NONE) {
    *number = reader->symbols.count;
    VEC_PUSH(reader->arena, &reader->symbols, (Symbol){.name = name, .label = SPS_NONE});
  }
  return &reader->symbols.items[*number];
}

// A label such as "1:" may be defined many times. The symbol of its digits counts them.
Span local_label(Reader *reader, Span digits, int32_t ahead) {
  long long count = symbol_named(reader, digits)->value + ahead;
  return span_of(arena_format(reader->arena, ".L%.*s#%lld", SPAN_ARGS(digits), count));
}
