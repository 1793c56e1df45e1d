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

// One array of a list: a string, unless its start is NULL, then numbers.
static void add_row(Text *text, Span string, const int64_t *numbers, size_t count) {
  if (VEC_LAST(text) != '[') {
    text_add(text, ",\n");
  }
  text_add_char(text, '[');
  if (string.start) {
    text_add_quoted(text, string);
    text_add_char(text, ',');
  }
  for (size_t index = 0; index < count; index++) {
    text_add_integer(text, numbers[index]);
    text_add_char(text, ',');
  }
  VEC_LAST(text) = ']';
}

#define ADD_ROW(text, string, ...)                                                                 \
  add_row(text, string, (const int64_t[]){__VA_ARGS__}, COUNT_OF(((const int64_t[]){__VA_ARGS__})))

static void add_nodes(Text *text, const Timeline *timeline) {
  text_add(text, "],\n\"nodes\":[");
  for (sps_node node = 0; node < timeline->info.node_count; node++) {
    Caption caption = timeline->captions[node];
    ADD_ROW(text, span_of(caption.label), caption.line, caption.latency, caption.kind);
  }
}

// Only the lines that hold a node.
static void add_source(Text *text, const Timeline *timeline, const Source *source) {
  text_add(text, "],\n\"source\":[");
  for (Lines lines = lines_begin(source); lines_next(&lines);) {
    if (node_on_line(timeline, lines.number) != SPS_NONE) {
      Span line = span_trim(lines.line);
      line.length = MIN(line.length, LONGEST_LINE);
      ADD_ROW(text, line, lines.number);
    }
  }
}

static void add_bar(Text *text, const Bar *bar) {
  const int64_t numbers[] = {bar->lane, bar->row,   bar->start, bar->length,
                             bar->node, bar->other, bar->stall};
  static const size_t needed[] = {[BAR_NODE] = 5, [BAR_OPEN_ID] = 6, [BAR_STALL] = 7};
  add_row(text, (Span){0}, numbers, needed[bar->kind]);
}

static void add_tracks(Text *text, const Timeline *timeline) {
  text_add(text, "],\n\"tracks\":[");
  for (int which = 0; which < timeline->track_count; which++) {
    const Track *track = &timeline->tracks[which];
    text_format(text, "%s{\"name\":\"%s\",\"length\":%ju,\"bars\":[", which ? "," : "",
                TRACK_NAMES[which], (uintmax_t)track->length);
    for (const Bar *bar = track->bars.items; bar < track->bars.items + track->bars.count; bar++) {
      add_bar(text, bar);
    }
    text_add(text, "]}");
  }
}

static void add_frame(Text *text, const Timeline *timeline) {
  text_add(text, "{\"file\":");
  text_add_quoted(text, span_of(timeline->file));
  text_add(text, ",\n\"blocks\":[");
  for (sps_block block = 0; block < timeline->info.block_count; block++) {
    Stretch stretch = timeline->blocks[block];
    ADD_ROW(text, span_of(stretch.name), stretch.start, stretch.length);
  }
  text_add(text, "],\n\"lanes\":[");
  for (int32_t index = 0; index < timeline->lanes.count; index++) {
    Lane lane = timeline->lanes.items[index];
    ADD_ROW(text, span_of(lane.name), lane.kind, lane.rows[0], lane.rows[1]);
  }
  text_add(text, "],\n\"faults\":[");
  for (int32_t index = 0; index < timeline->faults.count; index++) {
    Fault fault = timeline->faults.items[index];
    ADD_ROW(text, span_of(fault.diagnostic->message), fault.diagnostic->severity,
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
