// What the gfx1250 tests share.
#ifndef SPS_TESTS_GFX1250_HARNESS_H
#define SPS_TESTS_GFX1250_HARNESS_H

#include <glob.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>

#include "targets/amd/gfx1250/listing.h"
#include "targets/language.h"

#include <cmocka.h>

// A cmocka test whose body runs under `protect` and must not unwind.
#define TEST(name)                                                                                 \
  static void name##_body(sps_context *context);                                                   \
  static sps_status name##_work(void *context) {                                                   \
    name##_body(context);                                                                          \
    return SPS_OK;                                                                                 \
  }                                                                                                \
  static void name(void **state) {                                                                 \
    (void)state;                                                                                   \
    run_protected(name##_work);                                                                    \
  }                                                                                                \
  static void name##_body(sps_context *context)

static inline void run_protected(sps_status (*work)(void *)) {
  static sps_context *context; // still reachable should the test be skipped
  sps_context_destroy(context);
  assert_int_equal(sps_context_create(NULL, NULL, &context), SPS_OK);
  if (protect(context, work, context) != SPS_OK) {
    fail_msg("%s", sps_diagnostics_text(context));
  }
}

static inline const Listing *read_span(Arena *arena, Span text, const Listing *like) {
  Source source = {"test.s", text};
  return read_listing(arena, COPY_ARRAY(arena, Source, &source, 1), like);
}

static inline Span load_file(Arena *arena, const char *path) {
  FILE *file = fopen(path, "rb");
  assert_non_null(file);
  Text text = {.arena = arena};
  char buffer[4096];
  while (!feof(file) && !ferror(file)) {
    text_add_span(&text, (Span){buffer, fread(buffer, 1, sizeof buffer, file)});
  }
  assert_int_equal(fclose(file), 0);
  return text_span(&text);
}

// Skips the test if there is no corpus.
static inline void for_each_corpus_kernel(sps_context *context,
                                          void (*visit)(sps_context *, const char *, Span)) {
  glob_t found;
  if (glob(SHARED_DIR "/corpus/gfx1250/*.s", 0, NULL, &found) != 0) {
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
