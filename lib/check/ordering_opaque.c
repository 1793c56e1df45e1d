// The rule for opaque operations: a fence of all pipes parts each from all other work.
#include "check/ordering.h"

static const Rule UNFENCED = {"unfenced-operation",
                              "put a fence of all pipes on each side, as `sync` does"};

// A search from the opaque nodes, or from all other work, along all paths to the next work.
typedef struct Search {
  const Ordering *ordering;
  bool from_opaque;
  sps_node *start_of; // by block: the node whose search entered it
  IntVec entered;
  int32_t reports;
} Search;

static bool may_report(Search *search, sps_node node) {
  bool *is_faulty = &search->ordering->is_faulty[node];
  bool is_first = !*is_faulty;
  *is_faulty = true;
  return is_first && search->reports++ < MAX_ORDERING_FAULTS;
}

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

static void run_to_end(Search *search, sps_block block, int32_t at, sps_node start) {
  const Ordering *ordering = search->ordering;
  const Block *stretch = &ordering->program->blocks.items[block];
  for (; at < stretch->end; at++) {
    if (stops_unfenced(search, ordering->arrangement->order[at], start)) {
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

static void search_all(Search *search) {
  const Ordering *ordering = search->ordering;
  const Block *blocks = ordering->program->blocks.items;
  for (sps_block block = 0; block < ordering->program->blocks.count; block++) {
    for (int32_t at = blocks[block].first; ordering->is_reached[block] && at < blocks[block].end;
         at++) {
      if (starts_unfenced(search, ordering->arrangement->order[at])) {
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

sps_status check_opaque(const Ordering *ordering) {
  const sps_program *program = ordering->program;
  if (!has_marks(program)) {
    return SPS_OK;
  }
  Search search = {.ordering = ordering,
                   .start_of = NONE_ARRAY(ordering->arena, sps_node, program->blocks.count)};
  search_all(&search);
  search.from_opaque = true;
  search_all(&search);
  return search.reports ? SPS_UNDECIDED : SPS_OK;
}
