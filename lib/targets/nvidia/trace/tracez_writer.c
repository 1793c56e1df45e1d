// The .tracez form: each warp's lines in zstd frames, which the simulator unpacks one at a time,
// and then an index of them. The index waits in a temporary file, as it grows with the trace.
#include "targets/nvidia/trace/writer.h"

enum { CHUNK_LINES = 2048, ZSTD_LEVEL = 1, LONGEST_MARKER = 64 };

static void put(Writer *writer, const void *bytes, size_t size) {
  write_trace_bytes(writer->context, writer->file, writer->name, bytes, size);
  writer->offset += size;
}

static void put_word(Writer *writer, uint32_t word) { put(writer, &word, sizeof word); }

static void put_in_index(Writer *writer, const void *bytes, size_t size) {
  write_trace_bytes(writer->context, writer->index, writer->index_name, bytes, size);
}

static void begin(Writer *writer) {
  writer->index = open_temporary(writer->packed.arena, &writer->index_name);
  writer->zstd = ZSTD_createCCtx();
  if (!writer->zstd) {
    unwind(writer->context, SPS_NO_MEMORY);
  }
  put(writer, writer->trace->header.items, writer->trace->header.count);
  put(writer, "", 1);
  put_word(writer, 0); // no dictionary
  put_word(writer, CHUNK_LINES);
}

static void begin_cta(Writer *writer, const Cta *cta) {
  writer->cta_count++;
  put_in_index(writer, cta, sizeof *cta);
  put_in_index(writer, &writer->trace->warp_count, sizeof(uint32_t));
}

static uint32_t usual_chunk_count(const Writer *writer) {
  return (uint32_t)(((uint64_t)writer->warp_lines + CHUNK_LINES - 1) / CHUNK_LINES);
}

static void begin_warp(Writer *writer, uint32_t warp, uint32_t line_count) {
  (void)warp;
  writer->warp_offset = writer->offset;
  writer->warp_lines = line_count;
  writer->replay_depth = 0;
  writer->chunks.count = 0;
  put_word(writer, line_count);
  put_word(writer, usual_chunk_count(writer));
}

static void put_chunk(Writer *writer) {
  size_t length = (size_t)writer->pending.count - 1; // newlines only join the lines
  size_t bound = ZSTD_compressBound(length);
  VEC_RESERVE(writer->packed.arena, &writer->packed, bound);
  size_t size = ZSTD_compressCCtx(writer->zstd, writer->packed.items, bound, writer->pending.items,
                                  length, ZSTD_LEVEL);
  if (ZSTD_isError(size)) {
    unwind(writer->context, SPS_NO_MEMORY);
  }
  put_word(writer, (uint32_t)size);
  put(writer, writer->packed.items, size);
  VEC_PUSH(writer->packed.arena, &writer->chunks, writer->chunk_lines);
  writer->pending.count = writer->line_start = writer->chunk_lines = writer->replay_depth = 0;
}

// The simulator jumps back within a replay region, so no chunk ends inside one.
static void end_line(Writer *writer) {
  Text *pending = &writer->pending;
  Span line = span_between(pending->items + writer->line_start, pending->items + pending->count);
  const char *marker = line.length < LONGEST_MARKER ? memchr(line.start, '_', line.length) : NULL;
  if (marker && span_ends(span_between(line.start, marker), "REPLAY")) {
    writer->replay_depth += marker[1] == 'S' ? 1 : -1;
  }
  writer->line_start = pending->count;
  if (pending->count > MAX_CHUNK_BYTES) {
    reject(writer->context, &PAST_LIMIT, (sps_place){writer->trace->stream.path, 0, 0},
           "a replay region or %d lines take more than %d bytes, too much for a .tracez chunk",
           CHUNK_LINES, MAX_CHUNK_BYTES);
  }
  if (++writer->chunk_lines >= CHUNK_LINES && writer->replay_depth <= 0) {
    put_chunk(writer);
  }
}

static void add_lines(Writer *writer, Span lines) {
  const char *feed = NULL;
  while ((feed = memchr(lines.start, '\n', lines.length))) {
    text_add_span(&writer->pending, span_between(lines.start, feed + 1));
    end_line(writer);
    lines = span_between(feed + 1, span_end(lines));
  }
  text_add_span(&writer->pending, lines);
}

static void seek(Writer *writer, uint64_t offset) {
  if (fseeko(writer->file, (off_t)offset, SEEK_SET) != 0) {
    reject_trace_file(writer->context, "write", writer->name);
  }
  writer->offset = offset;
}

static void end_warp(Writer *writer) {
  if (writer->chunk_lines != 0) {
    put_chunk(writer);
  }
  uint32_t counts[] = {writer->warp_lines, (uint32_t)writer->chunks.count};
  if (counts[1] != usual_chunk_count(writer)) {
    uint64_t resume = writer->offset;
    seek(writer, writer->warp_offset);
    put(writer, counts, sizeof counts);
    seek(writer, resume);
  }
  put_in_index(writer, counts, sizeof counts);
  put_in_index(writer, &writer->warp_offset, sizeof writer->warp_offset);
  put_in_index(writer, writer->chunks.items, counts[1] * sizeof(uint32_t));
}

static void end(Writer *writer) {
  uint64_t index_offset = writer->offset;
  put_word(writer, writer->cta_count);
  bool failed = fseeko(writer->index, 0, SEEK_SET) != 0;
  while (!failed && !feof(writer->index)) {
    char bytes[BUFSIZ];
    size_t size = fread(bytes, 1, sizeof bytes, writer->index);
    failed = ferror(writer->index);
    put(writer, bytes, size);
  }
  if (failed) {
    reject_trace_file(writer->context, "read", writer->index_name);
  }
  put(writer, &index_offset, sizeof index_offset);
}

const WriterSteps TRACEZ_STEPS = {begin, begin_cta, begin_warp, add_lines, end_warp, NULL, end};
