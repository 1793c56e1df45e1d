// The two verdicts: on a listing alone, and on a listing against its original.
#include "targets/amd/gfx1250/check/check.h"

#include "targets/amd/gfx1250/check/proof.h"

static const Rule UNKNOWN_INSTRUCTION = {"unknown-instruction",
                                         "it stays in place, and nothing crosses it"};
static const Rule UNKNOWN_CALLEE = {"unknown-callee",
                                    "call a label in this file, or return through s[30:31]"};
static const Rule UNKNOWN_MODE = {
    "unknown-mode", "add the wait, or put the caller that sets the mode in this file"};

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

// Plain work on unknown registers matters only while something is pending, or in expert mode.
static bool may_decide(const Instruction *unknown) {
  return unknown->special >= OP_UNKNOWN_WORK ||
         (unknown->special == OP_UNKNOWN_VALU && (unknown->flags & IN_EXPERT_MODE));
}

// Gives the first unknown instruction that can run, or NULL.
static const Instruction *doubt_unknown_code(const Listing *listing, const Findings *findings,
                                             Doubt *doubt) {
  static const char *const UNKNOWN = "this is not understood, and could decide the verdict";
  const Instruction *instructions = listing->instructions.items;
  const Instruction *first = NULL;
  for (int32_t node = 0; node < listing->graph.nodes.count; node++) {
    const Block *block = block_of(listing, node);
    for (int32_t at = block->first; listing->unknown_count && at < block->first + block->count;
         at++) {
      first = !first && instructions[at].kind == KIND_UNKNOWN ? &instructions[at] : first;
      if (may_decide(&instructions[at])) {
        cast_doubt(doubt, &UNKNOWN_INSTRUCTION, &instructions[at], UNKNOWN);
      }
    }
    EACH_EDGE_OUT(edge, &listing->graph, node) {
      if (edge->kind == BY_UNKNOWN_CODE) {
        cast_doubt(doubt, &UNKNOWN_CALLEE, last_of(listing, block),
                   "cannot tell where this call leads, or what the callee leaves open");
      }
    }
  }
  for (int32_t at = 0; at < findings->count; at++) {
    const Instruction *user = &instructions[findings->items[at].at];
    if (user->kind == KIND_UNKNOWN) {
      cast_doubt(doubt, &UNKNOWN_INSTRUCTION, user, UNKNOWN);
    } else if (findings->items[at].certainty == CERTAIN_IN_MODE) {
      cast_doubt(doubt, &UNKNOWN_MODE, user,
                 "this comes too early in the mode that the caller seems to have set");
    }
  }
  return first;
}

static void report_doubt(sps_context *context, const Listing *listing, Doubt doubt, bool is_error) {
  if (doubt.at) {
    (is_error ? report_error : report_warning)(context, doubt.rule, place_of(listing, doubt.at),
                                               "%s", doubt.message);
  }
}

static bool has_error(const Findings *findings) {
  for (int32_t at = 0; at < findings->count; at++) {
    if (findings->items[at].certainty == CERTAIN) {
      return true;
    }
  }
  return false;
}

// An error may lie on a path through the text that no wave takes.
static Findings on_real_paths(Arena *arena, const Listing *listing, Findings findings,
                              const Verdict *verdict) {
  if (!has_error(&findings)) {
    return findings;
  }
  const Roles *roles = verdict->roles ? verdict->roles : find_roles(arena, listing);
  return roles->is_narrower ? find_faults(survey_listing(arena, listing, &roles->graph)) : findings;
}

sps_status check_listing(sps_context *context, const Listing *listing) {
  Verdict verdict = {.warns_of_size = true};
  sps_status status = check_barriers(context, listing, &verdict);
  Arena *arena = &context->scratch;
  Findings findings = find_faults(survey_listing(arena, listing, &listing->graph));
  findings = on_real_paths(arena, listing, findings, &verdict);
  Shown shown = start_showing(context, listing);
  for (int32_t index = 0; index < findings.count; index++) {
    const Finding *finding = &findings.items[index];
    if (finding->certainty <= DISPUTED) {
      show_finding(&shown, finding, finding->certainty == CERTAIN, "");
    }
  }
  status = worse_status(status, finish_showing(&shown));
  const Instruction *unknown = doubt_unknown_code(listing, &findings, &verdict.doubt);
  report_doubt(context, listing, verdict.doubt, true);
  if (unknown && !verdict.doubt.at) {
    report_warning(
        context, &UNKNOWN_INSTRUCTION, place_of(listing, unknown),
        "this is not understood, but nothing is under way that it could disturb (%d such "
        "in the file)",
        listing->unknown_count);
  }
  return worse_status(status, verdict.doubt.at ? SPS_UNDECIDED : SPS_OK);
}

static bool computes_the_same(Proof *proof) {
  link_named_nests(proof);
  return match_instructions(proof) && match_waits(proof) && keeps_order_of_accesses(proof) &&
         keeps_reuse_promises(proof);
}

// A doubt is shown in the text that the user has.
static void warn_of_doubt(const Proof *proof, Doubt doubt) {
  const Listing *listing = proof->result;
  int32_t original = doubt.at ? proof->came_from[doubt.at - listing->instructions.items] : SPS_NONE;
  if (proof->comparison->blame == BLAME_ORIGINAL && original != SPS_NONE) {
    listing = proof->original;
    doubt.at = &listing->instructions.items[original];
  }
  report_doubt(proof->context, listing, doubt, false);
}

sps_status check_against(sps_context *context, const Listing *result, const Listing *original,
                         Comparison *comparison) {
  Arena *arena = &context->scratch;
  Proof proof = {context,
                 arena,
                 original,
                 result,
                 comparison,
                 .moved_to = NONE_ARRAY(arena, int32_t, original->instructions.count),
                 .came_from = NONE_ARRAY(arena, int32_t, result->instructions.count),
                 .outer_wait = NONE_ARRAY(arena, int32_t, original->instructions.count),
                 .may_rise = ZERO_ARRAY(arena, bool, original->instructions.count)};
  Verdict verdict = {0};
  sps_status status = check_barriers(context, result, &verdict);
  if (status != SPS_OK || !computes_the_same(&proof)) {
    return worse_status(status, SPS_ILLEGAL);
  }
  Surveyed surveyed = {.survey = survey_listing(arena, result, &result->graph)};
  surveyed.findings = find_faults(surveyed.survey);
  surveyed.on_real_paths = on_real_paths(arena, result, surveyed.findings, &verdict);
  status = check_findings(&proof, &surveyed);
  if (status != SPS_OK || !keeps_completion(&proof)) {
    return worse_status(status, SPS_ILLEGAL);
  }
  (void)doubt_unknown_code(result, &surveyed.on_real_paths, &verdict.doubt);
  warn_of_doubt(&proof, verdict.doubt);
  comparison->is_undecided = verdict.doubt.at;
  status = check_reach(&proof);
  comparison->is_out_of_reach = status != SPS_OK;
  return status;
}
