// A text that has been read: its program, and where each part of that stands in the text.
#ifndef SPS_TEXT_DOCUMENT_H
#define SPS_TEXT_DOCUMENT_H

#include "support/report.h"
#include "support/source.h"

// Offsets into the text.
typedef struct NodeText {
  uint32_t lead;     // the start of the comment lines right above it, or else of its own line
  uint32_t name;     // the start of its name
  uint32_t cycle;    // the start of the value of cycle=, or 0
  uint32_t code_end; // before any comment
  uint32_t end;      // before the end of its line
} NodeText;

typedef struct StatementText {
  Span code;
  uint32_t line;
  bool is_declaration;
} StatementText;

struct sps_document {
  Arena *arena; // holds the document itself
  sps_program *program;
  Source source;
  Span newline; // as the first line ends
  VEC(NodeText) nodes;
  VEC(StatementText) statements;
  IntVec open_choices;        // the signals that are written with no id
  uint64_t times_cleared;     // its program, when the text was read
  VEC(uint32_t) block_starts; // by block: the end of the line that starts it, before its newline
};

// `source` must outlast the document. A node that is repeated or names a later one is bad input,
// unless the text `is_reordering`, which makes it illegal. Unwinds.
sps_document *read_document(sps_context *context, const Source *source, bool is_reordering);

// Rejects a document whose program no longer has just the text's nodes and blocks.
void require_nodes_of_text(sps_context *context, const sps_document *document);

// The bodies of sps_write_schedule and sps_write_program, which refuses parties first. They
// unwind.
void write_schedule(Text *text, const sps_document *document);
void write_program(Text *text, const sps_program *program);

#endif
