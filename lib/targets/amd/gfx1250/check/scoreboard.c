// Saving a scoreboard at the end of a block. Where paths meet, the youngest age wins.
#include "targets/amd/gfx1250/check/scoreboard.h"

enum { OLDEST = MAX_WAIT + 1, ORIGIN = 2 * OLDEST, TRACK_BITS = 5 };

Scoreboard *create_scoreboard(Arena *arena) {
  Scoreboard *board = NEW_ARRAY(arena, Scoreboard, 1);
  memset(board, 0, offsetof(Scoreboard, stamps));
  return board;
}

Board idle_board(void) {
  Board board = {.is_reached = true};
  memset(board.watches, 0xff, sizeof board.watches);
  return board;
}

void load_board(Scoreboard *board, const Board *from) {
  FOR_EACH_BIT(chunk, board->used_chunks) {
    memset(&board->tracks[chunk * CHUNK], 0, CHUNK * sizeof(uint32_t));
  }
  board->used_chunks = 0;
  for (int32_t lane = 0; lane < LANE_COUNT; lane++) {
    board->issued[lane] = ORIGIN;
    board->done[lane] = ORIGIN - (lane < WAITED_LANES ? from->depths[lane] : 0);
  }
  board->done[LANE_DOUBTFUL_WAITS] = board->time = 0;
  memset(board->last_in_both, 0, sizeof board->last_in_both);
  memcpy(board->watches, from->watches, sizeof board->watches);
  for (int32_t index = 0; index < from->stamps.count; index++) {
    const Aged *aged = &from->stamps.items[index];
    int32_t reg = aged->key >> TRACK_BITS;
    int32_t track = aged->key % (1 << TRACK_BITS);
    board->tracks[reg] |= 1U << track;
    board->used_chunks |= (uint64_t)1 << (reg / CHUNK);
    board->stamps[track][reg] =
        (Stamp){ORIGIN - aged->age, aged->second_age < 0 ? NO_SECOND : ORIGIN - aged->second_age,
                aged->cause, -aged->time_since, aged->second_lane};
  }
}

static Aged age_stamp(const Scoreboard *board, uint64_t reg, Track track) {
  const Stamp *stamp = &board->stamps[track][reg];
  int32_t second_age = board->issued[stamp->second_lane] - stamp->second;
  if (stamp->second_lane == LANE_DOUBTFUL_WAITS &&
      stamp->second <= board->done[LANE_DOUBTFUL_WAITS]) {
    second_age = OLDEST;
  }
  bool is_timed = track >= LANE_DS_SOURCE && track < TRACK_FACTOR;
  int32_t time_since = is_timed ? MIN(board->time - stamp->time, 2 * LONG_PAUSE - 1) : 0;
  return (Aged){stamp->cause,
                (uint16_t)(reg << TRACK_BITS | track),
                (int8_t)MIN(board->issued[lane_of(track)] - stamp->number, OLDEST),
                (int8_t)(second_age < 0 ? -1 : MIN(second_age, OLDEST)),
                stamp->second_lane,
                (int8_t)time_since};
}

typedef struct Join {
  Arena *arena;
  const Board *old;
  Board *joined;
  int32_t taken; // from `old`
  bool grew;
} Join;

static void copy_older_keys(Join *join, uint32_t key) {
  for (; join->taken < join->old->stamps.count && join->old->stamps.items[join->taken].key < key;
       join->taken++) {
    VEC_PUSH(join->arena, &join->joined->stamps, join->old->stamps.items[join->taken]);
  }
}

static void join_stamp(Join *join, Aged aged) {
  copy_older_keys(join, aged.key);
  if (join->taken < join->old->stamps.count &&
      join->old->stamps.items[join->taken].key == aged.key) {
    Aged old = join->old->stamps.items[join->taken++];
    if (aged.second_lane != old.second_lane) {
      aged.second_age = -1;
    }
    join->grew |=
        aged.age < old.age || aged.second_age < old.second_age || aged.time_since < old.time_since;
    aged = (Aged){aged.age < old.age ? aged.cause : old.cause,
                  aged.key,
                  (int8_t)MIN(aged.age, old.age),
                  (int8_t)MIN(aged.second_age, old.second_age),
                  old.second_lane,
                  (int8_t)MIN(aged.time_since, old.time_since)};
  } else {
    join->grew = true;
  }
  VEC_PUSH(join->arena, &join->joined->stamps, aged);
}

// Only the depth of the tensor lane matters; of the others, just whether they are empty.
static bool join_counts(const Scoreboard *board, Board *into) {
  bool grew = !into->is_reached;
  if (grew) {
    *into = idle_board();
  }
  for (int32_t lane = 0; lane < WAITED_LANES; lane++) {
    int32_t depth = board->issued[lane] - board->done[lane];
    depth = depth && (lane != LANE_TENSOR || depth > MAX_TENSORS_IN_FLIGHT) ? OLDEST + 1 : depth;
    grew |= depth > into->depths[lane];
    into->depths[lane] = (uint8_t)MAX(depth, into->depths[lane]);
  }
  for (int32_t watch = 0; watch < WATCH_COUNT; watch++) {
    grew |= board->watches[watch] > into->watches[watch];
    into->watches[watch] = MAX(board->watches[watch], into->watches[watch]);
  }
  return grew;
}

bool join_board(Arena *arena, const Scoreboard *board, Board *into, Board *spare) {
  bool counts_grew = join_counts(board, into);
  Join join = {arena, into, spare, 0, false};
  spare->stamps.count = 0;
  FOR_EACH_BIT(chunk, board->used_chunks) {
    for (uint64_t reg = chunk * CHUNK; reg < (chunk + 1) * CHUNK; reg++) {
      FOR_EACH_BIT(track, board->tracks[reg]) {
        if (is_pending(board, (Track)track, &board->stamps[track][reg])) {
          join_stamp(&join, age_stamp(board, reg, (Track)track));
        }
      }
    }
  }
  if (join.grew) {
    copy_older_keys(&join, UINT32_MAX);
    VEC_RESERVE(arena, &into->stamps, spare->stamps.count);
    memcpy(into->stamps.items, spare->stamps.items, (size_t)spare->stamps.count * sizeof(Aged));
    into->stamps.count = spare->stamps.count;
  }
  return join.grew || counts_grew;
}
