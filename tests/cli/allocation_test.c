// Each allocation fails in turn, in every command on every language. One request to the allocator
// serves hundreds from an arena, so the linker sends the arenas' own functions here too.
#include <stdlib.h>
#include <unistd.h>

#include "cli/languages.h"
#include "cli/memory.h"
#include "cli/session.h"
#include "core/fixture.h"
#include "graph/program.h"

static const char OUT[] = "allocation.out";

static struct {
  int64_t requests;
  int64_t refuse_at; // 0: never
  int64_t bytes;
} ledger;

static bool refuses(void) { return ++ledger.requests == ledger.refuse_at; }

static void unwind_if_refused(const Arena *arena) {
  must(arena->context, refuses() ? SPS_NO_MEMORY : SPS_OK);
}

// Declares real_NAME, and starts the definition of what is called in its place.
#define WRAP(Result, name, ...)                                                                    \
  Result real_##name(__VA_ARGS__) __asm__("__real_" #name);                                        \
  Result wrap_##name(__VA_ARGS__) __asm__("__wrap_" #name);                                        \
  Result wrap_##name(__VA_ARGS__)

// NOLINTBEGIN(misc-use-internal-linkage): the linker calls them
WRAP(void *, resize_memory, void *user, void *memory, size_t old_size, size_t new_size) {
  if (new_size && refuses()) {
    return NULL;
  }
  ledger.bytes += (int64_t)new_size - (int64_t)old_size;
  return real_resize_memory(user, memory, old_size, new_size);
}

WRAP(void *, arena_try_alloc, Arena *arena, size_t count, size_t size) {
  return refuses() ? NULL : real_arena_try_alloc(arena, count, size);
}

WRAP(char *, arena_try_string, Arena *arena, const char *text, size_t length) {
  return refuses() ? NULL : real_arena_try_string(arena, text, length);
}

WRAP(bool, vec_try_grow, Arena *arena, void *items, int32_t *room, int64_t needed, size_t size) {
  return !refuses() && real_vec_try_grow(arena, items, room, needed, size);
}

WRAP(void *, arena_alloc, Arena *arena, size_t count, size_t size) {
  unwind_if_refused(arena);
  return real_arena_alloc(arena, count, size);
}

WRAP(void *, arena_filled, Arena *arena, size_t count, size_t size, int byte) {
  unwind_if_refused(arena);
  return real_arena_filled(arena, count, size, byte);
}

WRAP(void *, arena_copy, Arena *arena, const void *items, size_t count, size_t size) {
  unwind_if_refused(arena);
  return real_arena_copy(arena, items, count, size);
}

WRAP(char *, arena_string, Arena *arena, const char *text, size_t length) {
  unwind_if_refused(arena);
  return real_arena_string(arena, text, length);
}

WRAP(void, vec_grow, Arena *arena, void *items, int32_t *room, int64_t needed, size_t size) {
  unwind_if_refused(arena);
  real_vec_grow(arena, items, room, needed, size);
}

// NOLINTEND(misc-use-internal-linkage)

// The caller frees it. Empty if there is no such file.
static char *contents(const char *path) {
  char *text = NULL;
  size_t size = 0;
  FILE *file = fopen(path, "r");
  if (!file) {
    return strdup("");
  }
  assert_true(getdelim(&text, &size, '\0', file) > 0);
  assert_int_equal(fclose(file), 0);
  return text;
}

typedef sps_status (*Work)(const char *path, Command command);

// A failure must end in SPS_NO_MEMORY and no output, or else change nothing.
static void fail_each_allocation(Work work, const char *path, Command command) {
  ledger.requests = ledger.refuse_at = 0;
  sps_status expected = work(path, command);
  assert_true(expected == SPS_OK || expected == SPS_ILLEGAL || expected == SPS_UNDECIDED);
  char *whole = contents(OUT);
  for (ledger.refuse_at = ledger.requests; ledger.refuse_at > 0; ledger.refuse_at--) {
    (void)unlink(OUT);
    ledger.requests = 0;
    sps_status status = work(path, command);
    char *output = contents(OUT);
    bool is_starved = status == SPS_NO_MEMORY;
    if ((!is_starved && status != expected) || strcmp(output, is_starved ? "" : whole) != 0 ||
        ledger.bytes) {
      fail_msg("%s %s, allocation %jd: status %d, %jd bytes lost", command_name(command), path,
               (intmax_t)ledger.refuse_at, status, (intmax_t)ledger.bytes);
    }
    free(output);
  }
  free(whole);
}

static sps_status run_program(const char *path, Command command) {
  bool has_against = !strstr(path, ".ptx") && !strstr(path, ".trace");
  Session session = {.arguments = {.command = command,
                                   .output = OUT,
                                   .picture = "html",
                                   .against = command == CHECK && has_against ? path : NULL,
                                   .effort = SPS_NORMAL,
                                   .explain = command == SCHEDULE,
                                   .json = true}};
  run_file(&session, path);
  json_decref(session.json);
  free(session.picks);
  return session.status;
}

// What the library offers and the program does not use.
static sps_status run_library(const char *path, Command command) {
  (void)command;
  char *text = contents(path);
  sps_context *context = NULL;
  sps_document *document = NULL;
  uint32_t peaks[SPS_MAX_CLASSES];
  sps_status status = sps_context_create(resize_memory, NULL, &context);
  status = status == SPS_OK ? sps_read_text(context, path, text, strlen(text), &document) : status;
  sps_program *program = status == SPS_OK ? sps_document_program(document) : NULL;
  if (status == SPS_OK && !program->parties) {
    status = sps_write_program(program, ignore_text, NULL);
  }
  status = status == SPS_OK ? sps_get_pressure(program, 0, SPS_WRITTEN_ORDER, peaks) : status;
  status = status == SPS_OK ? sps_get_low_pressure(program, 0, peaks) : status;
  status = status == SPS_OK ? sps_schedule(program, NULL) : status;
  status = status == SPS_OK ? sps_write_schedule(document, ignore_text, NULL) : status;
  assert_true(!context || sps_diagnostics_text(context));
  sps_context_destroy(context);
  free(text);
  return status;
}

static void starve(const Language *language, const char *path) {
  for (Command command = 0; command < COMMAND_COUNT; command++) {
    if (language_has(language, command)) {
      (void)unlink(OUT);
      fail_each_allocation(run_program, path, command);
    }
  }
  if (language == &SPS_LANGUAGE) {
    (void)unlink(OUT);
    fail_each_allocation(run_library, path, SCHEDULE);
  }
}

static void sps_survives_each_failure(void **state) {
  (void)state;
  starve(&SPS_LANGUAGE, SOURCE_DIR "/docs/examples/nested.sps");
  starve(&SPS_LANGUAGE, SOURCE_DIR "/tests/cli/inputs/pressure.sps");
  starve(&SPS_LANGUAGE, SOURCE_DIR "/tests/cli/inputs/pipes.sps");
  starve(&SPS_LANGUAGE, SOURCE_DIR "/tests/cli/inputs/parties.sps");
  starve(&SPS_LANGUAGE, SOURCE_DIR "/tests/cli/inputs/multicast.sps");
}

static void the_vendors_languages_survive_each_failure(void **state) {
  (void)state;
  starve(&GFX1250_LANGUAGE, SOURCE_DIR "/docs/examples/nested_barriers.s");
  starve(&PTO_LANGUAGE, SOURCE_DIR "/docs/examples/scale.pto");
  starve(&PTO_LANGUAGE, SOURCE_DIR "/filecheck/ascend/run-time-ids.pto");
  starve(&PTX_LANGUAGE, SOURCE_DIR "/filecheck/nvidia/mbarriers.ptx");
  starve(&TRACE_LANGUAGE, SOURCE_DIR "/filecheck/nvidia/waits.trace");
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(sps_survives_each_failure),
                                     cmocka_unit_test(the_vendors_languages_survive_each_failure)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
