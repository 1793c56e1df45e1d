#include "fuzz/driver.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "cli/languages.h"
#include "view/view.h"

typedef struct Run {
  Job job;
  const Fuzzing *fuzzing;
  Command command;
  VEC(FILE *) outputs;
} Run;

static void require(const Run *run, bool holds, const char *fault) {
  if (!holds) {
    (void)fprintf(stderr, "%s: %s\n%s", command_name(run->command), fault,
                  sps_diagnostics_text(run->job.context));
    if (run->job.input.text.start) {
      (void)fwrite(run->job.input.text.start, 1, run->job.input.text.length, stderr);
    }
    abort();
  }
}

static FILE *open_output(Job *job, const char *path) {
  Run *run = (Run *)job;
  (void)path;
  VEC_PUSH(job->arena, &run->outputs, tmpfile());
  require(run, VEC_LAST(&run->outputs), "no temporary file");
  return VEC_LAST(&run->outputs);
}

static sps_status perform(void *argument) {
  Run *run = argument;
  Job *job = &run->job;
  const Language *language = run->fuzzing->language;
  job->arena = job->output.arena = job->summary.arena = arena_create(job->context);
  for (const Setting *setting = run->fuzzing->settings; setting && setting->name; setting++) {
    VEC_PUSH(job->arena, &job->settings, *setting);
  }
  require_text(job->context, &job->input);
  if (run->command == VIEW) {
    return view(job, language, (Picture)(job->input.text.length % 3));
  }
  return language_action(language, run->command)(job);
}

static sps_status start(Run *run) {
  run->job.open_output = open_output;
  if (sps_context_create(NULL, NULL, &run->job.context) != SPS_OK) {
    abort();
  }
  sps_status status = protect(run->job.context, perform, run);
  while (run->outputs.count) {
    (void)fclose(VEC_POP(&run->outputs));
  }
  require(run, status != SPS_INTERNAL, "the checker refused our result");
  for (size_t index = 0; index < sps_diagnostic_count(run->job.context); index++) {
    require(run,
            strcmp(sps_get_diagnostic(run->job.context, index)->name, "unproved-schedule") != 0,
            "the proof refused our schedule");
  }
  require(run,
          status == SPS_OK || status == SPS_NO_MEMORY || sps_diagnostic_count(run->job.context),
          "a failure with no diagnostic");
  return status;
}

static void recheck(const Run *made) {
  Run run = {.job = {.input = {"result", text_span(&made->job.output)},
                     .original = made->fuzzing->against ? &made->job.input : NULL},
             .fuzzing = made->fuzzing,
             .command = CHECK};
  sps_status status = start(&run);
  require(&run, status != SPS_ILLEGAL && status != SPS_BAD_INPUT, command_name(made->command));
  sps_context_destroy(run.job.context);
}

static Run prepare(const Fuzzing *fuzzing, Command command, Source input, size_t size) {
  return (Run){.job = {.input = input, .effort = size % 2 ? SPS_FAST : SPS_NORMAL},
               .fuzzing = fuzzing,
               .command = command};
}

static sps_status run_and_recheck(Run *run) {
  sps_status status = start(run);
  if (status == SPS_OK && run->fuzzing->recheck &&
      (run->command == SCHEDULE || run->command == SYNC)) {
    recheck(run);
  }
  if (status != SPS_OK && run->command == SCHEDULE && run->fuzzing->always_schedules) {
    Run check = prepare(run->fuzzing, CHECK, run->job.input, 0);
    require(run, start(&check) != SPS_OK, "what is legal as written got no schedule");
    sps_context_destroy(check.job.context);
  }
  return status;
}

static void run_commands(const Fuzzing *fuzzing, Source input, size_t size) {
  for (Command command = 0; command < COMMAND_COUNT; command++) {
    Run run = prepare(fuzzing, command, input, size);
    if (language_has(fuzzing->language, command) && run_and_recheck(&run) == SPS_OK &&
        command == SYNC && fuzzing->always_schedules) {
      Run next = prepare(fuzzing, SCHEDULE, (Source){"synced", text_span(&run.job.output)}, size);
      (void)run_and_recheck(&next);
      sps_context_destroy(next.job.context);
    }
    sps_context_destroy(run.job.context);
  }
}

int fuzz_language(const Fuzzing *fuzzing, const uint8_t *data, size_t size) {
  if (!fuzzing->language->streamed) {
    run_commands(fuzzing, (Source){"input", {(const char *)data, size}}, size);
    return 0;
  }
  char path[32];
  int file = memfd_create("input", 0);
  if (file < 0 || write(file, data, size) != (ssize_t)size) {
    abort();
  }
  (void)snprintf(path, sizeof path, "/proc/self/fd/%d", file);
  run_commands(fuzzing, (Source){.path = path}, size);
  (void)close(file);
  return 0;
}
