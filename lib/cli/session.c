#include "cli/session.h"

#include <stdlib.h>
#include <unistd.h>

#include "cli/input.h"
#include "cli/memory.h"
#include "cli/messages.h"
#include "view/printable.h"

static const Rule OUT_OF_MEMORY = {"out-of-memory", "split the input, or allow more memory"};

static const char *const STATUS_NAMES[STATUS_COUNT] = {
    "ok", "illegal", "bad-input", "undecided", "out-of-memory", "internal-error"};

// With no memory, or with a result that the checker refused, the question stays open.
static int exit_status(sps_status status) { return (int)MIN(status, SPS_UNDECIDED); }

static bool uses_colour(const Arguments *arguments) {
  if (arguments->colour != COLOUR_AUTO) {
    return arguments->colour == COLOUR_ALWAYS;
  }
  const char *refusal = getenv("NO_COLOR");
  const char *terminal = getenv("TERM");
  return !(refusal && *refusal) && !(terminal && strcmp(terminal, "dumb") == 0) &&
         isatty(STDERR_FILENO);
}

static void print_report(Task *task) {
  const Job *job = &task->job;
  const Arguments *arguments = &task->session->arguments;
  Text text = {.arena = &job->context->scratch};
  text_add_span(&text, text_span(&task->explanation));
  if (sps_diagnostic_count(job->context)) {
    write_diagnostics(&text, job, uses_colour(arguments));
  }
  bool has_answer = task->status == SPS_OK || arguments->command == CHECK;
  if (job->summary.count && has_answer && !arguments->quiet && arguments->files.count == 1) {
    text_add_printable(&text, span_of(input_name(task->path)));
    text_add(&text, ": ");
    text_add_printable(&text, span_trim(text_span(&job->summary)));
    text_add_char(&text, '\n');
  }
  if (text.count) {
    (void)fwrite(text.items, 1, (size_t)text.count, stderr);
  }
}

static void list_report(Task *task, json_t *report) {
  Job *job = &task->job;
  list_diagnostics(json_object_get(report, "diagnostics"), job->context);
  if (!task->path) {
    return;
  }
  Arena *scratch = &job->context->scratch;
  const char *file = printable(scratch, input_name(task->path));
  const char *summary = printable(scratch, job->summary.count ? text_string(&job->summary) : NULL);
  json_t *figures = json_object();
  int failed = 0;
  for (int32_t index = 0; index < job->figures.count; index++) {
    Figure figure = job->figures.items[index];
    failed |= json_object_set_new(figures, figure.name, json_integer(figure.value));
  }
  failed |= json_array_append_new(json_object_get(report, "files"),
                                  json_pack("{ss ss ss? so}", "file", file, "status",
                                            STATUS_NAMES[task->status], "summary", summary,
                                            "figures", figures));
  if (job->explain && task->status == SPS_OK) {
    task->session->picks = strdup(text_string(&task->explanation));
    failed |= !task->session->picks;
  }
  must(job->context, failed ? SPS_NO_MEMORY : SPS_OK);
}

static sps_status report(void *argument) {
  Task *task = argument;
  if (task->status == SPS_NO_MEMORY) {
    report_error(task->job.context, &OUT_OF_MEMORY, (sps_place){.file = task->job.input.path},
                 "out of memory");
  }
  if (task->session->json) {
    list_report(task, task->session->json);
  } else {
    print_report(task);
  }
  return SPS_OK;
}

static sps_status commit(void *argument) {
  Task *task = argument;
  outputs_commit(&task->outputs);
  return SPS_OK;
}

static sps_status create_arena(void *argument) {
  Task *task = argument;
  Arena *arena = arena_create(task->job.context);
  task->job.arena = task->job.output.arena = task->job.summary.arena = arena;
  task->outputs.arena = task->explanation.arena = arena;
  return SPS_OK;
}

static sps_status perform(Task *task, sps_status (*work)(void *task)) {
  sps_context *context = task->job.context;
  sps_status status = protect(context, create_arena, task);
  status = status == SPS_OK ? protect(context, work, task) : status;
  progress_erase(&task->session->progress);
  status = status == SPS_OK ? protect(context, commit, task) : status;
  outputs_close(&task->outputs);
  return status;
}

void run_task(Task *task, sps_status (*work)(void *task)) {
  Session *session = task->session;
  bool created = sps_context_create(resize_memory, NULL, &task->job.context) == SPS_OK;
  task->status = created ? perform(task, work) : SPS_NO_MEMORY;
  if (session->arguments.json && !session->json) {
    session->json = json_pack("{sn sn s[] s[]}", "status", "exit", "diagnostics", "files");
  }
  if (!created || protect(task->job.context, report, task) != SPS_OK) {
    (void)fputs("splitsched: error: out of memory [out-of-memory]\n", stderr);
  }
  session->files_with[exit_status(task->status)] += task->path != NULL;
  session->status = worse_status(session->status, task->status);
}

static void print_count(const Session *session) {
  const int32_t *count = session->files_with;
  int32_t total = session->arguments.files.count;
  (void)fprintf(stderr, "%d file%s checked: %d legal, %d illegal, %d undecided, %d unreadable\n",
                total, plural_ending(total), count[SPS_OK], count[SPS_ILLEGAL],
                count[SPS_UNDECIDED], count[SPS_BAD_INPUT]);
}

static void print_json(const Session *session) {
  (void)json_object_set_new(session->json, "status", json_string(STATUS_NAMES[session->status]));
  (void)json_object_set_new(session->json, "exit", json_integer(exit_status(session->status)));
  char *text = json_dumps(session->json, JSON_INDENT(2));
  if (text && session->picks) {
    text[strlen(text) - strlen("\n}")] = '\0';
    (void)fprintf(stderr, "%s,\n  \"picks\": [%s\n  ]\n}\n", text, session->picks);
  } else {
    (void)fprintf(stderr, "%s\n", text ? text : "{\"status\": \"out-of-memory\"}");
  }
  free(text);
  free(session->picks);
  json_decref(session->json);
}

int end_session(Session *session) {
  const Arguments *arguments = &session->arguments;
  int32_t finished = 0;
  for (int status = 0; status < STATUS_COUNT; status++) {
    finished += session->files_with[status];
  }
  if (session->json) {
    print_json(session);
  } else if (arguments->command == CHECK && finished && !arguments->quiet) {
    print_count(session);
  }
  return exit_status(session->status);
}
