// Writes a grouped trace: as text, as text in xz, or as .tracez.
#ifndef SPS_TARGETS_NVIDIA_TRACE_WRITER_H
#define SPS_TARGETS_NVIDIA_TRACE_WRITER_H

#include "targets/nvidia/trace/reader.h"

typedef enum Form { FORM_TEXT, FORM_XZ, FORM_TRACEZ } Form;

typedef struct Writer Writer;

typedef struct WriterSteps {
  void (*begin)(Writer *writer);
  void (*begin_cta)(Writer *writer, const Cta *cta);
  void (*begin_warp)(Writer *writer, uint32_t warp, uint32_t line_count);
  void (*add_lines)(Writer *writer, Span lines); // may start and end within a line
  void (*end_warp)(Writer *writer);              // may be NULL
  void (*end_cta)(Writer *writer);               // may be NULL
  void (*end)(Writer *writer);
} WriterSteps;

// A zeroed writer may be closed.
struct Writer {
  sps_context *context;
  const Reader *trace;
  FILE *file;
  const char *name; // for messages
  Form form;
  Text pending;
  Text packed;

  lzma_stream xz;

  ZSTD_CCtx *zstd;
  FILE *index;
  const char *index_name;
  uint64_t offset;
  uint64_t warp_offset;
  uint32_t cta_count;
  uint32_t warp_lines;
  int32_t line_start; // of the unfinished line in `pending`
  int32_t chunk_lines;
  int32_t replay_depth;
  IntVec chunks; // each one's lines
};

extern const WriterSteps TEXT_STEPS;
extern const WriterSteps TRACEZ_STEPS;

static inline void writer_close(Writer *writer) {
  lzma_end(&writer->xz);
  ZSTD_freeCCtx(writer->zstd);
  if (writer->index) {
    (void)fclose(writer->index);
  }
}

#endif
