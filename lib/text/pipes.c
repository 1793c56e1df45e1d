// Pipes, their pools and byte ranges in .sps.
#include "text/extension.h"
#include "text/lookup.h"

static const Rule BAD_RANGE = {"bad-range", "write SPACE[FIRST:END], with END past the last byte"};
static const Rule TORN_PART = {"broken-dependence", "keep the parts of an operation together"};

enum { DEFAULT_EVENTS = 8 };

typedef struct PipesReader {
  Names pipes;
  int32_t target_pipes;
  uint64_t declared; // the pipes that have a statement
  int32_t events;    // SPS_NONE if not stated
} PipesReader;

typedef struct Flag {
  const char *word;
  uint32_t bit;
} Flag;

// Each has two flags.
static const Flag TRAITS[] = {{"overlaps", SPS_PIPE_OVERLAPS}, {"issues", SPS_PIPE_ISSUES}};
static const Flag RULES[] = {{"causal", SPS_CAUSAL_RULE}, {"closing_fence", SPS_CLOSING_FENCE}};
static const Flag MARKS[] = {{"opaque", SPS_OPAQUE}, {"continues", SPS_CONTINUES}};

static uint32_t read_flag(const Reader *reader, const Flag flags[2], Span word) {
  if (!span_is(word, flags[0].word) && !span_is(word, flags[1].word)) {
    reject(reader->context, &BAD_SYNTAX, place_of(reader, word),
           "expected '%s' or '%s', not '%.*s'", flags[0].word, flags[1].word, SPAN_ARGS(word));
  }
  return flags[span_is(word, flags[1].word)].bit;
}

static PipesReader *state_of(Reader *reader) {
  if (!reader->pipes) {
    PipesReader *state = reader->pipes = NEW_ARRAY(reader->arena, PipesReader, 1);
    *state = (PipesReader){.pipes.arena = reader->arena, .events = SPS_NONE};
    for (const char *name; (name = sps_pipe_name(reader->program, state->target_pipes));) {
      *names_slot(&state->pipes, span_of(name)) = state->target_pipes++;
    }
  }
  return reader->pipes;
}

static sps_pipe pipe_named(Reader *reader, Span name) {
  sps_pipe pipe = names_get(&state_of(reader)->pipes, name);
  if (pipe == SPS_NONE) {
    reject(reader->context, &UNKNOWN_NAME, place_of(reader, name), "there is no pipe '%.*s'",
           SPAN_ARGS(name));
  }
  return pipe;
}

// A target's pipe may be declared again, to change its traits.
static void read_pipe(Reader *reader) {
  PipesReader *state = state_of(reader);
  Span name = need_word(reader, "a name");
  if (span_find(name, ">")) {
    reject(reader->context, &BAD_SYNTAX, place_of(reader, name), "a pipe's name cannot hold '>'");
  }
  int32_t *pipe = names_slot(&state->pipes, name);
  if (*pipe == SPS_NONE) {
    must_at(reader, name, sps_add_pipe(reader->program, read_string(reader, name), pipe));
  } else if (state->declared >> *pipe & 1) {
    reject(reader->context, &DUPLICATE_NAME, place_of(reader, name),
           "there is already a pipe '%.*s'", SPAN_ARGS(name));
  }
  state->declared |= (uint64_t)1 << *pipe;
  uint32_t traits = 0;
  for (Span word; take_word(reader, &word);) {
    traits |= read_flag(reader, TRAITS, word);
  }
  must_at(reader, name, sps_set_pipe_traits(reader->program, *pipe, traits));
}

static void read_events(Reader *reader) {
  if (state_of(reader)->events != SPS_NONE) {
    reject(reader->context, &BAD_SYNTAX, place_of(reader, reader->head), "'events' is given twice");
  }
  reader->pipes->events = (int32_t)need_integer(reader, "the number of ids", 0, SPS_MAX_POOL_SIZE);
}

static void read_rule(Reader *reader) {
  uint32_t rule = read_flag(reader, RULES, need_word(reader, "a rule's name"));
  must_at(reader, reader->head,
          sps_set_sync_rules(reader->program, sps_sync_rules(reader->program) | rule));
}

static void read_sealed(Reader *reader) {
  sps_block last = program_facts(reader->program).block_count - 1;
  must_at(reader, reader->head, sps_seal_block(reader->program, last));
}

// A declared pool named FROM>TO connects those pipes; a second one is named FROM>TO>ANYTHING.
static void connect_by_name(Reader *reader, sps_pool pool) {
  const char *name = sps_get_pool(reader->program, pool)->name;
  Span rest = span_of(name ? name : "");
  sps_pipe from = names_get(&reader->pipes->pipes, span_cut(&rest, '>'));
  sps_pipe to = names_get(&reader->pipes->pipes, span_cut(&rest, '>'));
  if (from != SPS_NONE && to != SPS_NONE && from != to) {
    must(reader->context, sps_connect_pipes(reader->program, pool, from, to));
  }
}

// Returns, for each pipe, the set of those that it can signal.
static uint64_t *settle_pools(Reader *reader) {
  uint64_t *connected = ZERO_ARRAY(reader->arena, uint64_t, SPS_MAX_PIPES);
  const sps_pool_info *info = NULL;
  for (sps_pool pool = 0; (info = sps_get_pool(reader->program, pool)); pool++) {
    connect_by_name(reader, pool);
    if (info->from != SPS_NONE) {
      connected[info->from] |= (uint64_t)1 << info->to;
      if (reader->pipes->events > 0 && info->name &&
          names_get(&reader->pool_lines, span_of(info->name)) == SPS_NONE) {
        must(reader->context,
             sps_add_pool(reader->program, info->name, (uint32_t)reader->pipes->events, NULL));
      }
    }
  }
  return connected;
}

// Between two pipes of the target, only the target's pools exist.
static void add_pools(Reader *reader) {
  const PipesReader *state = state_of(reader);
  const uint64_t *connected = settle_pools(reader);
  uint32_t size = state->events == SPS_NONE ? DEFAULT_EVENTS : (uint32_t)state->events;
  const char *from_name = NULL;
  const char *to_name = NULL;
  for (sps_pipe from = 0; size && (from_name = sps_pipe_name(reader->program, from)); from++) {
    for (sps_pipe to = 0; (to_name = sps_pipe_name(reader->program, to)); to++) {
      if (from != to && MAX(from, to) >= state->target_pipes && !(connected[from] >> to & 1)) {
        sps_pool pool = SPS_NONE;
        const char *name = arena_format(reader->arena, "%s>%s", from_name, to_name);
        must(reader->context, sps_add_pool(reader->program, name, size, &pool));
        must(reader->context, sps_connect_pipes(reader->program, pool, from, to));
      }
    }
  }
}

// All pools exist by now, so this can only say which half of the name is wrong.
static sps_pool explain_pool(Reader *reader, Span name) {
  if (span_find(name, ">")) {
    (void)pipe_named(reader, span_cut(&name, '>'));
    (void)pipe_named(reader, span_cut(&name, '>'));
  }
  return SPS_NONE;
}

// Any other name with brackets, such as a[3] or a[i:j], is a plain token.
static sps_token add_range(Reader *reader, Span name) {
  const char *open = span_ends(name, "]") ? memrchr(name.start, '[', name.length) : NULL;
  if (!open || open == name.start || !is_digit(open[1]) ||
      !span_find(span_between(open, span_end(name)), ":")) {
    return SPS_NONE;
  }
  Span space = span_between(name.start, open);
  Span bounds = span_between(open + 1, span_end(name) - 1);
  int64_t first = read_integer(reader, span_cut(&bounds, ':'), "a range's start", 0, INT64_MAX);
  int64_t end = 0;
  if (!span_to_integer(bounds, &end) || end <= first || span_ends(space, "]")) {
    reject(reader->context, &BAD_RANGE, place_of(reader, name), "'%.*s' is not a range of bytes",
           SPAN_ARGS(name));
  }
  sps_token token = SPS_NONE;
  must_at(reader, name,
          sps_add_range(reader->program, read_string(reader, name), token_named(reader, space),
                        (uint64_t)first, (uint64_t)end, &token));
  return token;
}

static void read_node_pipe(Reader *reader, sps_node_info *info) {
  Span name;
  if (take_key(reader, "pipe", &name)) {
    info->pipe = pipe_named(reader, name);
  }
}

static void read_hidden_id(Reader *reader, sps_node node, Span item) {
  const char *colon = memrchr(item.start, ':', item.length);
  if (!colon) {
    reject(reader->context, &BAD_SYNTAX, place_of(reader, item), "expected POOL:ID, not '%.*s'",
           SPAN_ARGS(item));
  }
  sps_pool pool = pool_named(reader, span_between(item.start, colon));
  int64_t id = read_integer(reader, span_between(colon + 1, span_end(item)), "an id of this pool",
                            0, sps_get_pool(reader->program, pool)->size - 1);
  must_at(reader, item, sps_hide_id(reader->program, node, pool, id));
}

// A text that reorders another can part a node from what it continues, and is then illegal.
static void require_first_part(const Reader *reader, Span mark, sps_node node) {
  if (node == reader->block_first || node_in(reader->program, node - 1).kind != SPS_OPERATION ||
      (sps_node_marks(reader->program, node - 1) & SPS_OPAQUE)) {
    report_error(reader->context, &TORN_PART, place_of(reader, mark),
                 "'%.*s' follows nothing that it could continue", SPAN_ARGS(reader->head));
    unwind(reader->context, SPS_ILLEGAL);
  }
}

static void read_node_marks(Reader *reader, const sps_node_info *info, sps_node node) {
  (void)info;
  Span list = {0};
  for (take_key(reader, "mark", &list); list.length;) {
    Span word = span_cut(&list, ',');
    uint32_t mark = read_flag(reader, MARKS, word);
    if (mark == SPS_CONTINUES && reader->is_reordering) {
      require_first_part(reader, word, node);
    }
    must_at(reader, word, sps_mark_node(reader->program, node, mark));
  }
  for (take_key(reader, "hides", &list); list.length;) {
    read_hidden_id(reader, node, span_cut(&list, ','));
  }
}

static void write_flags(Text *text, const Flag flags[2], uint32_t bits, const char *first,
                        const char *between) {
  for (int32_t i = 0; i < 2; i++) {
    if (bits & flags[i].bit) {
      text_format(text, "%s%s", i == 1 && (bits & flags[0].bit) ? between : first, flags[i].word);
    }
  }
}

static void write_pipes(Writer *writer) {
  for (sps_pipe pipe = 0; pipe < writer->info.pipe_count; pipe++) {
    if (strchr(writer->pipes[pipe], '>')) {
      writer->pipes[pipe] = arena_format(writer->arena, "pipe:%d", pipe);
    }
    text_format(writer->text, "pipe %s", writer->pipes[pipe]);
    write_flags(writer->text, TRAITS, sps_pipe_traits(writer->program, pipe), " ", " ");
    text_add_char(writer->text, '\n');
  }
  text_add(writer->text, writer->info.pipe_count ? "events 0\n" : "");
  uint32_t rules = sps_sync_rules(writer->program);
  write_flags(writer->text, RULES, rules, "rule ", "\nrule ");
  text_add(writer->text, rules ? "\n" : "");
}

static void write_head(Writer *writer) {
  write_pipes(writer);
  uint64_t connected[SPS_MAX_PIPES] = {0};
  for (sps_pool pool = 0; pool < writer->info.pool_count; pool++) {
    const sps_pool_info *info = sps_get_pool(writer->program, pool);
    if (info->from != SPS_NONE) {
      const char *name =
          arena_format(writer->arena, "%s>%s", writer->pipes[info->from], writer->pipes[info->to]);
      bool is_second = connected[info->from] >> info->to & 1;
      writer->pools[pool] = is_second ? arena_format(writer->arena, "%s>%d", name, pool) : name;
      connected[info->from] |= (uint64_t)1 << info->to;
      text_format(writer->text, "pool %s %u\n", writer->pools[pool], info->size);
    }
  }
  for (sps_token token = 0, space = 0; token < writer->info.token_count; token++) {
    uint64_t first = 0;
    uint64_t end = 0;
    if (sps_get_range(writer->program, token, &space, &first, &end)) {
      writer->tokens[token] = arena_format(writer->arena, "%s[%ju:%ju]", writer->tokens[space],
                                           (uintmax_t)first, (uintmax_t)end);
    }
  }
}

static void write_block(Writer *writer, sps_block block) {
  text_add(writer->text, sps_block_is_sealed(writer->program, block) ? "sealed\n" : "");
}

static void write_node(Writer *writer, const sps_node_info *info, sps_node node) {
  if (info->pipe != SPS_NONE) {
    text_format(writer->text, " pipe=%s", writer->pipes[info->pipe]);
  }
  write_flags(writer->text, MARKS, sps_node_marks(writer->program, node), " mark=", ",");
  sps_pool pool = SPS_NONE;
  int64_t id = 0;
  for (int32_t index = 0; sps_get_hidden_id(writer->program, node, index, &pool, &id); index++) {
    text_format(writer->text, "%s%s:%jd", index ? "," : " hides=", writer->pools[pool],
                (intmax_t)id);
  }
}

static const Statement STATEMENTS[] = {{"pipe", true, read_pipe},
                                       {"events", true, read_events},
                                       {"rule", true, read_rule},
                                       {"sealed", false, read_sealed},
                                       {0}};

const Extension PIPES_EXTENSION = {.statements = STATEMENTS,
                                   .declared = add_pools,
                                   .add_token = add_range,
                                   .add_pool = explain_pool,
                                   .before_node = read_node_pipe,
                                   .after_node = read_node_marks,
                                   .write_head = write_head,
                                   .write_block = write_block,
                                   .write_node = write_node};
