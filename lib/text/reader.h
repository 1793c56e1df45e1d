// The reader's state, and what the code for a statement or a node calls to read its line.
//
// All of these reject what is wrong, with its place. A word that nothing has taken by the end
// of its line is wrong too. The scratch arena is released after each line.
#ifndef SPS_TEXT_READER_H
#define SPS_TEXT_READER_H

#include "text/document.h"
#include "text/names.h"
#include "text/words.h"

typedef struct Reader {
  sps_context *context;
  Arena *arena; // lasts until the text is read
  sps_document *document;
  sps_program *program;
  bool is_reordering;
  Lines lines;
  Span head;   // the line's first word: a statement's, or a node's name
  Words words; // the others
  int32_t next_word;
  sps_node block_first;
  Names nodes, tokens, units, pools, blocks;
  Names unit_lines, pool_lines; // where the text declares them
  int32_t known_units, known_pools;
  IntVec reads, writes;

  // Each belongs to the extension of that name, and starts as NULL.
  struct PressureReader *pressure;
  struct PipesReader *pipes;
  struct PartiesReader *parties;
} Reader;

extern const Rule BAD_SYNTAX;
extern const Rule BAD_NUMBER;
extern const Rule UNKNOWN_NAME;
extern const Rule DUPLICATE_NAME;

// `words` lies in the current line.
static inline sps_place place_of(const Reader *reader, Span words) {
  return lines_place(&reader->lines, words.start);
}

// Like `must`, and gives the place of `words` to a diagnostic that has none.
void must_at(const Reader *reader, Span words, sps_status status);

// The next plain word. `what` is as in "a unit's name".
bool take_word(Reader *reader, Span *word);
Span need_word(Reader *reader, const char *what);

bool take_key(Reader *reader, const char *key, Span *value);
Span need_key(Reader *reader, const char *key);

int64_t read_integer(const Reader *reader, Span word, const char *what, int64_t least,
                     int64_t most);
int64_t need_integer(Reader *reader, const char *what, int64_t least, int64_t most);
int64_t take_integer(Reader *reader, const char *key, int64_t least, int64_t most, int64_t absent);

// With a NUL, until the end of the line.
const char *read_string(const Reader *reader, Span word);

// A token is added where it is first named. `name` must last until the text is read.
sps_token token_named(Reader *reader, Span name);
sps_unit unit_named(Reader *reader, Span name);
sps_pool pool_named(Reader *reader, Span name);

// For the core's own files.
void read_node(Reader *reader, NodeText *text);
void link_block(Reader *reader);
void finish_line(const Reader *reader);

#endif
