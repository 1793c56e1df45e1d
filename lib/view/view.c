#include "view/view.h"

#include "view/timeline.h"

static void summarise(Job *job, const Timeline *timeline) {
  job->summary.count = job->figures.count = 0;
  add_figure(job, "nodes", timeline->info.node_count);
  add_figure(job, "as_written", (int64_t)timeline->tracks[SPS_WRITTEN_ORDER].length);
  text_format(&job->summary, "drew %d node%s as written", timeline->info.node_count,
              plural_ending(timeline->info.node_count));
  if (timeline->track_count > 1) {
    add_figure(job, "reached", (int64_t)timeline->tracks[SPS_SCHEDULED_ORDER].length);
    text_add(&job->summary, " and as scheduled");
  }
}

sps_status view(Job *job, const Language *language, Picture picture) {
  sps_program *program = NULL;
  sps_status status = language->draw(job, &program);
  if (!program || (status != SPS_OK && status != SPS_ILLEGAL && status != SPS_UNDECIDED)) {
    return status;
  }
  Timeline timeline = lay_out(program, job->input.path);
  job->output.count = 0;
  if (picture == PICTURE_PAGE) {
    write_page(&job->output, &timeline, &job->input);
  } else if (picture == PICTURE_TRACE) {
    write_trace(&job->output, &timeline);
  } else {
    write_dot(&job->output, &timeline);
  }
  summarise(job, &timeline);
  return SPS_OK;
}
