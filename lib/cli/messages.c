#include "cli/messages.h"

#include "view/printable.h"

enum { QUOTED_BYTES = 160, LINES_PER_BOOKMARK = 128 };

static const char BOLD[] = "\033[1m";
static const char GREEN[] = "\033[1;32m";
static const char *const SEVERITY_STYLES[] = {"\033[1;36m", "\033[1;35m", "\033[1;31m"};

// A source, with bookmarks as far as it has been quoted.
typedef struct Quotable {
  const Source *source;
  VEC(Lines) bookmarks;
} Quotable;

typedef struct Printer {
  Text *text;
  Arena *arena;
  bool colour;
  Quotable sources[2];
  const char *last_quoted;
} Printer;

static void add_styled(const Printer *printer, const char *style, Span words) {
  text_add(printer->text, printer->colour ? style : "");
  text_add_printable(printer->text, words);
  text_add(printer->text, printer->colour ? "\033[0m" : "");
}

// Its start is NULL if there is no such line.
static Span line_of(Arena *arena, Quotable *quotable, uint32_t number) {
  if (quotable->bookmarks.count == 0) {
    VEC_PUSH(arena, &quotable->bookmarks, lines_begin(quotable->source));
  }
  uint32_t last = (uint32_t)quotable->bookmarks.count - 1;
  Lines lines = quotable->bookmarks.items[MIN(number / LINES_PER_BOOKMARK, last)];
  while (lines.number < number && lines_next(&lines)) {
    if (lines.number / LINES_PER_BOOKMARK == (uint32_t)quotable->bookmarks.count) {
      VEC_PUSH(arena, &quotable->bookmarks, lines);
    }
  }
  return lines.number == number ? lines.line : (Span){0};
}

static Span find_line(Printer *printer, sps_place place) {
  for (size_t index = 0; index < COUNT_OF(printer->sources) && place.file && place.line; index++) {
    const Source *source = printer->sources[index].source;
    if (source && source->text.length && strcmp(source->path, place.file) == 0) {
      return line_of(printer->arena, &printer->sources[index], place.line);
    }
  }
  return (Span){0};
}

static bool continues_character(char byte) { return (byte & 0xc0) == 0x80; }

static void add_caret(const Printer *printer, int margin, Span before) {
  text_format(printer->text, "%*s", margin, "| ");
  for (size_t at = 0; at < before.length; at++) {
    if (!continues_character(before.start[at])) {
      text_add_char(printer->text, before.start[at] == '\t' ? '\t' : ' ');
    }
  }
  add_styled(printer, GREEN, span_of("^"));
  text_add_char(printer->text, '\n');
}

// Of a long line, only the part around the column.
static void add_quote(const Printer *printer, Span line, sps_place place) {
  size_t column = MIN(place.column ? place.column - 1 : 0, line.length);
  size_t first = column > QUOTED_BYTES * 3 / 4 ? column - (QUOTED_BYTES / 2) : 0;
  size_t end = MIN(line.length, first + QUOTED_BYTES);
  int32_t start = printer->text->count;
  text_format(printer->text, "%5u | ", place.line);
  int margin = printer->text->count - start;
  text_add_printable(printer->text, (Span){line.start + first, end - first});
  text_add(printer->text, end < line.length ? "...\n" : "\n");
  if (place.column) {
    add_caret(printer, margin, (Span){line.start + first, column - first});
  }
}

static void add_diagnostic(Printer *printer, const sps_diagnostic *diagnostic) {
  Text place = {.arena = printer->arena};
  sps_place shown = diagnostic->place;
  shown.column = MAX(shown.column, 1); // editors and scripts look for file:line:column
  append_place(&place, shown);
  add_styled(printer, BOLD, place.count ? text_span(&place) : span_of("splitsched: "));
  add_styled(printer, SEVERITY_STYLES[diagnostic->severity],
             span_of(arena_format(printer->arena, "%s: ", severity_name(diagnostic->severity))));
  if (diagnostic->severity == SPS_NOTE) {
    text_add_printable(printer->text, span_of(diagnostic->message));
  } else {
    add_styled(printer, BOLD, span_of(diagnostic->message));
    text_format(printer->text, " [%s]", diagnostic->name);
  }
  text_add_char(printer->text, '\n');
  Span line = find_line(printer, diagnostic->place);
  if (line.start && (line.start != printer->last_quoted || diagnostic->severity != SPS_NOTE)) {
    add_quote(printer, line, diagnostic->place);
  }
  printer->last_quoted = line.start;
}

static void add_hint(const Printer *printer, const char *hint) {
  if (hint) {
    add_styled(printer, GREEN, span_of("  hint: "));
    text_add_printable(printer->text, span_of(hint));
    text_add_char(printer->text, '\n');
  }
}

void write_diagnostics(Text *text, const Job *job, bool colour) {
  Printer printer = {.text = text,
                     .arena = &job->context->scratch,
                     .colour = colour,
                     .sources = {{.source = &job->input}, {.source = job->original}}};
  const char *hint = NULL; // comes after the notes
  for (size_t index = 0; index < sps_diagnostic_count(job->context); index++) {
    const sps_diagnostic *diagnostic = sps_get_diagnostic(job->context, index);
    if (diagnostic->severity != SPS_NOTE) {
      add_hint(&printer, hint);
      hint = diagnostic->hint;
    }
    add_diagnostic(&printer, diagnostic);
  }
  add_hint(&printer, hint);
}

static json_t *diagnostic_json(sps_context *context, const sps_diagnostic *diagnostic) {
  sps_place place = diagnostic->place;
  // These can unwind, so they come before anything that Jansson would have to free.
  ArenaMark mark = arena_mark(&context->scratch);
  const char *message = printable(&context->scratch, diagnostic->message);
  const char *file = printable(&context->scratch, place.file);
  const char *hint = printable(&context->scratch, diagnostic->hint);
  json_t *entry =
      json_pack("{ss ss ss ss? sI sI so* ss*}", "severity", severity_name(diagnostic->severity),
                "name", diagnostic->name, "message", message, "file", file, "line",
                (json_int_t)place.line, "column", (json_int_t)place.column, "id",
                diagnostic->has_id ? json_integer(diagnostic->id) : NULL, "hint", hint);
  arena_release(&context->scratch, mark);
  return entry;
}

void list_diagnostics(json_t *list, sps_context *context) {
  json_t *notes = NULL;
  for (size_t index = 0; index < sps_diagnostic_count(context); index++) {
    const sps_diagnostic *diagnostic = sps_get_diagnostic(context, index);
    json_t *entry = diagnostic_json(context, diagnostic);
    bool is_note = diagnostic->severity == SPS_NOTE;
    int failed = json_array_append_new(is_note && notes ? notes : list, entry);
    if (!failed && !is_note) {
      notes = json_array();
      failed = json_object_set_new(entry, "notes", notes);
    }
    must(context, failed ? SPS_NO_MEMORY : SPS_OK);
  }
}
