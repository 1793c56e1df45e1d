// The commands on .sps.
#include "cli/languages.h"
#include "cli/sync.h"
#include "text/document.h"

static const Rule NO_NODES = {"no-nodes", "see whether the tool that wrote it failed"};

static sps_document *read_input(const Job *job) {
  sps_document *document = read_document(job->context, &job->input, false);
  if (document->nodes.count == 0) {
    report_warning(job->context, &NO_NODES, (sps_place){.file = job->input.path},
                   "the file has no nodes");
  }
  return document;
}

static sps_status schedule_program(const Job *job, sps_program *program) {
  sps_options options;
  sps_options_init(&options);
  options.effort = job->effort;
  return sps_schedule(program, &options);
}

static void summarise(Job *job, const sps_document *document) {
  sps_lengths lengths;
  must(job->context, sps_get_lengths(document->program, SPS_NONE, &lengths));
  add_figure(job, "nodes", document->nodes.count);
  add_figure(job, "as_written", (int64_t)lengths.as_written);
  add_figure(job, "reached", (int64_t)lengths.reached);
  add_figure(job, "lower_bound", (int64_t)lengths.lower_bound);
  text_format(&job->summary, "%d node%s; %ju cycle%s as written, %ju reached, lower bound %ju",
              document->nodes.count, plural_ending(document->nodes.count),
              (uintmax_t)lengths.as_written, plural_ending((int64_t)lengths.as_written),
              (uintmax_t)lengths.reached, (uintmax_t)lengths.lower_bound);
}

static sps_status schedule(Job *job) {
  sps_document *document = read_input(job);
  must(job->context, schedule_program(job, document->program));
  if (job->explain) {
    job->explain(job, document->program);
  }
  write_schedule(&job->output, document);
  summarise(job, document);
  return SPS_OK;
}

static sps_status check(Job *job) {
  if (!job->original) {
    return sps_check(read_input(job)->program);
  }
  const sps_document *original = read_document(job->context, job->original, false);
  return sps_check_against(read_document(job->context, &job->input, true), original);
}

static sps_status add_sync(Job *job) { return sync_document(job, read_input(job)); }

// The faults of the written order are drawn even if the schedule mends them.
static sps_status draw(Job *job, sps_program **program) {
  *program = read_input(job)->program;
  sps_status status = sps_check(*program);
  size_t known = sps_diagnostic_count(job->context);
  sps_status scheduled = schedule_program(job, *program);
  if (scheduled == SPS_OK) {
    sps_drop_diagnostics(job->context, known);
  }
  return worse_status(status, scheduled);
}

static const char *const SPS_EXTENSIONS[] = {".sps", NULL};

const Language SPS_LANGUAGE = {.name = "sps",
                               .extensions = SPS_EXTENSIONS,
                               .schedule = schedule,
                               .check = check,
                               .sync = add_sync,
                               .draw = draw};
