// The splitsched program.
#include <signal.h>
#include <unistd.h>

#include "cli/memory.h"
#include "cli/session.h"

typedef struct Start {
  Task task;
  int count;
  char **words;
} Start;

static sps_status read_command_line(void *argument) {
  Start *start = argument;
  Job *job = &start->task.job;
  Arguments *arguments = &start->task.session->arguments;
  arguments->arena = job->arena;
  parse_arguments(arguments, start->count, start->words);
  if (arguments->help) {
    write_help(&job->output);
  } else if (arguments->version) {
    text_format(&job->output, "splitsched %s\n", sps_version());
  }
  if (job->output.count) {
    arguments->files.count = 0;
    arguments->json = false;
    outputs_add(&start->task.outputs, NULL, text_span(&job->output));
  }
  return SPS_OK;
}

// Not over what someone is typing.
static bool shows_progress(const Arguments *arguments) {
  return !arguments->quiet && !arguments->json && isatty(STDERR_FILENO) &&
         !(arguments->reads_input && isatty(STDIN_FILENO));
}

static void run_files(Session *session) {
  const Arguments *arguments = &session->arguments;
  int32_t count = arguments->files.count;
  if (shows_progress(arguments)) {
    progress_begin(&session->progress);
  }
  for (int32_t index = 0; index < count; index++) {
    progress_show(&session->progress, count > 1 ? "files" : "working", (uint64_t)index,
                  count > 1 ? (uint64_t)count : 0);
    run_file(session, arguments->files.items[index]);
  }
  progress_end(&session->progress);
}

int main(int count, char **words) {
  // A closed pipe and a limit on file size are then errors like any other.
  (void)signal(SIGPIPE, SIG_IGN);
  (void)signal(SIGXFSZ, SIG_IGN);
  prepare_heap();
  Session session = {0};
  Start start = {.task.session = &session, .count = count, .words = words};
  run_task(&start.task, read_command_line);
  if (session.status == SPS_OK) {
    run_files(&session);
  }
  int status = end_session(&session);
  sps_context_destroy(start.task.job.context);
  return status;
}
