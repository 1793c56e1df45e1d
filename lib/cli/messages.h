// Diagnostics for people, and as JSON.
#ifndef SPS_CLI_MESSAGES_H
#define SPS_CLI_MESSAGES_H

#include <jansson.h>

#include "targets/language.h"

// The job's diagnostics as a compiler would print them, each with its line of the source.
void write_diagnostics(Text *text, const Job *job, bool colour);

// Appends them to the array `list`, each with its notes.
void list_diagnostics(json_t *list, sps_context *context);

#endif
