// Checks each cluster, unless one with the same events has been found safe.
#include "support/random.h"
#include "targets/nvidia/barriers/lowering.h"

static const Rule REPEATED = {"repeated-init", "let one thread do it, once"};
static const Rule EARLY_INVAL = {"commit-after-inval", "wait for the last commit before the inval"};

enum { MAX_REMEMBERED = 1 << 16 };

typedef struct Fingerprint {
  uint64_t halves[2];
} Fingerprint;

static void mix_in(Fingerprint *print, uint32_t high, uint32_t low) {
  uint64_t word = (uint64_t)high << 32 | low;
  print->halves[0] = mix_bits(print->halves[0] + word + 1);
  print->halves[1] = mix_bits(print->halves[1] ^ word) + print->halves[0];
}

static Fingerprint fingerprint(Judge *judge, const ClusterLog *log) {
  Fingerprint print = {{0, log->registers}};
  for (const WarpLog *warp = log->warps; warp < log->warps + log->warp_count; warp++) {
    mix_in(&print, warp->rank << 8 | warp->number, warp->events.count);
    mix_in(&print, warp->lanes, warp->stopped);
    for (int32_t i = 0; i < warp->events.count; i++) {
      const WarpEvent *event = &warp->events.items[i];
      mix_in(&print, (uint32_t)event->kind << 16 | event->flags, event->lanes);
      mix_in(&print, event->object, event->value);
      mix_in(&print, 0, event->bytes);
    }
    judge->events += warp->events.count;
  }
  return print;
}

static bool has_event(const ClusterLog *log, EventKind kind, uint32_t flags) {
  for (const WarpLog *warp = log->warps; warp < log->warps + log->warp_count; warp++) {
    for (int32_t i = 0; i < warp->events.count; i++) {
      if (warp->events.items[i].kind == kind && (warp->events.items[i].flags & flags) == flags) {
        return true;
      }
    }
  }
  return false;
}

static bool finds_dead_mbarrier(const sps_diagnostic *fault) {
  return strcmp(fault->name, "barrier-not-initialised") == 0;
}

// The checker sees only that the mbarrier is dead, which the store explains.
static void note_overwrite(sps_context *context, const ClusterLog *log, size_t first) {
  Arena *arena = &context->scratch;
  const sps_diagnostic *fault = sps_get_diagnostic(context, first);
  for (const WarpLog *warp = log->warps; warp < log->warps + log->warp_count; warp++) {
    for (int32_t i = 0; i < warp->events.count && finds_dead_mbarrier(fault); i++) {
      const WarpEvent *event = &warp->events.items[i];
      const char *name = event->kind == EVENT_OVERWRITE
                             ? log->describe_mbarrier(log->user, arena, event->object)
                             : NULL;
      if (name && strstr(fault->message, arena_format(arena, "%s while", name))) {
        report_note(context, (sps_place){log->file, event->line, 0},
                    "%s writes over %s, which ends its life",
                    log->describe_site(log->user, arena, event->site), name);
        return;
      }
    }
  }
}

// Stock kernels invalidate an mbarrier while a commit that nobody awaits is still on its way.
static sps_status excuse_late_commit(Judge *judge, const ClusterLog *log, size_t first,
                                     Variant *variant) {
  sps_context *context = judge->context;
  const sps_diagnostic *fault = sps_get_diagnostic(context, first);
  sps_place place = {log->file, fault->place.line, 0};
  if (!finds_dead_mbarrier(fault) || !has_event(log, EVENT_INVAL, 0) ||
      !has_event(log, EVENT_ARRIVE, EVENT_COMMITS)) {
    return SPS_ILLEGAL;
  }
  sps_drop_diagnostics(context, first);
  variant->commits_are_prompt = true;
  sps_status status = check_variant(context, log, *variant);
  if (status == SPS_OK && !judge->warned_of_inval) {
    judge->warned_of_inval = true;
    report_warning(context, &EARLY_INVAL, place,
                   "this commit can arrive after its mbarrier's inval; nothing waits for it");
  }
  return status;
}

static void warn_of_repeat(Judge *judge, const ClusterLog *log) {
  sps_context *context = judge->context;
  const WarpEvent *event = judge->warned_of_repeat ? NULL : find_repeated_life_change(context, log);
  if (event) {
    judge->warned_of_repeat = true;
    report_warning(
        context, &REPEATED, (sps_place){log->file, event->line, 0},
        "%s is %s more than once, which the ISA leaves undefined; no arrival comes between",
        log->describe_mbarrier(log->user, &context->scratch, event->object),
        event->kind == EVENT_INIT ? "initialised" : "invalidated");
  }
}

static sps_status check_cluster(Judge *judge, const ClusterLog *log) {
  sps_context *context = judge->context;
  if (check_barrier_operands(context, log) != SPS_OK ||
      check_resource_use(context, log) != SPS_OK) {
    return SPS_ILLEGAL;
  }
  size_t first = sps_diagnostic_count(context);
  Variant variant = {false, false};
  sps_status status = check_variant(context, log, variant);
  if (status == SPS_ILLEGAL) {
    status = excuse_late_commit(judge, log, first, &variant);
  }
  if (status == SPS_OK && has_event(log, EVENT_ALLOCATE, EVENT_PAIR)) {
    variant.pairs_block = true;
    status = check_variant(context, log, variant);
  }
  if (status == SPS_OK) {
    warn_of_repeat(judge, log);
  } else if (status == SPS_ILLEGAL) {
    note_overwrite(context, log, first);
  }
  return status;
}

sps_status judge_cluster(Judge *judge, const ClusterLog *log) {
  Fingerprint print = fingerprint(judge, log);
  judge->clusters++;
  if (table_get(&judge->safe, KEY_OF(print)) != SPS_NONE) {
    return SPS_OK;
  }
  sps_status status = check_cluster(judge, log);
  if (status == SPS_OK && judge->safe_count < MAX_REMEMBERED) {
    *table_slot(&judge->safe, KEY_OF(print)) = judge->safe_count++;
  }
  return status;
}
