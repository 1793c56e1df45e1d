// What the splitsched program asks of each language that it reads.
//
// The program loads the input, calls one command under `protect`, prints the context's diagnostics,
// and writes the output only if the status is SPS_OK. A command never prints or exits.
#ifndef SPS_TARGETS_LANGUAGE_H
#define SPS_TARGETS_LANGUAGE_H

#include <stdio.h>

#include "support/report.h"
#include "support/source.h"

typedef enum Command { SCHEDULE, CHECK, SYNC, PRUNE, VIEW, COMMAND_COUNT } Command;

// --NAME VALUE, or --NAME alone if `value_name` is NULL. It may be given more than once.
typedef struct Option {
  const char *name;
  const char *value_name;
  const char *help;
  int commands; // that take it, with a bit for each
} Option;

typedef struct Setting {
  const char *name;
  const char *value;
} Setting;

// A number in the summary; --json prints it under its name.
typedef struct Figure {
  const char *name;
  int64_t value;
} Figure;

typedef struct Job Job;
struct Job {
  sps_context *context;
  Arena *arena;            // lasts as long as the job; not the scratch arena
  Source input;            // has passed require_text; a streamed language gets only the path
  const Source *original;  // from --against, or NULL
  const char *output_path; // NULL for standard output
  sps_effort effort;
  VEC(Setting) settings; // the language's own options, as given

  Text output;
  Text summary; // one line, for people
  VEC(Figure) figures;

  // Non-NULL with --explain: call it on each program that was scheduled.
  void (*explain)(Job *job, const sps_program *program);

  // For results too large for `output`. Gives a seekable file, which the program closes, and which
  // becomes `path` (NULL: standard output) only if the whole command succeeds. Unwinds on failure.
  FILE *(*open_output)(Job *job, const char *path);
};

static inline void add_figure(Job *job, const char *name, int64_t value) {
  VEC_PUSH(job->arena, &job->figures, (Figure){name, value});
}

// The last value given, "" for a flag, or NULL.
static inline const char *find_setting(const Job *job, const char *name) {
  for (int32_t i = job->settings.count - 1; i >= 0; i--) {
    const Setting *setting = &job->settings.items[i];
    if (strcmp(setting->name, name) == 0) {
      return setting->value ? setting->value : "";
    }
  }
  return NULL;
}

// A command that the language lacks is NULL.
typedef struct Language {
  const char *name;              // for --format
  const char *const *extensions; // how its files' names end; NULL after the last
  const Option *options;         // a NULL name after the last; may itself be NULL
  bool streamed;
  bool may_end_in_nul; // its producers save it as a C string
  bool lacks_against;  // its `check` cannot compare two files
  sps_status (*schedule)(Job *job);
  sps_status (*check)(Job *job);
  sps_status (*sync)(Job *job);
  sps_status (*prune)(Job *job);
  // For `view`: the input as a program with names and lines, scheduled if that can be done. Faults
  // are left as diagnostics and in the status; `*program` is set whenever there is one to draw.
  sps_status (*draw)(Job *job, sps_program **program);
} Language;

extern const Language GFX1250_LANGUAGE;
extern const Language PTO_LANGUAGE;
extern const Language PTX_LANGUAGE;
extern const Language TRACE_LANGUAGE;

#endif
