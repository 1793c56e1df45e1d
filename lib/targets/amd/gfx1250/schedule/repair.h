// Untangles nested pairs on the workgroup and cluster barriers.
#ifndef SPS_GFX1250_REPAIR_H
#define SPS_GFX1250_REPAIR_H

#include "targets/amd/gfx1250/listing.h"

// Lifts the wait of each outer pair to just after its signal, and counts the waits lifted. Returns
// `listing` itself if there are none. The texts of the result's instructions are not contiguous.
const Listing *lift_outer_waits(Arena *arena, const Listing *listing, int32_t *lifted);

#endif
