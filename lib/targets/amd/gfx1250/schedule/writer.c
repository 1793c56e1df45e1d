// Comments move with their instruction, and each keeps its source location. Debug labels delimit
// address ranges, which must not turn inside out, so they stay where they are in the count of
// instructions.
#include "targets/amd/gfx1250/schedule/writer.h"

#include <ctype.h>

enum { ADDRESS_DIGITS = 12 }; // in a disassembly

typedef enum LineKind { LINE_COMMENT, LINE_LOCATION, LINE_FILE, LINE_LABEL } LineKind;

// The lines before an instruction's own.
typedef struct Preamble {
  Span rest;
  Span line; // with its end, and all the lines of a block comment that starts in it
  LineKind kind;
} Preamble;

static Preamble preamble_of(const Instruction *instruction) {
  return (Preamble){.rest = {instruction->text.start, instruction->line_at}};
}

static const char *end_of_string(const char *at) {
  for (at++; *at != '"' && *at != '\n'; at++) {
    at += at[0] == '\\' && at[1] != '\n';
  }
  return at + (*at == '"');
}

// Where a comment starts that runs to the end of the line, or else that end.
static const char *end_of_statement(const char *code, const char *last) {
  const char *at = code;
  while (*code != '#' && *at != '\n' && *at != ';' && (at[0] != '/' || at[1] != '/')) {
    at = skip_comments(*at == '"' ? end_of_string(at) : at + 1, last);
  }
  return at;
}

static bool is_directive(Span line, const char *name) {
  return span_starts(line, name) && line.length > strlen(name) &&
         is_blank(line.start[strlen(name)]);
}

// llc's notes on a block, and its marks round inline assembly, are as good as labels.
static LineKind classify(Span line) {
  if (line.length == 0 || line.start[0] == '/' || line.start[0] == '#') {
    return LINE_COMMENT;
  }
  if (line.start[0] == ';') {
    return span_starts(line, "; %bb.") || span_starts(line, ";;#ASM") ? LINE_LABEL : LINE_COMMENT;
  }
  if (is_directive(line, ".loc")) {
    return LINE_LOCATION;
  }
  return is_directive(line, ".file") ? LINE_FILE : LINE_LABEL;
}

static bool next_line(Preamble *preamble) {
  if (preamble->rest.length == 0) {
    return false;
  }
  const char *start = preamble->rest.start;
  const char *limit = span_end(preamble->rest);
  const char *code = skip_comments(start, limit - 1);
  const char *end = memchr(code, '\n', (size_t)(limit - code));
  if (memchr(code, '*', (size_t)(end - code))) {
    const char *last = end_of_statement(code, limit - 1);
    end = memchr(last, '\n', (size_t)(limit - last));
  }
  preamble->rest = span_between(end + 1, limit);
  preamble->line = span_between(start, end + 1);
  preamble->kind = classify(span_trim(span_between(code, end)));
  return true;
}

static void find_locations(Writer *writer) {
  const Listing *listing = writer->listing;
  writer->locations = NEW_ARRAY(writer->output->arena, Span, listing->instructions.count);
  writer->line_kinds = ZERO_ARRAY(writer->output->arena, uint8_t, listing->instructions.count);
  Span location = {0};
  for (int32_t i = 0; i < listing->instructions.count; i++) {
    const Instruction *instruction = &listing->instructions.items[i];
    for (Preamble lines = preamble_of(instruction); next_line(&lines);) {
      location = lines.kind == LINE_LOCATION ? lines.line : location;
      writer->line_kinds[i] |= (uint8_t)(1 << lines.kind);
    }
    writer->locations[i] = location;
  }
}

static Span location_of(const Writer *writer, const Instruction *instruction) {
  return writer->locations[instruction - writer->listing->instructions.items];
}

static void add_line_end(Text *text, Span like) {
  text_add(text, span_ends(like, "\r\n") ? "\r\n" : "\n");
}

// A copy of a .loc line has neither its comments nor its marks of one place.
static void add_bare_location(Text *text, Span line) {
  const char *last = span_end(line) - 1;
  text_add_span(text, span_between(line.start, span_trim(line).start));
  const char *gap = "";
  for (const char *at = skip_comments(line.start, last); !ends_code(at);) {
    Span word = {at, 0};
    while (!is_blank(at[word.length]) && !ends_code(at + word.length)) {
      word.length++;
    }
    word.length += word.length == 0; // a blank that the reader takes for a token
    if (!span_is(word, "prologue_end") && !span_is(word, "epilogue_begin")) {
      text_add(text, gap);
      text_add_span(text, word);
      gap = " ";
    }
    at = skip_comments(span_end(word), last);
  }
  add_line_end(text, line);
}

static void repeat_location(Writer *writer, const Instruction *instruction) {
  Span location = location_of(writer, instruction);
  if (location.length && location.start != writer->location.start) {
    add_bare_location(writer->output, location);
  }
  writer->location = location;
}

// llc's and llvm-objdump's notes on a line are false without it.
static bool is_tool_note(Span comment) {
  Span words =
      span_trim(span_between(comment.start + 1 + (*comment.start == '/'), span_end(comment)));
  size_t digits = 0;
  while (digits < words.length && isxdigit((unsigned char)words.start[digits])) {
    digits++;
  }
  return span_starts(words, "msbs:") || span_starts(words, "encoding: [") ||
         (digits == ADDRESS_DIGITS && words.start[digits] == ':');
}

// What follows such a note in another `//` or `;` is the user's.
static Span without_tool_notes(Span comment) {
  while (comment.length && is_tool_note(comment)) {
    const char *at = comment.start + 2;
    while (at < span_end(comment) && *at != ';' && (at[0] != '/' || at[1] != '/')) {
      at++;
    }
    comment = span_between(at, span_end(comment));
  }
  return comment;
}

// The comments on the line of a dropped instruction stay, on a line of their own.
static void write_remarks(const Writer *writer, const Instruction *dropped) {
  Span line = own_line(dropped);
  Span gap = indent_of(dropped);
  bool has_remark = false;
  for (const char *at = end_of_code(line.start); *at != '\n'; at = end_of_code(at)) {
    bool is_block = at[0] == '/' && at[1] == '*';
    Span comment =
        span_between(at, is_block ? skip_comments(at, span_end(line) - 1) : span_end(line) - 1);
    at = span_end(comment);
    comment = is_block ? comment : without_tool_notes(comment);
    if (comment.length) {
      text_add_span(writer->output, gap);
      comment.length -= span_ends(comment, "\r");
      text_add_span(writer->output, comment);
      gap.length = 0;
      has_remark = true;
    }
  }
  if (has_remark) {
    add_line_end(writer->output, line);
  }
}

static void write_lines(Writer *writer, const Instruction *first, const Instruction *end,
                        LineKind kind) {
  for (const Instruction *at = first; at < end; at++) {
    bool has_some = writer->line_kinds[at - writer->listing->instructions.items] >> kind & 1;
    for (Preamble lines = preamble_of(at); has_some && next_line(&lines);) {
      if (lines.kind == kind) {
        text_add_span(writer->output, lines.line);
        writer->location = kind == LINE_LOCATION ? lines.line : writer->location;
      }
    }
    if (kind == LINE_COMMENT && at->kind >= KIND_WAIT) {
      write_remarks(writer, at);
    }
  }
}

static void copy_up_to(Writer *writer, const Instruction *end) {
  for (; writer->next < end; writer->next++) {
    text_add_span(writer->output, writer->next->text);
  }
}

// Bookkeeping -------------------------------------------------------------------------------------

static void add_hex(Text *text, unsigned value) {
  text_add(text, " 0x");
  for (int shift = 12; shift >= 0; shift -= 4) {
    if (value >> shift || shift == 0) {
      text_add_char(text, "0123456789abcdef"[value >> shift & 15]);
    }
  }
}

static void add_alu_field(Text *text, const char *name, uint8_t count) {
  if (count != NO_WAIT) {
    text_format(text, " depctr_%s(%d)", name, count);
  }
}

static void add_wait(Text *text, const uint8_t *waits) {
  static const char *const NAMES[] = {"_loadcnt",   "_storecnt", "_dscnt", "_kmcnt",
                                      "_tensorcnt", "_asynccnt", "_xcnt"};
  text_add(text, "s_wait");
  if (waits[VA_VDST] != NO_WAIT || waits[VM_VSRC] != NO_WAIT) {
    text_add(text, "_alu");
    add_alu_field(text, "va_vdst", waits[VA_VDST]);
    add_alu_field(text, "vm_vsrc", waits[VM_VSRC]);
    return;
  }
  unsigned immediate = 0;
  for (int counter = 0; counter <= XCNT; counter++) {
    if (waits[counter] != NO_WAIT) {
      text_add(text, NAMES[counter]);
      immediate = immediate << 8 | waits[counter];
    }
  }
  add_hex(text, immediate);
}

static void add_delay(Text *text, unsigned delay) {
  static const char *const DEPENDENCES[] = {
      "",           "VALU_DEP_1",    "VALU_DEP_2",    "VALU_DEP_3",
      "VALU_DEP_4", "TRANS32_DEP_1", "TRANS32_DEP_2", "TRANS32_DEP_3",
      "",           "SALU_CYCLE_1"};
  static const char *const SKIPS[] = {"SAME", "NEXT", "SKIP_1", "SKIP_2", "SKIP_3", "SKIP_4"};
  text_add(text, "s_delay_alu instid0(");
  text_add(text, DEPENDENCES[delay & 15]);
  if (delay >> 7) {
    text_add(text, ") | instskip(");
    text_add(text, SKIPS[delay >> 4 & 7]);
    text_add(text, ") | instid1(");
    text_add(text, DEPENDENCES[delay >> 7]);
  }
  text_add_char(text, ')');
}

// Regions -----------------------------------------------------------------------------------------

typedef struct Pen {
  Writer *writer;
  const Region *region;
  Span indent;
  int32_t banks;
} Pen;

static Text *start_line(const Pen *pen, const char *text) {
  text_add_span(pen->writer->output, pen->indent);
  text_add(pen->writer->output, text);
  return pen->writer->output;
}

static void write_bookkeeping(Pen *pen, const Step *step) {
  if (step->kind == STEP_WAIT) {
    add_wait(start_line(pen, ""), step->waits);
  } else if (step->kind == STEP_BANKS) { // the high byte holds the banks before, as llc has it
    add_hex(start_line(pen, "s_set_vgpr_msb"), (unsigned)(pen->banks << 8 | step->value));
    pen->banks = step->value;
  } else if (step->kind != STEP_NODE) {
    start_line(pen, step->kind == STEP_VNOP ? "v_nop" : "s_nop 0");
  } else if (step->delay) {
    add_delay(start_line(pen, ""), step->delay);
  } else if (step->clause) {
    add_hex(start_line(pen, "s_clause"), step->clause - 1U);
  } else {
    return;
  }
  text_add_span(pen->writer->output, pen->region->listing->newline);
}

// What stood before dropped bookkeeping belongs to the next instruction.
static void write_preamble(const Pen *pen, int32_t node, LineKind kind) {
  const Region *region = pen->region;
  const Node *nodes = region->nodes.items;
  write_lines(pen->writer, node > 0 ? nodes[node - 1].instruction + 1 : region->first,
              node < region->nodes.count ? nodes[node].instruction + 1 : region->end, kind);
}

// Writes a node, from the first step of its bookkeeping. Returns the step after it.
static const Step *write_node(Pen *pen, const Step *step, int32_t ordinal) {
  const Step *own = step;
  while (own->kind != STEP_NODE) {
    own++;
  }
  const Instruction *instruction = pen->region->nodes.items[own->value].instruction;
  write_preamble(pen, ordinal, LINE_LABEL);
  write_preamble(pen, own->value, LINE_LOCATION);
  repeat_location(pen->writer, instruction);
  write_preamble(pen, own->value, LINE_COMMENT);
  for (; step <= own; step++) {
    write_bookkeeping(pen, step);
  }
  text_add_span(pen->writer->output, own_line(instruction));

  return step;
}

void write_region(Writer *writer, const Region *region, const Steps *steps) {
  if (!writer->locations) {
    find_locations(writer);
  }
  if (writer->next < region->first) {
    copy_up_to(writer, region->first);
    writer->location = location_of(writer, region->first - 1);
  }
  Pen pen = {writer, region, indent_of(region->nodes.items[0].instruction), region->first->banks};
  write_lines(writer, region->first, region->end, LINE_FILE);
  const Step *step = steps->items;
  for (int32_t ordinal = 0; ordinal < region->nodes.count; ordinal++) {
    step = write_node(&pen, step, ordinal);
  }
  write_preamble(&pen, region->nodes.count, LINE_LABEL);
  write_preamble(&pen, region->nodes.count, LINE_LOCATION);
  write_preamble(&pen, region->nodes.count, LINE_COMMENT);
  for (; step < steps->items + steps->count; step++) {
    write_bookkeeping(&pen, step);
  }
  const Listing *listing = writer->listing;
  writer->next = region->end;
  if (region->end < listing->instructions.items + listing->instructions.count &&
      location_of(writer, region->end).start == location_of(writer, region->end - 1).start) {
    repeat_location(writer, region->end);
  }
}

void write_line_before(Writer *writer, const Instruction *instruction, const char *line) {
  copy_up_to(writer, instruction);
  text_add_span(writer->output, indent_of(instruction));
  text_add(writer->output, line);
  text_add_span(writer->output, writer->listing->newline);
}

void write_wait_before(Writer *writer, const Instruction *instruction, Counter counter,
                       uint8_t count) {
  uint8_t waits[COUNTER_COUNT];
  memset(waits, NO_WAIT, COUNTER_COUNT);
  waits[counter] = count;
  Text line = {.arena = writer->output->arena};
  add_wait(&line, waits);
  write_line_before(writer, instruction, text_string(&line));
}

void drop_instruction(Writer *writer, const Instruction *instruction) {
  copy_up_to(writer, instruction);
  text_add_span(writer->output, (Span){instruction->text.start, instruction->line_at});
  write_remarks(writer, instruction);
  writer->next++;
}

void finish_writing(Writer *writer) {
  const Listing *listing = writer->listing;
  copy_up_to(writer, listing->instructions.items + listing->instructions.count);
  text_add_span(writer->output, listing->tail);
}
