// Reading a node's line.
#include "text/extension.h"
#include "text/lookup.h"

static const Rule LATER_NODE = {"later-node",
                                "after= and for= name an earlier node of the same block"};
static const Rule TRUNCATED = {"truncated", NULL};

typedef enum Key { UNIT, BUSY, LATENCY, READS, WRITES, AFTER, CYCLE, PIN, ID, POOL, FOR } Key;
enum { KEY_COUNT = FOR + 1 };

#define LITERAL(string) {string, sizeof(string) - 1}
static const Span KEYS[KEY_COUNT] = {LITERAL("unit"),  LITERAL("busy"),   LITERAL("latency"),
                                     LITERAL("reads"), LITERAL("writes"), LITERAL("after"),
                                     LITERAL("cycle"), LITERAL("pin"),    LITERAL("id"),
                                     LITERAL("pool"),  LITERAL("for")};

// The value of each key; `start` is NULL where it is absent.
typedef struct Values {
  Span of[KEY_COUNT];
} Values;

static sps_kind kind_of(Span operation) {
  if (span_is(operation, "signal")) {
    return SPS_SIGNAL;
  }
  if (span_is(operation, "wait")) {
    return SPS_WAIT;
  }
  return span_is(operation, "fence") ? SPS_FENCE : SPS_OPERATION;
}

static void take_values(Reader *reader, sps_kind kind, Values *values) {
  static const Key last_key[] = {
      [SPS_OPERATION] = PIN, [SPS_SIGNAL] = POOL, [SPS_WAIT] = FOR, [SPS_FENCE] = PIN};
  for (Word *word = reader->words.items; word < reader->words.items + reader->words.count; word++) {
    for (Key key = 0; key <= last_key[kind] && word->key.length; key++) {
      if (word->key.start[0] == KEYS[key].start[0] && span_equal(word->key, KEYS[key])) {
        word->taken = !values->of[key].start;
        values->of[key] = word->value;
        break;
      }
    }
  }
}

static bool is_named_later(const Reader *reader, Span name) {
  for (Lines lines = reader->lines; lines_next(&lines);) {
    Span head = cut_word(&lines.line);
    if (span_ends(head, ":") && span_equal((Span){head.start, head.length - 1}, name)) {
      return true;
    }
  }
  return false;
}

// A text that reorders another can lose, repeat or misplace a node, and is then illegal.
static _Noreturn void refuse_order(const Reader *reader) {
  unwind(reader->context, reader->is_reordering ? SPS_ILLEGAL : SPS_BAD_INPUT);
}

static sps_node earlier_node(const Reader *reader, Span name) {
  sps_node node = names_get(&reader->nodes, name);
  if (node >= reader->block_first) {
    return node;
  }
  sps_place place = place_of(reader, name);
  if (span_equal(name, reader->head)) {
    reject(reader->context, &LATER_NODE, place, "'%.*s' cannot follow itself", SPAN_ARGS(name));
  }
  if (is_named_later(reader, name)) {
    report_error(reader->context, &LATER_NODE, place,
                 "'%.*s' comes before '%.*s', which it must follow", SPAN_ARGS(reader->head),
                 SPAN_ARGS(name));
  } else if (node != SPS_NONE) {
    report_error(reader->context, &LATER_NODE, place, "'%.*s' is in another block",
                 SPAN_ARGS(name));
  } else {
    report_error(reader->context, &UNKNOWN_NAME, place, "there is no node '%.*s'", SPAN_ARGS(name));
  }
  refuse_order(reader);
}

// The next item of a list that is not empty.
static bool next_item(Span *list, Span *item) {
  while (list->length) {
    *item = span_cut(list, ',');
    if (item->length) {
      return true;
    }
  }
  return false;
}

static uint32_t read_tokens(Reader *reader, Span list, IntVec *tokens) {
  tokens->count = 0;
  for (Span name; next_item(&list, &name);) {
    sps_token token = token_named(reader, name);
    VEC_PUSH(reader->arena, tokens, token);
  }
  return (uint32_t)tokens->count;
}

static uint32_t read_cycles(const Reader *reader, const Values *values, Key key) {
  Span value = values->of[key];
  return value.start ? (uint32_t)read_integer(reader, value, KEYS[key].start, 0, SPS_MAX_CYCLES)
                     : 1;
}

static uint32_t read_pin(const Reader *reader, Span value) {
  if (!span_is(value, "order") && !span_is(value, "place")) {
    reject(reader->context, &BAD_SYNTAX, place_of(reader, value),
           "pin is 'order' or 'place', not '%.*s'", SPAN_ARGS(value));
  }
  return span_is(value, "order") ? SPS_PINNED : SPS_IMMOVABLE;
}

static void read_barrier(Reader *reader, const Values *values, sps_node_info *info) {
  if (values->of[POOL].start) {
    info->pool = pool_named(reader, values->of[POOL]);
  }
  if (values->of[ID].start) {
    info->flags |= SPS_HAS_ID;
    info->id = read_integer(reader, values->of[ID], "id", INT64_MIN, INT64_MAX);
  }
  if (values->of[FOR].start) {
    info->signal = earlier_node(reader, values->of[FOR]);
  }
}

static void read_info(Reader *reader, const Values *values, sps_node_info *info) {
  info->unit = values->of[UNIT].start ? unit_named(reader, values->of[UNIT]) : SPS_NONE;
  info->busy = read_cycles(reader, values, BUSY);
  info->latency = read_cycles(reader, values, LATENCY);
  info->flags = values->of[PIN].start ? read_pin(reader, values->of[PIN]) : 0;
  info->read_count = read_tokens(reader, values->of[READS], &reader->reads);
  info->write_count = read_tokens(reader, values->of[WRITES], &reader->writes);
  info->reads = reader->reads.items;
  info->writes = reader->writes.items;
  read_barrier(reader, values, info);
}

// NAME, or NAME:DELAY.
static void read_edge(const Reader *reader, Span name, sps_node to) {
  int32_t delay = SPS_NONE;
  sps_node from = names_get(&reader->nodes, name);
  const char *colon = from == SPS_NONE ? memrchr(name.start, ':', name.length) : NULL;
  if (colon) {
    Span digits = span_between(colon + 1, span_end(name));
    delay = (int32_t)read_integer(reader, digits, "a delay", 0, SPS_MAX_CYCLES);
    name = span_between(name.start, colon);
  }
  from = from < reader->block_first ? earlier_node(reader, name) : from;
  must_at(reader, name, sps_add_edge(reader->program, from, to, delay));
}

static void name_node(Reader *reader, sps_node node) {
  int32_t *known = names_slot(&reader->nodes, reader->head);
  if (*known >= reader->block_first) {
    sps_node_info first = node_in(reader->program, *known);
    report_error(reader->context, &DUPLICATE_NAME, place_of(reader, reader->head),
                 "there is already a node '%s', on line %u", first.name, first.line);
    refuse_order(reader);
  }
  *known = node;
}

// An empty list is allowed, but not as the file's very last bytes.
static void require_whole(const Reader *reader) {
  Span line = reader->lines.line;
  const char *end = span_end(VEC_LAST(&reader->words).value);
  if (!reader->lines.ending.length && end == span_end(line) && (end[-1] == '=' || end[-1] == ',')) {
    reject(reader->context, &TRUNCATED, lines_place(&reader->lines, end),
           "the file ends in the middle of a node");
  }
}

void read_node(Reader *reader, NodeText *text) {
  Span operation = need_word(reader, "an operation");
  require_whole(reader);
  sps_node_info info;
  sps_node_init(&info);
  info.kind = kind_of(operation);
  info.name = read_string(reader, reader->head);
  info.operation = read_string(reader, operation);
  info.line = reader->lines.number;
  info.column = place_of(reader, reader->head).column;
  Values values = {0};
  take_values(reader, info.kind, &values);
  read_info(reader, &values, &info);
  if (values.of[CYCLE].start) {
    (void)read_integer(reader, values.of[CYCLE], "cycle", 0, UINT32_MAX);
    text->cycle = (uint32_t)(values.of[CYCLE].start - reader->document->source.text.start);
  }
  CALL_EXTENSIONS(before_node, reader, &info);
  sps_node node = SPS_NONE;
  must_at(reader, reader->head, sps_add_node(reader->program, &info, &node));
  for (Span name; next_item(&values.of[AFTER], &name);) {
    read_edge(reader, name, node);
  }
  name_node(reader, node);
  if (info.kind == SPS_SIGNAL && !(info.flags & SPS_HAS_ID)) {
    VEC_PUSH(reader->document->arena, &reader->document->open_choices, node);
  }
  CALL_EXTENSIONS(after_node, reader, &info, node);
}
