#include "targets/nvidia/trace/reader.h"

enum { MAX_HEADER_BYTES = 1 << 22 };

static _Noreturn void reject_line(const Reader *reader, const char *expected) {
  const Syntax *syntax = &reader->syntax;
  if (syntax->unfinished) {
    reject(syntax->context, &CUT_TRACE, syntax->place, "the file ends; expected %s", expected);
  }
  reject(syntax->context, &BAD_TRACE, syntax->place, "expected %s", expected);
}

static inline bool next_line(Reader *reader) {
  bool found = stream_next(&reader->stream);
  reader->syntax.place.line = MAX(reader->stream.number, 1);
  reader->syntax.unfinished = reader->stream.unfinished || !found;
  return found;
}

// The next line that is not blank; empty at the end of the file.
static Span next_filled_line(Reader *reader) {
  Span line = span_of("");
  while (line.length == 0 && next_line(reader)) {
    line = span_trim(reader->stream.line);
  }
  return line;
}

// Whether `line` is "KEY = ...". Then rejects anything there but `count` numbers with commas.
static bool read_numbers(const Reader *reader, Span line, const char *key, uint32_t *numbers,
                         int count) {
  if (!span_is(span_trim(span_cut(&line, '=')), key)) {
    return false;
  }
  line = span_trim(line);
  if (span_starts(line, "(") && span_ends(line, ")")) {
    line = span_between(line.start + 1, span_end(line) - 1);
  }
  for (int i = 0; i < count; i++) {
    int64_t number = 0;
    Span digits = i + 1 < count ? span_cut(&line, ',') : line;
    if (!span_to_integer(span_trim(digits), &number) || number < 0 || number > UINT32_MAX) {
      reject_line(reader, arena_format(&reader->syntax.context->scratch, "%s after '%s ='",
                                       count == 1 ? "a number" : "three numbers", key));
    }
    numbers[i] = (uint32_t)number;
  }
  return true;
}

static bool has_volume_within(const uint32_t size[3], uint64_t most) {
  uint64_t area = (uint64_t)size[0] * size[1];
  return area != 0 && area <= most && size[2] != 0 && area * size[2] <= most;
}

void read_header_line(Reader *reader, Span line) {
  Syntax *syntax = &reader->syntax;
  uint32_t block[3];
  uint32_t flag = 0;
  if (reader->header.count + line.length > MAX_HEADER_BYTES) {
    reject(syntax->context, &PAST_LIMIT, syntax->place, "the header is longer than %d bytes",
           MAX_HEADER_BYTES);
  }
  if (memchr(line.start, '\0', line.length)) {
    reject_line(reader, "text, found a NUL byte");
  }
  text_add_span(&reader->header, line);
  text_add_char(&reader->header, '\n');
  if (read_numbers(reader, line, "-grid dim", reader->grid, 3) &&
      !has_volume_within(reader->grid, UINT32_MAX)) {
    reject_line(reader, "a grid of 1 to 4294967295 thread blocks");
  }
  if (read_numbers(reader, line, "-block dim", block, 3)) {
    if (!has_volume_within(block, 1024)) {
      reject_line(reader, "a thread block of 1 to 1024 threads");
    }
    reader->warp_count = ((block[0] * block[1] * block[2]) + 31) / 32;
  }
  if (read_numbers(reader, line, "-accelsim tracer version", &syntax->version, 1) &&
      (syntax->version < 3 || syntax->version > 6)) {
    reject_line(reader, "a tracer version from 3 to 6");
  }
  if (read_numbers(reader, line, "-enable lineinfo", &flag, 1)) {
    syntax->has_line_numbers = flag != 0;
  }
}

void end_header(Reader *reader) {
  if (reader->grid[0] == 0 || reader->warp_count == 0) {
    reject_line(reader, "a header with '-grid dim' and '-block dim'");
  }
  if (!span_find(text_span(&reader->header), "\n#")) {
    reject_line(reader, "the '#traces format' line that ends the header");
  }
}

static inline bool is_in_launch(const Reader *reader) {
  const Cta *cta = &reader->cta;
  bool inside = reader->warp < reader->warp_count && cta->rank < 32;
  for (int axis = 0; axis < 3; axis++) {
    inside &= (cta->id[axis] < reader->grid[axis]) & (cta->in_cluster[axis] <= cta->id[axis]);
  }
  return inside;
}

void require_in_launch(const Reader *reader) {
  const uint32_t *id = reader->cta.id;
  if (!is_in_launch(reader)) {
    reject(reader->syntax.context, &BAD_TRACE, reader->syntax.place,
           "warp %u of thread block %u,%u,%u, rank %u, lies outside the header's launch",
           reader->warp, id[0], id[1], id[2], reader->cta.rank);
  }
}

// Version 5 was written with and without the cluster's seven fields. Without them, the lane mask,
// which has eight digits, is the second field after the warp's number.
static bool raw_line_has_clusters(const Reader *reader) {
  Span rest = span_trim(reader->stream.line);
  Span field = {0};
  for (int i = 0; i < 6 + reader->syntax.has_line_numbers; i++) {
    field = span_cut(&rest, ' ');
    rest = span_trim(rest);
  }
  return field.length != 8;
}

static void read_raw(Reader *reader) {
  Sass sass;
  reader->is_raw = true;
  reader->syntax.has_clusters = raw_line_has_clusters(reader);
  parse_raw_sass(&reader->syntax, reader->stream.line, &reader->cta, &reader->warp, &sass);
  reader->is_from_start = sass.pc == 0;
  do {
    Span line = reader->stream.line;
    if (!is_digit(line.start[0]) && (span_trim(line).length == 0 || line.start[0] == '#')) {
      continue;
    }
    parse_raw_sass(&reader->syntax, line, &reader->cta, &reader->warp, &sass);
    if (!is_in_launch(reader)) {
      require_in_launch(reader);
    }
    reader->has_exit |= sass.kind == SASS_EXIT;
    reader->visit(reader->user, reader, &sass);
  } while (next_line(reader));
}

static void read_warp(Reader *reader) {
  Sass sass;
  uint32_t count = 0;
  if (!read_numbers(reader, next_filled_line(reader), "insts", &count, 1)) {
    reject_line(reader, "'insts = N'");
  }
  for (uint32_t i = 0; i < count; i++) {
    Span line = next_filled_line(reader);
    if (line.length == 0 || line.start[0] == '#' || span_starts(line, "warp")) {
      reject_line(reader,
                  arena_format(&reader->syntax.context->scratch,
                               "instruction %u of the %u of warp %u", i + 1, count, reader->warp));
    }
    parse_sass(&reader->syntax, reader->stream.line, &sass);
    reader->visit(reader->user, reader, &sass);
  }
}

// Returns the line after the thread block's place.
static Span read_cta(Reader *reader) {
  Cta *cta = &reader->cta;
  *cta = (Cta){0};
  if (!read_numbers(reader, next_filled_line(reader), "thread block", cta->id, 3)) {
    reject_line(reader, "'thread block = x,y,z'");
  }
  memcpy(cta->cluster, cta->id, sizeof cta->id);
  Span line = next_filled_line(reader);
  while (read_numbers(reader, line, "cluster id", cta->cluster, 3) ||
         read_numbers(reader, line, "cluster cta", cta->in_cluster, 3) ||
         read_numbers(reader, line, "cluster rank", &cta->rank, 1)) {
    reader->syntax.has_clusters = true;
    line = next_filled_line(reader);
  }
  return line;
}

static void read_group(Reader *reader) {
  uint32_t seen = 0;
  for (Span line = read_cta(reader); !span_is(line, "#END_TB"); line = next_filled_line(reader)) {
    if (!read_numbers(reader, line, "warp", &reader->warp, 1)) {
      reject_line(reader, "'warp = N' or '#END_TB'");
    }
    require_in_launch(reader);
    if (seen >> reader->warp & 1) {
      reject_line(reader, "a warp that this thread block has not had yet");
    }
    seen |= 1U << reader->warp;
    read_warp(reader);
  }
  reader->is_from_start &= grid_index(reader, reader->cta.id) == reader->position;
  reader->position++;
}

static void read_groups(Reader *reader) {
  if (span_ends(text_span(&reader->header), "\n\n")) {
    reader->header.count--; // the blank line belongs to the first thread block
  }
  reader->is_from_start = true;
  for (Span line = span_trim(reader->stream.line); line.length; line = next_filled_line(reader)) {
    if (!span_is(line, "#BEGIN_TB")) {
      reject_line(reader, "'#BEGIN_TB'");
    }
    read_group(reader);
  }
}

static bool is_header_line(Span line) {
  line = span_trim(line);
  return line.length == 0 || line.start[0] == '-' ||
         (line.start[0] == '#' && !span_is(line, "#BEGIN_TB"));
}

void read_trace(Reader *reader, sps_context *context, const char *path) {
  stream_open(&reader->stream, context, path);
  reader->syntax = (Syntax){.context = context, .place = {reader->stream.path, 1, 1}};
  reader->header = (Text){.arena = &context->scratch};
  if (span_ends(span_of(path), ".tracez")) {
    read_tracez(reader);
    return;
  }
  bool has_body = false;
  while ((has_body = next_line(reader)) && is_header_line(reader->stream.line)) {
    read_header_line(reader, reader->stream.line);
  }
  end_header(reader);
  if (!has_body) {
    reject_line(reader, "an instruction after the header");
  }
  if (span_starts(span_trim(reader->stream.line), "#")) {
    read_groups(reader);
  } else {
    read_raw(reader);
  }
}

void reader_close(Reader *reader) {
  stream_close(&reader->stream);
  ZSTD_freeDCtx(reader->zstd);
  reader->zstd = NULL;
}
