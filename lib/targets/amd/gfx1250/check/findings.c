// The words for each finding.
#include "targets/amd/gfx1250/check/findings.h"

enum { MOST_ERRORS_OF_A_KIND = 10, MOST_WARNINGS_OF_A_KIND = 3 };

// A message is the instruction, `before`, and if there is an `after`, the register and that.
static const struct {
  Rule rule;
  const char *before;
  const char *after;
  const char *cause;
} WORDS[FAULT_COUNT] = {
    [MISSING_WAIT] = {{"missing-wait", "wait for the load first"},
                      "uses",
                      "while a load into it may be in flight",
                      "loads it"},
    [EARLY_ISFIRST] = {{"early-isfirst", "use scc after the barrier's wait"},
                       "uses",
                       "before the barrier has delivered it",
                       "sets it late"},
    [IN_FLIGHT_AT_SIGNAL] = {{"in-flight-at-signal",
                              "a barrier completes no access: wait for it before the signal"},
                             "publishes",
                             "while an access to it may be in flight",
                             "accesses it"},
    [OVERWRITTEN_ADDRESS] = {{"overwritten-address",
                              "a replayed access reads its sources again: wait on xcnt first"},
                             "overwrites",
                             "while an access may still be replayed",
                             "reads it"},
    [SWITCH_IN_GROUP] = {{"switch-in-group", "put s_wait_xcnt 0 before the bank switch"},
                         "follows a bank switch made while an access may be replayed",
                         NULL,
                         "is that access"},
    [EARLY_VALU_RESULT] = {{"expert-valu-result", "expert mode needs s_wait_alu here"},
                           "uses",
                           "before the VALU has written it",
                           "writes it"},
    [OVERWRITTEN_VALU_SOURCE] = {{"expert-valu-source", "expert mode needs s_wait_alu here"},
                                 "overwrites",
                                 "before the VALU has read it",
                                 "reads it"},
    [OVERWRITTEN_MEMORY_SOURCE] = {{"expert-memory-source", "expert mode needs s_wait_alu here"},
                                   "overwrites",
                                   "before an access has read it",
                                   "reads it"},
    [MATRIX_TO_MATRIX] = {{"matrix-to-matrix", "put VALU work or v_nop between them"},
                          "reads",
                          "too soon after a matrix instruction",
                          "writes it"},
    [MATRIX_TO_VALU] = {{"matrix-to-valu", "put VALU work or v_nop between them"},
                        "uses",
                        "too soon after a matrix instruction",
                        "still uses it"},
    [TRANS_TO_VALU] = {{"trans-to-valu", "put VALU work or v_nop between them"},
                       "uses",
                       "directly after a slow VALU instruction",
                       "still uses it"},
    [CMPX_TO_PERMLANE] = {{"cmpx-to-permlane", "put a VALU instruction other than v_nop between"},
                          "is the first VALU instruction after a v_cmpx",
                          NULL,
                          "writes exec"},
    [DROPPED_SWITCH] = {{"dropped-bank-switch", "put s_nop 0 between them"},
                        "directly follows a write of MODE, and is dropped",
                        NULL,
                        "writes MODE"},
    [TOO_MANY_TENSORS] =
        {{"too-many-tensors", "put s_wait_tensorcnt 10 before it"},
         "may be the twelfth tensor operation in flight, which can hang B0 silicon",
         NULL,
         NULL},
    [UNPADDED_MODE_WRITE] = {{"unpadded-mode-write", "put two v_nop before it"},
                             "writes MODE while VALU work may still depend on it",
                             NULL,
                             NULL},
    [UNPADDED_STATUS_READ] = {{"unpadded-status-read", "put s_wait_alu 0 before it"},
                              "reads a status that earlier work may still change",
                              NULL,
                              NULL},
    [UNPADDED_ARRIVE] = {{"unpadded-arrive", "put s_wait_alu depctr_vm_vsrc(0) on both sides"},
                         "lacks a wait for vm_vsrc on one side",
                         NULL,
                         NULL},
    [EARLY_SCRATCH_BASE] = {{"early-scratch-base",
                             "put s_wait_alu depctr_sa_sdst(0) depctr_va_sdst(0) before it"},
                            "reads the scratch base too soon after a write of s102 or s103",
                            NULL,
                            NULL},
    [BROKEN_CLAUSE] = {{"broken-clause", "correct its length, or delete it"},
                       "does not cover memory instructions of one kind",
                       NULL,
                       NULL},
    [FALSE_REUSE] = {{"false-reuse", "drop the reuse flag"},
                     "promises to reuse an operand that neither neighbour has",
                     NULL,
                     NULL}};

const char *register_name(sps_context *context, const Listing *listing, int32_t reg) {
  static const char *const last[] = {"m0", "exec_lo", "exec_hi", "scc"};
  Arena *arena = &context->scratch;
  if (reg >= REG_TOKEN0) {
    return arena_format(arena, "token %lld",
                        (long long)listing->token_names.items[reg - REG_TOKEN0]);
  }
  if (reg >= REG_M0) {
    return last[reg - REG_M0];
  }
  if (reg >= REG_TTMP0) {
    return arena_format(arena, "ttmp%d", reg - REG_TTMP0);
  }
  if (reg >= REG_VCC_LO) {
    return reg == REG_VCC_LO ? "vcc_lo" : "vcc_hi";
  }
  return arena_format(arena, "%c%d", reg < VGPR_COUNT ? 'v' : 's', reg % VGPR_COUNT);
}

const char *title_of(sps_context *context, const Listing *listing, const Instruction *instruction) {
  const Mnemonic *mnemonic = get_mnemonic(listing->mnemonics, instruction->mnemonic);
  if (!mnemonic) {
    return instruction->kind == KIND_DIRECTIVE ? "this label or directive" : "this instruction";
  }
  return arena_format(&context->scratch, "`%.*s`", SPAN_ARGS(mnemonic->name));
}

const char *wait_text(sps_context *context, Counter counter, int32_t count) {
  static const char *const names[COUNTER_COUNT] = {"loadcnt", "storecnt",  "dscnt",
                                                   "kmcnt",   "tensorcnt", "asynccnt",
                                                   "xcnt",    "va_vdst",   "vm_vsrc"};
  if (counter < VA_VDST) {
    return arena_format(&context->scratch, "`s_wait_%s %d`", names[counter], MIN(count, MAX_WAIT));
  }
  int32_t most = counter == VA_VDST ? MAX_VA_VDST_WAIT : MAX_VM_VSRC_WAIT;
  return arena_format(&context->scratch, "`s_wait_alu depctr_%s(%d)`", names[counter],
                      MIN(count, most));
}

static const char *describe(const Shown *shown, const Finding *finding) {
  sps_context *context = shown->context;
  const Listing *listing = shown->listing;
  Text text = {.arena = &context->scratch};
  text_format(&text, "%s %s%s",
              title_of(context, listing, &listing->instructions.items[finding->at]),
              finding->certainty == POSSIBLE ? "leads to unknown code that perhaps " : "",
              WORDS[finding->fault].before);
  if (WORDS[finding->fault].after) {
    text_format(&text, " %s %s", register_name(context, listing, finding->reg),
                WORDS[finding->fault].after);
    if (finding->lane == LANE_SLOTS) {
      text_format(&text, ": it needs %d more VALU slot%s", finding->amount,
                  plural_ending(finding->amount));
    } else {
      text_format(&text, ": it needs %s",
                  wait_text(context, counter_of(finding->lane), finding->amount));
    }
  }
  return text_string(&text);
}

Shown start_showing(sps_context *context, const Listing *listing) {
  return (Shown){.context = context,
                 .listing = listing,
                 .is_blamed = ZERO_ARRAY(&context->scratch, bool, 2 * listing->instructions.count)};
}

void show_finding(Shown *shown, const Finding *finding, bool is_error, const char *remark) {
  const Listing *listing = shown->listing;
  const Instruction *instructions = listing->instructions.items;
  bool *is_blamed =
      &shown->is_blamed[(2 * (finding->cause == SPS_NONE ? finding->at : finding->cause)) +
                        is_error];
  shown->status = is_error ? SPS_ILLEGAL : shown->status;
  bool repeats = *is_blamed || shown->last_at[is_error] == finding->at + 1;
  *is_blamed = true;
  shown->last_at[is_error] = finding->at + 1;
  if (repeats) {
    return;
  }
  if (shown->counts[is_error][finding->fault]++ >=
      (is_error ? MOST_ERRORS_OF_A_KIND : MOST_WARNINGS_OF_A_KIND)) {
    return;
  }
  (is_error ? report_error : report_warning)(shown->context, &WORDS[finding->fault].rule,
                                             place_of(listing, &instructions[finding->at]), "%s%s",
                                             describe(shown, finding), remark);
  if (finding->cause != SPS_NONE && WORDS[finding->fault].cause) {
    const Instruction *cause = &instructions[finding->cause];
    report_note(shown->context, place_of(listing, cause), "%s %s",
                title_of(shown->context, listing, cause), WORDS[finding->fault].cause);
  }
}

sps_status finish_showing(const Shown *shown) {
  for (int32_t fault = 0; fault < FAULT_COUNT; fault++) {
    int32_t hidden = MAX(shown->counts[false][fault] - MOST_WARNINGS_OF_A_KIND, 0) +
                     MAX(shown->counts[true][fault] - MOST_ERRORS_OF_A_KIND, 0);
    if (hidden) {
      report_note(shown->context, (sps_place){shown->listing->source->path, 0, 0},
                  "%d more of the kind %s %s not shown", hidden, WORDS[fault].rule.name,
                  hidden == 1 ? "is" : "are");
    }
  }
  return shown->status;
}
