// Judging gfx1250 assembly. Nothing here comes from the scheduler: the two share only the reader.
#ifndef SPS_GFX1250_CHECK_H
#define SPS_GFX1250_CHECK_H

#include "targets/amd/gfx1250/listing.h"

// Barriers, waits and hazards, on every path.
sps_status check_listing(sps_context *context, const Listing *listing);

// The barrier rules alone, less those about waits.
sps_status check_barriers(sps_context *context, const Listing *listing, bool doubts_only_warn);

typedef enum Blame { BLAME_RESULT, BLAME_ORIGINAL } Blame;

// That `result` computes what `original` does, is legal, and has no finding that `original` lacks.
// `result` must have been read like `original`. `blame` says where inherited findings are shown.
sps_status check_against(sps_context *context, const Listing *result, const Listing *original,
                         Blame blame);

#endif
