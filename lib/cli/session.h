// One run of the program: its files one by one, and what it says about them.
#ifndef SPS_CLI_SESSION_H
#define SPS_CLI_SESSION_H

#include <jansson.h>

#include "cli/arguments.h"
#include "cli/output.h"
#include "cli/progress.h"

enum { STATUS_COUNT = SPS_INTERNAL + 1 };

typedef struct Session {
  Arguments arguments;
  Progress progress;
  json_t *json; // what --json prints at the end, or NULL
  char *picks;  // the inside of its array "picks", from malloc; or NULL
  int32_t files_with[STATUS_COUNT];
  sps_status status;
} Session;

// The work on one file, in a context of its own.
typedef struct Task {
  Job job; // first, so that its callbacks find the rest
  Session *session;
  const char *path; // NULL while the command line is read
  Source original;
  Outputs outputs;
  Text explanation;
  sps_status status;
} Task;

// Runs `work` on the task under `protect`, commits its outputs if it succeeds, and reports.
void run_task(Task *task, sps_status (*work)(void *task));

void run_file(Session *session, const char *path);

// Prints the closing count or the JSON, and gives the exit status.
int end_session(Session *session);

#endif
