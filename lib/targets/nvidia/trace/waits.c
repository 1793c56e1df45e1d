#include "targets/nvidia/trace/waits.h"

#include <inttypes.h>

#include "targets/nvidia/barriers/events.h"

static const Rule WAIT_DROPPED = {"wait-dropped", NULL};
static const Rule WAIT_KEPT = {"wait-kept", NULL};
static const Rule PARTLY_SERVED = {
    "wait-partly-served",
    "the other lanes no longer wait; `splitsched check` tells if that matters"};
static const Rule HIDDEN_ARRIVAL = {"hidden-arrival", NULL};

enum { MAX_SHAPES = 1 << 18 };

typedef enum Service { UNSERVED, SERVED_FOR_US, SERVED_FOR_ALL } Service;

typedef struct Tally {
  int64_t waits;
  int64_t lanes;
  sps_place first;
} Tally;

struct WaitedOn {
  uint32_t address;
  Service service;
  Tally dropped;
  Tally spared;
};

typedef struct Lanes {
  uint32_t address;
  uint32_t count;
} Lanes;

// All the waits whose lanes name the same mbarriers.
struct WaitShape {
  const Lanes *parts;
  int32_t part_count;
  bool kept;
  int64_t count;
  sps_place first;
};

Waits waits_begin(sps_context *context) {
  return (Waits){.context = context,
                 .by_address = {.arena = &context->scratch},
                 .by_shape = {.arena = &context->scratch}};
}

static void require_room(const Waits *waits, int32_t count, sps_place place) {
  if (count == MAX_SHAPES) {
    reject(waits->context, &PAST_LIMIT, place,
           "the kernel has more than %d different mbarriers or waits", MAX_SHAPES);
  }
}

static WaitedOn *mbarrier_at(Waits *waits, uint32_t address, sps_place place) {
  int32_t *slot = table_slot(&waits->by_address, KEY_OF(address));
  if (*slot == SPS_NONE) {
    require_room(waits, waits->mbarriers.count, place);
    *slot = waits->mbarriers.count;
    VEC_PUSH(&waits->context->scratch, &waits->mbarriers, (WaitedOn){.address = address});
  }
  return &waits->mbarriers.items[*slot];
}

static void serve(Waits *waits, uint32_t address, bool for_all, sps_place place) {
  WaitedOn *mbarrier = mbarrier_at(waits, address, place);
  if (mbarrier->service != SERVED_FOR_ALL) {
    mbarrier->service = for_all ? SERVED_FOR_ALL : SERVED_FOR_US;
  }
}

static void add_arrival(Waits *waits, const Sass *sass, uint32_t counted_by_all, sps_place place) {
  uint32_t previous = 0;
  FOR_EACH_BIT(lane, sass->addressed) {
    if (sass->addresses[lane] != previous) {
      previous = sass->addresses[lane];
      serve(waits, previous, counted_by_all >> lane & 1, place);
    }
  }
}

static void add_copy(Waits *waits, const Sass *sass, sps_place place) {
  bool counted_by_all = sass->width != 0 && span_starts(sass->opcode, "UTMALDG");
  if (sass->mbarrier == 0 || (sass->mask == 0 && !counted_by_all)) {
    return;
  }
  serve(waits, sass->mbarrier, counted_by_all, place);
  FOR_EACH_BIT(rank, sass->multicast) {
    serve(waits, shared_address((uint32_t)rank, sass->mbarrier), false, place);
  }
}

static int32_t split_by_address(const Sass *sass, Lanes parts[32]) {
  int32_t count = 0;
  FOR_EACH_BIT(lane, sass->simulated) {
    int32_t part = count - 1;
    while (part >= 0 && parts[part].address != sass->addresses[lane]) {
      part--;
    }
    if (part >= 0) {
      parts[part].count++;
    } else if (sass->addresses[lane] != 0) {
      parts[count++] = (Lanes){sass->addresses[lane], 1};
    }
  }
  return count;
}

static int32_t add_wait(Waits *waits, const Sass *sass, sps_place place) {
  Arena *arena = &waits->context->scratch;
  Lanes parts[32];
  int32_t count = split_by_address(sass, parts);
  waits->total++;
  if (count == 0) {
    return SPS_NONE;
  }
  int32_t *slot = table_slot(&waits->by_shape, (Span){(char *)parts, count * sizeof(Lanes)});
  if (*slot == SPS_NONE) {
    require_room(waits, waits->shapes.count, place);
    *slot = waits->shapes.count;
    WaitShape shape = {COPY_ARRAY(arena, Lanes, parts, count), count, true, 0, place};
    VEC_PUSH(arena, &waits->shapes, shape);
  }
  waits->shapes.items[*slot].count++;
  return *slot;
}

int32_t waits_add(Waits *waits, const Sass *sass, sps_place place) {
  switch (sass->kind) {
  case SASS_TRY_WAIT:
    return add_wait(waits, sass, place);
  case SASS_ARRIVE:
  case SASS_ARRIVE_LATER:
    add_arrival(waits, sass, sass->simulated, place);
    break;
  case SASS_COPY:
    add_copy(waits, sass, place);
    break;
  case SASS_HIDDEN_ARRIVAL:
    add_arrival(waits, sass, 0, place);
    if (sass->mask != 0 && sass->addressed == 0 && waits->hidden_arrival.line == 0) {
      waits->hidden_arrival = place;
    }
    break;
  default:
    break;
  }
  return SPS_NONE;
}

static Service service_of(Waits *waits, const WaitShape *shape, int32_t part) {
  Service service = mbarrier_at(waits, shape->parts[part].address, shape->first)->service;
  return service == UNSERVED && waits->hidden_arrival.line != 0 ? SERVED_FOR_US : service;
}

static void add_to_tally(Tally *tally, const WaitShape *shape, int32_t part) {
  tally->first = tally->waits == 0 ? shape->first : tally->first;
  tally->waits += shape->count;
  tally->lanes += shape->count * shape->parts[part].count;
}

static void decide_shape(Waits *waits, WaitShape *shape) {
  Service worst = SERVED_FOR_ALL;
  for (int32_t part = 0; part < shape->part_count; part++) {
    worst = MIN(worst, service_of(waits, shape, part));
  }
  shape->kept = worst != UNSERVED;
  waits->dropped += worst == UNSERVED ? shape->count : 0;
  waits->spared += worst == SERVED_FOR_US ? shape->count : 0;
  uint32_t served = 0;
  uint32_t unserved = 0;
  for (int32_t part = 0; worst != SERVED_FOR_ALL && part < shape->part_count; part++) {
    uint32_t address = shape->parts[part].address;
    if (service_of(waits, shape, part) == worst) {
      WaitedOn *mbarrier = mbarrier_at(waits, address, shape->first);
      add_to_tally(shape->kept ? &mbarrier->spared : &mbarrier->dropped, shape, part);
      unserved = address;
    } else {
      served = address;
    }
  }
  if (!shape->kept && served != 0) {
    report_warning(waits->context, &PARTLY_SERVED, shape->first,
                   "only some lanes of this wait have arrivals: there are some on mbarrier 0x%x "
                   "and none on 0x%x, so it can never complete and is dropped (%" PRId64 " in all)",
                   served, unserved, shape->count);
  }
}

static void report_mbarrier(const Waits *waits, const WaitedOn *mbarrier) {
  const Tally *dropped = &mbarrier->dropped;
  const Tally *spared = &mbarrier->spared;
  if (dropped->waits != 0) {
    report_warning(waits->context, &WAIT_DROPPED, dropped->first,
                   "dropped %" PRId64 " wait%s (%" PRId64 " lane%s) on mbarrier 0x%x: nothing in "
                   "this kernel arrives on it",
                   dropped->waits, plural_ending(dropped->waits), dropped->lanes,
                   plural_ending(dropped->lanes), mbarrier->address);
  }
  if (spared->waits != 0) {
    report_warning(waits->context, &WAIT_KEPT, spared->first,
                   "kept %" PRId64 " wait%s on mbarrier 0x%x that Accel-Sim would drop: a bulk "
                   "copy, a multicast or an arrival that it does not count can reach it",
                   spared->waits, plural_ending(spared->waits), mbarrier->address);
  }
}

void waits_decide(Waits *waits) {
  for (int32_t shape = 0; shape < waits->shapes.count; shape++) {
    decide_shape(waits, &waits->shapes.items[shape]);
  }
  for (int32_t mbarrier = 0; mbarrier < waits->mbarriers.count; mbarrier++) {
    report_mbarrier(waits, &waits->mbarriers.items[mbarrier]);
  }
  if (waits->hidden_arrival.line != 0 && waits->spared != 0) {
    report_warning(waits->context, &HIDDEN_ARRIVAL, waits->hidden_arrival,
                   "this may arrive on an mbarrier that it does not name, so no wait is dropped");
  }
}

bool waits_keep(const Waits *waits, int32_t tag) { return waits->shapes.items[tag].kept; }
