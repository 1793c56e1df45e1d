// A line as words.
#ifndef SPS_TEXT_WORDS_H
#define SPS_TEXT_WORDS_H

#include "support/text.h"

// KEY=VALUE, or a plain word, which is all `value`.
typedef struct Word {
  Span key;
  Span value;
  bool taken;
} Word;

typedef VEC(Word) Words;

// Cuts the first word off `rest`; empty at its end, or at a comment.
Span cut_word(Span *rest);

// Replaces `words` by those of `line`, and returns the end of the last.
const char *split_words(Arena *arena, Words *words, Span line);

// Text that is copied from a web page has these for spaces.
static inline bool is_no_break_space(const char *at, const char *end) {
  return at[0] == '\xc2' && at + 1 < end && at[1] == '\xa0';
}

#endif
