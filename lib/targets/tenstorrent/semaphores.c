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
    Cell cell = {.known_by = SPS_NONE};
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

void survey_semaphores(Launch *launch, const Member *member, const Call *call) {
  int32_t tiles[TT_MAX_TILES];
  tiles[0] = tile_of(launch, member);
  int32_t count = call->code == SEMAPHORE_SET;
  if (is_request(call) && call->code >= SEMAPHORE_SET_REMOTE) {
    count = list_receivers(launch, call, tiles[0], tiles);
  }
  for (int32_t index = 0; index < count; index++) {
    cell_of(launch, call->semaphore, tiles[index])->is_written = true;
  }
}

void lower_local_semaphore(Launch *launch, const Operation *operation) {
  static const sps_action actions[] = {[SEMAPHORE_SET] = SPS_SET,
                                       [SEMAPHORE_WAIT] = SPS_AWAIT_EQUAL,
                                       [SEMAPHORE_WAIT_MIN] = SPS_AWAIT_AT_LEAST};
  const Call *call = operation->detail;
  Cell *cell = cell_of(launch, call->semaphore, launch->tile);
  cell->known_by = call->code == SEMAPHORE_WAIT_MIN ? SPS_NONE : launch->member->party;
  cell->known = call->value;
  emit(launch->lowering, launch->member->party, &operation->site,
       event_of(actions[call->code], cell->counter, call->value));
}

static void send(Launch *launch, const Operation *operation, int32_t tile, sps_event_info event) {
  const Call *call = operation->detail;
  Route *route = &launch->interfaces[call->noc].routes[is_multicast(call)][tile];
  event.flags = SPS_LATER;
  event.after = route->call && same_corners(route->call, call) ? route->last : SPS_NONE;
  *route = (Route){call, emit(launch->lowering, launch->member->party, &operation->site, event)};
}

// The hardware reads the source word some time before the first receiver gets it. Returns what the
// word must then hold, or SPS_NONE if that is not known.
static int64_t read_source(Launch *launch, const Operation *operation, int32_t first_receiver) {
  const Call *call = operation->detail;
  const Cell *source = cell_of(launch, call->source, launch->tile);
  if (!source->is_written) {
    return launch->semaphores.items[call->source].initial;
  }
  if (source->known_by != launch->member->party) {
    emit_unknown(launch->lowering, launch->member->party, &operation->site,
                 "it sends a semaphore that others write, and that it has neither set nor awaited "
                 "an exact value of");
    return SPS_NONE;
  }
  sps_event_info event = event_of(SPS_EXPECT, source->counter, source->known);
  event.queue = queue_for(launch, &launch->interfaces[call->noc].sending[traffic_of(call)]);
  send(launch, operation, first_receiver, event);
  return event.value;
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
    event.object = cell_of(launch, call->semaphore, tiles[index])->counter;
    send(launch, operation, tiles[index], event);
  }
}
