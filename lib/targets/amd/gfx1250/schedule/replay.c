#include "targets/amd/gfx1250/schedule/replay.h"

#include <stdlib.h>

#include "targets/amd/gfx1250/schedule/lower.h"
#include "text/lookup.h"

static const char *string_of(const Replay *replay, Span span) {
  return span.length ? arena_string(replay->arena, span.start, span.length) : NULL;
}

void replay_block(Replay *replay) {
  VEC_PUSH(replay->arena, &replay->block_starts, replay->nodes.count);
}

static void add_node(Replay *replay, const Instruction *instruction, sps_node_info *info) {
  if (instruction->mnemonic != SPS_NONE) {
    const Mnemonic *mnemonic = get_mnemonic(replay->listing->mnemonics, instruction->mnemonic);
    info->operation = string_of(replay, mnemonic->name);
  }
  int32_t index = replay->nodes.count;
  VEC_PUSH(replay->arena, &replay->nodes, (Played){*info, index, index});
}

void replay_fixed(Replay *replay, const Instruction *first, const Instruction *end) {
  for (const Instruction *at = first; at < end; at++) {
    if (at->kind < KIND_DIRECTIVE) {
      sps_node_info info;
      describe_instruction(at, &info);
      info.flags |= SPS_IMMOVABLE;
      add_node(replay, at, &info);
    }
  }
}

void replay_region(Replay *replay, const Region *region, const sps_program *lowered,
                   const Steps *steps) {
  sps_node first = replay->nodes.count;
  for (sps_node node = 0; node < region->nodes.count; node++) {
    sps_node_info info = node_in(lowered, node);
    add_node(replay, region->nodes.items[node].instruction, &info);
  }
  const sps_edge_info *edge = NULL;
  for (int32_t i = 0; (edge = sps_get_edge(lowered, i)); i++) {
    VEC_PUSH(replay->arena, &replay->edges, *edge);
    VEC_LAST(&replay->edges).from += first;
    VEC_LAST(&replay->edges).to += first;
  }
  for (int32_t i = 0, rank = first; steps && i < steps->count; i++) {
    if (steps->items[i].kind == STEP_NODE) {
      replay->nodes.items[first + steps->items[i].value].rank = rank++;
    }
  }
}

static void begin(void *state, const sps_region *region) {
  Replay *replay = state;
  replay->first = region->first;
  replay->offered.count = 0;
}

static void offer(void *state, int32_t node, uint32_t cycle) {
  (void)cycle;
  Replay *replay = state;
  heap_push(&replay->offered,
            heap_key((uint32_t)replay->nodes.items[replay->first + node].rank, node));
}

static int32_t pick(void *state) {
  Replay *replay = state;
  return key_item(heap_pop(&replay->offered));
}

static void link_block(const Replay *replay, sps_block from, sps_block to) {
  if (to != SPS_NONE) {
    must(replay->arena->context, sps_add_successor(replay->program, from, to));
  }
}

static int compare_lines(const void *left, const void *right) {
  const Played *a = left;
  const Played *b = right;
  if (a->info.line != b->info.line) {
    return a->info.line < b->info.line ? -1 : 1;
  }
  return a->index - b->index;
}

// After the repair the pairs alternate, so a wait belongs to the last signal before it.
static void pair_waits(Played *nodes, int32_t first, int32_t end) {
  for (sps_node node = first, open = SPS_NONE; node < end; node++) {
    sps_node_info *info = &nodes[node].info;
    info->signal = info->kind == SPS_WAIT ? open : SPS_NONE;
    if (info->kind == SPS_WAIT || info->kind == SPS_SIGNAL) {
      open = info->kind == SPS_SIGNAL ? node : SPS_NONE;
    }
  }
}

// Fills `places` with each node's number in the program.
static void add_block(Replay *replay, sps_block number, int32_t *places) {
  sps_context *context = replay->arena->context;
  const Block *block = &replay->listing->blocks.items[number];
  must(context, sps_add_block(replay->program, string_of(replay, block->label),
                              replay->listing->instructions.items[block->first].line, NULL));
  if (block->is_entry) {
    must(context, sps_add_entry(replay->program, number));
  }
  int32_t first = replay->block_starts.items[number];
  int32_t end = replay->block_starts.items[number + 1];
  Played *nodes = replay->nodes.items;
  if (first < end) {
    pair_waits(nodes, first, end);
    qsort(nodes + first, (size_t)(end - first), sizeof *nodes, compare_lines);
  }
  for (sps_node node = first; node < end; node++) {
    sps_node_info *info = &nodes[node].info;
    places[nodes[node].index] = node;
    info->signal = info->signal == SPS_NONE ? SPS_NONE : places[info->signal];
    if (nodes[node].index != node) { // a lifted wait, or what it passes
      info->flags &= ~(uint32_t)SPS_IMMOVABLE;
    }
    must(context, sps_add_node(replay->program, info, NULL));
  }
}

// The edges from a lifted wait to what it passed would point backwards. The ranks stand for them.
static void build_program(Replay *replay) {
  int32_t *places = NONE_ARRAY(replay->arena, int32_t, replay->nodes.count);
  replay_block(replay);
  for (sps_block i = 0; i < replay->listing->blocks.count; i++) {
    add_block(replay, i, places);
  }
  for (int32_t i = 0; i < replay->edges.count; i++) {
    const sps_edge_info *edge = &replay->edges.items[i];
    if (places[edge->from] < places[edge->to]) {
      must(replay->arena->context,
           sps_add_edge(replay->program, places[edge->from], places[edge->to], edge->delay));
    }
  }
}

sps_status finish_replay(Replay *replay) {
  build_program(replay);
  for (sps_block i = 0; i < replay->listing->blocks.count; i++) {
    const Block *block = &replay->listing->blocks.items[i];
    link_block(replay, i, block->next);
    link_block(replay, i, block->target == block->next ? SPS_NONE : block->target);
  }
  replay->offered = heap_create(replay->arena, replay->nodes.count + 1);
  sps_picker picker = {SPS_ABI_VERSION, replay, begin, offer, pick, NULL};
  sps_options options;
  sps_options_init(&options);
  options.picker = &picker;
  return sps_schedule(replay->program, &options);
}
