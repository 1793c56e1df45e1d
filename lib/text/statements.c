// The statements that every target has.
#include "text/extension.h"
#include "text/lookup.h"

static const Rule OUTSIDE_BLOCK = {"outside-block", "start the first block above the first node"};

static void read_target(Reader *reader) {
  Span name = need_word(reader, "a target's name");
  must_at(reader, name, sps_use_target(reader->program, read_string(reader, name)));
}

static void read_issue(Reader *reader) {
  uint32_t width = (uint32_t)need_integer(reader, "the issue width", 1, SPS_MAX_NODES);
  must_at(reader, reader->head, sps_set_issue_width(reader->program, width));
}

// A target's unit or pool may be declared again, to change its count, but only once.
static void declare(Reader *reader, Names *declared, Span name) {
  int32_t *line = names_slot(declared, name);
  if (*line != SPS_NONE) {
    reject(reader->context, &DUPLICATE_NAME, place_of(reader, name),
           "%.*s '%.*s' is already declared on line %d", SPAN_ARGS(reader->head), SPAN_ARGS(name),
           *line);
  }
  *line = (int32_t)reader->lines.number;
}

static void read_unit(Reader *reader) {
  Span name = need_word(reader, "a name");
  uint32_t copies = (uint32_t)need_integer(reader, "the number of copies", 1, SPS_MAX_COPIES);
  declare(reader, &reader->unit_lines, name);
  must_at(reader, name, sps_add_unit(reader->program, read_string(reader, name), copies, NULL));
}

static void read_pool(Reader *reader) {
  Span name = need_word(reader, "a name");
  uint32_t size = (uint32_t)need_integer(reader, "the number of ids", 1, SPS_MAX_POOL_SIZE);
  declare(reader, &reader->pool_lines, name);
  must_at(reader, name, sps_add_pool(reader->program, read_string(reader, name), size, NULL));
}

static void read_allow(Reader *reader) {
  int64_t first = need_integer(reader, "the first id", INT64_MIN, INT64_MAX);
  int64_t last = need_integer(reader, "the last id", first, INT64_MAX);
  must_at(reader, reader->head, sps_allow_ids(reader->program, first, last));
}

static void read_reserve(Reader *reader) {
  sps_pool pool = pool_named(reader, need_word(reader, "a pool"));
  int64_t last = (int64_t)sps_get_pool(reader->program, pool)->size - 1;
  Span word = need_word(reader, "an id");
  do {
    int64_t id = read_integer(reader, word, "an id of this pool", 0, last);
    must_at(reader, word, sps_reserve_id(reader->program, pool, id));
  } while (take_word(reader, &word));
}

static void read_pin(Reader *reader) {
  Span word;
  sps_pool pool = take_key(reader, "pool", &word) ? pool_named(reader, word) : SPS_NONE;
  bool has_id = take_key(reader, "id", &word);
  int64_t last = pool == SPS_NONE ? INT64_MAX : sps_get_pool(reader->program, pool)->size - 1;
  int64_t id =
      has_id ? read_integer(reader, word, "id", pool == SPS_NONE ? INT64_MIN : 0, last) : 0;
  must_at(reader, reader->head, sps_pin_id(reader->program, pool, has_id ? &id : NULL));
}

static sps_block last_block(const Reader *reader, const char *complaint) {
  sps_program_info info = program_facts(reader->program);
  if (info.is_fragment && complaint) {
    reject(reader->context, &OUTSIDE_BLOCK, place_of(reader, reader->head), "%s", complaint);
  }
  return info.block_count - 1;
}

static bool take_arrow(Reader *reader) {
  Span arrow;
  bool has_arrow = take_word(reader, &arrow);
  if (has_arrow && !span_is(arrow, "->")) {
    reject(reader->context, &BAD_SYNTAX, place_of(reader, arrow),
           "expected '->', between spaces, before the successors");
  }
  return has_arrow;
}

static void read_block(Reader *reader) {
  (void)last_block(reader,
                   reader->document->nodes.count ? "nodes come before the first block" : NULL);
  Span name = need_word(reader, "a name");
  int32_t *block = names_slot(&reader->blocks, name);
  if (*block != SPS_NONE) {
    reject(reader->context, &DUPLICATE_NAME, place_of(reader, name),
           "there is already a block '%.*s'", SPAN_ARGS(name));
  }
  must_at(reader, name,
          sps_add_block(reader->program, read_string(reader, name), reader->lines.number, block));
  if (take_arrow(reader)) {
    Span successor = need_word(reader, "a successor after '->'");
    while (take_word(reader, &successor)) {
    }
  }
}

void link_block(Reader *reader) {
  sps_block from = names_get(&reader->blocks, need_word(reader, "a name"));
  (void)take_arrow(reader);
  for (Span name; take_word(reader, &name);) {
    sps_block to = names_get(&reader->blocks, name);
    if (to == SPS_NONE) {
      reject(reader->context, &UNKNOWN_NAME, place_of(reader, name), "there is no block '%.*s'",
             SPAN_ARGS(name));
    }
    must_at(reader, name, sps_add_successor(reader->program, from, to));
  }
}

static void read_entry(Reader *reader) {
  sps_block block = last_block(reader, "'entry' belongs in a block");
  must_at(reader, reader->head, sps_add_entry(reader->program, block));
}

const Statement CORE_STATEMENTS[] = {
    {"target", true, read_target}, {"issue", true, read_issue},
    {"unit", true, read_unit},     {"pool", true, read_pool},
    {"allow", true, read_allow},   {"reserve", false, read_reserve},
    {"pin", false, read_pin},      {"block", false, read_block},
    {"entry", false, read_entry},  {0}};
