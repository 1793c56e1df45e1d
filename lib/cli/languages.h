// The languages that the program reads, and which of them a file is in.
#ifndef SPS_CLI_LANGUAGES_H
#define SPS_CLI_LANGUAGES_H

#include "cli/arguments.h"

extern const Language SPS_LANGUAGE;
extern const Language *const LANGUAGES[]; // NULL after the last

typedef sps_status (*Action)(Job *job);

// NULL for `view`, and for a command that the language lacks.
Action language_action(const Language *language, Command command);
bool language_has(const Language *language, Command command);

// Rejects a file of no known language, and a command or an option that its language lacks.
const Language *choose_language(sps_context *context, const Arguments *arguments, const char *path);

// Gives the job the options that are its language's.
void pass_settings(Job *job, const Arguments *arguments, const Language *language);

#endif
