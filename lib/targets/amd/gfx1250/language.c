#include "targets/amd/gfx1250/schedule/schedule.h"

static sps_status schedule(Job *job) {
  const Listing *listing = read_listing(job->arena, &job->input, NULL);
  must(job->context, schedule_listing(job, listing));
  restore_spelling(listing, &job->output);
  return SPS_OK;
}

static sps_status draw(Job *job, sps_program **program) {
  return draw_listing(job, read_listing(job->arena, &job->input, NULL), program);
}

static const char *const EXTENSIONS[] = {".s", NULL};

const Language GFX1250_LANGUAGE = {
    .name = "gfx1250", .extensions = EXTENSIONS, .schedule = schedule, .draw = draw};
