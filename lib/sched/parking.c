#include "sched/parking.h"

enum { FREE_POLLS = 1 << 16, POLLS_PER_NODE = 16, RANDOM_POLLS = 2 };

// Each resource that refuses a node has a queue: a skew heap (Sleator and Tarjan, 1986), which
// needs no storage of its own.
typedef struct Parked {
  int32_t left;
  int32_t right;
  int32_t woken_from;              // a queue
  int32_t poll_place;              // in `polled`
  int32_t heap_entry[POLL_ORDERS]; // SPS_NONE unless that `polled_in_order` has it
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

static int32_t take_most_urgent(Parking *parking, int32_t queue) {
  int32_t node = parking->tops.items[queue];
  parking->tops.items[queue] =
      merge(parking, parking->nodes[node].left, parking->nodes[node].right);
  return node;
}

static void wake_one(Parking *parking, int32_t queue) {
  if (queue != SPS_NONE && parking->tops.items[queue] != SPS_NONE) {
    int32_t node = parking->woken[parking->woken_count++] = take_most_urgent(parking, queue);
    parking->nodes[node].woken_from = queue;
  }
}

static void on_release(sps_releases *releases, int32_t resource) {
  Parking *parking = (Parking *)releases;
  wake_one(parking, table_get(&parking->queue_of_resource, KEY_OF(resource)));
}

Parking parking_create(const Oracle *oracle) {
  const Region *region = oracle->region;
  int32_t first_client = first_client_resource(oracle);
  return (Parking){.releases = {on_release, first_client, any_resource(oracle) - first_client},
                   .oracle = oracle,
                   .height = region->graph.height,
                   .queue_of_resource.arena = region->arena,
                   .nodes = NONE_ARRAY(region->arena, Parked, region->graph.count),
                   .woken = NEW_ARRAY(region->arena, int32_t, region->graph.count),
                   .polled = NEW_ARRAY(region->arena, int32_t, region->graph.count),
                   .polled_in_order = {heap_create(region->arena, region->graph.count),
                                       heap_create(region->arena, region->graph.count)},
                   .polls_left = FREE_POLLS};
}

// Polling -----------------------------------------------------------------------------------------

static void put_polled(Parking *parking, int32_t place, int32_t node) {
  parking->polled[place] = node;
  parking->nodes[node].poll_place = place;
}

static void start_polling(Parking *parking, int32_t node) {
  put_polled(parking, parking->polled_count++, node);
  for (int32_t order = 0; order < POLL_ORDERS; order++) {
    if (parking->nodes[node].heap_entry[order] == SPS_NONE) {
      parking->nodes[node].heap_entry[order] = node;
      heap_push(&parking->polled_in_order[order],
                heap_key(order == BY_URGENCY ? ~parking->height[node] : 0, node));
    }
  }
}

// Returns whether it woke the node; the last one then takes its place.
static bool poll_node(Parking *parking, int32_t node) {
  if (oracle_query(parking->oracle, node) != SPS_NONE) {
    return false;
  }
  put_polled(parking, parking->nodes[node].poll_place, parking->polled[--parking->polled_count]);
  parking->nodes[node].poll_place = SPS_NONE;
  parking->woken[parking->woken_count++] = node;
  return true;
}

// Asks up to `most` nodes, each once, until one is allowed. No fixed order would do: it could meet
// the same thousands of refusals first each time.
static void poll_at_random(Parking *parking, int32_t most) {
  for (int32_t asked = 0; asked < MIN(most, parking->polled_count); asked++) {
    int32_t place = asked + random_below(&parking->random, parking->polled_count - asked);
    int32_t node = parking->polled[place];
    put_polled(parking, place, parking->polled[asked]);
    put_polled(parking, asked, node);
    if (poll_node(parking, node)) {
      return;
    }
  }
}

static int32_t first_polled(Parking *parking, int32_t order) {
  Heap *heap = &parking->polled_in_order[order];
  while (parking->nodes[key_item(heap->keys[0])].poll_place == SPS_NONE) {
    parking->nodes[key_item(heap_pop(heap))].heap_entry[order] = SPS_NONE;
  }
  return key_item(heap->keys[0]);
}

// Returns whether all were asked.
static bool poll_within_budget(Parking *parking) {
  if (parking->polled_count > parking->polls_left) {
    if (!poll_node(parking, first_polled(parking, BY_URGENCY)) &&
        !poll_node(parking, first_polled(parking, AS_WRITTEN))) {
      poll_at_random(parking, RANDOM_POLLS);
    }
    return false;
  }
  parking->polls_left -= parking->polled_count;
  for (int32_t place = parking->polled_count - 1; place >= 0; place--) {
    poll_node(parking, parking->polled[place]);
  }
  return true;
}

// Parking and waking ------------------------------------------------------------------------------

static int32_t queue_of(Parking *parking, int32_t resource) {
  int32_t *queue = table_slot(&parking->queue_of_resource, KEY_OF(resource));
  if (*queue == SPS_NONE) {
    *queue = parking->tops.count;
    VEC_PUSH(parking->queue_of_resource.arena, &parking->tops, SPS_NONE);
  }
  return *queue;
}

void park(Parking *parking, int32_t node, int32_t resource) {
  int32_t queue =
      resource == any_resource(parking->oracle) ? SPS_NONE : queue_of(parking, resource);
  Parked *parked = &parking->nodes[node];
  if (parked->woken_from != queue) {
    wake_one(parking, parked->woken_from);
  }
  parked->left = parked->right = parked->woken_from = SPS_NONE;
  if (queue == SPS_NONE) {
    start_polling(parking, node);
    return;
  }
  if (parking->tops.items[queue] == SPS_NONE) {
    VEC_PUSH(parking->queue_of_resource.arena, &parking->filled, queue);
  }
  parking->tops.items[queue] = merge(parking, parking->tops.items[queue], node);
}

void parking_note_emitted(Parking *parking, int32_t node) {
  wake_one(parking, parking->nodes[node].woken_from);
  parking->polls_left += POLLS_PER_NODE;
  if (parking->oracle->due_part == SPS_NONE) {
    poll_within_budget(parking);
  }
}

void wake_any_allowed(Parking *parking) {
  while (parking->filled.count > 0) {
    for (int32_t queue = VEC_POP(&parking->filled); parking->tops.items[queue] != SPS_NONE;) {
      start_polling(parking, take_most_urgent(parking, queue));
    }
  }
  if (!poll_within_budget(parking) && parking->woken_count == 0) {
    poll_at_random(parking, parking->polled_count);
  }
}
