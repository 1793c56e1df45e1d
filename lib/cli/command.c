// Running the command on one file.
#include "cli/input.h"
#include "cli/languages.h"
#include "cli/session.h"
#include "view/explain.h"
#include "view/view.h"

static void explain(Job *job, const sps_program *program) {
  Task *task = (Task *)job;
  json_t *report = task->session->json;
  if (!report) {
    write_explanation(&task->explanation, program);
    return;
  }
  if (!json_object_get(report, "picks")) {
    (void)json_object_set_new(report, "picks", json_array());
  }
  list_explanation(json_object_get(report, "picks"), program);
}

static FILE *open_output(Job *job, const char *path) {
  return outputs_open(&((Task *)job)->outputs, path);
}

static void load_inputs(Task *task, const Language *language) {
  Job *job = &task->job;
  const char *against = task->session->arguments.against;
  if (language->streamed) {
    if (against) {
      reject(job->context, &USAGE, NOWHERE, "the language %s has no --against", language->name);
    }
    job->input.path = task->path;
    return;
  }
  load_source(job->arena, task->path, &job->input);
  if (against) {
    load_source(job->arena, against, &task->original);
    job->original = &task->original;
  }
}

static Picture choose_picture(const Arguments *arguments) {
  const char *name = arguments->picture ? arguments->picture : arguments->output;
  if (name && name_ends(name, "json")) {
    return PICTURE_TRACE;
  }
  return name && (name_ends(name, "dot") || name_ends(name, ".gv")) ? PICTURE_DOT : PICTURE_PAGE;
}

static sps_status run_command(void *argument) {
  Task *task = argument;
  Job *job = &task->job;
  const Arguments *arguments = &task->session->arguments;
  if (task->session->shows_progress) {
    sps_set_progress(job->context, progress_show, &task->session->progress);
  }
  const Language *language = choose_language(job->context, arguments, task->path);
  pass_settings(job, arguments, language);
  load_inputs(task, language);
  Command command = arguments->command;
  must(job->context, command == VIEW ? view(job, language, choose_picture(arguments))
                                     : language_action(language, command)(job));
  if (command != CHECK && !task->outputs.first) {
    outputs_add(&task->outputs, arguments->output, text_span(&job->output));
  }
  return SPS_OK;
}

void run_file(Session *session, const char *path) {
  const Arguments *arguments = &session->arguments;
  Task task = {.job = {.input.path = input_name(path),
                       .output_path = arguments->output,
                       .effort = arguments->effort,
                       .explain = arguments->explain ? explain : NULL,
                       .open_output = open_output},
               .session = session,
               .path = path};
  run_task(&task, run_command);
  sps_context_destroy(task.job.context);
}
