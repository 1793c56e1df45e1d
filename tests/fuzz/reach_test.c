// The generated texts reach all of the format.
#include <stdio.h>

#include "core/fixture.h"
#include "fuzz/statements.h"
#include "text/extension.h"

enum { SEEDS = 6000, MOST_BYTES = 300 };

static const char *const KEYS[] = {
    "reads=",    "writes=",     "after=",         "unit=",         "busy=",    "latency=",
    "pin=order", "pin=place",   "cycle=",         "id=",           "pool=",    "for=",
    "pipe=",     "mark=opaque", "mark=continues", "hides=",        "class=",   "size=",
    "overlaps",  "issues",      "causal",         "closing_fence", "initial=", "limit=",
    "drained=",  "count=",      "parity=",        "init=",         "copies=",  "on=",
    "value=",    "bytes=",      "quorum=",        "drop=",         "queue=",   "groups=",
    "later=",    "at=",         "kind=",          "type=",         "cores=",   "needs_all=",
    "mode=",     "harvested=",  "coordinates=",   "dynamic_noc=",  "pages=",   "core=",
    "last=",     "peer=",       "noc=",           "trid=",         "from=",    "to=",
    "dests=",    "loopback=",   "linked=",        "sem=",          "vc=",      "source=",
    "cb="};

typedef struct Wanted {
  char words[COUNT_OF(KEYS) + 64][24];
  int32_t count;
} Wanted;

static void want(Wanted *wanted, char before, const char *word) {
  assert_in_range(wanted->count, 0, COUNT_OF(wanted->words) - 1);
  (void)snprintf(wanted->words[wanted->count++], sizeof wanted->words[0], "%c%s", before, word);
}

static void want_statements(Wanted *wanted, const Statement *statement) {
  for (; statement && statement->word; statement++) {
    want(wanted, '\n', statement->word);
  }
}

static void strike_out(Wanted *wanted, const char *text) {
  for (int32_t at = wanted->count - 1; at >= 0; at--) {
    if (strstr(text, wanted->words[at])) {
      memmove(wanted->words[at], wanted->words[--wanted->count], sizeof wanted->words[at]);
    }
  }
}

static void each_statement_and_key_is_in_a_legal_text(void **state) {
  (void)state;
  Wanted wanted = {0};
  want_statements(&wanted, CORE_STATEMENTS);
  for (const Extension *const *extension = EXTENSIONS; *extension; extension++) {
    want_statements(&wanted, (*extension)->statements);
  }
  for (size_t key = 0; key < COUNT_OF(KEYS); key++) {
    want(&wanted, ' ', KEYS[key]);
  }
  int32_t read = 0;
  int32_t legal = 0;
  for (uint64_t seed = 0; seed < SEEDS; seed++) {
    uint8_t room[MOST_BYTES];
    char text[1 + MOST_GENERATED_TEXT] = "\n";
    size_t length = 1 + generate_text(seeded_bytes(seed, room, MOST_BYTES), text + 1);
    sps_context *context = NULL;
    sps_document *document = NULL;
    assert_ok(sps_context_create(NULL, NULL, &context));
    read += sps_read_text(context, NULL, text, length, &document) == SPS_OK;
    if (document && sps_check(sps_document_program(document)) == SPS_OK) {
      legal++;
      strike_out(&wanted, text);
    }
    sps_context_destroy(context);
  }
  assert_string_equal(wanted.count ? wanted.words[0] : "", "");
  assert_in_range(read, SEEDS * 4 / 5, SEEDS);
  assert_in_range(legal, SEEDS / 3, read * 9 / 10);
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(each_statement_and_key_is_in_a_legal_text)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
