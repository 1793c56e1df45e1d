// The rules for marked operations: opaque ones, and those with hidden ids.
#include "check/analyses.h"
#include "check/ordering.h"

static const Rule UNFENCED = {"unfenced-operation",
                              "put a fence of all pipes on each side, as `sync` does"};
static const Rule HIDDEN_ID = {"hidden-id", "use another id for the pair that spans it"};

// A search from some nodes along all paths, for the first node on each that matters.
typedef struct Search Search;
struct Search {
  const Ordering *ordering;
  bool (*stops_at)(Search *search, sps_node node, sps_node start);
  sps_node *start_of; // by block: the node whose search entered it
  IntVec entered;
  int32_t reports;

  bool from_opaque;
  int32_t slot;
  Table hiders; // by HiddenId
};

static void run_to_end(Search *search, sps_block block, int32_t at, sps_node start) {
  const Ordering *ordering = search->ordering;
  const Block *stretch = &ordering->program->blocks.items[block];
  for (; at < stretch->end; at++) {
    if (search->stops_at(search, ordering->arrangement->order[at], start)) {
      return;
    }
  }
  for (int32_t i = 0; i < stretch->successors.count; i++) {
    sps_block next = stretch->successors.items[i];
    if (search->start_of[next] == SPS_NONE) {
      search->start_of[next] = start;
      VEC_PUSH(ordering->arena, &search->entered, next);
    }
  }
}

static void search_from(Search *search, bool (*starts_at)(const Search *, sps_node)) {
  const Ordering *ordering = search->ordering;
  const Block *blocks = ordering->program->blocks.items;
  for (sps_block block = 0; block < ordering->program->blocks.count; block++) {
    for (int32_t at = blocks[block].first; ordering->is_reached[block] && at < blocks[block].end;
         at++) {
      if (starts_at(search, ordering->arrangement->order[at])) {
        run_to_end(search, block, at + 1, ordering->arrangement->order[at]);
      }
    }
  }
  for (int32_t i = 0; i < search->entered.count; i++) {
    sps_block block = search->entered.items[i];
    run_to_end(search, block, blocks[block].first, search->start_of[block]);
  }
  while (search->entered.count) {
    search->start_of[VEC_POP(&search->entered)] = SPS_NONE;
  }
}

static bool may_report(Search *search, sps_node node) {
  bool *is_faulty = &search->ordering->is_faulty[node];
  bool is_first = !*is_faulty;
  *is_faulty = true;
  return is_first && search->reports++ < MAX_ORDERING_FAULTS;
}

// Opaque operations -------------------------------------------------------------------------------

static bool is_opaque(const Search *search, sps_node node) {
  return (node_marks(search->ordering->program, node) & SPS_OPAQUE) != 0;
}

static bool is_work(const Search *search, sps_node node) {
  const Node *facts = &search->ordering->program->nodes.items[node];
  return facts->kind == SPS_OPERATION && (facts->pipe != SPS_NONE || is_opaque(search, node));
}

static bool starts_unfenced(const Search *search, sps_node node) {
  return is_work(search, node) && is_opaque(search, node) == search->from_opaque;
}

static bool stops_unfenced(Search *search, sps_node node, sps_node start) {
  const sps_program *program = search->ordering->program;
  if (!is_work(search, node)) {
    const Node *facts = &program->nodes.items[node];
    return facts->kind == SPS_FENCE && facts->pipe == SPS_NONE;
  }
  sps_node opaque = search->from_opaque ? start : node;
  sps_node other = search->from_opaque ? node : start;
  if (is_opaque(search, opaque) && may_report(search, opaque)) {
    attach_nodes(report_error(program->context, &UNFENCED, node_place(program, opaque),
                              "%s may touch anything, and no fence parts it from %s",
                              node_title(program, opaque), node_title(program, other)),
                 program, opaque, other);
    report_note(program->context, node_place(program, other), "%s is here",
                node_title(program, other));
  }
  return true;
}

static sps_status check_opaque(Search *search) {
  search->stops_at = stops_unfenced;
  search_from(search, starts_unfenced);
  search->from_opaque = true;
  search_from(search, starts_unfenced);
  return search->reports ? SPS_UNDECIDED : SPS_OK;
}

// Hidden ids --------------------------------------------------------------------------------------

static bool is_on_slot(const Search *search, sps_node node) {
  int32_t barrier = search->ordering->program->nodes.items[node].barrier;
  return barrier != SPS_NONE && search->ordering->arrangement->slots[barrier] == search->slot;
}

static bool starts_hidden(const Search *search, sps_node node) {
  return search->ordering->program->nodes.items[node].kind == SPS_SIGNAL &&
         is_on_slot(search, node);
}

static bool stops_hidden(Search *search, sps_node node, sps_node start) {
  const sps_program *program = search->ordering->program;
  const Slot *slot = &program->slots.items[search->slot];
  HiddenId key = {node, slot->pool, (int32_t)slot->id};
  if (table_get(&search->hiders, KEY_OF(key)) != SPS_NONE && may_report(search, node)) {
    attach_nodes(report_error(program->context, &HIDDEN_ID, node_place(program, node),
                              "%s may use %s inside itself, and that id is open",
                              node_title(program, node), slot_title(program, search->slot)),
                 program, node, start);
    report_note(program->context, node_place(program, start), "%s opens it here",
                node_title(program, start));
  }
  return is_on_slot(search, node);
}

static sps_status check_hidden(Search *search) {
  const sps_program *program = search->ordering->program;
  bool *is_signalled = ZERO_ARRAY(search->ordering->arena, bool, program->slots.count);
  bool *is_hidden = ZERO_ARRAY(search->ordering->arena, bool, program->slots.count);
  for (int32_t barrier = 0; barrier < program->barriers.count; barrier++) {
    if (search->ordering->arrangement->slots[barrier] != SPS_NONE) {
      is_signalled[search->ordering->arrangement->slots[barrier]] = true;
    }
  }
  for (int32_t i = 0; i < program->ranges->hidden_ids.count; i++) {
    HiddenId hidden = program->ranges->hidden_ids.items[i];
    int32_t slot = program->machine.pools.items[hidden.pool].first_slot + hidden.id;
    if (is_signalled[slot]) {
      is_hidden[slot] = true;
      *table_slot(&search->hiders, KEY_OF(hidden)) = i;
    }
  }
  search->stops_at = stops_hidden;
  search->reports = 0;
  for (; search->slot < program->slots.count; search->slot++) {
    if (is_hidden[search->slot]) {
      search_from(search, starts_hidden);
    }
  }
  return search->reports ? SPS_ILLEGAL : SPS_OK;
}

sps_status check_marks(const Ordering *ordering) {
  const sps_program *program = ordering->program;
  if (!program->ranges) {
    return SPS_OK;
  }
  Search search = {.ordering = ordering,
                   .start_of = NONE_ARRAY(ordering->arena, sps_node, program->blocks.count),
                   .hiders = {.arena = ordering->arena}};
  sps_status status = program->ranges->hidden_ids.count ? check_hidden(&search) : SPS_OK;
  search.reports = 0;
  return program->ranges->node_marks.count ? worse_status(status, check_opaque(&search)) : status;
}
