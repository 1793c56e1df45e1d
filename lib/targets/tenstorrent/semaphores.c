// Semaphores: a word on each core, which is a counter.
#include "targets/tenstorrent/launch.h"

static const Rule NO_WORKER = {"no-such-worker",
                               "check the 'chip' line and the kind of coordinates"};

static Cell *cell_of(Launch *launch, int32_t number, int32_t tile) {
  Semaphore *semaphore = &launch->semaphores.items[number];
  int32_t key[] = {number, tile};
  int32_t *index = table_slot(&launch->cell_numbers, KEY_OF(key));
  if (*index == SPS_NONE) {
    Lowering *lowering = launch->lowering;
    Cell cell = {.known_by = SPS_NONE, .highest_stored = semaphore->initial};
    const char *name = arena_format(lowering->arena,
                                    semaphore->id < FIRST_ADDRESS ? "semaphore %ju of core %s"
                                                                  : "semaphore 0x%jx of core %s",
                                    (uintmax_t)semaphore->id, tile_title(launch, tile));
    must(lowering->context,
         sps_add_counter(lowering->program, name, semaphore->initial, 0, 0, &cell.counter));
    *index = launch->cells.count;
    VEC_PUSH(lowering->arena, &launch->cells, cell);
  }
  return &launch->cells.items[*index];
}

int32_t survey_semaphores(Launch *launch, const Member *member, const Call *call) {
  int32_t tiles[TT_MAX_TILES];
  tiles[0] = tile_of(launch, member);
  int32_t count = call->code == SEMAPHORE_SET;
  if (is_request(call) && call->code >= SEMAPHORE_SET_REMOTE) {
    count = list_receivers(launch, call, tiles[0], tiles);
  }
  for (int32_t index = 0; index < count; index++) {
    cell_of(launch, call->semaphore, tiles[index])->is_written = true;
  }
  return count;
}

// A counter does not wrap as the word does, so it stands for the word only while that cannot.
static void guard_range(Launch *launch, const Site *site, Cell *cell, const sps_event_info *event) {
  if (event->action == SPS_SET) {
    cell->highest_stored = MAX(cell->highest_stored, event->value);
  } else if (event->action == SPS_ADD) {
    cell->total_added += MAX(event->value, 0);
  }
  if (cell->total_added + cell->highest_stored > UINT32_MAX) {
    emit_unknown(launch->lowering, launch->member->party, site,
                 "the semaphore may wrap round its 32 bits");
    cell->total_added = 0;
  }
}

void lower_local_semaphore(Launch *launch, const Operation *operation) {
  static const sps_action actions[] = {[SEMAPHORE_SET] = SPS_SET,
                                       [SEMAPHORE_WAIT] = SPS_AWAIT_EQUAL,
                                       [SEMAPHORE_WAIT_MIN] = SPS_AWAIT_AT_LEAST};
  const Call *call = operation->detail;
  Cell *cell = cell_of(launch, call->semaphore, launch->tile);
  cell->next_stop = cell->known_by == launch->member->party ? cell->next_stop : 0;
  cell->known_by = call->code == SEMAPHORE_WAIT_MIN ? SPS_NONE : launch->member->party;
  cell->known = call->value;
  sps_event_info event = event_of(actions[call->code], cell->counter, call->value);
  guard_range(launch, &operation->site, cell, &event);
  emit(launch->lowering, launch->member->party, &operation->site, event);
}

static Route *route_to(Launch *launch, const Call *call, Cell *cell, int32_t tile) {
  return is_atomic(call) ? &launch->interfaces[call->noc].atomics[is_multicast(call)][tile]
                         : &cell->writes;
}

// Even on one path and virtual channel, the receiver keeps only two things in order: writes to one
// word, and an atomic behind one that is answered.
static sps_event packet_ahead(const Launch *launch, const Route *route, const Call *call) {
  const Call *last = route->call;
  bool is_in_line = last && route->party == launch->member->party && last->code == call->code &&
                    last->noc == call->noc && last->vc == call->vc && same_corners(last, call);
  return is_in_line && !(is_atomic(last) && last->posted) ? route->last : SPS_NONE;
}

static void send(Launch *launch, const Operation *operation, Route *route, sps_event_info event) {
  sps_party party = launch->member->party;
  event.flags = SPS_LATER;
  event.after = packet_ahead(launch, route, operation->detail);
  *route =
      (Route){operation->detail, party, emit(launch->lowering, party, &operation->site, event)};
}

static bool is_flush(const Call *call) {
  return call->code == NOC_WRITES_FLUSHED || call->code == NOC_POSTED_WRITES_FLUSHED ||
         call->code == NOC_FULL_BARRIER;
}

static bool is_flushed_before_set(const Launch *launch, int32_t number, Cell *source) {
  const Member *member = launch->member;
  for (source->next_stop = MAX(source->next_stop, launch->step);
       source->next_stop < member->script.count; source->next_stop++) {
    const Operation *next = operation_at(member, source->next_stop);
    const Call *call = next->dialect == OWN_DIALECT ? next->detail : NULL;
    if (call && (is_flush(call) || (call->code == SEMAPHORE_SET && call->semaphore == number))) {
      return is_flush(call);
    }
  }
  return false;
}

// The source word is read before a flush passes, and before the packet lands. Behind another packet
// only one of the two can be said, or the flush would seem to show that the other has landed.
static void expect_source(Launch *launch, const Operation *operation, Cell *source, Route *route) {
  const Call *call = operation->detail;
  bool leads = packet_ahead(launch, route, call) == SPS_NONE;
  bool by_flush = leads || is_flushed_before_set(launch, call->source, source);
  sps_event_info event = event_of(SPS_EXPECT, source->counter, source->known);
  if (by_flush) {
    event.queue = queue_for(launch, &launch->interfaces[call->noc].sending[traffic_of(call)]);
  }
  send(launch, operation, leads || !by_flush ? route : &(Route){0}, event);
}

// What the source word must hold when the hardware reads it, or SPS_NONE if that is not known.
static int64_t read_source(Launch *launch, const Operation *operation, int32_t first_receiver) {
  const Call *call = operation->detail;
  Cell *source = cell_of(launch, call->source, launch->tile);
  if (!source->is_written) {
    return launch->semaphores.items[call->source].initial;
  }
  if (source->known_by != launch->member->party) {
    emit_unknown(launch->lowering, launch->member->party, &operation->site,
                 "it sends a semaphore that others write, and that it has neither set nor awaited "
                 "an exact value of");
    return SPS_NONE;
  }
  expect_source(launch, operation, source,
                &cell_of(launch, call->semaphore, first_receiver)->writes);
  return source->known;
}

void lower_remote_semaphore(Launch *launch, const Operation *operation) {
  const Call *call = operation->detail;
  const Site *site = &operation->site;
  int32_t tiles[TT_MAX_TILES];
  int32_t count = list_receivers(launch, call, launch->tile, tiles);
  if (count == 0) {
    if (!is_multicast(call) && is_new_fault(launch->lowering, site, &NO_WORKER)) {
      add_finding(launch->lowering, SPS_ERROR, &NO_WORKER, site,
                  "%s of %s goes to %d,%d, which is not a live worker core", site->title,
                  launch->member->name, call->start.on[TT_X], call->start.on[TT_Y]);
    }
    return;
  }
  sps_event_info event = event_of(is_atomic(call) ? SPS_ADD : SPS_SET, SPS_NONE, call->value);
  if (call->source != SPS_NONE) {
    event.value = read_source(launch, operation, tiles[0]);
  }
  event.queue = queue_for(launch, &launch->interfaces[call->noc].landing[traffic_of(call)]);
  for (int32_t index = 0; index < count; index++) {
    Cell *cell = cell_of(launch, call->semaphore, tiles[index]);
    event.object = cell->counter;
    guard_range(launch, site, cell, &event);
    send(launch, operation, route_to(launch, call, cell, tiles[index]), event);
  }
}
