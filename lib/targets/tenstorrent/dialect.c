// Tenstorrent's statements and operations in .sps.
#include "targets/tenstorrent/launch.h"

static const Rule BAD_CORE = {"bad-core", "check the 'chip' line and the kind of coordinates"};

static const char *const CALLS[] = {[NOC_READ] = "noc_read",
                                    [NOC_WRITE] = "noc_write",
                                    [NOC_WRITE_MULTICAST] = "noc_write_multicast",
                                    [SEMAPHORE_SET_REMOTE] = "noc_semaphore_set_remote",
                                    [SEMAPHORE_SET_MULTICAST] = "noc_semaphore_set_multicast",
                                    [SEMAPHORE_INC] = "noc_semaphore_inc",
                                    [SEMAPHORE_INC_MULTICAST] = "noc_semaphore_inc_multicast",
                                    [NOC_READ_BARRIER] = "noc_read_barrier",
                                    [NOC_WRITES_FLUSHED] = "noc_writes_flushed",
                                    [NOC_WRITE_BARRIER] = "noc_write_barrier",
                                    [NOC_POSTED_WRITES_FLUSHED] = "noc_posted_writes_flushed",
                                    [NOC_ATOMIC_BARRIER] = "noc_atomic_barrier",
                                    [NOC_FULL_BARRIER] = "noc_full_barrier",
                                    [SEMAPHORE_SET] = "noc_semaphore_set",
                                    [SEMAPHORE_WAIT] = "noc_semaphore_wait",
                                    [SEMAPHORE_WAIT_MIN] = "noc_semaphore_wait_min",
                                    [CB_RESERVE_BACK] = "cb_reserve_back",
                                    [CB_PUSH_BACK] = "cb_push_back",
                                    [CB_WAIT_FRONT] = "cb_wait_front",
                                    [CB_POP_FRONT] = "cb_pop_front",
                                    NULL};

static const char *const PREFIXES[] = {"noc_", "cb_", NULL};

static Launch *create(Reader *reader, Lowering *lowering, const Grid *grid) {
  Launch *launch = ZERO_ARRAY(reader->arena, Launch, 1);
  launch->lowering = lowering;
  launch->chip.grid = grid;
  launch->semaphore_numbers.arena = launch->cell_numbers.arena = reader->arena;
  return launch;
}

static void *create_wormhole(Reader *reader, Lowering *lowering) {
  return create(reader, lowering, &WORMHOLE);
}

static void *create_blackhole(Reader *reader, Lowering *lowering) {
  return create(reader, lowering, &BLACKHOLE);
}

const char *tile_title(const Launch *launch, int32_t tile) {
  Point place = place_of_tile(tile);
  return arena_format(launch->lowering->arena, "%d,%d", place.on[TT_X], place.on[TT_Y]);
}

static int32_t need_tile(const Launch *launch, int32_t noc, Point address, sps_place place) {
  int32_t tile = find_tile(&launch->chip, noc, address);
  if (tile == SPS_NONE) {
    reject(launch->lowering->context, &BAD_CORE, place, "%d,%d is not a tile of a %s chip",
           address.on[TT_X], address.on[TT_Y], launch->chip.grid->name);
  }
  return tile;
}

int32_t list_cores(const Launch *launch, Point first, Point last, sps_place place,
                   int32_t tiles[TT_MAX_TILES]) {
  int32_t start = need_tile(launch, 0, first, place);
  int32_t end = need_tile(launch, 0, last, place);
  int32_t count = list_workers(&launch->chip, span_rectangle(&launch->chip, 0, start, end), tiles);
  if (count == 0) {
    reject(launch->lowering->context, &BAD_CORE, place, "there is no live worker core at %d,%d",
           first.on[TT_X], first.on[TT_Y]);
  }
  return count;
}

static Point read_point(const Reader *reader, Span value) {
  if (!memchr(value.start, ',', value.length)) {
    reject(reader->context, &BAD_SYNTAX, place_of(reader, value), "a tile is X,Y, not '%.*s'",
           SPAN_ARGS(value));
  }
  Point point;
  point.on[TT_X] = (int32_t)read_integer(reader, span_cut(&value, ','), "x", 0, TT_MAX_COORDINATE);
  point.on[TT_Y] = (int32_t)read_integer(reader, value, "y", 0, TT_MAX_COORDINATE);
  return point;
}

static Point take_point(Reader *reader, const char *key, Point absent) {
  Span value;
  return take_key(reader, key, &value) ? read_point(reader, value) : absent;
}

static Point need_address(Reader *reader, const Launch *launch, int32_t noc, const char *key) {
  Span value = need_key(reader, key);
  Point address = read_point(reader, value);
  need_tile(launch, noc, address, place_of(reader, value));
  return address;
}

static int32_t semaphore_numbered(Launch *launch, int64_t id) {
  int32_t *number = table_slot(&launch->semaphore_numbers, KEY_OF(id));
  if (*number == SPS_NONE) {
    *number = launch->semaphores.count;
    VEC_PUSH(launch->lowering->arena, &launch->semaphores, (Semaphore){.id = id});
  }
  return *number;
}

static void read_chip(Reader *reader, Launch *launch) {
  static const char *const coordinates[] = {"noc0", "own", "translated", NULL};
  const Grid *grid = launch->chip.grid;
  if (launch->has_chip_line) {
    reject(reader->context, &DUPLICATE_NAME, place_of(reader, reader->head),
           "there is already a 'chip' line");
  }
  launch->has_chip_line = true;
  launch->chip.coordinates = take_choice(reader, "coordinates", coordinates, SPS_TT_NOC0);
  launch->dynamic_noc = take_yes(reader, "dynamic_noc");
  const char *what = grid->harvest_axis == TT_X ? "a harvested column" : "a harvested row";
  Span list = {0};
  for (take_key(reader, "harvested", &list); list.length;) {
    Span item = span_cut(&list, ',');
    uint32_t line = 1U << read_integer(reader, item, what, 0, grid->size[grid->harvest_axis] - 1);
    if (!(line & grid->workers[grid->harvest_axis])) {
      reject(reader->context, &BAD_CORE, place_of(reader, item),
             "%s must be one with workers, counted as on NoC 0", what);
    }
    launch->chip.harvested |= line;
  }
}

static void read_semaphore(Reader *reader, Launch *launch) {
  int32_t known = launch->semaphores.count;
  if (semaphore_numbered(launch, need_integer(reader, "an id or an address", 0, UINT32_MAX)) <
      known) {
    reject(reader->context, &DUPLICATE_NAME, place_of(reader, reader->head),
           "this semaphore is already declared");
  }
  VEC_LAST(&launch->semaphores).initial = take_integer(reader, "initial", 0, UINT32_MAX, 0);
}

static void read_buffer(Reader *reader, Launch *launch) {
  static const char *const peers[] = {"written", "assumed", NULL};
  Span core;
  BufferText line = {.id = (int32_t)need_integer(reader, "an id", 0, TT_BUFFERS - 1),
                     .place = place_of(reader, reader->head)};
  line.buffer.capacity = need_number(reader, "pages", 1, UINT16_MAX);
  line.buffer.assumes_peer = take_choice(reader, "peer", peers, 0);
  line.everywhere = !take_key(reader, "core", &core);
  if (!line.everywhere) {
    line.first = read_point(reader, core);
    line.last = take_point(reader, "last", line.first);
  }
  VEC_PUSH(reader->arena, &launch->buffer_lines, line);
}

static bool declare(Reader *reader, void *state) {
  if (span_is(reader->head, "chip")) {
    read_chip(reader, state);
  } else if (span_is(reader->head, "semaphore")) {
    read_semaphore(reader, state);
  } else if (span_is(reader->head, "buffer")) {
    read_buffer(reader, state);
  } else {
    return false;
  }
  return true;
}

static int32_t read_party(Reader *reader, void *state, int32_t copies) {
  Launch *launch = state;
  Span core = need_key(reader, "core");
  Point first = read_point(reader, core);
  int32_t tiles[TT_MAX_TILES];
  int32_t count =
      list_cores(launch, first, take_point(reader, "last", first), place_of(reader, core), tiles);
  if (copies != 1 && copies != count) {
    reject(reader->context, &(Rule){BAD_CORE.name, "give the far corner with last=X,Y"},
           place_of(reader, core), "%d copies need as many cores, and there are %d", copies, count);
  }
  Placement placement = {COPY_ARRAY(reader->arena, int32_t, tiles, count),
                         (int32_t)take_integer(reader, "noc", 0, TT_NOCS - 1, 0)};
  VEC_PUSH(reader->arena, &launch->placements, placement);
  return count;
}

static const char *name_copy(void *state, const char *name, int32_t statement, int32_t copy) {
  Launch *launch = state;
  return arena_format(launch->lowering->arena, "'%s' on core %s", name,
                      tile_title(launch, launch->placements.items[statement].tiles[copy]));
}

static void read_payload(Reader *reader, Launch *launch, Call *call) {
  int64_t id = need_number(reader, "sem", 0, UINT32_MAX);
  call->semaphore = semaphore_numbered(launch, id);
  call->vc = (int32_t)take_integer(reader, "vc", 0, UINT8_MAX, SPS_NONE);
  if (is_atomic(call)) {
    call->value = (int32_t)(uint32_t)take_integer(reader, "value", INT32_MIN, UINT32_MAX, 1);
    return;
  }
  call->value = take_integer(reader, "value", 0, UINT32_MAX, SPS_NONE);
  if (call->value == SPS_NONE) {
    call->source = semaphore_numbered(launch, take_integer(reader, "source", 0, UINT32_MAX, id));
  }
}

static void read_request(Reader *reader, Launch *launch, Call *call) {
  if (is_multicast(call)) {
    call->start = need_address(reader, launch, call->noc, "from");
    call->end = need_address(reader, launch, call->noc, "to");
    call->dests = need_number(reader, "dests", 0, UINT32_MAX);
    call->loopback = take_yes(reader, "loopback");
    call->linked = take_yes(reader, "linked");
  } else if (call->code >= SEMAPHORE_SET_REMOTE) {
    call->start = call->end = need_address(reader, launch, call->noc, "core");
  }
  call->posted = call->code != NOC_READ && take_yes(reader, "posted");
  if (call->code >= SEMAPHORE_SET_REMOTE) {
    read_payload(reader, launch, call);
    return;
  }
  int64_t bytes = take_integer(reader, "bytes", 0, UINT32_MAX, 1);
  call->packets = (int32_t)((MAX(bytes, 1) - 1) / launch->chip.grid->packet_bytes) + 1;
}

static const void *read_operation(Reader *reader, void *state, const sps_node_info *info) {
  Launch *launch = state;
  int32_t code = find_name(CALLS, span_of(info->operation));
  if (code == SPS_NONE) {
    return NULL;
  }
  Call call = {.code = code, .packets = 1, .source = SPS_NONE, .trid = SPS_NONE};
  if (code <= NOC_FULL_BARRIER) {
    call.noc =
        (int32_t)take_integer(reader, "noc", 0, TT_NOCS - 1, VEC_LAST(&launch->placements).noc);
  }
  if (code <= NOC_WRITE || (code >= NOC_READ_BARRIER && code <= NOC_WRITE_BARRIER)) {
    call.trid = (int32_t)take_integer(reader, "trid", 0, TT_TRIDS - 1, SPS_NONE);
  }
  if (is_request(&call)) {
    read_request(reader, launch, &call);
  } else if (code >= CB_RESERVE_BACK) {
    call.buffer = (int32_t)need_number(reader, "cb", 0, TT_BUFFERS - 1);
    call.value = take_integer(reader, "pages", 0, UINT16_MAX, 1);
  } else if (code >= SEMAPHORE_SET) {
    call.semaphore = semaphore_numbered(launch, need_number(reader, "sem", 0, UINT32_MAX));
    call.value = need_number(reader, "value", 0, UINT32_MAX);
  }
  return COPY_ARRAY(reader->arena, Call, &call, 1);
}

// Sees each operation once, however often it runs, and returns the semaphore updates of all runs.
static int64_t survey(Launch *launch, const Member *member) {
  int32_t first = INT32_MAX;
  int32_t end = 0;
  for (int32_t step = 0; step < member->script.count; step++) {
    first = MIN(first, member->script.items[step]);
    end = MAX(end, member->script.items[step] + 1);
  }
  int32_t *updates = NONE_ARRAY(launch->lowering->arena, int32_t, MAX(end - first, 0));
  int64_t total = 0;
  for (int32_t step = 0; step < member->script.count; step++) {
    const Operation *operation = operation_at(member, step);
    int32_t *count = &updates[member->script.items[step] - first];
    if (operation->dialect == OWN_DIALECT && *count == SPS_NONE) {
      survey_noc(launch, member, operation->detail);
      survey_buffers(launch, member, operation->detail);
      *count = survey_semaphores(launch, member, operation->detail);
    }
    total += MAX(*count, 0);
  }
  for (int32_t index = 0; index < member->beyond.count; index++) {
    const Operation *operation = &member->operations[member->beyond.items[index]];
    if (operation->dialect == OWN_DIALECT) {
      survey_noc(launch, member, operation->detail);
      survey_buffers(launch, member, operation->detail);
      survey_semaphores(launch, member, operation->detail);
    }
  }
  return total;
}

static void prepare(void *state, const Member *members, int32_t count) {
  Launch *launch = state;
  place_buffers(launch);
  int64_t updates = 0;
  for (const Member *member = members; member < members + count; member++) {
    updates += survey(launch, member);
    if (updates > SPS_MAX_EVENTS) {
      reject(launch->lowering->context, &PAST_LIMIT, member->site.place,
             "a program may have at most %d events, and a semaphore's multicast is one for each "
             "receiver",
             SPS_MAX_EVENTS);
    }
  }
}

static void turn_to(Launch *launch, const Member *member) {
  if (launch->member != member) {
    end_noc(launch);
    launch->member = member;
    launch->tile = tile_of(launch, member);
    begin_noc(launch);
  }
}

static void lower(void *state, const Member *member, int32_t step) {
  Launch *launch = state;
  turn_to(launch, member);
  launch->step = step;
  const Operation *operation = operation_at(member, step);
  const Call *call = operation->detail;
  if (is_request(call)) {
    lower_request(launch, operation);
  } else if (call->code <= NOC_FULL_BARRIER) {
    lower_noc_barrier(launch, operation);
  } else if (call->code <= SEMAPHORE_WAIT_MIN) {
    lower_local_semaphore(launch, operation);
  } else {
    lower_buffer(launch, operation);
  }
}

static bool judge_alone(void *state, const Member *member, const Operation *operation) {
  const Call *call = operation->detail;
  turn_to(state, member);
  return call->code <= NOC_FULL_BARRIER && judge_noc_alone(state, operation);
}

static void finish(void *state) { end_noc(state); }

const Dialect WORMHOLE_DIALECT = {PREFIXES,       create_wormhole, declare, read_party,  name_copy,
                                  read_operation, prepare,         lower,   judge_alone, finish};
const Dialect BLACKHOLE_DIALECT = {
    PREFIXES,       create_blackhole, declare, read_party,  name_copy,
    read_operation, prepare,          lower,   judge_alone, finish};
