// Users' bytes as text that is safe to show.
#ifndef SPS_VIEW_PRINTABLE_H
#define SPS_VIEW_PRINTABLE_H

#include "support/text.h"

// Adds valid UTF-8: a stray byte, or a control character but a tab or a line feed, becomes U+FFFD.
void text_add_printable(Text *text, Span bytes);

// The same in double quotes, as JSON that is also safe inside a page's script element.
void text_add_quoted(Text *text, Span bytes);

// The first, as a new string; NULL stays NULL.
const char *printable(Arena *arena, const char *bytes);

static inline void text_add_field(Text *text, const char *before, int64_t number) {
  text_add(text, before);
  text_add_integer(text, number);
}

#endif
