// Runs the parties on one schedule, in time linear in the events.
#include "check/progress/progress.h"
#include "support/random.h"

typedef struct Runner {
  Run *run;
  World *world;
  Policy policy;
  Random random;
  Step *ready; // a ring; each party, and each event in flight, has at most one step in it
  int32_t capacity;
  int32_t head;
  int32_t count;
  sps_party *first_blocked; // by object
  sps_party *next_blocked;
  int64_t *least_wanted; // by counter: below this it lets none of them pass
  bool *on_queue;        // by party: it is blocked on a queue
  Step *put_off;         // takes from pools
  int32_t put_off_count;
  bool holding;
} Runner;

Run run_create(Arena *arena, const Parties *model) {
  return (Run){.world = world_create(arena, model),
               .steps = NEW_ARRAY(arena, Step, model->events.count + model->later_count)};
}

static Step *ready_at(Runner *runner, int32_t offset) {
  int32_t index = runner->head + offset;
  return &runner->ready[index < runner->capacity ? index : index - runner->capacity];
}

static void make_ready(Runner *runner, Step step) { *ready_at(runner, runner->count++) = step; }

static Step next_ready(Runner *runner) {
  Step *chosen =
      ready_at(runner, runner->policy.seed ? random_below(&runner->random, runner->count) : 0);
  Step step = *chosen;
  *chosen = runner->ready[runner->head];
  runner->count--;
  runner->head = runner->count && runner->head + 1 < runner->capacity ? runner->head + 1 : 0;
  return step;
}

static int64_t wanted_by(const Event *wait) {
  return acts_on_counter(wait->action) ? wait->value : INT64_MIN;
}

static void block(Runner *runner, const Event *event) {
  if (event->object != SPS_NONE) {
    int64_t wanted = wanted_by(event);
    int64_t *least = &runner->least_wanted[event->object];
    *least = runner->first_blocked[event->object] == SPS_NONE ? wanted : MIN(*least, wanted);
    runner->next_blocked[event->party] = runner->first_blocked[event->object];
    runner->first_blocked[event->object] = event->party;
  } else {
    runner->on_queue[event->party] = event->action != SPS_UNKNOWN;
  }
}

static void wake_waiters(Runner *runner, sps_object object) {
  sps_party *link = &runner->first_blocked[object];
  if (runner->world->objects[object].value < runner->least_wanted[object]) {
    return;
  }
  runner->least_wanted[object] = INT64_MAX;
  while (*link != SPS_NONE) {
    Step step = issue_of(runner->world->at[*link]);
    if (world_allows(runner->world, step)) {
      make_ready(runner, step);
      *link = runner->next_blocked[*link];
    } else {
      runner->least_wanted[object] =
          MIN(runner->least_wanted[object], wanted_by(&runner->world->events[step_event(step)]));
      link = &runner->next_blocked[*link];
    }
  }
}

static void wake_after_landing(Runner *runner, const Event *event) {
  const World *world = runner->world;
  if (event->follower != SPS_NONE && world->flight[event->follower] == IN_FLIGHT) {
    make_ready(runner, landing_of(event->follower));
  }
  if (runner->on_queue[event->party] && world_allows(world, issue_of(world->at[event->party]))) {
    runner->on_queue[event->party] = false;
    make_ready(runner, issue_of(world->at[event->party]));
  }
}

static bool take(Runner *runner, Step step) {
  Run *run = runner->run;
  World *world = runner->world;
  const Event *event = &world->events[step_event(step)];
  bool changes = has_effect(world, step) && changes_object(event->action);
  int32_t phase = changes ? world->objects[event->object].phase : 0;
  run->outcome = world_take(world, step);
  if (run->outcome != GOES_WELL) {
    run->faulty = step;
    return false;
  }
  run->steps[run->count++] = step;
  if (changes && (event->action != SPS_ARRIVE || (event->flags & SPS_DELAYS_RETIRE) ||
                  world->objects[event->object].phase != phase)) {
    wake_waiters(runner, event->object);
  }
  if (is_landing(step)) {
    wake_after_landing(runner, event);
  } else if (is_later(event) && world_allows(world, landing_of(step_event(step)))) {
    make_ready(runner, landing_of(step_event(step)));
  }
  return true;
}

// Takes `step`, and the steps of its party that follow, for as long as the policy lets it.
static void go_on_from(Runner *runner, Step step) {
  for (;;) {
    const Event *event = &runner->world->events[step_event(step)];
    if (step == runner->policy.held) {
      runner->holding = true;
      return;
    }
    if (!world_allows(runner->world, step)) {
      block(runner, event);
      return;
    }
    if (event->action == SPS_TAKE && runner->count > 0 && !runner->policy.seed &&
        is_pool(&runner->world->model->objects.items[event->object])) {
      runner->put_off[runner->put_off_count++] = step;
      return;
    }
    bool releases = step == runner->policy.until;
    runner->policy.until = releases ? SPS_NONE : runner->policy.until;
    if (!take(runner, step) || is_landing(step) || event->next == SPS_NONE) {
      return;
    }
    step = issue_of(event->next);
    if (releases || (runner->policy.seed && random_percent(&runner->random, 30))) {
      make_ready(runner, step);
      return;
    }
  }
}

void run_parties(Arena *scratch, Run *run, Policy policy) {
  ArenaMark mark = arena_mark(scratch);
  const Parties *model = run->world.model;
  int32_t capacity = model->parties.count + model->later_count;
  Runner runner = {.run = run,
                   .world = &run->world,
                   .policy = policy,
                   .random = {policy.seed},
                   .ready = NEW_ARRAY(scratch, Step, capacity),
                   .capacity = capacity,
                   .first_blocked = NONE_ARRAY(scratch, sps_party, model->objects.count),
                   .next_blocked = NEW_ARRAY(scratch, sps_party, model->parties.count),
                   .least_wanted = ZERO_ARRAY(scratch, int64_t, model->objects.count),
                   .on_queue = ZERO_ARRAY(scratch, bool, model->parties.count),
                   .put_off = NEW_ARRAY(scratch, Step, model->parties.count)};
  world_reset(&run->world);
  *run = (Run){run->world, run->steps, 0, GOES_WELL, SPS_NONE};
  for (sps_party party = 0; party < model->parties.count; party++) {
    if (run->world.at[party] != SPS_NONE) {
      make_ready(&runner, issue_of(run->world.at[party]));
    }
  }
  while (run->outcome == GOES_WELL && (runner.count || runner.put_off_count || runner.holding)) {
    if (runner.count == 0 && runner.put_off_count > 0) {
      make_ready(&runner, runner.put_off[--runner.put_off_count]);
    }
    if (runner.holding && (runner.count == 0 || runner.policy.until != policy.until)) {
      runner.holding = false;
      runner.policy.held = SPS_NONE;
      go_on_from(&runner, policy.held);
    } else {
      go_on_from(&runner, next_ready(&runner));
    }
  }
  if (run->outcome == GOES_WELL) {
    run->outcome = world_verdict(&run->world);
  }
  arena_release(scratch, mark);
}
