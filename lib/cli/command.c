// Running the command on one file.
#include <strings.h>

#include "cli/input.h"
#include "cli/languages.h"
#include "cli/session.h"
#include "view/explain.h"
#include "view/view.h"

static void explain(Job *job, const sps_program *program) {
  Task *task = (Task *)job;
  if (task->session->arguments.json) {
    list_explanation(&task->explanation, program);
  } else {
    write_explanation(&task->explanation, program);
  }
}

static FILE *open_output(Job *job, const char *path) {
  return outputs_open(&((Task *)job)->outputs, path);
}

static void load_inputs(Task *task, const Language *language) {
  Job *job = &task->job;
  const char *against = task->session->arguments.against;
  if (language->streamed) {
    job->input.path = task->path;
    return;
  }
  load_source(job->arena, task->path, language->may_end_in_nul, &job->input);
  if (against) {
    load_source(job->arena, against, language->may_end_in_nul, &task->original);
    job->original = &task->original;
  }
}

// Any other extension asks for what we do not draw, or names a source that the page would replace.
static Picture choose_picture(sps_context *context, const Arguments *arguments) {
  static const struct {
    const char *name;
    Picture picture;
  } kinds[] = {{"html", PICTURE_PAGE},
               {"htm", PICTURE_PAGE},
               {"json", PICTURE_TRACE},
               {"dot", PICTURE_DOT},
               {"gv", PICTURE_DOT}};
  const char *dot = arguments->output ? strrchr(basename(arguments->output), '.') : NULL;
  const char *by_name = dot ? dot + 1 : "html";
  for (size_t index = 0; index < COUNT_OF(kinds); index++) {
    if (strcasecmp(arguments->picture ? arguments->picture : by_name, kinds[index].name) == 0) {
      return kinds[index].picture;
    }
  }
  reject(context, &USAGE, (sps_place){.file = arguments->output},
         "view writes .html, .json or .dot; for another name, give --picture");
}

static sps_status run_command(void *argument) {
  Task *task = argument;
  Job *job = &task->job;
  const Arguments *arguments = &task->session->arguments;
  if (task->session->progress.is_running) {
    sps_set_progress(job->context, progress_show, &task->session->progress);
  }
  const Language *language = choose_language(job->context, arguments, task->path);
  pass_settings(job, arguments, language);
  load_inputs(task, language);
  Command command = arguments->command;
  must(job->context, command == VIEW ? view(job, language, choose_picture(job->context, arguments))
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
