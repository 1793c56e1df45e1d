// Refused nodes, each parked on the resource that it waits for.
//
// A release wakes only the most urgent node there, and the next when that one has gone or moved on,
// so thousands of nodes on one resource are not all asked again at each release.
#ifndef SPS_SCHED_PARKING_H
#define SPS_SCHED_PARKING_H

#include "oracle/oracle.h"

typedef struct Parking {
  sps_releases releases;
  const uint32_t *height;
  int32_t any_resource;
  Table queue_of_resource; // a client may have far more resources than a block has nodes
  IntVec tops;             // by queue
  struct Parked *nodes;    // NULL until parking_create
  int32_t *woken;          // to be offered again
  int32_t woken_count;
} Parking;

Parking parking_create(const Oracle *oracle);
void park(Parking *parking, int32_t node, int32_t resource);

// Call after each commit.
void parking_note_emitted(Parking *parking, int32_t node);

void wake_all(Parking *parking);

#endif
