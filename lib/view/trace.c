// The Chrome trace format: a process for each order, a thread for each row of a lane, and a
// microsecond for each cycle.
#include "support/report.h"
#include "view/printable.h"
#include "view/timeline.h"

enum { BLOCKS_THREAD = 1, FAULTS_THREAD, FIRST_LANE_THREAD };

typedef struct Tracer {
  Text *text;
  const Timeline *timeline;
  int which;
  Text name;
} Tracer;

static void begin_event(const Tracer *tracer, char phase, int32_t thread, const char *name) {
  Text *text = tracer->text;
  if (VEC_LAST(text) != '[') {
    text_add_char(text, ',');
  }
  text_add(text, "\n{\"ph\":\"");
  text_add_char(text, phase);
  text_add_field(text, "\",\"pid\":", tracer->which + 1);
  text_add_field(text, ",\"tid\":", thread);
  text_add(text, ",\"name\":");
  text_add_quoted(text, span_of(name));
}

static void add_name(const Tracer *tracer, const char *kind, int32_t thread, const char *name) {
  begin_event(tracer, 'M', thread, kind);
  text_add(tracer->text, ",\"args\":{\"name\":");
  text_add_quoted(tracer->text, span_of(name));
  text_add(tracer->text, "}}");
}

static void begin_slice(const Tracer *tracer, int32_t thread, Stretch slice) {
  begin_event(tracer, 'X', thread, slice.name);
  text_add_field(tracer->text, ",\"ts\":", slice.start);
  text_add_field(tracer->text, ",\"dur\":", slice.length);
}

// Gives each lane's first thread.
static const int32_t *add_threads(const Tracer *tracer) {
  const Timeline *timeline = tracer->timeline;
  add_name(tracer, "process_name", 0, TRACK_NAMES[tracer->which]);
  add_name(tracer, "thread_name", BLOCKS_THREAD, "blocks");
  int32_t *first = NEW_ARRAY(timeline->arena, int32_t, timeline->lanes.count);
  for (int32_t lane = 0, thread = FIRST_LANE_THREAD; lane < timeline->lanes.count; lane++) {
    first[lane] = thread;
    for (int32_t row = 0; row < timeline->lanes.items[lane].rows[tracer->which]; row++) {
      add_name(tracer, "thread_name", thread++, timeline->lanes.items[lane].name);
    }
  }
  return first;
}

static const char *bar_name(Tracer *tracer, const Bar *bar) {
  const Caption *captions = tracer->timeline->captions;
  if (bar->kind == BAR_NODE) {
    return captions[bar->node].label;
  }
  Text *name = &tracer->name;
  name->count = 0;
  text_add(name, bar->node == SPS_NONE ? "(before the block)" : captions[bar->node].label);
  if (bar->kind == BAR_OPEN_ID) {
    text_add(name, " to ");
    text_add(name, bar->other == SPS_NONE ? "(after the block)" : captions[bar->other].label);
  } else {
    sps_pick pick = {
        .stall = bar->stall, .stall_cycles = (uint32_t)bar->length, .stalled_by = bar->other};
    text_add_char(name, ' ');
    describe_stall(name, tracer->timeline->program, &pick);
  }
  return text_string(name);
}

static void add_faults(const Tracer *tracer) {
  const Timeline *timeline = tracer->timeline;
  const Track *track = &timeline->tracks[tracer->which];
  int64_t *start = NEW_ARRAY(timeline->arena, int64_t, timeline->info.node_count);
  for (const Bar *bar = track->bars.items; bar < track->bars.items + track->bars.count; bar++) {
    if (bar->kind == BAR_NODE) {
      start[bar->node] = bar->start;
    }
  }
  add_name(tracer, "thread_name", FAULTS_THREAD, "faults");
  for (int32_t index = 0; index < timeline->faults.count; index++) {
    Fault fault = timeline->faults.items[index];
    begin_event(tracer, 'i', FAULTS_THREAD,
                arena_format(timeline->arena, "%s: %s", severity_name(fault.diagnostic->severity),
                             fault.diagnostic->message));
    text_add_field(tracer->text, ",\"ts\":", fault.node == SPS_NONE ? 0 : start[fault.node]);
    text_add(tracer->text, ",\"s\":\"t\"}");
  }
}

static void add_track(Tracer *tracer) {
  const Timeline *timeline = tracer->timeline;
  const Track *track = &timeline->tracks[tracer->which];
  const int32_t *first_thread = add_threads(tracer);
  for (sps_block block = 0; block < timeline->info.block_count; block++) {
    begin_slice(tracer, BLOCKS_THREAD, timeline->blocks[block]);
    text_add_char(tracer->text, '}');
  }
  for (const Bar *bar = track->bars.items; bar < track->bars.items + track->bars.count; bar++) {
    begin_slice(tracer, first_thread[bar->lane] + bar->row,
                (Stretch){bar_name(tracer, bar), bar->start, bar->length});
    if (bar->kind == BAR_NODE) {
      text_add_field(tracer->text, ",\"args\":{\"line\":", timeline->captions[bar->node].line);
      text_add_field(tracer->text, ",\"latency\":", timeline->captions[bar->node].latency);
      text_add_char(tracer->text, '}');
    }
    text_add_char(tracer->text, '}');
  }
  if (tracer->which == SPS_WRITTEN_ORDER && timeline->faults.count) {
    add_faults(tracer);
  }
}

void write_trace(Text *text, const Timeline *timeline) {
  Tracer tracer = {.text = text, .timeline = timeline, .name.arena = timeline->arena};
  text_add(text, "{\"traceEvents\":[");
  for (; tracer.which < timeline->track_count; tracer.which++) {
    add_track(&tracer);
  }
  text_add(text, "\n]}\n");
}
