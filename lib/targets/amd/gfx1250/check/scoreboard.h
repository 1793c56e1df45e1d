// What may still be under way at a point, for each register, over all paths that lead there.
//
// Operations are numbered within their lane. A register holds a stamp on a track: the number of the
// last operation that used it in that track's way. It is pending until that operation is done.
#ifndef SPS_GFX1250_CHECK_SCOREBOARD_H
#define SPS_GFX1250_CHECK_SCOREBOARD_H

#include "targets/amd/gfx1250/check/findings.h"

// The first tracks are the lanes themselves: results, tokens, and the sources of accesses.
typedef int32_t Track;
enum { TRACK_VALU_SOURCE = WAITED_LANES }; // one for each of the four VALU lanes
enum {
  TRACK_FACTOR = TRACK_VALU_SOURCE + 4, // from here on, a stamp is the slot at which a gap ends
  TRACK_PRODUCT,
  TRACK_MATRIX_SOURCE,
  TRACK_ACCUMULATOR,
  TRACK_OLDER_FACTOR, // these four hold an older gap that outlasts the one in the four before
  TRACK_OLDER_PRODUCT,
  TRACK_OLDER_MATRIX_SOURCE,
  TRACK_OLDER_ACCUMULATOR,
  TRACK_TRANS_RESULT,
  TRACK_TRANS_SOURCE,
  TRACK_SLOW_RESULT,
  TRACK_COUNT
};

enum { NO_SECOND = INT32_MAX, CHUNK = 32 };

// Time counts instructions, and a WMMA or a barrier's wait as this many.
enum { LONG_PAUSE = 64 };

// An access that is complete has read its sources, so their stamps have its data lane as a second.
// The second lanes of VALU work only cast doubt.
typedef struct Stamp {
  int32_t number;
  int32_t second; // or NO_SECOND
  int32_t cause;
  int32_t time;
  uint8_t second_lane;
} Stamp;

// Each holds the instruction that started it, or a count, and is SPS_NONE when idle.
typedef enum Watch {
  WATCH_CMPX,
  WATCH_MODE_WRITE,
  WATCH_GROUP,       // the last access of an unbroken run
  WATCH_SELF_WRITE,  // an access of that run that overwrote its own source
  WATCH_SWITCH,      // an access of a run that a bank switch has followed
  WATCH_PREFETCH,    // it may not have read its sources, and no counter tells
  WATCH_NOPS_OWED,   // before a write of MODE
  WATCH_WRITES_OWED, // before a read of the scratch base
  WATCH_COUNT
} Watch;

typedef struct Scoreboard {
  int32_t issued[LANE_COUNT];
  int32_t done[LANE_COUNT];
  int32_t watches[WATCH_COUNT];
  int32_t time;
  // By data lane and by lane of sources: the block's last access that is in both, or 0.
  int32_t last_in_both[DATA_LANES][LANE_PLAIN];
  uint64_t used_chunks;
  uint32_t tracks[TRACKED_REGISTERS + CHUNK]; // those on which the register has a stamp
  Stamp stamps[TRACK_COUNT][TRACKED_REGISTERS];
} Scoreboard;

// A stamp as its age, which does not depend on the path.
typedef struct Aged {
  int32_t cause;
  uint16_t key; // the register, then the track
  int8_t age;
  int8_t second_age; // -1 for none
  uint8_t second_lane;
  int8_t time_since;
} Aged;

typedef struct Board {
  VEC(Aged) stamps; // by key
  int32_t watches[WATCH_COUNT];
  uint8_t depths[WAITED_LANES];
  bool is_reached;
} Board;

static inline Lane lane_of(Track track) {
  if (track < WAITED_LANES) {
    return (Lane)track;
  }
  return track < TRACK_FACTOR ? (Lane)(LANE_PLAIN + (track - TRACK_VALU_SOURCE)) : LANE_SLOTS;
}

static inline bool is_pending(const Scoreboard *board, Track track, const Stamp *stamp) {
  Lane lane = lane_of(track);
  return stamp->number > board->done[lane] &&
         (lane >= LANE_PLAIN || stamp->second > board->done[stamp->second_lane]);
}

static inline bool is_busy(const Scoreboard *board, Lane lane) {
  return board->issued[lane] > board->done[lane];
}

Scoreboard *create_scoreboard(Arena *arena);
Board idle_board(void);
void load_board(Scoreboard *board, const Board *from);

// Joins the present state to `into`, and says whether that grew. `spare` is for the work.
bool join_board(Arena *arena, const Scoreboard *board, Board *into, Board *spare);

#endif
