#include "view/printable.h"

#include "support/context.h"

// The length of the printable character that `bytes` starts with, or 0.
static size_t printable_length(Span bytes) {
  static const uint32_t smallest[] = {0, 0, 0xa0, 0x800, 0x10000};
  uint8_t first = (uint8_t)bytes.start[0];
  if (first < 0x80) {
    return (first >= ' ' && first != 0x7f) || first == '\t' || first == '\n';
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

void text_add_printable(Text *text, Span bytes) {
  const char *clean = bytes.start;
  while (bytes.length) {
    size_t length = printable_length(bytes);
    if (length == 0) {
      text_add_span(text, span_between(clean, bytes.start));
      text_add(text, "\xef\xbf\xbd");
      clean = bytes.start + 1;
    }
    bytes = span_between(bytes.start + MAX(length, 1), span_end(bytes));
  }
  text_add_span(text, span_between(clean, bytes.start));
}

void text_add_quoted(Text *text, const char *bytes) {
  text_add_char(text, '"');
  while (*bytes) {
    size_t plain = strcspn(bytes, "\"\\\t\n<");
    text_add_printable(text, (Span){bytes, plain});
    bytes += plain;
    if (*bytes) {
      text_format(text, "\\u%04x", *bytes++);
    }
  }
  text_add_char(text, '"');
}

json_t *json_printable(sps_context *context, const char *bytes) {
  if (!bytes) {
    return json_null();
  }
  ArenaMark mark = arena_mark(&context->scratch);
  Text text = {.arena = &context->scratch};
  text_add_printable(&text, span_of(bytes));
  json_t *string = json_string_nocheck(text_string(&text));
  arena_release(&context->scratch, mark);
  return string;
}
