// Longest paths, and lower bounds on a block's length.
//
// Any set of jobs on one resource needs its earliest head, then its work spread over the copies,
// then its shortest remaining tail. The resources are the issue slots, the units and the ids.
#include "sched/task.h"
#include "support/sort.h"

typedef struct Job {
  uint32_t head;
  uint32_t work;
  int32_t after; // from the end of its work to the block's; may be negative
  int32_t resource;
} Job;

typedef struct Load {
  int64_t work;
  int64_t head;
  int64_t after;
  int64_t copies;
} Load;

void find_heights(const Region *region, const int32_t *gate, const int32_t *order,
                  uint32_t *height) {
  for (int32_t at = region->graph.count - 1; at >= 0; at--) {
    int32_t node = order ? order[at] : at;
    uint32_t longest = region->nodes[node].latency;
    FOR_LINKS(succ, succs_of(&region->graph, node)) {
      longest = MAX(longest, height[succ->node] + succ->delay);
    }
    if (gate && gate[node] != SPS_NONE) {
      longest = MAX(longest, height[gate[node]] + 1);
    }
    height[node] = longest;
  }
}

static int32_t load_count(const Task *task) {
  return 1 + task->clock.unit_count + task->pairs.group_count;
}

static Load *create_loads(const Task *task) {
  Load *loads = NEW_ARRAY(task->region.arena, Load, load_count(task));
  int32_t first_group = 1 + task->clock.unit_count;
  for (int32_t index = 0; index < load_count(task); index++) {
    int64_t copies = task->clock.width;
    if (index >= first_group) {
      copies = MAX(task->pairs.groups[index - first_group].lane_count, 1);
    } else if (index > 0) {
      copies = task->clock.units[index - 1].copies;
    }
    loads[index] = (Load){0, INT32_MAX, INT32_MAX, copies};
  }
  return loads;
}

static inline void add_job(Load *loads, Job job) {
  Load *load = &loads[job.resource];
  load->work += job.work;
  load->head = MIN(load->head, job.head);
  load->after = MIN(load->after, job.after);
}

static void raise_bound(Task *task, const Load *load) {
  if (load->work > 0) {
    int64_t span = load->copies == 1 ? load->work : (load->work + load->copies - 1) / load->copies;
    task->lower_bound = (uint32_t)MAX(task->lower_bound, load->head + span + load->after);
  }
}

static inline Job node_job(const Task *task, int32_t node, int32_t resource, uint32_t work) {
  return (Job){task->head[node], work, (int32_t)task->tail[node] - (int32_t)work, resource};
}

// A node's jobs: its issue slot, its unit, and for a signal the time that it holds an id.
static inline int32_t jobs_of(const Task *task, int32_t node, Job jobs[3]) {
  const Node *facts = &task->region.nodes[node];
  int32_t count = 0;
  jobs[count++] = node_job(task, node, 0, 1);
  if (facts->unit != SPS_NONE) {
    jobs[count++] = node_job(task, node, 1 + facts->unit, facts->busy);
  }
  if (facts->kind == SPS_SIGNAL && task->pairs.count) {
    const Pair *pair = &task->pairs.items[pair_of(&task->pairs, node)];
    if (pair->wait != SPS_NONE) {
      // One at a time, the next signal cannot share the wait's cycle.
      int32_t turn = task->clock.width == 1;
      jobs[count++] =
          (Job){task->head[node], facts->latency + (uint32_t)turn,
                (int32_t)task->tail[pair->wait] - turn, 1 + task->clock.unit_count + pair->group};
    }
  }
  return count;
}

void find_bounds(Task *task) {
  const Region *region = &task->region;
  task->head = NEW_ARRAY(region->arena, uint32_t, region->graph.count);
  task->tail = NEW_ARRAY(region->arena, uint32_t, region->graph.count);
  find_heights(region, NULL, NULL, task->tail);
  ArenaMark mark = arena_mark(region->arena);
  Load *loads = create_loads(task);
  for (int32_t node = 0; node < region->graph.count; node++) {
    task->head[node] = ready_cycle(&region->graph, task->head, node);
    task->lower_bound = MAX(task->lower_bound, task->tail[node]);
    Job jobs[3];
    for (int32_t count = jobs_of(task, node, jobs); count-- > 0;) {
      add_job(loads, jobs[count]);
    }
  }
  for (int32_t index = 0; index < load_count(task); index++) {
    raise_bound(task, &loads[index]);
  }
  task->fine_bits = fine_bits_for(region->graph.count, task->lower_bound);
  arena_release(region->arena, mark);
}

static const uint32_t *without_fine_bits(const Task *task, const uint32_t *keys) {
  if (task->fine_bits == 0) {
    return keys;
  }
  uint32_t *coarse = NEW_ARRAY(task->region.arena, uint32_t, task->region.graph.count);
  for (int32_t node = 0; node < task->region.graph.count; node++) {
    coarse[node] = keys[node] >> task->fine_bits;
  }
  return coarse;
}

// Tries every set of the nodes whose key is at least some value, its fine bits aside.
static void sweep(Task *task, const uint32_t *keys) {
  Arena *arena = task->region.arena;
  ArenaMark mark = arena_mark(arena);
  int32_t count = task->region.graph.count;
  int32_t *order = NEW_ARRAY(arena, int32_t, count);
  count_up(order, count);
  sort_by_key(arena, order, count, without_fine_bits(task, keys));
  Load *loads = create_loads(task);
  for (int32_t at = count - 1; at >= 0; at--) {
    Job jobs[3];
    for (int32_t job = jobs_of(task, order[at], jobs); job-- > 0;) {
      add_job(loads, jobs[job]);
      raise_bound(task, &loads[jobs[job].resource]);
    }
  }
  arena_release(arena, mark);
}

void tighten_bound(Task *task) {
  sweep(task, task->head);
  sweep(task, task->tail);
}

uint32_t bound_without_edges(const Task *task) {
  const Region *region = &task->region;
  Task bare = *task;
  bare.head = ZERO_ARRAY(region->arena, uint32_t, region->graph.count);
  bare.tail = NEW_ARRAY(region->arena, uint32_t, region->graph.count);
  bare.lower_bound = 0;
  for (int32_t node = 0; node < region->graph.count; node++) {
    bare.tail[node] = region->nodes[node].latency;
  }
  sweep(&bare, bare.tail);
  return bare.lower_bound;
}
