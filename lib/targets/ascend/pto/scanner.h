// The words of MLIR text.
#ifndef SPS_TARGETS_PTO_SCANNER_H
#define SPS_TARGETS_PTO_SCANNER_H

#include "support/source.h"

typedef struct Scanner {
  const char *at;
  const char *end;
  const char *line_start;
  uint32_t line;
  char separator;
} Scanner;

static inline bool is_word_char(char c) {
  return is_ascii_letter(c) || is_digit(c) || c == '_' || c == '.' || c == '$';
}

// NUL at the end of the text.
static inline char scanner_peek(const Scanner *scanner) {
  if (scanner->at == scanner->end) {
    return '\0';
  }
  return *scanner->at;
}

// Skips blanks, line ends and comments.
static inline void scanner_skip(Scanner *scanner) {
  while (scanner->at < scanner->end) {
    char c = *scanner->at;
    if (c == '/' && scanner->at + 1 < scanner->end && scanner->at[1] == '/') {
      const char *stop =
          memchr(scanner->at, scanner->separator, (size_t)(scanner->end - scanner->at));
      scanner->at = stop ? stop : scanner->end;
      continue;
    }
    if (!is_blank(c)) {
      return;
    }
    scanner->at++;
    if (c == scanner->separator) {
      scanner->line++;
      scanner->line_start = scanner->at;
    }
  }
}

// A word with the sigil before it, a string with its quotes, "->", or one other character.
static inline Span scanner_next(Scanner *scanner) {
  scanner_skip(scanner);
  const char *start = scanner->at;
  if (start == scanner->end) {
    return (Span){start, 0};
  }
  const char *at = start + 1;
  char c = *start;
  if (c == '"') {
    for (; at < scanner->end && *at != '"' && *at != scanner->separator; at++) {
      at += *at == '\\' && at + 1 < scanner->end && at[1] != scanner->separator;
    }
    at += at < scanner->end && *at == '"';
  } else if (c == '-' && at < scanner->end && *at == '>') {
    at++;
  } else if (is_word_char(c) || c == '%' || c == '!' || c == '#' || c == '@' || c == '^' ||
             c == '-') {
    while (at < scanner->end && (is_word_char(*at) || (*at == '-' && c == '%'))) {
      at++;
    }
  }
  scanner->at = at;
  return span_between(start, at);
}

static inline Span unquoted(Span word) {
  return word.length >= 2 && *word.start == '"' ? (Span){word.start + 1, word.length - 2} : word;
}

// Takes `word` if it comes next.
static inline bool scanner_take(Scanner *scanner, const char *word) {
  Scanner ahead = *scanner;
  if (!span_is(scanner_next(&ahead), word)) {
    return false;
  }
  *scanner = ahead;
  return true;
}

// For a piece of text whose lines need no counting.
static inline Scanner scanner_over(Span text, char separator) {
  return (Scanner){text.start, span_end(text), text.start, 1, separator};
}

#endif
