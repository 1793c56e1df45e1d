#include "generate.h"

#include "support/text.h"

typedef struct Generator {
  sps_context *context;
  sps_program *program;
  const Recipe *recipe;
  Random random;
  sps_block block; // the last one
  int32_t pools;
} Generator;

static int32_t below(Generator *generator, int32_t bound) {
  return random_below(&generator->random, bound);
}

static bool oddly(Generator *generator, int32_t percent) {
  return generator->recipe->oddities && random_percent(&generator->random, percent);
}

static void add_pool(Generator *generator, sps_pipe from, sps_pipe to) {
  sps_context *context = generator->context;
  sps_pool pool = SPS_NONE;
  must(context,
       sps_add_pool(generator->program, arena_format(&context->scratch, "p%d>p%d", from, to),
                    (uint32_t)generator->recipe->ids, &pool));
  must(context, sps_connect_pipes(generator->program, pool, from, to));
  if (oddly(generator, 10)) {
    must(context,
         sps_reserve_id(generator->program, pool, below(generator, generator->recipe->ids)));
  }
  generator->pools++;
}

static void add_machine(Generator *generator) {
  sps_context *context = generator->context;
  const Recipe *recipe = generator->recipe;
  for (sps_pipe pipe = 0; pipe < recipe->pipes; pipe++) {
    must(context,
         sps_add_pipe(generator->program, arena_format(&context->scratch, "p%d", pipe), NULL));
    uint32_t traits = oddly(generator, 50) ? SPS_PIPE_OVERLAPS : 0;
    traits |= oddly(generator, 8) ? SPS_PIPE_ISSUES : 0;
    must(context, sps_set_pipe_traits(generator->program, pipe, traits));
  }
  for (int32_t both = 0; both < recipe->pipes * recipe->pipes; both++) {
    if (both / recipe->pipes != both % recipe->pipes && !oddly(generator, 20)) {
      add_pool(generator, both / recipe->pipes, both % recipe->pipes);
    }
  }
  must(context, sps_set_sync_rules(generator->program, recipe->rules));
  for (sps_token token = 0; token < recipe->tokens; token++) {
    uint64_t first = (uint64_t)below(generator, 16);
    must(context, token > 0 && oddly(generator, 50)
                      ? sps_add_range(generator->program, NULL, 0, first,
                                      first + 1 + (uint64_t)below(generator, 6), NULL)
                      : sps_add_token(generator->program, NULL, NULL));
  }
}

// Reads up to two tokens and writes one.
static sps_node add_operation(Generator *generator) {
  sps_token tokens[3];
  for (size_t i = 0; i < COUNT_OF(tokens); i++) {
    tokens[i] = below(generator, generator->recipe->tokens);
  }
  sps_node_info info;
  sps_node_init(&info);
  info.pipe = oddly(generator, 5) ? SPS_NONE : below(generator, generator->recipe->pipes);
  info.reads = tokens;
  info.read_count = (uint32_t)below(generator, 3);
  info.writes = tokens + 2;
  info.write_count = !oddly(generator, 20);
  sps_node node = SPS_NONE;
  must(generator->context, sps_add_node(generator->program, &info, &node));
  return node;
}

static void add_oddities(Generator *generator, sps_node node) {
  sps_context *context = generator->context;
  if (oddly(generator, 2)) {
    must(context, sps_mark_node(generator->program, node, SPS_OPAQUE));
    return;
  }
  if (generator->pools && oddly(generator, 4)) {
    sps_pool pool = below(generator, generator->pools);
    must(context,
         sps_hide_id(generator->program, node, pool, below(generator, generator->recipe->ids)));
  }
  if (oddly(generator, 6)) {
    must(context, sps_mark_node(generator->program, add_operation(generator), SPS_CONTINUES));
  }
  if (oddly(generator, 3)) {
    sps_node_info info;
    sps_node_init(&info);
    info.kind = SPS_FENCE;
    info.pipe = below(generator, generator->recipe->pipes + 1) - 1;
    must(context, sps_add_node(generator->program, &info, NULL));
  }
}

static void add_run(Generator *generator, int32_t count) {
  for (; count > 0; count--) {
    add_oddities(generator, add_operation(generator));
  }
}

static void add_edge(const Generator *generator, sps_block from, sps_block to) {
  must(generator->context, sps_add_successor(generator->program, from, to));
}

static sps_block add_block(Generator *generator, sps_block predecessor) {
  must(generator->context, sps_add_block(generator->program, NULL, 0, &generator->block));
  if (predecessor != SPS_NONE) {
    add_edge(generator, predecessor, generator->block);
  }
  return generator->block;
}

// NOLINTBEGIN(misc-no-recursion): as deep as the recipe says
static void add_nest(Generator *generator, int32_t depth);

static void add_loop(Generator *generator, int32_t depth) {
  sps_block head = add_block(generator, generator->block);
  if (oddly(generator, 25)) {
    add_nest(generator, depth - 1);
    add_edge(generator, generator->block, head);
    add_block(generator, generator->block);
    return;
  }
  if (oddly(generator, 50)) {
    must(generator->context, sps_seal_block(generator->program, head));
  } else if (oddly(generator, 50)) {
    add_run(generator, 2);
  }
  add_block(generator, head);
  add_nest(generator, depth - 1);
  add_edge(generator, generator->block, head);
  add_block(generator, head);
}

static void add_branch(Generator *generator, int32_t depth) {
  sps_block fork = generator->block;
  add_block(generator, fork);
  add_nest(generator, depth - 1);
  sps_block first_end = generator->block;
  bool has_else = below(generator, 2);
  if (has_else) {
    add_block(generator, fork);
    add_nest(generator, depth - 1);
  }
  add_edge(generator, first_end, add_block(generator, has_else ? generator->block : fork));
}

// The outermost level is one loop, with work before and after it.
static void add_nest(Generator *generator, int32_t depth) {
  const Recipe *recipe = generator->recipe;
  bool is_top = depth == recipe->depth;
  add_run(generator, 1 + below(generator, recipe->longest_run));
  for (int32_t left = is_top ? 1 : below(generator, 3); depth > 0 && left > 0; left--) {
    (is_top || below(generator, 2) ? add_loop : add_branch)(generator, depth);
    add_run(generator, below(generator, recipe->longest_run + 1));
  }
}
// NOLINTEND(misc-no-recursion)

// May be irreducible, and have dead blocks, endless loops and several entries and exits.
static void add_graph(Generator *generator) {
  int32_t count = generator->recipe->blocks;
  for (sps_block block = 0; block < count; block++) {
    add_block(generator, block > 0 && below(generator, 8) ? block - 1 : SPS_NONE);
    add_run(generator, below(generator, generator->recipe->longest_run + 1));
    if (below(generator, 16) == 0) {
      must(generator->context, sps_add_entry(generator->program, block));
    }
  }
  for (int32_t left = below(generator, count); left > 0; left--) {
    sps_block from = below(generator, count);
    add_edge(generator, from, below(generator, count));
  }
}

sps_program *generate(sps_context *context, const Recipe *recipe, uint64_t seed) {
  Generator generator = {.context = context, .recipe = recipe, .random = {seed}};
  must(context, sps_program_create(context, &generator.program));
  add_machine(&generator);
  if (recipe->blocks) {
    add_graph(&generator);
  } else {
    if (recipe->depth) {
      add_block(&generator, SPS_NONE);
    }
    add_nest(&generator, recipe->depth);
  }
  return generator.program;
}
