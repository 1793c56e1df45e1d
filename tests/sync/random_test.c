// SYNC_SEEDS=N multiplies the number of programs.
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>

#include <cmocka.h>

#include "generate.h"
#include "reference.h"
#include "sync/stages.h"

enum { PATHS = 8 };

typedef struct Trial {
  sps_context *context;
  Recipe recipe;
  uint64_t seed;
  void (*judge)(struct Trial *trial);
  sps_program *program;
  const sps_insertion *insertions;
  int32_t count;
} Trial;

static void print_text(void *user, const char *text, size_t length) {
  (void)user;
  (void)fwrite(text, 1, length, stderr);
}

static void require(const Trial *trial, bool holds, const char *fault) {
  if (!holds) {
    sps_write_program(trial->program, print_text, NULL);
    fail_msg("seed %ju: %s\n%s", (uintmax_t)trial->seed, fault,
             sps_diagnostics_text(trial->context));
  }
}

static void sync_program(Trial *trial) {
  size_t count = 0;
  require(trial, sps_sync(trial->program, &trial->insertions, &count) == SPS_OK, "sync failed");
  trial->count = (int32_t)count;
}

static bool is_clean(const sps_program *program) {
  bool clean = sps_check(program) == SPS_OK && sps_diagnostic_count(program->context) == 0;
  sps_drop_diagnostics(program->context, 0);
  return clean;
}

// The program with all insertions but those of one pair.
static sps_program *without_pair(const Trial *trial, int32_t pair) {
  sps_insertion *kept = NEW_ARRAY(&trial->context->scratch, sps_insertion, trial->count);
  int32_t count = 0;
  for (int32_t i = 0; i < trial->count; i++) {
    if (trial->insertions[i].pair != pair) {
      kept[count++] = trial->insertions[i];
    }
  }
  return count < trial->count ? with_insertions(trial->program, kept, count) : NULL;
}

static void judge_safe(Trial *trial) {
  const sps_program *synced = with_insertions(trial->program, trial->insertions, trial->count);
  for (uint64_t path = 0; path < PATHS; path++) {
    const char *fault = fault_on_random_path(synced, path);
    require(trial, !fault, fault);
  }
  for (int32_t i = 0; i < trial->count; i++) {
    const sps_insertion *insertion = &trial->insertions[i];
    require(trial, !sps_block_is_sealed(trial->program, insertion->block), "a block was sealed");
    require(trial, !(sps_node_marks(trial->program, insertion->before) & SPS_CONTINUES),
            "an operation was split");
    require(trial, insertion->kind != SPS_FENCE || trial->recipe.oddities, "there is a fence");
  }
}

static void judge_not_idle(Trial *trial) {
  const sps_program *less = NULL;
  for (int32_t pair = 0; (less = without_pair(trial, pair)); pair++) {
    require(trial, !is_clean(less), "a pair is idle");
  }
}

static void keep_text(void *user, const char *text, size_t length) {
  Trial *trial = user;
  sps_document *document = NULL;
  assert_int_equal(sps_read_text(trial->context, "synced.sps", text, length, &document), SPS_OK);
  trial->program = sps_document_program(document);
}

// Goes through the text, which makes the insertions the program's own.
static void judge_completion(Trial *trial) {
  const sps_program *whole = with_insertions(trial->program, trial->insertions, trial->count);
  const sps_program *partial = without_pair(trial, (int32_t)(trial->seed % 4));
  assert_int_equal(sps_write_program(whole, keep_text, trial), SPS_OK);
  sync_program(trial);
  require(trial, trial->count == 0, "a second sync added more");
  if (partial) {
    assert_int_equal(sps_write_program(partial, keep_text, trial), SPS_OK);
    sync_program(trial);
    require(trial, trial->count > 0, "a missing pair went unnoticed");
    trial->recipe.oddities |= trial->recipe.rules & SPS_CAUSAL_RULE; // may need a fence
    judge_safe(trial);
  }
}

static sps_status run_trial(void *argument) {
  Trial *trial = argument;
  trial->program = generate(trial->context, &trial->recipe, trial->seed);
  sync_program(trial);
  trial->judge(trial);
  return SPS_OK;
}

static Recipe random_recipe(uint64_t seed) {
  Random random = {~seed};
  static const int32_t ids[] = {1, 2, 3, 8};
  Recipe recipe = {.pipes = 2 + random_below(&random, 4)};
  recipe.ids = ids[random_below(&random, 4)];
  recipe.tokens = 2 + random_below(&random, 20);
  recipe.depth = random_below(&random, 4);
  recipe.longest_run = 1 + random_below(&random, 40 >> recipe.depth);
  recipe.blocks = random_percent(&random, 30) ? 2 + random_below(&random, 10) : 0;
  recipe.longest_run = recipe.blocks ? 4 : recipe.longest_run;
  recipe.rules = random_percent(&random, 50) ? SPS_CAUSAL_RULE : 0;
  recipe.oddities = random_percent(&random, 40);
  return recipe;
}

static void run_seed(uint64_t seed, void (*judge)(Trial *trial)) {
  Trial trial = {.recipe = random_recipe(seed), .seed = seed, .judge = judge};
  assert_int_equal(sps_context_create(NULL, NULL, &trial.context), SPS_OK);
  assert_int_equal(protect(trial.context, run_trial, &trial), SPS_OK);
  sps_context_destroy(trial.context);
}

static void run_trials(uint64_t count, void (*judge)(Trial *trial)) {
  const char *factor = getenv("SYNC_SEEDS");
  count *= factor ? strtoull(factor, NULL, 10) : 1;
  for (uint64_t seed = 0; seed < count; seed++) {
    run_seed(seed, judge);
  }
}

static void is_safe_on_every_graph(void **state) {
  (void)state;
  run_trials(3000, judge_safe);
}

static void leaves_no_idle_pair(void **state) {
  (void)state;
  run_trials(600, judge_not_idle);
  run_seed(20929, judge_not_idle); // a long chain of acknowledgements falls idle
}

static void keeps_and_completes_sync(void **state) {
  (void)state;
  run_trials(1000, judge_completion);
  run_seed(14430, judge_completion); // a handshake where a carried pair has the id open
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(is_safe_on_every_graph),
                                     cmocka_unit_test(leaves_no_idle_pair),
                                     cmocka_unit_test(keeps_and_completes_sync)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
