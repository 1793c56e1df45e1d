// A trace file's bytes, plain or xz, as lines in a buffer of fixed size; and temporary files.
#ifndef SPS_TARGETS_NVIDIA_TRACE_STREAM_H
#define SPS_TARGETS_NVIDIA_TRACE_STREAM_H

#include <lzma.h>
#include <stdio.h>

#include "support/report.h"

enum { MAX_LINE_BYTES = 1 << 20 };

extern const Rule BAD_TRACE;
extern const Rule CUT_TRACE;

// A zeroed stream may be closed.
typedef struct Stream {
  sps_context *context;
  const char *path;
  FILE *file;
  uint64_t size; // of the file; 0 if that is not known
  uint64_t consumed;
  uint8_t *packed; // NULL unless the file is in xz
  lzma_stream xz;
  bool drained;

  char *buffer;
  char *next;
  char *end;
  Span line; // without its end. Blanks and a '\n' always follow it in memory
  uint32_t number;
  bool unfinished; // the file ends within this line
} Stream;

// "-" is standard input. Takes its buffers from the scratch arena.
void stream_open(Stream *stream, sps_context *context, const char *path);
void stream_close(Stream *stream);
bool stream_next(Stream *stream);

static inline sps_place stream_place(const Stream *stream) {
  return (sps_place){stream->path, stream->number, 1};
}

// Rejects, naming `path` and the reason in errno.
_Noreturn void reject_trace_file(sps_context *context, const char *verb, const char *path);
void write_trace_bytes(sps_context *context, FILE *file, const char *path, const void *bytes,
                       size_t size);

// In $TMPDIR, and gone once it is closed. `*name` receives a name for messages.
FILE *open_temporary(Arena *arena, const char **name);

#endif
