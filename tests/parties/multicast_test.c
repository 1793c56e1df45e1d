// The count of a multicast, against a walk over the tiles of the vendor's chip descriptors.
#include <stdio.h>
#include <stdlib.h>

#include "core/fixture.h"
#include "splitsched/tenstorrent.h"
#include "support/random.h"

enum { MAX_SIDE = 17, TRIALS = 20000, FIRST_TRANSLATED = 18 };

typedef struct Descriptor {
  const char *target;
  const char *path;
  int harvest_axis;
  int size[2];
  bool is_worker[MAX_SIDE][MAX_SIDE];
  uint32_t worker_lines[2];
} Descriptor;

typedef struct Tile {
  int on[2];
} Tile;

static int number_after(const char *text, const char *key) {
  const char *found = strstr(text, key);
  return found ? (int)strtol(found + strlen(key), NULL, 10) : 0;
}

static int read_workers(Descriptor *chip, const char *text) {
  int count = 0;
  const char *list = strstr(text, "functional_workers:");
  for (const char *at = list; at && *at && *at != ']'; at++) {
    if (*at == '-') {
      int x = (int)strtol(at - 2, NULL, 10);
      int y = (int)strtol(at + 1, NULL, 10);
      chip->is_worker[x][y] = true;
      chip->worker_lines[0] |= 1U << x;
      chip->worker_lines[1] |= 1U << y;
      count++;
    }
  }
  return count;
}

// Returns the number of workers, or 0 if the file is absent.
static int read_descriptor(Descriptor *chip) {
  char text[8192] = {0};
  FILE *file = fopen(chip->path, "r");
  if (!file) {
    return 0;
  }
  size_t length = fread(text, 1, sizeof text - 1, file);
  assert_int_equal(fclose(file), 0);
  assert_in_range(length, 1, sizeof text - 2);
  chip->size[0] = number_after(text, "x_size:");
  chip->size[1] = number_after(text, "y_size:");
  return read_workers(chip, text);
}

static bool is_live(const Descriptor *chip, uint32_t harvested, Tile tile) {
  return chip->is_worker[tile.on[0]][tile.on[1]] &&
         !(harvested & (1U << tile.on[chip->harvest_axis]));
}

static Tile any_tile(const Descriptor *chip, uint32_t harvested, bool live, Random *random) {
  for (;;) {
    Tile tile = {{random_below(random, chip->size[0]), random_below(random, chip->size[1])}};
    if (!live || is_live(chip, harvested, tile)) {
      return tile;
    }
  }
}

// Steps as a packet does: NoC 0 right and down, NoC 1 left and up, round the edges.
static int walk(const Descriptor *chip, const sps_tt_multicast *call, Tile sender, Tile start,
                Tile end) {
  int step = call->noc ? -1 : 1;
  int count = 0;
  for (Tile at = start;; at.on[0] = (at.on[0] + step + chip->size[0]) % chip->size[0]) {
    for (at.on[1] = start.on[1];; at.on[1] = (at.on[1] + step + chip->size[1]) % chip->size[1]) {
      bool is_sender = at.on[0] == sender.on[0] && at.on[1] == sender.on[1];
      count += is_live(chip, call->harvested, at) && (call->loopback || !is_sender);
      if (at.on[1] == end.on[1]) {
        break;
      }
    }
    if (at.on[0] == end.on[0]) {
      return count;
    }
  }
}

static int translate(const Descriptor *chip, uint32_t harvested, int axis, int line) {
  uint32_t live = chip->worker_lines[axis] & ~(axis == chip->harvest_axis ? harvested : 0);
  int rank = __builtin_popcount(live & ((1U << line) - 1));
  if (strcmp(chip->target, "wormhole") == 0) {
    return FIRST_TRANSLATED + rank;
  }
  int columns_before_gap = 7;
  return axis == 1 ? line : rank + (rank < columns_before_gap ? 1 : 3);
}

static int address(const Descriptor *chip, const sps_tt_multicast *call, int noc, Tile tile,
                   int axis) {
  if (call->coordinates == SPS_TT_TRANSLATED) {
    return translate(chip, call->harvested, axis, tile.on[axis]);
  }
  return call->coordinates == SPS_TT_OWN && noc ? chip->size[axis] - 1 - tile.on[axis]
                                                : tile.on[axis];
}

static void try_one(sps_context *context, const Descriptor *chip, Random *random) {
  sps_tt_multicast call = {.version = SPS_ABI_VERSION, .target = chip->target};
  call.coordinates = (sps_tt_coordinates)random_below(random, 3);
  call.noc = random_below(random, 2);
  call.loopback = random_below(random, 2);
  for (int lines = random_below(random, 4); lines > 0; lines--) {
    call.harvested |= 1U << any_tile(chip, 0, true, random).on[chip->harvest_axis];
  }
  Tile sender = any_tile(chip, call.harvested, true, random);
  Tile start = any_tile(chip, call.harvested, call.coordinates == SPS_TT_TRANSLATED, random);
  Tile end = any_tile(chip, call.harvested, call.coordinates == SPS_TT_TRANSLATED, random);
  call.sender_x = address(chip, &call, 0, sender, 0);
  call.sender_y = address(chip, &call, 0, sender, 1);
  call.start_x = address(chip, &call, call.noc, start, 0);
  call.start_y = address(chip, &call, call.noc, start, 1);
  call.end_x = address(chip, &call, call.noc, end, 0);
  call.end_y = address(chip, &call, call.noc, end, 1);
  sps_tt_count count;
  assert_ok(sps_tt_count_dests(context, &call, &count));
  assert_int_equal(count.dests, walk(chip, &call, sender, start, end));
  assert_int_equal(count.dests, (count.columns * count.rows) - count.not_workers - count.harvested -
                                    (count.sender_inside && !call.loopback));
}

static void agrees_with_a_walk(sps_context *context, Descriptor *chip, int workers) {
  int found = read_descriptor(chip);
  if (found == 0) {
    print_message("the chip descriptors are absent\n");
    skip();
    return;
  }
  assert_int_equal(found, workers);
  Random random = {1};
  for (int trial = 0; trial < TRIALS; trial++) {
    try_one(context, chip, &random);
  }
}

static void wormhole_agrees_with_its_descriptor(void **state) {
  Descriptor chip = {.target = "wormhole",
                     .path = SHARED_DIR "/corpus/tenstorrent/wormhole_b0_8x10.yaml",
                     .harvest_axis = 1};
  agrees_with_a_walk(*state, &chip, 80);
}

static void blackhole_agrees_with_its_descriptor(void **state) {
  Descriptor chip = {.target = "blackhole",
                     .path = SHARED_DIR "/corpus/tenstorrent/blackhole_140_arch.yaml"};
  agrees_with_a_walk(*state, &chip, 140);
}

static const sps_tt_multicast WHOLE_CHIP = {
    SPS_ABI_VERSION, "wormhole", 0, SPS_TT_NOC0, 0, 0, 1, 1, 1, 1, 9, 11};

static int dests_of(sps_context *context, sps_tt_multicast call) {
  sps_tt_count count;
  assert_ok(sps_tt_count_dests(context, &call, &count));
  return count.dests;
}

static void an_8_by_8_grid_has_63_or_64(void **state) {
  sps_tt_multicast call = WHOLE_CHIP;
  assert_int_equal(dests_of(*state, call), 79);
  call.harvested = (1U << 7) | (1U << 10);
  call.start_x = call.start_y = 18;
  call.end_x = call.end_y = 25;
  assert_int_equal(dests_of(*state, call), 63);
  call.loopback = 1;
  assert_int_equal(dests_of(*state, call), 64);
}

static void bad_calls_are_refused(void **state) {
  sps_tt_multicast calls[] = {WHOLE_CHIP, WHOLE_CHIP, WHOLE_CHIP, WHOLE_CHIP,
                              WHOLE_CHIP, WHOLE_CHIP, WHOLE_CHIP, WHOLE_CHIP};
  calls[0].version = 0;
  calls[1].target = "grayskull";
  calls[2].noc = 2;
  calls[3].harvested = 1U << 6; // Ethernet
  calls[4].harvested = 1U << 1; // the sender's row
  calls[5].end_x = 10;
  calls[6].start_y = -1;
  calls[7].sender_x = INT32_MAX;
  sps_tt_count count;
  for (size_t index = 0; index < sizeof calls / sizeof *calls; index++) {
    assert_int_equal(sps_tt_count_dests(*state, &calls[index], &count), SPS_BAD_INPUT);
  }
  assert_int_equal(sps_tt_count_dests(*state, NULL, &count), SPS_BAD_INPUT);
}

static int create_context(void **state) {
  return (int)sps_context_create(NULL, NULL, (sps_context **)state);
}

static int destroy_context(void **state) {
  sps_context_destroy(*state);
  return 0;
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(wormhole_agrees_with_its_descriptor),
      cmocka_unit_test(blackhole_agrees_with_its_descriptor),
      cmocka_unit_test(an_8_by_8_grid_has_63_or_64),
      cmocka_unit_test(bad_calls_are_refused),
  };
  return cmocka_run_group_tests(tests, create_context, destroy_context);
}
