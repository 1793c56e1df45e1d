// The faults that no schedule can avoid: operands out of range, and a cluster barrier out of turn.
#include "targets/nvidia/barriers/lowering.h"

static const Rule BAD_NAMED_BARRIER = {
    "bad-named-barrier", "ids go from 0 to 15, and a thread count is a positive multiple of 32"};
static const Rule BAD_MBARRIER = {"bad-mbarrier", NULL};
static const Rule CLUSTER_ORDER = {"cluster-barrier-order",
                                   "each thread must alternate between arrive and wait"};

typedef struct Fault {
  const Rule *rule;
  const char *text; // NULL if there is none
} Fault;

static const char *mbarrier_fault(Arena *arena, const ClusterLog *log, const WarpLog *warp,
                                  const WarpEvent *event) {
  uint32_t rank = address_rank(event->object);
  if (rank >= MAX_RANKS || !log->cta_names[rank]) {
    return arena_format(arena, "uses an mbarrier of rank %u, which the cluster does not have",
                        rank);
  }
  if (event->object % 8 != 0) {
    return arena_format(arena, "uses %s, whose address is not a multiple of 8",
                        log->describe_mbarrier(log->user, arena, event->object));
  }
  if (rank != warp->rank && event->kind != EVENT_ARRIVE && event->kind != EVENT_OVERWRITE) {
    return arena_format(arena, "may only arrive on an mbarrier of rank %u, another thread block",
                        rank);
  }
  int32_t least = event->kind == EVENT_INIT || (event->flags & EVENT_NEEDS_COUNT);
  bool counts = event->kind == EVENT_INIT || event->kind == EVENT_ARRIVE;
  if (counts && (event->value < least || event->value > MBARRIER_LIMIT)) {
    return arena_format(arena, "gives an mbarrier the count %d, outside 1 to %d", event->value,
                        MBARRIER_LIMIT);
  }
  if (counts && (event->bytes < -MBARRIER_LIMIT || event->bytes > MBARRIER_LIMIT)) {
    return arena_format(arena, "gives an mbarrier more than %d bytes", MBARRIER_LIMIT);
  }
  return NULL;
}

static const char *named_fault(Arena *arena, const WarpEvent *event) {
  if (event->object >= NAMED_BARRIERS) {
    return arena_format(arena, "uses named barrier %u", event->object);
  }
  if (event->value < 0 || event->value % 32 != 0 ||
      (event->value == 0 && event->kind == EVENT_BAR_ARRIVE)) {
    return arena_format(arena, "gives barrier %u a count of %d threads", event->object,
                        event->value);
  }
  return NULL;
}

static const char *cluster_fault(const WarpEvent *event, uint32_t *arrived) {
  bool arrives = event->kind == EVENT_CLUSTER_ARRIVE;
  uint32_t out_of_turn = event->lanes & (arrives ? *arrived : ~*arrived);
  *arrived ^= event->lanes;
  if (out_of_turn == 0) {
    return NULL;
  }
  return arrives ? "arrives on the cluster barrier again without having waited"
                 : "waits on the cluster barrier without having arrived";
}

static Fault fault_of(Arena *arena, const ClusterLog *log, const WarpLog *warp,
                      const WarpEvent *event, uint32_t *arrived) {
  if (event->kind <= EVENT_WAIT_TOKEN) {
    return (Fault){&BAD_MBARRIER, mbarrier_fault(arena, log, warp, event)};
  }
  if (event->kind <= EVENT_BAR_ARRIVE) {
    return (Fault){&BAD_NAMED_BARRIER, named_fault(arena, event)};
  }
  return (Fault){&CLUSTER_ORDER,
                 event->kind <= EVENT_CLUSTER_WAIT ? cluster_fault(event, arrived) : NULL};
}

sps_status report_warp_fault(sps_context *context, const ClusterLog *log, const WarpLog *warp,
                             const WarpEvent *event, const Rule *rule, const char *fault) {
  report_error(context, rule, (sps_place){log->file, event->line, 0}, "warp %u%s %s, at %s",
               warp->number, log->cta_names[warp->rank], fault,
               log->describe_site(log->user, &context->scratch, event->site));
  return SPS_ILLEGAL;
}

sps_status check_barrier_operands(sps_context *context, const ClusterLog *log) {
  Arena *arena = &context->scratch;
  for (const WarpLog *warp = log->warps; warp < log->warps + log->warp_count; warp++) {
    uint32_t arrived = 0;
    for (int32_t i = 0; i < warp->events.count; i++) {
      const WarpEvent *event = &warp->events.items[i];
      Fault fault = fault_of(arena, log, warp, event, &arrived);
      if (fault.text) {
        return report_warp_fault(context, log, warp, event, fault.rule, fault.text);
      }
    }
  }
  return SPS_OK;
}
