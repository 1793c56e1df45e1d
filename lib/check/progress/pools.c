// The proof's rule for a pool: a counter that several parties take from, in no fixed order.
//
// Its takes order nothing. It is enough that each can go once all before it in the run has
// happened, even if every later take that is not known to follow it has got in first.
#include "check/progress/proof.h"

struct Claim {
  sps_event wait;
  int32_t previous; // of the same party, or SPS_NONE
  int64_t spare;    // what other takes may still remove ahead of it
};

static void get_ahead_of(Proof *proof, Track *track, int32_t newest, Stamp now) {
  for (int32_t index = newest; index != SPS_NONE; index = track->claims.items[index].previous) {
    Claim *claim = &track->claims.items[index];
    if (comes_before(proof, claim->wait, now)) {
      return;
    }
    claim->spare -= proof->events[now.event].value;
    if (claim->spare < 0) {
      doubt(proof, claim->wait, now.event);
      return;
    }
  }
}

void replay_pool(Proof *proof, Track *track, Stamp now) {
  const Event *event = &proof->events[now.event];
  if (event->action == SPS_ADD) {
    track->open.value += event->value;
    return;
  }
  IntVec *newest = &track->newest_claims;
  int32_t own = newest->count;
  for (int32_t index = 0; index < newest->count; index++) {
    if (proof->events[track->claims.items[newest->items[index]].wait].party == event->party) {
      own = index;
    } else if (event->action == SPS_TAKE) {
      get_ahead_of(proof, track, newest->items[index], now);
    }
  }
  if (own == newest->count) {
    VEC_PUSH(proof->arena, newest, SPS_NONE);
  }
  Claim claim = {now.event, newest->items[own], track->open.value - event->value};
  newest->items[own] = track->claims.count;
  VEC_PUSH(proof->arena, &track->claims, claim);
  track->open.value -= event->action == SPS_TAKE ? event->value : 0;
}
