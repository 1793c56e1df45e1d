// Builds the parties. Each call checks its arguments and reserves its room before it changes
// anything, so one that fails leaves the program as it was.
#include "graph/parties.h"

#define MAX_AMOUNT ((int64_t)UINT32_MAX)

static sps_status bad(const sps_program *program, const char *problem) {
  return refuse(program->context, &BAD_ARGUMENT, NOWHERE, "%s", problem);
}

static void require_room(const sps_program *program, int32_t count, int32_t limit,
                         const char *things) {
  if (count >= limit) {
    reject(program->context, &PAST_LIMIT, (sps_place){program->file, 0, 0},
           "a program may have at most %d %s", limit, things);
  }
}

static const char *keep(sps_program *program, const char *text) {
  return text ? arena_string(&program->contents, text, strlen(text)) : NULL;
}

typedef struct Call Call;
struct Call {
  sps_program *program;
  int32_t (*add)(sps_program *program, Parties *parties, const void *argument);
  const void *argument;
  int32_t number;
};

static sps_status run_call(void *argument) {
  Call *call = argument;
  sps_program *program = call->program;
  Parties *parties = program->parties;
  if (!parties) {
    parties = ZERO_ARRAY(&program->contents, Parties, 1);
    parties->last_arrivals.arena = &program->contents;
  }
  call->number = call->add(program, parties, call->argument);
  program->parties = parties;
  program->result.valid = false;
  return SPS_OK;
}

static sps_status add(Call call, int32_t *number) {
  sps_status status = protect(call.program->context, run_call, &call);
  if (status == SPS_OK && number) {
    *number = call.number;
  }
  return status;
}

static int32_t add_party(sps_program *program, Parties *parties, const void *name) {
  int32_t number = parties->parties.count;
  require_room(program, number, SPS_MAX_PARTIES, "parties");
  name = name ? name : arena_format(&program->context->scratch, "party %d", number);
  Party party = {keep(program, name), SPS_NONE, SPS_NONE, SPS_NONE};
  VEC_PUSH(&program->contents, &parties->parties, party);
  return number;
}

sps_status sps_add_party(sps_program *program, const char *name, sps_party *party) {
  return add((Call){program, add_party, name, 0}, party);
}

static int32_t add_object(sps_program *program, Parties *parties, const void *argument) {
  int32_t number = parties->objects.count;
  require_room(program, number, SPS_MAX_OBJECTS, "counters and barriers");
  Object object = *(const Object *)argument;
  if (!object.name) {
    object.name = arena_format(&program->context->scratch, "%s %d",
                               object.is_barrier ? "barrier" : "counter", number);
  }
  object.name = keep(program, object.name);
  object.usage = (Usage){.waiter = SPS_NONE, .user = SPS_NONE};
  VEC_PUSH(&program->contents, &parties->objects, object);
  return number;
}

static bool within(int64_t value, int64_t low, int64_t high) {
  return value >= low && value <= high;
}

sps_status sps_add_counter(sps_program *program, const char *name, int64_t initial, int64_t limit,
                           uint32_t flags, sps_object *counter) {
  if (!within(limit, 0, MAX_AMOUNT) || !within(initial, -MAX_AMOUNT, limit ? limit : MAX_AMOUNT)) {
    return bad(program, "a counter's first value or its limit is out of range");
  }
  if (flags & ~(uint32_t)SPS_ENDS_AS_IT_BEGAN) {
    return bad(program, "a counter takes no flag but SPS_ENDS_AS_IT_BEGAN");
  }
  Object object = {.name = name, .initial = initial, .limit = limit, .flags = flags};
  return add((Call){program, add_object, &object, 0}, counter);
}

sps_status sps_add_barrier(sps_program *program, const char *name, int64_t expected, int64_t limit,
                           uint32_t flags, sps_object *barrier) {
  if (!within(limit, 0, MAX_AMOUNT) || !within(expected, 0, limit ? limit : MAX_AMOUNT)) {
    return bad(program, "a barrier's count or its limit is out of range");
  }
  if (flags & ~(uint32_t)(SPS_PARITY_ONLY | SPS_NEEDS_INIT)) {
    return bad(program, "a barrier takes no flags but SPS_PARITY_ONLY and SPS_NEEDS_INIT");
  }
  flags |= flags & SPS_NEEDS_INIT ? SPS_PARITY_ONLY : 0;
  Object object = {
      .name = name, .initial = expected, .limit = limit, .flags = flags, .is_barrier = true};
  return add((Call){program, add_object, &object, 0}, barrier);
}

static bool has_party(const sps_program *program, sps_party party) {
  return program->parties && is_index(party, program->parties->parties.count);
}

static int32_t add_queue(sps_program *program, Parties *parties, const void *party) {
  require_room(program, parties->queues.count, SPS_MAX_OBJECTS, "queues");
  VEC_PUSH(&program->contents, &parties->queues, (Queue){.party = *(const sps_party *)party});
  return parties->queues.count - 1;
}

sps_status sps_add_queue(sps_program *program, sps_party party, sps_queue *queue) {
  if (!has_party(program, party)) {
    return bad(program, "a queue's party does not exist");
  }
  return add((Call){program, add_queue, &party, 0}, queue);
}

static int32_t add_label(sps_program *program, Parties *parties, const void *argument) {
  const Label *given = argument;
  require_room(program, parties->labels.count, SPS_MAX_OBJECTS, "labels");
  Label label = {keep(program, given->text), keep(program, given->file)};
  VEC_PUSH(&program->contents, &parties->labels, label);
  return parties->labels.count - 1;
}

sps_status sps_add_label(sps_program *program, const char *text, const char *file,
                         sps_label *label) {
  return add((Call){program, add_label, &(Label){text, file}, 0}, label);
}

static int32_t add_finding(sps_program *program, Parties *parties, const void *argument) {
  sps_diagnostic finding = *(const sps_diagnostic *)argument;
  finding.name = keep(program, finding.name);
  finding.message = keep(program, finding.message);
  finding.hint = keep(program, finding.hint);
  finding.place.file = keep(program, finding.place.file);
  VEC_PUSH(&program->contents, &parties->findings, finding);
  return 0;
}

static bool optional_index(int32_t index, int32_t count) {
  return index == SPS_NONE || is_index(index, count);
}

sps_status sps_add_finding(sps_program *program, const sps_diagnostic *finding) {
  if (!finding || !finding->name || !finding->message ||
      !within(finding->severity, SPS_NOTE, SPS_ERROR) ||
      !optional_index(finding->node, program->nodes.count) ||
      !optional_index(finding->other, program->nodes.count)) {
    return bad(program, "a finding needs a severity, a name, a message, and nodes that exist");
  }
  return add((Call){program, add_finding, finding, 0}, NULL);
}

// Events ------------------------------------------------------------------------------------------

void sps_event_init(sps_event_info *info) {
  *info = (sps_event_info){.version = SPS_ABI_VERSION,
                           .object = SPS_NONE,
                           .queue = SPS_NONE,
                           .after = SPS_NONE,
                           .node = SPS_NONE,
                           .label = SPS_NONE};
}

// Each of these returns what is wrong with an event, or NULL.

static const char *arrival_problem(const Object *barrier, const sps_event_info *info) {
  if (info->value == 0 && info->bytes == 0) {
    return "an arrival needs a count or bytes";
  }
  if ((info->flags & SPS_DROP) && info->value <= 0) {
    return "an arrival that drops out needs a count above 0";
  }
  if (barrier->initial != 0 || (barrier->flags & SPS_NEEDS_INIT)) {
    return info->quorum ? "a barrier with a count of its own takes no quorum" : NULL;
  }
  if (info->quorum <= 0 || info->value <= 0 || info->bytes || (info->flags & SPS_DROP)) {
    return "on a barrier with no count of its own, an arrival gives a quorum and a count above 0, "
           "and neither bytes nor a drop";
  }
  return NULL;
}

static const char *object_problem(const Parties *parties, const sps_event_info *info) {
  if (!is_index(info->object, parties->objects.count)) {
    return "an event's counter or barrier does not exist";
  }
  const Object *object = &parties->objects.items[info->object];
  if (object->is_barrier == acts_on_counter(info->action)) {
    return object->is_barrier ? "this action needs a counter, not a barrier"
                              : "this action needs a barrier, not a counter";
  }
  switch (info->action) {
  case SPS_ARRIVE:
    return arrival_problem(object, info);
  case SPS_TAKE:
    return info->value > 0 ? NULL : "the amount to take must be above 0";
  case SPS_AWAIT_PARITY:
    return within(info->value, 0, 1) ? NULL : "a parity is 0 or 1";
  case SPS_INIT:
  case SPS_RETIRE:
    return object->flags & SPS_NEEDS_INIT
               ? NULL
               : "only a barrier that starts dead can be initialised or retired";
  default:
    return NULL;
  }
}

static const char *queue_problem(const Parties *parties, sps_party party,
                                 const sps_event_info *info) {
  if (info->queue == SPS_NONE && !acts_on_queue(info->action)) {
    return NULL;
  }
  if (!is_index(info->queue, parties->queues.count) ||
      parties->queues.items[info->queue].party != party) {
    return "an event's queue must be one of its own party's";
  }
  if (!acts_on_queue(info->action) && !(info->flags & SPS_LATER)) {
    return "only an event that takes effect later can be put on a queue";
  }
  return info->action == SPS_AWAIT_GROUPS && info->value < 0 ? "a number of groups is negative"
                                                             : NULL;
}

static const char *after_problem(const Parties *parties, sps_party party,
                                 const sps_event_info *info, sps_event after) {
  if (after == SPS_NONE) {
    return info->action == SPS_AWAIT_ARRIVAL ? "the party has not yet arrived on this barrier"
                                             : NULL;
  }
  if (!is_index(after, parties->events.count) || parties->events.items[after].party != party) {
    return "`after` must be an earlier event of the same party";
  }
  const Event *earlier = &parties->events.items[after];
  if (info->action == SPS_AWAIT_ARRIVAL) {
    return earlier->action == SPS_ARRIVE && earlier->object == info->object && !is_later(earlier)
               ? NULL
               : "`after` must be an arrival on the same barrier that takes effect at once";
  }
  if (info->action == SPS_AWAIT_PARITY) {
    return (earlier->flags & ~info->flags & SPS_LOOKS) && earlier->object == info->object &&
                   earlier->value == info->value && earlier->follower == SPS_NONE
               ? NULL
               : "`after` must be a look for the same parity, and may name each only once";
  }
  return (info->flags & SPS_LATER) && is_later(earlier) && earlier->follower == SPS_NONE
             ? NULL
             : "`after` joins two events that take effect later, and may name each only once";
}

static const char *form_problem(const sps_program *program, const sps_event_info *info) {
  sps_action action = info->action;
  bool may_be_later =
      action == SPS_ADD || action == SPS_SET || action == SPS_EXPECT || action == SPS_ARRIVE;
  uint32_t allowed = (may_be_later ? SPS_LATER : 0) |
                     (action == SPS_ARRIVE ? SPS_DROP | SPS_NOT_LAST | SPS_REDUCES : 0) |
                     (action == SPS_INIT || action == SPS_RETIRE ? SPS_REPEATS : 0) |
                     (action == SPS_AWAIT_PARITY ? SPS_LOOKS : 0) |
                     (action == SPS_ARRIVE && (info->flags & SPS_LATER) ? SPS_DELAYS_RETIRE : 0);
  if (!within(action, SPS_ADD, SPS_UNKNOWN) || (info->flags & ~allowed)) {
    return "an event's action is unknown, or does not go with its flags";
  }
  if (action != SPS_ARRIVE && (info->bytes || info->quorum)) {
    return "only an arrival has bytes or a quorum";
  }
  if (!within(info->value, -MAX_AMOUNT, MAX_AMOUNT)) {
    return "an event's value does not fit in 32 bits and a sign";
  }
  if (!optional_index(info->node, program->nodes.count) ||
      !optional_index(info->label, program->parties->labels.count)) {
    return "an event's node or label does not exist";
  }
  return NULL;
}

static bool has_object(sps_action action) { return action <= SPS_RETIRE; }

static const char *event_problem(const sps_program *program, sps_party party,
                                 const sps_event_info *info, sps_event after) {
  const char *problem = form_problem(program, info);
  if (!problem && has_object(info->action)) {
    problem = object_problem(program->parties, info);
  }
  problem = problem ? problem : queue_problem(program->parties, party, info);
  return problem ? problem : after_problem(program->parties, party, info, after);
}

static sps_event last_arrival(const Parties *parties, sps_party party, sps_object barrier) {
  sps_event last = parties->parties.items[party].last_arrival;
  if (last != SPS_NONE && parties->events.items[last].object == barrier) {
    return last;
  }
  int32_t key[] = {party, barrier};
  return table_get(&parties->last_arrivals, KEY_OF(key));
}

static bool is_own_arrival(const Event *event) {
  return event->action == SPS_ARRIVE && event->value > 0 && !is_later(event);
}

// The party's last arrival, if `event` is about to take its place for another barrier.
static sps_event displaced_arrival(const Parties *parties, const Event *event) {
  sps_event last = parties->parties.items[event->party].last_arrival;
  return is_own_arrival(event) && last != SPS_NONE &&
                 parties->events.items[last].object != event->object
             ? last
             : SPS_NONE;
}

static bool has_room(const Parties *parties, const Event *event) {
  return parties->events.count < MIN(parties->events.capacity, parties->origins.capacity) &&
         parties->events.count < SPS_MAX_EVENTS && event->queue == SPS_NONE &&
         displaced_arrival(parties, event) == SPS_NONE;
}

static int32_t make_room(sps_program *program, Parties *parties, const void *argument) {
  const Event *event = argument;
  Arena *arena = &program->contents;
  require_room(program, parties->events.count, SPS_MAX_EVENTS, "events");
  VEC_RESERVE(arena, &parties->events, parties->events.count + 1);
  VEC_RESERVE(arena, &parties->origins, parties->events.count + 1);
  if (event->queue != SPS_NONE) {
    Queue *queue = &parties->queues.items[event->queue];
    IntVec *list = is_later(event) ? &queue->events : &queue->commits;
    VEC_RESERVE(arena, list, list->count + 1);
  }
  sps_event displaced = displaced_arrival(parties, event);
  if (displaced != SPS_NONE) {
    int32_t key[] = {event->party, parties->events.items[displaced].object};
    *table_slot(&parties->last_arrivals, KEY_OF(key)) = displaced;
  }
  return 0;
}

static void enter_queue(Queue *queue, Event *event, sps_event number) {
  if (is_later(event)) {
    queue->events.items[queue->events.count++] = number;
  } else if (event->action == SPS_COMMIT) {
    queue->commits.items[queue->commits.count++] = queue->events.count;
  } else if (event->action == SPS_DRAIN) {
    event->value = queue->events.count;
  } else {
    int64_t groups = queue->commits.count - event->value;
    event->value = groups > 0 ? queue->commits.items[groups - 1] : 0;
  }
}

static void count_in(sps_party *who, const Event *event) {
  bool alone = !is_later(event) && (*who == SPS_NONE || *who == event->party);
  *who = alone ? event->party : SEVERAL_PARTIES;
}

static void note_usage(Usage *usage, const Event *event) {
  count_in(&usage->user, event);
  if (reads_object(event->action)) {
    count_in(&usage->waiter, event);
  }
  usage->resets |= event->action == SPS_SET || (event->action == SPS_ADD && event->value < 0);
  usage->takes |= event->action == SPS_TAKE;
  usage->needs_equality |= event->action == SPS_AWAIT_EQUAL || event->action == SPS_EXPECT;
}

static sps_event append_event(Parties *parties, Event event) {
  sps_event number = parties->events.count++;
  Event *events = parties->events.items;
  Party *party = &parties->parties.items[event.party];
  *(party->last == SPS_NONE ? &party->first : &events[party->last].next) = number;
  party->last = number;
  party->last_arrival = is_own_arrival(&event) ? number : party->last_arrival;
  parties->later_count += is_later(&event);
  if (event.after != SPS_NONE && !is_later(&event)) {
    events[event.after].flags |= EVENT_AWAITED;
  }
  if (event.after != SPS_NONE && event.action != SPS_AWAIT_ARRIVAL) {
    events[event.after].follower = number;
  }
  if (event.queue != SPS_NONE) {
    enter_queue(&parties->queues.items[event.queue], &event, number);
  }
  if (event.object != SPS_NONE) {
    note_usage(&parties->objects.items[event.object].usage, &event);
  }
  events[number] = event;
  return number;
}

static sps_status refuse_event(const sps_program *program, const sps_event_info *info,
                               const char *problem) {
  sps_place place = is_index(info->node, program->nodes.count)
                        ? node_place(program, info->node)
                        : (sps_place){program->file, info->line, info->column};
  return refuse(program->context, &BAD_ARGUMENT, place, "%s", problem);
}

sps_status sps_add_event(sps_program *program, sps_party party, const sps_event_info *info,
                         sps_event *event) {
  if (!info || info->version != SPS_ABI_VERSION || !has_party(program, party)) {
    return bad(program, "an event needs a party that exists, and a record from sps_event_init");
  }
  Parties *parties = program->parties;
  sps_event after = info->action == SPS_AWAIT_ARRIVAL && info->after == SPS_NONE
                        ? last_arrival(parties, party, info->object)
                        : info->after;
  const char *problem = event_problem(program, party, info, after);
  if (problem) {
    return refuse_event(program, info, problem);
  }
  Event added = {.value = info->value,
                 .object = has_object(info->action) ? info->object : SPS_NONE,
                 .bytes = info->bytes,
                 .quorum = info->quorum,
                 .queue = info->queue,
                 .after = after,
                 .follower = SPS_NONE,
                 .next = SPS_NONE,
                 .party = (uint16_t)party,
                 .action = (uint8_t)info->action,
                 .flags = (uint8_t)info->flags};
  sps_status status =
      has_room(parties, &added) ? SPS_OK : add((Call){program, make_room, &added, 0}, NULL);
  if (status != SPS_OK) {
    return status;
  }
  sps_event number = append_event(parties, added);
  parties->origins.items[parties->origins.count++] =
      (EventOrigin){info->node, info->label, info->line, info->column};
  if (info->node != SPS_NONE) {
    program->nodes.items[info->node].flags |= SPS_PINNED;
  }
  program->result.valid = false;
  if (event) {
    *event = number;
  }
  return SPS_OK;
}
