// A kernelslist: the copies and kernels of one run of an application, one to a line.
#include "targets/nvidia/trace/commands.h"
#include "targets/nvidia/trace/stream.h"

static const Rule BAD_LIST = {"bad-kernelslist",
                              "each line is Memcpy...,ADDRESS,BYTES or a file named kernel..."};

bool is_kernel_list(const char *path) {
  Span name = span_of(basename(path));
  return span_find(name, "kernelslist") && !span_find(name, ".trace");
}

const char *path_beside(Arena *arena, const char *neighbour, const char *name) {
  return arena_format(arena, "%.*s%s", (int)(basename(neighbour) - neighbour), neighbour, name);
}

typedef struct Listing {
  Job *job;
  Stream stream;
  KernelList list;
} Listing;

static bool is_copy(Span line) {
  int64_t bytes = 0;
  return span_starts(span_cut(&line, ','), "Memcpy") && span_cut(&line, ',').length != 0 &&
         span_to_integer(span_trim(line), &bytes);
}

static sps_status read_items(void *argument) {
  Listing *listing = argument;
  Job *job = listing->job;
  stream_open(&listing->stream, job->context, job->input.path);
  while (stream_next(&listing->stream)) {
    Span line = span_trim(listing->stream.line);
    if (line.length == 0) {
      continue;
    }
    ListItem item = {arena_string(job->arena, line.start, line.length), NULL};
    if (span_starts(line, "kernel") && !span_find(line, "/")) {
      item.path = path_beside(job->arena, job->input.path, item.text);
    } else if (!is_copy(line)) {
      reject(job->context, &BAD_LIST, stream_place(&listing->stream),
             "expected a copy or the name of a trace in the list's folder");
    }
    VEC_PUSH(job->arena, &listing->list, item);
  }
  return SPS_OK;
}

KernelList read_kernel_list(Job *job) {
  Listing listing = {.job = job};
  sps_status status = protect(job->context, read_items, &listing);
  stream_close(&listing.stream);
  must(job->context, status);
  return listing.list;
}
