// How a part of the library adds to the format. Every member may be NULL, and every hook unwinds.
#ifndef SPS_TEXT_EXTENSION_H
#define SPS_TEXT_EXTENSION_H

#include "text/reader.h"

// A declaration may stand anywhere: `target` is read first, then the other declarations in order,
// and then the remaining statements and the nodes.
typedef struct Statement {
  const char *word;
  bool is_declaration;
  void (*read)(Reader *reader);
} Statement;

typedef struct Writer {
  Text *text;
  Arena *arena; // lasts until the text is written
  const sps_program *program;
  sps_program_info info;
  // By number, each valid in the format and unique in its kind.
  const char **nodes, **tokens, **units, **pools, **pipes, **blocks;
} Writer;

// `name` with '_' for each byte that would end a word or give it another meaning.
const char *as_word(Arena *arena, const char *name);

typedef struct Extension {
  const Statement *statements; // a NULL word after the last
  void (*declared)(Reader *reader);
  // For a name not met before. SPS_NONE leaves it to the next extension, or to the core.
  sps_token (*add_token)(Reader *reader, Span name);
  sps_pool (*add_pool)(Reader *reader, Span name);
  // The core has filled in `info`, and taken id=, pool= and for= only from a signal or a wait.
  void (*before_node)(Reader *reader, sps_node_info *info);
  void (*after_node)(Reader *reader, const sps_node_info *info, sps_node node);
  void (*finish)(Reader *reader); // a document's nodes must be just the text's

  // For sps_write_program. Whole lines, after the units and the pools that connect no pipes; this
  // is also the place to change the writer's names.
  void (*write_head)(Writer *writer);
  void (*write_block)(Writer *writer, sps_block block); // whole lines, before its nodes
  void (*write_node)(Writer *writer, const sps_node_info *info, sps_node node); // " key=value"
} Extension;

extern const Statement CORE_STATEMENTS[];
extern const Extension PRESSURE_EXTENSION;
extern const Extension PIPES_EXTENSION;
extern const Extension PARTIES_EXTENSION;

extern const Extension *const EXTENSIONS[]; // NULL after the last

#define CALL_EXTENSIONS(hook, ...)                                                                 \
  for (const Extension *const *each = EXTENSIONS; *each; each++) {                                 \
    if ((*each)->hook) {                                                                           \
      (*each)->hook(__VA_ARGS__);                                                                  \
    }                                                                                              \
  }

#endif
