// `schedule` and `view` for gfx1250 assembly.
#ifndef SPS_GFX1250_SCHEDULE_H
#define SPS_GFX1250_SCHEDULE_H

#include "targets/amd/gfx1250/listing.h"
#include "targets/language.h"

typedef enum Aim {
  AIM_SPEED,
  AIM_SPEED_IN_PLACE, // no region grows for speed's sake
  AIM_REPAIR          // changes only what is illegal
} Aim;

typedef struct Totals {
  int64_t regions;
  int64_t rewritten;
  int64_t cycles_before;
  int64_t cycles_after;
  int64_t bookkeeping_before;
  int64_t bookkeeping_after;
  int64_t supplied_waits;
  int32_t lifted;
} Totals;

// Fills the job's output. The caller mends and proves it before it is written.
Totals schedule_listing(Job *job, const Listing *listing, Aim aim);

// The listing as one program, scheduled in the order that schedule_listing gives it.
sps_status draw_listing(Job *job, const Listing *listing, sps_program **program);

#endif
