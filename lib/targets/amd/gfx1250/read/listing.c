// Reads a file statement by statement, and then runs the passes that need all of it.
#include "targets/amd/gfx1250/read/reader.h"

static bool is_debug_label(Span name) { return span_starts(name, ".Ltmp"); }

static void define_label(Reader *reader, Span name) {
  reader->line_has_label = true;
  if (reader->has_added_labels && span_starts(name, ADDED_LABEL)) {
    reader->line--; // the user's file has no such line
  }
  if (is_debug_label(name) && !reader->keeps_debug_labels && at_statement_end(reader)) {
    reader->line_stays_folded = true;
    return;
  }
  const char *start = name.start;
  if (is_digit(*start)) {
    symbol_named(reader, name)->value++;
    name = local_label(reader, name, 0);
  }
  Symbol *symbol = symbol_named(reader, name);
  if (symbol->label != SPS_NONE) {
    reject(reader->context, &BAD_ASSEMBLY, here(reader), "the label `%.*s` is defined twice",
           SPAN_ARGS(name));
  }
  Instruction *holder = add_instruction(reader, KIND_DIRECTIVE, start);
  holder->flags |= IS_FENCE;
  holder->special = span_starts(name, ".Lfunc_end") ? OP_FUNCTION_END : OP_ORDINARY;
  holder->signature = hash_span(1, name);
  holder->value = reader->in_code ? (int32_t)(symbol - reader->symbols.items) + 1 : 0;
  symbol->label = reader->listing->instructions.count - 1;
}

// The lines of llvm-objdump that are not assembly: its heading, "<name>:" and "...".
static bool read_dump_line(Reader *reader, Span first) {
  Span line = span_trim(span_between(first.start, line_end(reader)));
  const char *open = span_find(line, " <");
  bool is_label = is_digit(*first.start) && open && span_ends(line, ">:");
  if (!is_label && !span_find(line, "file format elf") &&
      !span_starts(line, "Disassembly of section") && !span_is(line, "...") &&
      !(is_digit(*first.start) && span_find(line, ":  R_AMDGPU_"))) {
    return false;
  }
  Span name = is_label ? span_between(open + 2, span_end(line) - 2) : (Span){0};
  reader->at = span_end(line);
  if (name.length && symbol_named(reader, name)->label == SPS_NONE) {
    define_label(reader, name);
  } else {
    name.length = 0;
  }
  if (!reader->frames.count) {
    VEC_PUSH(reader->arena, &reader->dump_lines, (DumpLine){line, name});
  }
  return true;
}

static bool is_mnemonic_like(Span word) {
  return word.length > 2 && word.start[1] == '_' && (word.start[0] == 's' || word.start[0] == 'v');
}

// `before` is the number of instructions before the statement was read.
static void note_folded(Reader *reader, Span text, int32_t before) {
  bool adds = reader->listing->instructions.count > before;
  uint32_t line = adds ? newest(reader)->line : reader->line;
  VEC_PUSH(reader->arena, &reader->listing->folded,
           (Folded){.line = (int32_t)line, .adds = adds, .text = text});
}

static void settle_folded(Reader *reader, int32_t first) {
  Listing *listing = reader->listing;
  listing->folded.count = reader->line_stays_folded ? first : listing->folded.count;
  for (int32_t index = first; index < listing->folded.count; index++) {
    listing->folded.items[index].statement = span_between(reader->statement, line_end(reader) + 1);
  }
  reader->line_has_label = reader->line_stays_folded = false;
}

// Returns true after a label, which another statement may follow.
static bool read_statement(Reader *reader) {
  if (at_statement_end(reader) || *reader->at == '#') {
    return false;
  }
  int32_t before = reader->listing->instructions.count;
  const char *start = reader->at;
  reader->statement = reader->frames.count ? reader->statement : reader->at;
  Span word = *reader->at == '"' ? take_string(reader) : take_name(reader);
  if (span_is(word, ".loc") || span_is(word, ".file")) {
    reader->line_stays_folded = true;
    if (memchr(reader->at, '*', (size_t)(line_end(reader) - reader->at))) {
      hash_rest(reader); // a block comment may run on for lines
    }
    return false;
  }
  bool may_be_dump = !reader->listing->instructions.count || !is_name_start(*word.start) ||
                     *word.start == 'D' || span_is(word, "...");
  if (may_be_dump && !is_mnemonic_like(word) && read_dump_line(reader, word)) {
    reader->line_stays_folded = true;
    return false;
  }
  char next = peek(reader);
  if (word.length && next == ':') {
    reader->at++;
    Span label = span_between(start, reader->at);
    define_label(reader, word);
    if (reader->frames.count) {
      note_folded(reader, label, before);
    }
    return true;
  }
  if (!word.length || !is_name_start(*word.start)) {
    reader->at = MAX(word.start, reader->frames.count ? word.start : reader->line_start);
    expected(reader, "an instruction, a label or a directive");
  }
  if (next == '=') {
    reader->at++;
    open_directive(reader, word.start);
    read_assignment(reader, word);
    newest(reader)->signature = reader->hash;
  } else if (reader->macros.count && call_macro(reader, word)) {
    return false;
  } else {
    (*word.start == '.' ? read_directive : read_instruction)(reader, word);
  }
  if ((reader->frames.count || reader->line_has_label) && !reader->line_stays_folded) {
    note_folded(reader, span_between(start, line_end(reader)), before);
  }
  return false;
}

// Reads one line of the file, with all that it expands to.
static void read_line(Reader *reader) {
  int32_t first_folded = reader->listing->folded.count;
  do {
    while (read_statement(reader)) {
    }
    while (reader->frames.count && !next_line(reader)) {
      Frame frame = VEC_POP(&reader->frames);
      reader->at = frame.at;
      reader->end = frame.end;
    }
  } while (reader->frames.count);
  settle_folded(reader, first_folded);
}

// `first` is the number that the line's first instruction would have.
static void hand_out_text(Reader *reader, int32_t first, const char *start, bool extends) {
  Instruction *instructions = reader->listing->instructions.items;
  int32_t count = reader->listing->instructions.count;
  if (first == count && !extends) {
    return;
  }
  reader->at = line_end(reader);
  const char *end = reader->at + 1;
  if (extends) {
    Instruction *owner = &instructions[first - 1];
    owner->text = span_between(owner->text.start, end);
  } else {
    instructions[first].text = span_between(reader->unowned, end);
    instructions[first].line_at = (uint32_t)(start - reader->unowned);
    first++;
  }
  for (; first < count; first++) {
    instructions[first].text = (Span){end, 0};
    instructions[first].flags |= IS_FENCE;
  }
  reader->unowned = end;
}

static void read_lines(Reader *reader) {
  const Listing *listing = reader->listing;
  do {
    int32_t first = listing->instructions.count;
    const char *start = reader->at;
    uint64_t before = first ? newest(reader)->signature : 0;
    read_line(reader);
    bool extends = first && listing->instructions.items[first - 1].signature != before;
    hand_out_text(reader, first, start, extends);
  } while (next_line(reader));
  if (reader->conditions.count) {
    sps_place place = {listing->source->path, (uint32_t)VEC_LAST(&reader->conditions), 1};
    reject(reader->context, &TRUNCATED_ASSEMBLY, place, "no `.endif` follows");
  }
  reader->listing->tail = span_between(reader->unowned, reader->end);
}

static bool names_debug_label(const Reader *reader) {
  for (int32_t index = 0; index < reader->references.count; index++) {
    const Value *value = &reader->references.items[index].value;
    if (is_debug_label(value->symbol) || is_debug_label(value->base)) {
      return true;
    }
  }
  return false;
}

static void read_text(Reader *reader, Span text, const Listing *like) {
  Listing *listing = reader->listing;
  Arena *arena = reader->arena;
  const char *start = text.start + (span_starts(text, "\xef\xbb\xbf") ? 3 : 0);
  *reader = (Reader){.context = arena->context,
                     .arena = arena,
                     .listing = listing,
                     .at = start,
                     .end = span_end(text),
                     .line_start = start,
                     .unowned = text.start,
                     .line = 1,
                     .symbol_numbers = {.arena = arena},
                     .token_numbers = {.arena = arena},
                     .macro_numbers = {.arena = arena},
                     .code_section = span_of(".text"),
                     .in_code = true,
                     .keeps_debug_labels = reader->keeps_debug_labels,
                     .has_added_labels = reader->has_added_labels};
  listing->text = text;
  listing->instructions.count = listing->operands.count = listing->token_names.count = 0;
  listing->buffers.count = listing->folded.count = 0;
  listing->freeze.reason = NULL;
  size_t guess = like ? (size_t)like->instructions.count * 5 / 4 : text.length / 32;
  VEC_RESERVE(arena, &listing->instructions, MIN(guess, (size_t)MOST_INSTRUCTIONS));
  VEC_RESERVE(arena, &listing->operands, 4 * MIN(guess, (size_t)MOST_INSTRUCTIONS));
  for (int32_t index = 0; like && index < like->token_names.count; index++) {
    (void)token_bit(reader, like->token_names.items[index]);
  }
  if (start != text.start) { // the byte-order mark must stay first
    add_instruction(reader, KIND_DIRECTIVE, start)->flags |= IS_FENCE;
    newest(reader)->text = span_between(text.start, start);
    reader->unowned = start;
  }
  read_lines(reader);
}

static Span with_line_feeds(Arena *arena, const Source *source) {
  char separator = lines_begin(source).separator;
  if (separator == '\n' && span_ends(source->text, "\n")) {
    return source->text;
  }
  Text text = {.arena = arena};
  text_add_span(&text,
                (Span){source->text.start, MIN(source->text.length, (size_t)MAX_SOURCE_BYTES)});
  for (int32_t at = 0; separator == '\r' && at < text.count; at++) {
    text.items[at] = text.items[at] == '\r' ? '\n' : text.items[at];
  }
  if (!span_ends(text_span(&text), "\n")) {
    text_add(&text, span_find(text_span(&text), "\r\n") ? "\r\n" : "\n");
  }
  return text_span(&text);
}

void restore_spelling(const Listing *listing, Text *text) {
  Span source = listing->source->text;
  if (!listing->is_disassembly && span_equal(text_span(text), listing->text)) {
    text->count = 0;
    text_add_span(text, source);
    return;
  }
  char separator = lines_begin(listing->source).separator;
  if (span_end(source)[-1] != separator && span_ends(text_span(text), "\n")) {
    text->count -= span_ends(text_span(text), "\r\n") ? 2 : 1;
  }
  for (int32_t at = 0; separator == '\r' && at < text->count; at++) {
    text->items[at] = text->items[at] == '\n' ? '\r' : text->items[at];
  }
}

const Listing *read_listing(Arena *arena, const Source *source, const Listing *like) {
  Listing *listing = ZERO_ARRAY(arena, Listing, 1);
  listing->source = source;
  listing->mnemonics = like ? like->mnemonics : list_mnemonics(arena);
  listing->assumed_modes = like ? like->assumed_modes : 0;
  Span text = with_line_feeds(arena, source);
  const char *feed = span_find(text, "\n");
  listing->newline = span_of(feed > text.start && feed[-1] == '\r' ? "\r\n" : "\n");
  Reader reader = {.arena = arena, .listing = listing};
  read_text(&reader, text, like);
  listing->is_disassembly = reader.dump_lines.count > 0;
  bool needs_labels = reader.has_offset_targets || listing->is_disassembly;
  if (needs_labels || names_debug_label(&reader)) {
    reader.keeps_debug_labels = names_debug_label(&reader);
    reader.has_added_labels = needs_labels;
    read_text(&reader, needs_labels ? as_assembly(&reader) : text, like);
  }
  find_blocks(&reader);
  build_graph(&reader);
  find_functions(&reader);
  pin_groups(&reader);
  resolve_modes(&reader);
  return listing;
}
