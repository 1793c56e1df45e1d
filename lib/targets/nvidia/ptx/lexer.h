// PTX as tokens. Comments are skipped.
#ifndef SPS_TARGETS_NVIDIA_PTX_LEXER_H
#define SPS_TARGETS_NVIDIA_PTX_LEXER_H

#include "targets/nvidia/ptx/module.h"

typedef enum TokenKind {
  TOKEN_END,
  TOKEN_NAME, // with any dots and "::" within it
  TOKEN_DIRECTIVE,
  TOKEN_NUMBER,
  TOKEN_STRING,
  TOKEN_MARK
} TokenKind;

typedef struct Token {
  TokenKind kind;
  Span text;
  uint32_t line;
} Token;

typedef struct Lexer {
  sps_context *context;
  const Source *source;
  const char *at;
  const char *end;
  char line_end;
  uint32_t line;
  Token token;
} Lexer;

Lexer ptx_lexer_begin(sps_context *context, const Source *source);

// Returns the current token, and moves to the next.
Token take_ptx_token(Lexer *lexer);

static inline bool at_mark(const Lexer *lexer, char mark) {
  return lexer->token.kind == TOKEN_MARK && lexer->token.text.start[0] == mark;
}

static inline bool take_mark(Lexer *lexer, char mark) {
  return at_mark(lexer, mark) && (take_ptx_token(lexer), true);
}

_Noreturn void reject_ptx_token(const Lexer *lexer, const char *expected);
void expect_ptx_mark(Lexer *lexer, char mark);
Token expect_ptx_token(Lexer *lexer, TokenKind kind, const char *expected);
uint32_t expect_ptx_number(Lexer *lexer, uint32_t least, uint32_t most);

// An integer in any base, or the bits of a 0f or 0d literal. False for a decimal fraction.
bool number_bits(Span text, uint64_t *bits);

#endif
