// Prints, for random loop nests of one recipe, the modelled run time over what the dependences
// alone allow (geometric mean, and the worst), then the mean numbers of operations and signals.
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
  double worst;
  double operations;
  double signals;
} Survey;

static sps_status measure(void *argument) {
  Survey *survey = argument;
  sps_program *program = generate(survey->context, &survey->recipe, survey->seed);
  const sps_insertion *insertions = NULL;
  size_t count = 0;
  must(survey->context, sps_sync(program, &insertions, &count));
  Paths paths = random_paths(program, survey->seed, PATHS, 0, MOST_TRIPS);
  double ratio =
      (double)modelled_time(with_insertions(program, insertions, (int32_t)count), &paths) /
      (double)dependence_time(program, &paths);
  survey->log_sum += log(ratio);
  survey->worst = MAX(survey->worst, ratio);
  survey->operations += program->nodes.count;
  for (size_t i = 0; i < count; i++) {
    survey->signals += insertions[i].kind == SPS_SIGNAL;
  }
  sps_program_destroy(program);
  return SPS_OK;
}

static int32_t number(const char *word) { return (int32_t)strtol(word, NULL, 10); }

int main(int count, char **words) {
  Survey survey = {0};
  if (count != 7 || sps_context_create(NULL, NULL, &survey.context) != SPS_OK) {
    (void)fputs("usage: sync_nests PROGRAMS IDS TOKENS LONGEST_RUN DEPTH CAUSAL\n", stderr);
    return 2;
  }
  int32_t programs = number(words[1]);
  survey.recipe = (Recipe){.pipes = 4,
                           .ids = number(words[2]),
                           .tokens = number(words[3]),
                           .longest_run = number(words[4]),
                           .depth = number(words[5]),
                           .rules = number(words[6]) ? SPS_CAUSAL_RULE : 0};
  sps_status status = SPS_OK;
  for (; status == SPS_OK && survey.seed < (uint64_t)programs; survey.seed++) {
    status = protect(survey.context, measure, &survey);
  }
  printf("%s%.4f %.3f %.0f %.0f\n", sps_diagnostics_text(survey.context),
         exp(survey.log_sum / programs), survey.worst, survey.operations / programs,
         survey.signals / programs);
  sps_context_destroy(survey.context);
  return (int)status;
}
