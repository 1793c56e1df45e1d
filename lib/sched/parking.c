#include "sched/parking.h"

// Each resource has a skew heap (Sleator and Tarjan, 1986), which needs no storage of its own.
typedef struct Parked {
  int32_t left;
  int32_t right;
  int32_t woken_from;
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

static void wake_one(Parking *parking, int32_t resource) {
  int32_t node = resource == SPS_NONE ? SPS_NONE : parking->top[resource];
  if (node != SPS_NONE) {
    parking->top[resource] = merge(parking, parking->nodes[node].left, parking->nodes[node].right);
    parking->nodes[node].woken_from = resource;
    parking->woken[parking->woken_count++] = node;
  }
}

static void wake_each(Parking *parking, int32_t resource) {
  while (parking->top[resource] != SPS_NONE) {
    wake_one(parking, resource);
  }
}

static void on_release(sps_releases *releases, int32_t resource) {
  wake_one((Parking *)releases, resource);
}

Parking parking_create(const Oracle *oracle) {
  const Region *region = oracle->region;
  int32_t first_client = first_client_resource(oracle);
  int32_t any = any_resource(oracle);
  return (Parking){.releases = {on_release, first_client, any - first_client},
                   .height = region->graph.height,
                   .any_resource = any,
                   .top = NONE_ARRAY(region->arena, int32_t, any + 1),
                   .nodes = NONE_ARRAY(region->arena, Parked, region->graph.count),
                   .woken = NEW_ARRAY(region->arena, int32_t, region->graph.count)};
}

static void pass_turn_on(Parking *parking, int32_t resource) {
  if (resource != parking->any_resource) {
    wake_one(parking, resource);
  }
}

void park(Parking *parking, int32_t node, int32_t resource) {
  if (parking->nodes[node].woken_from != resource) {
    pass_turn_on(parking, parking->nodes[node].woken_from);
  }
  parking->nodes[node] = (Parked){SPS_NONE, SPS_NONE, SPS_NONE};
  parking->top[resource] = merge(parking, parking->top[resource], node);
}

void parking_note_emitted(Parking *parking, int32_t node) {
  pass_turn_on(parking, parking->nodes[node].woken_from);
  wake_each(parking, parking->any_resource);
}

void wake_all(Parking *parking) {
  for (int32_t resource = 0; resource <= parking->any_resource; resource++) {
    wake_each(parking, resource);
  }
}
