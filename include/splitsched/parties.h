// A section of splitsched.h; include that.
//
// Parties (warps, cores, threads) run at once, and meet on counters and phased barriers. Each
// party is a straight list of events, with its loops unrolled. sps_check and sps_schedule then
// answer for every interleaving: SPS_OK if all parties always finish, SPS_ILLEGAL with a schedule
// on which they hang or break a rule, or SPS_UNDECIDED with the reason.
#ifndef SPLITSCHED_PARTIES_H
#define SPLITSCHED_PARTIES_H

#include "../splitsched.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef int32_t sps_party;
typedef int32_t sps_object; // a counter or a phased barrier
typedef int32_t sps_queue;
typedef int32_t sps_label;
typedef int32_t sps_event;

enum {
  SPS_MAX_PARTIES = 1 << 15,
  SPS_MAX_OBJECTS = 1 << 24, // also the most queues and the most labels
  SPS_MAX_EVENTS = 1 << 26
};

// Messages use the names of parties and objects as they are: "warp 3", "semaphore 0 of core 1,1".
SPS_API sps_status sps_add_party(sps_program *program, const char *name, sps_party *party);

enum {
  SPS_ENDS_AS_IT_BEGAN = 1, // a counter that ends at another value is a fault
  SPS_PARITY_ONLY = 2,      // a barrier on which a waiter overtaken by two phases blocks again
  SPS_NEEDS_INIT = 4        // a barrier that is dead until an SPS_INIT; implies SPS_PARITY_ONLY
};

// Going above `limit` is a fault; 0 is no limit. Values and amounts lie within 32 bits and a sign.
SPS_API sps_status sps_add_counter(sps_program *program, const char *name, int64_t initial,
                                   int64_t limit, uint32_t flags, sps_object *counter);

// A phase completes once no arrival and no byte is pending; `expected` arrivals are then pending
// again. With an `expected` of 0, and no SPS_NEEDS_INIT, each arrival must give a `quorum`. Pending
// arrivals below 0, and pending arrivals or bytes beyond `limit`, are faults; 0 is no limit.
SPS_API sps_status sps_add_barrier(sps_program *program, const char *name, int64_t expected,
                                   int64_t limit, uint32_t flags, sps_object *barrier);

// A completion queue, which tracks events of `party` that take effect later.
SPS_API sps_status sps_add_queue(sps_program *program, sps_party party, sps_queue *queue);

// What messages call the events that carry it, and the file that their lines are in. A NULL `file`
// is the program's.
SPS_API sps_status sps_add_label(sps_program *program, const char *text, const char *file,
                                 sps_label *label);

typedef enum sps_action {
  // On a counter.
  SPS_ADD = 0,            // adds `value`
  SPS_SET = 1,            // stores `value`
  SPS_AWAIT_EQUAL = 2,    // passes only while the counter equals `value`
  SPS_AWAIT_AT_LEAST = 3, // passes while it is `value` or more
  SPS_TAKE = 4,           // the same, and subtracts `value` in the same step
  SPS_EXPECT = 5,         // never blocks; a fault unless the counter equals `value`

  // On a barrier. An arrival is one step: `bytes` more are pending (negative: they have landed),
  // and `value` fewer arrivals (0: bytes only; negative: more are pending). Not both may be 0.
  SPS_ARRIVE = 6,
  SPS_AWAIT_PARITY = 7,  // passes while the number of completed phases, modulo 2, is not `value`
  SPS_AWAIT_ARRIVAL = 8, // awaits the phase of the party's own arrival `after`; SPS_NONE: its last
  SPS_INIT = 9,          // makes a dead barrier live, in phase 0, expecting `value` arrivals
  SPS_RETIRE = 10,       // makes a live one dead. Any other use of a dead barrier is a fault

  // On a queue.
  SPS_COMMIT = 11,       // closes a group of the events put on it so far
  SPS_AWAIT_GROUPS = 12, // passes once all but the newest `value` groups have taken effect
  SPS_DRAIN = 13,        // passes once all events put on it have, committed or not

  // What the party does from here on is not known, for the reason in `label`.
  SPS_UNKNOWN = 14
} sps_action;

enum {
  SPS_LATER = 1,    // the party goes on, and this SPS_ADD, SPS_SET, SPS_EXPECT or SPS_ARRIVE takes
                    // effect at any later time
  SPS_DROP = 2,     // an arrival that also lowers by `value` what all later phases expect
  SPS_NOT_LAST = 4, // an arrival that is a fault if it completes its phase
  SPS_REDUCES = 8,  // an arrival that is a fault in a phase with one that neither reduces nor drops
  SPS_REPEATS = 16, // an SPS_INIT that may find the barrier live, if nothing has arrived since the
                    // last; an SPS_RETIRE that may find it dead
  SPS_LOOKS = 32,   // an SPS_AWAIT_PARITY that never blocks. If it could pass, so does the one that
                    // names it as `after`
  SPS_DELAYS_RETIRE = 64 // an SPS_LATER arrival; while it is in flight, an SPS_RETIRE there blocks
};

typedef struct sps_event_info {
  uint32_t version;
  sps_action action;
  uint32_t flags;
  sps_object object;
  int64_t value;
  int32_t bytes;
  int32_t quorum;  // the arrivals that this phase takes; to disagree within a phase is a fault
  sps_queue queue; // the one that is acted on, or that tracks an SPS_LATER event
  // For an SPS_LATER event: an earlier one of the same party that takes effect before it, as on an
  // ordered channel. For an SPS_AWAIT_PARITY: an earlier look. Each may be named once.
  sps_event after;
  // The node that it is part of, which becomes SPS_PINNED. Messages use the node's name if there
  // is no label, and its place if there is no line.
  sps_node node;
  sps_label label;
  uint32_t line;
  uint32_t column;
} sps_event_info;

// An SPS_ADD of 0, with SPS_NONE for each object, queue, event, node and label.
SPS_API void sps_event_init(sps_event_info *info);

// Appends to the party's list. Calls for different parties may be mixed in any way.
SPS_API sps_status sps_add_event(sps_program *program, sps_party party, const sps_event_info *info,
                                 sps_event *event);

// Keeps a diagnostic that the client found while it lowered its operations to events. Each check
// reports it first, and an error makes the program illegal.
SPS_API sps_status sps_add_finding(sps_program *program, const sps_diagnostic *finding);

// Judges the parties alone. The diagnostics show the end of a schedule that fails; `visit`, which
// may be NULL, gets all of it. An SPS_LATER event comes twice, with `lands` set the second time.
typedef void (*sps_step_visitor)(void *user, sps_party party, sps_event event, int32_t lands);
SPS_API sps_status sps_check_parties(const sps_program *program, sps_step_visitor visit,
                                     void *user);

#ifdef __cplusplus
}
#endif

#endif
