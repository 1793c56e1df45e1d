// The two verdicts: on a listing alone, and on a listing against its original.
#include "targets/amd/gfx1250/check/check.h"

#include <stdlib.h>

#include "targets/amd/gfx1250/check/proof.h"

static const Rule UNKNOWN_INSTRUCTION = {"unknown-instruction",
                                         "it stays in place, and nothing crosses it"};

bool fail_at(const Proof *proof, const Rule *rule, int32_t result, const char *format, ...) {
  const Instruction *instruction = &proof->result->instructions.items[result];
  va_list arguments;
  va_start(arguments, format);
  sps_diagnostic *error = report_list(proof->context, SPS_ERROR, rule,
                                      place_of(proof->result, instruction), format, arguments);
  va_end(arguments);
  if (error != &proof->context->lost_report) {
    error->message =
        arena_format(&proof->context->report_arena, "%s %s",
                     title_of(proof->context, proof->result, instruction), error->message);
  }
  return false;
}

void note_at(const Proof *proof, const Listing *listing, int32_t index, const char *remark) {
  const Instruction *instruction = &listing->instructions.items[index];
  report_note(proof->context, place_of(listing, instruction), "%s %s",
              title_of(proof->context, listing, instruction), remark);
}

static void warn_of_unknown(sps_context *context, const Listing *listing) {
  for (int32_t number = 0; listing->unknown_count && number < listing->blocks.count; number++) {
    const Block *block = &listing->blocks.items[number];
    for (int32_t at = block->first; block->function != SPS_NONE && at < block->first + block->count;
         at++) {
      if (listing->instructions.items[at].kind == KIND_UNKNOWN) {
        report_warning(context, &UNKNOWN_INSTRUCTION,
                       place_of(listing, &listing->instructions.items[at]),
                       "what this instruction reads, writes and waits for is not checked (%d such "
                       "in the file)",
                       listing->unknown_count);
        return;
      }
    }
  }
}

sps_status check_listing(sps_context *context, const Listing *listing) {
  sps_status status = check_barriers(context, listing, false);
  Findings findings = find_faults(&context->scratch, listing);
  Shown shown = start_showing(context, listing);
  for (int32_t index = 0; index < findings.count; index++) {
    const Finding *finding = &findings.items[index];
    if (finding->certainty != POSSIBLE) {
      show_finding(&shown, finding, finding->certainty == CERTAIN, "");
    }
  }
  status = worse_status(status, finish_showing(&shown));
  warn_of_unknown(context, listing);
  return status;
}

// The same fault at the same instruction and register. The worst of equals comes first.
static int compare_places(const void *left, const void *right) {
  const Finding *a = left;
  const Finding *b = right;
  if (a->anchor != b->anchor) {
    return a->anchor < b->anchor ? -1 : 1;
  }
  return ((a->fault - b->fault) * LANE_COUNT + (a->lane - b->lane)) * TRACKED_REGISTERS +
         (a->reg - b->reg);
}

static int compare_gravity(const Finding *a, const Finding *b) {
  int order = a->lane == LANE_SLOTS ? b->amount - a->amount : 0;
  return a->certainty != b->certainty ? a->certainty - b->certainty : order;
}

static int compare_findings(const void *left, const void *right) {
  int order = compare_places(left, right);
  order = order ? order : compare_gravity(left, right);
  return order ? order : ((const Finding *)left)->cause - ((const Finding *)right)->cause;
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
    if (at->certainty <= finding.certainty &&
        (at->lane != LANE_SLOTS || at->amount >= finding.amount)) {
      return at;
    }
  }
  return NULL;
}

static sps_status check_findings(const Proof *proof, Blame blame) {
  Findings findings = find_faults(proof->arena, proof->result);
  if (!findings.count) {
    return SPS_OK;
  }
  Findings before = find_faults(proof->arena, proof->original);
  if (before.count) {
    qsort(before.items, (size_t)before.count, sizeof(Finding), compare_findings);
  }
  Shown added = start_showing(proof->context, proof->result);
  Shown kept =
      start_showing(proof->context, blame == BLAME_ORIGINAL ? proof->original : proof->result);
  for (const Finding *finding = findings.items; finding < findings.items + findings.count;
       finding++) {
    const Finding *inherited = find_inherited(proof, &before, *finding);
    if (!inherited) {
      show_finding(&added, finding, true, "; the original does not");
    } else if (finding->certainty != POSSIBLE) {
      bool is_error = finding->fault < OVERWRITTEN_ADDRESS && finding->certainty == CERTAIN;
      show_finding(&kept, blame == BLAME_ORIGINAL ? inherited : finding, is_error,
                   blame == BLAME_ORIGINAL ? "" : "; so does the original");
    }
  }
  return worse_status(finish_showing(&added), finish_showing(&kept));
}

sps_status check_against(sps_context *context, const Listing *result, const Listing *original,
                         Blame blame) {
  Arena *arena = &context->scratch;
  Proof proof = {context,
                 arena,
                 original,
                 result,
                 .moved_to = NONE_ARRAY(arena, int32_t, original->instructions.count),
                 .came_from = NONE_ARRAY(arena, int32_t, result->instructions.count)};
  size_t first = sps_diagnostic_count(context);
  sps_status status = check_barriers(context, result, true);
  if (status == SPS_OK && blame == BLAME_ORIGINAL && sps_diagnostic_count(context) > first) {
    sps_drop_diagnostics(context, first);
    (void)check_barriers(context, original, true);
  }
  bool holds = status == SPS_OK && match_instructions(&proof) && match_waits(&proof) &&
               keeps_order_of_accesses(&proof) && keeps_reuse_promises(&proof);
  if (!holds) {
    return worse_status(status, SPS_ILLEGAL);
  }
  status = check_findings(&proof, blame);
  return status != SPS_OK || keeps_completion(&proof) ? status : SPS_ILLEGAL;
}
