// A text file in memory, read line by line. Every reader starts here, so that all of them treat
// line ends, a byte-order mark and binary files alike.
#ifndef SPS_SUPPORT_SOURCE_H
#define SPS_SUPPORT_SOURCE_H

#include "support/text.h"

enum { MAX_SOURCE_BYTES = 1 << 30 };

typedef struct Source {
  const char *path;
  Span text;
} Source;

typedef struct Lines {
  const Source *source;
  Span rest;
  Span line;   // without its end
  Span ending; // "\n", "\r\n", "\r", or empty on an unfinished last line
  uint32_t number;
  char separator;
} Lines;

// Starts after any byte-order mark.
Lines lines_begin(const Source *source);
bool lines_next(Lines *lines);

// The place of `at`, which points into the current line.
static inline sps_place lines_place(const Lines *lines, const char *at) {
  return (sps_place){lines->source->path, lines->number, (uint32_t)(at - lines->line.start) + 1};
}

// The place of `at`, which points anywhere into the source. Reads all that comes before it.
sps_place source_place(const Source *source, const char *at);

// Rejects a file that is binary, in UTF-16 or too large.
void require_text(sps_context *context, const Source *source);

#endif
