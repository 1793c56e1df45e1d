#include "core/sample.h"

#include <string.h>

typedef struct OpenPair {
  sps_pool pool;
  int32_t id;
  int32_t signal;
} OpenPair;

typedef struct Generator {
  Random *random;
  const Shape *shape;
  Sample *sample;
  OpenPair open[MOST_SAMPLE_NODES];
  int32_t open_count;
  int32_t entering; // of the open pairs, those from before the block
} Generator;

Shape random_shape(Random *random, int32_t count) {
  static const int32_t named[] = {0, 0, 30, 60};
  static const int32_t windows[] = {3, 8, 20, 60, MOST_SAMPLE_NODES};
  Shape shape = {.count = count};
  shape.barrier_percent = 20 + random_below(random, 81);
  shape.pools = random_below(random, SAMPLE_POOLS + 1);
  shape.plain_ids = random_below(random, 4) + (shape.pools == 0);
  shape.largest_pool = count < 20 ? 3 : MOST_SAMPLE_IDS;
  shape.named_percent = named[random_below(random, COUNT_OF(named))];
  shape.edge_percent = 5 + random_below(random, 60);
  shape.window = windows[random_below(random, COUNT_OF(windows))];
  shape.open_ends = random_percent(random, 40);
  shape.legal = true;
  return shape;
}

static int32_t maybe(Random *random, int32_t percent, int32_t bound) {
  return bound > 0 && random_percent(random, percent) ? random_below(random, bound) : SPS_NONE;
}

static bool choose_id(Generator *generator, bool must_be_free, OpenPair *pair) {
  const Shape *shape = generator->shape;
  int32_t pick = random_below(generator->random, shape->plain_ids + (2 * shape->pools));
  pair->pool = pick < shape->plain_ids ? SPS_NONE : (pick - shape->plain_ids) / 2;
  pair->id = pair->pool == SPS_NONE
                 ? pick
                 : random_below(generator->random, generator->sample->pool_size[pair->pool]);
  for (int32_t index = 0; must_be_free && index < generator->open_count; index++) {
    if (generator->open[index].pool == pair->pool && generator->open[index].id == pair->id) {
      return false;
    }
  }
  return true;
}

static void add_signal(Generator *generator, SampleNode *node) {
  OpenPair pair = {.signal = generator->sample->count};
  if (choose_id(generator, generator->shape->legal, &pair)) {
    bool named = pair.pool == SPS_NONE ||
                 (pair.pool == 0 && pair.id == generator->sample->reserved) ||
                 random_percent(generator->random, generator->shape->named_percent);
    node->kind = SPS_SIGNAL;
    node->pool = pair.pool;
    node->id = named ? pair.id : SPS_NONE;
    generator->open[generator->open_count++] = pair;
  }
}

// A wait by id would take an unmatched signal on that id, so the one from before the block goes
// first.
static void add_wait(Generator *generator, SampleNode *node) {
  int32_t index = random_below(generator->random, generator->open_count);
  OpenPair pair = generator->open[index];
  for (int32_t other = 0; pair.signal == SPS_NONE && other < generator->open_count; other++) {
    const OpenPair *rival = &generator->open[other];
    if (rival->signal != SPS_NONE && rival->pool == pair.pool && rival->id == pair.id) {
      index = other;
    }
  }
  pair = generator->open[index];
  memmove(generator->open + index, generator->open + index + 1,
          (size_t)(--generator->open_count - index) * sizeof(OpenPair));
  generator->entering -= pair.signal == SPS_NONE;
  node->kind = SPS_WAIT;
  node->signal = pair.signal;
  node->pool = pair.pool;
  node->id = pair.signal == SPS_NONE ? pair.id : SPS_NONE;
}

static SampleNode plain_node(Generator *generator) {
  Random *random = generator->random;
  const Shape *shape = generator->shape;
  int32_t index = generator->sample->count;
  SampleNode node = {.pool = SPS_NONE, .id = SPS_NONE, .signal = SPS_NONE};
  node.unit = maybe(random, 70, SAMPLE_UNITS);
  node.latency = (uint32_t)random_below(random, random_percent(random, 30) ? 40 : 4);
  node.busy = (uint32_t)random_below(random, random_percent(random, 3) ? 80 : 5);
  node.read = maybe(random, 50, shape->tokens);
  node.write = maybe(random, 30, shape->tokens);
  if (random_percent(random, shape->fixed_percent)) {
    node.flags = random_percent(random, 70) ? SPS_PINNED : SPS_IMMOVABLE;
  }
  for (int32_t edge = 0; edge < MOST_AFTER; edge++) {
    int32_t back = maybe(random, shape->edge_percent, MIN(index, shape->window));
    node.after[edge] = back == SPS_NONE ? SPS_NONE : index - 1 - back;
  }
  return node;
}

static void generate_machine(Random *random, const Shape *shape, Sample *sample) {
  sample->issue_width = random_percent(random, 70) ? 1 : 2 + (uint32_t)random_below(random, 2);
  for (sps_unit unit = 0; unit < SAMPLE_UNITS; unit++) {
    sample->copies[unit] = random_percent(random, 75) ? 1 : 2;
  }
  for (sps_pool pool = 0; pool < SAMPLE_POOLS; pool++) {
    sample->pool_size[pool] = 1 + random_below(random, shape->largest_pool);
  }
  sample->reserved = maybe(random, 15, sample->pool_size[0]);
  sample->token_count = shape->tokens;
  sample->count = 0;
}

void generate(Random *random, const Shape *shape, Sample *sample) {
  Generator generator = {.random = random, .shape = shape, .sample = sample};
  generate_machine(random, shape, sample);
  OpenPair pair = {.signal = SPS_NONE};
  while (shape->open_ends && generator.open_count < shape->count / 2 &&
         random_percent(random, 50) && choose_id(&generator, true, &pair)) {
    generator.open[generator.open_count++] = pair;
    generator.entering++;
  }
  for (; sample->count < shape->count; sample->count++) {
    SampleNode node = plain_node(&generator);
    int32_t owed = shape->open_ends && !generator.entering ? 0 : generator.open_count;
    int32_t room = shape->count - sample->count - owed;
    bool barrier = random_percent(random, shape->barrier_percent);
    if (generator.open_count > 0 && (room <= 0 || (barrier && random_percent(random, 45)))) {
      add_wait(&generator, &node);
    } else if (barrier && (room > 1 || (shape->open_ends && !generator.entering))) {
      add_signal(&generator, &node);
    }
    sample->nodes[sample->count] = node;
  }
}

// A wait by id must stay above the signals on its id, or it would be read as theirs.
static bool may_come_next(const Sample *sample, const int32_t *new_index, int32_t index) {
  const SampleNode *node = &sample->nodes[index];
  bool ready = node->signal == SPS_NONE || new_index[node->signal] != SPS_NONE;
  for (int32_t edge = 0; edge < MOST_AFTER; edge++) {
    ready &= node->after[edge] == SPS_NONE || new_index[node->after[edge]] != SPS_NONE;
  }
  for (int32_t other = 0; ready && node->kind == SPS_SIGNAL && other < index; other++) {
    const SampleNode *wait = &sample->nodes[other];
    ready = wait->kind != SPS_WAIT || wait->signal != SPS_NONE || new_index[other] != SPS_NONE ||
            wait->pool != node->pool || wait->id != node->id;
  }
  return ready;
}

void shuffle(Random *random, Sample *sample) {
  SampleNode shuffled[MOST_SAMPLE_NODES];
  int32_t new_index[MOST_SAMPLE_NODES];
  memset(new_index, 0xff, sizeof new_index);
  for (int32_t at = 0; at < sample->count;) {
    int32_t index = random_below(random, sample->count);
    if (new_index[index] == SPS_NONE && may_come_next(sample, new_index, index)) {
      SampleNode *node = &shuffled[at];
      *node = sample->nodes[index];
      node->signal = node->signal == SPS_NONE ? SPS_NONE : new_index[node->signal];
      for (int32_t edge = 0; edge < MOST_AFTER; edge++) {
        node->after[edge] = node->after[edge] == SPS_NONE ? SPS_NONE : new_index[node->after[edge]];
      }
      new_index[index] = at++;
    }
  }
  memcpy(sample->nodes, shuffled, (size_t)sample->count * sizeof(SampleNode));
}

static sps_status build_node(const SampleNode *node, sps_program *program) {
  sps_node_info info;
  sps_node_init(&info);
  info.kind = node->kind;
  info.flags = node->flags | (node->id != SPS_NONE ? SPS_HAS_ID : 0);
  info.unit = node->unit;
  info.latency = node->latency;
  info.busy = node->busy;
  info.pool = node->pool;
  info.id = node->id;
  info.signal = node->signal;
  info.reads = &node->read;
  info.read_count = node->read != SPS_NONE;
  info.writes = &node->write;
  info.write_count = node->write != SPS_NONE;
  sps_node added = SPS_NONE;
  sps_status status = sps_add_node(program, &info, &added);
  for (int32_t edge = 0; status == SPS_OK && edge < MOST_AFTER; edge++) {
    if (node->after[edge] != SPS_NONE) {
      status = sps_add_edge(program, node->after[edge], added, SPS_NONE);
    }
  }
  return status;
}

sps_status build_sample(const Sample *sample, sps_program *program) {
  static const char *const names[] = {"a", "b", "c"};
  sps_status status = sps_set_issue_width(program, sample->issue_width);
  for (sps_unit unit = 0; status == SPS_OK && unit < SAMPLE_UNITS; unit++) {
    status = sps_add_unit(program, names[unit], sample->copies[unit], NULL);
  }
  for (sps_pool pool = 0; status == SPS_OK && pool < SAMPLE_POOLS; pool++) {
    status = sps_add_pool(program, names[pool], (uint32_t)sample->pool_size[pool], NULL);
  }
  if (status == SPS_OK && sample->reserved != SPS_NONE) {
    status = sps_reserve_id(program, 0, sample->reserved);
  }
  for (sps_token token = 0; status == SPS_OK && token < sample->token_count; token++) {
    status = sps_add_token(program, NULL, NULL);
  }
  for (int32_t index = 0; status == SPS_OK && index < sample->count; index++) {
    status = build_node(&sample->nodes[index], program);
  }
  return status;
}
