// Reading a text: the declarations, then the nodes and the other statements, then the successors.
#include "graph/program.h"
#include "text/extension.h"
#include "text/lookup.h"

static const Rule UNKNOWN_STATEMENT = {
    "unknown-statement", "a node's name ends in a colon, and a comment starts with //"};

enum { LINES_PER_REPORT = 1 << 16 };

const Extension *const EXTENSIONS[] = {&PRESSURE_EXTENSION, &PIPES_EXTENSION, &PARTIES_EXTENSION,
                                       NULL};

typedef VEC(Lines) Positions;

static const Statement *find_in(const Statement *statement, Span word) {
  while (statement && statement->word && !span_is(word, statement->word)) {
    statement++;
  }
  return statement && statement->word ? statement : NULL;
}

static const Statement *find_statement(Span word) {
  const Statement *statement = find_in(CORE_STATEMENTS, word);
  for (const Extension *const *next = EXTENSIONS; *next && !statement; next++) {
    statement = find_in((*next)->statements, word);
  }
  return statement;
}

static uint32_t offset_of(const Reader *reader, const char *at) {
  return (uint32_t)(at - reader->document->source.text.start);
}

// Splits the current line, and returns the end of its code.
static const char *begin_line(Reader *reader) {
  Span rest = reader->lines.line;
  reader->head = cut_word(&rest);
  reader->next_word = 0;
  return split_words(reader->arena, &reader->words, rest);
}

static void read_statement(Reader *reader, const Statement *statement, const char *code_end) {
  statement->read(reader);
  finish_line(reader);
  StatementText text = {span_between(reader->head.start, code_end), reader->lines.number,
                        statement->is_declaration};
  VEC_PUSH(reader->document->arena, &reader->document->statements, text);
}

static void declare_at(Reader *reader, const Positions *positions) {
  for (int32_t index = 0; index < positions->count; index++) {
    reader->lines = positions->items[index];
    const char *code_end = begin_line(reader);
    read_statement(reader, find_statement(reader->head), code_end);
  }
}

static void read_declarations(Reader *reader) {
  Positions targets = {0};
  Positions others = {0};
  int32_t node_count = 0;
  int32_t block_count = 0;
  for (Lines lines = lines_begin(&reader->document->source); lines_next(&lines);) {
    Span rest = lines.line;
    Span head = cut_word(&rest);
    bool is_node = span_ends(head, ":");
    const Statement *statement = head.length && !is_node ? find_statement(head) : NULL;
    node_count += is_node;
    block_count += span_is(head, "block");
    if (MAX(node_count, block_count) > SPS_MAX_NODES) { // before they fill the memory
      reject(reader->context, &PAST_LIMIT, lines_place(&lines, head.start),
             "a program has at most %d %s", SPS_MAX_NODES, is_node ? "nodes" : "blocks");
    }
    if (statement && statement->is_declaration) {
      Positions *positions = span_is(head, "target") ? &targets : &others;
      VEC_PUSH(reader->arena, positions, lines);
    }
  }
  VEC_RESERVE(reader->document->arena, &reader->document->nodes, node_count);
  declare_at(reader, &targets);
  declare_at(reader, &others);
  CALL_EXTENSIONS(declared, reader);
}

// Any statement may have started a block: a party's program is one.
static void notice_block(Reader *reader) {
  sps_document *document = reader->document;
  sps_program_info info = program_facts(reader->program);
  while (!info.is_fragment && document->block_starts.count < info.block_count) {
    reader->block_first = info.node_count;
    VEC_PUSH(document->arena, &document->block_starts,
             offset_of(reader, span_end(reader->lines.line)));
  }
}

static void read_other_statement(Reader *reader, const char *code_end, Positions *blocks) {
  const Statement *statement = find_statement(reader->head);
  if (!statement) {
    reject(reader->context, &UNKNOWN_STATEMENT, place_of(reader, reader->head),
           memchr(reader->head.start, ':', reader->head.length)
               ? "'%.*s' needs a space after the node's name and its colon"
               : "unknown statement '%.*s'",
           SPAN_ARGS(reader->head));
  }
  if (!statement->is_declaration) {
    read_statement(reader, statement, code_end);
    notice_block(reader);
  }
  if (span_is(reader->head, "block") && reader->words.count > 1) {
    VEC_PUSH(reader->arena, blocks, reader->lines);
  }
}

static void read_node_line(Reader *reader, const char *lead, const char *code_end) {
  if (--reader->head.length == 0) {
    reject(reader->context, &BAD_SYNTAX, place_of(reader, reader->head), "a node needs a name");
  }
  NodeText text = {.lead = offset_of(reader, lead),
                   .name = offset_of(reader, reader->head.start),
                   .code_end = offset_of(reader, code_end),
                   .end = offset_of(reader, span_end(reader->lines.line))};
  read_node(reader, &text);
  finish_line(reader);
  VEC_PUSH(reader->document->arena, &reader->document->nodes, text);
}

// Comments right above a node are its own, except those that open the file.
static void read_body(Reader *reader, Positions *blocks) {
  const Source *source = &reader->document->source;
  ArenaMark mark = arena_mark(&reader->context->scratch);
  const char *lead = NULL;
  for (reader->lines = lines_begin(source); lines_next(&reader->lines);) {
    const char *code_end = begin_line(reader);
    if (span_ends(reader->head, ":")) {
      read_node_line(reader, lead ? lead : reader->lines.line.start, code_end);
    } else if (reader->head.length) {
      read_other_statement(reader, code_end, blocks);
    }
    if (code_end != reader->head.start || code_end == span_end(reader->lines.line)) {
      lead = reader->lines.rest.start;
    }
    if (reader->lines.number % LINES_PER_REPORT == 0) {
      report_progress(reader->context, "reading", offset_of(reader, code_end), source->text.length);
    }
    arena_release(&reader->context->scratch, mark);
  }
}

static sps_status read_all(void *argument) {
  Reader *reader = argument;
  sps_document *document = reader->document;
  Arena *arena = reader->arena = arena_create(reader->context);
  reader->nodes = reader->tokens = reader->units = reader->pools = reader->blocks =
      reader->unit_lines = reader->pool_lines = (Names){.arena = arena};
  must(reader->context, sps_program_create(reader->context, &document->program));
  must(reader->context, sps_set_file(reader->program = document->program, document->source.path));
  Positions blocks = {0};
  read_declarations(reader);
  read_body(reader, &blocks);
  Lines last = reader->lines;
  for (int32_t index = 0; index < blocks.count; index++) {
    reader->lines = blocks.items[index];
    (void)begin_line(reader);
    link_block(reader);
  }
  reader->lines = last;
  CALL_EXTENSIONS(finish, reader);
  document->times_cleared = document->program->times_cleared;
  return SPS_OK;
}

static Span first_newline(const Source *source) {
  Lines lines = lines_begin(source);
  if (!lines_next(&lines) || !lines.ending.length) {
    return span_of("\n");
  }
  return lines.ending;
}

typedef struct Opening {
  Reader reader;
  const Source *source;
  bool copies;
  Arena *arena;
} Opening;

static sps_status open_document(void *argument) {
  Opening *opening = argument;
  Source source = *opening->source;
  require_text(opening->reader.context, &source);
  Arena *arena = opening->arena = arena_create(opening->reader.context);
  if (opening->copies) {
    source.text.start = arena_string(arena, source.text.start, source.text.length);
    source.path = source.path ? arena_string(arena, source.path, strlen(source.path)) : NULL;
  }
  opening->reader.document = NEW_ARRAY(arena, sps_document, 1);
  *opening->reader.document =
      (sps_document){.arena = arena, .source = source, .newline = first_newline(&source)};
  return read_all(&opening->reader);
}

static sps_status try_document(Opening *opening, sps_document **document) {
  Reader *reader = &opening->reader;
  sps_status status = protect(reader->context, open_document, opening);
  if (reader->arena) {
    arena_dispose(reader->arena);
  }
  if (status != SPS_OK && opening->arena) {
    sps_program_destroy(reader->program);
    arena_dispose(opening->arena);
  }
  *document = status == SPS_OK ? reader->document : NULL;
  return status;
}

sps_document *read_document(sps_context *context, const Source *source, bool is_reordering) {
  Opening opening = {.reader = {.context = context, .is_reordering = is_reordering},
                     .source = source};
  sps_document *document = NULL;
  must(context, try_document(&opening, &document));
  return document;
}

sps_status sps_read_text(sps_context *context, const char *file, const char *text, size_t length,
                         sps_document **document) {
  if (!document || (!text && length)) {
    return refuse(context, &BAD_ARGUMENT, NOWHERE, "the text or the document's place is NULL");
  }
  Source source = {file, {text ? text : "", length}};
  return try_document(&(Opening){.reader.context = context, .source = &source, .copies = true},
                      document);
}

void require_nodes_of_text(sps_context *context, const sps_document *document) {
  sps_program_info info = program_facts(document->program);
  if (document->program->times_cleared != document->times_cleared ||
      info.node_count != document->nodes.count ||
      (info.is_fragment ? 0 : info.block_count) != document->block_starts.count) {
    reject(context, &BAD_ARGUMENT, NOWHERE,
           "the document's program was cleared, or has nodes or blocks that its text lacks");
  }
}

void sps_document_destroy(sps_document *document) {
  if (document) {
    sps_program_destroy(document->program);
    arena_dispose(document->arena);
  }
}

sps_program *sps_document_program(const sps_document *document) { return document->program; }
