#include "text/words.h"

static const char *skip_blanks(const char *at, const char *end) {
  while (at < end && (is_blank(*at) || is_no_break_space(at, end))) {
    at += is_blank(*at) ? 1 : 2;
  }
  return at;
}

// Also finds the word's first '=', unless it starts with one.
static inline const char *word_end(const char *start, const char *end, const char **equals) {
  static const bool special[256] = {[' '] = 1,  ['\t'] = 1, ['\n'] = 1, ['\v'] = 1, ['\f'] = 1,
                                    ['\r'] = 1, ['/'] = 1,  ['='] = 1,  [0xc2] = 1};
  const char *at = start;
  for (*equals = start; at < end; at++) {
    if (!special[(uint8_t)*at]) {
      continue;
    }
    if (*at == '=') {
      *equals = *equals == start ? at : *equals;
    } else if (is_blank(*at) || is_no_break_space(at, end) ||
               span_starts(span_between(at, end), "//")) {
      break;
    }
  }
  return at;
}

Span cut_word(Span *rest) {
  const char *equals = NULL;
  const char *start = skip_blanks(rest->start, span_end(*rest));
  Span word = span_between(start, word_end(start, span_end(*rest), &equals));
  *rest = span_between(span_end(word), span_end(*rest));
  return word;
}

const char *split_words(Arena *arena, Words *words, Span line) {
  const char *done = line.start;
  for (words->count = 0;;) {
    const char *equals = NULL;
    const char *start = skip_blanks(done, span_end(line));
    const char *end = word_end(start, span_end(line), &equals);
    if (end == start) {
      return done;
    }
    Word word = {.key = span_between(start, equals),
                 .value = span_between(equals == start ? start : equals + 1, end)};
    VEC_PUSH(arena, words, word);
    done = end;
  }
}
