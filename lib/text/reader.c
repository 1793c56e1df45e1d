#include "text/reader.h"

#include "text/extension.h"

const Rule BAD_SYNTAX = {"bad-syntax", "a node is NAME: OPERATION key=value..., and a comment "
                                       "starts with //"};
const Rule BAD_NUMBER = {"bad-number", NULL};
const Rule UNKNOWN_NAME = {"unknown-name", "check its spelling, and that the file declares it"};
const Rule DUPLICATE_NAME = {"duplicate-name", "rename one of the two"};
static const Rule UNKNOWN_KEY = {"unknown-key", "the manual's page on the format lists the keys"};

static void place_last_error(const Reader *reader, Span words) {
  sps_context *context = reader->context;
  size_t index = sps_diagnostic_count(context) - 1;
  while (index && sps_get_diagnostic(context, index)->severity == SPS_NOTE) {
    index--;
  }
  sps_diagnostic *error = (sps_diagnostic *)sps_get_diagnostic(context, index);
  if (error && !error->place.line) {
    error->place = place_of(reader, words);
    const char *file = error->place.file;
    error->place.file = file ? arena_try_string(&context->report_arena, file, strlen(file)) : NULL;
  }
}

void must_at(const Reader *reader, Span words, sps_status status) {
  if (status == SPS_BAD_INPUT) {
    place_last_error(reader, words);
  }
  must(reader->context, status);
}

static _Noreturn void reject_missing(const Reader *reader, const char *what, const char *end) {
  Word last = reader->words.count ? VEC_LAST(&reader->words) : (Word){.value = reader->head};
  reject(reader->context, &BAD_SYNTAX, lines_place(&reader->lines, span_end(last.value)),
         "'%.*s' needs %s%s", SPAN_ARGS(reader->head), what, end);
}

bool take_word(Reader *reader, Span *word) {
  for (; reader->next_word < reader->words.count; reader->next_word++) {
    Word *next = &reader->words.items[reader->next_word];
    if (!next->key.length && !next->taken) {
      next->taken = true;
      *word = next->value;
      return true;
    }
  }
  return false;
}

Span need_word(Reader *reader, const char *what) {
  Span word;
  if (!take_word(reader, &word)) {
    reject_missing(reader, what, "");
  }
  return word;
}

bool take_key(Reader *reader, const char *key, Span *value) {
  for (int32_t index = 0; index < reader->words.count; index++) {
    Word *word = &reader->words.items[index];
    if (word->key.length && word->key.start[0] == key[0] && span_is(word->key, key)) {
      word->taken = true;
      *value = word->value;
      return true;
    }
  }
  return false;
}

Span need_key(Reader *reader, const char *key) {
  Span value;
  if (!take_key(reader, key, &value)) {
    reject_missing(reader, key, "=");
  }
  return value;
}

int64_t read_integer(const Reader *reader, Span word, const char *what, int64_t least,
                     int64_t most) {
  int64_t value = 0;
  if (!span_to_integer(word, &value) || value < least || value > most) {
    reject(reader->context, &BAD_NUMBER, place_of(reader, word),
           "%s must be an integer from %jd to %jd, not '%.*s'", what, (intmax_t)least,
           (intmax_t)most, SPAN_ARGS(word));
  }
  return value;
}

int64_t need_integer(Reader *reader, const char *what, int64_t least, int64_t most) {
  return read_integer(reader, need_word(reader, what), what, least, most);
}

int64_t take_integer(Reader *reader, const char *key, int64_t least, int64_t most, int64_t absent) {
  Span value;
  return take_key(reader, key, &value) ? read_integer(reader, value, key, least, most) : absent;
}

const char *read_string(const Reader *reader, Span word) {
  return arena_string(&reader->context->scratch, word.start, word.length);
}

sps_token token_named(Reader *reader, Span name) {
  sps_token token = names_get(&reader->tokens, name);
  if (token != SPS_NONE) {
    return token;
  }
  for (const Extension *const *next = EXTENSIONS; *next && token == SPS_NONE; next++) {
    token = (*next)->add_token ? (*next)->add_token(reader, name) : SPS_NONE;
  }
  if (token == SPS_NONE) {
    must_at(reader, reader->head,
            sps_add_token(reader->program, read_string(reader, name), &token));
  }
  return *names_slot(&reader->tokens, name) = token;
}

static void learn_name(Reader *reader, Names *names, const char *name, int32_t number) {
  if (name) {
    *names_slot(names, span_of(arena_string(reader->arena, name, strlen(name)))) = number;
  }
}

// Targets and extensions add units and pools too, so their names come from the program.
static void learn_machine(Reader *reader) {
  for (const sps_unit_info *unit; (unit = sps_get_unit(reader->program, reader->known_units));) {
    learn_name(reader, &reader->units, unit->name, reader->known_units++);
  }
  for (const sps_pool_info *pool; (pool = sps_get_pool(reader->program, reader->known_pools));) {
    learn_name(reader, &reader->pools, pool->name, reader->known_pools++);
  }
}

static int32_t machine_part(Reader *reader, const Names *names, Span name) {
  int32_t number = names_get(names, name);
  if (number == SPS_NONE) {
    learn_machine(reader);
    number = names_get(names, name);
  }
  return number;
}

sps_unit unit_named(Reader *reader, Span name) {
  sps_unit unit = machine_part(reader, &reader->units, name);
  if (unit == SPS_NONE) {
    reject(reader->context, &UNKNOWN_NAME, place_of(reader, name), "there is no unit '%.*s'",
           SPAN_ARGS(name));
  }
  return unit;
}

sps_pool pool_named(Reader *reader, Span name) {
  sps_pool pool = machine_part(reader, &reader->pools, name);
  for (const Extension *const *next = EXTENSIONS; *next && pool == SPS_NONE; next++) {
    pool = (*next)->add_pool ? (*next)->add_pool(reader, name) : SPS_NONE;
  }
  if (pool == SPS_NONE) {
    reject(reader->context, &UNKNOWN_NAME, place_of(reader, name), "there is no pool '%.*s'",
           SPAN_ARGS(name));
  }
  return pool;
}

static _Noreturn void reject_word(const Reader *reader, const Word *word) {
  sps_place place = place_of(reader, word->key);
  if (!word->key.length) {
    reject(reader->context, &BAD_SYNTAX, place, "unexpected '%.*s'", SPAN_ARGS(word->value));
  }
  for (const Word *earlier = reader->words.items; earlier < word; earlier++) {
    if (span_equal(earlier->key, word->key)) {
      reject(reader->context, &BAD_SYNTAX, place, "%.*s= is given twice", SPAN_ARGS(word->key));
    }
  }
  reject(reader->context, &UNKNOWN_KEY, place, "'%.*s' takes no key '%.*s'",
         SPAN_ARGS(reader->head), SPAN_ARGS(word->key));
}

void finish_line(const Reader *reader) {
  for (int32_t index = 0; index < reader->words.count; index++) {
    if (!reader->words.items[index].taken) {
      reject_word(reader, &reader->words.items[index]);
    }
  }
}
