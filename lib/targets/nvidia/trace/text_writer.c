// The grouped text that the simulator reads, plain or in xz.
#include "targets/nvidia/trace/writer.h"

enum { BATCH_BYTES = 1 << 18, XZ_PRESET = 1, MOST_XZ_THREADS = 8 };

static void pack(Writer *writer, Span bytes, lzma_action action) {
  lzma_stream *xz = &writer->xz;
  xz->next_in = (const uint8_t *)bytes.start;
  xz->avail_in = bytes.length;
  lzma_ret result = LZMA_OK;
  while (xz->avail_in != 0 || (action == LZMA_FINISH && result == LZMA_OK)) {
    xz->next_out = (uint8_t *)writer->packed.items;
    xz->avail_out = BATCH_BYTES;
    result = lzma_code(xz, action);
    if (result != LZMA_OK && result != LZMA_STREAM_END) {
      unwind(writer->context, SPS_NO_MEMORY);
    }
    write_trace_bytes(writer->context, writer->file, writer->name, writer->packed.items,
                      BATCH_BYTES - xz->avail_out);
  }
}

static void flush(Writer *writer, lzma_action action) {
  Span bytes = text_span(&writer->pending);
  if (writer->form == FORM_XZ) {
    pack(writer, bytes, action);
  } else {
    write_trace_bytes(writer->context, writer->file, writer->name, bytes.start, bytes.length);
  }
  writer->pending.count = 0;
}

static void add_lines(Writer *writer, Span lines) {
  text_add_span(&writer->pending, lines);
  if (writer->pending.count >= BATCH_BYTES) {
    flush(writer, LZMA_RUN);
  }
}

static void begin(Writer *writer) {
  if (writer->form == FORM_XZ) {
    uint32_t threads = lzma_cputhreads();
    lzma_mt options = {.threads = MIN(MAX(threads, 1), MOST_XZ_THREADS),
                       .preset = XZ_PRESET,
                       .check = LZMA_CHECK_CRC64};
    VEC_RESERVE(writer->packed.arena, &writer->packed, BATCH_BYTES);
    if (lzma_stream_encoder_mt(&writer->xz, &options) != LZMA_OK) {
      unwind(writer->context, SPS_NO_MEMORY);
    }
  }
  add_lines(writer, text_span(&writer->trace->header));
}

static void add_numbers(Writer *writer, const char *key, const uint32_t *numbers, int count) {
  text_add(&writer->pending, key);
  for (int i = 0; i < count; i++) {
    text_add_integer(&writer->pending, numbers[i]);
    text_add_char(&writer->pending, i + 1 < count ? ',' : '\n');
  }
}

static void begin_cta(Writer *writer, const Cta *cta) {
  add_numbers(writer, "\n#BEGIN_TB\n\nthread block = ", cta->id, 3);
  if (writer->trace->syntax.has_clusters) {
    add_numbers(writer, "cluster id = ", cta->cluster, 3);
    add_numbers(writer, "cluster cta = ", cta->in_cluster, 3);
    add_numbers(writer, "cluster rank = ", &cta->rank, 1);
  }
}

static void begin_warp(Writer *writer, uint32_t warp, uint32_t line_count) {
  add_numbers(writer, "\nwarp = ", &warp, 1);
  add_numbers(writer, "insts = ", &line_count, 1);
}

static void end_cta(Writer *writer) { add_lines(writer, span_of("\n#END_TB\n")); }
static void end(Writer *writer) { flush(writer, LZMA_FINISH); }

const WriterSteps TEXT_STEPS = {begin, begin_cta, begin_warp, add_lines, NULL, end_cta, end};
