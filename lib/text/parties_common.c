// The counters, barriers and queues that parties have on every target.
#include "text/parties.h"

#define MAX_VALUE ((int64_t)UINT32_MAX)

// By the action that each is named for.
static const char *const OPERATIONS[] = {[SPS_ADD] = "counter_add",
                                         [SPS_SET] = "counter_set",
                                         [SPS_AWAIT_EQUAL] = "counter_wait",
                                         [SPS_AWAIT_AT_LEAST] = "counter_wait_min",
                                         [SPS_TAKE] = "counter_take",
                                         [SPS_EXPECT] = "counter_expect",
                                         [SPS_ARRIVE] = "barrier_arrive",
                                         [SPS_AWAIT_PARITY] = "barrier_wait",
                                         [SPS_AWAIT_ARRIVAL] = "barrier_sync",
                                         [SPS_INIT] = "barrier_init",
                                         [SPS_RETIRE] = "barrier_retire",
                                         [SPS_COMMIT] = "queue_commit",
                                         [SPS_AWAIT_GROUPS] = "queue_wait",
                                         [SPS_DRAIN] = "queue_drain",
                                         [SPS_UNKNOWN] = "not_known",
                                         NULL};

static const char *const PREFIXES[] = {"counter_", "barrier_", "queue_", NULL};

typedef struct Detail {
  sps_event_info event; // its queue is a name's number
  bool then_waits;
  bool is_split;      // a signal or a wait, whose barrier is known once all is read
  const char *reason; // of SPS_UNKNOWN
} Detail;

// An id outside any pool, which is one barrier for all the parties that signal it.
typedef struct SharedId {
  int64_t id;
  sps_object barrier;
  int32_t users;
  sps_party last_user;
} SharedId;

typedef struct Common {
  Lowering *lowering;
  Names objects;
  Names queue_names;
  int32_t queue_name_count;
  Table queues; // by party and name
  Table id_numbers;
  VEC(SharedId) ids;
} Common;

static void *create(Reader *reader, Lowering *lowering) {
  Arena *arena = reader->arena;
  Common common = {.lowering = lowering,
                   .objects.arena = arena,
                   .queue_names.arena = arena,
                   .queues.arena = arena,
                   .id_numbers.arena = arena};
  return COPY_ARRAY(arena, Common, &common, 1);
}

static bool declare(Reader *reader, void *state) {
  Common *common = state;
  bool is_counter = span_is(reader->head, "counter");
  if (!is_counter && !span_is(reader->head, "barrier")) {
    return false;
  }
  Span name = need_word(reader, "a name");
  int32_t *object = names_slot(&common->objects, name);
  if (*object != SPS_NONE) {
    reject(reader->context, &DUPLICATE_NAME, place_of(reader, name),
           "there is already a counter or a barrier '%.*s'", SPAN_ARGS(name));
  }
  const char *title = arena_format(&reader->context->scratch, "%.*s '%.*s'",
                                   SPAN_ARGS(reader->head), SPAN_ARGS(name));
  int64_t limit = take_integer(reader, "limit", 1, MAX_VALUE, 0);
  if (is_counter) {
    int64_t initial = take_integer(reader, "initial", -MAX_VALUE, MAX_VALUE, 0);
    uint32_t flags = take_yes(reader, "drained") ? SPS_ENDS_AS_IT_BEGAN : 0;
    must_at(reader, name, sps_add_counter(reader->program, title, initial, limit, flags, object));
  } else {
    int64_t count = take_integer(reader, "count", 1, MAX_VALUE, 0);
    uint32_t flags = take_yes(reader, "parity") ? SPS_PARITY_ONLY : 0;
    flags |= take_yes(reader, "init") ? SPS_NEEDS_INIT : 0;
    must_at(reader, name, sps_add_barrier(reader->program, title, count, limit, flags, object));
  }
  return true;
}

static sps_object read_object(Reader *reader, const Common *common) {
  Span name = need_key(reader, "on");
  sps_object object = names_get(&common->objects, name);
  if (object == SPS_NONE) {
    reject(reader->context, &UNKNOWN_NAME, place_of(reader, name),
           "there is no counter or barrier '%.*s'", SPAN_ARGS(name));
  }
  return object;
}

static int32_t queue_named(Common *common, Span name) {
  int32_t *number = names_slot(&common->queue_names, name);
  *number = *number == SPS_NONE ? common->queue_name_count++ : *number;
  return *number;
}

static void read_delay(Reader *reader, Common *common, sps_event_info *event) {
  Span name;
  if (take_key(reader, "queue", &name)) {
    event->queue = queue_named(common, name);
  }
  event->flags |= take_yes(reader, "later") || event->queue != SPS_NONE ? SPS_LATER : 0;
}

static void read_arrival(Reader *reader, sps_event_info *event) {
  event->action = SPS_ARRIVE;
  event->value = take_integer(reader, "count", -MAX_VALUE, MAX_VALUE, 1);
  event->bytes = (int32_t)take_integer(reader, "bytes", -INT32_MAX, INT32_MAX, 0);
  event->quorum = (int32_t)take_integer(reader, "quorum", 1, INT32_MAX, 0);
  event->flags = take_yes(reader, "drop") ? SPS_DROP : 0;
}

static void read_on_object(Reader *reader, Common *common, Detail *detail) {
  sps_event_info *event = &detail->event;
  sps_action action = event->action;
  event->object = read_object(reader, common);
  if (action == SPS_ADD || action == SPS_TAKE) {
    event->value = take_integer(reader, "value", -MAX_VALUE, MAX_VALUE, 1);
  } else if (action <= SPS_EXPECT) {
    event->value = need_number(reader, "value", -MAX_VALUE, MAX_VALUE);
  } else if (action == SPS_AWAIT_PARITY) {
    event->value = take_integer(reader, "parity", 0, 1, SPS_NONE);
    event->action = event->value == SPS_NONE ? SPS_AWAIT_ARRIVAL : SPS_AWAIT_PARITY;
  } else if (action == SPS_INIT) {
    event->value = need_number(reader, "count", 0, MAX_VALUE);
  } else if (action != SPS_RETIRE) {
    detail->then_waits = action == SPS_AWAIT_ARRIVAL;
    read_arrival(reader, event);
  }
  if (action == SPS_ADD || action == SPS_SET || action == SPS_EXPECT || action == SPS_ARRIVE) {
    read_delay(reader, common, event);
  }
}

// The reason is the rest of the line.
static const char *read_reason(Reader *reader) {
  Text text = {.arena = reader->arena};
  for (Span word; take_word(reader, &word);) {
    text_add(&text, text.count ? " " : "");
    text_add_span(&text, word);
  }
  return text.count ? text_string(&text) : NULL;
}

static bool read_split(Reader *reader, Common *common, sps_node_info info, Detail *detail) {
  detail->event = event_of(info.kind == SPS_SIGNAL ? SPS_ARRIVE : SPS_AWAIT_ARRIVAL, SPS_NONE, 1);
  if (info.signal != SPS_NONE) {
    must(reader->context, sps_get_node(reader->program, info.signal, &info));
  }
  if (info.pool != SPS_NONE || !(info.flags & SPS_HAS_ID)) {
    return false;
  }
  int32_t *number = table_slot(&common->id_numbers, KEY_OF(info.id));
  if (*number == SPS_NONE) {
    *number = common->ids.count;
    VEC_PUSH(reader->arena, &common->ids, (SharedId){info.id, SPS_NONE, 0, SPS_NONE});
  }
  detail->event.object = *number;
  return detail->is_split = true;
}

static bool read_named(Reader *reader, Common *common, const char *operation, Detail *detail) {
  int32_t action = find_name(OPERATIONS, span_of(operation));
  if (action == SPS_NONE) {
    return false;
  }
  detail->event = event_of((sps_action)action, SPS_NONE, 0);
  if (action <= SPS_RETIRE) {
    read_on_object(reader, common, detail);
  } else if (action == SPS_UNKNOWN) {
    detail->reason = read_reason(reader);
  } else {
    detail->event.queue = queue_named(common, need_key(reader, "queue"));
    detail->event.value =
        action == SPS_AWAIT_GROUPS ? take_integer(reader, "groups", 0, INT32_MAX, 0) : 0;
  }
  return true;
}

static const void *read_operation(Reader *reader, void *state, const sps_node_info *info) {
  Detail detail = {0};
  bool is_ours = info->kind == SPS_SIGNAL || info->kind == SPS_WAIT
                     ? read_split(reader, state, *info, &detail)
                     : read_named(reader, state, info->operation, &detail);
  return is_ours ? COPY_ARRAY(reader->arena, Detail, &detail, 1) : NULL;
}

bool is_not_known(const Operation *operation) {
  return operation->dialect == COMMON_DIALECT &&
         ((const Detail *)operation->detail)->event.action == SPS_UNKNOWN;
}

static void count_users(Common *common, const Member *member) {
  for (int32_t step = 0; step < member->script.count; step++) {
    const Operation *operation = operation_at(member, step);
    const Detail *detail = operation->dialect == COMMON_DIALECT ? operation->detail : NULL;
    if (detail && detail->is_split && detail->event.action == SPS_ARRIVE) {
      SharedId *id = &common->ids.items[detail->event.object];
      id->users += id->last_user != member->party;
      id->last_user = member->party;
    }
  }
}

static void prepare(void *state, const Member *members, int32_t count) {
  Common *common = state;
  Lowering *lowering = common->lowering;
  for (int32_t index = 0; index < count && common->ids.count; index++) {
    count_users(common, &members[index]);
  }
  for (int32_t index = 0; index < common->ids.count; index++) {
    SharedId *id = &common->ids.items[index];
    const char *name = arena_format(lowering->arena, "id %jd", (intmax_t)id->id);
    must(lowering->context,
         sps_add_barrier(lowering->program, name, id->users, 0, 0, &id->barrier));
    id->last_user = SPS_NONE;
  }
}

static sps_queue queue_of(Common *common, sps_party party, int32_t name) {
  int32_t key[] = {party, name};
  sps_queue *queue = table_slot(&common->queues, KEY_OF(key));
  if (*queue == SPS_NONE) {
    must(common->lowering->context, sps_add_queue(common->lowering->program, party, queue));
  }
  return *queue;
}

// A wait with no signal before it is for the check of pairing to report.
static void lower_split(Common *common, sps_party party, const Site *site, sps_event_info event) {
  SharedId *id = &common->ids.items[event.object];
  id->last_user = event.action == SPS_ARRIVE ? party : id->last_user;
  event.object = id->barrier;
  if (id->last_user == party) {
    emit(common->lowering, party, site, event);
  }
}

static void lower(void *state, const Member *member, int32_t step) {
  Common *common = state;
  const Site *site = &operation_at(member, step)->site;
  const Detail *detail = operation_at(member, step)->detail;
  sps_event_info event = detail->event;
  if (detail->is_split) {
    lower_split(common, member->party, site, event);
  } else if (event.action == SPS_UNKNOWN) {
    emit_unknown(common->lowering, member->party, site, detail->reason);
  } else {
    event.queue = event.queue == SPS_NONE ? SPS_NONE : queue_of(common, member->party, event.queue);
    emit(common->lowering, member->party, site, event);
  }
  if (detail->then_waits) {
    emit(common->lowering, member->party, site, event_of(SPS_AWAIT_ARRIVAL, event.object, 0));
  }
}

const Dialect COMMON_OPERATIONS = {.prefixes = PREFIXES,
                                   .create = create,
                                   .declare = declare,
                                   .read_operation = read_operation,
                                   .prepare = prepare,
                                   .lower = lower};
