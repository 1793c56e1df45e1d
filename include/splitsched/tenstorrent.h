// How many cores a multicast reaches on a Tenstorrent chip. splitsched.h does not include this.
#ifndef SPLITSCHED_TENSTORRENT_H
#define SPLITSCHED_TENSTORRENT_H

#include "../splitsched.h"

#ifdef __cplusplus
extern "C" {
#endif

// On Wormhole a coordinate of 16 or more is a translated one, whichever of these is chosen.
typedef enum sps_tt_coordinates {
  SPS_TT_NOC0 = 0,      // a tile's place on NoC 0, whichever NoC is used
  SPS_TT_OWN = 1,       // its place on the NoC that is used: the hardware with translation off
  SPS_TT_TRANSLATED = 2 // the hardware with translation on, which is what kernels are given
} sps_tt_coordinates;

typedef struct sps_tt_multicast {
  uint32_t version;
  const char *target; // "wormhole" or "blackhole"
  uint32_t harvested; // a bit for each harvested row (Wormhole) or column (Blackhole) of NoC 0
  sps_tt_coordinates coordinates;
  int32_t noc;
  int32_t loopback;
  int32_t sender_x; // never NoC 1's own coordinates
  int32_t sender_y;
  // The corners as the hardware gets them. NoC 1 runs left and up, so unless they are its own
  // coordinates, the start is the corner with the larger ones.
  int32_t start_x;
  int32_t start_y;
  int32_t end_x;
  int32_t end_y;
} sps_tt_multicast;

// dests = columns * rows - not_workers - harvested - (sender_inside and no loopback)
typedef struct sps_tt_count {
  int32_t dests;
  int32_t columns;
  int32_t rows;
  int32_t not_workers;
  int32_t harvested;
  int32_t sender_inside;
  int32_t wraps; // the rectangle runs round an edge of the chip
} sps_tt_count;

// The `num_dests` that the call must give, and how it comes about. SPS_BAD_INPUT if a corner is off
// the chip, the sender is no live worker, or something that has no workers is marked harvested.
SPS_API sps_status sps_tt_count_dests(sps_context *context, const sps_tt_multicast *multicast,
                                      sps_tt_count *count);

#ifdef __cplusplus
}
#endif

#endif
