// Words for a run that failed: who waits on what, the counts, and the schedule.
#include <inttypes.h>

#include "check/progress/progress.h"

enum { MAX_WAITS_SHOWN = 8, MAX_TURNS_SHOWN = 12 };

static const Rule HANG = {"hang", "make the counts agree, or order the parties so that they do"};
static const Rule UNKNOWN = {"unknown-behaviour", NULL};
static const Rule UNDECIDED = {"progress-undecided",
                               "order the two with a wait, or check a smaller launch"};
static const Rule FAULTS[] = {
    [ENDS_UNEVEN] = {"counter-not-drained", "give each addition its wait"},
    [OVER_LIMIT] = {"count-over-limit", "wait for the other side before going this far ahead"},
    [TOO_MANY_ARRIVALS] = {"too-many-arrivals",
                           "raise the count, or wait for the phase to end before arriving again"},
    [QUORUM_DIFFERS] = {"quorum-differs", "give every arrival of a phase the same count"},
    [KINDS_DIFFER] = {"mixed-reduction", "reduce in all arrivals of a phase, or in none"},
    [COMES_LAST] = {"completes-phase", "order another arrival after this one"},
    [BARRIER_DEAD] = {"barrier-not-initialised",
                      "put a barrier between the init and every other party's first use"},
    [BARRIER_LIVE] = {"barrier-initialised-twice", "retire it before the second init"},
    [BAD_INIT_COUNT] = {"count-over-limit", NULL},
    [VALUE_DIFFERS] = {"value-changed", "put a wait between this and whatever changes the value"},
};

typedef struct Story {
  const sps_program *program;
  const Parties *model;
  const Event *events;
  Arena *arena;
} Story;

static Story story_of(const sps_program *program) {
  return (Story){program, program->parties, program->parties->events.items,
                 &program->context->scratch};
}

static const char *party_of(const Story *story, sps_event event) {
  return story->model->parties.items[story->events[event].party].name;
}

static const Object *object_of(const Story *story, sps_event event) {
  return &story->model->objects.items[story->events[event].object];
}

static Label label_of(const Story *story, sps_event event) {
  sps_label label = story->model->origins.items[event].label;
  return label == SPS_NONE ? (Label){NULL, NULL} : story->model->labels.items[label];
}

static sps_place event_place(const Story *story, sps_event event) {
  const EventOrigin *origin = &story->model->origins.items[event];
  const char *file = label_of(story, event).file;
  return origin->node != SPS_NONE && origin->line == 0
             ? node_place(story->program, origin->node)
             : (sps_place){file ? file : story->program->file, origin->line, origin->column};
}

static const char *event_title(const Story *story, sps_event event) {
  sps_node node = story->model->origins.items[event].node;
  const char *text = label_of(story, event).text;
  if (node != SPS_NONE && !text) {
    return node_title(story->program, node);
  }
  return text ? text : arena_format(story->arena, "event %d", event);
}

static const char *event_by_party(const Story *story, sps_event event) {
  return arena_format(story->arena, "%s of %s", event_title(story, event), party_of(story, event));
}

static void say(const Story *story, const Rule *rule, sps_event event, const char *message) {
  sps_context *context = story->program->context;
  sps_place place = event_place(story, event);
  sps_diagnostic *said = rule ? report_error(context, rule, place, "%s", message)
                              : report_note(context, place, "%s", message);
  sps_node node = story->model->origins.items[event].node;
  if (node != SPS_NONE) {
    attach_nodes(said, story->program, node, SPS_NONE);
  }
}

// Hangs -------------------------------------------------------------------------------------------

static void add_counter_state(Text *text, const Event *wait, int64_t value) {
  int64_t missing = wait->value - value;
  text_format(text, "expected %s%" PRId64 ", reached %" PRId64 " (%" PRId64 " %s)",
              wait->action == SPS_AWAIT_EQUAL ? "" : "at least ", wait->value, value,
              MAX(missing, -missing), missing > 0 ? "short" : "over");
}

static void add_phase_state(Text *text, const ObjectState *state) {
  if (state->expected == 0 && state->value == 0) {
    text_format(text, "nothing arrives in phase %d", state->phase);
    return;
  }
  text_format(text,
              "phase %d expected %" PRId64 " arrival%s, reached %" PRId64 " (%" PRId64 " pending)",
              state->phase, state->expected, plural_ending(state->expected),
              state->expected - state->value, state->value);
  if (state->bytes) {
    text_format(text, ", and %" PRId64 " bytes %s", MAX(state->bytes, -state->bytes),
                state->bytes > 0 ? "are still to land" : "more have landed than were announced");
  }
}

static const char *describe_wait(const Story *story, const World *world, sps_event wait,
                                 int32_t others, const char *verb) {
  const Event *event = &story->events[wait];
  const ObjectState *state = &world->objects[event->object];
  Text text = {.arena = story->arena};
  text_add(&text, party_of(story, wait));
  if (others) {
    text_format(&text, " (and %d more)", others);
  }
  text_format(&text, " %s at %s on %s", verb, event_title(story, wait),
              object_of(story, wait)->name);
  if (event->action == SPS_AWAIT_PARITY) {
    text_format(&text, " for parity %" PRId64, event->value);
  }
  text_add(&text, ": ");
  if (acts_on_counter(event->action)) {
    add_counter_state(&text, event, state->value);
  } else {
    add_phase_state(&text, state);
  }
  return text_string(&text);
}

// By object: an update that some other party has yet to make, or SPS_NONE.
static sps_event *find_helpers(const Story *story, const World *world,
                               const sps_event *first_wait) {
  sps_event *helper = NONE_ARRAY(story->arena, sps_event, story->model->objects.count);
  for (sps_party party = 0; party < story->model->parties.count; party++) {
    for (sps_event at = world->at[party]; at != SPS_NONE; at = story->events[at].next) {
      const Event *event = &story->events[at];
      if (changes_object(event->action) && event->action != SPS_TAKE &&
          helper[event->object] == SPS_NONE && first_wait[event->object] != SPS_NONE &&
          story->events[first_wait[event->object]].party != party) {
        helper[event->object] = at;
      }
    }
  }
  return helper;
}

// The step that closed the window in which a wait could have passed, by party; or SPS_NONE.
static sps_event *find_overtakers(const Story *story, const Run *run, const sps_event *first_wait) {
  sps_event *overtaker = NONE_ARRAY(story->arena, sps_event, story->model->parties.count);
  World world = world_create(story->arena, story->model);
  world_reset(&world);
  for (int32_t index = 0; index < run->count; index++) {
    Step step = run->steps[index];
    sps_event wait =
        has_effect(&world, step) ? first_wait[story->events[step_event(step)].object] : SPS_NONE;
    bool was_open = wait != SPS_NONE && world.at[story->events[wait].party] == wait &&
                    world_allows(&world, issue_of(wait));
    world_take(&world, step);
    if (was_open && !world_allows(&world, issue_of(wait))) {
      overtaker[story->events[wait].party] = step_event(step);
    }
  }
  return overtaker;
}

typedef struct Blocked {
  IntVec objects;        // those that are waited on, the likeliest cause first
  sps_event *first_wait; // by object
  int32_t *others;
  sps_event *helper;
  sps_event *overtaker;
} Blocked;

// A wait that was overtaken is a likelier cause than one that nobody is left to serve, and that
// than one that is held up by another.
static int32_t blame(const Story *story, const Blocked *blocked, sps_object object) {
  if (blocked->overtaker[story->events[blocked->first_wait[object]].party] != SPS_NONE) {
    return 2;
  }
  return blocked->helper[object] == SPS_NONE;
}

static Blocked find_blocked(const Story *story, const Run *run) {
  int32_t count = story->model->objects.count;
  Blocked blocked = {.first_wait = NONE_ARRAY(story->arena, sps_event, count),
                     .others = ZERO_ARRAY(story->arena, int32_t, count)};
  IntVec found = {0};
  for (sps_party party = 0; party < story->model->parties.count; party++) {
    sps_event at = run->world.at[party];
    sps_object object = at == SPS_NONE ? SPS_NONE : story->events[at].object;
    if (object != SPS_NONE && blocked.first_wait[object] == SPS_NONE) {
      blocked.first_wait[object] = at;
      VEC_PUSH(story->arena, &found, object);
    } else if (object != SPS_NONE) {
      blocked.others[object]++;
    }
  }
  blocked.helper = find_helpers(story, &run->world, blocked.first_wait);
  blocked.overtaker = find_overtakers(story, run, blocked.first_wait);
  for (int32_t rank = 2; rank >= 0; rank--) {
    for (int32_t index = 0; index < found.count; index++) {
      if (blame(story, &blocked, found.items[index]) == rank) {
        VEC_PUSH(story->arena, &blocked.objects, found.items[index]);
      }
    }
  }
  return blocked;
}

static void explain_cause(const Story *story, const Blocked *blocked, sps_object object) {
  sps_event overtaker = blocked->overtaker[story->events[blocked->first_wait[object]].party];
  sps_event helper = blocked->helper[object];
  if (overtaker != SPS_NONE) {
    say(story, NULL, overtaker,
        arena_format(story->arena, "the wait could pass only until %s took effect",
                     event_by_party(story, overtaker)));
  } else if (helper != SPS_NONE) {
    say(story, NULL, helper,
        arena_format(story->arena, "%s would change that, but is never reached",
                     event_by_party(story, helper)));
  }
}

static void explain_hang(const Story *story, const Run *run) {
  Blocked blocked = find_blocked(story, run);
  for (int32_t index = 0; index < MIN(blocked.objects.count, MAX_WAITS_SHOWN); index++) {
    sps_object object = blocked.objects.items[index];
    sps_event wait = blocked.first_wait[object];
    say(story, index ? NULL : &HANG, wait,
        describe_wait(story, &run->world, wait, blocked.others[object], index ? "waits" : "hangs"));
    if (index == 0) {
      explain_cause(story, &blocked, object);
    }
  }
  if (blocked.objects.count > MAX_WAITS_SHOWN) {
    report_note(story->program->context, NOWHERE, "parties wait on %d more counters and barriers",
                blocked.objects.count - MAX_WAITS_SHOWN);
  }
}

// Broken rules ------------------------------------------------------------------------------------

static void add_excess(Text *text, const Object *object, ObjectState after) {
  bool of_bytes = after.value <= object->limit;
  const char *what = of_bytes ? "the pending bytes of " : "the pending arrivals of ";
  text_format(text, "takes %s%s to %" PRId64 ", past the limit of %" PRId64,
              object->is_barrier ? what : "", object->name, of_bytes ? after.bytes : after.value,
              object->limit);
}

static const char *describe_fault(const Story *story, const Run *run) {
  sps_event number = step_event(run->faulty);
  const Event *event = &story->events[number];
  const Object *object = object_of(story, number);
  ObjectState before = run->world.objects[event->object];
  ObjectState after = before;
  apply_event(object, event, &after);
  Text text = {.arena = story->arena};
  text_format(&text, "%s ", event_by_party(story, number));
  switch (run->outcome) {
  case OVER_LIMIT:
    add_excess(&text, object, after);
    break;
  case TOO_MANY_ARRIVALS:
    text_format(&text, "brings %" PRId64 " arrival%s to %s, where ", event->value,
                plural_ending(event->value), object->name);
    before.value = after.value + event->value;
    before.expected = event->quorum ? event->quorum : before.expected;
    add_phase_state(&text, &before);
    break;
  case QUORUM_DIFFERS:
    text_format(&text, "gives %s a count of %d, but ", object->name, event->quorum);
    add_phase_state(&text, &before);
    break;
  case KINDS_DIFFER:
    text_format(&text, "mixes a reduction with a plain arrival in one phase of %s", object->name);
    break;
  case COMES_LAST:
    text_format(&text, "completes a phase of %s, which it must not", object->name);
    break;
  case BARRIER_DEAD:
    text_format(&text, "uses %s while it is not initialised", object->name);
    break;
  case BARRIER_LIVE:
    text_format(&text, "initialises %s while it is live", object->name);
    break;
  case BAD_INIT_COUNT:
    text_format(&text, "gives %s a count of %" PRId64 ", which is out of range", object->name,
                event->value);
    break;
  default:
    text_format(&text, "needs %s to be %" PRId64 ", but finds %" PRId64, object->name, event->value,
                before.value);
  }
  return text_string(&text);
}

static void explain_uneven(const Story *story, const Run *run) {
  sps_object counter = uneven_counter(&run->world);
  const Object *object = &story->model->objects.items[counter];
  int32_t last = run->count - 1;
  while (story->events[step_event(run->steps[last])].object != counter) {
    last--;
  }
  say(story, &FAULTS[ENDS_UNEVEN], step_event(run->steps[last]),
      arena_format(story->arena, "%s is left at %" PRId64 ", but must end at %" PRId64,
                   object->name, run->world.objects[counter].value, object->initial));
}

static void explain_unknown(const Story *story, const World *world) {
  for (sps_party party = 0; party < story->model->parties.count; party++) {
    sps_event at = world->at[party];
    if (at != SPS_NONE && story->events[at].action == SPS_UNKNOWN) {
      const char *reason = label_of(story, at).text;
      say(story, &UNKNOWN, at,
          arena_format(story->arena, "undecided: what %s does from here is not known%s%s",
                       party_of(story, at), reason ? ": " : "", reason ? reason : ""));
      return;
    }
  }
}

// The schedule ------------------------------------------------------------------------------------

static bool same_turn(const Story *story, Step a, Step b) {
  return story->events[step_event(a)].party == story->events[step_event(b)].party &&
         is_landing(a) == is_landing(b);
}

static void explain_turn(const Story *story, const Step *steps, int32_t first, int32_t last) {
  sps_event event = step_event(steps[last]);
  const char *from = event_title(story, step_event(steps[first]));
  const char *to = event_title(story, event);
  Text text = {.arena = story->arena};
  if (first == last) {
    text_format(&text, "step %d: ", first + 1);
  } else {
    text_format(&text, "steps %d to %d: ", first + 1, last + 1);
  }
  const char *span = strcmp(from, to) == 0 ? to : arena_format(story->arena, "%s to %s", from, to);
  if (is_landing(steps[last])) {
    text_format(&text, "%s of %s takes effect", span, party_of(story, event));
  } else {
    text_format(&text, "%s runs %s", party_of(story, event), span);
  }
  say(story, NULL, event, text_string(&text));
}

static void explain_schedule(const Story *story, const Run *run, bool others_finish) {
  int32_t starts[MAX_TURNS_SHOWN + 1] = {run->count};
  int32_t turns = 0;
  for (int32_t at = run->count - 1; at >= 0 && turns < MAX_TURNS_SHOWN; at--) {
    if (at == 0 || !same_turn(story, run->steps[at - 1], run->steps[at])) {
      starts[++turns] = at;
    }
  }
  const char *lead = others_finish ? "other schedules finish; this one" : "the schedule";
  const char *part = starts[turns] ? ", and ends so:" : ":";
  report_note(story->program->context, (sps_place){story->program->file, 0, 0},
              "%s takes %d step%s%s", lead, run->count, plural_ending(run->count),
              turns ? part : "");
  for (; turns > 0; turns--) {
    explain_turn(story, run->steps, starts[turns], starts[turns - 1] - 1);
  }
}

void explain_run(const sps_program *program, Run *run, bool others_finish) {
  Story story = story_of(program);
  if (run->outcome == MEETS_UNKNOWN) {
    explain_unknown(&story, &run->world);
    return;
  }
  if (run->outcome == HANGS) {
    explain_hang(&story, run);
  } else if (run->outcome == ENDS_UNEVEN) {
    explain_uneven(&story, run);
  } else {
    say(&story, &FAULTS[run->outcome], step_event(run->faulty), describe_fault(&story, run));
  }
  explain_schedule(&story, run, others_finish);
}

void explain_doubts(const sps_program *program, const Doubts *doubts) {
  Story story = story_of(program);
  sps_place file = {program->file, 0, 0};
  if (doubts->count == 0) {
    report_error(program->context, &(Rule){UNDECIDED.name, "check a smaller launch"}, file,
                 "undecided: the proof that every schedule finishes ran past its budget");
  } else {
    Race race = doubts->races[0];
    say(&story, &UNDECIDED, race.second,
        arena_format(story.arena, "undecided: the order of events on %s varies around %s",
                     object_of(&story, race.second)->name, event_by_party(&story, race.second)));
    say(&story, NULL, race.first,
        arena_format(story.arena, "nothing was found that fixes when %s takes effect",
                     event_by_party(&story, race.first)));
  }
  report_note(program->context, file,
              "each schedule that was tried finishes, but there are too many to try them all");
}
