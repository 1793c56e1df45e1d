#include "support/report.h"

#include <stdio.h>
#include <string.h>

#include "support/text.h"

const Rule BAD_ARGUMENT = {"bad-argument", NULL};
const Rule PAST_LIMIT = {"past-limit", "the manual's page on limits lists them all"};

static const Rule NOTE = {"note", NULL};

struct Report {
  sps_diagnostic diagnostic;
  ArenaMark start;
};

__attribute__((format(printf, 2, 0))) static char *try_format(Arena *arena, const char *format,
                                                              va_list arguments) {
  va_list again;
  va_copy(again, arguments);
  size_t size = (size_t)vsnprintf(NULL, 0, format, again) + 1;
  va_end(again);
  char *message = arena_try_alloc(arena, size, 1);
  if (message) {
    (void)vsnprintf(message, size, format, arguments);
  }
  return message;
}

static bool try_copy(Arena *arena, const char **text) {
  return !*text || (*text = arena_try_string(arena, *text, strlen(*text))) != NULL;
}

sps_diagnostic *report_list(sps_context *context, sps_severity severity, const Rule *rule,
                            sps_place place, const char *format, va_list arguments) {
  Arena *arena = &context->report_arena;
  ArenaMark start = arena_mark(arena);
  Report *report = arena_try_alloc(arena, 1, sizeof *report);
  const char *message = try_format(arena, format, arguments);
  Rule kept = *rule; // it may belong to a program that is destroyed first
  if (!report || !message || !try_copy(arena, &place.file) || !try_copy(arena, &kept.name) ||
      !try_copy(arena, &kept.hint) ||
      !VEC_TRY_RESERVE(&context->report_list_arena, &context->reports,
                       context->reports.count + 1)) {
    arena_release(arena, start);
    context->report_lost = true;
    return &context->lost_report;
  }
  report->start = start;
  report->diagnostic = (sps_diagnostic){.severity = severity,
                                        .name = kept.name,
                                        .message = message,
                                        .hint = kept.hint,
                                        .place = place,
                                        .block = SPS_NONE,
                                        .node = SPS_NONE,
                                        .other = SPS_NONE,
                                        .pool = SPS_NONE};
  context->reports.items[context->reports.count++] = report;
  return &report->diagnostic;
}

#define REPORT_ARGUMENTS(made, severity, rule)                                                     \
  va_list arguments;                                                                               \
  va_start(arguments, format);                                                                     \
  sps_diagnostic *(made) = report_list(context, severity, rule, place, format, arguments);         \
  va_end(arguments)

sps_diagnostic *report_error(sps_context *context, const Rule *rule, sps_place place,
                             const char *format, ...) {
  REPORT_ARGUMENTS(made, SPS_ERROR, rule);
  return made;
}

sps_diagnostic *report_warning(sps_context *context, const Rule *rule, sps_place place,
                               const char *format, ...) {
  REPORT_ARGUMENTS(made, SPS_WARNING, rule);
  return made;
}

sps_diagnostic *report_note(sps_context *context, sps_place place, const char *format, ...) {
  REPORT_ARGUMENTS(made, SPS_NOTE, &NOTE);
  return made;
}

sps_status refuse(sps_context *context, const Rule *rule, sps_place place, const char *format,
                  ...) {
  REPORT_ARGUMENTS(made, SPS_ERROR, rule);
  (void)made;
  return settle_status(context, SPS_BAD_INPUT);
}

void reject(sps_context *context, const Rule *rule, sps_place place, const char *format, ...) {
  REPORT_ARGUMENTS(made, SPS_ERROR, rule);
  (void)made;
  unwind(context, SPS_BAD_INPUT);
}

sps_status settle_status(sps_context *context, sps_status status) {
  bool lost = context->report_lost;
  context->report_lost = false;
  return lost ? SPS_NO_MEMORY : status;
}

size_t sps_diagnostic_count(const sps_context *context) { return (size_t)context->reports.count; }

const sps_diagnostic *sps_get_diagnostic(const sps_context *context, size_t index) {
  return index < sps_diagnostic_count(context) ? &context->reports.items[index]->diagnostic : NULL;
}

void sps_drop_diagnostics(sps_context *context, size_t keep_first) {
  if (keep_first < sps_diagnostic_count(context)) {
    arena_release(&context->report_arena, context->reports.items[keep_first]->start);
    context->reports.count = (int32_t)keep_first;
  }
}

void append_place(Text *text, sps_place place) {
  if (place.file) {
    text_format(text, "%s:", place.file);
  }
  if (place.line) {
    text_format(text, "%u:", place.line);
  }
  if (place.line && place.column) {
    text_format(text, "%u:", place.column);
  }
  if (place.file || place.line) {
    text_add_char(text, ' ');
  }
}

const char *severity_name(sps_severity severity) {
  static const char *const names[] = {"note", "warning", "error"};
  return names[severity];
}

static sps_status format_diagnostics(void *argument) {
  Text *text = argument;
  const sps_context *context = text->arena->context;
  for (size_t index = 0; index < sps_diagnostic_count(context); index++) {
    const sps_diagnostic *diagnostic = sps_get_diagnostic(context, index);
    append_place(text, diagnostic->place);
    text_format(text, "%s: %s", severity_name(diagnostic->severity), diagnostic->message);
    if (diagnostic->severity != SPS_NOTE) {
      text_format(text, " [%s]", diagnostic->name);
    }
    text_add_char(text, '\n');
  }
  (void)text_string(text);
  return SPS_OK;
}

const char *sps_diagnostics_text(sps_context *context) {
  arena_reset(&context->text_arena);
  Text text = {.arena = &context->text_arena};
  bool done = protect(context, format_diagnostics, &text) == SPS_OK;
  return done ? text.items : "error: out of memory\n";
}
