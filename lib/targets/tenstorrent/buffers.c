// Circular buffers. Each end counts the pages that it has moved, and waits on the other's count.
#include "targets/tenstorrent/launch.h"

static const Rule NO_BUFFER = {"no-such-buffer",
                               "declare it on this core, or place the kernel elsewhere"};
static const Rule STRADDLE = {"buffer-straddle",
                              "make the capacity a multiple of the pages moved at once"};

static void place_buffer(Launch *launch, const BufferText *line, int32_t tile) {
  Buffer *buffer = &launch->buffers[line->id][tile];
  if (buffer->capacity) {
    reject(launch->lowering->context, &DUPLICATE_NAME, line->place,
           "buffer %d is already declared on one of these cores", line->id);
  }
  *buffer = line->buffer;
  buffer->back = buffer->front = (BufferEnd){SPS_NONE, SPS_NONE, 0};
}

void place_buffers(Launch *launch) {
  for (int32_t index = 0; index < launch->buffer_lines.count; index++) {
    const BufferText *line = &launch->buffer_lines.items[index];
    if (!launch->buffers[line->id]) {
      launch->buffers[line->id] = ZERO_ARRAY(launch->lowering->arena, Buffer, TT_MAX_TILES);
    }
    int32_t tiles[TT_MAX_TILES];
    int32_t count = line->everywhere
                        ? list_workers(&launch->chip, (Rectangle){{~0U, ~0U}, false}, tiles)
                        : list_cores(launch, line->first, line->last, line->place, tiles);
    for (int32_t core = 0; core < count; core++) {
      place_buffer(launch, line, tiles[core]);
    }
  }
}

static Buffer *buffer_of(const Launch *launch, int32_t id, int32_t tile) {
  Buffer *buffers = launch->buffers[id];
  return buffers && buffers[tile].capacity ? &buffers[tile] : NULL;
}

static bool is_at_back(const Call *call) { return call->code <= CB_PUSH_BACK; }

static bool moves_pages(const Call *call) {
  return call->code == CB_PUSH_BACK || call->code == CB_POP_FRONT;
}

void survey_buffers(Launch *launch, const Member *member, const Call *call) {
  Buffer *buffer =
      moves_pages(call) ? buffer_of(launch, call->buffer, tile_of(launch, member)) : NULL;
  if (buffer) {
    (is_at_back(call) ? &buffer->back : &buffer->front)->owner = member->party;
  }
}

static sps_object counter_of(Launch *launch, int32_t id, Buffer *buffer, BufferEnd *end) {
  Lowering *lowering = launch->lowering;
  if (end->counter == SPS_NONE) {
    const char *name = arena_format(
        lowering->arena, "the pages %s buffer %d (capacity %jd)%s",
        end == &buffer->back ? "pushed to" : "popped from", id, (intmax_t)buffer->capacity,
        end->owner == SPS_NONE ? ", whose other end no party on the core serves" : "");
    must(lowering->context, sps_add_counter(lowering->program, name, 0, 0, 0, &end->counter));
  }
  return end->counter;
}

static void move_pages(Launch *launch, const Operation *operation, Buffer *buffer, BufferEnd *end) {
  const Call *call = operation->detail;
  const Site *site = &operation->site;
  int64_t offset = end->pages % buffer->capacity;
  if (offset + call->value > buffer->capacity && is_new_fault(launch->lowering, site, &STRADDLE)) {
    add_finding(launch->lowering, SPS_ERROR, &STRADDLE, site,
                "%s of %s moves %jd pages from page %jd, past the end of buffer %d, which has %jd",
                site->title, launch->member->name, (intmax_t)call->value, (intmax_t)offset,
                call->buffer, (intmax_t)buffer->capacity);
  }
  end->pages += call->value;
  emit(launch->lowering, launch->member->party, site,
       event_of(SPS_ADD, counter_of(launch, call->buffer, buffer, end), call->value));
}

void lower_buffer(Launch *launch, const Operation *operation) {
  const Call *call = operation->detail;
  const Site *site = &operation->site;
  sps_party party = launch->member->party;
  Buffer *buffer = buffer_of(launch, call->buffer, launch->tile);
  if (!buffer) {
    if (is_new_fault(launch->lowering, site, &NO_BUFFER)) {
      add_finding(launch->lowering, SPS_ERROR, &NO_BUFFER, site,
                  "%s of %s uses buffer %d, which that core does not have", site->title,
                  launch->member->name, call->buffer);
    }
    return;
  }
  BufferEnd *own = is_at_back(call) ? &buffer->back : &buffer->front;
  BufferEnd *other = is_at_back(call) ? &buffer->front : &buffer->back;
  if (own->owner != SPS_NONE && own->owner != party) {
    emit_unknown(launch->lowering, party, site, "another party moves the same end of this buffer");
  } else if (moves_pages(call)) {
    move_pages(launch, operation, buffer, own);
  } else if (other->owner != SPS_NONE || !buffer->assumes_peer || call->value > buffer->capacity) {
    int64_t goal = own->pages + call->value - (is_at_back(call) ? buffer->capacity : 0);
    emit(launch->lowering, party, site,
         event_of(SPS_AWAIT_AT_LEAST, counter_of(launch, call->buffer, buffer, other), goal));
  }
}
