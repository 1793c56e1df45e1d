#include "targets/nvidia/ptx/lexer.h"

const Rule BAD_PTX = {"bad-ptx", "give PTX that ptxas accepts"};

static bool is_name_char(char c) {
  return is_ascii_letter(c) || is_digit(c) || c == '_' || c == '$';
}

static bool comes(const Lexer *lexer, const char *text) {
  return span_starts(span_between(lexer->at, lexer->end), text);
}

static _Noreturn void reject_at(const Lexer *lexer, const char *at, const char *message) {
  reject(lexer->context, &BAD_PTX, source_place(lexer->source, at), "%s", message);
}

static void skip_block_comment(Lexer *lexer) {
  const char *close = span_find(span_between(lexer->at + 2, lexer->end), "*/");
  if (!close) {
    reject_at(lexer, lexer->at, "this comment never ends");
  }
  for (; lexer->at < close + 2; lexer->at++) {
    lexer->line += *lexer->at == lexer->line_end;
  }
}

static void skip_space(Lexer *lexer) {
  while (lexer->at < lexer->end) {
    if (is_blank(*lexer->at)) {
      lexer->line += *lexer->at++ == lexer->line_end;
    } else if (comes(lexer, "//")) {
      const char *feed = memchr(lexer->at, lexer->line_end, (size_t)(lexer->end - lexer->at));
      lexer->at = feed ? feed : lexer->end;
    } else if (comes(lexer, "/*")) {
      skip_block_comment(lexer);
    } else {
      return;
    }
  }
}

static void skip_word(Lexer *lexer, bool has_dots) {
  for (lexer->at++; lexer->at < lexer->end; lexer->at++) {
    if (is_name_char(*lexer->at) || (has_dots && *lexer->at == '.')) {
      continue;
    }
    if (!comes(lexer, "::")) {
      return;
    }
    lexer->at++;
  }
}

static void skip_string(Lexer *lexer) {
  const char *start = lexer->at++;
  while (lexer->at < lexer->end && *lexer->at != '"' && *lexer->at != lexer->line_end) {
    lexer->at += comes(lexer, "\\\"") || comes(lexer, "\\\\") ? 2 : 1;
  }
  if (!comes(lexer, "\"")) {
    reject_at(lexer, start, "this string never ends");
  }
  lexer->at++;
}

static TokenKind skip_token(Lexer *lexer) {
  char first = *lexer->at;
  if (is_name_char(first) || first == '%' || first == '.') {
    skip_word(lexer, first != '.');
    if (first == '.') {
      return TOKEN_DIRECTIVE;
    }
    return is_digit(first) ? TOKEN_NUMBER : TOKEN_NAME;
  }
  if (first == '"') {
    skip_string(lexer);
    return TOKEN_STRING;
  }
  if (first == '#') {
    reject_at(lexer, lexer->at, "a line for the preprocessor; run the file through cpp -P first");
  }
  if (first < ' ' || first > '~') {
    reject_at(lexer, lexer->at, "a character that PTX has only in comments and strings");
  }
  lexer->at++;
  return TOKEN_MARK;
}

Token take_ptx_token(Lexer *lexer) {
  Token taken = lexer->token;
  skip_space(lexer);
  const char *start = lexer->at;
  TokenKind kind = start < lexer->end ? skip_token(lexer) : TOKEN_END;
  lexer->token = (Token){kind, span_between(start, lexer->at), lexer->line};
  return taken;
}

Lexer ptx_lexer_begin(sps_context *context, const Source *source) {
  Lines lines = lines_begin(source);
  Lexer lexer = {context,         source,   lines.rest.start, span_end(lines.rest),
                 lines.separator, .line = 1};
  take_ptx_token(&lexer);
  return lexer;
}

_Noreturn void reject_ptx_token(const Lexer *lexer, const char *expected) {
  sps_place place = source_place(lexer->source, lexer->token.text.start);
  if (lexer->token.kind == TOKEN_END) {
    reject(lexer->context, &BAD_PTX, place, "the file ends; expected %s", expected);
  }
  reject(lexer->context, &BAD_PTX, place, "expected %s, found '%.*s'", expected,
         SPAN_ARGS(lexer->token.text));
}

void expect_ptx_mark(Lexer *lexer, char mark) {
  if (!take_mark(lexer, mark)) {
    reject_ptx_token(lexer, (char[]){'\'', mark, '\'', '\0'});
  }
}

Token expect_ptx_token(Lexer *lexer, TokenKind kind, const char *expected) {
  if (lexer->token.kind != kind) {
    reject_ptx_token(lexer, expected);
  }
  return take_ptx_token(lexer);
}

uint32_t expect_ptx_number(Lexer *lexer, uint32_t least, uint32_t most) {
  uint64_t bits = 0;
  if (lexer->token.kind != TOKEN_NUMBER || !number_bits(lexer->token.text, &bits) || bits < least ||
      bits > most) {
    reject_ptx_token(lexer,
                     arena_format(&lexer->context->scratch, "a number from %u to %u", least, most));
  }
  take_ptx_token(lexer);
  return (uint32_t)bits;
}

bool number_bits(Span text, uint64_t *bits) {
  text.length -= span_ends(text, "U");
  unsigned base = text.start[0] == '0' ? 8 : 10;
  if (base == 8 && text.length > 2 && is_ascii_letter(text.start[1])) {
    if (!strchr("xfdb", text.start[1] | 0x20)) {
      return false;
    }
    base = (text.start[1] | 0x20) == 'b' ? 2 : 16;
    text = span_between(text.start + 2, span_end(text));
  }
  return span_to_digits(text, base, bits);
}
