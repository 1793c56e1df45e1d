#include "cli/languages.h"

#include <strings.h>

static const Rule UNKNOWN_LANGUAGE = {"unknown-language",
                                      "name it with --format; --help lists the languages"};

const Language *const LANGUAGES[] = {&SPS_LANGUAGE, &GFX1250_LANGUAGE, &PTO_LANGUAGE,
                                     &PTX_LANGUAGE, &TRACE_LANGUAGE,   NULL};

Action language_action(const Language *language, Command command) {
  const Action actions[COMMAND_COUNT] = {[SCHEDULE] = language->schedule,
                                         [CHECK] = language->check,
                                         [SYNC] = language->sync,
                                         [PRUNE] = language->prune};
  return actions[command];
}

bool language_has(const Language *language, Command command) {
  return command == VIEW ? language->draw != NULL : language_action(language, command) != NULL;
}

static bool name_ends(const char *name, const char *ending) {
  size_t length = strlen(name);
  return length >= strlen(ending) && strcasecmp(name + length - strlen(ending), ending) == 0;
}

// An "extension" with no dot in front is how a file's name starts, and counts after the real ones.
static const Language *language_of_file(const char *path) {
  const Language *by_start = NULL;
  for (const Language *const *language = LANGUAGES; *language; language++) {
    for (const char *const *extension = (*language)->extensions; *extension; extension++) {
      if (name_ends(path, *extension)) {
        return *language;
      }
      if (**extension != '.' && span_starts(span_of(basename(path)), *extension)) {
        by_start = *language;
      }
    }
  }
  return by_start;
}

// An extension will do for a name.
static const Language *language_named(sps_context *context, const char *name) {
  for (const Language *const *language = LANGUAGES; *language; language++) {
    if (strcasecmp((*language)->name, name) == 0) {
      return *language;
    }
  }
  const Language *language = language_of_file(arena_format(&context->scratch, ".%s", name));
  if (!language) {
    reject(context, &USAGE, NOWHERE, "unknown language '%s'", name);
  }
  return language;
}

// Standard input has no name, so the other files of the command speak for it.
static const Language *language_of_input(const Arguments *arguments) {
  if (arguments->command == PRUNE) {
    return &TRACE_LANGUAGE;
  }
  const char *other = arguments->against ? arguments->against : arguments->output;
  const Language *language = other ? language_of_file(other) : NULL;
  return language ? language : &SPS_LANGUAGE;
}

static const Option *find_option(const Language *language, const char *name) {
  for (const Option *option = language->options; option && option->name; option++) {
    if (strcmp(option->name, name) == 0) {
      return option;
    }
  }
  return NULL;
}

static const Language *find_language(sps_context *context, const Arguments *arguments,
                                     const char *path) {
  if (arguments->format) {
    return language_named(context, arguments->format);
  }
  return strcmp(path, "-") == 0 ? language_of_input(arguments) : language_of_file(path);
}

// Among files of several languages, an option need only suit one.
static void require_option(sps_context *context, const Arguments *arguments, const char *name) {
  for (int32_t index = 0; index < arguments->files.count; index++) {
    const Language *language = find_language(context, arguments, arguments->files.items[index]);
    const Option *option = language ? find_option(language, name) : NULL;
    if (option && !(option->commands & (1 << arguments->command))) {
      reject(context, &USAGE, NOWHERE, "%s does not take --%s", command_name(arguments->command),
             name);
    }
    if (option) {
      return;
    }
  }
  reject(context, &USAGE, NOWHERE, "--%s is an option of another language", name);
}

const Language *choose_language(sps_context *context, const Arguments *arguments,
                                const char *path) {
  const Language *language = find_language(context, arguments, path);
  sps_place place = {.file = path};
  if (!language) {
    reject(context, &UNKNOWN_LANGUAGE, place, "the file's name does not tell its language");
  }
  if (!language_has(language, arguments->command)) {
    reject(context, &USAGE, place, "%s does not work on the language %s",
           command_name(arguments->command), language->name);
  }
  if (arguments->against && language->lacks_against) {
    reject(context, &USAGE, NOWHERE, "the language %s has no --against", language->name);
  }
  for (int32_t index = 0; index < arguments->settings.count; index++) {
    require_option(context, arguments, arguments->settings.items[index].name);
  }
  return language;
}

void pass_settings(Job *job, const Arguments *arguments, const Language *language) {
  for (int32_t index = 0; index < arguments->settings.count; index++) {
    if (find_option(language, arguments->settings.items[index].name)) {
      VEC_PUSH(job->arena, &job->settings, arguments->settings.items[index]);
    }
  }
}
