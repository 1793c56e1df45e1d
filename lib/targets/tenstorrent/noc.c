// Requests on the NoCs, and the barriers that wait for their answers.
//
// The software counts the answers that it expects, the hardware those that come, and a barrier
// spins until the two are equal. They can differ only through a multicast's num_dests.
#include "targets/tenstorrent/launch.h"

static const Rule WRONG_COUNT = {"multicast-count",
                                 "ask sps_tt_count_dests for the number instead of writing it"};
static const Rule EMPTY_MULTICAST = {"multicast-to-nobody", "skip the call on this core"};
static const Rule SELF_MULTICAST = {"multicast-to-self", "use a plain write for a local copy"};
static const Rule BROKEN_LINK = {"broken-link",
                                 "end the chain with an unlinked multicast to the same rectangle"};
static const Rule SHARED_NOC = {
    "shared-noc", "give each processor its own NoC, or say 'chip dynamic_noc=yes' if they run so"};
static const Rule OUTSTANDING = {"outstanding-at-exit", "end the kernel with the barrier"};

static const char *const TRAFFIC_NAMES[] = {"reads", "writes", "posted writes", "atomics"};
static const char *const AWAITED_BY[] = {"read barrier", "flush or write barrier",
                                         "flush of posted writes", "atomic barrier"};

Traffic traffic_of(const Call *call) {
  if (call->posted) {
    return POSTED_WRITES;
  }
  if (is_atomic(call)) {
    return ATOMICS;
  }
  return call->code == NOC_READ ? READS : WRITES;
}

// Nothing counts a posted atomic.
static bool is_counted(const Call *call) { return !(call->posted && is_atomic(call)); }

Rectangle rectangle_of(const Launch *launch, const Call *call) {
  return span_rectangle(&launch->chip, call->noc, find_tile(&launch->chip, call->noc, call->start),
                        find_tile(&launch->chip, call->noc, call->end));
}

int32_t list_receivers(const Launch *launch, const Call *call, int32_t sender,
                       int32_t tiles[TT_MAX_TILES]) {
  int32_t count = list_workers(&launch->chip, rectangle_of(launch, call), tiles);
  int32_t kept = 0;
  for (int32_t index = 0; index < count; index++) {
    if (tiles[index] != sender || call->loopback || !is_multicast(call)) {
      tiles[kept++] = tiles[index];
    }
  }
  return kept;
}

void survey_noc(Launch *launch, const Member *member, const Call *call) {
  if (is_request(call) && is_counted(call)) {
    Sharing *sharing = &launch->sharing[tile_of(launch, member)][call->noc][traffic_of(call)];
    sharing->issuers[sharing->issuers[0] && sharing->issuers[0] != member] = member;
  }
}

void begin_noc(Launch *launch) {
  for (Interface *noc = launch->interfaces; noc < launch->interfaces + TT_NOCS; noc++) {
    *noc = (Interface){0};
    memset(noc->landing, 0xff, sizeof noc->landing);
    memset(noc->sending, 0xff, sizeof noc->sending);
  }
}

sps_queue queue_for(Launch *launch, sps_queue *queue) {
  if (*queue == SPS_NONE) {
    must(launch->lowering->context,
         sps_add_queue(launch->lowering->program, launch->member->party, queue));
  }
  return *queue;
}

static void explain_count(Launch *launch, const Site *site, const Call *call, sps_tt_count count) {
  Text text = {.arena = launch->lowering->arena};
  text_format(&text, "%d,%d to %d,%d on NoC %d spans %d x %d = %d tiles%s", call->start.on[TT_X],
              call->start.on[TT_Y], call->end.on[TT_X], call->end.on[TT_Y], call->noc,
              count.columns, count.rows, count.columns * count.rows,
              count.wraps ? ", round the edge of the chip" : "");
  if (count.not_workers) {
    text_format(&text, "; less %d without a worker", count.not_workers);
  }
  if (count.harvested) {
    text_format(&text, "; less %d harvested", count.harvested);
  }
  if (count.sender_inside) {
    text_add(&text, call->loopback ? "; with loopback the sender counts too"
                                   : "; less the sender, as there is no loopback");
  } else {
    text_add(&text, "; the sender is outside");
  }
  add_finding(launch->lowering, SPS_NOTE, NULL, site, "%s", text_string(&text));
}

static const char *likely_cause(const Launch *launch, const Call *call, sps_tt_count count) {
  Call swapped = *call;
  swapped.start = call->end;
  swapped.end = call->start;
  if (count.wraps &&
      count_dests(&launch->chip, rectangle_of(launch, &swapped), launch->tile, call->loopback)
              .dests == call->dests) {
    return call->noc ? "the count is right for the corners swapped: NoC 1 runs left and up"
                     : "the count is right for the corners swapped: NoC 0 runs right and down";
  }
  return call->dests < count.dests - (count.sender_inside && call->loopback)
             ? "every worker in the rectangle answers, even one that runs no kernel"
             : NULL;
}

// Returns how many answers each packet gets.
static int32_t check_multicast(Launch *launch, const Site *site, const Call *call) {
  Lowering *lowering = launch->lowering;
  sps_tt_count count =
      count_dests(&launch->chip, rectangle_of(launch, call), launch->tile, call->loopback);
  if (call->dests != count.dests && is_new_fault(lowering, site, &WRONG_COUNT)) {
    add_finding(lowering, SPS_ERROR, &WRONG_COUNT, site,
                "%s of %s gives %jd destination%s, but its rectangle has %d", site->title,
                launch->member->name, (intmax_t)call->dests, call->dests == 1 ? "" : "s",
                count.dests);
    explain_count(launch, site, call, count);
    const char *cause = likely_cause(launch, call, count);
    if (cause) {
      add_finding(lowering, SPS_NOTE, NULL, site, "%s", cause);
    }
  }
  bool only_self = count.dests == 1 && count.sender_inside && call->loopback;
  const Rule *rule = only_self ? &SELF_MULTICAST : &EMPTY_MULTICAST;
  if ((only_self || count.dests == 0) && is_new_fault(lowering, site, rule)) {
    add_finding(lowering, SPS_ERROR, rule, site, "%s of %s reaches %s, which can hang the NoC",
                site->title, launch->member->name, only_self ? "only the sender" : "no core");
    explain_count(launch, site, call, count);
  }
  return count.dests;
}

static void follow_link(Launch *launch, Interface *noc, const Operation *operation) {
  const Call *call = operation->detail;
  const Call *linked = noc->linked ? noc->linked->detail : NULL;
  if (linked && (!is_multicast(call) || !same_corners(call, linked)) &&
      is_new_fault(launch->lowering, &operation->site, &BROKEN_LINK)) {
    add_finding(launch->lowering, SPS_ERROR, &BROKEN_LINK, &operation->site,
                "%s of %s follows a linked multicast on NoC %d, but does not go to its rectangle",
                operation->site.title, launch->member->name, call->noc);
    add_finding(launch->lowering, SPS_NOTE, NULL, &noc->linked->site, "%s is linked",
                noc->linked->site.title);
  }
  noc->linked = call->linked ? operation : NULL;
}

void lower_request(Launch *launch, const Operation *operation) {
  const Call *call = operation->detail;
  Interface *noc = &launch->interfaces[call->noc];
  Traffic traffic = traffic_of(call);
  follow_link(launch, noc, operation);
  int32_t answers = is_multicast(call) ? check_multicast(launch, &operation->site, call) : 1;
  if (!call->posted) {
    noc->expected[traffic] += (uint32_t)(call->packets * (is_multicast(call) ? call->dests : 1));
    noc->answered[traffic] += (uint32_t)(call->packets * answers);
  }
  if (is_counted(call)) {
    noc->outstanding[traffic][call->trid == SPS_NONE ? NO_TRID : call->trid] = &operation->site;
  }
  if (call->code >= SEMAPHORE_SET_REMOTE) {
    lower_remote_semaphore(launch, operation);
  }
}

static void drain(Launch *launch, const Site *site, sps_queue queue) {
  if (queue != SPS_NONE) {
    sps_event_info event = event_of(SPS_DRAIN, SPS_NONE, 0);
    event.queue = queue;
    emit(launch->lowering, launch->member->party, site, event);
  }
}

// The counters have 32 bits. Only a barrier that cannot pass needs events of its own.
static void compare_counts(Launch *launch, const Site *site, int32_t number, Traffic traffic) {
  Lowering *lowering = launch->lowering;
  const Interface *noc = &launch->interfaces[number];
  uint32_t expected = noc->expected[traffic];
  uint32_t answered = noc->answered[traffic];
  if (expected != answered && !noc->hangs) {
    sps_object answers = SPS_NONE;
    const char *name = arena_format(lowering->arena, "the answers to its %s on NoC %d",
                                    TRAFFIC_NAMES[traffic], number);
    must(lowering->context, sps_add_counter(lowering->program, name, answered, 0, 0, &answers));
    emit(lowering, launch->member->party, site, event_of(SPS_AWAIT_EQUAL, answers, expected));
    launch->interfaces[number].hangs = true;
  }
}

// With dedicated NoCs each processor counts only its own requests, but the hardware counts both's.
static void check_sharing(Launch *launch, const Site *site, int32_t noc, Traffic traffic) {
  const Member *const *issuers = launch->sharing[launch->tile][noc][traffic].issuers;
  const Member *other = issuers[issuers[0] == launch->member];
  if (other && !launch->dynamic_noc && is_new_fault(launch->lowering, site, &SHARED_NOC)) {
    add_finding(
        launch->lowering, SPS_ERROR, &SHARED_NOC, site,
        "%s of %s counts only its own %s on NoC %d, but the hardware counts those of %s too",
        site->title, launch->member->name, TRAFFIC_NAMES[traffic], noc, other->name);
  }
}

static void await_traffic(Launch *launch, const Operation *operation, Traffic traffic) {
  const Call *call = operation->detail;
  Interface *noc = &launch->interfaces[call->noc];
  if (call->trid != SPS_NONE) {
    noc->outstanding[traffic][call->trid] = NULL;
    return;
  }
  memset((void *)noc->outstanding[traffic], 0, sizeof noc->outstanding[traffic]);
  check_sharing(launch, &operation->site, call->noc, traffic);
  drain(launch, &operation->site, noc->sending[traffic]);
  if (call->code != NOC_WRITES_FLUSHED && traffic != POSTED_WRITES) {
    drain(launch, &operation->site, noc->landing[traffic]);
    compare_counts(launch, &operation->site, call->noc, traffic);
  }
}

static bool awaits(const Call *call, Traffic traffic) {
  static const Traffic awaited[] = {[NOC_READ_BARRIER] = READS,
                                    [NOC_WRITES_FLUSHED] = WRITES,
                                    [NOC_WRITE_BARRIER] = WRITES,
                                    [NOC_POSTED_WRITES_FLUSHED] = POSTED_WRITES,
                                    [NOC_ATOMIC_BARRIER] = ATOMICS};
  return call->code == NOC_FULL_BARRIER || awaited[call->code] == traffic;
}

void lower_noc_barrier(Launch *launch, const Operation *operation) {
  for (Traffic traffic = 0; traffic < TRAFFICS; traffic++) {
    if (awaits(operation->detail, traffic)) {
      await_traffic(launch, operation, traffic);
    }
  }
}

// With each count right, a barrier passes whichever requests came before it.
bool judge_noc_alone(Launch *launch, const Operation *operation) {
  const Call *call = operation->detail;
  if (is_multicast(call)) {
    check_multicast(launch, &operation->site, call);
  }
  for (Traffic traffic = 0; traffic < TRAFFICS && !is_request(call); traffic++) {
    if (awaits(call, traffic) && call->trid == SPS_NONE) {
      check_sharing(launch, &operation->site, call->noc, traffic);
    }
  }
  return !(is_request(call) && call->code >= SEMAPHORE_SET_REMOTE) && !call->linked &&
         !launch->interfaces[0].linked && !launch->interfaces[1].linked;
}

static void warn_of_outstanding(Launch *launch, const Interface *noc, Traffic traffic) {
  for (int32_t trid = 0; trid <= NO_TRID; trid++) {
    const Site *site = noc->outstanding[traffic][trid];
    if (site && is_new_fault(launch->lowering, site, &OUTSTANDING)) {
      add_finding(launch->lowering, SPS_WARNING, &OUTSTANDING, site,
                  "%s may exit with %s outstanding: no %s follows it", launch->member->name,
                  site->title, AWAITED_BY[traffic]);
    }
  }
}

void end_noc(Launch *launch) {
  if (!launch->member || !launch->member->is_whole) {
    return;
  }
  for (Interface *noc = launch->interfaces; noc < launch->interfaces + TT_NOCS; noc++) {
    if (noc->linked && is_new_fault(launch->lowering, &noc->linked->site, &BROKEN_LINK)) {
      add_finding(launch->lowering, SPS_ERROR, &BROKEN_LINK, &noc->linked->site,
                  "%s of %s is linked, but no request follows it", noc->linked->site.title,
                  launch->member->name);
    }
    for (Traffic traffic = 0; traffic < TRAFFICS; traffic++) {
      warn_of_outstanding(launch, noc, traffic);
    }
  }
}
