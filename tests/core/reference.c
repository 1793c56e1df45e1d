#include "core/reference.h"

#include <string.h>

// NOLINTBEGIN(misc-no-recursion): the depth is a small sample's nodes

enum { FREE = -1, FROM_BEFORE = -2, NO_EDGE = -1 };

typedef struct Holders {
  int32_t signal[SAMPLE_POOLS + 1][MOST_SAMPLE_IDS];
} Holders;

static bool same_token(sps_token a, sps_token b) { return a != SPS_NONE && a == b; }

static bool is_last_writer(const Sample *sample, int32_t writer, int32_t reader) {
  for (int32_t between = writer + 1; between < reader; between++) {
    if (same_token(sample->nodes[between].write, sample->nodes[reader].read)) {
      return false;
    }
  }
  return same_token(sample->nodes[writer].write, sample->nodes[reader].read);
}

static int64_t delay_between(const Sample *sample, int32_t earlier, int32_t later) {
  const SampleNode *first = &sample->nodes[earlier];
  const SampleNode *second = &sample->nodes[later];
  bool needs_result = second->signal == earlier || is_last_writer(sample, earlier, later);
  for (int32_t edge = 0; edge < MOST_AFTER; edge++) {
    needs_result |= second->after[edge] == earlier;
  }
  if (needs_result) {
    return first->latency;
  }
  bool ordered = same_token(first->write, second->write) ||
                 same_token(first->read, second->write) || same_token(first->write, second->read) ||
                 (first->flags & second->flags & SPS_PINNED) ||
                 ((first->flags | second->flags) & SPS_IMMOVABLE);
  return ordered ? 0 : NO_EDGE;
}

bool keeps_dependences(const Sample *sample, const sps_node *order) {
  for (int32_t at = 0; at < sample->count; at++) {
    for (int32_t later = at + 1; later < sample->count; later++) {
      if (order[later] == order[at] ||
          (order[later] < order[at] && delay_between(sample, order[later], order[at]) != NO_EDGE)) {
        return false;
      }
    }
  }
  return true;
}

static Holders holders_at_start(const Sample *sample) {
  Holders holders;
  memset(&holders, 0xff, sizeof holders);
  for (int32_t index = 0; index < sample->count; index++) {
    const SampleNode *node = &sample->nodes[index];
    if (node->kind == SPS_WAIT && node->signal == SPS_NONE) {
      holders.signal[node->pool + 1][node->id] = FROM_BEFORE;
    }
  }
  return holders;
}

// A node is tried with each id in turn; any but a signal accepts only id 0.
static bool apply(const Sample *sample, Holders *holders, int32_t index, int32_t id) {
  const SampleNode *node = &sample->nodes[index];
  int32_t *ids = holders->signal[node->pool + 1];
  if (node->kind == SPS_SIGNAL) {
    bool allowed = node->id != SPS_NONE ? id == node->id
                                        : id < sample->pool_size[node->pool] &&
                                              (node->pool != 0 || id != sample->reserved);
    allowed = allowed && ids[id] == FREE;
    ids[id] = index;
    return allowed;
  }
  for (int32_t held = 0; node->kind == SPS_WAIT && held < MOST_SAMPLE_IDS; held++) {
    if (node->signal == SPS_NONE ? held == node->id : ids[held] == node->signal) {
      ids[held] = FREE;
    }
  }
  return id == 0;
}

static bool alternate_from(const Sample *sample, const sps_node *order, const int64_t *ids,
                           int32_t at, const Holders *holders) {
  if (at == sample->count) {
    return true;
  }
  const SampleNode *node = &sample->nodes[order[at]];
  bool given = ids && node->kind == SPS_SIGNAL && node->id == SPS_NONE;
  for (int32_t id = 0; id < MOST_SAMPLE_IDS; id++) {
    Holders next = *holders;
    if ((!given || id == ids[order[at]]) && apply(sample, &next, order[at], id) &&
        alternate_from(sample, order, ids, at + 1, &next)) {
      return true;
    }
  }
  return false;
}

bool pairs_alternate(const Sample *sample, const sps_node *order, const int64_t *ids) {
  Holders holders = holders_at_start(sample);
  return alternate_from(sample, order, ids, 0, &holders);
}

static bool can_start(const Sample *sample, const sps_node *order, const uint32_t *starts,
                      int32_t at, uint32_t cycle) {
  sps_unit unit = sample->nodes[order[at]].unit;
  uint32_t issued = 0;
  uint32_t in_use = 0;
  for (int32_t earlier = 0; earlier < at; earlier++) {
    const SampleNode *node = &sample->nodes[order[earlier]];
    issued += starts[order[earlier]] == cycle;
    in_use += node->unit == unit && starts[order[earlier]] + node->busy > cycle;
  }
  return issued < sample->issue_width && (unit == SPS_NONE || in_use < sample->copies[unit]);
}

uint32_t time_order(const Sample *sample, const sps_node *order, uint32_t *starts) {
  uint32_t length = 0;
  uint32_t cycle = 0;
  for (int32_t at = 0; at < sample->count; at++) {
    for (int32_t pred = 0; pred < order[at]; pred++) {
      int64_t delay = delay_between(sample, pred, order[at]);
      cycle = delay == NO_EDGE ? cycle : MAX(cycle, starts[pred] + (uint32_t)delay);
    }
    while (!can_start(sample, order, starts, at, cycle)) {
      cycle++;
    }
    starts[order[at]] = cycle;
    length = MAX(length, cycle + sample->nodes[order[at]].latency);
  }
  return length;
}

typedef struct Enumeration {
  const Sample *sample;
  bool first_only;
  uint32_t preds[32]; // as bits
  sps_node order[32];
  uint32_t shortest;
} Enumeration;

static void enumerate(Enumeration *all, int32_t at, uint32_t gone, const Holders *holders) {
  const Sample *sample = all->sample;
  if (at == sample->count) {
    uint32_t starts[32] = {0};
    uint32_t length = time_order(sample, all->order, starts);
    all->shortest = MIN(all->shortest, length);
  }
  for (int32_t node = 0; node < sample->count; node++) {
    if ((gone >> node & 1) || (all->preds[node] & ~gone)) {
      continue;
    }
    all->order[at] = node;
    for (int32_t id = 0; id < MOST_SAMPLE_IDS; id++) {
      Holders next = *holders;
      if (!(all->first_only && all->shortest != UINT32_MAX) && apply(sample, &next, node, id)) {
        enumerate(all, at + 1, gone | 1U << node, &next);
      }
    }
    if (all->first_only && sample->nodes[node].kind != SPS_SIGNAL) {
      return; // it takes no id, so no legal order is lost by letting it go now
    }
  }
}

static uint32_t search(const Sample *sample, bool first_only) {
  Enumeration all = {sample, first_only, .shortest = UINT32_MAX};
  for (int32_t node = 0; node < sample->count; node++) {
    for (int32_t pred = 0; pred < node; pred++) {
      all.preds[node] |= (uint32_t)(delay_between(sample, pred, node) != NO_EDGE) << pred;
    }
  }
  Holders holders = holders_at_start(sample);
  enumerate(&all, 0, 0, &holders);
  return all.shortest;
}

bool has_legal_order(const Sample *sample) { return search(sample, true) != UINT32_MAX; }
uint32_t shortest_length(const Sample *sample) { return search(sample, false); }

// NOLINTEND(misc-no-recursion)
