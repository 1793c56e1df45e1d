#include "view/timeline.h"

#include "support/context.h"
#include "support/table.h"

enum { MOST_ROWS = 32 };

const char *const TRACK_NAMES[2] = {"As written", "Scheduled"};

// What a lane stands for.
typedef enum Group { PIPE, UNIT, NO_UNIT, BARRIERS, STALLS, KNOWN_ID, FREE_ID } Group;
typedef struct LaneKey {
  int32_t group;
  int32_t number;
  int64_t id;
} LaneKey;

typedef struct Layout {
  Timeline *timeline;
  int32_t plain_lanes[KNOWN_ID][SPS_MAX_UNITS]; // by group and number; pipes are fewer than units
  Table id_lanes;
  sps_which_order which;
  int32_t *open_bar; // by signal
} Layout;

static const char *name_or_number(Arena *arena, const char *name, const char *what, int number) {
  return name ? name : arena_format(arena, "%s %d", what, number);
}

static const char *lane_name(const Timeline *timeline, LaneKey key) {
  Arena *arena = timeline->arena;
  const sps_program *program = timeline->program;
  if (key.group == PIPE) {
    return name_or_number(arena, sps_pipe_name(program, key.number), "pipe", key.number);
  }
  if (key.group == UNIT) {
    return name_or_number(arena, sps_get_unit(program, key.number)->name, "unit", key.number);
  }
  if (key.group < KNOWN_ID) {
    return (const char *[]){"other", "barriers", "stalls"}[key.group - NO_UNIT];
  }
  const sps_pool_info *pool = sps_get_pool(program, key.number);
  const char *name = pool ? name_or_number(arena, pool->name, "pool", key.number) : "";
  return key.group == FREE_ID
             ? arena_format(arena, "%s, any id", name)
             : arena_format(arena, "%s%sid %jd", name, pool ? " " : "", (intmax_t)key.id);
}

static int32_t lane_of(Layout *layout, LaneKey key, BarKind kind) {
  Timeline *timeline = layout->timeline;
  int32_t *lane = key.group < KNOWN_ID ? &layout->plain_lanes[key.group][key.number]
                                       : table_slot(&layout->id_lanes, KEY_OF(key));
  if (*lane == SPS_NONE) {
    *lane = timeline->lanes.count;
    VEC_PUSH(timeline->arena, &timeline->lanes, (Lane){lane_name(timeline, key), kind, {0}});
  }
  return *lane;
}

static LaneKey key_of_node(const sps_node_info *info) {
  if (info->pipe != SPS_NONE) {
    return (LaneKey){PIPE, info->pipe, 0};
  }
  if (info->unit != SPS_NONE) {
    return (LaneKey){UNIT, info->unit, 0};
  }
  return (LaneKey){info->kind == SPS_OPERATION ? NO_UNIT : BARRIERS, 0, 0};
}

static LaneKey key_of_id(const Layout *layout, sps_node node, const sps_node_info *info) {
  int64_t id = info->id;
  bool known =
      (info->flags & SPS_HAS_ID) || (layout->which == SPS_SCHEDULED_ORDER &&
                                     sps_get_id(layout->timeline->program, node, &id) == SPS_OK);
  return (LaneKey){known ? KNOWN_ID : FREE_ID, info->pool, known ? id : 0};
}

static void add_bar(Layout *layout, LaneKey key, Bar bar) {
  bar.lane = lane_of(layout, key, bar.kind);
  VEC_PUSH(layout->timeline->arena, &layout->timeline->tracks[layout->which].bars, bar);
}

// An id that is open when the block starts.
static void add_inherited(Layout *layout, const sps_pick *pick, Stretch block) {
  if (layout->timeline->captions[pick->node].kind != SPS_WAIT) {
    return;
  }
  sps_node_info info = node_in(layout->timeline->program, pick->node);
  if (info.signal == SPS_NONE) {
    add_bar(layout, key_of_id(layout, pick->node, &info),
            (Bar){BAR_OPEN_ID, .start = block.start, .length = MAX(pick->cycle, 1),
                  .node = SPS_NONE, .other = pick->node});
  }
}

static void add_pick(Layout *layout, const sps_pick *pick, Stretch block) {
  Track *track = &layout->timeline->tracks[layout->which];
  sps_node_info info = node_in(layout->timeline->program, pick->node);
  int64_t start = block.start + pick->cycle;
  if (pick->stall != SPS_NO_STALL && pick->stall_cycles) {
    add_bar(layout, (LaneKey){STALLS, 0, 0},
            (Bar){BAR_STALL, .start = start - pick->stall_cycles, .length = pick->stall_cycles,
                  .node = pick->node, .other = pick->stalled_by, .stall = pick->stall});
  }
  add_bar(layout, key_of_node(&info),
          (Bar){BAR_NODE, .start = start, .length = info.unit == SPS_NONE ? 1 : MAX(info.busy, 1),
                .node = pick->node, .other = SPS_NONE});
  if (info.kind == SPS_SIGNAL) {
    layout->open_bar[pick->node] = track->bars.count;
    add_bar(layout, key_of_id(layout, pick->node, &info),
            (Bar){BAR_OPEN_ID, .start = start, .length = MAX(block.length - pick->cycle, 1),
                  .node = pick->node, .other = SPS_NONE});
  } else if (info.signal != SPS_NONE) {
    Bar *open = &track->bars.items[layout->open_bar[info.signal]];
    open->length = open->other == SPS_NONE ? MAX(start - open->start, 1) : open->length;
    open->other = open->other == SPS_NONE ? pick->node : open->other;
  }
}

// A bar takes the first row that is free, or with none left, the one that is free soonest.
static void assign_rows(Timeline *timeline, sps_which_order which) {
  Track *track = &timeline->tracks[which];
  typedef VEC(int64_t) Ends;
  Ends *ends_of_lane = ZERO_ARRAY(timeline->arena, Ends, timeline->lanes.count);
  for (Bar *bar = track->bars.items; bar < track->bars.items + track->bars.count; bar++) {
    Ends *ends = &ends_of_lane[bar->lane];
    int32_t soonest = 0;
    for (; bar->row < ends->count && ends->items[bar->row] > bar->start; bar->row++) {
      soonest = ends->items[bar->row] < ends->items[soonest] ? bar->row : soonest;
    }
    if (bar->row == MOST_ROWS) {
      bar->row = soonest;
    } else if (bar->row == ends->count) {
      VEC_PUSH(timeline->arena, ends, 0);
    }
    ends->items[bar->row] = bar->start + bar->length;
    timeline->lanes.items[bar->lane].rows[which] = ends->count;
  }
}

static void add_track(Layout *layout, sps_which_order which) {
  Timeline *timeline = layout->timeline;
  const sps_pick *picks = timeline->tracks[which].picks.items;
  layout->which = which;
  for (sps_block block = 0; block < timeline->info.block_count; block++) {
    sps_block_info info = block_in(timeline->program, block);
    for (int32_t at = info.first; at < info.first + info.node_count; at++) {
      add_inherited(layout, &picks[at], timeline->blocks[block]);
    }
    for (int32_t at = info.first; at < info.first + info.node_count; at++) {
      add_pick(layout, &picks[at], timeline->blocks[block]);
    }
  }
  assign_rows(timeline, which);
}

// A block is as wide as its longer order, so that the two line up.
static Stretch measure_block(Timeline *timeline, sps_block block, int64_t start) {
  sps_block_info info = block_in(timeline->program, block);
  Stretch stretch = {name_or_number(timeline->arena, info.name, "block", block), start, 0};
  for (Track *track = timeline->tracks; track < timeline->tracks + timeline->track_count; track++) {
    int64_t length = 0;
    for (int32_t at = info.first; at < info.first + info.node_count; at++) {
      const sps_pick *pick = &track->picks.items[at];
      length = MAX(length, (int64_t)pick->cycle + timeline->captions[pick->node].latency);
      stretch.length = MAX(stretch.length, MAX(length, (int64_t)pick->cycle + 1));
    }
    track->length += (uint64_t)length;
  }
  return stretch;
}

// A language may have checked another program than it draws, so the line counts, not the number.
static void find_faults(Timeline *timeline) {
  const sps_context *context = timeline->arena->context;
  for (size_t index = 0; index < sps_diagnostic_count(context); index++) {
    const sps_diagnostic *diagnostic = sps_get_diagnostic(context, index);
    sps_place place = diagnostic->place;
    bool is_here = !place.file || strcmp(place.file, timeline->file) == 0;
    Fault fault = {diagnostic, is_here ? node_on_line(timeline, place.line) : SPS_NONE};
    VEC_PUSH(timeline->arena, &timeline->faults, fault);
  }
}

static void caption_nodes(Timeline *timeline) {
  Arena *arena = timeline->arena;
  IntVec *line_nodes = &timeline->line_nodes;
  timeline->captions = NEW_ARRAY(arena, Caption, timeline->info.node_count);
  Text label = {.arena = arena};
  for (sps_node node = timeline->info.node_count; node-- > 0;) {
    sps_node_info info = node_in(timeline->program, node);
    if (!info.name) {
      label.count = 0;
      add_label(&label, timeline->program, node);
      info.name = arena_string(arena, label.items, (size_t)label.count);
    }
    timeline->captions[node] = (Caption){info.name, info.line, info.latency, info.kind};
    while ((uint32_t)line_nodes->count <= info.line) {
      VEC_PUSH(arena, line_nodes, SPS_NONE);
    }
    line_nodes->items[info.line] = node;
  }
}

Timeline lay_out(const sps_program *program, const char *file) {
  Arena *arena = &sps_program_context(program)->scratch;
  Timeline timeline = {.arena = arena, .program = program, .file = file};
  sps_get_program(program, &timeline.info);
  caption_nodes(&timeline);
  find_faults(&timeline);
  timeline.track_count = sps_order(program) ? 2 : 1;
  for (int which = 0; which < timeline.track_count; which++) {
    timeline.tracks[which].picks = collect_picks(arena, program, (sps_which_order)which);
  }
  timeline.blocks = NEW_ARRAY(arena, Stretch, timeline.info.block_count);
  int64_t start = 0;
  for (sps_block block = 0; block < timeline.info.block_count; block++) {
    timeline.blocks[block] = measure_block(&timeline, block, start);
    start += timeline.blocks[block].length;
  }
  Layout layout = {.timeline = &timeline,
                   .id_lanes.arena = arena,
                   .open_bar = NEW_ARRAY(arena, int32_t, timeline.info.node_count)};
  memset(layout.plain_lanes, 0xff, sizeof layout.plain_lanes);
  for (int which = 0; which < timeline.track_count; which++) {
    add_track(&layout, (sps_which_order)which);
  }
  return timeline;
}
