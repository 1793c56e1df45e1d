// Adds the waits and the padding that the checker finds missing.
#ifndef SPS_GFX1250_MEND_H
#define SPS_GFX1250_MEND_H

#include "targets/amd/gfx1250/check/findings.h"

typedef struct Mending {
  int32_t places; // that got something
  int32_t growth; // in instructions
} Mending;

// Writes the listing to `output` with all that can be put in.
Mending mend_listing(Arena *arena, const Listing *listing, const Findings *findings, Text *output);

#endif
