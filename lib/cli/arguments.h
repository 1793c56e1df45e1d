// The command line.
#ifndef SPS_CLI_ARGUMENTS_H
#define SPS_CLI_ARGUMENTS_H

#include "targets/language.h"

typedef enum Colour { COLOUR_AUTO, COLOUR_ALWAYS, COLOUR_NEVER } Colour;

typedef struct Arguments {
  Arena *arena;
  Command command;
  VEC(const char *) files;
  const char *output; // NULL for standard output
  const char *against;
  const char *format;
  const char *picture;
  sps_effort effort;
  Colour colour;
  bool reads_input; // a file is -
  bool explain;
  bool json;
  bool quiet;
  bool help;
  bool version;
  VEC(Setting) settings;
} Arguments;

extern const Rule USAGE;

const char *command_name(Command command);

// Unwinds on a mistake. `arguments->arena` must be set.
void parse_arguments(Arguments *arguments, int count, char **words);

void write_help(Text *text);

#endif
