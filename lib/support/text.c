#include "support/text.h"

#include <stdarg.h>
#include <stdio.h>

Span span_trim(Span span) {
  while (span.length && is_blank(span.start[0])) {
    span.start++;
    span.length--;
  }
  while (span.length && is_blank(span.start[span.length - 1])) {
    span.length--;
  }
  return span;
}

const char *span_find(Span span, const char *word) {
  return span.length ? memmem(span.start, span.length, word, strlen(word)) : NULL;
}

Span span_cut(Span *rest, char separator) {
  Span all = *rest;
  if (all.length == 0) {
    return all;
  }
  const char *found = memchr(all.start, separator, all.length);
  *rest = span_between(found ? found + 1 : span_end(all), span_end(all));
  return found ? span_between(all.start, found) : all;
}

static unsigned digit_value(char c) {
  char lower = (char)(c | 0x20);
  if (is_digit(c)) {
    return (unsigned)(c - '0');
  }
  return lower >= 'a' && lower <= 'f' ? (unsigned)(lower - 'a') + 10 : 16;
}

bool span_to_digits(Span span, unsigned base, uint64_t *value) {
  uint64_t sum = 0;
  for (size_t at = 0; at < span.length; at++) {
    unsigned digit = digit_value(span.start[at]);
    if (digit >= base || __builtin_mul_overflow(sum, base, &sum) ||
        __builtin_add_overflow(sum, digit, &sum)) {
      return false;
    }
  }
  *value = sum;
  return span.length > 0;
}

bool span_to_integer(Span span, int64_t *value) {
  bool negative = span_starts(span, "-");
  size_t at = negative || span_starts(span, "+") ? 1 : 0;
  unsigned base = 10;
  if (span.length > at + 2 && span.start[at] == '0' && (span.start[at + 1] | 0x20) == 'x') {
    base = 16;
    at += 2;
  }
  uint64_t magnitude = 0;
  if (at == span.length ||
      !span_to_digits((Span){span.start + at, span.length - at}, base, &magnitude)) {
    return false;
  }
  *value = (int64_t)(negative ? 0 - magnitude : magnitude);
  return magnitude <= (uint64_t)INT64_MAX + negative;
}

void text_add_integer(Text *text, int64_t value) {
  uint64_t magnitude = value < 0 ? 0 - (uint64_t)value : (uint64_t)value;
  int32_t length = value < 0 ? 2 : 1;
  for (uint64_t power = 10; power <= magnitude; power *= 10) { // at most 2^63, so 10^19 ends it
    length++;
  }
  VEC_RESERVE(text->arena, text, (int64_t)text->count + length);
  text->items[text->count] = '-'; // a digit replaces it unless the value is negative
  text->count += length;
  char *start = text->items + text->count;
  do {
    *--start = (char)('0' + (magnitude % 10));
    magnitude /= 10;
  } while (magnitude);
}

__attribute__((format(printf, 2, 0))) static void format_list(Text *text, const char *format,
                                                              va_list arguments) {
  va_list again;
  va_copy(again, arguments);
  int length = vsnprintf(NULL, 0, format, again);
  va_end(again);
  VEC_RESERVE(text->arena, text, (int64_t)text->count + length + 1);
  text->count += vsnprintf(text->items + text->count, (size_t)length + 1, format, arguments);
}

void text_format(Text *text, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  format_list(text, format, arguments);
  va_end(arguments);
}

const char *text_string(Text *text) {
  text_add_char(text, '\0');
  text->count--;
  return text->items;
}

const char *arena_format(Arena *arena, const char *format, ...) {
  Text text = {.arena = arena};
  va_list arguments;
  va_start(arguments, format);
  format_list(&text, format, arguments);
  va_end(arguments);
  return text.items;
}
