// What the gfx1250 tests share.
#ifndef SPS_TESTS_GFX1250_HARNESS_H
#define SPS_TESTS_GFX1250_HARNESS_H

#include <glob.h>
#include <stdlib.h>

#include "cli/input.h"
#include "core/protected.h"
#include "targets/amd/gfx1250/listing.h"
#include "targets/language.h"

static inline const Listing *read_span(Arena *arena, Span text, const Listing *like) {
  Source source = {"test.s", text};
  return read_listing(arena, COPY_ARRAY(arena, Source, &source, 1), like);
}

static inline Span load_file(Arena *arena, const char *path) {
  Source source;
  load_source(arena, path, false, &source);
  return source.text;
}

// Skips the test if there is no corpus.
static inline void for_each_corpus_file(sps_context *context, const char *pattern,
                                        void (*visit)(sps_context *, const char *, Span)) {
  glob_t found;
  if (glob(arena_format(&context->scratch, SHARED_DIR "/corpus/gfx1250/%s", pattern), 0, NULL,
           &found) != 0) {
    print_message("there is no corpus in " SHARED_DIR "\n");
    skip();
  }
  for (size_t index = 0; index < found.gl_pathc; index++) {
    Arena *arena = arena_create(context);
    visit(context, strrchr(found.gl_pathv[index], '/') + 1,
          load_file(arena, found.gl_pathv[index]));
    arena_dispose(arena);
  }
  globfree(&found);
}

#endif
