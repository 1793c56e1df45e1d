#include "cli/arguments.h"

#include <getopt.h>

#include "cli/languages.h"

const Rule USAGE = {"usage", "splitsched --help lists the commands and their options"};

static const char *const COMMANDS[] = {"schedule", "check", "sync", "prune", "view", NULL};
static const char *const EFFORTS[] = {"fast", "normal", "best", NULL};
static const char *const COLOURS[] = {"auto", "always", "never", NULL};
static const char *const PICTURES[] = {"html", "json", "dot", NULL};

typedef enum Key {
  OUTPUT,
  FORMAT,
  EFFORT,
  EXPLAIN,
  AGAINST,
  PICTURE,
  JSON,
  COLOUR,
  QUIET,
  HELP,
  VERSION,
  KEY_COUNT
} Key;

enum { ANY_COMMAND = (1 << COMMAND_COUNT) - 1, FIRST_CODE = 256, HELP_COLUMN = 25 };

static const struct {
  Option option;
  char letter;
} KEYS[KEY_COUNT] = {
    {{"output", "OUT", "write to OUT, which changes only on success", ANY_COMMAND & ~(1 << CHECK)},
     'o'},
    {{"format", "LANGUAGE", "read FILE as this, whatever its name", ANY_COMMAND}, 0},
    {{"effort", "LEVEL", "schedule, view: fast, normal (the default) or best",
      1 << SCHEDULE | 1 << VIEW},
     0},
    {{"explain", NULL, "schedule: say why each pick won, and what was blocked", 1 << SCHEDULE}, 0},
    {{"against", "ORIGINAL", "check: also that FILE computes what ORIGINAL does", 1 << CHECK}, 0},
    {{"picture", "KIND", "view: html, json (Perfetto) or dot; else by OUT's name", 1 << VIEW}, 0},
    {{"json", NULL, "give the diagnostics and the summary as JSON", ANY_COMMAND}, 0},
    {{"color", "WHEN", "auto (a terminal, unless NO_COLOR is set), always or never", ANY_COMMAND},
     0},
    {{"quiet", NULL, "leave out the summary and the progress", ANY_COMMAND}, 'q'},
    {{"help", NULL, "print this text", ANY_COMMAND}, 'h'},
    {{"version", NULL, "print the version", ANY_COMMAND}, 0},
};

typedef struct Parser {
  Arguments *arguments;
  sps_context *context;
  VEC(struct option) options; // ours in the order of Key, then the languages'
  const char *command;
  bool given[KEY_COUNT];
} Parser;

const char *command_name(Command command) { return COMMANDS[command]; }

static int choose(const Parser *parser, const char *what, const char *const *choices,
                  const char *word) {
  Text list = {.arena = parser->arguments->arena};
  for (int index = 0; choices[index]; index++) {
    if (strcmp(choices[index], word) == 0) {
      return index;
    }
    text_format(&list, "%s%s", index ? ", " : "", choices[index]);
  }
  reject(parser->context, &USAGE, NOWHERE, "unknown %s '%s'; choose from %s", what, word,
         text_string(&list));
}

static void offer_option(Parser *parser, const Option *option) {
  struct option entry = {option->name, option->value_name ? required_argument : no_argument, NULL,
                         FIRST_CODE + parser->options.count};
  VEC_PUSH(parser->arguments->arena, &parser->options, entry);
}

static void offer_options(Parser *parser) {
  for (int key = 0; key < KEY_COUNT; key++) {
    offer_option(parser, &KEYS[key].option);
  }
  for (const Language *const *language = LANGUAGES; *language; language++) {
    for (const Option *option = (*language)->options; option && option->name; option++) {
      offer_option(parser, option);
    }
  }
  VEC_PUSH(parser->arguments->arena, &parser->options, (struct option){0});
}

static void take_key(Parser *parser, Key key, const char *value) {
  Arguments *arguments = parser->arguments;
  parser->given[key] = true;
  if (value && !*value) {
    reject(parser->context, &USAGE, NOWHERE, "the value of --%s is empty", KEYS[key].option.name);
  }
  switch (key) {
  case OUTPUT:
    arguments->output = span_is(span_of(optarg), "-") ? NULL : value;
    break;
  case FORMAT:
    arguments->format = value;
    break;
  case EFFORT:
    arguments->effort = (sps_effort)choose(parser, "effort", EFFORTS, optarg);
    break;
  case AGAINST:
    arguments->against = value;
    break;
  case PICTURE:
    arguments->picture = PICTURES[choose(parser, "kind of picture", PICTURES, optarg)];
    break;
  case COLOUR:
    arguments->colour = (Colour)choose(parser, "use of colour", COLOURS, optarg);
    break;
  default:
    break;
  }
}

static void take_word(Parser *parser, const char *word) {
  if (parser->command) {
    VEC_PUSH(parser->arguments->arena, &parser->arguments->files, word);
  } else {
    parser->command = word;
  }
}

// `code` is what getopt_long returned, and `word` the last word that it finished.
static void take(Parser *parser, int code, const char *word) {
  for (int key = 0; key < KEY_COUNT; key++) {
    if (code == FIRST_CODE + key || code == KEYS[key].letter) {
      take_key(parser, (Key)key, optarg);
      return;
    }
  }
  if (code >= FIRST_CODE) {
    Setting setting = {parser->options.items[code - FIRST_CODE].name, optarg};
    VEC_PUSH(parser->arguments->arena, &parser->arguments->settings, setting);
  } else if (code == 1) {
    take_word(parser, optarg);
  } else if (code == ':') {
    reject(parser->context, &USAGE, NOWHERE, "%s needs a value", word);
  } else if (optopt >= FIRST_CODE) {
    reject(parser->context, &USAGE, NOWHERE, "--%s takes no value",
           parser->options.items[optopt - FIRST_CODE].name);
  } else if (optopt) {
    reject(parser->context, &USAGE, NOWHERE, "unknown option '-%c'", optopt);
  } else {
    reject(parser->context, &USAGE, NOWHERE, "unknown option '%s'", word);
  }
}

static void validate_files(const Parser *parser) {
  const Arguments *arguments = parser->arguments;
  int32_t count = arguments->files.count;
  if (count == 0) {
    reject(parser->context, &USAGE, NOWHERE, "%s needs a file", parser->command);
  }
  if (count > 1 && (arguments->command != CHECK || arguments->against)) {
    reject(parser->context, &USAGE, NOWHERE, "%s takes one file, and '%s' is a second",
           arguments->against ? "check --against" : parser->command, arguments->files.items[1]);
  }
  int from_input = arguments->against && strcmp(arguments->against, "-") == 0;
  for (int32_t index = 0; index < count; index++) {
    from_input += strcmp(arguments->files.items[index], "-") == 0;
  }
  parser->arguments->reads_input = from_input > 0;
  if (from_input > 1) {
    reject(parser->context, &USAGE, NOWHERE, "standard input can be read only once");
  }
}

static void validate(const Parser *parser) {
  if (!parser->command) {
    reject(parser->context, &USAGE, NOWHERE, "no command is given");
  }
  Command command = (Command)choose(parser, "command", COMMANDS, parser->command);
  parser->arguments->command = command;
  for (int key = 0; key < KEY_COUNT; key++) {
    if (parser->given[key] && !(KEYS[key].option.commands & (1 << command))) {
      reject(parser->context, &USAGE, NOWHERE, "%s does not take --%s", parser->command,
             KEYS[key].option.name);
    }
  }
  validate_files(parser);
}

void parse_arguments(Arguments *arguments, int count, char **words) {
  Parser parser = {.arguments = arguments, .context = arguments->arena->context};
  // Known before any mistake is met, so that the mistake comes as JSON too.
  for (int index = 1; index < count && strcmp(words[index], "--") != 0; index++) {
    arguments->json |= strcmp(words[index], "--json") == 0;
  }
  arguments->effort = SPS_NORMAL;
  offer_options(&parser);
  for (int code = 0;
       (code = getopt_long(count, words, "-:o:qh", parser.options.items, NULL)) > 0;) {
    take(&parser, code, words[optind - 1]);
  }
  for (int index = optind; index < count; index++) {
    take_word(&parser, words[index]);
  }
  arguments->explain = parser.given[EXPLAIN];
  arguments->json = parser.given[JSON];
  arguments->quiet = parser.given[QUIET];
  arguments->help = parser.given[HELP] || (parser.command && !strcmp(parser.command, "help"));
  arguments->version = parser.given[VERSION];
  if (!arguments->help && !arguments->version) {
    validate(&parser);
  }
}

static void write_option(Text *text, char letter, const Option *option) {
  const char *form = arena_format(
      text->arena, "%c%c%c --%s%s%s", letter ? '-' : ' ', letter ? letter : ' ', letter ? ',' : ' ',
      option->name, option->value_name ? " " : "", option->value_name ? option->value_name : "");
  if (strlen(form) > HELP_COLUMN) {
    text_format(text, "  %s\n", form);
    form = "";
  }
  text_format(text, "  %-*s %s\n", HELP_COLUMN, form, option->help);
}

static void write_language(Text *text, const Language *language) {
  text_format(text, "\n%s (", language->name);
  for (const char *const *extension = language->extensions; *extension; extension++) {
    text_format(text, "%s%s", extension == language->extensions ? "" : " ", *extension);
  }
  text_add(text, "):");
  for (int command = 0; command < COMMAND_COUNT; command++) {
    if (language_has(language, (Command)command)) {
      text_format(text, " %s", COMMANDS[command]);
    }
  }
  text_add_char(text, '\n');
  for (const Option *option = language->options; option && option->name; option++) {
    write_option(text, 0, option);
  }
}

void write_help(Text *text) {
  text_add(text, "Usage: splitsched COMMAND FILE [OPTION...]\n"
                 "Schedules and checks code that has split barriers. FILE may be - for standard "
                 "input.\n\n"
                 "Commands:\n"
                 "  schedule FILE   write FILE reordered, legal and faster, in its own language\n"
                 "  check FILE...   judge each FILE as written\n"
                 "  sync FILE       write FILE with the signals and waits that its pipes need\n"
                 "  prune TRACE     write an Accel-Sim trace without the waits that nothing "
                 "arrives on\n"
                 "  view FILE       draw the schedule\n\n"
                 "Options:\n");
  for (int key = 0; key < KEY_COUNT; key++) {
    write_option(text, KEYS[key].letter, &KEYS[key].option);
  }
  text_add(text, "\nLanguages, with their files, commands and options:\n");
  for (const Language *const *language = LANGUAGES; *language; language++) {
    write_language(text, *language);
  }
  text_add(text, "\nExit status:\n"
                 "  0  done; for check, legal\n"
                 "  1  illegal, or no legal order exists\n"
                 "  2  bad input or usage, or an output that cannot be written\n"
                 "  3  undecided: a budget or the memory ran out, or the answer depends on "
                 "something unknown\n");
}
