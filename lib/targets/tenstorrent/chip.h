// The grids of Tenstorrent's chips, and the tiles that a multicast reaches.
#ifndef SPS_TARGETS_TENSTORRENT_CHIP_H
#define SPS_TARGETS_TENSTORRENT_CHIP_H

#include <stdbool.h>

#include "splitsched/tenstorrent.h"

enum { TT_X, TT_Y, TT_AXES };
enum { TT_NOCS = 2, TT_MAX_SIDE = 17, TT_MAX_TILES = TT_MAX_SIDE * 12, TT_MAX_COORDINATE = 63 };

typedef struct Point {
  int32_t on[TT_AXES];
} Point;

// Columns and rows are counted as on NoC 0.
typedef struct Grid {
  const char *name;
  int32_t size[TT_AXES];
  uint32_t workers[TT_AXES]; // a tile is a Tensix core if both its column and its row are in these
  int32_t harvest_axis;
  int32_t translated_base; // where the translated coordinates start; 0 if they overlap the others
  int32_t packet_bytes;
} Grid;

extern const Grid WORMHOLE;
extern const Grid BLACKHOLE;

typedef struct Chip {
  const Grid *grid;
  uint32_t harvested;
  sps_tt_coordinates coordinates;
} Chip;

// A tile is a place on NoC 0, as one number.
static inline int32_t tile_at(Point place) { return place.on[TT_X] + place.on[TT_Y] * TT_MAX_SIDE; }
static inline Point place_of_tile(int32_t tile) {
  return (Point){{tile % TT_MAX_SIDE, tile / TT_MAX_SIDE}};
}

// The tile that an address on `noc` names, or SPS_NONE if it is off the grid.
int32_t find_tile(const Chip *chip, int32_t noc, Point address);
bool is_live_worker(const Chip *chip, int32_t tile);

// The columns and the rows that a multicast spans, a bit for each.
typedef struct Rectangle {
  uint32_t spans[TT_AXES];
  bool wraps;
} Rectangle;

Rectangle span_rectangle(const Chip *chip, int32_t noc, int32_t start_tile, int32_t end_tile);
bool rectangle_holds(Rectangle rectangle, int32_t tile);
sps_tt_count count_dests(const Chip *chip, Rectangle rectangle, int32_t sender, bool loopback);

// Fills `tiles` with the live workers in it, row by row, and returns how many there are.
int32_t list_workers(const Chip *chip, Rectangle rectangle, int32_t tiles[TT_MAX_TILES]);

#endif
