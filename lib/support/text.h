// Pieces of text to read, and a buffer to write.
#ifndef SPS_SUPPORT_TEXT_H
#define SPS_SUPPORT_TEXT_H

#include <string.h>

#include "support/arena.h"

#define PRINTF_LIKE(format_at) __attribute__((format(printf, format_at, (format_at) + 1)))

typedef struct Span {
  const char *start;
  size_t length;
} Span;

// For "%.*s". Cut short, so that a message about a huge word stays readable.
#define SPAN_ARGS(span) (int)MIN((span).length, (size_t)200), (span).start

static inline Span span_of(const char *string) { return (Span){string, strlen(string)}; }

static inline Span span_between(const char *start, const char *end) {
  return (Span){start, (size_t)(end - start)};
}

static inline const char *span_end(Span span) { return span.start + span.length; }

static inline bool span_equal(Span a, Span b) {
  return a.length == b.length && (a.length == 0 || memcmp(a.start, b.start, a.length) == 0);
}

static inline bool span_is(Span span, const char *word) { return span_equal(span, span_of(word)); }

static inline bool span_starts(Span span, const char *prefix) {
  size_t length = strlen(prefix);
  return span.length >= length && memcmp(span.start, prefix, length) == 0;
}

static inline bool span_ends(Span span, const char *suffix) {
  size_t length = strlen(suffix);
  return span.length >= length && memcmp(span_end(span) - length, suffix, length) == 0;
}

static inline bool is_blank(char c) { return c == ' ' || (c >= '\t' && c <= '\r'); }
static inline bool is_digit(char c) { return c >= '0' && c <= '9'; }
static inline bool is_ascii_letter(char c) { return (c | 0x20) >= 'a' && (c | 0x20) <= 'z'; }

Span span_trim(Span span);

// The first place of `word` in `span`, or NULL.
const char *span_find(Span span, const char *word);

// Returns what comes before the first `separator`, or all, and leaves what follows in `rest`.
Span span_cut(Span *rest, char separator);

// Only digits of `base`, which is at most 16, and at least one. False if it is too large.
bool span_to_digits(Span span, unsigned base, uint64_t *value);

// Decimal or 0x hexadecimal, with an optional sign. False if it is anything else, or too large.
bool span_to_integer(Span span, int64_t *value);

static inline const char *plural_ending(int64_t count) { return count == 1 ? "" : "s"; }

// Start one as {.arena = arena}.
typedef struct Text {
  char *items;
  int32_t count;
  int32_t capacity;
  Arena *arena;
} Text;

static inline void text_add_span(Text *text, Span span) {
  if (span.length) {
    VEC_RESERVE(text->arena, text, (size_t)text->count + span.length);
    memcpy(text->items + text->count, span.start, span.length);
    text->count += (int32_t)span.length;
  }
}

static inline void text_add(Text *text, const char *string) {
  text_add_span(text, span_of(string));
}
static inline void text_add_char(Text *text, char c) { VEC_PUSH(text->arena, text, c); }
static inline Span text_span(const Text *text) { return (Span){text->items, (size_t)text->count}; }

void text_add_integer(Text *text, int64_t value);
void text_format(Text *text, const char *format, ...) PRINTF_LIKE(2);

// The text so far with a NUL after it; lasts until more is added.
const char *text_string(Text *text);

const char *arena_format(Arena *arena, const char *format, ...) PRINTF_LIKE(2);

#endif
