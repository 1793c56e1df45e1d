// The improver's moves. Each carries one node past another, with all that must stay on its side.
#include "sched/layout.h"

typedef enum Direction { EARLIER, LATER } Direction;

// `waiter` starts late because `holder` has a unit, an issue slot or (`on_lane`) an id.
typedef struct Conflict {
  int32_t holder;
  int32_t waiter;
  bool on_lane;
} Conflict;

enum { MOST_LOOK_BACK = 64, RANDOM_REACH = 32, TRIES_PER_MOVE = 8 };

// Chances in percent, set on generated blocks of 50 to 250 nodes. Only always following the holder
// did much worse (half as far again from the optimum); the rest matter little.
enum {
  CRITICAL_MOVE = 75,
  FOLLOW_HOLDER = 35,
  FARTHER_HOLDER = 50,
  FARTHER_PAIR = 35,
  RANDOM_PAIR = 30
};

Mover mover_create(const Task *task) {
  Arena *arena = task->region.arena;
  int32_t count = task->region.graph.count;
  return (Mover){.task = task,
                 .position = NEW_ARRAY(arena, int32_t, count),
                 .neighbour = {NEW_ARRAY(arena, int32_t, task->pairs.count),
                               NEW_ARRAY(arena, int32_t, task->pairs.count)},
                 .last_on_lane = NEW_ARRAY(arena, int32_t, task->pairs.lane_count),
                 .carried = ZERO_ARRAY(arena, bool, count),
                 .moved = NEW_ARRAY(arena, int32_t, count),
                 .conflicts = NEW_ARRAY(arena, Conflict, count)};
}

static void survey(Mover *mover, const Schedule *layout) {
  const Pairs *pairs = &mover->task->pairs;
  memset(mover->last_on_lane, 0xff, (size_t)pairs->lane_count * sizeof(int32_t));
  for (int32_t at = 0; at < mover->task->region.graph.count; at++) {
    int32_t node = layout->order[at];
    int32_t pair = pair_of(pairs, node);
    mover->position[node] = at;
    if (pair != SPS_NONE && first_node(&pairs->items[pair]) == node) {
      int32_t *last = &mover->last_on_lane[layout->lanes[pair]];
      mover->neighbour[EARLIER][pair] = *last;
      mover->neighbour[LATER][pair] = SPS_NONE;
      if (*last != SPS_NONE) {
        mover->neighbour[LATER][*last] = pair;
      }
      *last = pair;
    }
  }
}

// The wait that frees a signal's lane, or the signal that takes a wait's lane next.
static int32_t lane_link(const Mover *mover, int32_t node, Direction direction) {
  const Pairs *pairs = &mover->task->pairs;
  int32_t pair = pair_of(pairs, node);
  if (pair == SPS_NONE || (pairs->nodes[node].kind == SPS_SIGNAL) != (direction == EARLIER) ||
      mover->neighbour[direction][pair] == SPS_NONE) {
    return SPS_NONE;
  }
  const Pair *other = &pairs->items[mover->neighbour[direction][pair]];
  return direction == EARLIER ? other->wait : other->signal;
}

static void carry_along(Mover *mover, int32_t node, Direction direction, int32_t limit) {
  if (node != SPS_NONE &&
      (direction == EARLIER ? mover->position[node] >= limit : mover->position[node] <= limit)) {
    mover->carried[node] = true;
  }
}

// Carries `node` just past `obstacle`. Other pairs keep their order on their lanes if `keep_lanes`,
// but for the link at `cut`. Fails, changing nothing, if the obstacle would have to come along.
static bool carry(Mover *mover, Schedule *layout, int32_t node, int32_t obstacle, int32_t cut,
                  bool keep_lanes) {
  const sps_region *graph = &mover->task->region.graph;
  int32_t from = mover->position[node];
  int32_t limit = mover->position[obstacle];
  Direction direction = limit < from ? EARLIER : LATER;
  int32_t stride = direction == EARLIER ? -1 : 1;
  int32_t moved_count = 0;
  mover->carried[node] = true;
  for (int32_t at = from; at != limit; at += stride) {
    int32_t next = layout->order[at];
    if (mover->carried[next]) {
      mover->moved[moved_count++] = next;
      FOR_LINKS(link, direction == EARLIER ? preds_of(graph, next) : succs_of(graph, next)) {
        carry_along(mover, link->node, direction, limit);
      }
      if (keep_lanes && next != cut) {
        carry_along(mover, lane_link(mover, next, direction), direction, limit);
      }
    }
  }
  bool possible = !mover->carried[obstacle];
  int32_t put = from;
  for (int32_t at = from; at != limit + stride; at += stride) {
    int32_t next = layout->order[at];
    if (possible && !mover->carried[next]) {
      layout->order[put] = next;
      put += stride;
    }
    mover->carried[next] = false;
  }
  for (int32_t index = 0; possible && index < moved_count; index++) {
    layout->order[put + (index * stride)] = mover->moved[index];
  }
  return possible;
}

// Puts the pair of the waiting signal before a pair that was ahead of it on its lane, or the pair
// of the holding wait after one behind it.
static bool swap_pairs(Mover *mover, Schedule *layout, Conflict conflict) {
  const Pairs *pairs = &mover->task->pairs;
  Direction direction = random_percent(&mover->random, 50) ? EARLIER : LATER;
  int32_t own = pair_of(pairs, direction == EARLIER ? conflict.waiter : conflict.holder);
  int32_t other = mover->neighbour[direction][own];
  while (mover->neighbour[direction][other] != SPS_NONE &&
         random_percent(&mover->random, FARTHER_PAIR)) {
    other = mover->neighbour[direction][other];
  }
  const Pair *first = &pairs->items[direction == EARLIER ? other : own];
  const Pair *second = &pairs->items[direction == EARLIER ? own : other];
  if (first->signal == SPS_NONE || second->wait == SPS_NONE) {
    return false;
  }
  int32_t node = direction == EARLIER ? second->wait : first->signal;
  int32_t obstacle = direction == EARLIER ? first->signal : second->wait;
  int32_t cut = direction == EARLIER ? second->signal : first->wait;
  return carry(mover, layout, node, obstacle, cut, true) ||
         carry(mover, layout, node, obstacle, cut, false);
}

static bool resolve(Mover *mover, Schedule *layout, Conflict conflict) {
  if (conflict.on_lane) {
    return swap_pairs(mover, layout, conflict);
  }
  return random_percent(&mover->random, 50)
             ? carry(mover, layout, conflict.waiter, conflict.holder, SPS_NONE, true)
             : carry(mover, layout, conflict.holder, conflict.waiter, SPS_NONE, true);
}

// One of the nodes that held the unit or the issue slots while `node` was ready, at random.
static int32_t find_holder(Mover *mover, const Schedule *layout, int32_t node, uint32_t ready) {
  const Node *nodes = mover->task->region.nodes;
  int32_t holder = SPS_NONE;
  int32_t seen = 0;
  int32_t position = mover->position[node];
  for (int32_t at = position - 1; at >= MAX(position - MOST_LOOK_BACK, 0); at--) {
    int32_t other = layout->order[at];
    bool same_unit = nodes[node].unit != SPS_NONE && nodes[other].unit == nodes[node].unit;
    bool holds = same_unit ? layout->cycles[other] + nodes[other].busy > ready
                           : layout->cycles[other] + 1 == layout->cycles[node];
    if (holds && (seen++ == 0 || random_percent(&mover->random, FARTHER_HOLDER))) {
      holder = other;
    } else if (holds) {
      break;
    }
  }
  return holder;
}

static int32_t last_to_end(Mover *mover, const Schedule *layout) {
  const Region *region = &mover->task->region;
  int32_t last = 0;
  for (int32_t node = 0, seen = 0; node < region->graph.count; node++) {
    if (layout->cycles[node] + region->nodes[node].latency == layout->length &&
        random_below(&mover->random, ++seen) == 0) {
      last = node;
    }
  }
  return last;
}

static int32_t trace_conflicts(Mover *mover, const Schedule *layout) {
  int32_t count = 0;
  for (int32_t node = last_to_end(mover, layout); node != SPS_NONE;) {
    int32_t cause = SPS_NONE;
    uint32_t ready = 0;
    FOR_LINKS(pred, preds_of(&mover->task->region.graph, node)) {
      if (layout->cycles[pred->node] + pred->delay >= ready) {
        ready = layout->cycles[pred->node] + pred->delay;
        cause = pred->node;
      }
    }
    int32_t freer = lane_link(mover, node, EARLIER);
    if (freer != SPS_NONE && layout->cycles[freer] >= ready) {
      mover->conflicts[count++] = (Conflict){freer, node, true};
      cause = freer;
    } else if (layout->cycles[node] > ready) {
      int32_t holder = find_holder(mover, layout, node, ready);
      if (holder != SPS_NONE && holder != cause) {
        mover->conflicts[count++] = (Conflict){holder, node, false};
        cause = random_percent(&mover->random, FOLLOW_HOLDER) ? holder : cause;
      }
    }
    node = cause;
  }
  return count;
}

static bool move_at_random(Mover *mover, Schedule *layout) {
  const Pairs *pairs = &mover->task->pairs;
  int32_t count = mover->task->region.graph.count;
  if (pairs->count > 1 && random_percent(&mover->random, RANDOM_PAIR)) {
    int32_t pair = random_below(&mover->random, pairs->count);
    const Pair *ends = &pairs->items[pair];
    const Group *group = &pairs->groups[ends->group];
    if (ends->lane == SPS_NONE && group->mixed && random_percent(&mover->random, 50)) {
      layout->lanes[pair] = group->first_lane + random_below(&mover->random, group->lane_count);
      return true;
    }
    int32_t freer = ends->signal == SPS_NONE ? SPS_NONE : lane_link(mover, ends->signal, EARLIER);
    return freer != SPS_NONE && swap_pairs(mover, layout, (Conflict){freer, ends->signal, true});
  }
  int32_t from = random_below(&mover->random, count);
  int32_t to = from - RANDOM_REACH + random_below(&mover->random, (2 * RANDOM_REACH) + 1);
  to = MIN(MAX(to, 0), count - 1);
  return to != from && carry(mover, layout, layout->order[from], layout->order[to], SPS_NONE, true);
}

bool make_move(Mover *mover, Schedule *layout) {
  survey(mover, layout);
  int32_t conflicts =
      random_percent(&mover->random, CRITICAL_MOVE) ? trace_conflicts(mover, layout) : 0;
  for (int32_t tries = 0; tries < TRIES_PER_MOVE; tries++) {
    if (conflicts > 0
            ? resolve(mover, layout, mover->conflicts[random_below(&mover->random, conflicts)])
            : move_at_random(mover, layout)) {
      return true;
    }
  }
  return false;
}
