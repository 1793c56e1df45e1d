// The report of a dead end: each blocked node, the signal that holds its id, and what keeps that
// signal's wait back.
#include "sched/forced.h"
#include "sched/task.h"

static const Rule ONLY_BLOCKED = {
    "only-blocked-barriers", "give one of the pairs another id, or cut a dependence between them"};

static const Rule SEARCH_SPENT = {"search-spent",
                                  "write the block in a legal order, or allow more search steps"};

enum { MOST_BLOCKED_SHOWN = 200, MOST_LINKS_SHOWN = 6 };

typedef struct DeadEnd {
  const Task *task;
  const sps_program *program;
  sps_node first;
  const Fate *fates;
  bool *is_named;  // by pair
  bool *is_listed; // by group: its holders have been shown
  IntVec *named;
} DeadEnd;

static int32_t pred_left(const DeadEnd *end, int32_t node) {
  FOR_LINKS(pred, preds_of(&end->task->region.graph, node)) {
    if (end->fates[pred->node] != GONE) {
      return pred->node;
    }
  }
  return SPS_NONE;
}

static const char *title(const DeadEnd *end, int32_t node) {
  return node_title(end->program, end->first + node);
}

static void note(const DeadEnd *end, const char *name, int32_t node, int32_t other,
                 const char *text) {
  sps_diagnostic *made =
      report_note(end->program->context, node_place(end->program, end->first + node), "%s", text);
  made->name = name;
  attach_nodes(made, end->program, end->first + node,
               other == SPS_NONE ? SPS_NONE : end->first + other);
}

static void note_kept_back(const DeadEnd *end, const Pair *holder) {
  Text text = {.arena = end->task->region.arena};
  if (holder->wait == SPS_NONE) {
    text_format(&text, "%s has no wait in this block", title(end, holder->signal));
    note(end, "kept-back", holder->signal, SPS_NONE, text_string(&text));
    return;
  }
  text_format(&text, "its wait %s", title(end, holder->wait));
  int32_t root = holder->wait;
  int32_t links = 0;
  for (int32_t pred = pred_left(end, root); pred != SPS_NONE; pred = pred_left(end, root)) {
    root = pred;
    if (links++ < MOST_LINKS_SHOWN) {
      text_format(&text, "%s must follow %s", links > 1 ? ", which" : "", title(end, root));
    }
  }
  if (links > MOST_LINKS_SHOWN) {
    text_format(&text, ", and so on up to %s", title(end, root));
  }
  text_add(&text, links ? ", which is blocked" : " is blocked");
  note(end, "kept-back", holder->wait, root, text_string(&text));
}

// Returns whether the pair is new to the report.
static bool name_pair(const DeadEnd *end, int32_t pair) {
  bool is_new = !end->is_named[pair];
  end->is_named[pair] = true;
  if (is_new && end->named->count < end->named->capacity) {
    end->named->items[end->named->count++] = pair;
  }
  return is_new;
}

static void note_holder(const DeadEnd *end, int32_t node, int32_t lane) {
  const Task *task = end->task;
  int32_t held_by = task->oracle.holder[lane];
  const Pair *holder = &task->pairs.items[held_by];
  const char *who =
      holder->signal == SPS_NONE ? "a signal before the block" : title(end, holder->signal);
  int32_t own = pair_of(&task->pairs, node); // SPS_NONE if it hides the lane
  const char *need = own == SPS_NONE ? slot_title(end->program, task->pairs.slot_of_lane[lane])
                                     : need_title(end->program, &task->pairs, own);
  bool chooses = own != SPS_NONE && task->pairs.items[own].lane == SPS_NONE;
  note(end, "blocked", node, holder->signal,
       arena_format(task->region.arena,
                    chooses ? "%s needs %s; %s holds one" : "%s needs %s, which %s holds",
                    title(end, node), need, who));
  if (own != SPS_NONE) {
    name_pair(end, own);
  }
  if (name_pair(end, held_by)) {
    note_kept_back(end, holder);
  }
}

static void note_client_refusal(const DeadEnd *end, int32_t node) {
  const sps_oracle *client = end->task->oracle.client;
  sps_node holder = SPS_NONE;
  const char *why =
      client->explain ? client->explain(client->state, end->first + node, &holder) : NULL;
  bool in_block = is_index(holder - end->first, end->task->region.graph.count);
  note(end, "blocked", node, in_block ? holder - end->first : SPS_NONE,
       arena_format(end->task->region.arena, "the oracle refuses %s%s%s", title(end, node),
                    why ? ": " : "", why ? why : ""));
}

static void note_blocked(const DeadEnd *end, int32_t node) {
  const Task *task = end->task;
  const Pairs *pairs = &task->pairs;
  int32_t resource = oracle_query(&task->oracle, node);
  if (resource == SPS_NONE || resource >= first_client_resource(&task->oracle)) {
    note_client_refusal(end, node);
  } else if (resource < pairs->lane_count) {
    note_holder(end, node, resource);
  } else {
    const Group *group = &pairs->groups[resource - pairs->lane_count];
    bool *is_listed = &end->is_listed[resource - pairs->lane_count];
    int32_t shown = MIN(group->lane_count, *is_listed ? 1 : MOST_BLOCKED_SHOWN);
    *is_listed = true;
    for (int32_t lane = 0; lane < shown; lane++) {
      note_holder(end, node, group->first_lane + lane);
    }
    if (group->lane_count == 0) {
      note(end, "blocked", node, SPS_NONE,
           arena_format(task->region.arena, "each id of %s is reserved, or open through the block",
                        pool_title(end->program, group->pool)));
    }
  }
}

static void report_headline(const DeadEnd *end, sps_node node, bool proved) {
  const sps_program *program = end->program;
  attach_nodes(report_error(program->context, proved ? &ONLY_BLOCKED : &SEARCH_SPENT,
                            node_place(program, node),
                            proved ? "%s has no legal order: only blocked barriers remain"
                                   : "the search for a legal order of %s ran out of steps",
                            block_title(program, end->task->region.graph.block)),
               program, node, SPS_NONE);
}

IntVec report_blocked(Task *task, bool proved) {
  const Region *region = &task->region;
  const sps_program *program = region->program;
  Schedule attempt = schedule_create(task);
  sps_picker picker = order_picker(task, NULL);
  run_pass(task, &picker, &(Plan){NULL, NULL}, &attempt);
  IntVec named = {NEW_ARRAY(region->arena, int32_t, MOST_FORCED_PAIRS), 0, MOST_FORCED_PAIRS};
  DeadEnd end = {task,
                 program,
                 region->graph.first,
                 find_fates(region, &attempt),
                 ZERO_ARRAY(region->arena, bool, task->pairs.count),
                 ZERO_ARRAY(region->arena, bool, task->pairs.group_count),
                 &named};
  int32_t blocked = 0;
  for (int32_t node = 0; node < region->graph.count; node++) {
    if (end.fates[node] != REFUSED || blocked++ >= MOST_BLOCKED_SHOWN) {
      continue;
    }
    if (blocked == 1) {
      report_headline(&end, end.first + node, proved);
    }
    note_blocked(&end, node);
  }
  if (blocked > MOST_BLOCKED_SHOWN) {
    report_note(program->context, NOWHERE, "%d more nodes are blocked",
                blocked - MOST_BLOCKED_SHOWN);
  }
  return named;
}
