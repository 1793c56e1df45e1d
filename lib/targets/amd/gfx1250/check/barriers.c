// The barrier rules. That signals and waits alternate is left to the library's checker; this file
// tells it which instructions pair up on which id, and judges what is particular to the chip.
#include "targets/amd/gfx1250/check/barriers.h"

#include "targets/amd/gfx1250/worklist.h"

static const Rule RESERVED_ID = {"reserved-barrier", "ids -2 and -4 belong to the trap handler"};
static const Rule CLUSTER_ISFIRST = {"cluster-isfirst", "elect the wave with isfirst on id -1"};
static const Rule RUNS_AHEAD = {"cluster-runs-ahead",
                                "put a whole pair on id -1 between the wait and this signal"};
static const Rule NOT_INITIALISED = {"uninitialised-barrier", "put s_barrier_init before its use"};
static const Rule NOT_JOINED = {"unjoined-barrier", "put s_barrier_join before the signal"};
const Rule UNPROVED_PAIRING = {"unproved-pairing", NULL};

// Each field is the set of states that some path gives.
enum { CLOSED = 1, OPEN = 2, EITHER = 4 }; // the last is what unknown code leaves
enum { ON_WORKGROUP, ON_CLUSTER };
enum { CLEAR = 1, OWES_SIGNAL = 2, OWES_WAIT = 4 };
enum { UNKNOWN_ID = LAST_NAMED_BARRIER + 1, NOT_A_MEMBER = UNKNOWN_ID + 1, NO_PAIRING = INT32_MIN };

typedef struct States {
  uint32_t joined; // by id
  uint32_t initialised;
  uint32_t used;
  uint8_t phases[2];
  uint8_t lap; // what must come before the next signal on -3
} States;

typedef struct Site {
  const Instruction *instruction;
  int32_t id; // as written, or as found in m0
  int32_t paired_on;
} Site;

typedef struct Node {
  States entry;
  int32_t first_site;
  int32_t end_site;
  const FlowEdge *skipped; // by all waves but the elected one
  bool is_elected;
  bool traps;
  bool returns; // to a caller that may go on with its pairs
} Node;

typedef struct Barriers {
  sps_context *context;
  const Listing *listing;
  Paths *paths;
  const FlowGraph *graph;
  Doubt *doubt;
  VEC(Site) sites;
  Node *nodes;
  uint32_t initialised; // anywhere
  bool is_reporting;
  int32_t errors;
  const Instruction *unknown_id;
  const Instruction *maybe_unprimed; // on -3
  bool maybe_open;
  bool surely_unpaired;
  bool may_fail[2]; // whatever unknown code does
  bool meets_unknown_code;
} Barriers;

#define EACH_NODE(number, barriers)                                                                \
  for (int32_t number = (barriers)->paths->role.first; (number) < (barriers)->paths->role.end;     \
       (number)++)

static const Block *block_at(const Barriers *barriers, int32_t number) {
  return &barriers->listing->blocks.items[barriers->graph->nodes.items[number].block];
}

static bool is_site(const Instruction *instruction) {
  return is_barrier(instruction->kind) || instruction->special >= OP_UNKNOWN_CODE ||
         (instruction->special >= OP_BARRIER_INIT && instruction->special <= OP_BARRIER_LEAVE);
}

static bool may_write_m0(const Listing *listing, const Instruction *instruction) {
  const Operand *result = operands_of(listing, instruction);
  return (instruction->flags & IS_OPAQUE) ||
         (instruction->operand_count && result->first == REG_M0 && (result->access & ACCESS_WRITE));
}

static int32_t find_id(const Listing *listing, const Block *block, const Instruction *site) {
  enum { FARTHEST = 256 };
  if (!(site->flags & HAS_NO_ID)) {
    return site->value;
  }
  int32_t index = (int32_t)(site - listing->instructions.items);
  for (int32_t at = index - 1; at >= MAX(block->first, index - FARTHEST); at--) {
    const Instruction *writer = &listing->instructions.items[at];
    if (may_write_m0(listing, writer)) {
      return writer->special == OP_SET_M0 ? MIN(writer->value & 31, UNKNOWN_ID) : UNKNOWN_ID;
    }
  }
  return UNKNOWN_ID;
}

static void find_sites(Barriers *barriers) {
  const Listing *listing = barriers->listing;
  EACH_NODE(number, barriers) {
    const Block *block = block_at(barriers, number);
    Node *node = &barriers->nodes[number];
    node->first_site = barriers->sites.count;
    for (int32_t index = block->first; !node->traps && index < block->first + block->count;
         index++) {
      const Instruction *instruction = &listing->instructions.items[index];
      node->traps = is_fatal_trap(instruction);
      barriers->paths->uses_cluster |= is_on_cluster(instruction);
      if (is_site(instruction)) {
        int32_t id = find_id(listing, block, instruction);
        VEC_PUSH(&barriers->context->scratch, &barriers->sites,
                 (Site){instruction, id, NO_PAIRING});
        barriers->initialised |= instruction->special == OP_BARRIER_INIT && id > 0 ? 1U << id : 0;
      }
    }
    node->end_site = barriers->sites.count;
  }
}

// Elections ---------------------------------------------------------------------------------------

static int32_t only_successor(const Barriers *barriers, int32_t number) {
  const FlowNode *node = &barriers->graph->nodes.items[number];
  return node->end_edge == node->first_edge + 1 ? edge_at(barriers->graph, node->first_edge)->to
                                                : SPS_NONE;
}

static int32_t past_plain_block(const Barriers *barriers, int32_t number) {
  const Node *node = &barriers->nodes[number];
  return node->first_site == node->end_site ? only_successor(barriers, number) : SPS_NONE;
}

// Whether two ways meet within a few blocks, with no barrier on either.
static bool meet(const Barriers *barriers, int32_t one, int32_t other) {
  enum { FARTHEST = 4 };
  for (int32_t steps = 0; one != SPS_NONE && steps < FARTHEST; steps++) {
    for (int32_t at = other, more = 0; at != SPS_NONE && more < FARTHEST; more++) {
      if (block_at(barriers, at) == block_at(barriers, one)) {
        return true;
      }
      at = past_plain_block(barriers, at);
    }
    one = past_plain_block(barriers, one);
  }
  return false;
}

static bool only_signals_cluster(const Barriers *barriers, int32_t number) {
  const Node *node = &barriers->nodes[number];
  const Site *site = barriers->sites.items + node->first_site;
  return node->end_site == node->first_site + 1 && site->instruction->kind == KIND_SIGNAL &&
         site->id == CLUSTER_BARRIER;
}

// One wave signals for all, so a branch over just that signal counts as always signalling.
static void find_elections(Barriers *barriers) {
  EACH_NODE(number, barriers) {
    const FlowNode *flow = &barriers->graph->nodes.items[number];
    Node *node = &barriers->nodes[number];
    for (int32_t side = 0; side < 2 && flow->end_edge == flow->first_edge + 2 && !node->skipped;
         side++) {
      int32_t elected = edge_at(barriers->graph, flow->first_edge + side)->to;
      const FlowEdge *other = edge_at(barriers->graph, flow->first_edge + !side);
      if (only_signals_cluster(barriers, elected) &&
          meet(barriers, only_successor(barriers, elected), other->to)) {
        barriers->nodes[elected].is_elected = true;
        node->skipped = other;
      }
    }
  }
}

// The rules ---------------------------------------------------------------------------------------

static void refuse_site(Barriers *barriers, const Site *site, const Rule *rule, const char *fault) {
  enum { MOST_SHOWN = 20 };
  if (barriers->is_reporting && barriers->errors++ < MOST_SHOWN) {
    report_error(
        barriers->context, rule, place_of(barriers->listing, site->instruction), "%s on id %d %s",
        title_of(barriers->context, barriers->listing, site->instruction), site->id, fault);
  }
}

static void doubt_at(const Barriers *barriers, const Instruction *at, const char *message) {
  if (barriers->is_reporting) {
    cast_doubt(barriers->doubt, &UNPROVED_PAIRING, at, message);
  }
}

static void pass_phase(Barriers *barriers, States *states, const Site *site) {
  int32_t on = site->id == CLUSTER_BARRIER;
  bool signals = site->instruction->kind == KIND_SIGNAL;
  barriers->may_fail[on] |=
      barriers->is_reporting && (states->phases[on] & (signals ? OPEN : CLOSED));
  if (!signals && (states->phases[on] & EITHER) && !barriers->listing->unknown_count) {
    doubt_at(barriers, site->instruction, "this wait's signal may be in code outside the file");
  }
  states->phases[on] = signals ? OPEN : CLOSED;
}

static void pass_cluster(Barriers *barriers, States *states, const Site *site) {
  bool signals = site->instruction->kind == KIND_SIGNAL;
  uint8_t phase = states->phases[ON_CLUSTER];
  if (barriers->is_reporting) {
    barriers->surely_unpaired |= phase == (signals ? OPEN : CLOSED);
    barriers->maybe_open |= signals && (phase & OPEN);
    if (!signals && (phase & CLOSED)) {
      barriers->maybe_unprimed = site->instruction;
    }
  }
  if (signals && states->lap != CLEAR) {
    refuse_site(barriers, site, &RUNS_AHEAD, "may come before the other waves have waited");
  }
  if (site->instruction->special == OP_SIGNAL_ISFIRST) {
    refuse_site(barriers, site, &CLUSTER_ISFIRST, "is not allowed");
  }
  states->lap = signals ? CLEAR : OWES_SIGNAL;
}

static void pass_workgroup(States *states, const Site *site) {
  uint8_t owed = site->instruction->kind == KIND_SIGNAL ? OWES_SIGNAL : OWES_WAIT;
  if (states->lap & owed) {
    states->lap = (uint8_t)((states->lap & ~owed) | (owed == OWES_SIGNAL ? OWES_WAIT : CLEAR));
  }
}

// A wave that has not joined may signal freely. A wait is for the barrier that was joined last.
static void pair_named(Barriers *barriers, const States *states, Site *site) {
  uint32_t joined = states->joined;
  bool waits = site->instruction->kind == KIND_BARRIER_WAIT;
  bool is_settled = !(joined & (joined - 1)) && joined != 1U << UNKNOWN_ID;
  site->paired_on = NO_PAIRING;
  if (waits && (joined & 1U << NOT_A_MEMBER)) {
    refuse_site(barriers, site, &NOT_JOINED, "may run in a wave that has joined no named barrier");
  } else if (is_settled && (waits || joined == 1U << site->id)) {
    site->paired_on = joined == 1U << NULL_BARRIER ? NO_PAIRING : __builtin_ctz(joined);
  } else if (barriers->is_reporting &&
             (waits || site->id == UNKNOWN_ID || (joined & (1U << site->id | 1U << UNKNOWN_ID)))) {
    barriers->unknown_id = site->instruction;
  }
}

// Another wave may do the initialising, on a path of its own.
static void pass_named(Barriers *barriers, States *states, Site *site) {
  uint32_t bit = 1U << site->id;
  bool is_plain = site->id != UNKNOWN_ID && site->id != NULL_BARRIER &&
                  !(barriers->initialised & 1U << UNKNOWN_ID) && !(states->used & 1U << UNKNOWN_ID);
  Special special = site->instruction->special;
  if (special == OP_BARRIER_INIT) {
    if (is_plain && (states->used & bit) && !(states->initialised & bit)) {
      refuse_site(barriers, site, &NOT_INITIALISED, "comes after the barrier's first signal");
    }
    states->initialised |= bit;
  } else if (special == OP_BARRIER_JOIN || special == OP_BARRIER_LEAVE) {
    states->joined = special == OP_BARRIER_JOIN ? bit : 1U << NOT_A_MEMBER;
  } else if (site->id != NULL_BARRIER) {
    if (site->instruction->kind == KIND_SIGNAL) {
      if (is_plain && !(barriers->initialised & bit)) {
        refuse_site(barriers, site, &NOT_INITIALISED, "uses a barrier that nothing initialises");
      }
      states->used |= bit;
    }
    pair_named(barriers, states, site);
  }
}

static void pass_unknown_code(Barriers *barriers, States *states) {
  barriers->meets_unknown_code = true;
  states->phases[ON_WORKGROUP] = states->phases[ON_CLUSTER] = EITHER;
  states->joined = states->used = 1U << UNKNOWN_ID;
  states->lap = CLEAR;
}

static States pass_block(Barriers *barriers, const Node *node) {
  States states = node->entry;
  for (int32_t index = node->first_site; index < node->end_site; index++) {
    Site *site = &barriers->sites.items[index];
    if (site->instruction->kind == KIND_UNKNOWN) {
      pass_unknown_code(barriers, &states);
    } else if (site->id >= 0) {
      pass_named(barriers, &states, site);
    } else if (site->id != WORKGROUP_BARRIER && site->id != CLUSTER_BARRIER) {
      refuse_site(barriers, site, &RESERVED_ID, "is not for kernels");
    } else if (is_barrier(site->instruction->kind)) {
      site->paired_on = site->id;
      if (site->id == CLUSTER_BARRIER) {
        pass_cluster(barriers, &states, site);
      } else {
        pass_workgroup(&states, site);
      }
      pass_phase(barriers, &states, site);
    }
  }
  return states;
}

static bool join_states(States *into, States from) {
  States old = *into;
  *into = (States){old.joined | from.joined,
                   old.initialised | from.initialised,
                   old.used | from.used,
                   {old.phases[0] | from.phases[0], old.phases[1] | from.phases[1]},
                   old.lap | from.lap};
  return into->joined != old.joined || into->initialised != old.initialised ||
         into->used != old.used || memcmp(into->phases, old.phases, sizeof old.phases) != 0 ||
         into->lap != old.lap;
}

static bool has_unknown_caller(const Barriers *barriers, int32_t number) {
  const Listing *listing = barriers->listing;
  const Function *function = &listing->functions.items[block_at(barriers, number)->function];
  return function->returns && !function->is_kernel;
}

// What a function's caller has signalled, joined and initialised is not known.
static States at_root(Barriers *barriers, int32_t number) {
  States states = {.joined = 1U << NOT_A_MEMBER, .phases = {CLOSED, CLOSED}, .lap = CLEAR};
  if (has_unknown_caller(barriers, number)) {
    pass_unknown_code(barriers, &states);
  }
  return states;
}

static void follow_paths(Barriers *barriers) {
  EACH_NODE(number, barriers) {
    if (barriers->graph->nodes.items[number].is_root) {
      barriers->nodes[number].entry = at_root(barriers, number);
    }
  }
  Worklist work = start_work(&barriers->context->scratch, barriers->graph, AT_ROOTS);
  for (int32_t number = 0; (number = next_node(&work)) != SPS_NONE;) {
    const Node *node = &barriers->nodes[number];
    if (!node->entry.lap || node->traps) {
      continue;
    }
    States after = pass_block(barriers, node);
    EACH_EDGE_OUT(edge, barriers->graph, number) {
      if (edge->kind == BY_UNKNOWN_CODE) {
        pass_unknown_code(barriers, &after);
      }
      if (edge != node->skipped && join_states(&barriers->nodes[edge->to].entry, after)) {
        revisit(&work, edge);
      }
    }
  }
}

static void judge_exits(Barriers *barriers, int32_t number, States after) {
  const FlowNode *flow = &barriers->graph->nodes.items[number];
  const Instruction *last = last_of(barriers->listing, block_at(barriers, number));
  bool is_open = (after.phases[ON_WORKGROUP] | after.phases[ON_CLUSTER]) & OPEN;
  if (flow->first_edge < flow->end_edge) {
    if (is_open && edge_at(barriers->graph, flow->end_edge - 1)->kind >= BY_CONVENTION) {
      doubt_at(barriers, last, "a barrier is open at this call, whose callee cannot be followed");
    }
  } else if (last->kind == KIND_BRANCH && has_unknown_caller(barriers, number)) {
    barriers->nodes[number].returns = true;
    if (is_open) {
      doubt_at(barriers, last, "a barrier is open here, and its wait would be outside the file");
    }
  } else {
    barriers->may_fail[ON_WORKGROUP] |= (after.phases[ON_WORKGROUP] & OPEN) != 0;
    barriers->may_fail[ON_CLUSTER] |= (after.phases[ON_CLUSTER] & OPEN) != 0;
    barriers->maybe_open |= (after.phases[ON_CLUSTER] & OPEN) != 0;
    barriers->surely_unpaired |= after.phases[ON_CLUSTER] == OPEN;
  }
}

static void judge_blocks(Barriers *barriers) {
  barriers->is_reporting = true;
  EACH_NODE(number, barriers) {
    const Node *node = &barriers->nodes[number];
    States after = node->entry.lap ? pass_block(barriers, node) : node->entry;
    if (!node->traps) {
      judge_exits(barriers, number, after);
    }
    for (int32_t index = node->first_site; index < node->end_site && !node->is_elected; index++) {
      const Instruction *site = barriers->sites.items[index].instruction;
      if (is_on_cluster(site) && site->kind == KIND_SIGNAL && !barriers->paths->unelected) {
        barriers->paths->unelected = site;
      }
    }
  }
}

// Pairing -----------------------------------------------------------------------------------------

// The signal and the wait on -3 can each be skipped, perhaps by two tests of the same thing.
static bool may_be_correlated(const Barriers *barriers) {
  return barriers->maybe_unprimed && barriers->maybe_open && !barriers->surely_unpaired;
}

static void add_site(const Barriers *barriers, sps_program *program, const Site *site) {
  int32_t id = site->paired_on;
  if (id == NO_PAIRING || (id > 0 && barriers->unknown_id) ||
      (id < 0 && barriers->meets_unknown_code && !barriers->may_fail[id == CLUSTER_BARRIER]) ||
      (id == CLUSTER_BARRIER && (may_be_correlated(barriers) || !barriers->paths->pairs_cluster))) {
    return;
  }
  sps_node_info info;
  sps_node_init(&info);
  info.kind = site->instruction->kind == KIND_SIGNAL ? SPS_SIGNAL : SPS_WAIT;
  info.flags = SPS_HAS_ID;
  info.id = id;
  info.line = site->instruction->line;
  info.column = site->instruction->column;
  info.name = info.kind == SPS_SIGNAL ? "s_barrier_signal" : "s_barrier_wait";
  must(barriers->context, sps_add_node(program, &info, NULL));
}

static void add_block(const Barriers *barriers, sps_program *program, int32_t number) {
  sps_context *context = barriers->context;
  const Block *block = block_at(barriers, number);
  uint32_t line = barriers->listing->instructions.items[block->first].line;
  Text name = {.arena = &context->scratch};
  text_add_span(&name, block->label.length ? block->label : span_of("line "));
  if (!block->label.length) {
    text_add_integer(&name, line);
  }
  must(context, sps_add_block(program, text_string(&name), line, NULL));
  const Node *node = &barriers->nodes[number];
  for (int32_t index = node->first_site; index < node->end_site; index++) {
    add_site(barriers, program, &barriers->sites.items[index]);
  }
}

// A trap or a return leads to a block that never ends, so that a pair may be open there.
static sps_status check_alternation(const Barriers *barriers) {
  sps_context *context = barriers->context;
  int32_t first = barriers->paths->role.first;
  sps_program *program = NULL;
  sps_block elsewhere = SPS_NONE;
  must(context, sps_program_create(context, &program));
  must(context, sps_set_file(program, barriers->listing->source->path));
  EACH_NODE(number, barriers) { add_block(barriers, program, number); }
  must(context, sps_add_block(program, "elsewhere", 0, &elsewhere));
  must(context, sps_add_successor(program, elsewhere, elsewhere));
  EACH_NODE(number, barriers) {
    const Node *node = &barriers->nodes[number];
    EACH_EDGE_OUT(edge, barriers->graph, number) {
      if (edge != node->skipped && !node->traps) {
        must(context, sps_add_successor(program, number - first, edge->to - first));
      }
    }
    if (node->traps || node->returns) {
      must(context, sps_add_successor(program, number - first, elsewhere));
    }
    if (barriers->graph->nodes.items[number].is_root) {
      must(context, sps_add_entry(program, number - first));
    }
  }
  sps_status status = sps_check(program);
  sps_program_destroy(program);
  return status;
}

sps_status check_one_wave(sps_context *context, const Listing *listing, Paths *paths,
                          Doubt *doubt) {
  Barriers barriers = {
      context, listing,
      paths,   paths->graph,
      doubt,   .nodes = ZERO_ARRAY(&context->scratch, Node, paths->graph->nodes.count)};
  find_sites(&barriers);
  if (!barriers.sites.count) {
    return SPS_OK;
  }
  find_elections(&barriers);
  follow_paths(&barriers);
  judge_blocks(&barriers);
  if (barriers.unknown_id) {
    doubt_at(&barriers, barriers.unknown_id, "cannot tell which named barrier this uses");
  }
  paths->is_correlated = paths->pairs_cluster && may_be_correlated(&barriers);
  if (paths->is_correlated) {
    doubt_at(&barriers, barriers.maybe_unprimed,
             "id -3 pairs up only if the branches over its signal and over this wait always agree");
  }
  return worse_status(check_alternation(&barriers), barriers.errors ? SPS_ILLEGAL : SPS_OK);
}
