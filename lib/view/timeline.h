// A program laid out in time and in lanes, as written and as scheduled. All pictures start here.
#ifndef SPS_VIEW_TIMELINE_H
#define SPS_VIEW_TIMELINE_H

#include "support/source.h"
#include "text/lookup.h"
#include "view/explain.h"

typedef enum BarKind { BAR_NODE, BAR_OPEN_ID, BAR_STALL } BarKind;

// Times count cycles from the start of the first block, with the blocks laid end to end.
typedef struct Bar {
  BarKind kind;
  int32_t lane;
  int32_t row; // bars that overlap in one lane get rows of their own
  int64_t start;
  int64_t length;
  sps_node node;  // for an open id, its signal; for a stall, the node that is held back
  sps_node other; // for an open id, its wait; for a stall, its cause. Either may be SPS_NONE
  sps_stall stall;
} Bar;

typedef struct Lane {
  const char *name;
  BarKind kind;
  int32_t rows[2]; // by sps_which_order
} Lane;

typedef struct Track {
  Picks picks;
  VEC(Bar) bars; // by their start
  uint64_t length;
} Track;

typedef struct Stretch {
  const char *name;
  int64_t start;
  int64_t length;
} Stretch;

typedef struct Fault {
  const sps_diagnostic *diagnostic;
  sps_node node; // SPS_NONE if it points at none
} Fault;

// What the pictures say of a node.
typedef struct Caption {
  const char *label;
  uint32_t line;
  uint32_t latency;
  sps_kind kind;
} Caption;

typedef struct Timeline {
  Arena *arena;
  const sps_program *program;
  const char *file;
  sps_program_info info;
  Caption *captions; // by node
  IntVec line_nodes; // by line: its first node
  int track_count;   // 1 if there is no schedule
  Track tracks[2];   // by sps_which_order
  Stretch *blocks;
  VEC(Lane) lanes;
  VEC(Fault) faults; // every diagnostic, notes included
} Timeline;

extern const char *const TRACK_NAMES[2];

// In the scratch arena. Unwinds.
Timeline lay_out(const sps_program *program, const char *file);

static inline sps_node node_on_line(const Timeline *timeline, uint32_t line) {
  return line && line < (uint32_t)timeline->line_nodes.count ? timeline->line_nodes.items[line]
                                                             : SPS_NONE;
}

void write_page(Text *text, const Timeline *timeline, const Source *source);
void write_trace(Text *text, const Timeline *timeline);
void write_dot(Text *text, const Timeline *timeline);

#endif
