// Refused nodes, each parked on the resource that it waits for.
//
// A release wakes only the most urgent node there, and the next when that one has gone or moved on,
// so thousands of nodes on one resource are not all asked again at each release. Nodes that wait
// for no known resource are polled: all after each node while a budget lasts, else the most urgent
// and the one written first, which an oracle that accepts the written order most likely allows.
#ifndef SPS_SCHED_PARKING_H
#define SPS_SCHED_PARKING_H

#include "oracle/oracle.h"
#include "support/heap.h"
#include "support/random.h"

enum { BY_URGENCY, AS_WRITTEN, POLL_ORDERS };

typedef struct Parking {
  sps_releases releases;
  const Oracle *oracle;
  const uint32_t *height;
  Table queue_of_resource; // a client may have far more resources than a block has nodes
  IntVec tops;             // by queue
  IntVec filled;           // the queues that may hold a node
  struct Parked *nodes;    // NULL until parking_create
  int32_t *woken;          // to be offered again
  int32_t woken_count;

  int32_t *polled; // in no order
  int32_t polled_count;
  Heap polled_in_order[POLL_ORDERS]; // may also hold nodes that are no longer polled
  int64_t polls_left;
  Random random;
} Parking;

Parking parking_create(const Oracle *oracle);
void park(Parking *parking, int32_t node, int32_t resource);

// Call after each commit.
void parking_note_emitted(Parking *parking, int32_t node);

// For when nothing else can go, as an oracle may have left a release unsaid. Wakes no node only if
// all are refused.
void wake_any_allowed(Parking *parking);

#endif
