// Prints the modelled run time after sync over what the dependences alone allow, as a geometric
// mean, then the mean numbers of operations and signals: for random loop nests of one recipe, or
// for the .sps text on standard input.
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "model.h"
#include "sync/generate.h"
#include "sync/stages.h"

enum { PATHS = 20, MOST_TRIPS = 5 };

typedef struct Survey {
  sps_context *context;
  Recipe recipe;
  uint64_t seed;
  double log_sum;
  double operations;
  double signals;
} Survey;

static sps_program *read_input(sps_context *context) {
  Text text = {.arena = &context->scratch};
  for (int c = getchar(); c != EOF; c = getchar()) {
    text_add_char(&text, (char)c);
  }
  sps_document *document = NULL;
  must(context, sps_read_text(context, "-", text.items, (size_t)text.count, &document));
  return sps_document_program(document);
}

static sps_status measure(void *argument) {
  Survey *survey = argument;
  sps_program *program = survey->recipe.pipes
                             ? generate(survey->context, &survey->recipe, survey->seed)
                             : read_input(survey->context);
  const sps_insertion *insertions = NULL;
  size_t count = 0;
  must(survey->context, sps_sync(program, &insertions, &count));
  Paths paths = random_paths(program, survey->seed, PATHS, 0, MOST_TRIPS);
  double ratio =
      (double)modelled_time(with_insertions(program, insertions, (int32_t)count), &paths) /
      (double)dependence_time(program, &paths);
  survey->log_sum += log(ratio);

  survey->operations += program->nodes.count;
  for (size_t i = 0; i < count; i++) {
    survey->signals += insertions[i].kind == SPS_SIGNAL;
  }

  return SPS_OK;
}

static int32_t number(const char *word) { return (int32_t)strtol(word, NULL, 10); }

int main(int count, char **words) {
  Survey survey = {0};
  if ((count != 1 && count != 7) || sps_context_create(NULL, NULL, &survey.context) != SPS_OK) {
    (void)fputs("usage: sync_survey [PROGRAMS IDS TOKENS LONGEST_RUN DEPTH CAUSAL]\n", stderr);
    return 2;
  }
  int32_t programs = 1;
  if (count > 1) {
    programs = number(words[1]);
    survey.recipe = (Recipe){.pipes = 4,
                             .ids = number(words[2]),
                             .tokens = number(words[3]),
                             .longest_run = number(words[4]),
                             .depth = number(words[5]),
                             .rules = number(words[6]) ? SPS_CAUSAL_RULE : 0};
  }
  sps_status status = SPS_OK;
  for (; status == SPS_OK && survey.seed < (uint64_t)programs; survey.seed++) {
    status = protect(survey.context, measure, &survey);
  }
  printf("%s%.4f %.0f %.0f\n", sps_diagnostics_text(survey.context), exp(survey.log_sum / programs),
         survey.operations / programs, survey.signals / programs);
  sps_context_destroy(survey.context);
  return (int)status;
}
