#include "sched/parking.h"

enum { ANY_QUEUE = 0 };

// Each resource that refuses a node has a queue: a skew heap (Sleator and Tarjan, 1986), which
// needs no storage of its own.
typedef struct Parked {
  int32_t left;
  int32_t right;
  int32_t woken_from; // a queue
} Parked;

static bool more_urgent(const Parking *parking, int32_t a, int32_t b) {
  return parking->height[a] != parking->height[b] ? parking->height[a] > parking->height[b] : a < b;
}

static int32_t merge(Parking *parking, int32_t a, int32_t b) {
  int32_t root = SPS_NONE;
  int32_t *link = &root;
  while (a != SPS_NONE && b != SPS_NONE) {
    int32_t winner = more_urgent(parking, a, b) ? a : b;
    Parked *top = &parking->nodes[winner];
    b = winner == a ? b : a;
    a = top->right;
    top->right = top->left;
    *link = winner;
    link = &top->left;
  }
  *link = a != SPS_NONE ? a : b;
  return root;
}

static void wake_one(Parking *parking, int32_t queue) {
  int32_t node = queue == SPS_NONE ? SPS_NONE : parking->tops.items[queue];
  if (node != SPS_NONE) {
    parking->tops.items[queue] =
        merge(parking, parking->nodes[node].left, parking->nodes[node].right);
    parking->nodes[node].woken_from = queue;
    parking->woken[parking->woken_count++] = node;
  }
}

static void wake_each(Parking *parking, int32_t queue) {
  while (parking->tops.items[queue] != SPS_NONE) {
    wake_one(parking, queue);
  }
}

static void on_release(sps_releases *releases, int32_t resource) {
  Parking *parking = (Parking *)releases;
  wake_one(parking, table_get(&parking->queue_of_resource, KEY_OF(resource)));
}

Parking parking_create(const Oracle *oracle) {
  const Region *region = oracle->region;
  int32_t first_client = first_client_resource(oracle);
  int32_t any = any_resource(oracle);
  Parking parking = {.releases = {on_release, first_client, any - first_client},
                     .height = region->graph.height,
                     .any_resource = any,
                     .queue_of_resource.arena = region->arena,
                     .nodes = NONE_ARRAY(region->arena, Parked, region->graph.count),
                     .woken = NEW_ARRAY(region->arena, int32_t, region->graph.count)};
  VEC_PUSH(region->arena, &parking.tops, SPS_NONE);
  return parking;
}

static int32_t queue_of(Parking *parking, int32_t resource) {
  if (resource == parking->any_resource) {
    return ANY_QUEUE;
  }
  int32_t *queue = table_slot(&parking->queue_of_resource, KEY_OF(resource));
  if (*queue == SPS_NONE) {
    *queue = parking->tops.count;
    VEC_PUSH(parking->queue_of_resource.arena, &parking->tops, SPS_NONE);
  }
  return *queue;
}

static void pass_turn_on(Parking *parking, int32_t queue) {
  if (queue != ANY_QUEUE) {
    wake_one(parking, queue);
  }
}

void park(Parking *parking, int32_t node, int32_t resource) {
  int32_t queue = queue_of(parking, resource);
  if (parking->nodes[node].woken_from != queue) {
    pass_turn_on(parking, parking->nodes[node].woken_from);
  }
  parking->nodes[node] = (Parked){SPS_NONE, SPS_NONE, SPS_NONE};
  parking->tops.items[queue] = merge(parking, parking->tops.items[queue], node);
}

void parking_note_emitted(Parking *parking, int32_t node) {
  pass_turn_on(parking, parking->nodes[node].woken_from);
  wake_each(parking, ANY_QUEUE);
}

void wake_all(Parking *parking) {
  for (int32_t queue = 0; queue < parking->tops.count; queue++) {
    wake_each(parking, queue);
  }
}
