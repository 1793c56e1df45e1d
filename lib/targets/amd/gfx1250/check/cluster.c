// Judges the barriers on all paths through the text, which settles most kernels. The waves' own
// paths are followed only if that finds a fault, or the cluster barrier is in use.
#include <stdlib.h>

#include "support/table.h"
#include "targets/amd/gfx1250/check/barriers.h"
#include "targets/amd/gfx1250/check/constants.h"
#include "targets/amd/gfx1250/check/detours.h"

static const Rule UNELECTED = {"unelected-signal", "branch over the signal in all waves but one"};
static const Rule TOO_MANY_WAVES = {"too-many-waves",
                                    "state .max_flat_workgroup_size in the metadata"};

// Whether all waves run one text. Each signal is then one wave's, or it is not the wave's index
// that elects.
static bool elects_plainly(Arena *arena, const Listing *listing, const Roles *roles) {
  Table absent = {.arena =
                      arena}; // by block: the waves that do not reach it, which at first are all
  uint32_t all = 0;
  for (const Role *role = roles->all.items; role < roles->all.items + roles->all.count; role++) {
    for (int32_t node = role->first; node < role->end; node++) {
      int32_t number = roles->graph.nodes.items[node].block;
      const Block *block = &listing->blocks.items[number];
      for (int32_t index = block->first; index < block->first + block->count; index++) {
        if (is_barrier(listing->instructions.items[index].kind)) {
          *table_slot(&absent, KEY_OF(number)) &= (int32_t)~role->waves;
          all |= role->waves;
        }
      }
    }
  }
  for (int32_t node = 0; node < listing->graph.nodes.count; node++) {
    const Block *block = block_of(listing, node);
    uint32_t waves = ~(uint32_t)table_get(&absent, KEY_OF(listing->graph.nodes.items[node].block));
    bool is_one = waves && !(waves & (waves - 1));
    for (int32_t index = block->first; index < block->first + block->count; index++) {
      const Instruction *instruction = &listing->instructions.items[index];
      if (is_on_cluster(instruction) && waves != all &&
          !(instruction->kind == KIND_SIGNAL ? is_one : !waves)) {
        return false;
      }
    }
  }
  return true;
}

static const char *doubt_of_branch(Detour detour, uint8_t origins) {
  if (detour.end != SPS_NONE && !detour.signals_cluster) {
    return NULL;
  }
  if (origins & BY_INDEX) {
    return "id -3 depends on this branch, and it is not known which waves take it";
  }
  bool elects = detour.end != SPS_NONE && !detour.uses_workgroup;
  if (elects) {
    return origins ? NULL : "this branch goes the same way in all waves, so it elects none";
  }
  return origins & BY_FIRST ? "id -3 depends on which wave comes first to this branch" : NULL;
}

// By node: whether an instruction on id -3 can come after it.
static const bool *find_before_cluster(Arena *arena, const Listing *listing,
                                       const FlowGraph *graph) {
  bool *is_before = ZERO_ARRAY(arena, bool, graph->nodes.count);
  IntVec stack = {0};
  for (int32_t node = 0; node < graph->nodes.count; node++) {
    const Block *block = &listing->blocks.items[graph->nodes.items[node].block];
    for (int32_t index = block->first; index < block->first + block->count; index++) {
      if (is_on_cluster(&listing->instructions.items[index])) {
        VEC_PUSH(arena, &stack, node);
      }
    }
  }
  while (stack.count) {
    int32_t node = VEC_POP(&stack);
    EACH_EDGE_IN(edge, graph, node) {
      if (!is_before[edge->from]) {
        is_before[edge->from] = true;
        VEC_PUSH(arena, &stack, edge->from);
      }
    }
  }
  return is_before;
}

// A branch that parts the waves in a way that is not known leaves their roles unknown.
static Doubt find_unknown_roles(Arena *arena, const Listing *listing, const Roles *roles) {
  enum { STEPS_PER_INSTRUCTION = 256 };
  const FlowGraph *graph = &listing->graph;
  const bool *is_before_cluster = find_before_cluster(arena, listing, graph);
  Detours detours = start_detours(arena, listing, graph);
  int64_t steps_left = (int64_t)STEPS_PER_INSTRUCTION * listing->instructions.count;
  for (int32_t node = 0; node < graph->nodes.count; node++) {
    const FlowNode *flow = &graph->nodes.items[node];
    const Instruction *branch = last_of(listing, &listing->blocks.items[flow->block]);
    if (!is_before_cluster[node] || !roles->open_tests[node] || !(branch->flags & IS_CONDITIONAL)) {
      continue;
    }
    Detour detour = steps_left > 0 ? find_detour(&detours, node) : (Detour){.end = SPS_NONE};
    steps_left -= detour.instructions;
    const char *doubt = doubt_of_branch(detour, roles->open_tests[node] & ~IS_OPEN_TEST);
    if (doubt) {
      return (Doubt){&UNPROVED_PAIRING, branch, doubt};
    }
  }
  return (Doubt){0};
}

static sps_status check_each_role(sps_context *context, const Listing *listing, const Roles *roles,
                                  bool pairs_cluster, Doubt *doubt) {
  for (const Role *role = roles->all.items; role < roles->all.items + roles->all.count; role++) {
    Paths paths = {&roles->graph, *role, .pairs_cluster = pairs_cluster};
    sps_status status = check_one_wave(context, listing, &paths, doubt);
    if (status != SPS_OK && roles->all.count > 1) {
      report_note(context, (sps_place){listing->source->path, 0, 0}, "that is in wave %d",
                  __builtin_ctz(role->waves));
    }
    if (status != SPS_OK) {
      return status;
    }
  }
  return SPS_OK;
}

static void warn_of_size(sps_context *context, const Listing *listing, const Paths *text,
                         const Roles *roles) {
  if (roles->waves_left_out) {
    report_warning(context, &TOO_MANY_WAVES, (sps_place){listing->source->path, 0, 0},
                   "wave %d would signal id -3 too, so a workgroup may have at most %d waves",
                   roles->waves_left_out, roles->waves_left_out);
  } else if (text->unelected && roles->all.count == 1 && listing->most_waves != 1) {
    report_warning(context, &UNELECTED, place_of(listing, text->unelected),
                   "every wave signals id -3, which is right only for workgroups of one wave");
  }
}

// Where all waves run one text, what that gave stands unless their own paths settle more.
static sps_status check_by_role(sps_context *context, const Listing *listing, const Roles *roles,
                                Paths *text, bool is_plain, Doubt *doubt) {
  size_t first = sps_diagnostic_count(context);
  bool has_roles = roles->all.count > 1 && text->uses_cluster;
  Doubt of_text = *doubt;
  *doubt = (Doubt){0};
  sps_status status = check_each_role(context, listing, roles, !has_roles, doubt);
  if (status == SPS_ILLEGAL && !has_roles && text->is_correlated) {
    sps_drop_diagnostics(context, first);
    *doubt = of_text;
    return check_each_role(context, listing, roles, false, doubt);
  }
  Doubt of_cluster = {0};
  if (status == SPS_OK && has_roles) {
    status = check_in_lockstep(context, listing, roles, &of_cluster);
  }
  if (of_cluster.at && is_plain) {
    return check_one_wave(context, listing, text, doubt);
  }
  *doubt = doubt->at ? *doubt : of_cluster;
  return status;
}

static sps_status check_kernel(sps_context *context, const Listing *listing, Verdict *verdict) {
  size_t first = sps_diagnostic_count(context);
  Paths text = {
      &listing->graph, {UINT32_MAX, 0, listing->graph.nodes.count}, .pairs_cluster = true};
  sps_status status = check_one_wave(context, listing, &text, &verdict->doubt);
  bool is_settled = status == SPS_OK && !verdict->doubt.at;
  if (status == SPS_NO_MEMORY || (is_settled && !text.uses_cluster)) {
    return status;
  }
  const Roles *roles = verdict->roles = find_roles(&context->scratch, listing);
  bool is_plain = (roles->all.count == 1 || !text.unelected) &&
                  elects_plainly(&context->scratch, listing, roles);
  Doubt of_roles =
      text.uses_cluster ? find_unknown_roles(&context->scratch, listing, roles) : (Doubt){0};
  if (of_roles.at) {
    sps_drop_diagnostics(context, first);
    verdict->doubt = of_roles;
    return check_each_role(context, listing, roles, false, &verdict->doubt);
  }
  if (!is_settled || !is_plain) {
    sps_drop_diagnostics(context, first);
    status = check_by_role(context, listing, roles, &text, is_plain, &verdict->doubt);
  }
  if (verdict->warns_of_size) {
    warn_of_size(context, listing, &text, roles);
  }
  return status;
}

// Kernels -----------------------------------------------------------------------------------------

static int compare_nodes(const void *left, const void *right) {
  return *(const int32_t *)left - *(const int32_t *)right;
}

// The listing with only the nodes that one root reaches. `copies` is SPS_NONE before and after.
static Listing kernel_at(Arena *arena, const Listing *listing, int32_t root, int32_t *copies) {
  const FlowGraph *whole = &listing->graph;
  IntVec nodes = {0};
  VEC_PUSH(arena, &nodes, root);
  copies[root] = 0;
  for (int32_t at = 0; at < nodes.count; at++) {
    EACH_EDGE_OUT(edge, whole, nodes.items[at]) {
      if (copies[edge->to] == SPS_NONE) {
        copies[edge->to] = 0;
        VEC_PUSH(arena, &nodes, edge->to);
      }
    }
  }
  qsort(nodes.items, (size_t)nodes.count, sizeof(int32_t), compare_nodes);
  Listing kernel = *listing;
  kernel.graph = (FlowGraph){.has_calls = whole->has_calls};
  VEC_RESERVE(arena, &kernel.graph.edges, 1);
  for (int32_t at = 0; at < nodes.count; at++) {
    copies[nodes.items[at]] = at;
    VEC_PUSH(arena, &kernel.graph.nodes,
             (FlowNode){whole->nodes.items[nodes.items[at]].block, .first_in = SPS_NONE,
                        .is_root = nodes.items[at] == root});
  }
  for (int32_t at = 0; at < nodes.count; at++) {
    start_edges(&kernel.graph, at);
    EACH_EDGE_OUT(edge, whole, nodes.items[at]) {
      add_flow_edge(arena, &kernel.graph, at, copies[edge->to], edge->kind);
    }
  }
  for (int32_t at = 0; at < nodes.count; at++) {
    copies[nodes.items[at]] = SPS_NONE;
  }
  int32_t waves = listing->functions.items[block_of(listing, root)->function].launch.most_waves;
  kernel.most_waves = waves ? waves : listing->most_waves;
  return kernel;
}

static bool uses_cluster(const Listing *listing) {
  for (int32_t index = 0; index < listing->instructions.count; index++) {
    if (is_on_cluster(&listing->instructions.items[index])) {
      return true;
    }
  }
  return false;
}

// Each kernel has its own waves and roles.
sps_status check_barriers(sps_context *context, const Listing *listing, Verdict *verdict) {
  const FlowGraph *graph = &listing->graph;
  int32_t roots = 0;
  for (int32_t node = 0; node < graph->nodes.count; node++) {
    roots += graph->nodes.items[node].is_root;
  }
  if (roots == 1 || !uses_cluster(listing)) {
    return check_kernel(context, listing, verdict);
  }
  int32_t *copies = NONE_ARRAY(&context->scratch, int32_t, graph->nodes.count);
  sps_status status = SPS_OK;
  for (int32_t node = 0; node < graph->nodes.count; node++) {
    if (graph->nodes.items[node].is_root) {
      Listing kernel = kernel_at(&context->scratch, listing, node, copies);
      Verdict own = {.warns_of_size = verdict->warns_of_size};
      status = worse_status(status, check_kernel(context, &kernel, &own));
      verdict->doubt = verdict->doubt.at ? verdict->doubt : own.doubt;
    }
  }
  return status;
}
