// Judging gfx1250 assembly. Nothing here comes from the scheduler: the two share only the reader.
#ifndef SPS_GFX1250_CHECK_H
#define SPS_GFX1250_CHECK_H

#include "targets/amd/gfx1250/check/findings.h"
#include "targets/amd/gfx1250/check/roles.h"

// Why legality is undecided.
typedef struct Doubt {
  const Rule *rule;
  const Instruction *at; // NULL if there is none
  const char *message;
} Doubt;

// Keeps the first.
static inline void cast_doubt(Doubt *doubt, const Rule *rule, const Instruction *at,
                              const char *message) {
  *doubt = doubt->at ? *doubt : (Doubt){rule, at, message};
}

// What a check finds besides its status, which a doubt leaves at SPS_OK.
typedef struct Verdict {
  bool warns_of_size; // given: say so if only small workgroups are legal
  Doubt doubt;
  const Roles *roles; // NULL unless they were needed
} Verdict;

// Barriers, waits and hazards, on every path.
sps_status check_listing(sps_context *context, const Listing *listing);

// The barrier rules alone, less those about waits.
sps_status check_barriers(sps_context *context, const Listing *listing, Verdict *verdict);

typedef enum Blame { BLAME_RESULT, BLAME_ORIGINAL } Blame;

// What a comparison finds besides its status.
typedef struct Comparison {
  Blame blame;       // given: where inherited findings are shown
  bool lists_errors; // given
  Findings errors;   // the result's missing waits and hazards; in the scratch arena
  bool is_undecided; // it computes the same, but may not be legal
  bool is_out_of_reach;
} Comparison;

// That `result` computes what `original` does, is legal, and has no finding that `original` lacks.
// `result` must have been read like `original`.
sps_status check_against(sps_context *context, const Listing *result, const Listing *original,
                         Comparison *comparison);

#endif
