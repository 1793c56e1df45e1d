// Nodes are in the order of the text, so the paths have met when only one is left to visit.
#include "targets/amd/gfx1250/check/detours.h"

#include "targets/amd/gfx1250/check/barriers.h"

Detours start_detours(Arena *arena, const Listing *listing, const FlowGraph *graph) {
  return (Detours){arena, listing, graph, ZERO_ARRAY(arena, int32_t, graph->nodes.count),
                   .frontier = heap_create(arena, graph->nodes.count + 1)};
}

static bool pass_node(Detours *detours, int32_t node, Detour *detour) {
  const FlowNode *flow = &detours->graph->nodes.items[node];
  const Block *block = &detours->listing->blocks.items[flow->block];
  detour->instructions += block->count;
  VEC_PUSH(detours->arena, &detours->passed, node);
  for (int32_t index = block->first; index < block->first + block->count; index++) {
    const Instruction *instruction = &detours->listing->instructions.items[index];
    if (is_fatal_trap(instruction)) {
      return true;
    }
    if (is_on_cluster(instruction) &&
        (instruction->kind != KIND_SIGNAL || detour->signals_cluster)) {
      return false;
    }
    detour->signals_cluster |= is_on_cluster(instruction);
    detour->uses_workgroup |= is_barrier(instruction->kind) && !is_on_cluster(instruction);
  }
  return flow->first_edge < flow->end_edge;
}

Detour find_detour(Detours *detours, int32_t branch) {
  Detour detour = {.end = SPS_NONE};
  detours->searches++;
  detours->frontier.count = detours->passed.count = 0;
  for (int32_t node = branch;;) {
    EACH_EDGE_OUT(edge, detours->graph, node) {
      if (detours->seen[edge->to] != detours->searches) {
        detours->seen[edge->to] = detours->searches;
        heap_push(&detours->frontier, (uint64_t)edge->to);
      }
    }
    if (!detours->frontier.count) {
      return detour;
    }
    node = key_item(heap_pop(&detours->frontier));
    if (!detours->frontier.count) {
      detour.end = node;
      return detour;
    }
    if (!pass_node(detours, node, &detour)) {
      return detour;
    }
  }
}
