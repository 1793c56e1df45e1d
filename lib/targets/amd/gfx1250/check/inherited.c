// A finding of the result is excused only if the original has one as grave on the same path.
//
// The findings over all paths are compared first. Then the paths to each block with a finding are
// followed backwards, shortest first, until the original is seen to have it whatever came before.
#include <stdlib.h>

#include "support/bisect.h"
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

// Paths -------------------------------------------------------------------------------------------

typedef struct Lead {
  const Path *path;
  int64_t steps;
} Lead;

typedef struct Search {
  const Proof *proof;
  Survey *result;
  Survey *original;
  Shown added;
  VEC(Lead) leads;
  int64_t steps_left;
  int32_t *first_edge; // by the block that it enters. An edge is twice its source, plus 1 if taken
  int32_t *next_edge;
} Search;

static void list_edges(Search *search) {
  const Listing *listing = search->proof->result;
  search->first_edge = NONE_ARRAY(search->proof->arena, int32_t, listing->blocks.count);
  search->next_edge = NEW_ARRAY(search->proof->arena, int32_t, 2 * listing->blocks.count);
  for (int32_t edge = 0; edge < 2 * listing->blocks.count; edge++) {
    const Block *block = &listing->blocks.items[edge / 2];
    int32_t entered = edge % 2 ? block->target : block->next;
    if (entered != SPS_NONE && block->function != SPS_NONE) {
      search->next_edge[edge] = search->first_edge[entered];
      search->first_edge[entered] = edge;
    }
  }
}

static void add_lead(Search *search, Path path, int64_t steps_of_rest) {
  Arena *arena = search->proof->arena;
  int64_t steps =
      steps_of_rest + search->proof->result->blocks.items[path.block].count + STEPS_PER_EDGE;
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
  for (; path->rest; path = path->rest) {
    const Block *block = &result->blocks.items[path->block];
    if (block->target != SPS_NONE || path->rest->rest == NULL) {
      note_at(search->proof, result, block->first + block->count - 1,
              path->branches ? "branches on that path" : "falls through on that path");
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
  if (!added && search->proof->result->blocks.items[path->block].is_entry) {
    added = find_added(search, find_faults_on(search->result, path, FROM_IDLE), path, FROM_IDLE);
  }
  if (added) {
    show_path(search, added, path);
    return;
  }
  for (int32_t edge = search->first_edge[path->block]; edge != SPS_NONE;
       edge = search->next_edge[edge]) {
    add_lead(search, (Path){path, edge / 2, edge % 2}, lead.steps);
  }
}

static void compare_paths(Search *search) {
  if (search->leads.count) {
    list_edges(search);
  }
  for (int32_t at = 0; at < search->leads.count && search->added.status == SPS_OK; at++) {
    follow_lead(search, search->leads.items[at]);
  }
}

// Whether a wait releases an access's sources depends on what else is in flight.
static bool is_on_every_path(const Block *block, const Finding *finding) {
  return finding->cause >= block->first && finding->cause < finding->at &&
         (finding->lane < DATA_LANES || finding->lane >= LANE_PLAIN);
}

static void suspect_block(Search *search, const Finding *inherited) {
  const Listing *original = search->proof->original;
  int32_t number = FIRST_AT_LEAST(Block, first, original->blocks.items, original->blocks.count,
                                  inherited->at + 1) -
                   1;
  bool is_known = search->leads.count && VEC_LAST(&search->leads).path->block == number;
  if (!is_known && !is_on_every_path(&original->blocks.items[number], inherited)) {
    add_lead(search, (Path){.block = number}, 0);
  }
}

sps_status check_findings(const Proof *proof, Blame blame) {
  Search search = {proof, survey_listing(proof->arena, proof->result),
                   .steps_left = (int64_t)proof->result->instructions.count + SPARE_STEPS};
  Findings findings = find_faults(search.result);
  if (!findings.count) {
    return SPS_OK;
  }
  search.original = survey_listing(proof->arena, proof->original);
  search.added = start_showing(proof->context, proof->result);
  Findings before = sort_findings(find_faults(search.original));
  Shown kept =
      start_showing(proof->context, blame == BLAME_ORIGINAL ? proof->original : proof->result);
  for (const Finding *finding = findings.items; finding < findings.items + findings.count;
       finding++) {
    const Finding *inherited = find_inherited(proof, &before, *finding);
    if (!inherited) {
      show_finding(&search.added, finding, true, "; the original does not");
      continue;
    }
    suspect_block(&search, inherited);
    if (finding->certainty != POSSIBLE) {
      bool is_error = finding->fault < OVERWRITTEN_ADDRESS && finding->certainty == CERTAIN;
      show_finding(&kept, blame == BLAME_ORIGINAL ? inherited : finding, is_error,
                   blame == BLAME_ORIGINAL ? "" : "; so does the original");
    }
  }
  compare_paths(&search);
  return worse_status(finish_showing(&search.added), finish_showing(&kept));
}
