// Writing any program as .sps.
#include "graph/program.h"
#include "text/extension.h"
#include "text/lookup.h"

typedef const char *(*NameOf)(const sps_program *program, int32_t number);

// The explicit edges into each node, as lists in the order in which they were added.
typedef struct Incoming {
  int32_t *first;
  int32_t *next;
} Incoming;

static const char *node_name(const sps_program *program, sps_node node) {
  sps_node_info info;
  return sps_get_node(program, node, &info) == SPS_OK ? info.name : NULL;
}

static const char *block_name(const sps_program *program, sps_block block) {
  sps_block_info info;
  return sps_get_block(program, block, &info) == SPS_OK ? info.name : NULL;
}

static const char *unit_name(const sps_program *program, sps_unit unit) {
  return sps_get_unit(program, unit)->name;
}

static const char *pool_name(const sps_program *program, sps_pool pool) {
  return sps_get_pool(program, pool)->name;
}

const char *as_word(Arena *arena, const char *name) {
  size_t length = strlen(name);
  char *word = arena_string(arena, name, length);
  for (char *at = word; *at; at++) {
    if (is_no_break_space(at, word + length)) {
      at[0] = at[1] = '_';
    } else if ((uint8_t)*at <= ' ' || strchr(",=:/[]", *at)) {
      *at = '_';
    }
  }
  return word;
}

static const char **choose_names(const Writer *writer, int32_t count, NameOf name_of,
                                 const char *prefix) {
  const char **chosen = NEW_ARRAY(writer->arena, const char *, count);
  Names used = {.arena = writer->arena};
  for (int32_t number = 0; number < count; number++) {
    const char *name = name_of(writer->program, number);
    name = name && *name ? as_word(writer->arena, name)
                         : arena_format(writer->arena, "%s%d", prefix, number);
    while (names_get(&used, span_of(name)) != SPS_NONE) {
      name = arena_format(writer->arena, "%s.%d", name, number);
    }
    *names_slot(&used, span_of(name)) = number;
    chosen[number] = name;
  }
  return chosen;
}

static void name_all(Writer *writer) {
  const sps_program_info *info = &writer->info;
  writer->nodes = choose_names(writer, info->node_count, node_name, "n");
  writer->tokens = choose_names(writer, info->token_count, sps_token_name, "t");
  writer->units = choose_names(writer, info->unit_count, unit_name, "unit");
  writer->pools = choose_names(writer, info->pool_count, pool_name, "pool");
  writer->pipes = choose_names(writer, info->pipe_count, sps_pipe_name, "pipe");
  writer->blocks = choose_names(writer, info->block_count, block_name, "b");
}

static void write_reserved(const Writer *writer, sps_pool pool) {
  const sps_pool_info *info = sps_get_pool(writer->program, pool);
  for (uint32_t id = 0; id < info->size; id++) {
    if (info->reserved[id]) {
      text_format(writer->text, "reserve %s %u\n", writer->pools[pool], id);
    }
  }
}

static void write_allowed(const Writer *writer) {
  const Machine *machine = &writer->program->machine;
  for (int32_t index = 0; index < machine->allowed_ids.count; index++) {
    IdRange range = machine->allowed_ids.items[index];
    if (!range.is_from_target) {
      text_format(writer->text, "allow %jd %jd\n", (intmax_t)range.first, (intmax_t)range.last);
    }
  }
}

static void write_machine(Writer *writer) {
  const sps_program_info *info = &writer->info;
  text_format(writer->text, "target %s\nissue %u\n", info->target ? info->target : "generic",
              info->issue_width);
  write_allowed(writer);
  for (sps_unit unit = 0; unit < info->unit_count; unit++) {
    text_format(writer->text, "unit %s %u\n", writer->units[unit],
                sps_get_unit(writer->program, unit)->copies);
  }
  for (sps_pool pool = 0; pool < info->pool_count; pool++) {
    const sps_pool_info *own = sps_get_pool(writer->program, pool);
    if (own->from == SPS_NONE) {
      text_format(writer->text, "pool %s %u\n", writer->pools[pool], own->size);
    }
  }
  CALL_EXTENSIONS(write_head, writer);
  for (sps_pool pool = 0; pool < info->pool_count; pool++) {
    write_reserved(writer, pool);
  }
}

static Incoming find_incoming(const Writer *writer) {
  Incoming incoming = {NONE_ARRAY(writer->arena, int32_t, writer->info.node_count),
                       NEW_ARRAY(writer->arena, int32_t, writer->info.edge_count)};
  for (int32_t edge = writer->info.edge_count - 1; edge >= 0; edge--) {
    sps_node to = sps_get_edge(writer->program, edge)->to;
    incoming.next[edge] = incoming.first[to];
    incoming.first[to] = edge;
  }
  return incoming;
}

static void write_edges(const Writer *writer, const Incoming *incoming, sps_node node) {
  for (int32_t index = incoming->first[node]; index != SPS_NONE; index = incoming->next[index]) {
    const sps_edge_info *edge = sps_get_edge(writer->program, index);
    text_add(writer->text, index == incoming->first[node] ? " after=" : ",");
    text_add(writer->text, writer->nodes[edge->from]);
    if (edge->delay != SPS_NONE) {
      text_add_char(writer->text, ':');
      text_add_integer(writer->text, edge->delay);
    }
  }
}

static void write_tokens(const Writer *writer, const char *key, const sps_token *tokens,
                         uint32_t count) {
  for (uint32_t index = 0; index < count; index++) {
    text_add(writer->text, index ? "," : key);
    text_add(writer->text, writer->tokens[tokens[index]]);
  }
}

static void write_operation(const Writer *writer, const sps_node_info *info) {
  static const char *const reserved[] = {
      [SPS_OPERATION] = "", [SPS_SIGNAL] = "signal", [SPS_WAIT] = "wait", [SPS_FENCE] = "fence"};
  const char *word = info->kind == SPS_OPERATION ? info->operation : reserved[info->kind];
  word = word && *word ? as_word(writer->arena, word) : "op";
  text_add(writer->text, word);
  for (size_t kind = 0; kind < COUNT_OF(reserved) && info->kind == SPS_OPERATION; kind++) {
    text_add(writer->text, strcmp(word, reserved[kind]) == 0 ? "_" : "");
  }
}

static void write_barrier(const Writer *writer, const sps_node_info *info) {
  if (info->signal != SPS_NONE) {
    text_format(writer->text, " for=%s", writer->nodes[info->signal]);
    return;
  }
  if (info->pool != SPS_NONE) {
    text_format(writer->text, " pool=%s", writer->pools[info->pool]);
  }
  if (info->flags & SPS_HAS_ID) {
    text_format(writer->text, " id=%jd", (intmax_t)info->id);
  }
}

static void write_timing(const Writer *writer, const sps_node_info *info) {
  if (info->unit != SPS_NONE) {
    text_format(writer->text, " unit=%s", writer->units[info->unit]);
  }
  if (info->busy != 1) {
    text_format(writer->text, " busy=%u", info->busy);
  }
  if (info->latency != 1) {
    text_format(writer->text, " latency=%u", info->latency);
  }
  if (info->flags & (SPS_PINNED | SPS_IMMOVABLE)) {
    text_add(writer->text, info->flags & SPS_IMMOVABLE ? " pin=place" : " pin=order");
  }
}

static void write_node(Writer *writer, const Incoming *incoming, sps_node node) {
  sps_node_info info = node_in(writer->program, node);
  text_format(writer->text, "%s: ", writer->nodes[node]);
  write_operation(writer, &info);
  write_barrier(writer, &info);
  write_timing(writer, &info);
  write_tokens(writer, " reads=", info.reads, info.read_count);
  write_tokens(writer, " writes=", info.writes, info.write_count);
  write_edges(writer, incoming, node);
  CALL_EXTENSIONS(write_node, writer, &info, node);
  text_add_char(writer->text, '\n');
}

static void write_block(Writer *writer, const Incoming *incoming, sps_block block) {
  sps_block_info info = block_in(writer->program, block);
  if (!writer->info.is_fragment) {
    text_format(writer->text, "\nblock %s", writer->blocks[block]);
    for (int32_t index = 0; index < info.successor_count; index++) {
      text_format(writer->text, index ? " %s" : " -> %s", writer->blocks[info.successors[index]]);
    }
    text_add(writer->text, block > 0 && info.is_entry ? "\nentry\n" : "\n");
  }
  CALL_EXTENSIONS(write_block, writer, block);
  for (sps_node node = info.first; node < info.first + info.node_count; node++) {
    write_node(writer, incoming, node);
  }
}

void write_program(Text *text, const sps_program *program) {
  Writer writer = {.text = text, .arena = &text->arena->context->scratch, .program = program};
  sps_get_program(program, &writer.info);
  name_all(&writer);
  write_machine(&writer);
  Incoming incoming = find_incoming(&writer);
  for (sps_block block = 0; block < writer.info.block_count; block++) {
    write_block(&writer, &incoming, block);
  }
}
