// Replays a trace's barrier operations. They are grouped by cluster in a store, so that only one
// cluster's are in memory at a time. A warp is one party, as it is in the simulator.
#include <inttypes.h>

#include "targets/nvidia/barriers/events.h"
#include "targets/nvidia/trace/commands.h"
#include "targets/nvidia/trace/ending.h"

static const Rule NO_OPERAND = {"no-operand", "trace the kernel again with register values on"};
static const Rule OLD_TRACE = {"no-operand", "trace the kernel again with version 6 or later"};
static const Rule NOT_MODELLED = {"not-modelled", NULL};

enum { RANK_BITS = 5, MAX_SITES = 1 << 20, MAX_UNDECIDED_CLUSTERS = 3 };

// The store ends each item with one more byte.
enum { STORED_SIZE = sizeof(WarpEvent) + 1 };

typedef struct Totals {
  int64_t kernels;
  int64_t clusters;
  int64_t events;
} Totals;

typedef struct Replay {
  Job *job;
  const char *path;
  Arena *arena;
  Reader reader;
  Store *store;
  Table site_numbers;
  VEC(const char *) sites;
  bool undecided;
  bool lacks_ids; // so each named barrier is taken for the whole block's, as the simulator takes it
  StoredWarp *stored; // of the instruction in hand; NULL until it has added something
  Judge judge;

  Arena *cluster_arena;
  Text bytes;
  VEC(WarpLog) warps;
  ClusterLog log;
} Replay;

static void store_bytes(Replay *replay, Span bytes) {
  const Reader *reader = &replay->reader;
  const Cta *cta = &reader->cta;
  uint32_t corner[3];
  for (int axis = 0; axis < 3; axis++) {
    corner[axis] = cta->id[axis] - cta->in_cluster[axis];
  }
  uint64_t key = (grid_index(reader, corner) << RANK_BITS | cta->rank) << WARP_BITS | reader->warp;
  replay->stored = bytes.length ? store_add(replay->store, key, cta, bytes, SPS_NONE)
                                : store_find(replay->store, key, cta);
}

static int32_t site_of(Replay *replay, const Sass *sass) {
  char key[64] = {0};
  memcpy(key, &sass->pc, sizeof sass->pc);
  size_t length = MIN(sass->opcode.length, sizeof key - sizeof sass->pc);
  memcpy(key + sizeof sass->pc, sass->opcode.start, length);
  int32_t *slot = table_slot(&replay->site_numbers, (Span){key, sizeof sass->pc + length});
  if (*slot == SPS_NONE) {
    if (replay->sites.count == MAX_SITES) {
      reject(replay->job->context, &PAST_LIMIT, replay->reader.syntax.place,
             "the kernel has more than %d barrier instructions", MAX_SITES);
    }
    *slot = replay->sites.count;
    const char *text =
        arena_format(replay->arena, "%.*s at PC %04x", SPAN_ARGS(sass->opcode), sass->pc);
    VEC_PUSH(replay->arena, &replay->sites, text);
  }
  return *slot;
}

static void add_event(Replay *replay, const Sass *sass, WarpEvent event) {
  event.lanes = event.lanes ? event.lanes : ALL_LANES;
  event.site = site_of(replay, sass);
  event.line = replay->reader.syntax.place.line;
  store_bytes(replay, KEY_OF(event));
}

static void give_up(Replay *replay, const Rule *rule, const Sass *sass, const char *why) {
  if (!replay->undecided) {
    report_error(replay->job->context, rule, replay->reader.syntax.place, "undecided: %.*s %s",
                 SPAN_ARGS(sass->opcode), why);
  }
  replay->undecided = true;
}

// An opcode's A and T say what it adds to the arrivals and to the bytes: a digit, or the register.
static bool read_arrival(const Sass *sass, int32_t operand, WarpEvent *event) {
  static const struct {
    const char *suffix;
    int8_t arrivals, bytes, arrivals_per_operand, bytes_per_operand;
  } FORMS[] = {{".A1T0", 1, 0, 0, 0}, {".ART0", 0, 0, 1, 0},  {".A0TR", 0, 0, 0, 1},
               {".A0T1", 0, 1, 0, 0}, {".A0TX", 0, 0, 0, -1}, {"", 1, 0, 0, 1}};
  size_t form = 0;
  while (*FORMS[form].suffix && !span_find(sass->opcode, FORMS[form].suffix)) {
    form++;
  }
  operand = MAX(operand, -INT32_MAX);
  event->kind = EVENT_ARRIVE;
  event->flags = span_find(sass->opcode, ".OPTOUT") ? EVENT_DROP : 0;
  event->value = FORMS[form].arrivals + (FORMS[form].arrivals_per_operand * operand);
  event->bytes = FORMS[form].bytes + (FORMS[form].bytes_per_operand * operand);
  return sass->has_operand || !(FORMS[form].arrivals_per_operand || FORMS[form].bytes_per_operand);
}

// False if it takes an operand that the trace lacks.
static bool read_mbarrier_event(const Sass *sass, uint32_t operand, WarpEvent *event) {
  switch (sass->kind) {
  case SASS_INIT: // the hardware counts up to 2^20, from one bit to the left
    event->kind = EVENT_INIT;
    event->value = (int32_t)(-(operand >> 1) & MBARRIER_LIMIT);
    return sass->has_operand;
  case SASS_INVAL:
    event->kind = EVENT_INVAL;
    return true;
  case SASS_ARRIVE:
    return read_arrival(sass, (int32_t)operand, event);
  case SASS_ARRIVE_LATER:
    event->kind = EVENT_ARRIVE;
    event->flags = EVENT_LATER | EVENT_FOLLOWS_COPIES;
    event->value = span_find(sass->opcode, "ARVCNT") != NULL;
    event->bytes = event->value - 1;
    return true;
  default:
    event->kind = EVENT_WAIT_PARITY;
    event->value = (int32_t)(operand >> 31);
    return sass->has_operand;
  }
}

static void add_mbarrier_events(Replay *replay, const Sass *sass) {
  if (sass->addressed == 0) {
    give_up(replay, &NO_OPERAND, sass, "has no address in this trace");
  }
  for (uint32_t left = sass->addressed; left != 0;) {
    int first = __builtin_ctz(left);
    uint32_t operand = sass->has_operand ? sass->operands[first] : 0;
    WarpEvent event = {.object = sass->addresses[first]};
    FOR_EACH_BIT(lane, left) {
      bool alike = sass->addresses[lane] == event.object &&
                   (!sass->has_operand || sass->operands[lane] == operand);
      event.lanes |= (uint32_t)alike << lane;
    }
    left &= ~event.lanes;
    if (!read_mbarrier_event(sass, operand, &event)) {
      give_up(replay, &NO_OPERAND, sass, "takes a register whose value is not in this trace");
    }
    add_event(replay, sass, event);
  }
}

// A copy is issued once for the warp, however many lanes are active.
static void add_copy(Replay *replay, const Sass *sass) {
  if (sass->mbarrier == 0) {
    return;
  }
  WarpEvent event = {EVENT_ARRIVE, EVENT_LATER, 1, sass->mbarrier, .bytes = -(int32_t)sass->bytes};
  if (sass->multicast == 0) {
    add_event(replay, sass, event);
  }
  FOR_EACH_BIT(rank, sass->multicast) {
    event.object = shared_address(rank, sass->mbarrier);
    add_event(replay, sass, event);
  }
}

// Either of the id and the count may be in a register, and then the other is the only immediate. An
// id is below 16, and a count is not. One register can also hold both, the count in its upper half.
static void read_barrier_register(const Sass *sass, WarpEvent *event) {
  uint32_t held = sass->operands[__builtin_ctz(sass->mask)];
  uint32_t immediate = sass->immediates[0];
  if (held >> 16 != 0) {
    event->object = held % NAMED_BARRIERS;
    event->value = (int32_t)(held >> 16);
  } else {
    bool holds_count = immediate < NAMED_BARRIERS && held >= 32;
    event->object = holds_count ? immediate : held;
    event->value = (int32_t)(holds_count ? held : immediate);
  }
}

// An older tracer keeps only the last immediate, which is the count if there is one.
static void add_named(Replay *replay, const Sass *sass) {
  bool reduces = span_find(sass->opcode, ".RED") != NULL;
  bool in_register = sass->source_count > 0 && sass->immediates[1] == 0 &&
                     (!reduces || (sass->immediate_count == 2 && sass->immediates[0] >= 32));
  WarpEvent event = {.kind = span_find(sass->opcode, ".ARV") ? EVENT_BAR_ARRIVE : EVENT_BAR_SYNC,
                     .flags = reduces ? EVENT_REDUCES : 0,
                     .object = sass->immediates[0],
                     .value = (int32_t)sass->immediates[1]};
  if (in_register && sass->has_operand) {
    read_barrier_register(sass, &event);
  } else if (in_register) {
    give_up(replay, &NO_OPERAND, sass, "takes a register whose value is not in this trace");
  } else if (sass->immediate_count < 2 && (event.object >= 32 || event.kind == EVENT_BAR_ARRIVE)) {
    give_up(replay, &OLD_TRACE, sass, "has an id that this version of the tracer does not record");
  }
  replay->lacks_ids |= sass->immediate_count == 0;
  add_event(replay, sass, event);
}

static void add_events(Replay *replay, const Sass *sass) {
  switch (sass->kind) {
  case SASS_GMMA:
    if (sass->commits) {
      add_event(replay, sass, (WarpEvent){EVENT_GMMA_COMMIT, .value = 1});
    }
    break;
  case SASS_GMMA_WAIT:
    add_event(replay, sass, (WarpEvent){EVENT_GMMA_WAIT, .value = (int32_t)sass->immediates[0]});
    break;
  case SASS_CLUSTER_ARRIVE:
    add_event(replay, sass, (WarpEvent){.kind = EVENT_CLUSTER_ARRIVE});
    break;
  case SASS_CLUSTER_WAIT:
    add_event(replay, sass, (WarpEvent){.kind = EVENT_CLUSTER_WAIT});
    break;
  case SASS_COPY:
    add_copy(replay, sass);
    break;
  case SASS_BAR:
    add_named(replay, sass);
    break;
  case SASS_HIDDEN_BYTES:
  case SASS_HIDDEN_ARRIVAL:
    give_up(replay, &NOT_MODELLED, sass, "acts on an mbarrier in a way that the trace hides");
    break;
  default:
    add_mbarrier_events(replay, sass);
  }
}

static void add_instruction(void *user, const Reader *reader, const Sass *sass) {
  Replay *replay = user;
  replay->stored = NULL;
  if (sass->kind >= SASS_GMMA && sass->mask != 0) {
    add_events(replay, sass);
  }
  if (!replay->stored) {
    store_bytes(replay, (Span){0});
  }
  note_last_line(replay->stored, reader, sass);
}

static const char *describe_site(void *user, Arena *arena, int32_t site) {
  (void)arena;
  return ((const Replay *)user)->sites.items[site];
}

static const char *describe_mbarrier(void *user, Arena *arena, uint32_t address) {
  (void)user;
  return arena_format(arena, "mbarrier 0x%x", address);
}

static void take_bytes(void *user, Span bytes) { text_add_span(&((Replay *)user)->bytes, bytes); }

// A trace records polls, so one wait can leave several lines.
static bool polls_again(const WarpLog *warp, const WarpEvent *event) {
  const WarpEvent *last = warp->events.count ? &VEC_LAST(&warp->events) : NULL;
  return last && event->kind == EVENT_WAIT_PARITY && last->kind == EVENT_WAIT_PARITY &&
         event->object == last->object && event->value == last->value;
}

static void load_warp(Replay *replay, const StoredWarp *stored) {
  Arena *arena = replay->cluster_arena;
  const Cta *cta = &stored->cta;
  WarpLog warp = {.rank = cta->rank, .number = warp_number(stored), .lanes = ALL_LANES};
  replay->bytes.count = 0;
  store_read(replay->store, &(Filter){NULL, take_bytes, replay});
  for (int32_t at = 0; at < replay->bytes.count; at += STORED_SIZE) {
    WarpEvent event;
    memcpy(&event, replay->bytes.items + at, sizeof event);
    if (!polls_again(&warp, &event)) {
      VEC_PUSH(arena, &warp.events, event);
    }
  }
  VEC_PUSH(replay->arena, &replay->warps, warp);
  replay->log.cta_names[cta->rank] =
      arena_format(arena, " of thread block %u,%u,%u", cta->id[0], cta->id[1], cta->id[2]);
}

// Loads the cluster that `stored` begins, and leaves it at the next one's first warp.
static bool load_cluster(Replay *replay, StoredWarp *stored, Ending *ending) {
  arena_reset(replay->cluster_arena);
  replay->warps.count = 0;
  memset((void *)replay->log.cta_names, 0, sizeof replay->log.cta_names);
  uint64_t cluster = stored->key >> (RANK_BITS + WARP_BITS);
  uint64_t events = 0;
  bool more = true;
  while (more && stored->key >> (RANK_BITS + WARP_BITS) == cluster) {
    events += stored->item_count;
    if (events > MAX_CLUSTER_EVENTS) {
      reject(replay->job->context, &PAST_LIMIT, (sps_place){replay->log.file, stored->last_line, 1},
             "a cluster has more than %d barrier operations", MAX_CLUSTER_EVENTS);
    }
    ending->cta_count += !replay->log.cta_names[stored->cta.rank];
    ending_add(ending, stored);
    load_warp(replay, stored);
    more = store_next(replay->store, stored, "checking");
  }
  replay->log.warps = replay->warps.items;
  replay->log.warp_count = replay->warps.count;
  return more;
}

static sps_status replay_kernel(void *argument) {
  Replay *replay = argument;
  sps_context *context = replay->job->context;
  read_trace(&replay->reader, context, replay->path);
  replay->log = (ClusterLog){.file = replay->reader.stream.path,
                             .lockstep = true,
                             .user = replay,
                             .site_count = replay->sites.count,
                             .describe_site = describe_site,
                             .describe_mbarrier = describe_mbarrier};
  size_t before = sps_diagnostic_count(context);
  sps_status status = replay->undecided ? SPS_UNDECIDED : SPS_OK;
  int undecided = replay->undecided ? MAX_UNDECIDED_CLUSTERS : 0;
  Ending ending = {0};
  StoredWarp stored;
  for (bool more = store_next(replay->store, &stored, "checking"); more;) {
    more = load_cluster(replay, &stored, &ending);
    if (status != SPS_ILLEGAL && undecided < MAX_UNDECIDED_CLUSTERS) {
      sps_status verdict = judge_cluster(&replay->judge, &replay->log);
      undecided += verdict != SPS_OK;
      status = worse_status(status, verdict);
    }
  }
  if (status == SPS_ILLEGAL && replay->lacks_ids) {
    sps_drop_diagnostics(context, before);
    report_error(
        context, &OLD_TRACE, (sps_place){replay->log.file, 0, 0},
        "undecided: it hangs unless its named barriers differ, and it does not have their ids");
    status = SPS_UNDECIDED;
  }
  if (ending_is_cut(&ending, replay->job, &replay->reader)) {
    sps_drop_diagnostics(context, before); // a cut trace hangs, but that is not the news
  }
  ending_judge(&ending, replay->job, &replay->reader);
  return status;
}

static sps_status check_kernel(Job *job, const char *path, Totals *totals) {
  sps_context *context = job->context;
  Arena *arena = arena_create(context);
  Replay replay = {job,
                   path,
                   arena,
                   .site_numbers = {arena, NULL},
                   .judge = {.context = context, .safe = {arena, NULL}},
                   .cluster_arena = arena_create(context),
                   .bytes = {.arena = arena}};
  replay.reader = (Reader){.visit = add_instruction, .user = &replay};
  replay.store = store_create(arena, STORE_POOL_BYTES);
  sps_status status = protect(context, replay_kernel, &replay);
  reader_close(&replay.reader);
  store_close(replay.store);
  arena_dispose(replay.cluster_arena);
  arena_dispose(arena);
  if (status != SPS_ILLEGAL && status != SPS_UNDECIDED) {
    must(context, status);
  }
  totals->kernels++;
  totals->clusters += replay.judge.clusters;
  totals->events += replay.judge.events;
  return status;
}

sps_status check_traces(Job *job) {
  Totals totals = {0};
  sps_status status = SPS_OK;
  if (is_kernel_list(job->input.path)) {
    KernelList list = read_kernel_list(job);
    for (int32_t i = 0; i < list.count; i++) {
      if (list.items[i].path) {
        status = worse_status(status, check_kernel(job, list.items[i].path, &totals));
      }
    }
  } else {
    status = check_kernel(job, job->input.path, &totals);
  }
  if (status == SPS_OK) {
    text_format(&job->summary,
                "no schedule hangs: %" PRId64 " barrier operation%s in %" PRId64 " cluster%s",
                totals.events, plural_ending(totals.events), totals.clusters,
                plural_ending(totals.clusters));
  }
  add_figure(job, "kernels", totals.kernels);
  add_figure(job, "clusters", totals.clusters);
  add_figure(job, "events", totals.events);
  return status;
}
