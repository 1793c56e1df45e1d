#include "targets/tenstorrent/chip.h"

#include "support/report.h"

#define LINES(first, last) ((2U << (last)) - (1U << (first)))

const Grid WORMHOLE = {.name = "wormhole",
                       .size = {10, 12},
                       .workers = {LINES(1, 4) | LINES(6, 9), LINES(1, 5) | LINES(7, 11)},
                       .harvest_axis = TT_Y,
                       .translated_base = 16,
                       .packet_bytes = 8192};

const Grid BLACKHOLE = {.name = "blackhole",
                        .size = {17, 12},
                        .workers = {LINES(1, 7) | LINES(10, 16), LINES(2, 11)},
                        .harvest_axis = TT_X,
                        .packet_bytes = 16384};

static int32_t count_lines(uint32_t lines) { return __builtin_popcount(lines); }

static uint32_t live_lines(const Chip *chip, int32_t axis) {
  return chip->grid->workers[axis] & ~(axis == chip->grid->harvest_axis ? chip->harvested : 0);
}

// Counts through the sets one after the other.
static int32_t nth_line(const uint32_t *sets, int32_t set_count, int32_t index) {
  for (int32_t set = 0; set < set_count; set++) {
    for (uint32_t lines = sets[set]; lines; lines &= lines - 1) {
      if (index-- == 0) {
        return __builtin_ctz(lines);
      }
    }
  }
  return SPS_NONE;
}

static int32_t find_line(const Chip *chip, int32_t noc, int32_t axis, int32_t coordinate) {
  const Grid *grid = chip->grid;
  uint32_t workers = grid->workers[axis];
  uint32_t live = live_lines(chip, axis);
  uint32_t in_order[] = {LINES(0, grid->size[axis] - 1) & ~workers, live, workers & ~live};
  if (grid->translated_base && coordinate >= grid->translated_base) {
    return nth_line(in_order, 3, coordinate - grid->translated_base);
  }
  if (coordinate < 0 || coordinate >= grid->size[axis]) {
    return SPS_NONE;
  }
  if (chip->coordinates == SPS_TT_TRANSLATED && !grid->translated_base) {
    // The live lines close up, but only within the places that workers have.
    int32_t rank = count_lines(workers & ((1U << coordinate) - 1));
    return (workers >> coordinate) & 1 ? nth_line(in_order + 1, 2, rank) : coordinate;
  }
  return noc == 1 && chip->coordinates != SPS_TT_NOC0 ? grid->size[axis] - 1 - coordinate
                                                      : coordinate;
}

int32_t find_tile(const Chip *chip, int32_t noc, Point address) {
  Point place = {
      {find_line(chip, noc, TT_X, address.on[TT_X]), find_line(chip, noc, TT_Y, address.on[TT_Y])}};
  return place.on[TT_X] == SPS_NONE || place.on[TT_Y] == SPS_NONE ? SPS_NONE : tile_at(place);
}

bool rectangle_holds(Rectangle rectangle, int32_t tile) {
  Point place = place_of_tile(tile);
  return (rectangle.spans[TT_X] >> place.on[TT_X]) & (rectangle.spans[TT_Y] >> place.on[TT_Y]) & 1;
}

bool is_live_worker(const Chip *chip, int32_t tile) {
  Rectangle live = {{live_lines(chip, TT_X), live_lines(chip, TT_Y)}, false};
  return tile != SPS_NONE && rectangle_holds(live, tile);
}

Rectangle span_rectangle(const Chip *chip, int32_t noc, int32_t start_tile, int32_t end_tile) {
  Point low = place_of_tile(noc ? end_tile : start_tile);
  Point high = place_of_tile(noc ? start_tile : end_tile);
  Rectangle rectangle = {0};
  for (int32_t axis = 0; axis < TT_AXES; axis++) {
    uint32_t from_low = LINES(low.on[axis], chip->grid->size[axis] - 1);
    uint32_t to_high = LINES(0, high.on[axis]);
    bool wraps = low.on[axis] > high.on[axis];
    rectangle.spans[axis] = wraps ? from_low | to_high : from_low & to_high;
    rectangle.wraps |= wraps;
  }
  return rectangle;
}

sps_tt_count count_dests(const Chip *chip, Rectangle rectangle, int32_t sender, bool loopback) {
  const uint32_t *spans = rectangle.spans;
  int32_t workers = count_lines(spans[TT_X] & chip->grid->workers[TT_X]) *
                    count_lines(spans[TT_Y] & chip->grid->workers[TT_Y]);
  int32_t live = count_lines(spans[TT_X] & live_lines(chip, TT_X)) *
                 count_lines(spans[TT_Y] & live_lines(chip, TT_Y));
  sps_tt_count count = {.columns = count_lines(spans[TT_X]),
                        .rows = count_lines(spans[TT_Y]),
                        .harvested = workers - live,
                        .sender_inside = rectangle_holds(rectangle, sender),
                        .wraps = rectangle.wraps};
  count.not_workers = count.columns * count.rows - workers;
  count.dests = live - (count.sender_inside && !loopback);
  return count;
}

int32_t list_workers(const Chip *chip, Rectangle rectangle, int32_t tiles[TT_MAX_TILES]) {
  int32_t count = 0;
  uint32_t columns = rectangle.spans[TT_X] & live_lines(chip, TT_X);
  for (uint32_t rows = rectangle.spans[TT_Y] & live_lines(chip, TT_Y); rows; rows &= rows - 1) {
    for (uint32_t rest = columns; rest; rest &= rest - 1) {
      tiles[count++] = tile_at((Point){{__builtin_ctz(rest), __builtin_ctz(rows)}});
    }
  }
  return count;
}

static sps_status bad(sps_context *context, const char *problem) {
  return refuse(context, &BAD_ARGUMENT, NOWHERE, "%s", problem);
}

sps_status sps_tt_count_dests(sps_context *context, const sps_tt_multicast *multicast,
                              sps_tt_count *count) {
  if (!multicast || !count || multicast->version != SPS_ABI_VERSION || !multicast->target) {
    return bad(context, "a multicast needs a version, a target and a place for its count");
  }
  Chip chip = {strcmp(multicast->target, WORMHOLE.name) ? &BLACKHOLE : &WORMHOLE,
               multicast->harvested, multicast->coordinates};
  if (strcmp(multicast->target, chip.grid->name) != 0) {
    return bad(context, "the target is neither 'wormhole' nor 'blackhole'");
  }
  if ((uint32_t)multicast->noc >= TT_NOCS || (uint32_t)chip.coordinates > SPS_TT_TRANSLATED) {
    return bad(context, "the NoC or the kind of coordinates is out of range");
  }
  if (chip.harvested & ~chip.grid->workers[chip.grid->harvest_axis]) {
    return bad(context, "a row or a column that has no workers is marked harvested");
  }
  int32_t sender = find_tile(&chip, 0, (Point){{multicast->sender_x, multicast->sender_y}});
  int32_t start =
      find_tile(&chip, multicast->noc, (Point){{multicast->start_x, multicast->start_y}});
  int32_t end = find_tile(&chip, multicast->noc, (Point){{multicast->end_x, multicast->end_y}});
  if (!is_live_worker(&chip, sender)) {
    return bad(context, "the sender is not a live worker core");
  }
  if (start == SPS_NONE || end == SPS_NONE) {
    return bad(context, "a corner of the rectangle is off the chip");
  }
  *count = count_dests(&chip, span_rectangle(&chip, multicast->noc, start, end), sender,
                       multicast->loopback);
  return SPS_OK;
}
