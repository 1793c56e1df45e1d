// Reads a .tracez file: a header, a zstd dictionary, each warp's chunks of lines, and an index.
// Lines are numbered as if the header and all the chunks were one text.
#include <unistd.h>

#include "targets/nvidia/trace/reader.h"

typedef struct Archive {
  Reader *reader;
  Text packed;
  Text lines;
} Archive;

static _Noreturn void reject_archive(const Reader *reader, const char *why) {
  reject(reader->syntax.context, &BAD_TRACE, reader->syntax.place,
         "the .tracez file is cut short or damaged: %s", why);
}

static void read_at(const Reader *reader, uint64_t *offset, void *into, size_t size) {
  const Stream *stream = &reader->stream;
  if (*offset > stream->size || size > stream->size - *offset) {
    reject_archive(reader, "it points past its own end");
  }
  if (pread(fileno(stream->file), into, size, (off_t)*offset) != (ssize_t)size) {
    reject_trace_file(stream->context, "read", stream->path);
  }
  *offset += size;
}

static uint32_t read_word(const Reader *reader, uint64_t *offset) {
  uint32_t word = 0;
  read_at(reader, offset, &word, sizeof word);
  return word;
}

static void read_packed(Archive *archive, uint64_t *offset, uint32_t size) {
  if (size > MAX_CHUNK_BYTES || size > archive->reader->stream.size) {
    reject_archive(archive->reader, "a chunk is too large");
  }
  VEC_RESERVE(archive->packed.arena, &archive->packed, size + 1);
  archive->packed.count = (int32_t)size;
  read_at(archive->reader, offset, archive->packed.items, size);
}

// Returns where the header's text ends.
static uint64_t read_header(Archive *archive) {
  Reader *reader = archive->reader;
  uint64_t offset = 0;
  read_packed(archive, &offset, (uint32_t)MIN(reader->stream.size, MAX_LINE_BYTES));
  Span after = text_span(&archive->packed);
  Span text = span_cut(&after, '\0');
  offset = text.length + 1;
  for (; text.length != 0; reader->syntax.place.line++) {
    read_header_line(reader, span_cut(&text, '\n'));
  }
  end_header(reader);
  return offset;
}

static void read_dictionary(Archive *archive, uint64_t offset) {
  Reader *reader = archive->reader;
  uint32_t size = read_word(reader, &offset);
  read_word(reader, &offset);
  read_packed(archive, &offset, size);
  reader->zstd = ZSTD_createDCtx();
  if (!reader->zstd) {
    unwind(reader->syntax.context, SPS_NO_MEMORY);
  }
  if (ZSTD_isError(ZSTD_DCtx_loadDictionary(reader->zstd, archive->packed.items, size))) {
    reject_archive(reader, "its dictionary is unreadable");
  }
}

static Span unpack_chunk(Archive *archive, uint64_t *offset) {
  Reader *reader = archive->reader;
  read_packed(archive, offset, read_word(reader, offset));
  Span packed = text_span(&archive->packed);
  uint64_t size = ZSTD_getFrameContentSize(packed.start, packed.length);
  if (size > MAX_CHUNK_BYTES) {
    reject_archive(reader, "a chunk is unreadable or too large");
  }
  VEC_RESERVE(archive->lines.arena, &archive->lines, size + 1);
  char *text = archive->lines.items;
  if (ZSTD_decompressDCtx(reader->zstd, text, size, packed.start, packed.length) != size) {
    reject_archive(reader, "a chunk is unreadable");
  }
  text[size] = '\n';
  return (Span){text, size};
}

static void read_warp(Archive *archive, uint64_t *index) {
  Reader *reader = archive->reader;
  uint64_t lines = read_word(reader, index);
  uint32_t chunks = read_word(reader, index);
  uint64_t offset = 0;
  read_at(reader, index, &offset, sizeof offset);
  *index += (uint64_t)chunks * sizeof(uint32_t);
  if (read_word(reader, &offset) != lines || read_word(reader, &offset) != chunks) {
    reject_archive(reader, "a warp disagrees with the index");
  }
  for (uint32_t chunk = 0; chunk < chunks; chunk++) {
    Sass sass;
    for (Span rest = unpack_chunk(archive, &offset); rest.length != 0; lines--) {
      parse_sass(&reader->syntax, span_cut(&rest, '\n'), &sass);
      reader->visit(reader->user, reader, &sass);
      reader->syntax.place.line++;
    }
    report_progress(reader->syntax.context, "reading", offset, reader->stream.size);
  }
  if (lines != 0) {
    reject_archive(reader, "a warp has another number of lines than the index says");
  }
}

void read_tracez(Reader *reader) {
  Arena *scratch = &reader->syntax.context->scratch;
  Archive archive = {reader, {.arena = scratch}, {.arena = scratch}};
  read_dictionary(&archive, read_header(&archive));
  reader->syntax.has_clusters = reader->syntax.version >= 6;
  uint64_t index = 0;
  uint64_t trailer = reader->stream.size - sizeof index;
  read_at(reader, &trailer, &index, sizeof index);
  for (uint32_t ctas = read_word(reader, &index); reader->position < ctas; reader->position++) {
    read_at(reader, &index, &reader->cta, sizeof reader->cta);
    uint32_t warps = read_word(reader, &index);
    for (reader->warp = 0; reader->warp < warps; reader->warp++) {
      require_in_launch(reader);
      read_warp(&archive, &index);
    }
  }
  if (reader->position == 0 || index != reader->stream.size - sizeof index) {
    reject_archive(reader, "its index is empty or of the wrong size");
  }
}
