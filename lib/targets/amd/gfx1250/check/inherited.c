// A finding of the result is excused only if the original has one as grave on the same path.
//
// The findings over all paths are compared first. Then the paths to each block with a finding are
// followed backwards, shortest first, until the original is seen to have it whatever came before.
#include <stdlib.h>

#include "targets/amd/gfx1250/check/proof.h"

// Paths can double at each branch, so the instructions on them are limited to the file's and these.
enum { SPARE_STEPS = 1 << 15, STEPS_PER_EDGE = 8 };

// The same fault at the same instruction and register.
static int compare_places(const void *left, const void *right) {
  const Finding *a = left;
  const Finding *b = right;
  if (a->anchor != b->anchor) {
    return a->anchor < b->anchor ? -1 : 1;
  }
  return ((a->fault - b->fault) * LANE_COUNT + (a->lane - b->lane)) * TRACKED_REGISTERS +
         (a->reg - b->reg);
}

// Fewer slots are left of its gap, or fewer operations lie between its two instructions.
static int32_t closeness_of(const Finding *finding) {
  if (finding->lane == LANE_SLOTS) {
    return finding->amount;
  }
  return -MIN(finding->amount, finding->lane >= LANE_PLAIN ? MAX_VA_VDST_WAIT : MAX_WAIT);
}

// The worst at a place comes first.
static int compare_findings(const void *left, const void *right) {
  const Finding *a = left;
  const Finding *b = right;
  int order = compare_places(a, b);
  order = order ? order : a->certainty - b->certainty;
  order = order ? order : closeness_of(b) - closeness_of(a);
  return order ? order : a->cause - b->cause;
}

static Findings sort_findings(Findings findings) {
  if (findings.count) {
    qsort(findings.items, (size_t)findings.count, sizeof(Finding), compare_findings);
  }
  return findings;
}

static const Finding *find_inherited(const Proof *proof, const Findings *sorted, Finding finding) {
  finding.anchor = finding.anchor < 0 ? finding.anchor : proof->came_from[finding.anchor];
  const Finding *first = sorted->items;
  const Finding *at =
      sorted->count ? bsearch(&finding, first, (size_t)sorted->count, sizeof *at, compare_places)
                    : NULL;
  while (at && at > first && compare_places(at - 1, &finding) == 0) {
    at--;
  }
  for (; at && at < first + sorted->count && compare_places(at, &finding) == 0; at++) {
    if (at->certainty <= finding.certainty && closeness_of(at) >= closeness_of(&finding)) {
      return at;
    }
  }
  return NULL;
}

static void list_error(const Proof *proof, const Finding *finding) {
  if (proof->comparison->lists_errors) {
    VEC_PUSH(proof->arena, &proof->comparison->errors, *finding);
  }
}

// Paths -------------------------------------------------------------------------------------------

typedef struct Lead {
  const Path *path;
  int64_t steps;
} Lead;

typedef struct Search {
  const Proof *proof;
  const FlowGraph *graph;
  Survey *result;
  Survey *original;
  Shown added;
  VEC(Lead) leads;
  int64_t steps_left;
} Search;

static const Block *block_at(const Search *search, int32_t node) {
  return &search->proof->result->blocks.items[search->graph->nodes.items[node].block];
}

static void add_lead(Search *search, Path path, int64_t steps_of_rest) {
  Arena *arena = search->proof->arena;
  int64_t steps = steps_of_rest + block_at(search, path.node)->count + STEPS_PER_EDGE;
  if (steps <= search->steps_left) {
    search->steps_left -= steps;
    VEC_PUSH(arena, &search->leads, (Lead){COPY_ARRAY(arena, Path, &path, 1), steps});
  }
}

// The first of `findings` that the original lacks on the path, or NULL.
static const Finding *find_added(const Search *search, Findings findings, const Path *path,
                                 Start start) {
  if (!findings.count) {
    return NULL;
  }
  Findings before = sort_findings(find_faults_on(search->original, path, start));
  for (int32_t index = 0; index < findings.count; index++) {
    if (!find_inherited(search->proof, &before, findings.items[index])) {
      return &findings.items[index];
    }
  }
  return NULL;
}

static void show_path(Search *search, const Finding *finding, const Path *path) {
  const Listing *result = search->proof->result;
  show_finding(&search->added, finding, true, "; on one path the original does not, or less so");
  list_error(search->proof, finding);
  for (; path->rest; path = path->rest) {
    const Block *block = block_at(search, path->node);
    if (block->target != SPS_NONE || path->rest->rest == NULL) {
      note_at(search->proof, result, block->first + block->count - 1,
              path->way_on == FALLS_THROUGH ? "falls through on that path"
                                            : "branches on that path");
    }
  }
}

static void follow_lead(Search *search, Lead lead) {
  const Path *path = lead.path;
  Findings findings = find_faults_on(search->result, path, AFTER_ANY_PATH);
  if (!find_added(search, findings, path, FROM_IDLE)) {
    return;
  }
  const Finding *added = path->rest ? find_added(search, findings, path, AFTER_ANY_PATH) : NULL;
  if (!added && search->graph->nodes.items[path->node].is_root) {
    added = find_added(search, find_faults_on(search->result, path, FROM_IDLE), path, FROM_IDLE);
  }
  if (added) {
    show_path(search, added, path);
    return;
  }
  EACH_EDGE_IN(edge, search->graph, path->node) {
    add_lead(search, (Path){path, edge->from, edge->kind}, lead.steps);
  }
}

// One path is enough to show, but all are wanted for mending.
static void compare_paths(Search *search) {
  for (int32_t at = 0; at < search->leads.count &&
                       (search->added.status == SPS_OK || search->proof->comparison->lists_errors);
       at++) {
    follow_lead(search, search->leads.items[at]);
  }
}

// Whether a wait releases an access's sources depends on what else is in flight.
static bool is_on_every_path(const Block *block, const Finding *finding) {
  return finding->cause >= block->first && finding->cause < finding->at &&
         (finding->lane < DATA_LANES || finding->lane >= LANE_PLAIN);
}

static void suspect_node(Search *search, const Finding *finding) {
  bool is_known = search->leads.count && VEC_LAST(&search->leads).path->node == finding->node;
  if (finding->node != SPS_NONE && finding->certainty != REMOTE && !is_known &&
      !is_on_every_path(block_at(search, finding->node), finding)) {
    add_lead(search, (Path){.node = finding->node}, 0);
  }
}

sps_status check_findings(const Proof *proof, const Surveyed *result) {
  const FlowGraph *graph = &proof->result->graph;
  Blame blame = proof->comparison->blame;
  Search search = {proof, graph, result->survey,
                   .steps_left = (int64_t)proof->result->instructions.count + SPARE_STEPS};
  Findings findings = result->findings;
  if (!findings.count) {
    return SPS_OK;
  }
  search.original = survey_listing(proof->arena, proof->original, graph);
  search.added = start_showing(proof->context, proof->result);
  Findings before = sort_findings(find_faults(search.original));
  Shown kept =
      start_showing(proof->context, blame == BLAME_ORIGINAL ? proof->original : proof->result);
  for (int32_t at = 0; at < findings.count; at++) {
    const Finding *finding = &findings.items[at];
    if (find_inherited(proof, &before, *finding)) {
      suspect_node(&search, finding);
    } else {
      list_error(proof, finding);
      show_finding(&search.added, finding, true, "; the original does not");
    }
  }
  for (int32_t at = 0; at < result->on_real_paths.count; at++) {
    const Finding *finding = &result->on_real_paths.items[at];
    const Finding *inherited =
        finding->certainty <= DISPUTED ? find_inherited(proof, &before, *finding) : NULL;
    if (finding->certainty == CERTAIN) {
      list_error(proof, finding);
    }
    if (inherited) {
      show_finding(&kept, blame == BLAME_ORIGINAL ? inherited : finding,
                   finding->certainty == CERTAIN,
                   blame == BLAME_ORIGINAL ? "" : "; so does the original");
    } else if (finding->certainty == CERTAIN) {
      show_finding(&search.added, finding, true, "; the original does not");
    }
  }
  compare_paths(&search);
  return worse_status(finish_showing(&search.added), finish_showing(&kept));
}
