// What the warps of one cluster do to barriers. Both readers make such a log, and `judge_cluster`
// lowers it into parties and checks every interleaving.
#ifndef SPS_TARGETS_NVIDIA_BARRIERS_EVENTS_H
#define SPS_TARGETS_NVIDIA_BARRIERS_EVENTS_H

#include "support/bits.h"
#include "support/report.h"
#include "support/table.h"

#define ALL_LANES UINT32_MAX

enum {
  MAX_RANKS = 32,
  NAMED_BARRIERS = 16,
  MBARRIER_LIMIT = (1 << 20) - 1,
  MAX_CLUSTER_EVENTS = 1 << 23
};

// As in hardware, an address in shared memory has its thread block's rank in the top byte.
static inline uint32_t address_rank(uint32_t address) { return address >> 24; }
static inline uint32_t address_offset(uint32_t address) { return address & 0xffffff; }
static inline uint32_t shared_address(uint32_t rank, uint32_t address) {
  return rank << 24 | address_offset(address);
}

typedef enum EventKind {
  // On the mbarrier at address `object`.
  EVENT_INIT, // with the count `value`
  EVENT_INVAL,
  EVENT_OVERWRITE,   // by an ordinary store or a copy
  EVENT_ARRIVE,      // each lane announces `bytes` (negative: delivers), and arrives `value` times
  EVENT_WAIT_PARITY, // `value`
  EVENT_WAIT_TOKEN,  // for the phase of the warp's event number `value`

  // On named barrier `object`, for `value` threads; 0 is all that have not exited.
  EVENT_BAR_SYNC,
  EVENT_BAR_ARRIVE,

  EVENT_CLUSTER_ARRIVE,
  EVENT_CLUSTER_WAIT,
  EVENT_JOIN,        // the lanes wait for each other, and for the exit of the others in `object`
  EVENT_GMMA_COMMIT, // `value` is 0 if the group is empty
  EVENT_GMMA_WAIT,   // for all but `value` groups

  EVENT_RAISE_REGISTERS, // to `value` for each thread
  EVENT_LOWER_REGISTERS,
  EVENT_ALLOCATE, // `value` columns of tensor memory
  EVENT_DEALLOCATE,
  EVENT_RELINQUISH
} EventKind;

enum {
  EVENT_LATER = 1,
  EVENT_DROP = 2,
  EVENT_HAS_TOKEN = 4,
  EVENT_NOT_LAST = 8,
  EVENT_REDUCES = 16,
  EVENT_NEEDS_COUNT = 32,     // an arrival proper, as against one of bytes alone
  EVENT_COMMITS = 64,         // it lands once the thread's earlier tcgen05 work is done
  EVENT_FOLLOWS_COPIES = 128, // likewise for its cp.async
  EVENT_NOTHING_NEW = 256,    // no such work has been issued since the last commit
  EVENT_PAIR = 512            // a warp of the peer block does the same
};

typedef struct WarpEvent {
  uint16_t kind;
  uint16_t flags;
  uint32_t lanes;
  uint32_t object;
  int32_t value;
  union {
    int32_t bytes;
    int32_t
        look_distance; // of a wait: an early look came this many events before it; 0 if none did
  };
  int32_t site; // the instruction, as the reader numbers them
  uint32_t line;
} WarpEvent;

static inline bool is_on_named_barrier(const WarpEvent *event) {
  return event->kind == EVENT_BAR_SYNC || event->kind == EVENT_BAR_ARRIVE;
}

static inline bool is_on_resource(const WarpEvent *event) {
  return event->kind >= EVENT_RAISE_REGISTERS;
}

static inline bool is_on_registers(const WarpEvent *event) {
  return event->kind == EVENT_RAISE_REGISTERS || event->kind == EVENT_LOWER_REGISTERS;
}

typedef struct WarpLog {
  VEC(WarpEvent) events;
  uint32_t rank;
  uint32_t number;  // in its thread block
  uint32_t lanes;   // that exist
  uint32_t stopped; // the lanes whose course after these events is not known
} WarpLog;

// The warps of a thread block are neighbours, in order.
typedef struct ClusterLog {
  WarpLog *warps;
  int32_t warp_count;
  const char *cta_names[MAX_RANKS]; // such as " of rank 1"; NULL for a rank that does not exist
  const char *file;
  uint32_t registers; // of each thread at the start, if setmaxnreg can block
  bool lockstep;      // the lanes of a warp never drift apart
  bool checks_exits;  // a thread block must outlast what its peers do to its mbarriers

  void *user;
  int32_t site_count;
  const char *(*describe_site)(void *user, Arena *arena, int32_t site);
  const char *(*describe_mbarrier)(void *user, Arena *arena, uint32_t address);
} ClusterLog;

// Remembers the clusters that were safe, since most clusters of a kernel do the same.
typedef struct Judge {
  sps_context *context;
  Table safe;
  int32_t safe_count;
  int64_t clusters;
  int64_t events;
  bool warned_of_repeat;
  bool warned_of_inval;
} Judge;

sps_status judge_cluster(Judge *judge, const ClusterLog *log);

#endif
