// The barrier rules. That signals and waits alternate is left to the library's checker; this file
// tells it which instructions pair up on which id, and judges what is particular to the chip.
#include "targets/amd/gfx1250/check/check.h"
#include "targets/amd/gfx1250/check/findings.h"
#include "targets/amd/gfx1250/worklist.h"

static const Rule RESERVED_ID = {"reserved-barrier", "ids -2 and -4 belong to the trap handler"};
static const Rule CLUSTER_ISFIRST = {"cluster-isfirst", "elect the wave with isfirst on id -1"};
static const Rule UNELECTED = {"unelected-signal", "branch over the signal in all waves but one"};
static const Rule RUNS_AHEAD = {"cluster-runs-ahead",
                                "put a whole pair on id -1 between the wait and this signal"};
static const Rule NOT_INITIALISED = {"uninitialised-barrier", "put s_barrier_init before its use"};
static const Rule NOT_JOINED = {"unjoined-barrier", "put s_barrier_join before the signal"};
static const Rule UNPROVED = {"unproved-pairing", NULL};

// Each field is the set of states that some path gives.
enum { CLOSED = 1, OPEN = 2 };
enum { CLEAR = 1, OWES_SIGNAL = 2, OWES_WAIT = 4 };
enum { UNKNOWN_ID = LAST_NAMED_BARRIER + 1, NOT_A_MEMBER = UNKNOWN_ID + 1, NO_PAIRING = INT32_MIN };

typedef struct States {
  uint32_t joined; // by id
  uint32_t initialised;
  uint32_t used;
  uint8_t cluster;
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
  int32_t successors[2];
  bool is_elected;
} Node;

typedef struct Barriers {
  sps_context *context;
  const Listing *listing;
  VEC(Site) sites;
  Node *nodes;
  uint32_t initialised; // anywhere
  bool is_reporting;
  int32_t errors;
  const Instruction *unknown_id;
  const Instruction *maybe_unprimed; // on -3
  bool maybe_open;
  bool surely_unpaired;
} Barriers;

static bool is_site(const Instruction *instruction) {
  return is_barrier(instruction->kind) ||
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
  for (int32_t number = 0; number < listing->blocks.count; number++) {
    const Block *block = &listing->blocks.items[number];
    Node *node = &barriers->nodes[number];
    bool runs = block->function != SPS_NONE;
    node->first_site = barriers->sites.count;
    for (int32_t index = block->first; runs && index < block->first + block->count; index++) {
      const Instruction *instruction = &listing->instructions.items[index];
      if (is_site(instruction)) {
        int32_t id = find_id(listing, block, instruction);
        VEC_PUSH(&barriers->context->scratch, &barriers->sites,
                 (Site){instruction, id, NO_PAIRING});
        barriers->initialised |= instruction->special == OP_BARRIER_INIT && id > 0 ? 1U << id : 0;
      }
    }
    node->end_site = barriers->sites.count;
    node->successors[0] = runs ? block->next : SPS_NONE;
    node->successors[1] = runs ? block->target : SPS_NONE;
  }
}

// Elections ---------------------------------------------------------------------------------------

static int32_t only_successor(const Node *node) {
  bool has_both = node->successors[0] != SPS_NONE && node->successors[1] != SPS_NONE;
  return has_both ? SPS_NONE : MAX(node->successors[0], node->successors[1]);
}

static int32_t past_plain_block(const Barriers *barriers, int32_t number) {
  const Node *node = &barriers->nodes[number];
  return node->first_site == node->end_site ? only_successor(node) : SPS_NONE;
}

// Whether two ways meet within a few blocks, with no barrier on either.
static bool meet(const Barriers *barriers, int32_t one, int32_t other) {
  enum { FARTHEST = 4 };
  for (int32_t steps = 0; one != SPS_NONE && steps < FARTHEST; steps++) {
    for (int32_t at = other, more = 0; at != SPS_NONE && more < FARTHEST; more++) {
      if (at == one) {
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
  for (Node *node = barriers->nodes; node < barriers->nodes + barriers->listing->blocks.count;
       node++) {
    for (int32_t side = 0; side < 2 && MIN(node->successors[0], node->successors[1]) >= 0; side++) {
      Node *elected = &barriers->nodes[node->successors[side]];
      if (only_signals_cluster(barriers, node->successors[side]) &&
          meet(barriers, only_successor(elected), node->successors[!side])) {
        elected->is_elected = true;
        node->successors[!side] = SPS_NONE;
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

static void pass_cluster(Barriers *barriers, States *states, const Site *site) {
  bool signals = site->instruction->kind == KIND_SIGNAL;
  if (barriers->is_reporting) {
    barriers->surely_unpaired |= states->cluster == (signals ? OPEN : CLOSED);
    barriers->maybe_open |= signals && (states->cluster & OPEN);
    if (!signals && (states->cluster & CLOSED)) {
      barriers->maybe_unprimed = site->instruction;
    }
  }
  if (signals && states->lap != CLEAR) {
    refuse_site(barriers, site, &RUNS_AHEAD, "may come before the other waves have waited");
  }
  if (site->instruction->special == OP_SIGNAL_ISFIRST) {
    refuse_site(barriers, site, &CLUSTER_ISFIRST, "is not allowed");
  }
  states->cluster = signals ? OPEN : CLOSED;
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

static States pass_block(Barriers *barriers, const Node *node) {
  States states = node->entry;
  for (int32_t index = node->first_site; index < node->end_site; index++) {
    Site *site = &barriers->sites.items[index];
    if (site->id >= 0) {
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
    }
  }
  return states;
}

static bool join_states(States *into, States from) {
  States old = *into;
  *into = (States){old.joined | from.joined, old.initialised | from.initialised,
                   old.used | from.used, old.cluster | from.cluster, old.lap | from.lap};
  return into->joined != old.joined || into->initialised != old.initialised ||
         into->used != old.used || into->cluster != old.cluster || into->lap != old.lap;
}

// What a function's caller has joined and initialised is not known.
static void set_entries(Barriers *barriers) {
  const Listing *listing = barriers->listing;
  for (int32_t index = 0; index < listing->functions.count; index++) {
    barriers->nodes[listing->functions.items[index].entry].entry =
        (States){.joined = 1U << NOT_A_MEMBER, .cluster = CLOSED, .lap = CLEAR};
  }
  for (const Block *block = listing->blocks.items; block <= &VEC_LAST(&listing->blocks); block++) {
    if (block->function != SPS_NONE && last_of(listing, block)->kind == KIND_BRANCH &&
        leads_elsewhere(listing, block)) {
      States *entry = &barriers->nodes[listing->functions.items[block->function].entry].entry;
      entry->joined = entry->used = 1U << UNKNOWN_ID;
    }
  }
}

static void follow_paths(Barriers *barriers) {
  set_entries(barriers);
  Worklist work = start_at_entries(&barriers->context->scratch, barriers->listing);
  for (int32_t number = 0; (number = next_block(&work)) != SPS_NONE;) {
    const Node *node = &barriers->nodes[number];
    States after = pass_block(barriers, node);
    for (int32_t side = 0; side < 2; side++) {
      int32_t next = node->successors[side];
      if (next != SPS_NONE && join_states(&barriers->nodes[next].entry, after)) {
        revisit(&work, next);
      }
    }
  }
}

static void judge_blocks(Barriers *barriers) {
  barriers->is_reporting = true;
  for (const Node *node = barriers->nodes; node < barriers->nodes + barriers->listing->blocks.count;
       node++) {
    States after = node->entry.cluster ? pass_block(barriers, node) : node->entry;
    if (MAX(node->successors[0], node->successors[1]) == SPS_NONE) {
      barriers->maybe_open |= (after.cluster & OPEN) != 0;
      barriers->surely_unpaired |= after.cluster == OPEN;
    }
  }
}

static void warn_of_unelected(const Barriers *barriers) {
  for (const Node *node = barriers->nodes; node < barriers->nodes + barriers->listing->blocks.count;
       node++) {
    for (int32_t index = node->first_site; index < node->end_site && !node->is_elected; index++) {
      const Site *site = &barriers->sites.items[index];
      if (site->id == CLUSTER_BARRIER && site->instruction->kind == KIND_SIGNAL) {
        report_warning(barriers->context, &UNELECTED,
                       place_of(barriers->listing, site->instruction),
                       "every wave signals id -3, which is right only for workgroups of one wave");
        return;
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
      (id == CLUSTER_BARRIER && may_be_correlated(barriers))) {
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

static sps_status check_alternation(const Barriers *barriers) {
  sps_context *context = barriers->context;
  const Listing *listing = barriers->listing;
  sps_program *program = NULL;
  must(context, sps_program_create(context, &program));
  must(context, sps_set_file(program, listing->source->path));
  for (int32_t number = 0; number < listing->blocks.count; number++) {
    const Block *block = &listing->blocks.items[number];
    const Node *node = &barriers->nodes[number];
    uint32_t line = listing->instructions.items[block->first].line;
    Text name = {.arena = &context->scratch};
    text_add_span(&name, block->label.length ? block->label : span_of("line "));
    if (!block->label.length) {
      text_add_integer(&name, line);
    }
    must(context, sps_add_block(program, text_string(&name), line, NULL));
    for (int32_t index = node->first_site; index < node->end_site; index++) {
      add_site(barriers, program, &barriers->sites.items[index]);
    }
  }
  for (int32_t number = 0; number < listing->blocks.count; number++) {
    for (int32_t side = 0; side < 2; side++) {
      int32_t next = barriers->nodes[number].successors[side];
      must(context, next == SPS_NONE ? SPS_OK : sps_add_successor(program, number, next));
    }
    must(context, listing->blocks.items[number].is_entry ? sps_add_entry(program, number) : SPS_OK);
  }
  sps_status status = sps_check(program);
  sps_program_destroy(program);
  return status;
}

static sps_status doubt(const Barriers *barriers, const Instruction *at, bool only_warns,
                        const char *message) {
  (only_warns ? report_warning : report_error)(barriers->context, &UNPROVED,
                                               place_of(barriers->listing, at), "%s", message);
  return only_warns ? SPS_OK : SPS_UNDECIDED;
}

sps_status check_barriers(sps_context *context, const Listing *listing, bool doubts_only_warn) {
  Barriers barriers = {context, listing,
                       .nodes = ZERO_ARRAY(&context->scratch, Node, listing->blocks.count)};
  find_sites(&barriers);
  if (!barriers.sites.count) {
    return SPS_OK;
  }
  find_elections(&barriers);
  follow_paths(&barriers);
  judge_blocks(&barriers);
  sps_status status =
      worse_status(check_alternation(&barriers), barriers.errors ? SPS_ILLEGAL : SPS_OK);
  if (barriers.unknown_id) {
    status = worse_status(status, doubt(&barriers, barriers.unknown_id, doubts_only_warn,
                                        "cannot tell which named barrier this uses"));
  }
  if (may_be_correlated(&barriers)) {
    status = worse_status(status, doubt(&barriers, barriers.maybe_unprimed, doubts_only_warn,
                                        "id -3 pairs up only if the branches over its signal and "
                                        "over this wait always agree"));
  }
  if (!doubts_only_warn) {
    warn_of_unelected(&barriers);
  }
  return status;
}
