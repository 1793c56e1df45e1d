// `schedule` and `view` for gfx1250 assembly.
#ifndef SPS_GFX1250_SCHEDULE_H
#define SPS_GFX1250_SCHEDULE_H

#include "targets/amd/gfx1250/listing.h"
#include "targets/language.h"

typedef enum Aim { AIM_SPEED, AIM_REPAIR } Aim; // the second changes only what is illegal

// Fills the job's output, summary and figures. The caller proves the output before it is written.
sps_status schedule_listing(Job *job, const Listing *listing, Aim aim);

// The listing as one program, scheduled in the order that schedule_listing gives it.
sps_status draw_listing(Job *job, const Listing *listing, sps_program **program);

#endif
