// Generated blocks, kept as plain data so that the reference can judge them without the library.
#ifndef SPS_TESTS_CORE_SAMPLE_H
#define SPS_TESTS_CORE_SAMPLE_H

#include "splitsched.h"
#include "support/arena.h"
#include "support/random.h"

enum {
  MOST_SAMPLE_NODES = 400,
  SAMPLE_UNITS = 3,
  SAMPLE_POOLS = 2,
  MOST_SAMPLE_IDS = 8, // in a pool, or outside any
  MOST_AFTER = 3
};

typedef struct SampleNode {
  sps_kind kind;
  uint32_t flags;
  sps_unit unit;
  uint32_t latency;
  uint32_t busy;
  sps_pool pool;
  int32_t id;     // SPS_NONE: left to choose
  int32_t signal; // of a wait; SPS_NONE: from before the block
  sps_token read; // each may be SPS_NONE
  sps_token write;
  int32_t after[MOST_AFTER];
} SampleNode;

typedef struct Sample {
  uint32_t issue_width;
  uint32_t copies[SAMPLE_UNITS];
  int32_t pool_size[SAMPLE_POOLS];
  int32_t reserved; // an id of pool 0, or SPS_NONE
  int32_t token_count;
  int32_t count;
  SampleNode nodes[MOST_SAMPLE_NODES];
} Sample;

typedef struct Shape {
  int32_t count;
  int32_t barrier_percent;
  int32_t plain_ids;
  int32_t pools;
  int32_t largest_pool;
  int32_t named_percent; // of pooled signals
  int32_t edge_percent;  // for each of a node's `after` edges
  int32_t window;        // how far back an edge reaches
  int32_t tokens;
  int32_t fixed_percent; // nodes that are pinned or immovable
  bool open_ends;
  bool legal; // as written
} Shape;

Shape random_shape(Random *random, int32_t count);
void generate(Random *random, const Shape *shape, Sample *sample);

// Into another topological order. For samples with no tokens and no fixed nodes.
void shuffle(Random *random, Sample *sample);

// Stops at the first call that fails.
sps_status build_sample(const Sample *sample, sps_program *program);

#endif
