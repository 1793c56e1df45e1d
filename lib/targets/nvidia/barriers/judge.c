// Checks each cluster, unless one with the same events has been found safe.
#include "support/random.h"
#include "targets/nvidia/barriers/events.h"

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
  Fingerprint print = {{0, 0}};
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

sps_status judge_cluster(Judge *judge, const ClusterLog *log) {
  sps_context *context = judge->context;
  Fingerprint print = fingerprint(judge, log);
  judge->clusters++;
  if (table_get(&judge->safe, KEY_OF(print)) != SPS_NONE) {
    return SPS_OK;
  }
  sps_status status = lower_and_check_cluster(context, log);
  if (status == SPS_OK && judge->safe_count < MAX_REMEMBERED) {
    *table_slot(&judge->safe, KEY_OF(print)) = judge->safe_count++;
  }
  return status;
}
