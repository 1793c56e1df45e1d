// Liveness from the branches' tests backwards. Most of a kernel steers nothing, and need not be run
// once for each wave.
#include "support/bits.h"
#include "targets/amd/gfx1250/check/constants.h"

typedef uint64_t Live[(REGISTER_COUNT + 63) / 64];

static bool kills_live(const Listing *listing, const Instruction *instruction, uint64_t *live) {
  bool kills = false;
  const Operand *operand = operands_of(listing, instruction);
  for (const Operand *end = operand + instruction->operand_count; operand < end; operand++) {
    for (int32_t at = 0; (operand->access & ACCESS_WRITE) && at < operand->count; at++) {
      kills |= has_bit(live, operand->first + at);
      remove_bit(live, operand->first + at);
    }
  }
  return kills;
}

static void slice_block(Arena *arena, const Listing *listing, const Block *block, uint64_t *live,
                        IntVec *slice) {
  slice->count = 0;
  for (int32_t index = block->first + block->count - 1; index >= block->first; index--) {
    const Instruction *instruction = &listing->instructions.items[index];
    if (!kills_live(listing, instruction, live) && instruction->kind != KIND_UNKNOWN &&
        !(instruction->flags & IS_CONDITIONAL)) {
      continue;
    }
    VEC_PUSH(arena, slice, index);
    const Operand *operand = operands_of(listing, instruction);
    for (const Operand *end = operand + instruction->operand_count; operand < end; operand++) {
      for (int32_t at = 0; (operand->access & ACCESS_READ) && at < operand->count; at++) {
        add_bit(live, operand->first + at);
      }
    }
  }
}

const IntVec *find_slices(Arena *arena, const Listing *listing) {
  const FlowGraph *graph = &listing->graph;
  IntVec *slices = ZERO_ARRAY(arena, IntVec, graph->nodes.count);
  Live *live_after = ZERO_ARRAY(arena, Live, graph->nodes.count);
  bool *is_queued = NEW_ARRAY(arena, bool, graph->nodes.count);
  IntVec queue = {0};
  for (int32_t node = graph->nodes.count - 1; node >= 0; node--) {
    VEC_PUSH(arena, &queue, node);
    is_queued[node] = true;
  }
  for (int32_t at = 0; at < queue.count; at++) {
    int32_t node = queue.items[at];
    Live live;
    is_queued[node] = false;
    memcpy(live, live_after[node], sizeof live);
    slice_block(arena, listing, block_of(listing, node), live, &slices[node]);
    EACH_EDGE_IN(edge, graph, node) {
      uint64_t added = 0;
      for (size_t word = 0; word < COUNT_OF(live); word++) {
        added |= live[word] & ~live_after[edge->from][word];
        live_after[edge->from][word] |= live[word];
      }
      if (added && !is_queued[edge->from]) {
        is_queued[edge->from] = true;
        VEC_PUSH(arena, &queue, edge->from);
      }
    }
  }
  return slices;
}
