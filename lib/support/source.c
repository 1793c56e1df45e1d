#include "support/source.h"

#include "support/report.h"

static const Rule NOT_TEXT = {"not-text", "give a text file in ASCII or UTF-8"};

Lines lines_begin(const Source *source) {
  Span text = source->text;
  if (span_starts(text, "\xef\xbb\xbf")) {
    text = span_between(text.start + 3, span_end(text));
  }
  // Only the first line's end decides, so that a stray return inside a comment ends no line.
  const char *feed = span_find(text, "\n");
  const char *carriage = span_find(feed ? span_between(text.start, feed) : text, "\r");
  bool returns_only = carriage && (!feed || feed == span_end(text) - 1) && carriage + 1 != feed;
  return (Lines){.source = source, .rest = text, .separator = returns_only ? '\r' : '\n'};
}

bool lines_next(Lines *lines) {
  if (lines->rest.length == 0) {
    return false;
  }
  lines->line = span_cut(&lines->rest, lines->separator);
  while (span_ends(lines->line, "\r")) {
    lines->line.length--;
  }
  lines->ending = span_between(span_end(lines->line), lines->rest.start);
  lines->number++;
  return true;
}

sps_place source_place(const Source *source, const char *at) {
  Lines lines = lines_begin(source);
  while (lines_next(&lines)) {
    if (at < lines.rest.start || lines.rest.length == 0) {
      return lines_place(&lines, MAX(at, lines.line.start));
    }
  }
  return (sps_place){source->path, 1, 1};
}

void require_text(sps_context *context, const Source *source) {
  Span text = source->text;
  sps_place start = {source->path, 1, 1};
  if (text.length > MAX_SOURCE_BYTES) {
    reject(context, &PAST_LIMIT, start, "the file is larger than %d bytes", MAX_SOURCE_BYTES);
  }
  if (span_starts(text, "\xff\xfe") || span_starts(text, "\xfe\xff")) {
    reject(context, &NOT_TEXT, start, "the file is in UTF-16");
  }
  const char *zero = text.length ? memchr(text.start, '\0', text.length) : NULL;
  if (zero) {
    reject(context, &NOT_TEXT, source_place(source, zero), "a NUL byte: this is a binary file");
  }
}
