#include "targets/nvidia/trace/stream.h"

#include <errno.h>
#include <sys/stat.h>

#include "support/temporary.h"

const Rule BAD_TRACE = {"bad-trace", "the trace is garbled, or not Accel-Sim's; record it again"};
const Rule CUT_TRACE = {"cut-trace", "the tracer or a copy stopped early; record or copy it again"};
static const Rule FILE_FAILED = {"file-failed", NULL};

enum { READ_BYTES = 1 << 17, XZ_MEMORY = 1 << 30 };
static const char XZ_MAGIC[] = "\xfd\x37zXZ";

_Noreturn void reject_trace_file(sps_context *context, const char *verb, const char *path) {
  reject(context, &FILE_FAILED, NOWHERE, "cannot %s %s: %s", verb, path, strerror(errno));
}

void write_trace_bytes(sps_context *context, FILE *file, const char *path, const void *bytes,
                       size_t size) {
  if (size != 0 && fwrite_unlocked(bytes, 1, size, file) != size) {
    reject_trace_file(context, "write", path);
  }
}

FILE *open_temporary(Arena *arena, const char **name) {
  *name = arena_format(arena, "a temporary file in %s (set by TMPDIR)", temporary_folder());
  FILE *file = open_nameless_file(arena);
  if (!file) {
    reject_trace_file(arena->context, "create", *name);
  }
  return file;
}

static size_t read_file(Stream *stream, void *into) {
  size_t count = fread(into, 1, READ_BYTES, stream->file);
  if (ferror(stream->file)) {
    reject_trace_file(stream->context, "read", stream->path);
  }
  stream->consumed += count;
  report_progress(stream->context, "reading", stream->consumed, stream->size);
  return count;
}

static _Noreturn void reject_xz(const Stream *stream, lzma_ret result) {
  sps_place place = {stream->path, stream->number + 1, 1};
  switch (result) {
  case LZMA_MEM_ERROR:
    unwind(stream->context, SPS_NO_MEMORY);
  case LZMA_MEMLIMIT_ERROR:
    reject(stream->context, &PAST_LIMIT, place, "the xz data needs over 1 GiB to unpack");
  case LZMA_BUF_ERROR:
    reject(stream->context, &CUT_TRACE, place, "the xz data ends early");
  default:
    reject(stream->context, &BAD_TRACE, place, "the xz data is damaged");
  }
}

// What comes before any damage is handed out first, so that the error names the right line.
static size_t read_xz(Stream *stream, char *into) {
  lzma_stream *xz = &stream->xz;
  xz->next_out = (uint8_t *)into;
  xz->avail_out = READ_BYTES;
  while (xz->avail_out == READ_BYTES) {
    if (xz->avail_in == 0) {
      xz->next_in = stream->packed;
      xz->avail_in = read_file(stream, stream->packed);
    }
    lzma_ret result = lzma_code(xz, feof(stream->file) ? LZMA_FINISH : LZMA_RUN);
    if (result == LZMA_STREAM_END) {
      break;
    }
    if (result != LZMA_OK && xz->avail_out == READ_BYTES) {
      reject_xz(stream, result);
    }
  }
  return READ_BYTES - xz->avail_out;
}

static void refill(Stream *stream) {
  size_t kept = (size_t)(stream->end - stream->next);
  if (kept > MAX_LINE_BYTES) {
    reject(stream->context, &PAST_LIMIT, (sps_place){stream->path, stream->number + 1, 1},
           "the line is longer than %d bytes", MAX_LINE_BYTES);
  }
  stream->next = memmove(stream->buffer, stream->next, kept);
  stream->end = stream->buffer + kept;
  size_t count = stream->packed ? read_xz(stream, stream->end) : read_file(stream, stream->end);
  stream->end += count;
  stream->drained = count == 0;
}

static void begin_xz(Stream *stream) {
  stream->xz.avail_in = (size_t)(stream->end - stream->next);
  stream->packed = COPY_ARRAY(&stream->context->scratch, uint8_t, stream->buffer, READ_BYTES);
  stream->xz.next_in = stream->packed;
  stream->end = stream->next;
  if (lzma_stream_decoder(&stream->xz, XZ_MEMORY, LZMA_CONCATENATED) != LZMA_OK) {
    unwind(stream->context, SPS_NO_MEMORY);
  }
  refill(stream);
}

void stream_open(Stream *stream, sps_context *context, const char *path) {
  bool piped = strcmp(path, "-") == 0;
  *stream = (Stream){.context = context, .path = piped ? "<stdin>" : path};
  stream->file = piped ? stdin : fopen(path, "rb");
  struct stat status;
  if (!stream->file || fstat(fileno(stream->file), &status) != 0) {
    reject_trace_file(context, "read", path);
  }
  stream->size = S_ISREG(status.st_mode) ? (uint64_t)status.st_size : 0;
  stream->buffer = NEW_ARRAY(&context->scratch, char, MAX_LINE_BYTES + READ_BYTES + 1);
  stream->next = stream->end = stream->buffer;
  refill(stream);
  if (span_starts(span_between(stream->next, stream->end), XZ_MAGIC)) {
    begin_xz(stream);
  }
  if (span_starts(span_between(stream->next, stream->end), "\xef\xbb\xbf")) {
    stream->next += 3;
  }
}

void stream_close(Stream *stream) {
  lzma_end(&stream->xz);
  if (stream->file && stream->file != stdin) {
    (void)fclose(stream->file);
  }
  stream->file = NULL;
}

bool stream_next(Stream *stream) {
  char *feed = NULL;
  while (!(feed = memchr(stream->next, '\n', (size_t)(stream->end - stream->next)))) {
    if (!stream->drained) {
      refill(stream);
    } else if (stream->next == stream->end) {
      return false;
    } else {
      *stream->end++ = '\n';
      stream->unfinished = true;
    }
  }
  stream->line = span_between(stream->next, feed);
  stream->line.length -= feed > stream->next && feed[-1] == '\r';
  stream->next = feed + 1;
  stream->number += stream->number < UINT32_MAX;
  return true;
}
