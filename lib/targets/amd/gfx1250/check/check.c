// The two verdicts: on a listing alone, and on a listing against its original.
#include "targets/amd/gfx1250/check/check.h"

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
  Findings findings = find_faults(survey_listing(&context->scratch, listing));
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

sps_status check_against(sps_context *context, const Listing *result, const Listing *original,
                         Blame blame) {
  Arena *arena = &context->scratch;
  Proof proof = {context,
                 arena,
                 original,
                 result,
                 .moved_to = NONE_ARRAY(arena, int32_t, original->instructions.count),
                 .came_from = NONE_ARRAY(arena, int32_t, result->instructions.count),
                 .outer_wait = NONE_ARRAY(arena, int32_t, original->instructions.count),
                 .may_rise = ZERO_ARRAY(arena, bool, original->instructions.count)};
  size_t first = sps_diagnostic_count(context);
  sps_status status = check_barriers(context, result, true);
  if (status == SPS_OK && blame == BLAME_ORIGINAL && sps_diagnostic_count(context) > first) {
    sps_drop_diagnostics(context, first);
    (void)check_barriers(context, original, true);
  }
  link_named_nests(&proof);
  bool holds = status == SPS_OK && match_instructions(&proof) && match_waits(&proof) &&
               keeps_order_of_accesses(&proof) && keeps_reuse_promises(&proof);
  if (!holds) {
    return worse_status(status, SPS_ILLEGAL);
  }
  status = check_findings(&proof, blame);
  return status != SPS_OK || keeps_completion(&proof) ? status : SPS_ILLEGAL;
}
