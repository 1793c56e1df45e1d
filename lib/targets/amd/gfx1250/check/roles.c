// Follows constants through the graph once for each wave, and keeps the edges that can be taken. A
// node has a copy for each state of the barriers, so a flag that tells whether a wave has waited
// stays known (property simulation, as in Das, Lerner and Seigle's ESP).
#include "targets/amd/gfx1250/check/roles.h"

#include "targets/amd/gfx1250/check/constants.h"
#include "targets/amd/gfx1250/check/queues.h"
#include "targets/amd/gfx1250/worklist.h"

enum { WORKGROUP_OPEN = 1, CLUSTER_OPEN = 2, STATES = 4 };

// Each set has a bit for each state.
typedef struct Reach {
  uint8_t *nodes;
  uint8_t *edges; // by the state in which their source is entered
  uint32_t waves;
} Reach;

// What a node does to the two barriers, each as a bit of the state.
typedef struct Effect {
  uint8_t signals;
  uint8_t waits;
  uint8_t opens; // its last instruction on that id is a signal
} Effect;

typedef struct Simulation {
  Arena *arena;
  const Listing *listing;
  const FlowGraph *graph;
  Evaluator *evaluator;
  Constants **entries; // by node, then state
  uint8_t *changed;    // by node: the states to run it in again
  const Effect *effects;
  uint8_t *open_tests;
  VEC(Reach) reaches;
} Simulation;

static const Effect *find_effects(Arena *arena, const Listing *listing) {
  Effect *effects = ZERO_ARRAY(arena, Effect, listing->graph.nodes.count);
  for (int32_t node = 0; node < listing->graph.nodes.count; node++) {
    const Block *block = block_of(listing, node);
    Effect *effect = &effects[node];
    for (int32_t index = block->first; index < block->first + block->count; index++) {
      const Instruction *instruction = &listing->instructions.items[index];
      if (is_barrier(instruction->kind) && instruction->value < 0) {
        uint8_t bit = instruction->value == CLUSTER_BARRIER ? CLUSTER_OPEN : WORKGROUP_OPEN;
        effect->opens &= (uint8_t)~bit;
        *(instruction->kind == KIND_SIGNAL ? &effect->opens : &effect->waits) |= bit;
        effect->signals |= effect->opens;
      }
    }
  }
  return effects;
}

static int32_t state_after(const Simulation *simulation, int32_t node, int32_t state) {
  return (state & ~simulation->effects[node].waits) | simulation->effects[node].opens;
}

static void run_node(const Simulation *simulation, Reach reach, Worklist *work, int32_t node,
                     int32_t state) {
  int32_t after = state_after(simulation, node, state);
  enter_node(simulation->evaluator, node, simulation->entries[(node * STATES) + state]);
  uint8_t origins = origins_of_test(simulation->evaluator);
  int32_t ways = 0;
  EACH_EDGE_OUT(edge, simulation->graph, node) {
    if (!can_leave(simulation->evaluator, edge->kind)) {
      continue;
    }
    simulation->open_tests[node] |= ++ways > 1 ? IS_OPEN_TEST | origins : 0;
    reach.edges[edge - simulation->graph->edges.items] |= (uint8_t)(1 << state);
    Constants **entry = &simulation->entries[(edge->to * STATES) + after];
    bool is_first = !(reach.nodes[edge->to] >> after & 1);
    if (join_constants(simulation->evaluator, entry, is_first)) {
      reach.nodes[edge->to] |= (uint8_t)(1 << after);
      simulation->changed[edge->to] |= (uint8_t)(1 << after);
      revisit(work, edge);
    }
  }
}

static Reach simulate(const Simulation *simulation, int32_t wave) {
  const Listing *listing = simulation->listing;
  const FlowGraph *graph = simulation->graph;
  Reach reach = {ZERO_ARRAY(simulation->arena, uint8_t, graph->nodes.count),
                 ZERO_ARRAY(simulation->arena, uint8_t, graph->edges.count + 1),

                 1U << wave};
  for (int32_t node = 0; node < graph->nodes.count; node++) {
    if (graph->nodes.items[node].is_root) {
      const Function *function = &listing->functions.items[block_of(listing, node)->function];
      start_wave(simulation->evaluator, wave, function);
      join_constants(simulation->evaluator, &simulation->entries[(ptrdiff_t)node * STATES], true);
      reach.nodes[node] = simulation->changed[node] = 1;
    }
  }
  Worklist work = start_work(simulation->arena, graph, AT_ROOTS);
  for (int32_t node = 0; (node = next_node(&work)) != SPS_NONE;) {
    uint8_t states = simulation->changed[node];
    simulation->changed[node] = 0;
    FOR_EACH_BIT(state, states) { run_node(simulation, reach, &work, node, (int32_t)state); }
  }
  return reach;
}

static void add_reach(Simulation *simulation, Reach reach) {
  for (int32_t index = 0; index < simulation->reaches.count; index++) {
    Reach *at = &simulation->reaches.items[index];
    if (!memcmp(at->edges, reach.edges, (size_t)simulation->graph->edges.count)) {
      at->waves |= reach.waves;
      return;
    }
  }
  VEC_PUSH(simulation->arena, &simulation->reaches, reach);
}

// A kernel that names waves 0 to 3 lets the rest fall into some role's code, as it is never
// launched with more. That shows if they would signal the cluster, and all that they do on it is
// another's.
static bool is_left_over(const Simulation *simulation, const Reach *last) {
  int32_t first = __builtin_ctz(last->waves);
  bool signals = false;
  for (int32_t node = 0; node < simulation->graph->nodes.count; node++) {
    bool is_own = last->nodes[node];
    for (const Reach *other = simulation->reaches.items; other < last; other++) {
      is_own &= !other->nodes[node];
    }
    Effect effect = simulation->effects[node];
    bool has_signal = last->nodes[node] && (effect.signals & CLUSTER_OPEN);
    if (is_own && ((effect.signals | effect.waits) & CLUSTER_OPEN)) {
      return false;
    }
    signals |= has_signal;
  }
  return signals && first > 1 && last->waves == UINT32_MAX << first;
}

static void add_role(const Simulation *simulation, Roles *roles, Reach reach, int32_t *copies) {
  const FlowGraph *whole = simulation->graph;
  FlowGraph *graph = &roles->graph;
  int32_t first = graph->nodes.count;
  for (int32_t node = 0; node < whole->nodes.count; node++) {
    FOR_EACH_BIT(state, reach.nodes[node]) {
      copies[((size_t)node * STATES) + state] = graph->nodes.count;
      VEC_PUSH(simulation->arena, &graph->nodes,
               (FlowNode){whole->nodes.items[node].block, .first_in = SPS_NONE,
                          .is_root = whole->nodes.items[node].is_root && state == 0});
    }
  }
  for (int32_t node = 0, from = first; node < whole->nodes.count; node++) {
    FOR_EACH_BIT(state, reach.nodes[node]) {
      int32_t after = state_after(simulation, node, (int32_t)state);
      start_edges(graph, from);
      EACH_EDGE_OUT(edge, whole, node) {
        bool is_taken = reach.edges[edge - whole->edges.items] >> state & 1;
        roles->is_narrower |= !is_taken;
        if (is_taken) {
          add_flow_edge(simulation->arena, graph, from, copies[(edge->to * STATES) + after],
                        edge->kind);
        }
      }
      from++;
    }
  }
  VEC_PUSH(simulation->arena, &roles->all, (Role){reach.waves, first, graph->nodes.count});
}

const Roles *find_roles(Arena *arena, const Listing *listing) {
  const FlowGraph *graph = &listing->graph;
  Simulation simulation = {arena,
                           listing,
                           graph,
                           create_evaluator(arena, listing),
                           ZERO_ARRAY(arena, Constants *, (int64_t)graph->nodes.count * STATES),
                           .effects = find_effects(arena, listing),
                           .open_tests = ZERO_ARRAY(arena, uint8_t, graph->nodes.count),
                           .changed = ZERO_ARRAY(arena, uint8_t, graph->nodes.count)};
  int32_t count = listing->most_waves ? listing->most_waves : MOST_WAVES;
  Reach reach = {0};
  for (int32_t wave = 0; wave < count; wave++) {
    bool may_differ = wave == 0 || has_branched_by_wave(simulation.evaluator);
    reach =
        may_differ ? simulate(&simulation, wave) : (Reach){reach.nodes, reach.edges, 1U << wave};
    add_reach(&simulation, reach);
  }
  Roles *roles = ZERO_ARRAY(arena, Roles, 1);
  roles->open_tests = simulation.open_tests;
  if (simulation.reaches.count > 1 && is_left_over(&simulation, &VEC_LAST(&simulation.reaches))) {
    roles->waves_left_out = __builtin_ctz(VEC_POP(&simulation.reaches).waves);
  }
  int32_t *copies = NEW_ARRAY(arena, int32_t, (int64_t)graph->nodes.count *STATES);
  VEC_RESERVE(arena, &roles->graph.edges, graph->edges.count + 1);
  for (int32_t at = 0; at < simulation.reaches.count; at++) {
    add_role(&simulation, roles, simulation.reaches.items[at], copies);
  }
  return roles;
}
