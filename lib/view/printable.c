#include "view/printable.h"

#include "support/context.h"

// The length of the printable character that `bytes` starts with, or 0. Not for ' ' to '~'.
static size_t printable_length(Span bytes) {
  static const uint32_t smallest[] = {0, 0, 0xa0, 0x800, 0x10000};
  uint8_t first = (uint8_t)bytes.start[0];
  if (first < 0x80) {
    return first == '\t' || first == '\n';
  }
  size_t length = (size_t)__builtin_clz(~((uint32_t)first << 24));
  if (length < 2 || length > 4 || length > bytes.length) {
    return 0;
  }
  uint32_t code = first & (0x7fU >> length);
  for (size_t at = 1; at < length; at++) {
    if ((bytes.start[at] & 0xc0) != 0x80) {
      return 0;
    }
    code = code << 6 | (bytes.start[at] & 0x3f);
  }
  bool is_surrogate = code >= 0xd800 && code <= 0xdfff;
  return code >= smallest[length] && code <= 0x10ffff && !is_surrogate ? length : 0;
}

// In quotes, '<' goes too, as it could end a script element.
static const char *const ESCAPES[256] = {
    ['"'] = "\\\"", ['\\'] = "\\\\", ['\t'] = "\\t", ['\n'] = "\\n", ['<'] = "\\u003c"};

static inline void add_clean(Text *text, Span bytes, bool is_quoted) {
  const char *clean = bytes.start;
  for (const char *at = clean, *end = span_end(bytes); at < end;) {
    const char *escape = is_quoted ? ESCAPES[(uint8_t)*at] : NULL;
    if (!escape && *at >= ' ' && *at <= '~') {
      at++;
      continue;
    }
    size_t length = escape ? 0 : printable_length(span_between(at, end));
    if (length == 0) {
      text_add_span(text, span_between(clean, at));
      text_add(text, escape ? escape : "\xef\xbf\xbd");
      clean = at + 1;
    }
    at += MAX(length, 1);
  }
  text_add_span(text, span_between(clean, span_end(bytes)));
}

void text_add_printable(Text *text, Span bytes) { add_clean(text, bytes, false); }

void text_add_quoted(Text *text, Span bytes) {
  text_add_char(text, '"');
  add_clean(text, bytes, true);
  text_add_char(text, '"');
}

const char *printable(Arena *arena, const char *bytes) {
  if (!bytes) {
    return NULL;
  }
  Text text = {.arena = arena};
  text_add_printable(&text, span_of(bytes));
  return text_string(&text);
}
