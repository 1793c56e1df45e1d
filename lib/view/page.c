// The page: page.html, the timeline as JSON, and page.js, which draws it.
#include "support/report.h"
#include "view/printable.h"
#include "view/timeline.h"

enum { LONGEST_LINE = 200 };

static const char MARKUP[] = {
#include "page.html.inc"
    0};
static const char SCRIPT[] = {
#include "page.js.inc"
    0};

// One array of a list: a string, which may be NULL, then numbers.
static void add_row(Text *text, const char *string, const int64_t *numbers, size_t count) {
  text_add(text, VEC_LAST(text) == '[' ? "[" : ",\n[");
  if (string) {
    text_add_quoted(text, string);
  }
  for (size_t index = 0; index < count; index++) {
    text_add(text, index || string ? "," : "");
    text_add_integer(text, numbers[index]);
  }
  text_add_char(text, ']');
}

#define ADD_ROW(text, string, ...)                                                                 \
  add_row(text, string, (const int64_t[]){__VA_ARGS__}, COUNT_OF(((const int64_t[]){__VA_ARGS__})))

static void add_nodes(Text *text, const Timeline *timeline) {
  text_add(text, "],\n\"nodes\":[");
  for (sps_node node = 0; node < timeline->info.node_count; node++) {
    sps_node_info info = node_in(timeline, node);
    ADD_ROW(text, timeline->labels[node], info.line, info.latency, info.kind);
  }
}

// Only the lines that hold a node.
static void add_source(Text *text, const Timeline *timeline, const Source *source) {
  bool *is_shown = ZERO_ARRAY(timeline->arena, bool, source->text.length + 2);
  for (sps_node node = 0; node < timeline->info.node_count; node++) {
    is_shown[MIN(node_in(timeline, node).line, source->text.length + 1)] = true;
  }
  text_add(text, "],\n\"source\":[");
  for (Lines lines = lines_begin(source); lines_next(&lines);) {
    if (is_shown[lines.number]) {
      char copy[LONGEST_LINE + 1] = {0};
      Span line = span_trim(lines.line);
      memcpy(copy, line.start, MIN(line.length, LONGEST_LINE));
      ADD_ROW(text, copy, lines.number);
    }
  }
}

static void add_tracks(Text *text, const Timeline *timeline) {
  text_add(text, "],\n\"tracks\":[");
  for (int which = 0; which < timeline->track_count; which++) {
    const Track *track = &timeline->tracks[which];
    text_format(text, "%s{\"name\":\"%s\",\"length\":%ju,\"bars\":[", which ? "," : "",
                TRACK_NAMES[which], (uintmax_t)track->length);
    for (const Bar *bar = track->bars.items; bar < track->bars.items + track->bars.count; bar++) {
      ADD_ROW(text, NULL, bar->lane, bar->row, bar->start, bar->length, bar->node, bar->other,
              bar->stall);
    }
    text_add(text, "]}");
  }
}

static void add_frame(Text *text, const Timeline *timeline) {
  text_add(text, "{\"file\":");
  text_add_quoted(text, timeline->file);
  text_add(text, ",\n\"blocks\":[");
  for (sps_block block = 0; block < timeline->info.block_count; block++) {
    Stretch stretch = timeline->blocks[block];
    ADD_ROW(text, stretch.name, stretch.start, stretch.length);
  }
  text_add(text, "],\n\"lanes\":[");
  for (int32_t index = 0; index < timeline->lanes.count; index++) {
    Lane lane = timeline->lanes.items[index];
    ADD_ROW(text, lane.name, lane.kind, lane.rows[0], lane.rows[1]);
  }
  text_add(text, "],\n\"faults\":[");
  for (int32_t index = 0; index < timeline->faults.count; index++) {
    Fault fault = timeline->faults.items[index];
    ADD_ROW(text, fault.diagnostic->message, fault.diagnostic->severity,
            fault.diagnostic->place.line, fault.node);
  }
}

void write_page(Text *text, const Timeline *timeline, const Source *source) {
  text_add(text, MARKUP);
  text_add(text, "<script type=\"application/json\" id=\"data\">");
  add_frame(text, timeline);
  add_nodes(text, timeline);
  add_source(text, timeline, source);
  add_tracks(text, timeline);
  text_add(text, "]}</script>\n<script>\n");
  text_add(text, SCRIPT);
  text_add(text, "</script>\n");
}
