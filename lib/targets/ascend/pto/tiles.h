// Tile types, in their short and their long spelling.
#ifndef SPS_TARGETS_PTO_TILES_H
#define SPS_TARGETS_PTO_TILES_H

#include "support/text.h"

typedef enum Space {
  SPACE_VEC,
  SPACE_MAT,
  SPACE_LEFT,
  SPACE_RIGHT,
  SPACE_ACC,
  SPACE_BIAS,
  SPACE_SCALING,
  SPACE_GM,
  SPACE_COUNT
} Space;

enum { BLOCK_BYTES = 32 }; // the pipes move no less at a time

extern const char *const SPACE_NAMES[SPACE_COUNT];

// Sizes are rows, then columns; 0 where the type does not give one.
typedef struct TileType {
  Space space;
  Span element;
  int64_t shape[2];
  int64_t valid[2];
  bool is_column_major;
  bool is_boxed;
  bool has_spare_element; // after each row or column
} TileType;

// The type that `text` starts with. False if that is no tile in a known space.
bool read_tile_type(Span text, TileType *type);

// The last type of the pto dialect in `text`, up to the text's end; empty if there is none.
Span last_pto_type(Span text);

int64_t element_bytes(Span name);

// From the first byte to the last of the whole tile, or of a corner of it with `size` rows and
// columns. 0 if the type does not tell.
int64_t tile_bytes(const TileType *type);
int64_t corner_bytes(const TileType *type, const int64_t size[2]);

#endif
