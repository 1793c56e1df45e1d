// Reads a kernel's trace in any of its forms, and hands out its instructions one by one.
#ifndef SPS_TARGETS_NVIDIA_TRACE_READER_H
#define SPS_TARGETS_NVIDIA_TRACE_READER_H

#include <zstd.h>

#include "targets/nvidia/trace/instruction.h"
#include "targets/nvidia/trace/stream.h"

enum { WARP_BITS = 5, MAX_CHUNK_BYTES = 1 << 28 };

// Set `visit` and `user` in a zeroed reader. It may be closed at any time.
typedef struct Reader Reader;
struct Reader {
  void (*visit)(void *user, const Reader *reader, const Sass *sass);
  void *user;

  Stream stream;
  ZSTD_DCtx *zstd;
  Syntax syntax;
  Text header;
  uint32_t grid[3];
  uint32_t warp_count; // of each thread block
  bool is_raw;
  bool has_exit; // of a raw trace
  // It begins as a whole trace does: a raw one at PC 0, grouped text with the grid's first thread
  // blocks in order.
  bool is_from_start;

  // Whose instruction is being visited.
  Cta cta;
  uint32_t warp;
  uint64_t position; // of the thread block in a grouped trace
};

void read_trace(Reader *reader, sps_context *context, const char *path);
void reader_close(Reader *reader);

// A thread block's number in the grid, x fastest.
static inline uint64_t grid_index(const Reader *reader, const uint32_t id[3]) {
  return id[0] + (reader->grid[0] * (id[1] + ((uint64_t)reader->grid[1] * id[2])));
}

// For the reader of .tracez.
void read_header_line(Reader *reader, Span line);
void end_header(Reader *reader);
void require_in_launch(const Reader *reader);
void read_tracez(Reader *reader);

#endif
