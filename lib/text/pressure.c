// The statements for register pressure.
#include "text/extension.h"
#include "text/lookup.h"

static sps_class find_class(const sps_program *program, Span name) {
  for (sps_class index = 0; index < sps_class_count(program); index++) {
    if (span_is(name, sps_get_class(program, index)->name)) {
      return index;
    }
  }
  return SPS_NONE;
}

static void read_class(Reader *reader) {
  Span name = need_word(reader, "a name");
  uint32_t limit = (uint32_t)need_integer(reader, "the limit", 0, SPS_MAX_PRESSURE);
  if (find_class(reader->program, name) != SPS_NONE) {
    reject(reader->context, &DUPLICATE_NAME, place_of(reader, name),
           "there is already a class '%.*s'", SPAN_ARGS(name));
  }
  must_at(reader, name, sps_add_class(reader->program, read_string(reader, name), limit, NULL));
}

// Tokens stand between blanks or commas. `rest` starts empty.
static bool take_token(Reader *reader, Span *rest, Span *name) {
  *name = (Span){0};
  while (name->length == 0 && (rest->length || take_word(reader, rest))) {
    *name = span_cut(rest, ',');
  }
  return name->length > 0;
}

static void read_token(Reader *reader) {
  Span class_name = need_key(reader, "class");
  sps_class register_class = find_class(reader->program, class_name);
  if (register_class == SPS_NONE) {
    reject(reader->context, &UNKNOWN_NAME, place_of(reader, class_name), "there is no class '%.*s'",
           SPAN_ARGS(class_name));
  }
  uint32_t size = (uint32_t)take_integer(reader, "size", 0, SPS_MAX_PRESSURE, 1);
  for (Span name, rest = need_word(reader, "a token"); take_token(reader, &rest, &name);) {
    sps_token token = token_named(reader, name);
    if (sps_token_class(reader->program, token, NULL) != SPS_NONE) {
      reject(reader->context, &DUPLICATE_NAME, place_of(reader, name),
             "token '%.*s' already has a class", SPAN_ARGS(name));
    }
    must_at(reader, name, sps_set_token_class(reader->program, token, register_class, size));
  }
}

static void read_live(Reader *reader) {
  sps_side side = span_is(reader->head, "live-in") ? SPS_LIVE_IN : SPS_LIVE_OUT;
  sps_block block = program_facts(reader->program).block_count - 1;
  for (Span name, rest = {0}; take_token(reader, &rest, &name);) {
    must_at(reader, name, sps_add_live(reader->program, block, side, token_named(reader, name)));
  }
}

static void read_runs(Reader *reader) {
  Span name = need_word(reader, "a unit");
  uint32_t cycles = (uint32_t)need_integer(reader, "the cost of a run", 0, SPS_MAX_CYCLES);
  must_at(reader, name, sps_set_run_cost(reader->program, unit_named(reader, name), cycles));
}

// A name that might be another's, or not a word, gives way to the class's number.
static const char *class_word(const Writer *writer, sps_class index) {
  const char *name = sps_get_class(writer->program, index)->name;
  bool is_usable =
      name && *name && !is_digit(*name) && strcmp(as_word(writer->arena, name), name) == 0;
  for (sps_class other = 0; is_usable && other < index; other++) {
    const char *taken = sps_get_class(writer->program, other)->name;
    is_usable = !taken || strcmp(taken, name) != 0;
  }
  return is_usable ? name : arena_format(writer->arena, "%d", index);
}

static void write_classes(Writer *writer) {
  const char *words[SPS_MAX_CLASSES];
  for (sps_class index = 0; index < sps_class_count(writer->program); index++) {
    words[index] = class_word(writer, index);
    text_format(writer->text, "class %s %u\n", words[index],
                sps_get_class(writer->program, index)->limit);
  }
  for (sps_token token = 0; token < writer->info.token_count; token++) {
    uint32_t size = 0;
    sps_class index = sps_token_class(writer->program, token, &size);
    if (index != SPS_NONE) {
      text_format(writer->text, "token %s class=%s size=%u\n", writer->tokens[token], words[index],
                  size);
    }
  }
}

static void write_head(Writer *writer) {
  for (sps_unit unit = 0; unit < writer->info.unit_count; unit++) {
    if (sps_run_cost(writer->program, unit)) {
      text_format(writer->text, "runs %s %u\n", writer->units[unit],
                  sps_run_cost(writer->program, unit));
    }
  }
  write_classes(writer);
}

static void write_side(const Writer *writer, sps_block block, sps_side side, const char *word) {
  int32_t count = 0;
  const sps_token *tokens = sps_get_live(writer->program, block, side, &count);
  for (int32_t index = 0; index < count; index++) {
    text_format(writer->text, "%s %s%s", index ? "" : word, writer->tokens[tokens[index]],
                index + 1 == count ? "\n" : "");
  }
}

static void write_live(Writer *writer, sps_block block) {
  write_side(writer, block, SPS_LIVE_IN, "live-in");
  write_side(writer, block, SPS_LIVE_OUT, "live-out");
}

static const Statement STATEMENTS[] = {
    {"class", true, read_class},   {"runs", false, read_runs},     {"token", false, read_token},
    {"live-in", false, read_live}, {"live-out", false, read_live}, {0}};

const Extension PRESSURE_EXTENSION = {
    .statements = STATEMENTS, .write_head = write_head, .write_block = write_live};
