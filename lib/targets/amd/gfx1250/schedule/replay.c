#include "targets/amd/gfx1250/schedule/replay.h"

#include "support/context.h"
#include "targets/amd/gfx1250/schedule/lower.h"

static const char *string_of(const Replay *replay, Span span) {
  return span.length ? arena_string(replay->arena, span.start, span.length) : NULL;
}

void replay_block(Replay *replay, const Block *block) {
  sps_context *context = replay->arena->context;
  const Listing *listing = replay->listing;
  sps_block added = SPS_NONE;
  must(context, sps_add_block(replay->program, string_of(replay, block->label),
                              listing->instructions.items[block->first].line, &added));
  if (block->is_entry) {
    must(context, sps_add_entry(replay->program, added));
  }
}

static void add_node(Replay *replay, const Instruction *instruction, sps_node_info *info) {
  if (instruction->mnemonic != SPS_NONE) {
    const Mnemonic *mnemonic = get_mnemonic(replay->listing->mnemonics, instruction->mnemonic);
    info->operation = string_of(replay, mnemonic->name);
  }
  must(replay->arena->context, sps_add_node(replay->program, info, NULL));
  int32_t rank = replay->ranks.count;
  VEC_PUSH(replay->arena, &replay->ranks, rank);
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
  sps_context *context = replay->arena->context;
  sps_node first = replay->ranks.count;
  for (sps_node node = 0; node < region->nodes.count; node++) {
    sps_node_info info;
    must(context, sps_get_node(lowered, node, &info));
    info.signal += info.signal == SPS_NONE ? 0 : first;
    add_node(replay, region->nodes.items[node].instruction, &info);
  }
  const sps_edge_info *edge = NULL;
  for (int32_t i = 0; (edge = sps_get_edge(lowered, i)); i++) {
    must(context, sps_add_edge(replay->program, first + edge->from, first + edge->to, edge->delay));
  }
  for (int32_t i = 0, rank = first; steps && i < steps->count; i++) {
    if (steps->items[i].kind == STEP_NODE) {
      replay->ranks.items[first + steps->items[i].value] = rank++;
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
  heap_push(&replay->offered, heap_key((uint32_t)replay->ranks.items[replay->first + node], node));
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

sps_status finish_replay(Replay *replay) {
  for (sps_block i = 0; i < replay->listing->blocks.count; i++) {
    const Block *block = &replay->listing->blocks.items[i];
    link_block(replay, i, block->next);
    link_block(replay, i, block->target == block->next ? SPS_NONE : block->target);
  }
  replay->offered = heap_create(replay->arena, replay->ranks.count + 1);
  sps_picker picker = {SPS_ABI_VERSION, replay, begin, offer, pick, NULL};
  sps_options options;
  sps_options_init(&options);
  options.picker = &picker;
  return sps_schedule(replay->program, &options);
}
