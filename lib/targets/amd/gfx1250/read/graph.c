// The flow graph. It grows from the file's entries while the addresses in registers are followed,
// since those say where calls, returns and far branches lead.
#include <stdlib.h>

#include "targets/amd/gfx1250/read/addresses.h"

// Copies of routines may hold this many times the file's instructions, and the spare ones.
enum { MOST_GROWTH = 16, SPARE_INSTRUCTIONS = 1 << 18, DEEPEST_CALL = 64, OUTERMOST = 0 };

// A chain of calls.
typedef struct Chain {
  int32_t caller; // the chain without its last call
  int32_t call;   // the block that ends in that
  int32_t anchor; // the block that ends in its first
  int32_t depth;
} Chain;

typedef struct Visit {
  int32_t chain;
  int32_t block;
  int32_t anchor; // where it stands in the text: its block, or that of its chain's first call
  int32_t number; // in the order of discovery
  int32_t last_edge;
  Addresses entry; // never changed in place, so that visits can share one
  bool is_queued;
  bool is_root;
} Visit;

typedef struct Explorer {
  Reader *reader;
  Listing *listing;
  VEC(Chain) chains;
  VEC(Visit) visits;
  VEC(FlowEdge) edges; // `next_in` links those out of one visit
  Table chain_numbers;
  Table visit_numbers;
  int32_t *outermost_visits; // by block
  bool *is_reached;          // by block
  int32_t *jump_targets;     // by block: the one that its s_set_pc leads to, SPS_NONE or MANY
  int32_t *declared;         // by block: the symbol of the function whose text it is in
  IntVec queue;
  int64_t instructions_left;
  int32_t current;
  bool in_routines; // whose callers are not known
  Addresses exit;
  Addresses joined;
  Addresses last_kept;
} Explorer;

enum { MANY = -2 };

static void enqueue(Explorer *explorer, int32_t number) {
  if (!explorer->visits.items[number].is_queued) {
    explorer->visits.items[number].is_queued = true;
    VEC_PUSH(explorer->reader->arena, &explorer->queue, number);
  }
}

static void copy_addresses(Arena *arena, Addresses *into, const Addresses *from) {
  into->count = 0;
  for (int32_t at = 0; at < from->count; at++) {
    VEC_PUSH(arena, into, from->items[at]);
  }
}

static Addresses keep_addresses(Explorer *explorer, const Addresses *set) {
  Addresses *last = &explorer->last_kept;
  if (set->count != last->count ||
      (set->count && memcmp(set->items, last->items, (size_t)set->count * sizeof(Address)) != 0)) {
    last->items =
        set->count ? COPY_ARRAY(explorer->reader->arena, Address, set->items, set->count) : NULL;
    last->count = set->count;
  }
  return *last;
}

// Brings the addresses in `exit` there.
static int32_t visit(Explorer *explorer, int32_t chain, int32_t block) {
  Arena *arena = explorer->reader->arena;
  const int32_t key[] = {chain, block};
  int32_t *number = chain == OUTERMOST ? &explorer->outermost_visits[block]
                                       : table_slot(&explorer->visit_numbers, KEY_OF(key));
  if (*number == SPS_NONE) {
    *number = explorer->visits.count;
    int32_t anchor = chain == OUTERMOST ? block : explorer->chains.items[chain].anchor;
    VEC_PUSH(arena, &explorer->visits,
             (Visit){chain, block, anchor, *number, .last_edge = SPS_NONE});
    VEC_LAST(&explorer->visits).entry = keep_addresses(explorer, &explorer->exit);
    explorer->is_reached[block] = true;
    explorer->instructions_left -= explorer->listing->blocks.items[block].count;
    enqueue(explorer, *number);
    return *number;
  }
  copy_addresses(arena, &explorer->joined, &explorer->visits.items[*number].entry);
  if (join_addresses(arena, &explorer->joined, &explorer->exit)) {
    explorer->visits.items[*number].entry = keep_addresses(explorer, &explorer->joined);
    enqueue(explorer, *number);
  }
  return *number;
}

static void go_to(Explorer *explorer, int32_t chain, int32_t block, EdgeKind kind) {
  if (block == SPS_NONE) {
    return;
  }
  int32_t to = visit(explorer, chain, block);
  int32_t *last = &explorer->visits.items[explorer->current].last_edge;
  for (int32_t at = *last; at != SPS_NONE; at = explorer->edges.items[at].next_in) {
    if (explorer->edges.items[at].to == to && explorer->edges.items[at].kind == kind) {
      return;
    }
  }
  VEC_PUSH(explorer->reader->arena, &explorer->edges,
           (FlowEdge){explorer->current, to, *last, kind});
  *last = explorer->edges.count - 1;
}

// Calls and returns -------------------------------------------------------------------------------

static int32_t register_at(const Listing *listing, const Instruction *jump, int32_t position) {
  const Operand *operands = operands_of(listing, jump);
  for (int32_t at = 0; at < jump->operand_count; at++) {
    if (operands[at].position == position) {
      return operands[at].first;
    }
  }
  return SPS_NONE;
}

static int32_t link_register(const Explorer *explorer, int32_t call) {
  const Listing *listing = explorer->listing;
  return register_at(listing, last_of(listing, &listing->blocks.items[call]), 0);
}

static EdgeKind unknown_call(int32_t link) {
  return link == REG_RETURN_ADDRESS ? BY_CONVENTION : BY_UNKNOWN_CODE;
}

// SPS_NONE for recursion, and past the limits.
static int32_t extend_chain(Explorer *explorer, int32_t chain, int32_t call) {
  const int32_t key[] = {chain, call};
  int32_t known = table_get(&explorer->chain_numbers, KEY_OF(key));
  Chain caller = explorer->chains.items[chain];
  if (known != SPS_NONE || caller.depth == DEEPEST_CALL || explorer->instructions_left < 0) {
    return known;
  }
  for (int32_t at = chain; at != OUTERMOST; at = explorer->chains.items[at].caller) {
    if (explorer->chains.items[at].call == call) {
      return SPS_NONE;
    }
  }
  VEC_PUSH(explorer->reader->arena, &explorer->chains,
           (Chain){chain, call, chain == OUTERMOST ? call : caller.anchor, caller.depth + 1});
  return *table_slot(&explorer->chain_numbers, KEY_OF(key)) = explorer->chains.count - 1;
}

static void return_from(Explorer *explorer, int32_t chain, EdgeKind kind) {
  if (chain != OUTERMOST) {
    Chain call = explorer->chains.items[chain];
    go_to(explorer, call.caller, explorer->listing->blocks.items[call.call].next, kind);
  }
}

static int32_t block_at(const Explorer *explorer, Address address) {
  const Reader *reader = explorer->reader;
  return address.kind == SYMBOL_ADDRESS
             ? block_named(reader, &reader->symbols.items[address.symbol])
             : SPS_NONE;
}

// Whether it is, as far as the file shows, the start of some code that has a name.
static bool is_whole(Address address) {
  return address.kind == NO_ADDRESS || address.kind == SYMBOL_ADDRESS ||
         address.kind == SAVED_ADDRESS;
}

// The set changes while its targets are visited.
static Held targets_of(const Explorer *explorer, const Instruction *jump, int32_t position) {
  Held held = held_in(&explorer->exit, register_at(explorer->listing, jump, position));
  Address named = {0, SYMBOL_ADDRESS, SPS_NONE, jump->value - 1};
  if (jump->value) {
    held = (Held){&named, &named + 1};
  }
  const Address *copy =
      COPY_ARRAY(explorer->reader->arena, Address, held.first, held.end - held.first);
  return (Held){copy, copy + (held.end - held.first)};
}

static void follow_call(Explorer *explorer, int32_t chain, int32_t number) {
  const Block *block = &explorer->listing->blocks.items[number];
  const Instruction *call = last_of(explorer->listing, block);
  Held targets = targets_of(explorer, call, 1);
  int32_t link = link_register(explorer, number);
  if (link != SPS_NONE) {
    set_address(explorer->reader->arena, &explorer->exit,
                (Address){link, RETURN_ADDRESS, number, SPS_NONE});
  }
  for (const Address *target = targets.first; target < targets.end; target++) {
    int32_t entry = block_at(explorer, *target);
    int32_t inner = entry == SPS_NONE ? SPS_NONE : extend_chain(explorer, chain, number);
    if (inner != SPS_NONE) {
      go_to(explorer, inner, entry, IS_TAKEN);
      explorer->listing->graph.has_calls = true;
      continue;
    }
    if (!is_whole(*target)) {
      freeze(explorer->reader, call, "this call's target is the program counter plus a number");
    }
    go_to(explorer, chain, block->next, unknown_call(link));
  }
}

static bool is_ever_written(const Listing *listing, int32_t reg) {
  for (int32_t at = 0; at < listing->operands.count; at++) {
    const Operand *operand = &listing->operands.items[at];
    if ((operand->access & ACCESS_WRITE) && operand->first <= reg &&
        reg < operand->first + operand->count) {
      return true;
    }
  }
  return false;
}

// A return address may have been kept in a VGPR's lane or in memory. Any other pointer is a call in
// a function's tail; but in a kernel it could lead to any instruction.
static void follow_pointer(Explorer *explorer, int32_t chain, int32_t number, Address pointer) {
  const Listing *listing = explorer->listing;
  const Instruction *jump = last_of(listing, &listing->blocks.items[number]);
  int32_t reg = register_at(listing, jump, 0);
  int32_t link = chain == OUTERMOST ? REG_RETURN_ADDRESS
                                    : link_register(explorer, explorer->chains.items[chain].call);
  int32_t declared = explorer->declared[number];
  const Symbol *function = declared == SPS_NONE ? NULL : &explorer->reader->symbols.items[declared];
  bool in_kernel = function && function->is_kernel && chain == OUTERMOST && !explorer->in_routines;
  bool is_return =
      pointer.kind == SAVED_ADDRESS || (pointer.kind == NO_ADDRESS && link == REG_RETURN_ADDRESS);
  if (is_return && reg == link && !in_kernel) {
    return_from(explorer, chain, IS_TAKEN);
  } else if (pointer.kind == SYMBOL_ADDRESS || (function && !function->is_kernel)) {
    return_from(explorer, chain, unknown_call(link));
  } else if (in_kernel || chain != OUTERMOST ||
             (!explorer->in_routines && is_ever_written(listing, reg))) {
    give_up_at(explorer->reader, jump);
  }
}

static void follow_jump(Explorer *explorer, int32_t chain, int32_t number) {
  const Listing *listing = explorer->listing;
  const Instruction *jump = last_of(listing, &listing->blocks.items[number]);
  Held targets = targets_of(explorer, jump, 0);
  if (block_at(explorer, *targets.first) != SPS_NONE) { // or they would pile up at each label
    set_address(explorer->reader->arena, &explorer->exit, (Address){.reg = targets.first->reg});
  }
  for (const Address *target = targets.first; target < targets.end; target++) {
    int32_t block = block_at(explorer, *target);
    int32_t *only = &explorer->jump_targets[number];
    *only = block != SPS_NONE && (*only == SPS_NONE || *only == block) ? block : MANY;
    int32_t left = chain;
    while (left != OUTERMOST && explorer->chains.items[left].call != target->origin) {
      left = explorer->chains.items[left].caller;
    }
    if (block != SPS_NONE) {
      go_to(explorer, chain, block, IS_TAKEN);
    } else if (target->kind == RETURN_ADDRESS && left != OUTERMOST) {
      return_from(explorer, left, IS_TAKEN);
    } else if (target->kind == RETURN_ADDRESS && target->reg == REG_RETURN_ADDRESS) {
      follow_pointer(explorer, chain, number, (Address){.kind = NO_ADDRESS});
    } else if (is_whole(*target)) {
      follow_pointer(explorer, chain, number, *target);
    } else {
      give_up_at(explorer->reader, jump);
    }
  }
}

static void explore_from(Explorer *explorer, int32_t root) {
  explorer->exit.count = 0;
  int32_t first = visit(explorer, OUTERMOST, root);
  explorer->visits.items[first].is_root = true;
  for (int32_t at = 0; at < explorer->queue.count; at++) {
    Visit *visit = &explorer->visits.items[explorer->current = explorer->queue.items[at]];
    int32_t chain = visit->chain;
    int32_t number = visit->block;
    const Block *block = &explorer->listing->blocks.items[number];
    const Instruction *last = last_of(explorer->listing, block);
    visit->is_queued = false;
    copy_addresses(explorer->reader->arena, &explorer->exit, &visit->entry);
    follow_addresses(explorer->reader, block, &explorer->exit);
    if (last->kind == KIND_CALL) {
      follow_call(explorer, chain, number);
    } else if (last->special == OP_SET_PC) {
      follow_jump(explorer, chain, number);
    } else {
      go_to(explorer, chain, block->next, FALLS_THROUGH);
      go_to(explorer, chain, block->target, IS_TAKEN);
    }
  }
  explorer->queue.count = 0;
}

// Entries -----------------------------------------------------------------------------------------

static bool holds_code(const Listing *listing, const Block *block) {
  for (int32_t index = block->first; index < block->first + block->count; index++) {
    if (listing->instructions.items[index].mnemonic != SPS_NONE) {
      return true;
    }
  }
  return false;
}

// Whether code may come to a label from outside the file, though nothing declares it a function.
static bool may_be_entry(Span name) {
  bool is_dump_label = name.length > 1 && name.start[0] == 'L' && is_digit(name.start[1]);
  return name.length && !is_dump_label && !span_starts(name, ".L") && !span_starts(name, "label_");
}

// By symbol: whether code that is known to run takes its address.
static const bool *find_escaped(const Explorer *explorer) {
  const Reader *reader = explorer->reader;
  const Listing *listing = explorer->listing;
  bool *is_escaped = ZERO_ARRAY(reader->arena, bool, reader->symbols.count);
  for (int32_t at = 0, block = 0; at < reader->references.count; at++) {
    const Reference *reference = &reader->references.items[at];
    while (block + 1 < listing->blocks.count &&
           listing->blocks.items[block + 1].first <= reference->instruction) {
      block++;
    }
    is_escaped[reference->symbol] |= explorer->is_reached[block];
  }
  return is_escaped;
}

// A label whose address the file takes is an entry only if no call or jump is seen to lead there,
// so those come second, when `is_escaped` is given.
static void explore_entries(Explorer *explorer, const bool *is_escaped) {
  const Listing *listing = explorer->listing;
  int32_t named = SPS_NONE; // the first of the labels that lead to this block
  bool is_taken = false;
  explorer->in_routines = is_escaped;
  for (int32_t index = 0; index < listing->blocks.count; index++) {
    const Block *block = &listing->blocks.items[index];
    const Symbol *label = label_of(explorer->reader, block);
    bool is_function = label && label->is_function;
    bool escapes = label && is_escaped && is_escaped[label - explorer->reader->symbols.items];
    is_taken = (is_taken && !is_function) || (label && label->is_taken && !label->is_kernel);
    if (is_function || (named == SPS_NONE && (may_be_entry(block->label) || escapes))) {
      named = index;
    }
    if (!is_function && !holds_code(listing, block) && block->next != SPS_NONE) {
      continue;
    }
    bool is_new = !explorer->is_reached[index] ? is_function || holds_code(listing, block)
                                               : is_function && label->is_kernel;
    bool is_first = !explorer->visits.count && explorer->declared[index] == SPS_NONE;
    if (is_new && (is_first || named != SPS_NONE) && (is_escaped || !is_taken)) {
      explore_from(explorer, named == SPS_NONE ? index : named);
    }
    named = SPS_NONE;
    is_taken = false;
  }
}

// The finished graph ------------------------------------------------------------------------------

static int compare_visits(const void *left, const void *right) {
  const Visit *a = left;
  const Visit *b = right;
  if (a->anchor != b->anchor) {
    return a->anchor - b->anchor;
  }
  return a->chain != b->chain ? a->chain - b->chain : a->block - b->block;
}

static void add_edges(const Explorer *explorer, const Visit *visit, const int32_t *nodes) {
  FlowGraph *graph = &explorer->listing->graph;
  for (EdgeKind kind = FALLS_THROUGH; kind <= BY_UNKNOWN_CODE; kind++) {
    for (int32_t at = visit->last_edge; at != SPS_NONE; at = explorer->edges.items[at].next_in) {
      if (explorer->edges.items[at].kind == kind) {
        add_flow_edge(explorer->reader->arena, graph, nodes[visit->number],
                      nodes[explorer->edges.items[at].to], kind);
      }
    }
  }
}

static void number_nodes(const Explorer *explorer) {
  Arena *arena = explorer->reader->arena;
  FlowGraph *graph = &explorer->listing->graph;
  Visit *visits = explorer->visits.items;
  int32_t count = explorer->visits.count;
  qsort(visits, (size_t)count, sizeof *visits, compare_visits);
  int32_t *nodes = NEW_ARRAY(arena, int32_t, count);
  VEC_RESERVE(arena, &graph->edges, explorer->edges.count + 1);
  for (int32_t node = 0; node < count; node++) {
    nodes[visits[node].number] = node;
    VEC_PUSH(arena, &graph->nodes,
             (FlowNode){visits[node].block, .first_in = SPS_NONE, .is_root = visits[node].is_root});
  }
  for (int32_t node = 0; node < count; node++) {
    start_edges(graph, node);
    add_edges(explorer, &visits[node], nodes);
  }
}

// An s_set_pc with one target is a branch like any other.
static void link_far_branches(const Explorer *explorer) {
  Listing *listing = explorer->listing;
  for (int32_t index = 0; index < listing->blocks.count; index++) {
    Block *block = &listing->blocks.items[index];
    Instruction *last = &listing->instructions.items[block->first + block->count - 1];
    if (last->special == OP_SET_PC && explorer->jump_targets[index] >= 0) {
      block->target = explorer->jump_targets[index];
    } else if (last->special == OP_SET_PC) {
      last->flags |= IS_OPAQUE;
    }
  }
}

void build_graph(Reader *reader) {
  Arena *arena = reader->arena;
  Listing *listing = reader->listing;
  int32_t count = listing->blocks.count;
  Explorer explorer = {reader,
                       listing,
                       .chain_numbers = {.arena = arena},
                       .visit_numbers = {.arena = arena},
                       .outermost_visits = NONE_ARRAY(arena, int32_t, count),
                       .is_reached = ZERO_ARRAY(arena, bool, count),
                       .jump_targets = NONE_ARRAY(arena, int32_t, count),
                       .declared = NONE_ARRAY(arena, int32_t, count),
                       .instructions_left = ((int64_t)MOST_GROWTH * listing->instructions.count) +
                                            SPARE_INSTRUCTIONS};
  for (int32_t index = 0, declared = SPS_NONE; index < count; index++) {
    const Symbol *label = label_of(reader, &listing->blocks.items[index]);
    declared = label && label->is_function ? (int32_t)(label - reader->symbols.items) : declared;
    explorer.declared[index] = declared;
  }
  VEC_PUSH(arena, &explorer.chains, (Chain){SPS_NONE, SPS_NONE, SPS_NONE, 0});
  explore_entries(&explorer, NULL);
  explore_entries(&explorer, find_escaped(&explorer));
  if (!explorer.visits.count) {
    reject(reader->context, &BAD_ASSEMBLY, (sps_place){listing->source->path, 1, 1},
           "the file holds no gfx1250 instruction");
  }
  number_nodes(&explorer);
  link_far_branches(&explorer);
}
