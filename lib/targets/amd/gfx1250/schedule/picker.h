// The preference among ready instructions. The library keeps the ready list and the legality.
#ifndef SPS_GFX1250_PICKER_H
#define SPS_GFX1250_PICKER_H

#include "targets/amd/gfx1250/schedule/draft.h"

// Weights, in cycles of height.
typedef struct Taste {
  int32_t lost_cycle;  // for each cycle that passes before the instruction starts
  int32_t unit_change; // for leaving a run of one kind of instruction
  int32_t memory_lead; // how much earlier than it has to an access goes
} Taste;

typedef struct Picker Picker;

Picker *create_picker(Arena *arena, Draft *draft);

// Scheduling the region's program with the result builds the draft, up to draft_end. A NULL
// taste keeps the written order.
sps_picker use_picker(Picker *picker, const Region *region, const Taste *taste);

#endif
